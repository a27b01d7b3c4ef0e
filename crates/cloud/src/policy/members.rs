//! Which grants a policy may gain.

use std::collections::BTreeSet;

use terrane_access::{Ancestry, Grant, check_syntax, pool_of, roles};

use crate::call::Project;
use crate::guards::{callers, org_policy};
use crate::names::is_number;
use crate::refusal::{Refusal, Result};
use crate::services::iam;
use crate::store::View;

const BASIC_ROLES: [&str; 3] = ["roles/owner", "roles/editor", "roles/viewer"];
const PUBLIC: [&str; 2] = ["allUsers", "allAuthenticatedUsers"];

pub(super) fn check_grants(view: &View, resource: &str, added: &[Grant]) -> Result<()> {
    let ancestry = callers::ancestry(view, resource)?;
    let project = ancestry.project.clone().map(|(id, number)| Project { id, number });
    for grant in added {
        check_form(grant)?;
        check_custom_role(view, &ancestry, grant.role)?;
        if let Some(email) = account(grant.member)
            && !iam::may_exist(view, &email, project.as_ref().map(|project| project.id.as_str()))?
        {
            return Err(Refusal::invalid(format!("Service account {email} does not exist.")));
        }
        if let Some(project) = &project {
            check_pool(view, project, grant.member)?;
            check_domain(view, project, resource, grant.member)?;
        }
    }
    let expressions = added.iter().filter_map(|grant| grant.condition["expression"].as_str());
    expressions.collect::<BTreeSet<_>>().into_iter().try_for_each(check_expression)
}

pub fn check_expression(expression: &str) -> Result<()> {
    check_syntax(expression)
        .map_err(|why| Refusal::invalid(format!("Condition expression compilation failed. {why}")))
}

/// An organisation stands for a real one whose roles the cloud has never been told, so its absent
/// roles are refused only in its own policy.
fn check_custom_role(view: &View, ancestry: &Ancestry, role: &str) -> Result<()> {
    let Some(name) = roles::custom_name(role) else { return Ok(()) };
    let owner = role.split_once("/roles/").unwrap_or_default().0;
    let is_of_project = owner.starts_with("projects/");
    let is_own = is_of_project || ancestry.names.first().is_some_and(|n| n.ends_with(owner));
    let is_gone = view.find(&name)?.map_or(is_own, |found| found.body["deleted"] == true);
    if ancestry.is_complete && (is_gone || is_of_project && !ancestry.has(owner)) {
        let why = format!("Role ({role}) does not exist in the resource's hierarchy.");
        return Err(Refusal::invalid(why));
    }
    Ok(())
}

/// As with accounts, only a pool of the policy's own project is known not to exist.
fn check_pool(view: &View, project: &Project, member: &str) -> Result<()> {
    // It is not known when Google makes a fleet's older pool.
    let Some(pool) = pool_of(member).filter(|pool| !pool.id.ends_with(".hub.id.goog")) else {
        return Ok(());
    };
    let pools = format!("projects/{}/locations/global/workloadIdentityPools", pool.project);
    let name = iam::API.full_name(&format!("{pools}/{}", pool.id));
    let exists = view.find(&crate::services::by_project_id(view, &name)?)?.is_some();
    if !exists && [&project.id, &project.number].iter().any(|own| *own == pool.project) {
        return Err(Refusal::invalid(format!(
            "Identity Pool does not exist ({}). Please check that you specified a valid resource \
             name as returned in the `name` attribute in the configuration API.",
            pool.id
        )));
    }
    Ok(())
}

/// Who belongs to which customer is unknown, except that the public belongs to none.
fn check_domain(view: &View, project: &Project, resource: &str, member: &str) -> Result<()> {
    if !PUBLIC.contains(&member)
        || org_policy::allows(view, project, "iam.allowedPolicyMemberDomains", member)?
    {
        return Ok(());
    }
    let why = "One or more users named in the policy do not belong to a permitted customer.";
    let is_storage = resource.starts_with("//storage.");
    Err(if is_storage { Refusal::condition_not_met(why) } else { Refusal::precondition(why) })
}

fn check_form(grant: &Grant) -> Result<()> {
    let Grant { role, member, condition } = *grant;
    let refuse = |why: String| Err(Refusal::invalid(why));
    if !is_role(role) {
        return refuse(format!(
            "The role name must be in the form \"roles/{{role}}\", \
             \"organizations/{{organization_id}}/roles/{{role}}\", or \
             \"projects/{{project_id}}/roles/{{role}}\", not \"{role}\"."
        ));
    }
    let is_public = PUBLIC.contains(&member);
    if !is_public && !is_principal(member) {
        return refuse(format!(
            "The member {member} is of an unknown type or malformed. \
             Please set a valid type prefix for the member."
        ));
    }
    if !condition.is_null() && (is_public || BASIC_ROLES.contains(&role)) {
        let what = if is_public { member } else { role };
        return refuse(format!("Conditions can't be set on a binding of {what}."));
    }
    Ok(())
}

/// The email of the service account that a member names.
pub(super) fn account(member: &str) -> Option<String> {
    member.strip_prefix("serviceAccount:").filter(|id| is_email(id)).map(str::to_ascii_lowercase)
}

fn is_role(role: &str) -> bool {
    let id = match role.split('/').collect::<Vec<_>>()[..] {
        ["roles", id] => id,
        ["projects", project, "roles", id] if !project.is_empty() => id,
        ["organizations", organization, "roles", id] if is_number(organization) => id,
        _ => return false,
    };
    !id.is_empty()
        && !id.contains("_withcond_")
        && id.bytes().all(|b| b.is_ascii_alphanumeric() || b"._-".contains(&b))
}

fn is_principal(member: &str) -> bool {
    let Some((prefix, id)) = member.split_once(':') else { return false };
    match prefix {
        "user" | "group" => is_email(id),
        "serviceAccount" => is_email(id) || is_kubernetes_account(id),
        "domain" => is_domain(id),
        "principal" | "principalSet" => (id.strip_prefix("//").and_then(|id| id.split_once('/')))
            .is_some_and(|(host, path)| !host.is_empty() && !path.is_empty()),
        "projectOwner" | "projectEditor" | "projectViewer" => !id.is_empty(),
        "deleted" => {
            let was = id.split_once("?uid=").map_or(id, |(was, _)| was);
            !was.starts_with("deleted:") && is_principal(was)
        }
        _ => false,
    }
}

/// `PROJECT.svc.id.goog[NAMESPACE/NAME]`, or the same in a fleet's pool.
fn is_kubernetes_account(id: &str) -> bool {
    let parts = || {
        let (pool, account) = id.strip_suffix(']')?.split_once(".id.goog[")?;
        let (namespace, name) = account.split_once('/')?;
        Some([pool, namespace, name])
    };
    parts().is_some_and(|parts| parts.iter().all(|part| !part.is_empty() && !part.contains('/')))
}

pub fn is_email(address: &str) -> bool {
    address.split_once('@').is_some_and(|(user, domain)| {
        let is_plain = |c: char| c.is_ascii_graphic() && !"\"(),:;<>[\\]".contains(c);
        !user.is_empty() && user.chars().all(is_plain) && is_domain(domain)
    })
}

fn is_domain(domain: &str) -> bool {
    let is_label = |l: &str| !l.is_empty() && l.chars().all(|c| c.is_alphanumeric() || c == '-');
    domain.contains('.') && domain.split('.').all(is_label)
}
