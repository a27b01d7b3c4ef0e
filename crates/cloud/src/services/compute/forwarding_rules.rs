//! Forwarding rules: where they send traffic, and on which ports.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::backend_services::REGION_BACKEND_SERVICE;
use super::balancing::{attach, check_global_allowed, check_location, check_scope, setter, twin};
use super::networks::NETWORK;
use super::subnetworks::SUBNETWORK;
use super::target_pools::{TARGET_INSTANCE, TARGET_POOL};
use super::target_proxies::{
    self, HTTP_PROXY, HTTPS_PROXY, REGION_HTTP_PROXY, REGION_HTTPS_PROXY, REGION_TCP_PROXY,
    SSL_PROXY, TCP_PROXY,
};
use super::vpn::TARGET_VPN_GATEWAY;
use super::{
    API, DESCRIPTION, LABEL, NAME, SET_LABELS, frontends, index_id, kind, region_of,
    service_attachments,
};
use crate::fields::{items, or_default, text};
use crate::kind::{Draft, Kind, Lock};
use crate::listing::LIST;
use crate::refusal::{Refusal, Result};
use crate::resource::{CREATE, DELETE, GET, MERGE_PATCH};
use crate::schema::Type::{self, AnyLink, Checked, Known, Link, List};
use crate::schema::field;
use crate::store::{Index, View};

/// The bundles of Google's APIs that a Private Service Connect endpoint can name.
const BUNDLES: [&str; 2] = ["all-apis", "vpc-sc"];
const SCHEME: &str = "loadBalancingScheme";

const PORTS: Type = Checked(|ports| {
    parse_ports(ports).map(drop).ok_or("Must be a port or a range of ports, from 1 to 65535.")
});

pub static FORWARDING_RULE: Kind = Kind {
    fields: &[
        NAME,
        DESCRIPTION,
        field("IPAddress", Known).fixed(),
        field("IPProtocol", Known).default("TCP").fixed(),
        field("portRange", PORTS).fixed(),
        field("ports", List(&PORTS, 5)).fixed(),
        field("backendService", Link(&REGION_BACKEND_SERVICE)).needs("use"),
        field("network", AnyLink(&[&NETWORK])).fixed(),
        field("subnetwork", AnyLink(&[&SUBNETWORK])).needs("use").fixed(),
        field("serviceLabel", LABEL),
    ],
    methods: &[CREATE, GET, LIST, MERGE_PATCH, DELETE, SET_LABELS, setter("/setTarget")],
    // The official provider patches `allowGlobalAccess` without a fingerprint.
    lock: Some(Lock {
        field: "fingerprint",
        required: false,
        stale: || Refusal::condition_not_met("Invalid fingerprint."),
    }),
    rules,
    index,
    ..kind("ForwardingRule", "projects/*/regions/*/forwardingRules")
};

pub static GLOBAL_FORWARDING_RULE: Kind =
    twin(&FORWARDING_RULE, "projects/*/global/forwardingRules", "compute.globalForwardingRules");

static TARGETS: [&Kind; 10] = [
    &HTTP_PROXY,
    &HTTPS_PROXY,
    &TCP_PROXY,
    &SSL_PROXY,
    &REGION_HTTP_PROXY,
    &REGION_HTTPS_PROXY,
    &REGION_TCP_PROXY,
    &TARGET_POOL,
    &TARGET_INSTANCE,
    &TARGET_VPN_GATEWAY,
];

fn parse_ports(ports: &str) -> Option<RangeInclusive<u16>> {
    let (first, last) = ports.split_once('-').unwrap_or((ports, ports));
    Some(first.parse().ok()?..=last.parse().ok()?).filter(|range| !range.is_empty())
}

/// The ports on which a rule listens. One that names none takes them all.
pub fn ports(rule: &Value) -> Vec<RangeInclusive<u16>> {
    let named = items(&rule["ports"]).iter().chain(rule.get("portRange"));
    let named: Vec<_> = named.filter_map(|ports| parse_ports(text(ports))).collect();
    if named.is_empty() { vec![0..=u16::MAX] } else { named }
}

fn is_for_attachment(rule: &Value) -> bool {
    text(&rule["target"]).contains("/serviceAttachments/")
}

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    check_location(view, draft)?;
    let is_for_bundle = BUNDLES.contains(&text(&draft.body["target"]));
    if is_for_bundle || is_for_attachment(&draft.body) {
        if draft.has(SCHEME) {
            let why = "Invalid field set in Private Service Connect Forwarding Rule. This field \
                       should not be set.";
            return draft.refuse(SCHEME, why);
        }
        if draft.has("region") == is_for_bundle {
            let why = "An endpoint for Google APIs is global, and one for a service is regional.";
            return draft.refuse("target", why);
        }
        if !draft.has("IPAddress") {
            return draft.refuse("IPAddress", "A Private Service Connect endpoint needs one.");
        }
        return match is_for_bundle {
            true => bundle_rules(view, draft),
            false => {
                frontends::settle(view, draft)?;
                service_attachments::connect(view, draft)
            }
        };
    }
    or_default(&mut draft.body[SCHEME], "EXTERNAL");
    check_global_allowed(view, draft, "compute.disableGlobalLoadBalancing")?;
    settle_ports(draft)?;
    frontends::settle(view, draft)?;
    if let (Some(label), Some(region)) =
        (draft.body["serviceLabel"].as_str(), region_of(draft.name))
    {
        let (name, project) = (text(&draft.body["name"]), &draft.project.id);
        let layer = if draft.body[SCHEME] == "INTERNAL" { "il4" } else { "il7" };
        draft.body["serviceName"] =
            format!("{label}.{name}.{layer}.{region}.lb.{project}.internal").into();
    }
    settle_destination(view, draft)?;
    frontends::require_proxy_subnetwork(view, draft)
}

