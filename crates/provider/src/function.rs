//! The functions that a provider offers.

use terrane_value::Type;

#[derive(Debug)]
pub struct Function {
    pub parameters: Vec<Parameter>,
    pub variadic: Option<Parameter>,
    pub returns: Type,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: String,
    pub ty: Type,
    pub allow_null: bool,
    pub allow_unknown: bool,
}

#[derive(Debug)]
pub struct FunctionFailure {
    /// The position of the argument at fault.
    pub argument: Option<usize>,
    pub message: String,
}

impl From<String> for FunctionFailure {
    fn from(message: String) -> Self {
        Self { argument: None, message }
    }
}
