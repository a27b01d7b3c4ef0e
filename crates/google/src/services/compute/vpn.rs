//! Cloud VPN gateways and tunnels.

use std::net::IpAddr;

use ipnet::Ipv4Net;
use terrane_provider::Problem;
use terrane_value::Value;

use super::attachment::ATTACHMENT;
use super::router::ROUTER;
use super::{COMPUTE, NETWORK, name, params};
use crate::attributes::Attributes;
use crate::names::Pattern;
use crate::runtime::check::{self, Checked};
use crate::runtime::{Declaration, Draft, Rest, Step, field, link};

pub const TUNNEL: Pattern = Pattern("projects/{project}/regions/{region}/vpnTunnels/{name}");
const CLASSIC: Pattern = Pattern("projects/{project}/regions/{region}/targetVpnGateways/{name}");
const HA: Pattern = Pattern("projects/{project}/regions/{region}/vpnGateways/{name}");
const EXTERNAL: Pattern = Pattern("projects/{project}/global/externalVpnGateways/{name}");

/// The blocks of RFC 5735, in which no peer on the internet can lie.
const SPECIAL: &str = "0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 \
                       192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 \
                       203.0.113.0/24 224.0.0.0/3";

/// Nothing but the labels of these types can change.
fn fixed(at: Pattern) -> Declaration {
    Declaration::resource(Rest::at(&COMPUTE, at).update(Step::set_labels()))
        .fields([params()])
        .replaces_except(&[])
}

pub fn classic_gateway() -> Declaration {
    fixed(CLASSIC).fields([link("network", NETWORK), field("gateway_id").wire("id")])
}

pub fn ha_gateway() -> Declaration {
    fixed(HA).fields([
        name(),
        link("network", NETWORK),
        field("gateway_ip_version").one_of(&["IPV4", "IPV6"]).default_when_absent("IPV4"),
        field("stack_type")
            .one_of(&["IPV4_ONLY", "IPV4_IPV6", "IPV6_ONLY"])
            .default_when_absent("IPV4_ONLY"),
        field("vpn_interfaces").server_default(),
        link("vpn_interfaces.interconnect_attachment", ATTACHMENT),
    ])
}

pub fn external_gateway() -> Declaration {
    fixed(EXTERNAL).fields([
        field("interface").wire("interfaces").fields([field("id").send_empty()]),
        field("redundancy_type").one_of(&[
            "FOUR_IPS_REDUNDANCY",
            "SINGLE_IP_INTERNALLY_REDUNDANT",
            "TWO_IPS_REDUNDANCY",
        ]),
    ])
}

pub fn tunnel() -> Declaration {
    fixed(TUNNEL)
        .fields([
            link("target_vpn_gateway", CLASSIC),
            link("vpn_gateway", HA),
            field("vpn_gateway_interface").send_empty(),
            link("peer_gcp_gateway", HA),
            link("peer_external_gateway", EXTERNAL).conflicts(&["peer_gcp_gateway"]),
            field("peer_external_gateway_interface").send_empty(),
            field("peer_ip").check(public_address),
            link("router", ROUTER),
            field("ike_version").default_to(2),
            field("shared_secret").input(),
            field("shared_secret_wo")
                .wire("sharedSecret")
                .input()
                .needs(&["shared_secret_wo_version"]),
            field("shared_secret_wo_version").local().needs(&["shared_secret_wo"]),
            field("tunnel_id").wire("id"),
        ])
        .exactly_one_of(&["shared_secret", "shared_secret_wo"])
        .adjust(region_follows_the_classic_gateway)
}

fn public_address(value: &Value) -> Checked {
    check::text(value, "a public IP address", |text| match text.parse() {
        Ok(IpAddr::V4(address)) => !(SPECIAL.split_whitespace())
            .any(|block| block.parse::<Ipv4Net>().is_ok_and(|block| block.contains(&address))),
        other => other.is_ok(),
    })
}

fn region_follows_the_classic_gateway(draft: &mut Draft) -> Result<(), Problem> {
    let gateway = CLASSIC.parse_full(draft.config.text("target_vpn_gateway")).unwrap_or_default();
    if let Some((_, region)) = gateway.iter().find(|(name, _)| *name == "region")
        && draft.is_create()
        && draft.config.attr("region").is_blank()
    {
        draft.set("region", (*region).into());
    }
    Ok(())
}
