use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};

use super::hierarchy::ORGANIZATION;
use super::*;

const IAM: &str = "https://iam.googleapis.com/v1";
const CREDENTIALS: &str = "https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts";

#[test]
fn a_private_key_is_given_once_and_fits_its_public_key() {
    let client = Client::new();
    client.create_account("worker");
    let create = format!("POST {IAM}/projects/-/serviceAccounts/{EMAIL}/keys");
    let key = client.ok(&create, json!({}));
    let decode = |value: &Value| BASE64_STANDARD.decode(text(value)).unwrap();
    let file: Value = serde_json::from_slice(&decode(&key["privateKeyData"])).unwrap();
    assert_has(&file, json!({"client_email": EMAIL, "project_id": "acme-app"}));
    let read =
        client.get(&format!("{IAM}/{}?publicKeyType=TYPE_RAW_PUBLIC_KEY", text(&key["name"])));
    let pair = rcgen::KeyPair::from_pem(text(&file["private_key"])).unwrap();
    assert_eq!(decode(&read["publicKeyData"]), pair.public_key_pem().as_bytes());
    assert_has(&read, json!({"privateKeyData": null, "keyType": "USER_MANAGED"}));

    // Source: Google's page on restricting service account usage.
    let enforce = json!({"rules": [{"enforce": true}]});
    client.set_org_policy(ORGANIZATION, "iam.disableServiceAccountKeyCreation", enforce);
    client.refuses(&create, json!({}), "400 FAILED_PRECONDITION: Key creation is not allowed");
    let upload = json!({"publicKeyData": "eA=="});
    client.refuses(&format!("{create}:upload"), upload, "400 INVALID_ARGUMENT: X.509");
}

#[test]
fn a_deleted_account_is_restored_with_its_grants_in_the_project() {
    let client = Client::new();
    let account = client.create_account("worker");
    client.grant("roles/browser", &format!("serviceAccount:{EMAIL}"));
    let (url, before) =
        (format!("{ACCOUNTS}/{}", text(&account["uniqueId"])), client.project_policy());
    for _ in 0..2 {
        client.ok(&format!("DELETE {url}"), Value::Null);
        assert_eq!(
            client.ok(&format!("POST {url}:undelete"), json!({}))["restoredAccount"],
            account
        );
    }
    assert_eq!(client.project_policy()["bindings"], before["bindings"]);
}

#[test]
fn credentials_name_the_account() {
    let client = Client::new();
    let (line, scope) = (format!("POST {CREDENTIALS}/{EMAIL}"), json!({"scope": ["any"]}));
    let generate = format!("{line}:generateAccessToken");
    client.refuses(&generate, scope.clone(), "404 NOT_FOUND: Gaia id not found");
    client.create_account("worker");
    let token = crate::token_for(&format!("serviceAccount:{EMAIL}"));
    let expected = json!({"accessToken": token, "expireTime": "2030-01-01T01:00:00Z"});
    assert_eq!(client.ok(&generate, scope.clone()), expected);

    // Source: the discovery document of IAM Credentials v1, GenerateAccessTokenRequest.
    let delegates = json!({"delegates": [format!("projects/-/serviceAccounts/{EMAIL}")]});
    let delegated = with(scope.clone(), delegates);
    client.refuses(&generate, delegated.clone(), "403 PERMISSION_DENIED: getAccessToken");
    client.grant("roles/iam.serviceAccountTokenCreator", &format!("serviceAccount:{EMAIL}"));
    client.ok(&generate, delegated);
    let long = with(scope, json!({"lifetime": "43201s"}));
    client.refuses(&generate, long, "400 INVALID_ARGUMENT: 43200s");

    let reply = client.ok(&format!("{line}:generateIdToken"), json!({"audience": "app"}));
    let (signed, signature) = text(&reply["token"]).rsplit_once('.').unwrap();
    let blob = json!({"payload": BASE64_STANDARD.encode(signed)});
    let again = client.ok(&format!("{line}:signBlob"), blob);
    assert_eq!(
        BASE64_STANDARD.decode(text(&again["signedBlob"])),
        BASE64_URL_SAFE_NO_PAD.decode(signature)
    );
    assert!(!format!("{:?}", client.cloud.objects()).contains("PRIVATE KEY"));
}

/// Source: the discovery document of IAM v1, CreateRoleRequest and roles.delete.
#[test]
fn a_deleted_role_keeps_its_id() {
    let client = Client::new();
    let roles = format!("{IAM}/projects/acme-app/roles");
    let role =
        |id: &str, held: &str| json!({"roleId": id, "role": {"includedPermissions": [held]}});
    let (create, reader) = (format!("POST {roles}"), role("reader", "storage.objects.get"));
    client.ok(&create, reader.clone());
    for (body, expected) in [
        (reader.clone(), "409 ALREADY_EXISTS: reader"),
        (role("has-dash", "storage.objects.get"), "400 INVALID_ARGUMENT: has-dash"),
        (role("wild", "storage.objects.*"), "400 INVALID_ARGUMENT: is not valid"),
    ] {
        client.refuses(&create, body, expected);
    }
    assert_has(
        &client.ok(&format!("DELETE {roles}/reader"), Value::Null),
        json!({"deleted": true}),
    );
    assert_eq!(client.get(&roles), json!({}));
    client.refuses(&create, reader, "400 FAILED_PRECONDITION: deleted state");
    client.ok(&format!("POST {roles}/reader:undelete"), json!({}));
    let patched =
        client.ok(&format!("PATCH {roles}/reader?updateMask=title"), json!({"title": "T"}));
    assert_has(&patched, json!({"title": "T", "includedPermissions": ["storage.objects.get"]}));

    let viewer = client.get(&format!("{IAM}/roles/storage.objectViewer"));
    assert!(items(&viewer["includedPermissions"]).contains(&"storage.objects.get".into()));
}

/// Source: the discovery document of IAM v1, WorkloadIdentityPool and its providers; Google's guide
/// to federation with deployment pipelines.
#[test]
fn bad_pools_and_providers_are_refused() {
    let client = Client::new();
    let pools = format!("{IAM}/projects/acme-app/locations/global/workloadIdentityPools");
    let create = |id: &str| format!("POST {pools}?workloadIdentityPoolId={id}");
    let pool = client.ok(&create("builds"), json!({}))["response"].take();
    assert_eq!(client.get(&format!("{IAM}/{}", text(&pool["name"])))["state"], "ACTIVE");
    client.refuses(&create("gcp-own"), json!({}), "400 INVALID_ARGUMENT: gcp-");

    let provider = format!("POST {pools}/builds/providers?workloadIdentityPoolProviderId=main");
    let mapping = json!({"attributeMapping": {"google.subject": "assertion.sub"}});
    let oidc = |issuer: &str| with(mapping.clone(), json!({"oidc": {"issuerUri": issuer}}));
    for (body, words) in [
        (json!({}), "Exactly one"),
        (json!({"oidc": {"issuerUri": "https://example.com"}}), "google.subject"),
        (oidc("http://example.com"), "HTTPS"),
        (oidc("https://token.actions.githubusercontent.com"), "attribute condition"),
    ] {
        client.refuses(&provider, body, &format!("400 INVALID_ARGUMENT: {words}"));
    }
    client.ok(&provider, oidc("https://example.com"));
    client.ok(&format!("DELETE {pools}/builds"), Value::Null);
    client.refuses(&create("builds"), json!({}), "409 ALREADY_EXISTS: 30 days");
}
