//! Test files: reading them, and carrying out their runs on states that live in memory.
//! It prints nothing, starts no provider, and never sees the configured backend.

mod decode;
mod execute;
mod expectations;
mod lint;
mod mock;
mod model;
mod names;
mod order;
mod runner;
mod suite;

pub use runner::{LiveStates, Runner};
pub use suite::{DEFAULT_DIR, Loader, Suite};
