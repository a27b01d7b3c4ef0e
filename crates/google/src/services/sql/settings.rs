//! The `settings` block of an instance.

use serde_json::{Value as Json, json};
use terrane_value::Value;

use crate::attributes::Attributes;
use crate::names::without_host;
use crate::runtime::{Field, check, field};

const FILLED_IN: &[&str] = &[
    "backup_configuration",
    "backup_configuration.backup_retention_settings",
    "connection_pool_config",
    "data_cache_config",
    "insights_config",
    "ip_configuration",
    "location_preference",
    "read_pool_auto_scale_config",
];
const SWITCHES: &[&str] = &[
    "backup_configuration.binary_log_enabled",
    "backup_configuration.enabled",
    "backup_configuration.point_in_time_recovery_enabled",
    "data_cache_config.data_cache_enabled",
    "disk_autoresize",
    "enable_dataplex_integration",
    "enable_google_ml_integration",
    "final_backup_config.enabled",
    "ip_configuration.ipv4_enabled",
    "maintenance_window.hour",
    "retain_backups_on_delete",
];

pub fn settings() -> Field {
    let scaling = field("read_pool_auto_scale_config")
        .encode(|scaling, _| if scaling["enabled"] == true { scaling } else { Json::Null })
        .decode(|scaling, _| or(scaling, json!({ "enabled": false })));
    field("settings")
        .server_default()
        .fields([
            field("version").wire("settingsVersion"),
            field("edition")
                .one_of(&["ENTERPRISE", "ENTERPRISE_PLUS"])
                .decode(|is, _| or(is, "ENTERPRISE".into())),
            field("activation_policy").default_to("ALWAYS"),
            field("availability_type").default_to("ZONAL").one_of(&["REGIONAL", "ZONAL"]),
            field("effective_availability_type").wire("availabilityType"),
            field("pricing_plan").default_to("PER_USE"),
            field("collation").replaces(),
            field("auto_upgrade_enabled").replaces_if(is_removed),
            field("connector_enforcement").one_of(&["NOT_REQUIRED", "REQUIRED"]),
            field("data_api_access").one_of(&["DISALLOW_DATA_API", "ALLOW_DATA_API"]),
            field("disk_autoresize").wire("storageAutoResize").default_to(true),
            field("disk_autoresize_limit").wire("storageAutoResizeLimit").default_to(0),
            field("disk_size").wire("dataDiskSizeGb"),
            field("disk_type")
                .wire("dataDiskType")
                .replaces()
                .compare_as(disk_type)
                .encode(|sort, _| sort.as_str().map(disk_type).into()),
            field("data_cache_config")
                .decode(|cache, _| json!({ "dataCacheEnabled": cache["dataCacheEnabled"] })),
            field("data_cache_config.data_cache_enabled").default_to(false),
            field("deny_maintenance_period")
                .wire("denyMaintenancePeriods")
                .encode(|period, _| period.as_object().map(|period| json!([period])).into()),
            field("connection_pool_config").encode(first),
            field("entraid_config").same_if(|was, is| {
                was.children().chain(is.children()).flat_map(Value::children).all(Value::is_blank)
            }),
            field("backup_configuration.backup_retention_settings.retention_unit")
                .default_to("COUNT"),
            field("location_preference").at_least_one_of(&["follow_gae_application", "zone"]),
            field("maintenance_window").at_least_one_of(&["day", "hour", "update_track"]),
            field("maintenance_window.day").check(check::whole(1..=7)),
            field("maintenance_window.hour").check(check::whole(0..=23)),
            field("insights_config.query_string_length").check(check::whole(1..=1_048_576)),
            field("insights_config.query_plans_per_minute").check(check::whole(0..=200)),
            field("final_backup_config.retention_days").check(check::whole(1..=36_135)),
            field("password_validation_policy.complexity")
                .one_of(&["COMPLEXITY_DEFAULT", "COMPLEXITY_UNSPECIFIED"]),
            field("sql_server_audit_config").at_least_one_of(&[
                "bucket",
                "retention_interval",
                "upload_interval",
            ]),
            scaling.fields([
                field("enabled").default_to(false),
                field("min_node_count").check(check::whole(1..=20)),
                field("max_node_count").check(check::whole(1..=20)),
            ]),
            ip_configuration(),
        ])
        .each(FILLED_IN, Field::server_default)
        .each(SWITCHES, Field::send_empty)
}

fn ip_configuration() -> Field {
    field("ip_configuration").fields([
        field("ipv4_enabled").default_to(true),
        field("private_network")
            .matching(
                "(https?://.+/)?projects/[^/]+/global/networks/[a-z]([-a-z0-9]*[a-z0-9])?|",
                "the id or link of a network",
            )
            .compare_as(|link| without_host(link).to_owned())
            .replaces_if(is_removed),
        field("psc_config").encode(first),
        field("psc_config.psc_auto_connections.consumer_service_project_id")
            .wire("consumerProject"),
        field("ssl_mode").one_of(&[
            "ALLOW_UNENCRYPTED_AND_ENCRYPTED",
            "ENCRYPTED_ONLY",
            "TRUSTED_CLIENT_CERTIFICATE_REQUIRED",
        ]),
        field("server_ca_mode").one_of(&[
            "CA_MODE_UNSPECIFIED",
            "GOOGLE_MANAGED_INTERNAL_CA",
            "GOOGLE_MANAGED_CAS_CA",
            "CUSTOMER_MANAGED_CAS_CA",
        ]),
        field("server_certificate_rotation_mode")
            .one_of(&["NO_AUTOMATIC_ROTATION", "AUTOMATIC_ROTATION_DURING_MAINTENANCE"])
            .same_if(|was, is| {
                is.is_blank() && was.as_str().is_some_and(|was| was.ends_with("UNSPECIFIED"))
            }),
    ])
}

fn is_removed(was: &Value, is: &Value) -> bool {
    !was.is_blank() && is.is_blank()
}

fn disk_type(sort: &str) -> String {
    sort.to_uppercase().replace('-', "_")
}

fn or(given: &Json, usual: Json) -> Json {
    if given.is_null() { usual } else { given.clone() }
}

/// For a list that stands for one object.
pub fn first(list: Json, _: &Value) -> Json {
    list[0].clone()
}
