//! Liens, which keep a project from being deleted.

use http::Method as Verb;
use serde_json::{Value, json};

use super::{API, as_project, named};
use crate::call::Call;
use crate::fields::{items, text};
use crate::guards::callers;
use crate::kind::{Kind, Method};
use crate::names::{last_segment, relative};
use crate::refusal::{Refusal, Result};
use crate::schema::Type::Known;
use crate::schema::field;
use crate::store::{Tx, View};
use crate::{listing, resource};

const UPDATE: &str = "resourcemanager.projects.updateLiens";

pub static LIEN: Kind = Kind {
    fields: &[
        field("name", Known).output(),
        field("createTime", Known).output(),
        field("restrictions", Known).required(),
    ],
    methods: &[
        Method::collection(Verb::POST, create).needs(""),
        resource::GET.needs(""),
        Method::collection(Verb::GET, list).needs(""),
        Method::object(Verb::DELETE, "", delete).needs(""),
    ],
    rules: |view, draft| {
        draft.body["name"] = relative(draft.name).into();
        draft.body["parent"] = format!("projects/{}", draft.project.number).into();
        draft.body["createTime"] = view.timestamp().into();
        Ok(())
    },
    index: |_, lien, index| index.mentions.push(API.full_name(text(&lien["parent"]))),
    ..Kind::new(&API, "Lien", "liens")
};

fn create(tx: &Tx, call: &Call) -> Result<Value> {
    let parent = named::container(tx, "parent", text(&call.body["parent"]), &["projects"])?;
    callers::require(tx, UPDATE, &parent.name)?;
    let project = as_project(&parent);
    let id = match last_segment(text(&call.body["name"])) {
        given if tx.is_loading() && !given.is_empty() => given.to_owned(),
        _ => format!("p{}-l{:020}", project.number, tx.next_id()),
    };
    let name = format!("{}/{id}", call.collection);
    call.show(tx, resource::insert(tx, &LIEN, &project, &name, Some(&parent.name), &call.body)?)
}

fn list(tx: &Tx, call: &Call) -> Result<Value> {
    let parent = named::container(tx, "parent", call.required("parent")?, &["projects"])?;
    callers::require(tx, "resourcemanager.projects.get", &parent.name)?;
    let liens = tx.referring(&API.full_name(text(&parent.body["name"])), &LIEN.full_name())?;
    listing::computed(call, liens.into_iter().map(|lien| lien.body))
}

fn delete(tx: &Tx, call: &Call) -> Result<Value> {
    let lien = call.target(tx)?;
    callers::require(tx, UPDATE, lien.owner.as_deref().unwrap_or_default())?;
    tx.delete(&lien.name)?;
    Ok(json!({}))
}

/// Refuses to delete the project with this full name while a lien forbids it.
pub fn require_none(view: &View, project: &str) -> Result<()> {
    let Some(project) = view.peek(project)? else { return Ok(()) };
    for lien in view.referring(&API.full_name(text(&project.body["name"])), &LIEN.full_name())? {
        if items(&lien.body["restrictions"]).contains(&"resourcemanager.projects.delete".into()) {
            view.find(&lien.name)?;
            return Err(Refusal::precondition(format!(
                "A lien to prevent deletion was placed on the project by [{}]. Remove the lien to \
                 allow deletion.",
                text(&lien.body["origin"])
            )));
        }
    }
    Ok(())
}
