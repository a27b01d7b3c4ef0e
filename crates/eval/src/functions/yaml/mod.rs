//! `yamldecode` and `yamlencode`.

mod decode;
mod encode;
mod scalar;

use terrane_value::{Type, Value};

use super::{ANY, Args, Function, FunctionError, Outcome, STRING, any, string};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("yamldecode", &[string("src")], ANY, yaml_decode).may_be_null(),
    Function::new("yamlencode", &[any("value").allow_null().allow_dynamic()], STRING, yaml_encode)
        .may_be_null(),
];

const UNSUPPORTED_TAG: &str = "a tag is not supported";

fn yaml_decode(args: &Args) -> Outcome {
    decode::document(args.string(0)?).map_err(|decode::Problem { what, line }| {
        FunctionError::new(format!("the YAML is invalid at line {line}: {what}"))
    })
}

fn yaml_encode(args: &Args) -> Outcome {
    if !args[0].is_wholly_known() {
        return Ok(Value::unknown(Type::String));
    }
    Ok(encode::document(&args[0]).into())
}

#[cfg(test)]
mod tests;
