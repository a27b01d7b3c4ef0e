//! The instances of a manager. Its rules list what each is made of, and a write then makes,
//! remakes and deletes those whose entries changed.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{CONFIGS, group_name, size, zones};
use crate::call::Project;
use crate::fields::{entries, items, push, text, unset};
use crate::kind::Draft;
use crate::names::{is_label, last_segment, relative, stable_hash};
use crate::refusal::Result;
use crate::resource;
use crate::services::compute::disks::location;
use crate::services::compute::instance_groups::{INSTANCE_GROUP, REGION_INSTANCE_GROUP};
use crate::services::compute::instances::INSTANCE;
use crate::services::compute::instances::properties::each;
use crate::services::compute::{API, templates};
use crate::store::{Record, Tx, View};

/// Each entry has the instance's full `name`, its `version`, and the `state` and `patch` that were
/// applied to it.
pub const MEMBERS: &str = "_members";
/// How many names the manager has made up.
const NAMED: &str = "_named";

pub fn instance_names(manager: &Record) -> impl Iterator<Item = String> {
    items(&manager.body[MEMBERS]).iter().map(|member| text(&member["name"]).to_owned())
}

/// The version that each place in the group should run.
fn wanted_versions(manager: &Value) -> Vec<Value> {
    let runs = items(&manager["versions"]).iter().flat_map(|version| {
        let mut version = version.clone();
        let share = unset(&mut version, "targetSize").unwrap_or_default();
        (0..share["calculated"].as_u64().unwrap_or(0)).map(move |_| version.clone())
    });
    runs.collect()
}

/// The places of the members that run no wanted version, and the versions that they should run.
fn outdated(manager: &Value) -> Vec<(usize, Value)> {
    let mut wanted = wanted_versions(manager);
    let mut places = Vec::new();
    for (i, member) in items(&manager[MEMBERS]).iter().enumerate() {
        // Equal versions lie together, and there are two at most.
        if wanted.last() == Some(&member["version"]) {
            wanted.pop();
        } else if wanted.first() == Some(&member["version"]) {
            wanted.remove(0);
        } else {
            places.push(i);
        }
    }
    places.into_iter().zip(wanted).collect()
}

pub fn are_current(manager: &Value) -> bool {
    outdated(manager).is_empty()
}

/// Adds a member called `id`, in the zone that has the fewest.
pub fn add(project: &Project, name: &str, manager: &mut Value, id: &str) {
    let mut counts = count_zones(name, manager);
    let name = place(project, &mut counts, id);
    push(&mut manager[MEMBERS], json!({"name": name}));
}

fn count_zones(name: &str, manager: &Value) -> BTreeMap<String, usize> {
    let mut counts: BTreeMap<_, _> = zones(name, manager).into_iter().map(|z| (z, 0)).collect();
    for member in items(&manager[MEMBERS]) {
        counts.entry(location(text(&member["name"])).to_owned()).and_modify(|count| *count += 1);
    }
    counts
}

fn place(project: &Project, counts: &mut BTreeMap<String, usize>, id: &str) -> String {
    let emptiest = counts.iter_mut().min_by_key(|(_, count)| **count).map(|(zone, count)| {
        *count += 1;
        zone.as_str()
    });
    let zone = emptiest.unwrap_or_default();
    API.full_name(&format!("projects/{}/zones/{zone}/instances/{id}", project.id))
}

