//! Traces on random networks, against a model that walks every rule for one packet.

use std::net::Ipv4Addr;

use fastrand::Rng;
use ipnet::Ipv4Net;

use super::*;
use crate::network::{Addresses, End, Port, Topology};

const ROOT: &str = "//compute.googleapis.com/projects/app";
const RANGES: [&str; 7] = [
    "0.0.0.0/0",
    "10.0.0.0/8",
    "10.0.0.0/24",
    "10.1.0.0/24",
    "10.0.0.4/31",
    "10.1.0.3/32",
    "10.2.0.0/16",
];
const PORTS: [&str; 4] = ["22", "80", "20-25", "80-443"];
const TAGS: [&str; 3] = ["a", "b", "c"];

struct Machine {
    network: usize,
    address: Ipv4Addr,
    tags: Vec<&'static str>,
}

struct Rule {
    /// 0 is the organisation's policy, 1 the VPC rules and 2 the network's policy.
    layer: usize,
    network: usize,
    priority: usize,
    ingress: bool,
    action: &'static str,
    protocol: &'static str,
    ports: Vec<&'static str>,
    ranges: Vec<&'static str>,
    source_tags: Vec<&'static str>,
    target_tags: Vec<&'static str>,
}

struct Sample {
    machines: Vec<Machine>,
    rules: Vec<Rule>,
    /// Networks 0 and 2 may each be peered with network 1.
    peered: [bool; 2],
    policy_first: bool,
}

