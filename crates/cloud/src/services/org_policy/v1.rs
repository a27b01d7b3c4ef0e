//! The same policies as Resource Manager v1 serves them, as methods of their containers.

use http::Method as Verb;
use serde_json::{Value, json};

use super::{GET_PERMISSION, POLICY, SET_PERMISSION, merged, policy_name, stale};
use crate::call::Call;
use crate::fields::{items, push, text};
use crate::kind::{Draft, Method};
use crate::names::{collection_of, last_segment};
use crate::refusal::{Refusal, Result};
use crate::resource;
use crate::services::resource_manager::read_v1;
use crate::store::Tx;

/// What only v1 knows of a policy.
const EXTRAS: &str = "_v1";
/// The etag of a policy that was never set.
const FIRST_ETAG: &str = "BwVUSr8Q7Ow=";

pub const GET: Method = Method::object(Verb::POST, ":getOrgPolicy", get).needs(GET_PERMISSION);
pub const LIST: Method = Method::object(Verb::POST, ":listOrgPolicies", list).needs(GET_PERMISSION);
pub const SET: Method = Method::object(Verb::POST, ":setOrgPolicy", set).needs(SET_PERMISSION);
pub const CLEAR: Method =
    Method::object(Verb::POST, ":clearOrgPolicy", clear).needs(SET_PERMISSION);
pub const GET_EFFECTIVE: Method =
    Method::object(Verb::POST, ":getEffectiveOrgPolicy", |tx, call| {
        let name = name(call, &call.body)?;
        let rule = merged(tx, &call.name(), last_segment(&name))?;
        Ok(show(&name, &json!({"spec": {"rules": [rule]}})))
    })
    .needs(GET_PERMISSION);

fn name(call: &Call, holder: &Value) -> Result<String> {
    let given = &holder["constraint"];
    match text(given).trim_start_matches("constraints/") {
        id if !id.is_empty() && !id.contains('/') => Ok(policy_name(&call.name(), id)),
        _ => Err(Refusal::field("constraint", given, "Must be constraints/NAME.")),
    }
}

/// Rules with conditions cannot be told in v1.
fn show(name: &str, policy: &Value) -> Value {
    let (spec, extras) = (&policy["spec"], &policy[EXTRAS]);
    let mut shown = json!({"constraint": format!("constraints/{}", last_segment(name))});
    shown["etag"] = spec["etag"].as_str().unwrap_or(FIRST_ETAG).into();
    if spec["reset"] == true {
        shown["restoreDefault"] = json!({});
    }
    for rule in items(&spec["rules"]).iter().filter(|rule| rule["condition"].is_null()) {
        if let Some(enforced) = rule["enforce"].as_bool() {
            shown["booleanPolicy"] = if enforced { json!({"enforced": true}) } else { json!({}) };
        }
        for (flag, all) in [("allowAll", "ALLOW"), ("denyAll", "DENY")] {
            if rule[flag] == true {
                shown["listPolicy"]["allValues"] = all.into();
            }
        }
        for list in ["allowedValues", "deniedValues"] {
            for value in items(&rule["values"][list]) {
                push(&mut shown["listPolicy"][list], value.clone());
            }
        }
    }
    for (source, field) in [(spec, "inheritFromParent"), (extras, "suggestedValue")] {
        if !source[field].is_null() {
            shown["listPolicy"][field] = source[field].clone();
        }
    }
    for (source, field) in [(spec, "updateTime"), (extras, "version")] {
        if !source[field].is_null() {
            shown[field] = source[field].clone();
        }
    }
    shown
}

fn get(tx: &Tx, call: &Call) -> Result<Value> {
    let name = name(call, &call.body)?;
    Ok(show(&name, &tx.peek(&name)?.map(|policy| policy.body).unwrap_or_default()))
}

fn list(tx: &Tx, call: &Call) -> Result<Value> {
    let policies = tx.members(collection_of(&policy_name(&call.name(), "")))?;
    Ok(json!({"policies": policies.iter().map(|p| show(&p.name, &p.body)).collect::<Value>()}))
}

fn spec_of(policy: &Value) -> Result<Value> {
    let (boolean, list) = (&policy["booleanPolicy"], &policy["listPolicy"]);
    let values =
        json!({"allowedValues": list["allowedValues"], "deniedValues": list["deniedValues"]});
    let rule = match (boolean.is_object(), list.is_object(), policy["restoreDefault"].is_object()) {
        (false, false, true) => return Ok(json!({"reset": true})),
        (true, false, false) => json!({"enforce": boolean["enforced"] == true}),
        (false, true, false) => match text(&list["allValues"]) {
            "ALLOW" => json!({"allowAll": true}),
            "DENY" => json!({"denyAll": true}),
            _ => json!({"values": values}),
        },
        _ => {
            let why = "A policy must have one of booleanPolicy, listPolicy and restoreDefault.";
            return Err(Refusal::invalid(why));
        }
    };
    Ok(json!({"rules": [rule], "inheritFromParent": list["inheritFromParent"]}))
}

fn set(tx: &Tx, call: &Call) -> Result<Value> {
    let input = read_v1(tx, call, "OrgPolicy", &call.body["policy"])?;
    let name = name(call, &input)?;
    let old = tx.peek(&name)?.map(|policy| policy.body);
    let mut body = old.clone().unwrap_or(json!({}));
    let etag = body["spec"]["etag"].as_str().unwrap_or(FIRST_ETAG);
    if !tx.is_loading() && input["etag"].as_str().is_some_and(|given| given != etag) {
        return Err(stale());
    }
    body["spec"] = spec_of(&input)?;
    body[EXTRAS] = json!({"version": input["version"], "suggestedValue": input["listPolicy"]["suggestedValue"]});
    crate::schema::complete(POLICY.all_fields(), &mut body, "")?;
    let (project, old) = (&call.project, old.as_ref());
    let draft = Draft { kind: &POLICY, project, name: &name, owner: None, body, old };
    Ok(show(&name, &resource::save(tx, draft)?.body))
}

fn clear(tx: &Tx, call: &Call) -> Result<Value> {
    tx.delete(&name(call, &call.body)?)?;
    Ok(json!({}))
}
