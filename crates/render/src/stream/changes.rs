//! The messages that describe a plan.

use std::time::SystemTime;

use terrane_plan::{Action, Change, Plan, Reason};

use super::{message, outputs_message, summary, write_resource};
use crate::json::reason_name;
use crate::tally::Tally;

/// The drift, each change, the summary and the outputs.
pub fn plan(plan: &Plan, now: SystemTime) -> String {
    let mut out = String::new();
    for change in &plan.drift {
        let text = format!("{}: Drift detected ({})", change.instance(), change_name(change));
        out += &change_message("resource_drift", &text, change, now);
    }
    for change in plan.changes.iter().filter(|change| change.is_visible()) {
        let text = format!("{}: Plan to {}", change.instance(), change_name(change));
        out += &change_message("planned_change", &text, change, now);
    }
    let tally = Tally::of(plan);
    out += &summary(&format!("Plan: {}", tally.planned()), tally, "plan", now);
    if !plan.outputs.is_empty() {
        let outputs = plan.outputs.iter().map(|output| (&output.name, output));
        out += &outputs_message(outputs, now, |json, output| {
            json.key("sensitive").raw(output.sensitive);
            json.key("action").string(action_name(output.action));
        });
    }
    out
}

fn change_message(kind: &str, text: &str, change: &Change, now: SystemTime) -> String {
    message("info", kind, text, now, |json| {
        json.key("change").object(|json| {
            write_resource(json.key("resource"), change.instance());
            if let Some(previous) = &change.moved_from {
                write_resource(json.key("previous_resource"), previous);
            }
            json.key("action").string(change_name(change));
            json.optional("reason", change.reason.map(short_reason_name));
            if let Some(id) = &change.import_id {
                json.key("importing").object(|json| json.optional("id", Some(id)));
            }
        });
    })
}

fn change_name(change: &Change) -> &'static str {
    match change.action {
        Action::NoOp if change.moved_from.is_some() => "move",
        Action::NoOp if change.import_id.is_some() => "import",
        action => action_name(action),
    }
}

fn action_name(action: Action) -> &'static str {
    match action {
        Action::NoOp => "noop",
        Action::Create => "create",
        Action::Read => "read",
        Action::Update => "update",
        Action::DeleteThenCreate | Action::CreateThenDelete => "replace",
        Action::Delete => "delete",
        Action::Forget => "remove",
    }
}

/// The stream has names of its own for the reasons to replace.
fn short_reason_name(reason: Reason) -> &'static str {
    match reason {
        Reason::ReplaceBecauseTainted => "tainted",
        Reason::ReplaceBecauseCannotUpdate => "cannot_update",
        Reason::ReplaceByRequest => "requested",
        Reason::ReplaceByTriggers => "replace_triggered_by",
        other => reason_name(other),
    }
}
