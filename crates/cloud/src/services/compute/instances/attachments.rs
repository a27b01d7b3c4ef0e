//! The disks of an instance. One that is deleted with its instance is owned by it.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::properties::each;
use crate::call::Project;
use crate::fields::{items, or_default, text, unset};
use crate::kind::Draft;
use crate::names::{collection_of, last_segment, relative};
use crate::refusal::{Refusal, Result};
use crate::schema::Type::AnyLink;
use crate::schema::{Field, field};
use crate::services::compute::catalog::machine_types;
use crate::services::compute::disks::{self, DISK, DISKS, REGION_DISK, location};
use crate::services::compute::{API, LABEL, images, region_of};
use crate::store::{self, Record, Tx, View};
use crate::{links, resource};

pub static FIELDS: &[Field] = &[
    field("source", AnyLink(&[&DISK, &REGION_DISK])).needs("use"),
    field("initializeParams.diskName", LABEL),
];

const NEW: &str = "initializeParams";

pub fn settle(view: &View, draft: &mut Draft) -> Result<()> {
    let machine = last_segment(text(&draft.body["machineType"])).to_owned();
    let (mut devices, mut sources) = (BTreeSet::new(), BTreeSet::new());
    let mut outcome = Ok(());
    for i in 0..items(&draft.body["disks"]).len() {
        let mut disk = draft.body["disks"][i].take();
        let is_local = disk["type"] == "SCRATCH";
        let is_modern = machine_types::disk_support(&machine).0.is_some();
        or_default(&mut disk["interface"], if is_modern { "NVME" } else { "SCSI" });
        if is_local {
            or_default(&mut disk["diskSizeGb"], "375");
        } else if disk["source"].is_null() && disk[NEW].is_object() {
            disk["source"] = API.link(&new_name(draft.name, i, &disk[NEW])).into();
        } else if !view.is_loading() && !is_attached(draft.old, &disk) {
            // Of a source and the parameters of a new disk, Google takes only one.
            if unset(&mut disk, NEW).is_some_and(|new| new != json!({})) {
                let why = "Cannot specify both 'source' and 'initializeParams'.";
                outcome =
                    outcome.and(Err(Refusal::field(format!("disks[{i}]"), &disk["source"], why)));
            }
        }
        let refuse = |field: &str, why| {
            Err(Refusal::field(format!("disks[{i}].{field}"), &disk[field], why))
        };
        outcome = outcome.and(if disk["boot"] != (i == 0) && (draft.old.is_none() || i > 0) {
            refuse("boot", "The boot disk must be the first disk attached to the instance.")
        } else if !devices.insert(text(&disk["deviceName"]).to_owned()) {
            refuse("deviceName", "Duplicate device name.")
        } else if is_local && machine_types::series(&machine) == "e2" {
            refuse("type", "The e2 machine types do not support local SSDs.")
        } else if is_local {
            Ok(())
        } else if disk["source"].is_null() {
            refuse("source", "A persistent disk needs a source or initializeParams.")
        } else if !sources.insert(text(&disk["source"]).to_owned()) {
            Err(in_use(&API.linked(&disk["source"]), draft.name))
        } else if is_attached(draft.old, &disk) && !draft.changes("machineType") {
            Ok(())
        } else {
            check(view, draft, &machine, &disk, i)
        });
        draft.body["disks"][i] = disk;
    }
    outcome.and(settle_shield(view, draft))
}

fn is_attached(vm: Option<&Value>, disk: &Value) -> bool {
    vm.is_some_and(|vm| items(&vm["disks"]).iter().any(|had| had["source"] == disk["source"]))
}

fn new_name(instance: &str, i: usize, new: &Value) -> String {
    let id = match (new["diskName"].as_str(), last_segment(instance)) {
        (Some(id), _) => id.to_owned(),
        (None, id) if i == 0 => id.to_owned(),
        (None, id) => format!("{id:.59}-{i}"),
    };
    let zone = collection_of(collection_of(instance));
    match region_of(instance).filter(|_| new["replicaZones"].is_array()) {
        Some(region) => {
            format!("{}/regions/{region}/disks/{id}", collection_of(collection_of(zone)))
        }
        None => format!("{zone}/disks/{id}"),
    }
}

fn in_use(disk: &str, user: &str) -> Refusal {
    (DISK.in_use)(&DISK, relative(disk), relative(user))
}

/// The disk that is attached, or as much as is known of the one that is about to be made.
fn disk_behind(view: &View, project: &Project, attached: &Value, i: usize) -> Result<Value> {
    if let Some(disk) = links::follow(view, DISKS, &attached["source"])? {
        return Ok(disk.body);
    }
    let new = &attached[NEW];
    let mut disk = json!({"type": new["diskType"], "sourceImage": new["sourceImage"]});
    disk["guestOsFeatures"] = attached["guestOsFeatures"].clone();
    if let Some(url) = new["sourceImage"].as_str() {
        let path = format!("disks[{i}].initializeParams.sourceImage");
        images::inherit(&mut disk, &images::resolve(view, project, url, &path)?);
    }
    Ok(disk)
}

