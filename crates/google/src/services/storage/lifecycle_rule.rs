//! A bucket's lifecycle rules, in which a count of zero is sent only when a flag says so.

use serde_json::Value as Json;
use terrane_provider::Problem;
use terrane_value::Value;

use crate::attributes::{Attributes, sequence};
use crate::runtime::{Draft, Field, field};

/// Each flag, and the count that it is about.
const ZEROS: [(&str, &str); 4] = [
    ("send_age_if_zero", "age"),
    ("send_days_since_custom_time_if_zero", "daysSinceCustomTime"),
    ("send_days_since_noncurrent_time_if_zero", "daysSinceNoncurrentTime"),
    ("send_num_newer_versions_if_zero", "numNewerVersions"),
];

pub fn rules() -> Field {
    let state = field("with_state")
        .wire("isLive")
        .one_of(&["LIVE", "ARCHIVED", "ANY"])
        .encode(|state, _| (state != "ANY").then_some(state == "LIVE").into())
        .decode(|is_live, _| {
            is_live.as_bool().map_or("ANY", |live| if live { "LIVE" } else { "ARCHIVED" }).into()
        });
    let condition = field("condition").encode(with_zeros).decode(with_flags);
    let flags = ZEROS.map(|(flag, _)| field(flag).wire(flag).output());
    field("lifecycle_rule").wire("lifecycle.rule").fields([condition.fields(flags).fields([state])])
}

fn only(set: &Value) -> &Value {
    set.children().next().unwrap_or(set)
}

fn with_zeros(mut condition: Json, rule: &Value) -> Json {
    for (flag, count) in ZEROS {
        if only(rule.attr("condition")).flag(flag) && condition[count].is_null() {
            condition[count] = 0.into();
        }
    }
    condition
}

/// Google knows nothing of the flags, so they stay as they were.
fn with_flags(condition: &Json, prior: &Value) -> Json {
    let mut condition = condition.as_object().cloned().unwrap_or_default();
    condition.extend(ZEROS.map(|(flag, _)| (flag.to_owned(), only(prior).flag(flag).into())));
    condition.into()
}

/// `with_state` is computed, yet leaving it out means any state, not the one that the rule had.
pub fn unset_state_means_any(draft: &mut Draft) -> Result<(), Problem> {
    let planned = draft.planned.attr("lifecycle_rule");
    let Some(rules) = planned.elements() else { return Ok(()) };
    let rules = rules.iter().zip(draft.config.items("lifecycle_rule")).map(|(rule, written)| {
        let is_kept =
            matches!(only(rule.attr("condition")).text("with_state"), "LIVE" | "ARCHIVED");
        if !is_kept || !only(written.attr("condition")).attr("with_state").is_blank() {
            return rule.clone();
        }
        let any = |condition: &Value| condition.with_entry("with_state", "ANY".into());
        rule.with_entry("condition", rule.attr("condition").map_children(any))
    });
    draft.set("lifecycle_rule", sequence(planned.ty(), rules));
    Ok(())
}
