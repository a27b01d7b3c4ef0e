//! The lifecycle of an ordinary resource: POST to its collection, then GET, PATCH and DELETE at its
//! name.

use serde_json::Value as Json;
use terrane_value::Value;

use super::{Context, Field, Incomplete, Lifecycle, wire};
use crate::attributes::Attributes;
use crate::error::{Error, Result, found};
use crate::names::{Pattern, escape};
use crate::operation::Api;

/// One of a type's own functions, called with the object concerned.
type Hook<T> = fn(&Rest, &Context, &Value) -> Result<T>;
type Reader = fn(&Rest, &Context, Value, &Json) -> Result<Option<Value>>;
type Importer = fn(&str, Value) -> Result<Value>;
/// Takes the prior object and the planned one.
type Updater = fn(&Rest, &Context, &Value, &Value) -> Result<()>;

pub struct Rest {
    api: &'static Api,
    name: Pattern,
    id_parameter: Option<&'static str>,
    steps: Vec<Step>,
    insert: Option<Hook<Value>>,
    after_create: Option<Hook<()>>,
    before_read: Option<Reader>,
    remove: Option<Hook<()>>,
    importer: Option<Importer>,
}

/// One request of an update, made when one of its fields has changed.
pub struct Step {
    /// Empty for all the fields that no other step names.
    fields: &'static [&'static str],
    request: Request,
}

enum Request {
    Patch,
    PatchWithMask,
    Post(&'static str),
    Custom(Updater),
}

impl Step {
    /// A PATCH with all its fields, and the current fingerprint if the type has one.
    pub fn patch() -> Self {
        Self { fields: &[], request: Request::Patch }
    }

    /// A PATCH with the changed fields, named in `updateMask`.
    pub fn patch_with_mask() -> Self {
        Self { fields: &[], request: Request::PatchWithMask }
    }

    /// A POST to the resource's URL followed by `suffix`.
    pub fn post(suffix: &'static str) -> Self {
        Self { fields: &[], request: Request::Post(suffix) }
    }

    pub fn custom(update: Updater) -> Self {
        Self { fields: &[], request: Request::Custom(update) }
    }

    pub fn of(self, fields: &'static [&'static str]) -> Self {
        Self { fields, ..self }
    }
}

/// Declaring.
impl Rest {
    /// `name` gives the URL, the id and the import forms.
    pub fn at(api: &'static Api, name: Pattern) -> Self {
        Self {
            api,
            name,
            id_parameter: None,
            steps: Vec::new(),
            insert: None,
            after_create: None,
            before_read: None,
            remove: None,
            importer: None,
        }
    }

    /// The query parameter that carries the last part of the name on creation.
    pub fn id_parameter(self, parameter: &'static str) -> Self {
        Self { id_parameter: Some(parameter), ..self }
    }

    /// Steps are taken in the order they are declared.
    pub fn update(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }

    /// Replaces the POST. It returns the object with the attributes of its name filled in.
    pub fn create_with(self, insert: Hook<Value>) -> Self {
        Self { insert: Some(insert), ..self }
    }

    pub fn after_create(self, finish: Hook<()>) -> Self {
        Self { after_create: Some(finish), ..self }
    }

    /// Sees Google's JSON first, and may set local fields. `None` means that the object is gone.
    pub fn before_read(self, reader: Reader) -> Self {
        Self { before_read: Some(reader), ..self }
    }

    pub fn delete_with(self, remove: Hook<()>) -> Self {
        Self { remove: Some(remove), ..self }
    }

    pub fn import_with(self, importer: Importer) -> Self {
        Self { importer: Some(importer), ..self }
    }
}

/// Requests, also for a type's own functions.
impl Rest {
    pub fn url(&self, object: &Value) -> Result<String> {
        Ok(self.api.url(&self.name.path(object)?))
    }

    pub fn collection_url(&self, object: &Value) -> Result<String> {
        Ok(self.api.url(&self.name.collection().path(object)?))
    }

    /// Every field of `object` that is sent and is not blank.
    pub fn body(context: &Context, object: &Value) -> Result<Json> {
        wire::encode(&context.root.children, object, None)
    }

    pub fn post(&self, context: &Context, object: &Value, suffix: &str, body: &Json) -> Result<()> {
        let answer = context.client.post(&(self.url(object)? + suffix), body)?;
        self.api.finish(&context.client, answer)
    }

    /// Changes the named fields from `prior` to `planned`.
    pub fn patch(
        &self,
        context: &Context,
        names: &[&str],
        prior: &Value,
        planned: &Value,
    ) -> Result<()> {
        let fields = context.root.children.iter().filter(|field| names.contains(&&*field.name));
        let (url, mut body) = (self.url(planned)?, wire::encode(fields, planned, Some(prior))?);
        if context.root.child("fingerprint").is_some() {
            body["fingerprint"] = context.client.get(&url)?["fingerprint"].take();
        }
        self.api.finish(&context.client, context.client.patch(&url, &body)?)
    }

