//! Compute Engine, v1 and beta. Objects are stored with the links of v1.

mod firewalls;
mod networks;
mod operations;
mod places;
mod projects;
mod routes;
mod subnetworks;

use serde_json::Value;

use crate::kind::{Api, Draft, Kind, Paging, collection_of, is_label, relative, text};
use crate::refusal::{Envelope, Refusal};
use crate::schema::{Field, Type, field};
use crate::store::{Index, View};

const V1: &str = "https://www.googleapis.com/compute/v1/";
const BETA: &str = "https://www.googleapis.com/compute/beta/";

pub static API: Api = Api {
    roots: &["compute/v1", "compute/beta"],
    envelope: Envelope::Errors,
    ignores_unknown_fields: true,
    link_prefix: V1,
    paging: Paging {
        size_parameter: "maxResults",
        shape: |call, page| {
            page["kind"] = format!("{}List", wire_kind(call.kind)).into();
            page["id"] = relative(&call.collection).into();
            page["selfLink"] = API.link(&call.collection).into();
        },
        ..Paging::sized(500, 500)
    },
    prepare: projects::prepare,
    stamp,
    answer: operations::start,
    convert: |root, body| {
        if root == "compute/beta" {
            to_beta(body);
        }
    },
    ..Api::new("compute.googleapis.com", KINDS)
};

static KINDS: &[&Kind] = &[
    &firewalls::FIREWALL,
    &networks::NETWORK,
    &operations::GLOBAL,
    &operations::REGIONAL,
    &places::REGION,
    &places::ZONE,
    &projects::PROJECT,
    &routes::ROUTE,
    &subnetworks::SUBNETWORK,
];

/// What every kind of Compute starts from.
const fn kind(name: &'static str, path: &'static str) -> Kind {
    Kind {
        index: index_id,
        missing: |name| Refusal::not_found(format!("The resource '{name}' was not found")),
        duplicate: |name| Refusal::already_exists(format!("The resource '{name}' already exists")),
        ..Kind::new(&API, name, path)
    }
}

const LABEL: Type = Type::Checked(|name| {
    let why = "Must be a match of regex '(?:[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?)'";
    is_label(name).then_some(()).ok_or(why)
});
const NAME: Field = field("name", LABEL).required().fixed();
const DESCRIPTION: Field = field(
    "description",
    Type::Checked(|s| (s.chars().count() <= 2048).then_some(()).ok_or("At most 2048 characters.")),
);

/// `compute#firewall` for the kind `Firewall`.
fn wire_kind(kind: &Kind) -> String {
    let (initial, rest) = kind.name.split_at(1);
    format!("compute#{}{rest}", initial.to_lowercase())
}

/// Clients read ids into signed integers.
fn new_id(view: &View) -> String {
    (view.next_id() & (u64::MAX >> 1)).to_string()
}

/// Compute gives times in milliseconds and with an offset.
fn timestamp(view: &View) -> String {
    format!("{:.3}", view.now().display_with_offset(jiff::tz::Offset::UTC))
}

fn stamp(view: &View, draft: &mut Draft) {
    draft.body["kind"] = wire_kind(draft.kind).into();
    draft.body["id"] = new_id(view).into();
    draft.body["creationTimestamp"] = timestamp(view).into();
    draft.body["selfLink"] = API.link(draft.name).into();
    if let Some(region) = region_link(draft.name) {
        draft.body["region"] = region.into();
    }
}

/// The link to the region of a regional object.
fn region_link(name: &str) -> Option<String> {
    let scope = collection_of(collection_of(name));
    (relative(scope).split('/').nth(2) == Some("regions")).then(|| API.link(scope))
}

/// An object's id may stand for its name.
fn index_id(name: &str, body: &Value, index: &mut Index) {
    index.aliases.push(format!("{}/{}", collection_of(name), text(&body["id"])));
}

fn to_beta(value: &mut Value) {
    match value {
        Value::String(link) if link.starts_with(V1) => link.replace_range(..V1.len(), BETA),
        Value::Array(items) => items.iter_mut().for_each(to_beta),
        Value::Object(fields) => (fields.iter_mut())
            .filter(|(name, _)| *name != DESCRIPTION.name)
            .for_each(|(_, value)| to_beta(value)),
        _ => {}
    }
}
