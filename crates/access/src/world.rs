//! Where the objects come from.

use serde_json::Value;

/// An object as its API gives it.
#[derive(Clone, Debug)]
pub struct Object {
    /// The full resource name, by project id. An allow policy is named after its resource, with
    /// `/iamPolicy` appended.
    pub name: String,
    pub body: Value,
}

pub trait World {
    /// The object with this full name. A project is also found by its number, and a service
    /// account under `projects/-`.
    fn object(&self, name: &str) -> Option<Object>;

    /// The objects directly in a collection, given by its full name.
    fn members(&self, collection: &str) -> Vec<Object>;

    /// The tag bindings that are attached to the resource with this full name itself.
    fn tag_bindings(&self, resource: &str) -> Vec<Object>;

    /// Whether the object with this full name only stands in for one of which nothing is known.
    fn is_assumed(&self, _name: &str) -> bool {
        false
    }

    /// Whether an organisation policy prevents public access in the project with this id.
    fn prevents_public_access(&self, _project: &str) -> bool {
        false
    }
}

pub(crate) const RESOURCE_MANAGER: &str = "//cloudresourcemanager.googleapis.com";

/// The host and the path of a full name.
pub(crate) fn split(name: &str) -> (&str, &str) {
    let name = name.trim_start_matches('/');
    name.split_once('/').unwrap_or((name, ""))
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn texts(value: &Value) -> impl Iterator<Item = &str> {
    items(value).iter().map(text)
}
