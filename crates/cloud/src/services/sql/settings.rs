//! Editions, tiers, disks and backups.

use serde_json::{Value, json};

use super::{API, Engine, invalid};
use crate::fields::{int, or_default, text};
use crate::kind::Draft;
use crate::labels;
use crate::names::stable_hash;
use crate::refusal::Result;
use crate::services::locations::Region;

const PLUS: &str = "ENTERPRISE_PLUS";
/// What a PUT keeps when it does not name them.
const LASTING: [&str; 7] = [
    "collation",
    "dataDiskSizeGb",
    "dataDiskType",
    "edition",
    "locationPreference",
    "settingsVersion",
    "timeZone",
];

pub fn reset(instance: &mut Value) {
    if let Some(settings) = instance["settings"].as_object_mut() {
        settings.retain(|name, _| LASTING.contains(&name.as_str()));
    }
}

/// Newer versions have the dearer edition unless another is asked for.
fn default_edition(version: &str) -> &'static str {
    let major = version.strip_prefix("POSTGRES_").and_then(|major| major.parse::<u8>().ok());
    if major >= Some(16) || version == "MYSQL_8_4" { PLUS } else { "ENTERPRISE" }
}

pub fn fill_in(instance: &mut Draft) {
    let (old, body) = (instance.old.unwrap_or(&Value::Null), &mut instance.body);
    let edition = default_edition(text(&body["databaseVersion"]));
    let zone = Region::named(text(&body["region"])).and_then(|region| region.zones().next());
    let settings = &mut body["settings"];
    let version = int(&old["settings"]["settingsVersion"]).map(|version| version + 1);
    let version = version.or(int(&settings["settingsVersion"])).unwrap_or(1);
    (settings["kind"], settings["settingsVersion"]) =
        ("sql#settings".into(), version.to_string().into());
    or_default(&mut settings["edition"], edition);
    let has_hyperdisk = ["c4a", "N4"].iter().any(|series| text(&settings["tier"]).contains(series));
    let disk = if has_hyperdisk { "HYPERDISK_BALANCED" } else { "PD_SSD" };
    or_default(&mut settings["dataDiskType"], disk);
    or_default(&mut settings["locationPreference"], json!({"zone": zone}));
    let (days, count) = if settings["edition"] == PLUS { (14, 15) } else { (7, 7) };
    let backups = &mut settings["backupConfiguration"];
    backups["backupTier"] = "STANDARD".into();
    or_default(&mut backups["transactionLogRetentionDays"], days);
    or_default(&mut backups["backupRetentionSettings"]["retainedBackups"], count);
    or_default(&mut backups["backupRetentionSettings"]["retentionUnit"], "COUNT");
    if settings["insightsConfig"]["queryInsightsEnabled"] == true {
        or_default(&mut settings["insightsConfig"]["queryStringLength"], 1024);
        or_default(&mut settings["insightsConfig"]["queryPlansPerMinute"], 5);
    }
    if let Some(zone) = settings["locationPreference"].get("zone").cloned() {
        body["gceZone"] = zone;
    }
    body["etag"] = (API.etag)(stable_hash(instance.name) ^ version.unsigned_abs()).into();
}

pub fn check(instance: &Draft) -> Result<()> {
    let (settings, engine) = (&instance.body["settings"], Engine::of(&instance.body));
    labels::check("settings.userLabels", &settings["userLabels"])?;
    check_tier(engine, text(&settings["tier"]), text(&settings["edition"]))?;
    let (is_plus, is_replica) = (settings["edition"] == PLUS, instance.has("masterInstanceName"));
    let backups = &settings["backupConfiguration"];
    let (has_backups, has_log) = (backups["enabled"] == true, backups["binaryLogEnabled"] == true);
    let most_days = if is_plus { 35 } else { 7 };
    let size = |instance: &Value| int(&instance["settings"]["dataDiskSizeGb"]);
    let zone = text(&settings["locationPreference"]["zone"]);
    let days =
        format!("The number of transaction log retention days must be between 1 and {most_days}.");
    let faults = [
        (
            !zone.is_empty()
                && Region::of_zone(zone).is_none_or(|r| instance.body["region"] != r.name),
            "The preferred zone must be a zone of the instance's region.",
        ),
        (instance.old.and_then(size) > size(&instance.body), "The disk size cannot decrease."),
        (has_log && engine != Engine::MySql, "Binary log can only be enabled for MySQL instances."),
        (
            has_log && !has_backups && !is_replica,
            "Binary log must be disabled when backup is disabled or the instance must be a replica.",
        ),
        (has_backups && is_replica, "Backups cannot be enabled for read replica instance."),
        (
            engine == Engine::MySql
                && settings["availabilityType"] == "REGIONAL"
                && !has_log
                && !is_replica,
            "MySQL HA non-replica instances need to have binary logging enabled.",
        ),
        (int(&backups["transactionLogRetentionDays"]).is_some_and(|days| days > most_days), &days),
        (
            !is_plus && settings["dataCacheConfig"]["dataCacheEnabled"] == true,
            "Only ENTERPRISE PLUS edition supports data cache.",
        ),
        (
            !is_plus && settings["connectionPoolConfig"]["connectionPoolingEnabled"] == true,
            "Connection pool is only supported for Enterprise Plus edition.",
        ),
    ];
    faults.into_iter().find(|(is_so, _)| *is_so).map_or(Ok(()), |(_, why)| invalid(why))
}

fn check_tier(engine: Engine, tier: &str, edition: &str) -> Result<()> {
    let starts = |starts: &[&str]| starts.iter().any(|start| tier.starts_with(start));
    let is_predefined = starts(&["db-perf-optimized-", "db-memory-optimized-", "db-c4"]);
    let is_shared = matches!(tier, "db-f1-micro" | "db-g1-small");
    if !starts(&["db-"]) {
        return invalid(format!("Tier ({tier})."));
    }
    if is_predefined != (edition == PLUS) {
        let advice = match is_predefined {
            true => "Use a custom or shared-core Tier instead.",
            false => "Use a predefined Tier like db-perf-optimized-N-* instead.",
        };
        return invalid(format!("Invalid Tier ({tier}) for ({edition}) Edition. {advice}"));
    }
    if engine == Engine::Postgres && starts(&["db-n1-"]) {
        return invalid(
            "Only custom or shared-core instance Billing Tier type allowed for PostgreSQL database.",
        );
    }
    if engine == Engine::SqlServer && (is_shared || starts(&["db-n1-"])) {
        return invalid("Only custom machine instance Billing Tier type allowed for SQL Server.");
    }
    let size = tier.strip_prefix("db-custom-").and_then(|size| size.split_once('-'));
    match size.map(|(cpus, memory)| (cpus.parse::<u32>(), memory.parse::<u32>())) {
        Some((Ok(cpus), Ok(memory)))
            if cpus != 1 && cpus % 2 == 1 || memory % 256 != 0 || memory < 3840 =>
        {
            invalid(format!(
                "Tier ({tier}) must have 1 or an even number of vCPUs, and at least 3840 MiB of \
                 memory in multiples of 256."
            ))
        }
        _ => Ok(()),
    }
}
