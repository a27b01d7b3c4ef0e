//! Placeholders that the cloud accepted, where a real value could change an answer.

use std::collections::HashMap;

use serde_json::Value;
use terrane_access::Estate;

use crate::json::text;

/// What the invented results of a provider that does not run start with.
pub const PLACEHOLDER: &str = "placeholder-";
/// What a policy of unknown reach bears on.
pub const ANY_PACKET: &str = "any packet";
pub const ANY_CALL: &str = "any call";

/// The fields that decide, by kind.
const DECIDING: [(&str, &[&str]); 9] = [
    (
        "compute.googleapis.com/Firewall",
        &["/sourceTags", "/targetTags", "/sourceServiceAccounts", "/targetServiceAccounts"],
    ),
    ("compute.googleapis.com/FirewallPolicy", &["/rules"]),
    ("compute.googleapis.com/Instance", &["/tags", "/serviceAccounts"]),
    (
        "compute.googleapis.com/InstanceTemplate",
        &["/properties/tags", "/properties/serviceAccounts"],
    ),
    ("compute.googleapis.com/Route", &["/tags"]),
    ("accesscontextmanager.googleapis.com/AccessLevel", &["/basic"]),
    ("accesscontextmanager.googleapis.com/ServicePerimeter", &["/status"]),
    ("iam.googleapis.com/GoogleIamV2Policy", &["/rules"]),
    ("iam.googleapis.com/Policy", &["/bindings"]),
];

/// By what each bears on, the objects that hold a placeholder, and the assumed firewall policies.
pub fn find(estate: &Estate) -> HashMap<String, String> {
    let mut found = HashMap::new();
    for (kind, fields) in DECIDING {
        for object in estate.all(kind) {
            let (name, is_policy) = (&*object.name, kind.ends_with("/FirewallPolicy"));
            if fields.iter().filter_map(|it| object.body.pointer(it)).any(holds_placeholder)
                || is_policy && estate.assumed.contains(name)
            {
                let network = estate.linked(text(&object.body["network"])).map(|it| &*it.name);
                let subject = match network.or(name.strip_suffix("/iamPolicy")) {
                    Some(subject) => subject,
                    None if is_policy => ANY_PACKET,
                    None if kind.starts_with("compute.") => name,
                    None => ANY_CALL,
                };
                found.insert(subject.to_owned(), name.to_owned());
            }
        }
    }
    found
}

fn holds_placeholder(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains(PLACEHOLDER),
        Value::Array(items) => items.iter().any(holds_placeholder),
        Value::Object(fields) => fields.values().any(holds_placeholder),
        _ => false,
    }
}
