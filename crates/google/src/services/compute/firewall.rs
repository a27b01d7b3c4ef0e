//! `google_compute_firewall`.

use terrane_provider::Problem;
use terrane_value::{Path, Value};

use super::{COMPUTE, NETWORK, name, network_address, params};
use crate::attributes::Attributes;
use crate::names::Pattern;
use crate::runtime::{Declaration, Draft, Rest, Step, check, field, link};

const FIREWALL: Pattern = Pattern("projects/{project}/global/firewalls/{name}");
const TAGS: &[&str] = &["source_tags", "target_tags"];
const SOURCES: [&str; 3] = ["source_ranges", "source_tags", "source_service_accounts"];

pub fn firewall() -> Declaration {
    let rule = || {
        [
            field("protocol").wire("IPProtocol").compare_as(str::to_lowercase),
            field("ports").unordered(),
        ]
    };
    Declaration::resource(Rest::at(&COMPUTE, FIREWALL).update(Step::patch()))
        .fields([
            name(),
            link("network", NETWORK),
            field("direction").one_of(&["INGRESS", "EGRESS"]).replaces(),
            field("priority").check(check::whole(0..=65535)).default_to(1000).send_empty(),
            field("allow").wire("allowed").fields(rule()),
            field("deny").wire("denied").fields(rule()),
            field("source_ranges").compare_as(network_address).same_if(only_default_range_dropped),
            field("source_service_accounts").at_most(10).conflicts(TAGS),
            field("target_service_accounts").at_most(10).conflicts(TAGS),
            field("enable_logging").wire("logConfig.enable").input(),
            field("log_config").presence_sets("enable").fields([
                field("metadata").one_of(&["EXCLUDE_ALL_METADATA", "INCLUDE_ALL_METADATA"])
            ]),
            params(),
        ])
        .exactly_one_of(&["allow", "deny"])
        .adjust(ingress_names_a_source)
        .adjust(enable_logging_stands_for_log_config)
}

/// Google gives an ingress rule without a source the range of all addresses.
fn only_default_range_dropped(prior: &Value, new: &Value) -> bool {
    new.is_blank() && prior.elements() == Some(&["0.0.0.0/0".into()])
}

fn ingress_names_a_source(draft: &mut Draft) -> Result<(), Problem> {
    const SUMMARY: &str = "Ingress rule without a source";
    let may_be_egress =
        draft.planned.text("direction") == "EGRESS" || !draft.config.attr("direction").is_known();
    if may_be_egress || SOURCES.iter().any(|source| !draft.planned.attr(source).is_blank()) {
        return Ok(());
    }
    // The official provider lets an empty list through, and any change to a rule that exists.
    if draft.is_create() && SOURCES.iter().all(|source| draft.config.attr(source).is_null()) {
        let detail = "For an ingress rule, one of source_tags, source_ranges, or \
                      source_service_accounts must be defined.";
        return Err(Problem::error(SUMMARY, detail));
    }
    let detail = "Google applies an ingress rule that names no source to all addresses, 0.0.0.0/0.";
    draft.warnings.push(Problem::warning(SUMMARY, detail));
    Ok(())
}

/// The deprecated `enable_logging` turns logging on and leaves its details to Google.
fn enable_logging_stands_for_log_config(draft: &mut Draft) -> Result<(), Problem> {
    let has_block = !draft.config.items("log_config").is_empty();
    if has_block && draft.config.attr("enable_logging").as_bool() == Some(false) {
        let detail = "log_config cannot be defined when enable_logging is false.";
        let problem = Problem::error("Conflicting configuration arguments", detail);
        return Err(problem.at(Path::root().attr("enable_logging")));
    }
    if !draft.config.attr("log_config").is_blank() {
        return Ok(());
    }
    let (prior, undecided) =
        (draft.prior.attr("log_config"), !draft.config.attr("enable_logging").is_known());
    if undecided || draft.planned.flag("enable_logging") && prior.is_blank() {
        draft.set_unknown("log_config");
    } else if draft.planned.flag("enable_logging") {
        draft.set("log_config", prior.clone());
    }
    Ok(())
}
