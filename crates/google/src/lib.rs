//! The built-in `google` and `google-beta` provider: the shape of every type, and the behaviour of
//! the types declared under `services`, spoken as Google's REST over a [`Transport`].
//!
//! It opens no socket, reads no credentials and no environment, and knows nothing of the embedded
//! cloud.

mod attributes;
mod catalog;
mod client;
mod error;
mod iam;
mod names;
mod operation;
mod runtime;
mod services;
mod session;
mod settings;
mod shapes;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use terrane_address::Mode;
use terrane_provider::{Answer, Attribute, Block, Problem, Provider, Schema, Session};
use terrane_value::{Type, Value};

use catalog::Catalog;
pub use client::{ORIGIN_HEADER, Transport};
use iam::PolicyLocks;
use session::GoogleSession;
use settings::{Environment, Settings};

pub struct Google {
    shared: Arc<Shared>,
    environment: Environment,
}

/// What all configurations of the provider have in common.
struct Shared {
    transport: Arc<dyn Transport>,
    catalog: Catalog,
    policy_locks: PolicyLocks,
}

impl Google {
    /// `variable` looks up an environment variable. It is asked only for the default project,
    /// region and zone: `GOOGLE_PROJECT` and its like.
    pub fn new(transport: Arc<dyn Transport>, variable: impl Fn(&str) -> Option<String>) -> Self {
        let shared =
            Shared { transport, catalog: Catalog::default(), policy_locks: PolicyLocks::default() };
        Self { shared: Arc::new(shared), environment: Environment::read(variable) }
    }

    /// Whether the type's behaviour is built in. Any other type is only validated by its shape and
    /// gets placeholder results, so the caller should report it as not checked.
    pub fn is_built_in(mode: Mode, type_name: &str) -> bool {
        services::declaration(mode, type_name).is_some()
    }
}

impl Provider for Google {
    fn config_schema(&self) -> Arc<Schema> {
        self.shared.catalog.provider().0.clone()
    }

    fn meta_schema(&self) -> Option<Arc<Schema>> {
        let module_name = Attribute::new("module_name", Type::String).optional();
        Some(Arc::new(Schema {
            block: Block::new(vec![module_name], Vec::new()),
            ..Schema::default()
        }))
    }

    fn schema(&self, mode: Mode, type_name: &str) -> Option<Arc<Schema>> {
        Some(self.shared.catalog.get(mode, type_name).ok()?.schema.clone())
    }

    fn type_names(&self, mode: Mode) -> Vec<String> {
        shapes::type_names(mode).map(String::from).collect()
    }

    fn validate_config(&self, config: &Value) -> Vec<Problem> {
        runtime::validate(&self.shared.catalog.provider().1, config)
    }

    fn validate(&self, mode: Mode, type_name: &str, config: &Value) -> Vec<Problem> {
        match self.shared.catalog.get(mode, type_name) {
            Ok(entry) => runtime::validate(&entry.declaration.root, config),
            Err(error) => vec![Problem::error("Unknown type", error.to_string())],
        }
    }

    fn configure(&self, config: &Value) -> Answer<Arc<dyn Session>> {
        let settings = Settings::new(config, &self.environment);
        Answer::ok(Arc::new(GoogleSession { shared: self.shared.clone(), settings }))
    }
}
