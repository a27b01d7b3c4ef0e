//! Shared VPC: a host project lends its networks to the service projects attached to it.

use http::Method as Verb;
use serde_json::{Value, json};

use super::projects::{self, PROJECT};
use super::subnetworks::SUBNETWORK;
use super::{API, kind};
use crate::call::{Call, Project};
use crate::fields::text;
use crate::kind::{Change, Kind, Method};
use crate::names::{last_segment, relative};
use crate::refusal::{Refusal, Result};
use crate::schema::Type::Known;
use crate::schema::{Field, field};
use crate::services::locations::REGIONS;
use crate::services::resource_manager::named;
use crate::store::{Index, Tx, View};
use crate::{resource, services};

/// The attachment of a service project. It lies in the host, and is changed by the host's methods.
pub static SERVICE_PROJECT: Kind = Kind {
    index: |name, _, index| index.aliases.push(attachment_of(last_segment(name))),
    ..kind("XpnResourceId", "projects/*/xpnResources")
};

pub const ENABLE_HOST: Method = Method::object(Verb::POST, "/enableXpnHost", enable_host)
    .needs("compute.organizations.enableXpnHost");
pub const DISABLE_HOST: Method = Method::object(Verb::POST, "/disableXpnHost", disable_host)
    .needs("compute.organizations.disableXpnHost");
pub const ATTACH: Method = Method::object(Verb::POST, "/enableXpnResource", attach)
    .needs("compute.organizations.enableXpnResource");
pub const DETACH: Method = Method::object(Verb::POST, "/disableXpnResource", detach)
    .needs("compute.organizations.disableXpnResource");
pub const GET_HOST: Method = Method::object(Verb::GET, "/getXpnHost", get_host).needs("get");
pub const LIST_ATTACHED: Method = Method::object(Verb::GET, "/getXpnResources", |tx, call| {
    let attached = tx.members(&attachments(&call.project.id))?;
    let resources: Value = attached.into_iter().map(|attachment| attachment.body).collect();
    Ok(json!({"kind": "compute#projectsGetXpnResources", "resources": resources}))
})
.needs("get");

const STATUS: &str = "xpnProjectStatus";
const HOST: &str = "xpnProjectStatus HOST";

pub fn index_host(project: &Value, index: &mut Index) {
    index.elements.extend((project[STATUS] == "HOST").then(|| HOST.to_owned()));
}

fn attachments(host: &str) -> String {
    format!("{}/xpnResources", projects::name(host))
}

/// The alias under which a service project finds its attachment.
fn attachment_of(service_project: &str) -> String {
    format!("{}/xpnHost", projects::name(service_project))
}

fn project_of(name: &str) -> &str {
    relative(name).split('/').nth(1).unwrap_or_default()
}

/// Refuses the use of a network or subnetwork, given by its full name, of a project that is
/// neither `project` nor its host.
pub fn require_usable(view: &View, project: &Project, network_or_subnetwork: &str) -> Result<()> {
    let host = project_of(network_or_subnetwork);
    if host == project.id || !view.is_guarded() {
        return Ok(());
    }
    let attachment = view.find(&attachment_of(&project.id))?;
    let is_usable = match attachment {
        Some(attachment) => project_of(&attachment.name) == host,
        None => stands_for_a_real_host(view, host)?,
    };
    is_usable.then_some(()).ok_or_else(|| {
        Refusal::invalid(format!(
            "Invalid value '{}'. Cross-project references for this resource are not allowed: \
             '{}' is not a Shared VPC service project of '{host}'.",
            relative(network_or_subnetwork),
            project.id
        ))
        .reason("invalid")
    })
}

/// A project that is only named, and that nothing here made a host, may be one in Google's cloud.
fn stands_for_a_real_host(view: &View, id: &str) -> Result<bool> {
    let is_created = view.peek(&services::project_name(id))?.is_some_and(|p| named::is_created(&p));
    let is_host = view.peek(&projects::name(id))?.is_some_and(|p| p.body[STATUS] == "HOST");
    Ok(!is_created && !is_host)
}

