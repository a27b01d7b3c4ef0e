//! Deny policies.

use serde_json::Value;

use crate::target::Target;
use crate::world::{items, texts};
use crate::{Answer, Request, Step, Verdict, condition};

/// The full name of the collection of deny policies on a container, named by number: `folders/1`.
pub fn deny_policies_of(container: &str) -> String {
    let attached = format!("cloudresourcemanager.googleapis.com/{container}").replace('/', "%2F");
    format!("//iam.googleapis.com/policies/{attached}/denypolicies")
}

/// A step for each rule that denies the request, or might.
pub(crate) fn spares(target: &Target) -> Answer {
    let Request { member, permission, resource, .. } = *target.request;
    let mut steps = Vec::new();
    for container in target.ancestry.containers() {
        let collection = match &target.ancestry.project {
            Some((_, number)) if container.starts_with("projects/") => {
                deny_policies_of(&format!("projects/{number}"))
            }
            _ => deny_policies_of(container),
        };
        for policy in target.world.members(&collection) {
            for (index, rule) in items(&policy.body["rules"]).iter().enumerate() {
                let denied = denies(target, &rule["denyRule"]);
                if denied != Verdict::No {
                    let verb = if denied == Verdict::Yes { "denies" } else { "may deny" };
                    let why = format!("rule {index} on {container} {verb} {member} {permission}");
                    let fix = format!("Add {member} to that rule's exception_principals.");
                    steps.push(Step::new(!denied, why).by(&policy.name, None).mended_by(fix));
                }
            }
        }
    }
    if !target.ancestry.is_complete {
        let why = format!("the deny policies above {resource} are not all known");
        steps.push(Step::new(Verdict::Unknown, why));
    }
    Answer { steps }
}

fn denies(target: &Target, rule: &Value) -> Verdict {
    let lists = |field| texts(&rule[field]).any(|pattern| covers(pattern, target.request));
    Verdict::from(lists("deniedPermissions") && !lists("exceptionPermissions"))
        .and(|| target.principal.is_in_any(&rule["deniedPrincipals"]))
        .and(|| !target.principal.is_in_any(&rule["exceptionPrincipals"]))
        .and(|| condition::holds(target, &rule["denialCondition"]))
}

/// `pattern` is `SERVICE.googleapis.com/COLLECTION.VERB`, where the last two may be `*`.
fn covers(pattern: &str, request: &Request) -> bool {
    let [service, collection, verb] = request.parts();
    let service = if service == "resourcemanager" { "cloudresourcemanager" } else { service };
    let rest = pattern.strip_prefix(service).and_then(|rest| rest.strip_prefix(".googleapis.com/"));
    (rest.and_then(|rest| rest.split_once('.')))
        .is_some_and(|(c, v)| ["*", collection].contains(&c) && ["*", verb].contains(&v))
}
