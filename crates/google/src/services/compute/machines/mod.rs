//! Disks, images, instances, templates and groups.

mod attachments;
mod autoscaler;
mod disk;
mod group;
mod image;
mod image_names;
mod instance;
mod instance_disks;
mod instance_update;
mod json;
mod manager;
mod per_instance_config;
mod properties;
mod resource_policy;
mod template;

pub use attachments::{attached_disk, policy_attachment};
pub use autoscaler::autoscaler;
pub use disk::{DISK_POLICY, REGION_DISK_POLICY, disk};
pub use group::{group, group_data, region_group_data};
pub use image::{IMAGE_POLICY, image, image_data};
pub use instance::{
    INSTANCE_POLICY, instance, instance_data, instance_from_template, machine_types,
};
pub use manager::manager;
pub use per_instance_config::per_instance_config;
pub use resource_policy::resource_policy;
pub use template::{TEMPLATE_POLICY, region_template, template, template_data};

use serde_json::Value as Json;
use terrane_value::Value;

use super::COMPUTE;
use crate::attributes::Attributes;
use crate::error::{Error, Result};
use crate::iam::{Fetch, Parent};
use crate::names::{Pattern, escape, last_segment};
use crate::runtime::{Context, Field, Rest, field};

#[derive(Clone, Copy, PartialEq)]
pub enum Spread {
    Zonal,
    Regional,
}

impl Spread {
    fn pick<T>(self, zonal: T, regional: T) -> T {
        if self == Self::Zonal { zonal } else { regional }
    }
}

const fn policy(name: Pattern, attribute: &'static str) -> Parent {
    Parent { fetch: Fetch::Compute, ..Parent::new(&COMPUTE, name, attribute) }
}

/// For a data source that takes a `self_link` in place of the parts of a name.
fn by_self_link(name: Pattern, config: Value) -> Result<Value> {
    match config.text("self_link") {
        "" => Ok(config),
        link => name.parse_into(link, &config),
    }
}

/// The one object in the data source's collection that its `filter` finds, or the newest of several
/// under `most_recent`.
fn filtered(context: &Context, name: Pattern, config: &Value) -> Result<Json> {
    let url = COMPUTE.url(&name.collection().path(&context.settings.locate(name, config)?)?);
    let found =
        context.client.list(&format!("{url}?filter={}", escape(config.text("filter"))), "items")?;
    let count = found.len();
    let made =
        |object: &Json| object["creationTimestamp"].as_str()?.parse::<jiff::Timestamp>().ok();
    let newest = found.into_iter().max_by_key(made);
    newest.filter(|_| count == 1 || config.flag("most_recent")).ok_or_else(|| {
        let why = format!(
            "The filter finds {count} objects. It must find one, or several with most_recent."
        );
        if count == 0 { Error::absent(why) } else { Error::new(why) }
    })
}

/// The whole body of an object, as its type sends it.
fn request(rest: &Rest, context: &Context, object: &Value) -> Result<Json> {
    rest.prepared(context, object, Rest::body(context, object)?)
}

/// A merge patch from one object to the other, which also removes what maps have lost.
fn changes(rest: &Rest, context: &Context, prior: &Value, planned: &Value) -> Result<Json> {
    Ok(json::difference(&request(rest, context, prior)?, request(rest, context, planned)?))
}

fn same_name(prior: &Value, new: &Value) -> bool {
    prior.as_str().is_some_and(|prior| Some(last_segment(prior)) == new.as_str().map(last_segment))
}

/// A field whose link Google's answer is cut down to a name.
fn named(field: Field) -> Field {
    field
        .same_if(same_name)
        .decode(|link, _| json::map_texts(link, |link| last_segment(link).to_owned()))
}

/// The name of a Cloud KMS key, to which Google adds the version.
fn kms_key(name: &str, wire: &str) -> Field {
    fn without_version(key: &str) -> String {
        let key = crate::names::without_host(key);
        key.split("/cryptoKeyVersions/").next().unwrap_or(key).to_owned()
    }
    field(name)
        .wire(wire)
        .compare_as(without_version)
        .decode(|key, _| json::map_texts(key, without_version))
}

/// A block that gives an encryption key by these arguments. Google never shows a supplied key.
fn key(name: &str, arguments: &[&str]) -> Field {
    field(name).fields(arguments.iter().map(|argument| {
        match *argument {
            "raw_key" | "rsa_encrypted_key" => field(argument).input(),
            "kms_key_service_account" => field(argument),
            _ => kms_key(argument, "kmsKeyName"),
        }
        .replaces()
    }))
}

const ANY_KEY: &[&str] =
    &["kms_key_self_link", "kms_key_service_account", "raw_key", "rsa_encrypted_key"];

/// For a list of blocks whose number cannot change, though parts of each can.
fn count_differs(prior: &Value, new: &Value) -> bool {
    !new.is_known() || prior.children().count() != new.children().count()
}
