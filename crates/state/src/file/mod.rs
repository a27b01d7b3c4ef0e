//! Version 4 of Terraform's state file.

mod read;
#[cfg(test)]
pub(crate) mod tests;
mod write;

use std::fmt;

use terrane_address::Checkable;
use terrane_hcl::Diagnostic;

use crate::CheckStatus;

pub(crate) use read::{Reader, ResourceEntry};
pub(crate) use write::write_resource;

/// Why a file is no usable state. It never quotes an attribute or an output.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DecodeError {
    summary: &'static str,
    detail: String,
    /// The line and the column, counted from 1.
    position: Option<(usize, usize)>,
}

impl DecodeError {
    /// The place goes in the text and not in a span, so that no renderer shows the line itself.
    pub fn in_file(self, name: impl fmt::Display) -> Diagnostic {
        let separator = if self.position.is_some() { ", " } else { ": " };
        Diagnostic::error(self.summary, format!("{name}{separator}{self}"))
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((line, column)) = self.position {
            write!(f, "line {line}, column {column}: ")?;
        }
        write!(f, "{}.", self.detail.trim_end_matches('.'))
    }
}

impl std::error::Error for DecodeError {}

impl CheckStatus {
    /// As state files and JSON output spell it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Unknown => "unknown",
            Self::Fail => "fail",
            Self::Error => "error",
        }
    }
}

fn kind_name(kind: Checkable) -> &'static str {
    match kind {
        Checkable::Check => "check",
        Checkable::Output => "output",
        Checkable::Resource => "resource",
        Checkable::Variable => "var",
    }
}