pub fn settle(view: &View, draft: &mut Draft) -> Result<()> {
    let base = format!("{:.58}", text(&draft.body["baseInstanceName"]));
    // A base may end in a pattern such as `-###[1]`, which asks for numbers.
    let base = base.split('#').next().unwrap_or_default().trim_end_matches('-');
    if !is_label(base) {
        return draft.refuse("baseInstanceName", "Must be a match of regex '[a-z][-a-z0-9]{0,57}'");
    }
    let (total, manager) = (size(&draft.body), &mut draft.body);
    let mut members = items(&manager[MEMBERS]).to_vec();
    if members.len() > total {
        members.sort_by_key(|m| manager[CONFIGS][last_segment(text(&m["name"]))].is_null());
        for gone in members.drain(total..) {
            if let Some(configs) = manager.get_mut(CONFIGS) {
                unset(configs, last_segment(text(&gone["name"])));
            }
        }
    }
    let mut counts = count_zones(draft.name, manager);
    let mut taken: BTreeSet<_> = members.iter().map(|m| text(&m["name"]).to_owned()).collect();
    let mut named = manager[NAMED].as_u64().unwrap_or(0);
    while members.len() < total {
        named += 1;
        let id = format!("{base}-{}", suffix(stable_hash(&format!("{named} {}", draft.name))));
        let name = place(draft.project, &mut counts, &id);
        if view.peek(&name)?.is_none() && taken.insert(name.clone()) {
            members.push(json!({"name": name}));
        }
    }
    (manager[MEMBERS], manager[NAMED]) = (members.into(), named.into());
    let is_proactive = manager["updatePolicy"]["type"] == "PROACTIVE";
    refresh(manager, |member| is_proactive || member["version"].is_null());
    Ok(())
}

fn suffix(hash: u64) -> String {
    const LETTERS: &[u8] = b"0123456789bcdfghjklmnpqrstvwxz";
    let letter = |byte: &u8| char::from(LETTERS[usize::from(*byte) % LETTERS.len()]);
    hash.to_be_bytes()[1..5].iter().map(letter).collect()
}

/// Brings the chosen members up to date with the manager.
pub fn refresh(manager: &mut Value, is_chosen: impl Fn(&Value) -> bool) {
    let chosen: Vec<_> = items(&manager[MEMBERS]).iter().map(is_chosen).collect();
    for (i, version) in outdated(manager).into_iter().filter(|(i, _)| chosen[*i]) {
        manager[MEMBERS][i]["version"] = version;
    }
    for i in (0..chosen.len()).filter(|i| chosen[*i]) {
        let id = last_segment(text(&manager[MEMBERS][i]["name"]));
        manager[MEMBERS][i]["state"] = manager[CONFIGS][id]["preservedState"].clone();
        manager[MEMBERS][i]["patch"] = manager["allInstancesConfig"]["properties"].clone();
    }
}

pub fn after_write(
    tx: &Tx,
    project: &Project,
    manager: &Record,
    old: Option<&Value>,
) -> Result<()> {
    fn by_name(manager: &Value) -> BTreeMap<&str, &Value> {
        items(&manager[MEMBERS]).iter().map(|member| (text(&member["name"]), member)).collect()
    }
    let (had, has) = (old.map(by_name).unwrap_or_default(), by_name(&manager.body));
    tx.as_google(|| {
        if old.is_none() {
            make_group(tx, project, manager)?;
        }
        for (name, member) in had.iter().filter(|(name, had)| has.get(*name) != Some(had)) {
            if has.contains_key(name) {
                // Preserved disks outlive an instance that is only remade.
                for (_, disk) in entries(&member["state"]["disks"]) {
                    tx.set_owner(&API.linked(&disk["source"]), None)?;
                }
            }
            // An abandoned instance is not the manager's any more.
            if tx.peek(name)?.is_some_and(|vm| vm.owner.as_ref() == Some(&manager.name)) {
                resource::remove(tx, name, &INSTANCE.full_name())?;
            }
        }
        let mut new = items(&manager.body[MEMBERS]).iter();
        new.try_for_each(|member| match had.get(text(&member["name"])) == Some(&member) {
            true => Ok(()),
            false => make_instance(tx, project, manager, member),
        })
    })
}

/// Makes an instance anew if a manager had it, after it was deleted behind the manager's back.
pub fn repair(tx: &Tx, project: &Project, deleted: &Record) -> Result<()> {
    let Some(manager) = deleted.owner.as_deref().map(|name| tx.peek(name)).transpose()?.flatten()
    else {
        return Ok(());
    };
    let member = items(&manager.body[MEMBERS]).iter().find(|member| member["name"] == deleted.name);
    member.map_or(Ok(()), |member| tx.as_google(|| make_instance(tx, project, &manager, member)))
}

