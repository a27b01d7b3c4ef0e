//! Kubernetes Engine.
//!
//! Its API takes one change in each request. So an update encodes the prior object and the planned
//! one, and sends each part in which the two differ.

mod cluster;
mod cluster_blocks;
mod cluster_fields;
mod cluster_plan;
mod cluster_tables;
mod cluster_update;
mod node_config;
mod node_plan;
mod pool;
mod pool_update;
mod versions;

use std::time::Duration;

use http::Method;
use serde_json::{Value as Json, json};
use terrane_value::Value;

pub use cluster::{cluster, cluster_data};
pub use pool::pool;
pub use versions::versions_data;

use crate::attributes::{Attributes, sequence};
use crate::client::Client;
use crate::error::{Error, Result};
use crate::names::{Pattern, last_segment, relative};
use crate::operation::{Api, poll};
use crate::runtime::Context;

static API: Api = Api { base: "https://container.googleapis.com/v1/", wait };

const CLUSTER: Pattern = Pattern("projects/{project}/locations/{location}/clusters/{name}");

fn wait(api: &Api, client: &Client, operation: Json) -> Result<Json> {
    let link = operation["selfLink"].as_str().and_then(relative).unwrap_or_default();
    let path = link.replacen("/zones/", "/locations/", 1);
    let operation = poll(api, client, &path, operation, |operation| operation["status"] == "DONE")?;
    match operation["error"]["message"].as_str().or(operation["statusMessage"].as_str()) {
        None | Some("") => Ok(operation),
        Some(message) => Err(Error::from_google(400, &json!({"message": message}))),
    }
}

/// Sends a change, as soon as the cluster is not busy with another, and gives its operation.
fn start(context: &Context, method: Method, url: &str, body: Option<&Json>) -> Result<Json> {
    let client = &context.client;
    let mut back_off = client.back_off(Duration::from_secs(1), client.timeout);
    let is_busy =
        |error: &Error| error.has_reason("failedPrecondition") && error.mentions("operation");
    loop {
        match client.send(method.clone(), url, body) {
            Err(error) if is_busy(&error) && back_off.pause() => {}
            answer => return answer,
        }
    }
}

/// A PUT to `url`, or with a suffix the POST of that custom method.
fn change(context: &Context, url: &str, suffix: &str, body: &Json) -> Result<()> {
    let method = if suffix.is_empty() { Method::PUT } else { Method::POST };
    API.finish(&context.client, start(context, method, &format!("{url}{suffix}"), Some(body))?)
}

fn remove(context: &Context, url: &str) -> Result<()> {
    let removed = start(context, Method::DELETE, url, None)
        .and_then(|operation| API.finish(&context.client, operation));
    crate::error::found(removed).map(drop)
}

/// Gives an object its project and location, which is the provider's region or else its zone.
fn locate(context: &Context, object: &Value) -> Result<Value> {
    let settings = context.settings;
    let places = [object.attr("location"), &settings.region, &settings.zone];
    let place = places.into_iter().filter_map(Value::as_str).find(|place| !place.is_empty());
    let place = place.ok_or_else(|| {
        Error::new(
            "No location is set. Set \"location\" here, or a region or zone in the provider.",
        )
    })?;
    settings.locate(CLUSTER, &object.with_entry("location", last_segment(place).into()))
}

/// The part of some JSON at a path with dots.
fn part<'a>(json: &'a Json, path: &str) -> &'a Json {
    path.split('.').fold(json, |json, key| &json[key])
}

/// Removes such a part, and gives it.
fn take(json: &mut Json, path: &str) -> Json {
    let (parents, key) = path.rsplit_once('.').unwrap_or(("", path));
    let mut parents = parents.split('.').filter(|key| !key.is_empty());
    let parent = parents.try_fold(json, |json, key| json.get_mut(key));
    parent.and_then(|parent| parent.as_object_mut()?.remove(key)).unwrap_or_default()
}

/// What to send for a part that differs. One that is gone is sent as the blank of its type.
fn changed(old: &Json, new: &Json, path: &str) -> Option<Json> {
    match (part(old, path), part(new, path)) {
        (old, new) if old == new => None,
        (Json::Object(_), Json::Null) => Some(json!({})),
        (Json::Array(_), Json::Null) => Some(json!([])),
        (Json::Bool(_), Json::Null) => Some(false.into()),
        (Json::Number(_), Json::Null) => Some(0.into()),
        (_, new) => Some(new.clone()),
    }
}

/// The value at a path with dots, which leads through the first of each list of blocks.
fn nested<'a>(object: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(object, |value, name| {
        value.children().next().filter(|_| value.elements().is_some()).unwrap_or(value).attr(name)
    })
}

/// `object` with another value at such a path, if the blocks on the way are there.
fn with_nested(object: &Value, path: &str, value: Value) -> Value {
    let Some((name, rest)) = path.split_once('.') else { return object.with_entry(path, value) };
    match object.items(name) {
        [block] if block.is_known() => {
            let block = with_nested(block, rest, value);
            object.with_entry(name, sequence(object.attr(name).ty(), [block]))
        }
        _ => object.clone(),
    }
}

/// For the blocks that may change but can neither come nor go.
fn comes_or_goes(prior: &Value, new: &Value) -> bool {
    !new.is_known() || prior.children().count() != new.children().count()
}

/// Google's word for no choice is the same as none.
fn both_unspecified(prior: &Value, new: &Value) -> bool {
    [prior, new]
        .iter()
        .all(|v| v.is_blank() || v.as_str().is_some_and(|v| v.ends_with("UNSPECIFIED")))
}

/// A size such as `/20` matches any range of that size.
fn has_size(prior: &Value, new: &Value) -> bool {
    let sizes = prior.as_str().zip(new.as_str());
    sizes.is_some_and(|(range, size)| size.starts_with('/') && range.ends_with(size))
}

/// For a list of blocks that is one object on the wire.
fn first(mut json: Json, _: &Value) -> Json {
    json.get_mut(0).map(Json::take).unwrap_or_default()
}

fn or_text(json: &Json, fallback: &str) -> Json {
    json.as_str().unwrap_or(fallback).into()
}

fn present_if(json: &Json, is_present: bool) -> Json {
    if is_present { json.clone() } else { Json::Null }
}