    fn take(&self, step: &Step, context: &Context, prior: &Value, planned: &Value) -> Result<()> {
        let named = |step: &Step, field: &Field| step.fields.contains(&&*field.name);
        let fields = context.root.children.iter().filter(|field| match step.fields {
            [] => {
                field.is_sent()
                    && !field.immutable
                    && !self.steps.iter().any(|step| named(step, field))
            }
            _ => named(step, field),
        });
        let changed: Vec<_> = fields
            .clone()
            .filter(|field| {
                let new = planned.attr(&field.name);
                new.is_known() && !field.equivalent(prior.attr(&field.name), new)
            })
            .collect();
        if changed.is_empty() {
            return Ok(());
        }
        match step.request {
            Request::Patch => {
                let names: Vec<_> = fields.map(|field| &*field.name).collect();
                self.patch(context, &names, prior, planned)
            }
            Request::PatchWithMask => {
                let mask: Vec<_> = changed.iter().map(|field| field.wire.as_str()).collect();
                let url = format!("{}?updateMask={}", self.url(planned)?, escape(&mask.join(",")));
                let answer = context.client.patch(&url, &wire::encode(changed, planned, None)?)?;
                self.api.finish(&context.client, answer)
            }
            Request::Post(suffix) => {
                self.post(context, planned, suffix, &wire::encode(fields, planned, Some(prior))?)
            }
            Request::Custom(update) => update(self, context, prior, planned),
        }
    }

    fn start_creating(&self, context: &Context, object: &Value) -> Result<Json> {
        let mut url = self.collection_url(object)?;
        if let (Some(parameter), Some(id)) = (self.id_parameter, self.name.attributes().last()) {
            url += &format!("?{parameter}={}", escape(object.text(id)));
        }
        context.client.post(&url, &Self::body(context, object)?)
    }

    fn with_id(&self, object: &Value) -> Result<Value> {
        Ok(object.with_entry("id", self.name.name(object)?.into()))
    }

    fn read_back(&self, context: &Context, object: &Value) -> Result<Value> {
        let missing = || Error::new("Google accepted the change, but the object is not there.");
        self.read(context, object)?.ok_or_else(missing)
    }
}

impl Lifecycle for Rest {
    fn create(&self, context: &Context, planned: &Value) -> Result<Value, Incomplete> {
        let object = context.settings.locate(self.name, planned)?;
        let (object, operation) = match self.insert {
            Some(insert) => (insert(self, context, &object)?, None),
            None => (object.clone(), Some(self.start_creating(context, &object)?)),
        };
        let object = self.with_id(&object)?;
        let accepted = |error| Incomplete { object: Some(object.clone()), error };
        if let Some(operation) = operation {
            self.api.finish(&context.client, operation).map_err(|error| {
                // The name belongs to an object that we did not make, and must never delete.
                let taken =
                    error.status == Some(409) || error.has_reason("RESOURCE_ALREADY_EXISTS");
                if taken { error.into() } else { accepted(error) }
            })?;
        }
        self.after_create
            .map_or(Ok(()), |finish| finish(self, context, &object))
            .map_err(accepted)?;
        self.read_back(context, &object).map_err(accepted)
    }

    fn read(&self, context: &Context, current: &Value) -> Result<Option<Value>> {
        let mut object = context.settings.locate(self.name, current)?;
        let Some(json) = found(context.client.get(&self.url(&object)?))? else { return Ok(None) };
        if object.get("deletion_policy").is_some() && object.text("deletion_policy").is_empty() {
            object =
                object.with_entry("deletion_policy", context.settings.deletion_policy_or("DELETE"));
        }
        let object = match self.before_read {
            Some(reader) => reader(self, context, object, &json)?,
            None => Some(object),
        };
        object.map(|object| context.decode(&json, &object)).transpose()
    }

    fn update(&self, context: &Context, prior: &Value, planned: &Value) -> Result<Value> {
        let planned = context.settings.locate(self.name, planned)?;
        for step in &self.steps {
            self.take(step, context, prior, &planned)?;
        }
        self.read_back(context, &planned)
    }

    fn delete(&self, context: &Context, prior: &Value) -> Result<()> {
        let guarded = |guard, lifted| {
            Err(Error::new(format!("Its {guard} forbids that. Apply {guard} = {lifted} first.")))
        };
        match prior.text("deletion_policy") {
            "PREVENT" => return guarded("deletion_policy", "\"DELETE\""),
            "ABANDON" => return Ok(()),
            _ if prior.flag("deletion_protection") => {
                return guarded("deletion_protection", "false");
            }
            _ => {}
        }
        let object = context.settings.locate(self.name, prior)?;
        let removed = match self.remove {
            Some(remove) => remove(self, context, &object),
            None => {
                let answer = context.client.delete(&self.url(&object)?);
                answer.and_then(|answer| self.api.finish(&context.client, answer))
            }
        };
        found(removed).map(drop)
    }

    fn import(&self, context: &Context, id: &str, blank: Value) -> Result<Value> {
        let object = match self.importer {
            Some(importer) => importer(id, blank)?,
            None => self.name.parse_into(id, &blank)?,
        };
        self.with_id(&context.settings.locate(self.name, &object)?)
    }
}
