//! `terrane state pull`.

use crate::app::{App, Result, VARIABLE_FLAGS};
use crate::commands::Command;
use crate::ui::Output;

pub const PULL: Command = Command {
    name: "state pull",
    operands: "",
    summary: "Print the state file, with its secrets in the clear.",
    flags: &[VARIABLE_FLAGS],
    output: Output::Data,
    run,
};

fn run(app: &mut App) -> Result<u8> {
    app.args.at_most(0)?;
    if let Ok(store) = super::existing(app.read_state_alone()?) {
        app.ui.print(&String::from_utf8_lossy(&store.state().encode(&store.revision())));
    }
    Ok(0)
}
