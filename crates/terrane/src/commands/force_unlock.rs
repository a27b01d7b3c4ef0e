//! `terrane force-unlock`.

use terrane_hcl::Diagnostic;

use super::Command;
use crate::app::{App, Result};
use crate::backend::Workspaces;
use crate::flags::{invalid, switch};
use crate::ui::Output;

pub const FORCE_UNLOCK: Command = Command {
    name: "force-unlock",
    operands: "LOCK_ID",
    summary: "Remove the lock that a crashed run left on the state.",
    flags: &[&[switch("force", "Do not ask.")]],
    output: Output::Report,
    run,
};

fn run(app: &mut App) -> Result<u8> {
    let id = app.args.at_most(1)?.first();
    let id = id.ok_or_else(|| invalid("This command takes the id of the lock."))?;
    let failed = |why: &str| Diagnostic::error("Failed to unlock state", why);
    let Workspaces::Gcs(bucket) = app.workspaces()? else {
        let why = "The lock of a local state ends with its process. Stop that process instead.";
        return Err(failed(why).into());
    };
    let state = bucket.state(&app.workspace()?);
    if !app.args.is_on("force") {
        if !app.ui.may_ask {
            return Err(failed("Input is turned off, so nobody can confirm. Add -force.").into());
        }
        let explanation = format!(
            "If the holder is still running, others could then damage {state}.\n\
             Only 'yes' will be accepted to confirm."
        );
        let question = "Do you really want to force-unlock?";
        if app.ui.ask(question, &explanation, false, &app.stop)?.trim() != "yes" {
            app.ui.say("force-unlock cancelled.");
            return Ok(1);
        }
    }
    state.force_unlock(id).map_err(|error| failed(&format!("Cannot unlock {state}: {error}.")))?;
    app.ui.say("The state has been successfully unlocked!");
    Ok(0)
}
