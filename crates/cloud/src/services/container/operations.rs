//! Operations, with which Kubernetes Engine answers every change.

use http::Method as Verb;
use serde_json::{Value, json};

use super::{kind, link, location};
use crate::call::Call;
use crate::kind::{Change, Grade, Kind, Method};
use crate::long_running;
use crate::refusal::Result;
use crate::store::{Record, Tx};

pub static OPERATION: Kind = Kind {
    methods: &[Method::object(Verb::GET, "", long_running::poll_status).needs("")],
    grade: Grade::Stored,
    ..kind("Operation", "projects/*/locations/*/operations")
};

pub fn start(tx: &Tx, call: &Call, change: Change, target: Record) -> Result<Value> {
    let id = format!("operation-{}-{:016x}", tx.now().as_millisecond(), tx.next_id());
    let (project, place) = (&call.project, location(&target.name));
    let name =
        (call.api).full_name(&format!("projects/{}/locations/{place}/operations/{id}", project.id));
    let numbered = |name: &str| {
        let projects = |id| format!("/projects/{id}/");
        link(name).replacen(&projects(&project.id), &projects(&project.number), 1)
    };
    let operation = json!({
        "name": id,
        "operationType": match (call.kind.name, change, call.suffix) {
            ("Cluster", Change::Created, _) => "CREATE_CLUSTER",
            ("Cluster", Change::Deleted, _) => "DELETE_CLUSTER",
            (_, Change::Created, _) => "CREATE_NODE_POOL",
            (_, Change::Deleted, _) => "DELETE_NODE_POOL",
            (.., ":setSize") => "SET_NODE_POOL_SIZE",
            (.., ":setManagement") => "SET_NODE_POOL_MANAGEMENT",
            ("NodePool", _, "") => "UPGRADE_NODES",
            _ => "UPDATE_CLUSTER",
        },
        "status": "DONE",
        "zone": place,
        "startTime": tx.timestamp(),
        "endTime": tx.timestamp(),
        "selfLink": numbered(&name),
        "targetLink": numbered(&target.name),
    });
    let done = tx.start_operation(&name, &operation)?;
    Ok(long_running::with_status(operation, done))
}
