//! Long-running operations, with which most APIs answer a change.

use http::Method as Verb;
use serde_json::{Value, json};

use crate::call::Call;
use crate::fields::unset;
use crate::kind::{Api, Change, Kind, Method};
use crate::names::relative;
use crate::refusal::Result;
use crate::store::{Record, Tx};

/// The kind under which an API's operations are polled. `path` is `operations`, or ends in it.
pub const fn kind(api: &'static Api, path: &'static str) -> Kind {
    Kind { methods: METHODS, ..Kind::new(api, "Operation", path) }
}

const METHODS: &[Method] = &[Method::object(Verb::GET, "", poll).needs("")];

/// An [`Api::answer`] that wraps the object in an operation.
pub fn answer(tx: &Tx, call: &Call, change: Change, record: Record) -> Result<Value> {
    let name = record.name.clone();
    let mut response = json!({"@type": "type.googleapis.com/google.protobuf.Empty"});
    if !matches!(change, Change::Deleted) {
        response = call.show(tx, record)?;
        (call.api.convert)(call.root, &mut response);
        response["@type"] = type_url(call, call.kind.name).into();
    }
    start(tx, call, &name, response)
}

/// The `@type` of one of the API's messages.
pub fn type_url(call: &Call, message: &str) -> String {
    format!("type.googleapis.com/{}.{}.{message}", call.api.package, call.root)
}

/// Starts an operation on the object `subject` that ends in `response`. It lies in the deepest of
/// the API's collections of operations that is above the object.
pub fn start(tx: &Tx, call: &Call, subject: &str, response: Value) -> Result<Value> {
    let segments: Vec<_> = relative(subject).split('/').collect();
    let collections = (0..=segments.len()).rev().map(|depth| {
        segments[..depth].iter().copied().chain(["operations"]).collect::<Vec<_>>().join("/")
    });
    let is_served = |collection: &String| {
        call.api.kinds.iter().any(|kind| crate::router::matches(kind.path, false, collection))
    };
    let collection = collections.into_iter().find(is_served).unwrap_or("operations".into());
    let name = format!("{collection}/{:016x}", tx.next_id());
    let operation = json!({"name": name, "done": true, "response": response});
    let done = tx.start_operation(&call.api.full_name(&name), &operation)?;
    Ok(show(operation, done))
}

fn poll(tx: &Tx, call: &Call) -> Result<Value> {
    poll_as(tx, call, show)
}

pub fn poll_status(tx: &Tx, call: &Call) -> Result<Value> {
    poll_as(tx, call, with_status)
}

pub fn poll_as(tx: &Tx, call: &Call, show: fn(Value, bool) -> Value) -> Result<Value> {
    let name = call.name();
    let polled = tx.poll_operation(&name)?;
    let (operation, done) = polled.ok_or_else(|| (call.kind.missing)(relative(&name)))?;
    Ok(show(operation, done))
}

/// The form of the older APIs, whose operations have a `status` in place of `done`.
pub fn with_status(mut operation: Value, done: bool) -> Value {
    if !done {
        operation["status"] = "RUNNING".into();
        unset(&mut operation, "endTime");
    }
    operation
}

fn show(mut operation: Value, done: bool) -> Value {
    if !done {
        unset(&mut operation, "done");
        unset(&mut operation, "response");
    }
    operation
}
