//! Keys of service accounts.

use serde_json::{Value as Json, json};
use terrane_value::Value;

use crate::accounts::AccountForm::{Email, Id, Name};
use crate::attributes::Attributes;
use crate::error::{Error, Result};
use crate::names::{Pattern, escape};
use crate::runtime::{Context, Declaration, Field, Rest, field};
use crate::services::service_account::{IAM, path_of};

/// What only the answer to a creation holds, by attribute and name in JSON.
const GIVEN_ONCE: [(&str, &str); 3] = [
    ("private_key", "privateKeyData"),
    ("valid_after", "validAfterTime"),
    ("valid_before", "validBeforeTime"),
];

pub fn key() -> Declaration {
    let rest = Rest::at(&IAM, Pattern("{+name}"))
        .create_with(create)
        .fetch_with(fetch)
        .import_with(|_, _| Err(Error::new("A key cannot be imported.")));
    Declaration::resource(rest)
        .fields([
            field("service_account_id").account(&[Name, Email, Id]),
            field("key_algorithm").default_to("KEY_ALG_RSA_2048").one_of(&[
                "KEY_ALG_UNSPECIFIED",
                "KEY_ALG_RSA_1024",
                "KEY_ALG_RSA_2048",
            ]),
            field("private_key_type").input().default_to("TYPE_GOOGLE_CREDENTIALS_FILE").one_of(&[
                "TYPE_UNSPECIFIED",
                "TYPE_PKCS12_FILE",
                "TYPE_GOOGLE_CREDENTIALS_FILE",
            ]),
            field("public_key_type").default_to("TYPE_X509_PEM_FILE").one_of(&[
                "TYPE_NONE",
                "TYPE_X509_PEM_FILE",
                "TYPE_RAW_PUBLIC_KEY",
            ]),
            field("public_key_data").conflicts(&["key_algorithm", "private_key_type"]),
            field("public_key").wire("publicKeyData"),
        ])
        .each(
            &["service_account_id", "public_key_type", "public_key_data", "keepers"],
            Field::local,
        )
        .each(&GIVEN_ONCE.map(|(attribute, _)| attribute), Field::local)
        .replaces_except(&[])
}

fn create(_: &Rest, context: &Context, planned: &Value) -> Result<Value> {
    let keys = IAM.url(&(path_of(context, planned.text("service_account_id"), planned)? + "/keys"));
    let made = match planned.text("public_key_data") {
        data if data.is_empty() || context.loading => {
            context.client.post(&keys, &Rest::body(context, planned)?)?
        }
        data => context.client.post(&(keys + ":upload"), &json!({"publicKeyData": data}))?,
    };
    let kept = GIVEN_ONCE.into_iter().chain([("name", "name")]);
    Ok(kept.fold(planned.clone(), |key, (attribute, wire)| {
        key.with_entry(attribute, made[wire].as_str().unwrap_or_default().into())
    }))
}

/// Google denies access to the keys of an account that is gone.
fn fetch(rest: &Rest, context: &Context, key: &Value) -> Result<Json> {
    let url = format!("{}?publicKeyType={}", rest.url(key)?, escape(key.text("public_key_type")));
    context.client.get(&url).map_err(|error| match error.status {
        Some(403) => Error::absent(error.to_string()),
        _ => error,
    })
}
