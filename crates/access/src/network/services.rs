//! The ends that Google runs: its APIs, GKE's control planes, Cloud SQL and load balancers.

use serde_json::Value;

use super::routes::{Hop, name_of};
use super::rules::port_range;
use super::topology::region_of;
use super::trace::{Flow, not_modelled, verdict_of};
use super::{Addresses, End, Interface, Port, Portion, Topology};
use crate::world::{items, text, texts};
use crate::{Object, Step, Verdict};

const FORWARDING_RULES: &str = "compute.googleapis.com/ForwardingRule";

fn only_port(wanted: u16, port: Port, what: &str) -> Option<Step> {
    (port != Port::tcp(wanted))
        .then(|| Step::new(Verdict::No, format!("{what} listens on tcp:{wanted}")))
}

impl<'a> Topology<'a> {
    pub(super) fn to_google(
        &self,
        from: &Interface<'a>,
        own: &Addresses,
        host: &str,
        port: Port,
    ) -> Vec<Step> {
        if ![80, 443].contains(&port.number) {
            return vec![Step::new(Verdict::No, "Google's APIs listen on ports 80 and 443".into())];
        }
        let (addresses, named) = match self.resolve(from.network, host) {
            Ok(found) => found,
            Err(step) => return vec![step],
        };
        let mut flow = Flow::of(addresses.clone());
        flow.steps.extend(named);
        let endpoint = self.estate.all(FORWARDING_RULES).find(|rule| {
            self.is_in(&rule.body["network"], from.network)
                && Addresses::of([text(&rule.body["IPAddress"])]) == addresses
        });
        match endpoint {
            Some(rule) if ["all-apis", "vpc-sc"].contains(&text(&rule.body["target"])) => {
                let why =
                    format!("{addresses} is a Private Service Connect endpoint for Google's APIs");
                flow.steps.push(Step::new(Verdict::Yes, why).by(&rule.name, None));
            }
            None if Addresses::public().covers(&addresses) => {
                flow.meet(self.to_gateway(from, &addresses))
            }
            _ => return [flow.steps, self.to_range(from, own, &addresses, port)].concat(),
        }
        let is_direct = verdict_of(&flow.steps) != Verdict::Unknown;
        self.egress(&mut flow, from, own, port);
        let subnetwork = name_of(from.subnetwork);
        let by_flag = |verdict, state| {
            let why = format!("Private Google Access is {state} in the subnetwork {subnetwork}");
            Step::new(verdict, why).by(&from.subnetwork.name, None)
        };
        let access = match self.translation(from, own) {
            _ if from.external.is_none()
                && from.subnetwork.body["privateIpGoogleAccess"] == true =>
            {
                by_flag(Verdict::Yes, "on")
            }
            Some((step, _)) => step,
            None => by_flag(Verdict::No, "off, and there is no external address or Cloud NAT,")
                .mended_by(format!(
                    "Set private_ip_google_access = true on the subnetwork {subnetwork}."
                )),
        };
        flow.steps.extend(is_direct.then_some(access));
        flow.steps
    }

    fn is_in(&self, link: &Value, network: &Object) -> bool {
        self.estate.linked(text(link)).is_some_and(|it| it.name == network.name)
    }

    /// From anywhere to a public address that admits only `authorized`.
    fn to_public(
        &self,
        from: &End<'a>,
        address: &str,
        authorized: Addresses,
        object: &Object,
        port: Port,
    ) -> Vec<Step> {
        let mut flow = match from {
            End::Internet => Flow::internet(),
            End::Range(range) if Addresses::public().covers(range) => Flow::of(range.clone()),
            End::Machine(machine, own) => {
                // The embedded cloud gives some endpoints addresses that are not public.
                let address = Addresses::of([address]).within(&Addresses::public());
                let address =
                    if address.is_empty() { Addresses::of(["34.64.0.0/10"]) } else { address };
                let (steps, source) = self.out(machine, own, Flow::of(address), port);
                let Some(source) = source else { return steps };
                let mut flow = Flow::of(source);
                flow.steps = steps;
                flow
            }
            _ => return vec![not_modelled()],
        };
        admit(&mut flow, &authorized, object);
        flow.steps
    }

