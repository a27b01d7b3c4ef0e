//! Three-valued answers, and the steps that lead to them.

use std::ops::Not;

/// In order, so that `min` is "and" and `max` is "or".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    No,
    Unknown,
    Yes,
}

impl Verdict {
    pub(crate) fn any(verdicts: impl IntoIterator<Item = Self>) -> Self {
        verdicts.into_iter().max().unwrap_or(Self::No)
    }

    pub(crate) fn all(verdicts: impl IntoIterator<Item = Self>) -> Self {
        verdicts.into_iter().min().unwrap_or(Self::Yes)
    }

    /// Looks at `other` only if it can matter.
    pub(crate) fn and(self, other: impl FnOnce() -> Self) -> Self {
        if self == Self::No { self } else { self.min(other()) }
    }

    /// For what holds for certain when `known`, and otherwise still might.
    pub(crate) fn yes_or_unknown(known: bool) -> Self {
        if known { Self::Yes } else { Self::Unknown }
    }
}

impl From<bool> for Verdict {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

impl Not for Verdict {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Unknown => Self::Unknown,
            Self::Yes => Self::No,
        }
    }
}

/// One hurdle, and how the request fares at it.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub verdict: Verdict,
    pub why: String,
    /// The full name of the object that decided, unless the lack of one did.
    pub object: Option<String>,
    /// The part of the object that decided, such as a grant.
    pub element: Option<String>,
    /// For a no, the smallest change that would let the request pass.
    pub fix: Option<String>,
}

impl Step {
    pub fn new(verdict: Verdict, why: String) -> Self {
        Self { verdict, why, object: None, element: None, fix: None }
    }

    pub fn mended_by(self, fix: String) -> Self {
        Self { fix: Some(fix), ..self }
    }

    pub fn by(self, object: &str, element: Option<String>) -> Self {
        Self { object: Some(object.to_owned()), element, ..self }
    }
}

/// The hurdles that a request meets, all of which it must pass.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    pub steps: Vec<Step>,
}

impl Answer {
    pub fn verdict(&self) -> Verdict {
        Verdict::all(self.steps.iter().map(|step| step.verdict))
    }

    pub(crate) fn and(mut self, other: Self) -> Self {
        self.steps.extend(other.steps);
        self
    }
}
