//! The vocabulary in which a service declares itself.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{Method as Verb, Request, Response};
use serde_json::Value;

use crate::call::{Call, Project};
pub use crate::draft::Draft;
use crate::fields::text;
use crate::names::{last_segment, relative};
use crate::refusal::{Envelope, Refusal, Result};
use crate::schema::Field;
use crate::store::{self, Index, Record, Tx, View};
use crate::table;

/// One of Google's APIs: the conventions that all its kinds share.
pub struct Api {
    pub host: &'static str,
    /// The API's part of the table of schemas, when that is not named as its host is.
    pub schemas: &'static str,
    /// The package of its protocol buffers, without the version: `google.cloud.kms`.
    pub package: &'static str,
    /// Whether a project must have enabled the API.
    pub must_be_enabled: bool,
    /// Whether an id may hold a slash, which stays written as `%2F`.
    pub slashes_in_ids: bool,
    /// The path before a resource name, one for each version.
    pub roots: &'static [&'static str],
    pub kinds: &'static [&'static Kind],
    pub envelope: Envelope,
    /// Whether a body's unknown fields are dropped instead of refused.
    pub ignores_unknown_fields: bool,
    /// Whether the API names projects by number.
    pub numbers_projects: bool,
    /// What precedes `projects/` in a link to one of the API's objects.
    pub link_prefix: &'static str,
    pub paging: Paging,
    pub etag: fn(u64) -> String,
    /// Runs before any request that names the project, to make what the API gives every project.
    pub prepare: fn(&Tx, &Project) -> Result<()>,
    /// The id or number of the project of a request whose URL names none.
    pub project_of: fn(&View, &Call) -> Result<Option<String>>,
    /// Answers the requests that do not fit the declared methods, and gives `None` for the rest.
    pub transfer: Transfer,
    /// Adds the fields that the API gives to each new object.
    pub stamp: fn(&View, &mut Draft),
    /// The reply to a change: the object, or an operation.
    pub answer: fn(&Tx, &Call, Change, Record) -> Result<Value>,
    /// Turns a stored form into that of the version under the given root.
    pub convert: fn(&str, &mut Value),
}

pub type Transfer = fn(&Tx, &Request<Vec<u8>>) -> Option<Result<Response<Vec<u8>>>>;

pub struct Paging {
    pub size_parameter: &'static str,
    pub default_size: usize,
    pub max_size: usize,
    /// Otherwise lists are in order of name.
    pub newest_first: bool,
    /// Turns a page that holds its objects under `items` into the API's form.
    pub shape: fn(&Call, &mut Value),
}

#[derive(Clone, Copy)]
pub enum Change {
    Created,
    Updated,
    Deleted,
}

impl Api {
    /// An API that follows Google's usual conventions.
    pub const fn new(host: &'static str, kinds: &'static [&'static Kind]) -> Self {
        Self {
            host,
            schemas: "",
            package: "",
            must_be_enabled: true,
            slashes_in_ids: false,
            roots: &["v1"],
            kinds,
            envelope: Envelope::Status,
            ignores_unknown_fields: false,
            numbers_projects: false,
            link_prefix: "",
            paging: Paging::sized(100, 100),
            // gcloud sends bytes back in the URL-safe alphabet, so an etag keeps to what both share.
            etag: |id| BASE64_STANDARD.encode(id.to_be_bytes()).replace(['+', '/'], "x"),
            prepare: |_, _| Ok(()),
            project_of: |_, _| Ok(None),
            transfer: |_, _| None,
            stamp: |_, _| {},
            answer: |tx, call, change, record| match change {
                Change::Created | Change::Updated => call.show(tx, record),
                Change::Deleted => Ok(serde_json::json!({})),
            },
            convert: |_, _| {},
        }
    }

    /// `compute` for `compute.googleapis.com`.
    pub fn short_name(&self) -> &'static str {
        self.host.split('.').next().unwrap_or_default()
    }

