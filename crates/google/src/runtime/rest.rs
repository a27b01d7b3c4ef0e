//! The lifecycle of an ordinary resource: POST to its collection, then GET, PATCH and DELETE at its
//! name.

use std::time::Duration;

use serde_json::Value as Json;
use terrane_value::Value;

use super::step::with_fingerprint;
use super::{Context, Incomplete, Lifecycle, Step, wire};
use crate::attributes::Attributes;
use crate::client::CONSISTENCY_PATIENCE;
use crate::error::{Error, Result, found};
use crate::names::{Pattern, escape};
use crate::operation::Api;

/// One of a type's own functions, called with the object concerned.
type Hook<T> = fn(&Rest, &Context, &Value) -> Result<T>;
type Reader = fn(&Rest, &Context, Value, &Json) -> Result<Option<Value>>;
type Importer = fn(&str, Value) -> Result<Value>;
/// Takes the object and the body made of it.
type Encoder = fn(&Context, &Value, Json) -> Result<Json>;
/// Takes the object and what the finished creation gave.
type Namer = fn(&Value, &Json) -> Value;

pub struct Rest {
    pub api: &'static Api,
    pub name: Pattern,
    id: Option<Pattern>,
    import_forms: &'static [Pattern],
    collection: Option<Pattern>,
    id_parameter: Option<&'static str>,
    created_by_put: bool,
    namer: Option<Namer>,
    pub(super) wrapper: Option<&'static str>,
    pub(super) steps: Vec<Step>,
    encoder: Option<Encoder>,
    insert: Option<Hook<Value>>,
    after_create: Option<Hook<()>>,
    fetch: Option<Hook<Json>>,
    always_found: bool,
    deletion_policy: Option<&'static str>,
    before_read: Option<Reader>,
    remove: Option<Hook<()>>,
    importer: Option<Importer>,
}

/// Declaring.
impl Rest {
    /// `name` gives the URL, the id and the import forms.
    pub fn at(api: &'static Api, name: Pattern) -> Self {
        Self {
            api,
            name,
            id: None,
            import_forms: &[],
            collection: None,
            id_parameter: None,
            created_by_put: false,
            namer: None,
            wrapper: None,
            encoder: None,
            steps: Vec::new(),
            insert: None,
            after_create: None,
            fetch: None,
            always_found: false,
            deletion_policy: None,
            before_read: None,
            remove: None,
            importer: None,
        }
    }

    /// The query parameter that carries the last part of the name on creation.
    pub fn id_parameter(self, parameter: &'static str) -> Self {
        Self { id_parameter: Some(parameter), ..self }
    }

    /// The state's id, when it is not the name.
    pub fn id(self, id: Pattern) -> Self {
        Self { id: Some(id), ..self }
    }

    /// Whole forms of an import id, tried before those that follow from the name.
    pub fn import_forms(self, import_forms: &'static [Pattern]) -> Self {
        Self { import_forms, ..self }
    }

    /// Where objects are created, when that is not the name without its last part.
    pub fn collection(self, collection: Pattern) -> Self {
        Self { collection: Some(collection), ..self }
    }

    /// Objects are created by a PUT to their name.
    pub fn created_by_put(self) -> Self {
        Self { created_by_put: true, ..self }
    }

    /// Google chooses the name. `namer` fills in its attributes from what [`Api::wait`] gave.
    pub fn named_by_google(self, namer: Namer) -> Self {
        Self { namer: Some(namer), ..self }
    }

    /// A masked PATCH has the object under this member of its body, and the mask beside it.
    pub fn patch_wrapper(self, wrapper: &'static str) -> Self {
        Self { wrapper: Some(wrapper), ..self }
    }

