//! `terrane show`.

use terrane_config::{Config, Stage};
use terrane_plan::SavedPlan;
use terrane_render as render;
use terrane_state::State;

use super::{Command, plan};
use crate::app::{App, Result, VARIABLE_FLAGS};
use crate::flags::switch;
use crate::providers::schemas;
use crate::ui::Output;

pub const SHOW: Command = Command {
    name: "show",
    operands: "[FILE]",
    summary: "Show the state, a state file or a saved plan.",
    flags: &[VARIABLE_FLAGS, &[switch("json", "Print JSON, with sensitive values in the clear.")]],
    output: Output::Data,
    run,
};

fn run(app: &mut App) -> Result<u8> {
    let Some(path) = app.args.at_most(1)?.first() else {
        let config = app.load(Stage::Init)?;
        return show_state(app, &config, &app.read_state(&config)?.state());
    };
    let bytes = app.read_named("read the file", path)?;
    // Terraform's plans are zip archives, and the decoder says so.
    if terrane_plan::is_plan(&bytes) || bytes.starts_with(b"PK") {
        let saved = plan::decode(path, &bytes)?;
        app.rehearsal = saved.rehearsal.then(crate::rehearsal::Rehearsal::lasting).transpose()?;
        return show_plan(app, &saved);
    }
    let (state, _) = State::decode(&bytes).map_err(|error| error.in_file(path))?;
    show_state(app, &app.load(Stage::Init)?, &state)
}

fn show_state(app: &App, config: &Config, state: &State) -> Result<u8> {
    let providers = app.providers(config, state)?;
    app.ui.print(&match app.args.is_on("json") {
        true => render::json::state(state, &schemas(&providers)),
        false => render::state(state, &schemas(&providers), app.ui.style),
    });
    Ok(0)
}

fn show_plan(app: &App, saved: &SavedPlan) -> Result<u8> {
    let config = plan::saved_config(app, saved, &mut plan::saved_files(saved), Default::default())?;
    let providers = app.providers(&config, &saved.plan.prior_state)?;
    if app.args.is_on("json") {
        let config_schemas = |source: &_| Some(providers.get(source)?.config_schema());
        app.ui.print(&render::json::plan(
            &saved.plan,
            &config,
            &schemas(&providers),
            &config_schemas,
        ));
    } else {
        app.show_plan(&saved.plan, &providers);
    }
    Ok(0)
}
