//! `FROM reach TO PORT`.

use std::collections::HashSet;
use std::net::Ipv4Addr;

use ipnet::{IpNet, Ipv4Net};
use terrane_access::network::{Addresses, End, IAP_RANGE, Interface, Port, Side, Topology};
use terrane_access::{Answer, Step};

use super::{Asked, Reply};
use crate::Verdict;
use crate::findings::signature;
use crate::guesses::ANY_PACKET;
use crate::json::{items, text};
use crate::scene::Scene;

/// What the types that can join networks or carry packets start with.
const BEARS_ON_PACKETS: [&str; 5] = [
    "google_compute_",
    "google_dns_response_policy",
    "google_network_connectivity_",
    "google_network_security_",
    "google_vmwareengine_network",
];

/// An end, and the address of it that a word names.
type Named<'a> = (End<'a>, Side);

pub fn answer(scene: &Scene, topology: &Topology, from: &str, to: &str, port: Port) -> Asked {
    let (sources, targets) = (senders(scene, topology, from)?, ends(scene, topology, to)?);
    let pairs = sources.iter().flat_map(|from| targets.iter().map(move |to| (from, to)));
    let replies = pairs.filter_map(|(senders, (to, side))| {
        let replies = senders.iter().map(|from| {
            let mut reply = trace_to(scene, topology, from, (to, *side), port);
            let steps = machine_steps(scene, from, to, reply.verdict);
            reply.extend(Reply::of(scene, Answer { steps }));
            reply
        });
        Reply::of_each(replies.collect(), "sender")
    });
    let best = replies.rev().max_by_key(|it| it.verdict);
    Ok(best
        .unwrap_or_else(|| Reply::unknown("one end is not something whose packets are modelled")))
}

/// What the machines themselves put in the way of a packet that the network gives this verdict.
fn machine_steps(scene: &Scene, from: &End, to: &End, verdict: Verdict) -> Vec<Step> {
    let mut steps = Vec::new();
    for end in [from, to] {
        if let End::Machine(it, _) = end
            && ["TERMINATED", "SUSPENDED"].contains(&text(&it.machine.body["status"]))
        {
            let step = Step::new(Verdict::No, format!("{} is not running", it.name()));
            steps.push(step.by(&it.machine.name, None).mended_by("Start it.".into()));
        }
    }
    let End::Machine(sender, _) = from else { return steps };
    let interfaces = Interface::all_of(&scene.estate, sender.holder);
    let is_beside = |other: &Interface| other.subnetwork.name == sender.subnetwork.name;
    if verdict == Verdict::Yes
        && interfaces.first().is_some_and(|first| !is_beside(first))
        && !matches!(to, End::Machine(to, _) if is_beside(to))
    {
        let why = "only the first interface has a default route, unless the machine adds another";
        steps.push(Step::new(Verdict::Unknown, why.into()).by(&sender.machine.name, None));
    }
    steps
}

pub fn trace<'a>(
    scene: &Scene,
    topology: &Topology<'a>,
    from: &End<'a>,
    to: &End<'a>,
    port: Port,
) -> Reply {
    trace_to(scene, topology, from, (to, Side::Either), port)
}

fn trace_to<'a>(
    scene: &Scene,
    topology: &Topology<'a>,
    from: &End<'a>,
    (to, side): (&End<'a>, Side),
    port: Port,
) -> Reply {
    let trace = topology.trace_to(from, to, side, port);
    let mut reply = Reply::of(scene, trace.answer);
    if let Some(assumed) = trace.path.iter().find(|name| scene.is_assumed(name)) {
        reply.doubt("its real rules and routes are not known", scene.source(assumed, None));
    }
    reply.doubt_guessed(scene, trace.path.iter().map(String::as_str).chain([ANY_PACKET]));
    reply.doubt_unserved(scene, &BEARS_ON_PACKETS);
    Reply { path: trace.path, ..reply }
}

