//! Virtual machines. None boots: an instance is `RUNNING` as soon as it exists.

mod attachments;
pub(super) mod interfaces;
mod methods;
pub(super) mod properties;

use serde_json::{Value, json};

use super::catalog::{self, accelerator_types, machine_types};
use super::disks::location;
use super::resource_policies::{self, FOR_INSTANCES, POLICIES};
use super::{API, DESCRIPTION, FINGERPRINT, NAME, encryption, fingerprint_of, kind, timestamp};
use crate::fields::{int, items, or_default, text};
use crate::guards::org_policy::{self, violation};
use crate::kind::{Draft, Kind};
use crate::names::{is_label, last_segment, relative};
use crate::refusal::{Refusal, Result};
use crate::schema::Type::{Checked, Known, List, Object};
use crate::schema::{UNLIMITED, field};
use crate::services::iam;
use crate::store::View;

pub static INSTANCE: Kind = Kind {
    fields: &[
        NAME,
        DESCRIPTION,
        POLICIES,
        field("machineType", Known).required(),
        field("disks", List(&Object(attachments::FIELDS), UNLIMITED)).required(),
        field("networkInterfaces", List(&Object(interfaces::FIELDS), UNLIMITED)).required(),
        field("canIpForward", Known).default("false"),
        field("deletionProtection", Known).default("false"),
        field("hostname", Checked(check_hostname)),
    ],
    methods: methods::ALL,
    lock: FINGERPRINT,
    rules,
    after_write: attachments::after_write,
    before_delete: |_, instance| match instance.body["deletionProtection"] == true {
        true => {
            let why = "Resource cannot be deleted if it's protected against deletion.";
            Err(Refusal::invalid(format!("Invalid resource usage: '{why}'."))
                .reason("invalidResourceUsage"))
        }
        false => Ok(()),
    },
    render: attachments::render,
    ..kind("Instance", "projects/*/zones/*/instances")
};

fn check_hostname(name: &str) -> std::result::Result<(), &'static str> {
    let is_part = |part: &str| is_label(&part.replace(|c: char| c.is_ascii_digit(), "a"));
    let is_valid = name.contains('.') && name.split('.').all(is_part);
    is_valid.then_some(()).ok_or("A hostname must be a fully qualified DNS name in lower case.")
}

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    encryption::forget_keys(&mut draft.body)?;
    if draft.old.is_none() {
        or_default(&mut draft.body["status"], "RUNNING");
        draft.body["lastStartTimestamp"] = timestamp(view).into();
        draft.body["startRestricted"] = false.into();
        org_policy::require_location(view, draft.project, location(draft.name))?;
    }
    draft.body["labelFingerprint"] = fingerprint_of(&draft.body["labels"]).into();
    // What is loaded keeps its addresses and disks, whatever else we would refuse.
    let outcomes = [
        settle_hardware(draft),
        properties::settle(view, draft.project, &mut draft.body, draft.old, ""),
        interfaces::settle(view, draft),
        attachments::settle(view, draft),
    ];
    outcomes.into_iter().collect::<Result<()>>()?;
    settle_accounts(view, draft)?;
    if draft.changes("instanceEncryptionKey") && draft.has("instanceEncryptionKey") {
        let (project, zone) = (draft.project, location(draft.name));
        encryption::protect(view, project, &mut draft.body.clone(), "instanceEncryptionKey", zone)?;
    }
    resource_policies::check_attached(view, draft, FOR_INSTANCES)?;
    check_constraints(view, draft)
}

fn settle_hardware(draft: &mut Draft) -> Result<()> {
    let given = text(&draft.body["machineType"]);
    let link = catalog::link(draft, "machineTypes", given, "machineType")?;
    let (name, zone) = (last_segment(&link), location(draft.name));
    let unknown = (draft.changes("machineType") && !machine_types::exists(zone, name)).then(|| {
        let why = format!("Machine type with name '{name}' does not exist in zone '{zone}'.");
        Refusal::field("machineType", &draft.body["machineType"], why)
    });
    if draft.body["minCpuPlatform"].as_str().is_some_and(|p| p.eq_ignore_ascii_case("automatic")) {
        crate::fields::unset(&mut draft.body, "minCpuPlatform");
    }
    draft.body["cpuPlatform"] = match draft.body["minCpuPlatform"].as_str() {
        _ if draft.body["status"] == "TERMINATED" => "Unknown CPU Platform".into(),
        platform => platform.unwrap_or(machine_types::cpu_platform(name)).into(),
    };
    draft.body["machineType"] = link.as_str().into();
    for i in 0..items(&draft.body["guestAccelerators"]).len() {
        let (card, path) = (&draft.body["guestAccelerators"][i], format!("guestAccelerators[{i}]"));
        let link = catalog::link(draft, "acceleratorTypes", text(&card["acceleratorType"]), &path)?;
        let most = accelerator_types::most_cards(last_segment(&link))
            .ok_or_else(|| (INSTANCE.missing)(relative(&API.linked(&json!(link)))))?;
        if int(&card["acceleratorCount"]).is_some_and(|count| count > most) {
            let why = format!("An instance takes at most {most} of these cards.");
            return Err(Refusal::field(path, &card["acceleratorCount"], why));
        }
        draft.body["guestAccelerators"][i]["acceleratorType"] = link.into();
    }
    unknown.map_or(Ok(()), Err)
}

fn settle_accounts(view: &View, draft: &mut Draft) -> Result<()> {
    let Some(email) = draft.body.pointer_mut("/serviceAccounts/0/email") else { return Ok(()) };
    if email == "default" {
        *email = iam::default_compute_account(draft.project).into();
    }
    let email = text(&draft.body["serviceAccounts"][0]["email"]);
    if draft.changes("serviceAccounts")
        && view.is_guarded()
        && !iam::may_exist(view, email, Some(&draft.project.id))?
    {
        let why = format!("The resource '{email}' of type 'serviceAccount' was not found.");
        return Err(Refusal::invalid(why).reason("externalResourceNotFound"));
    }
    Ok(())
}

/// The organisation's policies bind a setting when it is made, and not afterwards.
fn check_constraints(view: &View, draft: &Draft) -> Result<()> {
    let (project, name) = (draft.project, relative(draft.name));
    let turns = |is_so: fn(&Value) -> bool| is_so(&draft.body) && !draft.old.is_some_and(is_so);
    for (constraint, is_used, what) in [
        ("compute.vmExternalIpAccess", turns(interfaces::has_external_address), "external IP"),
        ("compute.vmCanIpForward", turns(|vm| vm["canIpForward"] == true), "IP forwarding"),
    ] {
        if is_used && !org_policy::allows(view, project, constraint, name)? {
            let why = format!("Add instance {name} to the constraint to use {what} with it.");
            return Err(violation(project, constraint, why));
        }
    }
    const SHIELDED: &str = "compute.requireShieldedVm";
    if turns(|vm| vm["shieldedInstanceConfig"]["enableSecureBoot"] != true)
        && org_policy::is_enforced(view, project, SHIELDED)?
    {
        let why = "Secure Boot is not enabled in the 'shielded_instance_config' field.";
        return Err(violation(project, SHIELDED, why));
    }
    const CONFIDENTIAL: &str = "compute.restrictNonConfidentialComputing";
    if turns(|vm| !properties::is_confidential(vm))
        && !org_policy::allows(view, project, CONFIDENTIAL, API.host)?
    {
        return Err(violation(project, CONFIDENTIAL, "Confidential Computing is not enabled."));
    }
    Ok(())
}
