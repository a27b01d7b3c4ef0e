//! Cloud Armor's global security policies. Rule expressions are kept as text.

use std::net::IpAddr;

use http::Method as Verb;
use ipnet::IpNet;
use serde_json::{Value, json};

use super::balancing::{check_global_allowed, repeated};
use super::{API, DESCRIPTION, NAME, SET_LABELS, fingerprint_of, index_id, kind};
use crate::call::Call;
use crate::fields::{int, items, push, text, unset};
use crate::kind::{Draft, Kind, Method};
use crate::listing::LIST;
use crate::refusal::{Refusal, Result};
use crate::resource::{self, CREATE, DELETE, GET};
use crate::schema::Type::{Checked, Choice, Int, Known, List, Object};
use crate::schema::{self, Field, Reader, UNLIMITED, field};
use crate::store::{Tx, View};
use crate::update;

const DEFAULT_PRIORITY: i64 = i32::MAX as i64;

pub static SECURITY_POLICY: Kind = Kind {
    fields: &[
        NAME,
        DESCRIPTION,
        field("type", Choice(TYPES)).default("CLOUD_ARMOR").fixed(),
        field("rules", List(&Object(RULE), UNLIMITED)),
    ],
    methods: &[
        CREATE,
        GET,
        LIST,
        DELETE,
        SET_LABELS,
        Method::object(Verb::PATCH, "", patch),
        Method::object(Verb::GET, "/getRule", get_rule).needs("get"),
        Method::object(Verb::POST, "/addRule", add_rule).needs("update"),
        Method::object(Verb::POST, "/patchRule", patch_rule).needs("update"),
        Method::object(Verb::POST, "/removeRule", remove_rule).needs("update"),
    ],
    rules,
    index: |name, policy, index| {
        index_id(name, policy, index);
        let rules = items(&policy["rules"]).iter();
        index.elements.extend(rules.map(|rule| format!("rules {}", rule["priority"])));
    },
    ..kind("SecurityPolicy", "projects/*/global/securityPolicies")
};

const TYPES: &[&str] = &["CLOUD_ARMOR", "CLOUD_ARMOR_EDGE", "CLOUD_ARMOR_INTERNAL_SERVICE"];

static RULE: &[Field] = &[
    field("kind", Known).default("compute#securityPolicyRule"),
    field("priority", Int(0, DEFAULT_PRIORITY)).default("0"),
    field("action", Checked(check_action)).required(),
    field("preview", Known).default("false"),
    field("match", Known).required(),
    field("match.config.srcIpRanges", List(&Checked(check_source), 10)),
];

fn check_action(action: &str) -> std::result::Result<(), &'static str> {
    let plain = ["allow", "deny", "redirect", "throttle", "rate_based_ban", "fairshare"];
    let status = action.strip_prefix("deny(").and_then(|rest| rest.strip_suffix(')'));
    let is_known = plain.contains(&action) || status.is_some_and(crate::names::is_number);
    is_known.then_some(()).ok_or("Invalid action.")
}

fn check_source(range: &str) -> std::result::Result<(), &'static str> {
    let is_valid =
        range == "*" || range.parse::<IpNet>().is_ok() || range.parse::<IpAddr>().is_ok();
    is_valid.then_some(()).ok_or("Must be an IP address, a CIDR range or *.")
}

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    if draft.old.is_none() && !draft.has("rules") {
        draft.body["rules"] = json!([{
            "kind": "compute#securityPolicyRule",
            "description": "default rule",
            "priority": DEFAULT_PRIORITY,
            "action": "allow",
            "preview": false,
            "match": {"versionedExpr": "SRC_IPS_V1", "config": {"srcIpRanges": ["*"]}},
        }]);
    }
    if let Some(rules) = draft.body.get_mut("rules").and_then(Value::as_array_mut) {
        rules.sort_by_key(|rule| int(&rule["priority"]));
    }
    // Clients set labels and then patch with the fingerprint that they had before.
    let mut content = draft.body.clone();
    for field in ["labels", "labelFingerprint", "fingerprint"] {
        unset(&mut content, field);
    }
    draft.body["fingerprint"] = fingerprint_of(&content).into();
    check_global_allowed(view, draft, "compute.disableGlobalCloudArmorPolicy")?;
    let rules = items(&draft.body["rules"]);
    if let Some(priority) = repeated(rules.iter().filter_map(|rule| int(&rule["priority"]))) {
        let why = "Cannot have rules with the same priorities.";
        return Err(Refusal::field("priority", &priority.into(), why));
    }
    let default = rules.last().filter(|rule| rule["priority"] == DEFAULT_PRIORITY);
    if default.is_none_or(|rule| rule["match"]["config"]["srcIpRanges"] != json!(["*"])) {
        let why = format!(
            "Every security policy must have a default rule at priority {DEFAULT_PRIORITY} with \
             match condition *."
        );
        return Err(Refusal::field("rules", &"".into(), why));
    }
    rules.iter().enumerate().try_for_each(|(i, rule)| check_rule(i, rule))
}

