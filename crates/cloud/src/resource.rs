//! The standard methods, the same for every kind.

use http::Method as Verb;
use serde_json::Value;

use crate::call::{Call, Project};
use crate::fields::text;
use crate::kind::{Change, Draft, Kind, Method};
use crate::names::{collection_of, relative};
use crate::refusal::{Refusal, Result};
use crate::schema::{self, Reader};
use crate::store::{Index, Record, Tx};
use crate::{draft, labels, links, services, update};

pub const GET: Method = Method::object(Verb::GET, "", |tx, c| c.show(tx, c.target(tx)?));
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
    overlay(tx, call, |body, input| update::mask(call.kind.all_fields(), body, &input, mask))
});

pub const PUT: Method = Method::object(Verb::PUT, "", |tx, call| {
    overlay(tx, call, |body, input| {
        update::replace(call.kind.all_fields(), body, input);
        Ok(())
    })
});

pub fn create(tx: &Tx, call: &Call) -> Result<Value> {
    let parent = call.parent(tx)?.map(|parent| parent.name);
    let id = (call.kind.identify)(tx, call)?;
    let collection = match &parent {
        // The URL may name the parent by an alias.
        Some(parent) => format!("{parent}/{}", crate::names::last_segment(&call.collection)),
        None => call.collection.clone(),
    };
    let owner = parent.as_deref().filter(|_| !call.kind.holds_parent);
    let record =
        insert(tx, call.kind, &call.project, &format!("{collection}/{id}"), owner, call.input())?;
    (call.api.answer)(tx, call, Change::Created, record)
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
    crate::assumptions::give_way(tx, name)?;
    if tx.rival(name)? {
        return Err((kind.duplicate)(&project.shown(kind.api, name)));
    }
    let fields = kind.all_fields();
    let mut body = Reader { view: tx, api: kind.api, project }.object(fields, input, "")?;
    schema::complete(fields, &mut body, "")?;
    let mut draft = Draft { kind, project, name, owner, body, old: None };
    let given = outputs(&draft);
    (kind.api.stamp)(tx, &mut draft);
    update::merge(&mut draft.body, given.clone());
    store(tx, draft, given)
}

/// The fields that Google sets, which only a load can give.
fn outputs(draft: &Draft) -> Value {
    // These follow from the object's name, and clients keep them in other spellings.
    let derived = ["name", "selfLink", "region", "zone", "kind"];
    let fields = draft.kind.all_fields().iter().filter(|f| f.output && !derived.contains(&f.name));
    fields.filter_map(|field| Some((field.name, draft.body.get(field.name)?.clone()))).collect()
}

/// Lays the request's object over the stored one with `apply`, under the kind's lock.
pub fn overlay(
    tx: &Tx,
    call: &Call,
    apply: impl FnOnce(&mut Value, Value) -> Result<()>,
) -> Result<Value> {
    let Call { kind, project, .. } = call;
    change(tx, call, |body| {
        if let Some(lock) = &kind.lock {
            check_lock(kind, body, text(&call.input()[lock.field]))?;
        }
        let (old, fields) = (body.clone(), kind.all_fields());
        let reader = Reader { view: tx, api: kind.api, project };
        apply(body, reader.object(fields, call.input(), "")?)?;
        schema::complete(fields, body, "")?;
        match fields.iter().find(|field| field.fixed && body[field.name] != old[field.name]) {
            Some(field) => {
                Err(Refusal::field(field.name, &body[field.name], "It cannot be changed."))
            }
            None => Ok(()),
        }
    })
}

/// Edits the object that `call` names, and holds the result to the rules of its kind.
pub fn change(tx: &Tx, call: &Call, edit: impl FnOnce(&mut Value) -> Result<()>) -> Result<Value> {
    let record = revise(tx, call.kind, &call.project, &call.target(tx)?, edit)?;
    (call.api.answer)(tx, call, Change::Updated, record)
}

/// Edits any object, and holds the result to the rules of its kind.
pub fn revise(
    tx: &Tx,
    kind: &'static Kind,
    project: &Project,
    old: &Record,
    edit: impl FnOnce(&mut Value) -> Result<()>,
) -> Result<Record> {
    let mut body = old.body.clone();
    edit(&mut body)?;
    let owner = old.owner.as_deref();
    save(tx, Draft { kind, project, name: &old.name, owner, body, old: Some(&old.body) })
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
pub fn save(tx: &Tx, draft: Draft) -> Result<Record> {
    store(tx, draft, Value::Object(Default::default()))
}

/// `kept` is laid over what the rules compute.
fn store(tx: &Tx, mut draft: Draft, kept: Value) -> Result<Record> {
    let kind = draft.kind;
    draft.release();
    if !tx.is_loading() {
        labels::check("labels", &draft.body["labels"])?;
    }
    match (kind.rules)(tx, &mut draft) {
        // What is loaded exists in Google's cloud, whatever our rules make of it.
        Err(refusal) if tx.is_loading() && !refusal.is_store_failure() => {}
        outcome => outcome?,
    }
    update::merge(&mut draft.body, kept);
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
    links::index(kind.all_fields(), &body, &mut index);
    draft::index(&body, &mut index);
    if kind.holds_parent {
        index.holds.push(collection_of(collection_of(name)).to_owned());
    }
    (kind.index)(name, &body, &mut index);
    Ok(tx.put(kind.full_name(), name, owner, body, &index)?)
}

pub fn delete(tx: &Tx, call: &Call) -> Result<Value> {
    let record = call.target(tx)?;
    if let Some(etag) = call.parameter("etag") {
        check_lock(call.kind, &record.body, etag)?;
    }
    (call.kind.before_delete)(tx, &record)?;
    remove(tx, &record.name, &record.kind)?;
    (call.api.answer)(tx, call, Change::Deleted, record)
}

/// Deletes an object and all that it owns, unless something else links to any of them.
pub fn remove(tx: &Tx, name: &str, kind: &str) -> Result<()> {
    let mut doomed = vec![(name.to_owned(), kind.to_owned())];
    let mut next = 0;
    while let Some((name, _)) = doomed.get(next) {
        doomed.extend(tx.owned(name)?);
        next += 1;
    }
    // They may hold each other, so holders are sought only once all are gone.
    doomed.iter().try_for_each(|(name, _)| tx.delete(name))?;
    for (name, kind) in doomed.iter().rev() {
        if let (Some(holder), Some(kind)) = (tx.holder(name)?, services::kind_named(kind)) {
            return Err((kind.in_use)(kind, relative(name), relative(&holder)));
        }
    }
    Ok(())
}
