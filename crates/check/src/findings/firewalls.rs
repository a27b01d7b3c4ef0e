//! Firewall rules that never take effect.

use std::collections::{HashMap, HashSet};

use terrane_access::network::{Interface, Topology};

use crate::scene::Scene;
use crate::{Finding, rules};

pub fn find(scene: &Scene, topology: &Topology) -> Vec<Finding> {
    let templates = scene.estate.all("compute.googleapis.com/InstanceTemplate");
    let clusters = scene.estate.all("container.googleapis.com/Cluster");
    let to_come: Vec<_> =
        templates.chain(clusters).flat_map(|it| scene.interfaces_of(it)).collect();
    let mut carried = HashMap::<_, HashSet<&str>>::new();
    for Interface { network, tags, account, .. } in topology.interfaces.iter().chain(&to_come) {
        carried.entry(&network.name).or_default().extend(tags.iter().chain([account]));
    }
    let mut found = Vec::new();
    for network in scene.estate.all("compute.googleapis.com/Network") {
        let all = &topology.network(network).rules;
        for (index, rule) in all.iter().enumerate() {
            // GKE's own rules have a cluster as their origin.
            let place = scene
                .declared(&rule.object.name, None)
                .filter(|it| it.address.contains("google_compute_firewall."));
            let Some(place) = place else { continue };
            if let Some(earlier) =
                all[..index].iter().find(|it| it.action != rule.action && it.covers(rule))
            {
                let earlier = scene.source(&earlier.object.name, None);
                let message = format!(
                    "{earlier} is heard first and decides the opposite for every packet that this rule matches."
                );
                found.push(
                    Finding::new(&rules::SHADOWED_RULE, place.clone(), message)
                        .fix("Give this rule a lower priority number, or remove it."),
                );
            }
            // A network with no machine here gets them from elsewhere.
            let Some(carried) = carried.get(&network.name) else { continue };
            let targets = [&rule.target_tags[..], &rule.target_accounts].concat();
            if !targets.is_empty() && !targets.iter().any(|it| carried.contains(it)) {
                let message = format!(
                    "No machine or template in its network has any of its targets: {}.",
                    targets.join(", ")
                );
                found.push(
                    Finding::new(&rules::UNUSED_RULE, place, message)
                        .fix("Correct the target, or remove the rule."),
                );
            }
        }
    }
    found
}
