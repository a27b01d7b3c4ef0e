//! The requests that make and change an instance. Google takes several changes only on their own.

use jiff::Timestamp;
use serde_json::{Value as Json, json};
use terrane_value::Value;

use super::instance::{PRIMARY, REPLICA};
use super::{SQL, block};
use crate::attributes::Attributes;
use crate::error::{Error, Result};
use crate::names::{Pattern, escape};
use crate::runtime::{Context, Rest, wire};

pub const RESTORES: [&str; 3] =
    ["backupdr_backup", "point_in_time_restore_context", "restore_backup_context"];
pub const UPDATED: &[&str] = &[
    "backupdr_backup",
    "database_version",
    "instance_type",
    "maintenance_version",
    "node_count",
    "replication_cluster",
    "restore_backup_context",
    "root_password",
    "root_password_wo_version",
    "settings",
];
const BINARY_LOG: &str = "/settings/backupConfiguration/binaryLogEnabled";

fn is_replica(instance: &Value) -> bool {
    !instance.text("master_instance_name").is_empty()
}

/// The JSON of one of the instance's fields, whether or not it is sent with the rest.
fn part(context: &Context, instance: &Value, name: &str) -> Result<Json> {
    let children = context.root.child(name).into_iter().flat_map(|field| &field.children);
    wire::encode(children, block(instance, name), None)
}

fn patch(rest: &Rest, context: &Context, instance: &Value, body: &Json) -> Result<()> {
    SQL.finish(&context.client, context.client.patch(&rest.url(instance)?, body)?)
}

pub fn create(rest: &Rest, context: &Context, planned: &Value) -> Result<Value> {
    let mut instance = context.settings.locate(Pattern("{region}"), planned)?;
    if instance.text("name").is_empty() {
        let name = format!("terraform-{}", Timestamp::now().strftime("%Y%m%d%H%M%S%9f"));
        instance = instance.with_entry("name", name.into());
    }
    let (url, body) = origin(rest, context, &instance)?;
    SQL.finish(&context.client, context.client.post(&url, &body)?)?;
    Ok(instance)
}

/// The request that makes an instance: anew, as a clone, or from a backup vault.
fn origin(rest: &Rest, context: &Context, instance: &Value) -> Result<(String, Json)> {
    let is_asked = |name| !instance.attr(name).is_blank() && !context.loading;
    if is_asked("clone") {
        let (clone, mut body) = (block(instance, "clone"), part(context, instance, "clone")?);
        body["destinationInstanceName"] = instance.text("name").into();
        let mut source = instance.with_entry("name", clone.attr("source_instance_name").clone());
        if !["", instance.text("project")].contains(&clone.text("source_project")) {
            source = source.with_entry("project", clone.attr("source_project").clone());
            body["destinationProject"] = instance.text("project").into();
        }
        if let Some(body) = body.as_object_mut() {
            body.retain(|name, _| {
                !["sourceInstanceName", "sourceProject"].contains(&name.as_str())
            });
        }
        return Ok((rest.url(&source)? + "/clone", json!({ "cloneContext": body })));
    }
    if is_asked("point_in_time_restore_context") {
        let project = SQL.url(&Pattern("projects/{project}").path(instance)?);
        let body = part(context, instance, "point_in_time_restore_context")?;
        return Ok((project + ":pointInTimeRestore", body));
    }
    let mut body = Rest::body(context, instance)?;
    if is_replica(instance)
        && let Some(log) = body.pointer_mut(BINARY_LOG)
    {
        *log = false.into();
    }
    Ok((rest.collection_url(instance)?, body))
}

pub fn finish_creating(rest: &Rest, context: &Context, instance: &Value) -> Result<()> {
    let (client, body) = (&context.client, Rest::body(context, instance)?);
    if !is_replica(instance) {
        // MySQL starts with a root whom anyone can be.
        let users = rest.url(instance)? + "/users";
        let is_root = |user: &Json| user["name"] == "root" && user["host"] == "%";
        let is_running = body["settings"]["activationPolicy"] != "NEVER";
        if is_running && client.list(&users, "items")?.iter().any(is_root) {
            SQL.finish(client, client.delete(&format!("{users}?name=root&host=%25"))?)?;
        }
    } else if body.pointer(BINARY_LOG) == Some(&true.into()) {
        let backups = json!({ "backupConfiguration": body["settings"]["backupConfiguration"] });
        patch(rest, context, instance, &json!({ "settings": backups }))?;
    }
    if context.loading {
        return Ok(());
    }
    let is_copy = ["clone", "point_in_time_restore_context"]
        .iter()
        .any(|name| !instance.attr(name).is_blank());
    if is_copy && !body["settings"].is_null() {
        put(rest, context, instance, body)?;
    }
    restore(rest, context, instance)
}

