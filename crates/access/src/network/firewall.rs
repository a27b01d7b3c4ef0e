//! What the firewalls of one machine do to packets.

use super::{Action, Addresses, Interface, Port, Portion, Rule, Topology};
use crate::{Step, Verdict};

pub(super) struct Packet<'p, 'a> {
    pub ingress: bool,
    pub port: Port,
    /// The machine whose firewall it meets, and the addresses that the machine uses for it.
    pub machine: &'p Interface<'a>,
    pub own: &'p Addresses,
    /// The far end, when rules can name that by tag or account.
    pub sender: Option<&'p Interface<'a>>,
}

impl Topology<'_> {
    /// Divides the addresses of the far end by the rule that decides for them.
    pub(super) fn filter(&self, packet: &Packet, far: &Addresses) -> Vec<Portion> {
        let (mut open, mut decided) = (far.clone(), Vec::new());
        let mut doubts: Vec<(Addresses, &Rule)> = Vec::new();
        let mut decide = |addresses: Addresses,
                          rule: Option<&Rule>,
                          doubts: &[(Addresses, &Rule)]| {
            let implied = if packet.ingress { Action::Deny } else { Action::Allow };
            let mut sure = addresses;
            for (reach, doubt) in
                doubts.iter().filter(|(_, it)| it.action != rule.map_or(implied, |it| it.action))
            {
                let addresses = sure.within(reach);
                sure = sure.without(reach);
                let why = format!("{} may match, by something that is not modelled", doubt.label());
                let step =
                    Step::new(Verdict::Unknown, why).by(&doubt.object.name, doubt.element.clone());
                decided.push(Portion { addresses, step });
            }
            decided.push(Portion { step: packet.step(rule, &sure), addresses: sure });
        };
        for layer in self.layers(packet.machine) {
            let mut passed = Addresses::default();
            for rule in
                layer.iter().filter(|it| it.ingress == packet.ingress && it.serves(packet.port))
            {
                let binds = rule.binds(packet.machine, packet.own);
                if binds == Verdict::No || open.is_empty() {
                    continue;
                }
                let is_named = packet.sender.is_some_and(|sender| rule.names(sender));
                let matched = if is_named { open.clone() } else { open.within(&rule.far) };
                if binds == Verdict::Unknown {
                    doubts.push((matched, rule));
                } else if !matched.is_empty() {
                    open = open.without(&matched);
                    match rule.action {
                        Action::GotoNext => passed = passed.with(&matched),
                        _ => decide(matched, Some(rule), &doubts),
                    }
                }
                if rule.has_vague_far_end {
                    doubts.push((open.clone(), rule));
                }
            }
            open = open.with(&passed);
        }
        decide(open, None, &doubts);
        decided.retain(|portion| !portion.addresses.is_empty());
        decided
    }
}

impl Packet<'_, '_> {
    fn step(&self, rule: Option<&Rule>, far: &Addresses) -> Step {
        let (machine, port) = (self.machine, self.port);
        let (way, key) =
            if self.ingress { ("into", "source_ranges") } else { ("out of", "destination_ranges") };
        let what = format!(
            "{port} {way} {}, {} {far}",
            machine.name(),
            if self.ingress { "from" } else { "to" }
        );
        let allow = || {
            let target = match (machine.tags.first(), machine.account) {
                (Some(tag), _) => format!(", target_tags = [{tag:?}]"),
                (None, "") => String::new(),
                (None, account) => format!(", target_service_accounts = [{account:?}]"),
            };
            let direction = if self.ingress { "an ingress" } else { "an egress" };
            let network = crate::world::text(&machine.network.body["name"]);
            format!(
                "Add {direction} firewall rule to the network {network} that allows {port}, with {key} = [\"{far}\"]{target}"
            )
        };
        let Some(rule) = rule else {
            return match self.ingress {
                true => Step::new(Verdict::No, format!("no firewall rule allows {what}"))
                    .mended_by(allow() + "."),
                false => Step::new(Verdict::Yes, format!("no firewall rule denies {what}")),
            };
        };
        let (verdict, verb) = match rule.action {
            Action::Allow => (Verdict::Yes, "allows"),
            Action::Deny => (Verdict::No, "denies"),
            _ => (Verdict::Unknown, "leaves to inspection"),
        };
        let step = Step::new(verdict, format!("{} {verb} {what}", rule.label()))
            .by(&rule.object.name, rule.element.clone());
        match (verdict, &rule.element, rule.priority) {
            (Verdict::No, None, 1..) => {
                step.mended_by(format!("{} and a priority below {}.", allow(), rule.priority))
            }
            (Verdict::No, None, _) => step.mended_by(format!("Narrow {}.", rule.label())),
            (Verdict::No, ..) => step.mended_by(format!(
                "Put a rule that allows {port} for {far} before {}.",
                rule.label()
            )),
            _ => step,
        }
    }
}
