//! `google_compute_subnetwork`.

use std::collections::HashSet;

use ipnet::IpNet;
use serde_json::{Value as Json, json};
use terrane_provider::Problem;
use terrane_value::{Number, Value};

use super::{COMPUTE, NETWORK, name, network_address, params};
use crate::attributes::{Attributes, sequence};
use crate::error::Result;
use crate::iam::{Fetch, Parent};
use crate::names::{Pattern, escape, last_segment};
use crate::runtime::{
    Context, Declaration, Draft, Field, Rest, Step, check, field, link, same_link,
};

pub const SUBNETWORK: Pattern = Pattern("projects/{project}/regions/{region}/subnetworks/{name}");
const SECONDARY: &str = "secondary_ip_range";
const IPV6_INPUTS: &[&str] = &["stack_type", "ipv6_access_type", "ip_collection"];

pub static SUBNETWORK_POLICY: Parent = Parent {
    fetch: Fetch::Compute,
    ..Parent::new(
        &COMPUTE,
        Pattern("projects/{project}/regions/{region}/subnetworks/{subnetwork}"),
        "subnetwork",
    )
};

pub fn subnetwork() -> Declaration {
    // Google refuses a PATCH that changes more than one of these groups.
    let rest = Rest::at(&COMPUTE, SUBNETWORK)
        .update(Step::post("/expandIpCidrRange").of(&["ip_cidr_range"]))
        .update(Step::post("/setPrivateIpGoogleAccess").of(&["private_ip_google_access"]))
        .update(Step::patch())
        .update(Step::patch().of(&["log_config"]))
        .update(Step::patch().of(&["purpose"]))
        .update(Step::patch().of(&["role"]))
        .update(Step::custom(update_secondary_ranges).of(&[SECONDARY]));
    Declaration::resource(rest)
        .fields([
            name(),
            link("network", NETWORK).replaces(),
            field("description").replaces(),
            field("ip_cidr_range").check(check::cidr).replaces_if(does_not_grow),
            field("gateway_address").follows(&["ip_cidr_range"]),
            field("reserved_internal_range").replaces().same_if(same_link),
            field(SECONDARY).wire("secondaryIpRanges").server_default().unordered().fields([
                field("range_name").check(check::name(1..=63)),
                field("ip_cidr_range").check(check::cidr),
                field("reserved_internal_range").same_if(same_link),
            ]),
            field("send_secondary_ip_range_if_empty").local(),
            field("role").one_of(&["ACTIVE", "BACKUP"]),
            field("stack_type").one_of(&["IPV4_ONLY", "IPV4_IPV6", "IPV6_ONLY"]),
            field("ipv6_access_type").one_of(&["EXTERNAL", "INTERNAL"]),
            field("ip_collection").same_if(same_link),
            field("ipv6_cidr_range").follows(IPV6_INPUTS),
            field("ipv6_gce_endpoint").follows(IPV6_INPUTS),
            field("external_ipv6_prefix").replaces().follows(IPV6_INPUTS),
            field("internal_ipv6_prefix")
                .check(check::cidr)
                .compare_as(network_address)
                .replaces()
                .follows(IPV6_INPUTS),
            field("resolve_subnet_mask").replaces().one_of(&[
                "ARP_ALL_RANGES",
                "ARP_PRIMARY_RANGE",
                "ARP_BROADCAST_PRIMARY_RANGE",
                "ARP_BROADCAST_PRIMARY_RANGE_WITH_LEARNING",
            ]),
            log_config(),
            field("subnetwork_id").wire("id"),
            field("fingerprint").local(),
            params(),
        ])
        .adjust(no_blocks_may_clear_secondary_ranges)
}

pub fn subnetworks_data() -> Declaration {
    Declaration::data(|context, config| {
        let (collection, filter) = (SUBNETWORK.collection(), config.text("filter"));
        let place = context.settings.locate(collection, config)?;
        let url = format!("{}?filter={}", COMPUTE.url(&collection.path(&place)?), escape(filter));
        let mut found = context.client.list(&url, "items")?;
        for subnetwork in found.iter_mut().filter(|item| item.is_object()) {
            // The official provider gives the bare name for both.
            let network = Json::from(subnetwork["network"].as_str().map(last_segment));
            (subnetwork["networkName"], subnetwork["networkSelfLink"]) = (network.clone(), network);
        }
        context.decode(&json!({"id": collection.name(&place)?, "subnetworks": found}), config)
    })
    .each(&["filter", "project", "region"], Field::local)
}

pub fn subnetwork_data() -> Declaration {
    subnetwork().into_data(|_, config| match config.text("self_link") {
        "" => Ok(config),
        link => SUBNETWORK.parse_into(link, &config),
    })
}

fn log_config() -> Field {
    field("log_config")
        .presence_sets("enable")
        .decode(metadata_fields_only_when_custom)
        .at_least_one_of(&["aggregation_interval", "filter_expr", "flow_sampling", "metadata"])
        .fields([
            field("aggregation_interval").default_to("INTERVAL_5_SEC").one_of(&[
                "INTERVAL_5_SEC",
                "INTERVAL_30_SEC",
                "INTERVAL_1_MIN",
                "INTERVAL_5_MIN",
                "INTERVAL_10_MIN",
                "INTERVAL_15_MIN",
            ]),
            field("filter_expr").default_to("true"),
            field("flow_sampling").default_to(Number::parse("0.5").expect("a number")).send_empty(),
            field("metadata").default_to("INCLUDE_ALL_METADATA").one_of(&[
                "EXCLUDE_ALL_METADATA",
                "INCLUDE_ALL_METADATA",
                "CUSTOM_METADATA",
            ]),
        ])
}

fn metadata_fields_only_when_custom(config: &Json, _: &Value) -> Json {
    let mut config = config.clone();
    if config["metadata"] != "CUSTOM_METADATA"
        && let Some(config) = config.as_object_mut()
    {
        config.remove("metadataFields");
    }
    config
}

fn does_not_grow(prior: &Value, new: &Value) -> bool {
    let range = |value: &Value| value.as_str()?.parse::<IpNet>().ok();
    range(prior).zip(range(new)).is_some_and(|(prior, new)| !new.contains(&prior))
}

/// Without this flag, writing no block leaves alone the ranges that others, such as GKE, added.
fn no_blocks_may_clear_secondary_ranges(draft: &mut Draft) -> Result<(), Problem> {
    if draft.planned.flag("send_secondary_ip_range_if_empty")
        && draft.config.attr(SECONDARY).is_blank()
        && !draft.is_create()
    {
        draft.set_empty(SECONDARY);
    }
    Ok(())
}

/// Google refuses to add and remove ranges in one request, so removals go first.
fn update_secondary_ranges(
    rest: &Rest,
    context: &Context,
    prior: &Value,
    planned: &Value,
) -> Result<()> {
    fn identity(range: &Value) -> (&str, &str) {
        (range.text("range_name"), range.text("ip_cidr_range"))
    }
    let (old, new) = (prior.items(SECONDARY), planned.items(SECONDARY));
    let wanted: HashSet<_> = new.iter().map(identity).collect();
    let kept: Vec<_> =
        old.iter().filter(|range| wanted.contains(&identity(range))).cloned().collect();
    if kept.len() < old.len() && kept.len() < new.len() {
        let fewer = planned.with_entry(SECONDARY, sequence(planned.attr(SECONDARY).ty(), kept));
        rest.patch(context, &[SECONDARY], prior, &fewer)?;
    }
    rest.patch(context, &[SECONDARY], prior, planned)
}
