//! `terrane apply` and `terrane destroy`.

use std::time::SystemTime;

use terrane_config::Config;
use terrane_config::inputs::{Given, Origin};
use terrane_engine::Engine;
use terrane_hcl::Diagnostic;
use terrane_plan::{Goal, Plan, SavedPlan};
use terrane_render as render;
use terrane_state::{State, Store};

use super::{Command, plan};
use crate::app::{App, DEFAULT_WORKSPACE, Result, VARIABLE_FLAGS};
use crate::backend::STATE_FLAGS;
use crate::flags::switch;
use crate::planning::{PLAN_FLAGS, RUN_FLAGS};
use crate::ui::Output;

const OPERATION: &str = "OperationTypeApply";

pub const APPLY: Command = Command {
    name: "apply",
    operands: "[PLAN]",
    summary: "Create, change and destroy objects to match the configuration.",
    flags: &[
        &[switch("auto-approve", "Do not ask before applying.")],
        PLAN_FLAGS,
        VARIABLE_FLAGS,
        RUN_FLAGS,
        STATE_FLAGS,
    ],
    output: Output::Report,
    run: |app| match app.args.at_most(1)? {
        [path] => apply_saved(app, path),
        _ => plan_and_apply(app, Goal::Converge),
    },
};

pub const DESTROY: Command = Command {
    name: "destroy",
    operands: "",
    summary: "Destroy everything in the state.",
    run: |app| {
        app.args.at_most(0)?;
        plan_and_apply(app, Goal::Destroy)
    },
    ..APPLY
};

fn plan_and_apply(app: &App, goal: Goal) -> Result<u8> {
    let approved = app.args.is_on("auto-approve");
    if app.ui.streams_json && !approved {
        let detail =
            "With -json nobody can be asked for approval. Give a saved plan or -auto-approve.";
        return Err(Diagnostic::error("Plan file or auto-approve required", detail).into());
    }
    let options = app.plan_options(goal)?;
    let config = app.load_for_plan(options.goal)?;
    let store = app.lock_state(&config, OPERATION)?;
    let providers = app.providers(&config, &store.state())?;
    let engine = Engine::new(&config, &providers, app.settings()?)?;
    let (plan, diagnostics) = app.make_plan(&engine, &store, &options)?;
    app.ui.settle(diagnostics)?;
    if !approved && plan.has_changes() && !is_approved(app, plan.goal)? {
        app.ui.say(if plan.goal == Goal::Destroy {
            "Destroy cancelled."
        } else {
            "Apply cancelled."
        });
        return Ok(1);
    }
    apply(app, &engine, &plan, &store)
}

fn is_approved(app: &App, goal: Goal) -> Result<bool> {
    if !app.ui.may_ask {
        let detail = "Input is turned off, so nobody can approve this plan. Give a saved plan or -auto-approve.";
        return Err(Diagnostic::error("Approval required", detail).into());
    }
    app.ui.flush(Default::default());
    let question = match goal {
        Goal::Converge => "Do you want to perform these actions",
        Goal::Destroy => "Do you really want to destroy all resources",
        Goal::RefreshOnly => "Do you want to update the state to reflect these changes",
    };
    let workspace = app.workspace()?;
    let workspace = if workspace == DEFAULT_WORKSPACE {
        String::new()
    } else {
        format!(" in workspace {workspace:?}")
    };
    let cloud = if app.is_rehearsal() { " on the embedded cloud" } else { "" };
    app.ui.print("\n");
    let answer = app.ui.ask(
        &format!("{question}{workspace}{cloud}?"),
        "Only 'yes' will be accepted to approve.",
        false,
        &app.stop,
    )?;
    Ok(answer.trim() == "yes")
}

