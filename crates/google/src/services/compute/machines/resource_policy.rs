//! `google_compute_resource_policy`.

use serde_json::{Value as Json, json};
use terrane_value::Value;

use super::{COMPUTE, changes};
use crate::attributes::Attributes;
use crate::error::Result;
use crate::names::Pattern;
use crate::runtime::{Context, Declaration, Field, Rest, Step, field, provider_location};

pub const POLICY: Pattern = Pattern("projects/{project}/regions/{region}/resourcePolicies/{name}");

const SNAPSHOTS: &str = "snapshot_schedule_policy";
const PLACEMENT: &str = "group_placement_policy";
const HOURS: &str = "instance_schedule_policy";

pub fn resource_policy() -> Declaration {
    Declaration::resource(Rest::at(&COMPUTE, POLICY).update(Step::custom(update)))
        .fields([
            // Google cannot rename a policy.
            field("name").replaces(),
            field(SNAPSHOTS).fields([
                schedule(),
                field("retention_policy.on_source_disk_delete")
                    .default_to("KEEP_AUTO_SNAPSHOTS")
                    .one_of(&["KEEP_AUTO_SNAPSHOTS", "APPLY_RETENTION_POLICY"]),
                field("snapshot_properties")
                    .at_least_one_of(&["guest_flush", "labels", "storage_locations"])
                    .fields([
                        field("storage_locations").at_most(1),
                        field("guest_flush").send_empty(),
                    ]),
            ]),
            field(PLACEMENT).conflicts(&[SNAPSHOTS]).fields([
                field("collocation").one_of(&["COLLOCATED"]),
                field("gpu_topology").replaces(),
            ]),
            field(HOURS)
                .conflicts(&[SNAPSHOTS, PLACEMENT])
                .at_least_one_of(&["vm_start_schedule", "vm_stop_schedule"]),
            field("disk_consistency_group_policy")
                .conflicts(&[SNAPSHOTS, PLACEMENT, HOURS])
                .encode(|policy, _| if policy["enabled"] == true { json!({}) } else { Json::Null })
                .decode(|policy, _| {
                    policy.as_object().map_or(Json::Null, |_| json!({"enabled": true}))
                })
                .fields([field("enabled").replaces()]),
            field("workload_policy").fields([
                field("type").replaces().one_of(&["HIGH_AVAILABILITY", "HIGH_THROUGHPUT"]),
                field("accelerator_topology").replaces().conflicts(&["max_topology_distance"]),
                field("max_topology_distance").replaces().one_of(&["BLOCK", "CLUSTER", "SUBBLOCK"]),
            ]),
        ])
        .adjust(provider_location)
}

fn schedule() -> Field {
    let on_the_hour = |time: Field| {
        time.matching("([01]?[0-9]|2[0-3]):00", "a full hour such as 04:00")
            .compare_as(|time| format!("{time:0>5}"))
    };
    const DAYS: &[&str] =
        &["MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY", "SATURDAY", "SUNDAY"];
    field("schedule")
        .exactly_one_of(&["daily_schedule", "hourly_schedule", "weekly_schedule"])
        .each(&["daily_schedule.start_time", "hourly_schedule.start_time"], on_the_hour)
        .each(&["weekly_schedule.day_of_weeks.day"], |day| day.one_of(DAYS))
}

fn update(rest: &Rest, context: &Context, prior: &Value, planned: &Value) -> Result<()> {
    let mut body = changes(rest, context, prior, planned)?;
    body["name"] = planned.text("name").into();
    COMPUTE.finish(&context.client, context.client.patch(&rest.url(planned)?, &body)?)
}
