//! Hierarchical, global and regional firewall policies, with their rules and associations.

use serde_json::Value as Json;
use terrane_value::Value;

use super::COMPUTE;
use crate::attributes::Attributes;
use crate::error::Result;
use crate::names::{Pattern, bare_name, escape, without_host};
use crate::runtime::{Context, Declaration, Edit, Field, Part, Rest, Step, field, same_link};

/// Where a kind of policy lies: the names of a policy, of it as a holder, and of its parts.
struct Scope {
    policy: Pattern,
    holder: Pattern,
    rule: Pattern,
    association: Pattern,
}

macro_rules! scope {
    ($root:literal, $before_priority:literal) => {
        Scope {
            policy: Pattern(concat!($root, "/firewallPolicies/{name}")),
            holder: Pattern(concat!($root, "/firewallPolicies/{firewall_policy}")),
            rule: Pattern(concat!(
                $root,
                "/firewallPolicies/{firewall_policy}",
                $before_priority,
                "/{priority}"
            )),
            association: Pattern(concat!(
                $root,
                "/firewallPolicies/{firewall_policy}/associations/{name}"
            )),
        }
    };
}

const HIERARCHY: Scope = scope!("locations/global", "/rules");
const GLOBAL: Scope = scope!("projects/{project}/global", "/rules");
const REGION: Scope = scope!("projects/{project}/regions/{region}", "");

const CONTEXTS: &[&str] = &["UNSPECIFIED", "INTERNET", "INTRA_VPC", "NON_INTERNET", "VPC_NETWORKS"];

fn policy(rest: Rest, id: &str) -> Declaration {
    Declaration::resource(rest.update(Step::patch()))
        .fields([field(id).wire("id")])
        .replaces_except(&["description"])
}

pub fn hierarchical_policy() -> Declaration {
    policy(Rest::at(&COMPUTE, HIERARCHY.policy).create_with(create_in_parent), "firewall_policy_id")
        .fields([field("parent").same_if(same_link)])
}

fn create_in_parent(rest: &Rest, context: &Context, policy: &Value) -> Result<Value> {
    let url =
        format!("{}?parentId={}", rest.collection_url(policy)?, escape(policy.text("parent")));
    let answer = context.client.post(&url, &Rest::body(context, policy)?)?;
    let operation = (COMPUTE.wait)(&COMPUTE, &context.client, answer)?;
    Ok(policy.with_entry("name", operation["targetId"].as_str().unwrap_or_default().into()))
}

pub fn global_policy() -> Declaration {
    policy(Rest::at(&COMPUTE, GLOBAL.policy), "network_firewall_policy_id")
        .fields([field("policy_type").one_of(&["VPC_POLICY"])])
}

pub fn region_policy() -> Declaration {
    const TYPES: &[&str] = &["VPC_POLICY", "RDMA_ROCE_POLICY", "RDMA_FALCON_POLICY", "ULL_POLICY"];
    policy(Rest::at(&COMPUTE, REGION.policy), "region_network_firewall_policy_id")
        .fields([field("policy_type").one_of(TYPES)])
}

fn holder() -> Field {
    field("firewall_policy").local().compare_as(bare_name)
}

/// The state knows a hierarchical policy by its number, however it was written.
fn numbered_holder() -> Field {
    holder().output().decode(|_, given| given.as_str().map(bare_name).into())
}

fn rule(scope: Scope) -> Declaration {
    let part = Part::new(&COMPUTE, scope.holder, "/rules", scope.rule, send_rule);
    Declaration::resource(Part { key: "priority", ..part })
        .fields([
            holder().replaces(),
            field("priority").replaces().send_empty(),
            field("direction").one_of(&["INGRESS", "EGRESS"]),
            field("match.src_network_context").one_of(CONTEXTS),
            field("match.dest_network_context").one_of(CONTEXTS),
        ])
        .each(&["enable_logging", "disabled"], Field::send_empty)
        .each(&["match.src_address_groups", "match.dest_address_groups"], Field::unordered)
        .each(&["match.src_secure_tags.name", "target_secure_tags.name"], |f| f.same_if(same_link))
}

fn links(name: &str) -> Field {
    field(name).compare_as(|link| without_host(link).to_owned())
}

pub fn hierarchical_rule() -> Declaration {
    rule(HIERARCHY).fields([numbered_holder().replaces(), links("target_resources")])
}

pub fn global_rule() -> Declaration {
    rule(GLOBAL)
        .fields([field("security_profile_group")
            .compare_as(|url| url.trim_start_matches('/').to_owned())])
}

pub fn region_rule() -> Declaration {
    rule(REGION)
        .fields([
            links("target_forwarding_rules"),
            field("target_type").one_of(&["INSTANCES", "INTERNAL_MANAGED_LB"]),
        ])
        .adjust(crate::runtime::provider_location)
}

fn send_rule(edit: &Edit) -> Result<Json> {
    let method = match (edit.prior, edit.planned) {
        (None, _) => "addRule".to_owned(),
        (_, None) => format!("removeRule?priority={}", escape(edit.key)),
        _ => format!("patchRule?priority={}", escape(edit.key)),
    };
    edit.context.client.post(&format!("{}/{method}", edit.url), &edit.body()?)
}

fn association(scope: Scope, updated: &'static [&'static str]) -> Declaration {
    let Scope { holder: at, association: id, .. } = scope;
    Declaration::resource(Part::new(&COMPUTE, at, "/associations", id, send_association))
        .fields([holder(), field("attachment_target").same_if(same_link)])
        .replaces_except(updated)
}

pub fn hierarchical_association() -> Declaration {
    association(HIERARCHY, &["firewall_policy"])
        .fields([numbered_holder(), field("id").local().follows(&["firewall_policy"])])
}

pub fn global_association() -> Declaration {
    association(GLOBAL, &[])
}

pub fn region_association() -> Declaration {
    association(REGION, &[])
}

fn send_association(edit: &Edit) -> Result<Json> {
    let method = match (edit.prior, edit.planned) {
        (None, _) => "addAssociation".to_owned(),
        (_, None) => format!("removeAssociation?name={}", escape(edit.key)),
        _ => "addAssociation?replaceExistingAssociation=true".to_owned(),
    };
    edit.context.client.post(&format!("{}/{method}", edit.url), &edit.body()?)
}
