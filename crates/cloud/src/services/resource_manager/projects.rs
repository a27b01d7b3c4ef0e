//! Projects.

use http::Method as Verb;
use serde_json::{Value, json};

use super::named::{self, CREATED};
use super::{API, ETAG, ancestry, folders, is_active, liens, place, read_v1, search, set_deleted};
use crate::call::{Call, Project};
use crate::caller::DEFAULT_CALLER;
use crate::fields::text;
use crate::guards::callers;
use crate::kind::{Change, Draft, Kind, Method};
use crate::names::{is_number, last_segment, relative};
use crate::policy::{self, POST_GET_POLICY, SET_POLICY};
use crate::refusal::{Refusal, Result};
use crate::resource::{self, GET};
use crate::schema::Type::Known;
use crate::schema::field;
use crate::services::org_policy::v1;
use crate::services::project_name;
use crate::store::{Tx, View};

pub static PROJECT: Kind = Kind {
    permissions: "resourcemanager.projects",
    fields: &[field("projectId", Known).required().fixed()],
    methods: &[
        Method::collection(Verb::POST, create).needs(""),
        GET,
        Method::collection(Verb::GET, search::list).needs(""),
        Method::on_collection(Verb::GET, ":search", search::search).needs(""),
        Method::object(Verb::PUT, "", update_v1),
        Method::object(Verb::PATCH, "", |tx, c| folders::patch(tx, c, &["displayName", "labels"])),
        Method::object(Verb::POST, ":move", folders::relocate),
        Method::object(Verb::DELETE, "", |tx, call| delete(tx, call, true)),
        Method::object(Verb::POST, ":undelete", |tx, call| delete(tx, call, false)),
        Method::object(Verb::POST, ":getAncestry", get_ancestry).needs("get"),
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
    index: |_, project, index| index.aliases.push(API.full_name(text(&project["name"]))),
    duplicate: |_| Refusal::already_exists("Requested entity already exists"),
    ..Kind::new(&API, "Project", "projects")
};

/// The request's project in the form of v3.
fn input(view: &View, call: &Call) -> Result<Value> {
    if call.root != "v1" {
        return Ok(call.body.clone());
    }
    let v1 = read_v1(view, call, "Project", &call.body)?;
    let parent = &v1["parent"];
    let parent = (parent["id"].as_str()).map(|id| format!("{}s/{id}", text(&parent["type"])));
    Ok(json!({
        "name": v1["projectNumber"],
        "projectId": v1["projectId"],
        "displayName": v1["name"],
        "parent": parent,
        "labels": v1["labels"],
        "tags": v1["tags"],
    }))
}

fn create(tx: &Tx, call: &Call) -> Result<Value> {
    let input = input(tx, call)?;
    let id = text(&input["projectId"]);
    let own_part = id.rsplit(':').next().unwrap_or_default();
    if !named::is_project_id(id) || !(6..=30).contains(&own_part.len()) {
        let why = "Must be 6 to 30 lowercase letters, digits or hyphens, start with a letter and \
                   not end with a hyphen.";
        return Err(Refusal::parameter("project_id", id, why));
    }
    if own_part.contains("google") && !tx.is_loading() {
        return Err(Refusal::parameter("project_id", id, "It contains prohibited words."));
    }
    if let Some(parent) = input["parent"].as_str().filter(|parent| !parent.is_empty()) {
        let parent = folders::parent(tx, parent)?;
        callers::require(tx, "resourcemanager.projects.create", &parent)?;
    }
    let name = project_name(id);
    let project = Project { id: id.to_owned(), number: make_room(tx, id, &input)? };
    let record = resource::insert(tx, &PROJECT, &project, &name, None, &input)?;
    if tx.is_loading() {
        tx.by_itself(|tx| named::furnish(tx, &project))?;
    } else {
        let owner = tx.caller().unwrap_or(DEFAULT_CALLER);
        policy::write(
            tx,
            &name,
            json!({"bindings": [{"role": "roles/owner", "members": [owner]}]}),
        )?;
    }
    super::tag_bindings::bind_all(tx, &name, &input["tags"])?;
    (API.answer)(tx, call, Change::Created, record)
}

/// Gives the number of a new project. One that was only looked up makes way for it.
fn make_room(tx: &Tx, id: &str, input: &Value) -> Result<String> {
    let name = project_name(id);
    match tx.peek(&name)? {
        Some(known) if named::is_untouched(&known) => named::forget(tx, id)?,
        // What was loaded into the project stays, and so does the number that it knows.
        Some(known) if tx.is_loading() => {
            tx.delete(&name)?;
            return Ok(super::as_project(&known).number);
        }
        _ => {}
    }
    let given = last_segment(text(&input["name"]));
    if tx.is_loading() && is_number(given) {
        match tx.peek(&project_name(given))? {
            Some(other) if !named::is_untouched(&other) => return named::number_for(tx, id),
            Some(other) => named::forget(tx, last_segment(&other.name))?,
            None => {}
        }
        return Ok(given.to_owned());
    }
    named::number_for(tx, id)
}

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    match draft.old {
        None if view.is_loading() => named::mark_loaded(&mut draft.body),
        None => draft.body[CREATED] = true.into(),
        Some(old) if !is_active(old) && !is_active(&draft.body) => {
            return Err(Refusal::precondition("Cannot update an inactive project."));
        }
        Some(_) => {}
    }
    draft.body["name"] = format!("projects/{}", draft.project.number).into();
    place(view, draft)?;
    let name = text(&draft.body["displayName"]);
    let is_allowed = |c: char| c.is_alphanumeric() || "-'\" !".contains(c);
    let is_valid = (4..=30).contains(&name.chars().count()) && name.chars().all(is_allowed);
    if draft.changes("displayName") && !name.is_empty() && !is_valid {
        let why = "Must be 4 to 30 letters, digits, hyphens, quotes, spaces or exclamation points.";
        return draft.refuse("displayName", why);
    }
    Ok(())
}

fn update_v1(tx: &Tx, call: &Call) -> Result<Value> {
    let (input, old) = (input(tx, call)?, call.target(tx)?);
    let parent = input["parent"].as_str().filter(|parent| old.body["parent"] != *parent);
    if let Some(parent) = parent {
        folders::parent(tx, parent)?;
        callers::require(tx, "resourcemanager.projects.move", &old.name)?;
    }
    let record = resource::revise(tx, &PROJECT, &call.project, &old, |body| {
        let mask =
            if parent.is_some() { "displayName,labels,parent" } else { "displayName,labels" };
        crate::update::mask(PROJECT.all_fields(), body, &input, mask)?;
        crate::schema::complete(PROJECT.all_fields(), body, "")
    })?;
    call.show(tx, record)
}

/// A deleted project keeps its id and its objects, which no API serves until it is restored.
fn delete(tx: &Tx, call: &Call, deleted: bool) -> Result<Value> {
    if deleted {
        liens::require_none(tx, &call.name())?;
    }
    let operation = set_deleted(tx, call, deleted)?;
    Ok(if call.root == "v1" { json!({}) } else { operation })
}

fn get_ancestry(tx: &Tx, call: &Call) -> Result<Value> {
    let line = ancestry(tx, &call.name())?;
    let ids = line.iter().filter_map(|record| relative(&record.name).split_once("s/"));
    let ancestors = ids.map(|(kind, id)| json!({"resourceId": {"type": kind, "id": id}}));
    Ok(json!({"ancestor": ancestors.collect::<Value>()}))
}