    /// The fields of one of the API's schemas, with `declared` laid over them.
    pub fn fields(&self, schema: &'static str, declared: &'static [Field]) -> &'static [Field] {
        type Key = (&'static str, &'static str, usize, usize);
        static REFINED: LazyLock<Mutex<HashMap<Key, &[Field]>>> = LazyLock::new(Mutex::default);
        let api = if self.schemas.is_empty() { self.short_name() } else { self.schemas };
        let key = (api, schema, declared.as_ptr().addr(), declared.len());
        REFINED.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert_with(|| {
            table::refine(table::find(api, schema).map_or(&[], table::Schema::fields), declared)
        })
    }

    pub fn full_name(&self, relative: &str) -> String {
        format!("//{}/{relative}", self.host)
    }

    pub fn link(&self, full_name: &str) -> String {
        format!("{}{}", self.link_prefix, relative(full_name))
    }

    /// The full name behind a link made by [`Api::link`].
    pub fn linked(&self, link: &Value) -> String {
        self.full_name(text(link).trim_start_matches(self.link_prefix))
    }
}

impl Paging {
    pub const fn sized(default_size: usize, max_size: usize) -> Self {
        Self {
            size_parameter: "pageSize",
            default_size,
            max_size,
            newest_first: false,
            shape: |call, page| rename_items(page, last_segment(call.kind.path)),
        }
    }
}

pub fn rename_items(page: &mut Value, to: &str) {
    if let Some(items) = page.as_object_mut().and_then(|page| page.remove("items")) {
        page[to] = items;
    }
}

/// A type of object: where it lives, its fields and methods, and what is particular to it.
pub struct Kind {
    pub api: &'static Api,
    /// The name of its schema in Google's discovery document.
    pub name: &'static str,
    /// The collection, with `*` for each id and `|` between alternatives:
    /// `projects/*/global/networks`, `folders|organizations/*/policies`.
    pub path: &'static str,
    /// What its permissions start with, when that is not as in `compute.networks`: the names of the
    /// API and the collection.
    pub permissions: &'static str,
    #[cfg_attr(not(test), expect(dead_code, reason = "a test writes docs/cloud-kinds.md from it"))]
    pub grade: Grade,
    /// The kind of the object that holds the collection, when that must exist.
    pub parent: Option<&'static Kind>,
    /// Whether an object keeps its parent from being deleted. Otherwise it is deleted with it.
    pub holds_parent: bool,
    /// Whether `projects/-` may stand for the project of an object.
    pub any_project: bool,
    /// Whether anyone may read the kind in the project with this id, which is one of Google's own
    /// and never springs into being.
    pub is_public: fn(&str) -> bool,
    /// What is laid over the fields of Google's schema. Use [`Kind::all_fields`] for the result.
    pub fields: &'static [Field],
    pub methods: &'static [Method],
    /// The member of a create or patch request that holds the object, when it is not the body.
    pub wrapper: Option<&'static str>,
    pub lock: Option<Lock>,
    /// Reads and checks the id that a create request asks for.
    pub identify: fn(&View, &Call) -> Result<String>,
    /// The full name that a request means, which may be an alias.
    pub locate: fn(&View, &Call) -> Result<String>,
    /// Checks a new or changed object and fills in what Google computes.
    pub rules: fn(&View, &mut Draft) -> Result<()>,
    /// What the store must be able to look up about an object, besides its link fields.
    pub index: fn(&str, &Value, &mut Index),
    /// What else follows from a write. The last argument is the body as it was.
    pub after_write: fn(&Tx, &Project, &Record, Option<&Value>) -> Result<()>,
    pub before_delete: fn(&Tx, &Record) -> Result<()>,
    /// Adds what is computed on reading, and removes what is never shown.
    pub render: fn(&Tx, &mut Record) -> store::Result<()>,
    /// The refusals for an object that is absent or already there, given its name.
    pub missing: fn(&str) -> Refusal,
    pub duplicate: fn(&str) -> Refusal,
    /// The refusal to delete an object, given its name and that of one that holds it.
    pub in_use: fn(&Kind, &str, &str) -> Refusal,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grade {
    /// The kind's rules are checked.
    Enforced,
    /// Objects are kept or computed, and checked for their fields' types at most.
    Stored,
}

/// A field that changes with every write and guards against lost updates.
pub struct Lock {
    pub field: &'static str,
    pub required: bool,
    pub stale: fn() -> Refusal,
}

impl Kind {
    pub const fn new(api: &'static Api, name: &'static str, path: &'static str) -> Self {
        Self {
            api,
            name,
            path,
            permissions: "",
            grade: Grade::Enforced,
            parent: None,
            holds_parent: false,
            any_project: false,
            is_public: |_| false,
            fields: &[],
            methods: &[],
            wrapper: None,
            lock: None,
            identify: |_, call| Ok(text(&call.body["name"]).to_owned()),
            locate: |_, call| Ok(call.name()),
            rules: |_, _| Ok(()),
            index: |_, _, _| {},
            after_write: |_, _, _, _| Ok(()),
            before_delete: |_, _| Ok(()),
            render: |_, _| Ok(()),
            missing: |name| Refusal::not_found(format!("Resource '{name}' was not found.")),
            duplicate: |name| Refusal::already_exists(format!("Resource '{name}' already exists.")),
            in_use: |kind, name, holder| {
                let noun = kind.name.to_lowercase();
                let why =
                    format!("The {noun} resource '{name}' is already being used by '{holder}'");
                Refusal::precondition(why).reason("resourceInUseByAnotherResource")
            },
        }
    }

