//! The engine's side of each conversation with a provider, for the objects of one block.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::{Arc, Mutex, OnceLock};

use terrane_address::{ConfigResource, ObjectAddress, ProviderConfig, ResourceInstance};
use terrane_config::graph::Part;
use terrane_hcl::{Diagnostic, Diagnostics, Span};
use terrane_plan::{Activity, id_of};
use terrane_provider::{Answer, Call, Foreign, Problem, Remote, Schema, Session, Stored};
use terrane_state::{Attributes, Identity, Object};
use terrane_value::{Marks, Value, conforms, json};

use crate::body::Bound;
use crate::identity::{as_stored, from_newer_provider};
use crate::lock;
use crate::redact::redact;
use crate::resource::Prepared;
use crate::run::{Outcome, Run};

type SessionSlot = Arc<OnceLock<Outcome<Arc<dyn Session>>>>;

/// An apply reuses the plan's sessions, unless their configuration has since become known.
#[derive(Default)]
pub struct Sessions(Mutex<HashMap<(ProviderConfig, Value), SessionSlot>>);

pub struct Driver<'a> {
    pub run: &'a Run<'a>,
    pub provider: ProviderConfig,
    pub schema: Arc<Schema>,
    /// Absent for objects whose block is gone.
    pub prepared: Option<Prepared<'a>>,
    session: OnceLock<Outcome<Arc<dyn Session>>>,
    meta: OnceLock<Outcome<Option<Value>>>,
}

/// A stored object in the provider's current schema.
#[derive(Clone)]
pub struct Loaded {
    /// With its sensitive marks.
    pub value: Value,
    pub private: Arc<[u8]>,
    pub identity: Option<Identity>,
}

impl Loaded {
    pub fn new(value: Value) -> Self {
        Self { value, private: Arc::default(), identity: None }
    }
}

impl<'a> Driver<'a> {
    pub fn declared(run: &'a Run<'a>, prepared: Prepared<'a>) -> Self {
        let (provider, schema) = (prepared.block.provider.clone(), prepared.schema.clone());
        let (session, meta) = Default::default();
        Self { run, provider, schema, prepared: Some(prepared), session, meta }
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
        Ok(Self::bare(run, stored, &block.resource).map_err(|error| error.with_address(block))?)
    }

    /// Goes by the schema alone, whether or not there is a block.
    pub fn bare(
        run: &'a Run<'a>,
        provider: &ProviderConfig,
        resource: &terrane_address::Resource,
    ) -> Result<Self, Diagnostic> {
        let (schema, provider) = (run.engine.schema(&provider.source, resource)?, provider.clone());
        let (session, meta) = Default::default();
        Ok(Self { run, provider, schema, prepared: None, session, meta })
    }

    /// Configures the provider on first use.
    pub fn session(&self) -> Outcome<&Arc<dyn Session>> {
        let open =
            || self.run.engine.session_on_trial(&self.provider, &self.schema, || self.open());
        self.session.get_or_init(open).as_ref().map_err(Diagnostics::clone)
    }

    pub fn call<'c>(&'c self, address: &'c ResourceInstance) -> Outcome<Call<'c>> {
        Ok(Call { address, meta: self.meta()? })
    }

    /// What the block's module says to the provider in `provider_meta`.
    pub fn meta(&self) -> Outcome<Option<&Value>> {
        let evaluate = || {
            let Some(Prepared { module, .. }) = self.prepared else { return Ok(None) };
            let source = &self.provider.source;
            let Some(meta) = module.provider_metas.iter().find(|meta| meta.source == *source)
            else {
                return Ok(None);
            };
            let schema = self.run.engine.provider(source)?.meta_schema().ok_or_else(|| {
                let summary = format!("Provider {source} doesn't support provider_meta");
                Diagnostic::error(summary, "Remove this block.").at(meta.header)
            })?;
            let scope = self.run.scope(module, None, Part::Enter);
            Ok(Some(Bound::new(&meta.body, &schema.block)?.evaluate(&scope)?.unmarked_deep()))
        };
        self.meta.get_or_init(evaluate).as_ref().map(Option::as_ref).map_err(Diagnostics::clone)
    }

