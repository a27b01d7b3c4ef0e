//! Server policies, response policies and their rules.

use serde_json::json;
use terrane_value::Value;

use super::{DNS, description, forwarding_path, network_url};
use crate::attributes::Attributes;
use crate::error::Result;
use crate::names::Pattern;
use crate::runtime::{Context, Declaration, Field, Rest, Step, field, same_link};

fn attached(name: Pattern) -> Declaration {
    Declaration::resource(Rest::at(&DNS, name).update(Step::patch()).delete_with(detach_and_delete))
        .fields([description(), network_url("networks.network_url")])
}

pub fn policy() -> Declaration {
    attached(Pattern("projects/{project}/policies/{name}"))
        .fields([
            field("name").replaces(),
            forwarding_path("alternative_name_server_config"),
            field("dns64_config").server_default().replaces(),
        ])
        .each(
            &["enable_inbound_forwarding", "enable_logging", "dns64_config.scope.all_queries"],
            Field::send_empty,
        )
}

pub fn response_policy() -> Declaration {
    attached(Pattern("projects/{project}/responsePolicies/{response_policy_name}"))
        .fields([field("response_policy_name").replaces()])
}

pub fn response_policy_rule() -> Declaration {
    let name = Pattern("projects/{project}/responsePolicies/{response_policy}/rules/{rule_name}");
    Declaration::resource(Rest::at(&DNS, name).update(Step::patch())).fields([
        field("response_policy").local().replaces().same_if(same_link),
        field("rule_name").replaces(),
        field("behavior").conflicts(&["local_data"]),
        field("local_data.local_datas.type").one_of(&[
            "A",
            "AAAA",
            "CAA",
            "CNAME",
            "DNSKEY",
            "DS",
            "HTTPS",
            "IPSECVPNKEY",
            "MX",
            "NAPTR",
            "NS",
            "PTR",
            "SOA",
            "SPF",
            "SRV",
            "SSHFP",
            "SVCB",
            "TLSA",
            "TXT",
        ]),
    ])
}

/// Google refuses to delete a policy that is in effect somewhere.
fn detach_and_delete(rest: &Rest, context: &Context, policy: &Value) -> Result<()> {
    let url = rest.url(policy)?;
    for (name, wire) in [("networks", "networks"), ("gke_clusters", "gkeClusters")] {
        if !policy.attr(name).is_blank() {
            context.client.patch(&url, &json!({wire: null}))?;
        }
    }
    context.client.delete(&url).map(drop)
}
