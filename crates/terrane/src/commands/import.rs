//! `terrane import`.

use terrane_engine::Engine;

use super::Command;
use super::state::REMOTE_VERSION_FLAG;
use crate::app::{App, Result, VARIABLE_FLAGS};
use crate::backend::STATE_FLAGS;
use crate::planning::{RUN_FLAGS, parse_managed_instance};
use crate::ui::Output;

pub const IMPORT: Command = Command {
    name: "import",
    operands: "ADDRESS ID",
    summary: "Take an existing object into the state, as an instance that is declared.",
    flags: &[VARIABLE_FLAGS, RUN_FLAGS, STATE_FLAGS, &[REMOTE_VERSION_FLAG]],
    output: Output::Report,
    run,
};

fn run(app: &mut App) -> Result<u8> {
    let [address, id] = app.args.exactly(IMPORT.operands)?;
    let address = parse_managed_instance(address)?;
    let config = app.load_asking()?;
    let store = app.lock_state(&config, "import")?;
    let providers = app.providers(&config, &store.state())?;
    let engine = Engine::new(&config, &providers, app.settings()?)?;
    let ((state, diagnostics), _) =
        app.ui.watch(|observer| engine.import(&store.state(), &address, id, observer));
    app.ui.settle(diagnostics)?;
    store.replace(state)?;
    store.close()?;
    app.ui.say(&format!("\nImport successful!\n\n{address} is now in the state."));
    Ok(0)
}
