//! The paths that a change opens and closes, between ends that exist before and after it.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use terrane_access::Verdict;
use terrane_access::network::{Addresses, End, IAP_RANGE, Interface, Port, Topology};

use super::Effects;
use crate::findings::signature;
use crate::json::{items, text};
use crate::scene::Scene;

const MOST_TRACES: usize = 20_000;
const DATABASES: &str = "sqladmin.googleapis.com/DatabaseInstance";
const CLUSTERS: &str = "container.googleapis.com/Cluster";
/// The kinds that bear on packets.
const KINDS: [&str; 14] = [
    "compute.googleapis.com/BackendService",
    "compute.googleapis.com/Firewall",
    "compute.googleapis.com/FirewallPolicy",
    "compute.googleapis.com/ForwardingRule",
    "compute.googleapis.com/Instance",
    "compute.googleapis.com/Network",
    "compute.googleapis.com/Route",
    "compute.googleapis.com/Router",
    "compute.googleapis.com/Subnetwork",
    "compute.googleapis.com/TargetPool",
    "dns.googleapis.com/ManagedZone",
    "dns.googleapis.com/ResourceRecordSet",
    CLUSTERS,
    DATABASES,
];

pub fn compare(before: &Scene, after: &Scene) -> Effects {
    let differs = |kind: &&str| {
        !before.estate.all(kind).map(|it| &it.body).eq(after.estate.all(kind).map(|it| &it.body))
    };
    let mut effects = Effects::default();
    if !KINDS.iter().any(differs) {
        return effects;
    }
    let (old, new) = (Topology::new(&before.estate), Topology::new(&after.estate));
    let (ports, ranges) = samples(&old, &new);
    let ends = ends(after, &old, &new, &ranges);
    let pairs = ends.iter().flat_map(|from| ends.iter().map(move |to| (from, to)));
    let is_sensible = |from: &End, to: &End| match (from, to) {
        (End::Machine(from, _), End::Machine(to, _)) => from.machine.name != to.machine.name,
        (End::Machine(..), End::Range(range)) => *range != Addresses::of([IAP_RANGE]),
        (End::Machine(..), _) => true,
        (End::Internet | End::Range(_), to) => {
            matches!(to, End::Machine(..) | End::Database(_) | End::ControlPlane(_))
        }
        _ => false,
    };
    let pairs = pairs.filter(|((_, from, _), (_, to, _))| is_sensible(from, to));
    let mut traces = pairs.flat_map(|pair| ports.iter().map(move |port| (pair, *port)));
    for (((from, old_from, new_from), (to, old_to, new_to)), port) in
        traces.by_ref().take(MOST_TRACES)
    {
        let question =
            || format!("{from} reach {to} {}{}", port.number, if port.udp { "/udp" } else { "" });
        match (
            old.trace(old_from, old_to, port).answer.verdict(),
            new.trace(new_from, new_to, port).answer.verdict(),
        ) {
            (Verdict::No, Verdict::Yes) => effects.opened.push(question()),
            (Verdict::Yes, Verdict::No) => effects.closed.push(question()),
            _ => {}
        }
    }
    effects.paths_are_partial = traces.next().is_some();
    effects
}

/// The ports at which some rule begins or ceases to match, and the ranges that only one side names.
fn samples(old: &Topology, new: &Topology) -> (BTreeSet<Port>, BTreeSet<String>) {
    let mut ports = BTreeSet::from([Port::tcp(443)]);
    let [old_ranges, new_ranges] = [old, new].map(|topology| {
        let (mut seen, mut ranges) = (HashSet::new(), BTreeSet::new());
        let machines = topology.interfaces.iter().filter(|it| seen.insert(&it.subnetwork.name));
        for rule in machines.flat_map(|it| topology.layers(it)).flatten() {
            ports.extend(rule.sample_ports().chain(rule.last_ports()));
            ranges.extend(rule.ranges.iter().map(|range| (*range, rule.fingerprint())));
        }
        for it in topology.estate.all(DATABASES) {
            ports.extend([1433, 3306, 5432].map(Port::tcp));
            let listed = items(&it.body["settings"]["ipConfiguration"]["authorizedNetworks"]);
            ranges.extend(listed.iter().map(|entry| (text(&entry["value"]), it.name.clone())));
        }
        for it in topology.estate.all(CLUSTERS) {
            let listed = items(&it.body["masterAuthorizedNetworksConfig"]["cidrBlocks"]);
            ranges.extend(listed.iter().map(|entry| (text(&entry["cidrBlock"]), it.name.clone())));
        }
        ranges
    });
    let ranges = old_ranges.symmetric_difference(&new_ranges).map(|(range, _)| *range);
    let has_own_end =
        |range: &&str| ["0.0.0.0/0", IAP_RANGE].contains(range) || range.contains(':');
    (ports, ranges.filter(|it| !has_own_end(it)).map(String::from).collect())
}

/// Each end's name, and the end before and after. Of machines that are alike, one stands for all.
fn ends<'a, 'b>(
    after: &Scene,
    old: &Topology<'a>,
    new: &Topology<'b>,
    ranges: &BTreeSet<String>,
) -> Vec<(String, End<'a>, End<'b>)> {
    let (iap, apis) = (Addresses::of([IAP_RANGE]), "storage.googleapis.com");
    let mut ends = vec![
        ("internet".to_owned(), End::Internet, End::Internet),
        ("iap".to_owned(), End::Range(iap.clone()), End::Range(iap)),
        ("google-apis".to_owned(), End::GoogleApi(apis.into()), End::GoogleApi(apis.into())),
    ];
    for range in ranges {
        let addresses = Addresses::of([&**range]);
        ends.push((range.clone(), End::Range(addresses.clone()), End::Range(addresses)));
    }
    for now in new.estate.all(DATABASES).chain(new.estate.all(CLUSTERS)) {
        let Some(was) = old.estate.get(&now.name) else { continue };
        let name = after.source(&now.name, None).address;
        ends.push(match now.name.starts_with("//sqladmin.") {
            true => (name, End::Database(was), End::Database(now)),
            false => (name, End::ControlPlane(was), End::ControlPlane(now)),
        });
    }
    let key = |it: &Interface| (it.machine.name.clone(), it.network.name.clone());
    let earlier: BTreeMap<_, _> = old.interfaces.iter().map(|it| (key(it), it)).collect();
    let mut seen = HashSet::new();
    for now in &new.interfaces {
        if let Some(was) =
            earlier.get(&key(now)).filter(|was| seen.insert((signature(was), signature(now))))
        {
            let name = after.source(&now.machine.name, None).address;
            ends.push((name, End::machine((*was).clone()), End::machine(now.clone())));
        }
    }
    ends
}
