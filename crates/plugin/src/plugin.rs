//! An installed provider, with one process for each of its configurations.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use terrane_address::Mode;
use terrane_provider::{Answer, Function, FunctionFailure, Problem, Provider, Schema, Session};
use terrane_value::Value;

use crate::cache::{self, Description};
use crate::catalog::Catalog;
use crate::codec::{self, Outcome, attempt, encode};
use crate::connection::Connection;
use crate::messages::*;
use crate::session::{Configured, schema_of};
use crate::{Settings, document, lock};

/// Providers put it in their user agents, and some refuse old ones.
const TERRAFORM_VERSION: &str = "1.15.5";

/// Its processes end when it and its sessions are dropped.
pub struct Plugin {
    executable: PathBuf,
    settings: Settings,
    catalog: Arc<Catalog>,
    /// Validates, runs functions, and serves the first configuration.
    first: OnceLock<Outcome<Arc<Connection>>>,
    /// Whether the first process has heard all that it must before other calls.
    first_prepared: OnceLock<Outcome<()>>,
    first_configured: AtomicBool,
    configured: Mutex<Vec<Weak<Connection>>>,
}

impl Plugin {
    /// Starts no process if the schemas are cached.
    pub fn open(executable: &Path, settings: Settings) -> Result<Self, Problem> {
        let cached = settings.schema_cache.as_deref().and_then(cache::read);
        let (first, first_prepared) = (OnceLock::new(), OnceLock::new());
        let catalog = match cached.and_then(|description| Catalog::new(&description).ok()) {
            Some(catalog) => catalog,
            None => {
                let connection = Connection::start(executable, &settings)?;
                let catalog = describe(&connection, &settings)?;
                first.get_or_init(|| Ok(Arc::new(connection)));
                first_prepared.get_or_init(|| Ok(()));
                catalog
            }
        };
        Ok(Self {
            executable: executable.to_owned(),
            settings,
            catalog: Arc::new(catalog),
            first,
            first_prepared,
            first_configured: AtomicBool::new(false),
            configured: Mutex::default(),
        })
    }

    /// This provider's member of `provider_schemas` in `providers schema -json`.
    pub fn schema_document(&self) -> Result<String, Problem> {
        document::write(&self.catalog).map_err(|error| {
            let detail =
                format!("{} describes itself wrongly: {error}.", self.executable.display());
            Problem::error("Invalid provider schema", detail)
        })
    }

    fn start(&self) -> Outcome<Arc<Connection>> {
        Connection::start(&self.executable, &self.settings).map(Arc::new)
    }

    fn first(&self) -> Outcome<Arc<Connection>> {
        let first = self.first.get_or_init(|| self.start()).clone()?;
        self.first_prepared.get_or_init(|| self.prepare(&first)).clone().map(|()| first)
    }

    /// Some plugins set themselves up only when asked for their schemas.
    fn prepare(&self, connection: &Connection) -> Outcome<()> {
        if self.catalog.capabilities.get_provider_schema_optional {
            return Ok(());
        }
        connection.call("GetProviderSchema", &())
    }

    fn unconfigured(&self) -> Outcome<Arc<Connection>> {
        if !self.first_configured.swap(true, Ordering::Relaxed) {
            return self.first();
        }
        let connection = self.start()?;
        self.prepare(&connection).map(|()| connection)
    }
}

fn describe(connection: &Connection, settings: &Settings) -> Outcome<Catalog> {
    const METHOD: &str = "GetProviderSchema";
    let schemas = connection.call_if_offered(METHOD, &())?;
    let description = Description {
        protocol: connection.protocol()? as u32,
        schemas: schemas.ok_or_else(|| connection.bad_answer(METHOD, "it is no provider"))?,
        identities: connection
            .call_if_offered("GetResourceIdentitySchemas", &())?
            .unwrap_or_default(),
    };
    let catalog = Catalog::new(&description)
        .map_err(|error| connection.bad_answer(METHOD, &error.to_string()))?;
    if let Some(path) = &settings.schema_cache {
        // Without the cache the next run is only slower.
        cache::write(path, &description).ok();
    }
    Ok(catalog)
}

