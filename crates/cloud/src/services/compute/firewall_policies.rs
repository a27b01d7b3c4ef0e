//! Firewall policies: hierarchical ones, and those of networks. Their rules are in `policy_rules`.

use http::Method as Verb;
use serde_json::{Value, json};

use super::networks::{NETWORK, index_parts};
use super::{API, DESCRIPTION, FINGERPRINT, LABEL, NAME, index_id, kind, new_id, policy_rules};
use crate::call::Call;
use crate::fields::{items, or_default, push, text, unset};
use crate::guards::callers;
use crate::kind::{Change, Draft, Kind, Method};
use crate::links;
use crate::listing::{self, LIST};
use crate::names::{collection_of, last_segment, relative};
use crate::refusal::{Refusal, Result};
use crate::resource::{self, CREATE, DELETE, GET, MERGE_PATCH};
use crate::schema::Type::{Ignored, Known};
use crate::schema::{Field, field};
use crate::services::resource_manager::{self, named};
use crate::store::{self, Index, Record, Tx, View};

pub static HIERARCHICAL_POLICY: Kind = Kind {
    fields: &[
        DESCRIPTION,
        field("name", Known).fixed(),
        field("shortName", LABEL).required().fixed(),
        field("parent", Known).fixed(),
        field("associations", Ignored),
    ],
    // The URL does not tell where the policy lies, so each handler checks the caller.
    methods: &[
        Method::collection(Verb::POST, create_hierarchical).needs(""),
        Method::collection(Verb::GET, list_hierarchical).needs(""),
        Method::object(Verb::GET, "", |tx, c| c.show(tx, permitted(tx, c, "get")?)).needs(""),
        Method::object(Verb::PATCH, "", |tx, call| {
            permitted(tx, call, "update").and_then(|_| (MERGE_PATCH.handler)(tx, call))
        })
        .needs(""),
        Method::object(Verb::DELETE, "", |tx, call| {
            permitted(tx, call, "delete").and_then(|_| resource::delete(tx, call))
        })
        .needs(""),
        policy_rules::ADD,
        policy_rules::GET,
        policy_rules::PATCH,
        policy_rules::REMOVE,
        ASSOCIATE,
        GET_ASSOCIATION,
        DISSOCIATE,
    ],
    ..policies("locations/global/firewallPolicies")
};
pub static NETWORK_POLICY: Kind = policies("projects/*/global/firewallPolicies");
pub static REGION_POLICY: Kind = Kind {
    permissions: "compute.regionFirewallPolicies",
    ..policies("projects/*/regions/*/firewallPolicies")
};

const fn policies(path: &'static str) -> Kind {
    Kind {
        fields: &FIELDS,
        methods: METHODS,
        lock: FINGERPRINT,
        rules,
        index,
        before_delete: |_, policy| match items(&policy.body["associations"]).first() {
            Some(association) => Err((NETWORK_POLICY.in_use)(
                &NETWORK_POLICY,
                relative(&policy.name),
                text(&association["attachmentTarget"]),
            )),
            None => Ok(()),
        },
        ..kind("FirewallPolicy", path)
    }
}

static FIELDS: [Field; 4] = [
    NAME,
    DESCRIPTION,
    field("policyType", Known).default("VPC_POLICY").fixed(),
    field("associations", Ignored),
];
const METHODS: &[Method] = &[
    CREATE,
    GET,
    LIST,
    MERGE_PATCH,
    DELETE,
    policy_rules::ADD,
    policy_rules::GET,
    policy_rules::PATCH,
    policy_rules::REMOVE,
    ASSOCIATE,
    GET_ASSOCIATION,
    DISSOCIATE,
];

const ASSOCIATE: Method = Method::object(Verb::POST, "/addAssociation", associate).needs("");
const GET_ASSOCIATION: Method = Method::object(Verb::GET, "/getAssociation", |tx, call| {
    let mut policy = permitted(tx, call, "get")?;
    let place = association(tx, &policy, call.parameter("name").unwrap_or_default())?;
    Ok(policy.body["associations"][place].take())
})
.needs("");
const DISSOCIATE: Method = Method::object(Verb::POST, "/removeAssociation", |tx, call| {
    let name = call.parameter("name").unwrap_or_default();
    let place = association(tx, &permitted(tx, call, "use")?, name)?;
    resource::change(tx, call, |policy| {
        remove_part(policy, "associations", place);
        Ok(())
    })
})
.needs("");

/// The policy that a call is about, if the caller may do `verb` to it.
pub fn permitted(view: &View, call: &Call, verb: &str) -> Result<Record> {
    let policy = call.target(view)?;
    let parent = policy.body["parent"].as_str().map(|name| resource_manager::API.full_name(name));
    callers::require(view, &call.kind.permission(verb), parent.as_ref().unwrap_or(&policy.name))?;
    Ok(policy)
}

pub fn remove_part(policy: &mut Value, list: &str, place: usize) {
    if let Some(parts) = policy[list].as_array_mut() {
        parts.remove(place);
    }
    if items(&policy[list]).is_empty() {
        unset(policy, list);
    }
}

/// The full name of an organisation or folder, which must exist.
fn container(tx: &Tx, name: &str, field: &str) -> Result<String> {
    Ok(named::container(tx, field, name, &["organizations", "folders"])?.name)
}

fn children_of(parent: &str) -> String {
    format!("firewall policies of {parent}")
}

fn by_short_name(policy: &Value) -> String {
    format!("{} {}", children_of(text(&policy["parent"])), text(&policy["shortName"]))
}

