//! The larger blocks of `google_container_cluster`.

use serde_json::Value as Json;
use terrane_value::Value;

use super::node_config::DISK_SIZES;
use super::{comes_or_goes, first, has_size, or_text, pool, present_if, take};
use crate::accounts::AccountForm;
use crate::attributes::Attributes;
use crate::error::elements;
use crate::runtime::{Field, check, field, link};
use crate::services::compute::SUBNETWORK;

const ADDONS: &[&str] = &[
    "cloudrun_config",
    "config_connector_config",
    "dns_cache_config",
    "gce_persistent_disk_csi_driver_config",
    "gcp_filestore_csi_driver_config",
    "gcs_fuse_csi_driver_config",
    "gke_backup_agent_config",
    "horizontal_pod_autoscaling",
    "http_load_balancing",
    "istio_config",
    "kalm_config",
    "lustre_csi_driver_config",
    "network_policy_config",
    "parallelstore_csi_driver_config",
    "pod_snapshot_config",
    "ray_operator_config",
    "slice_controller_config",
    "stateful_ha_config",
];

pub fn addons() -> Field {
    let ray = [
        "ray_operator_config.ray_cluster_logging_config",
        "ray_operator_config.ray_cluster_monitoring_config",
    ];
    field("addons_config")
        .server_default()
        .at_least_one_of(ADDONS)
        .fields([
            field("cloudrun_config")
                .wire("cloudRunConfig")
                .fields([field("load_balancer_type").decode(|of_type, _| {
                    present_if(of_type, of_type == "LOAD_BALANCER_TYPE_INTERNAL")
                })]),
            field("istio_config.auth")
                .same_if(|prior, new| prior.is_blank() && new.as_str() == Some("AUTH_NONE")),
            field("ray_operator_config").encode(first),
        ])
        .each(ADDONS, Field::server_default)
        .each(&ray, Field::server_default)
}

pub fn autoscaling() -> Field {
    const ROLLOUT: &str = "upgrade_settings.blue_green_settings.standard_rollout_policy";
    let defaults = field("auto_provisioning_defaults")
        .wire("autoprovisioningNodePoolDefaults")
        .server_default()
        .fields([
            field("boot_disk_kms_key").replaces(),
            field("disk_size").wire("diskSizeGb").default_to(100).check(check::whole(DISK_SIZES)),
            field("disk_type").default_to("pd-standard").one_of(&[
                "pd-standard",
                "pd-ssd",
                "pd-balanced",
                "hyperdisk-balanced",
            ]),
            field("image_type").default_to("COS_CONTAINERD").one_of(&[
                "COS_CONTAINERD",
                "COS",
                "UBUNTU_CONTAINERD",
                "UBUNTU",
            ]),
            field("management.upgrade_options").encode(first),
            field("min_cpu_platform").same_if(|prior, new| {
                [prior, new].iter().all(|cpu| cpu.is_blank() || cpu.as_str() == Some("automatic"))
            }),
            field("oauth_scopes").same_if(|prior, new| {
                let is_added = |scope: &Value| {
                    scope.as_str().is_some_and(|s| s.ends_with("/monitoring.write"))
                };
                let has = |list: &Value, scope| list.children().any(|other| other == scope);
                new.children().all(|scope| has(prior, scope))
                    && prior.children().all(|scope| has(new, scope) || is_added(scope))
            }),
            field("service_account").default_to("default").account(&[AccountForm::Email]),
            field("shielded_instance_config")
                .at_least_one_of(&["enable_integrity_monitoring", "enable_secure_boot"])
                .fields([
                    field("enable_integrity_monitoring").default_to(true),
                    field("enable_secure_boot").default_to(false),
                ]),
            field("upgrade_settings.strategy").one_of(&[
                "NODE_POOL_UPDATE_STRATEGY_UNSPECIFIED",
                "BLUE_GREEN",
                "SURGE",
            ]),
            field(ROLLOUT).exactly_one_of(&["batch_node_count", "batch_percentage"]).fields([
                field("batch_percentage").check(pool::fraction),
                field("batch_soak_duration").default_to("0s"),
            ]),
        ])
        .each(
            &["management", "upgrade_settings", "upgrade_settings.blue_green_settings", ROLLOUT],
            Field::server_default,
        );
    field("cluster_autoscaling").wire("autoscaling").server_default().fields([
        defaults,
        field("auto_provisioning_locations").wire("autoprovisioningLocations"),
        field("autoscaling_profile")
            .default_to("BALANCED")
            .one_of(&["BALANCED", "OPTIMIZE_UTILIZATION"]),
        field("default_compute_class_enabled").wire("defaultComputeClassConfig.enabled"),
        field("enabled").wire("enableNodeAutoprovisioning"),
        field("resource_limits")
            .server_default()
            .fields([field("maximum").check(check::whole(1..=i64::MAX))]),
    ])
}

