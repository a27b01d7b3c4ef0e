//! What an instance is, and how its changes are planned.

use serde_json::{Value as Json, json};
use terrane_provider::Problem;
use terrane_value::{Path, Type, Value};

use super::settings::{first, settings};
use super::{SQL, block, changes};
use crate::attributes::Attributes;
use crate::error::elements;
use crate::names::{Pattern, bare_name};
use crate::runtime::{Declaration, Draft, Field, Rest, Step, field};

pub const PRIMARY: &str = "CLOUD_SQL_INSTANCE";
pub const REPLICA: &str = "READ_REPLICA_INSTANCE";
const ADDRESSES: [&str; 4] =
    ["ip_address", "first_ip_address", "public_ip_address", "private_ip_address"];
/// Those that are for a MySQL server outside Google, which Google never shows again.
const MYSQL_REPLICATION: [(&str, &str); 10] = [
    ("ca_certificate", "caCertificate"),
    ("client_certificate", "clientCertificate"),
    ("client_key", "clientKey"),
    ("connect_retry_interval", "connectRetryInterval"),
    ("dump_file_path", "dumpFilePath"),
    ("master_heartbeat_period", "masterHeartbeatPeriod"),
    ("password", "password"),
    ("ssl_cipher", "sslCipher"),
    ("username", "username"),
    ("verify_server_certificate", "verifyServerCertificate"),
];

pub fn instance() -> Declaration {
    let rest = Rest::at(&SQL, Pattern("projects/{project}/instances/{name}"))
        .id(Pattern("{name}"))
        .create_with(changes::create)
        .after_create(changes::finish_creating)
        .update(Step::custom(changes::update).of(changes::UPDATED))
        .delete_with(changes::delete);
    let replication = MYSQL_REPLICATION.map(|(name, wire)| {
        field(name).wire(&format!("mysqlReplicaConfiguration.{wire}")).input().replaces()
    });
    Declaration::resource(rest)
        .fields([
            field("name").replaces(),
            field("region").replaces().compare_as(bare_name),
            field("database_version").same_if(is_automatic_upgrade),
            field("maintenance_version").same_if(is_no_newer),
            field("deletion_protection").default_to(true),
            field("encryption_key_name").wire("diskEncryptionConfiguration.kmsKeyName").replaces(),
            field("root_password").input().conflicts(&["root_password_wo"]),
            field("root_password_wo")
                .wire("rootPassword")
                .input()
                .needs(&["root_password_wo_version"]),
            field("root_password_wo_version").needs(&["root_password_wo"]),
            field("master_instance_name").decode(|name, prior| match prior.as_str() {
                Some(prior) if prior.contains(':') => name.clone(),
                _ => name.as_str().and_then(|name| name.rsplit(':').next()).into(),
            }),
            field("replica_names").output(),
            field("replica_configuration").server_default().send_empty().fields(replication),
            field("replica_configuration.failover_target").replaces(),
            field("replication_cluster")
                .server_default()
                .send_empty()
                .decode(|cluster, _| if cluster.is_null() { json!({}) } else { cluster.clone() }),
            field("replication_cluster.failover_dr_replica_name")
                .compare_as(|name| name.rsplit(':').next().unwrap_or_default().to_owned()),
            field("server_ca_cert").encode(first),
            field("first_ip_address").decode(|all, _| all[0]["ipAddress"].clone()),
            field("public_ip_address").decode(|all, _| address(all, "PRIMARY")),
            field("private_ip_address").decode(|all, _| address(all, "PRIVATE")),
            settings(),
        ])
        .each(&ADDRESSES, |address| address.wire("ipAddresses"))
        .each(&changes::RESTORES, Field::local)
        .each(
            &[
                "clone",
                "deletion_protection",
                "final_backup_description",
                "root_password_wo_version",
            ],
            Field::local,
        )
        .at_least_one_of(&["settings", "clone", "point_in_time_restore_context"])
        .adjust(disk_only_grows)
        .adjust(recovery_suits_engine)
        .adjust(change_of_role)
        .adjust(addresses_follow_connectivity)
        .adjust(scaling_decides_nodes)
        .adjust(updates_move_the_version)
}

pub fn instance_data() -> Declaration {
    instance()
        .at_least_one_of(&[])
        .into_data(|_, config| Ok(config.with_entry("deletion_protection", false.into())))
}

fn address(all: &Json, sort: &str) -> Json {
    let found = elements(all).iter().find(|address| address["type"] == sort);
    found.map_or(Json::Null, |address| address["ipAddress"].clone())
}

