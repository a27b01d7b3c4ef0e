//! `terrane console`.

mod entry;
mod types;

use std::io::{self, IsTerminal};

use terrane_config::inputs::{Input, Origin};
use terrane_config::{Config, Stage};
use terrane_engine::{Console, Engine};
use terrane_hcl::{Diagnostic, ExprKind};
use terrane_value::Value;

use super::Command;
use crate::app::{App, Result, VARIABLE_FLAGS, file_error};
use crate::backend::STATE_FLAG;
use crate::flags::switch;
use crate::planning::INPUT_FLAG;
use crate::ui::Output;

pub const CONSOLE: Command = Command {
    name: "console",
    operands: "",
    summary: "Evaluate expressions against the configuration and the state.",
    flags: &[
        &[switch("plan", "Make a plan first, and use the planned values."), STATE_FLAG, INPUT_FLAG],
        VARIABLE_FLAGS,
    ],
    output: Output::Data,
    run,
};

const HELP: &str = "\
Type an expression to see its value. It can name the root module's variables, locals,
resources and module calls, and goes on over several lines while a bracket is open.
type(EXPRESSION) shows a type. To leave, type \"exit\" or press Control-D.";

fn run(app: &mut App) -> Result<u8> {
    app.args.at_most(0)?;
    let mut config = app.load(Stage::Plan)?;
    leave_unknown(&mut config);
    let state = app.read_state(&config)?.state();
    let providers = app.providers(&config, &state)?;
    let engine = Engine::new(&config, &providers, app.settings()?)?;
    let (console, mut problems) = match app.args.is_on("plan") {
        true => engine.console_after_plan(&state),
        false => engine.console(&state),
    };
    // The console is where people look into a configuration that fails.
    if problems.has_errors() {
        let detail = "What depends on the errors shown here is unknown.";
        problems.push(Diagnostic::warning("Some values are missing", detail));
    }
    app.ui.flush(problems);

    let interactive = io::stdin().is_terminal();
    let mut lines = io::stdin().lines();
    let mut next_line = |continued: bool| {
        if interactive {
            app.ui.print(if continued { ": " } else { "> " });
        }
        lines.next()
    };
    let mut last = String::new();
    while let Some(text) = entry::read(&mut next_line)
        .map_err(|error| file_error("read an expression", "standard input", error))?
    {
        let answer = match text.trim() {
            "exit" => return Ok(0),
            "help" => Ok(HELP.into()),
            "" => Ok(String::new()),
            _ => evaluate(app, &config, &console, &text),
        };
        match answer {
            _ if !interactive => last = answer?,
            Ok(answer) => app.ui.say(&answer),
            Err(errors) => app.ui.flush(errors),
        }
    }
    // Terraform answers a pipe with only its last value, and scripts count on that.
    app.ui.say(&last);
    Ok(0)
}

/// Makes unknown the variables that have no value, since standard input is not for asking.
fn leave_unknown(config: &mut Config) {
    let required = config.root().variables.values().filter(|variable| variable.default.is_none());
    let names: Vec<_> = required.map(|variable| variable.name.clone()).collect();
    for name in names {
        let unknown = Input { value: Value::dynamic(), span: None, origin: Origin::Caller };
        config.inputs.entry(name).or_insert(unknown);
    }
}

fn evaluate(app: &App, config: &Config, console: &Console<'_>, text: &str) -> Result<String> {
    let mut sources = config.sources.clone();
    let file = sources.add("<console-input>", text);
    app.ui.know_sources(&sources);
    let (expr, problems) = terrane_hcl::parse_expression(text, file);
    app.ui.settle(problems)?;
    let call = match &expr.kind {
        ExprKind::Call(call) if types::is_type(call) => call,
        _ => {
            types::refuse_within(&expr)?;
            return Ok(terrane_render::value(&console.evaluate(&expr)?));
        }
    };
    let ([argument], false) = (&call.args[..], call.expand_final) else {
        let error = Diagnostic::error("Wrong function arguments", "type takes one argument.");
        return Err(error.at(expr.span).into());
    };
    types::refuse_within(argument)?;
    Ok(types::describe(console.evaluate(argument)?.ty(), 0))
}
