//! Turns folders into a checked module tree and its static reference graph.
//! It sees no state, no provider and no value that a resource computes.

mod constants;
mod decode;
mod files;
pub mod graph;
pub mod inputs;
mod load;
mod model;
mod provider_checks;
mod providers;
mod source;
mod statics;
#[cfg(test)]
mod tests;
mod tree_checks;
pub mod version;

/// For reading test files, whose blocks are much like a module's.
pub mod syntax {
    pub use crate::decode::{LocalProvider, Passed, ProviderRef, Reader, schema};
}

pub use files::{Files, MAX_FILE_SIZE, Snapshot, clean};
pub use load::{MAX_DECLARATIONS, MAX_MODULE_DEPTH, MAX_MODULES, Options, Stage, load};
pub use load::{Root, load_root, root_backend};
pub use model::*;
pub use source::{Locator, ModuleRequest, local_only};
pub use statics::Statics;
