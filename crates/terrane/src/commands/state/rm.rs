//! `terrane state rm`.

use std::collections::HashSet;

use terrane_hcl::Diagnostic;
use terrane_state::State;

use super::{DRY_RUN_FLAG, EDIT_FLAGS, REMOTE_VERSION_FLAG};
use crate::app::{App, Result, VARIABLE_FLAGS};
use crate::backend::LOCK_FLAGS;
use crate::commands::Command;
use crate::planning::parse_address;
use crate::ui::Output;

pub const RM: Command = Command {
    name: "state rm",
    operands: "ADDRESS...",
    summary: "Forget instances, resources or modules, and leave their objects as they are.",
    flags: &[&[DRY_RUN_FLAG, REMOTE_VERSION_FLAG], EDIT_FLAGS, LOCK_FLAGS, VARIABLE_FLAGS],
    output: Output::Report,
    run,
};

fn run(app: &mut App) -> Result<u8> {
    if app.args.operands.is_empty() {
        app.args.exactly::<1>(RM.operands)?;
    }
    let store = super::open_to_edit(app, "state-rm")?;
    let before = store.state();
    let (mut removed, mut in_order) = (HashSet::new(), Vec::new());
    for text in &app.args.operands {
        let target = parse_address(text)?;
        let instances = before.objects.keys().map(|address| &address.instance);
        in_order.extend(instances.filter(|found| target.contains(found) && removed.insert(*found)));
    }
    let list = |verb| in_order.iter().map(|found| format!("{verb} {found}\n")).collect::<String>();
    if app.args.is_on("dry-run") {
        app.ui.print(&list("Would remove"));
        if removed.is_empty() {
            app.ui.say("Would have removed nothing.");
        }
        return Ok(0);
    }
    if removed.is_empty() {
        let detail = "No matching objects found. \"terrane state list\" shows what there is.";
        return Err(Diagnostic::error("Invalid target address", detail).into());
    }
    let mut state = State::clone(&before);
    state.objects.retain(|address, _| !removed.contains(&address.instance));
    store.replace(state)?;
    store.close()?;
    app.ui.print(&list("Removed"));
    app.ui.say(&format!("Successfully removed {} resource instance(s).", removed.len()));
    Ok(0)
}
