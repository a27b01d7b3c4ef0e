//! Compares the binary with behaviour recorded from Terraform. See `tests/cases/README.md`.

mod aliases;
mod case;
mod json;
mod observe;
mod scenario;
mod table;

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs, thread};

use glob::Pattern;

use crate::sandbox::{Sandbox, TERRANE};
use case::{CaseFile, Verdict};

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases");
const REFERENCE: &str = "Terraform v1.15.5";
const LINES_PER_FAILURE: usize = 8;

/// The error says why a case failed.
type Result<T> = std::result::Result<T, String>;

macro_rules! groups {
    ($($(#[$attribute:meta])* $group:ident),* $(,)?) => {
        const GROUPS: &[&str] = &[$(stringify!($group)),*];
        $(
            #[test]
            $(#[$attribute])*
            fn $group() {
                check_group(stringify!($group));
            }
        )*
    };
}

groups!(
    cli,
    config,
    expr,
    lifecycle,
    modules,
    state,
    test,
    #[cfg(feature = "parity")]
    plugins
);

#[test]
fn every_folder_of_cases_is_a_group() {
    for path in entries(CASES).filter(|path| path.is_dir()) {
        assert!(GROUPS.iter().any(|group| path.ends_with(group)), "no test runs {path:?}");
    }
}

struct Settings {
    binary: PathBuf,
    only: Option<Pattern>,
    record: bool,
}

impl Settings {
    fn from_environment() -> Settings {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let binary = match variable("CONFORMANCE_BIN") {
            Some(path) if path.contains('/') => std::path::absolute(path).unwrap(),
            name => name.as_deref().unwrap_or(TERRANE).into(),
        };
        let only = variable("CONFORMANCE_ONLY")
            .map(|glob| Pattern::new(glob.trim_end_matches('/')).expect("CONFORMANCE_ONLY"));
        let record = variable("CONFORMANCE_RECORD").is_some_and(|value| value != "0");
        if record {
            let version = Sandbox::with_binary(&binary).run("version").stdout;
            assert_eq!(version.lines().next(), Some(REFERENCE), "CONFORMANCE_BIN may not record");
        }
        Settings { binary, only, record }
    }

    /// Whether the glob matches a case, its file or its group.
    fn selects(&self, id: &str) -> bool {
        let mut ids = id.match_indices('/').map(|(at, _)| &id[..at]).chain([id]);
        self.only.as_ref().is_none_or(|glob| ids.any(|id| glob.matches(id)))
    }
}

fn check_group(group: &str) {
    static SETTINGS: LazyLock<Settings> = LazyLock::new(Settings::from_environment);
    let files = selected_files(group, &SETTINGS);
    let glob_is_for_another_group = || {
        SETTINGS.only.is_some()
            && GROUPS.iter().any(|other| !selected_files(other, &SETTINGS).is_empty())
    };
    assert!(!files.is_empty() || glob_is_for_another_group(), "no case ran");

    let verdicts = check_on_all_cores(&files, &SETTINGS);
    let mut failed = 0;
    for (id, result) in &verdicts {
        let Err(problem) = result else { continue };
        failed += 1;
        let mut lines: Vec<&str> = problem.lines().collect();
        if lines.len() > LINES_PER_FAILURE {
            lines.splice(LINES_PER_FAILURE.., ["..."]);
        }
        println!("FAIL {id}\n    {}", lines.join("\n    "));
    }
    println!("{group}: {} passed, {failed} failed", verdicts.len() - failed);
    assert!(failed == 0, "{failed} cases differ from {REFERENCE}");
}

fn selected_files(group: &str, settings: &Settings) -> Vec<CaseFile> {
    entries(&format!("{CASES}/{group}"))
        .filter(|path| path.extension().is_some_and(|extension| extension == "toml"))
        .map(|path| CaseFile::load(group, &path))
        .filter(|file| file.is_selected(settings))
        .collect()
}

fn entries(folder: &str) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).expect(folder).map(|entry| entry.unwrap().path())
}

fn check_on_all_cores(files: &[CaseFile], settings: &Settings) -> Vec<Verdict> {
    let next = AtomicUsize::new(0);
    let work = || -> Vec<Verdict> {
        let claimed = std::iter::from_fn(|| files.get(next.fetch_add(1, Ordering::Relaxed)));
        claimed.flat_map(|file| file.check(settings)).collect()
    };
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let mut verdicts: Vec<Verdict> = thread::scope(|scope| {
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    verdicts.sort();
    verdicts
}
