//! `terrane import`.

use terrane_address::ObjectAddress;
use terrane_engine::Engine;
use terrane_hcl::Diagnostic;
use terrane_state::{Adoption, Object, State};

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
    let (current, mut before) = (address.current(), State::clone(&store.state()));
    // A stray takes the place of the state's object, as it would have had its creation been recorded.
    let is_named = |at: &ObjectAddress, Adoption { import_id, .. }: &Adoption| {
        *at == current && import_id.as_ref().is_none_or(|known| known == id)
    };
    let stray = store.strays().into_iter().find(|(at, adoption)| is_named(at, adoption));
    let displaced = stray.as_ref().and_then(|_| before.objects.remove(&current));
    let ((mut state, diagnostics), _) =
        app.ui.watch(|observer| engine.import(&before, &address, id, observer));
    app.ui.settle(diagnostics)?;
    let mut outcome = format!("{address} is now in the state.");
    if let Some(old) = &displaced {
        // Deleting the deposed object must not delete the imported one. An id that the user found
        // may spell the same object otherwise, so only its end counts.
        let is_found = stray.is_some_and(|(_, adoption)| adoption.import_id.is_none());
        let mark = |object: &Object| match object.id()? {
            id if is_found => id.rsplit('/').next().map(String::from),
            id => Some(id),
        };
        if mark(old).is_none() || mark(old) == state.objects.get(&current).and_then(|it| mark(it)) {
            let detail = format!("The state's {address} may be that very object, so it is kept.");
            return Err(Diagnostic::error("Resource already managed", detail).into());
        }
        state.objects.insert(state.free_deposed_address(&current), old.clone());
        outcome += " The object that was there is deposed, and the next apply destroys it.";
    }
    store.replace(state)?;
    // Where a create was repeated, there may be more.
    store.dismiss(|at, it| is_named(at, it) && (displaced.is_none() || it.import_id.is_some()))?;
    app.warn_of_strays(&store)?;
    store.close()?;
    app.ui.say(&format!("\nImport successful!\n\n{outcome}"));
    Ok(0)
}
