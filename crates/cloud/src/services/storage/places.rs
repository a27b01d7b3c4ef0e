//! Where a bucket lies, and which endpoints reach it.

use http::{Method as Verb, Request};

use super::{invalid, peek_bucket};
use crate::fields::{items, or_default, text, unset};
use crate::guards::org_policy;
use crate::kind::Draft;
use crate::refusal::Result;
use crate::router;
use crate::services::locations::Region;
use crate::store::View;

const MULTI_REGIONS: [&str; 3] = ["ASIA", "EU", "US"];
const DUAL_REGIONS: [&str; 6] = ["ASIA1", "EUR4", "EUR5", "EUR7", "EUR8", "NAM4"];
/// These serve only for a pair of regions that the client chooses.
const COUNTRIES: [&str; 4] = ["AU", "CA", "DE", "IN"];

/// Settles the location of a new bucket.
pub fn settle(view: &View, bucket: &mut Draft) -> Result<()> {
    let location = text(&bucket.body["location"]).to_uppercase();
    bucket.body["location"] = location.as_str().into();
    let chosen = items(&bucket.body["customPlacementConfig"]["dataLocations"]).iter();
    let chosen: Vec<_> = chosen.map(|place| text(place).to_lowercase()).collect();
    let is_region = |place: &str| Region::named(&place.to_lowercase()).is_some();
    let is_wide = MULTI_REGIONS.contains(&&*location);
    let sort = match &chosen[..] {
        [] if is_wide => "multi-region",
        [] if DUAL_REGIONS.contains(&&*location) => "dual-region",
        [] if is_region(&location) => "region",
        [] => return invalid("The specified location constraint is not valid."),
        [zone] if Region::of_zone(zone).is_some() => "zone",
        [a, b] if is_region(a) && is_region(b) && (is_wide || COUNTRIES.contains(&&*location)) => {
            "dual-region"
        }
        _ => return invalid("A custom placement is two regions of the bucket's multi-region."),
    };
    bucket.body["locationType"] = sort.into();
    if chosen.is_empty() {
        unset(&mut bucket.body, "customPlacementConfig");
        return org_policy::require_location(view, bucket.project, &location.to_lowercase());
    }
    let spelled = chosen.iter().map(|place| place.to_uppercase());
    bucket.body["customPlacementConfig"]["dataLocations"] = spelled.collect();
    chosen.iter().try_for_each(|place| org_policy::require_location(view, bucket.project, place))
}

/// Checks what depends on the type of the location.
pub fn check_redundancy(bucket: &mut Draft) -> Result<()> {
    let body = &mut bucket.body;
    match (text(&body["locationType"]), text(&body["storageClass"]), text(&body["rpo"])) {
        ("region", "MULTI_REGIONAL", _) | ("multi-region" | "dual-region", "REGIONAL", _) => {
            return invalid(
                "The combination of locationConstraint and storageClass you provided is not \
                 supported for your project.",
            );
        }
        ("region" | "multi-region", _, "ASYNC_TURBO") => {
            return invalid("ASYNC_TURBO replication needs a dual-region bucket.");
        }
        ("multi-region" | "dual-region", ..) => or_default(&mut body["rpo"], "DEFAULT"),
        _ => drop(unset(body, "rpo")),
    }
    Ok(())
}

/// A regional endpoint neither creates nor serves a bucket that lies elsewhere.
pub fn check_endpoint(view: &View, request: &Request<Vec<u8>>) -> Result<()> {
    let Some(region) = router::endpoint_region(request.uri()) else { return Ok(()) };
    let path = request.uri().path();
    let name = match path.split_once("/storage/v1/") {
        Some((_, rest)) => rest.strip_prefix("b/").unwrap_or_default(),
        None => path.trim_start_matches('/'),
    };
    let bucket = match peek_bucket(view, name.split('/').next().unwrap_or_default())? {
        Some(bucket) => bucket.body,
        None if request.method() == Verb::POST && path == "/storage/v1/b" => {
            router::parse_body(request.body())?
        }
        None => return Ok(()),
    };
    match bucket["location"].as_str().unwrap_or("US") {
        location if location.eq_ignore_ascii_case(region) => Ok(()),
        location => {
            invalid(format!("The endpoint for {region} cannot be used for a bucket in {location}."))
        }
    }
}
