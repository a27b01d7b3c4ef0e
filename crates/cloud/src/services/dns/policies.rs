//! Server policies and response policies. A network has at most one of each.

use serde_json::Value;

use super::{DESCRIPTION, entity, identify, invalid, kind, network, records, rival, syntax};
use crate::fields::{items, text, unset};
use crate::kind::{Draft, Kind, Method};
use crate::listing::LIST;
use crate::names::relative;
use crate::refusal::{Refusal, Result};
use crate::resource::{CREATE, DELETE, GET, MERGE_PATCH, PUT};
use crate::schema::Type::{Checked, Known};
use crate::schema::field;
use crate::store::{Record, Tx, View};

const METHODS: &[Method] = &[CREATE, GET, LIST, PUT, MERGE_PATCH, DELETE];

pub static POLICY: Kind = Kind {
    fields: &[
        field("name", Known).fixed(),
        DESCRIPTION,
        field("id", Known).output(),
        field(
            "alternativeNameServerConfig.targetNameServers.ipv4Address",
            Checked(syntax::check_ipv4),
        ),
        network("networks.networkUrl", "dns.networks.bindPrivateDNSPolicy"),
    ],
    methods: METHODS,
    identify: |_, call| identify(call, "name"),
    rules: check_networks,
    index: |_, policy, index| index.mentions.extend(bindings(policy)),
    before_delete: require_unbound,
    ..kind("Policy", "projects/*/policies")
};

pub static RESPONSE_POLICY: Kind = Kind {
    fields: &[
        field("responsePolicyName", Known).fixed(),
        DESCRIPTION,
        field("id", Known).output(),
        network("networks.networkUrl", "dns.networks.bindDNSResponsePolicy"),
    ],
    methods: METHODS,
    identify: |_, call| identify(call, "responsePolicyName"),
    rules: check_networks,
    index: POLICY.index,
    before_delete: require_unbound,
    ..kind("ResponsePolicy", "projects/*/responsePolicies")
};

pub static RESPONSE_POLICY_RULE: Kind = Kind {
    permissions: "dns.responsePolicyRules",
    parent: Some(&RESPONSE_POLICY),
    holds_parent: true,
    fields: &[
        field("ruleName", Known).fixed(),
        field("dnsName", Checked(syntax::check_name)).required(),
    ],
    methods: METHODS,
    identify: |_, call| identify(call, "ruleName"),
    rules: |_, draft| check_rule(draft),
    ..kind("ResponsePolicyRule", "projects/*/responsePolicies/*/rules")
};

fn bindings(policy: &Value) -> Vec<String> {
    let networks = items(&policy["networks"]).iter();
    networks.map(|network| format!("policy {}", text(&network["networkUrl"]))).collect()
}

fn check_networks(view: &View, draft: &mut Draft) -> Result<()> {
    let Some(other) = rival(view, draft, bindings(&draft.body))? else { return Ok(()) };
    let why = format!("A network is already bound to the policy '{}'.", relative(&other.name));
    Err(invalid(format!("{}.networks", entity(draft.kind)), &draft.body["networks"], why))
}

fn require_unbound(_: &Tx, policy: &Record) -> Result<()> {
    if policy.body["networks"].is_null() && policy.body["gkeClusters"].is_null() {
        return Ok(());
    }
    let name = relative(&policy.name);
    Err(Refusal::precondition(format!(
        "The policy '{name}' cannot be deleted while it is attached."
    )))
}

fn check_rule(draft: &mut Draft) -> Result<()> {
    // The two exclude each other, so a patch that brings one drops the other.
    for (new, stale) in [("behavior", "localData"), ("localData", "behavior")] {
        if draft.has(new) && draft.changes(new) && !draft.changes(stale) {
            unset(&mut draft.body, stale);
        }
    }
    if draft.has("behavior") == draft.has("localData") {
        let why = "Exactly one of localData and behavior is required.";
        return Err(invalid("responsePolicyRule.behavior", &draft.body["behavior"], why));
    }
    for (i, set) in items(&draft.body["localData"]["localDatas"]).iter().enumerate() {
        let path = format!("responsePolicyRule.localData.localDatas[{i}]");
        if set["type"] == "NS" || set["type"] == "SOA" {
            return Err(invalid(
                format!("{path}.type"),
                &set["type"],
                "Not allowed in local data.",
            ));
        }
        records::check_set(&path, set)?;
    }
    Ok(())
}