/// The ways in which a word can be a sender. Each is several ends if it is a part of a subnetwork:
/// a plain machine there, and each kind of machine that it holds.
fn senders<'a>(
    scene: &'a Scene,
    topology: &Topology<'a>,
    word: &str,
) -> Result<Vec<Vec<End<'a>>>, String> {
    let within = |subnetwork: &'a terrane_access::Object, range: &Addresses| {
        let mut seen = HashSet::new();
        let held = topology.interfaces.iter().filter(|it| it.subnetwork.name == subnetwork.name);
        let held = held.map(|it| (it, it.primary.with(&it.aliases).within(range)));
        let held = held.filter(|(it, own)| !own.is_empty() && seen.insert(signature(it)));
        let plain = Interface::plain(&scene.estate, subnetwork).map(|it| (it, range.clone()));
        let all = held.map(|(it, own)| (it.clone(), own)).chain(plain);
        all.map(|(it, own)| End::Machine(it, own)).collect()
    };
    let mut all = Vec::new();
    for named in ends(scene, topology, word)? {
        match named {
            (End::Machine(Interface { external: Some(address), .. }, _), Side::External) => {
                all.push(vec![End::Range(Addresses::of([address]))]);
            }
            (End::Range(range), _) => {
                let mut around = topology.subnetworks_around(&range);
                // Google's proxies meet no egress rule.
                around.retain(|it| ["", "PRIVATE"].contains(&text(&it.body["purpose"])));
                all.extend(around.iter().map(|it| within(it, &range)));
                all.extend(around.is_empty().then(|| vec![End::Range(range)]));
            }
            (end, _) => all.push(vec![end]),
        }
    }
    Ok(all)
}

/// A machine with several interfaces is several ends. None means that nothing is known of it.
fn ends<'a>(
    scene: &'a Scene,
    topology: &Topology<'a>,
    word: &str,
) -> Result<Vec<Named<'a>>, String> {
    let end = match word {
        "internet" | "0.0.0.0/0" => End::Internet,
        "iap" => End::Range(Addresses::of([IAP_RANGE])),
        "google-apis" => End::GoogleApi("storage.googleapis.com".into()),
        _ if word.parse::<Ipv4Net>().is_ok() || word.parse::<Ipv4Addr>().is_ok() => {
            return Ok(holders(scene, topology, word.trim_end_matches("/32")));
        }
        _ if word.parse::<IpNet>().is_ok() || word.parse::<std::net::IpAddr>().is_ok() => {
            return Ok(Vec::new());
        }
        _ => {
            let object = scene.object_of(scene.resource(word)?);
            let Some(object) = object.filter(|it| !scene.is_assumed(&it.name)) else {
                return Ok(Vec::new());
            };
            match object.name.rsplit('/').nth(1).unwrap_or_default() {
                "clusters" => End::ControlPlane(object),
                "forwardingRules" => End::ForwardingRule(object),
                "instances" if object.name.starts_with("//sqladmin.") => End::Database(object),
                "addresses" => return Ok(holders(scene, topology, text(&object.body["address"]))),
                _ => {
                    let machines = scene.interfaces_of(object).into_iter();
                    return Ok(machines.map(|it| (End::machine(it), Side::Either)).collect());
                }
            }
        }
    };
    Ok(vec![(end, Side::Either)])
}

/// What holds an address. Networks that are not joined may each have it.
fn holders<'a>(scene: &'a Scene, topology: &Topology<'a>, address: &str) -> Vec<Named<'a>> {
    let range = Addresses::of([address]);
    let machines = topology.interfaces.iter().filter_map(|it| match it.external == Some(address) {
        true => Some((End::machine(it.clone()), Side::External)),
        false => (it.primary == range || it.aliases.covers(&range))
            .then(|| (End::Machine(it.clone(), range.clone()), Side::Internal)),
    });
    let all = |kind| scene.estate.all(kind);
    let rules =
        all("compute.googleapis.com/ForwardingRule").filter(|it| it.body["IPAddress"] == address);
    let databases = all("sqladmin.googleapis.com/DatabaseInstance").filter_map(|it| {
        let own = items(&it.body["ipAddresses"]).iter().find(|it| it["ipAddress"] == address)?;
        Some((
            End::Database(it),
            if own["type"] == "PRIVATE" { Side::Internal } else { Side::External },
        ))
    });
    let found: Vec<_> = machines
        .chain(rules.map(|it| (End::ForwardingRule(it), Side::Either)))
        .chain(databases)
        .collect();
    if found.is_empty() { vec![(End::Range(range), Side::Either)] } else { found }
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
