use super::*;

fn set() -> String {
    format!("POST {PROJECT}:setIamPolicy")
}

fn granting(role: &str, member: &str) -> Value {
    json!({"policy": {"bindings": [{"role": role, "members": [member]}]}})
}

fn conditional(role: &str, member: &str, version: u8) -> Value {
    let mut request = granting(role, member);
    request["policy"]["bindings"][0]["condition"] = json!({"title": "t", "expression": "true"});
    request["policy"]["version"] = version.into();
    request
}

#[test]
fn bindings_are_merged_and_sorted() {
    let bindings = json!([
        {"role": "roles/viewer", "members": ["user:b@example.com", "user:a@example.com"]},
        {"role": "roles/browser", "members": []},
        {"role": "roles/viewer", "members": ["user:a@example.com", "domain:example.com"]},
    ]);
    let members = ["domain:example.com", "user:a@example.com", "user:b@example.com"];
    let policy = Client::new().ok(&set(), json!({"policy": {"version": 3, "bindings": bindings}}));
    assert_has(
        &policy,
        json!({"version": 1, "bindings": [{"role": "roles/viewer", "members": members}]}),
    );
}

/// Source: cloud.google.com/iam/docs/allow-policies, on etags.
#[test]
fn a_stale_etag_is_refused_and_none_overwrites() {
    let client = Client::new();
    let stale = client.project_policy();
    client.grant("roles/viewer", "user:a@example.com");
    client.refuses(&set(), json!({"policy": stale}), "409 ABORTED: concurrent policy changes");
    assert_has(&client.ok(&set(), json!({"policy": {}})), json!({"bindings": null}));
}

#[test]
fn audit_configs_change_only_when_the_mask_names_them() {
    let client = Client::new();
    let configs =
        json!([{"service": "allServices", "auditLogConfigs": [{"logType": "DATA_READ"}]}]);
    let request = json!({"policy": {"auditConfigs": configs}});
    assert_has(&client.ok(&set(), request.clone()), json!({"auditConfigs": null}));
    client.ok(&set(), with(request, json!({"updateMask": "bindings,etag,auditConfigs"})));
    assert_has(&client.ok(&set(), json!({"policy": {}})), json!({"auditConfigs": configs}));
}

#[test]
fn a_policy_goes_with_its_resource() {
    let client = Client::new();
    client.create_account("worker");
    client.create_secret("key");
    for (url, verb) in [(format!("{ACCOUNTS}/{EMAIL}"), "POST"), (format!("{SECRETS}/key"), "GET")]
    {
        let read = format!("{verb} {url}:getIamPolicy");
        assert_eq!(client.ok(&read, Value::Null), json!({"etag": "ACAB"}));
        let request =
            with(granting("roles/viewer", "allUsers"), json!({"policy": {"etag": "ACAB"}}));
        let written = client.ok(&format!("POST {url}:setIamPolicy"), request);
        assert_eq!(client.ok(&read, Value::Null), written);
        client.ok(&format!("DELETE {url}"), Value::Null);
        client.refuses(&read, Value::Null, "404 NOT_FOUND: projects/");
    }
    client.create_secret("key");
    assert_eq!(client.get(&format!("{SECRETS}/key:getIamPolicy")), json!({"etag": "ACAB"}));
}

#[test]
fn members_that_may_exist_are_accepted() {
    let client = Client::new();
    client.create_account("worker");
    client.get("https://cloudresourcemanager.googleapis.com/v1/projects/other-app");
    for member in [
        &format!("serviceAccount:{EMAIL}"),
        "serviceAccount:ci@other-app.iam.gserviceaccount.com",
        "serviceAccount:ci@never-named.iam.gserviceaccount.com",
        "serviceAccount:service-1@gcp-sa-pubsub.iam.gserviceaccount.com",
        "serviceAccount:service-1@container-engine-robot.iam.gserviceaccount.com",
        "serviceAccount:1@cloudbuild.gserviceaccount.com",
        "serviceAccount:acme-app@appspot.gserviceaccount.com",
        "serviceAccount:other-app.svc.id.goog[shop/api]",
        "group:o'brien+ops@example.co.uk",
        "principalSet://iam.googleapis.com/locations/global/workforcePools/p/*",
        "deleted:user:a@example.com?uid=1",
    ] {
        client.grant("organizations/1/roles/custom_1", member);
    }
}