    pub fn all_fields(&self) -> &'static [Field] {
        self.api.fields(self.name, self.fields)
    }

    /// The permission for `verb` on this kind. A verb with dots is a whole permission.
    pub fn permission(&self, verb: &str) -> String {
        match self.permissions {
            _ if verb.contains('.') => verb.to_owned(),
            "" => format!("{}.{}.{verb}", self.api.short_name(), last_segment(self.path)),
            start => format!("{start}.{verb}"),
        }
    }

    /// The name by which the store and its readers know the kind.
    pub fn full_name(&self) -> String {
        format!("{}/{}", self.api.host, self.name)
    }

    /// The body that a client sees.
    pub fn show(&self, tx: &Tx, mut record: Record) -> store::Result<Value> {
        (self.render)(tx, &mut record)?;
        if let Some(body) = record.body.as_object_mut() {
            body.retain(|name, _| !name.starts_with(crate::draft::PRIVATE));
        }
        Ok(record.body)
    }
}

pub type Handler = fn(&Tx, &Call) -> Result<Value>;

pub struct Method {
    pub verb: Verb,
    /// Otherwise the method belongs to the collection.
    pub on_object: bool,
    /// What follows the name in the URL, such as `:access` or `/wait`.
    pub suffix: &'static str,
    pub handler: Handler,
    permission: Option<&'static str>,
}

impl Method {
    pub const fn object(verb: Verb, suffix: &'static str, handler: Handler) -> Self {
        Self { verb, on_object: true, suffix, handler, permission: None }
    }

    pub const fn collection(verb: Verb, handler: Handler) -> Self {
        Self { verb, on_object: false, suffix: "", handler, permission: None }
    }

    /// A custom method of the collection.
    pub const fn on_collection(verb: Verb, suffix: &'static str, handler: Handler) -> Self {
        Self { verb, on_object: false, suffix, handler, permission: None }
    }

    /// The verb of the permission that a named caller needs, or a whole permission, when it is not
    /// the method's name. With an empty one the handler decides.
    pub const fn needs(mut self, permission: &'static str) -> Self {
        self.permission = Some(permission);
        self
    }

    /// What a named caller needs: the verb of a permission, a whole one, or nothing.
    pub fn permission(&self) -> &'static str {
        self.permission.unwrap_or_else(|| self.name())
    }

    pub fn name(&self) -> &'static str {
        match (self.suffix.get(1..), self.verb.as_str(), self.on_object) {
            (Some(custom), ..) => custom,
            (_, "GET", true) => "get",
            (_, "GET", false) => "list",
            (_, "DELETE", _) => "delete",
            (_, "POST", false) => "create",
            _ => "update",
        }
    }
}