fn check(view: &View, draft: &Draft, machine: &str, attached: &Value, i: usize) -> Result<()> {
    let (name, zone) = (API.linked(&attached["source"]), location(draft.name));
    let disk = disk_behind(view, draft.project, attached, i)?;
    let refuse =
        |why: String| Err(Refusal::field(format!("disks[{i}].source"), &attached["source"], why));
    let is_replica = items(&disk["replicaZones"]).iter().any(|z| last_segment(text(z)) == zone);
    if disk["id"].is_string() && location(&name) != zone && !is_replica {
        return refuse(format!("The disk must be in the zone of the instance, {zone}."));
    }
    let is_shared = disk["multiWriter"] == true || text(&disk["accessMode"]).ends_with("_MANY");
    for user in disks::users(view, &name)?.iter().filter(|user| user.name != draft.name) {
        let mut modes = items(&user.body["disks"]).iter().chain([attached]);
        let is_written =
            modes.any(|d| d["source"] == attached["source"] && d["mode"] != "READ_ONLY");
        if is_written && !is_shared && attached["forceAttach"] != true {
            view.find(&user.name)?;
            return Err(in_use(&name, &user.name));
        }
    }
    // Google's own groups choose images and disks that suit their machines.
    if !view.is_guarded() {
        return Ok(());
    }
    let (of_type, needed) =
        (last_segment(text(&disk["type"])), machine_types::architecture(machine));
    let why = match disk["architecture"].as_str() {
        Some(has @ ("ARM64" | "X86_64")) if i == 0 && has != needed => format!(
            "Requested boot disk architecture ({has}) is not compatible with machine type \
             architecture ({needed})."
        ),
        _ if machine_types::disk_support(machine).0.is_some_and(|old| of_type.starts_with(old)) => {
            format!("{of_type} disk type cannot be used by {machine} machine type.")
        }
        _ => return Ok(()),
    };
    Err(Refusal::invalid(why))
}

/// Shielded VM is on by default, and needs an image that boots with UEFI.
fn settle_shield(view: &View, draft: &mut Draft) -> Result<()> {
    const FIELD: &str = "shieldedInstanceConfig";
    if !draft.changes(FIELD) {
        return Ok(());
    }
    let disk = disk_behind(view, draft.project, &draft.body["disks"][0], 0)?;
    let has_uefi = items(&disk["guestOsFeatures"]).iter().any(|f| f["type"] == "UEFI_COMPATIBLE");
    let options = ["enableSecureBoot", "enableVtpm", "enableIntegrityMonitoring"];
    if has_uefi {
        for option in options {
            or_default(&mut draft.body[FIELD][option], option != "enableSecureBoot");
        }
    } else if disk["sourceImage"].is_string()
        && options.iter().any(|o| draft.body[FIELD][o] == true)
    {
        let why = "Shielded VM Config can only be set when using a UEFI-compatible disk.";
        return draft.refuse(FIELD, why);
    }
    Ok(())
}

pub fn after_write(tx: &Tx, project: &Project, vm: &Record, old: Option<&Value>) -> Result<()> {
    for disk in old.map_or(&[][..], |old| items(&old["disks"])) {
        if disk["autoDelete"] == true && disk["source"].is_string() {
            tx.set_owner(&API.linked(&disk["source"]), None)?;
        }
    }
    for disk in items(&vm.body["disks"]).iter().filter(|disk| disk["source"].is_string()) {
        let name = API.linked(&disk["source"]);
        let may_exist = tx.is_loading() || disk[NEW]["onUpdateAction"] == "USE_EXISTING_DISK";
        if disk[NEW].is_object() && !is_attached(old, disk) && !(may_exist && tx.rival(&name)?) {
            let kind = if name.contains("/regions/") { &REGION_DISK } else { &DISK };
            resource::insert(tx, kind, project, &name, None, &new_disk(&name, &vm.body, disk))?;
        }
        if disk["autoDelete"] == true && disk["mode"] == "READ_WRITE" {
            tx.set_owner(&name, Some(&vm.name))?;
        }
    }
    Ok(())
}

fn new_disk(name: &str, vm: &Value, attached: &Value) -> Value {
    let mut disk = attached[NEW].clone();
    let default_type = machine_types::disk_support(last_segment(text(&vm["machineType"]))).1;
    let of_type = disk["diskType"].as_str().map_or(default_type, last_segment);
    disk["type"] =
        format!("{}/diskTypes/{of_type}", relative(collection_of(collection_of(name)))).into();
    disk["name"] = last_segment(name).into();
    disk["sizeGb"] = disk.get("diskSizeGb").unwrap_or(&attached["diskSizeGb"]).clone();
    for field in ["diskEncryptionKey", "guestOsFeatures"] {
        or_default(&mut disk[field], attached[field].clone());
    }
    disk
}

/// An instance shows some of what its disks are now, and not how they were made.
pub fn render(tx: &Tx, vm: &mut Record) -> store::Result<()> {
    unset(&mut vm.body, "params");
    for attached in each(&mut vm.body, "disks") {
        unset(attached, NEW);
        unset(attached, "forceAttach");
        let Some(disk) = tx.peek(&API.linked(&attached["source"]))? else { continue };
        attached["diskSizeGb"] = disk.body["sizeGb"].clone();
        for field in ["licenses", "architecture", "diskEncryptionKey"] {
            if let Some(value) = disk.body.get(field) {
                attached[field] = value.clone();
            }
        }
        if let Some(features) = disk.body.get("guestOsFeatures") {
            or_default(&mut attached["guestOsFeatures"], features.clone());
        }
    }
    Ok(())
}
