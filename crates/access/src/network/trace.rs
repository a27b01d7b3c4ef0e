//! The hurdles between two ends, in the order in which a packet meets them.

use super::firewall::Packet;
use super::routes::{Hop, Way, name_of, public_or_any};
use super::{Addresses, IAP_RANGE, Interface, PROBE_RANGE, Port, Portion, Topology};
use crate::{Answer, Object, Step, Verdict};

/// The internet gets through when this many of its addresses do: more than anyone's own ranges.
const MUCH_OF_THE_INTERNET: u64 = 1 << 24;
/// Google's own senders, which need no route.
const SPECIAL_RANGES: [&str; 5] =
    [IAP_RANGE, PROBE_RANGE, "130.211.0.0/22", "209.85.152.0/22", "209.85.204.0/22"];

#[derive(Clone)]
pub enum End<'a> {
    /// An interface, and the addresses that it uses: its primary one, or part of an alias range.
    Machine(Interface<'a>, Addresses),
    /// Addresses that no machine is known to hold.
    Range(Addresses),
    Internet,
    /// One of Google's hosts, such as `storage.googleapis.com`.
    GoogleApi(String),
    ControlPlane(&'a Object),
    Database(&'a Object),
    ForwardingRule(&'a Object),
}

/// Which address of a machine or a database a packet is sent to.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Either,
    External,
    Internal,
}

#[derive(Clone, Default)]
pub struct Trace {
    pub answer: Answer,
    /// The full names of what the packet passes.
    pub path: Vec<String>,
}

impl<'a> End<'a> {
    pub fn machine(interface: Interface<'a>) -> Self {
        let own = interface.primary.clone();
        Self::Machine(interface, own)
    }

    /// Whether it has only public addresses.
    pub(super) fn is_outside(&self) -> bool {
        match self {
            Self::Range(range) => Addresses::public().covers(range),
            _ => matches!(self, Self::Internet),
        }
    }

    fn path(&self) -> Vec<String> {
        match self {
            Self::Machine(it, _) => {
                [it.machine, it.subnetwork, it.network].map(|it| it.name.clone()).into()
            }
            Self::ControlPlane(it) | Self::Database(it) | Self::ForwardingRule(it) => {
                vec![it.name.clone()]
            }
            Self::Range(range) => vec![range.to_string()],
            Self::Internet => vec!["internet".into()],
            Self::GoogleApi(_) => vec!["google-apis".into()],
        }
    }
}

/// The far addresses that have passed every hurdle so far.
pub(super) struct Flow {
    pub live: Addresses,
    /// Otherwise all of them must pass.
    is_internet: bool,
    pub steps: Vec<Step>,
}

impl Flow {
    pub fn of(live: Addresses) -> Self {
        Self { live, is_internet: false, steps: Vec::new() }
    }

    pub fn internet() -> Self {
        Self {
            is_internet: true,
            ..Self::of(Addresses::public().without(&Addresses::of(SPECIAL_RANGES)))
        }
    }

    /// Cites the rule that decides for the most addresses among those that give the verdict.
    pub fn meet(&mut self, portions: Vec<Portion>) {
        let those = |least| portions.iter().filter(move |it| it.step.verdict >= least);
        let count = |least| those(least).map(|it| it.addresses.count()).sum::<u64>();
        let enough = if self.is_internet { MUCH_OF_THE_INTERNET } else { self.live.count() };
        let verdict = [Verdict::Yes, Verdict::Unknown].into_iter().find(|it| count(*it) >= enough);
        let widest = |verdict| {
            portions
                .iter()
                .filter(|it| it.step.verdict == verdict)
                .max_by_key(|it| it.addresses.count())
        };
        let Some(Portion { step, .. }) = widest(verdict.unwrap_or(Verdict::No)) else { return };
        let mut step = step.clone();
        match (verdict, widest(Verdict::Yes)) {
            (Some(verdict), _) => {
                self.live =
                    those(verdict).fold(Addresses::default(), |all, it| all.with(&it.addresses));
            }
            (None, Some(passing)) if self.is_internet => {
                step.why += &format!(", though {}", passing.step.why)
            }
            (None, Some(passing)) => {
                step.why =
                    format!("it depends on the address: {}, but {}", passing.step.why, step.why);
                step.verdict = Verdict::Unknown;
            }
            (None, None) => {}
        }
        self.steps.push(step);
    }
}

impl<'a> Topology<'a> {
    pub fn trace(&self, from: &End<'a>, to: &End<'a>, port: Port) -> Trace {
        self.trace_to(from, to, Side::Either, port)
    }

    pub fn trace_to(&self, from: &End<'a>, to: &End<'a>, side: Side, port: Port) -> Trace {
        let is_special = matches!(from, End::Range(it) if Addresses::of(SPECIAL_RANGES).covers(it));
        let steps = match (from, to) {
            _ if side == Side::Internal && from.is_outside() && !is_special => {
                vec![Step::new(
                    Verdict::No,
                    "the internet has no route to an internal address".into(),
                )]
            }
            (End::Machine(from, own), End::Machine(to, _)) if side == Side::External => {
                self.by_external_address(from, own, to, port)
            }
            (End::Machine(from, own), End::Machine(to, theirs)) => {
                let to = Interface {
                    external: to.external.filter(|_| side == Side::Either),
                    ..to.clone()
                };
                self.between(from, own, &to, theirs, port)
            }
            _ if side == Side::External
                && !from.is_outside()
                && !matches!(from, End::Machine(..)) =>
            {
                vec![not_modelled()]
            }
            (End::Machine(from, own), End::Internet) => {
                self.out(from, own, Flow::internet(), port).0
            }
            (End::Machine(from, own), End::Range(range)) => self.to_range(from, own, range, port),
            (End::Machine(from, own), End::GoogleApi(host)) => {
                self.to_google(from, own, host, port)
            }
            (End::Internet, End::Machine(to, own)) => self.inward(Flow::internet(), to, own, port),
            (End::Range(range), End::Machine(to, own)) => self.out_of_range(range, to, own, port),
            (End::ControlPlane(cluster), End::Machine(to, own)) => {
                self.out_of_control_plane(cluster, to, own, port)
            }
            (_, End::ControlPlane(cluster)) => self.to_control_plane(from, cluster, port),
            (_, End::Database(instance)) => self.to_database(from, instance, side, port),
            (_, End::ForwardingRule(rule)) => self.to_forwarding_rule(from, rule, port),
            _ => vec![not_modelled()],
        };
        let mut path = from.path();
        path.extend(to.path().into_iter().rev());
        path.dedup();
        Trace { answer: Answer { steps }, path }
    }

    pub(super) fn egress(
        &self,
        flow: &mut Flow,
        machine: &Interface<'a>,
        own: &Addresses,
        port: Port,
    ) {
        flow.meet(
            self.filter(&Packet { ingress: false, port, machine, own, sender: None }, &flow.live),
        );
    }

    pub(super) fn ingress(
        &self,
        flow: &mut Flow,
        machine: &Interface<'a>,
        own: &Addresses,
        sender: Option<&Interface<'a>>,
        port: Port,
    ) {
        flow.meet(self.filter(&Packet { ingress: true, port, machine, own, sender }, &flow.live));
    }

    fn between(
        &self,
        from: &Interface<'a>,
        own: &Addresses,
        to: &Interface<'a>,
        theirs: &Addresses,
        port: Port,
    ) -> Vec<Step> {
        let way = self.ways(from, theirs).into_iter().next();
        let route = match way.map(|way| (way.hop, way.step)) {
            Some((Hop::Subnetwork(found), step)) if found.name == to.subnetwork.name => step,
            Some((Hop::Elsewhere, step)) => step,
            _ => {
                let (here, there) = (name_of(from.network), name_of(to.network));
                let none = Step::new(
                    Verdict::No,
                    format!("no route leads from the network {here} to {theirs} in {there}"),
                )
                .mended_by(format!(
                    "Peer {here} and {there} directly, from both sides. Peering is not transitive."
                ));
                if to.external.is_none() || *theirs != to.primary {
                    return vec![none];
                }
                let steps = self.by_external_address(from, own, to, port);
                return if verdict_of(&steps) == Verdict::No { vec![none] } else { steps };
            }
        };
        let (mut out, mut into) = (Flow::of(theirs.clone()), Flow::of(own.clone()));
        self.egress(&mut out, from, own, port);
        // Tags and accounts name only primary addresses, and only within their own network.
        let is_nameable = from.network.name == to.network.name && *own == from.primary;
        self.ingress(&mut into, to, theirs, is_nameable.then_some(from), port);
        [vec![route], out.steps, into.steps].concat()
    }

    /// Out and in again, so that no tag or account names the sender.
    fn by_external_address(
        &self,
        from: &Interface<'a>,
        own: &Addresses,
        to: &Interface<'a>,
        port: Port,
    ) -> Vec<Step> {
        let (mut steps, source) = self.out(from, own, Flow::of(public_or_any(to.external)), port);
        steps.extend(
            source.into_iter().flat_map(|it| self.inward(Flow::of(it), to, &to.primary, port)),
        );
        steps
    }

    /// Out to public addresses. Gives those that the packet then comes from.
    pub(super) fn out(
        &self,
        from: &Interface<'a>,
        own: &Addresses,
        mut flow: Flow,
        port: Port,
    ) -> (Vec<Step>, Option<Addresses>) {
        flow.meet(self.to_gateway(from, &flow.live));
        // An appliance may translate by itself.
        let is_direct = verdict_of(&flow.steps) != Verdict::Unknown;
        self.egress(&mut flow, from, own, port);
        let (step, source) = self.translation(from, own).unzip();
        let lacking = || {
            let why = format!(
                "{} has no external address, and no Cloud NAT serves its range",
                from.name()
            );
            let fix = format!(
                "Add a Cloud NAT for the subnetwork {} in {}.",
                name_of(from.subnetwork),
                from.region()
            );
            Step::new(Verdict::No, why).by(&from.machine.name, None).mended_by(fix)
        };
        flow.steps.extend(is_direct.then(|| step.unwrap_or_else(lacking)));
        if port == Port::tcp(25) && is_direct {
            let why = "Google blocks port 25 to addresses outside the network in most projects";
            flow.steps.push(Step::new(Verdict::Unknown, why.into()));
        }
        (flow.steps, source)
    }

    pub(super) fn to_range(
        &self,
        from: &Interface<'a>,
        own: &Addresses,
        range: &Addresses,
        port: Port,
    ) -> Vec<Step> {
        if *range == Addresses::of(["169.254.169.254"]) {
            return vec![Step::new(Verdict::Yes, "the metadata server is always reachable".into())];
        }
        let mut flow = Flow::of(range.clone());
        match self.ways(from, range).into_iter().next().map(|way| (way.hop, way.step)) {
            Some((Hop::Subnetwork(subnetwork), _)) => {
                let why = format!(
                    "{range} lies in the subnetwork {}, where nothing is known to hold it",
                    name_of(subnetwork)
                );
                flow.steps.push(Step::new(Verdict::Unknown, why).by(&subnetwork.name, None));
            }
            _ if Addresses::public().covers(range) => return self.out(from, own, flow, port).0,
            Some((Hop::Elsewhere, step)) => flow.steps.push(step),
            _ => flow.steps.push(self.no_route(from.network, range)),
        }
        self.egress(&mut flow, from, own, port);
        flow.steps
    }

    fn no_route(&self, network: &'a Object, private: &Addresses) -> Step {
        if self.peerings(network).any(|(_, peer)| peer.is_none()) {
            let why = format!("{private} may lie in a peered network of which nothing is known");
            return Step::new(Verdict::Unknown, why);
        }
        Step::new(
            Verdict::No,
            format!("no route joins {private} to the network {}", name_of(network)),
        )
    }

    /// In from public addresses.
    fn inward(&self, mut flow: Flow, to: &Interface<'a>, own: &Addresses, port: Port) -> Vec<Step> {
        let step = |verdict, words| {
            Step::new(verdict, format!("{} has {words}", to.name())).by(&to.machine.name, None)
        };
        let everyone = flow.live.clone();
        if to.external.is_some() && *own == to.primary {
            flow.steps.push(step(Verdict::Yes, "an external address"));
            // The replies need a way back.
            flow.meet(self.to_gateway(to, &everyone));
        } else {
            let lacking =
                step(Verdict::No, "no external address, and no load balancer leads to it");
            flow.steps.push(
                lacking.mended_by(
                    "Give it an access_config, or put a load balancer before it.".into(),
                ),
            );
        }
        self.ingress(&mut flow, to, own, None, port);
        if verdict_of(&flow.steps) == Verdict::Yes {
            return flow.steps;
        }
        let again =
            || Flow { live: everyone.clone(), is_internet: flow.is_internet, steps: Vec::new() };
        let balanced =
            self.external_rules_before(to).map(|rule| self.through(rule, again(), to, port));
        let by_ipv6 = (to.has_external_ipv6 && flow.is_internet).then(|| {
            vec![step(Verdict::Unknown, "an external IPv6 address, which is not modelled")]
        });
        let better = balanced.chain(by_ipv6).max_by_key(|steps| verdict_of(steps));
        better.filter(|it| verdict_of(it) > verdict_of(&flow.steps)).unwrap_or(flow.steps.clone())
    }

    pub(super) fn out_of_range(
        &self,
        range: &Addresses,
        to: &Interface<'a>,
        own: &Addresses,
        port: Port,
    ) -> Vec<Step> {
        let mut flow = Flow::of(range.clone());
        if port.udp && Addresses::of([IAP_RANGE]).covers(range) {
            return vec![Step::new(Verdict::No, "IAP forwards only TCP".into())];
        }
        if !Addresses::of(SPECIAL_RANGES).covers(range) {
            // Where the replies would go tells where the sender is.
            flow.steps.push(match self.ways(to, range).into_iter().next() {
                Some(Way { addresses, hop: Hop::Subnetwork(_), step }) if addresses == *range => {
                    step
                }
                _ if Addresses::public().covers(range) => return self.inward(flow, to, own, port),
                Some(Way { addresses, hop: Hop::Subnetwork(_), .. }) => Step::new(
                    Verdict::Unknown,
                    format!("it depends on the address: only {addresses} lies in one subnetwork"),
                ),
                Some(Way { hop: Hop::Elsewhere, step, .. }) => step,
                _ if Addresses::public().overlaps(range) => not_modelled(),
                _ => self.no_route(to.network, range),
            });
        }
        self.ingress(&mut flow, to, own, None, port);
        flow.steps
    }
}

pub(super) fn verdict_of(steps: &[Step]) -> Verdict {
    Verdict::all(steps.iter().map(|step| step.verdict))
}

pub(super) fn not_modelled() -> Step {
    Step::new(Verdict::Unknown, "traffic between these two kinds of end is not modelled".into())
}
