//! Kubernetes Engine, v1 and v1beta1. Objects are stored with the links of v1.

mod authority;
mod clusters;
mod defaults;
mod endpoints;
mod firewalls;
mod groups;
mod networks;
mod nodes;
mod operations;
mod pools;
mod ranges;
mod updates;
mod versions;

use serde_json::Value;

pub use authority::ServerIdentity;
pub use clusters::{CLUSTER, create_identity_pool};
pub use endpoints::cluster_at;

use super::compute;
use super::locations::Region;
use crate::fields::or_default;
use crate::kind::{Api, Draft, Kind, Lock};
use crate::names::{is_label, relative};
use crate::refusal::{Envelope, Refusal, Result};
use crate::store::View;

const V1: &str = "https://container.googleapis.com/v1/";

pub static API: Api = Api {
    roots: &["v1", "v1beta1"],
    envelope: Envelope::Both,
    link_prefix: V1,
    prepare: |tx, project| (compute::API.prepare)(tx, project),
    answer: operations::start,
    convert: |root, body| {
        if root == "v1beta1" {
            to_beta(body);
        }
    },
    ..Api::new("container.googleapis.com", KINDS)
};

static KINDS: &[&Kind] =
    &[&CLUSTER, &operations::OPERATION, &pools::POOL, &versions::SERVER_CONFIG];

/// What every kind of Kubernetes Engine starts from.
const fn kind(name: &'static str, path: &'static str) -> Kind {
    Kind {
        permissions: "container.clusters",
        missing: |name| Refusal::not_found(format!("Not found: {name}.")),
        duplicate: |name| Refusal::already_exists(format!("Already exists: {name}.")),
        ..Kind::new(&API, name, path)
    }
}

const ETAG: Option<Lock> = Some(Lock {
    field: "etag",
    required: false,
    stale: || Refusal::aborted("The etag does not match the current one."),
});

fn to_beta(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(to_beta),
        Value::Object(fields) => {
            for (name, value) in fields {
                match value.as_str().and_then(|link| link.strip_prefix(V1)) {
                    Some(rest) if name.ends_with("Link") => {
                        *value = format!("https://container.googleapis.com/v1beta1/{rest}").into();
                    }
                    _ => to_beta(value),
                }
            }
        }
        _ => {}
    }
}

/// The zone or region in the full name of a cluster, or of anything in one.
fn location(name: &str) -> &str {
    relative(name).split('/').nth(3).unwrap_or_default()
}

fn region(location: &str) -> Result<&'static Region> {
    (Region::named(location).or_else(|| Region::of_zone(location)))
        .ok_or_else(|| Refusal::invalid(format!("Location \"{location}\" does not exist.")))
}

/// Links say `zones` where names say `locations`, if the location is a zone.
fn link(name: &str) -> String {
    match Region::of_zone(location(name)) {
        Some(_) => API.link(name).replacen("/locations/", "/zones/", 1),
        None => API.link(name),
    }
}

fn checked_name(field: &str, name: &str) -> Result<String> {
    require(is_label(name) && name.len() <= 40, || {
        format!(
            "Invalid value for field \"{field}\": \"{name}\". It must have at most 40 lowercase \
             letters, numbers and hyphens, start with a letter and end with a number or a letter."
        )
    })?;
    Ok(name.to_owned())
}

fn require<T: std::fmt::Display>(holds: bool, why: impl FnOnce() -> T) -> Result<()> {
    if holds { Ok(()) } else { Err(Refusal::invalid(why())) }
}

/// The field at a path with dots.
fn get<'a>(body: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(body, |value, name| &value[name])
}

/// The same for writing. The path must lead through objects of Google's schema.
fn at<'a>(body: &'a mut Value, path: &str) -> &'a mut Value {
    path.split('.').fold(body, |value, name| &mut value[name])
}

/// Paths with their values, as JSON or bare text.
type Defaults = &'static [(&'static str, &'static str)];

fn fill(body: &mut Value, defaults: Defaults) {
    for (path, value) in defaults {
        let value: Value = serde_json::from_str(value).unwrap_or_else(|_| (*value).into());
        or_default(at(body, path), value);
    }
}

type Step = fn(&View, &mut Draft) -> Result<()>;

/// Runs the rules of a kind. A load goes on past a refusal, so that later steps fill in their part.
fn run(steps: &[Step], view: &View, draft: &mut Draft) -> Result<()> {
    for step in steps {
        match step(view, draft) {
            Err(refusal) if view.is_loading() && !refusal.is_store_failure() => {}
            outcome => outcome?,
        }
    }
    drop_zeros("", &mut draft.body);
    Ok(())
}

/// The flags for which Google tells `false` from unset.
const OPTIONAL_FLAGS: &[&str] = &[
    "allowExternalTraffic",
    "cpuCfsQuota",
    "enableInsecureBindingSystemAuthenticated",
    "enableInsecureBindingSystemUnauthenticated",
    "enableK8sCertsViaDns",
    "enableK8sTokensViaDns",
    "enablePublicEndpoint",
    "gcpPublicCidrsAccessEnabled",
    "insecureKubeletReadonlyPortEnabled",
];

/// Protocol buffers leave out `false`, zero and empty lists.
fn drop_zeros(parent: &str, value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| drop_zeros(parent, item)),
        Value::Object(fields) => fields.retain(|name, value| {
            drop_zeros(name, value);
            match value {
                Value::Null => false,
                Value::Bool(false) => {
                    OPTIONAL_FLAGS.contains(&name.as_str())
                        || (parent, name.as_str()) == ("ipEndpointsConfig", "enabled")
                }
                Value::Number(number) => number.as_f64() != Some(0.0),
                Value::Array(items) => !items.is_empty(),
                _ => true,
            }
        }),
        _ => {}
    }
}

fn is_autopilot(cluster: &Value) -> bool {
    cluster["autopilot"]["enabled"] == true
}
