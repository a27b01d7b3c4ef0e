//! `google_compute_route`.

use serde_json::Value as Json;
use terrane_value::Value;

use super::vpn::TUNNEL;
use super::{COMPUTE, NETWORK, name, params};
use crate::attributes::Attributes;
use crate::error::Result;
use crate::names::{Pattern, relative};
use crate::runtime::{Context, Declaration, Rest, field, link, same_link};

pub const ROUTE: Pattern = Pattern("projects/{project}/global/routes/{name}");
const GATEWAY: Pattern = Pattern("projects/{project}/global/gateways/{name}");
pub const INSTANCE: Pattern = Pattern("projects/{project}/zones/{zone}/instances/{name}");
const ZONE: &str = "next_hop_instance_zone";

pub fn route() -> Declaration {
    Declaration::resource(
        Rest::at(&COMPUTE, ROUTE).before_send(link_next_hop).before_read(read_zone),
    )
    .fields([
        name(),
        link("network", NETWORK),
        field("priority").default_to(1000).send_empty(),
        link("next_hop_gateway", GATEWAY),
        field("next_hop_ilb").same_if(same_link),
        field("next_hop_instance")
            .same_if(same_link)
            .decode(|link, _| link.as_str().and_then(relative).into()),
        field(ZONE).local(),
        field("next_hop_vpn_tunnel").same_if(same_link),
        params(),
    ])
    .exactly_one_of(&[
        "next_hop_gateway",
        "next_hop_ilb",
        "next_hop_instance",
        "next_hop_ip",
        "next_hop_vpn_tunnel",
    ])
    .replaces_except(&[])
}

/// A route has no zone or region of its own, so a bare name takes the provider's.
fn link_next_hop(context: &Context, route: &Value, mut body: Json) -> Result<Json> {
    let place = route.with_entry("zone", route.text(ZONE).into());
    for (name, target) in [("nextHopInstance", INSTANCE), ("nextHopVpnTunnel", TUNNEL)] {
        if let Some(given) = body[name].as_str() {
            let hop = context.settings.locate(target, &target.parse_into(given, &place)?)?;
            body[name] = target.name(&hop)?.into();
        }
    }
    Ok(body)
}

fn read_zone(_: &Rest, _: &Context, route: Value, json: &Json) -> Result<Option<Value>> {
    Ok(Some(match json["nextHopInstance"].as_str() {
        Some(link) => {
            route.with_entry(ZONE, INSTANCE.parse_into(link, &route)?.attr("zone").clone())
        }
        None => route,
    }))
}
