//! Cloud KMS. Rings, keys and versions are never deleted, so their names stay taken.

mod autokey;
mod ciphers;
mod keys;
mod versions;

use crate::call::Call;
use crate::formats::is_word;
use crate::guards::org_policy;
use crate::kind::{Api, Kind, Paging};
use crate::listing::LIST;
use crate::long_running;
use crate::names::{is_number, relative};
use crate::policy::{GET_POLICY, SET_POLICY};
use crate::refusal::{Refusal, Result};
use crate::resource::{CREATE, GET};
use crate::services::locations::Region;

pub use keys::KEY;
pub use versions::{VERSION, primary};

pub static API: Api = Api {
    package: "google.cloud.kms",
    paging: Paging::sized(1000, 1000),
    stamp: |view, draft| {
        draft.body["name"] = relative(draft.name).into();
        draft.body["createTime"] = view.timestamp().into();
    },
    ..Api::new(
        "cloudkms.googleapis.com",
        &[&RING, &KEY, &VERSION, &autokey::CONFIG, &autokey::HANDLE, &OPERATION],
    )
};

static OPERATION: Kind = long_running::kind(&API, "projects/*/locations/*/operations");

static RING: Kind = Kind {
    methods: &[CREATE, GET, LIST, GET_POLICY, SET_POLICY],
    identify: |_, call| identify(call, "keyRingId"),
    rules: |view, ring| org_policy::require_location(view, ring.project, location(ring.name)),
    missing: |name| Refusal::not_found(format!("KeyRing {name} not found.")),
    duplicate: |name| Refusal::already_exists(format!("KeyRing {name} already exists.")),
    ..Kind::new(&API, "KeyRing", "projects/*/locations/*/keyRings")
};

const WIDE_LOCATIONS: [&str; 10] =
    ["global", "asia", "europe", "us", "au", "ca", "de", "in", "it", "nam-eur-asia1"];

/// The location in the full or relative name of a ring, key or version.
pub fn location(name: &str) -> &str {
    name.split_once("/locations/").and_then(|(_, rest)| rest.split('/').next()).unwrap_or_default()
}

fn is_location(place: &str) -> bool {
    let is_numbered = |stem: &&str| place.strip_prefix(stem).is_some_and(is_number);
    Region::named(place).is_some()
        || WIDE_LOCATIONS.contains(&place)
        || ["asia", "eur", "nam"].iter().any(is_numbered)
}

fn identify(call: &Call, parameter: &str) -> Result<String> {
    let place = location(&call.collection);
    if !is_location(place) {
        return Err(Refusal::not_found(format!(
            "The request concerns location '{place}' but was sent to location 'global'. \
             Either Cloud KMS is not available in '{place}' or the request was misrouted."
        )));
    }
    let id = call.parameter(parameter).unwrap_or_default();
    if !is_word(id, 63, "-_") {
        let why = format!("The {parameter} \"{id}\" must match [a-zA-Z0-9_-]{{1,63}}.");
        return Err(Refusal::invalid(why));
    }
    Ok(id.to_owned())
}
