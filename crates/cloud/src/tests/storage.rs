//! The reasons are those of Google's page "HTTP status and error codes for JSON" for Cloud Storage.
//! The rules are from the discovery document and the provider, except where a test says otherwise.

use super::*;

const STORAGE: &str = "https://storage.googleapis.com/storage/v1";
const CREATE: &str = "POST https://storage.googleapis.com/storage/v1/b?project=acme-app";

fn uniform(name: &str) -> Value {
    json!({"name": name, "iamConfiguration": {"uniformBucketLevelAccess": {"enabled": true}}})
}

#[test]
fn buckets_have_rules() {
    let client = Client::new();
    let made = client.ok(CREATE, json!({"name": "states"}));
    assert_has(&made, json!({"location": "US", "locationType": "multi-region", "rpo": "DEFAULT"}));
    assert_eq!(made["softDeletePolicy"]["retentionDurationSeconds"], "604800");
    client.refuses(CREATE, json!({"name": "states"}), "409 conflict: not available");
    for name in ["ab", "Upper", "-dash", "a..b", "a/b", "10.0.0.1", "google-x", &"a".repeat(64)] {
        client.refuses(CREATE, json!({"name": name}), "400 invalid: bucket name");
    }
    client.refuses(&format!("POST {STORAGE}/b"), json!({"name": "other"}), "400 required: project");
    let rule = |action, condition| json!({"rule": [{"action": action, "condition": condition}]});
    for (body, words) in [
        (json!({"location": "us-central1-a"}), "location constraint"),
        (json!({"customPlacementConfig": {"dataLocations": ["US-EAST1"]}}), "two regions"),
        (json!({"storageClass": "REGIONAL"}), "combination"),
        (json!({"rpo": "ASYNC_TURBO"}), "dual-region"),
        (json!({"lifecycle": rule(json!({"type": "Delete"}), json!({}))}), "one condition"),
        (json!({"autoclass": {"enabled": true}, "storageClass": "ARCHIVE"}), "Autoclass"),
        (json!({"softDeletePolicy": {"retentionDurationSeconds": 60}}), "7 to 90 days"),
        (json!({"hierarchicalNamespace": {"enabled": true}}), "uniform"),
    ] {
        client.refuses(
            CREATE,
            with(json!({"name": "other"}), body),
            &format!("400 invalid: {words}"),
        );
    }
    client.ok(&format!("POST {STORAGE}/b?project=acme-web"), json!({"name": "theirs"}));
    assert_eq!(column(&client.get(&CREATE[5..])["items"], "name"), ["states"]);
}

#[test]
fn a_locked_retention_policy_only_grows() {
    let client = Client::new();
    let period = |seconds| json!({"retentionPolicy": {"retentionPeriod": seconds}});
    client.ok(CREATE, with(uniform("records"), period(60)));
    let lock =
        |n| format!("POST {STORAGE}/b/records/lockRetentionPolicy?ifMetagenerationMatch={n}");
    client.refuses(&lock(2), Value::Null, "412 conditionNotMet: pre-conditions");
    client.ok(&lock(1), Value::Null);
    let patch = format!("PATCH {STORAGE}/b/records");
    client.refuses(&patch, period(59), "403 forbidden: locked");
    client.refuses(&patch, json!({"retentionPolicy": null}), "403 forbidden: locked");
    assert_eq!(client.ok(&patch, period(61))["retentionPolicy"]["isLocked"], true);
}

/// The wordings are from ollionorg/gcp-landing-zone pull 59 and googleapis/google-cloud-go issue 1787.
#[test]
fn a_default_key_must_be_near_and_granted() {
    let client = Client::new();
    let granted = client.create_key("europe", "gs-project-accounts");
    let other = client.create_key("us", "compute-system");
    let bucket = |location: &str, key: &str| json!({"name": "records", "location": location, "encryption": {"defaultKmsKeyName": key}});
    for (location, key, expected) in [
        ("US", &*granted, "400 invalid: Cloud KMS region 'europe'"),
        ("US", &other, "403 forbidden: Permission denied on Cloud KMS key"),
        ("US", &format!("{other}-absent"), "403 forbidden: does not exist"),
        ("US", "data", "400 invalid: malformed"),
    ] {
        client.refuses(CREATE, bucket(location, key), expected);
    }
    client.ok(CREATE, bucket("EU", &granted));
}

#[test]
fn a_policy_starts_with_the_project_and_heeds_the_bucket() {
    let client = Client::new();
    let closed =
        json!({"name": "closed", "iamConfiguration": {"publicAccessPrevention": "enforced"}});
    client.ok(CREATE, closed);
    client.ok(CREATE, uniform("open"));
    let policy = client.get(&format!("{STORAGE}/b/closed/iam"));
    let roles = ["roles/storage.legacyBucketOwner", "roles/storage.legacyBucketReader"];
    assert_eq!(column(&policy["bindings"], "role"), roles);
    let grant = |more| {
        let binding =
            json!({"role": "roles/storage.objectViewer", "members": ["user:a@example.com"]});
        json!({"version": 3, "bindings": [with(binding, more)]})
    };
    let conditional = grant(json!({"condition": {"title": "t", "expression": "true"}}));
    for (policy, expected) in [
        (grant(json!({"members": ["allUsers"]})), "412 conditionNotMet: public access prevention"),
        (conditional.clone(), "412 conditionNotMet: uniform"),
        (grant(json!({"role": "roles/viewer"})), "400 invalid: not supported"),
        (with(grant(json!({})), json!({"etag": "AAAA"})), "412 conditionNotMet: pre-conditions"),
    ] {
        client.refuses(&format!("PUT {STORAGE}/b/closed/iam"), policy, expected);
    }
    client.ok(&format!("PUT {STORAGE}/b/open/iam"), conditional);
    let off = json!({"iamConfiguration": {"uniformBucketLevelAccess": {"enabled": false}}});
    client.refuses(&format!("PATCH {STORAGE}/b/open"), off, "400 invalid: conditions");
}

/// From Google's list of regional endpoints for the ITAR control package.
#[test]
fn a_regional_endpoint_serves_its_own_buckets() {
    let client = Client::new();
    let at = |region| format!("https://storage.{region}.rep.googleapis.com/storage/v1/b");
    let (create, body) = (
        |region| format!("POST {}?project=acme-app", at(region)),
        json!({"name": "near", "location": "US-EAST1"}),
    );
    client.refuses(&create("us-west1"), body.clone(), "400 invalid: endpoint");
    client.ok(&create("us-east1"), body);
    client.get(&format!("{}/near/o", at("us-east1")));
    client.refuses(&format!("GET {}/near/o", at("us-west1")), Value::Null, "400 invalid: endpoint");
}

#[test]
fn an_hmac_key_needs_an_account_and_goes_only_when_inactive() {
    let client = Client::new();
    let keys = format!("{STORAGE}/projects/acme-app/hmacKeys");
    let create = format!("POST {keys}?serviceAccountEmail={EMAIL}");
    client.refuses(&create, Value::Null, "404 notFound: Service Account");
    client.create_account("worker");
    let made = client.ok(&create, Value::Null);
    let key = format!("{keys}/{}", text(&made["metadata"]["accessId"]));
    assert_eq!(text(&made["secret"]).len(), 40);
    client.refuses(&format!("DELETE {key}"), Value::Null, "400 invalid: ACTIVE");
    client.ok(&format!("PUT {key}"), json!({"state": "INACTIVE"}));
    client.ok(&format!("DELETE {key}"), Value::Null);
}
