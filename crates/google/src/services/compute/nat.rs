//! `google_compute_router_nat`.

use serde_json::{Value as Json, json};
use terrane_provider::Problem;
use terrane_value::{Path, Value};

use super::COMPUTE;
use super::address::ADDRESS;
use super::router::{HOLDER, PART, holder};
use super::subnetwork::SUBNETWORK;
use crate::attributes::Attributes;
use crate::error::Result;
use crate::names::{Pattern, bare_name, last_segment};
use crate::runtime::{Declaration, Draft, Edit, Field, Part, check, field, link};

pub fn nat() -> Declaration {
    let id = Pattern("{project}/{region}/{router}/{name}");
    let by_name = |name, target| link(name, target).compare_as(bare_name);
    Declaration::resource(Part { import: PART, ..Part::new(&COMPUTE, HOLDER, "/nats", id, send) })
        .fields([
            field("name").replaces().check(check::name(2..=63)),
            holder(),
            field("type").one_of(&["PUBLIC", "PRIVATE"]).default_when_absent("PUBLIC").replaces(),
            field("endpoint_types").replaces(),
            field("source_subnetwork_ip_ranges_to_nat").one_of(&[
                "ALL_SUBNETWORKS_ALL_IP_RANGES",
                "ALL_SUBNETWORKS_ALL_PRIMARY_IP_RANGES",
                "LIST_OF_SUBNETWORKS",
            ]),
            field("source_subnetwork_ip_ranges_to_nat64")
                .one_of(&["ALL_IPV6_SUBNETWORKS", "LIST_OF_IPV6_SUBNETWORKS"]),
            field("subnetwork").wire("subnetworks").fields([by_name("name", SUBNETWORK)]),
            field("nat64_subnetwork")
                .wire("nat64Subnetworks")
                .fields([by_name("name", SUBNETWORK)]),
            field("nat_ip_allocate_option").one_of(&["MANUAL_ONLY", "AUTO_ONLY"]),
            field("auto_network_tier").input().one_of(&["PREMIUM", "STANDARD"]),
            by_name("nat_ips", ADDRESS),
            by_name("drain_nat_ips", ADDRESS),
            by_name("initial_nat_ips", ADDRESS)
                .input()
                .replaces()
                .conflicts(&["nat_ips", "drain_nat_ips"]),
            field("icmp_idle_timeout_sec").default_when_absent(30),
            field("udp_idle_timeout_sec").default_when_absent(30),
            field("tcp_established_idle_timeout_sec").default_when_absent(1200),
            field("tcp_time_wait_timeout_sec").default_when_absent(120),
            field("tcp_transitory_idle_timeout_sec").default_when_absent(30),
            field("log_config.filter").one_of(&["ERRORS_ONLY", "TRANSLATIONS_ONLY", "ALL"]),
            field("rules.rule_number").check(check::whole(0..=65000)),
            field("rules.action").server_default().fields([
                by_name("source_nat_active_ips", ADDRESS),
                by_name("source_nat_drain_ips", ADDRESS),
                by_name("source_nat_active_ranges", SUBNETWORK),
                by_name("source_nat_drain_ranges", SUBNETWORK),
            ]),
        ])
        .each(
            &[
                "enable_dynamic_port_allocation",
                "enable_endpoint_independent_mapping",
                "rules.rule_number",
            ],
            Field::send_empty,
        )
        .adjust(only_used_addresses_drain)
        .adjust(private_rules_name_ranges)
}

/// `initial_nat_ips` stand for `nat_ips` at creation, and mean nothing later.
fn send(edit: &Edit) -> Result<Json> {
    let mut nats = edit.list()?;
    for nat in nats.iter_mut().filter_map(Json::as_object_mut) {
        if let Some(initial) = nat.remove("initialNatIps").filter(|_| edit.prior.is_none()) {
            nat.entry("natIps").or_insert(initial);
        }
    }
    edit.context.client.patch(edit.url, &json!({ "nats": nats }))
}

fn only_used_addresses_drain(draft: &mut Draft) -> Result<(), Problem> {
    fn names<'a>(nat: &'a Value, list: &str) -> Vec<&'a str> {
        nat.items(list).iter().filter_map(Value::as_str).map(last_segment).collect()
    }
    let drained = names(draft.prior, "drain_nat_ips");
    for name in names(&draft.planned, "drain_nat_ips").iter().filter(|n| !drained.contains(n)) {
        let detail = if !names(draft.prior, "nat_ips").contains(name) {
            format!("{name:?} cannot be drained, since it was not previously set in nat_ips.")
        } else if names(&draft.planned, "nat_ips").contains(name) {
            format!("{name:?} cannot be drained while it is still set in nat_ips.")
        } else {
            continue;
        };
        let problem = Problem::error("Invalid drain_nat_ips", detail);
        return Err(problem.at(Path::root().attr("drain_nat_ips")));
    }
    Ok(())
}

fn private_rules_name_ranges(draft: &mut Draft) -> Result<(), Problem> {
    let lacks_ranges = |rule: &Value| {
        rule.attr("action").is_known()
            && rule.items("action").iter().all(|a| a.attr("source_nat_active_ranges").is_blank())
    };
    if draft.planned.text("type") == "PRIVATE"
        && draft.config.items("rules").iter().any(lacks_ranges)
    {
        let detail = "Each rule of a PRIVATE NAT needs an action with source_nat_active_ranges.";
        return Err(Problem::error("Invalid rule", detail).at(Path::root().attr("rules")));
    }
    Ok(())
}
