//! The APIs that the cloud serves.

mod access_context;
pub mod agents;
mod artifact_registry;
mod billing;
pub mod compute;
pub mod container;
mod deny_policies;
mod dns;
mod fleets;
pub mod iam;
mod iap;
pub mod kms;
mod kubernetes;
pub mod locations;
pub mod org_policy;
pub mod pubsub;
pub mod resource_manager;
mod secret_manager;
pub mod service_networking;
pub mod service_usage;
mod sql;
pub mod storage;

use http::{Request, Response};

use crate::call::Project;
use crate::kind::{Api, Kind};
use crate::names::{is_number, relative};
use crate::refusal::Result;
use crate::router;
use crate::store::{Tx, View};

pub use locations::check_locations;
use resource_manager::named;
pub use secret_manager::add_placeholder_version;

pub static APIS: &[&Api] = &[
    &access_context::API,
    &artifact_registry::API,
    &billing::API,
    &compute::API,
    &container::API,
    &dns::API,
    &fleets::API,
    &iam::API,
    &deny_policies::API,
    &iap::API,
    &iam::credentials::API,
    &iam::credentials::OPENID,
    &kms::API,
    &org_policy::API,
    &pubsub::API,
    &resource_manager::API,
    &secret_manager::API,
    &service_networking::API,
    &service_usage::API,
    &sql::API,
    &storage::API,
];

pub fn kind_named(full_name: &str) -> Option<&'static Kind> {
    let (host, name) = full_name.split_once('/')?;
    let mut kinds = APIS.iter().filter(|api| api.host == host).flat_map(|api| api.kinds);
    kinds.find(|kind| kind.name == name).copied()
}

/// Answers a request that does not fit the declared methods, if an API takes it.
pub fn transfer(tx: &Tx, request: &Request<Vec<u8>>) -> Option<Result<Response<Vec<u8>>>> {
    kubernetes::answer(tx, request).or_else(|| (router::api(request.uri())?.transfer)(tx, request))
}

/// The full name of a project.
pub fn project_name(id: &str) -> String {
    resource_manager::API.full_name(&format!("projects/{id}"))
}

/// The project with this id or number, if the cloud knows it.
pub fn project(view: &View, named: &str) -> Result<Option<Project>> {
    Ok(view.peek(&project_name(named))?.map(|record| resource_manager::as_project(&record)))
}

/// The project in which the object with this full name lies, if its name says.
pub fn project_around(view: &View, name: &str) -> Result<Option<Project>> {
    let named = relative(name).strip_prefix("projects/").and_then(|rest| rest.split('/').next());
    Ok(named.map(|named| project(view, named)).transpose()?.flatten())
}

/// A full name with the id of its project in place of a number, which is how objects are stored.
pub fn by_project_id(view: &View, name: &str) -> Result<String> {
    let number = relative(name).split('/').nth(1).filter(|named| is_number(named));
    Ok(match number.map(|_| project_around(view, name)).transpose()?.flatten() {
        Some(Project { id, number }) => {
            name.replacen(&format!("/projects/{number}"), &format!("/projects/{id}"), 1)
        }
        None => name.to_owned(),
    })
}

/// Refuses to read an unknown project, or its billing info, where that brings none into being.
pub fn check_look_up(view: &View, api: &Api, segments: &[String]) -> Result<()> {
    let describes_projects = [resource_manager::API.host, billing::API.host].contains(&api.host);
    match segments {
        [collection, id] if collection == "projects" && describes_projects => {
            named::check_look_up(view, id)
        }
        _ => Ok(()),
    }
}

/// Makes sure that the container with which a URL starts exists, and gives it if it is a project.
pub fn spring(tx: &Tx, collection: &str, id: &str) -> Result<Option<Project>> {
    match collection {
        "projects" => return named::spring_project(tx, id).map(Some),
        "folders" => named::spring_folder(tx, id)?,
        "organizations" => named::spring_organization(tx, id)?,
        "billingAccounts" => billing::spring_account(tx, id)?,
        _ => {}
    }
    Ok(None)
}
