//! `condition ? then : otherwise`.

use std::cmp::Ordering;

use terrane_hcl::{Expr, Span};
use terrane_value::{Bound, Type, Value, unify};

use super::{Evaluator, Failure, Fault};

const INCONSISTENT: &str = "Inconsistent conditional result types";

/// Both branches are evaluated, for their types and marks. Only the chosen one's errors count.
pub(super) struct Branch {
    value: Value,
    failures: Vec<Failure>,
    span: Span,
}

impl Evaluator<'_> {
    pub(super) fn conditional(&mut self, condition: &Expr, then: &Expr, otherwise: &Expr) -> Value {
        let then = self.branch(then.span, |this| this.value(then));
        let otherwise = self.branch(otherwise.span, |this| this.value(otherwise));
        self.choose(condition, then, otherwise)
    }

    pub(super) fn branch(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Value) -> Branch {
        let (value, failures) = self.aside(work);
        Branch { value, failures, span }
    }

    pub(super) fn choose(&mut self, condition: &Expr, then: Branch, otherwise: Branch) -> Value {
        let (a, b) = (&then.value, &otherwise.value);
        let Some(ty) = result_type(a, b) else {
            let detail = if self.is_secret(a) || self.is_secret(b) {
                "The two results must convert to one type.".into()
            } else {
                format!(
                    "The two results must convert to one type, but {}.",
                    mismatch(a.ty(), b.ty())
                )
            };
            return self.fail(
                Fault::new(INCONSISTENT, detail),
                then.span.to(otherwise.span),
                condition,
            );
        };
        let test = self.value(condition);
        let marks = test.marks() | a.marks() | b.marks();
        if !test.is_known() {
            return either(a, b, ty).with_marks(marks);
        }
        let chosen = match self.convert(&test, &Type::Bool).map(|test| test.as_bool()) {
            Ok(Some(true)) => then,
            Ok(Some(false)) => otherwise,
            _ if test.is_null() => {
                self.reject(condition, "Null condition", "The condition is null.");
                return Value::unknown(ty);
            }
            _ => {
                let detail = "The condition must be true or false.";
                self.reject(condition, "Incorrect condition type", detail);
                return Value::unknown(ty);
            }
        };
        self.failures.extend(chosen.failures);
        let result = self.convert(&chosen.value, &ty).unwrap_or_else(|reason| {
            let detail = format!("This result does not convert to the type of both: {reason}.");
            self.fail(Fault::new(INCONSISTENT, detail), chosen.span, condition);
            Value::unknown(ty)
        });
        result.with_marks(marks)
    }
}

fn result_type(a: &Value, b: &Value) -> Option<Type> {
    let bare_null = |value: &Value| *value == Value::null(Type::Dynamic);
    match (a.ty(), b.ty()) {
        (_, ty) if bare_null(a) => Some(ty.clone()),
        (ty, _) if bare_null(b) => Some(ty.clone()),
        (Type::Dynamic, _) | (_, Type::Dynamic) => Some(Type::Dynamic),
        (a, b) if a == b => Some(a.clone()),
        (a, b) => unify(&[a.clone(), b.clone()]),
    }
}

/// An unknown with the limits that both values are within.
fn either(a: &Value, b: &Value, ty: Type) -> Value {
    if a.is_null() && b.is_null() {
        return Value::null(ty);
    }
    let (x, y) = (a.refinement(), b.refinement());
    let mut result = Value::unknown(ty).refine();
    if x.is_not_null() && y.is_not_null() {
        result = result.not_null();
    }
    if a.ty() == b.ty() {
        if let Some(min) = outer(x.number_min(), y.number_min(), Ordering::Less) {
            result = result.number_min(min.number, min.inclusive);
        }
        if let Some(max) = outer(x.number_max(), y.number_max(), Ordering::Greater) {
            result = result.number_max(max.number, max.inclusive);
        }
        result = result.length_min(x.length_min().min(y.length_min()));
        if let Some((x, y)) = x.length_max().zip(y.length_max()) {
            result = result.length_max(x.max(y));
        }
    }
    result.build()
}

fn outer(a: Option<&Bound>, b: Option<&Bound>, outward: Ordering) -> Option<Bound> {
    let (a, b) = a.zip(b)?;
    let order = a.number.compare(&b.number);
    Some(if order == outward || order.is_eq() && a.inclusive { a } else { b }.clone())
}

/// Names the first place at which two types fail to unify.
fn mismatch(a: &Type, b: &Type) -> String {
    let clash = |a: &Type, b: &Type| unify(&[a.clone(), b.clone()]).is_none();
    let inner = match (a, b) {
        (Type::Object(x), Type::Object(y)) => {
            let mut names = x.attributes().iter().chain(y.attributes()).map(|each| &*each.name);
            names.find_map(|name| match a.attribute(name).zip(b.attribute(name)) {
                Some((a, b)) => clash(a, b).then(|| format!("in {name:?}, {}", mismatch(a, b))),
                None => Some(format!("only one has the attribute {name:?}")),
            })
        }
        (Type::Tuple(x), Type::Tuple(y)) if x.len() != y.len() => {
            Some(format!("their lengths are {} and {} and their elements differ", x.len(), y.len()))
        }
        (Type::Tuple(x), Type::Tuple(y)) => {
            let position = x.iter().zip(y.iter()).position(|(a, b)| clash(a, b));
            position.map(|at| format!("in element {at}, {}", mismatch(&x[at], &y[at])))
        }
        _ => (a.element().zip(b.element()).filter(|(a, b)| clash(a, b)))
            .map(|(a, b)| format!("in the elements, {}", mismatch(a, b))),
    };
    inner.unwrap_or_else(|| {
        format!("the first is {} and the second is {}", a.friendly_name(), b.friendly_name())
    })
}
