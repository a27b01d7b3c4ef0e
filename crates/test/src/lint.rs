//! What is wrong with a test file whatever its runs would do.

use terrane_config::Config;
use terrane_hcl::{Diagnostic, Diagnostics};

use crate::expectations::Expected;
use crate::model::{Override, Run, TestFile};

pub fn file(file: &TestFile, root: &Config) -> Diagnostics {
    let configs = || file.runs.iter().map(|run| run.config(root)).chain([root]);
    let mocks = file.providers.iter().filter_map(|provider| provider.mock.as_ref());
    // A mock file is shared among tests, and may well name what this one lacks.
    let inline = mocks.flat_map(|mock| &mock.overrides).filter(|it| it.target_span.file == file.id);
    let overrides = file.overrides.iter().chain(inline);
    overrides.filter(|it| !configs().any(|config| exists(it, config))).map(stray).collect()
}

pub fn run(file: &TestFile, run: &Run, config: &Config) -> Diagnostics {
    let mut found: Diagnostics =
        run.overrides.iter().filter(|it| !exists(it, config)).map(stray).collect();
    found.extend(run.expected_failures.iter().filter_map(|it| Expected::parse(it).err()));
    for (_, passed) in
        run.providers.iter().filter(|(_, it)| file.provider(&it.from.local).is_none())
    {
        let summary = format!("Missing provider definition for {}", passed.from.local);
        let detail = "This test file has no provider or mock_provider block of that name.";
        found.push(Diagnostic::error(summary, detail).at(passed.from.span));
    }
    found
}

fn exists(Override { target, .. }: &Override, config: &Config) -> bool {
    config.module_at(&target.module.path()).is_some_and(|module| {
        target.resource.iter().all(|(resource, _)| module.resources.contains_key(resource))
    })
}

fn stray(Override { target, target_span, .. }: &Override) -> Diagnostic {
    let detail = format!("Nothing under test declares {target}, so this block has no effect.");
    Diagnostic::warning("Invalid override target", detail).at(*target_span)
}
