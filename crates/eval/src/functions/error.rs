//! Why a function failed.

use std::borrow::Cow;

use terrane_hcl::{Diagnostics, Sources};
use terrane_value::{NumberError, Type, Value};

pub(super) type Outcome = Result<Value, FunctionError>;

const WITHHELD: &str = "the reason is not shown, as it could reveal a sensitive or ephemeral value";

/// A message is a phrase with no capital and no full stop.
///
/// One that is built at run time, a `String`, may quote the arguments freely: it is withheld when
/// any of them is sensitive or ephemeral. A `&'static str` is always shown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionError {
    pub(crate) argument: Option<usize>,
    pub(crate) message: Cow<'static, str>,
    /// What to say in place of a message that could quote a marked value.
    pub(crate) discreet: Option<Cow<'static, str>>,
}

impl FunctionError {
    /// Blames the call as a whole.
    pub fn new(message: impl Into<Cow<'static, str>>) -> Self {
        let message = message.into();
        let discreet = matches!(message, Cow::Owned(_)).then_some(WITHHELD.into());
        FunctionError { argument: None, message, discreet }
    }

    /// Blames the argument at `index`, counted from 0.
    pub fn argument(index: usize, message: impl Into<Cow<'static, str>>) -> Self {
        FunctionError::new(message).blame(index)
    }

    /// The first error in a text that the caller never sees, with its place.
    pub(super) fn in_text(errors: &Diagnostics, sources: &Sources) -> Self {
        let Some(error) = errors.iter().find(|error| error.is_error()) else {
            return FunctionError::new("the text is not valid");
        };
        let span = error.subject.unwrap_or_default();
        let message = format!("{}: {error}", sources.describe(span));
        let line = sources.position(span.file, span.start).line;
        let discreet = Some(format!("there is an error on line {line}; {WITHHELD}").into());
        FunctionError { discreet, ..FunctionError::new(message.trim_end_matches('.').to_owned()) }
    }

    pub(super) fn blame(self, index: usize) -> Self {
        FunctionError { argument: Some(index), ..self }
    }

    /// "`wanted` is required, not TYPE".
    pub(super) fn wrong_type(wanted: &str, given: &Type) -> Self {
        let message = format!("{wanted} is required, not {}", given.friendly_name());
        FunctionError { discreet: None, ..FunctionError::new(message) }
    }
}

impl From<NumberError> for FunctionError {
    fn from(error: NumberError) -> Self {
        FunctionError { discreet: None, ..FunctionError::new(error.to_string()) }
    }
}
