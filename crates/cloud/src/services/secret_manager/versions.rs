use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method as Verb;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::secrets::SECRET;
use super::{API, ETAG};
use crate::call::{Call, Project};
use crate::fields::{duration, int, text, unset};
use crate::formats::bytes;
use crate::guards::keys;
use crate::kind::{Draft, Kind, Method};
use crate::listing::LIST;
use crate::names::last_segment;
use crate::refusal::{Refusal, Result};
use crate::resource::{self, GET};
use crate::schema::Type::{Int, Object, Text};
use crate::schema::{Field, Reader, field};
use crate::store::{Tx, View};

const MAX_PAYLOAD_BYTES: usize = 64 * 1024;
/// The field of a secret that holds the highest number among its loaded versions, which come in
/// no order.
const HIGHEST_LOADED: &str = "_highestLoaded";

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
        let shown = text(&secret["name"]);
        let none = || Refusal::not_found(format!("Secret [{shown}] not found or has no versions."));
        let newest = view.newest(&call.collection)?.ok_or_else(none)?;
        let number = last_segment(&newest).parse().ok().max(int(&secret[HIGHEST_LOADED]));
        return Ok(format!("{}/{}", call.collection, number.unwrap_or_default()));
    }
    let id = secret["versionAliases"][&call.id].as_str().unwrap_or(&call.id);
    Ok(format!("{}/{id}", call.collection))
}

pub fn add(tx: &Tx, call: &Call) -> Result<Value> {
    let (mut secret, project, mut request) = (call.target(tx)?, &call.project, call.body.clone());
    // A load describes the version beside its payload.
    let loaded =
        tx.is_loading().then(|| unset(&mut request, "version")).flatten().unwrap_or_default();
    let request = Reader { view: tx, api: &API, project }.object(ADD_REQUEST, &request, "")?;
    let mut body = json!({
        "state": "ENABLED",
        "replicationStatus": replication_status(tx, project, &secret.body["replication"])?,
        "payload": payload(tx, &request["payload"])?,
    });
    if !request["payload"]["dataCrc32c"].is_null() {
        body["clientSpecifiedPayloadChecksum"] = true.into();
    }
    let collection = format!("{}/versions", secret.name);
    let last = count(tx, &collection)?.max(int(&secret.body[HIGHEST_LOADED]).unwrap_or_default());
    let given = last_segment(text(&loaded["name"])).parse::<u32>().ok().map(i64::from);
    if let Some(given) = given {
        secret.body[HIGHEST_LOADED] = given.max(last).into();
        secret = resource::put(tx, &SECRET, &secret.name, None, secret.body)?;
    }
    let name = format!("{collection}/{}", given.unwrap_or(last + 1));
    let owner = Some(secret.name.as_str());
    let mut draft = Draft { kind: &VERSION, project, name: &name, owner, body, old: None };
    (API.stamp)(tx, &mut draft);
    if let Some(time) = loaded["createTime"].as_str() {
        draft.body["createTime"] = time.into();
    }
    Ok(VERSION.show(tx, resource::save(tx, draft)?)?)
}

/// The first version of a secret that is only assumed to exist.
pub fn add_placeholder_version(tx: &Tx, project: &Project, secret: &str) -> Result<()> {
    let data = BASE64_STANDARD.encode(format!("placeholder-{}", last_segment(secret)));
    let body = json!({
        "state": "ENABLED",
        "replicationStatus": {"automatic": {}},
        "payload": payload(tx, &json!({"data": data}))?,
    });
    let name = format!("{secret}/versions/1");
    let mut draft =
        Draft { kind: &VERSION, project, name: &name, owner: Some(secret), body, old: None };
    (API.stamp)(tx, &mut draft);
    resource::save(tx, draft).map(drop)
}

/// Versions are never deleted singly, so the number of the newest is their count. Numbering a
/// version does not rely on the one before it, so this reads past the view.
fn count(tx: &Tx, collection: &str) -> Result<i64> {
    let mut count = 0;
    tx.scan(collection, true, "", |_, newest| {
        count = last_segment(&newest.name).parse().unwrap_or_default();
        Ok::<_, Refusal>(false)
    })?;
    Ok(count)
}

fn payload(view: &View, given: &Value) -> Result<Value> {
    let data = bytes("payload.data", &given["data"])?;
    let checksum = crc32c::crc32c(&data);
    let why = if data.is_empty() && !view.is_loading() {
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

/// The secret's replication, with the version of each key in place of the key, which must work.
fn replication_status(view: &View, project: &Project, replication: &Value) -> Result<Value> {
    let inner = |value| replication_status(view, project, value);
    match replication {
        Value::Array(replicas) => replicas.iter().map(inner).collect(),
        Value::Object(fields) => (fields.iter())
            .map(|(name, value)| match name.as_str() {
                "kmsKeyName" => {
                    keys::require_working(view, project, API.host, text(value), "")?;
                    Ok((
                        "kmsKeyVersionName",
                        keys::version_used(view, project, text(value))?.into(),
                    ))
                }
                name => Ok((name, inner(value)?)),
            })
            .collect(),
        other => Ok(other.clone()),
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
