use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

fn add(client: &Client, data: &str) -> Value {
    let payload = json!({"payload": {"data": BASE64_STANDARD.encode(data)}});
    client.ok(&format!("POST {SECRETS}/key:addVersion"), payload)
}

fn version(rest: &str) -> String {
    format!("{SECRETS}/key/versions/{rest}")
}

#[test]
fn versions_are_numbered_and_found_by_latest_and_by_alias() {
    let client = Client::new();
    let number = client.get(PROJECT)["projectNumber"].take();
    let name = format!("projects/{}/secrets/key", text(&number));
    let etag = client.create_secret("key")["etag"].take();
    client.refuses(
        &format!("GET {}", version("latest")),
        Value::Null,
        "404 NOT_FOUND: no versions",
    );
    for i in 1..=11 {
        let expected =
            json!({"name": format!("{name}/versions/{i}"), "state": "ENABLED", "payload": null});
        assert_has(&add(&client, &format!("12345678{}", 10 - i % 10)), expected);
    }
    let patch = json!({"versionAliases": {"stable": 1}, "etag": etag});
    let secret = client.ok(&format!("PATCH {SECRETS}/key?updateMask=versionAliases"), patch);
    assert_has(&secret, json!({"name": name, "versionAliases": {"stable": "1"}}));

    // 0xE3069283 is the check value of CRC-32C, the checksum of "123456789".
    let payload = json!({"data": "MTIzNDU2Nzg5", "dataCrc32c": 0xE306_9283_u32.to_string()});
    for (alias, id) in [("latest", 11), ("stable", 1), ("1", 1)] {
        let url = format!("https://secretmanager.googleapis.com/v1/{name}/versions/{alias}:access");
        let expected = json!({"name": format!("{name}/versions/{id}"), "payload": payload});
        assert_eq!(client.get(&url), expected);
    }
    let first = client.get(&format!("{SECRETS}/key/versions?pageSize=2"));
    let token = text(&first["nextPageToken"]);
    let second = client.get(&format!("{SECRETS}/key/versions?pageSize=2&pageToken={token}"));
    assert_has(
        &second["versions"][0],
        json!({"name": format!("{name}/versions/9"), "payload": null}),
    );
    assert!(!format!("{:?}", client.cloud.objects().unwrap()).contains("MTIzNDU2Nzg5"));

    client.ok(&format!("DELETE {SECRETS}/key"), Value::Null);
    client.refuses(
        &format!("GET {}", version("1")),
        Value::Null,
        &format!("404 NOT_FOUND: [{name}]"),
    );
    client.create_secret("key");
    assert_eq!(add(&client, "again")["name"], format!("{name}/versions/1"));
}

/// Source: the discovery document of Secret Manager v1, SecretVersion.state.
#[test]
fn only_an_enabled_version_can_be_accessed() {
    let client = Client::new();
    client.create_secret("key");
    add(&client, "x");
    let enter = |state: &str| client.ok(&format!("POST {}:{state}", version("1")), json!({}));
    let access = format!("GET {}", version("latest:access"));
    assert_has(&enter("disable"), json!({"state": "DISABLED", "payload": null}));
    client.refuses(&access, Value::Null, "400 FAILED_PRECONDITION: DISABLED state");
    enter("enable");
    assert_eq!(client.ok(&access, Value::Null)["payload"]["data"], "eA==");

    let delay = format!("PATCH {SECRETS}/key?updateMask=version_destroy_ttl");
    client.ok(&delay, json!({"versionDestroyTtl": "86400s"}));
    let delayed = json!({"state": "DISABLED", "scheduledDestroyTime": "2030-01-02T00:00:00Z"});
    assert_has(&enter("destroy"), delayed);
    client.ok(&delay, json!({}));
    assert_has(&enter("destroy"), json!({"state": "DESTROYED", "scheduledDestroyTime": null}));
    for line in [access, format!("POST {}", version("1:enable"))] {
        client.refuses(&line, Value::Null, "400 FAILED_PRECONDITION: DESTROYED state");
    }
}

#[test]
fn a_patch_changes_only_what_its_mask_names() {
    let client = Client::new();
    client.create_secret("key");
    let body = json!({"labels": {"a": "1", "b": ""}, "annotations": {"A.b": "c"}, "ttl": "3600s"});
    for (mask, body, expected) in [
        (
            "labels",
            &body,
            json!({"labels": body["labels"], "annotations": null, "expireTime": null}),
        ),
        ("ttl", &body, json!({"expireTime": "2030-01-01T01:00:00Z", "ttl": null})),
        ("labels.a,expire_time", &json!({}), json!({"labels": {"b": ""}, "expireTime": null})),
        ("labels", &json!({}), json!({"labels": null, "replication": {"automatic": {}}})),
    ] {
        assert_has(
            &client.ok(&format!("PATCH {SECRETS}/key?updateMask={mask}"), body.clone()),
            expected,
        );
    }
}

/// Source: cloud.google.com/secret-manager/docs/etags.
#[test]
fn stale_etags_are_refused() {
    let client = Client::new();
    client.create_secret("key");
    add(&client, "x");
    for line in [
        format!("PATCH {SECRETS}/key?updateMask=labels"),
        format!("DELETE {SECRETS}/key?etag=%22old%22"),
        format!("POST {}", version("1:destroy")),
    ] {
        client.refuses(&line, json!({"etag": "\"old\""}), "400 FAILED_PRECONDITION: etag");
    }
}

