//! Operations, with which Cloud SQL answers every change.

use http::Method as Verb;
use serde_json::{Value, json};

use super::API;
use crate::call::Call;
use crate::kind::{Change, Grade, Kind, Method};
use crate::long_running;
use crate::names::last_segment;
use crate::refusal::Result;
use crate::store::{Record, Tx};

pub static OPERATION: Kind = Kind {
    grade: Grade::Stored,
    methods: &[Method::object(Verb::GET, "", long_running::poll_status).needs("")],
    ..Kind::new(&API, "Operation", "projects/*/operations")
};

pub fn start(tx: &Tx, call: &Call, change: Change, target: Record) -> Result<Value> {
    let verb = match change {
        Change::Created => "CREATE",
        Change::Updated => "UPDATE",
        Change::Deleted => "DELETE",
    };
    let sort = match (call.kind.name, call.suffix) {
        ("Database", _) => format!("{verb}_DATABASE"),
        ("User", _) => format!("{verb}_USER"),
        ("SslCert", _) => "UPDATE".to_owned(),
        (_, "/clone") => "CLONE".to_owned(),
        (_, "/promoteReplica") => "PROMOTE_REPLICA".to_owned(),
        (_, "/restart") => "RESTART".to_owned(),
        _ => verb.to_owned(),
    };
    let (id, now) = (format!("{:016x}", tx.next_id()), tx.timestamp());
    let name = API.full_name(&format!("projects/{}/operations/{id}", call.project.id));
    let operation = json!({
        "kind": "sql#operation",
        "name": id,
        "operationType": sort,
        "status": "DONE",
        "targetId": last_segment(target.owner.as_ref().unwrap_or(&target.name)),
        "targetLink": API.link(target.owner.as_ref().unwrap_or(&target.name)),
        "targetProject": call.project.id,
        "insertTime": now,
        "startTime": now,
        "endTime": now,
        "selfLink": API.link(&name),
    });
    let done = tx.start_operation(&name, &operation)?;
    Ok(long_running::with_status(operation, done))
}
