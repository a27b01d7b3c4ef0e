//! What a change from the real state does.

mod paths;
mod resources;

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;
use terrane_access::{Object, grants};
use terrane_plan::{Action, Plan};

use crate::json::{items, text};
use crate::scene::Scene;
use crate::{Finding, Place, rules};

#[derive(Default, Serialize)]
pub struct Effects {
    pub gained: Vec<Access>,
    pub lost: Vec<Access>,
    /// As questions of `can`, whose answers turn to yes or from it.
    pub opened: Vec<String>,
    pub closed: Vec<String>,
    /// What changes, and bears on access in ways that are not listed.
    pub not_compared: Vec<String>,
    /// Whether there were too many paths to compare them all.
    pub paths_are_partial: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Access {
    pub member: String,
    pub role: String,
    /// For a grant that stays, what its custom role gains or loses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permission: Option<String>,
    /// A full resource name.
    pub resource: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
}

impl Effects {
    pub fn lines(&self) -> Vec<String> {
        let access = |verb: &str, it: &Access| {
            let condition = it.condition.as_ref().map(|it| format!(" if {it}")).unwrap_or_default();
            let part = it.permission.as_ref().map(|it| format!("{it} of ")).unwrap_or_default();
            format!("{} {verb} {part}{} on {}{condition}", it.member, it.role, it.resource)
        };
        let mut lines: Vec<_> = (self.gained.iter().map(|it| access("gains", it)))
            .chain(self.lost.iter().map(|it| access("loses", it)))
            .chain(self.opened.iter().map(|it| format!("opens: {it}")))
            .chain(self.closed.iter().map(|it| format!("closes: {it}")))
            .chain(
                self.not_compared
                    .iter()
                    .map(|it| format!("{it} changes, which may give or take access.")),
            )
            .collect();
        lines.extend(
            self.paths_are_partial.then(|| "There were too many paths to compare them all.".into()),
        );
        lines.extend(
            lines.is_empty().then(|| "It changes no grant, and opens or closes no path.".into()),
        );
        lines
    }
}

/// `after` is absent when the apply did not finish, and then only the plan is judged.
pub fn analyse(
    before: &Scene,
    after: Option<&Scene>,
    plan: &Plan,
    found: &mut Vec<Finding>,
) -> Option<Effects> {
    found.extend(resources::find(before, plan));
    let after = after?;
    let (old, new) = (all_access(before), all_access(after));
    let actions: HashMap<_, _> = (plan.changes.iter())
        .map(|it| (it.moved_from.as_ref().unwrap_or(&it.address.instance).to_string(), it.action))
        .collect();
    let mut effects = paths::compare(before, after);
    let known: BTreeSet<_> = old.iter().map(|(access, _)| access).collect();
    let kept: BTreeSet<_> = new.iter().map(|(access, _)| access).collect();
    // What Google grants its own identities when a project or an API is first used is no news.
    let is_made = |(access, element): &&(Access, String)| {
        after.origin(&policy_of(access), Some(element)).is_some()
    };
    effects.gained = new
        .iter()
        .filter(|(it, _)| !known.contains(it))
        .filter(is_made)
        .map(|(it, _)| it.clone())
        .collect();
    for (access, element) in old.iter().filter(|(it, _)| !kept.contains(it)) {
        let policy = policy_of(access);
        let granter = before.origin(&policy, Some(element));
        let is_meant = granter
            .and_then(|it| actions.get(it))
            .is_some_and(|it| !matches!(it, Action::NoOp | Action::Forget));
        // A policy goes with its resource, which the plan shows.
        if !is_meant && after.estate.get(&policy).is_some() {
            let Access { member, role, resource, .. } = access;
            let message = format!(
                "As a side effect, {member} loses {role} on {resource}, which {} granted.",
                before.source(&policy, Some(element)).address
            );
            let fix = "If a binding or policy now owns the role, list the member there. If the resource or the account is replaced, replace the grant with it, by replace_triggered_by.";
            let place = after.last_writer(&policy).unwrap_or_else(Place::default);
            found.push(Finding::new(&rules::GRANT_LOST, place, message).fix(fix));
        }
        effects.lost.push(access.clone());
    }
    for access in known.intersection(&kept) {
        let [had, has] = [before, after].map(|scene| custom_permissions(scene, &access.role));
        let part = |it: &&str| Access { permission: Some((*it).into()), ..Access::clone(access) };
        effects.gained.extend(has.difference(&had).map(part));
        effects.lost.extend(had.difference(&has).map(part));
    }
    effects.not_compared = changed_guards(before, after);
    Some(effects)
}

fn custom_permissions<'a>(scene: &'a Scene, role: &str) -> BTreeSet<&'a str> {
    let role = terrane_access::roles::custom_name(role).and_then(|name| scene.estate.get(&name));
    let role = role.filter(|it| it.body["deleted"] != true && it.body["stage"] != "DISABLED");
    role.iter().flat_map(|it| items(&it.body["includedPermissions"])).map(text).collect()
}

/// The addresses of the deny policies, perimeters and levels that are made, changed or deleted.
fn changed_guards(before: &Scene, after: &Scene) -> Vec<String> {
    const GUARDS: [(&str, &str); 3] = [
        ("accesscontextmanager.googleapis.com/AccessLevel", "basic"),
        ("accesscontextmanager.googleapis.com/ServicePerimeter", "status"),
        ("iam.googleapis.com/GoogleIamV2Policy", "rules"),
    ];
    let mut changed = BTreeSet::new();
    for (kind, field) in GUARDS {
        for (one, other) in [(before, after), (after, before)] {
            let differs = |it: &&Object| {
                other.estate.get(&it.name).is_none_or(|twin| twin.body[field] != it.body[field])
            };
            let all = one.estate.all(kind).filter(differs);
            changed.extend(all.map(|it| one.source(&it.name, None).address));
        }
    }
    changed.into_iter().collect()
}

fn policy_of(access: &Access) -> String {
    format!("{}/iamPolicy", access.resource)
}

/// Every grant, with its name within its policy.
fn all_access(scene: &Scene) -> BTreeSet<(Access, String)> {
    let policies = scene.estate.all("iam.googleapis.com/Policy");
    let all = policies.flat_map(|policy| grants(&policy.body).map(move |grant| (policy, grant)));
    let access = |(policy, grant): (&terrane_access::Object, terrane_access::Grant)| {
        let (member, role) = (grant.member.into(), grant.role.into());
        let resource = policy.name.trim_end_matches("/iamPolicy").into();
        (
            Access {
                member,
                role,
                permission: None,
                resource,
                condition: grant.condition["expression"].as_str().map(String::from),
            },
            grant.element(),
        )
    };
    all.filter(|(_, grant)| !grant.member.starts_with("deleted:")).map(access).collect()
}
