//! An embedded Google Cloud: the control plane of Google's REST APIs over one SQLite store.
//!
//! The crate owns what exists in the cloud, what the cloud refuses, and which request each fact
//! came from. It never sees a configuration, a state file or a socket: requests and responses are
//! values, and an origin is opaque text.
//!
//! A request passes through `router`, which finds a method of a declared `kind`. The standard
//! methods in `resource`, `listing` and `policy` serve every kind; `services` holds the
//! declarations, with each kind's defaults and rules; `store` is the only code that speaks SQL.

mod aggregated;
mod assumptions;
mod call;
mod caller;
mod cloud;
mod draft;
mod fields;
mod filter;
mod formats;
mod guards;
mod kind;
mod labels;
mod links;
mod listing;
mod long_running;
mod names;
mod options;
mod policy;
mod provenance;
mod refusal;
mod resource;
mod router;
mod schema;
mod services;
mod store;
mod table;
#[cfg(test)]
mod tests;
mod update;

pub use assumptions::ASSUMED;
pub use caller::token_for;
pub use cloud::{Cloud, ORIGIN_HEADER};
pub use options::Options;
pub use provenance::{Fact, Object};
pub use services::container::ServerIdentity;
pub use store::StoreError;
