//! The rules of VPC firewalls and of firewall policies, in one form.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::{Addresses, Interface, Port};
use crate::world::{items, text, texts};
use crate::{Object, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    /// First, since it wins a tie.
    Deny,
    Allow,
    GotoNext,
    Inspect,
}

pub struct Rule<'a> {
    pub object: &'a Object,
    /// Of a policy's rule.
    pub element: Option<String>,
    pub priority: i64,
    pub action: Action,
    pub ingress: bool,
    /// Each protocol, with its ports.
    services: Vec<(String, RangeInclusive<u16>)>,
    /// The ranges of the far end, as written and as a set.
    pub ranges: Vec<&'a str>,
    pub far: Addresses,
    /// The machine's own addresses to which the rule is limited.
    near: Addresses,
    pub source_tags: Vec<&'a str>,
    pub source_accounts: Vec<&'a str>,
    pub target_tags: Vec<&'a str>,
    pub target_accounts: Vec<&'a str>,
    target_networks: Vec<&'a str>,
    /// It picks the far end, or its targets, by something that is not modelled.
    pub has_vague_far_end: bool,
    has_vague_targets: bool,
    pub has_ipv6: bool,
}

impl<'a> Rule<'a> {
    pub(super) fn of_firewall(object: &'a Object) -> Option<Self> {
        let body = &object.body;
        let (action, list) = match items(&body["denied"]) {
            [] => (Action::Allow, items(&body["allowed"])),
            denied => (Action::Deny, denied),
        };
        let ranges = [&body["sourceRanges"], &body["destinationRanges"]];
        let mut rule = Self::new(object, body, action, ranges, services(list, "IPProtocol"))?;
        rule.source_tags = texts(&body["sourceTags"]).collect();
        rule.source_accounts = texts(&body["sourceServiceAccounts"]).collect();
        rule.target_tags = texts(&body["targetTags"]).collect();
        if rule.far.is_empty()
            && !rule.has_ipv6
            && rule.source_tags.len() + rule.source_accounts.len() == 0
        {
            rule.far = Addresses::all();
        }
        Some(rule)
    }

