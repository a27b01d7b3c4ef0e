//! What a named caller may do: IAM, and VPC Service Controls. Only a definite no is refused.

use std::cell::Cell;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use terrane_access::{Ancestry, Answer, Enforcement, Object, Request, Verdict, World, service_of};

use crate::names::relative;
use crate::refusal::{Refusal, Result};
use crate::services::{self, iam};
use crate::store::{self, Record, StoreError, View};

/// Refuses a named caller who lacks `permission` on the object with the full name `resource`,
/// which need not exist, or whom a perimeter keeps from it.
pub fn require(view: &View, permission: &str, resource: &str) -> Result<()> {
    view.caller().map_or(Ok(()), |caller| enforce(view, Request::new(caller, permission, resource)))
}

/// The same for a write to a policy, since a grant may be limited to changing some roles.
pub fn require_to_change(
    view: &View,
    permission: &str,
    resource: &str,
    roles: &[&str],
) -> Result<()> {
    let Some(caller) = view.caller() else { return Ok(()) };
    let request = Request::new(caller, permission, resource);
    enforce(view, Request { changed_roles: Some(roles), ..request })
}

/// Refuses a named caller who may not attach the service account `email` to a resource.
pub fn require_act_as(view: &View, email: &str) -> Result<()> {
    let Some(caller) = view.caller() else { return Ok(()) };
    if may(view, caller, "iam.serviceAccounts.actAs", &iam::account_alias(email))? {
        return Ok(());
    }
    Err(Refusal::invalid(format!(
        "The user does not have access to service account '{email}'.  User: '{}'.  Ask a project \
         owner to grant you the iam.serviceAccountUser role on the service account",
        email_of(caller)
    )))
}

/// Whether `member` is not known to lack `permission` on `resource`. It binds any caller.
pub fn may(view: &View, member: &str, permission: &str, resource: &str) -> Result<bool> {
    passes(view, Request::new(member, permission, resource), terrane_access::iam)
}

/// The resources whose policies bind `resource`.
pub fn ancestry(view: &View, resource: &str) -> Result<Ancestry> {
    Stored::ask(view, |world| Ancestry::of(world, resource))
}

/// Whether a condition that looks only at tags holds for `resource`.
pub fn tags_satisfy(view: &View, resource: &str, condition: &Value) -> Result<Verdict> {
    Stored::ask(view, |world| terrane_access::tags_satisfy(world, resource, condition))
}

fn enforce(view: &View, request: Request) -> Result<()> {
    if !passes(view, request, |w, r| terrane_access::perimeters(w, r, Enforcement::Enforced))? {
        return Err(outside_perimeter(view, &request)?);
    }
    if !passes(view, request, terrane_access::iam)? {
        return Err(denied(&request));
    }
    Ok(())
}

/// Records what decided as facts that the request relied on.
fn passes(
    view: &View,
    request: Request,
    judge: fn(&dyn World, &Request) -> Answer,
) -> Result<bool> {
    let request = Request { time: Some(view.now()), ..request };
    let answer = Stored::ask(view, |world| judge(world, &request))?;
    for step in answer.steps.iter().filter(|step| step.verdict != Verdict::Unknown) {
        match (&step.object, &step.element) {
            (Some(object), Some(element)) => drop(view.has_element(object, element)?),
            (Some(object), None) => drop(view.find(object)?),
            (None, _) => {}
        }
    }
    Ok(answer.verdict() != Verdict::No)
}

fn email_of(member: &str) -> &str {
    member.split_once(':').map_or(member, |(_, email)| email)
}

fn denied(request: &Request) -> Refusal {
    let (permission, name) = (request.permission, relative(request.resource));
    let usual =
        format!("Permission '{permission}' denied on resource '{name}' (or it may not exist).");
    match permission.split('.').next() {
        Some("compute") => {
            Refusal::forbidden(format!("Required '{permission}' permission for '{name}'"))
        }
        Some("container") => {
            Refusal::forbidden(format!("Required \"{permission}\" permission(s) for \"{name}\"."))
        }
        Some("storage") => Refusal::forbidden(format!(
            "{} does not have {permission} access to the Google Cloud Storage resource. {usual}",
            email_of(request.member)
        )),
        _ => Refusal::forbidden(usual).detail(
            "ErrorInfo",
            json!({
                "reason": "IAM_PERMISSION_DENIED",
                "domain": service_of(permission),
                "metadata": {"permission": permission},
            }),
        ),
    }
}

fn outside_perimeter(view: &View, request: &Request) -> Result<Refusal> {
    let uid = BASE64.encode(Sha256::digest(view.next_id().to_be_bytes()));
    let refusal = Refusal::forbidden(format!(
        "Request is prohibited by organization's policy. vpcServiceControlsUniqueIdentifier: {uid}"
    ))
    .reason("vpcServiceControls");
    let service = service_of(request.permission);
    if service == services::storage::API.host {
        return Ok(refusal);
    }
    let (project, _) = ancestry(view, request.resource)?.project.unwrap_or_default();
    let violations = json!({"violations": [{"type": "VPC_SERVICE_CONTROLS", "description": uid}]});
    let info = json!({
        "reason": "SECURITY_POLICY_VIOLATED",
        "domain": "googleapis.com",
        "metadata": {"service": service, "uid": uid, "consumer": format!("projects/{project}")},
    });
    Ok(refusal.detail("PreconditionFailure", violations).detail("ErrorInfo", info))
}

/// The store as a world. A world cannot fail, so a failure is kept until the question is answered.
struct Stored<'a> {
    view: &'a View<'a>,
    failure: Cell<Option<StoreError>>,
}

impl<'a> Stored<'a> {
    fn ask<T>(view: &'a View<'a>, question: impl FnOnce(&dyn World) -> T) -> Result<T> {
        let world = Self { view, failure: Cell::new(None) };
        let answer = question(&world);
        world.failure.take().map_or(Ok(answer), |failure| Err(failure.into()))
    }

    fn objects(&self, read: store::Result<impl IntoIterator<Item = Record>>) -> Vec<Object> {
        let records = read.map_err(|failure| self.failure.set(Some(failure))).into_iter().flatten();
        records.map(|Record { name, body, .. }| Object { name, body }).collect()
    }
}

impl World for Stored<'_> {
    fn object(&self, name: &str) -> Option<Object> {
        self.objects(self.view.peek(name)).pop()
    }

    fn members(&self, collection: &str) -> Vec<Object> {
        self.objects(self.view.members(collection))
    }

    fn tag_bindings(&self, resource: &str) -> Vec<Object> {
        let kind = services::resource_manager::API.host.to_owned() + "/TagBinding";
        self.objects(self.view.referring(resource, &kind))
    }
}
