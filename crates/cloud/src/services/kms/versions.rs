use http::Method as Verb;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{API, KEY, ciphers};
use crate::call::Call;
use crate::fields::{duration, int, or_default};
use crate::fields::{text, unset};
use crate::formats::time;
use crate::guards::org_policy;
use crate::kind::{Kind, Method};
use crate::listing::LIST;
use crate::names::last_segment;
use crate::names::{collection_of, relative};
use crate::refusal::{Refusal, Result};
use crate::resource::{self, GET};
use crate::store::{self, Record, Tx, View};

/// The fields of a key that hold the numbers of its primary version and of its last.
pub const PRIMARY: &str = "_primary";
const LAST: &str = "_last";
const SCHEDULED: &str = "DESTROY_SCHEDULED";

pub static VERSION: Kind = Kind {
    parent: Some(&KEY),
    methods: &[
        Method::collection(Verb::POST, create),
        GET,
        LIST,
        Method::object(Verb::PATCH, "", update),
        Method::object(Verb::POST, ":destroy", destroy),
        Method::object(Verb::POST, ":restore", restore),
        Method::object(Verb::GET, "/publicKey", ciphers::public_key).needs("viewPublicKey"),
    ],
    render: |tx, version| {
        age(tx, &mut version.body);
        Ok(())
    },
    missing: |name| Refusal::not_found(format!("CryptoKeyVersion {name} not found.")),
    ..Kind::new(
        &API,
        "CryptoKeyVersion",
        "projects/*/locations/*/keyRings/*/cryptoKeys/*/cryptoKeyVersions",
    )
};

/// A version whose time has come is destroyed.
fn age(view: &View, version: &mut Value) {
    if time(&version["destroyTime"]).is_some_and(|due| due <= view.now()) {
        version["state"] = "DESTROYED".into();
        version["destroyEventTime"] = version["destroyTime"].clone();
    }
}

fn name(key: &Record, id: impl std::fmt::Display) -> String {
    format!("{}/cryptoKeyVersions/{id}", key.name)
}

/// The version with which a key encrypts, if it has one.
pub fn primary(view: &View, key: &Record) -> store::Result<Option<Record>> {
    int(&key.body[PRIMARY]).map_or(Ok(None), |number| view.find(&name(key, number)))
}

pub fn numbered(view: &View, key: &Record, id: &str) -> Result<Record> {
    let name = name(key, id);
    let found = view.find(&name)?.filter(|found| found.kind == VERSION.full_name());
    found.ok_or_else(|| (VERSION.missing)(relative(&name)))
}

pub fn require_enabled(version: &Record) -> Result<()> {
    require_state(&version.body, &["ENABLED"], "is not enabled")
}

fn require_state(version: &Value, allowed: &[&str], fault: &str) -> Result<()> {
    let (name, state) = (text(&version["name"]), text(&version["state"]));
    if allowed.contains(&state) {
        return Ok(());
    }
    Err(Refusal::precondition(format!("{name} {fault}, current state is: {state}.")))
}

/// Gives a new key its first version, which is the primary one if the key is symmetric.
pub fn add_first(tx: &Tx, key: &mut Record) -> Result<()> {
    if key.body["purpose"] == "ENCRYPT_DECRYPT" {
        key.body[PRIMARY] = 1.into();
    }
    add(tx, key, None, json!({})).map(drop)
}

/// Stores a version with the next number, unless one is given, and the key that counts it.
pub fn add(tx: &Tx, key: &mut Record, number: Option<u32>, mut body: Value) -> Result<Record> {
    let last = int(&key.body[LAST]).unwrap_or_default();
    let number = number.map_or(last + 1, i64::from);
    key.body[LAST] = last.max(number).into();
    resource::put(tx, &KEY, &key.name, key.owner.as_deref(), key.body.clone())?;
    let (name, template) = (name(key, number), &key.body["versionTemplate"]);
    body["name"] = relative(&name).into();
    or_default(&mut body["state"], "ENABLED");
    for field in ["algorithm", "protectionLevel"] {
        or_default(&mut body[field], template[field].clone());
    }
    for field in ["createTime", "generateTime"] {
        or_default(&mut body[field], tx.timestamp());
    }
    ciphers::generate(&mut body)?;
    resource::put(tx, &VERSION, &name, Some(&key.name), body)
}

fn create(tx: &Tx, call: &Call) -> Result<Value> {
    let name = collection_of(&call.collection);
    let mut key = call.parent(tx)?.ok_or_else(|| (KEY.missing)(name))?;
    let body = call.read(tx, VERSION.name, &[])?;
    if !tx.is_loading() {
        if key.body["importOnly"] == true {
            return Err(Refusal::precondition("An import-only key takes only imported versions."));
        }
        if !["", "ENABLED", "DISABLED"].contains(&text(&body["state"])) {
            return Err(Refusal::invalid("A new version must be ENABLED or DISABLED."));
        }
    }
    let number = last_segment(text(&body["name"])).parse().ok();
    call.show(tx, add(tx, &mut key, number, body)?)
}

fn update(tx: &Tx, call: &Call) -> Result<Value> {
    let switchable = ["ENABLED", "DISABLED"];
    require_state(&call.show(tx, call.target(tx)?)?, &switchable, "cannot be updated")?;
    let version = (resource::MASKED_PATCH.handler)(tx, call)?;
    if !switchable.contains(&text(&version["state"])) {
        return Err(Refusal::invalid("An update can only set the state to ENABLED or DISABLED."));
    }
    Ok(version)
}

fn destroy(tx: &Tx, call: &Call) -> Result<Value> {
    let delay = call.parent(tx)?.and_then(|k| duration(text(&k.body["destroyScheduledDuration"])));
    let is_strict = org_policy::is_enforced(tx, &call.project, "cloudkms.disableBeforeDestroy")?;
    resource::change(tx, call, |version| {
        age(tx, version);
        require_state(version, &["ENABLED", "DISABLED"], "cannot be destroyed")?;
        if is_strict {
            let fault = "must be disabled first under constraints/cloudkms.disableBeforeDestroy";
            require_state(version, &["DISABLED"], fault)?;
        }
        let due = tx.now().checked_add(delay.unwrap_or_default()).unwrap_or(Timestamp::MAX);
        (version["state"], version["destroyTime"]) = (SCHEDULED.into(), due.to_string().into());
        Ok(())
    })
}

fn restore(tx: &Tx, call: &Call) -> Result<Value> {
    resource::change(tx, call, |version| {
        age(tx, version);
        require_state(version, &[SCHEDULED], "cannot be restored")?;
        version["state"] = "DISABLED".into();
        unset(version, "destroyTime");
        Ok(())
    })
}