fn make_group(tx: &Tx, project: &Project, manager: &Record) -> Result<()> {
    let (id, is_regional) = (last_segment(&manager.name), manager.body["region"].is_string());
    let template = tx.peek(&API.linked(&manager.body["instanceTemplate"]))?;
    let body = json!({
        "name": id,
        "description": format!(
            "This instance group is controlled by Instance Group Manager '{id}'. To modify \
             instances in this group, use the Instance Group Manager API."
        ),
        "namedPorts": manager.body["namedPorts"],
        "network": template.as_ref().map(|t| &t.body["properties"]["networkInterfaces"][0]["network"]),
    });
    let kind = if is_regional { &REGION_INSTANCE_GROUP } else { &INSTANCE_GROUP };
    resource::insert(tx, kind, project, &group_name(&manager.name), Some(&manager.name), &body)?;
    Ok(())
}

fn make_instance(tx: &Tx, project: &Project, manager: &Record, member: &Value) -> Result<()> {
    let (name, link) = (text(&member["name"]), &member["version"]["instanceTemplate"]);
    // Only a load can lack the template.
    let Some(template) = tx.peek(&API.linked(link))? else { return Ok(()) };
    let mut vm = templates::instance(&template.body, location(name));
    vm["name"] = last_segment(name).into();
    let by_number = |name: &str| {
        let id = format!("projects/{}/", project.id);
        relative(name).replacen(&id, &format!("projects/{}/", project.number), 1)
    };
    let origin = json!({"instance-template": by_number(&template.name), "created-by": by_number(&manager.name)});
    let own =
        items(&vm["metadata"]["items"]).iter().map(|item| (text(&item["key"]), &item["value"]));
    let added = [&member["patch"]["metadata"], &member["state"]["metadata"], &origin];
    let metadata: BTreeMap<_, _> = own.chain(added.into_iter().flat_map(entries)).collect();
    vm["metadata"]["items"] =
        metadata.iter().map(|(key, value)| json!({"key": key, "value": value})).collect();
    for (key, value) in entries(&member["patch"]["labels"]) {
        vm["labels"][key] = value.clone();
    }
    preserve(&mut vm, &manager.body["statefulPolicy"]["preservedState"], &member["state"]);
    resource::insert(tx, &INSTANCE, project, name, Some(&manager.name), &vm).map(drop)
}

/// Applies the stateful policy and the instance's own preserved state.
fn preserve(vm: &mut Value, policy: &Value, state: &Value) {
    let deletes =
        |rule: &Value| Value::from(rule["autoDelete"] == "ON_PERMANENT_INSTANCE_DELETION");
    for disk in each(vm, "disks") {
        if let Some(rule) = policy["disks"].get(text(&disk["deviceName"])) {
            disk["autoDelete"] = deletes(rule);
        }
        if disk["autoDelete"] != true && disk["source"].is_null() {
            disk["initializeParams"]["onUpdateAction"] = "USE_EXISTING_DISK".into();
        }
    }
    for (device, rule) in entries(&state["disks"]) {
        let mut disk = json!({
            "deviceName": device,
            "source": rule["source"],
            "mode": rule["mode"],
            "autoDelete": deletes(rule),
        });
        match items(&vm["disks"]).iter().position(|own| own["deviceName"] == device) {
            Some(i) => {
                disk["boot"] = (i == 0).into();
                vm["disks"][i] = disk;
            }
            None => push(&mut vm["disks"], disk),
        }
    }
    for nic in each(vm, "networkInterfaces") {
        let address = |list: &str| {
            let given = &state[list][text(&nic["name"])]["ipAddress"];
            given.get("address").or(given.get("literal")).cloned()
        };
        let (internal, external) = (address("internalIPs"), address("externalIPs"));
        if let Some(address) = internal {
            nic["networkIP"] = address;
        }
        if let Some(address) = external {
            nic["accessConfigs"] = json!([{"natIP": address}]);
        }
    }
}
