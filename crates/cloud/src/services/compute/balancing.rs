//! What the parts of a load balancer have in common.

use http::Method as Verb;
use serde_json::Value;

use super::{API, region_of};
use crate::call::Call;
use crate::fields::text;
use crate::guards::{callers, org_policy};
use crate::kind::{Draft, Kind, Lock, Method};
use crate::names::last_segment;
use crate::refusal::{Refusal, Result};
use crate::schema::{self, Reader, Type};
use crate::store::{Record, Tx, View};
use crate::{links, resource};

pub const PORT: Type = Type::Int(1, 65535);

/// The same kind of object in another collection.
pub const fn twin(kind: &Kind, path: &'static str, permissions: &'static str) -> Kind {
    let lock = match &kind.lock {
        Some(lock) => Some(Lock { ..*lock }),
        None => None,
    };
    Kind { path, permissions, lock, ..*kind }
}

/// Holds a new regional or zonal object to the organisation's locations.
pub fn check_location(view: &View, draft: &Draft) -> Result<()> {
    let place = draft.body.get("zone").or(draft.body.get("region"));
    match place.filter(|_| draft.old.is_none()) {
        Some(place) => org_policy::require_location(view, draft.project, last_segment(text(place))),
        None => Ok(()),
    }
}

/// Refuses a new global object where the organisation enforces `constraint`.
pub fn check_global_allowed(view: &View, draft: &Draft, constraint: &str) -> Result<()> {
    let is_new_and_global = draft.old.is_none() && !draft.has("region");
    if is_new_and_global && org_policy::is_enforced(view, draft.project, constraint)? {
        return Err(Refusal::condition_not_met(format!(
            "Constraint constraints/{constraint} violated for project {}.",
            draft.project.id
        )));
    }
    Ok(())
}

/// Refuses a link, if there is one, that leaves the draft's region, or the global scope.
pub fn check_scope(draft: &Draft, path: &str, link: &Value) -> Result<()> {
    match region_of(draft.name) {
        own if link.is_null() || own == region_of(text(link)) => Ok(()),
        Some(own) => Err(Refusal::field(path, link, format!("Must be in the region {own}."))),
        None => Err(Refusal::field(path, link, "Must be a global resource.")),
    }
}

/// Resolves and holds what a field names, for the fields that do not always hold a link.
pub fn attach(
    view: &View,
    draft: &mut Draft,
    kinds: &[&'static Kind],
    field: &str,
    url: &str,
) -> Result<Record> {
    let (kind, target) = links::resolve(view, draft.project, kinds, url, field)?;
    if draft.changes(field) {
        let verb = if kind.name == "SslCertificate" { "get" } else { "use" };
        callers::require(view, &kind.permission(verb), &target.name)?;
    }
    draft.hold(&target.name);
    Ok(target)
}

/// A method such as `setUrlMap`, which sets the field that it is named for.
pub const fn setter(suffix: &'static str) -> Method {
    Method::object(Verb::POST, suffix, set)
}

/// The stored field of a setter, and the member of its request.
fn set_field(suffix: &str) -> (String, Option<&'static str>) {
    match suffix.trim_start_matches("/set") {
        "Backup" => ("backupPool".to_owned(), Some("target")),
        "BackendService" => ("service".to_owned(), None),
        "EdgeSecurityPolicy" => ("edgeSecurityPolicy".to_owned(), Some("securityPolicy")),
        name => (name[..1].to_lowercase() + &name[1..], None),
    }
}

pub fn set(tx: &Tx, call: &Call) -> Result<Value> {
    let (name, member) = set_field(call.suffix);
    let fields = call.kind.all_fields();
    let given = &call.body[member.unwrap_or(&name)];
    let field = schema::lookup(fields, &name).ok_or_else(|| Refusal::unimplemented(&name))?;
    // Read as a value, since a setter is the only way to give some fields.
    let reader = Reader { view: tx, api: &API, project: &call.project };
    let given = reader.value(field, given, &name)?;
    resource::change(tx, call, |body| {
        body[&name] = given;
        schema::complete(fields, body, "")
    })
}

/// The first item that has been seen before.
pub fn repeated<T: Ord + Copy>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut seen = std::collections::BTreeSet::new();
    items.into_iter().find(|item| !seen.insert(*item))
}
