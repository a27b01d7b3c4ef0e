//! The three kinds of block that stand for the disks of an instance.

use serde_json::{Value as Json, json};
use terrane_value::Value;

use super::disk::{DISK_TYPE, SNAPSHOT, STORAGE_POOL, ZONE, disk_name};
use super::json::{each, in_order, take, text, unwrapped, wrapped};
use super::{ANY_KEY, COMPUTE, count_differs, image_names, key, kms_key, named};
use crate::attributes::Attributes;
use crate::error::{Result, elements, found};
use crate::names::{bare_name, escape_path, last_segment, relative};
use crate::runtime::{Context, Field, check, field, link, same_link};

const MODES: &[&str] = &["READ_WRITE", "READ_ONLY"];
const INTERFACES: &[&str] = &["SCSI", "NVME"];
const RAW: &str = "disk_encryption_key_raw";
const RSA: &str = "disk_encryption_key_rsa";
const KMS: &str = "kms_key_self_link";
const KEY_USER: &str = "disk_encryption_service_account";

pub fn fields() -> [Field; 3] {
    let boot = persistent("boot_disk")
        .replaces_if(count_differs)
        .fields([
            field("auto_delete").send_empty(),
            field("interface").one_of(INTERFACES).decode(|interface, prior| {
                prior.as_str().filter(|p| !p.is_empty()).map_or(Json::Null, |_| interface.clone())
            }),
            guest_os_features(),
            initialize_params(),
        ])
        .each(&[RAW], |raw| raw.conflicts(&[RSA, KMS]))
        .each(&[RSA], |rsa| rsa.conflicts(&[KMS]))
        .each(
            &["device_name", "mode", "source", "guest_os_features", RAW, RSA, KMS, KEY_USER],
            Field::replaces,
        );
    let scratch = field("scratch_disk").replaces_if(count_differs).fields([
        field("interface").one_of(INTERFACES),
        field("size").wire("diskSizeGb").replaces().check(check::whole(375..=i64::MAX)),
    ]);
    [boot, scratch, persistent("attached_disk")]
}

fn persistent(name: &str) -> Field {
    field(name).fields([
        field("source").same_if(same_link),
        field("mode").one_of(MODES),
        field("force_attach").input().replaces(),
        field(RAW).wire("diskEncryptionKey.rawKey").input(),
        field(RSA).wire("diskEncryptionKey.rsaEncryptedKey").input(),
        field(KEY_USER).wire("diskEncryptionKey.kmsKeyServiceAccount").input(),
        field("disk_encryption_key_sha256").wire("diskEncryptionKey.sha256").output(),
        kms_key(KMS, "diskEncryptionKey.kmsKeyName"),
    ])
}

pub fn guest_os_features() -> Field {
    field("guest_os_features")
        .encode(|features, _| wrapped(&features, "type"))
        .decode(|features, _| unwrapped(features, "type"))
}

fn initialize_params() -> Field {
    const FIXED: &[&str] = &[
        "type",
        "image",
        "snapshot",
        "resource_manager_tags",
        "resource_policies",
        "provisioned_iops",
        "provisioned_throughput",
        "enable_confidential_compute",
        "storage_pool",
        "architecture",
        "replica_zones",
    ];
    field("initialize_params")
        .server_default()
        .replaces_if(count_differs)
        .fields([
            field("size").wire("diskSizeGb").check(check::whole(1..=i64::MAX)),
            named(link("type", DISK_TYPE)).wire("diskType"),
            field("image").wire("sourceImage").same_if(image_names::same_image),
            link("snapshot", SNAPSHOT).wire("sourceSnapshot").input(),
            key("source_image_encryption_key", ANY_KEY).input(),
            key("source_snapshot_encryption_key", ANY_KEY).input(),
            field("resource_manager_tags").input(),
            field("resource_policies").at_most(1).compare_as(bare_name),
            named(link("storage_pool", STORAGE_POOL)),
            field("architecture").one_of(&["X86_64", "ARM64"]),
            named(link("replica_zones", ZONE)).compare_as(bare_name),
        ])
        .each(FIXED, Field::replaces)
}

/// Joins the blocks of a body into Google's one list.
pub fn to_google(context: &Context, instance: &Value, body: &mut Json) -> Result<()> {
    let mut disks = Vec::new();
    if let mut boot @ Json::Object(_) = take(body, "bootDisk") {
        boot["boot"] = true.into();
        if let Some(image) = boot.pointer_mut("/initializeParams/sourceImage") {
            *image = image_names::resolve(context, instance.text("project"), text(image))?.into();
        }
        disks.push(boot);
    }
    for scratch in each(body, "scratchDisk") {
        let of_type = DISK_TYPE.name(&instance.with_entry("name", "local-ssd".into()))?;
        (scratch["type"], scratch["autoDelete"]) = ("SCRATCH".into(), true.into());
        scratch["initializeParams"] = json!({"diskType": of_type});
    }
    for blocks in ["scratchDisk", "attachedDisk"] {
        disks.extend_from_slice(elements(&take(body, blocks)));
    }
    for source in disks.iter_mut().filter_map(|disk| disk.get_mut("source")) {
        *source = disk_name(context, instance, text(source))?.into();
    }
    body["disks"] = disks.into();
    Ok(())
}

/// Which of the three blocks stands for a disk of Google's list, by its name on the wire.
pub fn block_of(disk: &Json) -> &'static str {
    match text(&disk["type"]) {
        _ if disk["boot"] == true => "bootDisk",
        "SCRATCH" => "scratchDisk",
        _ => "attachedDisk",
    }
}

/// The reverse. Google does not keep how the boot disk was made, so the disk itself is read.
pub fn from_google(context: &Context, known: &Value, json: &mut Json) -> Result<()> {
    let disks = take(json, "disks");
    let of = |block| {
        elements(&disks).iter().filter(|disk| block_of(disk) == block).cloned().collect::<Json>()
    };
    let sources = known.items("attached_disk").iter().map(|disk| last_segment(disk.text("source")));
    json["attachedDisk"] =
        in_order(&of("attachedDisk"), sources, |disk| last_segment(text(&disk["source"])));
    (json["scratchDisk"], json["bootDisk"]) = (of("scratchDisk"), of("bootDisk"));
    for boot in each(json, "bootDisk") {
        let name = escape_path(relative(text(&boot["source"])).unwrap_or_default())?;
        if let Some(mut disk @ Json::Object(_)) = found(context.client.get(&COMPUTE.url(&name)))? {
            (disk["diskSizeGb"], disk["diskType"]) =
                (take(&mut disk, "sizeGb"), take(&mut disk, "type"));
            boot["initializeParams"] = disk;
        }
    }
    Ok(())
}
