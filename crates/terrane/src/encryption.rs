//! Which keys a command uses, and the states and plans that are named as files.

use std::path::Path;
use std::sync::Arc;

use terrane_config::inputs::Given;
use terrane_config::{Config, Files};
use terrane_encryption::{Encryption, Methods, VARIABLE, is_encrypted};
use terrane_hcl::Diagnostic;
use terrane_state::{Cipher, Revision, State};

use crate::app::{App, Result, file_error, variable};

impl App {
    /// Fixes the command's keys by a configuration that is loaded, whose variables may have been
    /// typed in or come from a saved plan.
    pub fn encryption_of(&self, config: &Config) -> Result<&Encryption> {
        self.settled_encryption(|| {
            let added = added();
            if !config.root().has_encryption && added.is_none() {
                return Ok(Encryption::default());
            }
            let mut given = Given::default();
            config.inputs.iter().for_each(|(name, it)| given.set(name.clone(), it.value.clone()));
            let mut files = Files::from_snapshot(".", config.snapshot());
            Encryption::read(&mut files, added.as_deref(), |_| Ok(given))
        })
    }

    pub fn state_cipher(&self) -> Result<Option<Arc<dyn Cipher>>> {
        let methods = self.settled_encryption(|| self.encryption_on_disk())?.state()?;
        Ok(methods.map(|methods| Arc::new(self.for_writing(methods)) as _))
    }

    /// A saved plan as it goes on the disk.
    pub fn seal_plan(&self, config: &Config, path: &str, plan: Vec<u8>) -> Result<Vec<u8>> {
        let encryption = self.encryption_of(config)?;
        if let Some(methods) = encryption.plan()? {
            let sealed = self.for_writing(methods).seal(plan);
            return Ok(sealed.map_err(|error| file_error("encrypt the plan", path, error))?);
        }
        if encryption.state()?.is_some_and(|methods| methods.encrypts()) {
            let detail = "It holds the state and the variables in the clear. Add a plan block to \
                          the encryption block.";
            self.ui.settle(Diagnostic::warning("The saved plan is not encrypted", detail))?;
        }
        Ok(plan)
    }

    /// A plan that is to be applied must be encrypted as the folder says.
    pub fn read_plan_to_apply(&self, path: &str) -> Result<Vec<u8>> {
        let stored = read("load the plan file", path.as_ref())?;
        let Some(methods) = self.encryption_on_disk()?.plan()? else {
            return self.decrypted(path.as_ref(), stored);
        };
        let opened = self.confined(methods).open(&stored);
        Ok(opened.map_err(|error| file_error("decrypt the plan", path, error))?.plain)
    }

    /// A state or a plan that the user names may be plain, or encrypted with any of the keys.
    pub fn read_named(&self, action: &str, path: impl AsRef<Path>) -> Result<Vec<u8>> {
        self.decrypted(path.as_ref(), read(action, path.as_ref())?)
    }

    pub fn read_named_state(&self, path: impl AsRef<Path>) -> Result<(State, Revision)> {
        let bytes = self.read_named("read the state", &path)?;
        Ok(State::decode(&bytes).map_err(|error| error.in_file(path.as_ref().display()))?)
    }

    pub fn decrypted(&self, path: &Path, stored: Vec<u8>) -> Result<Vec<u8>> {
        if !is_encrypted(&stored) {
            return Ok(stored);
        }
        let methods = match self.encryption.get() {
            Some(encryption) => encryption.all(),
            None => self.encryption_on_disk()?.all(),
        };
        let opened = self.confined(methods?).open(&stored);
        Ok(opened.map_err(|error| file_error("decrypt the file", path, error))?.plain)
    }

    fn settled_encryption(&self, read: impl FnOnce() -> Result<Encryption>) -> Result<&Encryption> {
        match self.encryption.get() {
            Some(encryption) => Ok(encryption),
            None => read().map(|encryption| self.encryption.get_or_init(|| encryption)),
        }
    }

    fn encryption_on_disk(&self) -> Result<Encryption> {
        Encryption::read(&mut Files::on_disk("."), added().as_deref(), |files| self.given(files))
    }

    fn confined(&self, methods: Methods) -> Methods {
        if self.is_rehearsal() { methods.offline() } else { methods }
    }

    fn for_writing(&self, methods: Methods) -> Methods {
        let (encrypts, methods) = (methods.encrypts(), self.confined(methods));
        if encrypts && !methods.encrypts() {
            let detail = "A rehearsal does not ask Cloud KMS for a key, so its own state and plans \
                          are in the clear.";
            let _ = self.ui.settle(Diagnostic::warning("The rehearsal is not encrypted", detail));
        }
        methods
    }
}

fn added() -> Option<String> {
    variable(VARIABLE).filter(|text| !text.trim().is_empty())
}

fn read(action: &str, path: &Path) -> Result<Vec<u8>> {
    Ok(terrane_state::read_file(path).map_err(|error| file_error(action, path, error))?)
}
