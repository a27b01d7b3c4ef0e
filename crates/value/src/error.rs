//! Why a value could not be converted, encoded or decoded.

use std::fmt;

use crate::{Path, PathStep, Value};

/// Displays as `element 0: attribute "a": a number is required`. It never quotes a scalar.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConvertError {
    /// The part at fault. A set's element is named by its position.
    pub path: Path,
    pub message: String,
}

impl ConvertError {
    pub(crate) fn new(message: impl ToString) -> ConvertError {
        ConvertError { path: Path::root(), message: message.to_string() }
    }

    /// The same error as the parent value sees it.
    pub(crate) fn under(self, step: PathStep) -> ConvertError {
        let path = [step].into_iter().chain(self.path.steps().iter().cloned()).collect();
        ConvertError { path, ..self }
    }

    pub(crate) fn under_index(self, index: usize) -> ConvertError {
        self.under(PathStep::Index(Value::number(index)))
    }

    pub(crate) fn under_key(self, key: &str) -> ConvertError {
        self.under(PathStep::Index(key.into()))
    }

    pub(crate) fn under_attribute(self, name: &str) -> ConvertError {
        self.under(PathStep::Attr(name.into()))
    }
}

impl fmt::Display for ConvertError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for step in self.path.steps() {
            match step {
                PathStep::Attr(name) => write!(f, "attribute {name:?}: ")?,
                PathStep::Index(key) => write!(f, "element {key:?}: ")?,
            }
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for ConvertError {}
