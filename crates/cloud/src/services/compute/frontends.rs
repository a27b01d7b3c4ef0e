//! The address of a forwarding rule, and the network in which that lies.

use std::net::{IpAddr, Ipv4Addr};

use ipnet::Ipv6Net;
use serde_json::Value;

use super::addresses::{ADDRESS, GLOBAL_ADDRESS};
use super::balancing::check_scope;
use super::forwarding_rules::ports;
use super::ip::{self, Pool};
use super::networks::NETWORK;
use super::subnetworks::SUBNETWORK;
use super::{API, region_of, shared_vpc};
use crate::fields::{or_default, text};
use crate::kind::Draft;
use crate::links;
use crate::names::{collection_of, last_segment, stable_hash};
use crate::refusal::{Refusal, Result};
use crate::store::{Record, View};

const ADDRESS_FIELD: &str = "IPAddress";

/// What the rules that listen on one address have in common.
pub fn sharing_key(rule: &Value) -> String {
    let network = if is_external(rule) { "" } else { text(&rule["network"]) };
    format!("frontend {} {network}", text(&rule[ADDRESS_FIELD]))
}

fn is_external(rule: &Value) -> bool {
    text(&rule["loadBalancingScheme"]).starts_with("EXTERNAL")
}

/// Gives the rule its address, tier, network and subnetwork.
pub fn settle(view: &View, draft: &mut Draft) -> Result<()> {
    let is_for_bundle = !draft.has("loadBalancingScheme") && !draft.has("region");
    let reserved = reserved_address(view, draft, is_for_bundle)?;
    if let Some(address) = &reserved {
        ip::require_unused(view, &address.name, draft.name)?;
        adopt(draft, address)?;
    }
    or_default(&mut draft.body["networkTier"], "PREMIUM");
    if !draft.has("region") && draft.body["networkTier"] != "PREMIUM" {
        return draft.refuse("networkTier", "A global forwarding rule is in the PREMIUM tier.");
    }
    let subnetwork = match text(&draft.body["loadBalancingScheme"]) {
        // A service mesh only matches on the address.
        "INTERNAL_SELF_MANAGED" => {
            or_default(&mut draft.body[ADDRESS_FIELD], "0.0.0.0");
            return settle_network(view, draft);
        }
        _ if is_for_bundle && reserved.is_none() => {
            return draft.refuse(ADDRESS_FIELD, "Must be a reserved global internal address.");
        }
        _ if is_for_bundle || is_external(&draft.body) => None,
        _ => Some(settle_subnetwork(view, draft)?),
    };
    let wanted = text(&draft.body[ADDRESS_FIELD]).to_owned();
    if draft.body["ipVersion"] == "IPV6" || wanted.contains(':') {
        let address = ipv6_address(draft, subnetwork.as_ref());
        or_default(&mut draft.body[ADDRESS_FIELD], address);
    } else if reserved.is_none() {
        let pool = subnetwork.as_ref().map_or(Pool::External, Pool::Subnetwork);
        draft.body[ADDRESS_FIELD] = ip::assign(view, draft, pool, &wanted, ADDRESS_FIELD)?.into();
    }
    check_sharing(view, draft)
}

/// The Address that the rule names by URL or by name, or that an endpoint for Google's APIs names
/// by number. A rule keeps the one it was made with.
fn reserved_address(view: &View, draft: &mut Draft, is_for_bundle: bool) -> Result<Option<Record>> {
    const KEPT: &str = "_address";
    let given = text(draft.body.get(KEPT).unwrap_or(&draft.body[ADDRESS_FIELD]));
    let addresses = format!("{}/addresses", collection_of(collection_of(draft.name)));
    let is_number = given.split('/').next().is_some_and(|first| first.parse::<IpAddr>().is_ok());
    let address = if is_number && is_for_bundle {
        let is_it = |address: &Record| {
            address.body["address"] == given && address.body["network"] == draft.body["network"]
        };
        let found = view.members(&addresses)?.into_iter().find(is_it);
        found.map(|address| view.find(&address.name)).transpose()?.flatten()
    } else if is_number || given.is_empty() {
        None
    } else {
        let url =
            if given.contains('/') { given.to_owned() } else { format!("{addresses}/{given}") };
        let kinds = [&ADDRESS, &GLOBAL_ADDRESS];
        Some(links::resolve(view, draft.project, &kinds, &url, ADDRESS_FIELD)?.1)
    };
    if let Some(address) = &address {
        draft.hold(&address.name);
        draft.body[KEPT] = address.name.as_str().into();
    }
    Ok(address)
}