    pub(super) fn to_control_plane(
        &self,
        from: &End<'a>,
        cluster: &'a Object,
        port: Port,
    ) -> Vec<Step> {
        let body = &cluster.body;
        if let Some(step) =
            only_port(443, port, "a control plane").filter(|_| port != Port::tcp(8132))
        {
            return vec![step];
        }
        let list = &body["masterAuthorizedNetworksConfig"];
        let mut authorized = match list["enabled"] == true {
            true => {
                Addresses::of(items(&list["cidrBlocks"]).iter().map(|it| text(&it["cidrBlock"])))
            }
            false => Addresses::all(),
        };
        let endpoints = &body["controlPlaneEndpointsConfig"];
        let mut ways = Vec::new();
        if let End::Machine(machine, own) = from
            && let Some(address) = body["privateClusterConfig"]["privateEndpoint"].as_str()
            && let Some(network) = self.estate.linked(text(&body["networkConfig"]["network"]))
        {
            let subnetwork = self.estate.linked(text(&body["networkConfig"]["subnetwork"]));
            let is_near = subnetwork.is_some_and(|it| region_of(it) == machine.region())
                || body["privateClusterConfig"]["masterGlobalAccessConfig"]["enabled"] == true;
            let step = match (machine.network.name == network.name, is_near) {
                (true, true) => {
                    Step::new(Verdict::Yes, "the private endpoint serves its own network".into())
                }
                (true, false) => {
                    Step::new(Verdict::No, "the private endpoint serves only its own region".into())
                        .mended_by("Enable master_global_access_config.".into())
                }
                _ => {
                    let is_peer = self
                        .peerings(machine.network)
                        .any(|(_, peer)| peer.is_some_and(|it| it.name == network.name));
                    let is_joined = is_peer || self.unknown_neighbour(machine.network).is_some();
                    Step::new(
                        !Verdict::yes_or_unknown(!is_joined),
                        "the private endpoint lies in another network".into(),
                    )
                }
            };
            let (mut out, mut into) = (Flow::of(Addresses::of([address])), Flow::of(own.clone()));
            self.egress(&mut out, machine, own, port);
            // The cluster's own subnetwork is always authorised.
            if subnetwork.is_none_or(|it| it.name != machine.subnetwork.name)
                && list["privateEndpointEnforcementEnabled"] != false
            {
                admit(&mut into, &authorized, cluster);
            }
            ways.push([vec![step.by(&cluster.name, None)], out.steps, into.steps].concat());
        }
        if body["privateClusterConfig"]["enablePrivateEndpoint"] == true
            || endpoints["ipEndpointsConfig"]["enablePublicEndpoint"] == false
        {
            ways.insert(
                0,
                vec![
                    Step::new(Verdict::No, "the control plane has no public endpoint".into())
                        .by(&cluster.name, None),
                ],
            );
        } else {
            if matches!(from, End::Machine(..)) && list["gcpPublicCidrsAccessEnabled"] == true {
                authorized = Addresses::all();
            }
            ways.insert(
                0,
                self.to_public(from, text(&body["endpoint"]), authorized, cluster, port),
            );
        }
        if endpoints["dnsEndpointConfig"]["allowExternalTraffic"] == true {
            let why = "the control plane has a DNS endpoint, which IAM guards and not the network";
            ways.insert(0, vec![Step::new(Verdict::Unknown, why.into()).by(&cluster.name, None)]);
        }
        ways.into_iter().max_by_key(|steps| verdict_of(steps)).unwrap_or_default()
    }

    pub(super) fn out_of_control_plane(
        &self,
        cluster: &Object,
        to: &Interface<'a>,
        own: &Addresses,
        port: Port,
    ) -> Vec<Step> {
        let mut flow = Flow::of(Addresses::of([text(
            &cluster.body["privateClusterConfig"]["masterIpv4CidrBlock"],
        )]));
        if flow.live.is_empty()
            || !self.is_in(&cluster.body["networkConfig"]["network"], to.network)
        {
            return vec![not_modelled()];
        }
        self.ingress(&mut flow, to, own, None, port);
        flow.steps
    }

