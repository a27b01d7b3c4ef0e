//! Cloud Routers, with their interfaces and BGP peers. Clients add each part by patching its list.

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr};

use http::Method as Verb;
use ipnet::{IpNet, Ipv4Net};
use serde_json::{Value, json};

use super::attachments::ATTACHMENT;
use super::instances::INSTANCE;
use super::networks::{NETWORK, index_parts};
use super::subnetworks::SUBNETWORK;
use super::vpn::VPN_TUNNEL;
use super::{API, DESCRIPTION, LABEL, NAME, index_id, kind, nats, region_of};
use crate::call::Project;
use crate::fields::{items, or_default, text, unset};
use crate::guards::org_policy;
use crate::kind::{Draft, Kind, Method};
use crate::links;
use crate::listing::LIST;
use crate::names::{relative, stable_hash};
use crate::refusal::{Refusal, Result};
use crate::resource::{CREATE, DELETE, GET, MERGE_PATCH, PUT};
use crate::schema::Type::{Any, Ignored, Int, Known, Link};
use crate::schema::field;
use crate::store::View;

const LINK_LOCAL: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(169, 254, 0, 0), 16);
/// Google's own number, which the router of a Partner Interconnect attachment must have.
pub const PARTNER_ASN: i64 = 16550;
const KEYS: &str = "md5AuthenticationKeys";

pub static ROUTER: Kind = Kind {
    fields: &[
        NAME,
        DESCRIPTION,
        field("network", Link(&NETWORK)).fixed(),
        field("encryptedInterconnectRouter", Known).default("false").fixed(),
        field("params", Ignored),
        field("bgp.advertiseMode", Known).default("DEFAULT"),
        field("bgp.keepaliveInterval", Int(20, 60)).default("20"),
        field("interfaces.name", LABEL).required(),
        field("bgpPeers.name", LABEL).required(),
        field("bgpPeers.peerAsn", Int(1, u32::MAX as i64)).required(),
        field("bgpPeers.enable", Known).default("TRUE"),
        field("bgpPeers.enableIpv6", Known).default("false"),
        field("bgpPeers.advertisedRoutePriority", Int(0, 65535)),
        field("bgpPeers.bfd", Known).default("{}"),
        field("bgpPeers.bfd.sessionInitializationMode", Known).default("DISABLED"),
        field("bgpPeers.bfd.minTransmitInterval", Int(1000, 30000)).default("1000"),
        field("bgpPeers.bfd.minReceiveInterval", Int(1000, 30000)).default("1000"),
        field("bgpPeers.bfd.multiplier", Int(5, 16)).default("5"),
        // The official provider sends one key without a list around it.
        field(KEYS, Any),
        field("nats.name", LABEL).required(),
        field("nats.type", Known).default("PUBLIC"),
        field("nats.endpointTypes", Known).default(r#"["ENDPOINT_TYPE_VM"]"#),
        field("nats.enableEndpointIndependentMapping", Known).default("false"),
        field("nats.rules.ruleNumber", Int(0, 65000)).default("0"),
    ],
    methods: &[
        CREATE,
        GET,
        LIST,
        MERGE_PATCH,
        PUT,
        DELETE,
        Method::object(Verb::GET, "/getRouterStatus", |tx, call| {
            let network = call.target(tx)?.body["network"].take();
            Ok(json!({"kind": "compute#routerStatusResponse", "result": {"network": network}}))
        })
        .needs("get"),
    ],
    rules,
    index: |name, router, index| {
        index_id(name, router, index);
        for list in ["nats", "interfaces", "bgpPeers"] {
            index_parts(router, list, "name", index);
        }
        nats::index(name, router, index);
    },
    ..kind("Router", "projects/*/regions/*/routers")
};

/// Resolves the links in a router's parts. A patch carries every part along, so only the links
/// that are new are looked up and relied on.
pub struct Linker<'a> {
    pub view: &'a View<'a>,
    project: &'a Project,
    router: &'a str,
    before: String,
}

