//! Key material, and what is done with it.
//!
//! A ciphertext is the number of the key version, a nonce, and the output of AES-256-GCM.

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{KeyPair, RsaKeySize};
use serde_json::{Value, json};

use super::keys::require_symmetric;
use super::versions::{self, VERSION};
use crate::call::Call;
use crate::fields::{int, text};
use crate::formats::bytes;
use crate::names::last_segment;
use crate::refusal::{Refusal, Result};
use crate::resource;
use crate::store::{Record, Tx};

const MATERIAL: &str = "_material";
const PUBLIC_KEY: &str = "_publicKey";
const DATA: &str = "additionalAuthenticatedData";

fn failure<E>(_: E) -> Refusal {
    Refusal::precondition("The key material of the version cannot be used.")
}

/// Gives a new symmetric version its secret.
pub fn generate(version: &mut Value) -> Result<()> {
    if text(&version["algorithm"]).ends_with("SYMMETRIC_ENCRYPTION") {
        let mut secret = [0; 32];
        aws_lc_rs::rand::fill(&mut secret).map_err(failure)?;
        version[MATERIAL] = BASE64_STANDARD.encode(secret).into();
    }
    Ok(())
}

fn cipher(version: &Record) -> Result<RandomizedNonceKey> {
    versions::require_enabled(version)?;
    let secret = bytes(MATERIAL, &version.body[MATERIAL])?;
    RandomizedNonceKey::new(&AES_256_GCM, &secret).map_err(failure)
}

/// The bytes of a field, which must match their checksum if the request has one.
fn verified(request: &Value, field: &str) -> Result<Vec<u8>> {
    let data = bytes(field, &request[field])?;
    let claimed = int(&request[format!("{field}Crc32c")]);
    if claimed.is_some_and(|claimed| claimed != i64::from(crc32c::crc32c(&data))) {
        let why = format!("The checksum in field {field}Crc32c did not match the data in {field}.");
        return Err(Refusal::invalid(why));
    }
    Ok(data)
}

fn reply(field: &str, data: &[u8], version: &Record) -> Value {
    json!({
        field: BASE64_STANDARD.encode(data),
        format!("{field}Crc32c"): crc32c::crc32c(data).to_string(),
        "protectionLevel": version.body["protectionLevel"],
    })
}

pub fn encrypt(tx: &Tx, call: &Call) -> Result<Value> {
    let (key, request) = (call.target(tx)?, call.read(tx, "EncryptRequest", &[])?);
    require_symmetric(&key.body)?;
    let version = versions::primary(tx, &key)?.ok_or_else(|| {
        Refusal::precondition(format!("{} has no primary version.", text(&key.body["name"])))
    })?;
    let (mut message, data) = (verified(&request, "plaintext")?, verified(&request, DATA)?);
    let (size, most) = match version.body["protectionLevel"] == "HSM" {
        true => (message.len() + data.len(), 8 << 10),
        false => (message.len().max(data.len()), 64 << 10),
    };
    if message.is_empty() || size > most {
        return Err(Refusal::invalid(format!("The plaintext must have from 1 to {most} bytes.")));
    }
    let nonce = cipher(&version)?.seal_in_place_append_tag(Aad::from(data), &mut message);
    let nonce: [u8; NONCE_LEN] = *nonce.map_err(failure)?.as_ref();
    let number: u32 = last_segment(&version.name).parse().map_err(failure)?;
    let sealed = [&number.to_be_bytes()[..], &nonce, &message].concat();
    let mut answer = reply("ciphertext", &sealed, &version);
    answer["name"] = version.body["name"].clone();
    for (checksum, flag) in [
        ("plaintextCrc32c", "verifiedPlaintextCrc32c"),
        ("additionalAuthenticatedDataCrc32c", "verifiedAdditionalAuthenticatedDataCrc32c"),
    ] {
        if !request[checksum].is_null() {
            answer[flag] = true.into();
        }
    }
    Ok(answer)
}

pub fn decrypt(tx: &Tx, call: &Call) -> Result<Value> {
    let (key, request) = (call.target(tx)?, call.read(tx, "DecryptRequest", &[])?);
    require_symmetric(&key.body)?;
    let invalid = || Refusal::invalid("Decryption failed: the ciphertext is invalid.");
    let (sealed, data) = (verified(&request, "ciphertext")?, verified(&request, DATA)?);
    let (number, rest) = sealed.split_first_chunk().ok_or_else(invalid)?;
    let (nonce, message) = rest.split_first_chunk().ok_or_else(invalid)?;
    let number = u32::from_be_bytes(*number);
    let version = versions::numbered(tx, &key, &number.to_string())
        .map_err(|refusal| if refusal.is_store_failure() { refusal } else { invalid() })?;
    let (nonce, mut message) = (Nonce::assume_unique_for_key(*nonce), message.to_vec());
    let opened = cipher(&version)?.open_in_place(nonce, Aad::from(data), &mut message);
    let mut answer = reply("plaintext", opened.map_err(|_| invalid())?, &version);
    if key.body[versions::PRIMARY] == number {
        answer["usedPrimary"] = true.into();
    }
    Ok(answer)
}

/// A pair is made when it is first asked for, because an RSA key takes up to seconds.
pub fn public_key(tx: &Tx, call: &Call) -> Result<Value> {
    let mut version = call.target(tx)?;
    versions::require_enabled(&version)?;
    if version.body[PUBLIC_KEY].is_null() {
        version.body[PUBLIC_KEY] = pair(text(&version.body["algorithm"]))?.public_key_pem().into();
        version =
            resource::put(tx, &VERSION, &version.name, version.owner.as_deref(), version.body)?;
    }
    let Record { body, .. } = version;
    Ok(json!({
        "name": body["name"],
        "algorithm": body["algorithm"],
        "protectionLevel": body["protectionLevel"],
        "pem": body[PUBLIC_KEY],
        "pemCrc32c": crc32c::crc32c(text(&body[PUBLIC_KEY]).as_bytes()).to_string(),
    }))
}

fn pair(algorithm: &str) -> Result<KeyPair> {
    let rsa = |size| KeyPair::generate_rsa_for(&rcgen::PKCS_RSA_SHA256, size);
    let is_asymmetric = ["SIGN", "KEM"].iter().any(|word| algorithm.contains(word));
    match algorithm {
        "EC_SIGN_P256_SHA256" => KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256),
        "EC_SIGN_P384_SHA384" => KeyPair::generate_for(&rcgen::PKCS_ECDSA_P384_SHA384),
        "EC_SIGN_ED25519" => KeyPair::generate_for(&rcgen::PKCS_ED25519),
        _ if algorithm.contains("_2048") => rsa(RsaKeySize::_2048),
        _ if algorithm.contains("_3072") => rsa(RsaKeySize::_3072),
        _ if algorithm.contains("_4096") => rsa(RsaKeySize::_4096),
        _ if is_asymmetric => {
            return Err(Refusal::unimplemented(format!("public keys of {algorithm}")));
        }
        _ => return Err(Refusal::precondition("Only an asymmetric key has a public key.")),
    }
    .map_err(failure)
}