fn adopt(draft: &mut Draft, address: &Record) -> Result<()> {
    let is_internal = address.body["addressType"] == "INTERNAL";
    let is_mesh = draft.body["loadBalancingScheme"] == "INTERNAL_SELF_MANAGED";
    if is_internal == is_external(&draft.body) && !is_mesh {
        let why = "The type of the address does not match the load balancing scheme.";
        return draft.refuse(ADDRESS_FIELD, why);
    }
    // The global rule of a cross-region internal load balancer has a regional address.
    if draft.has("region") || !is_internal {
        check_scope(draft, ADDRESS_FIELD, &address.body["selfLink"])?;
    }
    if let Some(tier) = address.body["networkTier"].as_str().filter(|_| !is_internal) {
        or_default(&mut draft.body["networkTier"], tier);
        if draft.body["networkTier"] != tier {
            let why = format!(
                "The network tier of specified IP address is {tier}, that of Forwarding Rule must \
                 be the same."
            );
            return draft.refuse("networkTier", why);
        }
    }
    if let Some(subnetwork) = address.body.get("subnetwork") {
        or_default(&mut draft.body["subnetwork"], subnetwork.clone());
    }
    draft.body[ADDRESS_FIELD] = address.body["address"].clone();
    Ok(())
}

fn settle_network(view: &View, draft: &mut Draft) -> Result<()> {
    if !draft.has("network") {
        let default = "global/networks/default";
        let (_, network) = links::resolve(view, draft.project, &[&NETWORK], default, "network")?;
        draft.body["network"] = API.link(&network.name).into();
    }
    Ok(())
}

fn settle_subnetwork(view: &View, draft: &mut Draft) -> Result<Record> {
    if !draft.has("subnetwork") {
        settle_network(view, draft)?;
        let network = API.linked(&draft.body["network"]);
        let is_automatic = |network: Record| network.body["autoCreateSubnetworks"] == true;
        let name =
            match (text(&draft.body[ADDRESS_FIELD]).parse::<Ipv4Addr>(), region_of(draft.name)) {
                (Ok(address), _) => view.overlap(&network, address.into(), draft.name)?,
                (_, Some(region)) if view.find(&network)?.is_some_and(is_automatic) => Some(
                    format!("{}/{}", subnetworks_beside(&network, region), last_segment(&network)),
                ),
                _ => None,
            };
        if let Some(name) = name {
            draft.body["subnetwork"] = API.link(&name).into();
        }
    }
    let Some(subnetwork) = links::follow(view, &[&SUBNETWORK], &draft.body["subnetwork"])? else {
        let why = "A subnetwork must be specified if the network is in custom subnet mode.";
        return draft.refuse("subnetwork", why);
    };
    or_default(&mut draft.body["network"], subnetwork.body["network"].clone());
    if draft.body["network"] != subnetwork.body["network"] {
        return draft.refuse("subnetwork", "Subnetwork does not belong to the network.");
    }
    if draft.has("region") {
        check_scope(draft, "subnetwork", &draft.body["subnetwork"])?;
    }
    let purpose = text(&subnetwork.body["purpose"]);
    if !["PRIVATE", "PRIVATE_RFC_1918", "PEER_MIGRATION"].contains(&purpose) {
        let why = "Forwarding rule's subnetwork must have purpose=PRIVATE.";
        return draft.refuse("subnetwork", why);
    }
    if draft.old.is_none() {
        shared_vpc::require_usable(view, draft.project, &subnetwork.name)?;
    }
    Ok(subnetwork)
}

