//! Evaluates once what is the same for every instance of a block, such as the splat in
//! `element(a[*].id, count.index)`. Otherwise N instances would cost N passes over `a`.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use terrane_hcl::Expr;
use terrane_value::Value;

use super::Evaluator;
use crate::Scope;

/// Results by expression, for evaluations whose scopes differ only in what [`Scope::varies`] names.
/// `None` marks an expression that cannot be shared.
#[derive(Default)]
pub struct Shared(Mutex<HashMap<usize, (Expr, Option<Value>)>>);

impl Evaluator<'_> {
    pub(super) fn shared(&mut self, expr: &Expr, work: impl FnOnce(&mut Self) -> Value) -> Value {
        let scope = self.scope.filter(|_| self.bindings.is_empty());
        let Some((scope, shared)) = scope.and_then(|scope| Some((scope, scope.shared()?))) else {
            return work(self);
        };
        // The entry holds the expression, so that no other can come to have its address.
        let key = std::ptr::from_ref(&**expr).addr();
        let results = || shared.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = results().get(&key).map(|(_, result)| result.clone());
        if let Some(known) = known {
            return known.unwrap_or_else(|| work(self));
        }
        let failures = self.failures.len();
        let value = work(self);
        let shareable =
            self.failures.len() == failures && self.fatal.is_empty() && is_steady(expr, scope);
        results().insert(key, (expr.clone(), shareable.then(|| value.clone())));
        value
    }
}

fn is_steady(expr: &Expr, scope: &dyn Scope) -> bool {
    let mut steady = true;
    expr.visit_traversals(&mut |traversal| steady &= !scope.varies(traversal));
    // Files may change between instances, and templates may call anything.
    expr.visit_calls(&mut |call| {
        let name = call.name.trim_start_matches("core::");
        let unsteady = ["uuid", "timestamp", "bcrypt", "file", "template"];
        steady &= !unsteady.iter().any(|prefix| name.starts_with(prefix));
    });
    steady
}
