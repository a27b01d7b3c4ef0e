//! `terrane state show`.

use terrane_config::Stage;
use terrane_hcl::Diagnostic;

use crate::app::{App, Result, VARIABLE_FLAGS};
use crate::backend::STATE_FLAG;
use crate::commands::Command;
use crate::planning::parse_instance;
use crate::providers::schemas;
use crate::ui::Output;

pub const SHOW: Command = Command {
    name: "state show",
    operands: "ADDRESS",
    summary: "Show one resource instance in the state.",
    flags: &[&[STATE_FLAG], VARIABLE_FLAGS],
    output: Output::Data,
    run,
};

fn run(app: &mut App) -> Result<u8> {
    let [address] = app.args.exactly(SHOW.operands)?;
    let address = parse_instance(address)?.current();
    let config = app.load(Stage::Init)?;
    let state = super::existing(app.read_state(&config)?)?.state();
    let object = state.objects.get(&address).ok_or_else(|| {
        let detail =
            format!("The state has no {address}. \"terrane state list\" shows what it has.");
        Diagnostic::error("No instance found for the given address", detail)
    })?;
    let providers = app.providers(&config, &state)?;
    app.ui.print(&terrane_render::object(&address, object, &schemas(&providers), app.ui.style));
    Ok(0)
}
