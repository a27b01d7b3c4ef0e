//! The engine's side of each conversation with a provider, for the objects of one block.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::{Arc, Mutex, OnceLock};

use terrane_address::{ConfigResource, ObjectAddress, ProviderConfig, ResourceInstance};
use terrane_config::graph::Part;
use terrane_hcl::{Diagnostic, Diagnostics, Span};
use terrane_plan::{Activity, id_of};
use terrane_provider::{Answer, Call, Problem, Remote, Schema, Session, Stored};
use terrane_state::{Attributes, Object};
use terrane_value::{Marks, Value, conforms, json};

use crate::body::Bound;
use crate::lock;
use crate::resource::Prepared;
use crate::run::{Outcome, Run};

type SessionSlot = Arc<OnceLock<Outcome<Arc<dyn Session>>>>;

/// An apply reuses the plan's sessions, unless their configuration has since become known.
#[derive(Default)]
pub struct Sessions(Mutex<HashMap<(ProviderConfig, Value), SessionSlot>>);

pub struct Driver<'a> {
    run: &'a Run<'a>,
    pub provider: ProviderConfig,
    pub schema: Arc<Schema>,
    /// Absent for objects whose block is gone.
    pub prepared: Option<Prepared<'a>>,
    session: OnceLock<Outcome<Arc<dyn Session>>>,
}

/// A stored object in the provider's current schema.
#[derive(Clone)]
pub struct Loaded {
    /// With its sensitive marks.
    pub value: Value,
    pub private: Arc<[u8]>,
}

impl Loaded {
    pub fn new(value: Value) -> Self {
        Self { value, private: Arc::default() }
    }

    pub fn remote(&self) -> Remote {
        Remote { value: self.value.unmarked_deep(), private: self.private.clone() }
    }
}

impl<'a> Driver<'a> {
    pub fn declared(run: &'a Run<'a>, prepared: Prepared<'a>) -> Self {
        let (provider, schema) = (prepared.block.provider.clone(), prepared.schema.clone());
        Self { run, provider, schema, prepared: Some(prepared), session: OnceLock::new() }
    }

    /// Uses the block if there still is one, and otherwise the provider that the state names.
    pub fn new(run: &'a Run<'a>, block: &ConfigResource, stored: &ProviderConfig) -> Outcome<Self> {
        if let Some(node) = run.engine.graph.find(run.config, block) {
            return Ok(Self::declared(run, run.engine.prepared(node)?));
        }
        if !stored.is_root_default() && run.config.provider_block(stored).is_none() {
            let detail = format!(
                "{block} is in the state and was made with {stored}, which is no longer configured. \
                 Put that provider block back until the objects are destroyed."
            );
            return Err(Diagnostic::error("Provider configuration not present", detail).into());
        }
        let schema = run
            .engine
            .schema(&stored.source, &block.resource)
            .map_err(|error| error.with_address(block))?;
        Ok(Self { run, provider: stored.clone(), schema, prepared: None, session: OnceLock::new() })
    }

    /// Configures the provider on first use.
    pub fn session(&self) -> Outcome<&dyn Session> {
        self.session.get_or_init(|| self.open()).as_deref().map_err(Diagnostics::clone)
    }

    fn open(&self) -> Outcome<Arc<dyn Session>> {
        let run = self.run;
        let provider = run.engine.provider(&self.provider.source)?;
        let schema = provider.config_schema();
        let block = run.config.provider_block(&self.provider);
        let written = block.and_then(|(module, index)| {
            run.frames(module.id).first()?.providers[index].get().cloned()
        });
        let config = written.unwrap_or_else(|| schema.block.empty_value());
        let slot = lock(&run.engine.sessions.0)
            .entry((self.provider.clone(), config.clone()))
            .or_default()
            .clone();
        let configure = || {
            let body = block
                .map(|(module, index)| Bound::new(&module.providers[index].body, &schema.block))
                .transpose()?;
            let missing = schema
                .block
                .attributes()
                .iter()
                .find(|attribute| attribute.required)
                .filter(|_| body.is_none());
            if let Some(attribute) = missing {
                let detail = format!(
                    "{} needs a provider block that sets {:?}.",
                    self.provider, attribute.name
                );
                return Err(Diagnostic::error("Invalid provider configuration", detail).into());
            }
            let Answer { value, problems } = provider.configure(&config);
            run.settle(match body {
                Some(body) => body.pin(problems, &self.provider),
                None => unpinned(problems, &self.provider),
            })?;
            value.ok_or_else(|| self.bug("Provider gave no answer", &self.provider, &[]))
        };
        slot.get_or_init(configure).clone()
    }

    pub fn pin(&self, problems: Vec<Problem>, address: &dyn Display) -> Diagnostics {
        match self.prepared {
            Some(prepared) => prepared.pin(problems, address),
            None => unpinned(problems, address),
        }
    }

    pub fn accept<T>(&self, answer: Answer<T>, address: &ResourceInstance) -> Outcome<T> {
        self.run.settle(self.pin(answer.problems, address))?;
        answer.value.ok_or_else(|| self.bug("Provider gave no answer", address, &[]))
    }

    pub fn bug(&self, summary: &str, address: &dyn Display, complaints: &[String]) -> Diagnostics {
        let mut detail = format!("This is a bug in the provider {}.", self.provider.source.short());
        complaints.iter().for_each(|complaint| detail += &format!("\n  {complaint}"));
        Diagnostic::error(summary, detail).at_opt(self.header()).with_address(address).into()
    }

