//! The rules for the properties that instances and their templates share.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::call::Project;
use crate::fields::{items, or_default, text};
use crate::guards::callers;
use crate::names::{is_label, last_segment};
use crate::policy::is_email;
use crate::refusal::{Refusal, Result};
use crate::services::compute::catalog::machine_types;
use crate::services::compute::fingerprint_of;
use crate::services::iam;
use crate::store::View;

const MOST_TAGS: usize = 64;
const MOST_METADATA_BYTES: usize = 256 << 10;
static CONFIDENTIAL_SERIES: &[&str] =
    &["n2d", "n4d", "c2d", "c3d", "c4d", "c3", "c4", "a3", "a4", "g4"];

/// `at` precedes the paths in refusals.
pub fn settle(
    view: &View,
    project: &Project,
    vm: &mut Value,
    old: Option<&Value>,
    at: &str,
) -> Result<()> {
    fill_in(vm);
    let refuse = |path: &str, value: &Value, why: &str| {
        Err(Refusal::field(format!("{at}{path}"), value, why))
    };
    if let Some((path, value, why)) = metadata_fault(vm).or(tags_fault(vm)) {
        return refuse(path, value, why);
    }
    let decisive = ["scheduling", "machineType", "guestAccelerators"];
    if decisive.iter().any(|field| old.is_none_or(|old| old[field] != vm[field]))
        && let Some((path, value, why)) =
            // Only an instance has a status. A template may be used with another machine type.
            preemption_fault(vm)
                .or(maintenance_fault(vm).filter(|_| vm["status"].is_string()))
    {
        return refuse(path, value, why);
    }
    let accounts = &vm["serviceAccounts"];
    match items(accounts) {
        _ if old.is_some_and(|old| old["serviceAccounts"] == *accounts) => Ok(()),
        [] => Ok(()),
        [account] => match text(&account["email"]) {
            "default" => callers::require_act_as(view, &iam::default_compute_account(project)),
            email if is_email(email) && !email.contains('/') => {
                callers::require_act_as(view, email)
            }
            _ => refuse("serviceAccounts[0].email", &account["email"], "Must be an email address."),
        },
        _ => refuse("serviceAccounts", accounts, "Only one service account is supported."),
    }
}

pub fn is_confidential(vm: &Value) -> bool {
    let config = &vm["confidentialInstanceConfig"];
    config["enableConfidentialCompute"] == true
        || !matches!(
            text(&config["confidentialInstanceType"]),
            "" | "CONFIDENTIAL_INSTANCE_TYPE_UNSPECIFIED"
        )
}

fn has_accelerators(vm: &Value) -> bool {
    let series = machine_types::series(last_segment(text(&vm["machineType"])));
    !items(&vm["guestAccelerators"]).is_empty()
        || matches!(series, "a2" | "a3" | "a4" | "a4x" | "g2" | "g4")
}

/// The objects of a list that may be unset.
pub fn each<'a>(
    holder: &'a mut Value,
    list: &str,
) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    holder.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten()
}

fn fill_in(vm: &mut Value) {
    vm["metadata"]["kind"] = "compute#metadata".into();
    each(&mut vm["metadata"], "items").for_each(|item| or_default(&mut item["value"], ""));
    for part in ["metadata", "tags"] {
        vm[part]["fingerprint"] = fingerprint_of(&vm[part]["items"]).into();
    }
    each(vm, "serviceAccounts").for_each(|account| or_default(&mut account["email"], "default"));
    for (i, disk) in each(vm, "disks").enumerate() {
        disk["kind"] = "compute#attachedDisk".into();
        disk["index"] = i.into();
        for (field, default) in [("type", "PERSISTENT"), ("mode", "READ_WRITE")] {
            or_default(&mut disk[field], default);
        }
        or_default(&mut disk["boot"], false);
        or_default(&mut disk["autoDelete"], false);
    }
    name_devices(vm);
    let cannot_move = has_accelerators(vm) || is_confidential(vm);
    let scheduling = &mut vm["scheduling"];
    or_default(scheduling, json!({}));
    // The official provider sends a null before the affinities.
    if let Some(Value::Array(affinities)) = scheduling.get_mut("nodeAffinities") {
        affinities.retain(|affinity| affinity["key"].is_string());
    }
    or_default(&mut scheduling["provisioningModel"], "STANDARD");
    let is_spot = scheduling["provisioningModel"] == "SPOT";
    or_default(&mut scheduling["preemptible"], is_spot);
    let is_preemptible = scheduling["preemptible"] == true;
    or_default(&mut scheduling["automaticRestart"], !is_preemptible);
    let on_maintenance = if is_preemptible || cannot_move { "TERMINATE" } else { "MIGRATE" };
    or_default(&mut scheduling["onHostMaintenance"], on_maintenance);
}

