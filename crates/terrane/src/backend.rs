//! Where a command's state lives.

use std::path::{Path, PathBuf};
use std::time::Duration;

use terrane_config::{Backend, Config};
use terrane_hcl::{BodySchema, Diagnostic};
use terrane_provider::Problem;
use terrane_state::{Access, LocalBackend, Options, State, Store};
use terrane_value::Value;

use crate::app::{App, DEFAULT_WORKSPACE, Result};
use crate::flags::{Flag, option, switch};
use crate::{interrupts, rehearsal};

const STATE_FILE: &str = "terraform.tfstate";
const WORKSPACES_DIR: &str = "terraform.tfstate.d";
const RESCUE_FILE: &str = "errored.tfstate";

pub const STATE_FLAG: Flag = option("state", "FILE", "Use this local state file.");
pub const STATE_FLAGS: &[Flag] = &[
    switch("lock", "With -lock=false, do not lock the state. Others may then damage it."),
    option("lock-timeout", "DURATION", "Wait this long for the lock, such as 30s."),
    STATE_FLAG,
    option("state-out", "FILE", "Write the local state to this file instead."),
    option("backup", "FILE", "Keep the previous local state here; \"-\" keeps none."),
];

/// The `local` backend's layout.
#[derive(Default)]
struct Local {
    path: Option<PathBuf>,
    workspace_dir: Option<PathBuf>,
}

impl Local {
    fn from_block(backend: &Backend) -> Result<Self> {
        if &*backend.kind != "local" {
            return Err(Diagnostic::error("Unsupported backend", unsupported(&backend.kind))
                .at(backend.header)
                .into());
        }
        let (content, problems) =
            backend.body.content(&BodySchema::new().attribute("path").attribute("workspace_dir"));
        if problems.has_errors() {
            return Err(problems);
        }
        let path = |name| -> Result<_> {
            let value = content
                .attribute(name)
                .map(|given| terrane_eval::evaluate_constant(&given.expr))
                .transpose()?;
            Ok(value.and_then(|value| value.as_str().map(PathBuf::from)))
        };
        Ok(Self { path: path("path")?, workspace_dir: path("workspace_dir")? })
    }

    fn file(self, workspace: &str) -> PathBuf {
        match workspace {
            DEFAULT_WORKSPACE => self.path.unwrap_or_else(|| STATE_FILE.into()),
            _ => self
                .workspace_dir
                .unwrap_or_else(|| WORKSPACES_DIR.into())
                .join(workspace)
                .join(STATE_FILE),
        }
    }
}

fn unsupported(kind: &str) -> String {
    format!("Terrane cannot keep state in the {kind:?} backend.")
}

impl App {
    /// Opens the state for a command that only looks.
    pub fn read_state(&self, config: &Config) -> Result<Store> {
        self.open_state(config, Access::ReadOnly)
    }

    /// `operation` is shown to whoever finds the state locked.
    pub fn lock_state(&self, config: &Config, operation: &str) -> Result<Store> {
        let timeout = match self.args.value("lock-timeout") {
            None | Some("0") => None,
            Some(_) => self
                .args
                .parsed::<jiff::SignedDuration>("lock-timeout", "a duration such as 30s")?,
        };
        let timeout = timeout.map_or(Duration::ZERO, |timeout| timeout.unsigned_abs());
        let locked = Access::Locked { operation: operation.into(), timeout };
        let store = self
            .open_state(config, if self.args.is_off("lock") { Access::Unlocked } else { locked })?;
        interrupts::catch(&self.stop);
        Ok(store)
    }

    fn open_state(&self, config: &Config, access: Access) -> Result<Store> {
        let workspace = self.workspace()?;
        let (backend, rescue) = if self.rehearsal {
            if let Some(flag) = ["state", "state-out", "backup"]
                .into_iter()
                .find(|flag| self.args.value(flag).is_some())
            {
                let detail = format!(
                    "A rehearsal has a state of its own and never touches another, so it takes no -{flag}."
                );
                return Err(Diagnostic::error("Invalid flag for a rehearsal", detail).into());
            }
            let dir = if matches!(access, Access::ReadOnly) {
                Path::new(rehearsal::DIR)
            } else {
                rehearsal::create_dir()?
            };
            (LocalBackend::new(dir.join(Local::default().file(&workspace))), dir.join(RESCUE_FILE))
        } else {
            let layout = config
                .root()
                .backend
                .as_ref()
                .map(Local::from_block)
                .transpose()?
                .unwrap_or_default();
            let source =
                self.args.value("state").map_or_else(|| layout.file(&workspace), PathBuf::from);
            let backend = LocalBackend::new(
                self.args.value("state-out").map_or(source.clone(), PathBuf::from),
            )
            .with_source(source);
            let backend = match self.args.value("backup") {
                Some(path) => backend.with_backup((path != "-").then(|| path.into())),
                None => backend,
            };
            (backend, RESCUE_FILE.into())
        };
        let options = Options { access, journal: backend.journal_path(), rescue };
        let store = Store::open(Box::new(backend), options)?;
        self.ui.settle(store.warnings().clone())?;
        Ok(store)
    }
}

/// The state that a `terraform_remote_state` names.
pub fn remote_state(
    kind: &str,
    config: &Value,
    workspace: &str,
) -> std::result::Result<State, Problem> {
    let failed = |detail: String| {
        Problem::error("Unable to read remote state", detail).at(terrane_value::Path::root())
    };
    if kind != "local" {
        return Err(failed(unsupported(kind)));
    }
    let path = |name| config.get(name).and_then(Value::as_str).map(PathBuf::from);
    let file = Local { path: path("path"), workspace_dir: path("workspace_dir") }.file(workspace);
    let bytes =
        std::fs::read(&file).map_err(|error| failed(format!("{}: {error}.", file.display())))?;
    Ok(State::decode(&bytes)
        .map_err(|error| failed(error.in_file(file.display()).detail.clone()))?
        .0)
}
