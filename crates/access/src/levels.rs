//! Access levels. A question tells who calls, but not from what address, region or device.

use serde_json::Value;

use crate::Verdict;
use crate::target::Target;
use crate::world::{items, texts};

/// Google refuses cycles among levels, but a world need not.
const MAX_DEPTH: usize = 8;
const UNTOLD: [&str; 4] = ["ipSubnetworks", "vpcNetworkSources", "regions", "devicePolicy"];

/// Whether the caller meets the level with this relative name.
pub(crate) fn meets(target: &Target, level: &str) -> Verdict {
    meets_within(target, level, MAX_DEPTH)
}

fn meets_within(target: &Target, level: &str, depth: usize) -> Verdict {
    let level = target.world.object(&format!("//accesscontextmanager.googleapis.com/{level}"));
    let Some(basic) = level.as_ref().and_then(|level| level.body.get("basic")) else {
        return Verdict::Unknown;
    };
    let Some(depth) = depth.checked_sub(1) else { return Verdict::Unknown };
    let conditions = items(&basic["conditions"]).iter().map(|c| satisfies(target, c, depth));
    if basic["combiningFunction"] == "OR" {
        Verdict::any(conditions)
    } else {
        Verdict::all(conditions)
    }
}

fn satisfies(target: &Target, condition: &Value, depth: usize) -> Verdict {
    let is_set = |field: &str| condition[field].is_object() || !items(&condition[field]).is_empty();
    let required = texts(&condition["requiredAccessLevels"]);
    let verdict = Verdict::all(
        (required.map(|level| meets_within(target, level, depth)))
            .chain(is_set("members").then(|| target.principal.is_in_any(&condition["members"])))
            .chain(UNTOLD.into_iter().any(is_set).then_some(Verdict::Unknown)),
    );
    if condition["negate"] == true { !verdict } else { verdict }
}
