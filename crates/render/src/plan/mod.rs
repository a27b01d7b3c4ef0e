//! A plan, for the person who must approve it.

mod change;

use std::collections::HashMap;

use terrane_address::ResourceInstance;
use terrane_plan::{Action, Change, Goal, Plan};
use terrane_value::Type;

use crate::Schemas;
use crate::diff::{Pair, Paths, Printer, compare, symbol};
use crate::style::{Ink, Style, printable, put};
use crate::tally::Tally;
use change::ChangeWriter;

const LEGEND: [(Action, &str); 6] = [
    (Action::Create, "create"),
    (Action::Update, "update in-place"),
    (Action::Delete, "destroy"),
    (Action::DeleteThenCreate, "destroy and then create replacement"),
    (Action::CreateThenDelete, "create replacement and then destroy"),
    (Action::Read, "read (data resources)"),
];

/// From the drift to the changes of outputs. Warnings and advice on what to run next are not part of it.
pub fn plan(plan: &Plan, schemas: Schemas, style: Style) -> String {
    let changes = Vec::from_iter(plan.changes.iter().filter(|change| change.is_visible()));
    let outputs = output_changes(plan, style);
    let is_idle = changes.is_empty() && outputs.is_empty();
    let mut writer = ChangeWriter::new(schemas, style);
    let mut out = String::new();
    if !is_idle || plan.goal == Goal::RefreshOnly {
        out = drift(plan, &mut writer, style);
    }
    if !out.is_empty() {
        if is_idle && !plan.errored {
            return out;
        }
        out += &style.rule();
    }
    if is_idle {
        return out + &idle(plan, style);
    }
    let acts = changes.iter().any(|change| change.action != Action::NoOp);
    if acts {
        out += &legend(&changes, style);
    }
    if !changes.is_empty() {
        out += match plan.errored {
            true => "\nTerrane planned the following actions, but then encountered a problem:\n",
            false => "\nTerrane will perform the following actions:\n",
        };
        changes.iter().for_each(|change| writer.planned(&mut out, change));
        put!(out, "\n{} {}\n", style.paint(Ink::Bold, "Plan:"), Tally::of(plan).planned());
    }
    if !outputs.is_empty() {
        put!(out, "\nChanges to Outputs:\n{outputs}");
        if !acts {
            out += &style.wrap(
                "\nApplying this plan saves the new output values in the state, and changes no real infrastructure.",
            );
        }
    }
    out
}

fn idle(plan: &Plan, style: Style) -> String {
    if plan.errored {
        let text =
            style.paint(Ink::Bold, "Terrane encountered an error while generating this plan.");
        return format!("\n{} {text}\n\n", style.paint(Ink::BoldRed, "Planning failed."));
    }
    let (verdict, explanation) = match plan.goal {
        Goal::Converge => (
            "Your infrastructure matches the configuration.",
            "Terrane compared the real objects with your configuration, and there is nothing to do.",
        ),
        Goal::RefreshOnly => (
            "Your infrastructure still matches the configuration.",
            "Terrane read the real objects again, and they are as the state records them.",
        ),
        Goal::Destroy => (
            "No objects need to be destroyed.",
            "Either nothing was created yet, or everything was already deleted outside of Terrane.",
        ),
    };
    let heading = style.paint(Ink::BoldGreen, "No changes.");
    format!("\n{heading} {}\n\n{}", style.paint(Ink::Bold, verdict), style.wrap(explanation))
}

fn legend(changes: &[&Change], style: Style) -> String {
    let mut out = style.wrap(
        "\nTerrane used the selected providers to generate the following execution plan. \
         Resource actions are indicated with the following symbols:",
    );
    for (action, meaning) in LEGEND {
        if changes.iter().any(|change| change.action == action) {
            put!(out, "{} {meaning}\n", symbol(action, style));
        }
    }
    out
}

/// Nothing, unless some of it bears on the plan.
fn drift(plan: &Plan, writer: &mut ChangeWriter, style: Style) -> String {
    let mut relevant: HashMap<&ResourceInstance, Paths> = HashMap::new();
    if !plan.drift.is_empty() {
        for (instance, path) in &plan.relevant_attributes {
            relevant.entry(instance).or_default().insert(path);
        }
    }
    let mut changes = String::new();
    for change in &plan.drift {
        match (plan.goal, relevant.get(change.instance())) {
            (Goal::RefreshOnly, _) => writer.drifted(&mut changes, change, None),
            (_, Some(paths)) => writer.drifted(&mut changes, change, Some(paths)),
            (_, None) => {}
        }
    }
    if changes.is_empty() {
        return changes;
    }
    let consequence = match plan.goal {
        Goal::RefreshOnly => {
            "This plan only refreshes, so it undoes none of this. If you expected these changes, \
             apply it to record them in the state. No real object will be touched."
        }
        _ => {
            "The plan below may undo these changes or react to them, unless your configuration \
             now agrees with them or lists them in ignore_changes."
        }
    };
    format!(
        "\n{} {}\n\n{}{changes}\n\n{}",
        style.paint(Ink::BoldCyan, "Note:"),
        style.paint(Ink::Bold, "Objects have changed outside of Terrane"),
        style.wrap(
            "These objects changed since the last apply, in ways that may have affected this plan:"
        ),
        style.wrap(consequence)
    )
}

fn output_changes(plan: &Plan, style: Style) -> String {
    let width = plan.outputs.iter().map(|output| output.name.len()).max().unwrap_or(0);
    let mut out = String::new();
    for output in plan.outputs.iter().filter(|output| output.action != Action::NoOp) {
        let pair = Pair::new(&output.before, &output.after).exact().sensitive_if(output.sensitive);
        let diff = compare(pair, &Type::Dynamic);
        if diff.action != Action::NoOp {
            let name = printable(&output.name).to_string();
            put!(out, "{} {name:width$} = ", symbol(diff.action, style));
            Printer::change(&mut out, &diff, false, style);
            out.push('\n');
        }
    }
    out
}
