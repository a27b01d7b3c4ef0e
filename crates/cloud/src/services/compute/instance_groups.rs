//! Instance groups. A managed one is owned by its manager, which decides its members.

use std::collections::BTreeMap;

use http::Method as Verb;
use serde_json::{Value, json};

use super::disks::location;
use super::instances::INSTANCE;
use super::networks::NETWORK;
use super::{API, DESCRIPTION, LABEL, NAME, fingerprint_of, group_managers, index_id, kind};
use crate::call::Call;
use crate::fields::{items, or_default, text, unset};
use crate::kind::{Draft, Kind, Method};
use crate::listing::LIST;
use crate::names::relative;
use crate::refusal::{Refusal, Result};
use crate::resource::{self, CREATE, DELETE, GET};
use crate::schema::Type::{AnyLink, Int, Link, List, Object};
use crate::schema::{Field, UNLIMITED, field};
use crate::store::{self, Index, Record, Tx, View};

pub static INSTANCE_GROUP: Kind = Kind {
    methods: &[
        CREATE,
        GET,
        LIST,
        DELETE,
        LIST_INSTANCES,
        SET_NAMED_PORTS,
        Method::object(Verb::POST, "/addInstances", |tx, call| enrol(tx, call, true))
            .needs("update"),
        Method::object(Verb::POST, "/removeInstances", |tx, call| enrol(tx, call, false))
            .needs("update"),
    ],
    ..groups("projects/*/zones/*/instanceGroups")
};

pub static REGION_INSTANCE_GROUP: Kind = Kind {
    methods: &[GET, LIST, LIST_INSTANCES, SET_NAMED_PORTS],
    ..groups("projects/*/regions/*/instanceGroups")
};

const fn groups(path: &'static str) -> Kind {
    Kind {
        fields: FIELDS,
        rules,
        index,
        render,
        before_delete: |_, group| refuse_managed(group),
        ..kind("InstanceGroup", path)
    }
}

static FIELDS: &[Field] = &[NAME, DESCRIPTION, NAMED_PORTS, field("network", AnyLink(&[&NETWORK]))];
pub const NAMED_PORTS: Field = field(
    "namedPorts",
    List(&Object(&[field("name", LABEL).required(), field("port", Int(1, 65535))]), UNLIMITED),
);
const LIST_INSTANCES: Method = Method::object(Verb::POST, "/listInstances", list).needs("list");
const SET_NAMED_PORTS: Method =
    Method::object(Verb::POST, "/setNamedPorts", set_named_ports).needs("update");

/// The link and id of each instance that was added. One that is deleted leaves without a write
/// here, and a new one of the same name has another id.
const MEMBERS: &str = "_members";

fn rules(_: &View, draft: &mut Draft) -> Result<()> {
    draft.body["fingerprint"] = fingerprint_of(&draft.body["namedPorts"]).into();
    Ok(())
}

fn index(name: &str, group: &Value, index: &mut Index) {
    index_id(name, group, index);
    let links = items(&group[MEMBERS]).iter().map(|member| text(&member[0]));
    index.elements.extend(links.map(|link| format!("instances {link}")));
}

fn refuse_managed(group: &Record) -> Result<()> {
    match &group.owner {
        Some(manager) => {
            Err((INSTANCE_GROUP.in_use)(&INSTANCE_GROUP, relative(&group.name), relative(manager)))
        }
        None => Ok(()),
    }
}

/// The instances of a group.
pub fn members(view: &View, group: &Record) -> store::Result<Vec<Record>> {
    let mut found = Vec::new();
    if let Some(manager) = group.owner.as_deref().map(|name| view.peek(name)).transpose()?.flatten()
    {
        for name in group_managers::instance_names(&manager) {
            found.extend(view.peek(&name)?);
        }
    }
    for member in items(&group.body[MEMBERS]) {
        found.extend(view.peek(&API.linked(&member[0]))?.filter(|vm| vm.body["id"] == member[1]));
    }
    Ok(found)
}

fn render(tx: &Tx, group: &mut Record) -> store::Result<()> {
    let members = members(tx, group)?;
    group.body["size"] = members.len().into();
    for field in ["network", "subnetwork"] {
        if let Some(link) =
            members.first().and_then(|vm| vm.body["networkInterfaces"][0].get(field))
        {
            group.body[field] = link.clone();
        }
    }
    Ok(())
}

fn list(tx: &Tx, call: &Call) -> Result<Value> {
    let group = call.target(tx)?;
    let mut members = members(tx, &group)?;
    members.retain(|vm| call.body["instanceState"] != "RUNNING" || vm.body["status"] == "RUNNING");
    let entries = members.iter().map(|vm| {
        let mut entry = json!({"instance": vm.body["selfLink"], "status": vm.body["status"]});
        if let Some(ports) = group.body.get("namedPorts") {
            entry["namedPorts"] = ports.clone();
        }
        entry
    });
    let is_zonal = group.body["zone"].is_string();
    let kind = if is_zonal { "instanceGroups" } else { "regionInstanceGroups" };
    Ok(json!({"kind": format!("compute#{kind}ListInstances"), "items": entries.collect::<Value>()}))
}

fn set_named_ports(tx: &Tx, call: &Call) -> Result<Value> {
    static REQUEST: &[Field] = &[NAMED_PORTS];
    let request = call.read(tx, "InstanceGroupsSetNamedPortsRequest", REQUEST)?;
    resource::change(tx, call, |group| {
        if request["fingerprint"].is_string() && request["fingerprint"] != group["fingerprint"] {
            return Err(Refusal::condition_not_met("Invalid fingerprint."));
        }
        unset(group, "namedPorts");
        crate::update::merge(group, request);
        Ok(())
    })
}

fn enrol(tx: &Tx, call: &Call, adds: bool) -> Result<Value> {
    static REQUEST: &[Field] =
        &[field("instances.instance", Link(&INSTANCE)).required().needs("use")];
    let request = call.read(tx, "InstanceGroupsAddInstancesRequest", REQUEST)?;
    let group = call.target(tx)?;
    refuse_managed(&group)?;
    let members = members(tx, &group)?.into_iter();
    let mut members: BTreeMap<_, _> = members.map(|vm| (vm.name, vm.body)).collect();
    let network_of = |vm: &Value| vm["networkInterfaces"][0]["network"].clone();
    let mut network = members.values().next().map_or(group.body["network"].clone(), network_of);
    for given in items(&request["instances"]) {
        let Some(vm) = tx.find(&API.linked(&given["instance"]))? else { continue };
        let (name, of) = (relative(&vm.name).to_owned(), relative(&group.name));
        let refuse = |reason, why: &str| {
            Err(Refusal::invalid(format!("The instance '{name}' {why} '{of}'.")).reason(reason))
        };
        or_default(&mut network, network_of(&vm.body));
        if !adds {
            if members.remove(&vm.name).is_none() {
                return refuse("memberNotFound", "is not a member of");
            }
        } else if location(&vm.name) != location(&group.name) {
            return refuse("invalid", "must be in the zone of");
        } else if network_of(&vm.body) != network {
            return refuse("wrongNetwork", "must be in the network of");
        } else if members.insert(vm.name, vm.body).is_some() && !tx.is_loading() {
            return refuse("memberAlreadyExists", "is already a member of");
        }
    }
    resource::change(tx, call, |group| {
        group[MEMBERS] = members.values().map(|vm| json!([vm["selfLink"], vm["id"]])).collect();
        Ok(())
    })
}
