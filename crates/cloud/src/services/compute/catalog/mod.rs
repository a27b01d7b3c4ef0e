//! What Google offers to every project: computed from tables, and never stored. Each entry is
//! offered in every zone, since what a zone has in stock changes from week to week.

pub mod accelerator_types;
pub mod disk_types;
pub mod machine_types;
pub mod public_images;

use serde_json::{Value, json};

use super::{API, wire_kind};
use crate::call::Call;
use crate::kind::Draft;
use crate::names::{collection_of, last_segment, relative, stable_hash};
use crate::refusal::{Refusal, Result};
use crate::{links, listing, update};

/// Gives the fields of the entry with a name, if there is one.
type Describe = fn(&str) -> Option<Value>;

fn entry(call: &Call, name: &str, describe: Describe) -> Option<Value> {
    let mut body = json!({
        "kind": wire_kind(call.kind),
        "id": (stable_hash(name) >> 32).to_string(),
        "creationTimestamp": "1969-12-31T16:00:00.000-08:00",
        "name": name,
        "selfLink": API.link(&format!("{}/{name}", call.collection)),
    });
    let scope = collection_of(&call.collection);
    match last_segment(collection_of(scope)) {
        "zones" => body["zone"] = last_segment(scope).into(),
        _ => body["region"] = API.link(scope).into(),
    }
    update::merge(&mut body, describe(name)?);
    Some(body)
}

fn get(call: &Call, describe: Describe) -> Result<Value> {
    entry(call, &call.id, describe).ok_or_else(|| (call.kind.missing)(relative(&call.name())))
}

fn list(call: &Call, names: impl Iterator<Item = String>, describe: Describe) -> Result<Value> {
    let mut names: Vec<_> = names.collect();
    names.sort();
    listing::computed(call, names.iter().filter_map(|name| entry(call, name, describe)))
}

/// The link to the entry of `collection` that `url` names in the draft's own zone or region.
pub fn link(draft: &Draft, collection: &str, url: &str, path: &str) -> Result<String> {
    let refuse = |why| Err(Refusal::field(path, &url.into(), why));
    let scope = collection_of(collection_of(draft.name));
    match links::relative_name(url, draft.project).split('/').collect::<Vec<_>>()[..] {
        ["projects", _, "zones" | "regions", place, named, name] if named == collection => {
            match place == last_segment(scope) {
                true => Ok(API.link(&format!("{scope}/{collection}/{name}"))),
                false => refuse("It must be in the same zone or region as the resource."),
            }
        }
        _ => refuse("The URL is malformed."),
    }
}
