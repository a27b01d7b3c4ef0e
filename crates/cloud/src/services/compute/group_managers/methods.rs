//! The methods of managers. The zonal and regional ones take requests of the same shapes.

use std::collections::BTreeSet;

use http::Method as Verb;
use serde_json::{Value, json};

use super::members::{self, MEMBERS};
use super::{CONFIGS, INSTANCE_TEMPLATE, TARGET_POOLS, size};
use crate::call::Call;
use crate::fields::{entries, int, items, text, unset};
use crate::kind::{Handler, Method};
use crate::listing::LIST;
use crate::names::last_segment;
use crate::refusal::{Refusal, Result};
use crate::resource::{self, CREATE, DELETE, GET};
use crate::schema::Type::{AnyLink, Known, List, Object};
use crate::schema::{Field, UNLIMITED, field};
use crate::services::compute::disks::{DISK, REGION_DISK};
use crate::services::compute::instances::properties::each;
use crate::services::compute::{API, NAME, autoscalers, fingerprint_of};
use crate::store::Tx;
use crate::update;

const fn edit(suffix: &'static str, handler: Handler) -> Method {
    Method::object(Verb::POST, suffix, handler).needs("update")
}

pub const ALL: &[Method] = &[
    CREATE,
    GET,
    LIST,
    DELETE,
    Method::object(Verb::PATCH, "", patch),
    Method::object(Verb::POST, "/listManagedInstances", list_instances).needs("get"),
    Method::object(Verb::POST, "/listPerInstanceConfigs", |tx, call| {
        let manager = call.target(tx)?.body;
        Ok(json!({"items": entries(&manager[CONFIGS]).map(|(_, config)| config).collect::<Vec<_>>()}))
    })
    .needs("get"),
    Method::object(Verb::GET, "/listErrors", |tx, call| call.target(tx).map(|_| json!({}))).needs("get"),
    edit("/resize", resize),
    edit("/setInstanceTemplate", |tx, call| {
        static REQUEST: &[Field] = &[INSTANCE_TEMPLATE.required()];
        set(tx, call, "InstanceGroupManagersSetInstanceTemplateRequest", REQUEST, "versions")
    }),
    edit("/setTargetPools", |tx, call| {
        static REQUEST: &[Field] = &[TARGET_POOLS];
        set(tx, call, "InstanceGroupManagersSetTargetPoolsRequest", REQUEST, "targetPools")
    }),
    edit("/createInstances", |tx, call| configure(tx, call, "instances", false)),
    edit("/updatePerInstanceConfigs", |tx, call| configure(tx, call, "perInstanceConfigs", false)),
    edit("/patchPerInstanceConfigs", |tx, call| configure(tx, call, "perInstanceConfigs", true)),
    edit("/deletePerInstanceConfigs", |tx, call| {
        resource::change(tx, call, |manager| {
            for name in items(&call.body["names"]) {
                unset(&mut manager[CONFIGS], text(name));
            }
            Ok(())
        })
    }),
    edit("/applyUpdatesToInstances", |tx, call| update_instances(tx, call, false)),
    edit("/recreateInstances", |tx, call| update_instances(tx, call, true)),
    edit("/deleteInstances", |tx, call| let_go(tx, call, false)),
    edit("/abandonInstances", |tx, call| let_go(tx, call, true)),
];

fn check_fingerprint(manager: &Value, request: &Value) -> Result<()> {
    match request["fingerprint"].as_str() {
        Some(given) if manager["fingerprint"] != given => {
            Err(Refusal::condition_not_met("Invalid fingerprint."))
        }
        _ => Ok(()),
    }
}

fn patch(tx: &Tx, call: &Call) -> Result<Value> {
    resource::overlay(tx, call, |manager, input| {
        check_fingerprint(manager, &input)?;
        // A limit is a count or a percentage, so the one that is given replaces the other.
        for limit in ["maxSurge", "maxUnavailable"] {
            if input["updatePolicy"][limit].is_object() {
                unset(&mut manager["updatePolicy"], limit);
            }
        }
        update::merge(manager, input);
        Ok(())
    })
}

/// Clears a field and lays the request over the manager.
fn set(
    tx: &Tx,
    call: &Call,
    schema: &'static str,
    fields: &'static [Field],
    cleared: &str,
) -> Result<Value> {
    let request = call.read(tx, schema, fields)?;
    resource::change(tx, call, |manager| {
        check_fingerprint(manager, &request)?;
        unset(manager, cleared);
        update::merge(manager, request);
        Ok(())
    })
}

fn resize(tx: &Tx, call: &Call) -> Result<Value> {
    let given = call.required("size")?;
    let size: u32 =
        given.parse().map_err(|_| Refusal::parameter("size", given, "Must be a count."))?;
    let manager = call.target(tx)?;
    if manager.body["region"].is_string()
        && autoscalers::of(tx, &manager.name)?
            .is_some_and(|a| a.body["autoscalingPolicy"]["mode"] == "ON")
    {
        return Err(Refusal::condition_not_met(
            "Resizing of autoscaled regional managed instance groups is not allowed. If you want \
             to manually adjust target size, remove the autoscaler or turn it off.",
        ));
    }
    resource::change(tx, call, |manager| {
        manager["targetSize"] = size.into();
        Ok(())
    })
}

