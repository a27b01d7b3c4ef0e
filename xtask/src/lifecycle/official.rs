//! The official provider's run, which judges the embedded cloud.

use std::collections::BTreeSet;

use serde_json::Value;

use super::stack::{Stack, Tool, kept};
use super::{Case, PHASES, compare};
use crate::Result;

pub fn run(case: &Case, faults: &mut Vec<String>) -> Result<()> {
    let stack = Stack::new(case, Tool::Official, "official")?;
    for phase in PHASES {
        stack.phase(phase, faults)?;
        if phase == 1 {
            let importing = Stack::after(case, Tool::Official, "official-import", &stack.dir)?;
            match importing.import(&kept(&stack.dir, "state-1")?) {
                Ok(plan) => stack.keep("plan-import", &plan)?,
                Err(error) => faults.push(error.to_string()),
            }
        }
    }
    let plans = PHASES.map(|phase| kept(&stack.dir, &format!("plan-{phase}")).unwrap_or_default());
    for (step, actions, exempt) in [
        ("updated", &["update"][..], &case.exceptions.never_updated),
        ("replaced", &["create", "delete"], &case.exceptions.never_replaced),
    ] {
        let done = types(&plans, actions);
        let left = types(&plans, &["create"]).into_iter().filter(|name| !done.contains(name));
        let left = left.filter(|name| name.starts_with("google_") && !exempt.contains(name));
        // Any change replaces a member.
        let left = left.filter(|name| step == "replaced" || !name.ends_with("_iam_member"));
        faults.extend(left.map(|name| format!("no {name} is {step}")));
    }
    stack.destroy()
}

/// The types of the changes that take all of `actions`.
fn types(plans: &[Value], actions: &[&str]) -> BTreeSet<String> {
    let changes = plans.iter().flat_map(|plan| compare::items(&plan["resource_changes"]));
    let takes = |change: &Value, action: &str| {
        compare::items(&change["change"]["actions"]).iter().any(|taken| taken == action)
    };
    (changes.filter(|change| actions.iter().all(|action| takes(change, action))))
        .filter_map(|change| change["type"].as_str().map(String::from))
        .collect()
}
