//! The progress and results of `test`. Diagnostics are the caller's to show, except in a stream.

mod junit;
mod stream;

use terrane_address::ObjectAddress;
use terrane_plan::testing::{Event, FileResult, Product, Status};

pub use junit::junit;
pub use stream::stream;

use crate::{Ink, Schemas, Style, printable};

/// `verbose` gives what it takes to show each run's plan or state.
pub fn text(event: Event<'_>, verbose: Option<Schemas>, style: Style) -> String {
    let file =
        |path: &str, (ink, word)| format!("{}... {}\n", printable(path), style.paint(ink, word));
    match event {
        Event::FileStarted { path } => file(path, (Ink::Grey, "in progress")),
        Event::TearingDown { path } => file(path, (Ink::Grey, "tearing down")),
        Event::FileFinished(result) => file(&result.path, verdict(result.status)),
        Event::RunFinished { result, product, .. } => {
            let shown = match product.zip(verbose) {
                Some((Product::Plan(plan), schemas)) => crate::plan(plan, schemas, style) + "\n",
                Some((Product::State(state), schemas)) => {
                    format!("\n{}\n", crate::state(state, schemas, style))
                }
                None => String::new(),
            };
            file(&format!("  run \"{}\"", result.name), verdict(result.status)) + &shown
        }
        Event::Finished(files) => format!("\n{}\n", summary(files, style)),
        Event::Found(_)
        | Event::RunStarted { .. }
        | Event::Destroying { .. }
        | Event::LeftBehind { .. } => String::new(),
    }
}

/// `cause` is a clause such as `after a.tftest.hcl/setup`.
pub fn left_behind(cause: &str, left: &[ObjectAddress]) -> String {
    if left.is_empty() {
        return String::new();
    }
    let mut out =
        format!("\nThese resources are left {}, and must be removed by hand:\n", printable(cause));
    for address in left {
        let deposed = address.deposed.as_ref().map(|key| format!(" ({key})"));
        out += &format!("  - {}{}\n", address.instance, deposed.unwrap_or_default());
    }
    out
}

fn verdict(status: Status) -> (Ink, &'static str) {
    match status {
        Status::Skip => (Ink::Grey, "skip"),
        Status::Pass => (Ink::Green, "pass"),
        Status::Fail | Status::Error => (Ink::Red, "fail"),
    }
}

fn count(files: &[FileResult], status: Status) -> usize {
    files.iter().flat_map(|file| &file.runs).filter(|run| run.status == status).count()
}

fn summary(files: &[FileResult], style: Style) -> String {
    let failed = count(files, Status::Fail) + count(files, Status::Error);
    let tally = format!("{} passed, {failed} failed", count(files, Status::Pass));
    let opening = match Status::of_all(files) {
        Status::Skip => "Executed 0 tests".to_owned(),
        Status::Pass => format!("{} {tally}", style.paint(Ink::Green, "Success!")),
        Status::Fail | Status::Error => format!("{} {tally}", style.paint(Ink::Red, "Failure!")),
    };
    match count(files, Status::Skip) {
        0 => format!("{opening}."),
        skipped => format!("{opening}, {skipped} skipped."),
    }
}

const PLAIN: Style = Style { color: false, width: 80 };
