//! Peerings, which are parts of their networks. One is active while the peer has one back.

use http::Method as Verb;
use ipnet::Ipv4Net;
use serde_json::{Value, json};

use super::networks::NETWORK;
use super::subnetworks::{self, SUBNETWORK};
use super::{API, NAME};
use crate::call::Call;
use crate::fields::{items, or_default, push, text};
use crate::kind::Method;
use crate::names::relative;
use crate::refusal::{Refusal, Result};
use crate::schema::Type::{AnyLink, Object};
use crate::schema::{Field, field};
use crate::services::{self, service_networking};
use crate::store::{self, Record, Tx, View};
use crate::{resource, update};

pub const ADD: Method = Method::object(Verb::POST, "/addPeering", add);
pub const UPDATE: Method = Method::object(Verb::PATCH, "/updatePeering", update);
pub const REMOVE: Method = Method::object(Verb::POST, "/removePeering", |tx, call| {
    let name = text(&call.body["name"]);
    require(tx, &call.target(tx)?, name)?;
    service_networking::forget(tx, &call.name(), name)?;
    resource::change(tx, call, |network| {
        drop_peering(network, name);
        Ok(())
    })
});

static ADD_FIELDS: &[Field] = &[
    field("networkPeering", Object(&[NAME, field("network", AnyLink(&[&NETWORK])).required()])),
    field("name", super::LABEL),
    field("peerNetwork", AnyLink(&[&NETWORK])),
];

const SETTINGS: [&str; 6] = [
    "exportCustomRoutes",
    "importCustomRoutes",
    "exportSubnetRoutesWithPublicIp",
    "importSubnetRoutesWithPublicIp",
    "stackType",
    "updateStrategy",
];

fn with_defaults(given: Value) -> Value {
    let mut peering = json!({
        "autoCreateRoutes": true,
        "exchangeSubnetRoutes": true,
        "exportCustomRoutes": false,
        "importCustomRoutes": false,
        "exportSubnetRoutesWithPublicIp": true,
        "importSubnetRoutesWithPublicIp": false,
        "stackType": "IPV4_ONLY",
        "updateStrategy": "INDEPENDENT",
    });
    update::merge(&mut peering, given);
    peering
}

fn add(tx: &Tx, call: &Call) -> Result<Value> {
    let mut request = call.read(tx, "NetworksAddPeeringRequest", ADD_FIELDS)?;
    let older_form = json!({"name": request["name"], "network": request["peerNetwork"]});
    or_default(&mut request["networkPeering"], older_form);
    let peering = with_defaults(request["networkPeering"].take());
    let local = call.target(tx)?;
    let peer = API.linked(&peering["network"]);
    let refuse = |name: &str, why| {
        Err(Refusal::field(format!("networkPeering.{name}"), &peering[name], why))
    };
    for (name, why) in [
        ("name", "There is already a peering with this name in the network."),
        ("network", "There is already a peering with this network."),
    ] {
        if peering[name].is_null() {
            return refuse(name, "A value is required.");
        }
        if items(&local.body["peerings"]).iter().any(|other| other[name] == peering[name]) {
            return refuse(name, why);
        }
    }
    if peer == local.name {
        return refuse("network", "A network cannot peer with itself.");
    }
    if let Some(peer) = tx.peek(&peer)?.filter(|peer| points_at(peer, &local.name))
        && !tx.is_loading()
    {
        check_activation(tx, &local, &peer)?;
        check_activation(tx, &peer, &local)?;
    }
    resource::change(tx, call, |network| {
        push(&mut network["peerings"], peering);
        Ok(())
    })
}

fn update(tx: &Tx, call: &Call) -> Result<Value> {
    let given = call.read(tx, "NetworksUpdatePeeringRequest", &[])?["networkPeering"].take();
    let place = require(tx, &call.target(tx)?, text(&given["name"]))?;
    resource::change(tx, call, |network| {
        for setting in SETTINGS.into_iter().filter(|setting| !given[setting].is_null()) {
            network["peerings"][place][setting] = given[setting].clone();
        }
        Ok(())
    })
}

