use super::*;

const ANY_PROJECT: &str = "https://iam.googleapis.com/v1/projects/-/serviceAccounts";

#[test]
fn an_account_is_found_by_email_or_id_in_its_project_or_any() {
    let client = Client::new();
    let account = client.create_account("worker");
    let name = format!("projects/acme-app/serviceAccounts/{EMAIL}");
    assert_has(&account, json!({"name": name, "email": EMAIL, "projectId": "acme-app"}));
    let id = text(&account["uniqueId"]);
    assert_eq!(id.len(), 21);
    for collection in [ACCOUNTS, ANY_PROJECT] {
        for key in [EMAIL, &EMAIL.replace('@', "%40"), id] {
            assert_eq!(client.get(&format!("{collection}/{key}")), account);
        }
    }
    assert_eq!(client.get(ACCOUNTS)["accounts"][1], account);

    assert_eq!(client.ok(&format!("DELETE {ANY_PROJECT}/{id}"), Value::Null), json!({}));
    // Source: the discovery document of IAM v1, ServiceAccount.name.
    client.refuses(
        &format!("GET {ACCOUNTS}/{EMAIL}"),
        Value::Null,
        "404 NOT_FOUND: does not exist",
    );
    client.refuses(
        &format!("GET {ANY_PROJECT}/{id}"),
        Value::Null,
        "403 PERMISSION_DENIED: may not",
    );
    assert_ne!(client.create_account("worker")["uniqueId"], id);
}

#[test]
fn an_account_is_patched_by_mask_disabled_and_enabled() {
    let client = Client::new();
    let url = format!("{ACCOUNTS}/{EMAIL}");
    let fields = json!({"displayName": "Old", "description": "Kept"});
    client
        .ok(&format!("POST {ACCOUNTS}"), json!({"accountId": "worker", "serviceAccount": fields}));
    let patch = json!({"serviceAccount": {"displayName": "New"}, "updateMask": "display_name"});
    let patched = client.ok(&format!("PATCH {url}"), patch);
    assert_has(&patched, json!({"displayName": "New", "description": "Kept"}));
    let patched = client.ok(&format!("PATCH {url}"), json!({"updateMask": "description"}));
    assert_has(&patched, json!({"displayName": "New", "description": null}));

    for (method, disabled) in [("disable", json!(true)), ("enable", Value::Null)] {
        client.ok(&format!("POST {url}:{method}"), json!({}));
        assert_has(&client.get(&url), json!({"disabled": disabled}));
    }
}

/// Source: the discovery document of IAM v1, CreateServiceAccountRequest and ServiceAccount.
#[test]
fn bad_accounts_are_refused() {
    let client = Client::new();
    client.create_account("worker");
    let described = |fields| json!({"accountId": "second", "serviceAccount": fields});
    for (body, expected) in [
        (json!({"accountId": "worker"}), "409 ALREADY_EXISTS: worker already exists within"),
        (json!({"accountId": "short"}), "400 INVALID_ARGUMENT: 6 to 30"),
        (json!({"accountId": "a".repeat(31)}), "400 INVALID_ARGUMENT: 6 to 30"),
        (json!({"accountId": "Worker_1"}), "400 INVALID_ARGUMENT: Worker_1"),
        (described(json!({"displayName": "é".repeat(51)})), "400 INVALID_ARGUMENT: 100 bytes"),
        (described(json!({"description": "a".repeat(257)})), "400 INVALID_ARGUMENT: 256 bytes"),
        (described(json!({"colour": "red"})), "400 INVALID_ARGUMENT: Unknown name \"colour\""),
    ] {
        client.refuses(&format!("POST {ACCOUNTS}"), body, expected);
    }
    let patch = format!("PATCH {ACCOUNTS}/{EMAIL}");
    client.refuses(&patch, json!({}), "400 INVALID_ARGUMENT: mask is required");
    client.refuses(&patch, json!({"updateMask": "email"}), "400 INVALID_ARGUMENT: 'email'");
}
