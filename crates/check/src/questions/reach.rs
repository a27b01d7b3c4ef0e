//! `FROM reach TO PORT`.

use std::net::Ipv4Addr;

use ipnet::{IpNet, Ipv4Net};
use terrane_access::network::{Addresses, End, IAP_RANGE, Port, Topology};

use super::{Asked, Reply};
use crate::Verdict;
use crate::json::{items, text};
use crate::scene::Scene;

/// What the types that can join networks or carry packets start with.
const BEARS_ON_PACKETS: [&str; 4] = [
    "google_compute_",
    "google_network_connectivity_",
    "google_network_security_",
    "google_vmwareengine_network",
];

pub fn answer(scene: &Scene, topology: &Topology, from: &str, to: &str, port: Port) -> Asked {
    let (sources, targets) = (ends(scene, topology, from)?, ends(scene, topology, to)?);
    let pairs = sources.iter().flat_map(|from| targets.iter().map(move |to| (from, to)));
    let best = pairs
        .map(|(from, to)| trace(scene, topology, from, to, port))
        .rev()
        .max_by_key(|it| it.verdict);
    Ok(best
        .unwrap_or_else(|| Reply::unknown("one end is not something whose packets are modelled")))
}

pub fn trace<'a>(
    scene: &Scene,
    topology: &Topology<'a>,
    from: &End<'a>,
    to: &End<'a>,
    port: Port,
) -> Reply {
    let trace = topology.trace(from, to, port);
    let mut reply = Reply::of(scene, trace.answer);
    if let Some(assumed) = trace.path.iter().find(|name| scene.is_assumed(name)) {
        reply.doubt("its real rules and routes are not known", scene.source(assumed, None));
    }
    reply.doubt_unserved(scene, &BEARS_ON_PACKETS);
    Reply { path: trace.path, ..reply }
}

/// A machine with several interfaces is several ends. None means that nothing is known of it.
fn ends<'a>(scene: &'a Scene, topology: &Topology<'a>, word: &str) -> Result<Vec<End<'a>>, String> {
    let range = word.parse::<Ipv4Net>().ok().or(word.parse::<Ipv4Addr>().ok().map(Ipv4Net::from));
    Ok(vec![match word {
        "internet" => End::Internet,
        "iap" => End::Range(Addresses::of([IAP_RANGE])),
        "google-apis" => End::GoogleApi("storage.googleapis.com".into()),
        _ if range.is_some() => return Ok(holders(scene, topology, word)),
        _ if word.parse::<IpNet>().is_ok() || word.parse::<std::net::IpAddr>().is_ok() => {
            return Ok(Vec::new());
        }
        _ => {
            let Some(object) = scene.object_of(scene.resource(word)?) else {
                return Ok(Vec::new());
            };
            match object.name.rsplit('/').nth(1).unwrap_or_default() {
                "clusters" => End::ControlPlane(object),
                "forwardingRules" => End::ForwardingRule(object),
                "instances" if object.name.starts_with("//sqladmin.") => End::Database(object),
                "addresses" => return Ok(holders(scene, topology, text(&object.body["address"]))),
                _ => {
                    return Ok(scene.interfaces_of(object).into_iter().map(End::machine).collect());
                }
            }
        }
    }])
}

/// What holds an address. Networks that are not joined may each have it.
fn holders<'a>(scene: &'a Scene, topology: &Topology<'a>, address: &str) -> Vec<End<'a>> {
    let range = Addresses::of([address]);
    let machines = topology.interfaces.iter().filter_map(|it| match it.external == Some(address) {
        true => Some(End::machine(it.clone())),
        false => (it.primary == range || it.aliases.covers(&range))
            .then(|| End::Machine(it.clone(), range.clone())),
    });
    let all = |kind| scene.estate.all(kind);
    let rules =
        all("compute.googleapis.com/ForwardingRule").filter(|it| it.body["IPAddress"] == address);
    let has_address = |it: &&terrane_access::Object| {
        items(&it.body["ipAddresses"]).iter().any(|it| it["ipAddress"] == address)
    };
    let databases = all("sqladmin.googleapis.com/DatabaseInstance").filter(has_address);
    let found: Vec<_> = machines
        .chain(rules.map(End::ForwardingRule))
        .chain(databases.map(End::Database))
        .collect();
    if found.is_empty() { vec![End::Range(range)] } else { found }
}

/// The trace, if it is a certain no.
pub fn blocked<'a>(
    scene: &Scene,
    topology: &Topology<'a>,
    from: &End<'a>,
    to: &End<'a>,
    port: Port,
) -> Option<Reply> {
    Some(trace(scene, topology, from, to, port)).filter(|reply| reply.verdict == Verdict::No)
}
