//! Service Networking: the private connection between a network and a producer's services.

use std::net::Ipv4Addr;

use http::Method as Verb;
use serde_json::{Value, json};

use super::compute::networks::NETWORK;
use super::compute::{self, addresses, peerings};
use crate::call::{Call, Project};
use crate::fields::{items, text};
use crate::guards::callers;
use crate::kind::{Api, Draft, Kind, Method};
use crate::names::{collection_of, last_segment, relative};
use crate::refusal::{Refusal, Result};
use crate::store::{Record, Tx, View};
use crate::{links, long_running, resource};

pub static API: Api = Api {
    package: "google.cloud.servicenetworking",
    project_of: |_, call| {
        let project = named_network(call).strip_prefix("projects/");
        Ok(project.and_then(|rest| rest.split('/').next()).map(str::to_owned))
    },
    prepare: compute::projects::prepare,
    ..Api::new("servicenetworking.googleapis.com", &[&CONNECTION, &OPERATION])
};

/// A connection has no name in Google's API. Ours is made from those of its network and peering.
static CONNECTION: Kind = Kind {
    methods: &[
        Method::collection(Verb::POST, create).needs(""),
        Method::collection(Verb::GET, list).needs(""),
        Method::object(Verb::PATCH, "", patch).needs(""),
        Method::object(Verb::POST, "", delete).needs(""),
    ],
    in_use: |_, _, producer| {
        Refusal::precondition(format!(
            "Failed to delete connection; Producer services (e.g. CloudSQL, Cloud Memstore, etc.) \
             are still using this connection: {producer}."
        ))
    },
    ..Kind::new(&API, "Connection", "services/*/connections")
};

static OPERATION: Kind = long_running::kind(&API, "operations");

const GOOGLE_PEERING: &str = "servicenetworking-googleapis-com";
const RANGES: &str = "reservedPeeringRanges";

fn named_network(call: &Call) -> &str {
    let in_body = call.body["network"].as_str().or(call.body["consumerNetwork"].as_str());
    in_body.or(call.parameter("network")).unwrap_or_default()
}

fn connections(network: &str) -> String {
    API.full_name(&format!("{}/connections", relative(network)))
}

fn service(call: &Call) -> &str {
    last_segment(collection_of(&call.collection))
}

/// The full names of the network that a request is about and of its connection.
fn locate(view: &View, call: &Call, verb: &str) -> Result<(String, String)> {
    let url = named_network(call);
    let (_, network) = links::locate(view, &call.project, &[&NETWORK], url, "network")?;
    let project = super::project_name(&call.project.id);
    callers::require(view, &format!("servicenetworking.services.{verb}"), &project)?;
    let name = format!("{}/{}", connections(&network), service(call).replace('.', "-"));
    Ok((network, name))
}

fn list(tx: &Tx, call: &Call) -> Result<Value> {
    let (network, _) = locate(tx, call, "get")?;
    let mut found = tx.members(&connections(&network))?;
    let named = format!("services/{}", service(call));
    found.retain(|connection| service(call) == "-" || connection.body["service"] == named);
    if found.is_empty() {
        return Ok(json!({}));
    }
    Ok(json!({"connections": found.into_iter().map(|found| found.body).collect::<Value>()}))
}

fn create(tx: &Tx, call: &Call) -> Result<Value> {
    write(tx, call, |removed| {
        Err(Refusal::precondition(format!(
            "Cannot modify allocated ranges in CreateConnection. Please use UpdateConnection. \
             Existing allocated IP ranges include: {removed}."
        )))
    })
}

fn patch(tx: &Tx, call: &Call) -> Result<Value> {
    write(tx, call, |removed| match call.parameter("force") {
        Some("true") => Ok(()),
        _ => Err(Refusal::precondition(format!("Removing the range {removed} needs 'force'."))),
    })
}

