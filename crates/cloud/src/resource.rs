//! The standard methods, the same for every kind.

use http::Method as Verb;
use serde_json::Value;

use crate::call::{Call, Project};
use crate::kind::{Change, Draft, Kind, Method, relative, text};
use crate::refusal::{Refusal, Result};
use crate::schema::{self, Reader, Type};
use crate::store::{Index, Record, Tx};
use crate::update;

pub const GET: Method = Method::object(Verb::GET, "", |tx, c| c.kind.show(tx, c.target(tx)?));
pub const CREATE: Method = Method::collection(Verb::POST, create);
pub const DELETE: Method = Method::object(Verb::DELETE, "", delete);

pub const MERGE_PATCH: Method = Method::object(Verb::PATCH, "", |tx, call| {
    overlay(tx, call, |body, input| {
        update::merge(body, input);
        Ok(())
    })
});

pub const MASKED_PATCH: Method = Method::object(Verb::PATCH, "", |tx, call| {
    let in_body = call.body["updateMask"].as_str().filter(|mask| !mask.is_empty());
    let mask = (call.parameter("updateMask").or(in_body))
        .ok_or_else(|| Refusal::invalid("An update mask is required."))?;
    overlay(tx, call, |body, input| update::mask(call.kind.fields, body, &input, mask))
});

pub const PUT: Method = Method::object(Verb::PUT, "", |tx, call| {
    overlay(tx, call, |body, input| {
        update::replace(call.kind.fields, body, input);
        Ok(())
    })
});

fn create(tx: &Tx, call: &Call) -> Result<Value> {
    let name = format!("{}/{}", call.collection, (call.kind.identify)(call)?);
    let record = insert(tx, call.kind, &call.project, &name, None, call.input())?;
    (call.kind.api.answer)(tx, call, Change::Created, record)
}

/// Creates an object by the rules of its kind, for a client or for the cloud itself.
pub fn insert(
    tx: &Tx,
    kind: &'static Kind,
    project: &Project,
    name: &str,
    owner: Option<&str>,
    input: &Value,
) -> Result<Record> {
    if tx.rival(name)? {
        return Err((kind.duplicate)(&project.shown(kind.api, name)));
    }
    let mut body = Reader { view: tx, api: kind.api, project }.object(kind.fields, input, "")?;
    schema::complete(kind.fields, &mut body, "")?;
    let mut draft = Draft { kind, project, name, owner, body, old: None };
    (kind.api.stamp)(tx, &mut draft);
    save(tx, draft)
}

fn overlay(
    tx: &Tx,
    call: &Call,
    apply: impl FnOnce(&mut Value, Value) -> Result<()>,
) -> Result<Value> {
    let Call { kind, project, .. } = call;
    change(tx, call, |body| {
        if let Some(lock) = &kind.lock {
            check_lock(kind, body, text(&call.input()[lock.field]))?;
        }
        let old = body.clone();
        let reader = Reader { view: tx, api: kind.api, project };
        apply(body, reader.object(kind.fields, call.input(), "")?)?;
        schema::complete(kind.fields, body, "")?;
        match kind.fields.iter().find(|field| field.fixed && body[field.name] != old[field.name]) {
            Some(field) => {
                Err(Refusal::field(field.name, &body[field.name], "It cannot be changed."))
            }
            None => Ok(()),
        }
    })
}

/// Edits the object that `call` names, and holds the result to the rules of its kind.
pub fn change(tx: &Tx, call: &Call, edit: impl FnOnce(&mut Value) -> Result<()>) -> Result<Value> {
    let old = call.target(tx)?;
    let mut body = old.body.clone();
    edit(&mut body)?;
    let Call { kind, project, .. } = call;
    let owner = old.owner.as_deref();
    let draft = Draft { kind, project, name: &old.name, owner, body, old: Some(&old.body) };
    (kind.api.answer)(tx, call, Change::Updated, save(tx, draft)?)
}

/// Refuses a request whose etag or fingerprint is not that of `body`.
pub fn check_lock(kind: &Kind, body: &Value, given: &str) -> Result<()> {
    match &kind.lock {
        Some(lock) if (lock.required || !given.is_empty()) && body[lock.field] != given => {
            Err((lock.stale)())
        }
        _ => Ok(()),
    }
}

/// Applies the kind's rules to a draft and stores it.
pub fn save(tx: &Tx, mut draft: Draft) -> Result<Record> {
    let kind = draft.kind;
    (kind.rules)(tx, &mut draft)?;
    if let Some(lock) = &kind.lock {
        draft.body[lock.field] = (kind.api.etag)(tx.next_id()).into();
    }
    let record = put(tx, kind, draft.name, draft.owner, draft.body)?;
    (kind.after_write)(tx, draft.project, &record, draft.old)?;
    Ok(record)
}

/// Stores an object as it is, past the rules of its kind.
pub fn put(tx: &Tx, kind: &Kind, name: &str, owner: Option<&str>, body: Value) -> Result<Record> {
    let mut index = Index::default();
    schema::links(Type::Object(kind.fields), &body, &mut index.holds);
    (kind.index)(name, &body, &mut index);
    Ok(tx.put(kind.full_name(), name, owner, body, &index)?)
}

fn delete(tx: &Tx, call: &Call) -> Result<Value> {
    let record = call.target(tx)?;
    if let Some(etag) = call.parameter("etag") {
        check_lock(call.kind, &record.body, etag)?;
    }
    (call.kind.before_delete)(tx, &record)?;
    remove(tx, &record.name, &record.kind)?;
    (call.kind.api.answer)(tx, call, Change::Deleted, record)
}

/// Deletes an object and all that it owns, unless something else links to any of them.
pub fn remove(tx: &Tx, name: &str, kind: &str) -> Result<()> {
    for (owned, kind) in tx.owned(name)? {
        remove(tx, &owned, &kind)?;
    }
    if let Some(holder) = tx.holder(name)? {
        let noun = crate::kind::last_segment(kind).to_lowercase();
        let (name, holder) = (relative(name), relative(&holder));
        let why = format!("The {noun} resource '{name}' is already being used by '{holder}'");
        return Err(Refusal::precondition(why).reason("resourceInUseByAnotherResource"));
    }
    Ok(tx.delete(name)?)
}
