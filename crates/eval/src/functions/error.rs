//! Why a function failed.

use std::borrow::Cow;

use terrane_value::{NumberError, Type, Value};

pub(super) type Outcome = Result<Value, FunctionError>;

/// A message is a phrase with no capital and no full stop.
///
/// One that is built at run time, a `String`, may quote the arguments freely: it is withheld when
/// any of them is sensitive or ephemeral. A `&'static str` is always shown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionError {
    pub(crate) argument: Option<usize>,
    pub(crate) message: Cow<'static, str>,
    pub(crate) may_quote: bool,
}

impl FunctionError {
    /// Blames the call as a whole.
    pub fn new(message: impl Into<Cow<'static, str>>) -> Self {
        let message = message.into();
        FunctionError { argument: None, may_quote: matches!(message, Cow::Owned(_)), message }
    }

    /// Blames the argument at `index`, counted from 0.
    pub fn argument(index: usize, message: impl Into<Cow<'static, str>>) -> Self {
        FunctionError::new(message).blame(index)
    }

    pub(super) fn blame(self, index: usize) -> Self {
        FunctionError { argument: Some(index), ..self }
    }

    /// "`wanted` is required, not TYPE".
    pub(super) fn wrong_type(wanted: &str, given: &Type) -> Self {
        let message = format!("{wanted} is required, not {}", given.friendly_name());
        FunctionError { may_quote: false, ..FunctionError::new(message) }
    }
}

impl From<NumberError> for FunctionError {
    fn from(error: NumberError) -> Self {
        FunctionError { may_quote: false, ..FunctionError::new(error.to_string()) }
    }
}
