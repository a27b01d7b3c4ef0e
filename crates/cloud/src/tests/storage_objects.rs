//! The reasons are those of Google's page "HTTP status and error codes for JSON" for Cloud Storage.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use super::*;

const BUCKETS: &str = "https://storage.googleapis.com/storage/v1/b";
const OBJECTS: &str = "https://storage.googleapis.com/storage/v1/b/states/o";
const UPLOAD: &str = "POST https://storage.googleapis.com/upload/storage/v1/b/states/o";

fn with_bucket() -> Client {
    let client = Client::new();
    client.ok(&format!("POST {BUCKETS}?project=acme-app"), json!({"name": "states"}));
    client
}

/// The status, and then the reason of a refusal or else the body.
fn exchange(client: &Client, line: &str, headers: &[(&str, String)], body: &str) -> String {
    let (verb, url) = line.split_once(' ').unwrap();
    let request = http::Request::builder().method(verb).uri(url);
    let request = headers.iter().fold(request, |request, (name, text)| request.header(*name, text));
    let reply = client.cloud.handle(request.body(body.into()).unwrap());
    let json: Value = serde_json::from_slice(reply.body()).unwrap_or_default();
    let body = String::from_utf8_lossy(reply.body());
    let reason = json["error"]["errors"][0]["reason"].as_str();
    format!("{} {}", reply.status().as_u16(), reason.unwrap_or(&body))
}

#[test]
fn a_generation_guards_writes_and_deletes() {
    let client = with_bucket();
    let upload = |generation| format!("{UPLOAD}?name=a%2Fb&ifGenerationMatch={generation}");
    let first = client.ok(&upload("0"), json!({"n": 1}));
    let first = text(&first["generation"]);
    client.refuses(&upload("0"), json!({"n": 2}), "412 conditionNotMet: pre-conditions");
    client.ok(&upload(first), json!({"n": 2}));
    client.refuses(&upload(first), json!({"n": 3}), "412 conditionNotMet: pre-conditions");
    let delete = format!("DELETE {OBJECTS}/a%2Fb?ifGenerationMatch={first}");
    client.refuses(&delete, Value::Null, "412 conditionNotMet: pre-conditions");
    assert_eq!(client.get(&format!("{OBJECTS}/a%2Fb?alt=media")), json!({"n": 2}));
    assert_eq!(client.get("https://storage.googleapis.com/states/a/b"), json!({"n": 2}));
    assert_has(&client.get(&format!("{OBJECTS}/a%2Fb")), json!({"size": "7", "content": null}));
    client.refuses(&format!("GET {OBJECTS}/a"), Value::Null, "404 notFound: No such object");
}

#[test]
fn a_multipart_upload_is_taken_apart_and_checked() {
    let client = with_bucket();
    let upload = |metadata: Value, end: &str| {
        let body = format!("--b\r\nA: b\r\n\r\n{metadata}\r\n--b\r\n\r\n123456789\r\n--b{end}");
        let headers = [("content-type", "multipart/related; boundary=b".to_owned())];
        exchange(&client, &format!("{UPLOAD}?uploadType=multipart"), &headers, &body)
    };
    assert_eq!(upload(json!({"name": "a"}), ""), "400 badRequest");
    assert_eq!(upload(json!({}), "--"), "400 required");
    assert_eq!(upload(json!({"name": "a", "crc32c": "AAAAAA=="}), "--"), "400 invalid");
    // The check value of CRC-32C, e3069283.
    assert!(upload(json!({"name": "a", "crc32c": "4waSgw=="}), "--").starts_with("200"));
    assert_eq!(exchange(&client, &format!("GET {OBJECTS}/a?alt=media"), &[], ""), "200 123456789");
    assert_eq!(client.get(&format!("{OBJECTS}/a"))["md5Hash"], "JfnnlDI7RTiF9RgfG2JNCw==");
    for (range, expected) in [
        ("2-4", "206 345"),
        ("7-", "206 89"),
        ("-1", "206 9"),
        ("9-", "416 requestedRangeNotSatisfiable"),
    ] {
        let headers = [("range", format!("bytes={range}"))];
        assert_eq!(
            exchange(&client, &format!("GET {OBJECTS}/a?alt=media"), &headers, ""),
            expected
        );
    }
}

#[test]
fn lists_fold_folders_and_come_in_pages() {
    let client = with_bucket();
    for name in ["o", "p/a", "p/b.x", "p/b/1", "p/b/2", "p/c", "q"] {
        client.ok(&format!("{UPLOAD}?name={name}"), json!({}));
    }
    let url = format!("{OBJECTS}?prefix=p/&delimiter=/&maxResults=3");
    let first = client.get(&url);
    assert_eq!(column(&first["items"], "name"), ["p/a", "p/b.x"]);
    assert_eq!(first["prefixes"], json!(["p/b/"]));
    let last = client.get(&format!("{url}&pageToken={}", text(&first["nextPageToken"])));
    assert_eq!(column(&last["items"], "name"), ["p/c"]);
    assert_has(&last, json!({"prefixes": null, "nextPageToken": null}));
    assert_eq!(items(&client.get(OBJECTS)["items"]).len(), 7);
}

