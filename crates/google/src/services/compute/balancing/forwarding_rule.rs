//! `google_compute_forwarding_rule` and `google_compute_global_forwarding_rule`.

use std::net::IpAddr;

use terrane_provider::Problem;
use terrane_value::{Path, Value};

use super::super::{COMPUTE, NETWORK};
use super::Scope::{self, Global, Regional};
use super::{
    MIGRATION_STATES, SUBNETWORK, patch_with_fingerprint, relative_link, scoped, with_labels,
    without_project,
};
use crate::attributes::Attributes;
use crate::runtime::{Declaration, Draft, Rest, Step, check, field, link, same_link};

const SCHEME: &str = "load_balancing_scheme";
const MIGRATION: &str = "external_managed_backend_bucket_migration_state";
const MIGRATION_SHARE: &str = "external_managed_backend_bucket_migration_testing_percentage";
const STATUS: &str = "psc_connection_status";
/// The last is for regional rules only.
const PROTOCOLS: &[&str] = &["TCP", "UDP", "ESP", "AH", "SCTP", "ICMP", "L3_DEFAULT"];

fn rule(scope: Scope, patch: Step) -> Declaration {
    let rest = with_labels(Rest::at(&COMPUTE, scoped!(scope, "forwardingRules")))
        // An endpoint that is created with labels is refused.
        .before_send(|_, _, mut body| {
            body.as_object_mut().and_then(|body| body.remove("labels"));
            Ok(body)
        })
        .update(Step::post("/setTarget").of(&["target"]))
        .update(patch)
        .update(
            Step::custom(|rest, context, _, rule| {
                patch_with_fingerprint(rest, context, rule, &["allow_psc_global_access"])
            })
            .of(&["allow_psc_global_access"]),
        );
    Declaration::resource(rest).without_attribution_label().fields([
        field("ip_address").wire("IPAddress").same_if(same_address),
        field("ip_protocol").wire("IPProtocol").one_of(scope.pick(&PROTOCOLS[..6], PROTOCOLS)),
        field("ip_version").one_of(&["IPV4", "IPV6"]),
        field("port_range").compare_as(|ports| match ports.contains('-') {
            true => ports.to_owned(),
            false => format!("{ports}-{ports}"),
        }),
        link("network", NETWORK),
        field("network_tier").one_of(&["PREMIUM", "STANDARD"]),
        field("no_automate_dns_zone").input().send_empty(),
        field("service_directory_registrations")
            .server_default()
            // One block at most, and yet a list.
            .encode(|block, _| vec![block].into()),
        field("forwarding_rule_id").wire("id"),
    ])
}

pub fn forwarding_rule() -> Declaration {
    rule(Regional, Step::patch().of(&["allow_global_access"]))
        .fields([
            field(SCHEME).default_to("EXTERNAL").one_of(&[
                "EXTERNAL",
                "EXTERNAL_MANAGED",
                "INTERNAL",
                "INTERNAL_MANAGED",
            ]),
            field("target").compare_as(without_project).replaces_if(|prior, new| {
                is_attachment(prior) && (is_attachment(new) || !new.is_known())
            }),
            field("backend_service").same_if(same_link),
            link("subnetwork", SUBNETWORK),
            field("ports").at_most(5),
            field("service_label").check(check::name(1..=63)),
            field("ip_collection").compare_as(without_project),
            field("allow_global_access").send_empty(),
            field("allow_psc_global_access").send_empty(),
            field("recreate_closed_psc").local().default_to(false),
        ])
        .replaces_except(&[
            "target",
            "allow_global_access",
            "allow_psc_global_access",
            "recreate_closed_psc",
        ])
        .adjust(replace_what_cannot_be_mended)
}

pub fn global_forwarding_rule() -> Declaration {
    rule(Global, Step::patch().of(&[SCHEME, MIGRATION, MIGRATION_SHARE]))
        .fields([
            field(SCHEME).default_to("EXTERNAL").one_of(&[
                "EXTERNAL",
                "EXTERNAL_MANAGED",
                "INTERNAL_MANAGED",
                "INTERNAL_SELF_MANAGED",
            ]),
            field("target").compare_as(relative_link),
            field("subnetwork").same_if(same_link),
            field(MIGRATION).one_of(MIGRATION_STATES),
            field("metadata_filters.filter_match_criteria").one_of(&["MATCH_ANY", "MATCH_ALL"]),
        ])
        .replaces_except(&["target", "allow_psc_global_access", SCHEME, MIGRATION, MIGRATION_SHARE])
}

fn is_attachment(target: &Value) -> bool {
    target.as_str().is_some_and(|target| target.contains("/serviceAttachments/"))
}

/// Google answers with a number, so the name of an Address is taken to stand for that number.
fn same_address(prior: &Value, new: &Value) -> bool {
    fn parse(address: &Value) -> Option<(IpAddr, Option<&str>)> {
        let mut parts = address.as_str()?.split('/');
        Some((parts.next()?.parse().ok()?, parts.next()))
    }
    match (parse(prior), parse(new)) {
        (Some((a, Some(a_length))), Some((b, Some(b_length)))) => a == b && a_length == b_length,
        (Some((a, _)), Some((b, _))) => a == b,
        (prior, _) => prior.is_some(),
    }
}

fn replace_what_cannot_be_mended(draft: &mut Draft) -> Result<(), Problem> {
    if draft.planned.flag("recreate_closed_psc") && draft.prior.text(STATUS) == "CLOSED" {
        draft.set_unknown(STATUS);
        draft.replace.push(Path::root().attr(STATUS));
    }
    if draft.changes("allow_global_access") && draft.planned.text(SCHEME) == "INTERNAL_MANAGED" {
        draft.replace.push(Path::root().attr("allow_global_access"));
    }
    Ok(())
}
