//! Organization Policy v2.

mod effective;
mod locations;
pub mod v1;

use http::Method as Verb;
use serde_json::{Value, json};
use terrane_access::Verdict;

use super::resource_manager;
use crate::call::Call;
use crate::fields::{items, text, unset};
use crate::guards::callers;
use crate::kind::{Api, Draft, Grade, Kind, Lock, Method};
use crate::listing::LIST;
use crate::names::{collection_of, last_segment, relative};
use crate::refusal::{Refusal, Result};
use crate::resource::{self, CREATE, DELETE, GET};
use crate::schema::Type::Known;
use crate::schema::field;
use crate::store::{Tx, View};
use crate::update;

pub use effective::Effective;

/// The constraints whose type is known. Google adds constraints often, so others are accepted.
const BOOLEAN: &str = "compute.disableGlobalLoadBalancing compute.disableNestedVirtualization \
    compute.disableSerialPortAccess compute.requireOsLogin compute.requireShieldedVm \
    compute.restrictXpnProjectLienRemoval compute.skipDefaultNetworkCreation \
    iam.automaticIamGrantsForDefaultServiceAccounts iam.disableServiceAccountCreation \
    iam.disableServiceAccountKeyCreation iam.disableServiceAccountKeyUpload \
    sql.restrictAuthorizedNetworks sql.restrictPublicIp storage.publicAccessPrevention \
    storage.uniformBucketLevelAccess";
const LISTS: &str = "compute.restrictSharedVpcSubnetworks compute.restrictVpcPeering \
    compute.trustedImageProjects compute.vmCanIpForward compute.vmExternalIpAccess \
    gcp.resourceLocations gcp.restrictCmekCryptoKeyProjects gcp.restrictNonCmekServices \
    gcp.restrictServiceUsage iam.allowedPolicyMemberDomains iam.workloadIdentityPoolProviders";

const GET_PERMISSION: &str = "orgpolicy.policy.get";
const SET_PERMISSION: &str = "orgpolicy.policy.set";

pub static API: Api = Api {
    roots: &["v2"],
    must_be_enabled: false,
    numbers_projects: true,
    ..Api::new("orgpolicy.googleapis.com", &[&CUSTOM_CONSTRAINT, &POLICY])
};

static POLICY: Kind = Kind {
    fields: &[field("name", Known).output()],
    methods: &[
        CREATE.needs(SET_PERMISSION),
        GET.needs(GET_PERMISSION),
        LIST.needs(GET_PERMISSION),
        Method::object(Verb::PATCH, "", patch).needs(SET_PERMISSION),
        DELETE.needs(SET_PERMISSION),
        Method::object(Verb::GET, ":getEffectivePolicy", get_effective).needs(GET_PERMISSION),
    ],
    lock: Some(Lock { field: "etag", required: false, stale }),
    identify: |_, call| match text(&call.body["name"]).split_once("/policies/") {
        Some((_, constraint)) if !constraint.contains('/') => Ok(constraint.to_owned()),
        _ => Err(Refusal::field("name", &call.body["name"], "Must be PARENT/policies/CONSTRAINT.")),
    },
    rules,
    missing: |_| Refusal::not_found("Requested entity was not found."),
    duplicate: |_| Refusal::already_exists("Requested entity already exists"),
    ..Kind::new(&API, "GoogleCloudOrgpolicyV2Policy", "projects|folders|organizations/*/policies")
};

static CUSTOM_CONSTRAINT: Kind = Kind {
    grade: Grade::Stored,
    methods: &[
        CREATE,
        GET,
        LIST,
        Method::object(Verb::PATCH, "", |tx, call| (resource::PUT.handler)(tx, call)),
        DELETE,
    ],
    identify: |_, call| match last_segment(text(&call.body["name"])) {
        id if id.starts_with("custom.") => Ok(id.to_owned()),
        _ => Err(Refusal::field("name", &call.body["name"], "The id must start with custom.")),
    },
    rules: |view, draft| {
        draft.body["name"] = relative(draft.name).into();
        draft.body["updateTime"] = view.timestamp().into();
        Ok(())
    },
    ..Kind::new(&API, "GoogleCloudOrgpolicyV2CustomConstraint", "organizations/*/customConstraints")
};

fn stale() -> Refusal {
    Refusal::aborted("The etag does not match that of the current policy.")
}

/// The full name of the policy of a constraint on the container with the full name `container`.
fn policy_name(container: &str, constraint: &str) -> String {
    API.full_name(&format!("{}/policies/{constraint}", relative(container)))
}

fn is_among(constraints: &str, constraint: &str) -> bool {
    constraints.split(' ').any(|known| known == constraint)
}

