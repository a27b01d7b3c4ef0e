//! Takes the configurations under `parity/` through their whole life, with the official provider
//! and with the built-in one. `parity/README.md` says what must hold.

mod builtin;
mod compare;
mod exceptions;
mod official;
mod stack;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, thread};

use crate::Result;
use crate::tools::{Tools, repository};
pub use compare::changes;
pub use exceptions::Exceptions;

const PHASES: [u8; 3] = [1, 2, 3];
const MOST_FAULTS_SHOWN: usize = 150;

struct Case<'a> {
    tools: &'a Tools,
    terrane: &'a Path,
    source: PathBuf,
    /// Where its runs leave their results.
    results: PathBuf,
    exceptions: Exceptions,
}

/// `arguments` are the names of configurations, and `official` or `builtin` for only that run.
pub fn test(arguments: &[OsString]) -> Result<()> {
    let (tools, terrane) = (Tools::install()?, crate::tools::build_terrane()?);
    let has = |word: &str| arguments.iter().any(|argument| argument == word);
    let runs = (has("official") || !has("builtin"), has("builtin") || !has("official"));
    let mut names: Vec<_> = arguments
        .iter()
        .filter(|word| *word != "official" && *word != "builtin")
        .cloned()
        .collect();
    if names.is_empty() {
        for entry in fs::read_dir(repository().join("parity"))? {
            let entry = entry?;
            names.extend(entry.path().is_dir().then(|| entry.file_name()));
        }
    }
    let failures = thread::scope(|scope| {
        let run = |name| {
            let (tools, terrane) = (&tools, &terrane);
            scope.spawn(move || report(name, run_case(tools, terrane, name, runs)))
        };
        let threads: Vec<_> = names.iter().map(run).collect();
        threads.into_iter().map(|thread| thread.join()).filter(|ok| !matches!(ok, Ok(true))).count()
    });
    match failures {
        0 => Ok(()),
        _ => Err(format!("{failures} of {} configurations failed", names.len()).into()),
    }
}

fn run_case(
    tools: &Tools,
    terrane: &Path,
    name: &OsString,
    (official, builtin): (bool, bool),
) -> Vec<String> {
    let mut faults = Vec::new();
    let mut run = || -> Result<()> {
        let source = repository().join("parity").join(name);
        let results = crate::tools::results().join(name);
        let case = Case { tools, terrane, exceptions: Exceptions::read(&source)?, source, results };
        if official {
            official::run(&case, &mut faults)?;
        }
        if builtin && !case.exceptions.official_only {
            builtin::run(&case, &mut faults)?;
        }
        Ok(())
    };
    let outcome = run();
    faults.extend(outcome.err().map(|error| error.to_string()));
    faults
}

fn report(name: &OsString, faults: Vec<String>) -> bool {
    let verdict = if faults.is_empty() { "ok".into() } else { format!("{} faults", faults.len()) };
    // The last is what ended the run, if anything did.
    let skipped = faults.len().saturating_sub(MOST_FAULTS_SHOWN + 1);
    let shown = faults.iter().take(MOST_FAULTS_SHOWN);
    let shown = shown.chain(faults.iter().skip(MOST_FAULTS_SHOWN + skipped));
    let lines: String = shown.map(|fault| format!("\n  {fault}")).collect();
    println!("lifecycle {} ... {verdict}{lines}", name.display());
    faults.is_empty()
}
