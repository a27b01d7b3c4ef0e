//! Terraform's state file, its lock and the journal. It sees no configuration and no schema.

mod backend;
mod file;
mod journal;
mod json;
mod local;
mod model;
mod store;

pub use backend::{Backend, LockError, LockInfo};
pub use file::DecodeError;
pub use journal::Operation;
pub use json::JsonWriter;
pub use local::LocalBackend;
pub use model::*;
pub use store::{Access, Options, Store};

/// The release of Terraform whose files and JSON Terrane writes.
pub const TERRAFORM_VERSION: &str = "1.15.5";
