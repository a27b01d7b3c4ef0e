//! Managed instance groups. A manager owns its group and its instances, and is always stable:
//! each write leaves them as the manager describes them.

mod members;
mod methods;
mod update_policy;

use serde_json::{Value, json};

pub use members::{instance_names, repair};

use super::autoscalers;
use super::disks::location;
use super::health_checks::{HEALTH_CHECK, HTTP_HEALTH_CHECK, REGION_HEALTH_CHECK};
use super::instance_groups::NAMED_PORTS;
use super::instances::interfaces;
use super::instances::properties::each;
use super::target_pools::TARGET_POOL;
use super::templates::{REGION_TEMPLATE, TEMPLATE};
use super::{API, DESCRIPTION, NAME, V1, fingerprint_of, kind, region_of};
use crate::fields::{entries, int, items, or_default, text, unset};
use crate::guards::org_policy;
use crate::kind::{Draft, Kind};
use crate::names::last_segment;
use crate::refusal::{Refusal, Result};
use crate::schema::Type::{AnyLink, Int, Known, Link, List};
use crate::schema::{Field, Type, UNLIMITED, field};
use crate::services::locations::Region;
use crate::store::{self, Record, Tx, View};

pub static MANAGER: Kind = managers("projects/*/zones/*/instanceGroupManagers");
pub static REGION_MANAGER: Kind = managers("projects/*/regions/*/instanceGroupManagers");

const fn managers(path: &'static str) -> Kind {
    Kind {
        fields: FIELDS,
        methods: methods::ALL,
        rules,
        after_write: members::after_write,
        render,
        ..kind("InstanceGroupManager", path)
    }
}

static ANY_TEMPLATE: Type = AnyLink(&[&TEMPLATE, &REGION_TEMPLATE]);
static INSTANCE_TEMPLATE: Field = field("instanceTemplate", ANY_TEMPLATE).needs("useReadOnly");
static TARGET_POOLS: Field =
    field("targetPools", List(&Link(&TARGET_POOL), UNLIMITED)).needs("use");
static FIELDS: &[Field] = &[
    NAME,
    DESCRIPTION,
    NAMED_PORTS,
    INSTANCE_TEMPLATE,
    field("versions", List(&Known, 2)),
    field("versions.instanceTemplate", ANY_TEMPLATE).required().needs("useReadOnly"),
    field("targetSize", Int(0, i32::MAX as i64)).required(),
    TARGET_POOLS,
    field("targetStoppedSize", Known).default("0"),
    field("targetSuspendedSize", Known).default("0"),
    field("autoHealingPolicies", List(&Known, 1)),
    field(
        "autoHealingPolicies.healthCheck",
        AnyLink(&[&HEALTH_CHECK, &REGION_HEALTH_CHECK, &HTTP_HEALTH_CHECK]),
    ),
    field("autoHealingPolicies.initialDelaySec", Int(0, 3600)),
    field("listManagedInstancesResults", Known).default("PAGELESS"),
    field("instanceLifecyclePolicy", Known).default("{}"),
    field("instanceLifecyclePolicy.forceUpdateOnRepair", Known).default("NO"),
    field("instanceLifecyclePolicy.defaultActionOnFailure", Known).default("REPAIR"),
    field("instanceLifecyclePolicy.onFailedHealthCheck", Known).default("DEFAULT_ACTION"),
    field("standbyPolicy", Known).default("{}"),
    field("standbyPolicy.mode", Known).default("MANUAL"),
    field("standbyPolicy.initialDelaySec", Known).default("0"),
];

/// The configuration of each instance that has one, by the instance's name.
const CONFIGS: &str = "_configs";

fn group_name(manager: &str) -> String {
    manager.replace("/instanceGroupManagers/", "/instanceGroups/")
}

fn size(manager: &Value) -> usize {
    manager["targetSize"].as_u64().and_then(|size| size.try_into().ok()).unwrap_or_default()
}

fn zones(name: &str, manager: &Value) -> Vec<String> {
    let zones = items(&manager["distributionPolicy"]["zones"]).iter();
    match manager["region"].is_string() {
        true => zones.map(|zone| last_segment(text(&zone["zone"])).to_owned()).collect(),
        false => vec![location(name).to_owned()],
    }
}

fn is_stateful(manager: &Value) -> bool {
    let preserved = entries(&manager["statefulPolicy"]["preservedState"]).map(|(_, state)| state);
    preserved.chain([&manager[CONFIGS]]).any(|state| entries(state).next().is_some())
}

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    draft.body["instanceGroup"] = API.link(&group_name(draft.name)).into();
    or_default(&mut draft.body["baseInstanceName"], last_segment(draft.name));
    for (policy, part) in [
        ("resourcePolicies", "workloadPolicy"),
        ("instanceFlexibilityPolicy", "instanceSelections"),
    ] {
        if draft.body[policy][part].is_null() {
            unset(&mut draft.body, policy);
        }
    }
    let is_paged = draft.body["listManagedInstancesResults"] == "PAGINATED";
    let most = 1000 << (u8::from(draft.has("region")) + u8::from(is_paged));
    if size(&draft.body) > most {
        return draft.refuse("targetSize", format!("Must be less than or equal to {most}"));
    }
    settle_zones(draft)?;
    settle_versions(draft)?;
    members::settle(view, draft)?;
    update_policy::settle(draft)?;
    let mut settings = draft.body.clone();
    // An autoscaler's work must not make a client's fingerprint stale.
    let is_setting =
        |name: &str| !name.starts_with('_') && !matches!(name, "fingerprint" | "targetSize");
    settings.as_object_mut().into_iter().for_each(|all| all.retain(|name, _| is_setting(name)));
    draft.body["fingerprint"] = fingerprint_of(&settings).into();
    if draft.old.is_none() {
        org_policy::require_location(view, draft.project, location(draft.name))?;
    }
    if draft.changes("versions") || draft.changes("statefulPolicy") {
        check_templates(view, draft)?;
    }
    Ok(())
}

