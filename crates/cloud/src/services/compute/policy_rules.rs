//! The rules of firewall policies, which are known by their priorities.

use http::Method as Verb;
use serde_json::{Value, json};

use super::firewall_policies::{permitted, remove_part};
use super::firewalls::{ACCOUNTS, PORTS, PROTOCOL, RANGES, has_ports, is_ipv6};
use super::networks::NETWORK;
use super::routers::parts;
use crate::call::Call;
use crate::fields::{items, push, text};
use crate::kind::{Draft, Method};
use crate::refusal::{Refusal, Result};
use crate::schema::Type::{AnyLink, Choice, Int, Known, List};
use crate::schema::{self, Field, Reader, UNLIMITED, field};
use crate::store::{Record, Tx, View};
use crate::{resource, update};

pub const ADD: Method = Method::object(Verb::POST, "/addRule", |tx, call| {
    permitted(tx, call, "update")?;
    let rule = call.read(tx, SCHEMA, FIELDS)?;
    check(&rule)?;
    resource::change(tx, call, |policy| {
        push(&mut policy["rules"], rule);
        Ok(())
    })
})
.needs("");
pub const GET: Method = Method::object(Verb::GET, "/getRule", |tx, call| {
    let mut policy = permitted(tx, call, "get")?;
    let place = named(tx, call, &policy)?;
    Ok(policy.body["rules"][place].take())
})
.needs("");
pub const PATCH: Method = Method::object(Verb::POST, "/patchRule", patch).needs("");
pub const REMOVE: Method = Method::object(Verb::POST, "/removeRule", |tx, call| {
    let place = changeable(tx, call)?;
    resource::change(tx, call, |policy| {
        remove_part(policy, "rules", place);
        Ok(())
    })
})
.needs("");

const SCHEMA: &str = "FirewallPolicyRule";
/// The four priorities from this one are those of the rules that every policy has.
const FIRST_DEFAULT: i64 = 2_147_483_644;
const INSPECT: &str = "apply_security_profile_group";

static FIELDS: &[Field] = &[
    field("priority", Int(0, i32::MAX as i64)).default("0"),
    field("action", Choice(&["allow", "deny", "goto_next", INSPECT])).required(),
    field("direction", Known).default("INGRESS"),
    field("match", Known).required(),
    field("match.srcIpRanges", RANGES),
    field("match.destIpRanges", RANGES),
    field("match.layer4Configs", Known).required(),
    field("match.layer4Configs.ipProtocol", PROTOCOL).required(),
    field("match.layer4Configs.ports", PORTS),
    field("targetResources", List(&AnyLink(&[&NETWORK]), UNLIMITED)),
    field("targetServiceAccounts", ACCOUNTS),
];

/// The place of the rule whose priority the call gives.
fn named(view: &View, call: &Call, policy: &Record) -> Result<usize> {
    let given = call.parameter("priority").unwrap_or("0");
    view.has_element(&policy.name, &format!("rules {given}"))?;
    let has_priority = |rule: &Value| rule["priority"].as_i64() == given.parse().ok();
    items(&policy.body["rules"]).iter().position(has_priority).ok_or_else(|| {
        let why = format!("The firewall policy does not contain a rule at priority {given}.");
        Refusal::parameter("priority", given, &why)
    })
}

fn changeable(view: &View, call: &Call) -> Result<usize> {
    let policy = permitted(view, call, "update")?;
    let place = named(view, call, &policy)?;
    let priority = &policy.body["rules"][place]["priority"];
    if priority.as_i64() >= Some(FIRST_DEFAULT) {
        return Err(Refusal::field("priority", priority, "A default rule cannot be changed."));
    }
    Ok(place)
}

fn patch(tx: &Tx, call: &Call) -> Result<Value> {
    let place = changeable(tx, call)?;
    let fields = call.api.fields(SCHEMA, FIELDS);
    let given = Reader { view: tx, api: call.api, project: &call.project };
    let given = given.object(fields, &call.body, "")?;
    resource::change(tx, call, |policy| {
        let rule = &mut policy["rules"][place];
        update::merge(rule, given);
        schema::complete(fields, rule, "")?;
        check(rule)
    })
}

