//! Cloud DNS. Nothing resolves: zones, records and policies are kept and checked.

mod keys;
pub mod policies;
pub mod records;
mod syntax;
pub mod zones;

use std::fmt::Display;

use serde_json::{Value, json};

use crate::call::Call;
use crate::fields::text;
use crate::kind::{Api, Change, Draft, Kind, Paging, rename_items};
use crate::names::last_segment;
use crate::refusal::{Envelope, Refusal, Result};
use crate::schema::Type::{AnyLink, Checked};
use crate::schema::{Field, field};
use crate::services::compute::networks::NETWORK;
use crate::store::{Record, Tx, View};

pub static API: Api = Api {
    roots: &["dns/v1", "dns/v1beta2"],
    envelope: Envelope::Both,
    ignores_unknown_fields: true,
    slashes_in_ids: true,
    paging: Paging {
        size_parameter: "maxResults",
        shape: |call, page| match call.kind.name {
            "ResponsePolicyRule" => rename_items(page, "responsePolicyRules"),
            _ => rename_items(page, last_segment(&call.collection)),
        },
        ..Paging::sized(1000, 1000)
    },
    stamp,
    answer,
    ..Api::new("dns.googleapis.com", KINDS)
};

static KINDS: &[&Kind] = &[
    &keys::KEY,
    &policies::POLICY,
    &policies::RESPONSE_POLICY,
    &policies::RESPONSE_POLICY_RULE,
    &records::CHANGE,
    &records::NAMED_RECORD_SET,
    &records::RECORD_SET,
    &zones::OPERATION,
    &zones::ZONE,
];

const fn kind(name: &'static str, path: &'static str) -> Kind {
    Kind {
        missing: |name| Refusal::not_found(format!("The resource '{name}' does not exist.")),
        duplicate: |name| Refusal::already_exists(format!("The resource '{name}' already exists")),
        in_use: |_, name, _| {
            let why = format!("The resource '{name}' cannot be deleted because it is not empty");
            Refusal::precondition(why).reason("containerNotEmpty")
        },
        ..Kind::new(&API, name, path)
    }
}

const DESCRIPTION: Field = field(
    "description",
    Checked(|s| (s.chars().count() <= 1024).then_some(()).ok_or("At most 1024 characters.")),
);

/// A network may be deleted while a zone or a policy names it.
const fn network(path: &'static str, permission: &'static str) -> Field {
    static NETWORKS: [&Kind; 1] = [&NETWORK];
    field(path, AnyLink(&NETWORKS)).loose().needs(permission).required()
}

fn invalid(path: impl Display, value: &Value, why: impl Display) -> Refusal {
    let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    Refusal::invalid(format!("Invalid value for 'entity.{path}': '{value}'. {why}"))
        .reason("invalid")
}

/// The id of a new object, from the field that names it.
fn identify(call: &Call, field: &str) -> Result<String> {
    let name = text(&call.body[field]);
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    let is_valid = match call.kind.name {
        "ManagedZone" => crate::names::is_label(name),
        _ => !name.is_empty() && name.chars().all(is_allowed),
    };
    if !is_valid {
        let why =
            "A name has 1 to 63 lowercase letters, digits and dashes, and starts with a letter.";
        return Err(invalid(format!("{}.{field}", entity(call.kind)), &name.into(), why));
    }
    Ok(name.to_owned())
}

/// `managedZone` for the kind `ManagedZone`.
fn entity(kind: &Kind) -> String {
    kind.name[..1].to_lowercase() + &kind.name[1..]
}

fn stamp(view: &View, draft: &mut Draft) {
    draft.body["kind"] = format!("dns#{}", entity(draft.kind)).into();
    if draft.kind.all_fields().iter().any(|field| field.name == "id") {
        // Clients read ids into signed integers.
        draft.body["id"] = (view.next_id() & (u64::MAX >> 1)).to_string().into();
    }
}

fn answer(tx: &Tx, call: &Call, change: Change, record: Record) -> Result<Value> {
    let name = record.name.clone();
    let object = call.show(tx, record)?;
    match change {
        Change::Created => Ok(object),
        Change::Deleted => Ok(json!({})),
        Change::Updated if call.kind.name == zones::ZONE.name => {
            let context = json!({"newValue": object});
            let operation =
                json!({"kind": "dns#operation", "type": "UPDATE", "zoneContext": context});
            start(tx, &format!("{name}/operations"), operation)
        }
        Change::Updated => Ok(json!({entity(call.kind): object})),
    }
}

/// Starts a change of records, or an operation on a zone.
fn start(tx: &Tx, collection: &str, mut work: Value) -> Result<Value> {
    let id = tx.next_id().to_string();
    work["id"] = id.as_str().into();
    work["startTime"] = timestamp(tx).into();
    let done = tx.start_operation(&format!("{collection}/{id}"), &work)?;
    Ok(with_status(work, done))
}

fn poll(tx: &Tx, call: &Call) -> Result<Value> {
    let name = format!("{}/{}", zones::within(tx, call)?.1.collection, call.id);
    let (work, done) = tx.poll_operation(&name)?.ok_or_else(|| (call.kind.missing)(&call.id))?;
    Ok(with_status(work, done))
}

fn with_status(mut work: Value, done: bool) -> Value {
    work["status"] = if done { "done" } else { "pending" }.into();
    work
}

fn timestamp(view: &View) -> String {
    format!("{:.3}", view.now())
}

/// Another object of the draft's kind that mentions one of `keys`.
fn rival(view: &View, draft: &Draft, keys: Vec<String>) -> Result<Option<Record>> {
    for key in keys {
        let holders = view.referring(&key, &draft.kind.full_name())?;
        if let Some(other) = holders.iter().find(|other| other.name != draft.name) {
            return Ok(view.find(&other.name)?);
        }
    }
    Ok(None)
}
