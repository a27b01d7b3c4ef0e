//! `google_compute_disk` and `google_compute_region_disk`.

use serde_json::{Value as Json, json};
use terrane_provider::Problem;
use terrane_value::{Path, Value};

use super::json::{map_texts, text};
use super::{ANY_KEY, COMPUTE, Spread, changes, image_names, key, named, policy};
use crate::attributes::Attributes;
use crate::error::{Error, Result, elements, found};
use crate::iam::Parent;
use crate::names::{Pattern, bare_name, escape, escape_path, relative};
use crate::runtime::{Context, Declaration, Draft, Field, Rest, Step, field, link, same_link};
use crate::services::compute::{name, params};

pub const DISK: Pattern = Pattern("projects/{project}/zones/{zone}/disks/{name}");
pub const REGION_DISK: Pattern = Pattern("projects/{project}/regions/{region}/disks/{name}");
pub const SNAPSHOT: Pattern = Pattern("projects/{project}/global/snapshots/{name}");
pub const DISK_TYPE: Pattern = Pattern("projects/{project}/zones/{zone}/diskTypes/{name}");
pub const STORAGE_POOL: Pattern = Pattern("projects/{project}/zones/{zone}/storagePools/{name}");
pub const ZONE: Pattern = Pattern("projects/{project}/zones/{name}");

pub static DISK_POLICY: Parent = policy(DISK, "name");
pub static REGION_DISK_POLICY: Parent = policy(REGION_DISK, "name");

const TUNED: &[&str] = &["provisioned_iops", "provisioned_throughput", "access_mode"];
const SNAPSHOT_FIRST: &str = "create_snapshot_before_destroy";
const SNAPSHOT_PREFIX: &str = "create_snapshot_before_destroy_prefix";

pub fn disk(spread: Spread) -> Declaration {
    let rest = Rest::at(&COMPUTE, spread.pick(DISK, REGION_DISK))
        .before_send(resolve_image)
        .update(Step::set_labels())
        .update(Step::post("/resize").of(&["size"]))
        .update(Step::custom(tune).of(TUNED))
        .delete_with(delete);
    let region_type = Pattern("projects/{project}/regions/{region}/diskTypes/{name}");
    let own = match spread {
        Spread::Zonal => vec![
            name(),
            params(),
            field("interface").input(),
            field("resource_policies").compare_as(bare_name),
            field("architecture").input(),
            named(link("storage_pool", STORAGE_POOL)),
            field("source_instant_snapshot").same_if(same_link),
            key("disk_encryption_key", ANY_KEY),
            key("source_image_encryption_key", &ANY_KEY[..3]),
            key("source_snapshot_encryption_key", &ANY_KEY[..3]),
        ],
        Spread::Regional => vec![
            link("replica_zones", ZONE).compare_as(bare_name),
            key("disk_encryption_key", &["kms_key_name", "raw_key", "rsa_encrypted_key"]),
            key("source_image_encryption_key", &["kms_key_name", "raw_key", "rsa_encrypted_key"]),
            key("source_snapshot_encryption_key", &["raw_key"]),
        ],
    };
    Declaration::resource(rest)
        .fields(own)
        .fields([
            named(link("type", spread.pick(DISK_TYPE, region_type))).default_to("pd-standard"),
            field("size").wire("sizeGb").replaces_if(shrinks),
            field("image").wire("sourceImage").same_if(image_names::same_image),
            link("snapshot", SNAPSHOT).wire("sourceSnapshot"),
            field("source_disk").same_if(same_link),
            field("async_primary_disk.disk").same_if(same_link),
            field("guest_os_features").server_default(),
            licenses(),
            field("disk_id").wire("id"),
            field("label_fingerprint").follows(&["effective_labels"]),
            field(SNAPSHOT_FIRST).local().default_to(false),
            field(SNAPSHOT_PREFIX).local(),
        ])
        .replaces_except(&[
            "provisioned_iops",
            "provisioned_throughput",
            "access_mode",
            SNAPSHOT_FIRST,
            SNAPSHOT_PREFIX,
        ])
        .adjust(only_hyperdisks_are_tuned)
}

pub fn licenses() -> Field {
    field("licenses").compare_as(bare_name).encode(|licenses, holder| {
        map_texts(&licenses, |license| match license.contains('/') {
            true => license.to_owned(),
            false => format!("projects/{}/global/licenses/{license}", holder.text("project")),
        })
    })
}

