//! IAM allow policies, the same for every kind that has one.

mod members;

use std::collections::{BTreeMap, BTreeSet};

use http::Method as Verb;
use serde_json::{Value, json};
use terrane_access::{Grant, grants};

use crate::call::Call;
use crate::fields::{items, push, text};
use crate::guards::callers;
use crate::kind::{Kind, Method};
use crate::names::{collection_of, stable_hash};
use crate::refusal::{Refusal, Result};
use crate::schema::Type::{Choice, Int, List, Object, Text};
use crate::schema::{self, Field, Reader, UNLIMITED, field};
use crate::services::{iam, resource_manager};
use crate::store::{Index, Tx};
use crate::{resource, update};

pub use members::{check_expression, is_email};

/// APIs differ in the verb with which a policy is read.
pub const GET_POLICY: Method = Method::object(Verb::GET, ":getIamPolicy", get);
pub const POST_GET_POLICY: Method = Method::object(Verb::POST, ":getIamPolicy", get);
pub const SET_POLICY: Method = Method::object(Verb::POST, ":setIamPolicy", set);

/// Compute puts a slash before the name of a custom method.
pub const COMPUTE_GET_POLICY: Method = Method::object(Verb::GET, "/getIamPolicy", get);
pub const COMPUTE_SET_POLICY: Method = Method::object(Verb::POST, "/setIamPolicy", set);

static TEST_PERMISSIONS: [Method; 2] = [
    Method::object(Verb::POST, ":testIamPermissions", test).needs(""),
    Method::object(Verb::POST, "/testIamPermissions", test).needs(""),
];

const MAX_PRINCIPALS: usize = 1500;
const MAX_GROUPS: usize = 250;
/// The etag of a policy that was never set.
const FIRST_ETAG: &str = "ACAB";

static POLICY: Kind = Kind { index, ..Kind::new(&iam::API, "Policy", "") };

static FIELDS: &[Field] = &[
    field("version", Int(0, 3)),
    field("etag", Text),
    field("bindings", List(&Object(BINDING), UNLIMITED)),
    field("auditConfigs", List(&Object(AUDIT_CONFIG), UNLIMITED)),
];
static BINDING: &[Field] = &[
    field("role", Text).required(),
    field("members", List(&Text, UNLIMITED)),
    field("condition", Object(CONDITION)),
];
static CONDITION: &[Field] = &[
    field("expression", Text).required(),
    field("title", Text).required(),
    field("description", Text),
    field("location", Text),
];
static AUDIT_CONFIG: &[Field] =
    &[field("service", Text).required(), field("auditLogConfigs", List(&Object(LOG), UNLIMITED))];
static LOG: &[Field] = &[
    field("logType", Choice(&["ADMIN_READ", "DATA_WRITE", "DATA_READ"])).required(),
    field("exemptedMembers", List(&Text, UNLIMITED)),
];

pub fn get(tx: &Tx, call: &Call) -> Result<Value> {
    let version = match (call.parameter("options.requestedPolicyVersion"))
        .or(call.parameter("optionsRequestedPolicyVersion"))
    {
        Some(version) => version.into(),
        None => call.body["options"]["requestedPolicyVersion"].clone(),
    };
    show(tx, &call.target(tx)?.name, &version)
}

/// The policy of `resource`, for a client that asks for `version`.
pub fn show(tx: &Tx, resource: &str, version: &Value) -> Result<Value> {
    let knows_conditions = knows_conditions(version)?;
    let mut policy = read(tx, resource)?;
    if policy["version"] == 3 && !knows_conditions {
        // Google shows older clients each conditional binding as a role of its own.
        policy["version"] = 1.into();
        for binding in policy["bindings"].as_array_mut().into_iter().flatten() {
            if let Some(condition) = crate::fields::unset(binding, "condition") {
                let hash = stable_hash(&condition.to_string());
                binding["role"] = format!("{}_withcond_{hash:020x}", text(&binding["role"])).into();
            }
        }
    }
    Ok(policy)
}

pub fn set(tx: &Tx, call: &Call) -> Result<Value> {
    replace(tx, call, &call.target(tx)?.name, &call.body["policy"])
}

/// Checks and stores the policy that a client gives for `resource`.
pub fn replace(tx: &Tx, call: &Call, resource: &str, given: &Value) -> Result<Value> {
    if given.is_null() {
        return Err(Refusal::invalid("A policy is required."));
    }
    let reader = Reader { view: tx, api: call.api, project: &call.project };
    let input = reader.object(FIELDS, given, "policy")?;
    let old = read(tx, resource)?;
    let mut policy = old.clone();
    let mask = call.body["updateMask"].as_str().filter(|mask| !mask.is_empty());
    update::mask(FIELDS, &mut policy, &input, mask.unwrap_or("bindings,etag"))?;
    schema::complete(FIELDS, &mut policy, "policy")?;
    if tx.is_loading() {
        return write(tx, resource, policy);
    }
    let has_etag = !input["etag"].is_null();
    if has_etag && input["etag"] != old["etag"] {
        return Err(Refusal::aborted(
            "There were concurrent policy changes. \
             Please retry the whole read-modify-write with exponential backoff.",
        ));
    }
    let touches_conditions = has_conditions(&policy) || has_etag && has_conditions(&old);
    if !knows_conditions(&input["version"])? && touches_conditions {
        return Err(Refusal::invalid("A policy with conditions must be written as version 3."));
    }
    let (added, removed) = (missing_from(&old, &policy), missing_from(&policy, &old));
    if call.api.host == resource_manager::API.host {
        let roles: Vec<_> = added.iter().chain(&removed).map(|grant| grant.role).collect();
        callers::require_to_change(tx, &call.kind.permission("setIamPolicy"), resource, &roles)?;
    }
    members::check_grants(tx, resource, &added)?;
    write(tx, resource, policy)
}

