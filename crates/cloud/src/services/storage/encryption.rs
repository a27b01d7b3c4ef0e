//! Which key an object was written with. The content itself is stored unencrypted.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{API, ObjectCall};
use crate::fields::text;
use crate::guards::keys;
use crate::kind::Draft;
use crate::refusal::{Refusal, Result};
use crate::store::View;

const ALGORITHM: &str = "AES256";
const KEY_BYTES: usize = 32;

fn default_key(bucket: &Value) -> &str {
    text(&bucket["encryption"]["defaultKmsKeyName"])
}

pub fn check_default_key(view: &View, bucket: &Draft) -> Result<()> {
    let key = default_key(&bucket.body);
    if bucket.old.is_some_and(|old| default_key(old) == key) {
        return Ok(());
    }
    keys::require_usable(view, bucket.project, API.host, key, text(&bucket.body["location"]))
}

/// Checks and records how a new object is protected. `named` is the key that the request names.
pub fn note_key(view: &View, call: &ObjectCall, named: &str, object: &mut Value) -> Result<()> {
    let (bucket, supplied) = (&call.bucket.body, supplied_key_hash(call)?);
    let (manager, key) = match (&supplied, named, default_key(bucket)) {
        (Some(_), "", _) => ("customerSupplied", ""),
        (Some(_), ..) => {
            return refuse("invalid", "An object takes a supplied key or a KMS key, not both.");
        }
        (None, "", "") => ("googleManaged", ""),
        (None, "", key) | (None, key, _) => ("customerManaged", key),
    };
    let enforcement = &bucket["encryption"][format!("{manager}EncryptionEnforcementConfig")];
    if enforcement["restrictionMode"] == "FullyRestricted" && view.is_guarded() {
        let why = format!("The bucket does not allow {manager} encryption for new objects.");
        return Err(Refusal::condition_not_met(why));
    }
    if !call.project.id.is_empty() {
        keys::require_usable(view, &call.project, API.host, key, text(&bucket["location"]))?;
    }
    if let Some(hash) = supplied {
        object["customerEncryption"] = json!({"encryptionAlgorithm": ALGORITHM, "keySha256": hash});
    } else if !key.is_empty() {
        object["kmsKeyName"] = keys::version_used(view, &call.project, key)?.into();
    }
    Ok(())
}

/// The content is given only for the key that it was written with, and while that key works.
pub fn check_key(view: &View, call: &ObjectCall, object: &Value) -> Result<()> {
    if !call.project.id.is_empty() {
        keys::require_working(view, &call.project, API.host, text(&object["kmsKeyName"]), "")?;
    }
    match (object["customerEncryption"]["keySha256"].as_str(), supplied_key_hash(call)?) {
        (Some(_), None) => refuse(
            "resourceIsEncryptedWithCustomerEncryptionKey",
            "The target object is encrypted by a customer-supplied encryption key.",
        ),
        (None, Some(_)) => refuse(
            "resourceNotEncryptedWithCustomerEncryptionKey",
            "The target object is not encrypted by a customer-supplied encryption key.",
        ),
        (Some(needed), Some(given)) if needed != given => {
            refuse("customerEncryptionKeyIsIncorrect", "The provided encryption key is incorrect.")
        }
        _ => Ok(()),
    }
}

fn supplied_key_hash(call: &ObjectCall) -> Result<Option<String>> {
    let header = |name| call.header(&format!("x-goog-encryption-{name}"));
    let [algorithm, key, claimed] = ["algorithm", "key", "key-sha256"].map(header);
    if algorithm.or(key).or(claimed).is_none() {
        return Ok(None);
    }
    if algorithm != Some(ALGORITHM) {
        return refuse("customerEncryptionAlgorithmIsInvalid", "The algorithm must be AES256.");
    }
    let key = key.and_then(|key| BASE64_STANDARD.decode(key).ok());
    let Some(key) = key.filter(|key| key.len() == KEY_BYTES) else {
        return refuse(
            "customerEncryptionKeyFormatIsInvalid",
            "The key must be 32 bytes in base64.",
        );
    };
    let hash = BASE64_STANDARD.encode(Sha256::digest(key));
    if claimed != Some(&hash) {
        return refuse("customerEncryptionKeySha256IsInvalid", "The hash is not that of the key.");
    }
    Ok(Some(hash))
}

fn refuse<T>(reason: &'static str, why: &str) -> Result<T> {
    Err(Refusal::invalid(why).reason(reason))
}
