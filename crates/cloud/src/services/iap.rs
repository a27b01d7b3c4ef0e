//! Identity-Aware Proxy: the policies that say who may pass. Its resources are not objects, only
//! names for a project's tunnels and sites and for Compute's instances and backend services.

use http::Method as Verb;
use serde_json::Value;

use super::compute;
use crate::call::Call;
use crate::guards::callers;
use crate::kind::{Api, Kind, Method};
use crate::names::{is_number, relative};
use crate::policy;
use crate::refusal::{Refusal, Result};
use crate::store::Tx;

pub static API: Api = Api {
    roots: &["v1", "v1beta1"],
    ..Api::new(
        "iap.googleapis.com",
        &[&TUNNELS, &TUNNEL_ZONE, &TUNNEL_INSTANCE, &WEB, &WEB_TYPE, &WEB_SERVICE],
    )
};

static TUNNELS: Kind = kind("Tunnel", "projects/*/iap_tunnel", "iap.tunnel", WHOLE);
static TUNNEL_ZONE: Kind =
    kind("TunnelZone", "projects/*/iap_tunnel/zones", "iap.tunnelZones", EACH);
static TUNNEL_INSTANCE: Kind =
    kind("TunnelInstance", "projects/*/iap_tunnel/zones/*/instances", "iap.tunnelInstances", EACH);
static WEB: Kind = kind("Web", "projects/*/iap_web", "iap.web", WHOLE);
static WEB_TYPE: Kind = kind("WebType", "projects/*/iap_web", "iap.webTypes", EACH);
static WEB_SERVICE: Kind =
    kind("WebService", "projects/*/iap_web/*/services", "iap.webServices", EACH);

const WHOLE: &[Method] = &[
    Method::on_collection(Verb::POST, ":testIamPermissions", test).needs(""),
    Method::on_collection(Verb::POST, ":getIamPolicy", get).needs(""),
    Method::on_collection(Verb::POST, ":setIamPolicy", set).needs(""),
];
const EACH: &[Method] = &[
    Method::object(Verb::POST, ":testIamPermissions", test).needs(""),
    Method::object(Verb::POST, ":getIamPolicy", get).needs(""),
    Method::object(Verb::POST, ":setIamPolicy", set).needs(""),
];

const fn kind(
    name: &'static str,
    path: &'static str,
    permissions: &'static str,
    methods: &'static [Method],
) -> Kind {
    Kind { permissions, methods, ..Kind::new(&API, name, path) }
}

fn test(tx: &Tx, call: &Call) -> Result<Value> {
    policy::test_on(tx, call, &locate(tx, call)?.0)
}

fn get(tx: &Tx, call: &Call) -> Result<Value> {
    let (name, _) = locate(tx, call)?;
    callers::require(tx, &call.kind.permission("getIamPolicy"), &name)?;
    policy::show(tx, &name, &call.body["options"]["requestedPolicyVersion"])
}

fn set(tx: &Tx, call: &Call) -> Result<Value> {
    let (name, behind) = locate(tx, call)?;
    callers::require(tx, &call.kind.permission("setIamPolicy"), &name)?;
    if let Some(owner) = behind {
        policy::tie(tx, &name, &owner)?;
    }
    policy::replace(tx, call, &name, &call.body["policy"])
}

/// The full name of the resource, and that of the Compute object behind it, which must exist.
fn locate(tx: &Tx, call: &Call) -> Result<(String, Option<String>)> {
    let name = call.name().trim_end_matches('/').to_owned();
    let collection = match relative(&name).split('/').collect::<Vec<_>>()[2..] {
        // Compute's objects are not found by their numbers.
        _ if is_number(&call.id) => None,
        ["iap_tunnel", "zones", zone, "instances", _] => Some(format!("zones/{zone}/instances")),
        ["iap_web", "compute", "services", _] => Some("global/backendServices".to_owned()),
        ["iap_web", kind, "services", _] => {
            kind.strip_prefix("compute-").map(|region| format!("regions/{region}/backendServices"))
        }
        _ => None,
    };
    let behind = collection.map(|c| format!("projects/{}/{c}/{}", call.project.id, call.id));
    match behind.map(|behind| compute::API.full_name(&behind)) {
        Some(behind) if tx.find(&behind)?.is_none() && !tx.is_loading() => Err(Refusal::not_found(
            format!("Requested entity was not found: {}.", relative(&behind)),
        )),
        behind => Ok((name, behind)),
    }
}
