//! Where a command's state lives.

mod backup;
mod init;
mod migrate;
mod record;
mod remote_state;
mod selection;
mod settings;
mod strays;
mod workspaces;

use std::path::PathBuf;
use std::time::Duration;

use terrane_config::{Backend, Config, Files};
use terrane_hcl::Diagnostic;
use terrane_state::{Access, LocalBackend, Options, Store};

pub use backup::Backup;
pub use init::INIT_FLAGS;
pub use remote_state::remote_state;
pub use settings::Settings;
pub use workspaces::Workspaces;

use crate::app::{App, Result};
use crate::flags::{Flag, option, switch};
use crate::{interrupts, rehearsal};
use record::Record;
use workspaces::Local;

const RESCUE_FILE: &str = "errored.tfstate";

pub const STATE_FLAG: Flag = option("state", "FILE", "Use this local state file.");
pub const LOCK_FLAG: Flag =
    switch("lock", "With -lock=false, do not lock the state. Others may then damage it.");
pub const LOCK_TIMEOUT_FLAG: Flag =
    option("lock-timeout", "DURATION", "Wait this long for the lock, such as 30s.");
pub const LOCK_FLAGS: &[Flag] = &[LOCK_FLAG, LOCK_TIMEOUT_FLAG];
pub const STATE_FLAGS: &[Flag] = &[
    LOCK_FLAG,
    LOCK_TIMEOUT_FLAG,
    STATE_FLAG,
    option("state-out", "FILE", "Write the local state to this file instead."),
    option("backup", "FILE", "Keep the previous local state here; \"-\" keeps none."),
];

impl App {
    /// Opens the state for a command that only looks.
    pub fn read_state(&self, config: &Config) -> Result<Store> {
        self.encryption_of(config)?;
        self.open_selected(
            &self.initialized(config.root().backend.as_ref())?,
            Access::ReadOnly,
            Backup::Latest,
        )
    }

    /// `operation` is shown to whoever finds the state locked.
    pub fn lock_state(&self, config: &Config, operation: &str) -> Result<Store> {
        self.encryption_of(config)?;
        let workspaces = self.initialized(config.root().backend.as_ref())?;
        self.open_selected(&workspaces, self.access(operation)?, Backup::Latest)
    }

    /// Like [`App::read_state`], for a command that needs nothing else of the configuration.
    pub fn read_state_alone(&self) -> Result<Store> {
        self.open_alone(Access::ReadOnly, Backup::Latest)
    }

    /// Likewise for [`App::lock_state`], with a backup that the next command does not replace.
    pub fn lock_state_to_edit(&self, operation: &str) -> Result<Store> {
        self.open_alone(self.access(operation)?, Backup::Dated)
    }

    /// The file that `state mv` moves into.
    pub fn lock_other_state(&self, path: &str, operation: &str) -> Result<Store> {
        let backup = Backup::Dated.path(path.as_ref(), self.args.value("backup-out"));
        self.open_file(LocalBackend::new(path).with_backup(backup), self.access(operation)?)
    }

    pub fn keep_rehearsal_apart(&self) -> Result {
        let why = "A rehearsal has a state of its own and never touches another";
        match self.is_rehearsal() {
            true => self.refuse_flags(&["state", "state-out", "backup", "backup-out"], why),
            false => Ok(()),
        }
    }

    /// The workspaces of the folder's backend, of whose configuration only that block is read.
    pub fn workspaces(&self) -> Result<Workspaces> {
        if self.is_rehearsal() {
            return self.initialized(None);
        }
        let mut files = Files::on_disk(".");
        let block = terrane_config::root_backend(&mut files);
        self.ui.know_sources(&files.sources);
        self.initialized(block?.as_ref())
    }

    /// Opens any workspace's state, whatever the flags say about files.
    pub fn open_workspace(&self, all: &Workspaces, name: &str, access: Access) -> Result<Store> {
        match all {
            Workspaces::Local(local) => self.open_file(LocalBackend::new(local.file(name)), access),
            Workspaces::Gcs(bucket) => {
                let object = bucket.state(name);
                let journal = self.data_dir().join("journals").join(object.fingerprint());
                self.open_store(Box::new(object), journal, access)
            }
        }
    }

    /// Makes sure that a workspace is listed.
    pub fn create_workspace(&self, all: &Workspaces, name: &str) -> Result {
        if let Workspaces::Local(local) = all {
            if self.is_rehearsal() {
                rehearsal::create_dir()?;
            }
            return local.create(name);
        }
        if self.open_workspace(all, name, Access::ReadOnly)?.exists() {
            return Ok(());
        }
        let store = self.open_workspace(all, name, self.access("init")?)?;
        if !store.exists() {
            store.replace(Default::default())?;
        }
        Ok(store.close()?)
    }