fn apply_saved(app: &App, path: &str) -> Result<u8> {
    let refuse = |summary: &str, detail: &str| Err(Diagnostic::error(summary, detail).into());
    let saved = plan::decode(path, &app.read_plan_to_apply(path)?)?;
    match (saved.rehearsal, app.is_rehearsal()) {
        (true, false) => {
            return refuse(
                "Plan is a rehearsal",
                "It was made on the embedded cloud, so it can be applied only with -local.",
            );
        }
        (false, true) => {
            return refuse(
                "Plan is not a rehearsal",
                "It was made for the real cloud, so it cannot be applied with -local.",
            );
        }
        _ => {}
    }
    if saved.workspace != app.workspace()? {
        return refuse(
            "Plan is for another workspace",
            &format!("It was made in the workspace {:?}. Select that one first.", saved.workspace),
        );
    }
    let mut files = plan::saved_files(&saved);
    let given = app.given(&mut files)?;
    let config = plan::saved_config(app, &saved, &mut files, given.clone())?;
    check_variables(&saved, &config, &given)?;
    let store = app.lock_state(&config, OPERATION)?;
    if store.revision() != saved.revision {
        return refuse(
            "Saved plan is stale",
            "The state has changed since this plan was made, or is another state. Plan again.",
        );
    }
    let providers = app.providers(&config, &saved.plan.prior_state)?;
    let engine = Engine::new(&config, &providers, app.settings()?)?;
    if app.ui.streams_json {
        app.show_plan(&saved.plan, &providers);
    }
    apply(app, &engine, &saved.plan, &store)
}

/// A saved plan fixes its variables, except the ephemeral ones, which it does not keep.
fn check_variables(saved: &SavedPlan, config: &Config, given: &Given) -> Result {
    let (inputs, _) = given.read(&config.root().variables, &config.sources);
    let mut errors = Vec::new();
    for name in saved.plan.ephemeral_variables.iter().filter(|name| !inputs.contains_key(*name)) {
        let detail = format!(
            "The ephemeral variable {name:?} was set for the plan, so it must be set for the apply too."
        );
        errors.push(Diagnostic::error("No value for required variable", detail));
    }
    for (name, input) in inputs
        .iter()
        .filter(|(_, input)| matches!(input.origin, Origin::Flag | Origin::NamedFile(_)))
    {
        let typed = |value| terrane_value::convert(value, &config.root().variables[name].ty).ok();
        if saved
            .plan
            .variables
            .get(name)
            .is_some_and(|planned| typed(planned) != typed(&input.value))
        {
            let detail = format!(
                "The plan was made with another value of {name:?}. Plan again to change it."
            );
            errors.push(Diagnostic::error(
                "Can't change variable when applying a saved plan",
                detail,
            ));
        }
    }
    if errors.is_empty() { Ok(()) } else { Err(errors.into()) }
}

fn apply(app: &App, engine: &Engine<'_>, plan: &Plan, store: &Store) -> Result<u8> {
    crate::log::info(format_args!("applying a plan of {} object(s)", plan.changes.len()));
    app.rehearsal.iter().for_each(|rehearsal| rehearsal.expect(plan));
    let (mut diagnostics, progress) = app.ui.watch(|observer| engine.apply(plan, store, observer));
    if !diagnostics.has_errors() && plan.targets.is_empty() && plan.goal != Goal::RefreshOnly {
        app.dismiss_strays(store)?;
    }
    app.warn_of_strays(store)?;
    diagnostics.extend(store.close().err());
    app.ui.settle(diagnostics)?;
    app.ui.flush(Default::default());
    app.ui.print(&progress.summary(plan.goal, SystemTime::now()));
    if app.ui.streams_json || plan.goal != Goal::Destroy {
        show_outputs(app, &store.state());
    }
    Ok(0)
}

pub fn show_outputs(app: &App, State { outputs, .. }: &State) {
    if app.ui.streams_json {
        app.ui.print(&render::stream::outputs(outputs, SystemTime::now()));
    } else if !outputs.is_empty() {
        app.ui.print(&format!("\nOutputs:\n\n{}", render::outputs(outputs)));
    }
}
