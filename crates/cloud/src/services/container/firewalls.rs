//! The firewall rules that Google keeps for each cluster.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::clusters::{node_tag, own_name};
use super::endpoints::MASTER_RANGE;
use super::networks::{self, NODE_RANGES, POD_RANGES};
use super::{get, pools};
use crate::fields::items;
use crate::names::{collection_of, relative};
use crate::refusal::Result;
use crate::resource;
use crate::services::compute::firewalls::FIREWALL;
use crate::services::compute::networks::AUTO_MODE_BLOCK;
use crate::store::{Record, Tx};

/// Makes the rules agree with the ranges of the cluster and its pools.
pub fn follow(tx: &Tx, cluster: &Record) -> Result<()> {
    let Some(network) = tx.peek(&networks::network_of(&cluster.body))? else { return Ok(()) };
    let host = networks::host_project(tx, &network.name)?;
    let pools = pools::of(tx, &cluster.name)?;
    let pods = pools.iter().map(|pool| &pool.body["networkConfig"]["podIpv4CidrBlock"]);
    let pods: BTreeSet<_> =
        pods.chain(items(&cluster.body[POD_RANGES])).filter_map(Value::as_str).collect();
    let nodes = match network.body["autoCreateSubnetworks"] == true {
        true => auto_mode_ranges(&cluster.body[NODE_RANGES]),
        false => cluster.body[NODE_RANGES].clone(),
    };
    let master = get(&cluster.body, MASTER_RANGE).as_str().map(|range| [range]);

    let all = ["tcp", "udp", "icmp", "esp", "ah", "sctp"].map(|name| json!({"IPProtocol": name}));
    let on = |protocol: &str, ports: &[&str]| json!({"IPProtocol": protocol, "ports": ports});
    let between_nodes = [on("tcp", &["1-65535"]), on("udp", &["1-65535"]), all[2].clone()];
    let kubelet = [on("tcp", &["10255"])];
    let rules = [
        ("all", json!({"sourceRanges": pods, "allowed": all})),
        ("vms", json!({"sourceRanges": nodes, "allowed": between_nodes})),
        ("master", json!({"sourceRanges": master, "allowed": [on("tcp", &["10250", "443"])]})),
        ("exkubelet", json!({"sourceRanges": ["0.0.0.0/0"], "denied": kubelet})),
        (
            "inkubelet",
            json!({
                "sourceRanges": pods,
                "sourceTags": [node_tag(&cluster.body)],
                "allowed": kubelet,
                "priority": 999,
            }),
        ),
    ];
    for (purpose, mut rule) in rules {
        let id = own_name(&cluster.body, purpose);
        let name = format!("{}/firewalls/{id}", collection_of(collection_of(&network.name)));
        let sources = rule["sourceRanges"].clone();
        match tx.peek(&name)? {
            _ if items(&sources).is_empty() => {}
            Some(old) if old.body["sourceRanges"] == sources => {}
            Some(old) => drop(resource::revise(tx, &FIREWALL, &host, &old, |body| {
                body["sourceRanges"] = sources;
                Ok(())
            })?),
            None => {
                rule["name"] = id.into();
                rule["network"] = relative(&network.name).into();
                rule["targetTags"] = json!([node_tag(&cluster.body)]);
                resource::insert(tx, &FIREWALL, &host, &name, Some(&cluster.name), &rule)?;
            }
        }
    }
    Ok(())
}

/// In an auto mode network the whole block of its own subnetworks stands for any of them.
fn auto_mode_ranges(nodes: &Value) -> Value {
    let widened = items(nodes).iter().filter_map(|range| {
        let range: ipnet::Ipv4Net = range.as_str()?.parse().ok()?;
        Some(if AUTO_MODE_BLOCK.contains(&range) { AUTO_MODE_BLOCK } else { range }.to_string())
    });
    widened.collect::<BTreeSet<_>>().into_iter().collect()
}
