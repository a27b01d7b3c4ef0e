//! What configurations are refused, and where the problem points.

use super::firewall::ssh;
use super::*;

/// `expected` has the path of each error, and part of its text.
#[track_caller]
fn check(type_name: &str, config: Json, expected: &[(&str, &str)]) {
    let world = World::new();
    let problems = world.object(&format!("google_{type_name}.x")).validate(&config);
    assert_eq!(problems.len(), expected.len(), "{config}: {problems:?}");
    for (problem, (path, text)) in problems.iter().zip(expected) {
        assert_eq!(problem.path.as_ref().unwrap().to_string().trim_start_matches('.'), *path);
        assert_contains(&problem.detail, text);
    }
}

#[test]
fn firewall() {
    let accounts: Vec<_> = (0..11).map(|n| format!("a{n}@p.iam.gserviceaccount.com")).collect();
    let deny = json!([{ "protocol": "all" }]);
    let cases: [(Json, &[_]); _] = [
        (json!({ "priority": 65535, "direction": "" }), &[]),
        (json!({ "name": UNKNOWN, "priority": UNKNOWN, "allow": UNKNOWN }), &[]),
        (json!({ "log_config": [{ "metadata": UNKNOWN }] }), &[]),
        (json!({ "source_tags": UNKNOWN, "target_service_accounts": ["a"], "deny": UNKNOWN }), &[]),
        (json!({ "name": "Web_1" }), &[("name", "lower-case letters")]),
        (json!({ "name": "a".repeat(64) }), &[("name", "1 to 63")]),
        (json!({ "name": null }), &[("name", "is required")]),
        (json!({ "id": "x" }), &[("id", "cannot be configured")]),
        (json!({ "priority": -1 }), &[("priority", "from 0 to 65535, not -1")]),
        (json!({ "priority": 65536 }), &[("priority", "from 0 to 65535")]),
        (json!({ "priority": 1.5 }), &[("priority", "whole number")]),
        (json!({ "direction": "ingress" }), &[("direction", "one of INGRESS, EGRESS")]),
        (json!({ "allow": null }), &[("", "Exactly one of allow, deny must be set, but none is")]),
        (json!({ "deny": deny }), &[("deny", "but 2 are")]),
        (
            json!({ "source_tags": ["a"], "source_service_accounts": ["a"] }),
            &[("source_service_accounts", "source_tags")],
        ),
        (
            json!({ "target_tags": ["a"], "source_service_accounts": ["a"] }),
            &[("source_service_accounts", "target_tags")],
        ),
        (
            json!({ "source_tags": ["a"], "target_service_accounts": ["a"] }),
            &[("target_service_accounts", "source_tags")],
        ),
        (
            json!({ "target_service_accounts": accounts }),
            &[("target_service_accounts", "at most 10, but has 11")],
        ),
        (json!({ "log_config": [{ "metadata": "ALL" }] }), &[("log_config[0].metadata", "one of")]),
        (json!({ "timeouts": { "create": "soon" } }), &[("timeouts.create", "a duration")]),
        (json!({ "enable_logging": true }), &[("enable_logging", "deprecated")]),
    ];
    for (change, expected) in cases {
        check("compute_firewall", ssh(change), expected);
    }
}

#[test]
fn other_types() {
    let ranges = json!([{ "range_name": "a", "ip_cidr_range": "10.0.0.0" }]);
    let subnet =
        json!({ "name": "a", "network": "n", "secondary_ip_range": ranges, "log_config": [{}] });
    check(
        "compute_subnetwork",
        subnet,
        &[("log_config[0]", "At least one of"), ("secondary_ip_range[0].ip_cidr_range", "a range")],
    );
    check("service_account", json!({ "account_id": "short" }), &[("account_id", "6 to 30")]);
    check("secret_manager_secret", json!({ "secret_id": "a" }), &[("replication", "at least 1")]);
    let secret = json!({ "secret_id": "a", "replication": [{}], "rotation": [{}] });
    check(
        "secret_manager_secret",
        secret,
        &[("replication[0]", "auto, user_managed"), ("rotation", "needs \"topics\"")],
    );
    let version = json!({ "secret": "a", "secret_data": "a", "secret_data_wo": "b" });
    check("secret_manager_secret_version", version, &[("secret_data_wo", "conflicts")]);
    check(
        "project_iam_policy",
        json!({ "project": "p", "policy_data": "{" }),
        &[("policy_data", "in JSON")],
    );
    check(
        "storage_bucket",
        json!({ "name": "a", "logging": [{ "log_bucket": "a" }, { "log_bucket": "b" }] }),
        &[("location", "is required"), ("logging", "at most 1")],
    );
    let cors = json!({ "name": "a", "location": "EU", "cors": [{ "origin": [null] }] });
    check("storage_bucket", cors, &[("cors[0].origin[0]", "null element")]);
}

#[test]
fn iam_names() {
    let email = "runner@p.iam.gserviceaccount.com";
    let name = format!("projects/-/serviceAccounts/{email}");
    let cases: [(&str, &str, &[_]); _] = [
        (&name, "allUsers", &[]),
        (&name, email, &[("member", "serviceAccount:EMAIL")]),
        (&name, "deleted:user:a@example.com?uid=1", &[("member", "not deleted")]),
        (email, "allUsers", &[("service_account_id", "is an email. Use the \"name\" attribute")]),
        ("runner", "allUsers", &[("service_account_id", "is an account id")]),
    ];
    for (account, member, expected) in cases {
        check(
            "service_account_iam_member",
            json!({ "service_account_id": account, "role": "r", "member": member }),
            expected,
        );
    }
}

#[test]
fn the_provider_block_never_echoes_a_credential() {
    let google = World::new().google;
    let validate =
        |json| google.validate_config(&block_value(&google.config_schema().block, &json));
    assert_eq!(validate(json!({ "credentials": "/no/such/file.json", "project": UNKNOWN })), []);
    let error =
        sole_error(&validate(json!({ "credentials": "hunter2", "access_token": "hunter2" })));
    assert!(error.contains("conflicts") && !error.contains("hunter2"));
}

#[test]
fn hierarchy_and_identities() {
    let role = json!({ "role_id": "a-b", "title": "T", "permissions": ["a.b.c"] });
    for (type_name, config, path, text) in [
        ("project", json!({ "project_id": "acme-new", "name": "a_b_c" }), "name", "4 to 30"),
        ("project", json!({ "project_id": "Acme", "name": "Acme" }), "project_id", "lower-case"),
        ("project_service", json!({ "service": "compute" }), "service", "compute.googleapis.com"),
        ("project_iam_custom_role", role, "role_id", "underscores"),
        (
            "iam_workload_identity_pool",
            json!({ "workload_identity_pool_id": "gcp-own" }),
            "workload_identity_pool_id",
            "gcp-",
        ),
        (
            "service_account_key",
            json!({ "service_account_id": "serviceAccount:a@p.iam.gserviceaccount.com" }),
            "service_account_id",
            "an IAM member",
        ),
    ] {
        check(type_name, config, &[(path, text)]);
    }
}
