//! Zonal and regional disks.

use http::Method as Verb;
use serde_json::Value;

use super::catalog::{self, disk_types};
use super::instances::INSTANCE;
use super::resource_policies::{self, ADD_POLICIES, FOR_DISKS, POLICIES, REMOVE_POLICIES};
use super::{API, DESCRIPTION, NAME, SET_LABELS, V1, encryption, images, kind, region_of};
use crate::call::Call;
use crate::fields::{int, items, or_default, text};
use crate::guards::org_policy;
use crate::kind::{Draft, Grade, Kind, Method};
use crate::links;
use crate::listing::LIST;
use crate::names::{collection_of, last_segment, relative};
use crate::policy::{COMPUTE_GET_POLICY, COMPUTE_SET_POLICY};
use crate::refusal::{Refusal, Result};
use crate::resource::{self, CREATE, DELETE, GET, MERGE_PATCH};
use crate::schema::Type::{AnyLink, Known};
use crate::schema::{Field, field};
use crate::services::locations::Region;
use crate::store::{self, Record, Tx, View};

pub static DISK: Kind = disks("projects/*/zones/*/disks");
pub static REGION_DISK: Kind = disks("projects/*/regions/*/disks");
pub static DISKS: &[&Kind] = &[&DISK, &REGION_DISK];

pub static SNAPSHOT: Kind = Kind {
    grade: Grade::Stored,
    fields: &[
        NAME,
        DESCRIPTION,
        field("sourceDisk", AnyLink(DISKS)).loose().needs("createSnapshot"),
    ],
    methods: &[CREATE, GET, LIST, DELETE, SET_LABELS],
    rules: |_, draft| {
        draft.body["status"] = "READY".into();
        encryption::forget_keys(&mut draft.body)
    },
    ..kind("Snapshot", "projects/*/global/snapshots")
};

const fn disks(path: &'static str) -> Kind {
    Kind { fields: FIELDS, methods: METHODS, rules, render, ..kind("Disk", path) }
}

static FIELDS: &[Field] = &[
    NAME,
    DESCRIPTION,
    POLICIES,
    field("sourceDisk", AnyLink(&[&DISK, &REGION_DISK])).loose().needs("useReadOnly"),
    field("physicalBlockSizeBytes", Known).default("\"4096\""),
];

const METHODS: &[Method] = &[
    CREATE,
    GET,
    LIST,
    MERGE_PATCH,
    DELETE,
    SET_LABELS,
    Method::object(Verb::POST, "/resize", resize),
    ADD_POLICIES,
    REMOVE_POLICIES,
    COMPUTE_GET_POLICY,
    COMPUTE_SET_POLICY,
];

/// The zone or region of an object.
pub fn location(name: &str) -> &str {
    last_segment(collection_of(collection_of(name)))
}

/// The machines to which a disk is attached.
pub fn users(view: &View, disk: &str) -> store::Result<Vec<Record>> {
    view.referring(disk, &INSTANCE.full_name())
}

fn render(tx: &Tx, disk: &mut Record) -> store::Result<()> {
    let users = users(tx, &disk.name)?;
    if !users.is_empty() {
        disk.body["users"] = users.iter().map(|user| API.link(&user.name)).collect();
    }
    crate::fields::unset(&mut disk.body, "params");
    Ok(())
}

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    encryption::forget_keys(&mut draft.body)?;
    if draft.old.is_none() {
        draft.body["status"] = "READY".into();
        settle_type(draft)?;
        copy_source(view, draft)?;
    }
    settle_size(draft)?;
    settle_performance(draft)?;
    if draft.old.is_none() {
        settle_replicas(draft)?;
        let location = location(draft.name);
        org_policy::require_location(view, draft.project, location)?;
        encryption::protect(view, draft.project, &mut draft.body, "diskEncryptionKey", location)?;
    }
    resource_policies::check_attached(view, draft, FOR_DISKS)
}

fn settle_type(draft: &mut Draft) -> Result<()> {
    let scope = relative(collection_of(collection_of(draft.name)));
    or_default(&mut draft.body["type"], format!("{scope}/diskTypes/pd-standard"));
    let link = catalog::link(draft, "diskTypes", text(&draft.body["type"]), "type")?;
    draft.body["type"] = link.as_str().into();
    match last_segment(&link) {
        "local-ssd" => draft.refuse("type", "A local SSD can be created only with its instance."),
        name if disk_types::named(name).is_none() => {
            draft.refuse("type", "The referenced diskType resource cannot be found.")
        }
        _ => Ok(()),
    }
}

