//! A plan as plain data, and its saved form. It decides nothing and calls no provider.

mod model;
mod progress;
mod saved;
pub mod testing;

pub use model::*;
pub use progress::*;
pub use saved::{DecodeError, SavedPlan, is_plan};
