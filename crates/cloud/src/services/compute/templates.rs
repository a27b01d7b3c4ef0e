//! Instance templates, global and regional.

use serde_json::Value;

use super::catalog::{disk_types, machine_types};
use super::instances::interfaces;
use super::instances::properties::{self, each};
use super::networks::NETWORK;
use super::subnetworks::SUBNETWORK;
use super::{DESCRIPTION, NAME, encryption, images, kind, region_of};
use crate::fields::{items, text};
use crate::kind::{Draft, Kind, Method};
use crate::labels;
use crate::listing::LIST;
use crate::names::last_segment;
use crate::policy::{COMPUTE_GET_POLICY, COMPUTE_SET_POLICY};
use crate::refusal::{Refusal, Result};
use crate::resource::{CREATE, DELETE, GET};
use crate::schema::Type::{AnyLink, Known, Unimplemented};
use crate::schema::{Field, field};
use crate::store::View;

pub static TEMPLATE: Kind = templates("projects/*/global/instanceTemplates");
pub static REGION_TEMPLATE: Kind = templates("projects/*/regions/*/instanceTemplates");
pub static TEMPLATES: &[&Kind] = &[&TEMPLATE, &REGION_TEMPLATE];

const fn templates(path: &'static str) -> Kind {
    Kind { fields: FIELDS, methods: METHODS, rules, ..kind("InstanceTemplate", path) }
}

/// A template keeps nothing that it names from being deleted.
static FIELDS: &[Field] = &[
    NAME,
    DESCRIPTION,
    field("sourceInstance", Unimplemented),
    field("properties", Known).required(),
    field("properties.machineType", Known).required(),
    field("properties.disks", Known).required(),
    field("properties.networkInterfaces.network", AnyLink(&[&NETWORK])).loose(),
    field("properties.networkInterfaces.subnetwork", AnyLink(&[&SUBNETWORK])).loose(),
];
const METHODS: &[Method] = &[CREATE, GET, LIST, DELETE, COMPUTE_GET_POLICY, COMPUTE_SET_POLICY];

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    encryption::forget_keys(&mut draft.body)?;
    let (project, region) = (draft.project, region_of(draft.name));
    let vm = &mut draft.body["properties"];
    for (i, nic) in each(vm, "networkInterfaces").enumerate() {
        interfaces::fill_in(i, nic);
        let Some(own_region) = region_of(text(&nic["subnetwork"])) else { continue };
        let path = format!("properties.networkInterfaces[{i}]");
        let found =
            interfaces::subnetwork(view, project, region.unwrap_or(own_region), nic, &path)?;
        if let Some(subnetwork) = found {
            nic["network"] = subnetwork.body["network"].clone();
        }
    }
    properties::settle(view, project, vm, None, "properties.")?;
    labels::check("properties.labels", &vm["labels"])?;
    if !machine_types::is_known(text(&vm["machineType"])) {
        let why = "Instance properties must provide existing machine type.";
        return Err(Refusal::field("properties.machineType", &vm["machineType"], why));
    }
    for (i, disk) in items(&vm["disks"]).iter().enumerate() {
        let (new, path) =
            (&disk["initializeParams"], format!("properties.disks[{i}].initializeParams"));
        if new["diskType"].as_str().is_some_and(|t| disk_types::named(last_segment(t)).is_none()) {
            let why = "The referenced diskType resource cannot be found.";
            return Err(Refusal::field(format!("{path}.diskType"), &new["diskType"], why));
        }
        if let Some(url) = new["sourceImage"].as_str() {
            images::resolve(view, project, url, &format!("{path}.sourceImage"))?;
        }
    }
    Ok(())
}

/// The body that makes an instance of `template` in `zone`, but for its name. A template names
/// what lies in a zone or region without saying which.
pub fn instance(template: &Value, zone: &str) -> Value {
    let mut vm = template["properties"].clone();
    let region = zone.rsplit_once('-').map_or(zone, |(region, _)| region);
    let place = |name: &mut Value, scope: &str, collection: &str| {
        if name.as_str().is_some_and(|name| !name.contains('/')) {
            *name = format!("{scope}/{collection}/{}", text(name)).into();
        }
    };
    let (zone, region) = (format!("zones/{zone}"), format!("regions/{region}"));
    place(&mut vm["machineType"], &zone, "machineTypes");
    for card in each(&mut vm, "guestAccelerators") {
        place(&mut card["acceleratorType"], &zone, "acceleratorTypes");
    }
    each(&mut vm, "resourcePolicies").for_each(|name| place(name, &region, "resourcePolicies"));
    for disk in each(&mut vm, "disks") {
        place(&mut disk["source"], &zone, "disks");
        let Some(new) = disk.get_mut("initializeParams") else { continue };
        each(new, "resourcePolicies").for_each(|name| place(name, &region, "resourcePolicies"));
    }
    vm
}
