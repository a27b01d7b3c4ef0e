//! What will not work, and what is exposed, in a configuration that applies.

mod firewalls;
mod grants;
mod health_checks;
mod images;
mod machines;
mod secrets;

use terrane_access::network::{Interface, Topology};
use terrane_plan::{Action, Change};

use crate::scene::Scene;
use crate::{Finding, rules};

pub fn all(scene: &Scene, topology: &Topology) -> Vec<Finding> {
    let finders = [
        firewalls::find,
        grants::fights,
        grants::half_identities,
        grants::public_buckets,
        grants::would_be_owners,
        health_checks::find,
        images::find,
        machines::blocked_tunnels,
        machines::no_way_out,
        machines::open_ports,
        secrets::find,
    ];
    finders.iter().flat_map(|find| find(scene, topology)).collect()
}

/// All that sets a machine apart for routes and firewalls, besides its own address.
pub type Signature<'a> = (&'a str, Vec<&'a str>, &'a str, bool);

pub fn signature<'a>(machine: &Interface<'a>) -> Signature<'a> {
    (&machine.subnetwork.name, machine.tags.clone(), machine.account, machine.external.is_some())
}

/// The changes that a second plan shows, unless a finding explains them already.
pub fn unsettled(scene: &Scene, changes: &[Change], found: &[Finding]) -> Vec<Finding> {
    let finding = |change: &Change| {
        let address = change.address.instance.to_string();
        let is_explained =
            |it: &Finding| it.place.address == address || it.message.contains(&address);
        if found.iter().filter(|it| it.is_error()).any(is_explained) {
            return None;
        }
        let (before, after) = (change.before.unmarked_deep(), change.after.unmarked_deep());
        let names = after.entries().unwrap_or_default().iter();
        let names = names.filter(|(name, new)| new.is_known() && before.get(name) != Some(new));
        let names = names.map(|(name, _)| &**name).collect::<Vec<_>>().join(", ");
        let what = match change.action {
            Action::Create => "creates it again, since something else removes it".into(),
            Action::Update if names.is_empty() => "updates it".into(),
            Action::Update => format!("updates its {names}"),
            _ => "replaces it".into(),
        };
        let fix = match change.action {
            Action::Create => {
                "If what holds it is replaced, list that in its replace_triggered_by. \
                 Otherwise leave it to one resource."
            }
            _ => {
                "Write the value as Google keeps it, stop using a value that changes at each run, \
                 or list the argument in ignore_changes."
            }
        };
        Some(
            Finding::new(
                &rules::NEVER_SETTLES,
                scene.place(&address),
                format!("Right after an apply, the next plan {what}."),
            )
            .fix(fix),
        )
    };
    changes.iter().filter_map(finding).collect()
}
