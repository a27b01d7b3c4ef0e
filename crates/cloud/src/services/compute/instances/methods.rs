//! The methods of instances, most of which set one property.

use http::Method as Verb;
use serde_json::{Value, json};

use super::properties::each;
use super::{INSTANCE, attachments, interfaces};
use crate::call::Call;
use crate::fields::{items, push, text, unset};
use crate::kind::{Change, Handler, Method};
use crate::listing::LIST;
use crate::names::relative;
use crate::policy::{COMPUTE_GET_POLICY, COMPUTE_SET_POLICY};
use crate::refusal::{Refusal, Result};
use crate::resource::{self, GET};
use crate::services::compute::disks::location;
use crate::services::compute::resource_policies::{ADD_POLICIES, REMOVE_POLICIES};
use crate::services::compute::templates::{self, TEMPLATES};
use crate::services::compute::{API, SET_LABELS, group_managers, timestamp};
use crate::store::Tx;
use crate::{links, schema, update};

const fn post(suffix: &'static str, handler: Handler) -> Method {
    Method::object(Verb::POST, suffix, handler)
}

pub const ALL: &[Method] = &[
    Method::collection(Verb::POST, create),
    GET,
    LIST,
    Method::object(Verb::PUT, "", put),
    Method::object(Verb::DELETE, "", delete),
    SET_LABELS,
    ADD_POLICIES,
    REMOVE_POLICIES,
    COMPUTE_GET_POLICY,
    COMPUTE_SET_POLICY,
    post("/start", |tx, call| enter(tx, call, "RUNNING", "lastStartTimestamp")),
    post("/startWithEncryptionKey", |tx, call| enter(tx, call, "RUNNING", "lastStartTimestamp")),
    post("/resume", |tx, call| enter(tx, call, "RUNNING", "lastStartTimestamp")),
    post("/stop", |tx, call| enter(tx, call, "TERMINATED", "lastStopTimestamp")),
    post("/suspend", |tx, call| enter(tx, call, "SUSPENDED", "lastSuspendedTimestamp")),
    post("/reset", |tx, call| resource::change(tx, call, |vm| require(call, vm, "RUNNING"))),
    post("/setMetadata", |tx, call| set_part(tx, call, "Metadata", "metadata")),
    post("/setTags", |tx, call| set_part(tx, call, "Tags", "tags")),
    post("/setScheduling", |tx, call| set_part(tx, call, "Scheduling", "scheduling")),
    post("/setDeletionProtection", |tx, call| {
        resource::change(tx, call, |vm| {
            vm["deletionProtection"] =
                (call.parameter("deletionProtection") != Some("false")).into();
            Ok(())
        })
    }),
    post("/setMachineType", |tx, call| {
        set_stopped(tx, call, "machineType", call.read(tx, "InstancesSetMachineTypeRequest", &[])?)
    }),
    post("/setMinCpuPlatform", |tx, call| {
        let request = call.read(tx, "InstancesSetMinCpuPlatformRequest", &[])?;
        set_stopped(tx, call, "minCpuPlatform", request)
    }),
    post("/setMachineResources", |tx, call| {
        let request = call.read(tx, "InstancesSetMachineResourcesRequest", &[])?;
        set_stopped(tx, call, "guestAccelerators", request)
    }),
    post("/setServiceAccount", |tx, call| {
        let account = call.read(tx, "InstancesSetServiceAccountRequest", &[])?;
        let accounts = account["email"].is_string().then_some([account]);
        set_stopped(tx, call, "serviceAccounts", json!({"serviceAccounts": accounts}))
    }),
    Method::object(Verb::PATCH, "/updateDisplayDevice", |tx, call| {
        let device = call.read(tx, "DisplayDevice", &[])?;
        set_stopped(tx, call, "", json!({"displayDevice": device}))
    }),
    Method::object(Verb::PATCH, "/updateShieldedInstanceConfig", |tx, call| {
        let config = call.read(tx, "ShieldedInstanceConfig", &[])?;
        set_stopped(tx, call, "", json!({"shieldedInstanceConfig": config}))
    }),
    post("/attachDisk", attach_disk),
    post("/detachDisk", detach_disk),
    post("/setDiskAutoDelete", |tx, call| {
        let deletes = call.required("autoDelete")? == "true";
        resource::change(tx, call, |vm| {
            named(vm, call, "disks", "deviceName", "deviceName")?["autoDelete"] = deletes.into();
            Ok(())
        })
    }),
    post("/addAccessConfig", |tx, call| {
        let config = call.read(tx, "AccessConfig", &[])?;
        let list =
            if config["type"] == "DIRECT_IPV6" { "ipv6AccessConfigs" } else { "accessConfigs" };
        change_interface(tx, call, |nic| {
            if !items(&nic[list]).is_empty() {
                return Err(Refusal::invalid("At most one access config is currently supported."));
            }
            nic[list] = json!([config]);
            Ok(())
        })
    }),
    post("/deleteAccessConfig", |tx, call| {
        let name = call.required("accessConfig")?;
        change_interface(tx, call, |nic| {
            let lists = ["accessConfigs", "ipv6AccessConfigs"];
            let list = lists.into_iter().find(|list| nic[list][0]["name"] == name);
            let absent = || Refusal::parameter("accessConfig", name, "No such access config.");
            unset(nic, list.ok_or_else(absent)?);
            Ok(())
        })
    }),
    Method::object(Verb::PATCH, "/updateNetworkInterface", update_interface),
];