fn settle_zones(draft: &mut Draft) -> Result<()> {
    let Some(region) = Region::named(location(draft.name)) else { return Ok(()) };
    let mut chosen = zones(draft.name, &draft.body);
    if chosen.is_empty() {
        // Google takes three zones, and in Iowa leaves out the first.
        chosen = region.zones().collect();
        chosen.drain(..chosen.len().saturating_sub(3));
    }
    if let Some(zone) = chosen.iter().find(|zone| !region.zones().any(|own| own == **zone)) {
        let why = format!("The zone must be in the region {}.", region.name);
        return Err(Refusal::field("distributionPolicy.zones", &json!(zone), why));
    }
    let link = |zone| json!({"zone": format!("{V1}projects/{}/zones/{zone}", draft.project.id)});
    draft.body["distributionPolicy"]["zones"] = chosen.iter().map(link).collect();
    or_default(&mut draft.body["distributionPolicy"]["targetShape"], "EVEN");
    Ok(())
}

/// `instanceTemplate` is short for one version, and shows the version that has no size of its own.
fn settle_versions(draft: &mut Draft) -> Result<()> {
    let is_replaced = draft.changes("instanceTemplate") && !draft.changes("versions");
    if !draft.has("versions") || is_replaced && draft.has("instanceTemplate") {
        if !draft.has("instanceTemplate") {
            return draft.refuse("instanceTemplate", "An instance template is required.");
        }
        draft.body["versions"] = json!([{"instanceTemplate": draft.body["instanceTemplate"]}]);
    }
    let total = size(&draft.body);
    let share = |version: &Value| update_policy::amount(&version["targetSize"], total);
    let versions = items(&draft.body["versions"]);
    let [main] = versions.iter().filter(|v| share(v).is_none()).collect::<Vec<_>>()[..] else {
        return draft.refuse("versions", "Exactly one version must leave targetSize unset.");
    };
    let rest = total.saturating_sub(versions.iter().filter_map(share).sum());
    draft.body["instanceTemplate"] = main["instanceTemplate"].clone();
    for version in each(&mut draft.body, "versions") {
        version["targetSize"]["calculated"] = share(version).unwrap_or(rest).min(total).into();
    }
    Ok(())
}

/// Refuses templates that cannot work here, even while the group is empty.
fn check_templates(view: &View, draft: &Draft) -> Result<()> {
    let region = region_of(draft.name).unwrap_or_default();
    for link in items(&draft.body["versions"]).iter().map(|version| &version["instanceTemplate"]) {
        let Some(template) = view.find(&API.linked(link))? else { continue };
        if region_of(&template.name).is_some_and(|own| own != region) {
            let why = "A regional instance template must be in the region of the group.";
            return Err(Refusal::field("instanceTemplate", link, why));
        }
        let vm = &template.body["properties"];
        for (i, nic) in items(&vm["networkInterfaces"]).iter().enumerate() {
            let path = format!("instanceTemplate.properties.networkInterfaces[{i}]");
            interfaces::subnetwork(view, draft.project, region, nic, &path)?;
        }
        for (device, _) in entries(&draft.body["statefulPolicy"]["preservedState"]["disks"]) {
            if !items(&vm["disks"]).iter().any(|disk| disk["deviceName"] == device) {
                let why = "The instance template has no disk with that device name.";
                return Err(Refusal::field(
                    "statefulPolicy.preservedState.disks",
                    &json!(device),
                    why,
                ));
            }
        }
    }
    Ok(())
}

fn render(tx: &Tx, manager: &mut Record) -> store::Result<()> {
    let Record { name, body, .. } = manager;
    unset(body, "params");
    unset(body, "namedPorts");
    if let Some(ports) =
        tx.peek(&group_name(name))?.and_then(|mut g| unset(&mut g.body, "namedPorts"))
    {
        body["namedPorts"] = ports;
    }
    body["currentActions"] = json!({"none": int(&body["targetSize"])});
    body["status"] = json!({
        "isStable": true,
        "versionTarget": {"isReached": members::are_current(body)},
        "allInstancesConfig": {"effective": true},
        "stateful": {
            "hasStatefulConfig": is_stateful(body),
            "perInstanceConfigs": {"allEffective": true},
        },
    });
    if let Some(autoscaler) = autoscalers::of(tx, name)? {
        body["status"]["autoscaler"] = API.link(&autoscaler.name).into();
    }
    Ok(())
}
