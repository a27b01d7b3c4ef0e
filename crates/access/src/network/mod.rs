//! Who reaches what. A packet is traced for a whole set of IPv4 addresses at once.
//!
//! `topology` indexes an estate. `firewall`, `routes` and `dns` each judge one hurdle, and `trace`,
//! `services` and `balancers` put those in order for each pair of ends.

mod addresses;
mod balancers;
mod dns;
mod firewall;
mod routes;
mod rules;
mod services;
mod topology;
mod trace;

pub use addresses::Addresses;
pub use rules::{Action, Rule};
pub use topology::{Interface, Network, Topology, manager_of};
pub use trace::{End, Side, Trace};

pub const IAP_RANGE: &str = "35.235.240.0/20";
pub const PROBE_RANGE: &str = "35.191.0.0/16";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Port {
    pub number: u16,
    pub udp: bool,
}

impl Port {
    pub const fn tcp(number: u16) -> Self {
        Self { number, udp: false }
    }

    fn protocol(self) -> &'static str {
        if self.udp { "udp" } else { "tcp" }
    }
}

impl std::fmt::Display for Port {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.protocol(), self.number)
    }
}

/// How one hurdle treats some of the addresses at the far end.
struct Portion {
    addresses: Addresses,
    step: crate::Step,
}