/// The request is a merge patch on the template, if it names one.
fn create(tx: &Tx, call: &Call) -> Result<Value> {
    const SOURCE: &str = "sourceInstanceTemplate";
    let Some(url) = call.parameter(SOURCE) else { return resource::create(tx, call) };
    let (_, template) = links::resolve(tx, &call.project, TEMPLATES, url, SOURCE)?;
    let name = format!("{}/{}", call.collection, text(&call.body["name"]));
    let mut body = templates::instance(&template.body, location(&name));
    let mut given = call.body.clone();
    given.as_object_mut().into_iter().for_each(|fields| {
        fields.retain(|_, value| !value.is_null() && value != "" && *value != json!([]));
    });
    update::merge(&mut body, given);
    let instance = resource::insert(tx, &INSTANCE, &call.project, &name, None, &body)?;
    (API.answer)(tx, call, Change::Created, instance)
}

/// Google restarts the machine where a change needs that. Disks and interfaces stay as they are.
fn put(tx: &Tx, call: &Call) -> Result<Value> {
    resource::overlay(tx, call, |vm, mut input| {
        for field in ["disks", "networkInterfaces"] {
            input[field] = vm[field].clone();
        }
        update::replace(INSTANCE.all_fields(), vm, input);
        Ok(())
    })
}

fn delete(tx: &Tx, call: &Call) -> Result<Value> {
    let instance = call.target(tx)?;
    let operation = resource::delete(tx, call)?;
    group_managers::repair(tx, &call.project, &instance)?;
    Ok(operation)
}

fn require(call: &Call, vm: &Value, status: &str) -> Result<()> {
    if vm["status"] == status {
        return Ok(());
    }
    let name = call.name();
    let why = format!("The resource '{}' is not ready: it must be {status}.", relative(&name));
    Err(Refusal::precondition(why).reason("resourceNotReady"))
}

fn enter(tx: &Tx, call: &Call, status: &str, time: &str) -> Result<Value> {
    resource::change(tx, call, |vm| {
        if status == "SUSPENDED" && vm["status"] != status {
            require(call, vm, "RUNNING")?;
        }
        if status == "RUNNING" && vm["disks"][0]["boot"] != true {
            return Err(Refusal::precondition("An instance cannot start without a boot disk."));
        }
        vm["status"] = status.into();
        vm[time] = timestamp(tx).into();
        Ok(())
    })
}