fn misuse(why: String) -> Refusal {
    Refusal::invalid(format!("Invalid resource usage: '{why}'.")).reason("invalidResourceUsage")
}

fn set_status(tx: &Tx, call: &Call, status: &str) -> Result<Value> {
    resource::change(tx, call, |project| {
        project[STATUS] = status.into();
        Ok(())
    })
}

fn enable_host(tx: &Tx, call: &Call) -> Result<Value> {
    if tx.peek(&attachment_of(&call.id))?.is_some() {
        return Err(misuse(format!("{} is a service project, and cannot be a host", call.id)));
    }
    set_status(tx, call, "HOST")
}

fn disable_host(tx: &Tx, call: &Call) -> Result<Value> {
    if let Some(attached) = tx.newest(&attachments(&call.id))? {
        let service = last_segment(&attached);
        return Err(misuse(format!("The host still has the service project {service} attached")));
    }
    set_status(tx, call, "UNSPECIFIED_XPN_PROJECT_STATUS")
}

/// The id of the service project that a request names.
fn named_project(tx: &Tx, call: &Call) -> Result<String> {
    static FIELDS: &[Field] =
        &[field("xpnResource", Known).required(), field("xpnResource.id", Known).required()];
    let request = call.read(tx, "ProjectsEnableXpnResourceRequest", FIELDS)?;
    let given = last_segment(text(&request["xpnResource"]["id"]));
    Ok(tx.by_itself(|tx| named::spring_project(tx, given))?.id)
}

fn attach(tx: &Tx, call: &Call) -> Result<Value> {
    let (host, service) = (&call.id, named_project(tx, call)?);
    let name = format!("{}/{service}", attachments(host));
    if !tx.has_element(&call.name(), HOST)? && tx.is_guarded() && !stands_for_a_real_host(tx, host)?
    {
        return Err(misuse(format!("{host} is not a shared VPC host project")));
    }
    let is_host = tx.peek(&projects::name(&service))?.is_some_and(|p| p.body[STATUS] == "HOST");
    if is_host || service == *host {
        return Err(misuse(format!("{service} is a host, and cannot be a service project")));
    }
    if let Some(other) = tx.peek(&attachment_of(&service))?.filter(|other| other.name != name) {
        let other = project_of(&other.name);
        return Err(misuse(format!("{service} is already attached to the host {other}")));
    }
    resource::put(tx, &SERVICE_PROJECT, &name, None, json!({"type": "PROJECT", "id": service}))?;
    (API.answer)(tx, call, Change::Updated, call.target(tx)?)
}

fn detach(tx: &Tx, call: &Call) -> Result<Value> {
    let (host, service) = (&call.id, named_project(tx, call)?);
    let name = format!("{}/{service}", attachments(host));
    if tx.find(&name)?.is_none() {
        return Err(misuse(format!("{service} is not attached to the host {host}")));
    }
    for region in REGIONS {
        let collection = format!("{}/regions/{}/subnetworks", call.name(), region.name);
        for subnetwork in tx.members(&collection)? {
            let users = tx.referrers(&subnetwork.name)?;
            let is_user = |user: &&String| {
                project_of(user) == service && !user.contains("/instanceTemplates/")
            };
            if let Some(user) = users.iter().find(is_user) {
                let (name, user) = (relative(&subnetwork.name), relative(user));
                return Err((SUBNETWORK.in_use)(&SUBNETWORK, name, user));
            }
        }
    }
    tx.delete(&name)?;
    (API.answer)(tx, call, Change::Updated, call.target(tx)?)
}

fn get_host(tx: &Tx, call: &Call) -> Result<Value> {
    let attachment = tx.find(&attachment_of(&call.id))?;
    let host = attachment.map(|found| tx.peek(&projects::name(project_of(&found.name))));
    match host.transpose()?.flatten() {
        Some(host) => Ok(PROJECT.show(tx, host)?),
        None => Ok(json!({"kind": "compute#project"})),
    }
}
