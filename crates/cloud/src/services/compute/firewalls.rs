use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::{Value, json};

use super::networks::NETWORK;
use super::{API, DESCRIPTION, LABEL, NAME, kind};
use crate::fields::{items, text};
use crate::kind::{Draft, Kind};
use crate::listing::LIST;
use crate::names::is_number;
use crate::policy::is_email;
use crate::refusal::{Refusal, Result};
use crate::resource::{CREATE, DELETE, GET, MERGE_PATCH, PUT};
use crate::schema::Type::{self, Checked, Ignored, Int, Known, Link, List, Object};
use crate::schema::{Field, Reader, UNLIMITED, field};
use crate::store::View;

const PROTOCOLS: [&str; 8] = ["tcp", "udp", "icmp", "esp", "ah", "ipip", "sctp", "all"];

pub const PROTOCOL: Type = Checked(protocol);
pub const PORTS: Type = List(&Checked(ports), UNLIMITED);
pub const RANGES: Type = List(
    &Checked(|s| parse_range(s).map(drop).ok_or("Must be a CIDR address range or an IP address.")),
    5000,
);
pub const ACCOUNTS: Type =
    List(&Checked(|s| is_email(s).then_some(()).ok_or("Must be a service account's email.")), 10);

pub static FIREWALL: Kind = Kind {
    fields: &[
        NAME,
        DESCRIPTION,
        field("network", Link(&NETWORK)).needs("updatePolicy"),
        field("priority", Int(0, 65535)).default("1000"),
        field("direction", Known).default("INGRESS").fixed(),
        field("allowed", List(&Object(RULE), UNLIMITED)),
        field("denied", List(&Object(RULE), UNLIMITED)),
        field("sourceRanges", RANGES),
        field("destinationRanges", RANGES),
        field("sourceTags", List(&LABEL, 30)),
        field("targetTags", List(&LABEL, 70)),
        field("sourceServiceAccounts", ACCOUNTS),
        field("targetServiceAccounts", ACCOUNTS),
        field("disabled", Known).default("false"),
        field("logConfig", Known).default("{}"),
        field("logConfig.enable", Known).default("false"),
        field("params", Ignored),
    ],
    methods: &[CREATE, GET, LIST, MERGE_PATCH, PUT, DELETE],
    rules,
    ..kind("Firewall", "projects/*/global/firewalls")
};

static RULE: &[Field] = &[field("IPProtocol", PROTOCOL).required(), field("ports", PORTS)];

fn protocol(protocol: &str) -> std::result::Result<(), &'static str> {
    let is_known = PROTOCOLS.iter().any(|known| known.eq_ignore_ascii_case(protocol))
        || is_number(protocol) && protocol.parse::<u8>().is_ok();
    is_known.then_some(()).ok_or(
        "Must be one of tcp, udp, icmp, esp, ah, ipip, sctp and all, or a protocol number from 0 \
         to 255.",
    )
}

fn ports(ports: &str) -> std::result::Result<(), &'static str> {
    let port = |port: &str| port.parse::<u16>().ok().filter(|_| is_number(port));
    let (first, last) = ports.split_once('-').unwrap_or((ports, ports));
    match (port(first), port(last)) {
        (Some(first), Some(last)) if first <= last => Ok(()),
        _ => Err("Must be a port from 0 to 65535, or a rising range of them such as 80-90."),
    }
}

fn parse_range(range: &str) -> Option<IpAddr> {
    range.parse::<IpNet>().map(|range| range.addr()).or_else(|_| range.parse()).ok()
}

pub fn is_ipv6(range: &Value) -> bool {
    parse_range(text(range)).is_some_and(|range| range.is_ipv6())
}

pub fn has_ports(protocol: &str) -> bool {
    ["tcp", "udp", "sctp", "6", "17", "132"].contains(&protocol)
}

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    if !draft.has("network") {
        let reader = Reader { view, api: &API, project: draft.project };
        draft.body["network"] = match draft.old {
            Some(old) => old["network"].clone(),
            None => reader.link(&NETWORK, "global/networks/default", "network")?,
        };
    }
    settle_protocols(draft)?;
    check_ends(draft)?;
    open_unnamed_end(draft)?;
    let log = &mut draft.body["logConfig"];
    if log["enable"] == false {
        *log = json!({"enable": false});
    } else if log["metadata"].is_null() {
        log["metadata"] = "INCLUDE_ALL_METADATA".into();
    }
    Ok(())
}

fn settle_protocols(draft: &mut Draft) -> Result<()> {
    let action = match (draft.has("allowed"), draft.has("denied")) {
        (true, false) => "allowed",
        (false, true) => "denied",
        _ => {
            return draft.refuse("allowed", "Exactly one of allowed and denied must be specified.");
        }
    };
    for (i, rule) in draft.body[action].as_array_mut().into_iter().flatten().enumerate() {
        let protocol = text(&rule["IPProtocol"]).to_ascii_lowercase();
        if !rule["ports"].is_null() && !has_ports(&protocol) {
            let why = "Ports may only be specified on rules whose protocol is one of \
                       [TCP, UDP, SCTP].";
            return Err(Refusal::field(format!("{action}[{i}].ports[0]"), &rule["ports"][0], why));
        }
        rule["IPProtocol"] = protocol.into();
    }
    Ok(())
}

fn check_ends(draft: &Draft) -> Result<()> {
    let first_set = |fields: [&'static str; 2]| fields.into_iter().find(|field| draft.has(field));
    if let Some(tags) = first_set(["sourceTags", "targetTags"])
        && let Some(accounts) = first_set(["sourceServiceAccounts", "targetServiceAccounts"])
    {
        return draft.refuse(accounts, format!("It cannot be used at the same time as {tags}."));
    }
    if draft.body["direction"] == "EGRESS"
        && let Some(source) = first_set(["sourceTags", "sourceServiceAccounts"])
    {
        return draft.refuse(source, "It cannot be specified for an EGRESS rule.");
    }
    Ok(())
}

/// A rule that names no far end applies to every address.
fn open_unnamed_end(draft: &mut Draft) -> Result<()> {
    let mut uses_ipv6 = None;
    for field in ["sourceRanges", "destinationRanges"] {
        for family in items(&draft.body[field]).iter().map(is_ipv6) {
            if *uses_ipv6.get_or_insert(family) != family {
                return draft.refuse(field, "A rule cannot mix IPv4 and IPv6 ranges.");
            }
        }
    }
    let far_end: &[&str] = match text(&draft.body["direction"]) {
        "EGRESS" => &["destinationRanges"],
        _ => &["sourceRanges", "sourceTags", "sourceServiceAccounts"],
    };
    if !far_end.iter().any(|field| draft.has(field)) {
        draft.body[far_end[0]] =
            json!([if uses_ipv6 == Some(true) { "::/0" } else { "0.0.0.0/0" }]);
    }
    Ok(())
}
