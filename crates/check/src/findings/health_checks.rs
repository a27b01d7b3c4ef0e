//! Health checks that the firewall keeps from their backends.

use std::collections::HashSet;

use serde_json::Value;
use terrane_access::Object;
use terrane_access::network::{Addresses, End, Interface, PROBE_RANGE, Port, Topology};

use super::signature;
use crate::json::{items, text};
use crate::questions::reach::blocked;
use crate::scene::Scene;
use crate::{Finding, rules};

/// Something whose machines are probed.
struct Probed<'a> {
    owner: &'a Object,
    checks: Vec<&'a Value>,
    /// The instance group, which names ports, and the machines.
    group: Option<&'a Object>,
    machines: Vec<Interface<'a>>,
    ranges: &'static [&'static str],
}

pub fn find(scene: &Scene, topology: &Topology) -> Vec<Finding> {
    let mut found = Vec::new();
    for probed in all_probed(scene, topology) {
        let Some(place) = scene.declared(&probed.owner.name, None) else { continue };
        let checks = probed.checks.iter().filter_map(|link| scene.estate.linked(text(link)));
        let mut seen = HashSet::new();
        let machines: Vec<_> =
            probed.machines.iter().filter(|it| seen.insert(signature(it))).collect();
        for (check, port) in checks.filter_map(|check| Some((check, port(check, &probed)?))) {
            let mut tries =
                probed.ranges.iter().flat_map(|range| machines.iter().map(move |it| (range, it)));
            let first = tries.find_map(|(range, machine)| {
                let (from, to) =
                    (End::Range(Addresses::of([*range])), End::machine((*machine).clone()));
                Some((range, machine, blocked(scene, topology, &from, &to, port)?))
            });
            let Some((range, machine, reply)) = first else { continue };
            let (check, machine) = (
                scene.source(&check.name, None).address,
                scene.source(&machine.machine.name, None).address,
            );
            let message = format!(
                "The probes of {check}, from {range}, cannot reach {machine} on {port}, so it will count as unhealthy."
            );
            let question = format!("{range} reach {machine} {}", port.number);
            found.push(
                Finding::new(&rules::HEALTH_CHECK_BLOCKED, place.clone(), message)
                    .traced(question, reply),
            );
        }
    }
    found
}

fn all_probed<'a>(scene: &'a Scene, topology: &Topology<'a>) -> Vec<Probed<'a>> {
    let all = |kind: &str| {
        scene.estate.all(&format!("compute.googleapis.com/{kind}")).collect::<Vec<_>>()
    };
    let first_interface = |machine| scene.interfaces_of(machine).into_iter().next();
    let behind =
        |object| topology.backends(object).into_iter().filter_map(first_interface).collect();
    let mut probed = Vec::new();
    for owner in all("BackendService") {
        let is_passthrough =
            owner.body["loadBalancingScheme"] == "EXTERNAL" && !owner.body["region"].is_null();
        let ranges: &[&str] =
            if is_passthrough { &[PROBE_RANGE, "209.85.204.0/22"] } else { &[PROBE_RANGE] };
        for group in items(&owner.body["backends"])
            .iter()
            .filter_map(|it| scene.estate.linked(text(&it["group"])))
        {
            let checks = items(&owner.body["healthChecks"]).iter().collect();
            probed.push(Probed {
                owner,
                checks,
                group: Some(group),
                machines: behind(group),
                ranges,
            });
        }
    }
    for owner in all("TargetPool") {
        let (checks, ranges) = (
            items(&owner.body["healthChecks"]).iter().collect(),
            &[PROBE_RANGE, "209.85.152.0/22", "209.85.204.0/22"],
        );
        probed.push(Probed { owner, checks, group: None, machines: behind(owner), ranges });
    }
    for owner in all("InstanceGroupManager") {
        let checks =
            items(&owner.body["autoHealingPolicies"]).iter().map(|it| &it["healthCheck"]).collect();
        let machines = first_interface(owner).into_iter().collect();
        probed.push(Probed { owner, checks, group: Some(owner), machines, ranges: &[PROBE_RANGE] });
    }
    probed
}

fn port(check: &Object, probed: &Probed) -> Option<Port> {
    let typed = check.body.as_object()?.iter().find(|(name, _)| name.ends_with("HealthCheck"));
    let probe = typed.map_or(&check.body, |(_, probe)| probe);
    let named = |name: &Value| {
        items(&probed.group?.body["namedPorts"])
            .iter()
            .find(|it| it["name"] == *name)
            .map(|it| &it["port"])
    };
    let number = match text(&probe["portSpecification"]) {
        "USE_SERVING_PORT" => named(&probed.owner.body["portName"]),
        "USE_NAMED_PORT" => named(&probe["portName"]),
        _ => probe.get("port").or_else(|| named(&probe["portName"])),
    };
    Some(Port::tcp(number?.as_u64()?.try_into().ok()?))
}
