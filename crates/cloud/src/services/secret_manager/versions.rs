use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use http::Method as Verb;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::secrets::SECRET;
use super::{API, ETAG};
use crate::call::Call;
use crate::kind::duration;
use crate::kind::{Draft, Kind, Method, last_segment, text, unset};
use crate::listing::LIST;
use crate::refusal::{Refusal, Result};
use crate::resource::{self, GET};
use crate::schema::Type::{Int, Object, Text};
use crate::schema::{Field, Reader, field};
use crate::store::{Tx, View};

const MAX_PAYLOAD_BYTES: usize = 64 * 1024;

pub static VERSION: Kind = Kind {
    parent: Some(&SECRET),
    methods: &[
        GET,
        LIST,
        Method::object(Verb::GET, ":access", access),
        Method::object(Verb::POST, ":enable", |tx, call| enter(tx, call, "ENABLED")),
        Method::object(Verb::POST, ":disable", |tx, call| enter(tx, call, "DISABLED")),
        Method::object(Verb::POST, ":destroy", |tx, call| enter(tx, call, "DESTROYED")),
    ],
    lock: ETAG,
    locate,
    // The payload is stored with the version, and only `access` shows it.
    render: |_, version| {
        unset(&mut version.body, "payload");
        Ok(())
    },
    missing: |name| Refusal::not_found(format!("Secret Version [{name}] not found.")),
    ..Kind::new(&API, "SecretVersion", "projects/*/secrets/*/versions")
};

static ADD_REQUEST: &[Field] = &[field(
    "payload",
    Object(&[field("data", Text), field("dataCrc32c", Int(0, u32::MAX as i64))]),
)];

/// `latest` is the version that was added last, whatever its state.
fn locate(view: &View, call: &Call) -> Result<String> {
    let secret = call.parent(view)?.map(|secret| secret.body).unwrap_or_default();
    if call.id == "latest" {
        let secret = text(&secret["name"]);
        let none =
            || Refusal::not_found(format!("Secret [{secret}] not found or has no versions."));
        return view.newest(&call.collection)?.ok_or_else(none);
    }
    let id = secret["versionAliases"][&call.id].as_str().unwrap_or(&call.id);
    Ok(format!("{}/{id}", call.collection))
}

pub fn add(tx: &Tx, call: &Call) -> Result<Value> {
    let secret = call.target(tx)?;
    let project = &call.project;
    let request = Reader { view: tx, api: &API, project }.object(ADD_REQUEST, &call.body, "")?;
    let mut body = json!({
        "state": "ENABLED",
        "replicationStatus": replication_status(&secret.body["replication"]),
        "payload": payload(&request["payload"])?,
    });
    if !request["payload"]["dataCrc32c"].is_null() {
        body["clientSpecifiedPayloadChecksum"] = true.into();
    }
    let collection = format!("{}/versions", secret.name);
    let name = format!("{collection}/{}", count(tx, &collection)? + 1);
    let owner = Some(secret.name.as_str());
    let mut draft = Draft { kind: &VERSION, project, name: &name, owner, body, old: None };
    (API.stamp)(tx, &mut draft);
    Ok(VERSION.show(tx, resource::save(tx, draft)?)?)
}

/// Versions are never deleted singly, so the number of the newest is their count. Numbering a
/// version does not rely on the one before it, so this reads past the view.
fn count(tx: &Tx, collection: &str) -> Result<u64> {
    let mut count = 0;
    tx.scan(collection, true, "", |_, newest| {
        count = last_segment(&newest.name).parse().unwrap_or_default();
        Ok::<_, Refusal>(false)
    })?;
    Ok(count)
}

fn payload(given: &Value) -> Result<Value> {
    // Google reads either alphabet of base64, padded or not.
    let standard = text(&given["data"]).trim_end_matches('=').replace('-', "+").replace('_', "/");
    let data = (BASE64_STANDARD_NO_PAD.decode(standard)).map_err(|_| {
        Refusal::invalid("Invalid value at 'payload.data'. Base64 decoding failed.")
    })?;
    let checksum = crc32c::crc32c(&data);
    let why = if data.is_empty() {
        "Field [payload] is required."
    } else if data.len() > MAX_PAYLOAD_BYTES {
        "The secret payload must be no larger than 64 KiB."
    } else if !given["dataCrc32c"].is_null() && given["dataCrc32c"] != checksum {
        "The checksum does not match the secret payload."
    } else {
        return Ok(
            json!({"data": BASE64_STANDARD.encode(data), "dataCrc32c": checksum.to_string()}),
        );
    };
    Err(Refusal::invalid(why))
}

/// The secret's replication, with a version of each key in place of the key.
fn replication_status(replication: &Value) -> Value {
    match replication {
        Value::Array(replicas) => replicas.iter().map(replication_status).collect(),
        Value::Object(fields) => (fields.iter())
            .map(|(name, value)| match name.as_str() {
                "kmsKeyName" => {
                    ("kmsKeyVersionName", format!("{}/cryptoKeyVersions/1", text(value)).into())
                }
                name => (name, replication_status(value)),
            })
            .collect(),
        other => other.clone(),
    }
}

fn access(tx: &Tx, call: &Call) -> Result<Value> {
    let version = call.target(tx)?.body;
    if version["state"] != "ENABLED" {
        return Err(wrong_state(&version));
    }
    Ok(json!({"name": version["name"], "payload": version["payload"]}))
}

fn enter(tx: &Tx, call: &Call, state: &str) -> Result<Value> {
    let delay = call.parent(tx)?.and_then(|s| duration(text(&s.body["versionDestroyTtl"])));
    resource::change(tx, call, |version| {
        resource::check_lock(&VERSION, version, text(&call.body["etag"]))?;
        if version["state"] == "DESTROYED" {
            return Err(wrong_state(version));
        }
        version["state"] = state.into();
        unset(version, "scheduledDestroyTime");
        match (state, delay) {
            ("DESTROYED", Some(delay)) => {
                let due = tx.now().checked_add(delay).unwrap_or(Timestamp::MAX);
                version["state"] = "DISABLED".into();
                version["scheduledDestroyTime"] = due.to_string().into();
            }
            ("DESTROYED", None) => {
                version["destroyTime"] = tx.timestamp().into();
                unset(version, "payload");
            }
            _ => {}
        }
        Ok(())
    })
}

fn wrong_state(version: &Value) -> Refusal {
    let (name, state) = (text(&version["name"]), text(&version["state"]));
    Refusal::precondition(format!("Secret Version [{name}] is in {state} state."))
}
