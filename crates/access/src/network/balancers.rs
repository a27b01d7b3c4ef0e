//! Load balancers, and what lies behind them.

use serde_json::Value;

use super::routes::{Hop, name_of};
use super::rules::port_range;
use super::topology::region_of;
use super::trace::{Flow, not_modelled, verdict_of};
use super::{Addresses, End, Interface, Port, Topology};
use crate::world::{items, text, texts};
use crate::{Object, Step, Verdict};

impl<'a> Topology<'a> {
    /// The instances and managers behind a forwarding rule, a proxy, a URL map, a service or a group.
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

    /// The interface of a backend in the network of a rule or a service, or else its first.
    pub fn served_interface(&self, front: &Object, backend: &'a Object) -> Option<Interface<'a>> {
        let all = Interface::all_of(self.estate, backend).into_iter();
        all.min_by_key(|it| !self.is_in(&front.body["network"], it.network))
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
            let groups = self.groups.get(&*to.holder.name).into_iter().flatten();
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
        let backends =
            self.backends(rule).into_iter().filter_map(|it| self.served_interface(rule, it));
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
