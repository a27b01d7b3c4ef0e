//! The ends that Google runs: its APIs, GKE's control planes and Cloud SQL.

use serde_json::Value;

use super::dns::serve_apis;
use super::routes::{name_of, public_or_any};
use super::topology::region_of;
use super::trace::{Flow, not_modelled, verdict_of};
use super::{Addresses, End, Interface, Port, Portion, Side, Topology};
use crate::world::{items, text};
use crate::{Object, Step, Verdict};

const FORWARDING_RULES: &str = "compute.googleapis.com/ForwardingRule";
const RFC_1918: [&str; 3] = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];

/// The way to a private endpoint for a sender that is neither a machine nor on the internet.
fn from_unknown_place(from: &End) -> Option<Vec<Step>> {
    (!from.is_outside() && !matches!(from, End::Machine(..))).then(|| vec![not_modelled()])
}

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
            None if serve_apis(&addresses) => flow.meet(self.to_gateway(from, &addresses)),
            _ => {
                let why = format!("Google's APIs are not known to answer at {addresses}");
                let doubt = vec![Step::new(Verdict::Unknown, why)];
                return [flow.steps, self.to_range(from, own, &addresses, port), doubt].concat();
            }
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

    pub(super) fn is_in(&self, link: &Value, network: &Object) -> bool {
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
                let (steps, source) =
                    self.out(machine, own, Flow::of(public_or_any([address])), port);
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
        let has_addresses = endpoints["ipEndpointsConfig"]["enabled"] != false;
        let mut ways = Vec::from_iter(from_unknown_place(from).filter(|_| has_addresses));
        if let End::Machine(machine, own) = from
            && has_addresses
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
                    let is_joined =
                        is_peer || self.detour(machine, &Addresses::of([address])).is_some();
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
        if !has_addresses
            || body["privateClusterConfig"]["enablePrivateEndpoint"] == true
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
        side: Side,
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
        let mut ways = vec![match address("PRIMARY").filter(|_| side != Side::Internal) {
            Some(address) => {
                let authorized = Addresses::of(
                    items(&config["authorizedNetworks"]).iter().map(|it| text(&it["value"])),
                );
                self.to_public(from, address, authorized, instance, port)
            }
            None => vec![step(Verdict::No, "the database has no public address")],
        }];
        let private = address("PRIVATE").filter(|_| side != Side::External);
        ways.extend(private.and(from_unknown_place(from)));
        if let (End::Machine(machine, own), Some(address)) = (from, private) {
            let mut flow = Flow::of(Addresses::of([address]));
            flow.steps.push(match self.is_in(&config["privateNetwork"], machine.network) {
                true => step(Verdict::Yes, "the private services connection joins the database to the network"),
                false => self.detour(machine, &flow.live).unwrap_or_else(|| {
                    step(Verdict::No, "the database is peered with another network, and peering is not transitive")
                }),
            });
            if !Addresses::of(RFC_1918).covers(own) {
                let why = "Cloud SQL admits a range outside RFC 1918 only if it is authorised and exported";
                flow.steps.push(step(Verdict::Unknown, why));
            }
            self.egress(&mut flow, machine, own, port);
            ways.push(flow.steps);
        }
        if config["pscConfig"]["pscEnabled"] == true && !from.is_outside() && side == Side::Either {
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
