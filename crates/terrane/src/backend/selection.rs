//! Which workspace is selected.

use std::path::PathBuf;

use crate::app::{App, DEFAULT_WORKSPACE, Result, check_workspace_name, file_error, variable};
use crate::rehearsal;

const FILE: &str = "environment";

impl App {
    /// A rehearsal follows the real selection until it makes one of its own.
    pub fn workspace(&self) -> Result<String> {
        let dirs = self
            .is_rehearsal()
            .then(|| PathBuf::from(rehearsal::DIR))
            .into_iter()
            .chain([self.data_dir()]);
        let mut selections = dirs.filter_map(|dir| std::fs::read_to_string(dir.join(FILE)).ok());
        let name = variable("TF_WORKSPACE").or_else(|| Some(selections.next()?.trim().to_owned()));
        let name = name.filter(|name| !name.is_empty()).unwrap_or_else(|| DEFAULT_WORKSPACE.into());
        check_workspace_name(&name)?;
        Ok(name)
    }

    pub fn select_workspace(&self, name: &str) -> Result {
        let dir: PathBuf =
            if self.is_rehearsal() { rehearsal::create_dir()?.into() } else { self.data_dir() };
        let path = dir.join(FILE);
        let written = std::fs::create_dir_all(dir).and_then(|()| std::fs::write(&path, name));
        Ok(written.map_err(|error| file_error("select the workspace", &path, error))?)
    }
}
