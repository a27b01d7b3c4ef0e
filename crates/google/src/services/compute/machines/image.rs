//! `google_compute_image`.

use serde_json::Value as Json;
use terrane_value::Value;

use super::disk::{DISK, SNAPSHOT, licenses};
use super::{ANY_KEY, COMPUTE, filtered, key, policy};
use crate::attributes::Attributes;
use crate::error::Result;
use crate::iam::Parent;
use crate::names::{Pattern, escape};
use crate::runtime::{Context, Declaration, Field, Rest, Step, field, link, same_link};
use crate::services::compute::params;

const IMAGE: Pattern = Pattern("projects/{project}/global/images/{name}");

pub static IMAGE_POLICY: Parent =
    policy(Pattern("projects/{project}/global/images/{image}"), "image");

pub fn image() -> Declaration {
    let rest = Rest::at(&COMPUTE, IMAGE).before_send(link_source_disk).update(Step::set_labels());
    Declaration::resource(rest)
        .fields([
            field("source_disk").same_if(same_link),
            link("source_image", IMAGE),
            link("source_snapshot", SNAPSHOT),
            licenses(),
            field("guest_os_features").server_default(),
            field("shielded_instance_initial_state").server_default(),
            field("raw_disk").input().fields([
                field("container_type").default_to("TAR").one_of(&["TAR"]),
                field("sha1").wire("sha1Checksum"),
            ]),
            key("image_encryption_key", ANY_KEY),
            key("source_disk_encryption_key", ANY_KEY).input(),
            key("source_image_encryption_key", ANY_KEY).input(),
            key("source_snapshot_encryption_key", ANY_KEY).input(),
            field("label_fingerprint").follows(&["effective_labels"]),
            params(),
        ])
        .replaces_except(&[])
}

/// An image has no zone of its own, so a disk's bare name lies in the provider's.
fn link_source_disk(context: &Context, image: &Value, mut body: Json) -> Result<Json> {
    let given = image.text("source_disk");
    if !given.is_empty() && !given.contains("regions/") {
        body["sourceDisk"] =
            DISK.name(&context.settings.locate(DISK, &DISK.parse_into(given, image)?)?)?.into();
    }
    Ok(body)
}

pub fn image_data() -> Declaration {
    Declaration::data(look_up)
        .fields([
            field("image_id").wire("id"),
            field("image_encryption_key_sha256").wire("imageEncryptionKey.sha256"),
            field("source_disk_encryption_key_sha256").wire("sourceDiskEncryptionKey.sha256"),
        ])
        .each(&["id", "project", "filter", "most_recent"], Field::local)
        .exactly_one_of(&["name", "family", "filter"])
}

fn look_up(context: &Context, config: &Value) -> Result<Value> {
    let config = context.settings.locate(IMAGE, config)?;
    let images = COMPUTE.url(&IMAGE.collection().path(&config)?);
    let json = match (config.text("name"), config.text("family")) {
        ("", "") => filtered(context, IMAGE, &config)?,
        ("", family) => context.client.get(&format!("{images}/family/{}", escape(family)))?,
        _ => context.client.get(&COMPUTE.url(&IMAGE.path(&config)?))?,
    };
    let image = context.decode(&json, &config)?;
    Ok(image.with_entry("id", IMAGE.name(&image)?.into()))
}
