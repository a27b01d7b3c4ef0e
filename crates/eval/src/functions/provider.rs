//! Functions that a provider offers.

use terrane_value::{Type, Value};

use super::declaration::{Body, Param};
use super::{Function, FunctionError, Outcome, Shape, param};

type Call = dyn Fn(&[Value]) -> Result<Value, FunctionError> + Send + Sync;

pub struct ProviderFunction {
    pub parameters: Vec<ProviderParameter>,
    pub variadic: Option<ProviderParameter>,
    pub return_type: Type,
    /// Gets the arguments converted to the parameters' types and free of marks.
    pub call: Box<Call>,
}

#[derive(Clone, Debug)]
pub struct ProviderParameter {
    pub name: String,
    pub ty: Type,
    pub allow_null: bool,
    /// Otherwise an unknown at any depth makes the result unknown, without a call.
    pub allow_unknown: bool,
}

impl ProviderParameter {
    fn declared(&self) -> Param<'_> {
        let param = param(&self.name, Shape::Exact(&self.ty)).allow_unknown().allow_dynamic();
        if self.allow_null { param.allow_null() } else { param }
    }
}

impl ProviderFunction {
    /// Lends the function in the form that built-in ones have.
    pub(crate) fn declared<T>(&self, name: &str, with: impl FnOnce(&Function) -> T) -> T {
        let params: Vec<_> = self.parameters.iter().map(ProviderParameter::declared).collect();
        let returns = Shape::Exact(&self.return_type);
        let mut function = Function::with_body(name, &params, returns, Body::Provider(self));
        function.variadic = self.variadic.as_ref().map(ProviderParameter::declared);
        with(&function.may_be_null())
    }

    pub(super) fn run(&self, args: &[Value]) -> Outcome {
        let mut pairs = args.iter().zip(self.parameters.iter().chain(self.variadic.iter().cycle()));
        if pairs.any(|(value, parameter)| !parameter.allow_unknown && !value.is_wholly_known()) {
            return Ok(Value::unknown(self.return_type.clone()));
        }
        (self.call)(args)
    }
}
