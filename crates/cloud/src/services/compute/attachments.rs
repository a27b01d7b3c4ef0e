//! VLAN attachments of Cloud Interconnect. The physical interconnects are not modelled.

use serde_json::json;

use super::addresses::ADDRESS;
use super::routers::{PARTNER_ASN, ROUTER};
use super::{DESCRIPTION, NAME, SET_LABELS, kind, region_of};
use crate::fields::{or_default, text};
use crate::kind::{Draft, Kind};
use crate::links;
use crate::listing::LIST;
use crate::names::stable_hash;
use crate::refusal::Result;
use crate::resource::{CREATE, DELETE, GET, MERGE_PATCH};
use crate::schema::Type::{Ignored, Int, Known, Link, List};
use crate::schema::field;
use crate::store::View;

pub static ATTACHMENT: Kind = Kind {
    fields: &[
        NAME,
        DESCRIPTION,
        field("router", Link(&ROUTER)).fixed().needs("use"),
        field("type", Known).default("DEDICATED").fixed(),
        field("adminEnabled", Known).default("true"),
        field("mtu", Known).default("1440"),
        field("stackType", Known).default("IPV4_ONLY"),
        field("vlanTag8021q", Int(2, 4094)),
        field("ipsecInternalAddresses", List(&Link(&ADDRESS), 1)),
        field("candidateSubnets", Ignored),
        field("params", Ignored),
    ],
    methods: &[CREATE, GET, LIST, MERGE_PATCH, DELETE, SET_LABELS],
    rules,
    ..kind("InterconnectAttachment", "projects/*/regions/*/interconnectAttachments")
};

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    if ![1440, 1460, 1500, 8896].iter().any(|mtu| draft.body["mtu"] == *mtu) {
        return draft.refuse("mtu", "Must be one of 1440, 1460, 1500 and 8896.");
    }
    if draft.old.is_some() {
        return Ok(());
    }
    let region = region_of(draft.name).unwrap_or_default();
    let router = links::follow(view, &[&ROUTER], &draft.body["router"])?;
    let router = router.filter(|router| region_of(&router.name) == Some(region));
    let kind = text(&draft.body["type"]).to_owned();
    if router.is_none() && ["DEDICATED", "PARTNER"].contains(&kind.as_str()) {
        return draft.refuse("router", "A router in the region of the attachment is required.");
    }
    let seed = stable_hash(draft.name);
    if kind == "PARTNER" {
        if router.is_some_and(|router| router.body["bgp"]["asn"] != PARTNER_ASN) {
            return draft.refuse("router", format!("The router's ASN must be {PARTNER_ASN}."));
        }
        or_default(&mut draft.body["edgeAvailabilityDomain"], "AVAILABILITY_DOMAIN_ANY");
        let domain = text(&draft.body["edgeAvailabilityDomain"]).rsplit('_').next();
        let key = format!("{seed:016x}/{region}/{}", domain.unwrap_or_default().to_lowercase());
        or_default(&mut draft.body["pairingKey"], key);
        draft.body["state"] = "PENDING_PARTNER".into();
        return Ok(());
    }
    if !draft.has("interconnect") {
        return draft.refuse("interconnect", "Required, except in a PARTNER attachment.");
    }
    let body = &mut draft.body;
    or_default(&mut body["bandwidth"], "BPS_10G");
    or_default(&mut body["vlanTag8021q"], 2 + seed % 4093);
    body["privateInterconnectInfo"] = json!({"tag8021q": body["vlanTag8021q"]});
    let (third, start) = (1 + seed % 254, seed >> 8 & 0xf8);
    for (end, candidate, host) in [
        ("cloudRouterIpAddress", "candidateCloudRouterIpAddress", 1),
        ("customerRouterIpAddress", "candidateCustomerRouterIpAddress", 2),
    ] {
        body[end] = body[candidate].clone();
        or_default(&mut body[end], format!("169.254.{third}.{}/29", start + host));
    }
    body["state"] = "ACTIVE".into();
    Ok(())
}
