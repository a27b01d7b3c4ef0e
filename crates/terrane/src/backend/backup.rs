//! The copy that a local state leaves before it changes.

use std::path::{Path, PathBuf};

/// Where a local state is copied before its first change, unless `-backup` names a file.
#[derive(Clone, Copy)]
pub enum Backup {
    /// `STATE.backup`, or nowhere with `-backup=-`.
    Latest,
    /// `STATE.SECONDS.backup`, which cannot be turned off.
    Dated,
}

impl Backup {
    pub(super) fn path(self, state: &Path, flag: Option<&str>) -> Option<PathBuf> {
        match (self, flag) {
            (_, Some(path)) if path != "-" => Some(path.into()),
            (Self::Latest, Some(_)) => None,
            (Self::Latest, None) => Some(state.with_added_extension("backup")),
            // Several edits within one second must not lose the state before the first.
            (Self::Dated, _) => (jiff::Timestamp::now().as_second()..)
                .map(|second| state.with_added_extension(format!("{second}.backup")))
                .find(|path| !path.exists()),
        }
    }
}
