//! Static routes, and those that Google generates: one to the internet, and one to each subnetwork
//! range.

use std::collections::BTreeSet;
use std::net::IpAddr;

use ipnet::{IpNet, Ipv4Net};
use serde_json::{Value, json};

use super::forwarding_rules::FORWARDING_RULE;
use super::instances::INSTANCE;
use super::networks::NETWORK;
use super::vpn::VPN_TUNNEL;
use super::{API, DESCRIPTION, LABEL, NAME, V1, index_id, kind, subnetworks};
use crate::call::Project;
use crate::fields::text;
use crate::kind::{Draft, Kind};
use crate::links;
use crate::listing::LIST;
use crate::names::{last_segment, stable_hash};
use crate::refusal::{Refusal, Result};
use crate::resource::{self, CREATE, DELETE, GET};
use crate::schema::Type::{AnyLink, Ignored, Int, Known, Link, List};
use crate::schema::{UNLIMITED, field};
use crate::store::{Index, Record, Tx, View};

pub static ROUTE: Kind = Kind {
    fields: &[
        NAME,
        DESCRIPTION,
        // A generated route goes with its owner, so only a static one holds its network.
        field("network", Link(&NETWORK)).required().loose().needs("updatePolicy"),
        field("destRange", Known).required(),
        field("priority", Int(0, 65535)).default("1000"),
        field("tags", List(&LABEL, UNLIMITED)),
        field("nextHopInstance", AnyLink(&[&INSTANCE])).loose(),
        field("nextHopVpnTunnel", Link(&VPN_TUNNEL)).loose(),
        field("params", Ignored),
    ],
    methods: &[CREATE, GET, LIST, DELETE],
    rules,
    index,
    before_delete: |_, route| match route.body["nextHopNetwork"] {
        Value::Null => Ok(()),
        _ => Err(Refusal::invalid("The local route cannot be deleted.")),
    },
    ..kind("Route", "projects/*/global/routes")
};

const NEXT_HOPS: [&str; 5] =
    ["nextHopGateway", "nextHopIlb", "nextHopInstance", "nextHopIp", "nextHopVpnTunnel"];

fn internet_gateway(project: &Project) -> String {
    format!("{V1}projects/{}/global/gateways/default-internet-gateway", project.id)
}

fn destination(route: &Value) -> Option<IpNet> {
    let written = text(&route["destRange"]);
    written.parse().or_else(|_| written.parse::<IpAddr>().map(IpNet::from)).ok()
}

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    if draft.owner.is_some() {
        return Ok(());
    }
    let network = API.linked(&draft.body["network"]);
    draft.hold(&network);
    if draft.has("nextHopNetwork") || NEXT_HOPS.iter().filter(|hop| draft.has(hop)).count() != 1 {
        let why = format!("Exactly one of {} must be specified.", NEXT_HOPS.join(", "));
        return Err(Refusal::invalid(why).reason("invalid"));
    }
    settle_next_hop(view, draft, &network)?;
    match destination(&draft.body) {
        None => draft.refuse("destRange", "Must be a CIDR address range."),
        Some(IpNet::V6(_)) => Ok(()),
        Some(IpNet::V4(range)) => {
            let Some(holder) = subnetworks::containing(view, &network, range)? else {
                return Ok(());
            };
            draft.refuse(
                "destRange",
                format!(
                    "{range} hides the address space of the network ({holder}). Cannot change \
                     the routing of packets destined for the network."
                ),
            )
        }
    }
}

fn settle_next_hop(view: &View, draft: &mut Draft, network: &str) -> Result<()> {
    if let Some(url) = draft.body["nextHopGateway"].as_str() {
        if !url.ends_with("global/gateways/default-internet-gateway") {
            return draft
                .refuse("nextHopGateway", "Only the default internet gateway can be named.");
        }
        draft.body["nextHopGateway"] = internet_gateway(draft.project).into();
    }
    if let Some(url) = draft.body["nextHopIlb"].as_str().filter(|u| u.parse::<IpAddr>().is_err()) {
        let (_, rule) =
            links::resolve(view, draft.project, &[&FORWARDING_RULE], url, "nextHopIlb")?;
        draft.body["nextHopIlb"] = API.link(&rule.name).into();
        draft.hold(&rule.name);
        if rule.body["loadBalancingScheme"] != "INTERNAL" {
            return draft.refuse("nextHopIlb", "Must be an internal passthrough load balancer.");
        }
    }
    match draft.body["nextHopIp"].as_str().map(str::parse) {
        Some(Err(_)) => draft.refuse("nextHopIp", "Must be an IP address."),
        Some(Ok(IpAddr::V4(hop))) if view.overlap(network, hop.into(), "")?.is_none() => {
            draft.refuse("nextHopIp", "It must lie within the address spaces of the network.")
        }
        _ => Ok(()),
    }
}

fn routes_within(network: &str, range: Ipv4Net) -> String {
    format!("routes of {network} within {range}")
}

/// A static route mentions each range that contains it, so that a new subnetwork finds it at once.
fn index(name: &str, route: &Value, index: &mut Index) {
    index_id(name, route, index);
    if let (Some(IpNet::V4(range)), Value::Null) = (destination(route), &route["nextHopNetwork"]) {
        let network = API.linked(&route["network"]);
        let around = std::iter::successors(Some(range.trunc()), Ipv4Net::supernet);
        index.mentions.extend(around.map(|range| routes_within(&network, range)));
    }
}

/// The name of a static route of `network` whose destination lies in `range`.
pub fn within(view: &View, network: &str, range: Ipv4Net) -> Result<Option<String>> {
    let routes = view.referring(&routes_within(network, range), &ROUTE.full_name())?;
    let first = routes.first().map(|route| view.find(&route.name)).transpose()?;
    Ok(first.flatten().map(|route| route.name))
}

pub fn create_default(tx: &Tx, project: &Project, network: &Record) -> Result<()> {
    let body = json!({
        "description": "Default route to the Internet.",
        "network": network.body["selfLink"],
        "nextHopGateway": internet_gateway(project),
    });
    create(tx, project, network, "0.0.0.0/0", body)
}

/// Gives a subnetwork a route for each range that it has gained, and none for those it has lost.
pub fn follow_ranges(
    tx: &Tx,
    project: &Project,
    subnetwork: &Record,
    old: &BTreeSet<&str>,
    new: &BTreeSet<&str>,
) -> Result<()> {
    for range in old.difference(new) {
        tx.delete(&name(project, subnetwork, range))?;
    }
    for range in new.difference(old) {
        let network = &subnetwork.body["network"];
        let body = json!({
            "description": format!("Default local route to the subnetwork {range}."),
            "network": network,
            "nextHopNetwork": network,
            "priority": 0,
        });
        create(tx, project, subnetwork, range, body)?;
    }
    Ok(())
}

fn create(tx: &Tx, project: &Project, owner: &Record, range: &str, mut body: Value) -> Result<()> {
    let name = name(project, owner, range);
    body["name"] = last_segment(&name).into();
    body["destRange"] = range.into();
    tx.as_google(|| resource::insert(tx, &ROUTE, project, &name, Some(&owner.name), &body))
        .map(drop)
}

fn name(project: &Project, owner: &Record, range: &str) -> String {
    let hash = stable_hash(&format!("{} {range}", text(&owner.body["id"])));
    API.full_name(&format!("projects/{}/global/routes/default-route-{hash:016x}", project.id))
}