/// The place of a peering in its network's list.
fn require(view: &View, network: &Record, name: &str) -> Result<usize> {
    view.has_element(&network.name, &format!("peerings {name}"))?;
    items(&network.body["peerings"])
        .iter()
        .position(|peering| peering["name"] == name)
        .ok_or_else(|| Refusal::invalid(format!("There is no peering '{name}' in the network.")))
}

fn drop_peering(network: &mut Value, name: &str) {
    if let Some(peerings) = network["peerings"].as_array_mut() {
        peerings.retain(|peering| peering["name"] != name);
    }
    if items(&network["peerings"]).is_empty() {
        crate::fields::unset(network, "peerings");
    }
}

/// Gives a network the peering `name` with one of Google's own networks, given by its relative
/// name, or takes it away when there is none.
pub fn set_managed(tx: &Tx, network: &str, name: &str, peer: Option<&str>) -> Result<()> {
    let Some(Record { mut body, .. }) = tx.peek(network)? else { return Ok(()) };
    drop_peering(&mut body, name);
    if let Some(peer) = peer {
        let peering = json!({
            "name": name,
            "network": API.link(&API.full_name(peer)),
            "exportSubnetRoutesWithPublicIp": false,
        });
        push(&mut body["peerings"], with_defaults(peering));
    }
    resource::put(tx, &NETWORK, network, None, body).map(drop)
}

fn points_at(network: &Record, other: &str) -> bool {
    items(&network.body["peerings"]).iter().any(|peering| API.linked(&peering["network"]) == other)
}

fn active_peers(view: &View, network: &Record) -> Result<Vec<Record>> {
    let mut peers = Vec::new();
    for peering in items(&network.body["peerings"]) {
        let peer = view.peek(&API.linked(&peering["network"]))?;
        peers.extend(peer.filter(|peer| points_at(peer, &network.name)));
    }
    Ok(peers)
}

/// Refuses a peering that would bring `newcomer`'s ranges to a network that has them already.
fn check_activation(view: &View, newcomer: &Record, network: &Record) -> Result<()> {
    let mut rivals = vec![network.name.clone()];
    rivals.extend(active_peers(view, network)?.into_iter().map(|peer| peer.name));
    for subnetwork in view.referring(&newcomer.name, &SUBNETWORK.full_name())? {
        for range in subnetworks::address_ranges(&subnetwork.body) {
            check_range(view, range, &rivals)?;
        }
    }
    Ok(())
}

/// The networks whose ranges a new range of `network` must not overlap: its peers and theirs.
pub fn neighbours(view: &View, network: &Record) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for peer in active_peers(view, network)? {
        names.extend(active_peers(view, &peer)?.into_iter().map(|further| further.name));
        names.push(peer.name);
    }
    names.retain(|name| *name != network.name);
    names.sort();
    names.dedup();
    Ok(names)
}

pub fn check_range(view: &View, range: Ipv4Net, networks: &[String]) -> Result<()> {
    // Public ranges are not imported by default, so they may be used on both sides.
    let [first, second, ..] = range.addr().octets();
    if !(range.addr().is_private() || first == 100 && second >> 6 == 1 || first >= 240) {
        return Ok(());
    }
    for network in networks {
        if let Some((subnetwork, other)) = subnetworks::overlapping(view, network, range, "")? {
            return Err(Refusal::invalid(format!(
                "An IP range in the local network ({range}) overlaps with an IP range ({other}) \
                 in a peered network, allocated by resource ({}).",
                relative(&subnetwork)
            )));
        }
    }
    Ok(())
}

/// A peer in a project that the cloud does not know is Google's own, and has its side in place.
pub fn render(view: &View, network: &mut Record) -> store::Result<()> {
    let Some(Value::Array(peerings)) = network.body.get_mut("peerings") else { return Ok(()) };
    for peering in peerings {
        let name = API.linked(&peering["network"]);
        let project = services::project_name(relative(&name).split('/').nth(1).unwrap_or_default());
        let is_active = match view.peek(&name)? {
            Some(peer) => points_at(&peer, &network.name),
            None => view.peek(&project)?.is_none(),
        };
        let (state, details) = match is_active {
            true => ("ACTIVE", "Connected."),
            false => ("INACTIVE", "Waiting for peer network to connect."),
        };
        (peering["state"], peering["stateDetails"]) = (state.into(), details.into());
    }
    Ok(())
}
