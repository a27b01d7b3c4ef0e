//! Google's APIs, and how each says that a change has finished.

use std::time::Duration;

use serde_json::Value as Json;

use crate::client::Client;
use crate::error::{Error, Result};
use crate::names::{escape_path, relative};

pub struct Api {
    /// Ends in a slash.
    pub base: &'static str,
    /// Waits until the change that was answered with this JSON has finished.
    pub wait: fn(&Api, &Client, Json) -> Result<()>,
}

impl Api {
    /// `path` is already escaped.
    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.base)
    }

    pub fn finish(&self, client: &Client, answer: Json) -> Result<()> {
        (self.wait)(self, client, answer)
    }
}

/// For APIs in which a change has finished once it is answered.
pub fn immediate(_: &Api, _: &Client, _: Json) -> Result<()> {
    Ok(())
}

pub fn compute_operation(api: &Api, client: &Client, mut operation: Json) -> Result<()> {
    let mut back_off = client.back_off(Duration::from_millis(50), client.timeout);
    let mut polled = false;
    while operation["status"] != "DONE" {
        let path = operation["selfLink"].as_str().and_then(relative);
        let path = path.ok_or_else(|| Error::new("Google's answer is not an operation."))?;
        if polled && !back_off.pause() {
            let waited = jiff::SignedDuration::try_from(client.timeout).unwrap_or_default();
            return Err(Error::new(format!("The operation {path} is not done after {waited:#}.")));
        }
        // A failed poll says nothing of the object, so its status must not pass for the change's.
        operation = client.get(&api.url(&escape_path(path)?)).map_err(|error| {
            Error::new(format!("The operation {path} cannot be followed. {error}"))
        })?;
        polled = true;
    }
    if operation["error"].is_null() {
        return Ok(());
    }
    let status = operation["httpErrorStatusCode"].as_u64().and_then(|code| code.try_into().ok());
    Err(Error::from_google(status.unwrap_or(400), &operation["error"]))
}
