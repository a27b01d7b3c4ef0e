//! What an expression can learn about its surroundings.

use std::sync::Arc;
use std::time::SystemTime;

use terrane_hcl::{Diagnostic, Traversal};
use terrane_value::Value;

use crate::{ProviderFunction, Shared};

pub trait Scope {
    /// The object that a reference names, and how many steps after the root name it: 1 for
    /// `var.x`, 2 for `data.a.b`. The evaluator applies the remaining steps.
    ///
    /// An error here fails the expression even inside `try` or a branch that is not taken.
    fn resolve(&self, traversal: &Traversal) -> Result<(Value, usize), Diagnostic>;

    fn clock(&self) -> Clock;

    /// Where this scope and its siblings keep the results that they have in common.
    fn shared(&self) -> Option<&Shared> {
        None
    }

    /// Whether a reference may mean something else to a sibling.
    fn varies(&self, _traversal: &Traversal) -> bool {
        true
    }

    /// The function to call for `provider::PROVIDER::FUNCTION(...)`.
    fn call_provider(&self, _provider: &str, _function: &str) -> Option<Arc<ProviderFunction>> {
        None
    }
}

/// The phase of a run, with the time at which its plan was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    Validate,
    Plan(SystemTime),
    Apply(SystemTime),
}

impl Clock {
    pub fn plan_time(self) -> Option<SystemTime> {
        match self {
            Clock::Validate => None,
            Clock::Plan(time) | Clock::Apply(time) => Some(time),
        }
    }
}
