//! `google_compute_autoscaler` and `google_compute_region_autoscaler`.

use terrane_value::Value;

use super::json::{keyed, listed};
use super::manager::{MANAGER, REGION_MANAGER};
use super::{COMPUTE, Spread, request};
use crate::attributes::Attributes;
use crate::error::Result;
use crate::names::{Pattern, escape};
use crate::runtime::{Context, Declaration, Field, Rest, Step, field, link, provider_location};
use crate::services::compute::name;

pub fn autoscaler(spread: Spread) -> Declaration {
    let at = spread.pick(
        Pattern("projects/{project}/zones/{zone}/autoscalers/{name}"),
        Pattern("projects/{project}/regions/{region}/autoscalers/{name}"),
    );
    let filter = field("autoscaling_policy.metric.filter");
    Declaration::resource(Rest::at(&COMPUTE, at).update(Step::custom(update)))
        .fields([
            name(),
            link("target", spread.pick(MANAGER, REGION_MANAGER)),
            policy(),
            if spread == Spread::Zonal {
                filter.default_to("resource.type = gce_instance")
            } else {
                filter
            },
        ])
        .adjust(provider_location)
}

fn policy() -> Field {
    let target = || field("target").wire("utilizationTarget");
    field("autoscaling_policy").fields([
        field("min_replicas").wire("minNumReplicas").send_empty(),
        field("max_replicas").wire("maxNumReplicas").send_empty(),
        field("cooldown_period").wire("coolDownPeriodSec").default_to(60),
        field("stabilization_period").wire("stabilizationPeriodSec"),
        field("mode").default_to("ON"),
        field("cpu_utilization")
            .server_default()
            .fields([target(), field("predictive_method").default_when_absent("NONE")]),
        field("load_balancing_utilization").fields([target()]),
        field("metric").wire("customMetricUtilizations").fields([
            field("name").wire("metric"),
            target(),
            field("type").wire("utilizationTargetType").one_of(&[
                "GAUGE",
                "DELTA_PER_SECOND",
                "DELTA_PER_MINUTE",
            ]),
        ]),
        field("scale_in_control")
            .at_least_one_of(&["max_scaled_in_replicas", "time_window_sec"])
            .fields([field("max_scaled_in_replicas").at_least_one_of(&["fixed", "percent"])]),
        field("scaling_schedules")
            .encode(|schedules, _| keyed(schedules, "name"))
            .decode(|schedules, _| listed(schedules, "name"))
            .fields([
                field("min_required_replicas").send_empty(),
                field("disabled").default_to(false),
                field("time_zone").default_to("UTC"),
            ]),
    ])
}

/// Google takes the update at the collection.
fn update(rest: &Rest, context: &Context, _: &Value, planned: &Value) -> Result<()> {
    let url =
        format!("{}?autoscaler={}", rest.collection_url(planned)?, escape(planned.text("name")));
    COMPUTE.finish(&context.client, context.client.put(&url, &request(rest, context, planned)?)?)
}
