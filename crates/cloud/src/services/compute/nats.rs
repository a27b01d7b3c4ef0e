//! Cloud NAT gateways, which are parts of their routers.

use serde_json::Value;

use super::addresses::ADDRESS;
use super::routers::{Linker, ROUTER, parts};
use super::subnetworks::SUBNETWORK;
use super::{API, ip, region_of};
use crate::fields::{items, or_default, text};
use crate::kind::Draft;
use crate::refusal::{Refusal, Result};
use crate::store::{Index, View};

const SOURCES: &str = "sourceSubnetworkIpRangesToNat";
const ADDRESSES: [&str; 2] = ["natIps", "drainNatIps"];
const RULE_ADDRESSES: [&str; 2] = ["sourceNatActiveIps", "sourceNatDrainIps"];
const RULE_RANGES: [&str; 2] = ["sourceNatActiveRanges", "sourceNatDrainRanges"];
const SUBNETWORKS: [&str; 2] = ["subnetworks", "nat64Subnetworks"];

/// What the routers of one network and region mention, so that they can find each other.
fn neighbourhood(name: &str, router: &Value) -> String {
    format!("routers of {} in {}", text(&router["network"]), region_of(name).unwrap_or_default())
}

fn listed<'a>(holder: &'a Value, lists: [&'a str; 2]) -> impl Iterator<Item = &'a Value> {
    lists.into_iter().flat_map(|list| items(&holder[list]))
}

fn addresses(nat: &Value) -> impl Iterator<Item = &Value> {
    let of_rules = items(&nat["rules"]).iter().flat_map(|r| listed(&r["action"], RULE_ADDRESSES));
    listed(nat, ADDRESSES).chain(of_rules)
}

pub fn index(name: &str, router: &Value, index: &mut Index) {
    index.mentions.push(neighbourhood(name, router));
    for nat in items(&router["nats"]) {
        let sources = listed(nat, SUBNETWORKS).map(|subnetwork| &subnetwork["name"]);
        let ranges = items(&nat["rules"]).iter().flat_map(|r| listed(&r["action"], RULE_RANGES));
        index
            .holds
            .extend(addresses(nat).chain(sources).chain(ranges).map(|link| API.linked(link)));
    }
}

pub fn settle(linker: &Linker, draft: &mut Draft) -> Result<()> {
    let network = draft.body["network"].clone();
    for (i, nat) in parts(&mut draft.body, "nats") {
        let path = format!("nats[{i}]");
        link_addresses(linker, draft.name, nat, &path)?;
        link_subnetworks(linker, &network, nat, &path)?;
        check_options(nat)
            .map_err(|(name, why)| Refusal::field(format!("{path}.{name}"), &nat[name], why))?;
        if nat["natIpAllocateOption"] == "AUTO_ONLY" {
            or_default(&mut nat["autoNetworkTier"], "PREMIUM");
        }
    }
    let old = draft.old.map_or(&[][..], |old| items(&old["nats"]));
    for (i, nat) in items(&draft.body["nats"]).iter().enumerate() {
        if !old.contains(nat) {
            check_secondary_ranges(linker.view, nat, i)?;
            check_rivals(linker.view, draft, nat, i)?;
        }
    }
    Ok(())
}

fn link_addresses(linker: &Linker, router: &str, nat: &mut Value, path: &str) -> Result<()> {
    let link_all = |holder: &mut Value, lists: [&str; 2]| {
        for list in lists {
            for (i, url) in parts(holder, list) {
                let path = format!("{path}.{list}[{i}]");
                let Some(address) = linker.link(&ADDRESS, url, &path)? else { continue };
                if address["addressType"] == "INTERNAL" {
                    return Err(Refusal::field(path, url, "Must be an external address."));
                }
                ip::require_unused(linker.view, &API.linked(url), router)?;
            }
        }
        Ok(())
    };
    link_all(nat, ADDRESSES)?;
    let mut actions = parts(nat, "rules").filter_map(|(_, rule)| rule.get_mut("action"));
    actions.try_for_each(|action| link_all(action, RULE_ADDRESSES))
}

fn link_subnetworks(linker: &Linker, network: &Value, nat: &mut Value, path: &str) -> Result<()> {
    let link = |url: &mut Value, path: String| match linker.link(&SUBNETWORK, url, &path)? {
        Some(subnetwork) if subnetwork["network"] != *network => {
            Err(Refusal::field(path, url, "It must be in the network of the router."))
        }
        _ => Ok(()),
    };
    for list in SUBNETWORKS {
        for (i, source) in parts(nat, list) {
            link(&mut source["name"], format!("{path}.{list}[{i}].name"))?;
        }
    }
    for action in parts(nat, "rules").filter_map(|(_, rule)| rule.get_mut("action")) {
        for list in RULE_RANGES {
            for (i, url) in parts(action, list) {
                link(url, format!("{path}.rules.action.{list}[{i}]"))?;
            }
        }
    }
    Ok(())
}

/// Gives the field at fault, and why.
fn check_options(nat: &Value) -> std::result::Result<(), (&'static str, &'static str)> {
    let has = |name: &str| !nat[name].is_null();
    let is_dynamic = nat["enableDynamicPortAllocation"] == true;
    let ports = |name: &str| nat[name].as_u64().filter(|ports| is_dynamic && *ports > 0);
    let (least, most) = (ports("minPortsPerVm"), ports("maxPortsPerVm"));
    let faults = [
        (
            nat["natIpAllocateOption"] == "AUTO_ONLY" && has("natIps"),
            ("natIps", "It must be empty when natIpAllocateOption is AUTO_ONLY."),
        ),
        (
            nat[SOURCES] == "LIST_OF_SUBNETWORKS"
                && !has("subnetworks")
                && !has("sourceSubnetworkIpRangesToNat64"),
            ("subnetworks", "At least one is required with LIST_OF_SUBNETWORKS."),
        ),
        (
            is_dynamic && nat["enableEndpointIndependentMapping"] == true,
            ("enableEndpointIndependentMapping", "It cannot be used with dynamic port allocation."),
        ),
        (
            least.is_some_and(|least| least < 32 || !least.is_power_of_two()),
            ("minPortsPerVm", "With dynamic port allocation, it must be a power of two from 32."),
        ),
        (
            most.is_some_and(|most| most <= least.unwrap_or(32) || !most.is_power_of_two()),
            ("maxPortsPerVm", "It must be a power of two that is greater than minPortsPerVm."),
        ),
    ];
    faults.into_iter().find(|(applies, _)| *applies).map_or(Ok(()), |(_, fault)| Err(fault))
}

fn check_secondary_ranges(view: &View, nat: &Value, place: usize) -> Result<()> {
    for (i, source) in items(&nat["subnetworks"]).iter().enumerate() {
        for name in items(&source["secondaryIpRangeNames"]) {
            let element = format!("secondaryIpRanges {}", text(name));
            if lists(source, "LIST_OF_SECONDARY_IP_RANGES")
                && !view.has_element(&API.linked(&source["name"]), &element)?
            {
                let path = format!("nats[{place}].subnetworks[{i}].secondaryIpRangeNames");
                return Err(Refusal::field(path, name, "The subnetwork has no such range."));
            }
        }
    }
    Ok(())
}

fn lists(source: &Value, option: &str) -> bool {
    items(&source["sourceIpRangesToNat"]).iter().any(|listed| listed == option)
}

/// The subnetworks and ranges that a gateway serves. `None` stands for all of them, and an empty
/// name for the primary range.
fn served(nat: &Value) -> Vec<(Option<&str>, Option<&str>)> {
    match text(&nat[SOURCES]) {
        "ALL_SUBNETWORKS_ALL_IP_RANGES" => return vec![(None, None)],
        "ALL_SUBNETWORKS_ALL_PRIMARY_IP_RANGES" => return vec![(None, Some(""))],
        _ => {}
    }
    let mut served = Vec::new();
    for source in items(&nat["subnetworks"]) {
        let mut add = |range| served.push((source["name"].as_str(), range));
        if lists(source, "ALL_IP_RANGES") || source["sourceIpRangesToNat"].is_null() {
            add(None);
        }
        if lists(source, "PRIMARY_IP_RANGE") {
            add(Some(""));
        }
        if lists(source, "LIST_OF_SECONDARY_IP_RANGES") {
            items(&source["secondaryIpRangeNames"]).iter().for_each(|name| add(name.as_str()));
        }
    }
    served
}

/// Private gateways are told apart by their rules, so only public ones compete for a range.
fn compete(a: &Value, b: &Value) -> bool {
    let meet = |a: Option<&str>, b: Option<&str>| a.is_none() || b.is_none() || a == b;
    let theirs = served(b);
    [a, b].iter().all(|nat| nat["type"] == "PUBLIC")
        && items(&a["endpointTypes"]).iter().any(|kind| items(&b["endpointTypes"]).contains(kind))
        && served(a).iter().any(|a| theirs.iter().any(|b| meet(a.0, b.0) && meet(a.1, b.1)))
}

fn check_rivals(view: &View, draft: &Draft, nat: &Value, place: usize) -> Result<()> {
    let mut others =
        view.referring(&neighbourhood(draft.name, &draft.body), &ROUTER.full_name())?;
    others.retain(|other| other.name != draft.name);
    let others = others.iter().map(|other| (other.name.as_str(), &other.body));
    for (router, body) in others.chain([(draft.name, &draft.body)]) {
        for rival in items(&body["nats"]).iter().filter(|rival| !std::ptr::eq(*rival, nat)) {
            let name = text(&rival["name"]);
            let shared = addresses(nat).find(|own| addresses(rival).any(|other| other == *own));
            let (field, why) = match shared {
                Some(address) => ("natIps", format!("The Nat '{name}' already uses {address}.")),
                None if compete(nat, rival) => {
                    let option = text(&rival[SOURCES]);
                    (SOURCES, format!("It conflicts with the Nat '{name}' with option {option}."))
                }
                None => continue,
            };
            view.has_element(router, &format!("nats {name}"))?;
            return Err(Refusal::field(format!("nats[{place}].{field}"), &nat[field], why));
        }
    }
    Ok(())
}
