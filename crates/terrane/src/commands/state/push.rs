//! `terrane state push`.

use terrane_config::Stage;
use terrane_hcl::Diagnostic;
use terrane_state::{Revision, State};

use super::REMOTE_VERSION_FLAG;
use crate::app::{App, Result, VARIABLE_FLAGS, file_error};
use crate::backend::LOCK_FLAGS;
use crate::commands::Command;
use crate::flags::switch;
use crate::ui::Output;

pub const PUSH: Command = Command {
    name: "state push",
    operands: "FILE",
    summary: "Replace the state with a file, or with standard input for \"-\".",
    flags: &[
        &[switch("force", "Replace even a newer or an unrelated state."), REMOTE_VERSION_FLAG],
        LOCK_FLAGS,
        VARIABLE_FLAGS,
    ],
    output: Output::Report,
    run,
};

fn run(app: &mut App) -> Result<u8> {
    let [path] = app.args.exactly(PUSH.operands)?;
    let bytes = match path.as_str() {
        "-" => terrane_state::read_stream(std::io::stdin(), 0),
        _ => terrane_state::read_file(path),
    }
    .map_err(|error| file_error("read the state to push", path, error))?;
    // What a failed command leaves in a pipe must not pass for a state with nothing in it.
    if bytes.is_empty() {
        return Err(file_error("read the state to push", path, "it is empty").into());
    }
    let bytes = app.decrypted(path.as_ref(), bytes)?;
    let (state, revision) = State::decode(&bytes).map_err(|error| error.in_file(path))?;
    let store = app.lock_state(&app.load(Stage::Init)?, "state-push")?;
    if !app.args.is_on("force")
        && let Some(reason) = objection((&state, &revision), (&store.state(), &store.revision()))
    {
        let detail = format!("{reason}. If you are sure, use -force.");
        return Err(Diagnostic::error("Failed to write state", detail).into());
    }
    match revision.lineage.is_empty() {
        true => store.replace(state)?,
        false => store.adopt(state, revision)?,
    }
    store.close()?;
    Ok(0)
}

/// Why the push may lose something.
fn objection(
    (pushed, new): (&State, &Revision),
    (stored, old): (&State, &Revision),
) -> Option<String> {
    let is_empty = stored.objects.is_empty() && stored.outputs.is_empty();
    if is_empty || new.lineage.is_empty() || old.lineage.is_empty() {
        None
    } else if new.lineage != old.lineage {
        Some(format!(
            "The file has the lineage {:?}, and the state the unrelated lineage {:?}",
            new.lineage, old.lineage
        ))
    } else if new.serial < old.serial {
        Some(format!("The file has serial {}, and the state the newer {}", new.serial, old.serial))
    } else if new.serial == old.serial && pushed.encode(old) != stored.encode(old) {
        Some(format!("The file differs from the state, yet both have serial {}", old.serial))
    } else {
        None
    }
}