fn check_rule(i: usize, rule: &Value) -> Result<()> {
    let has = |field: &str| !rule["match"][field].is_null();
    let (field, why) = match text(&rule["action"]) {
        _ if has("expr") == has("versionedExpr") || has("config") != has("versionedExpr") => {
            ("match", "Either expr, or both versionedExpr and config, must be specified.")
        }
        "throttle" | "rate_based_ban" if rule["rateLimitOptions"].is_null() => {
            ("action", "This action requires rateLimitOptions.")
        }
        "redirect" if rule["redirectOptions"].is_null() => {
            ("action", "This action requires redirectOptions.")
        }
        _ => return Ok(()),
    };
    Err(Refusal::field(format!("rules[{i}].{field}"), &rule[field], why))
}

/// Merges, and then clears what the update mask names and the request leaves out.
fn lay_over(call: &Call, fields: &'static [Field], body: &mut Value, input: Value) -> Result<()> {
    update::merge(body, input.clone());
    if let Some(mask) = call.parameter("updateMask") {
        // A path within a field that the request lacks must not leave that field behind, empty.
        let mut paths: Vec<_> = mask.split(',').collect();
        paths.sort_by_key(|path| !path.contains('.'));
        update::mask(fields, body, &input, &paths.join(","))?;
    }
    schema::complete(fields, body, "")
}

fn patch(tx: &Tx, call: &Call) -> Result<Value> {
    resource::overlay(tx, call, |policy, mut input| {
        if input["fingerprint"] != policy["fingerprint"] {
            return Err(Refusal::condition_not_met("Invalid fingerprint."));
        }
        // Rules have methods of their own.
        unset(&mut input, "rules");
        lay_over(call, call.kind.all_fields(), policy, input)
    })
}

/// The place of the rule that the request's `priority` names.
fn position(call: &Call, policy: &Value) -> Result<usize> {
    let priority = call.parameter("priority").unwrap_or("0");
    (items(&policy["rules"]).iter())
        .position(|rule| int(&rule["priority"]) == priority.parse().ok())
        .ok_or_else(|| {
            let why = "The security policy does not contain a rule at this priority.";
            Refusal::parameter("priority", priority, why)
        })
}

fn get_rule(tx: &Tx, call: &Call) -> Result<Value> {
    let policy = call.show(tx, call.target(tx)?)?;
    Ok(policy["rules"][position(call, &policy)?].clone())
}

fn add_rule(tx: &Tx, call: &Call) -> Result<Value> {
    let rule = call.read(tx, "SecurityPolicyRule", RULE)?;
    resource::change(tx, call, |policy| {
        push(&mut policy["rules"], rule);
        Ok(())
    })
}

fn patch_rule(tx: &Tx, call: &Call) -> Result<Value> {
    let fields = API.fields("SecurityPolicyRule", RULE);
    let reader = Reader { view: tx, api: &API, project: &call.project };
    let input = reader.object(fields, &call.body, "")?;
    resource::change(tx, call, |policy| {
        let place = position(call, policy)?;
        let rule = &mut policy["rules"][place];
        // The two forms of a match exclude each other, as do the options of the actions.
        for field in ["match", "headerAction"].into_iter().filter(|field| !input[field].is_null()) {
            unset(rule, field);
        }
        if !input["action"].is_null() && input["action"] != rule["action"] {
            unset(rule, "redirectOptions");
        }
        lay_over(call, fields, rule, input)
    })
}

fn remove_rule(tx: &Tx, call: &Call) -> Result<Value> {
    resource::change(tx, call, |policy| {
        let place = position(call, policy)?;
        if let Some(rules) = policy["rules"].as_array_mut() {
            rules.remove(place);
        }
        Ok(())
    })
}