fn some(random: &mut Rng, choices: &[&'static str], least: usize) -> Vec<&'static str> {
    (0..random.usize(least..3)).map(|_| choices[random.usize(..choices.len())]).collect()
}

impl Sample {
    fn random(random: &mut Rng) -> Self {
        let machine = |host: u8| {
            let network = random.usize(..3);
            Machine {
                network,
                address: Ipv4Addr::new(10, network as u8, 0, host),
                tags: some(random, &TAGS, 0),
            }
        };
        let machines = (2..8).map(machine).collect();
        let rule = |index: usize| {
            let (layer, ingress) = ([0, 1, 1, 1, 2][random.usize(..5)], random.u8(..4) > 0);
            let protocol = ["tcp", "udp", "all"][random.usize(..3)];
            let source_tags =
                if layer == 1 && ingress { some(random, &TAGS, 0) } else { Vec::new() };
            Rule {
                layer,
                network: random.usize(..3),
                priority: if layer == 1 {
                    random.usize(..3)
                } else {
                    random.usize(..9) * 100 + index
                },
                ingress,
                action: ["allow", "allow", "deny", "goto_next"]
                    [random.usize(..if layer == 1 { 3 } else { 4 })],
                protocol,
                ports: if protocol == "all" { Vec::new() } else { some(random, &PORTS, 0) },
                ranges: some(random, &RANGES, usize::from(source_tags.is_empty())),
                source_tags,
                target_tags: if layer == 1 { some(random, &TAGS, 0) } else { Vec::new() },
            }
        };
        let rules = (0..20).map(rule).collect();
        Self {
            machines,
            rules,
            peered: [random.bool(), random.bool()],
            policy_first: random.bool(),
        }
    }

    fn are_peers(&self, one: usize, other: usize) -> bool {
        one.abs_diff(other) == 1 && self.peered[one.min(other)]
    }

    fn reaches(&self, from: &Machine, to: &Machine, port: Port) -> bool {
        (from.network == to.network || self.are_peers(from.network, to.network))
            && self.passes(false, from, to, port)
            && self.passes(true, to, from, port)
    }

    fn passes(&self, ingress: bool, own: &Machine, other: &Machine, port: Port) -> bool {
        let matches = |rule: &&Rule| {
            let has_port = |range: &&str| {
                let (first, last) = range.split_once('-').unwrap_or((range, range));
                (first.parse::<u16>().unwrap()..=last.parse().unwrap()).contains(&port.number)
            };
            rule.ingress == ingress
                && (rule.layer == 0 || rule.network == own.network)
                && ["all", if port.udp { "udp" } else { "tcp" }].contains(&rule.protocol)
                && (rule.ports.is_empty() || rule.ports.iter().any(has_port))
                && (rule.target_tags.is_empty()
                    || rule.target_tags.iter().any(|it| own.tags.contains(it)))
                && (rule
                    .ranges
                    .iter()
                    .any(|it| it.parse::<Ipv4Net>().unwrap().contains(&other.address))
                    || own.network == other.network
                        && rule.source_tags.iter().any(|it| other.tags.contains(it)))
        };
        for layer in if self.policy_first { [0, 2, 1] } else { [0, 1, 2] } {
            let heard = self.rules.iter().filter(|it| it.layer == layer).filter(matches);
            match heard.min_by_key(|it| (it.priority, it.action != "deny")).map(|it| it.action) {
                Some("allow") => return true,
                Some("deny") => return false,
                _ => {}
            }
        }
        !ingress
    }

    fn estate(&self) -> Estate {
        let mut all = Vec::new();
        let mut put = |kind: &str, name: String, body: Value| {
            all.push((kind.to_owned(), Object { name, body }))
        };
        let kind = |name| format!("compute.googleapis.com/{name}");
        let (network, subnetwork) = (
            |n| format!("{ROOT}/global/networks/n{n}"),
            |n| format!("{ROOT}/regions/r/subnetworks/s{n}"),
        );
        put("cloudresourcemanager.googleapis.com/Organization", ORG.into(), json!({}));
        put(
            "cloudresourcemanager.googleapis.com/Project",
            APP.into(),
            json!({"name": "projects/9", "parent": "organizations/1"}),
        );
        let policy = |layer, n, target: String| {
            let rules = self.rules.iter().filter(|it| it.layer == layer && (layer == 0 || it.network == n)).map(|it| {
                let (direction, end) = if it.ingress { ("INGRESS", "srcIpRanges") } else { ("EGRESS", "destIpRanges") };
                let matcher = json!({end: it.ranges, "layer4Configs": [{"ipProtocol": it.protocol, "ports": it.ports}]});
                json!({"priority": it.priority, "direction": direction, "action": it.action, "match": matcher})
            });
            json!({"rules": rules.collect::<Value>(), "associations": [{"attachmentTarget": target}]})
        };
        put(
            &kind("FirewallPolicy"),
            "//compute.googleapis.com/locations/global/firewallPolicies/1".into(),
            policy(0, 0, "organizations/1".into()),
        );
        for n in 0..3 {
            let peers = (0..3)
                .filter(|it| self.are_peers(n, *it))
                .map(|it| json!({"state": "ACTIVE", "network": network(it)}));
            let order = if self.policy_first {
                "BEFORE_CLASSIC_FIREWALL"
            } else {
                "AFTER_CLASSIC_FIREWALL"
            };
            put(
                &kind("Network"),
                network(n),
                json!({"peerings": peers.collect::<Value>(), "networkFirewallPolicyEnforcementOrder": order}),
            );
            put(
                &kind("Subnetwork"),
                subnetwork(n),
                json!({"network": network(n), "ipCidrRange": format!("10.{n}.0.0/24")}),
            );
            put(
                &kind("FirewallPolicy"),
                format!("{ROOT}/global/firewallPolicies/p{n}"),
                policy(2, n, network(n)),
            );
        }
        for (index, it) in self.rules.iter().enumerate().filter(|(_, it)| it.layer == 1) {
            let (direction, end) = if it.ingress {
                ("INGRESS", "sourceRanges")
            } else {
                ("EGRESS", "destinationRanges")
            };
            let list = if it.action == "allow" { "allowed" } else { "denied" };
            let body = json!({"network": network(it.network), "priority": it.priority, "direction": direction, end: it.ranges,
                list: [{"IPProtocol": it.protocol, "ports": it.ports}], "sourceTags": it.source_tags, "targetTags": it.target_tags});
            put(&kind("Firewall"), format!("{ROOT}/global/firewalls/f{index}"), body);
        }
        for (index, it) in self.machines.iter().enumerate() {
            let interface =
                json!({"subnetwork": subnetwork(it.network), "networkIP": it.address.to_string()});
            put(
                &kind("Instance"),
                format!("{ROOT}/zones/z/instances/m{index}"),
                json!({"tags": {"items": it.tags}, "networkInterfaces": [interface]}),
            );
        }
        Estate::new(all)
    }
}

#[test]
fn traces_agree_with_a_walk_over_every_rule() {
    let mut answers = [0, 0];
    for seed in 0..60 {
        let sample = Sample::random(&mut Rng::with_seed(seed));
        let estate = sample.estate();
        let topology = Topology::new(&estate);
        let ends: Vec<_> = sample
            .machines
            .iter()
            .zip(topology.interfaces.iter().cloned().map(End::machine))
            .collect();
        for ((from, source), (to, target)) in
            ends.iter().flat_map(|a| ends.iter().map(move |b| (a, b)))
        {
            for port in [Port::tcp(22), Port::tcp(443), Port { number: 80, udp: true }] {
                let expected = sample.reaches(from, to, port);
                let answer = topology.trace(source, target, port).answer;
                assert_eq!(answer.verdict(), expected.into(), "seed {seed}: {answer:#?}");
                answers[usize::from(expected)] += 1;
            }
        }
    }
    assert!(answers.iter().all(|count| *count > 1000), "{answers:?}");
}

#[test]
fn sets_of_addresses_agree_with_their_members() {
    let mut random = Rng::with_seed(1);
    let probes: Vec<_> =
        (0..64).flat_map(|n| [n, u32::MAX - n]).map(|it| Ipv4Addr::from(it).to_string()).collect();
    for _ in 0..200 {
        let mut ranges = || -> Vec<_> {
            (0..4)
                .map(|_| format!("{}/{}", probes[random.usize(..128)], random.u8(27..=32)))
                .collect()
        };
        let (a, b) = (ranges(), ranges());
        let [one, other] = [&a, &b].map(|it| Addresses::of(it.iter().map(String::as_str)));
        for probe in &probes {
            let is_in = |all: &[String]| {
                all.iter().any(|it| {
                    it.parse::<Ipv4Net>().unwrap().contains(&probe.parse::<Ipv4Addr>().unwrap())
                })
            };
            let found = [one.with(&other), one.within(&other), one.without(&other)]
                .map(|it| it.covers(&Addresses::of([&**probe])));
            assert_eq!(
                found,
                [is_in(&a) || is_in(&b), is_in(&a) && is_in(&b), is_in(&a) && !is_in(&b)]
            );
        }
    }
}
