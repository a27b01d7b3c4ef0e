//! Offers a provider's functions to the evaluator.

use std::sync::Arc;

use terrane_eval::{FunctionError, ProviderFunction, ProviderParameter};
use terrane_provider::{Function, FunctionFailure, Parameter, Provider};

pub fn provider_function(provider: &Arc<dyn Provider>, name: &str) -> Option<ProviderFunction> {
    let Function { parameters, variadic, returns } = provider.function(name)?;
    let parameter = |Parameter { name, ty, allow_null, allow_unknown }| ProviderParameter {
        name,
        ty,
        allow_null,
        allow_unknown,
    };
    let blame = |FunctionFailure { argument, message }| {
        let message = message.trim_end().trim_end_matches('.').to_owned();
        match argument {
            Some(index) => FunctionError::argument(index, message),
            None => FunctionError::new(message),
        }
    };
    let (provider, name) = (provider.clone(), name.to_owned());
    Some(ProviderFunction {
        parameters: parameters.into_iter().map(parameter).collect(),
        variadic: variadic.map(parameter),
        return_type: returns,
        call: Box::new(move |arguments| provider.call(&name, arguments).map_err(blame)),
    })
}