/// The collection of subnetworks in a region of a network's project.
fn subnetworks_beside(network: &str, region: &str) -> String {
    let project = network.split("/global/").next().unwrap_or_default();
    format!("{project}/regions/{region}/subnetworks")
}

/// IPv6 has room enough for an address that follows from the rule's name.
fn ipv6_address(draft: &Draft, subnetwork: Option<&Record>) -> String {
    let hash = stable_hash(draft.name);
    let (high, low) = ((hash >> 16) & 0xffff, hash & 0xffff);
    let prefix = subnetwork.map(|subnetwork| text(&subnetwork.body["internalIpv6Prefix"]));
    match prefix.and_then(|prefix| prefix.parse::<Ipv6Net>().ok()) {
        Some(prefix) => {
            let [a, b, c, d, ..] = prefix.addr().segments();
            format!("{a:x}:{b:x}:{c:x}:{d:x}:{high:x}:{low:x}:0:0/96")
        }
        None if draft.has("region") => format!("2600:1900:4000:{high:x}:8000:{low:x}:0:0/96"),
        None => format!("2600:1901:{high:x}:{low:x}::"),
    }
}

/// Rules may share a reserved address as long as no packet could be meant for two of them.
fn check_sharing(view: &View, draft: &Draft) -> Result<()> {
    let rule = &draft.body;
    if draft.old.is_some() || draft.has("sourceIpRanges") {
        return Ok(());
    }
    let own = ports(rule);
    for other in view.referring(&sharing_key(rule), &draft.kind.full_name())? {
        let overlaps = (ports(&other.body).iter())
            .any(|a| own.iter().any(|b| a.start() <= b.end() && b.start() <= a.end()));
        let is_steering = !other.body["sourceIpRanges"].is_null();
        if overlaps && !is_steering && other.body["IPProtocol"] == rule["IPProtocol"] {
            view.find(&other.name)?;
            let why = "Specified IP address is in-use and would result in a conflict.";
            return Err(Refusal::field(ADDRESS_FIELD, &rule[ADDRESS_FIELD], why));
        }
    }
    Ok(())
}

/// The load balancers that run Envoy in the customer's network need addresses for it.
pub fn require_proxy_subnetwork(view: &View, draft: &mut Draft) -> Result<()> {
    let purposes: &[&str] = match (text(&draft.body["loadBalancingScheme"]), draft.has("region")) {
        _ if draft.old.is_some() => return Ok(()),
        ("INTERNAL_MANAGED" | "EXTERNAL_MANAGED", true) => {
            &["REGIONAL_MANAGED_PROXY", "INTERNAL_HTTPS_LOAD_BALANCER"]
        }
        ("INTERNAL_MANAGED", false) => &["GLOBAL_MANAGED_PROXY"],
        _ => return Ok(()),
    };
    settle_network(view, draft)?;
    let region = region_of(draft.name).or(region_of(text(&draft.body["subnetwork"])));
    let network = &draft.body["network"];
    let subnetworks = subnetworks_beside(&API.linked(network), region.unwrap_or_default());
    let serves = |Record { body, .. }: &Record| {
        body["network"] == *network
            && body["role"] == "ACTIVE"
            && purposes.contains(&text(&body["purpose"]))
    };
    match view.members(&subnetworks)?.into_iter().find(serves) {
        Some(subnetwork) => Ok(view.find(&subnetwork.name).map(drop)?),
        None => draft.refuse(
            "target",
            "An active proxy-only subnetwork is required in the same region and VPC as the \
             forwarding rule.",
        ),
    }
}
