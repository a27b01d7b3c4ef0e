//! `google_compute_instance` and `google_compute_instance_from_template`.

use serde_json::{Value as Json, json};
use terrane_provider::Problem;
use terrane_value::{Path, Value};

use super::instance_disks::{self, block_of};
use super::json::{each, text};
use super::properties::{self, SCRIPT, SCRIPT_KEY, part_of};
use super::{
    COMPUTE, by_self_link, count_differs, instance_update, key, named, policy, request, template,
};
use crate::attributes::Attributes;
use crate::error::{Result, elements};
use crate::iam::Parent;
use crate::names::{Pattern, bare_name, escape, escape_path, last_segment};
use crate::runtime::{Context, Declaration, Draft, Field, Rest, field, link, provider_location};
use crate::services::compute::name;

const INSTANCE: Pattern = Pattern("projects/{project}/zones/{zone}/instances/{name}");
const MACHINE_TYPE: Pattern = Pattern("projects/{project}/zones/{zone}/machineTypes/{name}");
const ACCELERATOR: Pattern = Pattern("projects/{project}/zones/{zone}/acceleratorTypes/{name}");
const TEMPLATE: &str = "source_instance_template";

pub static INSTANCE_POLICY: Parent =
    policy(Pattern("projects/{project}/zones/{zone}/instances/{instance_name}"), "instance_name");

pub fn instance() -> Declaration {
    const OFF: &[&str] =
        &["deletion_protection", "boot_disk.force_attach", "attached_disk.force_attach"];
    properties::with_defaults(declare(rest().after_create(instance_update::reach_first_status)))
        .each(OFF, |flag| flag.default_to(false))
        .each(&["boot_disk.auto_delete"], |flag| flag.default_to(true))
        .each(&["boot_disk.mode", "attached_disk.mode"], |mode| mode.default_to("READ_WRITE"))
        .each(&["scratch_disk.size"], |size| size.default_to(375))
}

pub fn instance_data() -> Declaration {
    // As in the official provider.
    const UNREAD: &[&str] = &[
        "advanced_machine_features",
        "confidential_instance_config",
        "description",
        "effective_labels",
        "instance_encryption_key",
        "network_performance_config",
        "reservation_affinity",
        "resource_policies",
    ];
    instance().each(UNREAD, Field::local).into_data(|_, config| by_self_link(INSTANCE, config))
}

/// The template decides all that the configuration leaves out.
pub fn instance_from_template() -> Declaration {
    const BLOCKS: &[&str] = &[
        "advanced_machine_features",
        "attached_disk",
        "boot_disk",
        "boot_disk.initialize_params.source_image_encryption_key",
        "boot_disk.initialize_params.source_snapshot_encryption_key",
        "instance_encryption_key",
        "network_interface",
        "network_interface.access_config",
        "network_interface.alias_ip_range",
        "network_interface.ipv6_access_config",
        "network_performance_config",
        "params",
        "reservation_affinity.specific_reservation",
        "scheduling.local_ssd_recovery_timeout",
        "scheduling.max_run_duration",
        "scheduling.node_affinities",
        "scheduling.on_instance_stop_action",
        "scratch_disk",
        "service_account",
    ];
    declare(rest().create_with(create_from_template))
        .fields([field(TEMPLATE).local().replaces()])
        .each(BLOCKS, Field::server_default)
}

fn rest() -> Rest {
    instance_update::declare(Rest::at(&COMPUTE, INSTANCE).before_send(to_google).fetch_with(fetch))
}

fn declare(rest: Rest) -> Declaration {
    properties::declare(Declaration::resource(rest))
        .fields(instance_disks::fields())
        .fields([
            name(),
            named(link("machine_type", MACHINE_TYPE)),
            field("min_cpu_platform").same_if(|prior, new| {
                prior.is_blank()
                    && new.as_str().is_some_and(|n| n.eq_ignore_ascii_case("automatic"))
            }),
            field("deletion_protection").send_empty(),
            field("hostname").replaces(),
            field("resource_policies").at_most(1).compare_as(bare_name),
            field("params").input().replaces_if(count_differs),
            key("instance_encryption_key", &["kms_key_self_link", "kms_key_service_account"])
                .replaces(),
            field("allow_stopping_for_update").local(),
            field("desired_status")
                .wire("status")
                .output()
                .one_of(&["RUNNING", "TERMINATED", "SUSPENDED"])
                .decode(|status, prior| if prior.is_blank() { Json::Null } else { status.clone() }),
            field("current_status").wire("status").follows(&["desired_status"]),
            field("cpu_platform").follows(&["desired_status", "machine_type", "min_cpu_platform"]),
            field("label_fingerprint").follows(&["effective_labels"]),
            field("instance_id").wire("id"),
        ])
        .each(&["guest_accelerator"], |cards| cards.server_default().replaces_if(count_differs))
        .each(&["reservation_affinity"], Field::server_default)
        .adjust(provider_location)
        .adjust(ignore_what_asks_for_nothing)
        .adjust(a_new_script_replaces)
        .adjust(check_interfaces)
}

fn to_google(context: &Context, instance: &Value, mut body: Json) -> Result<Json> {
    properties::to_google(context, instance, &mut body)?;
    instance_disks::to_google(context, instance, &mut body)?;
    for card in each(&mut body, "guestAccelerators") {
        let name = last_segment(text(&card["acceleratorType"]));
        card["acceleratorType"] =
            ACCELERATOR.name(&instance.with_entry("name", name.into()))?.into();
    }
    Ok(body)
}