/// Takes over what the image or disk of which a new disk is made decides.
fn copy_source(view: &View, draft: &mut Draft) -> Result<()> {
    images::link_licenses(draft);
    if draft.has("sourceSnapshot") {
        let name = links::relative_name(text(&draft.body["sourceSnapshot"]), draft.project);
        draft.body["sourceSnapshot"] = format!("{V1}{name}").into();
    }
    let (what, field, source) = match links::follow(view, DISKS, &draft.body["sourceDisk"])? {
        Some(disk) => ("source disk", "sourceDisk", disk.body),
        None if draft.has("sourceImage") => {
            let url = text(&draft.body["sourceImage"]);
            ("image", "sourceImage", images::resolve(view, draft.project, url, "sourceImage")?)
        }
        None => return Ok(()),
    };
    draft.body[field] = source["selfLink"].clone();
    draft.body[format!("{field}Id")] = text(&source["id"]).into();
    images::inherit(&mut draft.body, &source);
    let least = int(&source["sizeGb"]).or(int(&source["diskSizeGb"])).unwrap_or(10);
    let of_type = disk_types::named(last_segment(text(&draft.body["type"])));
    or_default(
        &mut draft.body["sizeGb"],
        of_type.map_or(least, |t| t.least.max(least)).to_string(),
    );
    if let Some(size) = int(&draft.body["sizeGb"]).filter(|size| *size < least) {
        let why = format!(
            "Requested disk size ({size} GB) cannot be smaller than the {what} size ({least} GB)"
        );
        return draft.refuse("sizeGb", why);
    }
    let publisher = text(&source["selfLink"]).trim_start_matches(V1).split('/').nth(1);
    let publisher = publisher.unwrap_or_default();
    const TRUSTED: &str = "compute.trustedImageProjects";
    if field == "sourceImage"
        && !org_policy::allows(view, draft.project, TRUSTED, &format!("projects/{publisher}"))?
    {
        let why = format!("Use of images from project {publisher} is prohibited.");
        return Err(org_policy::violation(draft.project, TRUSTED, why));
    }
    Ok(())
}

fn settle_size(draft: &mut Draft) -> Result<()> {
    let Some(of_type) = disk_types::named(last_segment(text(&draft.body["type"]))) else {
        return draft.refuse("type", "The referenced diskType resource cannot be found.");
    };
    or_default(&mut draft.body["sizeGb"], of_type.default.to_string());
    let is_replicated = draft.has("region") && of_type.name == "pd-standard";
    let (least, most) = (if is_replicated { 200 } else { of_type.least }, of_type.most);
    let size = int(&draft.body["sizeGb"]).unwrap_or_default();
    match draft.old.and_then(|old| int(&old["sizeGb"])) {
        Some(old) if size == old => Ok(()),
        Some(old) if size < old => draft.refuse("sizeGb", larger_than(old)),
        _ if size < least => {
            draft.refuse("sizeGb", format!("Disk size cannot be smaller than {least} GB."))
        }
        _ if size > most => {
            draft.refuse("sizeGb", format!("Disk size cannot be larger than {most} GB."))
        }
        _ => Ok(()),
    }
}

fn larger_than(size: i64) -> String {
    format!("New disk size must be larger than existing size '{size}' GB.")
}

fn settle_performance(draft: &mut Draft) -> Result<()> {
    let of_type = last_segment(text(&draft.body["type"])).to_owned();
    let size = int(&draft.body["sizeGb"]).unwrap_or_default();
    if of_type.starts_with("hyperdisk") {
        or_default(&mut draft.body["accessMode"], "READ_WRITE_SINGLE");
    }
    if of_type.starts_with("hyperdisk-balanced") {
        let (iops, throughput) = ((3000 + 6 * size).min(160_000), (140 + 3 * size / 2).min(2400));
        or_default(&mut draft.body["provisionedIops"], iops.to_string());
        or_default(&mut draft.body["provisionedThroughput"], throughput.to_string());
    }
    let is_provisioned = int(&draft.body["provisionedIops"]).is_some_and(|iops| iops > 0);
    if is_provisioned && of_type.starts_with("pd-") && of_type != "pd-extreme" {
        let why = format!("Provisioned IOPS cannot be specified with disk type {of_type}.");
        return draft.refuse("provisionedIops", why);
    }
    Ok(())
}

fn settle_replicas(draft: &mut Draft) -> Result<()> {
    if !draft.has("region") {
        return Ok(());
    }
    let given = items(&draft.body["replicaZones"]).iter();
    let zones: Vec<_> = given.map(|zone| last_segment(text(zone)).to_owned()).collect();
    let is_near = |zone: &String| Region::of_zone(zone).map(|r| r.name) == region_of(draft.name);
    if zones.len() != 2 || zones[0] == zones[1] || !zones.iter().all(is_near) {
        return draft
            .refuse("replicaZones", "Exactly two zones of the disk's region are required.");
    }
    let link = |zone| format!("{V1}projects/{}/zones/{zone}", draft.project.id);
    draft.body["replicaZones"] = zones.iter().map(link).collect();
    Ok(())
}

fn resize(tx: &Tx, call: &Call) -> Result<Value> {
    static REQUEST: &[Field] = &[field("sizeGb", Known).required()];
    let size = call.read(tx, "DisksResizeRequest", REQUEST)?["sizeGb"].take();
    resource::change(tx, call, |disk| {
        if disk["sizeGb"] == size {
            return Err(Refusal::field("sizeGb", &size, larger_than(int(&size).unwrap_or(0))));
        }
        disk["sizeGb"] = size;
        Ok(())
    })
}
