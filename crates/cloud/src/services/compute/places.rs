//! Regions and zones, which are computed from the table of locations.

use http::Method as Verb;
use serde_json::{Value, json};

use super::{V1, kind, wire_kind};
use crate::call::Call;
use crate::kind::{Kind, Method};
use crate::listing;
use crate::names::{last_segment, relative, stable_hash};
use crate::refusal::Result;
use crate::services::locations::{REGIONS, Region};

pub static REGION: Kind = Kind {
    methods: &[
        Method::object(Verb::GET, "", |_, call| {
            found(call, Region::named(&call.id).map(|named| region(call, named)))
        }),
        Method::collection(Verb::GET, |_, call| {
            listing::computed(call, REGIONS.iter().map(|each| region(call, each)))
        }),
    ],
    ..kind("Region", "projects/*/regions")
};

pub static ZONE: Kind = Kind {
    methods: &[
        Method::object(Verb::GET, "", |_, call| {
            found(call, Region::of_zone(&call.id).map(|region| zone(call, region, &call.id)))
        }),
        Method::collection(Verb::GET, |_, call| {
            let zones = REGIONS.iter().flat_map(|r| r.zones().map(move |z| zone(call, r, &z)));
            listing::computed(call, zones)
        }),
    ],
    ..kind("Zone", "projects/*/zones")
};

fn found(call: &Call, place: Option<Value>) -> Result<Value> {
    place.ok_or_else(|| (call.kind.missing)(relative(&call.name())))
}

fn link(call: &Call, collection: &str, name: &str) -> String {
    format!("{V1}projects/{}/{collection}/{name}", call.project.id)
}

fn place(call: &Call, name: &str) -> Value {
    json!({
        "kind": wire_kind(call.kind),
        "id": (stable_hash(name) >> 32).to_string(),
        "creationTimestamp": "1969-12-31T16:00:00.000-08:00",
        "name": name,
        "description": name,
        "status": "UP",
        "selfLink": link(call, last_segment(call.kind.path), name),
    })
}

fn region(call: &Call, region: &Region) -> Value {
    let mut body = place(call, region.name);
    body["zones"] = region.zones().map(|zone| link(call, "zones", &zone)).collect();
    body
}

fn zone(call: &Call, region: &Region, name: &str) -> Value {
    let mut body = place(call, name);
    body["region"] = link(call, "regions", region.name).into();
    body
}