fn fetch(rest: &Rest, context: &Context, known: &Value) -> Result<Json> {
    let mut json = context.client.get(&rest.url(known)?)?;
    properties::from_google(known, &mut json);
    instance_disks::from_google(context, known, &mut json)?;
    Ok(json)
}

/// Modules write these blocks with nothing in them to mean none.
fn ignore_what_asks_for_nothing(draft: &mut Draft) -> Result<(), Problem> {
    for (name, parts) in
        [("guest_accelerator", &["count"][..]), ("service_account", &["email", "scopes"])]
    {
        let is_void = |block: &Value| parts.iter().all(|part| block.attr(part).is_blank());
        let has_none = !draft.is_create() && draft.prior.attr(name).is_blank();
        if has_none && matches!(draft.config.items(name), [block] if is_void(block)) {
            draft.set(name, draft.prior.attr(name).clone());
        }
    }
    Ok(())
}

/// The same script may move between its own argument and the metadata.
fn a_new_script_replaces(draft: &mut Draft) -> Result<(), Problem> {
    let script = |instance: &Value| match instance.attr(SCRIPT) {
        own if own.is_blank() => instance.attr("metadata").attr(SCRIPT_KEY).clone(),
        own => own.clone(),
    };
    if draft.changes(SCRIPT) && script(draft.prior) != script(&draft.planned) {
        draft.replace.push(Path::root().attr(SCRIPT));
    }
    Ok(())
}

/// An address changes in place only together with its subnetwork.
fn check_interfaces(draft: &mut Draft) -> Result<(), Problem> {
    const NICS: &str = "network_interface";
    let pairs = draft.prior.items(NICS).iter().zip(draft.planned.items(NICS));
    for (index, (prior, planned)) in pairs.enumerate() {
        let path = Path::root().attr(NICS).index(Value::number(index));
        let project = planned.text("subnetwork_project");
        let named = part_of(planned.text("subnetwork"), "project");
        if let Some(named) = named.filter(|named| !project.is_empty() && *named != project) {
            let detail =
                format!("The subnetwork lies in {named}, but subnetwork_project is {project:?}.");
            return Err(Problem::error("Conflicting configuration arguments", detail).at(path));
        }
        let address = planned.attr("network_ip");
        if address != prior.attr("network_ip")
            && !address.is_blank()
            && !instance_update::moves(prior, planned)
        {
            draft.replace.push(path.attr("network_ip"));
        }
    }
    Ok(())
}

/// A list replaces the template's, so the disks of the kinds that are not configured are sent too.
fn create_from_template(rest: &Rest, context: &Context, instance: &Value) -> Result<Value> {
    let mut body = request(rest, context, instance)?;
    let mut url = rest.collection_url(instance)?;
    if !context.loading {
        let name = template::name_of(instance, instance.text(TEMPLATE));
        let template = context.client.get(&COMPUTE.url(&escape_path(&name)?))?;
        let mut disks = Vec::new();
        for block in ["bootDisk", "scratchDisk", "attachedDisk"] {
            let of = |list| elements(list).iter().filter(|disk| block_of(disk) == block);
            match of(&body["disks"]).next() {
                Some(_) => disks.extend(of(&body["disks"]).cloned()),
                None => disks.extend(
                    of(&template["properties"]["disks"]).map(|disk| placed(disk, instance)),
                ),
            }
        }
        body["disks"] = disks.into();
        url += &format!("?sourceInstanceTemplate={}", escape(&name));
    }
    COMPUTE.finish(&context.client, context.client.post(&url, &body)?)?;
    Ok(instance.clone())
}

/// A template's disk with links in place of the names that need a zone or region.
fn placed(disk: &Json, instance: &Value) -> Json {
    let (mut disk, zone) = (disk.clone(), instance.text("zone"));
    let region = zone.rsplit_once('-').map_or(zone, |(region, _)| region);
    for (pointer, collection) in [
        ("/source", format!("zones/{zone}/disks")),
        ("/initializeParams/diskType", format!("zones/{zone}/diskTypes")),
        ("/initializeParams/resourcePolicies/0", format!("regions/{region}/resourcePolicies")),
    ] {
        if let Some(name) = disk.pointer_mut(pointer).filter(|name| !text(name).contains('/')) {
            *name =
                format!("projects/{}/{collection}/{}", instance.text("project"), text(name)).into();
        }
    }
    disk
}

pub fn machine_types() -> Declaration {
    Declaration::data(|context, config| {
        let located = context.settings.locate(MACHINE_TYPE, config)?;
        let (all, filter) = (MACHINE_TYPE.collection(), config.text("filter"));
        let url = format!("{}?filter={}", COMPUTE.url(&all.path(&located)?), escape(filter));
        let id = format!("{}/filters/{filter}", all.name(&located)?);
        let json = json!({"machineTypes": context.client.list(&url, "items")?});
        context.decode(&json, &located.with_entry("id", id.into()))
    })
    .fields([field("machine_types.is_shared_cpus").wire("isSharedCpu")])
    .each(&["id", "project", "zone", "filter"], Field::local)
}
