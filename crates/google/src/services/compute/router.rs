//! Cloud Routers, with their interfaces and BGP peers.

use serde_json::{Value as Json, json};
use terrane_provider::Problem;
use terrane_value::{Path, Value};

use super::attachment::ATTACHMENT;
use super::subnetwork::SUBNETWORK;
use super::vpn::TUNNEL;
use super::{COMPUTE, NETWORK, name, params};
use crate::attributes::Attributes;
use crate::error::{Result, elements};
use crate::names::Pattern;
use crate::runtime::check::{self, Checked};
use crate::runtime::{Declaration, Draft, Edit, Field, Part, Rest, Step, field, link, same_link};

pub const ROUTER: Pattern = Pattern("projects/{project}/regions/{region}/routers/{name}");
pub const HOLDER: Pattern = Pattern("projects/{project}/regions/{region}/routers/{router}");
pub const PART: Pattern = Pattern("projects/{project}/regions/{region}/routers/{router}/{name}");
const KEYS: &str = "md5AuthenticationKeys";
const MODES: &[&str] = &["DEFAULT", "CUSTOM"];

/// A peer's priorities, each with the flag that makes zero count and the one that says it is set.
const PRIORITIES: [(&str, &str, &str); 2] = [
    (
        "advertised_route_priority",
        "zero_advertised_route_priority",
        "is_advertised_route_priority_set",
    ),
    (
        "custom_learned_route_priority",
        "zero_custom_learned_route_priority",
        "is_custom_learned_priority_set",
    ),
];

pub fn router() -> Declaration {
    Declaration::resource(Rest::at(&COMPUTE, ROUTER).update(Step::patch_changed()))
        .fields([
            name(),
            link("network", NETWORK),
            field("bgp.asn").check(private_asn),
            field("bgp.advertise_mode").one_of(MODES).default_to("DEFAULT"),
            field("bgp.keepalive_interval").default_to(20),
            field("md5_authentication_keys").input().encode(|key, _| match key {
                Json::Null => json!([]),
                key => json!([key]),
            }),
            params(),
        ])
        .replaces_except(&["description", "bgp", "md5_authentication_keys"])
        .adjust(only_custom_mode_advertises)
}

pub fn router_data() -> Declaration {
    let id = field("id").wire("name").output();
    router().fields([id]).into_data(|_, config| Ok(config))
}

fn private_asn(value: &Value) -> Checked {
    match value.as_number().map(|asn| asn.to_i64().unwrap_or_default()) {
        None | Some(16_550 | 64_512..=65_534 | 4_200_000_000..=4_294_967_294) => Ok(()),
        Some(asn) => Err(format!(
            "must be from 64512 to 65534, from 4200000000 to 4294967294, or 16550, not {asn}"
        )),
    }
}

fn only_custom_mode_advertises(draft: &mut Draft) -> Result<(), Problem> {
    let Some(bgp) = draft.planned.items("bgp").first() else { return Ok(()) };
    for list in ["advertised_groups", "advertised_ip_ranges"] {
        if bgp.text("advertise_mode") == "DEFAULT" && !bgp.items(list).is_empty() {
            let detail = format!("{list} cannot be specified when using advertise_mode DEFAULT.");
            return Err(Problem::error("Invalid bgp block", detail).at(Path::root().attr("bgp")));
        }
    }
    Ok(())
}

/// The argument of a part that names its router.
pub fn holder() -> Field {
    field("router").local().replaces().same_if(same_link)
}

pub fn interface() -> Declaration {
    let id = Pattern("{region}/{router}/{name}");
    let part = Part::new(&COMPUTE, HOLDER, "/interfaces", id, send_interfaces);
    Declaration::resource(Part { import: PART, ..part })
        .fields([
            holder(),
            link("vpn_tunnel", TUNNEL)
                .wire("linkedVpnTunnel")
                .conflicts(&["interconnect_attachment", "subnetwork"]),
            link("interconnect_attachment", ATTACHMENT)
                .wire("linkedInterconnectAttachment")
                .conflicts(&["subnetwork"]),
            link("subnetwork", SUBNETWORK),
            field("ip_version").one_of(&["IPV4", "IPV6"]),
        ])
        .at_least_one_of(&["ip_range", "interconnect_attachment", "subnetwork", "vpn_tunnel"])
        .replaces_except(&[])
        .adjust(crate::runtime::provider_location)
}

fn send_interfaces(edit: &Edit) -> Result<Json> {
    let mut interfaces = edit.list()?;
    for other in interfaces.iter_mut().filter(|_| edit.planned.is_none()) {
        if other["redundantInterface"] == edit.key {
            other["redundantInterface"].take();
        }
    }
    edit.context.client.patch(edit.url, &json!({ "interfaces": interfaces }))
}

