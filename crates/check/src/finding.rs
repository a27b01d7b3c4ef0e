//! What `check` has to say about one thing.

use std::fmt;

use serde::Serialize;

use crate::Reply;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Something fails or breaks.
    Error,
    /// Advice.
    Warning,
}

/// A kind of finding. Its id never changes, and heads its entry in `docs/findings.md`.
#[derive(Debug, Serialize)]
pub struct Rule {
    pub id: &'static str,
    pub severity: Severity,
    pub title: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
}

/// A resource of the configuration. What Google makes, or what is given, has no location.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Place {
    pub address: String,
    #[serde(flatten)]
    pub location: Option<Location>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Some(Location { file, line }) if self.address.is_empty() => write!(f, "{file}:{line}"),
            Some(Location { file, line }) => write!(f, "{} ({file}:{line})", self.address),
            None => f.write_str(&self.address),
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub rule: &'static Rule,
    #[serde(flatten)]
    pub place: Place,
    pub message: String,
    pub fix: String,
    /// The question whose answer shows the fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<Reply>,
    /// The reason that a comment gives for silencing it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub silenced: Option<String>,
}

impl Finding {
    pub(crate) fn new(rule: &'static Rule, place: Place, message: impl Into<String>) -> Self {
        Self {
            rule,
            place,
            message: message.into(),
            fix: String::new(),
            trace: None,
            silenced: None,
        }
    }

    pub(crate) fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: fix.into(), ..self }
    }

    /// Its fix is the reply's, unless it has one.
    pub(crate) fn traced(self, question: String, reply: Reply) -> Self {
        let fix =
            if self.fix.is_empty() { reply.fix.clone().unwrap_or_default() } else { self.fix };
        Self { fix, trace: Some(Reply { question, ..reply }), ..self }
    }

    pub fn is_error(&self) -> bool {
        self.rule.severity == Severity::Error && self.silenced.is_none()
    }
}