    fn open(&self) -> Outcome<Arc<dyn Session>> {
        let run = self.run;
        let provider = run.engine.provider(&self.provider.source)?;
        let schema = provider.config_schema();
        let block = run.config.provider_block(&self.provider);
        let written = block.and_then(|(module, index)| {
            run.frames(module.id).first()?.providers[index].get().cloned()
        });
        let marked = written.unwrap_or_else(|| schema.block.empty_value());
        let config = marked.unmarked_deep();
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
            let Answer { value, mut problems } = provider.configure(&config);
            redact(&mut problems, &schema.block, &marked);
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

    /// An answer about `object`, whose secrets its problems then do not quote.
    pub fn redacted<T>(&self, mut answer: Answer<T>, object: &Value) -> Answer<T> {
        redact(&mut answer.problems, &self.schema.block, object);
        answer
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
        let complaints = match conforms(value.ty(), self.schema.block.ty()) {
            true => self.kept_secrets(value),
            false => vec!["the object does not fit its schema".into()],
        };
        if complaints.is_empty() {
            Ok(())
        } else {
            Err(self.bug("Provider produced invalid object", address, &complaints))
        }
    }

    /// Complaints about write-only attributes, which are null in whatever a provider gives back.
    pub fn kept_secrets(&self, value: &Value) -> Vec<String> {
        let paths = self.schema.block.write_only_paths(value);
        paths.iter().map(|path| format!("{path} is write-only, but has a value")).collect()
    }

    pub fn remote(&self, loaded: &Loaded) -> Remote {
        let identity = self.identity_value(loaded.identity.as_ref());
        Remote { value: loaded.value.unmarked_deep(), private: loaded.private.clone(), identity }
    }

    /// A provider's answer, marked like `model`.
    pub fn loaded(&self, Remote { value, private, identity }: Remote, model: &Value) -> Loaded {
        let identity = self.encode_identity(identity.as_ref());
        Loaded { value: self.marked_like(&value, model), private, identity }
    }

    /// Marks `value` where the schema is sensitive, and where `model` is.
    pub fn marked_like(&self, value: &Value, model: &Value) -> Value {
        self.schema.block.mark_sensitive(
            &value.with_marks_at(Marks::SENSITIVE, &model.paths_marked(Marks::SENSITIVE)),
        )
    }

    pub fn upgrade(&self, address: &ResourceInstance, object: &Object) -> Outcome<Loaded> {
        let (version, known) = (object.schema_version, self.schema.version);
        if version > known {
            return Err(from_newer_provider(address, "schema", version, known).into());
        }
        let value = self.accept(
            self.session()?.upgrade(self.call(address)?, version, stored(object)),
            address,
        )?;
        self.conforming(&value, address)?;
        Ok(Loaded {
            value: self.marked_as_stored(&value, object),
            private: object.private.clone(),
            identity: self.upgrade_identity(address, object.identity.as_ref())?,
        })
    }

    /// Takes over an object that was stored as `type_name`, maybe by another provider.
    pub fn convert(
        &self,
        address: &ResourceInstance,
        type_name: &str,
        object: &Object,
    ) -> Outcome<Loaded> {
        let source = Foreign {
            provider: &object.provider.source,
            type_name,
            version: object.schema_version,
            stored: stored(object),
            private: &object.private,
            identity: object.identity.as_ref().map(as_stored),
        };
        let converted =
            self.accept(self.session()?.convert(self.call(address)?, source), address)?;
        self.conforming(&converted.value, address)?;
        if converted.value.is_null() || !converted.value.is_wholly_known() {
            let complaint = "the moved object is null or not known".into();
            return Err(self.bug("Provider produced invalid object", address, &[complaint]));
        }
        Ok(self.loaded(converted, &self.null()))
    }

    /// Reads an object without calling the provider. One that needs an upgrade is unknown.
    pub fn decode(&self, object: &Object) -> Value {
        let decoded = match &object.attributes {
            Attributes::Json(text) if object.schema_version == self.schema.version => {
                json::decode_dropping_extras(text, self.schema.block.ty()).ok()
            }
            _ => None,
        };
        decoded.map_or_else(Value::dynamic, |value| self.marked_as_stored(&value, object))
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
            let read = self.session()?.read(self.call(instance)?, &self.remote(loaded));
            let mut read = self.accept(self.redacted(read, &loaded.value), instance)?;
            self.conforming(&read.value, instance)?;
            read.value = self.schema.block.with_empty_blocks(&read.value.unknown_as_null());
            let mut now = self.loaded(read, &loaded.value);
            now.identity = now.identity.or_else(|| loaded.identity.clone());
            Ok(Some(now).filter(|now| !now.value.is_null()))
        };
        self.run.observe(address, Activity::Refresh, id_of(&loaded.value), read, |now| {
            Some(&now.as_ref()?.value)
        })
    }

    pub fn read_data(&self, address: &ResourceInstance, config: &Value) -> Outcome<Loaded> {
        let read = || {
            let read = self.session()?.read_data(self.call(address)?, &config.unmarked_deep());
            let value = self.accept(self.redacted(read, config), address)?;
            self.conforming(&value, address)?;
            if value.is_null() || !value.is_wholly_known() {
                return Err(self.bug(
                    "Provider produced invalid object",
                    address,
                    &["the result is null or not known".into()],
                ));
            }
            Ok(self.loaded(Remote::new(value), config))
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
            identity: loaded.identity.clone(),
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

fn stored(object: &Object) -> Stored<'_> {
    match &object.attributes {
        Attributes::Json(text) => Stored::Json(text),
        Attributes::Flat(map) => Stored::Flat(map),
    }
}

pub fn unpinned(problems: Vec<Problem>, address: &dyn Display) -> Diagnostics {
    let plain = |problem: Problem| {
        Diagnostic::new(problem.severity, problem.summary, problem.detail).with_address(address)
    };
    problems.into_iter().map(plain).collect()
}
