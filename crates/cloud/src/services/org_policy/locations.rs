//! The values and value groups of `gcp.resourceLocations`.

use crate::services::locations::Region;

/// The regions and multi-regions of each group. A name that ends in a dash stands for all that
/// start with it.
const GROUPS: &[(&str, &str)] = &[
    ("africa", "africa-"),
    ("asia", "asia asia1 asia- me- in il"),
    ("australia", "australia- au"),
    ("brazil", "southamerica-east1"),
    ("canada", "northamerica-northeast1 northamerica-northeast2 ca"),
    ("de", "europe-west3 europe-west10 de"),
    (
        "eu",
        "eu eur3 eur4 eur8 europe-central2 europe-north1 europe-north2 europe-southwest1 \
         europe-west1 europe-west3 europe-west4 europe-west8 europe-west9 europe-west10 \
         europe-west12 de it",
    ),
    ("europe", "eu europe eur3 eur4 eur5 eur6 eur7 eur8 europe- de it"),
    ("in", "asia-south1 asia-south2 in"),
    ("it", "europe-west8 europe-west12 it"),
    ("jp", "asia-northeast1 asia-northeast2 asia1"),
    ("me", "me-"),
    ("northamerica", "northamerica- ca us us- nam"),
    ("southamerica", "southamerica-"),
    ("us", "us us- nam"),
];

/// Whether an entry of a policy covers a location, unless it names a group that is not known.
/// Both are in lower case.
pub fn covers(entry: &str, location: &str) -> Option<bool> {
    let region = Region::of_zone(location).map_or(location, |region| region.name);
    let Some(group) = entry.strip_prefix("in:") else {
        return Some(entry == location || entry == region);
    };
    let group = group.strip_suffix("-locations")?;
    if Region::named(group).is_some() {
        return Some(group == region);
    }
    let (_, members) = GROUPS.iter().find(|(name, _)| *name == group)?;
    Some(members.split_whitespace().any(|member| match member {
        // The multi-regions `nam3`, `nam4` and so on lie in the United States.
        "nam" => region.strip_prefix(member).is_some_and(crate::names::is_number),
        _ if member.ends_with('-') => region.starts_with(member),
        _ => member == region,
    }))
}
