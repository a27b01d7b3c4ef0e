//! Resource Manager v1, v2 and v3. Objects are stored in the form of v3.

mod folders;
mod liens;
pub mod named;
mod projects;
mod search;
mod tag_bindings;
mod tags;

use serde_json::{Value, json};

use crate::call::{Call, Project};
use crate::fields::{text, unset};
use crate::kind::{Api, Draft, Kind, Lock, Paging};
use crate::names::last_segment;
use crate::refusal::{Refusal, Result};
use crate::schema::Reader;
use crate::store::{Record, Tx, View};
use crate::{long_running, resource, table};

/// The organisation under which projects and folders spring into being.
pub const ORGANIZATION_ID: &str = "123456789012";
/// An organisation, ten levels of folders, and a project.
const MAX_DEPTH: usize = 12;

pub static API: Api = Api {
    roots: &["v1", "v2", "v3"],
    package: "google.cloud.resourcemanager",
    // Google looks for it in the caller's own project, which is not modelled.
    must_be_enabled: false,
    slashes_in_ids: true,
    paging: Paging::sized(300, 300),
    answer: long_running::answer,
    convert,
    ..Api::new("cloudresourcemanager.googleapis.com", KINDS)
};

static KINDS: &[&Kind] = &[
    &folders::FOLDER,
    &folders::ORGANIZATION,
    &liens::LIEN,
    &long_running::kind(&API, "operations"),
    &projects::PROJECT,
    &tag_bindings::TAG_BINDING,
    &tag_bindings::TAG_BINDINGS,
    &tags::TAG_KEY,
    &tags::TAG_VALUE,
];

const ETAG: Option<Lock> = Some(Lock {
    field: "etag",
    required: false,
    stale: || Refusal::aborted("The etag does not match that of the resource."),
});

fn convert(root: &str, body: &mut Value) {
    let name = text(&body["name"]).to_owned();
    let renamed: &[(&str, &str)] = match (root, &name.split('/').collect::<Vec<_>>()[..]) {
        ("v1", ["projects", number]) => {
            body["projectNumber"] = (*number).into();
            if let Some((collection, id)) = text(&body["parent"]).split_once("s/") {
                body["parent"] = json!({"type": collection, "id": id});
            }
            &[("state", "lifecycleState"), ("displayName", "name")]
        }
        ("v1", ["organizations", _]) => {
            body["owner"] = json!({"directoryCustomerId": unset(body, "directoryCustomerId")});
            &[("state", "lifecycleState"), ("createTime", "creationTime")]
        }
        ("v2", ["folders", _]) => &[("state", "lifecycleState")],
        _ => return,
    };
    for (from, to) in renamed {
        body[to] = unset(body, from).unwrap_or("".into());
    }
    for only_in_v3 in ["etag", "updateTime", "deleteTime"] {
        unset(body, only_in_v3);
    }
}

/// Reads `input` as one of the schemas of v1.
pub fn read_v1(view: &View, call: &Call, schema: &str, input: &Value) -> Result<Value> {
    let fields = table::find("cloudresourcemanager.v1", schema).map_or(&[][..], |s| s.fields());
    Reader { view, api: &API, project: &call.project }.object(fields, input, "")
}

pub fn as_project(record: &Record) -> Project {
    let number = last_segment(text(&record.body["name"])).to_owned();
    Project { id: text(&record.body["projectId"]).to_owned(), number }
}

/// The project, folder or organisation with this full name, and then each one above it.
pub fn ancestry(view: &View, name: &str) -> Result<Vec<Record>> {
    let mut line: Vec<Record> = view.peek(name)?.into_iter().collect();
    while line.len() <= MAX_DEPTH
        && let Some(parent) = line.last().and_then(|child| child.body["parent"].as_str())
        && let Some(parent) = view.peek(&API.full_name(parent))?
    {
        line.push(parent);
    }
    Ok(line)
}

pub fn is_active(container: &Value) -> bool {
    container["state"] == "ACTIVE"
}

/// A new id of twelve digits, as folders and tags have. A load keeps the one that it gives.
fn identify(view: &View, call: &Call) -> Result<String> {
    Ok(match last_segment(text(&call.body["name"])) {
        given if view.is_loading() && !given.is_empty() => given.to_owned(),
        _ => (100_000_000_000 + view.next_id() % 900_000_000_000).to_string(),
    })
}

fn stamp_times(view: &View, draft: &mut Draft) {
    crate::fields::or_default(&mut draft.body["createTime"], view.timestamp());
    draft.body["updateTime"] = view.timestamp().into();
}

/// Marks a project or folder as deleted, or as active again.
fn set_deleted(tx: &Tx, call: &Call, deleted: bool) -> Result<Value> {
    tag_bindings::unbind_all(tx, &call.name())?;
    resource::change(tx, call, |body| {
        if is_active(body) != deleted {
            let state = if deleted { "is pending deletion already" } else { "is not deleted" };
            return Err(Refusal::precondition(format!("{} {state}.", text(&body["name"]))));
        }
        body["state"] = if deleted { "DELETE_REQUESTED" } else { "ACTIVE" }.into();
        unset(body, "deleteTime");
        if deleted {
            body["deleteTime"] = tx.timestamp().into();
        }
        Ok(())
    })
}

/// Gives a project or folder what both have, and keeps its parent from being deleted.
fn place(view: &View, draft: &mut Draft) -> Result<()> {
    stamp_times(view, draft);
    unset(&mut draft.body, "tags");
    crate::fields::or_default(&mut draft.body["state"], "ACTIVE");
    if !is_active(&draft.body) || !draft.has("parent") {
        return Ok(());
    }
    let parent = API.full_name(text(&draft.body["parent"]));
    draft.hold(&parent);
    let arrives = draft.changes("parent") || draft.changes("state");
    if arrives && !view.find(&parent)?.is_some_and(|parent| is_active(&parent.body)) {
        let parent = text(&draft.body["parent"]);
        return Err(Refusal::precondition(format!("The parent {parent} is not active.")));
    }
    Ok(())
}