fn bundle_rules(view: &View, draft: &mut Draft) -> Result<()> {
    let name = text(&draft.body["name"]);
    if name.len() > 20 || name.contains('-') {
        let why = "The forwarding rule name for PSC Google APIs must be an 1-20 characters string \
                   with lowercase letters and numbers and must start with a letter.";
        return draft.refuse("name", why);
    }
    if !draft.has("network") {
        return draft.refuse("network", "An endpoint for Google APIs needs a network.");
    }
    frontends::settle(view, draft)?;
    let id = draft.body["id"].clone();
    or_default(&mut draft.body["pscConnectionId"], id);
    draft.body["pscConnectionStatus"] = "ACCEPTED".into();
    Ok(())
}

fn settle_ports(draft: &mut Draft) -> Result<()> {
    let takes_all = draft.body["allPorts"] == true;
    let ways = [draft.has("ports"), draft.has("portRange"), takes_all];
    let ways = ways.iter().filter(|given| **given).count();
    let has_ports = ["TCP", "UDP"].contains(&text(&draft.body["IPProtocol"]));
    if ways > 1 {
        return draft
            .refuse("ports", "Only one of ports, portRange and allPorts can be specified.");
    }
    if draft.body["IPProtocol"] == "L3_DEFAULT" && !takes_all {
        return draft.refuse("allPorts", "The L3_DEFAULT protocol requires allPorts.");
    }
    if draft.body[SCHEME] == "INTERNAL" && draft.has("backendService") && draft.has("portRange") {
        let why = "An internal passthrough load balancer takes ports or allPorts, not a range.";
        return draft.refuse("portRange", why);
    }
    if draft.has("ports") && text(&draft.body["target"]).contains("Proxies/") {
        return draft.refuse("ports", "A rule for a proxy takes portRange, not ports.");
    }
    if let Some(range) = parse_ports(text(&draft.body["portRange"])) {
        draft.body["portRange"] = format!("{}-{}", range.start(), range.end()).into();
    } else if ways == 0 && has_ports && draft.has("region") && draft.body[SCHEME] == "EXTERNAL" {
        draft.body["portRange"] = "1-65535".into();
    }
    Ok(())
}

fn settle_destination(view: &View, draft: &mut Draft) -> Result<()> {
    let (field, backends) = match (draft.body["target"].as_str(), draft.has("backendService")) {
        (None, true) => {
            check_scope(draft, "backendService", &draft.body["backendService"])?;
            ("backendService", vec![API.linked(&draft.body["backendService"])])
        }
        // gRPC proxies are not served, so their names are kept as text.
        (Some(url), false) if url.contains("/targetGrpcProxies/") => return Ok(()),
        (Some(url), false) => {
            let url = url.to_owned();
            let target = attach(view, draft, &TARGETS, "target", &url)?;
            draft.body["target"] = API.link(&target.name).into();
            // In the Standard tier, a regional rule fronts a classic global proxy.
            if draft.body["networkTier"] != "STANDARD" || region_of(&target.name).is_some() {
                check_scope(draft, "target", &draft.body["target"])?;
            }
            ("target", target_proxies::backends(view, &target.body)?)
        }
        _ => {
            return draft.refuse("target", "Exactly one of target and backendService is required.");
        }
    };
    if !draft.changes(field) && !draft.changes(SCHEME) {
        return Ok(());
    }
    let own = text(&draft.body[SCHEME]);
    for name in backends.iter().filter(|name| name.contains("/backendServices/")) {
        let Some(service) = view.find(name)? else { continue };
        let theirs = text(&service.body[SCHEME]);
        // A classic load balancer keeps working while its services are migrated.
        if own != theirs && (own, theirs) != ("EXTERNAL", "EXTERNAL_MANAGED") {
            let why = format!(
                "Load balancing scheme {own} does not match the backend service load balancing \
                 scheme {theirs}."
            );
            return draft.refuse(field, why);
        }
    }
    Ok(())
}

fn index(name: &str, rule: &Value, index: &mut Index) {
    index_id(name, rule, index);
    index.mentions.push(frontends::sharing_key(rule));
    if is_for_attachment(rule) {
        index.mentions.push(API.linked(&rule["target"]));
    }
}
