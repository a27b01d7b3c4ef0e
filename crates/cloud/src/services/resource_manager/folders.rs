//! Organisations and folders.

use http::Method as Verb;
use serde_json::{Value, json};

use super::{API, ETAG, ancestry, identify, is_active, named, place, search, set_deleted};
use crate::call::Call;
use crate::fields::text;
use crate::guards::callers;
use crate::kind::{Change, Draft, Kind, Method};
use crate::names::relative;
use crate::policy::{POST_GET_POLICY, SET_POLICY};
use crate::refusal::{Refusal, Result};
use crate::resource::{self, GET};
use crate::schema::Type::{Checked, Known};
use crate::schema::{field, lookup};
use crate::services::org_policy::v1;
use crate::store::{Tx, View};

const MAX_NESTING: usize = 10;

pub static ORGANIZATION: Kind = Kind {
    permissions: "resourcemanager.organizations",
    methods: &[
        GET,
        Method::on_collection(Verb::GET, ":search", search::search).needs(""),
        Method::on_collection(Verb::POST, ":search", search::search).needs(""),
        POST_GET_POLICY,
        SET_POLICY,
        v1::GET,
        v1::GET_EFFECTIVE,
        v1::LIST,
        v1::SET,
        v1::CLEAR,
    ],
    ..Kind::new(&API, "Organization", "organizations")
};

pub static FOLDER: Kind = Kind {
    permissions: "resourcemanager.folders",
    fields: &[
        field("name", Known).output(),
        field("parent", Known).required(),
        field("displayName", Checked(check_display_name)).required(),
    ],
    methods: &[
        Method::collection(Verb::POST, create).needs(""),
        GET,
        Method::collection(Verb::GET, search::list).needs(""),
        Method::on_collection(Verb::GET, ":search", search::search).needs(""),
        Method::on_collection(Verb::POST, ":search", search::search).needs(""),
        Method::object(Verb::PATCH, "", |tx, call| {
            in_version(tx, call, patch(tx, call, &["displayName"])?)
        }),
        Method::object(Verb::POST, ":move", relocate),
        Method::object(Verb::DELETE, "", |tx, call| delete(tx, call, true)),
        Method::object(Verb::POST, ":undelete", |tx, call| delete(tx, call, false)),
        POST_GET_POLICY,
        SET_POLICY,
        v1::GET,
        v1::GET_EFFECTIVE,
        v1::LIST,
        v1::SET,
        v1::CLEAR,
    ],
    lock: ETAG,
    rules,
    index: |_, folder, index| index.aliases.extend(sibling_alias(folder)),
    ..Kind::new(&API, "Folder", "folders")
};

fn check_display_name(name: &str) -> std::result::Result<(), &'static str> {
    let is_valid = name.chars().count() <= 30
        && name.starts_with(char::is_alphanumeric)
        && name.ends_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || "_- ".contains(c));
    is_valid.then_some(()).ok_or(
        "Must be at most 30 letters, digits, spaces, hyphens or underscores, and start and end \
         with a letter or digit.",
    )
}

/// Active folders of one parent differ in their display names.
fn sibling_alias(folder: &Value) -> Option<String> {
    let (parent, name) = (text(&folder["parent"]), text(&folder["displayName"]));
    is_active(folder).then(|| API.full_name(&format!("{parent}/folders/{name}")))
}

/// The full name of the folder or organisation that a request gives as a parent.
pub fn parent(tx: &Tx, name: &str) -> Result<String> {
    Ok(named::container(tx, "parent", name, &["folders", "organizations"])?.name)
}

fn create(tx: &Tx, call: &Call) -> Result<Value> {
    let mut call = call.clone();
    if let Some(parent) = call.parameter("parent").map(Value::from) {
        call.body["parent"] = parent;
    }
    let parent = parent(tx, text(&call.body["parent"]))?;
    callers::require(tx, "resourcemanager.folders.create", &parent)?;
    if tx.is_loading() {
        // An object that was loaded earlier may have named the folder.
        tx.delete(&API.full_name(text(&call.body["name"])))?;
    }
    let name = format!("{}/{}", call.collection, identify(tx, &call)?);
    let folder = resource::insert(tx, &FOLDER, &call.project, &name, None, &call.body)?;
    super::tag_bindings::bind_all(tx, &name, &call.body["tags"])?;
    (API.answer)(tx, &call, Change::Created, folder)
}

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    draft.body["name"] = relative(draft.name).into();
    place(view, draft)?;
    if let Some(alias) = sibling_alias(&draft.body)
        && view.peek(&alias)?.is_some_and(|sibling| sibling.name != draft.name)
    {
        view.find(&alias)?;
        return Err(Refusal::precondition(
            "The folder operation violates display name uniqueness within the parent.",
        ));
    }
    let above = ancestry(view, &API.full_name(text(&draft.body["parent"])))?;
    if above.iter().any(|ancestor| ancestor.name == draft.name) {
        return Err(Refusal::precondition("A folder cannot be moved into itself or below it."));
    }
    if above.len() > MAX_NESTING {
        let why = format!("Folders can be nested at most {MAX_NESTING} levels deep.");
        return Err(Refusal::precondition(why));
    }
    Ok(())
}

/// Updates the fields that the mask names, or else those given, if they are among `changeable`.
pub fn patch(tx: &Tx, call: &Call, changeable: &[&str]) -> Result<Value> {
    let fields = call.kind.all_fields();
    let given = changeable.iter().copied().filter(|name| !call.body[name].is_null());
    let names = match call.parameter("updateMask") {
        Some("*") => changeable.to_vec(),
        Some(mask) => mask.split(',').collect(),
        None => given.collect(),
    };
    let is_fixed = |name| !lookup(fields, name).is_some_and(|f| changeable.contains(&f.name));
    if let Some(name) = names.iter().find(|name| is_fixed(name)) {
        return Err(Refusal::parameter("updateMask", name, "The field cannot be updated."));
    }
    resource::overlay(tx, call, |body, input| {
        names.iter().try_for_each(|name| crate::update::mask(fields, body, &input, name))
    })
}

/// Moves a folder or a project.
pub fn relocate(tx: &Tx, call: &Call) -> Result<Value> {
    let destination = text(&call.body["destinationParent"]);
    parent(tx, destination)?;
    resource::change(tx, call, |body| {
        body["parent"] = json!(destination);
        Ok(())
    })
}

fn delete(tx: &Tx, call: &Call, deleted: bool) -> Result<Value> {
    if deleted && let Some(child) = tx.holder(&call.name())? {
        return Err(Refusal::precondition(format!(
            "A folder must be empty to be deleted, and folders/{} holds {}.",
            call.id,
            relative(&child)
        )));
    }
    in_version(tx, call, set_deleted(tx, call, deleted)?)
}

/// v2 answers with the folder where v3 answers with an operation.
fn in_version(tx: &Tx, call: &Call, operation: Value) -> Result<Value> {
    if call.root == "v2" { call.show(tx, call.target(tx)?) } else { Ok(operation) }
}
