//! Load balancers and Private Service Connect.

mod backend_service;
mod forwarding_rule;
mod groups;
mod health_check;
mod proxy;
mod security_policy;
mod service_attachment;
mod ssl;
mod url_map;

pub use backend_service::{backend_bucket, backend_service};
pub use forwarding_rule::{forwarding_rule, global_forwarding_rule};
pub use groups::{
    endpoint_group, endpoint_group_data, global_endpoint_group, region_endpoint_group,
    target_instance, target_pool,
};
pub use health_check::{health_check, http_health_check, https_health_check};
pub use proxy::{http_proxy, https_proxy, ssl_proxy, tcp_proxy};
pub use security_policy::security_policy;
pub use service_attachment::service_attachment;
pub use ssl::{managed_ssl_certificate, ssl_certificate, ssl_policy};
pub use url_map::url_map;

use serde_json::{Value as Json, json};
use terrane_value::Value;

use super::subnetwork::SUBNETWORK;
use crate::error::Result;
use crate::names::{relative, without_host};
use crate::runtime::{Context, Field, Rest, Step, wire};

/// Most of these types come in both forms.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Global,
    Regional,
}

impl Scope {
    fn pick<T>(self, global: T, regional: T) -> T {
        if self == Self::Global { global } else { regional }
    }

    /// The fields that only the types of this scope have, if it is `own`.
    fn only(self, own: Self, fields: impl IntoIterator<Item = Field>) -> Vec<Field> {
        fields.into_iter().filter(|_| self == own).collect()
    }
}

/// The pattern of a collection's names in a scope.
macro_rules! scoped {
    ($scope:expr, $collection:literal) => {
        $crate::names::Pattern($scope.pick(
            concat!("projects/{project}/global/", $collection, "/{name}"),
            concat!("projects/{project}/regions/{region}/", $collection, "/{name}"),
        ))
    };
}
use scoped;

const PROXY_HEADERS: &[&str] = &["NONE", "PROXY_V1"];
const CACHE_MODES: &[&str] = &["USE_ORIGIN_HEADERS", "FORCE_CACHE_ALL", "CACHE_ALL_STATIC"];
const MIGRATION_STATES: &[&str] = &["PREPARE", "TEST_BY_PERCENTAGE", "TEST_ALL_TRAFFIC"];

/// The canonical form of a link in a list or a set.
fn relative_link(link: &str) -> String {
    without_host(link).to_owned()
}

/// One field of `object` as it is sent, or null when it is blank.
fn sent(context: &Context, object: &Value, name: &str) -> Result<Json> {
    let Some(field) = context.root.child(name) else { return Ok(Json::Null) };
    Ok(wire::encode([field], object, None)?[&field.wire].take())
}

/// A PATCH for the types that need a fingerprint but keep none in the state.
fn patch_with_fingerprint(
    rest: &Rest,
    context: &Context,
    object: &Value,
    names: &[&str],
) -> Result<()> {
    let url = rest.url(object)?;
    let mut body = json!({"fingerprint": context.client.get(&url)?["fingerprint"]});
    for field in names.iter().filter_map(|name| context.root.child(name)) {
        body[&field.wire] = sent(context, object, &field.name)?;
    }
    rest.api.finish(&context.client, context.client.patch(&url, &body)?)
}

/// The object with one attribute of its single block `block` changed.
fn with_nested(object: &Value, block: &str, name: &str, value: &Value) -> Value {
    let blocks = object
        .get(block)
        .map(|blocks| blocks.map_children(|item| item.with_entry(name, value.clone())));
    blocks.map_or_else(|| object.clone(), |blocks| object.with_entry(block, blocks))
}

/// The canonical form of a name in which Google may respell the project as a number.
fn without_project(name: &str) -> String {
    let within = relative(name).and_then(|name| name.splitn(3, '/').nth(2));
    within.unwrap_or(name).to_owned()
}

/// Google takes the labels of these types reliably only by `setLabels`.
fn with_labels(rest: Rest) -> Rest {
    rest.update(Step::set_labels()).after_create(|rest, context, object| {
        let labels = sent(context, object, "effective_labels")?;
        if labels.is_null() {
            return Ok(());
        }
        let fingerprint = context.client.get(&rest.url(object)?)?["labelFingerprint"].take();
        let body = json!({"labels": labels, "labelFingerprint": fingerprint});
        rest.post(context, object, "/setLabels", &body)
    })
}