#[test]
fn content_is_given_only_for_its_key() {
    let client = with_bucket();
    let key = |bytes: &[u8]| {
        vec![
            ("x-goog-encryption-algorithm", "AES256".to_owned()),
            ("x-goog-encryption-key", BASE64_STANDARD.encode(bytes)),
            ("x-goog-encryption-key-sha256", BASE64_STANDARD.encode(Sha256::digest(bytes))),
        ]
    };
    exchange(&client, &format!("{UPLOAD}?name=supplied"), &key(&[1; 32]), "secret");
    let kms_key = client.create_key("us", "gs-project-accounts");
    let managed = client.ok(&format!("{UPLOAD}?name=managed&kmsKeyName={kms_key}"), json!({}));
    let version = format!("{kms_key}/cryptoKeyVersions/1");
    assert_eq!(managed["kmsKeyName"], version);
    for (name, headers, expected) in [
        ("supplied", key(&[1; 32]), "200 secret"),
        ("supplied", key(&[2; 32]), "400 customerEncryptionKeyIsIncorrect"),
        ("supplied", key(&[1; 16]), "400 customerEncryptionKeyFormatIsInvalid"),
        ("supplied", key(&[1; 32])[..2].to_vec(), "400 customerEncryptionKeySha256IsInvalid"),
        ("supplied", Vec::new(), "400 resourceIsEncryptedWithCustomerEncryptionKey"),
        ("managed", key(&[1; 32]), "400 resourceNotEncryptedWithCustomerEncryptionKey"),
        ("managed", Vec::new(), "200 {}"),
    ] {
        let line = format!("GET {OBJECTS}/{name}?alt=media");
        assert_eq!(exchange(&client, &line, &headers, ""), expected);
    }
    let disable = format!("PATCH https://cloudkms.googleapis.com/v1/{version}?updateMask=state");
    client.ok(&disable, json!({"state": "DISABLED"}));
    let download = format!("GET {OBJECTS}/managed?alt=media");
    client.refuses(&download, Value::Null, "400 kmsError: DISABLED");
}

#[test]
fn a_resumable_upload_takes_chunks_in_order() {
    let client = with_bucket();
    let start = http::Request::post(format!("{}?uploadType=resumable", &UPLOAD[5..]));
    let reply = client.cloud.handle(start.body(r#"{"name": "big"}"#.into()).unwrap());
    let put = format!("PUT {}", reply.headers()["location"].to_str().unwrap());
    for (range, chunk, expected) in [
        ("0-2/*", "abc", "308"),
        ("5-6/*", "fg", "400"),
        ("*/*", "", "308"),
        ("2-4/5", "cde", "200"),
        ("*/5", "", "404"),
    ] {
        let answer = exchange(&client, &put, &[("content-range", format!("bytes {range}"))], chunk);
        assert!(answer.starts_with(expected), "{range}: {answer}");
    }
    client.ok(&format!("POST {OBJECTS}/big/rewriteTo/b/states/o/copy"), json!({}));
    assert_eq!(exchange(&client, &format!("GET {OBJECTS}/copy?alt=media"), &[], ""), "200 abcde");
}

#[test]
fn versions_holds_and_retention_keep_objects() {
    let client = with_bucket();
    let (bucket, object) = (format!("{BUCKETS}/states"), format!("{OBJECTS}/a"));
    let delete = |query: &str| exchange(&client, &format!("DELETE {object}{query}"), &[], "");
    client.ok(&format!("PATCH {bucket}"), json!({"versioning": {"enabled": true}}));
    let versions = [1, 2].map(|n| client.ok(&format!("{UPLOAD}?name=a"), json!({"n": n})));
    let [first, second] = versions.map(|it| format!("?generation={}", text(&it["generation"])));
    assert_eq!(client.get(&format!("{object}{first}&alt=media")), json!({"n": 1}));
    client.ok(&format!("PATCH {object}"), json!({"temporaryHold": true}));
    assert_eq!(delete(""), "403 forbidden");
    client.ok(&format!("PUT {object}"), json!({}));
    assert_eq!(delete(""), "204 ");
    assert_has(&client.get(OBJECTS), json!({"items": null}));
    assert_eq!(
        column(&client.get(&format!("{OBJECTS}?versions=true"))["items"], "name"),
        ["a", "a"]
    );
    client.refuses(&format!("DELETE {bucket}"), Value::Null, "409 conflict: not empty");
    client.ok(&format!("PATCH {bucket}"), json!({"retentionPolicy": {"retentionPeriod": "60"}}));
    assert_eq!(delete(&first), "403 retentionPolicyNotMet");
    client.ok(&format!("PATCH {bucket}"), json!({"retentionPolicy": null}));
    assert_eq!([delete(&first), delete(&second)], ["204 ", "204 "]);
    client.ok(&format!("DELETE {bucket}"), Value::Null);
}
