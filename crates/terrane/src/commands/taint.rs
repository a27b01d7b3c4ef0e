//! `terrane taint` and `terrane untaint`.

use std::sync::Arc;

use terrane_config::Stage;
use terrane_hcl::{Diagnostic, Severity};
use terrane_state::State;

use super::Command;
use super::state::REMOTE_VERSION_FLAG;
use crate::app::{App, Result, VARIABLE_FLAGS};
use crate::backend::STATE_FLAGS;
use crate::flags::switch;
use crate::planning::parse_managed_instance;
use crate::ui::Output;

pub const TAINT: Command = Command {
    name: "taint",
    operands: "ADDRESS",
    summary: "Mark a resource instance as damaged, so that the next apply replaces it.",
    flags: &[
        &[switch("allow-missing", "Succeed even if there is no such instance.")],
        &[REMOTE_VERSION_FLAG],
        STATE_FLAGS,
        VARIABLE_FLAGS,
    ],
    output: Output::Report,
    run: |app| mark(app, true),
};

pub const UNTAINT: Command = Command {
    name: "untaint",
    summary: "Take the mark of damage off a resource instance.",
    run: |app| mark(app, false),
    ..TAINT
};

fn mark(app: &App, tainted: bool) -> Result<u8> {
    let [address] = app.args.exactly(TAINT.operands)?;
    let address = parse_managed_instance(address)?.current();
    let (operation, done) = if tainted {
        ("taint", "marked as tainted")
    } else {
        ("untaint", "successfully untainted")
    };
    let store = app.lock_state(&app.load(Stage::Init)?, operation)?;
    let mut state = State::clone(&store.state());
    let Some(object) = state.objects.get_mut(&address) else {
        let severity =
            if app.args.is_on("allow-missing") { Severity::Warning } else { Severity::Error };
        let detail = format!("The state has no {address}.");
        app.ui.settle(Diagnostic::new(severity, "No such resource instance", detail))?;
        return Ok(0);
    };
    if !tainted && !object.tainted {
        let detail = format!("{address} has no mark to take off.");
        return Err(Diagnostic::error("Resource instance is not tainted", detail).into());
    }
    Arc::make_mut(object).tainted = tainted;
    store.replace(state)?;
    store.close()?;
    app.ui.say(&format!("Resource instance {address} has been {done}."));
    Ok(0)
}
