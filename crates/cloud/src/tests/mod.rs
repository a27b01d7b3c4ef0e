//! Tests that speak to a cloud as a client does. No expected value comes from live Google Cloud:
//! each refusal names the public source on which it rests.

mod access;
mod accounts;
mod addresses;
mod callers;
mod clusters;
mod dns;
mod firewalls;
mod fleets;
mod grades;
mod growth;
mod hierarchy;
mod identity;
mod kms;
mod kubernetes;
mod lists;
mod load_balancers;
mod machines;
mod managed_groups;
mod messaging;
mod networks;
mod org_policies;
mod policies;
mod projects;
mod protocol;
mod provenance;
mod routers;
mod routing;
mod secrets;
mod sql;
mod storage;
mod storage_objects;
mod store;
mod subnetworks;

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::fields::{items, text};
use crate::{Cloud, ORIGIN_HEADER, Options};

const COMPUTE: &str = "https://compute.googleapis.com/compute/v1/projects/acme-app";
/// The start of the links that Compute gives.
const LINK: &str = "https://www.googleapis.com/compute/v1/projects/acme-app";
const ACCOUNTS: &str = "https://iam.googleapis.com/v1/projects/acme-app/serviceAccounts";
const PROJECT: &str = "https://cloudresourcemanager.googleapis.com/v1/projects/acme-app";
const SECRETS: &str = "https://secretmanager.googleapis.com/v1/projects/acme-app/secrets";
const EMAIL: &str = "worker@acme-app.iam.gserviceaccount.com";

/// A clock stopped at 2030-01-01T00:00:00Z, and ids that count.
fn options() -> Options {
    let mut id = 0;
    Options {
        clock: Box::new(|| SystemTime::UNIX_EPOCH + Duration::from_secs(1_893_456_000)),
        ids: Box::new(move || {
            id += 1;
            id
        }),
        ..Options::default()
    }
}

struct Client {
    cloud: Cloud,
    origin: Option<&'static str>,
}

impl Client {
    fn new() -> Self {
        Self::of(Cloud::in_memory(options()).unwrap())
    }

    fn of(cloud: Cloud) -> Self {
        Self { cloud, origin: Some("test") }
    }

    /// Sends a request written as `VERB URL`.
    fn send_bytes(&self, line: &str, body: Vec<u8>) -> (u16, Value) {
        let (verb, url) = line.split_once(' ').unwrap();
        let mut request = http::Request::builder().method(verb).uri(url);
        if let Some(origin) = self.origin {
            let origin = utf8_percent_encode(origin, NON_ALPHANUMERIC).to_string();
            request = request.header(ORIGIN_HEADER, origin);
        }
        let response = self.cloud.handle(request.body(body).unwrap());
        (response.status().as_u16(), serde_json::from_slice(response.body()).unwrap())
    }

    fn send(&self, line: &str, body: Value) -> (u16, Value) {
        self.send_bytes(line, if body.is_null() { Vec::new() } else { body.to_string().into() })
    }

    #[track_caller]
    fn ok(&self, line: &str, body: Value) -> Value {
        let (code, reply) = self.send(line, body);
        assert_eq!(code, 200, "{line}: {reply}");
        reply
    }

    #[track_caller]
    fn get(&self, url: &str) -> Value {
        self.ok(&format!("GET {url}"), Value::Null)
    }

    /// Checks a refusal written as `CODE REASON-OR-STATUS: part of the message`, and that the
    /// request changed nothing.
    #[track_caller]
    fn refuses(&self, line: &str, body: Value, expected: &str) {
        let before = self.cloud.objects().unwrap();
        let (code, reply) = self.send(line, body.clone());
        let error = &reply["error"];
        let (head, words) = expected.split_once(": ").unwrap();
        let name = error.get("status").unwrap_or(&error["errors"][0]["reason"]);
        assert_eq!(format!("{code} {}", text(name)), head, "{line} {body}: {reply}");
        assert!(text(&error["message"]).contains(words), "{line} {body}: {reply}");
        assert_eq!(error["code"], code);
        let mut after = self.cloud.objects().unwrap();
        // A project that the request names springs into being all the same.
        let known: BTreeSet<_> = before.iter().map(|object| &object.name).collect();
        after.retain(|object| object.origin.is_some() || known.contains(&object.name));
        assert!(before == after, "{line} {body} changed the cloud");
    }

    /// Creates an object in a collection of Compute, and gives it.
    #[track_caller]
    fn insert(&self, collection: &str, body: Value) -> Value {
        let operation = self.ok(&format!("POST {COMPUTE}/{collection}"), body);
        self.get(text(&operation["targetLink"]))
    }

    /// Checks that a collection of Compute refuses `base` with each change laid over it.
    #[track_caller]
    fn refuses_each<const N: usize>(
        &self,
        collection: &str,
        base: Value,
        cases: [(Value, &str); N],
    ) {
        for (change, expected) in cases {
            let line = format!("POST {COMPUTE}/{collection}");
            self.refuses(&line, with(base.clone(), change), expected);
        }
    }

    fn create_account(&self, id: &str) -> Value {
        self.ok(&format!("POST {ACCOUNTS}"), json!({"accountId": id}))
    }

    fn create_secret(&self, id: &str) -> Value {
        self.ok(&format!("POST {SECRETS}?secretId={id}"), json!({"replication": {"automatic": {}}}))
    }

    fn project_policy(&self) -> Value {
        let options = json!({"options": {"requestedPolicyVersion": 3}});
        self.ok(&format!("POST {PROJECT}:getIamPolicy"), options)
    }

    /// Adds a grant to the project by reading, modifying and writing its policy.
    fn grant(&self, role: &str, member: &str) {
        let mut policy = self.project_policy();
        policy["bindings"].as_array_mut().unwrap().push(json!({"role": role, "members": [member]}));
        self.ok(&format!("POST {PROJECT}:setIamPolicy"), json!({"policy": policy}));
    }

    fn create_network(&self, name: &str) {
        let body = json!({"name": name, "autoCreateSubnetworks": false});
        self.ok(&format!("POST {COMPUTE}/global/networks"), body);
    }

    fn create_subnetwork(&self, name: &str, range: &str) {
        self.ok(
            &format!("POST {COMPUTE}/regions/us-central1/subnetworks"),
            subnetwork(name, range),
        );
    }
}

/// A subnetwork of the network `main`.
fn subnetwork(name: &str, range: &str) -> Value {
    json!({"name": name, "network": "global/networks/main", "ipCidrRange": range})
}

/// `base` with the fields of `more` laid over it.
fn with(mut base: Value, more: Value) -> Value {
    crate::update::merge(&mut base, more);
    base
}

/// Checks each field of `expected`; null stands for an absent one.
#[track_caller]
fn assert_has(actual: &Value, expected: Value) {
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&actual[name], value, "{name} of {actual}");
        assert_ne!(actual.get(name), Some(&Value::Null), "{name} of {actual}");
    }
}

/// One field of each item of a list.
fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    items(list).iter().map(|item| text(&item[field])).collect()
}
