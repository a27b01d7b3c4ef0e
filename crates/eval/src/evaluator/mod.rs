//! The walk over an expression.
//!
//! As in HCL, a failed expression records its error and yields an unknown, and the walk goes on.
//! That stand-in matters: a branch that is not taken still lends its type to a conditional.

mod calls;
mod conditional;
mod constructors;
mod iteration;
mod operators;
mod sharing;
mod splat;
mod template;

use std::collections::HashMap;
use std::sync::Arc;

use terrane_hcl::{Diagnostics, Expr, ExprKind, JsonString, Span, Traversal};
use terrane_value::{Marks, Type, Value, convert};

pub use sharing::Shared;

use crate::Scope;
use crate::access::{self, Fault};
use crate::describe::describe;

/// A loop can raise one error for each element. The rest would add nothing.
const MAX_ERRORS_PER_PLACE: usize = 10;

pub fn evaluate(expr: &Expr, scope: &dyn Scope) -> Result<Value, Diagnostics> {
    Evaluator::new(Some(scope)).run(expr)
}

/// Allows no references and no function calls, and takes JSON strings literally.
pub fn evaluate_constant(expr: &Expr) -> Result<Value, Diagnostics> {
    Evaluator::new(None).run(expr)
}

/// Like [`evaluate`], for the text of `templatefile` or `templatestring`, which cannot nest.
pub(crate) fn evaluate_template(expr: &Expr, scope: &dyn Scope) -> Result<Value, Diagnostics> {
    Evaluator { in_template: true, ..Evaluator::new(Some(scope)) }.run(expr)
}

/// A variable of a `for`.
#[derive(Clone)]
pub(crate) struct Binding {
    pub name: Arc<str>,
    pub value: Value,
    /// The marks of the collection. They go on the loop's result and not on its variables, which
    /// must stay out of messages all the same.
    pub inherited: Marks,
}

/// An error, with what it takes to describe the values involved should it reach the user.
struct Failure {
    fault: Fault,
    subject: Span,
    expr: Expr,
    bindings: Vec<Binding>,
}

struct Evaluator<'a> {
    scope: Option<&'a dyn Scope>,
    in_template: bool,
    /// Innermost last.
    bindings: Vec<Binding>,
    failures: Vec<Failure>,
    /// Errors that nothing discards, because Terraform finds them before it evaluates.
    fatal: Diagnostics,
}

impl<'a> Evaluator<'a> {
    fn new(scope: Option<&'a dyn Scope>) -> Self {
        let (bindings, failures, fatal) = Default::default();
        Evaluator { scope, in_template: false, bindings, failures, fatal }
    }

    fn run(mut self, expr: &Expr) -> Result<Value, Diagnostics> {
        let value = self.value(expr);
        if !self.fatal.is_empty() {
            return Err(self.fatal);
        }
        if self.failures.is_empty() {
            return Ok(value);
        }
        let mut counts = HashMap::<Span, usize>::new();
        let mut diagnostics = Diagnostics::new();
        for Failure { fault, subject, expr, bindings } in self.failures {
            let count = counts.entry(subject).or_default();
            *count += 1;
            if *count <= MAX_ERRORS_PER_PLACE {
                let mut diagnostic = fault.explain().at(subject).within(expr.span.to(subject));
                diagnostic.values = describe(&expr, self.scope, &bindings);
                diagnostics.push(diagnostic);
            }
        }
        Err(diagnostics)
    }

