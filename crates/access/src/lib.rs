//! Who may do what in Google Cloud, and who reaches what: pure functions over its API objects.
//!
//! [`decide`] answers a [`Request`] from what a [`World`] holds. What is not modelled gives
//! [`Verdict::Unknown`], never a guess.

mod allow;
mod ancestry;
mod answer;
mod condition;
mod deny;
mod estate;
mod levels;
pub mod network;
mod perimeter;
mod principal;
mod request;
pub mod roles;
mod scopes;
mod target;
#[cfg(test)]
mod tests;
mod world;

pub use allow::{Grant, grants, is_never_public};
pub use ancestry::Ancestry;
pub use answer::{Answer, Step, Verdict};
pub use condition::check_syntax;
pub use deny::deny_policies_of;
pub use estate::Estate;
pub use perimeter::{Enforcement, perimeter_element, perimeters};
pub use principal::{Pool, pool_of};
pub use request::{Request, service_of};
pub use scopes::scopes_allow;
pub use world::{Object, World};

/// Whether the perimeters and IAM both let a request through.
pub fn decide(world: &dyn World, request: &Request) -> Answer {
    perimeters(world, request, Enforcement::Enforced).and(iam(world, request))
}

/// Whether an allow policy grants the permission and no deny policy takes it away.
pub fn iam(world: &dyn World, request: &Request) -> Answer {
    let target = target::Target::new(world, request);
    deny::spares(&target).and(allow::allows(&target))
}

/// Whether a condition that looks only at tags holds for a resource. An absent one does.
pub fn tags_satisfy(world: &dyn World, resource: &str, condition: &serde_json::Value) -> Verdict {
    condition::holds(
        &target::Target::new(world, &Request::new("allUsers", "", resource)),
        condition,
    )
}
