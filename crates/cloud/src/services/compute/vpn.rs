//! Cloud VPN: classic and HA gateways, the peers' gateways, and tunnels. No tunnel ever comes up.

use serde_json::{Value, json};

use super::attachments::ATTACHMENT;
use super::forwarding_rules::FORWARDING_RULE;
use super::ip::{self, Pool};
use super::networks::NETWORK;
use super::routers::ROUTER;
use super::{API, DESCRIPTION, NAME, SET_LABELS, fingerprint_of, kind, region_of};
use crate::fields::{items, or_default, push, text};
use crate::guards::org_policy;
use crate::kind::{Draft, Kind, Method};
use crate::links;
use crate::listing::LIST;
use crate::names::{relative, stable_hash};
use crate::refusal::{Refusal, Result};
use crate::resource::{CREATE, DELETE, GET};
use crate::schema::Type::{AnyLink, Ignored, Int, Known, Link};
use crate::schema::{Field, field};
use crate::store::{self, Record, Tx, View};

const METHODS: &[Method] = &[CREATE, GET, LIST, DELETE, SET_LABELS];
const PARAMS: Field = field("params", Ignored);
const EVERYWHERE: &str = r#"["0.0.0.0/0"]"#;

pub static TARGET_VPN_GATEWAY: Kind = Kind {
    fields: &[NAME, DESCRIPTION, PARAMS, field("network", Link(&NETWORK)).required().needs("use")],
    methods: METHODS,
    rules: |view, draft| {
        draft.body["status"] = "READY".into();
        require_location(view, draft)
    },
    render: list_users,
    ..kind("TargetVpnGateway", "projects/*/regions/*/targetVpnGateways")
};

pub static VPN_GATEWAY: Kind = Kind {
    fields: &[
        NAME,
        DESCRIPTION,
        PARAMS,
        field("network", Link(&NETWORK)).required().needs("use"),
        field("stackType", Known).default("IPV4_ONLY"),
        field("gatewayIpVersion", Known).default("IPV4"),
        field("vpnInterfaces.interconnectAttachment", Link(&ATTACHMENT)),
    ],
    methods: METHODS,
    rules: address_interfaces,
    ..kind("VpnGateway", "projects/*/regions/*/vpnGateways")
};

pub static EXTERNAL_VPN_GATEWAY: Kind = Kind {
    fields: &[NAME, DESCRIPTION, PARAMS, field("interfaces.id", Int(0, 3)).default("0")],
    methods: METHODS,
    rules: |_, draft| {
        let count = match text(&draft.body["redundancyType"]) {
            "SINGLE_IP_INTERNALLY_REDUNDANT" => 1,
            "TWO_IPS_REDUNDANCY" => 2,
            "FOUR_IPS_REDUNDANCY" => 4,
            _ => return Ok(()),
        };
        let interfaces = items(&draft.body["interfaces"]);
        let has = |id| interfaces.iter().any(|interface| interface["id"] == id);
        if interfaces.len() == count && (0..count).all(has) {
            return Ok(());
        }
        let why = format!("This redundancy type needs {count} interfaces, with ids from 0.");
        draft.refuse("redundancyType", why)
    },
    ..kind("ExternalVpnGateway", "projects/*/global/externalVpnGateways")
};

pub static VPN_TUNNEL: Kind = Kind {
    fields: &[
        NAME,
        DESCRIPTION,
        PARAMS,
        field("targetVpnGateway", Link(&TARGET_VPN_GATEWAY)).needs("use"),
        field("vpnGateway", Link(&VPN_GATEWAY)).needs("use"),
        field("vpnGatewayInterface", Int(0, 1)),
        field("peerGcpGateway", AnyLink(&[&VPN_GATEWAY])),
        field("peerExternalGateway", Link(&EXTERNAL_VPN_GATEWAY)).needs("use"),
        field("router", Link(&ROUTER)).needs("use"),
        field("ikeVersion", Int(1, 2)).default("2"),
        field("localTrafficSelector", Known).default(EVERYWHERE),
        field("remoteTrafficSelector", Known).default(EVERYWHERE),
    ],
    methods: METHODS,
    rules: tunnel_rules,
    ..kind("VpnTunnel", "projects/*/regions/*/vpnTunnels")
};

fn require_location(view: &View, draft: &Draft) -> Result<()> {
    match (draft.old, region_of(draft.name)) {
        (None, Some(region)) => org_policy::require_location(view, draft.project, region),
        _ => Ok(()),
    }
}

fn list_users(tx: &Tx, gateway: &mut Record) -> store::Result<()> {
    for user in tx.referrers(&gateway.name)? {
        let list = if user.contains("/vpnTunnels/") { "tunnels" } else { "forwardingRules" };
        push(&mut gateway.body[list], API.link(&user).into());
    }
    Ok(())
}