pub fn ip_allocation_policy() -> Field {
    const NAMES: &[&str] = &["cluster_secondary_range_name", "services_secondary_range_name"];
    field("ip_allocation_policy")
        .server_default()
        .replaces_if(comes_or_goes)
        .decode(|json, _| present_if(json, json["useIpAliases"] == true))
        .fields([
            pool::overprovisioning(),
            field("additional_ip_ranges_config")
                .wire("additionalIpRangesConfigs")
                .fields([link("subnetwork", SUBNETWORK)]),
            field("additional_pod_ranges_config")
                .decode(|json, _| present_if(json, json["podRangeNames"].is_array())),
            field("stack_type").default_when_absent("IPV4"),
        ])
        .each(&["auto_ipam_config", "network_tier_config"], Field::server_default)
        .each(NAMES, Field::replaces)
        .each(&["cluster_ipv4_cidr_block", "services_ipv4_cidr_block"], |block| {
            block.replaces().conflicts(NAMES).same_if(has_size)
        })
}

pub fn maintenance_policy() -> Field {
    let time = |name: &str| {
        field(name).check(|time| {
            check::text(time, "a time such as 2030-01-01T00:00:00Z", |text| {
                text.parse::<jiff::Timestamp>().is_ok()
            })
        })
    };
    let daily =
        field("daily_maintenance_window").wire("window.dailyMaintenanceWindow").fields([field(
            "start_time",
        )
        .matching("([01]?[0-9]|2[0-3]):[0-5][0-9]", "a time of day such as 03:00")
        .compare_as(|time| format!("{time:0>5}"))]);
    let recurring = field("recurring_window").wire("window.recurringWindow").fields([
        time("start_time").wire("window.startTime"),
        time("end_time").wire("window.endTime"),
        field("recurrence").compare_as(|rule| {
            rule.replace("FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR,SA,SU", "FREQ=DAILY")
        }),
    ]);
    let exclusions = field("maintenance_exclusion")
        .wire("window.maintenanceExclusions")
        .encode(|list, _| elements(&list).iter().cloned().filter_map(by_name).collect())
        .decode(|map, _| map.as_object().into_iter().flatten().filter_map(with_name).collect())
        .fields([
            time("start_time"),
            time("end_time"),
            field("exclusion_options").wire("maintenanceExclusionOptions").fields([
                field("end_time_behavior").one_of(&["UNTIL_END_OF_SUPPORT"]),
                field("scope").decode(|scope, _| or_text(scope, "NO_UPGRADES")).one_of(&[
                    "NO_UPGRADES",
                    "NO_MINOR_UPGRADES",
                    "NO_MINOR_OR_NODE_UPGRADES",
                ]),
            ]),
        ]);
    field("maintenance_policy")
        .exactly_one_of(&["daily_maintenance_window", "recurring_window"])
        .decode(|json, _| {
            let windows = ["dailyMaintenanceWindow", "recurringWindow"];
            present_if(json, windows.iter().any(|name| json["window"][name].is_object()))
        })
        .fields([daily, recurring, exclusions])
}

/// An exclusion that lasts until the end of support has its end from Google.
fn without_implied_end(mut exclusion: Json) -> Json {
    if exclusion["maintenanceExclusionOptions"]["endTimeBehavior"].is_string() {
        take(&mut exclusion, "endTime");
    }
    exclusion
}

fn by_name(mut exclusion: Json) -> Option<(String, Json)> {
    let name = take(&mut exclusion, "exclusionName").as_str()?.to_owned();
    Some((name, without_implied_end(exclusion)))
}

fn with_name((name, exclusion): (&String, &Json)) -> Option<Json> {
    let mut exclusion = exclusion.as_object()?.clone();
    exclusion.insert("exclusionName".into(), name.as_str().into());
    Some(without_implied_end(exclusion.into()))
}