/// Whether a rule's condition, if it has one, holds for the container. In doubt, a rule applies only
/// if it permits something.
fn applies(view: &View, container: &str, rule: &Value) -> Result<bool> {
    if rule["condition"].is_null() {
        return Ok(true);
    }
    Ok(match callers::tags_satisfy(view, container, &rule["condition"])? {
        Verdict::Unknown => rule["allowAll"] == true || rule["enforce"] == false,
        verdict => verdict == Verdict::Yes,
    })
}

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    draft.body["name"] = draft.project.shown(&API, draft.name).into();
    for part in ["spec", "dryRunSpec"] {
        if draft.has(part) && draft.changes(part) {
            draft.body[part]["etag"] = (API.etag)(view.next_id()).into();
            draft.body[part]["updateTime"] = view.timestamp().into();
            for flag in ["inheritFromParent", "reset"] {
                if draft.body[part][flag] == false {
                    unset(&mut draft.body[part], flag);
                }
            }
        }
    }
    let constraint = last_segment(draft.name);
    // Every constraint is named after a service, or starts with `custom.`.
    if !constraint.contains('.') {
        return Err((POLICY.missing)(constraint));
    }
    ["spec", "dryRunSpec"].iter().try_for_each(|part| {
        let spec = &draft.body[part];
        fault(constraint, spec).map_or(Ok(()), |why| Err(Refusal::field(part, spec, why)))
    })
}

fn fault(constraint: &str, spec: &Value) -> Option<&'static str> {
    let rules = items(&spec["rules"]);
    let kinds = |rule: &Value| {
        ["values", "allowAll", "denyAll", "enforce"].iter().filter(|k| !rule[k].is_null()).count()
    };
    let booleans = rules.iter().filter(|rule| !rule["enforce"].is_null()).count();
    let lists = rules.iter().filter(|rule| rule["enforce"].is_null() && kinds(rule) > 0).count();
    let unconditional = rules.iter().filter(|rule| rule["condition"].is_null()).count();
    let inherits = spec["inheritFromParent"] == true;
    Some(if spec["reset"] == true && (inherits || !rules.is_empty()) {
        "A policy that is reset can have no rules and cannot inherit."
    } else if rules.iter().any(|rule| kinds(rule) > 1) {
        "A rule can have only one of values, allowAll, denyAll and enforce."
    } else if booleans > 0 && is_among(LISTS, constraint) {
        "The constraint is a list constraint, so its rules cannot set enforce."
    } else if lists > 0 && is_among(BOOLEAN, constraint) {
        "The constraint is a boolean constraint, so its rules must set enforce."
    } else if booleans > 0 && inherits {
        "Only the policy of a list constraint can inherit from its parent."
    } else if booleans > 0 && unconditional != 1 {
        "The policy of a boolean constraint must have exactly one rule without a condition."
    } else {
        return None;
    })
}

/// Without a mask, the whole policy is overwritten.
fn patch(tx: &Tx, call: &Call) -> Result<Value> {
    let mask = call.parameter("updateMask").unwrap_or("*").replace("policy.", "");
    resource::overlay(tx, call, |body, input| {
        let etag = &input["spec"]["etag"];
        if !etag.is_null() && *etag != body["spec"]["etag"] {
            return Err(stale());
        }
        update::mask(POLICY.all_fields(), body, &input, &mask)
    })
}

fn get_effective(tx: &Tx, call: &Call) -> Result<Value> {
    let container = resource_manager::API.full_name(relative(collection_of(&call.collection)));
    let name = call.project.shown(&API, &call.name());
    Ok(json!({"name": name, "spec": {"rules": [merged(tx, &container, &call.id)?]}}))
}

/// The one rule that all the policies of a constraint come to.
fn merged(view: &View, container: &str, constraint: &str) -> Result<Value> {
    let policies = Effective::at(view, container, constraint)?;
    let (mut allowed, denied) = (policies.values("allowedValues"), policies.values("deniedValues"));
    if policies.has("allowAll") {
        allowed.clear();
    }
    let is_boolean = policies.rules().any(|rule| !rule["enforce"].is_null());
    let lists = [("allowedValues", allowed), ("deniedValues", denied)];
    Ok(if is_boolean || is_among(BOOLEAN, constraint) {
        json!({"enforce": policies.is_enforced()})
    } else if policies.has("denyAll") {
        json!({"denyAll": true})
    } else if lists.iter().all(|(_, values)| values.is_empty()) {
        json!({"allowAll": true})
    } else {
        json!({"values": lists.into_iter().filter(|(_, v)| !v.is_empty()).collect::<Value>()})
    })
}