impl Linker<'_> {
    /// Turns a URL into a link to an object in the router's region, and gives the object if the
    /// router did not name it before.
    pub fn link(&self, kind: &'static Kind, url: &mut Value, path: &str) -> Result<Option<Value>> {
        if url.is_null() {
            return Ok(None);
        }
        let (_, name) = links::locate(self.view, self.project, &[kind], text(url), path)?;
        *url = API.link(&name).into();
        if self.before.contains(&url.to_string()) || self.view.is_loading() {
            return Ok(None);
        }
        if region_of(&name) != region_of(self.router) {
            return Err(Refusal::field(path, url, "It must be in the region of the router."));
        }
        Ok(Some(self.view.find(&name)?.ok_or_else(|| (kind.missing)(relative(&name)))?.body))
    }
}

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    keep_key_names(&mut draft.body);
    let Draft { project, name, old, .. } = *draft;
    if old.is_none() {
        org_policy::require_location(view, project, region_of(name).unwrap_or_default())?;
    }
    if !draft.has("network") && !draft.has("nccGateway") {
        return draft.refuse("network", "A value is required.");
    }
    for list in ["nats", "interfaces", "bgpPeers"] {
        let mut names = BTreeSet::new();
        if let Some(twin) =
            items(&draft.body[list]).iter().find(|p| !names.insert(text(&p["name"])))
        {
            return Err(Refusal::field(
                format!("{list}.name"),
                &twin["name"],
                "It is a duplicate.",
            ));
        }
    }
    check_bgp(&draft.body["bgp"])?;
    let before = old.map(Value::to_string).unwrap_or_default();
    let linker = Linker { view, project, router: name, before };
    for (i, interface) in parts(&mut draft.body, "interfaces") {
        settle_interface(&linker, interface, &format!("interfaces[{i}]"))?;
    }
    for i in 0..items(&draft.body["bgpPeers"]).len() {
        settle_peer(&linker, draft, i)?;
    }
    nats::settle(&linker, draft)
}

/// The items of a list that may be unset, with their places.
pub fn parts<'a>(body: &'a mut Value, list: &str) -> impl Iterator<Item = (usize, &'a mut Value)> {
    body.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten().enumerate()
}

/// The keys themselves are secrets, which Google never shows.
fn keep_key_names(router: &mut Value) {
    let given = unset(router, KEYS).unwrap_or_default();
    let keys = if given.is_object() { std::slice::from_ref(&given) } else { items(&given) };
    for name in keys.iter().filter_map(|key| key["name"].as_str()) {
        crate::fields::push(&mut router[KEYS], json!({"name": name}));
    }
}

fn check_bgp(bgp: &Value) -> Result<()> {
    if let Some(asn) = bgp["asn"].as_i64()
        && !matches!(asn, PARTNER_ASN | 64_512..=65_534 | 4_200_000_000..=4_294_967_294)
    {
        return Err(Refusal::field("bgp.asn", &bgp["asn"], "Must be a private ASN of RFC 6996."));
    }
    check_advertisement(bgp, "bgp")
}

fn check_advertisement(speaker: &Value, path: &str) -> Result<()> {
    for list in ["advertisedGroups", "advertisedIpRanges"] {
        if !speaker[list].is_null() && speaker["advertiseMode"] != "CUSTOM" {
            let why = "It can be set only if advertiseMode is CUSTOM.";
            return Err(Refusal::field(format!("{path}.{list}"), &speaker[list], why));
        }
    }
    for range in items(&speaker["advertisedIpRanges"]).iter().map(|item| &item["range"]) {
        if text(range).parse::<IpNet>().is_err() && text(range).parse::<IpAddr>().is_err() {
            let path = format!("{path}.advertisedIpRanges.range");
            return Err(Refusal::field(path, range, "Must be a CIDR address range."));
        }
    }
    Ok(())
}

