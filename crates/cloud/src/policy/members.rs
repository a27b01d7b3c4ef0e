//! Which grants a policy may gain.

use super::Grant;
use crate::kind::{is_number, relative};
use crate::refusal::{Refusal, Result};
use crate::services::iam;
use crate::store::View;

const BASIC_ROLES: [&str; 3] = ["roles/owner", "roles/editor", "roles/viewer"];

pub(super) fn check_grant(view: &View, resource: &str, grant: &Grant) -> Result<()> {
    let Grant { role, member, condition } = *grant;
    let refuse = |why: String| Err(Refusal::invalid(why));
    if !is_role(role) {
        return refuse(format!(
            "The role name must be in the form \"roles/{{role}}\", \
             \"organizations/{{organization_id}}/roles/{{role}}\", or \
             \"projects/{{project_id}}/roles/{{role}}\", not \"{role}\"."
        ));
    }
    let is_public = matches!(member, "allUsers" | "allAuthenticatedUsers");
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
    let project = relative(resource).strip_prefix("projects/").and_then(|p| p.split('/').next());
    if let Some(email) = account(member)
        && !iam::may_exist(view, &email, project)?
    {
        return refuse(format!("Service account {email} does not exist."));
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
