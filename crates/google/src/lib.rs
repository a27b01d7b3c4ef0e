//! The built-in `google` and `google-beta` provider: the shape of every type, and the behaviour of
//! the types declared under `services`, spoken as Google's REST over a [`Transport`].
//!
//! It opens no socket, reads no credentials and no environment, and knows nothing of the embedded
//! cloud.

mod accounts;
mod attributes;
mod catalog;
mod causes;
mod client;
mod coordination;
mod error;
mod functions;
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

use terrane_address::{Mode, ResourceInstance};
use terrane_provider::{
    Answer, Attribute, Block, Function, FunctionFailure, Problem, Provider, Schema, Session, Stored,
};
use terrane_value::{Type, Value};

pub use accounts::AccountForm;
use catalog::Catalog;
pub use client::{ORIGIN_HEADER, Transport};
use coordination::Coordination;
use session::GoogleSession;
use settings::{Environment, Settings};

pub struct Google {
    shared: Shared,
    environment: Environment,
}

/// How the provider is used.
#[derive(Clone, Copy, Default)]
pub struct Options {
    /// It is `google-beta`: it has the beta types and fields, and calls the beta APIs.
    pub beta: bool,
    /// It stands in for the official provider, and behaves as that does where ours is better.
    pub follows_official: bool,
}

/// What all configurations of the provider have in common.
#[derive(Clone)]
struct Shared {
    transport: Arc<dyn Transport>,
    options: Options,
    catalog: Arc<Catalog>,
    coordination: Arc<Coordination>,
}

impl Google {
    /// `variable` looks up an environment variable. It is asked only for the default project,
    /// region and zone: `GOOGLE_PROJECT` and its like.
    pub fn new(transport: Arc<dyn Transport>, variable: impl Fn(&str) -> Option<String>) -> Self {
        let (options, catalog, coordination) = Default::default();
        Self {
            shared: Shared { transport, options, catalog, coordination },
            environment: Environment::read(variable),
        }
    }

    /// The same provider with other options. The two take turns at what they both change.
    pub fn with(&self, options: Options) -> Self {
        let shared =
            Shared { options, catalog: Arc::new(Catalog::new(options)), ..self.shared.clone() };
        Self { shared, environment: self.environment.clone() }
    }

    /// Sends the requests that would make the object that a state holds, with the values that Google
    /// gave it, unless it is there already. The transport must take them as facts.
    pub fn load(&self, address: &ResourceInstance, version: u64, stored: Stored<'_>) -> Answer<()> {
        self.session(&Value::null(Type::Dynamic)).load(address, version, stored)
    }

    /// The forms in which the argument at `path` takes a service account, the usual one first.
    /// There are none if it takes no account.
    pub fn account_forms(
        &self,
        mode: Mode,
        type_name: &str,
        path: &[&str],
    ) -> &'static [AccountForm] {
        let Ok(entry) = self.shared.catalog.get(mode, type_name) else { return &[] };
        let field = path.iter().try_fold(&entry.declaration.root, |field, name| field.child(name));
        field.map_or(&[], |field| field.account_forms)
    }

    fn session(&self, config: &Value) -> GoogleSession {
        let settings = Settings::new(config, &self.environment, self.shared.options);
        let transport = self.shared.transport.configured(config);
        let transport = transport.unwrap_or_else(|| self.shared.transport.clone());
        GoogleSession { shared: Shared { transport, ..self.shared.clone() }, settings }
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
        shapes::type_names(mode, self.shared.options.beta).map(String::from).collect()
    }

    fn function(&self, name: &str) -> Option<Function> {
        functions::signature(name)
    }

    fn call(&self, name: &str, arguments: &[Value]) -> Result<Value, FunctionFailure> {
        functions::call(name, arguments)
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
        Answer::ok(Arc::new(self.session(config)))
    }
}