fn check(rule: &Value) -> Result<()> {
    let (has, matcher) = (|name: &str| !rule[name].is_null(), &rule["match"]);
    let far_end = if rule["direction"] == "EGRESS" { "dest" } else { "src" };
    let names_far_end = crate::fields::entries(matcher).any(|(name, _)| name.starts_with(far_end));
    let ranges =
        || ["srcIpRanges", "destIpRanges"].into_iter().flat_map(|end| items(&matcher[end]));
    let misplaces_ports = |config: &Value| {
        !config["ports"].is_null() && !has_ports(&text(&config["ipProtocol"]).to_lowercase())
    };
    let faults = [
        (!names_far_end, "match", "An ingress rule needs a source, an egress rule a destination."),
        (
            ranges().any(is_ipv6) && !ranges().all(is_ipv6),
            "match",
            "A rule cannot mix IPv4 and IPv6 ranges.",
        ),
        (
            items(&matcher["layer4Configs"]).iter().any(misplaces_ports),
            "match",
            "Ports may only be specified for the protocols TCP, UDP and SCTP.",
        ),
        (
            rule["action"] == "goto_next" && rule["enableLogging"] == true,
            "enableLogging",
            "Logging cannot be enabled on a goto_next rule.",
        ),
        (
            (rule["action"] == INSPECT) != has("securityProfileGroup"),
            "securityProfileGroup",
            "It is required with the action apply_security_profile_group, and only with that.",
        ),
        (
            has("targetSecureTags") && has("targetServiceAccounts"),
            "targetSecureTags",
            "It cannot be used at the same time as targetServiceAccounts.",
        ),
    ];
    match faults.into_iter().find(|(applies, ..)| *applies) {
        Some((_, name, why)) => Err(Refusal::field(name, &rule[name], why)),
        None => Ok(()),
    }
}

fn default_rules() -> impl Iterator<Item = Value> {
    [
        ("EGRESS", "destIpRanges", "::/0", "default egress rule ipv6"),
        ("INGRESS", "srcIpRanges", "::/0", "default ingress rule ipv6"),
        ("EGRESS", "destIpRanges", "0.0.0.0/0", "default egress rule"),
        ("INGRESS", "srcIpRanges", "0.0.0.0/0", "default ingress rule"),
    ]
    .into_iter()
    .zip(FIRST_DEFAULT..)
    .map(|((direction, end, range, description), priority)| {
        json!({
            "priority": priority,
            "description": description,
            "direction": direction,
            "action": "goto_next",
            "enableLogging": false,
            "match": {end: [range], "layer4Configs": [{"ipProtocol": "all"}]},
        })
    })
}

/// Puts a policy's rules in order, with the default ones last, and counts their tuples.
pub fn settle(draft: &mut Draft) -> Result<()> {
    let mut rules = items(&draft.body["rules"]).to_vec();
    let is_default = |rule: &Value| rule["priority"].as_i64() >= Some(FIRST_DEFAULT);
    if !rules.iter().any(is_default) {
        rules.extend(default_rules());
    }
    rules.sort_by_key(|rule| rule["priority"].as_i64());
    if let Some(pair) = rules.windows(2).find(|pair| pair[0]["priority"] == pair[1]["priority"]) {
        let why = "Cannot have rules with the same priorities.";
        return Err(Refusal::field("priority", &pair[0]["priority"], why));
    }
    let mut total = 0;
    for rule in &mut rules {
        parts(rule, "targetSecureTags").for_each(|(_, tag)| tag["state"] = "EFFECTIVE".into());
        for (_, tag) in parts(&mut rule["match"], "srcSecureTags") {
            tag["state"] = "EFFECTIVE".into();
        }
        let count = tuples(rule);
        total += count;
        (rule["kind"], rule["ruleTupleCount"]) =
            ("compute#firewallPolicyRule".into(), count.into());
    }
    (draft.body["rules"], draft.body["ruleTupleCount"]) = (rules.into(), total.into());
    Ok(())
}

/// Each range, tag, account, protocol and port counts once.
fn tuples(rule: &Value) -> usize {
    let listed = |holder: &Value| -> usize {
        crate::fields::entries(holder).map(|(_, list)| items(list).len()).sum()
    };
    let ports: usize = items(&rule["match"]["layer4Configs"]).iter().map(listed).sum();
    listed(rule) + listed(&rule["match"]) + ports
}
