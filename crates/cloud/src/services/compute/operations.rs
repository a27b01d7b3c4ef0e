//! Operations, with which Compute answers every change.

use http::Method as Verb;
use serde_json::{Value, json};

use super::{API, kind, new_id, stamp_scope, timestamp};
use crate::call::Call;
use crate::kind::{Change, Grade, Kind, Method};
use crate::long_running;
use crate::names::collection_of;
use crate::refusal::Result;
use crate::store::{Record, Tx};

pub static GLOBAL: Kind = operations("projects/*/global/operations");
pub static SCOPED: Kind = operations("projects/*/regions|zones/*/operations");
pub static ORGANIZATIONAL: Kind = operations("locations/global/operations");

const fn operations(path: &'static str) -> Kind {
    Kind { methods: METHODS, grade: Grade::Stored, ..kind("Operation", path) }
}

/// Google's `wait` may return before the operation is done, so it counts as one poll.
const METHODS: &[Method] = &[
    Method::object(Verb::GET, "", poll).needs(""),
    Method::object(Verb::POST, "/wait", poll).needs(""),
];

pub fn start(tx: &Tx, call: &Call, change: Change, target: Record) -> Result<Value> {
    let id = format!("operation-{}-{:016x}", tx.now().as_millisecond(), tx.next_id());
    let scope = match collection_of(&call.collection) {
        _ if call.kind.path == "projects" => format!("{}/global", call.name()),
        scope => scope.to_owned(),
    };
    let name = format!("{scope}/operations/{id}");
    let now = timestamp(tx);
    let mut operation = json!({
        "kind": "compute#operation",
        "id": new_id(tx),
        "name": id,
        "operationType": match change {
            Change::Created => "insert",
            Change::Updated if call.verb == Verb::PUT => "update",
            Change::Updated => call.suffix.strip_prefix('/').unwrap_or("patch"),
            Change::Deleted => "delete",
        },
        "targetLink": target.body["selfLink"],
        "targetId": target.body["id"],
        "status": "DONE",
        "progress": 100,
        "insertTime": now,
        "startTime": now,
        "endTime": now,
        "selfLink": API.link(&name),
    });
    stamp_scope(&name, &mut operation);
    let done = tx.start_operation(&name, &operation)?;
    Ok(show(operation, done))
}

fn poll(tx: &Tx, call: &Call) -> Result<Value> {
    long_running::poll_as(tx, call, show)
}

fn show(mut operation: Value, done: bool) -> Value {
    if !done {
        operation["progress"] = 0.into();
    }
    long_running::with_status(operation, done)
}