    pub fn header(&self) -> Option<Span> {
        self.prepared.map(|prepared| prepared.block.header)
    }

    pub fn null(&self) -> Value {
        Value::null(self.schema.block.ty().clone())
    }

    pub fn conforming(&self, value: &Value, address: &ResourceInstance) -> Outcome {
        if conforms(value.ty(), self.schema.block.ty()) {
            return Ok(());
        }
        Err(self.bug(
            "Provider produced invalid object",
            address,
            &["the object does not fit its schema".into()],
        ))
    }

    /// Marks `value` where the schema is sensitive, and where `model` is.
    pub fn marked_like(&self, value: &Value, model: &Value) -> Value {
        self.schema.block.mark_sensitive(
            &value.with_marks_at(Marks::SENSITIVE, &model.paths_marked(Marks::SENSITIVE)),
        )
    }

    pub fn upgrade(&self, address: &ResourceInstance, object: &Object) -> Outcome<Loaded> {
        if object.schema_version > self.schema.version {
            let detail = format!(
                "The state holds {address} in schema version {}, but the provider knows only version {}. \
                 Use a newer release of the provider.",
                object.schema_version, self.schema.version
            );
            return Err(Diagnostic::error(
                "Resource instance managed by newer provider version",
                detail,
            )
            .into());
        }
        let stored = match &object.attributes {
            Attributes::Json(text) => Stored::Json(text),
            Attributes::Flat(map) => Stored::Flat(map),
        };
        let value = self.accept(
            self.session()?.upgrade(Call { address }, object.schema_version, stored),
            address,
        )?;
        self.conforming(&value, address)?;
        Ok(Loaded { value: self.marked_as_stored(&value, object), private: object.private.clone() })
    }

    /// Reads an object that needs no upgrade, without calling the provider.
    pub fn decode(&self, object: &Object) -> Option<Value> {
        let Attributes::Json(text) = &object.attributes else { return None };
        Some(self.marked_as_stored(
            &json::decode_dropping_extras(text, self.schema.block.ty()).ok()?,
            object,
        ))
    }

    fn marked_as_stored(&self, value: &Value, object: &Object) -> Value {
        self.schema
            .block
            .mark_sensitive(&value.with_marks_at(Marks::SENSITIVE, &object.sensitive_paths))
    }

    /// `None` when the object is gone.
    pub fn refresh(&self, address: &ObjectAddress, loaded: &Loaded) -> Outcome<Option<Loaded>> {
        let instance = &address.instance;
        let read = || {
            let Remote { value, private } = self.accept(
                self.session()?.read(Call { address: instance }, &loaded.remote()),
                instance,
            )?;
            self.conforming(&value, instance)?;
            Ok((!value.is_null()).then(|| Loaded {
                value: self.marked_like(&value.unknown_as_null(), &loaded.value),
                private,
            }))
        };
        self.run.observe(address, Activity::Refresh, id_of(&loaded.value), read, |now| {
            Some(&now.as_ref()?.value)
        })
    }

    pub fn read_data(&self, address: &ResourceInstance, config: &Value) -> Outcome<Loaded> {
        let read = || {
            let value = self.accept(
                self.session()?.read_data(Call { address }, &config.unmarked_deep()),
                address,
            )?;
            self.conforming(&value, address)?;
            if value.is_null() || !value.is_wholly_known() {
                return Err(self.bug(
                    "Provider produced invalid object",
                    address,
                    &["the result is null or not known".into()],
                ));
            }
            Ok(Loaded { value: self.marked_like(&value, config), private: Arc::default() })
        };
        self.run.observe(&address.current(), Activity::Read, None, read, |read| Some(&read.value))
    }

    /// The form in which the state keeps an object, with the block's present dependencies.
    pub fn encode(&self, address: &ResourceInstance, loaded: &Loaded) -> Outcome<Object> {
        let text = json::encode(&loaded.value, self.schema.block.ty()).map_err(|error| {
            let detail = format!("The state cannot hold this object: {}.", error.message);
            Diagnostic::error("Failed to encode resource", detail)
                .at_opt(self.header())
                .with_address(address)
        })?;
        Ok(Object {
            provider: self.provider.clone(),
            schema_version: self.schema.version,
            attributes: Attributes::Json(text.into()),
            sensitive_paths: loaded.value.paths_marked(Marks::SENSITIVE),
            identity: None,
            private: loaded.private.clone(),
            dependencies: self
                .prepared
                .map(|prepared| prepared.dependencies.clone())
                .unwrap_or_default(),
            create_before_destroy: self.prepared.is_some_and(|prepared| prepared.creates_first),
            tainted: false,
        })
    }
}

impl Run<'_> {
    /// The node that must be evaluated before a provider configuration is used.
    pub fn provider_node(&self, address: &ProviderConfig) -> Option<usize> {
        let (module, index) = self.config.provider_block(address)?;
        Some(self.engine.graph.id(module, Part::Provider(index)))
    }
}

pub fn unpinned(problems: Vec<Problem>, address: &dyn Display) -> Diagnostics {
    let plain = |problem: Problem| {
        Diagnostic::new(problem.severity, problem.summary, problem.detail).with_address(address)
    };
    problems.into_iter().map(plain).collect()
}
