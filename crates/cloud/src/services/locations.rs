//! Google's public regions and zones.

use crate::refusal::{Refusal, Result};

pub struct Region {
    pub name: &'static str,
    zone_letters: &'static str,
    /// The subnetwork of an auto mode network is `10.OCTET.0.0/20` here.
    pub auto_mode_octet: u8,
}

const fn region(name: &'static str, zone_letters: &'static str, auto_mode_octet: u8) -> Region {
    Region { name, zone_letters, auto_mode_octet }
}

/// In order of name.
pub static REGIONS: &[Region] = &[
    region("africa-south1", "abc", 218),
    region("asia-east1", "abc", 140),
    region("asia-east2", "abc", 170),
    region("asia-northeast1", "abc", 146),
    region("asia-northeast2", "abc", 174),
    region("asia-northeast3", "abc", 178),
    region("asia-south1", "abc", 160),
    region("asia-south2", "abc", 190),
    region("asia-southeast1", "abc", 148),
    region("asia-southeast2", "abc", 184),
    region("asia-southeast3", "abc", 232),
    region("australia-southeast1", "abc", 152),
    region("australia-southeast2", "abc", 192),
    region("europe-central2", "abc", 186),
    region("europe-north1", "abc", 166),
    region("europe-north2", "abc", 226),
    region("europe-southwest1", "abc", 204),
    region("europe-west1", "bcd", 132),
    region("europe-west10", "abc", 214),
    region("europe-west12", "abc", 210),
    region("europe-west2", "abc", 154),
    region("europe-west3", "abc", 156),
    region("europe-west4", "abc", 164),
    region("europe-west6", "abc", 172),
    region("europe-west8", "abc", 198),
    region("europe-west9", "abc", 200),
    region("me-central1", "abc", 212),
    region("me-central2", "abc", 216),
    region("me-west1", "abc", 208),
    region("northamerica-northeast1", "abc", 162),
    region("northamerica-northeast2", "abc", 188),
    region("northamerica-south1", "abc", 224),
    region("southamerica-east1", "abc", 158),
    region("southamerica-west1", "abc", 194),
    region("us-central1", "abcf", 128),
    region("us-east1", "bcd", 142),
    region("us-east4", "abc", 150),
    region("us-east5", "abc", 202),
    region("us-south1", "abc", 206),
    region("us-west1", "abc", 138),
    region("us-west2", "abc", 168),
    region("us-west3", "abc", 180),
    region("us-west4", "abc", 182),
];

impl Region {
    pub fn named(name: &str) -> Option<&'static Self> {
        REGIONS.iter().find(|region| region.name == name)
    }

    pub fn of_zone(zone: &str) -> Option<&'static Self> {
        Self::named(zone.rsplit_once('-')?.0).filter(|region| region.zones().any(|z| z == zone))
    }

    pub fn zones(&self) -> impl Iterator<Item = String> {
        self.zone_letters.chars().map(|letter| format!("{}-{letter}", self.name))
    }
}

/// Refuses a collection that lies in an unknown region or zone.
pub fn check_locations(collection: &[String]) -> Result<()> {
    match collection {
        [_, _, scope, region, ..] if scope == "regions" && Region::named(region).is_none() => {
            Err(Refusal::parameter("region", region, "Unknown region."))
        }
        [_, _, scope, zone, ..] if scope == "zones" && Region::of_zone(zone).is_none() => {
            Err(Refusal::parameter("zone", zone, "Unknown zone."))
        }
        _ => Ok(()),
    }
}
