//! The paths that a change opens and closes, between machines that exist before and after it.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use terrane_access::Verdict;
use terrane_access::network::{Addresses, End, IAP_RANGE, Interface, Port, Topology};

use super::Effects;
use crate::findings::signature;
use crate::scene::Scene;

const MOST_TRACES: usize = 20_000;
const KINDS: [&str; 8] = [
    "Firewall",
    "FirewallPolicy",
    "ForwardingRule",
    "Instance",
    "Network",
    "Route",
    "Router",
    "Subnetwork",
];

pub fn compare(before: &Scene, after: &Scene) -> Effects {
    let differs = |kind: &&str| {
        let bodies = |scene: &'_ Scene| {
            scene
                .estate
                .all(&format!("compute.googleapis.com/{kind}"))
                .map(|it| it.body.clone())
                .collect::<Vec<_>>()
        };
        bodies(before) != bodies(after)
    };

    let mut effects = Effects::default();
    if !KINDS.iter().any(differs) {
        return effects;
    }
    let (old, new) = (Topology::new(&before.estate), Topology::new(&after.estate));
    // The ports at which some rule begins to match.
    let mut ports = BTreeSet::from([Port::tcp(443)]);
    for topology in [&old, &new] {
        let mut seen = HashSet::new();
        let machines = topology.interfaces.iter().filter(|it| seen.insert(&it.subnetwork.name));
        ports.extend(
            machines.flat_map(|it| topology.layers(it)).flatten().flat_map(|it| it.sample_ports()),
        );
    }
    let ends = ends(after, &old, &new);
    let pairs = ends.iter().flat_map(|from| ends.iter().map(move |to| (from, to)));
    let is_sensible = |from: &End, to: &End| match (from, to) {
        (End::Machine(from, _), End::Machine(to, _)) => from.machine.name != to.machine.name,
        (End::Machine(..), to) => !matches!(to, End::Range(_)),
        (from, to) => matches!(to, End::Machine(..)) && !matches!(from, End::GoogleApi(_)),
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

/// Each end's name, and the end before and after. Of machines that are alike, one stands for all.
fn ends<'a, 'b>(
    after: &Scene,
    old: &Topology<'a>,
    new: &Topology<'b>,
) -> Vec<(String, End<'a>, End<'b>)> {
    let (iap, apis) = (Addresses::of([IAP_RANGE]), "storage.googleapis.com");
    let mut ends = vec![
        ("internet".to_owned(), End::Internet, End::Internet),
        ("iap".to_owned(), End::Range(iap.clone()), End::Range(iap)),
        ("google-apis".to_owned(), End::GoogleApi(apis.into()), End::GoogleApi(apis.into())),
    ];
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