fn settle_interface(linker: &Linker, interface: &mut Value, path: &str) -> Result<()> {
    let mut linked = 0;
    for (name, kind) in [
        ("linkedVpnTunnel", &VPN_TUNNEL),
        ("linkedInterconnectAttachment", &ATTACHMENT),
        ("subnetwork", &SUBNETWORK),
    ] {
        let Some(url) = interface.get_mut(name) else { continue };
        linked += 1;
        let target = linker.link(kind, url, &format!("{path}.{name}"))?.unwrap_or_default();
        if let Some(range) = target.get("cloudRouterIpAddress") {
            or_default(&mut interface["ipRange"], range.clone());
        }
    }
    if linked > 1 {
        return Err(Refusal::field(path, &interface["name"], "It can have one linked resource."));
    }
    if let Some(written) = interface.get("ipRange") {
        let refuse = |why| Refusal::field(format!("{path}.ipRange"), written, why);
        let range: IpNet = text(written).parse().map_err(|_| refuse("Must be a CIDR range."))?;
        if matches!(range, IpNet::V4(range) if !LINK_LOCAL.contains(&range))
            && !interface["linkedVpnTunnel"].is_null()
        {
            return Err(refuse("It must be in the link-local range 169.254.0.0/16."));
        }
        or_default(
            &mut interface["ipVersion"],
            if range.addr().is_ipv4() { "IPV4" } else { "IPV6" },
        );
    }
    interface["managementType"] = "MANAGED_BY_USER".into();
    Ok(())
}

fn settle_peer(linker: &Linker, draft: &mut Draft, place: usize) -> Result<()> {
    let path = format!("bgpPeers[{place}]");
    let mut peer = draft.body["bgpPeers"][place].clone();
    let refuse =
        |peer: &Value, name, why| Refusal::field(format!("{path}.{name}"), &peer[name], why);
    peer["managementType"] = "MANAGED_BY_USER".into();
    if let Some(url) = peer.get_mut("routerApplianceInstance") {
        linker.link(&INSTANCE, url, &format!("{path}.routerApplianceInstance"))?;
    }
    check_advertisement(&peer, &path)?;
    if !draft.old.is_some_and(|old| items(&old["bgpPeers"]).contains(&peer)) {
        let name = text(&peer["interfaceName"]).to_owned();
        linker.view.has_element(draft.name, &format!("interfaces {name}"))?;
        let seed = stable_hash(&format!("{} {name}", draft.name));
        let (_, interface) = parts(&mut draft.body, "interfaces")
            .find(|(_, interface)| interface["name"] == name)
            .ok_or_else(|| refuse(&peer, "interfaceName", "The router has no such interface."))?;
        address_session(&mut peer, interface, seed)
            .map_err(|name| refuse(&peer, name, "It must be in the range of the interface."))?;
    }
    draft.body["bgpPeers"][place] = peer;
    Ok(())
}

/// Gives both ends of a session their addresses, or tells which one lies outside the interface.
fn address_session(
    peer: &mut Value,
    interface: &mut Value,
    seed: u64,
) -> std::result::Result<(), &'static str> {
    let is_ipv4 = interface["ipVersion"] != "IPV6";
    or_default(&mut peer["enableIpv4"], is_ipv4);
    if let Some(own) = interface.get("privateIpAddress") {
        or_default(&mut peer["ipAddress"], own.clone());
    } else if peer["peerIpAddress"].is_null() && interface["ipRange"].is_null() {
        let (third, fourth) = (1 + seed % 254, (seed >> 8 & 0xfc) + 1);
        interface["ipRange"] = match is_ipv4 {
            true => format!("169.254.{third}.{fourth}/30").into(),
            false => format!("fdff:1::{third:x}:{fourth:x}/126").into(),
        };
    }
    let Ok(range) = text(&interface["ipRange"]).parse::<IpNet>() else { return Ok(()) };
    let mut others = range.hosts().filter(|host| ![range.addr(), range.network()].contains(host));
    or_default(&mut peer["ipAddress"], range.addr().to_string());
    or_default(&mut peer["peerIpAddress"], others.next().unwrap_or(range.addr()).to_string());
    let is_outside =
        |name: &&str| !text(&peer[*name]).parse::<IpAddr>().is_ok_and(|own| range.contains(&own));
    ["ipAddress", "peerIpAddress"].into_iter().find(is_outside).map_or(Ok(()), Err)
}
