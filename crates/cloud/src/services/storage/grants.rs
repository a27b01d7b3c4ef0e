//! IAM policies, which Storage reads and writes at `/iam` and without a wrapper.

use http::{Method as Verb, StatusCode};
use serde_json::{Value, json};

use super::buckets::is_uniform;
use super::{invalid, unmet};
use crate::call::{Call, Project};
use crate::fields::{items, text};
use crate::guards::org_policy;
use crate::kind::Method;
use crate::names::relative;
use crate::policy;
use crate::refusal::{Refusal, Result};
use crate::store::{Record, Tx, View};

pub const GET_POLICY: Method =
    Method::object(Verb::GET, "/iam", |tx, call| Ok(show(call, policy::get(tx, call)?)))
        .needs("getIamPolicy");
pub const SET_POLICY: Method = Method::object(Verb::PUT, "/iam", set).needs("setIamPolicy");

/// A new bucket is open to those who hold the basic roles of its project.
pub fn grant_defaults(tx: &Tx, project: &Project, bucket: &Record) -> Result<()> {
    let holders = |role| format!("project{role}:{}", project.id);
    let scopes = ["Bucket"].into_iter().chain(is_uniform(&bucket.body).then_some("Object"));
    let bindings = scopes.flat_map(|scope| {
        let role = |level| format!("roles/storage.legacy{scope}{level}");
        [
            json!({"role": role("Owner"), "members": [holders("Editor"), holders("Owner")]}),
            json!({"role": role("Reader"), "members": [holders("Viewer")]}),
        ]
    });
    policy::write(tx, &bucket.name, json!({"bindings": bindings.collect::<Value>()})).map(drop)
}

pub fn require_no_conditions(view: &View, bucket: &str) -> Result<()> {
    match view.peek(&format!("{bucket}/iamPolicy"))? {
        Some(policy) if policy.body["version"] == 3 => {
            invalid("Uniform bucket-level access cannot be disabled while IAM conditions are set.")
        }
        _ => Ok(()),
    }
}

fn show(call: &Call, mut policy: Value) -> Value {
    let name = relative(&call.name()).replacen("b/", "projects/_/buckets/", 1);
    policy["resourceId"] = name.replace("%2F", "/").into();
    policy["kind"] = "storage#policy".into();
    policy
}

fn set(tx: &Tx, call: &Call) -> Result<Value> {
    if !tx.is_loading() {
        let bucket = call.parent(tx)?.map_or_else(|| call.target(tx), Ok)?;
        check(tx, call, &bucket.body)?;
    }
    let wrapped = Call { body: json!({"policy": call.body}), ..call.clone() };
    match policy::set(tx, &wrapped) {
        Err(stale) if stale.code == StatusCode::CONFLICT => Err(unmet()),
        written => Ok(show(call, written?)),
    }
}

fn check(view: &View, call: &Call, bucket: &Value) -> Result<()> {
    let name = format!("{}/iamPolicy", call.name());
    for binding in items(&call.body["bindings"]) {
        let role = text(&binding["role"]);
        if ["roles/owner", "roles/editor", "roles/viewer"].contains(&role) {
            return invalid(format!("Role {role} is not supported for this resource."));
        }
        if !binding["condition"].is_null() && !is_uniform(bucket) {
            return Err(Refusal::condition_not_met(
                "To set IAM conditions in this bucket, enable uniform bucket-level access.",
            ));
        }
        let members = items(&binding["members"]).iter().map(text);
        for public in members.filter(|m| matches!(*m, "allUsers" | "allAuthenticatedUsers")) {
            // A grant that was made before prevention began may stay.
            if (bucket["iamConfiguration"]["publicAccessPrevention"] == "enforced"
                || org_policy::is_enforced(view, &call.project, "storage.publicAccessPrevention")?)
                && !view.has_element(&name, &format!("{role} {public}"))?
            {
                return Err(Refusal::condition_not_met(
                    "The member bindings allUsers and allAuthenticatedUsers are not allowed \
                     since public access prevention is enforced.",
                ));
            }
        }
    }
    Ok(())
}