/// Google moves `MYSQL_8_0` from minor version 35 on by itself.
fn is_automatic_upgrade(was: &Value, is: &Value) -> bool {
    let minor = was.as_str().and_then(|was| was.strip_prefix("MYSQL_8_0_")?.parse::<u32>().ok());
    is.as_str() == Some("MYSQL_8_0") && minor >= Some(35)
}

/// A maintenance version ends in its date, and never goes back.
fn is_no_newer(was: &Value, is: &Value) -> bool {
    let date = |version: &Value| Some(version.as_str()?.split_once(".R")?.1.to_owned());
    date(is).is_some() && date(was) >= date(is)
}

fn whole(value: &Value) -> Option<i64> {
    value.as_number()?.to_i64()
}

/// A disk that grows by itself is left as large as it is. Any other shrinks only by replacement.
fn disk_only_grows(draft: &mut Draft) -> Result<(), Problem> {
    let (was, is) =
        (block(draft.prior, "settings").attr("disk_size"), block(&draft.planned, "settings"));
    if whole(is.attr("disk_size")).is_none_or(|size| Some(size) >= whole(was)) {
        return Ok(());
    }
    if is.flag("disk_autoresize") {
        let kept = |settings: &Value| settings.with_entry("disk_size", was.clone());
        draft.set("settings", draft.planned.attr("settings").map_children(kept));
    } else {
        draft.replace.push(Path::root().attr("settings").index(Value::number(0)).attr("disk_size"));
    }
    Ok(())
}

fn recovery_suits_engine(draft: &mut Draft) -> Result<(), Problem> {
    let backups = block(block(draft.config, "settings"), "backup_configuration");
    if backups.flag("point_in_time_recovery_enabled")
        && draft.config.text("database_version").starts_with("MYSQL")
    {
        let detail = "point_in_time_recovery_enabled is only available for POSTGRES and \
                      SQLSERVER. For MySQL, set binary_log_enabled instead.";
        return Err(Problem::error("Invalid backup configuration", detail));
    }
    Ok(())
}

/// A replica can be promoted, and a primary can trade places with one of its replicas. Any other
/// change of primary replaces the instance.
fn change_of_role(draft: &mut Draft) -> Result<(), Problem> {
    const MASTER: &str = "master_instance_name";
    match (draft.prior.text("instance_type"), draft.planned.text("instance_type")) {
        (REPLICA, PRIMARY) => {
            for name in [MASTER, "replica_configuration"] {
                if !draft.config.attr(name).is_blank() {
                    let detail = format!("Remove {name} to promote the replica.");
                    return Err(
                        Problem::error("Invalid promotion", detail).at(Path::root().attr(name))
                    );
                }
                draft.set_empty(name);
            }
        }
        (PRIMARY, REPLICA)
            if draft.prior.items("replica_names").contains(draft.planned.attr(MASTER)) => {}
        _ if draft.changes(MASTER) => draft.replace.push(Path::root().attr(MASTER)),
        _ => {}
    }
    Ok(())
}

fn addresses_follow_connectivity(draft: &mut Draft) -> Result<(), Problem> {
    let ways = |instance: &Value| {
        let reach = block(block(instance, "settings"), "ip_configuration");
        (reach.flag("ipv4_enabled"), reach.attr("private_network").is_blank())
    };
    if !draft.is_create() && ways(draft.prior) != ways(&draft.planned) {
        ADDRESSES.iter().for_each(|name| draft.set_unknown(name));
    }
    Ok(())
}

fn scaling_decides_nodes(draft: &mut Draft) -> Result<(), Problem> {
    let scaling = block(block(&draft.planned, "settings"), "read_pool_auto_scale_config");
    if scaling.flag("enabled") {
        let nodes = whole(draft.prior.attr("node_count")).unwrap_or_default();
        let nodes = nodes.max(whole(scaling.attr("min_node_count")).unwrap_or(1));
        let nodes = nodes.min(whole(scaling.attr("max_node_count")).unwrap_or(nodes));
        draft.set("node_count", nodes.into());
    }
    Ok(())
}

fn updates_move_the_version(draft: &mut Draft) -> Result<(), Problem> {
    if changes::UPDATED.iter().any(|name| draft.changes(name)) {
        let moved = |settings: &Value| settings.with_entry("version", Value::unknown(Type::Number));
        draft.set("settings", draft.planned.attr("settings").map_children(moved));
    }
    Ok(())
}
