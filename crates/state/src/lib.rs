//! Terraform's state file, its lock and the journal. It sees no configuration and no schema.

mod model;

pub use model::*;