pub fn peer() -> Declaration {
    let address = |name| {
        let is_address = |text: &str| text.is_empty() || text.parse::<std::net::IpAddr>().is_ok();
        field(name).check(move |value| check::text(value, "an IP address", is_address)).compare_as(
            |text| text.parse().map_or_else(|_| text.into(), |ip: std::net::IpAddr| ip.to_string()),
        )
    };
    Declaration::resource(Part::new(&COMPUTE, HOLDER, "/bgpPeers", PART, send_peers))
        .fields([
            field("name").replaces().check(check::name(2..=63)),
            holder(),
            field("interface").wire("interfaceName").replaces(),
            field("advertise_mode").one_of(MODES).default_when_absent("DEFAULT"),
            field("bfd").server_default(),
            field("bfd.session_initialization_mode").one_of(&["ACTIVE", "DISABLED", "PASSIVE"]),
            field("bfd.min_receive_interval").default_to(1000),
            field("bfd.min_transmit_interval").default_to(1000),
            field("bfd.multiplier").default_to(5),
            field("enable")
                .default_to(true)
                .send_empty()
                .encode(|enable, _| enable.to_string().to_uppercase().into())
                .decode(|enable, _| (enable != "FALSE").into()),
            field("enable_ipv4").send_empty(),
            field("enable_ipv6").default_to(false).send_empty(),
            address("ipv4_nexthop_address"),
            address("ipv6_nexthop_address"),
            address("peer_ipv4_nexthop_address"),
            address("peer_ipv6_nexthop_address"),
            field("router_appliance_instance").same_if(same_link),
            field("md5_authentication_key")
                .wire("md5AuthenticationKeyName")
                .encode(|mut key, _| key["name"].take())
                .decode(key_by_name),
            field("zero_advertised_route_priority").local(),
            field("zero_custom_learned_route_priority").local().default_to(false),
            field("is_advertised_route_priority_set")
                .wire("advertisedRoutePriority")
                .decode(|priority, _| (!priority.is_null()).into()),
            field("is_custom_learned_priority_set")
                .wire("customLearnedRoutePriority")
                .decode(|priority, _| (!priority.is_null()).into()),
        ])
        .adjust(zero_priority_is_explicit)
}

/// Google shows only the name of a key.
fn key_by_name(name: &Json, prior: &Value) -> Json {
    let key = prior.children().next().map_or("", |known| known.text("key"));
    if name.is_null() { Json::Null } else { json!({ "name": name, "key": key }) }
}

fn zero_priority_is_explicit(draft: &mut Draft) -> Result<(), Problem> {
    for (priority, zero, is_set) in PRIORITIES {
        let planned = draft.planned.attr(priority);
        if draft.planned.flag(zero) && planned.is_known() && !planned.is_blank() {
            let detail = format!("{priority} must be 0 while {zero} is true.");
            let problem = Problem::error("Conflicting configuration arguments", detail);
            return Err(problem.at(Path::root().attr(priority)));
        }
        let will_be_set = draft.planned.flag(zero) || !planned.is_blank();
        if (draft.changes(priority) || draft.changes(zero))
            && will_be_set != draft.prior.flag(is_set)
        {
            draft.set_unknown(is_set);
        }
    }
    Ok(())
}

/// A peer names its key, which lies in another list of the router.
fn send_peers(edit: &Edit) -> Result<Json> {
    fn key(peer: Option<&Value>) -> Option<&Value> {
        peer?.items("md5_authentication_key").first()
    }
    let mut peers = edit.list()?;
    let own = peers.iter_mut().find(|peer| peer["name"] == edit.key);
    if let (Some(own), Some(planned)) = (own, edit.planned) {
        for (priority, zero, _) in PRIORITIES {
            if let Some(field) = edit.context.root.child(priority).filter(|_| planned.flag(zero)) {
                own[&field.wire] = 0.into();
            }
        }
        let instance = planned.text("router_appliance_instance");
        if !instance.is_empty() {
            let place = super::route::INSTANCE;
            let located =
                edit.context.settings.locate(place, &place.parse_into(instance, planned)?)?;
            own["routerApplianceInstance"] = place.name(&located)?.into();
        }
    }
    let mut body = json!({ "bgpPeers": peers });
    let (old, new) = (key(edit.prior), key(edit.planned));
    if old != new {
        let is_own =
            |key: &&Json| [old, new].iter().flatten().any(|k| key["name"] == k.text("name"));
        let others = elements(&edit.holder[KEYS]).iter().filter(|key| !is_own(key)).cloned();
        let new = new.map(|key| json!({ "name": key.text("name"), "key": key.text("key") }));
        body[KEYS] = others.chain(new).collect();
    }
    edit.context.client.patch(edit.url, &body)
}