/// `may_remove` decides on each range that an existing connection would lose.
fn write(tx: &Tx, call: &Call, may_remove: impl Fn(&str) -> Result<()>) -> Result<Value> {
    let (network, name) = locate(tx, call, "addPeering")?;
    if tx.find(&network)?.is_none() && !tx.is_loading() {
        return Err((NETWORK.missing)(relative(&network)));
    }
    let mut body = call.read(tx, "Connection", &[])?;
    if items(&body[RANGES]).is_empty() {
        return Err(Refusal::field(RANGES, &Value::Null, "At least one range is required."));
    }
    for range in items(&body[RANGES]).iter().map(text).filter(|_| !tx.is_loading()) {
        allocated_range(tx, &network, range)?.ok_or_else(|| {
            Refusal::precondition(format!("Allocated IP range '{range}' not found in network."))
        })?;
    }
    let peering = last_segment(&name);
    match tx.peek(&name)? {
        Some(old) => (items(&old.body[RANGES]).iter())
            .filter(|range| !items(&body[RANGES]).contains(range))
            .try_for_each(|range| may_remove(text(range)))?,
        None => {
            let tenant = tenant_network(&call.project, &name);
            peerings::set_managed(tx, &network, peering, Some(&tenant))?;
        }
    }
    let by_number = format!("projects/{}/global/networks", call.project.number);
    body["network"] = format!("{by_number}/{}", last_segment(&network)).into();
    body["peering"] = peering.into();
    body["service"] = format!("services/{}", service(call)).into();
    let mut response = resource::put(tx, &CONNECTION, &name, Some(&network), body)?.body;
    response["@type"] = long_running::type_url(call, CONNECTION.name).into();
    long_running::start(tx, call, &name, response)
}

/// The producer's network, in a project that Google keeps for the connection.
fn tenant_network(project: &Project, connection: &str) -> String {
    let hash = crate::names::stable_hash(&format!("{} {connection}", project.number));
    format!("projects/p{hash:016x}-tp/global/networks/servicenetworking")
}

fn delete(tx: &Tx, call: &Call) -> Result<Value> {
    let (network, name) = locate(tx, call, "deleteConnection")?;
    resource::remove(tx, &name, &CONNECTION.full_name())?;
    peerings::set_managed(tx, &network, last_segment(&name), None)?;
    let empty = json!({"@type": "type.googleapis.com/google.protobuf.Empty"});
    long_running::start(tx, call, &name, empty)
}

/// A connection ends with its peering, whatever still uses it.
pub fn forget(tx: &Tx, network: &str, peering: &str) -> Result<()> {
    Ok(tx.delete(&format!("{}/{peering}", connections(network)))?)
}

fn allocated_range(view: &View, network: &str, name: &str) -> Result<Option<Record>> {
    let global = collection_of(collection_of(network));
    Ok(view.find(&format!("{global}/addresses/{name}"))?.filter(|address| {
        address.body["purpose"] == "VPC_PEERING"
            && compute::API.linked(&address.body["network"]) == network
    }))
}

/// Gives a producer's object an address in the private services ranges of `network`, a full name,
/// or `None` when the network has no connection. The draft holds the connection.
///
/// A rule must call this on every write. `wanted` is the address that the object has, or empty.
/// `range_name` names the one range to use, or is empty for any.
pub fn allocate(
    view: &View,
    draft: &mut Draft,
    network: &str,
    range_name: &str,
    wanted: &str,
) -> Result<Option<String>> {
    let name = format!("{}/{GOOGLE_PEERING}", connections(network));
    let Some(connection) = view.find(&name)? else { return Ok(None) };
    draft.hold(&name);
    let space = format!("producers of {network}");
    if let Ok(address) = wanted.parse::<Ipv4Addr>()
        && view.overlap(&space, address.into(), draft.name)?.is_none()
    {
        draft.claim(&space, address.into());
        return Ok(Some(address.to_string()));
    }
    let names = items(&connection.body[RANGES]).iter().map(text);
    for name in names.filter(|name| range_name.is_empty() || *name == range_name) {
        let range = allocated_range(view, network, name)?;
        let Some(range) = range.and_then(|range| addresses::range(&range.body)) else { continue };
        let (first, last) = (range.network().to_bits(), range.broadcast().to_bits());
        let (first, last) = (first.saturating_add(3), last.saturating_sub(2));
        if let Some(address) = view.free_address(&space, first, last, &draft.claimed(&space))? {
            draft.claim(&space, address.into());
            return Ok(Some(address.to_string()));
        }
    }
    Err(Refusal::precondition(match range_name {
        "" => "Couldn't find free blocks in allocated IP ranges.".to_owned(),
        name => format!("The connection has no allocated IP range '{name}' with free blocks."),
    }))
}