    pub(super) fn to_database(
        &self,
        from: &End<'a>,
        instance: &'a Object,
        port: Port,
    ) -> Vec<Step> {
        let (body, config) = (&instance.body, &instance.body["settings"]["ipConfiguration"]);
        let wanted = match text(&body["databaseVersion"]).split('_').next() {
            Some("POSTGRES") => 5432,
            Some("SQLSERVER") => 1433,
            _ => 3306,
        };
        if port == Port::tcp(3307) {
            return vec![Step::new(
                Verdict::Unknown,
                "IAM guards the port of the Cloud SQL connectors".into(),
            )];
        }
        if let Some(step) = only_port(wanted, port, "the database") {
            return vec![step];
        }
        let address = |kind| {
            items(&body["ipAddresses"])
                .iter()
                .find(|it| it["type"] == kind)
                .map(|it| text(&it["ipAddress"]))
        };
        let step = |verdict, why: &str| Step::new(verdict, why.into()).by(&instance.name, None);
        let mut ways = vec![match address("PRIMARY") {
            Some(address) => {
                let authorized = Addresses::of(
                    items(&config["authorizedNetworks"]).iter().map(|it| text(&it["value"])),
                );
                self.to_public(from, address, authorized, instance, port)
            }
            None => vec![step(Verdict::No, "the database has no public address")],
        }];
        if let (End::Machine(machine, own), Some(address)) = (from, address("PRIVATE")) {
            let mut flow = Flow::of(Addresses::of([address]));
            flow.steps.push(match self.is_in(&config["privateNetwork"], machine.network) {
                true => step(Verdict::Yes, "the private services connection joins the database to the network"),
                false => self.unknown_neighbour(machine.network).unwrap_or_else(|| {
                    step(Verdict::No, "the database is peered with another network, and peering is not transitive")
                }),
            });
            self.egress(&mut flow, machine, own, port);
            ways.push(flow.steps);
        }
        if config["pscConfig"]["pscEnabled"] == true && !matches!(from, End::Internet) {
            ways.insert(
                0,
                vec![step(
                    Verdict::Unknown,
                    "the database may have a Private Service Connect endpoint",
                )],
            );
        }
        ways.into_iter().max_by_key(|steps| verdict_of(steps)).unwrap_or_default()
    }

    /// The instances behind a forwarding rule, a proxy, a URL map, a backend service or a group.
    pub fn backends(&self, object: &'a Object) -> Vec<&'a Object> {
        fn links<'v>(value: &'v Value, found: &mut Vec<&'v str>) {
            match value {
                Value::String(link) if link.starts_with("https://") => found.push(link),
                Value::Array(list) => list.iter().for_each(|it| links(it, found)),
                Value::Object(map) => map
                    .iter()
                    .filter(|(it, _)| !it.starts_with("selfLink") && *it != "usedBy")
                    .for_each(|(_, it)| links(it, found)),
                _ => {}
            }
        }
        const ONWARD: [&str; 6] = [
            "Proxies/",
            "/urlMaps/",
            "/backendServices/",
            "/targetPools/",
            "/instanceGroups/",
            "/instances/",
        ];
        if object.name.contains("/instances/") {
            return vec![object];
        }
        let mut found = Vec::new();
        links(&object.body, &mut found);
        found.retain(|link| {
            ONWARD.iter().any(|part| link.contains(part))
                && !(object.name.contains("/targetPools/") && link.contains("/targetPools/"))
        });
        found.sort_unstable();
        found.dedup();
        let onward = found
            .into_iter()
            .filter_map(|link| self.estate.linked(link))
            .flat_map(|it| self.backends(it));
        let mut all: Vec<_> =
            onward.chain(self.members.get(&*object.name).into_iter().flatten().copied()).collect();
        all.sort_by_key(|it| &it.name);
        all.dedup_by_key(|it| &it.name);
        all
    }

    /// From a forwarding rule on to one of its backends, at the backend's `port`.
    pub(super) fn through(
        &self,
        rule: &Object,
        mut flow: Flow,
        to: &Interface<'a>,
        port: Port,
    ) -> Vec<Step> {
        if is_proxy(rule) {
            // A proxy speaks to a port that the backend's group names.
            let groups = self.groups.get(&*to.machine.name).into_iter().flatten();
            let mut ports = groups.flat_map(|it| items(&it.body["namedPorts"]));
            let may_serve =
                !port.udp && (port.number == 80 || ports.any(|it| it["port"] == port.number));
            let why = format!("the proxy behind {} may pass requests on to {port}", name_of(rule));
            return vec![
                Step::new(Verdict::from(may_serve).min(Verdict::Unknown), why).by(&rule.name, None),
            ];
        }
        flow.steps.push(listens(rule, port));
        self.ingress(&mut flow, to, &Addresses::of([text(&rule.body["IPAddress"])]), None, port);
        flow.steps
    }

