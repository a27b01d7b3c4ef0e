//! Probes and proxies that the firewall keeps from their backends.

use std::collections::HashSet;

use serde_json::Value;
use terrane_access::Object;
use terrane_access::network::{Addresses, End, Interface, PROBE_RANGE, Port, Topology};

use super::signature;
use crate::json::{items, member_of, text};
use crate::questions::reach::blocked;
use crate::scene::Scene;
use crate::{Finding, Reply, rules};

const FRONT_END_RANGES: [&str; 2] = [PROBE_RANGE, "130.211.0.0/22"];

/// Something whose machines are probed.
struct Probed<'a> {
    owner: &'a Object,
    checks: Vec<&'a Value>,
    /// The instance group, which names ports, and the machines.
    group: Option<&'a Object>,
    machines: Vec<Interface<'a>>,
    ranges: &'static [&'static str],
}

/// A range that does not reach a machine, the machine's address, and the trace.
type Blockage<'r> = (&'r str, String, Reply);

pub fn find(scene: &Scene, topology: &Topology) -> Vec<Finding> {
    let mut found = Vec::new();
    for probed in all_probed(scene, topology) {
        let Some(place) = scene.declared(&probed.owner.name, None) else { continue };
        let finding = |rule, message, (range, machine, reply): Blockage, port: Port| {
            let question = format!("{range} reach {machine} {}", port.number);
            Finding::new(rule, place.clone(), message).traced(question, reply)
        };
        let checks = probed.checks.iter().filter_map(|link| scene.estate.linked(text(link)));
        let known = found.len();
        for (check, port) in checks.filter_map(|check| Some((check, port(check, &probed)?))) {
            let Some(it) = blockage(scene, topology, &probed, probed.ranges, port) else {
                continue;
            };
            let (check, (range, machine, _)) = (scene.source(&check.name, None).address, &it);
            let message = format!(
                "The probes of {check}, from {range}, cannot reach {machine} on {port}, so it will count as unhealthy."
            );
            found.push(finding(&rules::HEALTH_CHECK_BLOCKED, message, it, port));
        }
        if found.len() == known
            && let Some(port) = probed.named_port(&probed.owner.body["portName"])
            && let Some(it) = blockage(scene, topology, &probed, &proxies(scene, &probed), port)
        {
            let (range, machine, _) = &it;
            let message = format!(
                "Its proxies, in {range}, cannot reach {machine} on {port}, so requests will fail."
            );
            found.push(finding(&rules::PROXY_BLOCKED, message, it, port));
        }
    }
    found
}

fn blockage<'a, 'r>(
    scene: &Scene,
    topology: &Topology<'a>,
    probed: &Probed<'a>,
    ranges: &[&'r str],
    port: Port,
) -> Option<Blockage<'r>> {
    ranges.first()?;
    // A passthrough load balancer's probes are addressed to its forwarding rule.
    let rules = scene.estate.all("compute.googleapis.com/ForwardingRule").filter(|rule| {
        let mut onward = ["backendService", "target"].iter().map(|it| text(&rule.body[it]));
        onward.any(|link| {
            link.ends_with(probed.owner.name.trim_start_matches("//compute.googleapis.com"))
        })
    });
    let fronts = Addresses::of(rules.map(|rule| text(&rule.body["IPAddress"])));
    let mut seen = HashSet::new();
    let machines: Vec<_> = probed.machines.iter().filter(|it| seen.insert(signature(it))).collect();
    let mut tries = ranges.iter().flat_map(|range| machines.iter().map(move |it| (*range, *it)));
    tries.find_map(|(range, machine)| {
        let own = if fronts.is_empty() { &machine.primary } else { &fronts };
        let (from, to) =
            (End::Range(Addresses::of([range])), End::Machine(machine.clone(), own.clone()));
        let reply = blocked(scene, topology, &from, &to, port)?;
        Some((range, scene.source(&machine.holder.name, None).address, reply))
    })
}

/// The ranges from which a backend service's proxies connect. A passthrough one has none.
fn proxies<'a>(scene: &'a Scene, probed: &Probed) -> Vec<&'a str> {
    let region = member_of(&probed.owner.name, "regions");
    let purposes: &[&str] = match (text(&probed.owner.body["loadBalancingScheme"]), region) {
        ("EXTERNAL" | "EXTERNAL_MANAGED", None) => return FRONT_END_RANGES.into(),
        ("EXTERNAL_MANAGED" | "INTERNAL_MANAGED", Some(_)) => {
            &["REGIONAL_MANAGED_PROXY", "INTERNAL_HTTPS_LOAD_BALANCER"]
        }
        ("INTERNAL_MANAGED", None) => &["GLOBAL_MANAGED_PROXY"],
        _ => return Vec::new(),
    };
    let Some(machine) = probed.machines.first() else { return Vec::new() };
    let subnetworks = scene.estate.all("compute.googleapis.com/Subnetwork").filter(|it| {
        purposes.contains(&text(&it.body["purpose"]))
            && it.body["role"] != "BACKUP"
            && it.body["network"] == machine.subnetwork.body["network"]
            && it.body["region"] == machine.subnetwork.body["region"]
    });
    subnetworks.map(|it| text(&it.body["ipCidrRange"])).collect()
}

fn all_probed<'a>(scene: &'a Scene, topology: &Topology<'a>) -> Vec<Probed<'a>> {
    let all = |kind: &str| {
        scene.estate.all(&format!("compute.googleapis.com/{kind}")).collect::<Vec<_>>()
    };
    let behind = |owner, object| {
        let backends = topology.backends(object).into_iter();
        backends.filter_map(|it| topology.served_interface(owner, it)).collect()
    };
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
            let machines = behind(owner, group);
            probed.push(Probed { owner, checks, group: Some(group), machines, ranges });
        }
    }
    for owner in all("TargetPool") {
        let (checks, ranges) = (
            items(&owner.body["healthChecks"]).iter().collect(),
            &[PROBE_RANGE, "209.85.152.0/22", "209.85.204.0/22"],
        );
        probed.push(Probed { owner, checks, group: None, machines: behind(owner, owner), ranges });
    }
    for owner in all("InstanceGroupManager") {
        let checks =
            items(&owner.body["autoHealingPolicies"]).iter().map(|it| &it["healthCheck"]).collect();
        let machines = scene.interfaces_of(owner).into_iter().take(1).collect();
        probed.push(Probed { owner, checks, group: Some(owner), machines, ranges: &[PROBE_RANGE] });
    }
    probed
}

impl Probed<'_> {
    fn named_port(&self, name: &Value) -> Option<Port> {
        let named = items(&self.group?.body["namedPorts"]).iter().find(|it| it["name"] == *name);
        tcp(&named?["port"])
    }
}

fn tcp(number: &Value) -> Option<Port> {
    Some(Port::tcp(number.as_u64()?.try_into().ok()?))
}

fn port(check: &Object, probed: &Probed) -> Option<Port> {
    let typed = check.body.as_object()?.iter().find(|(name, _)| name.ends_with("HealthCheck"));
    let probe = typed.map_or(&check.body, |(_, probe)| probe);
    match text(&probe["portSpecification"]) {
        "USE_SERVING_PORT" => probed.named_port(&probed.owner.body["portName"]),
        "USE_NAMED_PORT" => probed.named_port(&probe["portName"]),
        _ => tcp(&probe["port"]).or_else(|| probed.named_port(&probe["portName"])),
    }
}
