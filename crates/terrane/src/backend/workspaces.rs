//! The states that one backend holds.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use terrane_gcs::Bucket;
use terrane_hcl::Diagnostic;

use crate::app::{DEFAULT_WORKSPACE, Result, file_error};

const STATE_FILE: &str = "terraform.tfstate";
const WORKSPACES_DIR: &str = "terraform.tfstate.d";

/// It displays as where they are. The default is that of a folder without a backend block.
pub enum Workspaces {
    Local(Local),
    Gcs(Bucket),
}

/// The `local` backend's layout.
pub struct Local {
    path: PathBuf,
    workspace_dir: PathBuf,
}

impl Local {
    pub(super) fn new(path: Option<&str>, workspace_dir: Option<&str>) -> Self {
        Self {
            path: path.unwrap_or(STATE_FILE).into(),
            workspace_dir: workspace_dir.unwrap_or(WORKSPACES_DIR).into(),
        }
    }

    pub(super) fn under(dir: &Path) -> Self {
        Self { path: dir.join(STATE_FILE), workspace_dir: dir.join(WORKSPACES_DIR) }
    }

    pub(super) fn file(&self, workspace: &str) -> PathBuf {
        match workspace {
            DEFAULT_WORKSPACE => self.path.clone(),
            _ => self.workspace_dir.join(workspace).join(STATE_FILE),
        }
    }

    pub(super) fn create(&self, workspace: &str) -> Result {
        let dir = self.workspace_dir.join(workspace);
        if workspace != DEFAULT_WORKSPACE {
            fs::create_dir_all(&dir).map_err(|e| file_error("create the workspace", &dir, e))?;
        }
        Ok(())
    }

    fn list(&self) -> io::Result<Vec<String>> {
        let entries = match fs::read_dir(&self.workspace_dir) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?.collect::<io::Result<Vec<_>>>()?,
        };
        let folders = entries.iter().filter(|entry| entry.path().is_dir());
        Ok(folders.map(|entry| entry.file_name().to_string_lossy().into()).collect())
    }
}

impl Default for Workspaces {
    fn default() -> Self {
        Self::Local(Local::new(None, None))
    }
}

impl Workspaces {
    /// The default one always exists, and comes first.
    pub fn list(&self) -> Result<Vec<String>> {
        let found = match self {
            Self::Local(local) => local.list(),
            Self::Gcs(bucket) => bucket.workspaces(),
        };
        let mut names = found.map_err(|error| self.failed("list the workspaces", &error))?;
        names.retain(|name| name != DEFAULT_WORKSPACE);
        names.sort();
        names.insert(0, DEFAULT_WORKSPACE.into());
        Ok(names)
    }

    /// The caller holds the lock.
    pub fn delete(&self, name: &str) -> Result {
        let deleted = match self {
            Self::Local(local) => fs::remove_dir_all(local.workspace_dir.join(name)),
            Self::Gcs(bucket) => bucket.delete(name),
        };
        Ok(deleted.map_err(|error| self.failed("delete the workspace", &error))?)
    }

    fn failed(&self, action: &str, error: &io::Error) -> Diagnostic {
        Diagnostic::error(format!("Failed to {action}"), format!("In {self}: {error}."))
    }
}

impl fmt::Display for Workspaces {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local(Local { path, workspace_dir }) => {
                write!(f, "{} and {}/", path.display(), workspace_dir.display())
            }
            Self::Gcs(bucket) => bucket.fmt(f),
        }
    }
}
