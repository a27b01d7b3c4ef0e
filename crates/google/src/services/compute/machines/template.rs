//! `google_compute_instance_template` and `google_compute_region_instance_template`.

use serde_json::{Value as Json, json};
use terrane_provider::Problem;
use terrane_value::{Path, Value};

use super::instance_disks::guest_os_features;
use super::json::{each, map_texts, take, text};
use super::properties::{self, part_of};
use super::{ANY_KEY, COMPUTE, filtered, image_names, key, named, policy};
use crate::attributes::Attributes;
use crate::error::{Error, Result, elements};
use crate::iam::Parent;
use crate::names::{Pattern, bare_name, last_segment, relative, without_host};
use crate::runtime::{Context, Declaration, Draft, Field, Rest, field, provider_location};
use crate::services::compute::generated_name::{create_named, name_prefix};
use crate::services::compute::name;

const TEMPLATE: Pattern = Pattern("projects/{project}/global/instanceTemplates/{name}");
const REGION_TEMPLATE: Pattern =
    Pattern("projects/{project}/regions/{region}/instanceTemplates/{name}");
const UNIQUE: &str = "?uniqueId=";

pub static TEMPLATE_POLICY: Parent = policy(TEMPLATE, "name");

pub fn template() -> Declaration {
    declare(TEMPLATE).fields([field("region").output().compare_as(bare_name)])
}

pub fn region_template() -> Declaration {
    declare(REGION_TEMPLATE)
        .each(&["network_interface.ipv6_access_config"], Field::server_default)
        .adjust(provider_location)
}

pub fn template_data() -> Declaration {
    let identify =
        |context: &Context, config: Value| match (
            config.text("filter"),
            config.text("self_link_unique"),
        ) {
            ("", "") => Ok(config),
            ("", link) => TEMPLATE.parse_into(without_id(link), &config),
            _ => Ok(config
                .with_entry("name", text(&filtered(context, TEMPLATE, &config)?["name"]).into())),
        };
    template()
        .each(&["filter", "most_recent"], Field::local)
        .exactly_one_of(&["name", "filter", "self_link_unique"])
        .into_data(identify)
}

fn declare(at: Pattern) -> Declaration {
    let rest =
        Rest::at(&COMPUTE, at).create_with(create_named).before_send(to_google).fetch_with(fetch);
    properties::with_defaults(properties::declare(Declaration::resource(rest)))
        .fields([
            name(),
            name_prefix(),
            disk(),
            policies(),
            field("numeric_id").wire("id"),
            field("resource_manager_tags").input(),
        ])
        .each(&["advanced_machine_features.enable_nested_virtualization"], |flag| {
            flag.default_to(false)
        })
        // The whole of a template is fixed, down to what an instance may change.
        .each(&["network_interface", "network_performance_config"], Field::replaces)
        .replaces_except(&[])
        .adjust(check_disks)
        .adjust(|draft| {
            if draft.changes("effective_labels") {
                draft.replace.push(Path::root().attr("effective_labels"));
            }
            Ok(())
        })
}

/// A template names a policy without its region.
fn policies() -> Field {
    field("resource_policies")
        .at_most(1)
        .compare_as(bare_name)
        .encode(|links, _| map_texts(&links, bare_name))
}

fn disk() -> Field {
    const NEW: &[&str] =
        &["disk_name", "disk_type", "labels", "provisioned_iops", "provisioned_throughput"];
    let of_new_disk =
        |field: Field, member: &str| field.wire(&format!("initializeParams.{member}"));
    let plain = NEW.iter().zip([
        "diskName",
        "diskType",
        "labels",
        "provisionedIops",
        "provisionedThroughput",
    ]);
    field("disk")
        .wire("disks")
        .fields(plain.map(|(name, member)| of_new_disk(field(name), member)))
        .fields([
            field("auto_delete").default_to(true),
            field("architecture").input(),
            of_new_disk(field("source_image").same_if(image_names::same_source), "sourceImage"),
            of_new_disk(field("source_snapshot").input(), "sourceSnapshot"),
            of_new_disk(
                key("source_image_encryption_key", ANY_KEY).input(),
                "sourceImageEncryptionKey",
            ),
            of_new_disk(
                key("source_snapshot_encryption_key", ANY_KEY).input(),
                "sourceSnapshotEncryptionKey",
            ),
            of_new_disk(field("resource_manager_tags"), "resourceManagerTags"),
            of_new_disk(policies(), "resourcePolicies"),
            of_new_disk(named(field("storage_pool")), "storagePool"),
            key("disk_encryption_key", &ANY_KEY[..2]),
            guest_os_features(),
        ])
}

