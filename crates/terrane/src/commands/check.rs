//! `terrane check` and `terrane can`.

use std::path::Path;

use terrane_check::{EXPECTATIONS_FILE, Finding, Options, Question, Stage, Verdict, report};
use terrane_config::{Config, Files};
use terrane_hcl::{Diagnostic, Diagnostics};
use terrane_plan::Goal;
use terrane_state::State;

use super::Command;
use crate::app::{App, Result, VARIABLE_FLAGS, file_error};
use crate::flags::{invalid, option, optional, switch};
use crate::planning::INPUT_FLAG;
use crate::rehearsal::Rehearsal;
use crate::ui::Output;

const JSON: crate::flags::Flag = switch("json", "Print one JSON document.");

pub const CHECK: Command = Command {
    name: "check",
    operands: "",
    summary: "Say whether the configuration will apply and work, using a throw-away cloud.",
    flags: &[
        &[
            optional("from-state", "FILE", "Rehearse the change from the real state, or this one."),
            option("profile", "NAME", "Also judge it by a set of controls: itar."),
            JSON,
            option("sarif", "FILE", "Write the findings as SARIF."),
            option("html", "FILE", "Write the report as one page, with a diagram."),
            INPUT_FLAG,
        ],
        VARIABLE_FLAGS,
    ],
    output: Output::Data,
    run: check,
};

pub const CAN: Command = Command {
    name: "can",
    operands: "QUESTION",
    summary: "Answer FROM reach TO PORT[/udp], WHO do PERMISSION on RESOURCE, or NODES pull REPOSITORY.",
    flags: &[&[JSON, INPUT_FLAG], VARIABLE_FLAGS],
    output: Output::Data,
    run: can,
};

fn check(app: &mut App) -> Result<u8> {
    app.args.at_most(0)?;
    let itar = match app.args.value("profile") {
        None => false,
        Some("itar") => true,
        Some(other) => {
            return Err(invalid(format!("The only profile is itar, not {other:?}.")).into());
        }
    };
    let mut config = app.load_for_plan(Goal::Converge)?;
    let real = real_state(app, &config)?;
    let expectations = expectations()?;
    let notices = app.ui.take_diagnostics(Diagnostics::new());
    let options = Options { from_state: real.is_some(), itar, expectations, notices };
    let state = real.unwrap_or_default();
    let mut report =
        terrane_check::check(&mut config, &|config| stage(app, config, &state), options)?;
    let here = terrane_eval::working_directory().unwrap_or_default();
    let base = here.strip_prefix(&app.original_dir).unwrap_or(Path::new(""));
    write(app, "sarif", || format!("{:#}\n", report::sarif(&report, base)))?;
    write(app, "html", || report::html(&report))?;
    app.ui.settle(std::mem::take(&mut report.warnings))?;
    app.ui.flush(Diagnostics::new());
    app.ui.print(&match app.args.is_on("json") {
        true => format!("{:#}\n", serde_json::json!(report)),
        false => report::text(&report, app.ui.style),
    });
    Ok(if report.findings.iter().any(Finding::is_error) { 2 } else { 0 })
}

fn expectations() -> Result<String> {
    if Path::new(EXPECTATIONS_FILE).symlink_metadata().is_err() {
        return Ok(String::new());
    }
    let mut files = Files::on_disk(".");
    // The terminal knows nothing of these sources, and the text names the file and the place.
    let file =
        files.read(EXPECTATIONS_FILE).map_err(|it| Diagnostic::error(&it.summary, &it.detail))?;
    Ok(files.sources.text(file).into())
}

fn write(app: &App, flag: &str, content: impl Fn() -> String) -> Result {
    let Some(path) = app.args.value(flag) else { return Ok(()) };
    Ok(std::fs::write(path, content())
        .map_err(|error| file_error("write the report", path, error))?)
}

fn can(app: &mut App) -> Result<u8> {
    let question = Question::parse(&app.args.operands);
    let question = question.map_err(|why| Diagnostic::error("Invalid question", why))?;
    let config = app.load_for_plan(Goal::Converge)?;
    let notices = app.ui.take_diagnostics(Diagnostics::new());
    let stager = |config: &Config| stage(app, config, &State::default());
    let reply = terrane_check::can(&config, &stager, &question, notices)?;
    app.ui.print(&match app.args.is_on("json") {
        true => format!("{:#}\n", serde_json::json!(reply)),
        false => report::reply(&reply, app.ui.style),
    });
    Ok(match reply.verdict {
        Verdict::Yes => 0,
        Verdict::No => 2,
        Verdict::Unknown => 3,
    })
}

/// Read, and never locked or written.
fn real_state(app: &mut App, config: &Config) -> Result<Option<State>> {
    Ok(match app.args.value("from-state") {
        None => None,
        Some("") => {
            let rehearsal = app.rehearsal.take();
            let store = app.read_state(config);
            app.rehearsal = rehearsal;
            Some(State::clone(&store?.state()))
        }
        Some(path) => Some(app.read_named_state(path)?.0),
    })
}

fn stage(app: &App, config: &Config, state: &State) -> Result<Stage> {
    let caller = app.rehearsal.as_ref().and_then(|rehearsal| rehearsal.caller.clone());
    let rehearsal = Rehearsal { caller, ..Rehearsal::on(None) };
    let providers = app.providers_for(config, state, Some(&rehearsal))?;
    rehearsal.load(state, "")?;
    let cloud =
        rehearsal.venue.cloud().map_err(|error| file_error("open the cloud", "memory", error))?;
    // One change at a time, so that the same configuration always gives the same findings.
    let settings = terrane_engine::Settings { applies_in_turn: true, ..app.settings()? };
    Ok(Stage { cloud: cloud.clone(), providers, settings, state: state.clone() })
}
