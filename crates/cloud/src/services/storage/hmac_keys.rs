//! What Storage keeps for a project: HMAC keys, and its own service account.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method as Verb;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{API, invalid, unmet, violates};
use crate::call::Call;
use crate::fields::{or_default, text};
use crate::formats::is_word;
use crate::guards::org_policy;
use crate::kind::{Grade, Kind, Lock, Method};
use crate::listing;
use crate::names::last_segment;
use crate::refusal::{Refusal, Result};
use crate::resource::{self, DELETE, GET, MERGE_PATCH};
use crate::schema::Type::{Choice, Ignored, Known};
use crate::schema::field;
use crate::services::{self, agents, iam};
use crate::store::Tx;

const MOST_PER_ACCOUNT: usize = 10;

pub static SERVICE_ACCOUNT: Kind = Kind {
    grade: Grade::Stored,
    methods: &[Method::object(Verb::GET, "/serviceAccount", |_, call| {
        let email = agents::email(&call.project, API.host);
        Ok(json!({"kind": "storage#serviceAccount", "email_address": email}))
    })
    .needs("resourcemanager.projects.get")],
    locate: |_, call| Ok(services::project_name(&call.project.id)),
    ..Kind::new(&API, "ServiceAccount", "projects")
};

pub static HMAC_KEY: Kind = Kind {
    fields: &[
        field("state", Choice(&["ACTIVE", "INACTIVE"])).default("ACTIVE"),
        field("serviceAccountEmail", Known).fixed(),
        field("timeCreated", Known).output(),
        field("updated", Known).output(),
        field("etag", Ignored),
    ],
    methods: &[
        Method::collection(Verb::POST, create),
        GET,
        Method::collection(Verb::GET, list),
        Method::object(Verb::PUT, "", |tx, call| (MERGE_PATCH.handler)(tx, call)),
        DELETE,
    ],
    lock: Some(Lock { field: "etag", required: false, stale: unmet }),
    rules: |view, key| {
        let (id, project, body) = (last_segment(key.name), key.project.id.as_str(), &mut key.body);
        (body["accessId"], body["projectId"]) = (id.into(), project.into());
        body["id"] = format!("{project}/{id}").into();
        body["kind"] = "storage#hmacKeyMetadata".into();
        body["selfLink"] = API.link(key.name).into();
        body["updated"] = view.timestamp().into();
        or_default(&mut body["timeCreated"], view.timestamp());
        Ok(())
    },
    index: |_, key, index| index.mentions.push(ring(text(&key["serviceAccountEmail"]))),
    before_delete: |_, key| match key.body["state"] == "ACTIVE" {
        true => invalid("Cannot delete keys in 'ACTIVE' state."),
        false => Ok(()),
    },
    missing: |_| Refusal::not_found("Access ID not found in project."),
    ..Kind::new(&API, "HmacKeyMetadata", "projects/*/hmacKeys")
};

/// What the keys of an account mention, so that they can be counted.
fn ring(email: &str) -> String {
    format!("HMAC keys of {email}")
}

/// The secret is not kept, because no request is authenticated with it.
fn create(tx: &Tx, call: &Call) -> Result<Value> {
    let email = call.required("serviceAccountEmail")?;
    let mut input = json!({"serviceAccountEmail": email});
    let mut id = format!("GOOG1E{:055}", tx.next_id());
    if tx.is_loading() {
        crate::update::merge(&mut input, call.body.clone());
        let given = text(&call.body["accessId"]);
        if is_word(given, 128, "") {
            given.clone_into(&mut id);
        }
    } else {
        check_account(tx, call, email)?;
    }
    let secret = BASE64_STANDARD.encode(&Sha256::digest(tx.next_id().to_be_bytes())[..30]);
    let name = format!("{}/{id}", call.collection);
    let key = resource::insert(tx, &HMAC_KEY, &call.project, &name, None, &input)?;
    Ok(json!({"kind": "storage#hmacKey", "metadata": call.show(tx, key)?, "secret": secret}))
}

fn check_account(tx: &Tx, call: &Call, email: &str) -> Result<()> {
    let constraint = "iam.disableServiceAccountKeyCreation";
    if tx.find(&iam::account_alias(email))?.is_none() {
        Err(Refusal::not_found(format!("Service Account '{email}' not found.")))
    } else if org_policy::is_enforced(tx, &call.project, constraint)? {
        violates(constraint)
    } else if tx.referrers(&ring(email))?.len() >= MOST_PER_ACCOUNT {
        invalid("Service account HMAC key limit reached")
    } else {
        Ok(())
    }
}

fn list(tx: &Tx, call: &Call) -> Result<Value> {
    let Some(email) = call.parameter("serviceAccountEmail") else {
        return (listing::LIST.handler)(tx, call);
    };
    let keys = tx.referring(&ring(email), &HMAC_KEY.full_name())?.into_iter();
    let keys = keys.filter(|key| key.name.starts_with(&call.collection)).map(|key| key.body);
    Ok(json!({"kind": "storage#hmacKeysMetadata", "items": keys.collect::<Value>()}))
}