/// The grants of `other` that `policy` lacks.
fn missing_from<'a>(policy: &Value, other: &'a Value) -> Vec<Grant<'a>> {
    let known: BTreeSet<String> = grants(policy).map(|grant| grant.element()).collect();
    grants(other).filter(|grant| !known.contains(&grant.element())).collect()
}

/// The method that tests permissions, which comes with one that sets a policy.
pub fn companion(method: &Method) -> Option<&'static Method> {
    let separator = method.suffix.strip_suffix("setIamPolicy")?;
    TEST_PERMISSIONS.iter().find(|test| test.suffix.starts_with(separator))
}

fn test(tx: &Tx, call: &Call) -> Result<Value> {
    test_on(tx, call, &call.target(tx)?.name)
}

pub fn test_on(tx: &Tx, call: &Call, resource: &str) -> Result<Value> {
    const REQUEST: &[Field] = &[field("permissions", List(&Text, 100))];
    let asked = call.read(tx, "TestIamPermissionsRequest", REQUEST)?;
    held(tx, resource, items(&asked["permissions"]).iter().map(text))
}

/// The reply that lists those of `permissions` which the caller is not known to lack.
pub fn held<'a>(
    tx: &Tx,
    resource: &str,
    permissions: impl Iterator<Item = &'a str>,
) -> Result<Value> {
    let mut reply = json!({});
    for permission in permissions {
        if permission.contains('*') || !permission.contains('.') {
            return Err(Refusal::invalid(format!("Permission {permission} is not valid.")));
        }
        if tx.caller().map_or(Ok(true), |caller| callers::may(tx, caller, permission, resource))? {
            push(&mut reply["permissions"], permission.into());
        }
    }
    Ok(reply)
}

fn knows_conditions(version: &Value) -> Result<bool> {
    match version.to_string().trim_matches('"') {
        "null" | "0" | "1" => Ok(false),
        "3" => Ok(true),
        other => Err(Refusal::invalid(format!("{other} is not a valid policy version."))),
    }
}

fn has_conditions(policy: &Value) -> bool {
    grants(policy).any(|grant| !grant.condition.is_null())
}

/// A client reads a policy to write it back, so reading it relies on none of its grants.
fn read(tx: &Tx, resource: &str) -> Result<Value> {
    let stored = tx.peek(&format!("{resource}/iamPolicy"))?;
    Ok(stored.map_or_else(|| json!({"etag": FIRST_ETAG}), |record| record.body))
}

/// Stores a policy in Google's normal form: one sorted binding for each role and condition.
pub fn write(tx: &Tx, resource: &str, mut policy: Value) -> Result<Value> {
    let mut merged = BTreeMap::<_, (&Value, BTreeSet<&str>)>::new();
    for Grant { role, member, condition } in grants(&policy) {
        let parts = ["title", "expression", "description"].map(|part| text(&condition[part]));
        merged.entry((role, parts)).or_insert((condition, BTreeSet::new())).1.insert(member);
    }
    let members = || merged.values().flat_map(|(_, members)| members);
    let groups: BTreeSet<_> = members().filter(|member| member.starts_with("group:")).collect();
    if members().count() > MAX_PRINCIPALS || groups.len() > MAX_GROUPS {
        return Err(Refusal::invalid(format!(
            "A policy can name at most {MAX_PRINCIPALS} principals, {MAX_GROUPS} of them groups."
        )));
    }
    let bindings = merged.into_iter().map(|((role, _), (condition, members))| {
        json!({"role": role, "members": members, "condition": condition})
    });
    policy["bindings"] = bindings.collect();
    schema::complete(FIELDS, &mut policy, "policy")?;
    policy["version"] = if has_conditions(&policy) { 3 } else { 1 }.into();
    policy["etag"] = (POLICY.api.etag)(tx.next_id()).into();
    Ok(resource::put(tx, &POLICY, &format!("{resource}/iamPolicy"), Some(resource), policy)?.body)
}

/// Has the policy of `resource`, which is no object, deleted with `owner`.
pub fn tie(tx: &Tx, resource: &str, owner: &str) -> Result<()> {
    let name = format!("{resource}/iamPolicy");
    resource::put(tx, &POLICY, &name, Some(owner), read(tx, resource)?).map(drop)
}

/// Marks a service account as deleted wherever it has a grant. A new account with the same email
/// inherits none of them.
pub fn mark_deleted(tx: &Tx, email: &str, unique_id: &str) -> Result<()> {
    for name in tx.referrers(&iam::account_alias(email))? {
        let resource = collection_of(&name);
        let mut policy = read(tx, resource)?;
        for binding in policy["bindings"].as_array_mut().into_iter().flatten() {
            for member in binding["members"].as_array_mut().into_iter().flatten() {
                if members::account(text(member)).as_deref() == Some(email) {
                    *member = format!("deleted:serviceAccount:{email}?uid={unique_id}").into();
                }
            }
        }
        write(tx, resource, policy)?;
    }
    Ok(())
}

fn index(_: &str, policy: &Value, index: &mut Index) {
    for grant in grants(policy) {
        index.elements.push(grant.element());
        index.mentions.extend(members::account(grant.member).map(|a| iam::account_alias(&a)));
    }
}
