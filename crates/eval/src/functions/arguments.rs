//! The arguments of a call, as a function's body sees them.

use std::ops::Deref;

use terrane_value::{Marks, Number, Type, Value, convert};

use super::{FunctionError, Outcome};
use crate::Scope;

/// Dereferences to the values. There is one for each fixed parameter, then the variadic ones.
pub(crate) struct Args<'a> {
    pub(super) values: &'a [Value],
    pub(super) scope: &'a dyn Scope,
}

impl Deref for Args<'_> {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        self.values
    }
}

impl Args<'_> {
    pub fn string(&self, index: usize) -> Result<&str, FunctionError> {
        self[index].as_str().ok_or_else(|| self.wrong_type(index, "a string"))
    }

    pub fn number(&self, index: usize) -> Result<&Number, FunctionError> {
        self[index].as_number().ok_or_else(|| self.wrong_type(index, "a number"))
    }

    pub fn integer(&self, index: usize) -> Result<i64, FunctionError> {
        let message = "a whole number that fits in 64 bits is required";
        self.number(index)?.to_i64().ok_or_else(|| FunctionError::argument(index, message))
    }

    /// The elements of a list, set or tuple.
    pub fn elements(&self, index: usize) -> Result<&[Value], FunctionError> {
        self[index].elements().ok_or_else(|| self.wrong_type(index, "a list, set or tuple"))
    }

    pub fn converted(&self, index: usize, ty: &Type) -> Outcome {
        convert(&self[index], ty).map_err(|error| FunctionError::argument(index, error.to_string()))
    }

    /// The marks on the arguments themselves, for parameters that allow marks.
    pub fn marks(&self) -> Marks {
        self.iter().fold(Marks::NONE, |marks, value| marks | value.marks())
    }

    pub fn wrong_type(&self, index: usize, wanted: &str) -> FunctionError {
        FunctionError::wrong_type(wanted, self[index].ty()).blame(index)
    }
}
