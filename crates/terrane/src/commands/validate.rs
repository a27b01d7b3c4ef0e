//! `terrane validate`.

use terrane_config::{Config, Stage};
use terrane_engine::Engine;
use terrane_hcl::Diagnostics;
use terrane_state::State;

use super::Command;
use super::test::{TEST_DIRECTORY_FLAG, load_suite, with_loader};
use crate::app::{App, Result, VARIABLE_FLAGS};
use crate::flags::switch;
use crate::ui::Output;

pub const VALIDATE: Command = Command {
    name: "validate",
    operands: "",
    summary: "Check the configuration, whatever its variables and state may hold.",
    flags: &[
        VARIABLE_FLAGS,
        &[
            switch("json", "Print the result as JSON."),
            switch("no-tests", "Leave the test files out."),
            TEST_DIRECTORY_FLAG,
        ],
    ],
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
    let check = |config: &Config| -> Result<Diagnostics> {
        let providers = app.providers(config, &State::default())?;
        Ok(Engine::new(config, &providers, app.settings()?)?.validate())
    };
    with_loader(app, |mut loader| {
        let config = app.load_from(loader.files, loader.given, Stage::Validate)?;
        let suite =
            (!app.args.is_on("no-tests")).then(|| load_suite(app, &mut loader)).transpose()?;
        let mut found = check(&config)?;
        let check = |config: &Config| check(config).unwrap_or_else(|errors| errors);
        found.extend(suite.into_iter().flat_map(|suite| suite.check(&mut loader, &config, check)));
        app.ui.settle(found)
    })
}
