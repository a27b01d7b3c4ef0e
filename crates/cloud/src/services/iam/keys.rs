//! Keys of service accounts. A private key is given once, and never stored.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method as Verb;
use rcgen::{CertificateParams, DistinguishedName, DnType, KeyPair, RsaKeySize};
use serde_json::{Value, json};

use super::API;
use super::accounts::{SERVICE_ACCOUNT, set_disabled};
use crate::call::Call;
use crate::fields::text;
use crate::formats::bytes;
use crate::guards::org_policy;
use crate::kind::{Kind, Method};
use crate::names::{collection_of, last_segment, relative, stable_hash};
use crate::refusal::{Refusal, Result};
use crate::resource;
use crate::store::{Record, Tx, View};

const MAX_KEYS: usize = 10;
const CERTIFICATE: &str = "_certificate";
const PUBLIC_KEY: &str = "_publicKey";

pub static KEY: Kind = Kind {
    permissions: "iam.serviceAccountKeys",
    parent: Some(&SERVICE_ACCOUNT),
    any_project: true,
    methods: &[
        Method::collection(Verb::POST, create),
        Method::on_collection(Verb::POST, ":upload", upload).needs("create"),
        Method::object(Verb::GET, "", get),
        Method::collection(Verb::GET, list),
        resource::DELETE,
        Method::object(Verb::POST, ":enable", |tx, call| set_disabled(tx, call, false)),
        Method::object(Verb::POST, ":disable", |tx, call| set_disabled(tx, call, true)),
    ],
    locate: |view, call| {
        let account = view.peek(collection_of(&call.collection))?;
        Ok(account
            .map_or_else(|| call.name(), |account| format!("{}/keys/{}", account.name, call.id)))
    },
    missing: |name| {
        Refusal::not_found(format!("Service account key {} does not exist.", last_segment(name)))
    },
    ..Kind::new(&API, "ServiceAccountKey", "projects/*/serviceAccounts/*/keys")
};

pub fn failed(error: rcgen::Error) -> Refusal {
    Refusal::precondition(format!("The key cannot be made or used: {error}."))
}

pub fn generate() -> Result<KeyPair> {
    KeyPair::generate_rsa_for(&rcgen::PKCS_RSA_SHA256, RsaKeySize::_2048).map_err(failed)
}

/// Forty hexadecimal digits that follow from `seed`.
pub fn key_id(seed: &str) -> String {
    (0..5).map(|part| format!("{:08x}", stable_hash(&format!("{part}{seed}")) as u32)).collect()
}

/// The account that is to get a key, if `constraint` and its number of keys allow it.
fn account(view: &View, call: &Call, constraint: &str, action: &str) -> Result<Record> {
    let name = collection_of(&call.collection);
    let account = view.find(name)?.ok_or_else(|| (SERVICE_ACCOUNT.missing)(relative(name)))?;
    if org_policy::is_enforced(view, &call.project, constraint)? {
        return Err(Refusal::precondition(format!(
            "Key {action} is not allowed on this service account: it violates \
             constraints/{constraint}."
        )));
    }
    if view.members(&format!("{}/keys", account.name))?.len() >= MAX_KEYS {
        let why = format!("A service account can have at most {MAX_KEYS} keys.");
        return Err(Refusal::precondition(why));
    }
    Ok(account)
}

