//! Compute Engine.

pub mod balancing;
mod firewall;
mod generated_name;
mod network;
mod subnetwork;

pub use firewall::firewall;
pub use network::network;
pub use subnetwork::subnetwork;

use crate::names::Pattern;
use crate::operation::{Api, compute_operation};
use crate::runtime::{Field, check, field};

static COMPUTE: Api =
    Api { base: "https://compute.googleapis.com/compute/v1/", wait: compute_operation };

const NETWORK: Pattern = Pattern("projects/{project}/global/networks/{name}");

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
