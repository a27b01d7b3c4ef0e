//! Small texts, encrypted and decrypted with a key.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use terrane_value::Value;

use super::{KEY, KMS, forget, full_name, in_name};
use crate::attributes::Attributes;
use crate::error::Error;
use crate::names::{Pattern, escape_path};
use crate::runtime::{Declaration, Rest, field};

const DATA: &str = "additional_authenticated_data";

/// It lasts as long as its key, which is all that a refresh can see.
pub fn ciphertext() -> Declaration {
    let rest = Rest::at(&KMS, Pattern("{+crypto_key}"))
        .id(Pattern("{+crypto_key}/{+ciphertext}"))
        .create_with(|rest, context, secret| {
            let [plaintext, data] =
                ["plaintext", DATA].map(|name| BASE64_STANDARD.encode(secret.text(name)));
            let request = json!({ "plaintext": plaintext, "additionalAuthenticatedData": data });
            let sealed = context.client.post(&(rest.url(secret)? + ":encrypt"), &request)?;
            let ciphertext = sealed["ciphertext"].as_str().unwrap_or_default();
            Ok(Value::with_entry(secret, "ciphertext", ciphertext.into()))
        })
        .delete_with(forget)
        .import_with(|_, _| Err(Error::new("A ciphertext cannot be imported.")));
    Declaration::resource(rest)
        .fields([field("ciphertext").local()])
        .each(&["crypto_key", "plaintext", DATA], in_name)
}

pub fn secret_data() -> Declaration {
    Declaration::data(|context, config| {
        let (key, ciphertext) = (config.text("crypto_key"), config.text("ciphertext"));
        let url = KMS.url(&escape_path(&full_name(context, KEY, key)?)?) + ":decrypt";
        let request =
            json!({ "ciphertext": ciphertext, "additionalAuthenticatedData": config.text(DATA) });
        let opened = context.client.post(&url, &request)?;
        let plaintext = (BASE64_STANDARD.decode(opened["plaintext"].as_str().unwrap_or_default()))
            .map_err(|_| Error::new("The plaintext is not base64."))?;
        Ok(config
            .with_entry("id", format!("{key}:{ciphertext}").into())
            .with_entry("plaintext", (&*String::from_utf8_lossy(&plaintext)).into()))
    })
}