fn verdict(call: impl FnOnce() -> Outcome<Vec<Diagnostic>>) -> Vec<Problem> {
    call().map_or_else(|problem| vec![problem], codec::problems)
}

impl Provider for Plugin {
    fn config_schema(&self) -> Arc<Schema> {
        self.catalog.config.clone()
    }

    fn meta_schema(&self) -> Option<Arc<Schema>> {
        self.catalog.meta.clone()
    }

    fn schema(&self, mode: Mode, type_name: &str) -> Option<Arc<Schema>> {
        self.catalog.schema(mode, type_name).cloned()
    }

    fn type_names(&self, mode: Mode) -> Vec<String> {
        self.catalog.types(mode).keys().cloned().collect()
    }

    fn validate_config(&self, config: &Value) -> Vec<Problem> {
        verdict(|| {
            let request =
                ValidateProviderRequest { config: encode(config, self.catalog.config.block.ty())? };
            Ok(self
                .first()?
                .call::<ValidateProviderResponse>("ValidateProviderConfig", &request)?
                .diagnostics)
        })
    }

    fn validate(&self, mode: Mode, type_name: &str, config: &Value) -> Vec<Problem> {
        let (method, capabilities) = match mode {
            Mode::Managed => ("ValidateResourceConfig", CAPABILITIES),
            Mode::Data => ("ValidateDataResourceConfig", None),
            Mode::Ephemeral => ("ValidateEphemeralResourceConfig", None),
        };
        verdict(|| {
            let config = encode(config, schema_of(&self.catalog, mode, type_name)?.block.ty())?;
            let request = ConfigRequest { type_name: type_name.into(), config, capabilities };
            Ok(self.first()?.call::<Verdict>(method, &request)?.diagnostics)
        })
    }

    fn configure(&self, config: &Value) -> Answer<Arc<dyn Session>> {
        attempt(|| {
            let request = ConfigureRequest {
                terraform_version: TERRAFORM_VERSION.into(),
                config: encode(config, self.catalog.config.block.ty())?,
                capabilities: CAPABILITIES,
            };
            let connection = self.unconfigured()?;
            lock(&self.configured).push(Arc::downgrade(&connection));
            let Verdict { diagnostics } = connection.call("ConfigureProvider", &request)?;
            let (catalog, substitutes) = (self.catalog.clone(), self.settings.substitutes.clone());
            let twin = self.settings.twin.as_ref().and_then(|twin| twin.configure(config).value);
            let session: Arc<dyn Session> =
                Arc::new(Configured { catalog, connection, substitutes, twin });
            Ok(codec::answer(diagnostics, Ok(session)))
        })
    }

    fn function(&self, name: &str) -> Option<Function> {
        self.catalog.function(name)
    }

    fn call(&self, name: &str, arguments: &[Value]) -> Result<Value, FunctionFailure> {
        let function =
            self.function(name).ok_or(format!("the provider has no function {name:?}"))?;
        let failure = |problem: Problem| FunctionFailure::from(problem.detail);
        let parameters = function.parameters.iter().chain(function.variadic.iter().cycle());
        let mut request = FunctionRequest { name: name.into(), arguments: Vec::new() };
        for (argument, parameter) in arguments.iter().zip(parameters) {
            request.arguments.extend(encode(argument, &parameter.ty).map_err(failure)?);
        }
        let response = self.first().and_then(|first| first.call("CallFunction", &request));
        match response.map_err(failure)? {
            FunctionResponse { error: Some(FunctionError { text, argument }), .. } => {
                let argument = argument.and_then(|index| usize::try_from(index).ok());
                Err(FunctionFailure {
                    argument: argument.filter(|&index| index < arguments.len()),
                    message: text,
                })
            }
            FunctionResponse { value, .. } => {
                codec::decode(value, &function.returns).map_err(failure)
            }
        }
    }

    fn warm_up(&self) {
        self.first.get_or_init(|| self.start());
    }

    fn stop(&self) {
        let live: Vec<_> = lock(&self.configured).iter().filter_map(Weak::upgrade).collect();
        live.iter().for_each(|connection| connection.stop());
    }
}