/// Source: the discovery document of Secret Manager v1, schemas Secret and Rotation.
#[test]
fn bad_secrets_are_refused() {
    let client = Client::new();
    client.create_secret("key");
    let base = json!({"replication": {"automatic": {}}});
    let placed = |location: &str| json!({"replication": {"automatic": null, "userManaged": {"replicas": [{"location": location}]}}});
    let create = |id: &str| format!("POST {SECRETS}?secretId={id}");
    client.refuses(&create("key"), base.clone(), "409 ALREADY_EXISTS: secrets/key] already exists");
    for id in ["", "a.b", "a%2Fb", &"a".repeat(256)] {
        client.refuses(&create(id), base.clone(), "400 INVALID_ARGUMENT: secret ID");
    }
    let later = "2031-01-01T00:00:00Z";
    for (change, words) in [
        (json!({"replication": null}), "'replication'"),
        (json!({"replication": {"automatic": null}}), "Exactly one"),
        (placed("mars1"), "Unknown location"),
        (json!({"labels": {"Team": "a"}}), "labels.Team"),
        (json!({"labels": {"team": "a b"}}), "labels.team"),
        (json!({"annotations": {"-a": ""}}), "annotations.-a"),
        (json!({"annotations": {"a": "a".repeat(16384)}}), "16 KiB"),
        (json!({"topics": [{"name": "t"}]}), "topics[0].name"),
        (json!({"ttl": "1h"}), "'ttl'"),
        (json!({"ttl": "1e18s"}), "100 years"),
        (json!({"ttl": "3600s", "expireTime": later}), "Only one"),
        (json!({"expireTime": "2029-01-01T00:00:00Z"}), "in the future"),
        (json!({"rotation": {"rotationPeriod": "60s"}}), "1 hour"),
        (json!({"rotation": {"rotationPeriod": "3600s"}}), "next rotation time"),
        (json!({"rotation": {"nextRotationTime": "2030-01-01T00:01:00Z"}}), "5 minutes"),
        (json!({"rotation": {"nextRotationTime": later}}), "needs a topic"),
        (json!({"versionDestroyTtl": "60s"}), "1 to 1000 days"),
        (json!({"versionAliases": {"latest": 1}}), "other than latest"),
        (json!({"versionAliases": {"stable": 1}}), "versions that don't exist"),
    ] {
        client.refuses(
            &create("new"),
            with(base.clone(), change),
            &format!("400 INVALID_ARGUMENT: {words}"),
        );
    }
    let patch = format!("PATCH {SECRETS}/key?updateMask=replication");
    client.refuses(&patch, placed("us-east1"), "400 INVALID_ARGUMENT: cannot be changed");
}

/// Source: the discovery document of Secret Manager v1, schema SecretPayload.
#[test]
fn bad_payloads_are_refused_without_being_repeated() {
    let client = Client::new();
    client.create_secret("key");
    let line = format!("POST {SECRETS}/key:addVersion");
    for (payload, words) in [
        (json!({}), "[payload] is required"),
        (json!({"data": "hunter2!"}), "Base64"),
        (json!({"data": ["hunter2"]}), "payload.data"),
        (json!("hunter2"), "Must be an object"),
        (json!({"data": BASE64_STANDARD.encode(vec![0; 65537])}), "64 KiB"),
        (json!({"data": "eA==", "dataCrc32c": "1"}), "checksum"),
    ] {
        let body = json!({"payload": payload});
        assert!(!client.send(&line, body.clone()).1.to_string().contains("hunter2"));
        client.refuses(&line, body, &format!("400 INVALID_ARGUMENT: {words}"));
    }
    let absent = format!("POST {SECRETS}/none:addVersion");
    client.refuses(&absent, json!({"payload": {"data": "eA=="}}), "404 NOT_FOUND: secrets/none");
}

/// From the discovery document's notes on `topics` and `kmsKeyName`.
#[test]
fn a_secret_needs_its_key_and_its_topics() {
    let client = Client::new();
    let create = format!("POST {SECRETS}?secretId=token");
    let with_key = |key| json!({"replication": {"automatic": {"customerManagedEncryption": {"kmsKeyName": key}}}});
    let regional = with_key(client.create_key("us-east1", "gcp-sa-secretmanager"));
    client.refuses(&create, regional, "400 INVALID_ARGUMENT: Cloud KMS region");
    let global = with_key(client.create_key("global", "gcp-sa-secretmanager"));
    let topics = json!({"topics": [{"name": "projects/acme-app/topics/absent"}]});
    client.refuses(&create, with(global.clone(), topics), "400 FAILED_PRECONDITION: publish");
    client.ok(&create, global);
}

#[test]
fn loaded_versions_keep_their_numbers() {
    let client = Client::new();
    client.create_secret("token");
    let add = format!("{SECRETS}/token:addVersion");
    for number in [7, 3] {
        let body = json!({"version": {"name": format!("versions/{number}")}}).to_string();
        client.cloud.load(http::Request::post(&add).body(body.into()).unwrap());
    }
    assert!(text(&client.get(&format!("{SECRETS}/token/versions/latest"))["name"]).ends_with("/7"));
    let added = client.ok(&format!("POST {add}"), json!({"payload": {"data": "YQ=="}}));
    assert!(text(&added["name"]).ends_with("/8"));
}
