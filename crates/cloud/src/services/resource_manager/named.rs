//! Projects, folders and organisations that spring into being when a request names them. Each
//! stands for one that exists in Google's cloud, and of which nothing else is known.

use serde_json::{Value, json};

use super::folders::{FOLDER, ORGANIZATION};
use super::projects::PROJECT;
use super::{API, ORGANIZATION_ID, as_project};
use crate::call::Project;
use crate::fields::{items, push, unset};
use crate::kind::Kind;
use crate::names::{is_label, is_number, stable_hash};
use crate::refusal::{Refusal, Result};
use crate::resource;
use crate::services::{APIS, agents, iam, project_name};
use crate::store::{Record, Tx, View};

/// Marks a project that a request created.
pub(super) const CREATED: &str = "_created";
/// Marks a named project in which no request has changed anything.
const UNTOUCHED: &str = "_untouched";
/// The APIs that a named project has used without enabling them.
const USED: &str = "_used";

pub fn is_created(project: &Record) -> bool {
    project.body[CREATED] == true
}

pub(super) fn is_untouched(project: &Record) -> bool {
    project.body[UNTOUCHED] == true
}

/// Whether a named project may hold objects of `service` that were made while it was on unasked.
/// Older stores keep no such list.
pub fn has_used(project: &Record, service: &str) -> bool {
    project.body.get(USED).is_none_or(|used| items(used).iter().any(|used| used == service))
}

/// Notes that a request to `service` changed something in `project`.
pub fn note_change(tx: &Tx, project: &Project, service: &str) -> Result<()> {
    let record = tx.peek(&project_name(&project.id))?.filter(|record| !is_created(record));
    let Some(mut record) = record else { return Ok(()) };
    let is_first_use =
        !has_used(&record, service) && (tx.is_loading() || !tx.expects_enabling(project, service));
    if is_first_use {
        push(&mut record.body[USED], service.into());
    }
    if unset(&mut record.body, UNTOUCHED).is_some() || is_first_use {
        tx.by_itself(|tx| resource::put(tx, &PROJECT, &record.name, None, record.body))?;
    }
    Ok(())
}

/// Removes an untouched project and all that sprang into being with it.
pub(super) fn forget(tx: &Tx, id: &str) -> Result<()> {
    for api in APIS {
        let root = api.full_name(&format!("projects/{id}"));
        let within = format!("{root}/");
        while let Some(next) = tx.first_from(&within)?.filter(|r| r.name.starts_with(&within)) {
            tx.delete(&next.name)?;
        }
        tx.delete(&root)?;
    }
    Ok(())
}

/// Refuses the look-up of a project that nothing has named, where that brings none into being.
pub fn check_look_up(view: &View, named: &str) -> Result<()> {
    match view.projects_spring_on_look_up() || view.peek(&project_name(named))?.is_some() {
        true => Ok(()),
        false => Err(Refusal::forbidden("The caller does not have permission")),
    }
}

/// Finds a project by id or number. One that is new comes with its service identities.
pub fn spring_project(tx: &Tx, named: &str) -> Result<Project> {
    if let Some(known) = tx.peek(&project_name(named))? {
        return Ok(as_project(&known));
    }
    let project = if is_number(named) && named.len() < 19 {
        let id = format!("project-{named}");
        if named.starts_with('0') || tx.rival(&project_name(&id))? {
            let why = format!("Project '{named}' not found or permission denied.");
            return Err(Refusal::forbidden(why));
        }
        Project { id, number: named.to_owned() }
    } else if is_project_id(named) {
        Project { id: named.to_owned(), number: number_for(tx, named)? }
    } else {
        return Err(Refusal::parameter("project", named, "Must be a project id or number."));
    };
    spring_organization(tx, ORGANIZATION_ID)?;
    let body = json!({
        "name": format!("projects/{}", project.number),
        "parent": format!("organizations/{ORGANIZATION_ID}"),
        "projectId": project.id,
        "displayName": project.id,
        UNTOUCHED: true,
        USED: [],
    });
    activate(tx, &PROJECT, &project_name(&project.id), body)?;
    furnish(tx, &project)?;
    Ok(project)
}

/// Gives a project what it would have with every API on.
pub(super) fn furnish(tx: &Tx, project: &Project) -> Result<()> {
    iam::create_default_compute_account(tx, project)?;
    agents::grant_all(tx, project)
}

/// Makes a project that is loaded count as a named one.
pub(super) fn mark_loaded(body: &mut Value) {
    body[USED] = json!([]);
}

/// The same id has the same number in every cloud, so that runs can be compared.
pub(super) fn number_for(view: &View, id: &str) -> Result<String> {
    let mut number = 100_000_000_000 + stable_hash(id) % 900_000_000_000;
    while view.peek(&project_name(&number.to_string()))?.is_some() {
        number += 1;
    }
    Ok(number.to_string())
}

/// Ids shorter than six characters cannot be created, but APIs accept them in URLs.
pub(super) fn is_project_id(id: &str) -> bool {
    match id.split_once(':') {
        Some((domain, id)) => domain.split('.').all(is_label) && is_label(id),
        None => is_label(id),
    }
}

pub fn spring_organization(tx: &Tx, id: &str) -> Result<()> {
    let body = json!({"displayName": "example.com", "directoryCustomerId": "C00000000"});
    spring_container(tx, &ORGANIZATION, id, body)
}

pub fn spring_folder(tx: &Tx, id: &str) -> Result<()> {
    let parent = format!("organizations/{ORGANIZATION_ID}");
    let body = json!({"displayName": format!("folder-{id}"), "parent": parent});
    spring_container(tx, &FOLDER, id, body)?;
    spring_organization(tx, ORGANIZATION_ID)
}

fn spring_container(tx: &Tx, kind: &Kind, id: &str, mut body: Value) -> Result<()> {
    let name = format!("{}/{id}", kind.path);
    if !is_number(id) {
        return Err(Refusal::invalid(format!("'{id}' in {name} is not a number.")));
    }
    if tx.peek(&API.full_name(&name))?.is_none() {
        body["name"] = name.as_str().into();
        activate(tx, kind, &API.full_name(&name), body)?;
    }
    Ok(())
}

fn activate(tx: &Tx, kind: &Kind, name: &str, mut body: Value) -> Result<()> {
    body["state"] = "ACTIVE".into();
    body["createTime"] = tx.timestamp().into();
    body["updateTime"] = tx.timestamp().into();
    body["etag"] = (API.etag)(tx.next_id()).into();
    resource::put(tx, kind, name, None, body).map(drop)
}

/// Brings into being the container that a request's field names, which must lie in one of
/// `collections`, and relies on it.
pub fn container(tx: &Tx, field: &str, name: &str, collections: &[&str]) -> Result<Record> {
    let malformed = || {
        let forms: Vec<_> = collections.iter().map(|c| format!("{c}/ID")).collect();
        Refusal::parameter(field, name, &format!("Must be {}.", forms.join(" or ")))
    };
    let (collection, id) =
        name.split_once('/').filter(|(c, _)| collections.contains(c)).ok_or_else(malformed)?;
    tx.by_itself(|tx| crate::services::spring(tx, collection, id))?;
    tx.find(&API.full_name(name))?.ok_or_else(malformed)
}
