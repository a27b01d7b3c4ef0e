//! The refusals are from Cloud KMS's discovery document, except where a test names another source.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

const KMS: &str = "https://cloudkms.googleapis.com/v1";
const RING: &str = "projects/acme-app/locations/us-central1/keyRings/main";

impl Client {
    /// Makes a ring with one symmetric key, granted to the identity at `domain`, and names the key.
    pub(super) fn create_key(&self, location: &str, domain: &str) -> String {
        let rings = format!("{KMS}/projects/acme-app/locations/{location}/keyRings");
        self.ok(&format!("POST {rings}?keyRingId=main"), json!({}));
        let create = format!("POST {rings}/main/cryptoKeys?cryptoKeyId=data");
        let key = text(&self.ok(&create, json!({"purpose": "ENCRYPT_DECRYPT"}))["name"]).to_owned();
        if !domain.is_empty() {
            let number = self.get(PROJECT)["projectNumber"].clone();
            let member = format!(
                "serviceAccount:service-{}@{domain}.iam.gserviceaccount.com",
                text(&number)
            );
            let role = "roles/cloudkms.cryptoKeyEncrypterDecrypter";
            let policy = json!({"policy": {"bindings": [{"role": role, "members": [member]}]}});
            self.ok(&format!("POST {KMS}/{key}:setIamPolicy"), policy);
        }
        key
    }
}

#[test]
fn rings_and_keys_have_rules() {
    let client = Client::new();
    let key = client.create_key("us-central1", "");
    let rings =
        |place| format!("POST {KMS}/projects/acme-app/locations/{place}/keyRings?keyRingId");
    client.refuses(
        &format!("{}=main", rings("us-central1")),
        json!({}),
        "409 ALREADY_EXISTS: main",
    );
    client.refuses(&format!("{}=a.b", rings("global")), json!({}), "400 INVALID_ARGUMENT: match");
    client.refuses(&format!("{}=a", rings("US")), json!({}), "404 NOT_FOUND: location 'US'");
    let next = "2031-01-01T00:00:00Z";
    let signing = json!({"purpose": "ASYMMETRIC_SIGN"});
    let curve = with(signing.clone(), json!({"versionTemplate": {"algorithm": "EC_SIGN_ED25519"}}));
    for (body, words) in [
        (json!({"purpose": null}), "required"),
        (signing, "algorithm"),
        (json!({"versionTemplate": {"algorithm": "HMAC_SHA256"}}), "algorithm"),
        (json!({"rotationPeriod": "3600s", "nextRotationTime": next}), "876,000"),
        (json!({"rotationPeriod": "86400s"}), "next rotation"),
        (with(curve, json!({"nextRotationTime": next})), "can rotate"),
        (json!({"destroyScheduledDuration": "60s"}), "120 days"),
        (json!({"importOnly": true}), "import-only"),
    ] {
        let create = format!("POST {KMS}/{RING}/cryptoKeys?cryptoKeyId=other");
        let body = with(json!({"purpose": "ENCRYPT_DECRYPT"}), body);
        client.refuses(&create, body, &format!("400 INVALID_ARGUMENT: {words}"));
    }
    let shown = client.get(&format!("{KMS}/{key}"));
    assert_eq!(shown["destroyScheduledDuration"], "2592000s");
    assert_has(&shown["primary"], json!({"state": "ENABLED", "protectionLevel": "SOFTWARE"}));
    assert!(!format!("{:?}", client.cloud.objects().unwrap()).contains("_material"));
}