    /// Rewrites the body of each create, PATCH and PUT.
    pub fn before_send(self, encoder: Encoder) -> Self {
        Self { encoder: Some(encoder), ..self }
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

    /// Replaces the GET. A 404 means that the object is gone.
    pub fn fetch_with(self, fetch: Hook<Json>) -> Self {
        Self { fetch: Some(fetch), ..self }
    }

    /// The embedded cloud finds such an object whether or not it was made, so a load always makes it.
    pub fn always_found(self) -> Self {
        Self { always_found: true, ..self }
    }

    /// What a read gives an object that has no deletion policy, when that is not `DELETE`.
    pub fn deletion_policy(self, fallback: &'static str) -> Self {
        Self { deletion_policy: Some(fallback), ..self }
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
        Ok(self.api.url(&self.collection.unwrap_or(self.name.collection()).path(object)?))
    }

    /// Every field of `object` that is sent and is not blank.
    pub fn body(context: &Context, object: &Value) -> Result<Json> {
        match context.loading {
            true => wire::encode_whole(context.root, object),
            false => wire::encode(&context.root.children, object, None),
        }
    }

    /// `body` as the type's `before_send` leaves it.
    pub fn prepared(&self, context: &Context, object: &Value, body: Json) -> Result<Json> {
        match self.encoder {
            Some(encode) => encode(context, object, body),
            None => Ok(body),
        }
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
        let body = self.prepared(context, planned, wire::encode(fields, planned, Some(prior))?)?;
        let url = self.url(planned)?;
        let answer = context.client.patch(&url, &with_fingerprint(context, &url, body)?)?;
        self.api.finish(&context.client, answer)
    }

    /// Sends the request that creates an object, and gives Google's first answer.
    pub fn start_creating(&self, context: &Context, object: &Value) -> Result<Json> {
        let body = self.prepared(context, object, Self::body(context, object)?)?;
        if self.created_by_put {
            return context.client.put(&self.url(object)?, &body);
        }
        let mut url = self.collection_url(object)?;
        if let (Some(parameter), Some(id)) = (self.id_parameter, self.name.attributes().last()) {
            url += &format!("?{parameter}={}", escape(object.text(id)));
        }
        context.client.post(&url, &body)
    }

    /// Some of the official provider's types keep their location only in their id.
    fn locate(&self, context: &Context, object: &Value) -> Result<Value> {
        context.settings.locate(self.name, &self.id.unwrap_or(self.name).complete(object))
    }

    fn with_id(&self, object: &Value) -> Result<Value> {
        Ok(object.with_entry("id", self.id.unwrap_or(self.name).name(object)?.into()))
    }

    /// Google may take a while to show what it has just made.
    fn read_back(&self, context: &Context, object: &Value) -> Result<Value> {
        let mut back_off =
            context.client.back_off(Duration::from_millis(100), CONSISTENCY_PATIENCE);
        loop {
            match self.read(context, object)? {
                Some(object) => return Ok(object),
                None if back_off.pause() => {}
                None => {
                    return Err(Error::new(
                        "Google accepted the change, but the object is not there.",
                    ));
                }
            }
        }
    }

    fn get(&self, context: &Context, object: &Value) -> Result<Json> {
        match self.fetch {
            Some(fetch) => fetch(self, context, object),
            None => context.client.get(&self.url(object)?),
        }
    }

    fn observe(&self, context: &Context, mut object: Value, json: &Json) -> Result<Option<Value>> {
        if let Some(fallback) = self.deletion_policy
            && object.text("deletion_policy").is_empty()
        {
            object =
                object.with_entry("deletion_policy", context.settings.deletion_policy_or(fallback));
        }
        let object = with_deletion_policy(context, object);
        let object = match self.before_read {
            Some(reader) => reader(self, context, object, json)?,
            None => Some(object),
        };
        object.map(|object| context.decode(json, &object)).transpose()
    }
}

/// Gives an imported object, or one of an older state, the default deletion policy.
pub fn with_deletion_policy(context: &Context, object: Value) -> Value {
    let has_default =
        context.root.child("deletion_policy").is_some_and(|field| field.shape.computed);
    match has_default && object.text("deletion_policy").is_empty() {
        true => object.with_entry("deletion_policy", context.settings.deletion_policy_or("DELETE")),
        false => object,
    }
}

/// False for an object that is to be abandoned, and an error for one that is protected.
pub fn may_delete(object: &Value) -> Result<bool> {
    let guarded = |guard, lifted| {
        Err(Error::new(format!("Its {guard} forbids that. Apply {guard} = {lifted} first.")))
    };
    match object.text("deletion_policy") {
        "PREVENT" => guarded("deletion_policy", "\"DELETE\""),
        "ABANDON" => Ok(false),
        _ if object.flag("deletion_protection") => guarded("deletion_protection", "false"),
        _ => Ok(true),
    }
}

impl Lifecycle for Rest {
    fn create(&self, context: &Context, planned: &Value) -> Result<Value, Incomplete> {
        let object = self.locate(context, planned)?;
        let (object, operation) = match (self.insert, self.namer) {
            (Some(insert), _) => (insert(self, context, &object)?, None),
            (None, Some(namer)) => {
                let answer = self.start_creating(context, &object)?;
                (namer(&object, &(self.api.wait)(self.api, &context.client, answer)?), None)
            }
            (None, None) => (object.clone(), Some(self.start_creating(context, &object)?)),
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
        let object = self.locate(context, current)?;
        let Some(json) = found(self.get(context, &object))? else { return Ok(None) };
        self.observe(context, object, &json)
    }

    fn is_always_found(&self) -> bool {
        self.always_found
    }

    fn look_up(&self, context: &Context, object: &Value) -> Result<Value> {
        let object = self.with_id(&context.settings.locate(self.name, object)?)?;
        let json = self.get(context, &object)?;
        self.observe(context, object, &json)?.ok_or_else(|| Error::absent("The object is deleted."))
    }

    fn update(&self, context: &Context, prior: &Value, planned: &Value) -> Result<Value> {
        let planned = self.locate(context, planned)?;
        for step in &self.steps {
            step.take(self, context, prior, &planned)?;
        }
        self.read_back(context, &planned)
    }

    fn delete(&self, context: &Context, prior: &Value) -> Result<()> {
        if !may_delete(prior)? {
            return Ok(());
        }
        let object = self.locate(context, prior)?;
        let removed = match self.remove {
            Some(remove) => remove(self, context, &object),
            None => {
                let answer = context.client.delete(&self.url(&object)?);
                answer.and_then(|answer| self.api.finish(&context.client, answer))
            }
        };
        found(removed).map(drop)
    }

    fn import_id(&self, context: &Context, planned: &Value) -> Result<String> {
        let object = self.locate(context, planned)?;
        let url = self.url(&object)?;
        // A type's own importer may take any one of these.
        let mut forms =
            [self.name].into_iter().chain(self.id).filter_map(|it| it.name(&object).ok());
        let leads_back = |id: &String| {
            let imported = self.import(context, id, context.root.blank_object());
            imported.and_then(|imported| self.url(&imported)).is_ok_and(|found| found == url)
        };
        forms.find(leads_back).ok_or_else(|| Error::new("No id is known to import it."))
    }

    fn is_named_on_creation(&self, context: &Context, planned: &Value) -> bool {
        self.locate(context, planned).and_then(|object| self.url(&object)).is_err()
    }

    fn import(&self, context: &Context, id: &str, blank: Value) -> Result<Value> {
        let object = match self.importer {
            Some(importer) => importer(id, blank)?,
            None => {
                let form = self.import_forms.iter().find(|form| form.parse_full(id).is_some());
                form.unwrap_or(&self.name).parse_into(id, &blank)?
            }
        };
        self.with_id(&context.settings.locate(self.name, &object)?)
    }
}