    /// How the flags ask to open a state for writing.
    pub fn access(&self, operation: &str) -> Result<Access> {
        let timeout = match self.args.value("lock-timeout") {
            None | Some("0") => None,
            Some(_) => self
                .args
                .parsed::<jiff::SignedDuration>("lock-timeout", "a duration such as 30s")?,
        };
        let timeout = timeout.map_or(Duration::ZERO, |timeout| timeout.unsigned_abs());
        Ok(match self.args.is_off("lock") {
            true => Access::Unlocked,
            false => Access::Locked { operation: operation.into(), timeout },
        })
    }

    /// The backend that `init` recorded, if `block` still describes it.
    fn initialized(&self, block: Option<&Backend>) -> Result<Workspaces> {
        if self.is_rehearsal() {
            return Ok(Workspaces::Local(Local::under(rehearsal::DIR.as_ref())));
        }
        let reason = match (block.map(Settings::from_block).transpose()?, Record::read(self)?) {
            (None, None) => return Ok(Workspaces::default()),
            (Some(written), Some(record)) if record.is_of(&written) || record.holds(&written) => {
                return record.settings()?.connect();
            }
            (Some(written), None) => format!("The {:?} backend is new here", written.kind()),
            (Some(_), Some(_)) => "The backend block has changed".into(),
            (None, Some(record)) => format!("The block of the {:?} backend is gone", record.kind),
        };
        let detail = format!(
            "{reason}. Run \"terrane init\". If the state is to move, add -migrate-state; if it is \
             already in its new place, add -reconfigure."
        );
        let summary = "Backend initialization required, please run \"terrane init\"";
        Err(Diagnostic::error(summary, detail).into())
    }

    /// A file that is named needs no backend.
    fn open_alone(&self, access: Access, backup: Backup) -> Result<Store> {
        let all = match self.args.value("state") {
            Some(_) => Workspaces::default(),
            None => self.workspaces()?,
        };
        self.open_selected(&all, access, backup)
    }

    fn open_selected(&self, all: &Workspaces, access: Access, backup: Backup) -> Result<Store> {
        let store = self.open_as_flagged(all, access, backup)?;
        self.warn_of_strays(&store)?;
        Ok(store)
    }

    fn open_as_flagged(&self, all: &Workspaces, access: Access, backup: Backup) -> Result<Store> {
        self.keep_rehearsal_apart()?;
        let workspace = self.workspace()?;
        let Workspaces::Local(local) = all else {
            self.refuse_flags(&["state", "state-out"], "The state is in a bucket")?;
            return self.open_workspace(all, &workspace, access);
        };
        let path = |flag: &str| self.args.value(flag).map(PathBuf::from);
        let source = path("state").unwrap_or_else(|| local.file(&workspace));
        let written = path("state-out").unwrap_or(source.clone());
        let backup = backup.path(&written, self.args.value("backup"));
        self.open_file(LocalBackend::new(written).with_backup(backup).with_source(source), access)
    }

    fn refuse_flags(&self, flags: &[&str], why: &str) -> Result {
        match flags.iter().find(|flag| self.args.value(flag).is_some()) {
            None => Ok(()),
            Some(flag) => {
                let detail = format!("{why}, so this command takes no -{flag}.");
                Err(Diagnostic::error("Invalid flag for this state", detail).into())
            }
        }
    }

    pub fn open_file(&self, file: LocalBackend, access: Access) -> Result<Store> {
        let journal = file.journal_path();
        self.open_store(Box::new(file.with_cipher(self.state_cipher()?)), journal, access)
    }

    fn open_store(
        &self,
        backend: Box<dyn terrane_state::Backend>,
        journal: PathBuf,
        access: Access,
    ) -> Result<Store> {
        let cipher = self.state_cipher()?;
        let writes = !matches!(access, Access::ReadOnly);
        let rescue = match self.is_rehearsal() && writes {
            true => rehearsal::create_dir()?.join(RESCUE_FILE),
            false => RESCUE_FILE.into(),
        };
        // A lock in a bucket outlives the process, but a wait for it must stay interruptible.
        if matches!(access, Access::Locked { timeout: Duration::ZERO, .. }) {
            interrupts::catch(&self.stop);
        }
        let store = Store::open(backend, Options { access, journal, rescue, cipher })?;
        if writes {
            interrupts::catch(&self.stop);
        }
        self.ui.settle(store.warnings().clone())?;
        Ok(store)
    }
}