fn name_devices(vm: &mut Value) {
    let taken: BTreeSet<_> =
        items(&vm["disks"]).iter().map(|disk| text(&disk["deviceName"]).to_owned()).collect();
    let mut next = [0, 0];
    for (i, disk) in each(vm, "disks").enumerate().filter(|(_, d)| d["deviceName"].is_null()) {
        let is_local = disk["type"] == "SCRATCH";
        let (stem, least) = if is_local { ("local-ssd", 0) } else { ("persistent-disk", i) };
        let next = &mut next[usize::from(is_local)];
        *next = least.max(*next);
        while taken.contains(&format!("{stem}-{next}")) {
            *next += 1;
        }
        disk["deviceName"] = format!("{stem}-{next}").into();
        *next += 1;
    }
}

/// The path of a field, its value, and what is wrong with it.
type Fault<'a> = Option<(&'static str, &'a Value, &'static str)>;

fn metadata_fault(vm: &Value) -> Fault<'_> {
    let mut keys = BTreeSet::new();
    items(&vm["metadata"]["items"]).iter().find_map(|item| {
        let key = text(&item["key"]);
        let is_plain = key.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b));
        let why = if !is_plain || !(1..=128).contains(&key.len()) {
            "Must be a match of regex '[a-zA-Z0-9-_]{1,128}'"
        } else if !keys.insert(key) {
            "Metadata has duplicate keys."
        } else if text(&item["value"]).len() > MOST_METADATA_BYTES {
            "Its value is too large: the maximum size is 262144 characters."
        } else {
            return None;
        };
        Some(("metadata.items.key", &item["key"], why))
    })
}

fn tags_fault(vm: &Value) -> Fault<'_> {
    let tags = items(&vm["tags"]["items"]);
    let malformed = tags.iter().find(|tag| !is_label(text(tag)));
    let why = "Must be a match of regex '(?:[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?)'";
    (malformed.map(|tag| ("tags.items", tag, why)))
        .or(tags.get(MOST_TAGS).map(|tag| ("tags.items", tag, "At most 64 tags are allowed.")))
}

fn preemption_fault(vm: &Value) -> Fault<'_> {
    let (scheduling, preemptible) = (&vm["scheduling"], &vm["scheduling"]["preemptible"]);
    let why = if preemptible == true && scheduling["automaticRestart"] == true {
        "Scheduling must have preemptible be false when AutomaticRestart is true."
    } else if preemptible == true && scheduling["onHostMaintenance"] == "MIGRATE" {
        "Scheduling must have preemptible be false when OnHostMaintenance isn't TERMINATE."
    } else if preemptible == false && scheduling["provisioningModel"] == "SPOT" {
        "It contradicts the provisioning model SPOT."
    } else {
        return None;
    };
    Some(("scheduling.preemptible", preemptible, why))
}

fn maintenance_fault(vm: &Value) -> Fault<'_> {
    let series = machine_types::series(last_segment(text(&vm["machineType"])));
    if is_confidential(vm) && !CONFIDENTIAL_SERIES.contains(&series) {
        let why = "Confidential Instance Config is only supported for compatible machine types.";
        return Some(("machineType", &vm["machineType"], why));
    }
    let (scheduling, action) = (&vm["scheduling"], &vm["scheduling"]["onHostMaintenance"]);
    let technology = text(&vm["confidentialInstanceConfig"]["confidentialInstanceType"]);
    let why = if action == "MIGRATE" && has_accelerators(vm) {
        "Instances with guest accelerators do not support live migration."
    } else if action == "MIGRATE" && matches!(technology, "SEV_SNP" | "TDX") {
        "This kind of Confidential VM does not support live migration."
    } else if action == "TERMINATE" && series == "e2" && scheduling["preemptible"] == false {
        "e2 instances do not support onHostMaintenance=TERMINATE unless they are preemptible."
    } else {
        return None;
    };
    Some(("scheduling.onHostMaintenance", action, why))
}
