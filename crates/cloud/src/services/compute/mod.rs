//! Compute Engine, v1 and beta. Objects are stored with the links of v1.

pub mod addresses;
pub mod attachments;
pub mod autoscalers;
pub mod backend_services;
mod balancing;
mod catalog;
pub mod disks;
mod encryption;
mod endpoint_groups;
pub mod firewall_policies;
pub mod firewalls;
pub mod forwarding_rules;
mod frontends;
pub mod group_managers;
pub mod health_checks;
pub mod images;
pub mod instance_groups;
pub mod instances;
pub mod ip;
pub mod nats;
pub mod networks;
pub mod operations;
pub mod peerings;
mod places;
pub mod policy_rules;
pub mod projects;
mod resource_policies;
pub mod routers;
pub mod routes;
mod security_policies;
mod service_attachments;
pub mod shared_vpc;
mod ssl;
pub mod subnetworks;
pub mod target_pools;
mod target_proxies;
pub mod templates;
mod url_maps;
pub mod vpn;

pub use catalog::machine_types;
use http::Method as Verb;
use serde_json::Value;

use crate::call::Call;
use crate::fields::text;
use crate::kind::{Api, Draft, Kind, Lock, Method, Paging};
use crate::names::{collection_of, is_label, last_segment, relative};
use crate::refusal::{Envelope, Refusal, Result};
use crate::resource;
use crate::schema::{Field, Type, field};
use crate::store::{Index, Tx, View};

const V1: &str = "https://www.googleapis.com/compute/v1/";
const BETA: &str = "https://www.googleapis.com/compute/beta/";

pub static API: Api = Api {
    roots: &["compute/v1", "compute/beta"],
    envelope: Envelope::Errors,
    ignores_unknown_fields: true,
    link_prefix: V1,
    paging: Paging {
        size_parameter: "maxResults",
        shape: |call, page| {
            page["kind"] = format!("{}List", wire_kind(call.kind)).into();
            page["id"] = relative(&call.collection).into();
            page["selfLink"] = API.link(&call.collection).into();
        },
        ..Paging::sized(500, 500)
    },
    prepare: projects::prepare,
    stamp,
    answer: operations::start,
    convert: |root, body| {
        if root == "compute/beta" {
            to_beta(body);
        }
    },
    ..Api::new("compute.googleapis.com", KINDS)
};

static KINDS: &[&Kind] = &[
    &autoscalers::AUTOSCALER,
    &autoscalers::REGION_AUTOSCALER,
    &catalog::accelerator_types::ACCELERATOR_TYPE,
    &catalog::disk_types::DISK_TYPE,
    &catalog::machine_types::MACHINE_TYPE,
    &crate::aggregated::AGGREGATED,
    &addresses::ADDRESS,
    &addresses::GLOBAL_ADDRESS,
    &disks::DISK,
    &disks::REGION_DISK,
    &disks::SNAPSHOT,
    &backend_services::BACKEND_BUCKET,
    &backend_services::BACKEND_SERVICE,
    &backend_services::REGION_BACKEND_SERVICE,
    &endpoint_groups::ENDPOINT_GROUP,
    &endpoint_groups::GLOBAL_ENDPOINT_GROUP,
    &endpoint_groups::REGION_ENDPOINT_GROUP,
    &attachments::ATTACHMENT,
    &firewall_policies::HIERARCHICAL_POLICY,
    &firewall_policies::NETWORK_POLICY,
    &firewall_policies::REGION_POLICY,
    &firewalls::FIREWALL,
    &forwarding_rules::FORWARDING_RULE,
    &forwarding_rules::GLOBAL_FORWARDING_RULE,
    &group_managers::MANAGER,
    &group_managers::REGION_MANAGER,
    &health_checks::HEALTH_CHECK,
    &health_checks::HTTPS_HEALTH_CHECK,
    &health_checks::HTTP_HEALTH_CHECK,
    &health_checks::REGION_HEALTH_CHECK,
    &images::IMAGE,
    &images::FAMILY,
    &images::FAMILY_VIEW,
    &instance_groups::INSTANCE_GROUP,
    &instance_groups::REGION_INSTANCE_GROUP,
    &instances::INSTANCE,
    &networks::NETWORK,
    &operations::GLOBAL,
    &operations::ORGANIZATIONAL,
    &operations::SCOPED,
    &places::REGION,
    &places::ZONE,
    &projects::PROJECT,
    &resource_policies::RESOURCE_POLICY,
    &routers::ROUTER,
    &routes::ROUTE,
    &security_policies::SECURITY_POLICY,
    &service_attachments::SERVICE_ATTACHMENT,
    &shared_vpc::SERVICE_PROJECT,
    &ssl::CERTIFICATE,
    &ssl::REGION_CERTIFICATE,
    &ssl::REGION_SSL_POLICY,
    &ssl::SSL_POLICY,
    &subnetworks::SUBNETWORK,
    &templates::REGION_TEMPLATE,
    &target_pools::TARGET_INSTANCE,
    &target_pools::TARGET_POOL,
    &target_proxies::HTTPS_PROXY,
    &target_proxies::HTTP_PROXY,
    &target_proxies::REGION_HTTPS_PROXY,
    &target_proxies::REGION_HTTP_PROXY,
    &target_proxies::REGION_TCP_PROXY,
    &target_proxies::SSL_PROXY,
    &target_proxies::TCP_PROXY,
    &target_proxies::UNSCOPED_HTTPS_PROXY,
    &target_proxies::UNSCOPED_HTTP_PROXY,
    &templates::TEMPLATE,
    &url_maps::REGION_URL_MAP,
    &url_maps::URL_MAP,
    &vpn::EXTERNAL_VPN_GATEWAY,
    &vpn::TARGET_VPN_GATEWAY,
    &vpn::VPN_GATEWAY,
    &vpn::VPN_TUNNEL,
];

