//! Google's APIs, and how each says that a change has finished.

use std::time::Duration;

use serde_json::Value as Json;

use crate::client::Client;
use crate::error::{Error, Result};
use crate::names::escape_path;

pub struct Api {
    /// Ends in a slash.
    pub base: &'static str,
    /// Waits until the change that was answered with this JSON has finished. It gives the object that
    /// was changed, or the finished operation where that does not hold the object.
    pub wait: fn(&Api, &Client, Json) -> Result<Json>,
}

impl Api {
    /// `path` is already escaped.
    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.base)
    }

    pub fn finish(&self, client: &Client, answer: Json) -> Result<()> {
        (self.wait)(self, client, answer).map(drop)
    }
}

/// For APIs in which a change has finished once it is answered.
pub fn immediate(_: &Api, _: &Client, answer: Json) -> Result<Json> {
    Ok(answer)
}

/// For operations with a `status` that ends as `DONE`, and a `selfLink`.
pub fn compute_operation(api: &Api, client: &Client, operation: Json) -> Result<Json> {
    let link = operation["selfLink"].as_str().unwrap_or_default();
    let root = ["/projects/", "/locations/global/"].iter().find_map(|root| link.find(root));
    let path = root.map_or("", |slash| &link[slash + 1..]).to_owned();
    let operation = poll(api, client, &path, operation, |operation| operation["status"] == "DONE")?;
    if operation["error"].is_null() {
        return Ok(operation);
    }
    let status = operation["httpErrorStatusCode"].as_u64().and_then(|code| code.try_into().ok());
    Err(Error::from_google(status.unwrap_or(400), &operation["error"]))
}

/// For operations with `done`, and then a `response` or an `error`.
pub fn long_running(api: &Api, client: &Client, operation: Json) -> Result<Json> {
    let path = operation["name"].as_str().unwrap_or_default().to_owned();
    let mut operation = poll(api, client, &path, operation, |operation| operation["done"] == true)?;
    if operation["error"].is_null() {
        return Ok(operation["response"].take());
    }
    // The codes are those of gRPC.
    let status = match operation["error"]["code"].as_u64() {
        Some(5) => 404,
        Some(6 | 10) => 409,
        Some(7) => 403,
        _ => 400,
    };
    Err(Error::from_google(status, &operation["error"]))
}

/// Follows the operation at `path` until it is done.
pub fn poll(
    api: &Api,
    client: &Client,
    path: &str,
    mut operation: Json,
    is_done: fn(&Json) -> bool,
) -> Result<Json> {
    let mut back_off = client.back_off(Duration::from_millis(50), client.timeout);
    let mut polled = false;
    while !is_done(&operation) {
        if path.is_empty() {
            return Err(Error::unheard("Google's answer is not an operation."));
        }
        if polled && !back_off.pause() {
            let waited = jiff::SignedDuration::try_from(client.timeout).unwrap_or_default();
            return Err(Error::unheard(format!(
                "The operation {path} is not done after {waited:#}."
            )));
        }
        // A deny policy's name comes with slashes that are escaped already.
        let url = api.url(&escape_path(path)?.replace("%252F", "%2F"));
        // A failed poll says nothing of the object, so its status must not pass for the change's.
        operation = client.get(&url).map_err(|error| {
            Error::unheard(format!("The operation {path} cannot be followed. {error}"))
        })?;
        polled = true;
    }
    Ok(operation)
}
