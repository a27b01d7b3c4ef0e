//! Which key an object was written with. The content itself is stored unencrypted.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::ObjectCall;
use crate::refusal::{Refusal, Result};
use crate::router::matches;

const ALGORITHM: &str = "AES256";
const KEY_BYTES: usize = 32;

pub fn note_key(call: &ObjectCall, bucket: &Value, object: &mut Value) -> Result<()> {
    let named = call.parameter("kmsKeyName");
    if let Some(hash) = supplied_key_hash(call)? {
        if named.is_some() {
            return refuse("invalid", "An object takes a supplied key or a KMS key, not both.");
        }
        object["customerEncryption"] = json!({"encryptionAlgorithm": ALGORITHM, "keySha256": hash});
    } else if let Some(key) = named.or(bucket["encryption"]["defaultKmsKeyName"].as_str()) {
        if !matches("projects/*/locations/*/keyRings/*/cryptoKeys", true, key) {
            return refuse("invalid", "The Cloud KMS key name is malformed.");
        }
        object["kmsKeyName"] = format!("{key}/cryptoKeyVersions/1").into();
    }
    Ok(())
}

/// The content is given only for the key that it was written with, if that was supplied.
pub fn check_key(call: &ObjectCall, object: &Value) -> Result<()> {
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