/// What every kind of Compute starts from.
const fn kind(name: &'static str, path: &'static str) -> Kind {
    Kind {
        index: index_id,
        missing: |name| Refusal::not_found(format!("The resource '{name}' was not found")),
        duplicate: |name| Refusal::already_exists(format!("The resource '{name}' already exists")),
        ..Kind::new(&API, name, path)
    }
}

const LABEL: Type = Type::Checked(|name| {
    let why = "Must be a match of regex '(?:[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?)'";
    is_label(name).then_some(()).ok_or(why)
});
const NAME: Field = field("name", LABEL).required().fixed();
const DESCRIPTION: Field = field(
    "description",
    Type::Checked(|s| (s.chars().count() <= 2048).then_some(()).ok_or("At most 2048 characters.")),
);

/// For the kinds whose updates must give the current fingerprint.
const FINGERPRINT: Option<Lock> = Some(Lock {
    field: "fingerprint",
    required: true,
    stale: || Refusal::condition_not_met("Invalid fingerprint."),
});

const SET_LABELS: Method = Method::object(Verb::POST, "/setLabels", set_labels);

fn set_labels(tx: &Tx, call: &Call) -> Result<Value> {
    let request = call.read(tx, "GlobalSetLabelsRequest", &[])?;
    resource::change(tx, call, |body| {
        if request["labelFingerprint"] != body["labelFingerprint"] {
            return Err(Refusal::condition_not_met(
                "Labels fingerprint either invalid or resource labels have changed",
            ));
        }
        crate::fields::unset(body, "labels");
        crate::update::merge(body, request);
        body["labelFingerprint"] = fingerprint_of(&body["labels"]).into();
        Ok(())
    })
}

/// A fingerprint that follows from the content alone, as those of labels, tags and metadata do.
fn fingerprint_of(content: &Value) -> String {
    (API.etag)(crate::names::stable_hash(&content.to_string()))
}

/// `compute#firewall` for the kind `Firewall`.
fn wire_kind(kind: &Kind) -> String {
    let (initial, rest) = kind.name.split_at(1);
    format!("compute#{}{rest}", initial.to_lowercase())
}

/// Clients read ids into signed integers.
fn new_id(view: &View) -> String {
    (view.next_id() & (u64::MAX >> 1)).to_string()
}

/// Compute gives times in milliseconds and with an offset.
fn timestamp(view: &View) -> String {
    format!("{:.3}", view.now().display_with_offset(jiff::tz::Offset::UTC))
}

fn stamp(view: &View, draft: &mut Draft) {
    draft.body["kind"] = wire_kind(draft.kind).into();
    draft.body["id"] = new_id(view).into();
    draft.body["creationTimestamp"] = timestamp(view).into();
    draft.body["selfLink"] = API.link(draft.name).into();
    stamp_scope(draft.name, &mut draft.body);
    if draft.kind.methods.iter().any(|method| method.suffix == SET_LABELS.suffix) {
        draft.body["labelFingerprint"] = fingerprint_of(&draft.body["labels"]).into();
    }
}

/// Gives a regional or zonal object the link to its region or zone.
fn stamp_scope(name: &str, body: &mut Value) {
    let scope = collection_of(collection_of(name));
    if let field @ ("region" | "zone") = last_segment(collection_of(scope)).trim_end_matches('s') {
        body[field] = API.link(scope).into();
    }
}

/// The region of a regional or zonal object, from its name or link.
pub fn region_of(name: &str) -> Option<&str> {
    let after = |scope| name.split_once(scope)?.1.split('/').next();
    after("/regions/").or_else(|| Some(after("/zones/")?.rsplit_once('-')?.0))
}

/// An object's id may stand for its name.
fn index_id(name: &str, body: &Value, index: &mut Index) {
    index.aliases.push(format!("{}/{}", collection_of(name), text(&body["id"])));
}

fn to_beta(value: &mut Value) {
    match value {
        Value::String(link) if link.starts_with(V1) => link.replace_range(..V1.len(), BETA),
        Value::Array(items) => items.iter_mut().for_each(to_beta),
        Value::Object(fields) => (fields.iter_mut())
            .filter(|(name, _)| *name != DESCRIPTION.name)
            .for_each(|(_, value)| to_beta(value)),
        _ => {}
    }
}
