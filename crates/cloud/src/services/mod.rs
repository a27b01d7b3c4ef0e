//! The APIs that the cloud serves.

mod billing;
mod compute;
pub mod iam;
mod locations;
mod resource_manager;
mod secret_manager;
pub mod storage;

use crate::call::Project;
use crate::kind::{Api, Kind};
use crate::refusal::Result;
use crate::store::Tx;

pub use locations::check_locations;

pub static APIS: &[&Api] = &[
    &billing::API,
    &compute::API,
    &iam::API,
    &resource_manager::API,
    &secret_manager::API,
    &storage::API,
];

pub fn kind_named(full_name: &str) -> Option<&'static Kind> {
    let (host, name) = full_name.split_once('/')?;
    let api = APIS.iter().find(|api| api.host == host)?;
    api.kinds.iter().copied().find(|kind| kind.name == name)
}

/// Makes sure that the container with which a URL starts exists, and gives it if it is a project.
pub fn spring(tx: &Tx, collection: &str, id: &str) -> Result<Option<Project>> {
    match collection {
        "projects" => return resource_manager::spring_project(tx, id).map(Some),
        "organizations" => resource_manager::spring_organization(tx, id)?,
        "billingAccounts" => billing::spring_account(tx, id)?,
        _ => {}
    }
    Ok(None)
}
