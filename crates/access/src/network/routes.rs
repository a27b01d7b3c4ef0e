//! Where a network sends packets, and what lets them out to the internet.

use serde_json::Value;

use super::topology::region_of;
use super::{Addresses, Interface, Portion, Topology};
use crate::world::{items, text, texts};
use crate::{Object, Step, Verdict};

#[derive(Clone, Copy)]
pub(super) enum Hop<'a> {
    Subnetwork(&'a Object),
    Gateway,
    /// An appliance, a tunnel or a network of which nothing is known.
    Elsewhere,
}

pub(super) struct Way<'a> {
    pub addresses: Addresses,
    pub hop: Hop<'a>,
    pub step: Step,
}

impl<'a> Topology<'a> {
    /// Divides the destinations by the route that takes them. Those with none are left out.
    pub(super) fn ways(&self, from: &Interface<'a>, to: &Addresses) -> Vec<Way<'a>> {
        let (mut open, mut ways) = (to.clone(), Vec::new());
        let mut offer = |range: &Addresses, hop, step: &dyn Fn() -> Step| {
            let addresses = open.within(range);
            if !addresses.is_empty() {
                open = open.without(range);
                ways.push(Way { addresses, hop, step: step() });
            }
        };
        let name = |object: &'a Object| text(&object.body["name"]);
        let by_peering = |peering: &Value, verdict, why| {
            Step::new(verdict, why)
                .by(&from.network.name, Some(format!("peerings {}", text(&peering["name"]))))
        };
        let own = self.network(from.network);
        for (subnetwork, ranges) in &own.subnetworks {
            let why = || format!("the subnetwork {} lies in the same network", name(subnetwork));
            offer(ranges, Hop::Subnetwork(subnetwork), &|| {
                Step::new(Verdict::Yes, why()).by(&subnetwork.name, None)
            });
        }
        let mut routes: Vec<_> = own.routes.iter().map(|route| (*route, false)).collect();
        routes.retain(|(it, _)| {
            it.body["tags"].is_null() || texts(&it.body["tags"]).any(|tag| from.tags.contains(&tag))
        });
        for (peering, peer) in self.peerings(from.network) {
            let Some(peer) = peer else { continue };
            let back = self
                .peerings(peer)
                .find(|(_, it)| it.is_some_and(|it| it.name == from.network.name));
            let crosses = |what: &str, default: bool| {
                let is_set = |side: &Value, verb: &str| side[format!("{verb}{what}")].as_bool();
                is_set(peering, "import").unwrap_or(false)
                    && back.and_then(|(it, _)| is_set(it, "export")).unwrap_or(default)
            };
            let shares_public = crosses("SubnetRoutesWithPublicIp", true);
            for (subnetwork, ranges) in &self.network(peer).subnetworks {
                let ranges = if shares_public {
                    ranges.clone()
                } else {
                    ranges.without(&Addresses::public())
                };
                let why = || {
                    format!(
                        "the subnetwork {} lies in the peered network {}",
                        name(subnetwork),
                        name(peer)
                    )
                };
                offer(&ranges, Hop::Subnetwork(subnetwork), &|| {
                    by_peering(peering, Verdict::Yes, why())
                });
            }
            let exported = self
                .network(peer)
                .routes
                .iter()
                .filter(|it| it.body["tags"].is_null() && it.body["nextHopGateway"].is_null());
            routes.extend(
                exported.filter(|_| crosses("CustomRoutes", false)).map(|route| (*route, true)),
            );
        }
        let range = |route: &Object| Addresses::of([text(&route.body["destRange"])]);
        // Among equals, the hop of which less is known comes first.
        routes.sort_by_cached_key(|(it, is_peers)| {
            (
                range(it).count(),
                *is_peers,
                it.body["priority"].as_i64(),
                !it.body["nextHopGateway"].is_null(),
            )
        });
        let (specific, default): (Vec<_>, Vec<_>) = routes
            .into_iter()
            .filter(|(it, _)| range(it).overlaps(to))
            .partition(|(it, _)| range(it) != Addresses::all());
        let declared = |(route, _): &(&Object, bool)| {
            let (hop, verdict, why) = if route.body["nextHopGateway"].is_null() {
                let beyond = "leads to an appliance or a tunnel, beyond which nothing is modelled";
                (Hop::Elsewhere, Verdict::Unknown, format!("the route {} {beyond}", name_of(route)))
            } else {
                let to = text(&route.body["destRange"]);
                (
                    Hop::Gateway,
                    Verdict::Yes,
                    format!("a route for {to} leads to the internet gateway"),
                )
            };
            (range(route), hop, Step::new(verdict, why).by(&route.name, None))
        };
        let neighbour = self.unknown_neighbour(from.network);
        let learnt = |range| neighbour.clone().map(|step| (range, Hop::Elsewhere, step));
        let in_order = (specific.iter().map(declared))
            .chain(learnt(Addresses::all().without(&Addresses::public())))
            .chain(default.iter().map(declared))
            // A network with no default route may learn one.
            .chain(learnt(Addresses::all()));
        in_order.for_each(|(range, hop, step)| offer(&range, hop, &|| step.clone()));
        ways
    }

    /// The step at which packets for `to` leave what is modelled, if they do.
    pub(super) fn detour(&self, from: &Interface<'a>, to: &Addresses) -> Option<Step> {
        let mut ways = self.ways(from, to).into_iter();
        ways.find(|way| matches!(way.hop, Hop::Elsewhere)).map(|way| way.step)
    }

    /// What may bring a network routes that the estate does not show.
    fn unknown_neighbour(&self, network: &'a Object) -> Option<Step> {
        let learns = |network| {
            let mut routers = self.network(network).routers.iter();
            let router = routers.find(|it| !items(&it.body["bgpPeers"]).is_empty())?;
            let why = format!(
                "the router {} learns routes by BGP, which are not modelled",
                name_of(router)
            );
            Some(Step::new(Verdict::Unknown, why).by(&router.name, None))
        };
        let mut importing =
            self.peerings(network).filter(|(it, _)| it["importCustomRoutes"] == true);
        learns(network).or_else(|| {
            importing.find_map(|(peering, peer)| match peer {
                Some(peer) => learns(peer),
                // Google's own networks have no routes but those to their services.
                None if text(&peering["network"]).ends_with("/servicenetworking") => None,
                None => {
                    let why = "it imports the routes of a network of which nothing is known";
                    let element = format!("peerings {}", text(&peering["name"]));
                    Some(Step::new(Verdict::Unknown, why.into()).by(&network.name, Some(element)))
                }
            })
        })
    }

    /// The route to the internet gateway, as a hurdle.
    pub(super) fn to_gateway(&self, from: &Interface<'a>, to: &Addresses) -> Vec<Portion> {
        let mut left = to.clone();
        let mut portions = Vec::new();
        for Way { addresses, hop, step } in self.ways(from, to) {
            if !matches!(hop, Hop::Subnetwork(_)) {
                left = left.without(&addresses);
                portions.push(Portion { addresses, step });
            }
        }
        let network = name_of(from.network);
        let step = Step::new(
            Verdict::No,
            format!("no route of the network {network} leads to {left} for {}", from.name()),
        )
        .mended_by(format!(
            "Add a route for {left} with next_hop_gateway = \"default-internet-gateway\"."
        ));
        portions.extend((!left.is_empty()).then_some(Portion { addresses: left, step }));
        portions
    }

    /// What gives packets from `own` a public source, with the addresses that they may then have.
    pub(super) fn translation(
        &self,
        from: &Interface<'a>,
        own: &Addresses,
    ) -> Option<(Step, Addresses)> {
        if let Some(address) = from.external.filter(|_| *own == from.primary) {
            let step = Step::new(Verdict::Yes, format!("{} has an external address", from.name()));
            return Some((step.by(&from.machine.name, None), public_or_any([address])));
        }
        let routers =
            self.network(from.network).routers.iter().filter(|it| region_of(it) == from.region());
        let mut nats = routers
            .flat_map(|router| items(&router.body["nats"]).iter().map(move |nat| (router, nat)));
        let (router, nat) = nats.find(|(_, nat)| self.translates(nat, from.subnetwork, own))?;
        let why = format!(
            "the Cloud NAT {} serves the subnetwork {}",
            text(&nat["name"]),
            name_of(from.subnetwork)
        );
        let reserved = texts(&nat["natIps"]).filter_map(|link| self.estate.linked(link));
        let step = Step::new(Verdict::Yes, why)
            .by(&router.name, Some(format!("nats {}", text(&nat["name"]))));
        Some((step, public_or_any(reserved.map(|address| text(&address.body["address"])))))
    }

    fn translates(&self, nat: &Value, subnetwork: &Object, own: &Addresses) -> bool {
        let holds = |range: &Value| Addresses::of([text(&range["ipCidrRange"])]).covers(own);
        let secondary =
            items(&subnetwork.body["secondaryIpRanges"]).iter().find(|range| holds(range));
        let serves_machines = nat["type"] != "PRIVATE"
            && (nat["endpointTypes"].is_null()
                || texts(&nat["endpointTypes"]).any(|it| it == "ENDPOINT_TYPE_VM"));
        let is_listed = |entry: &Value| {
            let has = |option| texts(&entry["sourceIpRangesToNat"]).any(|it| it == option);
            self.estate.linked(text(&entry["name"])).is_some_and(|it| it.name == subnetwork.name)
                && (entry["sourceIpRangesToNat"].is_null()
                    || has("ALL_IP_RANGES")
                    || match secondary {
                        Some(range) => {
                            items(&entry["secondaryIpRangeNames"]).contains(&range["rangeName"])
                        }
                        None => has("PRIMARY_IP_RANGE"),
                    })
        };
        serves_machines
            && match text(&nat["sourceSubnetworkIpRangesToNat"]) {
                "ALL_SUBNETWORKS_ALL_IP_RANGES" => true,
                "ALL_SUBNETWORKS_ALL_PRIMARY_IP_RANGES" => secondary.is_none(),
                _ => items(&nat["subnetworks"]).iter().any(is_listed),
            }
    }
}

/// Those of the addresses that are public, or else a range from which Google might choose one.
pub(super) fn public_or_any<'a>(addresses: impl IntoIterator<Item = &'a str>) -> Addresses {
    let known = Addresses::of(addresses).within(&Addresses::public());
    if known.is_empty() { Addresses::of(["34.64.0.0/10"]) } else { known }
}

pub(super) fn name_of(object: &Object) -> &str {
    text(&object.body["name"])
}