/// Clears the field `cleared` and applies `patch`, which only a stopped machine allows.
fn set_stopped(tx: &Tx, call: &Call, cleared: &str, patch: Value) -> Result<Value> {
    resource::change(tx, call, |vm| {
        require(call, vm, "TERMINATED")?;
        unset(vm, cleared);
        update::merge(vm, patch);
        schema::complete(INSTANCE.all_fields(), vm, "")
    })
}

fn check_fingerprint(given: &Value, current: &Value, what: &str) -> Result<()> {
    if given["fingerprint"].is_string() && given["fingerprint"] != current["fingerprint"] {
        let why = format!("Supplied fingerprint does not match current {what} fingerprint.");
        return Err(Refusal::condition_not_met(why));
    }
    Ok(())
}

fn set_part(tx: &Tx, call: &Call, schema: &'static str, field: &str) -> Result<Value> {
    let part = call.read(tx, schema, &[])?;
    resource::change(tx, call, |vm| {
        check_fingerprint(&part, &vm[field], field)?;
        vm[field] = part;
        Ok(())
    })
}

/// The item of a list whose `key` is the value of the request's `parameter`.
fn named<'a>(
    vm: &'a mut Value,
    call: &Call,
    list: &str,
    key: &str,
    parameter: &str,
) -> Result<&'a mut Value> {
    let name = call.required(parameter)?;
    let absent = || Refusal::parameter(parameter, name, "The instance has none of that name.");
    each(vm, list).find(|item| item[key] == name).ok_or_else(absent)
}

fn attach_disk(tx: &Tx, call: &Call) -> Result<Value> {
    let mut disk = call.read(tx, "AttachedDisk", attachments::FIELDS)?;
    if call.parameter("forceAttach") == Some("true") {
        disk["forceAttach"] = true.into();
    }
    resource::change(tx, call, |vm| {
        match vm["disks"].as_array_mut() {
            Some(disks) if disk["boot"] == true => disks.insert(0, disk),
            // A load may know of the attachment from the instance already.
            Some(disks)
                if tx.is_loading() && disks.iter().any(|d| d["source"] == disk["source"]) => {}
            _ => push(&mut vm["disks"], disk),
        }
        Ok(())
    })
}

fn detach_disk(tx: &Tx, call: &Call) -> Result<Value> {
    resource::change(tx, call, |vm| {
        let disk = named(vm, call, "disks", "deviceName", "deviceName")?.take();
        if disk["boot"] == true && vm["status"] != "TERMINATED" {
            let why = "To detach the boot disk, the instance must be in TERMINATED state.";
            return Err(Refusal::invalid(format!("Invalid resource usage: '{why}'."))
                .reason("invalidResourceUsage"));
        }
        vm["disks"] = items(&vm["disks"]).iter().filter(|disk| !disk.is_null()).cloned().collect();
        Ok(())
    })
}

fn change_interface(
    tx: &Tx,
    call: &Call,
    edit: impl FnOnce(&mut Value) -> Result<()>,
) -> Result<Value> {
    resource::change(tx, call, |vm| {
        edit(named(vm, call, "networkInterfaces", "name", "networkInterface")?)
    })
}

fn update_interface(tx: &Tx, call: &Call) -> Result<Value> {
    let patch = call.read(tx, "NetworkInterface", interfaces::FIELDS)?;
    let is_stopped = require(call, &call.target(tx)?.body, "TERMINATED");
    change_interface(tx, call, |nic| {
        check_fingerprint(&patch, nic, "network interface")?;
        let differs = |field: &&str| patch[*field].is_string() && patch[*field] != nic[*field];
        if ["network", "subnetwork", "networkIP"].iter().any(differs) {
            is_stopped?;
        }
        if ["network", "subnetwork"].iter().any(differs) {
            for field in ["network", "subnetwork", "networkIP", "ipv6Address", "aliasIpRanges"] {
                unset(nic, field);
            }
        }
        if call.body.get("aliasIpRanges").is_some() {
            unset(nic, "aliasIpRanges");
        }
        update::merge(nic, patch);
        Ok(())
    })
}
