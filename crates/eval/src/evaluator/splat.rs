//! `source[*].steps`.

use terrane_hcl::{Expr, Span, Splat, SplatStep};
use terrane_value::{Type, Value};

use super::{Evaluator, Fault};
use crate::access;

impl Evaluator<'_> {
    pub(super) fn splat(&mut self, splat: &Splat, expr: &Expr) -> Value {
        let before = self.failures.len();
        let source = self.value(&splat.source);
        if self.failures.len() > before {
            return Value::dynamic();
        }
        self.spread(&source, splat.source.span, &splat.each, expr)
    }

    fn spread(&mut self, source: &Value, span: Span, each: &[SplatStep], expr: &Expr) -> Value {
        let before = self.failures.len();
        let result = match source.ty() {
            Type::List(_) | Type::Set(_) | Type::Tuple(_) if source.is_null() => {
                let fault = Fault::new("Splat of null value", "This list, set or tuple is null.");
                return self.fail(fault, span, expr);
            }
            _ if source.is_null() => Value::tuple([]),
            Type::Dynamic => Value::dynamic(),
            Type::List(_) | Type::Set(_) | Type::Tuple(_) => self.over_sequence(source, each, expr),
            _ => {
                let wrapped = self.over_sequence(&Value::tuple([source.clone()]), each, expr);
                // An unknown that turns out null gives no element, so even the type is open.
                if source.refinement().is_not_null() { wrapped } else { Value::dynamic() }
            }
        };
        if !source.marks().is_empty() {
            // A suggested name would come from inside the marked value.
            self.failures[before..].iter_mut().for_each(|failure| failure.fault.missing = None);
        }
        result.with_marks(source.marks())
    }

    fn over_sequence(&mut self, source: &Value, each: &[SplatStep], expr: &Expr) -> Value {
        let Some(elements) = source.elements() else {
            let limits = source.refinement();
            let result = Value::unknown(self.spread_type(source.ty(), each, expr)).refine();
            let result = result.not_null().length_min(limits.length_min());
            return limits
                .length_max()
                .into_iter()
                .fold(result, |r, max| r.length_max(max))
                .build();
        };
        let before = self.failures.len();
        let items: Vec<_> =
            elements.iter().map(|item| self.follow(item.clone(), each, expr)).collect();
        if self.failures.len() > before {
            return Value::unknown(self.aside(|this| this.spread_type(source.ty(), each, expr)).0);
        }
        let Some(element) = source.ty().element() else { return Value::tuple(items) };
        let mut types = items.iter().map(Value::ty).filter(|ty| !ty.is_dynamic());
        let ty = match types.next() {
            _ if items.is_empty() => self.step_type(element, each, expr),
            Some(first) if types.any(|ty| ty != first) => {
                let detail = "The elements give results of different types, which one list cannot \
                              hold. Use a for expression.";
                return self.reject(expr, "Invalid nested splat expressions", detail);
            }
            first => first.cloned().unwrap_or(Type::Dynamic),
        };
        Value::list(ty, items)
    }

    fn spread_type(&mut self, source: &Type, each: &[SplatStep], expr: &Expr) -> Type {
        match source {
            Type::Tuple(types) => {
                Type::tuple(types.iter().map(|ty| self.step_type(ty, each, expr)))
            }
            _ => Type::list(self.step_type(source.element().unwrap_or(&Type::Dynamic), each, expr)),
        }
    }

    fn step_type(&mut self, element: &Type, each: &[SplatStep], expr: &Expr) -> Type {
        self.follow(Value::unknown(element.clone()), each, expr).ty().clone()
    }

    fn follow(&mut self, mut value: Value, steps: &[SplatStep], expr: &Expr) -> Value {
        for step in steps {
            value = match step {
                SplatStep::Attr { name, span } => {
                    self.settle(access::by_name(&value, name), *span, expr)
                }
                SplatStep::Index { key, span } => {
                    let key = self.value(key);
                    self.settle(access::by_key(&value, &key), *span, expr)
                }
                SplatStep::Splat { each, marker_span } => {
                    self.spread(&value, *marker_span, each, expr)
                }
            };
        }
        value
    }
}