    pub(super) fn to_forwarding_rule(
        &self,
        from: &End<'a>,
        rule: &'a Object,
        port: Port,
    ) -> Vec<Step> {
        let address = Addresses::of([text(&rule.body["IPAddress"])]);
        let is_external = text(&rule.body["loadBalancingScheme"]).starts_with("EXTERNAL");
        let step = |verdict, why: &str| Step::new(verdict, why.into()).by(&rule.name, None);
        let (mut steps, source) = match (from, is_external) {
            (End::Internet, true) => (Vec::new(), None),
            (End::Range(range), true) => (Vec::new(), Some(range.clone())),
            (End::Machine(machine, own), true) => self.out(machine, own, Flow::of(address), port),
            (End::Internet, false) => {
                return vec![step(Verdict::No, "the forwarding rule is internal")];
            }
            (End::Machine(machine, own), false) => {
                let mut flow = Flow::of(address.clone());
                flow.steps.push(
                    match self
                        .ways(machine, &address)
                        .into_iter()
                        .next()
                        .map(|way| (way.hop, way.step))
                    {
                        _ if region_of(rule).is_empty()
                            && self.is_in(&rule.body["network"], machine.network) =>
                        {
                            step(Verdict::Yes, "it lies in the same network")
                        }
                        Some((Hop::Subnetwork(_) | Hop::Elsewhere, step)) => step,
                        _ => step(Verdict::No, "no route leads to the forwarding rule"),
                    },
                );
                let is_global = ["allowGlobalAccess", "allowPscGlobalAccess"]
                    .iter()
                    .any(|it| rule.body[it] == true);
                if !is_global && ![machine.region(), ""].contains(&region_of(rule)) {
                    let step = step(Verdict::No, "it serves only its own region");
                    flow.steps.push(step.mended_by("Set allow_global_access = true.".into()));
                }
                self.egress(&mut flow, machine, own, port);
                (flow.steps, Some(own.clone()))
            }
            _ => return vec![not_modelled()],
        };
        let backends = self
            .backends(rule)
            .into_iter()
            .filter_map(|it| Interface::all_of(self.estate, it).into_iter().next());
        let onward = |backend: Interface<'a>| match from {
            End::Machine(sender, own)
                if !is_external
                    && sender.network.name == backend.network.name
                    && *own == sender.primary =>
            {
                let mut flow = Flow::of(own.clone());
                self.ingress(
                    &mut flow,
                    &backend,
                    &Addresses::of([text(&rule.body["IPAddress"])]),
                    Some(sender),
                    port,
                );
                [vec![listens(rule, port)], flow.steps].concat()
            }
            _ => self.through(
                rule,
                source.clone().map_or_else(Flow::internet, Flow::of),
                &backend,
                port,
            ),
        };
        // A proxy ends the connection itself.
        let last = if is_proxy(rule) {
            Some(vec![listens(rule, port)])
        } else {
            backends.map(onward).max_by_key(|it| verdict_of(it))
        };
        steps.extend(last.unwrap_or_else(|| {
            vec![
                listens(rule, port),
                step(Verdict::Unknown, "nothing is known of what lies behind it"),
            ]
        }));
        steps
    }
}

fn is_proxy(rule: &Object) -> bool {
    text(&rule.body["target"]).contains("Proxies/")
}

fn listens(rule: &Object, port: Port) -> Step {
    let body = &rule.body;
    let mut ranges =
        texts(&body["ports"]).chain(body["portRange"].as_str()).filter_map(port_range).peekable();
    let has_port = ranges.peek().is_none() || ranges.any(|range| range.contains(&port.number));
    let protocol = text(&body["IPProtocol"]);
    let serves =
        has_port && (protocol == "L3_DEFAULT" || protocol.eq_ignore_ascii_case(port.protocol()));
    let why = format!(
        "the forwarding rule {} {} {port}",
        name_of(rule),
        if serves { "takes" } else { "does not take" }
    );
    Step::new(serves.into(), why).by(&rule.name, None)
}

/// The hurdle of a list of authorised networks.
fn admit(flow: &mut Flow, authorized: &Addresses, object: &Object) {
    let portion = |addresses: Addresses, verdict, verb| {
        let step = Step::new(verdict, format!("the authorised networks {verb} {addresses}"))
            .by(&object.name, None);
        let step = if verdict == Verdict::No {
            step.mended_by(format!("Authorise {addresses}."))
        } else {
            step
        };
        (!addresses.is_empty()).then_some(Portion { addresses, step })
    };
    let portions = [
        portion(flow.live.within(authorized), Verdict::Yes, "admit"),
        portion(flow.live.without(authorized), Verdict::No, "leave out"),
    ];
    flow.meet(portions.into_iter().flatten().collect());
}
