//! Modules: what a `source` means, fetching it, and the record of what is where.

mod fetch;
mod git;
mod installer;
mod manifest;
mod registry;
mod source;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

pub use self::installer::{Event, Installer};
pub use self::manifest::Manifest;
use crate::WorkingDir;

impl WorkingDir {
    /// As `path.module` shows it: relative to the root module, unless `TF_DATA_DIR` is absolute.
    fn modules(&self) -> PathBuf {
        let dir = self.data.join("modules");
        dir.strip_prefix(".").map_or_else(|_| dir.clone(), PathBuf::from)
    }
}
