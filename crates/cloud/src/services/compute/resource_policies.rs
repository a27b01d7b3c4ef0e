//! Resource policies: schedules and placements for disks and machines.

use http::Method as Verb;
use serde_json::Value;

use super::{API, DESCRIPTION, NAME, kind, region_of};
use crate::call::Call;
use crate::fields::{int, items, or_default, push, text, unset};
use crate::kind::{Draft, Kind, Method};
use crate::listing::LIST;
use crate::refusal::{Refusal, Result};
use crate::resource::{self, CREATE, DELETE, GET, MERGE_PATCH};
use crate::schema::Type::{AnyLink, List};
use crate::schema::{Field, UNLIMITED, field};
use crate::store::{Tx, View};

pub static RESOURCE_POLICY: Kind = Kind {
    fields: &[NAME, DESCRIPTION],
    methods: &[CREATE, GET, LIST, MERGE_PATCH, DELETE],
    rules,
    ..kind("ResourcePolicy", "projects/*/regions/*/resourcePolicies")
};

const FIELD: &str = "resourcePolicies";
/// The field and the methods of the kinds that policies attach to.
pub static POLICIES: Field =
    field(FIELD, List(&AnyLink(&[&RESOURCE_POLICY]), UNLIMITED)).needs("use");
pub const ADD_POLICIES: Method =
    Method::object(Verb::POST, "/addResourcePolicies", |tx, call| attach(tx, call, true));
pub const REMOVE_POLICIES: Method =
    Method::object(Verb::POST, "/removeResourcePolicies", |tx, call| attach(tx, call, false));

pub const FOR_DISKS: &[&str] = &["snapshotSchedulePolicy", "diskConsistencyGroupPolicy"];
pub const FOR_INSTANCES: &[&str] =
    &["instanceSchedulePolicy", "groupPlacementPolicy", "workloadPolicy"];

fn rules(_: &View, draft: &mut Draft) -> Result<()> {
    draft.body["status"] = "READY".into();
    if FOR_DISKS.iter().chain(FOR_INSTANCES).filter(|policy| draft.has(policy)).count() > 1 {
        return Err(
            Refusal::invalid("A resource policy holds one kind of policy.").reason("invalid")
        );
    }
    let Some(policy) = draft.body.get_mut("snapshotSchedulePolicy") else { return Ok(()) };
    if let Some(retention) = policy.get_mut("retentionPolicy") {
        or_default(&mut retention["onSourceDiskDelete"], "KEEP_AUTO_SNAPSHOTS");
    }
    let schedule = &policy["schedule"];
    let cycles = [&schedule["hourlySchedule"], &schedule["dailySchedule"]];
    for cycle in cycles.into_iter().chain(items(&schedule["weeklySchedule"]["dayOfWeeks"])) {
        let hour = text(&cycle["startTime"]).strip_suffix(":00").and_then(|hour| hour.parse().ok());
        if !cycle.is_null() && !matches!(hour, Some(0..24_u8)) {
            let path = "snapshotSchedulePolicy.schedule";
            return Err(Refusal::field(path, &cycle["startTime"], "It must start on the hour."));
        }
    }
    match &schedule["dailySchedule"]["daysInCycle"] {
        days if int(days).is_some_and(|days| days != 1) => {
            let path = "snapshotSchedulePolicy.schedule.dailySchedule.daysInCycle";
            Err(Refusal::field(path, days, "Must be 1."))
        }
        _ => Ok(()),
    }
}

/// Refuses attached policies that lie in another region, or are not of one of these `sorts`.
pub fn check_attached(view: &View, draft: &Draft, sorts: &[&str]) -> Result<()> {
    for link in items(&draft.body[FIELD]).iter().filter(|_| draft.changes(FIELD)) {
        let Some(policy) = view.find(&API.linked(link))? else { continue };
        if region_of(&policy.name) != region_of(draft.name) {
            return Err(Refusal::field(FIELD, link, "The policy must be in the same region."));
        }
        if sorts.iter().all(|sort| policy.body[sort].is_null()) {
            return Err(Refusal::field(
                FIELD,
                link,
                "The policy is not for this kind of resource.",
            ));
        }
    }
    Ok(())
}

fn attach(tx: &Tx, call: &Call, adds: bool) -> Result<Value> {
    static REQUEST: &[Field] = &[POLICIES];
    let request = call.read(tx, "DisksAddResourcePoliciesRequest", REQUEST)?;
    resource::change(tx, call, |body| {
        let old = unset(body, FIELD).unwrap_or_default();
        let given = items(&request[FIELD]);
        if let Some(link) = given.iter().find(|link| items(&old).contains(link) == adds) {
            let why = if adds { "It is already attached." } else { "It is not attached." };
            return Err(Refusal::field(FIELD, link, why));
        }
        let kept = items(&old).iter().filter(|link| !given.contains(link));
        kept.chain(given.iter().filter(|_| adds)).for_each(|l| push(&mut body[FIELD], l.clone()));
        Ok(())
    })
}
