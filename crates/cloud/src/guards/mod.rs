//! The refusals that cut across services. None binds the cloud's own work or a load.

pub mod apis;
pub mod callers;
pub mod keys;
pub mod org_policy;
pub mod topics;