fn create(tx: &Tx, call: &Call) -> Result<Value> {
    let account = account(tx, call, "iam.disableServiceAccountKeyCreation", "creation")?;
    if tx.is_loading() {
        let mut key = call.read(tx, "ServiceAccountKey", &[])?;
        let certificate = crate::fields::unset(&mut key, "publicKeyData").unwrap_or_default();
        (key[PUBLIC_KEY], key[CERTIFICATE]) = (certificate.clone(), certificate);
        return store(tx, call, &account, key);
    }
    let request = call.read(tx, "CreateServiceAccountKeyRequest", &[])?;
    if request["privateKeyType"] == "TYPE_PKCS12_FILE" {
        return Err(Refusal::unimplemented("keys in the PKCS #12 format"));
    }
    let (pair, mut parameters) = (generate()?, CertificateParams::default());
    parameters.distinguished_name = DistinguishedName::new();
    parameters.distinguished_name.push(DnType::CommonName, text(&account.body["uniqueId"]));
    let certificate = parameters.self_signed(&pair).map_err(failed)?;
    let mut key = json!({
        CERTIFICATE: BASE64_STANDARD.encode(certificate.pem()),
        PUBLIC_KEY: BASE64_STANDARD.encode(pair.public_key_pem()),
    });
    if request["keyAlgorithm"] == "KEY_ALG_RSA_1024" {
        key["keyAlgorithm"] = request["keyAlgorithm"].clone();
    }
    let mut key = store(tx, call, &account, key)?;
    let email = text(&account.body["email"]);
    let file = json!({
        "type": "service_account",
        "project_id": call.project.id,
        "private_key_id": last_segment(text(&key["name"])),
        "private_key": pair.serialize_pem(),
        "client_email": email,
        "client_id": account.body["uniqueId"],
        "auth_uri": "https://accounts.google.com/o/oauth2/auth",
        "token_uri": "https://oauth2.googleapis.com/token",
        "auth_provider_x509_cert_url": "https://www.googleapis.com/oauth2/v1/certs",
        "client_x509_cert_url":
            format!("https://www.googleapis.com/robot/v1/metadata/x509/{}", email.replace('@', "%40")),
        "universe_domain": "googleapis.com",
    });
    key["privateKeyType"] = "TYPE_GOOGLE_CREDENTIALS_FILE".into();
    key["privateKeyData"] = BASE64_STANDARD.encode(format!("{file:#}\n")).into();
    Ok(key)
}

fn upload(tx: &Tx, call: &Call) -> Result<Value> {
    let account = account(tx, call, "iam.disableServiceAccountKeyUpload", "upload")?;
    let request = call.read(tx, "UploadServiceAccountKeyRequest", &[])?;
    let pem = bytes("publicKeyData", &request["publicKeyData"])?;
    if !String::from_utf8_lossy(&pem).contains("-----BEGIN CERTIFICATE-----") {
        return Err(Refusal::invalid("The public key must be wrapped in an X.509 certificate."));
    }
    let key = json!({"keyOrigin": "USER_PROVIDED", CERTIFICATE: BASE64_STANDARD.encode(pem)});
    store(tx, call, &account, key)
}

fn store(tx: &Tx, call: &Call, account: &Record, given: Value) -> Result<Value> {
    let id = match given["name"].as_str() {
        Some(name) => last_segment(name).to_owned(),
        None => key_id(&tx.next_id().to_string()),
    };
    let name = format!("{}/keys/{id}", account.name);
    let mut key = json!({
        "keyAlgorithm": "KEY_ALG_RSA_2048",
        "keyOrigin": "GOOGLE_PROVIDED",
        "keyType": "USER_MANAGED",
        "validAfterTime": format!("{:.0}", tx.now()),
        "validBeforeTime": "9999-12-31T23:59:59Z",
    });
    crate::update::merge(&mut key, given);
    key["name"] = relative(&name).into();
    call.show(tx, resource::put(tx, &KEY, &name, Some(&account.name), key)?)
}

fn get(tx: &Tx, call: &Call) -> Result<Value> {
    let record = call.target(tx)?;
    let public = match call.parameter("publicKeyType") {
        Some("TYPE_X509_PEM_FILE") => record.body.get(CERTIFICATE).cloned(),
        Some("TYPE_RAW_PUBLIC_KEY") => record.body.get(PUBLIC_KEY).cloned(),
        _ => None,
    };
    let mut key = call.show(tx, record)?;
    if let Some(public) = public.filter(Value::is_string) {
        key["publicKeyData"] = public;
    }
    Ok(key)
}

fn list(tx: &Tx, call: &Call) -> Result<Value> {
    let account = call.parent(tx)?.map(|account| account.name).unwrap_or_default();
    let keys = tx.members(&format!("{account}/keys"))?;
    if keys.is_empty() || call.parameter("keyTypes") == Some("SYSTEM_MANAGED") {
        return Ok(json!({}));
    }
    Ok(json!({"keys": keys.into_iter().map(|key| call.show(tx, key)).collect::<Result<Value>>()?}))
}