fn list_instances(tx: &Tx, call: &Call) -> Result<Value> {
    let manager = call.target(tx)?.body;
    let mut listed = Vec::new();
    for member in items(&manager[MEMBERS]) {
        let Some(vm) = tx.peek(text(&member["name"]))? else { continue };
        let mut entry = json!({
            "name": vm.body["name"],
            "id": vm.body["id"],
            "instance": API.link(&vm.name),
            "instanceStatus": vm.body["status"],
            "currentAction": "NONE",
            "version": member["version"],
        });
        if member["state"].is_object() {
            entry["preservedStateFromConfig"] = member["state"].clone();
        }
        listed.push(entry);
    }
    Ok(json!({"managedInstances": listed}))
}

fn id_of(member: &Value) -> &str {
    last_segment(text(&member["name"]))
}

/// Stores the configurations in the request's `list`, and adds the instances that are not there.
fn configure(tx: &Tx, call: &Call, list: &str, merges: bool) -> Result<Value> {
    static CONFIG: &[Field] = &[
        NAME,
        field("preservedState.disks.source", AnyLink(&[&DISK, &REGION_DISK])).required(),
        field("preservedState.disks.mode", Known).default("READ_WRITE"),
        field("preservedState.disks.autoDelete", Known).default("NEVER"),
    ];
    static CREATE: &[Field] = &[field("instances", List(&Object(CONFIG), UNLIMITED))];
    static UPDATE: &[Field] = &[field("perInstanceConfigs", List(&Object(CONFIG), UNLIMITED))];
    let creates = list == "instances";
    let request = match creates {
        true => call.read(tx, "InstanceGroupManagersCreateInstancesRequest", CREATE)?,
        false => call.read(tx, "InstanceGroupManagersUpdatePerInstanceConfigsReq", UPDATE)?,
    };
    let name = call.target(tx)?.name;
    resource::change(tx, call, |manager| {
        for given in items(&request[list]) {
            let id = text(&given["name"]);
            if !items(&manager[MEMBERS]).iter().any(|member| id_of(member) == id) {
                // The size of a loaded manager counts its configured instances already.
                let mut members = items(&manager[MEMBERS]).iter();
                let stands_in = members.any(|member| manager[CONFIGS][id_of(member)].is_null());
                manager["targetSize"] =
                    (size(manager) + usize::from(!(stands_in && tx.is_loading()))).into();
                members::add(&call.project, &name, manager, id);
            } else if creates && !tx.is_loading() {
                return Err(Refusal::already_exists(format!("The instance '{id}' already exists")));
            }
            let config = &mut manager[CONFIGS][id];
            if !merges {
                config.take();
            }
            update::merge(config, given.clone());
            config["status"] = "EFFECTIVE".into();
            config["fingerprint"] = fingerprint_of(&config["preservedState"]).into();
        }
        Ok(())
    })
}

/// The ids of the members that the request names.
fn chosen(call: &Call, manager: &Value) -> Result<BTreeSet<String>> {
    let all: BTreeSet<_> = items(&manager[MEMBERS]).iter().map(|m| id_of(m).to_owned()).collect();
    if call.body["allInstances"] == true {
        return Ok(all);
    }
    let mut chosen = BTreeSet::new();
    for url in items(&call.body["instances"]) {
        match all.get(last_segment(text(url))) {
            Some(id) => chosen.extend([id.clone()]),
            None if call.body["skipInstancesOnValidationError"] == true => {}
            None => {
                return Err(Refusal::field("instances", url, "It is not a member of the group."));
            }
        }
    }
    Ok(chosen)
}

fn update_instances(tx: &Tx, call: &Call, recreates: bool) -> Result<Value> {
    resource::change(tx, call, |manager| {
        let chosen = chosen(call, manager)?;
        members::refresh(manager, |member| chosen.contains(id_of(member)));
        for member in each(manager, MEMBERS).filter(|m| recreates && chosen.contains(id_of(m))) {
            member["recreations"] = (int(&member["recreations"]).unwrap_or(0) + 1).into();
        }
        Ok(())
    })
}

fn let_go(tx: &Tx, call: &Call, abandons: bool) -> Result<Value> {
    resource::change(tx, call, |manager| {
        let chosen = chosen(call, manager)?;
        let members = items(&manager[MEMBERS]).iter().cloned();
        let (gone, kept): (Vec<_>, Vec<_>) = members.partition(|m| chosen.contains(id_of(m)));
        for member in &gone {
            unset(&mut manager[CONFIGS], id_of(member));
            if abandons {
                tx.set_owner(text(&member["name"]), None)?;
            }
        }
        (manager["targetSize"], manager[MEMBERS]) = (kept.len().into(), kept.into());
        Ok(())
    })
}
