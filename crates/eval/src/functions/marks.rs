//! Functions that set, clear and test marks.

use terrane_value::{Marks, Type, Value};

use super::declaration::Param;
use super::{ANY, Args, BOOL, Function, Outcome, any};

const VALUE: &[Param] = &[any("value").allow_undecided().allow_marked()];

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("ephemeralasnull", VALUE, ANY, |args| Ok(ephemeral_as_null(&args[0])))
        .may_be_null(),
    Function::new("issensitive", VALUE, BOOL, is_sensitive).may_be_null(),
    Function::new("nonsensitive", VALUE, ANY, |args| Ok(without(&args[0], Marks::SENSITIVE)))
        .may_be_null(),
    Function::new("sensitive", VALUE, ANY, |args| Ok(args[0].with_marks(Marks::SENSITIVE)))
        .may_be_null(),
];

fn without(value: &Value, marks: Marks) -> Value {
    value.unmarked().with_marks(value.marks().without(marks))
}

fn is_sensitive(args: &Args) -> Outcome {
    let sensitive = args[0].marks().contains(Marks::SENSITIVE);
    // An unknown may turn out to be sensitive.
    Ok(if sensitive || args[0].is_known() { sensitive.into() } else { Value::unknown(Type::Bool) })
}

fn ephemeral_as_null(value: &Value) -> Value {
    if value.marks().contains(Marks::EPHEMERAL) {
        let blank = if value.is_known() { Value::null } else { Value::unknown };
        blank(value.ty().clone()).with_marks(value.marks().without(Marks::EPHEMERAL))
    } else if value.deep_marks().contains(Marks::EPHEMERAL) {
        value.map_children(ephemeral_as_null)
    } else {
        value.clone()
    }
}