fn address_interfaces(view: &View, draft: &mut Draft) -> Result<()> {
    require_location(view, draft)?;
    let mut interfaces = Vec::new();
    for id in 0..2 {
        let mut interface = draft.body["vpnInterfaces"].get(id).cloned().unwrap_or(json!({}));
        interface["id"] = id.into();
        if draft.body["gatewayIpVersion"] == "IPV6" {
            let own = stable_hash(draft.name) & 0xffff;
            or_default(&mut interface["ipv6Address"], format!("2600:1901:{id}:{own:x}::"));
        } else {
            let had = text(&interface["ipAddress"]).to_owned();
            interface["ipAddress"] =
                ip::assign(view, draft, Pool::External, &had, "vpnInterfaces")?.into();
        }
        interfaces.push(interface);
    }
    draft.body["vpnInterfaces"] = interfaces.into();
    Ok(())
}

fn tunnel_rules(view: &View, draft: &mut Draft) -> Result<()> {
    if draft.old.is_some() {
        return Ok(());
    }
    let has_secret = draft.has("sharedSecret");
    // The secret is not kept, so nothing that is shown may follow from it.
    draft.body["sharedSecret"] = "*************".into();
    or_default(&mut draft.body["sharedSecretHash"], fingerprint_of(&draft.name.into()));
    draft.body["status"] = "FIRST_HANDSHAKE".into();
    draft.body["detailedStatus"] = "Waiting for the first handshake with the peer.".into();
    if !has_secret {
        return Err(Refusal::field("sharedSecret", &"".into(), "A value is required."));
    }
    require_location(view, draft)?;
    for name in ["targetVpnGateway", "vpnGateway", "peerGcpGateway", "router"] {
        if draft.has(name) && region_of(text(&draft.body[name])) != region_of(draft.name) {
            return draft.refuse(name, "It must be in the region of the tunnel.");
        }
    }
    let follow = |kind, name: &str| links::follow(view, &[kind], &draft.body[name]);
    let classic = follow(&TARGET_VPN_GATEWAY, "targetVpnGateway")?;
    let (router, gateway) = (follow(&ROUTER, "router")?, follow(&VPN_GATEWAY, "vpnGateway")?);
    if let (Some(router), Some(gateway)) = (&router, classic.as_ref().or(gateway.as_ref()))
        && router.body["network"] != gateway.body["network"]
    {
        return draft.refuse("router", "It must be in the network of the VPN gateway.");
    }
    match (classic, gateway) {
        (Some(_), None) if !draft.has("peerIp") => draft.refuse("peerIp", "A value is required."),
        (Some(classic), None) => require_forwarding(view, &classic),
        (None, Some(_)) if router.is_none() => {
            draft.refuse("router", "A tunnel of an HA VPN gateway needs a router.")
        }
        (None, Some(_)) => address_peer(view, draft),
        _ => draft.refuse("vpnGateway", "Exactly one of it and targetVpnGateway is required."),
    }
}

/// A classic gateway gets its traffic through three forwarding rules.
fn require_forwarding(view: &View, gateway: &Record) -> Result<()> {
    let rules = view.referring(&gateway.name, &FORWARDING_RULE.full_name())?;
    for (protocol, port) in [("ESP", ""), ("UDP", "500"), ("UDP", "4500")] {
        let serves = |rule: &&Record| {
            rule.body["IPProtocol"] == protocol
                && (port.is_empty() || text(&rule.body["portRange"]).split('-').any(|p| p == port))
        };
        let Some(rule) = rules.iter().find(serves) else {
            let traffic = format!("{protocol} {port}");
            let why =
                format!("The VPN gateway needs a forwarding rule for {}.", traffic.trim_end());
            return Err(Refusal::field("targetVpnGateway", &relative(&gateway.name).into(), why));
        };
        view.find(&rule.name)?;
    }
    Ok(())
}

fn address_peer(view: &View, draft: &mut Draft) -> Result<()> {
    let google = links::follow(view, &[&VPN_GATEWAY], &draft.body["peerGcpGateway"])?;
    let other = links::follow(view, &[&EXTERNAL_VPN_GATEWAY], &draft.body["peerExternalGateway"])?;
    or_default(&mut draft.body["vpnGatewayInterface"], 0);
    let (interfaces, by): (&Value, _) = match (&google, &other) {
        (Some(peer), None) => (&peer.body["vpnInterfaces"], "vpnGatewayInterface"),
        (None, Some(peer)) => (&peer.body["interfaces"], "peerExternalGatewayInterface"),
        _ => {
            let why = "Exactly one of it and peerExternalGateway is required.";
            return draft.refuse("peerGcpGateway", why);
        }
    };
    or_default(&mut draft.body[by], 0);
    let Some(interface) = items(interfaces).iter().find(|each| each["id"] == draft.body[by]) else {
        return draft.refuse(by, "The peer gateway has no such interface.");
    };
    if let Some(address) = interface.get("ipAddress").or(interface.get("ipv6Address")) {
        draft.body["peerIp"] = address.clone();
    }
    Ok(())
}
