//! Works through batches on every core, and counts what they find.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::{fs, thread};

use crate::Result;
use crate::tools::repository;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Count {
    Of(String),
    /// By words of a row in `docs/differences.md`.
    Explained(&'static str),
    Unexplained,
}

/// Prints the counts, and fails if a difference is not explained. `work` is given a name that no
/// other batch has at that time.
pub fn run<T: Sync>(
    title: &str,
    all: &[T],
    size: usize,
    work: impl Fn(&str, &[T]) -> Result<Vec<Count>> + Sync,
) -> Result<()> {
    let batches = Mutex::new(all.chunks(size));
    let next = || batches.lock().unwrap_or_else(PoisonError::into_inner).next();
    let worker = |number: usize| -> Vec<_> {
        let name = format!("{title}-{number}");
        let each = |batch| work(&name, batch).map_err(|error| error.to_string());
        std::iter::from_fn(next).map(each).collect()
    };
    let cores = thread::available_parallelism()?.get();
    let finished: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = (0..cores).map(|at| scope.spawn(move || worker(at))).collect();
        threads.into_iter().map(|thread| thread.join()).collect()
    });
    let mut counts = BTreeMap::<Count, usize>::new();
    for batches in finished {
        for batch in batches.map_err(|_| "a batch panicked")? {
            batch?.into_iter().for_each(|count| *counts.entry(count).or_default() += 1);
        }
    }
    println!("differential {title}: {}", all.len());
    let page = fs::read_to_string(repository().join("docs/differences.md"))?;
    for (what, count) in counts {
        match what {
            Count::Of(what) => println!("  {count} {what}"),
            Count::Explained(row) if page.contains(row) => println!("  {count} differ: {row}"),
            Count::Explained(row) => return Err(format!("no row of the docs says {row:?}").into()),
            Count::Unexplained => return Err(format!("{count} differences are unexplained").into()),
        }
    }
    Ok(())
}