#[test]
fn bad_grants_are_refused() {
    let client = Client::new();
    let user = "user:a@example.com";
    let many = |count: usize, prefix: &str| {
        let members: Value = (0..count).map(|i| format!("{prefix}:m{i}@example.com")).collect();
        json!({"policy": {"bindings": [{"role": "roles/viewer", "members": members}]}})
    };
    let mut unparsable = conditional("roles/browser", user, 3);
    unparsable["policy"]["bindings"][0]["condition"]["expression"] = "resource.name ==".into();
    for (request, words) in [
        // Source: github.com/GoogleCloudPlatform/generative-ai/issues/944.
        (granting("roles/viewer", &format!("serviceAccount:{EMAIL}")), "does not exist"),
        // Source: the discovery document of Secret Manager v1, schemas Binding and Policy.
        (granting("roles/viewer", "a@example.com"), "unknown type"),
        (granting("roles/viewer", "users:a@example.com"), "unknown type"),
        (granting("roles/viewer", "user:a"), "malformed"),
        (granting("roles/viewer", "user: a@example.com"), "malformed"),
        (granting("roles/viewer", "serviceAccount:"), "malformed"),
        (granting("roles/viewer", "serviceAccount:acme-app.svc.id.goog[api]"), "malformed"),
        (granting("roles/viewer", "deleted:deleted:user:a@example.com"), "malformed"),
        (granting("viewer", user), "role name must be"),
        (granting("roles/", user), "role name must be"),
        (granting("roles/storage admin", user), "role name must be"),
        (granting("organizations/acme/roles/x", user), "role name must be"),
        (conditional("roles/browser", user, 1), "version 3"),
        (conditional("roles/browser", user, 2), "not a valid policy version"),
        (many(1501, "user"), "at most 1500"),
        (many(251, "group"), "250 of them"),
        (json!({}), "policy is required"),
        // Source: github.com/terraform-google-modules/terraform-google-kubernetes-engine/issues/916.
        (granting("roles/viewer", "serviceAccount:acme-app.svc.id.goog[a/b]"), "Pool does not"),
        // Source: error reports in public repositories.
        (granting("projects/acme-app/roles/absent", user), "resource's hierarchy"),
        (granting("projects/other-app/roles/foreign", user), "resource's hierarchy"),
        // Source: cloud.google.com/iam/docs/conditions-overview.
        (unparsable, "compilation failed"),
        (conditional("roles/editor", user, 3), "Conditions can't be set"),
        (conditional("roles/browser", "allUsers", 3), "Conditions can't be set"),
    ] {
        client.refuses(&set(), request, &format!("400 INVALID_ARGUMENT: {words}"));
    }
}

/// Source: cloud.google.com/iam/docs/allow-policies, on policy versions.
#[test]
fn conditions_are_hidden_from_a_client_of_version_1() {
    let client = Client::new();
    let written = client.ok(&set(), conditional("roles/browser", "user:a@example.com", 3));
    assert_eq!(client.project_policy(), written);
    let old = client.ok(&format!("POST {PROJECT}:getIamPolicy"), Value::Null);
    assert!(text(&old["bindings"][0]["role"]).starts_with("roles/browser_withcond_"));
    assert_has(&old["bindings"][0], json!({"condition": null}));
    client.refuses(&set(), json!({"policy": old}), "400 INVALID_ARGUMENT: version 3");
}

/// Source: the discovery document of Secret Manager v1, Binding.members.
#[test]
fn a_new_account_does_not_inherit_the_grants_of_a_deleted_one() {
    let client = Client::new();
    let id = client.create_account("worker")["uniqueId"].take();
    client.ok(&set(), granting("roles/viewer", &format!("serviceAccount:{EMAIL}")));
    client.ok(&format!("DELETE {ACCOUNTS}/{EMAIL}"), Value::Null);
    client.create_account("worker");
    client.grant("roles/viewer", "user:a@example.com");
    let deleted = format!("deleted:serviceAccount:{EMAIL}?uid={}", text(&id));
    assert_eq!(
        client.project_policy()["bindings"][0]["members"],
        json!([deleted, "user:a@example.com"])
    );
}
