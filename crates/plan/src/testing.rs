//! What a run of the test files has to tell.

use std::time::{Duration, SystemTime};

use terrane_address::{Name, ObjectAddress};
use terrane_hcl::Diagnostics;
use terrane_state::State;

use crate::Plan;

/// Ordered so that the greatest of several is their summary.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    #[default]
    Skip,
    Pass,
    /// An assertion does not hold. Later runs go on.
    Fail,
    /// The run could not be judged. Later runs of its file are skipped.
    Error,
}

impl Status {
    /// With no files there is nothing wrong.
    pub fn of_all(files: &[FileResult]) -> Self {
        files.iter().map(|file| file.status).max().unwrap_or(Self::Pass)
    }
}

#[derive(Default)]
pub struct FileResult {
    pub path: String,
    pub status: Status,
    pub runs: Vec<RunResult>,
    /// Those that belong to no run.
    pub diagnostics: Diagnostics,
}

pub struct RunResult {
    pub name: Name,
    pub status: Status,
    pub diagnostics: Diagnostics,
    /// When it started and how long it took, unless it was skipped.
    pub time: Option<(SystemTime, Duration)>,
}

#[derive(Clone, Copy)]
pub enum Product<'a> {
    Plan(&'a Plan),
    State(&'a State),
}

#[derive(Clone, Copy)]
pub enum Event<'a> {
    /// Each file with its runs.
    Found(&'a [(&'a str, Vec<Name>)]),
    FileStarted {
        path: &'a str,
    },
    RunStarted {
        path: &'a str,
        run: &'a str,
    },
    RunFinished {
        path: &'a str,
        result: &'a RunResult,
        product: Option<Product<'a>>,
    },
    TearingDown {
        path: &'a str,
    },
    /// `run` is the last that applied to the state.
    Destroying {
        path: &'a str,
        run: &'a str,
    },
    LeftBehind {
        path: &'a str,
        run: &'a str,
        errors: &'a Diagnostics,
        left: &'a [ObjectAddress],
    },
    FileFinished(&'a FileResult),
    Finished(&'a [FileResult]),
}

impl<'a> Event<'a> {
    pub fn diagnostics(self) -> Option<&'a Diagnostics> {
        match self {
            Self::RunFinished { result, .. } => Some(&result.diagnostics),
            Self::LeftBehind { errors, .. } => Some(errors),
            Self::FileFinished(file) => Some(&file.diagnostics),
            _ => None,
        }
    }
}
