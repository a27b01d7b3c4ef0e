//! An estate's networks and machines, read once.

use std::collections::HashMap;

use serde_json::Value;

use super::{Addresses, Rule};
use crate::world::{items, split, text, texts};
use crate::{Ancestry, Estate, Object, World};

pub struct Topology<'a> {
    pub estate: &'a Estate,
    networks: HashMap<&'a str, Network<'a>>,
    /// Of every instance.
    pub interfaces: Vec<Interface<'a>>,
    /// By the full name of the policy.
    policies: HashMap<&'a str, Vec<Rule<'a>>>,
    /// The instances and managers of each group and target pool, and the groups of each of those.
    pub(super) members: HashMap<&'a str, Vec<&'a Object>>,
    pub(super) groups: HashMap<&'a str, Vec<&'a Object>>,
    /// The external forwarding rules that lead to each instance.
    pub(super) fronts: HashMap<&'a str, Vec<&'a Object>>,
}

#[derive(Default)]
pub struct Network<'a> {
    /// In the order in which they are heard.
    pub rules: Vec<Rule<'a>>,
    /// Each with all its ranges.
    pub(super) subnetworks: Vec<(&'a Object, Addresses)>,
    pub(super) routes: Vec<&'a Object>,
    pub(super) routers: Vec<&'a Object>,
    /// From the organisation down.
    hierarchical_policies: Vec<&'a Object>,
    network_policies: Vec<&'a Object>,
}

/// A machine's place in one network.
#[derive(Clone)]
pub struct Interface<'a> {
    /// An instance, or the template of those to come.
    pub machine: &'a Object,
    /// What load balancers know it by: the instance, or the manager that uses the template.
    pub holder: &'a Object,
    pub network: &'a Object,
    pub subnetwork: &'a Object,
    /// Its address, or the range in which a template's machine will have one.
    pub primary: Addresses,
    pub aliases: Addresses,
    /// Empty while Google has yet to choose it.
    pub external: Option<&'a str>,
    pub has_external_ipv6: bool,
    pub tags: Vec<&'a str>,
    pub account: &'a str,
    pub scopes: Vec<&'a str>,
}

impl<'a> Topology<'a> {
    pub fn new(estate: &'a Estate) -> Self {
        let all =
            |kind: &str| estate.all(&format!("compute.googleapis.com/{kind}")).collect::<Vec<_>>();
        let mut networks: HashMap<_, _> =
            all("Network").iter().map(|it| (&*it.name, Network::default())).collect();
        let mut each = |kind, add: &dyn Fn(&mut Network<'a>, &'a Object)| {
            for object in all(kind) {
                let network = estate.linked(text(&object.body["network"]));
                network
                    .and_then(|it| networks.get_mut(&*it.name))
                    .into_iter()
                    .for_each(|it| add(it, object));
            }
        };
        each("Firewall", &|network, rule| network.rules.extend(Rule::of_firewall(rule)));
        each("Router", &|network, router| network.routers.push(router));
        each("Route", &|network, route| {
            network.routes.extend(route.body["nextHopNetwork"].is_null().then_some(route))
        });
        each("Subnetwork", &|network, subnetwork| {
            let holders =
                items(&subnetwork.body["secondaryIpRanges"]).iter().chain([&subnetwork.body]);
            network
                .subnetworks
                .push((subnetwork, Addresses::of(holders.map(|it| text(&it["ipCidrRange"])))));
        });
        let policies = all("FirewallPolicy");
        let mut attached = HashMap::<_, Vec<_>>::new();
        for policy in &policies {
            for target in
                items(&policy.body["associations"]).iter().map(|it| text(&it["attachmentTarget"]))
            {
                let target = estate.linked(target).map_or(target, |network| split(&network.name).1);
                attached.entry(target).or_default().push(*policy);
            }
        }
        for (name, network) in &mut networks {
            let of = |target: &str| attached.get(split(target).1).cloned().unwrap_or_default();
            network.rules.sort_by_key(|rule| (rule.priority, rule.action));
            network.hierarchical_policies =
                Ancestry::of(estate, name).names[1..].iter().rev().flat_map(|it| of(it)).collect();
            network.network_policies = of(name);
        }
        let policies = policies.into_iter().map(|it| (&*it.name, Rule::of_policy(it))).collect();
        let interfaces =
            all("Instance").into_iter().flat_map(|it| Interface::all_of(estate, it)).collect();
        let (members, groups, fronts) = Default::default();
        let mut topology = Self { estate, networks, interfaces, policies, members, groups, fronts };
        for (group, instance) in memberships(estate) {
            topology.members.entry(&group.name).or_default().push(instance);
            topology.groups.entry(&instance.name).or_default().push(group);
        }
        for rule in all("ForwardingRule")
            .into_iter()
            .filter(|it| text(&it.body["loadBalancingScheme"]).starts_with("EXTERNAL"))
        {
            for instance in topology.backends(rule) {
                topology.fronts.entry(&instance.name).or_default().push(rule);
            }
        }
        topology
    }

