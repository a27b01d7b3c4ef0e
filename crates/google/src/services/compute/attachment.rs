//! `google_compute_interconnect_attachment`.

use serde_json::Value as Json;
use terrane_value::Value;

use super::address::ADDRESS;
use super::router::ROUTER;
use super::{COMPUTE, NETWORK, name, params};
use crate::attributes::Attributes;
use crate::error::elements;
use crate::names::{Pattern, bare_name};
use crate::runtime::{Declaration, Field, Rest, Step, field, link, same_link};

pub const ATTACHMENT: Pattern =
    Pattern("projects/{project}/regions/{region}/interconnectAttachments/{name}");

const BANDWIDTHS: &[&str] = &[
    "BPS_50M", "BPS_100M", "BPS_200M", "BPS_300M", "BPS_400M", "BPS_500M", "BPS_1G", "BPS_2G",
    "BPS_5G", "BPS_10G", "BPS_20G", "BPS_50G", "BPS_100G", "BPS_400G",
];

pub fn attachment() -> Declaration {
    let rest =
        Rest::at(&COMPUTE, ATTACHMENT).update(Step::patch_changed()).update(Step::set_labels());
    Declaration::resource(rest)
        .fields([
            name(),
            field("region").output().compare_as(bare_name),
            link("router", ROUTER),
            field("interconnect").same_if(same_link),
            field("type").one_of(&["DEDICATED", "PARTNER", "PARTNER_PROVIDER", "L2_DEDICATED"]),
            field("admin_enabled").default_to(true).send_empty(),
            field("bandwidth").one_of(BANDWIDTHS),
            field("stack_type").one_of(&["IPV4_IPV6", "IPV4_ONLY"]),
            field("encryption").one_of(&["NONE", "IPSEC"]).default_when_absent("NONE").encode(
                |encryption, attachment| match attachment.text("type") {
                    "L2_DEDICATED" => Json::Null,
                    _ => encryption,
                },
            ),
            link("ipsec_internal_addresses", ADDRESS).compare_as(bare_name),
            link("l2_forwarding.network", NETWORK),
            field("l2_forwarding.appliance_mappings").encode(by_vlan).decode(from_vlans),
            params(),
        ])
        .each(&["candidate_subnets", "subnet_length"], Field::input)
        .replaces_except(&[
            "admin_enabled",
            "bandwidth",
            "description",
            "l2_forwarding",
            "mtu",
            "stack_type",
        ])
}

/// Google keeps the mappings in a map, by VLAN.
fn by_vlan(mappings: Json, _: &Value) -> Json {
    let entry = |mapping: &Json| {
        let mut mapping = mapping.as_object()?.clone();
        Some((mapping.remove("vlanId")?.as_str()?.to_owned(), Json::from(mapping)))
    };
    elements(&mappings).iter().filter_map(entry).collect()
}

fn from_vlans(mappings: &Json, _: &Value) -> Json {
    let item = |(vlan, mapping): (&String, &Json)| {
        let mut mapping = mapping.as_object()?.clone();
        mapping.insert("vlanId".into(), vlan.as_str().into());
        Some(mapping)
    };
    mappings.as_object().into_iter().flatten().filter_map(item).collect()
}
