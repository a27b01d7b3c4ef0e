//! IAM apart from policies: keys, default accounts, roles and workload identity pools.

pub mod default_accounts;
pub mod keys;
pub mod pools;
pub mod roles;