    /// The full names of the external forwarding rules that lead to an interface.
    pub fn fronts_of(&self, to: &Interface) -> Vec<&'a str> {
        self.external_rules_before(to).map(|rule| &*rule.name).collect()
    }

    pub fn faces_internet(&self, interface: &Interface) -> bool {
        interface.external.is_some() || self.fronts.contains_key(&*interface.holder.name)
    }

    pub(super) fn external_rules_before(&self, to: &Interface) -> impl Iterator<Item = &'a Object> {
        self.fronts.get(&*to.holder.name).into_iter().flatten().copied()
    }

    /// The subnetworks that hold all of a range.
    pub fn subnetworks_around(&self, range: &Addresses) -> Vec<&'a Object> {
        let all = self.networks.values().flat_map(|network| &network.subnetworks);
        let mut found: Vec<_> = all.filter(|(_, it)| it.covers(range)).map(|(it, _)| *it).collect();
        found.sort_by_key(|it| &it.name);
        found
    }

    pub fn network(&self, network: &Object) -> &Network<'a> {
        &self.networks[&*network.name]
    }

    /// The rules that bind an interface, layer by layer.
    pub fn layers(&self, interface: &Interface) -> Vec<&[Rule<'a>]> {
        let network = self.network(interface.network);
        let rules = |policy: &&Object| &*self.policies[&*policy.name];
        let in_scope = |scope: String| {
            network.network_policies.iter().filter(move |it| it.name.contains(&scope))
        };
        let regional = in_scope(format!("/regions/{}/", interface.region()));
        let mut layers: Vec<_> = network.hierarchical_policies.iter().map(rules).collect();
        let own = layers.len();
        layers.extend(in_scope("/global/".into()).chain(regional).map(rules));
        let is_last = interface.network.body["networkFirewallPolicyEnforcementOrder"]
            == "BEFORE_CLASSIC_FIREWALL";
        layers.insert(if is_last { layers.len() } else { own }, &network.rules);
        layers
    }

    /// Each peering of a network that is active or may be, with the other network if it is known.
    pub(super) fn peerings(
        &self,
        network: &'a Object,
    ) -> impl Iterator<Item = (&'a Value, Option<&'a Object>)> {
        items(&network.body["peerings"]).iter().filter_map(|peering| {
            match self.estate.linked(text(&peering["network"])) {
                Some(peer) if self.estate.is_assumed(&peer.name) => Some((peering, None)),
                peer => (peering["state"] == "ACTIVE").then_some((peering, peer)),
            }
        })
    }
}

impl<'a> Interface<'a> {
    /// Of an instance, an instance template, or the first template of a group's manager.
    pub fn all_of(estate: &'a Estate, holder: &'a Object) -> Vec<Self> {
        let mut versions = items(&holder.body["versions"]).iter().chain([&holder.body]);
        let template = versions.find_map(|it| estate.linked(text(&it["instanceTemplate"])));
        let machine = template.unwrap_or(holder);
        let body = machine.body.get("properties").unwrap_or(&machine.body);
        let account = &body["serviceAccounts"][0];
        let interface = |nic: &'a Value| {
            let subnetwork = estate.linked(text(&nic["subnetwork"]))?;
            let primary = nic.get("networkIP").unwrap_or(&subnetwork.body["ipCidrRange"]);
            Some(Self {
                machine,
                holder,
                network: estate.linked(text(&subnetwork.body["network"]))?,
                subnetwork,
                primary: Addresses::of([text(primary)]),
                aliases: Addresses::of(
                    items(&nic["aliasIpRanges"]).iter().map(|it| text(&it["ipCidrRange"])),
                ),
                external: items(&nic["accessConfigs"]).first().map(|config| text(&config["natIP"])),
                has_external_ipv6: !items(&nic["ipv6AccessConfigs"]).is_empty(),
                tags: texts(&body["tags"]["items"]).collect(),
                account: text(&account["email"]),
                scopes: texts(&account["scopes"]).collect(),
            })
        };
        items(&body["networkInterfaces"]).iter().filter_map(interface).collect()
    }

    /// Any machine of a subnetwork that has no tag, no account and no external address.
    pub fn plain(estate: &'a Estate, subnetwork: &'a Object) -> Option<Self> {
        Some(Self {
            machine: subnetwork,
            holder: subnetwork,
            network: estate.linked(text(&subnetwork.body["network"]))?,
            subnetwork,
            primary: Addresses::of([text(&subnetwork.body["ipCidrRange"])]),
            aliases: Addresses::default(),
            external: None,
            has_external_ipv6: false,
            tags: Vec::new(),
            account: "",
            scopes: Vec::new(),
        })
    }

    pub fn name(&self) -> &'a str {
        text(&self.machine.body["name"])
    }

    pub fn region(&self) -> &'a str {
        region_of(self.subnetwork)
    }
}

/// A group lists its `instances`, or has a manager, which each of its instances names.
fn memberships(estate: &Estate) -> Vec<(&Object, &Object)> {
    let mut pairs = Vec::new();
    for group in estate.all("compute.googleapis.com/InstanceGroup") {
        pairs.extend(
            texts(&group.body["instances"]).filter_map(|link| Some((group, estate.linked(link)?))),
        );
    }
    let instances = estate.all("compute.googleapis.com/Instance");
    let managed = instances.filter_map(|it| Some((manager_of(estate, it)?, it)));
    // A manager stands for the instances that it has yet to make.
    let managers = estate.all("compute.googleapis.com/InstanceGroupManager").map(|it| (it, it));
    for (manager, instance) in managed.chain(managers) {
        let groups =
            texts(&manager.body["targetPools"]).chain([text(&manager.body["instanceGroup"])]);
        pairs.extend(groups.filter_map(|link| Some((estate.linked(link)?, instance))));
    }
    pairs
}

pub fn manager_of<'a>(estate: &'a Estate, instance: &Object) -> Option<&'a Object> {
    let creator =
        items(&instance.body["metadata"]["items"]).iter().find(|it| it["key"] == "created-by");
    estate.linked(text(&creator?["value"]))
}

pub(super) fn region_of(object: &Object) -> &str {
    text(&object.body["region"]).rsplit('/').next().unwrap_or_default()
}
