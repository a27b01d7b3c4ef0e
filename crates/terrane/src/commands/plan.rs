//! `terrane plan`, and the files that it saves.

mod generate;

use terrane_config::inputs::Given;
use terrane_config::{Config, Files, Stage};
use terrane_engine::Engine;
use terrane_hcl::Diagnostic;
use terrane_plan::{Goal, SavedPlan};

use super::Command;
use crate::app::{App, Result, VARIABLE_FLAGS, file_error, variable};
use crate::backend::STATE_FLAGS;
use crate::flags::{option, switch};
use crate::planning::{PLAN_FLAGS, RUN_FLAGS};
use crate::ui::Output;

pub const PLAN: Command = Command {
    name: "plan",
    operands: "",
    summary: "Show what an apply would change.",
    flags: &[
        &[
            option("out", "FILE", "Save the plan for \"apply FILE\"."),
            switch("detailed-exitcode", "Exit with 2 when there are changes."),
            option(
                "generate-config-out",
                "FILE",
                "Write a block for each import that has none to this new file.",
            ),
        ],
        PLAN_FLAGS,
        VARIABLE_FLAGS,
        RUN_FLAGS,
        STATE_FLAGS,
    ],
    output: Output::Report,
    run,
};

fn run(app: &mut App) -> Result<u8> {
    app.args.at_most(0)?;
    let options = app.plan_options(Goal::Converge)?;
    let mut config = app.load_for_plan(options.goal)?;
    let store = app.lock_state(&config, "OperationTypePlan")?;
    let providers = app.providers(&config, &store.state())?;
    if let Some(path) = app.args.value("generate-config-out").filter(|path| !path.is_empty()) {
        config = generate::complete(app, config, &providers, &store.state(), options.goal, path)?;
    }
    let engine = Engine::new(&config, &providers, app.settings()?)?;
    let (plan, diagnostics) = app.make_plan(&engine, &store, &options)?;
    let has_changes = plan.has_changes();
    let out = app.args.value("out").filter(|path| !path.is_empty());
    if let Some(path) = out {
        let files = config.snapshot().into_iter().collect();
        let saved = SavedPlan {
            plan,
            rehearsal: app.is_rehearsal(),
            workspace: app.workspace()?,
            revision: store.revision(),
            files,
        };
        // A plan holds the state, secrets included.
        terrane_state::write_private(path.as_ref(), &app.seal_plan(&config, path, saved.encode())?)
            .map_err(|error| file_error("write the plan", path, error))?;
    }
    app.ui.settle(diagnostics)?;
    store.close()?;
    if has_changes && !app.ui.streams_json && variable("TF_IN_AUTOMATION").is_none() {
        app.ui.flush(Default::default());
        let local = if app.is_rehearsal() { " -local" } else { "" };
        let advice = match out {
            Some(path) => format!(
                "Saved the plan to: {path}\n\nTo carry out exactly this plan, run:\n    terrane apply{local} {path:?}"
            ),
            None => "Note: this plan was not saved with -out, so an apply will plan again.".into(),
        };
        app.ui.say(&format!("{}\n{advice}", app.ui.style.rule()));
    }
    Ok(if has_changes && app.args.is_on("detailed-exitcode") { 2 } else { 0 })
}

pub fn decode(path: &str, bytes: &[u8]) -> Result<SavedPlan> {
    let unusable = |error| {
        Diagnostic::error(
            "Failed to load the plan file",
            format!("{path} cannot be used: {error}."),
        )
    };
    Ok(SavedPlan::decode(bytes).map_err(unusable)?)
}

pub fn saved_files(saved: &SavedPlan) -> Files {
    Files::from_snapshot(".", saved.files.iter().cloned().collect())
}

/// The configuration as it was planned. The plan's variables win over those in `given`.
pub fn saved_config(
    app: &App,
    saved: &SavedPlan,
    files: &mut Files,
    mut given: Given,
) -> Result<Config> {
    saved.plan.variables.iter().for_each(|(name, value)| given.set(name.clone(), value.clone()));
    app.load_from(files, &given, Stage::Plan)
}