#[test]
fn what_is_encrypted_opens_only_with_its_version_and_data() {
    let client = Client::new();
    let key = format!("{KMS}/{}", client.create_key("global", ""));
    let (encrypt, decrypt) = (format!("POST {key}:encrypt"), format!("POST {key}:decrypt"));
    let plaintext = BASE64_STANDARD.encode("123456789");
    let message = json!({"plaintext": plaintext, "additionalAuthenticatedData": "YQ=="});
    let damaged = with(message.clone(), json!({"plaintextCrc32c": "1"}));
    client.refuses(&encrypt, damaged, "400 INVALID_ARGUMENT: checksum");
    let sealed = client.ok(&encrypt, with(message, json!({"plaintextCrc32c": "3808858755"})));
    assert_eq!(sealed["verifiedPlaintextCrc32c"], true);
    let bare = json!({"ciphertext": sealed["ciphertext"]});
    let request = with(bare.clone(), json!({"additionalAuthenticatedData": "YQ"}));
    for wrong in [bare, json!({"ciphertext": "AAAA"}), json!({"ciphertext": "A".repeat(60)})] {
        client.refuses(&decrypt, wrong, "400 INVALID_ARGUMENT: Decryption failed");
    }

    client.ok(&format!("POST {key}/cryptoKeyVersions"), json!({}));
    client.ok(&format!("POST {key}:updatePrimaryVersion"), json!({"cryptoKeyVersionId": "2"}));
    let opened = client.ok(&decrypt, request.clone());
    assert_has(&opened, json!({"plaintext": plaintext, "usedPrimary": null}));

    let first = format!("{key}/cryptoKeyVersions/1");
    let (enable, enabled) =
        (format!("PATCH {first}?updateMask=state"), json!({"state": "ENABLED"}));
    let doomed = client.ok(&format!("POST {first}:destroy"), json!({}));
    assert_eq!(doomed["destroyTime"], "2030-01-31T00:00:00Z");
    client.refuses(&decrypt, request.clone(), "400 FAILED_PRECONDITION: DESTROY_SCHEDULED");
    client.refuses(&enable, enabled.clone(), "400 FAILED_PRECONDITION: DESTROY_SCHEDULED");
    client.ok(&format!("POST {first}:restore"), json!({}));
    client.refuses(&decrypt, request.clone(), "400 FAILED_PRECONDITION: DISABLED");
    client.ok(&enable, enabled);
    assert_eq!(client.ok(&decrypt, request)["plaintext"], plaintext);
}

#[test]
fn an_asymmetric_version_keeps_its_public_key() {
    let client = Client::new();
    let symmetric = client.create_key("us-central1", "");
    let template = json!({"algorithm": "EC_SIGN_P256_SHA256"});
    let body = json!({"purpose": "ASYMMETRIC_SIGN", "versionTemplate": template});
    let key = client.ok(&format!("POST {KMS}/{RING}/cryptoKeys?cryptoKeyId=signer"), body);
    assert_has(&key, json!({"primary": null}));
    let public = |key: &str| format!("{KMS}/{key}/cryptoKeyVersions/1/publicKey");
    let shown = client.get(&public(text(&key["name"])));
    assert!(text(&shown["pem"]).starts_with("-----BEGIN PUBLIC KEY-----"));
    assert_eq!(client.get(&public(text(&key["name"]))), shown);
    let line = format!("GET {}", public(&symmetric));
    client.refuses(&line, Value::Null, "400 FAILED_PRECONDITION: asymmetric");
}

#[test]
fn a_handle_gets_a_key_once_autokey_is_configured() {
    let client = Client::new();
    let create = format!("POST {KMS}/projects/acme-app/locations/us/keyHandles?keyHandleId=h");
    let body = json!({"resourceTypeSelector": "storage.googleapis.com/Bucket"});
    client.refuses(&create, body.clone(), "400 FAILED_PRECONDITION: not configured");
    let configure =
        format!("PATCH {KMS}/projects/acme-app/autokeyConfig?updateMask=keyProjectResolutionMode");
    client.ok(&configure, json!({"keyProjectResolutionMode": "RESOURCE_PROJECT"}));
    let handle = client.ok(&create, body.clone());
    let key = format!("{KMS}/{}", text(&handle["response"]["kmsKey"]));
    assert_eq!(client.get(&key)["primary"]["protectionLevel"], "HSM");
    let policy = client.get(&format!("{key}:getIamPolicy"));
    assert!(text(&policy["bindings"][0]["members"][0]).contains("@gs-project-accounts."));

    let configure = format!("PATCH {KMS}/folders/111/autokeyConfig?updateMask=keyProject");
    client.ok(&configure, json!({"keyProject": "projects/acme-keys"}));
    let named = client.ok(&create.replace("acme-app", "acme-web"), body);
    assert!(text(&named["response"]["kmsKey"]).starts_with("projects/acme-keys/"));
}
