//! The types whose behaviour is built in, by Google service.

mod compute;
mod resource_manager;
mod secret_manager;
mod service_account;

use terrane_address::Mode;

use crate::iam::{self, Parent};
use crate::runtime::Declaration;

pub fn declaration(mode: Mode, type_name: &str) -> Option<Declaration> {
    let name = type_name.strip_prefix("google_")?;
    Some(match (mode, name) {
        (Mode::Managed, "compute_firewall") => compute::firewall(),
        (Mode::Managed, "compute_network") => compute::network(),
        (Mode::Managed, "compute_subnetwork") => compute::subnetwork(),
        (Mode::Managed, "secret_manager_secret") => secret_manager::secret(),
        (Mode::Managed, "secret_manager_secret_version") => secret_manager::version(),
        (Mode::Managed, "service_account") => service_account::account(),
        (Mode::Data, "client_config") => resource_manager::client_config(),
        (Mode::Data, "iam_policy") => iam::document(),
        (Mode::Data, "project") => resource_manager::project_data(),
        (Mode::Data, "secret_manager_secret_version") => secret_manager::version_data(),
        (Mode::Data, "service_account") => service_account::account_data(),
        _ => {
            let (parent, form) = name.rsplit_once("_iam_")?;
            iam::declaration(iam_parent(parent)?, mode, form)?
        }
    })
}

/// Each of these has the `_iam_member`, `_iam_binding` and `_iam_policy` types.
fn iam_parent(name: &str) -> Option<&'static Parent> {
    Some(match name {
        "project" => &resource_manager::PROJECT_POLICY,
        "secret_manager_secret" => &secret_manager::SECRET_POLICY,
        "service_account" => &service_account::ACCOUNT_POLICY,
        _ => return None,
    })
}
