//! Terraform's `gcs` backend: states and their locks as objects in a Cloud Storage bucket.
//!
//! The crate owns the objects' names and the requests. It never sees a
//! configuration, nor what a state says.

mod bucket;
mod objects;
mod settings;
mod state;

pub use bucket::Bucket;
pub use settings::Settings;
pub use state::StateObject;
