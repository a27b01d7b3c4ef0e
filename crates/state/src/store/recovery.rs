//! What becomes of the journal of a run that did not finish.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use terrane_address::ObjectAddress;
use terrane_hcl::{Diagnostic, Diagnostics};

use super::storage::{Storage, under_free_name};
use super::{apply_edits, compare};
use crate::journal::{Replay, read_strays, write_strays};
use crate::local::remove_if_present;
use crate::{Adoption, State, Strays};

/// Brings `storage` up to date with the journal: in the backend too if `writable`, and then the
/// journal goes. `bytes` are what the backend holds.
pub fn recover(
    storage: &mut Storage,
    bytes: &[u8],
    path: &Path,
    writable: bool,
) -> Result<(Diagnostics, Strays), Diagnostic> {
    let failed = |error: io::Error| {
        let detail = format!(
            "An apply was cut short, and its journal {} cannot be used: {error}.",
            path.display()
        );
        Diagnostic::error("Failed to recover the state", detail)
    };
    let mut warnings = Diagnostics::new();
    let cipher = storage.cipher.clone();
    let inherited = read_strays(path, cipher.as_deref()).map_err(failed)?;
    let keep = |mut strays: Strays, state: &State| {
        // Under a name that is known, there cannot be a second object beside the state's.
        strays.retain(|(address, Adoption { import_id, replaces })| {
            import_id.is_none() || *replaces || !state.objects.contains_key(address)
        });
        if writable && strays != inherited {
            write_strays(path, &strays, cipher.as_deref()).map_err(failed)?;
        }
        Ok(strays)
    };
    let stored = storage.stored.clone().unwrap_or_default();
    let Some(replay) = Replay::read(path, cipher.as_deref()).map_err(failed)? else {
        return Ok((warnings, keep(inherited.clone(), &stored)?));
    };
    let mut state = State::clone(&stored);
    apply_edits(&mut state, replay.edits.clone());
    let missing = compare::edits(&stored, &state);
    let diverged = !missing.is_empty() && !replay.continues(&storage.revision, bytes);

    if !missing.is_empty() && !diverged {
        storage.lineage.clone_from(&replay.lineage);
        if writable {
            storage.write(&Arc::new(state), |_, _| {}).map_err(|error| {
                failed(io::Error::other(format!("writing {} failed: {error}", storage.location())))
            })?;
        } else {
            (storage.stored, storage.revision) = (Some(Arc::new(state)), storage.next_revision());
        }
        let next = if writable {
            "They are now stored."
        } else {
            "The next plan or apply will store them."
        };
        let detail = format!(
            "An apply stopped before it could store all its results in {}. Its journal had them for {} \
             object(s). {next}",
            storage.location(),
            missing.len()
        );
        warnings.push(Diagnostic::warning("Recovered from an interrupted apply", detail));
    }

    let mut strays = inherited.clone();
    strays.extend(replay.in_flight.clone());
    if diverged {
        strays.extend(not_stored(&replay, &stored));
    }
    let strays = keep(strays, &storage.stored.clone().unwrap_or_default())?;

    let mut kept = path.to_owned();
    if writable && (diverged || replay.damaged_line.is_some()) {
        let rename = |new: &Path| match new.try_exists()? {
            true => Err(ErrorKind::AlreadyExists.into()),
            false => fs::rename(path, new),
        };
        kept = under_free_name(&path.with_added_extension("kept"), rename).map_err(failed)?;
    } else if writable {
        remove_if_present(path).map_err(failed)?;
    }
    if diverged {
        let detail = format!(
            "An apply was cut short, and something else has written {} since. The apply's journal was \
             therefore not replayed, and is kept as {}. It disagrees with the state about these objects, \
             which may need to be imported or removed:{}",
            storage.location(),
            kept.display(),
            listed(missing.iter().map(|(address, _)| address))
        );
        warnings.push(Diagnostic::warning("An interrupted apply was not recovered", detail));
    }
    if let Some(line) = replay.damaged_line {
        let detail = format!(
            "Line {line} of an interrupted apply's journal is damaged, so the state may lack what the apply \
             did from there on. The journal is kept as {}.",
            kept.display()
        );
        warnings.push(Diagnostic::warning("Damaged journal", detail));
    }
    Ok((warnings, strays))
}

/// What the journal's run created, and `stored` does not have.
fn not_stored(replay: &Replay, stored: &State) -> impl Iterator<Item = (ObjectAddress, Adoption)> {
    replay.creates.iter().filter_map(|(address, adoption)| {
        let made = replay.edits.get(address)?.as_ref()?;
        let (id, other) = (made.id(), stored.objects.get(address));
        if other.is_some_and(|other| other.id() == id) {
            return None;
        }
        let import_id = adoption.import_id.clone().or(id);
        Some((address.clone(), Adoption { import_id, replaces: other.is_some() }))
    })
}

fn listed<'a>(addresses: impl Iterator<Item = &'a ObjectAddress>) -> String {
    addresses.map(|address| format!("\n  - {address}")).collect()
}
