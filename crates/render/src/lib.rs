//! Plans, states and diagnostics as text for people and as JSON for programs.
//! Every function is pure: it reads no file, starts no provider and prints nothing.

pub mod json;
mod snippet;
mod stored;

use std::sync::Arc;

use terrane_address::{Mode, ProviderSource};
use terrane_provider::Schema;

/// Finds the schema of a resource type. What has none is shown as it is stored or written.
pub type Schemas<'a> = &'a dyn Fn(&ProviderSource, Mode, &str) -> Option<Arc<Schema>>;

/// Finds the schema of a provider's own block.
pub type ProviderSchemas<'a> = &'a dyn Fn(&ProviderSource) -> Option<Arc<Schema>>;