fn create_hierarchical(tx: &Tx, call: &Call) -> Result<Value> {
    let parent = call.required("parentId")?;
    callers::require(tx, &call.kind.permission("create"), &container(tx, parent, "parentId")?)?;
    let mut input = call.body.clone();
    let given = input["name"].as_str().filter(|_| tx.is_loading());
    let id = given.map_or_else(|| new_id(tx), str::to_owned);
    or_default(&mut input["shortName"], call.body["displayName"].clone());
    (input["name"], input["parent"]) = (id.as_str().into(), parent.into());
    if tx.peek(&by_short_name(&input))?.is_some() {
        let why = "The display name is already used. Please choose another one.";
        return Err(Refusal::field("shortName", &input["shortName"], why));
    }
    let name = format!("{}/{id}", call.collection);
    let policy = resource::insert(tx, call.kind, &call.project, &name, None, &input)?;
    (API.answer)(tx, call, Change::Created, policy)
}

fn list_hierarchical(tx: &Tx, call: &Call) -> Result<Value> {
    let parent = call.required("parentId")?;
    callers::require(tx, &call.kind.permission("list"), &container(tx, parent, "parentId")?)?;
    let policies = tx.referring(&children_of(parent), &call.kind.full_name())?;
    let shown: Result<Vec<_>> = policies.into_iter().map(|policy| call.show(tx, policy)).collect();
    listing::computed(call, shown?.into_iter())
}

fn rules(_: &View, draft: &mut Draft) -> Result<()> {
    if draft.has("parent") {
        draft.body["id"] = last_segment(draft.name).into();
        draft.body["displayName"] = draft.body["shortName"].clone();
    }
    let by_id = format!("{}/{}", draft.name, text(&draft.body["id"]));
    draft.body["selfLinkWithId"] = API.link(&by_id).into();
    policy_rules::settle(draft)
}

/// The alias under which a network, folder or organisation finds its one policy in `scope`.
fn policy_of(target: &str, scope: &str) -> String {
    format!("firewall policy of {target} in {scope}")
}

/// `global`, or the region of a regional policy.
fn scope_of(policy: &str) -> &str {
    last_segment(collection_of(collection_of(policy)))
}

fn index(name: &str, policy: &Value, index: &mut Index) {
    index_parts(policy, "rules", "priority", index);
    index_parts(policy, "associations", "name", index);
    match policy["parent"].as_str() {
        Some(parent) => {
            index.aliases.push(by_short_name(policy));
            index.mentions.push(children_of(parent));
        }
        None => index_id(name, policy, index),
    }
    for target in items(&policy["associations"]).iter().map(|each| &each["attachmentTarget"]) {
        index.aliases.push(policy_of(text(target), scope_of(name)));
        index.holds.extend(policy["parent"].is_null().then(|| API.linked(target)));
    }
}

/// Shows a network its global policy.
pub fn render_network(view: &View, network: &mut Record) -> store::Result<()> {
    if let Some(policy) = view.peek(&policy_of(&API.link(&network.name), "global"))? {
        network.body["firewallPolicy"] = API.link(&policy.name).into();
    }
    Ok(())
}

/// The place of an association in its policy's list.
fn association(view: &View, policy: &Record, name: &str) -> Result<usize> {
    view.has_element(&policy.name, &format!("associations {name}"))?;
    let place = items(&policy.body["associations"]).iter().position(|each| each["name"] == name);
    place.ok_or_else(|| {
        Refusal::parameter("name", name, "An association with that name does not exist.")
    })
}

fn associate(tx: &Tx, call: &Call) -> Result<Value> {
    let policy = permitted(tx, call, "use")?;
    let mut request = call.read(tx, "FirewallPolicyAssociation", &[])?;
    let given = text(&request["attachmentTarget"]).to_owned();
    let (target, permission, resource) = if policy.body["parent"].is_null() {
        let (_, network) =
            links::resolve(tx, &call.project, &[&NETWORK], &given, "attachmentTarget")?;
        (API.link(&network.name), "compute.networks.setFirewallPolicy", network.name)
    } else {
        let container = container(tx, &given, "attachmentTarget")?;
        (given, "compute.organizations.setFirewallPolicy", container)
    };
    callers::require(tx, permission, &resource)?;
    if let Some(rival) = tx.peek(&policy_of(&target, scope_of(&policy.name)))? {
        let associations = items(&rival.body["associations"]);
        let place = associations.iter().position(|each| each["attachmentTarget"] == target);
        let place = place.unwrap_or_default();
        association(tx, &rival, text(&associations[place]["name"]))?;
        if call.parameter("replaceExistingAssociation") != Some("true") {
            let why = "An association already exists for this attachment target.";
            return Err(Refusal::field("attachmentTarget", &target.into(), why));
        }
        resource::revise(tx, call.kind, &call.project, &rival, |rival| {
            remove_part(rival, "associations", place);
            Ok(())
        })?;
    }
    or_default(&mut request["name"], last_segment(&target));
    request["attachmentTarget"] = target.into();
    if let Some(short_name) = policy.body.get("shortName") {
        let names = json!({"shortName": short_name, "displayName": short_name});
        crate::update::merge(&mut request, names);
        request["firewallPolicyId"] = policy.body["id"].clone();
    }
    resource::change(tx, call, |policy| {
        if items(&policy["associations"]).iter().any(|each| each["name"] == request["name"]) {
            let why = "An association with that name already exists.";
            return Err(Refusal::field("name", &request["name"], why));
        }
        push(&mut policy["associations"], request);
        Ok(())
    })
}
