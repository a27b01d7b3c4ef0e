//! The keys of disks, images and machines.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::API;
use crate::call::Project;
use crate::fields::{text, unset};
use crate::guards::keys;
use crate::refusal::{Refusal, Result};
use crate::store::View;

/// Replaces each key that a customer supplied, anywhere in `body`, by its hash, as Google does.
pub fn forget_keys(body: &mut Value) -> Result<()> {
    let mut is_valid = true;
    hash_keys(body, &mut is_valid);
    match is_valid {
        true => Ok(()),
        false => Err(Refusal::invalid("An encryption key must be 256 bits, encoded in base64.")
            .reason("customerEncryptionKeyIsInvalid")),
    }
}

fn hash_keys(value: &mut Value, is_valid: &mut bool) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| hash_keys(item, is_valid)),
        Value::Object(fields) => {
            for (name, field) in fields {
                if !name.ends_with("EncryptionKey") {
                    hash_keys(field, is_valid);
                    continue;
                }
                for form in ["rawKey", "rsaEncryptedKey"] {
                    let Some(key) = unset(field, form) else { continue };
                    let bytes = BASE64_STANDARD.decode(text(&key)).unwrap_or_default();
                    *is_valid &= form != "rawKey" || bytes.len() == 32;
                    field["sha256"] = BASE64_STANDARD.encode(Sha256::digest(bytes)).into();
                }
            }
        }
        _ => {}
    }
}

/// Checks the key in the field `name` of a new object, which may have none, and names its version.
pub fn protect(
    view: &View,
    project: &Project,
    body: &mut Value,
    name: &str,
    location: &str,
) -> Result<()> {
    let key = text(&body[name]["kmsKeyName"]).to_owned();
    if !key.is_empty() {
        body[name]["kmsKeyName"] = keys::version_used(view, project, &key)?.into();
    }
    // The account that a request names uses the key in place of Compute's own identity.
    if body[name]["kmsKeyServiceAccount"].is_string() && !key.is_empty() {
        return Ok(());
    }
    keys::require_usable(view, project, API.host, &key, location)
}
