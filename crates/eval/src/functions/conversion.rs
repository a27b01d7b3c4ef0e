//! Conversions, and the functions that catch errors.

use terrane_value::{Value, can_convert};

use super::declaration::Param;
use super::{ANY, Args, BOOL, Function, FunctionError, NUMBER, Outcome, STRING, Shape, any};

const VALUE: &[Param] = &[any("v").allow_undecided().allow_marked()];

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("tobool", VALUE, ANY, |args| to(args, BOOL)).may_be_null(),
    Function::new("tolist", VALUE, ANY, |args| to(args, Shape::List(&ANY))).may_be_null(),
    Function::new("tomap", VALUE, ANY, |args| to(args, Shape::Map(&ANY))).may_be_null(),
    Function::new("tonumber", VALUE, ANY, |args| to(args, NUMBER)).may_be_null(),
    Function::new("toset", VALUE, ANY, |args| to(args, Shape::Set(&ANY))).may_be_null(),
    Function::new("tostring", VALUE, ANY, |args| to(args, STRING)).may_be_null(),
    Function::new("can", &[any("expression")], BOOL, needs_syntax),
    Function::new("convert", &[any("value"), any("type")], ANY, needs_syntax),
    Function::new("try", &[], ANY, needs_syntax).variadic(any("expressions")),
];

fn to(args: &Args, shape: Shape) -> Outcome {
    let ty = shape.ty();
    if args[0].is_known() {
        args.converted(0, &ty)
    } else if can_convert(args[0].ty(), &ty) {
        // Terraform keeps neither the element type nor the refinements of an unknown here.
        Ok(Value::unknown(ty).with_marks(args.marks()))
    } else {
        Err(args.wrong_type(0, &format!("a value that converts to {}", ty.constraint_name())))
    }
}

/// The evaluator runs these functions itself, since values are not enough for them.
fn needs_syntax(_: &Args) -> Outcome {
    Err(FunctionError::new("it takes expressions, not values"))
}
