//! Plans, states and diagnostics as text for people and as JSON for programs.
//! Every function is pure: it reads no file, starts no provider and prints nothing.

mod diagnostics;
mod diff;
pub mod json;
mod plan;
mod progress;
mod snippet;
mod state;
mod stored;
pub mod stream;
mod style;
mod tally;
pub mod testing;
#[cfg(test)]
mod tests;
mod values;

use std::sync::Arc;

use terrane_address::{Mode, ProviderSource};
use terrane_provider::Schema;

pub use diagnostics::{compact_warnings, diagnostics};
pub use plan::plan;
pub use progress::Progress;
pub use state::{object, state};
pub use style::{Ink, Style, printable};
pub use values::{outputs, value};

/// Finds the schema of a resource type. What has none is shown as it is stored or written.
pub type Schemas<'a> = &'a dyn Fn(&ProviderSource, Mode, &str) -> Option<Arc<Schema>>;

/// Finds the schema of a provider's own block.
pub type ProviderSchemas<'a> = &'a dyn Fn(&ProviderSource) -> Option<Arc<Schema>>;
