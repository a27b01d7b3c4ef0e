//! What can and cannot get to and from machines.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use terrane_access::network::{
    Action, Addresses, End, IAP_RANGE, Interface, Port, Topology, manager_of,
};
use terrane_access::{Verdict, grants};

use super::signature;
use crate::json::member_of;
use crate::questions::reach::{blocked, trace};
use crate::scene::Scene;
use crate::{Finding, Place, Reply, rules};

/// For administration, and of databases.
pub const GUARDED_PORTS: [u16; 14] =
    [22, 23, 1433, 1521, 2375, 2379, 3306, 3389, 5432, 5985, 5986, 6379, 9200, 27017];

/// The interfaces of each resource's machines, apart from those that are alike.
pub fn declared<'t, 'a>(
    scene: &Scene,
    topology: &'t Topology<'a>,
) -> BTreeMap<Place, Vec<&'t Interface<'a>>> {
    let mut all = BTreeMap::<_, Vec<&Interface>>::new();
    for interface in &topology.interfaces {
        // An autoscaler or a resize may have been what made a group's machine.
        let maker = manager_of(&scene.estate, interface.machine).unwrap_or(interface.machine);
        if let Some(place) = scene.declared(&maker.name, None) {
            let own = all.entry(place).or_default();
            if own.iter().all(|it| signature(it) != signature(interface)) {
                own.push(interface);
            }
        }
    }
    all
}

pub fn open_ports(scene: &Scene, topology: &Topology) -> Vec<Finding> {
    let open = |to: &End, ports: &[u16]| -> Vec<(u16, Reply)> {
        let replies = ports
            .iter()
            .map(|port| (*port, trace(scene, topology, &End::Internet, to, Port::tcp(*port))));
        replies.filter(|(_, reply)| reply.verdict == Verdict::Yes).collect()
    };
    let finding = |place: Place, open: Vec<(u16, Reply)>| {
        let ports = open.iter().map(|(port, _)| port.to_string()).collect::<Vec<_>>().join(", ");
        let (port, reply) = open.into_iter().next()?;
        let question = format!("internet reach {} {port}", place.address);
        let finding =
            Finding::new(&rules::OPEN_PORT, place, format!("The internet reaches it on {ports}."));
        Some(
            finding
                .fix(format!(
                    "Narrow the rule that allows it to your own ranges, or to IAP's {IAP_RANGE}."
                ))
                .traced(question, reply),
        )
    };
    // What is closed on one machine is closed on those like it.
    let mut candidates = HashMap::new();
    let mut found = Vec::new();
    for (place, interfaces) in declared(scene, topology) {
        for interface in interfaces.into_iter().filter(|it| topology.faces_internet(it)) {
            let (to, key) = (
                End::machine(interface.clone()),
                (signature(interface), topology.fronts_of(interface)),
            );
            let open = open(&to, candidates.get(&key).map_or(&GUARDED_PORTS[..], Vec::as_slice));
            candidates.entry(key).or_insert_with(|| open.iter().map(|(port, _)| *port).collect());
            found.extend(finding(place.clone(), open));
        }
    }
    for instance in scene.estate.all("sqladmin.googleapis.com/DatabaseInstance") {
        let place = scene.declared(&instance.name, None);
        found.extend(
            place.and_then(|place| finding(place, open(&End::Database(instance), &GUARDED_PORTS))),
        );
    }
    found
}

pub fn no_way_out<'a>(scene: &Scene, topology: &Topology<'a>) -> Vec<Finding> {
    let mut verdicts = HashMap::new();
    let mut found = Vec::new();
    for (place, interfaces) in declared(scene, topology) {
        let stuck = |interface: &&Interface<'a>| {
            let (from, https) = (End::machine((*interface).clone()), Port::tcp(443));
            blocked(scene, topology, &from, &End::Internet, https)?;
            blocked(scene, topology, &from, &End::GoogleApi("logging.googleapis.com".into()), https)
        };
        let mut is_stuck = |it: &&Interface<'a>| {
            *verdicts.entry(signature(it)).or_insert_with(|| stuck(it).is_some())
        };
        if let Some(reply) = interfaces
            .iter()
            .all(&mut is_stuck)
            .then(|| interfaces.first().and_then(stuck))
            .flatten()
        {
            let message = "It reaches neither the internet nor Google's APIs, so it can fetch no package, image or secret, and send no log.";
            let question = format!("{} reach google-apis 443", place.address);
            found.push(Finding::new(&rules::NO_WAY_OUT, place, message).traced(question, reply));
        }
    }
    found
}

/// A grant is of use if IAP reaches any port of any machine that it covers.
pub fn blocked_tunnels<'a>(scene: &Scene, topology: &Topology<'a>) -> Vec<Finding> {
    let iap = Addresses::of([IAP_RANGE]);
    let mut replies = HashMap::new();
    let mut reply = |machine: &Interface<'a>| -> Option<Reply> {
        let attempt = || {
            let rules = topology.layers(machine).into_iter().flatten();
            let admitting = rules
                .filter(|it| it.ingress && it.action == Action::Allow && it.far.overlaps(&iap));
            let ports: BTreeSet<_> =
                admitting.flat_map(|it| it.sample_ports()).filter(|it| !it.udp).collect();
            let to = |port| {
                blocked(
                    scene,
                    topology,
                    &End::Range(iap.clone()),
                    &End::machine(machine.clone()),
                    port,
                )
            };
            ports.into_iter().all(|port| to(port).is_some()).then(|| to(Port::tcp(22)))?
        };
        replies.entry(signature(machine)).or_insert_with(attempt).is_some().then(attempt)?
    };
    let mut by_name = HashMap::<_, Vec<_>>::new();
    for machine in &topology.interfaces {
        let project = member_of(&machine.machine.name, "projects");
        for key in [(project, Some(machine.name())), (project, None)] {
            by_name.entry(key).or_default().push(machine);
        }
    }
    let mut found = Vec::new();
    for policy in scene
        .estate
        .all("iam.googleapis.com/Policy")
        .filter(|it| it.name.contains("/iap_tunnel") || it.name.matches('/').count() == 5)
    {
        let tunnels =
            grants(&policy.body).filter(|grant| grant.role == "roles/iap.tunnelResourceAccessor");
        let places: BTreeSet<_> = tunnels
            .filter_map(|grant| scene.declared(&policy.name, Some(&grant.element())))
            .collect();
        let key = (member_of(&policy.name, "projects"), member_of(&policy.name, "instances"));
        let Some(machines) = by_name.get(&key).filter(|_| !places.is_empty()) else { continue };
        let Some(mut all) = machines.iter().map(|it| reply(it)).collect::<Option<Vec<_>>>() else {
            continue;
        };
        let (machine, reply) =
            (scene.source(&machines[0].machine.name, None).address, all.swap_remove(0));
        for place in places {
            let message = format!(
                "It grants a tunnel, but no firewall rule admits IAP's range {IAP_RANGE} to {machine}."
            );
            found.push(
                Finding::new(&rules::TUNNEL_BLOCKED, place, message)
                    .traced(format!("iap reach {machine} 22"), reply.clone()),
            );
        }
    }
    found
}
