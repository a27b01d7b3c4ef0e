//! `terrane validate`.

use terrane_config::Stage;
use terrane_engine::Engine;
use terrane_state::State;

use super::Command;
use crate::app::{App, Result, VARIABLE_FLAGS};
use crate::flags::switch;
use crate::ui::Output;

pub const VALIDATE: Command = Command {
    name: "validate",
    operands: "",
    summary: "Check the configuration, whatever its variables and state may hold.",
    flags: &[VARIABLE_FLAGS, &[switch("json", "Print the result as JSON.")]],
    output: Output::Document,
    run,
};

fn run(app: &mut App) -> Result<u8> {
    let outcome = validate(app);
    if app.args.is_on("json") {
        let code = u8::from(outcome.is_err());
        let diagnostics = app.ui.take_diagnostics(outcome.err().unwrap_or_default());
        app.ui.print(&terrane_render::json::validation(&diagnostics, &app.ui.sources()));
        return Ok(code);
    }
    outcome?;
    app.ui.flush(Default::default());
    app.ui.say("Success! The configuration is valid.\n");
    Ok(0)
}

fn validate(app: &App) -> Result {
    app.args.at_most(0)?;
    let config = app.load(Stage::Validate)?;
    let providers = app.providers(&config, &State::default())?;
    app.ui.settle(Engine::new(&config, &providers, app.settings()?)?.validate())
}