fn shrinks(prior: &Value, new: &Value) -> bool {
    let size = |value: &Value| value.as_number()?.to_i64();
    size(prior).zip(size(new)).is_some_and(|(prior, new)| new < prior)
}

fn only_hyperdisks_are_tuned(draft: &mut Draft) -> Result<(), Problem> {
    if draft.changes("provisioned_iops") && !draft.planned.text("type").contains("hyperdisk") {
        draft.replace.push(Path::root().attr("provisioned_iops"));
    }
    Ok(())
}

fn resolve_image(context: &Context, disk: &Value, mut body: Json) -> Result<Json> {
    if let Some(image) = body.get_mut("sourceImage") {
        *image = image_names::resolve(context, disk.text("project"), text(image))?.into();
    }
    Ok(body)
}

/// The name of a zonal or regional disk, given by any part of it to `user`.
pub fn disk_name(context: &Context, user: &Value, given: &str) -> Result<String> {
    if let Some(full) = relative(given) {
        return Ok(full.to_owned());
    }
    if given.starts_with("regions/") || given.starts_with("zones/") {
        return Ok(format!("projects/{}/{given}", user.text("project")));
    }
    DISK.name(&context.settings.locate(DISK, &DISK.parse_into(given, user)?)?)
}

fn tune(rest: &Rest, context: &Context, prior: &Value, planned: &Value) -> Result<()> {
    let changed = changes(rest, context, prior, planned)?;
    let (mut body, mut paths) = (json!({"name": planned.text("name")}), Vec::new());
    for path in TUNED.iter().filter_map(|name| context.root.child(name)).map(|field| &field.wire) {
        if let Some(value) = changed.get(path) {
            body[path] = value.clone();
            paths.push(format!("paths={path}"));
        }
    }
    let url = format!("{}?{}", rest.url(planned)?, paths.join("&"));
    COMPUTE.finish(&context.client, context.client.patch(&url, &body)?)
}

/// Detaches the disk with the relative name `disk` from the instance at `url`, if it is attached.
pub fn detach(context: &Context, url: &str, disk: &str) -> Result<()> {
    let instance = found(context.client.get(url))?.unwrap_or_default();
    for attached in elements(&instance["disks"]) {
        if relative(text(&attached["source"])) == Some(disk) {
            let url =
                format!("{url}/detachDisk?deviceName={}", escape(text(&attached["deviceName"])));
            COMPUTE.finish(&context.client, context.client.post(&url, &json!({}))?)?;
        }
    }
    Ok(())
}

fn delete(rest: &Rest, context: &Context, disk: &Value) -> Result<()> {
    let url = rest.url(disk)?;
    let current = context.client.get(&url)?;
    if disk.flag(SNAPSHOT_FIRST) {
        snapshot(context, disk)?;
    }
    let name = relative(text(&current["selfLink"])).unwrap_or_default();
    for user in elements(&current["users"]).iter().filter_map(|user| relative(text(user))) {
        detach(context, &COMPUTE.url(&escape_path(user)?), name)?;
    }
    COMPUTE.finish(&context.client, context.client.delete(&url)?)
}

fn snapshot(context: &Context, disk: &Value) -> Result<()> {
    let prefix = Some(disk.text(SNAPSHOT_PREFIX)).filter(|prefix| !prefix.is_empty());
    let prefix = prefix.unwrap_or(disk.text("name"));
    if prefix.len() > 48 {
        let why = format!(
            "{prefix:?} is too long for a snapshot's name. Set {SNAPSHOT_PREFIX} to at most 48 characters."
        );
        return Err(Error::new(why));
    }
    let name = format!("{prefix}-{}", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"));
    let mut body = json!({"name": name, "sourceDisk": disk.text("self_link")});
    let key = &Rest::body(context, disk)?["diskEncryptionKey"];
    if key.get("rawKey").or(key.get("rsaEncryptedKey")).is_some() {
        body["sourceDiskEncryptionKey"] = key.clone();
        body["snapshotEncryptionKey"] = key.clone();
    }
    let url = COMPUTE.url(&SNAPSHOT.collection().path(disk)?);
    COMPUTE.finish(&context.client, context.client.post(&url, &body)?)
}
