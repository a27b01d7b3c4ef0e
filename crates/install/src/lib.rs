//! Installs providers and modules as Terraform does, and finds them again: the CLI configuration,
//! registries, mirrors, the dependency lock file and module sources.
//! It sees no state, and starts no plugin.

mod archive;
mod digest;
mod disk;
mod http;
pub mod modules;
pub mod providers;
mod settings;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

pub use settings::Settings;

/// The error is a sentence or more, for the detail of a diagnostic.
type Result<T> = std::result::Result<T, String>;

/// Where things are installed.
#[derive(Debug, Clone)]
pub struct WorkingDir {
    /// The root module's folder.
    pub root: PathBuf,
    /// `.terraform` or `TF_DATA_DIR`: relative to `root`, or absolute.
    pub data: PathBuf,
}
