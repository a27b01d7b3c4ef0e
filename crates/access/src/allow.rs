//! Allow policies.

use serde_json::Value;

use crate::target::Target;
use crate::world::{items, text, texts};
use crate::{Ancestry, Answer, Request, Step, Verdict, World, condition, roles};

/// One member of one binding.
pub struct Grant<'a> {
    pub role: &'a str,
    pub member: &'a str,
    pub condition: &'a Value,
}

impl Grant<'_> {
    pub fn is_public(&self) -> bool {
        ["allUsers", "allAuthenticatedUsers"].contains(&self.member)
    }

    /// The name of the grant within its policy.
    pub fn element(&self) -> String {
        let Self { role, member, condition } = self;
        match condition["expression"].as_str() {
            Some(expression) => format!("{role} {member} if {expression}"),
            None => format!("{role} {member}"),
        }
    }
}

pub fn grants(policy: &Value) -> impl Iterator<Item = Grant<'_>> {
    items(&policy["bindings"]).iter().flat_map(|binding| {
        let (role, condition) = (text(&binding["role"]), &binding["condition"]);
        texts(&binding["members"]).map(move |member| Grant { role, member, condition })
    })
}

/// Whether a resource lies in a bucket whose public grants count for nothing.
pub fn is_never_public(world: &dyn World, ancestry: &Ancestry) -> bool {
    let name = ancestry.names.iter().rfind(|it| it.starts_with("//storage."));
    name.and_then(|name| world.object(name)).is_some_and(|bucket| {
        bucket.body["iamConfiguration"]["publicAccessPrevention"] == "enforced"
            || ancestry.project.as_ref().is_some_and(|(id, _)| world.prevents_public_access(id))
    })
}

/// Cites the nearest grant that suffices. Without one it cites those that might, and failing
/// that, those whose conditions do not hold.
pub(crate) fn allows(target: &Target) -> Answer {
    let Request { member, permission, resource, .. } = *target.request;
    let (mut doubts, mut misses) = (Vec::new(), Vec::new());
    for name in &target.ancestry.names {
        let Some(policy) = target.world.object(&format!("{name}/iamPolicy")) else { continue };
        for grant in grants(&policy.body) {
            let Some((verdict, why)) = weigh(target, &grant) else { continue };
            let why = format!("{} is granted to {} on {name}{why}", grant.role, grant.member);
            let step = Step::new(verdict, why).by(&policy.name, Some(grant.element()));
            match verdict {
                Verdict::Yes => return Answer { steps: vec![step] },
                Verdict::Unknown => doubts.push(step),
                Verdict::No => misses.push(step),
            }
        }
    }
    if let Some(name) = target.ancestry.names.iter().find(|it| target.world.is_assumed(it)) {
        let why = format!("the real policy of {name} is not known");
        doubts.push(Step::new(Verdict::Unknown, why).by(name, None));
    }
    doubts.extend(by_object_acl(target));
    let mut doubt = |why| doubts.push(Step::new(Verdict::Unknown, why));
    if !target.ancestry.is_complete {
        doubt(format!("not all that lies above {resource} is known"));
    }
    if !roles::is_modelled(permission) {
        doubt(format!("the permission {permission} is not modelled"));
    }
    let why = format!("no policy on {resource} or above it gives {member} {permission}");
    misses.push(Step::new(Verdict::No, why));
    Answer { steps: if doubts.is_empty() { misses } else { doubts } }
}

/// Without uniform access, each object has an ACL too. By default that admits the project's team.
fn by_object_acl(target: &Target) -> Option<Step> {
    let ["storage", "objects", verb] = target.request.parts() else { return None };
    let teams: &[&str] = match verb {
        "get" => &["projectOwner", "projectEditor", "projectViewer"],
        "update" | "getIamPolicy" | "setIamPolicy" => &["projectOwner", "projectEditor"],
        _ => return None,
    };
    let name = target.ancestry.names.iter().rfind(|it| it.starts_with("//storage."))?;
    let (bucket, (project, _)) = (target.world.object(name)?, target.ancestry.project.as_ref()?);
    let is_uniform = bucket.body["iamConfiguration"]["uniformBucketLevelAccess"]["enabled"] == true;
    let is_in = |team| target.principal.is_in(&format!("{team}:{project}")) != Verdict::No;
    (!is_uniform && teams.iter().any(is_in)).then(|| {
        let why =
            "the bucket has no uniform access, and an object's ACL may admit the project's team";
        Step::new(Verdict::Unknown, why.into()).by(name, None)
    })
}

/// Nothing when the grant is for someone else or for other permissions.
fn weigh(target: &Target, grant: &Grant) -> Option<(Verdict, String)> {
    let Request { member, permission, .. } = *target.request;
    let bears = |verdict| Some(verdict).filter(|verdict| *verdict != Verdict::No);
    let names = bears(target.principal.is_in(grant.member))?;
    let holds = bears(roles::holds(target.world, grant.role, permission))?;
    if grant.is_public() && is_never_public(target.world, &target.ancestry) {
        return Some((Verdict::No, ", but public access prevention overrides that".into()));
    }
    let applies = condition::holds(target, grant.condition);
    let why = match (names, holds, applies) {
        (.., Verdict::No) => ", but its condition does not hold".to_owned(),
        (Verdict::Unknown, ..) => format!(", which may or may not include {member}"),
        (_, Verdict::Unknown, _) => format!(", and may or may not hold {permission}"),
        (.., Verdict::Unknown) => ", under a condition that cannot be decided".to_owned(),
        _ => format!(", and holds {permission}"),
    };
    Some((Verdict::all([names, holds, applies]), why))
}
