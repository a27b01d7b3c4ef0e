//! The tags that are attached to a resource. Each location's host serves them all.

use http::Method as Verb;
use serde_json::{Value, json};

use super::tags::{self, TAG_KEY, TAG_VALUE};
use super::{API, named};
use crate::call::Call;
use crate::fields::{entries, text};
use crate::guards::callers;
use crate::kind::{Change, Kind, Method};
use crate::names::relative;
use crate::refusal::{Refusal, Result};
use crate::store::{Record, Tx};
use crate::{listing, resource, services};

/// The full name under which the cloud knows the binding's resource.
const RESOURCE: &str = "_resource";
const KEY: &str = "_key";

pub static TAG_BINDING: Kind = Kind {
    methods: &[resource::DELETE.needs("")],
    before_delete: |tx, binding| {
        let value = API.full_name(text(&binding.body["tagValue"]));
        callers::require(tx, "resourcemanager.tagValueBindings.delete", &value)
    },
    index: |_, binding, index| {
        let (resource, key) = (text(&binding[RESOURCE]), text(&binding[KEY]));
        index.mentions.push(resource.to_owned());
        index.aliases.push(format!("{resource}/{key}"));
        index.holds.push(API.full_name(binding["tagValue"].as_str().unwrap_or(key)));
    },
    ..Kind::new(&API, "TagBinding", "tagBindings/*/tagValues|tagKeys")
};

/// Bindings are made and listed at a shorter path than that of their names.
pub static TAG_BINDINGS: Kind = Kind {
    methods: &[
        Method::collection(Verb::POST, create).needs(""),
        Method::collection(Verb::GET, list).needs(""),
        Method::on_collection(Verb::GET, "/", list).needs(""),
    ],
    ..Kind::new(&API, "TagBinding", "tagBindings")
};

/// The name under which the cloud knows a resource, and whether it holds it. Tags also go on
/// resources of APIs that it does not serve, so one that it lacks is not refused.
fn locate(tx: &Tx, parent: &str) -> Result<(String, bool)> {
    if !parent.starts_with("//") {
        return Err(Refusal::parameter("parent", parent, "Must be a full resource name."));
    }
    if let Some(name) = parent.strip_prefix(&API.full_name("")) {
        let collections = ["projects", "folders", "organizations"];
        return Ok((named::container(tx, "parent", name, &collections)?.name, true));
    }
    let name = services::by_project_id(tx, &parent.replace("/projects/_/buckets/", "/b/"))?;
    match tx.peek(&name)?.is_some() {
        true => Ok((tx.find(&name)?.map_or(name, |found| found.name), true)),
        false => Ok((name, false)),
    }
}

fn create(tx: &Tx, call: &Call) -> Result<Value> {
    let input = call.read(tx, "TagBinding", &[])?;
    let value = match (input["tagValue"].as_str(), input["tagValueNamespacedName"].as_str()) {
        (Some(value), None) | (None, Some(value)) => value,
        _ => return Err(Refusal::invalid("Set one of tagValue and tagValueNamespacedName.")),
    };
    (API.answer)(tx, call, Change::Created, bind(tx, text(&input["parent"]), value)?)
}

fn bind(tx: &Tx, parent: &str, value: &str) -> Result<Record> {
    let (resource, is_known) = locate(tx, parent)?;
    let (tag, mut body) = match tags::find(tx, &TAG_VALUE, value)? {
        Some(Record { name, body, .. }) => {
            let (id, namespaced, key) = (&body["name"], &body["namespacedName"], &body["parent"]);
            (name, json!({"tagValue": id, "tagValueNamespacedName": namespaced, KEY: key}))
        }
        None => {
            let key = dynamic_key(tx, value)?.ok_or_else(|| (TAG_VALUE.missing)(value))?;
            (key.name, json!({"tagValueNamespacedName": value, KEY: key.body["name"]}))
        }
    };
    callers::require(tx, "resourcemanager.tagValueBindings.create", &tag)?;
    let key = text(&body[KEY]);
    if tx.peek(&format!("{resource}/{key}"))?.is_some() {
        let why = format!("A value of {key} is attached to {parent} already.");
        return Err(Refusal::already_exists(why));
    }
    let name = format!("tagBindings/{}/{}", parent.replace('/', "%2F"), relative(&tag));
    (body["name"], body["parent"]) = (name.as_str().into(), parent.into());
    body[RESOURCE] = resource.as_str().into();
    resource::put(tx, &TAG_BINDING, &API.full_name(&name), is_known.then_some(&resource), body)
}

/// The key that takes the value with this namespaced name by a pattern.
fn dynamic_key(tx: &Tx, value: &str) -> Result<Option<Record>> {
    let Some((key, short_name)) = value.rsplit_once('/') else { return Ok(None) };
    Ok(tags::find(tx, &TAG_KEY, key)?.filter(|key| {
        let pattern = key.body["allowedValuesRegex"].as_str().map(regex::Regex::new);
        pattern.is_some_and(|pattern| pattern.is_ok_and(|pattern| pattern.is_match(short_name)))
    }))
}

/// Attaches the `tags` of a request to the new project or folder with the full name `container`.
pub fn bind_all(tx: &Tx, container: &str, tags: &Value) -> Result<()> {
    // A load may come before that of its tags.
    for (key, value) in entries(tags).filter(|_| !tx.is_loading()) {
        let value = match text(value) {
            short_name if !short_name.contains('/') => {
                let key = tags::require(tx, &TAG_KEY, key)?.body;
                format!("{}/{short_name}", text(&key["namespacedName"]))
            }
            name => name.to_owned(),
        };
        bind(tx, container, &value)?;
    }
    Ok(())
}

/// Detaches the tags of a project or folder that is deleted.
pub fn unbind_all(tx: &Tx, container: &str) -> Result<()> {
    for binding in tx.referring(container, &TAG_BINDING.full_name())? {
        tx.delete(&binding.name)?;
    }
    Ok(())
}

fn list(tx: &Tx, call: &Call) -> Result<Value> {
    let (resource, _) = locate(tx, call.required("parent")?)?;
    let bindings = tx.referring(&resource, &TAG_BINDING.full_name())?;
    let bindings: Vec<_> = bindings.into_iter().map(|b| call.show(tx, b)).collect::<Result<_>>()?;
    listing::computed(call, bindings.into_iter())
}
