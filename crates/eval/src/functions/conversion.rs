//! Conversions, and the functions that catch errors.

use terrane_value::{Type, can_convert};

use super::declaration::Param;
use super::{ANY, Args, BOOL, Function, FunctionError, NUMBER, Outcome, STRING, Shape, any};

const VALUE: &[Param] = &[any("v").allow_null().allow_dynamic().allow_marked()];

macro_rules! converter {
    ($name:literal, $shape:expr) => {
        Function::new($name, VALUE, $shape, |args| args.converted(0, &possible(args, $shape)?))
            .typed_by(|args| possible(args, $shape))
            .may_be_null()
    };
}

pub(super) const FUNCTIONS: &[Function] = &[
    converter!("tobool", BOOL),
    converter!("tolist", Shape::List(&ANY)),
    converter!("tomap", Shape::Map(&ANY)),
    converter!("tonumber", NUMBER),
    converter!("toset", Shape::Set(&ANY)),
    converter!("tostring", STRING),
    Function::new("can", &[any("expression")], BOOL, needs_syntax),
    Function::new("convert", &[any("value"), any("type")], ANY, needs_syntax),
    Function::new("try", &[], ANY, needs_syntax).variadic(any("expressions")),
];

fn possible(args: &Args, shape: Shape) -> Result<Type, FunctionError> {
    let ty = shape.ty();
    if can_convert(args[0].ty(), &ty) {
        return Ok(ty);
    }
    Err(args.wrong_type(0, &format!("a value that converts to {}", ty.constraint_name())))
}

/// The evaluator runs these functions itself, since values are not enough for them.
fn needs_syntax(_: &Args) -> Outcome {
    Err(FunctionError::new("it takes expressions, not values"))
}
