//! The vocabulary of declarations, and the one runtime that validates, plans and applies them.

pub mod check;
mod compare;
mod conventions;
mod declaration;
mod field;
mod part;
mod placeholder;
mod plan;
mod rest;
mod step;
mod stored;
mod validate;
pub mod wire;

pub use compare::same_link;
pub use conventions::{provider_deletion_policy, provider_location};
pub use declaration::{Context, Declaration, Incomplete, Lifecycle, apply};
pub use field::{Field, field, link};
pub use part::{Edit, Part};
pub use plan::{Draft, plan};
pub use rest::{Rest, may_delete, with_deletion_policy};
pub use step::Step;
pub use stored::upgrade;
pub use validate::validate;
