use serde_json::json;
use terrane_value::Value;

use super::STORAGE;
use crate::accounts::AccountForm::Email;
use crate::attributes::Attributes;
use crate::error::Result;
use crate::names::{Pattern, escape};
use crate::runtime::{Context, Declaration, Rest, Step, field};

pub fn hmac_key() -> Declaration {
    let rest = Rest::at(&STORAGE, Pattern("projects/{project}/hmacKeys/{access_id}"))
        .create_with(create)
        .after_create(|rest, context, key| enter(rest, context, key, key.text("state")))
        .before_read(|_, _, key, json| Ok((json["state"] != "DELETED").then_some(key)))
        .update(Step::custom(|rest, context, _, key| enter(rest, context, key, key.text("state"))))
        .delete_with(|rest, context, key| {
            enter(rest, context, key, "INACTIVE")?;
            context.client.delete(&rest.url(key)?).map(drop)
        });
    Declaration::resource(rest).fields([
        field("service_account_email").account(&[Email]).replaces(),
        field("state").default_to("ACTIVE").one_of(&["ACTIVE", "INACTIVE"]),
        field("updated").follows(&["state"]),
        field("secret").local(),
    ])
}

/// Only the answer to this request has the secret.
fn create(rest: &Rest, context: &Context, key: &Value) -> Result<Value> {
    let email = escape(key.text("service_account_email"));
    let url = format!("{}?serviceAccountEmail={email}", rest.collection_url(key)?);
    let made = context.client.post(&url, &Rest::body(context, key)?)?;
    Ok(key
        .with_entry("access_id", made["metadata"]["accessId"].as_str().unwrap_or_default().into())
        .with_entry("secret", made["secret"].as_str().unwrap_or_default().into()))
}

fn enter(rest: &Rest, context: &Context, key: &Value, state: &str) -> Result<()> {
    let url = rest.url(key)?;
    let current = context.client.get(&url)?;
    if current["state"] != state && !state.is_empty() {
        context.client.put(&url, &json!({ "state": state, "etag": current["etag"] }))?;
    }
    Ok(())
}