    fn value(&mut self, expr: &Expr) -> Value {
        match &expr.kind {
            ExprKind::Null => Value::null(Type::Dynamic),
            ExprKind::Bool(value) => Value::bool(*value),
            ExprKind::Number(digits) => {
                self.settle(access::number_literal(digits), expr.span, expr)
            }
            ExprKind::String(text) => text.clone().into(),
            ExprKind::Template(parts) => self.template(parts),
            ExprKind::TemplateWrap(inner) | ExprKind::Parens(inner) => self.value(inner),
            ExprKind::Tuple(items) => self.tuple(items),
            ExprKind::Object(items) => self.object(items),
            ExprKind::Traversal(traversal) => self.reference(traversal, expr),
            ExprKind::Attr { base, name, step_span } => {
                let base = self.value(base);
                self.settle(access::by_name(&base, name), *step_span, expr)
            }
            ExprKind::Index { base, key, step_span } => {
                let (base, key) = (self.value(base), self.value(key));
                self.settle(access::by_key(&base, &key), *step_span, expr)
            }
            ExprKind::Splat(splat) => self.shared(expr, |this| this.splat(splat, expr)),
            ExprKind::Call(call) => self.shared(expr, |this| this.call(call, expr)),
            ExprKind::Unary { op, operand } => self.unary(*op, operand, expr),
            ExprKind::Binary { op, left, right } => self.binary(*op, left, right, expr),
            ExprKind::Conditional { condition, then, otherwise } => {
                self.conditional(condition, then, otherwise)
            }
            ExprKind::For(each) => self.shared(expr, |this| this.for_expression(each)),
            ExprKind::JsonString(string) => self.json_string(string),
            ExprKind::Invalid => {
                let fault = Fault::new("Invalid expression", "This expression did not parse.");
                self.fail(fault, expr.span, expr)
            }
        }
    }

    fn reference(&mut self, traversal: &Traversal, expr: &Expr) -> Value {
        let binding = self.bindings.iter().rfind(|binding| binding.name == traversal.root);
        let (mut value, used) = match (binding, self.scope) {
            (Some(binding), _) => (binding.value.clone(), 0),
            (None, Some(scope)) => match scope.resolve(traversal) {
                Ok(resolved) => resolved,
                Err(error) => return self.fail_outright(error.into()),
            },
            (None, None) => {
                let fault = Fault::new("Variables not allowed", "This value must be a constant.");
                return self.fail(fault, traversal.root_span, expr);
            }
        };
        for step in traversal.steps.iter().skip(used) {
            match access::by_step(&value, &step.kind) {
                Ok(next) => value = next,
                Err(fault) => return self.fail(fault, step.span, expr),
            }
        }
        value
    }

    fn json_string(&mut self, string: &JsonString) -> Value {
        match &string.template {
            _ if self.scope.is_none() => string.text.clone().into(),
            Ok(template) => self.value(template),
            Err(errors) => self.fail_outright(errors.clone()),
        }
    }

    /// Records an error at `subject`, to be shown with the values that `expr` refers to.
    fn fail(&mut self, mut fault: Fault, subject: Span, expr: &Expr) -> Value {
        if self.in_secret_loop() {
            fault.missing = None;
        }
        let (expr, bindings) = (expr.clone(), self.bindings.clone());
        self.failures.push(Failure { fault, subject, expr, bindings });
        Value::dynamic()
    }

    /// Records an error about the whole of `expr`.
    fn reject(&mut self, expr: &Expr, summary: &'static str, detail: impl Into<String>) -> Value {
        self.fail(Fault::new(summary, detail.into()), expr.span, expr)
    }

    fn fail_outright(&mut self, errors: Diagnostics) -> Value {
        for error in errors {
            if !self.fatal.contains(&error) {
                self.fatal.push(error);
            }
        }
        Value::dynamic()
    }

    fn settle(&mut self, result: Result<Value, Fault>, subject: Span, expr: &Expr) -> Value {
        result.unwrap_or_else(|fault| self.fail(fault, subject, expr))
    }

    /// Runs `work` and takes its errors aside, for the caller to keep or drop.
    fn aside<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Vec<Failure>) {
        let before = self.failures.len();
        let result = work(self);
        (result, self.failures.split_off(before))
    }

    fn in_secret_loop(&self) -> bool {
        self.bindings.iter().any(|binding| !binding.inherited.is_empty())
    }

    fn is_secret(&self, value: &Value) -> bool {
        !value.deep_marks().is_empty() || self.in_secret_loop()
    }

    /// The converted value, or a reason that is safe to show.
    fn convert(&self, value: &Value, ty: &Type) -> Result<Value, String> {
        convert(value, ty).map_err(|error| {
            if self.is_secret(value) {
                format!("{} is required", ty.constraint_name())
            } else {
                error.to_string()
            }
        })
    }
}