fn check_disks(draft: &mut Draft) -> Result<(), Problem> {
    for (index, disk) in draft.config.items("disk").iter().enumerate() {
        let decisive = ["type", "disk_type", "disk_size_gb", "interface"];
        let is_known = decisive.iter().all(|name| disk.attr(name).is_known());
        let is_scratch = disk.text("type") == "SCRATCH";
        let size = disk.attr("disk_size_gb").as_number().and_then(|size| size.to_i64());
        let fault = match size {
            _ if index > 0 && disk.flag("boot") => "Only the first disk can be the boot disk.",
            _ if !is_known => continue,
            _ if is_scratch != (disk.text("disk_type") == "local-ssd") => {
                "The type SCRATCH and the disk_type local-ssd go only together."
            }
            Some(3000) if is_scratch && disk.text("interface") != "NVME" => {
                "A SCRATCH disk of 3000 GB needs the interface NVME."
            }
            Some(375 | 3000) => continue,
            _ if is_scratch => "A SCRATCH disk must have a disk_size_gb of 375 or 3000.",
            _ => continue,
        };
        return Err(Problem::error("Invalid disk", fault)
            .at(Path::root().attr("disk").index(Value::number(index))));
    }
    Ok(())
}

fn to_google(context: &Context, template: &Value, mut properties: Json) -> Result<Json> {
    properties::to_google(context, template, &mut properties)?;
    if properties["scheduling"].is_null() {
        properties["scheduling"] = json!({"onHostMaintenance": "MIGRATE"});
    }
    for (index, disk) in each(&mut properties, "disks").enumerate() {
        disk["boot"] = (index == 0).into();
        if disk["source"].is_string() {
            let mut new = disk["initializeParams"].as_object().into_iter().flatten();
            if !context.loading && (disk["diskSizeGb"].is_number() || new.next().is_some()) {
                return Err(Error::new(
                    "A disk with a source takes none of the arguments of a new disk.",
                ));
            }
            continue;
        }
        disk["initializeParams"]["diskSizeGb"] = disk["diskSizeGb"].clone();
        let new = &mut disk["initializeParams"];
        if new["diskType"].is_null() {
            new["diskType"] = "pd-standard".into();
        }
        if let Some(image) = new.get_mut("sourceImage") {
            *image = image_names::resolve(context, template.text("project"), text(image))?.into();
        }
    }
    let own = ["name", "description", "id", "creationTimestamp"];
    let mut body: Json =
        own.into_iter().map(|member| (member, take(&mut properties, member))).collect();
    properties["description"] = take(&mut properties, "instanceDescription");
    body["properties"] = properties;
    Ok(body)
}

fn fetch(rest: &Rest, context: &Context, known: &Value) -> Result<Json> {
    let mut template = context.client.get(&rest.url(known)?)?;
    let mut json @ Json::Object(_) = take(&mut template, "properties") else {
        return Err(Error::new("Google's answer has no properties."));
    };
    properties::from_google(known, &mut json);
    json["instanceDescription"] = take(&mut json, "description");
    json["selfLinkUnique"] =
        format!("{}{UNIQUE}{}", text(&template["selfLink"]), text(&template["id"])).into();
    for member in ["name", "description", "id", "creationTimestamp", "selfLink"] {
        json[member] = take(&mut template, member);
    }
    let last = elements(&json["networkInterfaces"]).last();
    let region = last.and_then(|nic| part_of(text(&nic["subnetwork"]), "region"));
    json["region"] = region.unwrap_or(known.text("region")).into();
    for disk in each(&mut json, "disks") {
        if disk["diskSizeGb"].is_null() {
            disk["diskSizeGb"] = disk["initializeParams"]["diskSizeGb"].clone();
        }
        if let Some(image) = disk.pointer_mut("/initializeParams/sourceImage") {
            *image = match text(image) {
                own if own.starts_with("global/") => {
                    format!("projects/{}/{own}", known.text("project")).into()
                }
                link => without_host(link).into(),
            };
        }
    }
    Ok(json)
}

fn without_id(link: &str) -> &str {
    link.split(UNIQUE).next().unwrap_or(link)
}

/// The form in which two links to one template are the same.
pub fn canonical(link: &str) -> String {
    relative(without_id(link)).unwrap_or(link).to_owned()
}

/// The name by which Google knows the template that `user` names: with its id, if that is given.
pub fn name_of(user: &Value, given: &str) -> String {
    let name = match without_id(given) {
        bare if !bare.contains('/') => {
            format!("projects/{}/global/instanceTemplates/{bare}", user.text("project"))
        }
        link => relative(link)
            .map_or_else(|| format!("projects/{}/{link}", user.text("project")), str::to_owned),
    };
    match given.split_once(UNIQUE) {
        Some((_, id)) => format!("{}{id}", name.trim_end_matches(last_segment(&name))),
        None => name,
    }
}
