//! Tag keys and their values.

use http::Method as Verb;
use serde_json::Value;

use super::{API, ETAG, as_project, folders, identify, named, stamp_times};
use crate::call::Call;
use crate::fields::text;
use crate::guards::callers;
use crate::kind::{Draft, Kind, Method};
use crate::listing;
use crate::names::{last_segment, relative};
use crate::policy::{POST_GET_POLICY, SET_POLICY};
use crate::refusal::{Refusal, Result};
use crate::resource::{self, DELETE, GET};
use crate::schema::Type::{Checked, Known};
use crate::schema::{Field, field};
use crate::store::{Index, Record, Tx, View};

const FIELDS: &[Field] = &[
    field("name", Known).output(),
    field("parent", Known).required().fixed(),
    field("shortName", Checked(check_short_name)).required().fixed(),
    field(
        "description",
        Checked(|s| (s.chars().count() <= 256).then_some(()).ok_or("At most 256 characters.")),
    ),
];

const METHODS: &[Method] = &[
    Method::collection(Verb::POST, create).needs(""),
    GET,
    Method::on_collection(Verb::GET, "/namespaced", |tx, call| {
        let tag = require(tx, call.kind, call.required("name")?)?;
        callers::require(tx, &call.kind.permission("get"), &tag.name)?;
        call.show(tx, tag)
    })
    .needs(""),
    Method::collection(Verb::GET, list).needs(""),
    Method::object(Verb::PATCH, "", |tx, call| {
        let count = if is_key(call.kind) { 2 } else { 1 };
        folders::patch(tx, call, &["description", "allowedValuesRegex"][..count])
    }),
    DELETE,
    POST_GET_POLICY,
    SET_POLICY,
];

const fn kind(name: &'static str, path: &'static str, permissions: &'static str) -> Kind {
    Kind {
        permissions,
        fields: FIELDS,
        methods: METHODS,
        lock: ETAG,
        identify,
        rules,
        index,
        in_use: |_, name, holder| {
            Refusal::precondition(format!("Cannot delete {name}, because {holder} depends on it."))
        },
        ..Kind::new(&API, name, path)
    }
}

pub static TAG_KEY: Kind = kind("TagKey", "tagKeys", "resourcemanager.tagKeys");
pub static TAG_VALUE: Kind = kind("TagValue", "tagValues", "resourcemanager.tagValues");

fn is_key(kind: &Kind) -> bool {
    kind.name == TAG_KEY.name
}

fn check_short_name(name: &str) -> std::result::Result<(), &'static str> {
    (name.chars().count() <= 256 && !name.contains(['/', '\\', '\'', '"']))
        .then_some(())
        .ok_or("Must be at most 256 characters, with no quotes or slashes.")
}

fn alias(namespaced: &str) -> String {
    API.full_name(&format!("namespaced/{namespaced}"))
}

/// The key or value with this name or namespaced name.
pub fn find(view: &View, kind: &Kind, name: &str) -> Result<Option<Record>> {
    let is_id = name.strip_prefix(kind.path).is_some_and(|id| id.starts_with('/'));
    let found = view.find(&if is_id { API.full_name(name) } else { alias(name) })?;
    Ok(found.filter(|tag| tag.kind == kind.full_name()))
}

pub fn require(view: &View, kind: &Kind, name: &str) -> Result<Record> {
    find(view, kind, name)?.ok_or_else(|| (kind.missing)(name))
}

/// What a request gives as the parent of keys or of values.
fn parent(tx: &Tx, call: &Call, name: &str, verb: &str) -> Result<Record> {
    let parent = match is_key(call.kind) {
        true => named::container(tx, "parent", name, &["organizations", "projects"])?,
        false if name.starts_with("tagKeys/") => require(tx, &TAG_KEY, name)?,
        false => return Err(Refusal::parameter("parent", name, "Must be tagKeys/ID.")),
    };
    callers::require(tx, &call.kind.permission(verb), &parent.name)?;
    Ok(parent)
}

fn create(tx: &Tx, call: &Call) -> Result<Value> {
    let parent = parent(tx, call, text(&call.body["parent"]), "create")?;
    let mut call = call.clone();
    call.body["parent"] = parent.body["name"].clone();
    if parent.body.get("projectId").is_some() {
        call.project = as_project(&parent);
        named::note_change(tx, &call.project, API.host)?;
    }
    resource::create(tx, &call)
}

fn list(tx: &Tx, call: &Call) -> Result<Value> {
    let parent = parent(tx, call, call.required("parent")?, "list")?;
    let tags = tx.referring(&API.full_name(text(&parent.body["name"])), &call.kind.full_name())?;
    let tags: Vec<_> = tags.into_iter().map(|tag| call.show(tx, tag)).collect::<Result<_>>()?;
    listing::computed(call, tags.into_iter())
}

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    draft.body["name"] = relative(draft.name).into();
    stamp_times(view, draft);
    if draft.old.is_some() {
        return Ok(());
    }
    let parent = view.peek(&API.full_name(text(&draft.body["parent"])))?;
    let namespace = parent.as_ref().map_or("", |parent| {
        parent.body["namespacedName"].as_str().unwrap_or(last_segment(&parent.name))
    });
    let namespaced = format!("{namespace}/{}", text(&draft.body["shortName"]));
    draft.body["namespacedName"] = namespaced.as_str().into();
    if view.peek(&alias(&namespaced))?.is_some() {
        view.find(&alias(&namespaced))?;
        let why = format!("A {} named {namespaced} already exists.", draft.kind.name);
        return Err(Refusal::already_exists(why));
    }
    let data = &draft.body["purposeData"];
    if draft.body["purpose"] == "GCE_FIREWALL" && data.is_null() {
        return draft.refuse("purposeData", "A firewall's tag needs a network or organization.");
    }
    Ok(())
}

fn index(_: &str, tag: &Value, index: &mut Index) {
    index.aliases.push(alias(text(&tag["namespacedName"])));
    index.holds.push(API.full_name(text(&tag["parent"])));
}
