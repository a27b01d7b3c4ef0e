//! What a provider has to say. It knows attribute paths; the engine pins them to source lines.

use terrane_hcl::Severity;
use terrane_value::Path;

#[derive(Debug, Clone, PartialEq)]
pub struct Problem {
    pub severity: Severity,
    pub summary: String,
    pub detail: String,
    pub path: Option<Path>,
    /// The call may have made an object that its answer does not hold.
    pub leaves_doubt: bool,
}

impl Problem {
    pub fn error(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            summary: summary.into(),
            detail: detail.into(),
            path: None,
            leaves_doubt: false,
        }
    }

    pub fn warning(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(summary, detail) }
    }

    pub fn cannot_convert(type_name: &str) -> Self {
        let detail =
            format!("The provider cannot turn objects of another type into a {type_name}.");
        Self::error("Unsupported `moved` across resource types", detail)
    }

    pub fn at(self, path: Path) -> Self {
        Self { path: Some(path), ..self }
    }

    pub fn leaving_doubt(self, leaves_doubt: bool) -> Self {
        Self { leaves_doubt, ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// A result with its problems. A failed apply has both: what now exists, and what went wrong.
#[derive(Debug)]
pub struct Answer<T> {
    /// Absent only together with an error.
    pub value: Option<T>,
    pub problems: Vec<Problem>,
}

impl<T> Answer<T> {
    pub fn ok(value: T) -> Self {
        Self { value: Some(value), problems: Vec::new() }
    }

    pub fn failed(problem: Problem) -> Self {
        Self { value: None, problems: vec![problem] }
    }

    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Answer<U> {
        Answer { value: self.value.map(change), problems: self.problems }
    }
}

impl<T> From<Result<T, Problem>> for Answer<T> {
    fn from(result: Result<T, Problem>) -> Self {
        result.map_or_else(Self::failed, Self::ok)
    }
}
