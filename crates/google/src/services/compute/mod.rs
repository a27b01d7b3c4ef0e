//! Compute Engine.

pub mod address;
pub mod attachment;
pub mod balancing;
mod firewall;
pub mod firewall_policy;
mod generated_name;
pub mod machines;
pub mod nat;
mod network;
pub mod peering;
pub mod places;
pub mod project;
pub mod route;
pub mod router;
mod subnetwork;
pub mod vpn;

pub use firewall::firewall;
pub use generated_name::unique_name;
pub use network::{network, network_data};
pub use subnetwork::SUBNETWORK;
pub use subnetwork::{SUBNETWORK_POLICY, subnetwork, subnetwork_data, subnetworks_data};

use crate::names::Pattern;
use crate::operation::{Api, compute_operation};
use crate::runtime::{Field, check, field};

pub static COMPUTE: Api =
    Api { base: "https://compute.googleapis.com/compute/v1/", wait: compute_operation };

pub const NETWORK: Pattern = Pattern("projects/{project}/global/networks/{name}");

fn name() -> Field {
    field("name").replaces().check(check::name(1..=63))
}

/// Resource Manager tags, which are bound at creation and never shown again.
fn params() -> Field {
    field("params").input().replaces()
}

/// The same range, however its address is spelt and whatever its host bits are.
fn network_address(range: &str) -> String {
    range
        .parse::<ipnet::IpNet>()
        .map_or_else(|_| range.to_owned(), |range| range.trunc().to_string())
}
