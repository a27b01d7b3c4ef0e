//! The stored side of a store: the lock, the revision, and what the backend holds.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use terrane_hcl::Diagnostic;

use super::compare::same_content;
use crate::local::private_file;
use crate::{Backend, Cipher, LockError, LockInfo, Revision, State};

pub struct Storage {
    /// Without one the state lives only in memory.
    backend: Option<Box<dyn Backend>>,
    locked: bool,
    pub cipher: Option<Arc<dyn Cipher>>,
    /// The backend's copy is not encrypted as it should be, so even the same state is written again.
    outdated: bool,
    /// What the backend holds, if anything.
    pub stored: Option<Arc<State>>,
    pub revision: Revision,
    /// What the next write bears.
    pub lineage: String,
}

impl Storage {
    pub fn new(backend: Option<Box<dyn Backend>>) -> Self {
        let lineage = uuid::Uuid::new_v4().to_string();
        Self {
            backend,
            locked: false,
            cipher: None,
            outdated: false,
            stored: None,
            revision: Revision::default(),
            lineage,
        }
    }

    pub fn location(&self) -> String {
        self.backend.as_ref().map(ToString::to_string).unwrap_or_default()
    }

    pub fn lock(&mut self, operation: &str, timeout: Duration) -> Result<(), Diagnostic> {
        let (location, start) = (self.location(), Instant::now());
        let Some(backend) = &mut self.backend else { return Ok(()) };
        let mut delay = Duration::from_millis(20);
        let detail = loop {
            let left = timeout.saturating_sub(start.elapsed());
            match backend.lock(&LockInfo::new(operation, location.clone())) {
                Ok(()) => {
                    self.locked = true;
                    return Ok(());
                }
                Err(LockError::Held(_)) if !left.is_zero() => sleep(delay.min(left)),
                Err(LockError::Held(holder)) => {
                    let holder = holder.map(|holder| format!("\n\n{holder}")).unwrap_or_default();
                    break format!(
                        "Another process holds the lock on {location}. Try again when it has finished, or \
                         wait for it with -lock-timeout.{holder}"
                    );
                }
                Err(LockError::Failed(error)) => break format!("Cannot lock {location}: {error}."),
            }
            delay = (delay * 2).min(Duration::from_secs(2));
        };
        Err(Diagnostic::error("Error acquiring the state lock", detail))
    }

    pub fn unlock(&mut self) -> Result<(), Diagnostic> {
        let Some(backend) = self.backend.as_mut().filter(|_| self.locked) else { return Ok(()) };
        self.locked = false;
        backend.unlock().map_err(|error| {
            Diagnostic::error(
                "Error releasing the state lock",
                format!("Cannot unlock {backend}: {error}."),
            )
        })
    }

    /// Returns the bytes that the state came from.
    pub fn load(&mut self) -> Result<Vec<u8>, Diagnostic> {
        let Some(backend) = &mut self.backend else { return Ok(Vec::new()) };
        let bytes = backend.read().map_err(|error| {
            Diagnostic::error(
                "Failed to read the state",
                format!("Cannot read {backend}: {error}."),
            )
        })?;
        let cipher = self.cipher.as_ref().filter(|_| !bytes.is_empty());
        let opened = cipher.map(|cipher| cipher.open(&bytes)).transpose().map_err(|error| {
            Diagnostic::error("Failed to decrypt the state", format!("{backend}: {error}."))
        })?;
        self.outdated = opened.as_ref().is_some_and(|opened| opened.outdated);
        let plain = opened.as_ref().map_or(&bytes, |opened| &opened.plain);
        let (state, revision) = State::decode(plain).map_err(|error| error.in_file(backend))?;
        self.stored = (!bytes.is_empty()).then(|| Arc::new(state));
        self.continue_from(revision);
        Ok(bytes)
    }

    pub fn check_undisturbed(&mut self) -> Result<(), Diagnostic> {
        let checked = self.backend.as_mut().map_or(Ok(()), |backend| backend.check_undisturbed());
        checked.map_err(|error| self.disturbed(&error))
    }

    pub fn disturbed(&self, error: &io::Error) -> Diagnostic {
        let detail = format!("No change is begun, since {} is in doubt: {error}.", self.location());
        Diagnostic::error("Lost hold of the state", detail)
    }

    pub fn continue_from(&mut self, revision: Revision) {
        if !revision.lineage.is_empty() {
            self.lineage.clone_from(&revision.lineage);
        }
        self.revision = revision;
    }

    pub fn next_revision(&self) -> Revision {
        Revision { lineage: self.lineage.clone(), serial: self.revision.serial.saturating_add(1) }
    }

    pub fn holds(&self, state: &State) -> bool {
        !self.outdated && self.stored.as_ref().is_some_and(|stored| same_content(stored, state))
    }

    /// Stores the state under the next serial, and first shows `announce` what it will write.
    pub fn write(
        &mut self,
        state: &Arc<State>,
        announce: impl FnOnce(u64, &[u8]),
    ) -> io::Result<()> {
        let revision = self.next_revision();
        if let Some(backend) = &mut self.backend {
            let bytes = seal(self.cipher.as_deref(), state.encode(&revision))?;
            announce(revision.serial, &bytes);
            backend.write(&bytes)?;
        }
        (self.stored, self.revision, self.outdated) = (Some(state.clone()), revision, false);
        Ok(())
    }

    /// Puts a state that the backend would not take in a file of its own, and says so.
    pub fn rescue(&self, state: &State, path: &Path, error: &io::Error) -> Diagnostic {
        // Recovery from the journal takes the next serial, and `state push` must outrank that.
        let mut revision = self.next_revision();
        revision.serial = revision.serial.saturating_add(1);
        let write = |path: &Path| {
            let bytes = seal(self.cipher.as_deref(), state.encode(&revision))?;
            let mut file = private_file().create_new(true).open(path)?;
            let written = file.write_all(&bytes).and_then(|()| file.sync_all());
            written.inspect_err(|_| drop(std::fs::remove_file(path)))
        };
        let advice = match under_free_name(path, write) {
            Ok(path) => format!(
                "The state is in {0} instead. Remove the cause, and before any other apply run:\n  \
                 terrane state push {0}",
                path.display()
            ),
            Err(error) => format!(
                "Writing {} failed too: {error}. Remove the cause and run Terrane again in this folder, to \
                 recover what the journal holds.",
                path.display()
            ),
        };
        let detail = format!("Cannot write {}: {error}.\n\n{advice}", self.location());
        Diagnostic::error("Failed to save the state", detail)
    }
}

fn seal(cipher: Option<&dyn Cipher>, plain: Vec<u8>) -> io::Result<Vec<u8>> {
    match cipher {
        Some(cipher) => cipher.seal(plain),
        None => Ok(plain),
    }
}

/// Makes a file named `NAME.EXT`, or `NAME.2.EXT` and so on while `make` finds the name taken.
pub fn under_free_name(
    wanted: &Path,
    make: impl Fn(&Path) -> io::Result<()>,
) -> io::Result<PathBuf> {
    let (mut path, mut number) = (wanted.to_owned(), 1);
    loop {
        match make(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            outcome => return outcome.map(|()| path),
        }
        path = wanted
            .with_extension(number.to_string())
            .with_added_extension(wanted.extension().unwrap_or_default());
    }
}
