//! How a manager rolls out a change.

use serde_json::{Value, json};

use super::{is_stateful, size, zones};
use crate::fields::{or_default, text};
use crate::kind::Draft;
use crate::refusal::{Refusal, Result};

/// The number of instances that a fixed count or a percentage of `total` stands for.
pub fn amount(given: &Value, total: usize) -> Option<usize> {
    let read = |field: &str| usize::try_from(given[field].as_u64()?).ok();
    read("percent").map(|percent| (percent * total).div_ceil(100)).or(read("fixed"))
}

pub fn settle(draft: &mut Draft) -> Result<()> {
    let (is_regional, is_stateful) = (draft.has("region"), is_stateful(&draft.body));
    let is_even = matches!(text(&draft.body["distributionPolicy"]["targetShape"]), "" | "EVEN");
    let (zones, total) = (zones(draft.name, &draft.body).len(), size(&draft.body));
    let is_changed = draft.changes("updatePolicy");
    let policy = &mut draft.body["updatePolicy"];
    or_default(&mut policy["type"], "OPPORTUNISTIC");
    or_default(&mut policy["minimalAction"], "REPLACE");
    or_default(
        &mut policy["replacementMethod"],
        if is_stateful { "RECREATE" } else { "SUBSTITUTE" },
    );
    if is_regional {
        or_default(
            &mut policy["instanceRedistributionType"],
            if is_even { "PROACTIVE" } else { "NONE" },
        );
    }
    let recreates = policy["replacementMethod"] == "RECREATE";
    for (limit, default) in
        [("maxSurge", if recreates { 0 } else { zones }), ("maxUnavailable", zones)]
    {
        let calculated = amount(&policy[limit], total).unwrap_or_else(|| {
            policy[limit] = json!({"fixed": default});
            default
        });
        policy[limit]["calculated"] = calculated.into();
    }

    let refuse = |field: &str, why: &str| {
        Err(Refusal::field(format!("updatePolicy.{field}"), &policy[field], why))
    };
    if policy["instanceRedistributionType"] == "PROACTIVE" && (is_stateful || !is_even) {
        let why = "Must be NONE in a group that is stateful, or whose target shape is not EVEN.";
        return refuse("instanceRedistributionType", why);
    }
    if !is_changed {
        return Ok(());
    }
    let is_zero = |limit: &str| amount(&policy[limit], 100) == Some(0);
    if policy["type"] == "PROACTIVE" && is_zero("maxSurge") && is_zero("maxUnavailable") {
        return refuse("maxUnavailable", "maxSurge and maxUnavailable cannot both be 0.");
    }
    if recreates && !is_zero("maxSurge") {
        return refuse("maxSurge", "maxSurge must be 0 when the replacement method is RECREATE.");
    }
    for limit in ["maxSurge", "maxUnavailable"].into_iter().filter(|_| is_regional && is_even) {
        if policy[limit]["percent"].is_null()
            && (1..zones).contains(&amount(&policy[limit], 0).unwrap_or(0))
        {
            let why = format!(
                "Fixed updatePolicy.{limit} for regional managed instance group has to be either \
                 0 or at least equal to the number of zones."
            );
            return refuse(limit, &why);
        }
    }
    Ok(())
}
