//! Terraform's state file, its lock and the journal. It sees no configuration and no schema.

mod backend;
mod cipher;
mod file;
mod journal;
mod json;
mod limit;
mod local;
mod model;
mod store;

pub use backend::{Backend, LockError, LockInfo};
pub use cipher::{Cipher, Opened};
pub use file::DecodeError;
pub use journal::{Adoption, Operation, Strays};
pub use json::JsonWriter;
pub use limit::{read_file, read_stream};
pub use local::{LocalBackend, write_private};
pub use model::*;
pub use store::{Access, Options, Store};

/// The release of Terraform whose files and JSON Terrane writes.
pub const TERRAFORM_VERSION: &str = "1.15.5";
