//! What happens around every function's body, as in go-cty.

use terrane_value::{Data, Marks, Type, Value};

use super::declaration::Body;
use super::{Args, Function, FunctionError, Outcome};
use crate::{Clock, Scope};

impl Function<'_> {
    /// The arguments must be as many as the parameters take, and converted to their shapes.
    pub fn call(&self, mut values: Vec<Value>, scope: &dyn Scope) -> Outcome {
        let mut marks = Marks::NONE;
        let mut untyped = false;
        let mut unknown = self.impure && !matches!(scope.clock(), Clock::Apply(_));
        let params = self.params.iter().chain(self.variadic.iter().cycle());
        for (index, (value, param)) in values.iter_mut().zip(params).enumerate() {
            if value.is_null() && !param.null && !untyped {
                return Err(FunctionError::argument(index, "it must not be null"));
            }
            let has_no_type =
                matches!(value.data(), Data::Null(Type::Dynamic) | Data::Unknown(Type::Dynamic, _));
            untyped |= has_no_type && !param.dynamic;
            unknown |= !value.is_known() && !param.unknown;
            if !param.marked && !value.deep_marks().is_empty() {
                marks |= value.deep_marks();
                *value = value.unmarked_deep();
            }
        }
        let args = Args { values: &values, scope };
        let result = match (self.body, self.type_rule) {
            _ if untyped => Value::dynamic(),
            (_, Some(rule)) if unknown => Value::unknown(rule(&args)?),
            (_, None) if unknown => Value::unknown(self.returns.ty()),
            (Body::BuiltIn(body), _) => body(&args)?,
            (Body::Provider(function), _) => function.run(&args)?,
        };
        let result = if self.may_be_null { result } else { result.refined_not_null() };
        Ok(result.with_marks(marks))
    }
}