fn restore(rest: &Rest, context: &Context, instance: &Value) -> Result<()> {
    let request = match instance.text("backupdr_backup") {
        _ if !instance.attr("restore_backup_context").is_blank() => {
            json!({ "restoreBackupContext": part(context, instance, "restore_backup_context")? })
        }
        "" => return Ok(()),
        backup => json!({ "backupdrBackup": backup }),
    };
    rest.post(context, instance, "/restoreBackup", &request)
}

/// Replaces the settings with those in `body`, the JSON of the whole instance.
fn put(rest: &Rest, context: &Context, instance: &Value, mut body: Json) -> Result<()> {
    let (client, url) = (&context.client, rest.url(instance)?);
    body["settings"]["settingsVersion"] = client.get(&url)?["settings"]["settingsVersion"].take();
    if let Some(settings) = body["settings"].as_object_mut() {
        settings.remove("collation");
    }
    let sent = ["settings", "databaseVersion", "instanceType", "nodeCount", "replicationCluster"];
    let sent = sent.into_iter().map(|name| (name, body[name].take()));
    let sent = sent.filter(|(_, json)| !json.is_null() && *json != json!({}));
    SQL.finish(client, client.put(&url, &sent.collect())?)
}

pub fn update(rest: &Rest, context: &Context, prior: &Value, planned: &Value) -> Result<()> {
    let changes =
        |name| context.root.child(name).is_some_and(|field| field.changes(prior, planned));
    let (was, is) = (Rest::body(context, prior)?, Rest::body(context, planned)?);
    let differs = |name: &str| was["settings"][name] != is["settings"][name];
    let alone = |name: &str| patch(rest, context, planned, &json!({ name: is[name] }));
    let settings = |names: &[&str]| {
        let named: Json = names.iter().map(|name| (*name, is["settings"][name].clone())).collect();
        patch(rest, context, planned, &json!({ "settings": named }))
    };
    if differs("activationPolicy") && is["settings"]["activationPolicy"] == "ALWAYS" {
        settings(&["activationPolicy"])?;
    }
    if changes("database_version") {
        alone("databaseVersion")?;
    }
    if changes("root_password") || changes("root_password_wo_version") {
        set_root_password(rest, context, planned, is["rootPassword"].as_str().unwrap_or_default())?;
    }
    if changes("maintenance_version") {
        alone("maintenanceVersion")?;
    }
    if (prior.text("instance_type"), planned.text("instance_type")) == (REPLICA, PRIMARY) {
        let trades = planned.items("replica_names").contains(prior.attr("master_instance_name"));
        let suffix = if trades { "/switchover" } else { "/promoteReplica" };
        rest.post(context, planned, suffix, &json!({}))?;
    }
    if differs("edition") {
        settings(&["edition", "tier", "dataCacheConfig"])?;
    }
    if differs("entraidConfig") {
        settings(&["entraidConfig"])?;
    }
    put(rest, context, planned, is.clone())?;
    if changes("restore_backup_context") || changes("backupdr_backup") {
        restore(rest, context, planned)?;
    }
    if differs("timeZone") { settings(&["timeZone"]) } else { Ok(()) }
}

fn set_root_password(
    rest: &Rest,
    context: &Context,
    instance: &Value,
    password: &str,
) -> Result<()> {
    let (name, host) = match instance.text("database_version").split('_').next() {
        Some("POSTGRES") => ("postgres", ""),
        Some("SQLSERVER") if password.is_empty() => {
            return Err(Error::new("The root password of SQL Server cannot be empty."));
        }
        Some("SQLSERVER") => ("sqlserver", ""),
        _ => ("root", "%25"),
    };
    let url = format!("{}/users?name={name}&host={host}", rest.url(instance)?);
    let user = json!({ "name": name, "password": password });
    SQL.finish(&context.client, context.client.put(&url, &user)?)
}

pub fn delete(rest: &Rest, context: &Context, instance: &Value) -> Result<()> {
    let mut url = rest.url(instance)?;
    if !instance.text("final_backup_description").is_empty() {
        url += &format!(
            "?finalBackupDescription={}",
            escape(instance.text("final_backup_description"))
        );
    }
    SQL.finish(&context.client, context.client.delete(&url)?)
}