    pub(super) fn of_policy(policy: &'a Object) -> Vec<Self> {
        let read = |body: &'a Value| {
            let matcher = &body["match"];
            let action = match text(&body["action"]) {
                "allow" => Action::Allow,
                "deny" => Action::Deny,
                "goto_next" => Action::GotoNext,
                _ => Action::Inspect,
            };
            let ranges = [&matcher["srcIpRanges"], &matcher["destIpRanges"]];
            let services = services(items(&matcher["layer4Configs"]), "ipProtocol");
            let mut rule = Self::new(policy, body, action, ranges, services)?;
            rule.element = Some(format!("rules {}", rule.priority));
            rule.target_networks = texts(&body["targetResources"]).collect();
            let far = if rule.ingress { "src" } else { "dest" };
            let mut criteria =
                matcher.as_object()?.keys().filter(|name| !name.ends_with("IpRanges"));
            rule.has_vague_far_end = criteria.any(|name| name.starts_with(far));
            // A type of network narrows the ranges, where the other criteria add to them.
            let narrows = matcher.as_object()?.keys().any(|name| name.contains("Network"));
            rule.has_vague_targets = narrows || !body["targetSecureTags"].is_null();
            // These bind load balancers, not machines.
            (body["targetType"] != "INTERNAL_MANAGED_LB").then_some(rule)
        };
        let mut rules: Vec<_> = items(&policy.body["rules"]).iter().filter_map(read).collect();
        rules.sort_by_key(|rule| rule.priority);
        rules
    }

    fn new(
        object: &'a Object,
        body: &'a Value,
        action: Action,
        [sources, destinations]: [&'a Value; 2],
        services: Vec<(String, RangeInclusive<u16>)>,
    ) -> Option<Self> {
        let ingress = body["direction"] != "EGRESS";
        let (far, near) = if ingress { (sources, destinations) } else { (destinations, sources) };
        (body["disabled"] != true).then(|| Self {
            object,
            element: None,
            priority: body["priority"].as_i64().unwrap_or(1000),
            action,
            ingress,
            services,
            ranges: texts(far).collect(),
            far: Addresses::of(texts(far)),
            near: if items(near).is_empty() {
                Addresses::all()
            } else {
                Addresses::of(texts(near))
            },
            source_tags: Vec::new(),
            source_accounts: Vec::new(),
            target_tags: Vec::new(),
            target_accounts: texts(&body["targetServiceAccounts"]).collect(),
            target_networks: Vec::new(),
            has_vague_far_end: false,
            has_vague_targets: false,
            has_ipv6: texts(far).any(|range| range.contains(':')),
        })
    }

    pub(super) fn serves(&self, port: Port) -> bool {
        (self.services.iter()).any(|(name, ports)| {
            (name == "all" || name == port.protocol()) && ports.contains(&port.number)
        })
    }

    /// A port from each range that it matches. SSH stands for a whole protocol.
    pub fn sample_ports(&self) -> impl Iterator<Item = Port> {
        let named =
            self.services.iter().filter(|(name, _)| ["all", "tcp", "udp"].contains(&&**name));
        named.map(|(name, ports)| Port {
            number: if *ports.start() <= 1 && ports.contains(&22) { 22 } else { *ports.start() },
            udp: name == "udp",
        })
    }

    /// The last port of each range that it lists.
    pub fn last_ports(&self) -> impl Iterator<Item = Port> {
        let listed = self.services.iter().filter(|(_, ports)| *ports != (0..=u16::MAX));
        listed.map(|(name, ports)| Port { number: *ports.end(), udp: name == "udp" })
    }

    /// Differs between rules that treat one far range differently.
    pub fn fingerprint(&self) -> String {
        let Self {
            priority, action, ingress, services, near, target_tags, target_accounts, ..
        } = self;
        format!(
            "{:?}",
            (
                &self.object.name,
                priority,
                action,
                ingress,
                services,
                near,
                target_tags,
                target_accounts
            )
        )
    }

    /// Whether the rule binds a machine that uses the addresses `own`.
    pub fn binds(&self, machine: &Interface, own: &Addresses) -> Verdict {
        let is_among = |list: &[&str], fits: &dyn Fn(&str) -> bool| {
            list.is_empty() || list.iter().any(|it| fits(it))
        };
        let is_target = is_among(&self.target_tags, &|tag| machine.tags.contains(&tag))
            && is_among(&self.target_accounts, &|account| machine.account == account)
            && is_among(&self.target_networks, &|link| {
                link.ends_with(crate::world::split(&machine.network.name).1)
            });
        Verdict::from(is_target)
            .and(|| self.near.overlaps(own).into())
            .and(|| Verdict::yes_or_unknown(self.near.covers(own) && !self.has_vague_targets))
    }

    /// Whether it names a machine of its own network by tag or account.
    pub(super) fn names(&self, sender: &Interface) -> bool {
        self.source_tags.iter().any(|tag| sender.tags.contains(tag))
            || self.source_accounts.contains(&sender.account)
    }

    /// Whether it matches every packet that `other`, a rule of the same network, matches.
    pub fn covers(&self, other: &Self) -> bool {
        let has_all = |own: &[&str], theirs: &[&str]| theirs.iter().all(|it| own.contains(it));
        let targets = |own: &[&str], theirs: &[&str]| {
            own.is_empty() || !theirs.is_empty() && has_all(own, theirs)
        };
        let serves = |(name, ports): &(String, RangeInclusive<u16>)| {
            (self.services.iter()).any(|(own, range)| {
                (own == "all" || own == name)
                    && range.contains(ports.start())
                    && range.contains(ports.end())
            })
        };
        self.ingress == other.ingress
            && !other.has_ipv6
            && targets(&self.target_tags, &other.target_tags)
            && targets(&self.target_accounts, &other.target_accounts)
            && other.services.iter().all(serves)
            && self.far.covers(&other.far)
            && self.near.covers(&other.near)
            && (self.far == Addresses::all()
                || has_all(&self.source_tags, &other.source_tags)
                    && has_all(&self.source_accounts, &other.source_accounts))
    }

    pub fn label(&self) -> String {
        match self.element {
            Some(_) => {
                let name = self.object.body.get("shortName").unwrap_or(&self.object.body["name"]);
                format!("rule {} of the firewall policy {}", self.priority, text(name))
            }
            None => format!(
                "the firewall rule {} (priority {})",
                text(&self.object.body["name"]),
                self.priority
            ),
        }
    }
}

fn services(list: &[Value], protocol: &str) -> Vec<(String, RangeInclusive<u16>)> {
    let mut services = Vec::new();
    for entry in list {
        let name = match text(&entry[protocol]) {
            "6" => "tcp".into(),
            "17" => "udp".into(),
            name => name.to_ascii_lowercase(),
        };
        match items(&entry["ports"]) {
            [] => services.push((name, 0..=u16::MAX)),
            ports => services
                .extend(ports.iter().filter_map(|it| Some((name.clone(), port_range(text(it))?)))),
        }
    }
    services
}

/// `80` or `8000-8100`.
pub(super) fn port_range(text: &str) -> Option<RangeInclusive<u16>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    Some(first.parse().ok()?..=last.parse().ok()?)
}
