mod files;
mod inputs;
mod model;
mod recorded;
mod versions;

use std::path::Path;

use tempfile::TempDir;
use terrane_hcl::{Diagnostics, Sources};

use crate::inputs::{Flag, Given};
use crate::{Config, Files, Options, Stage, load, local_only};

/// A folder from text in which a line `--- PATH` starts a file. What comes first is `main.tf`.
fn folder(text: &str) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    let text = format!("\n{text}");
    let mut parts = text.split("\n--- ");
    let main =
        parts.next().filter(|main| !main.trim().is_empty()).map(|main| ("main.tf", &main[1..]));
    for (path, text) in
        main.into_iter().chain(parts.map(|part| part.split_once('\n').unwrap_or((part, ""))))
    {
        let path = dir.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, format!("{text}\n")).unwrap();
    }
    dir
}

struct Outcome {
    config: Option<Config>,
    diagnostics: Diagnostics,
    sources: Sources,
}

impl Outcome {
    fn of(mut files: Files, stage: Stage, environment: &[(&str, &str)], flags: &[Flag]) -> Self {
        let environment =
            environment.iter().map(|&(name, value)| (name.to_owned(), value.to_owned()));
        let loaded = Given::collect(&mut files, environment, flags).and_then(|given| {
            load(&mut files, Options { stage, given: &given, locator: &mut local_only })
        });
        let (config, diagnostics) = loaded
            .map_or_else(|errors| (None, errors), |(config, warnings)| (Some(config), warnings));
        Self { config, diagnostics, sources: files.sources }
    }

    fn at(dir: impl AsRef<Path>, stage: Stage) -> Self {
        Self::of(Files::on_disk(dir.as_ref()), stage, &[], &[])
    }

    /// The distinct places of the errors or of the warnings, sorted. `-` is no place.
    fn places(&self, errors: bool) -> Vec<String> {
        let wanted = self.diagnostics.iter().filter(|found| found.is_error() == errors);
        let line = |span: terrane_hcl::Span| {
            (self.sources.name(span.file), self.sources.position(span.file, span.start).line)
        };
        let places: std::collections::BTreeSet<_> =
            wanted.map(|found| found.subject.map(line)).collect();
        places
            .into_iter()
            .map(|place| place.map_or("-".into(), |(file, line)| format!("{file}:{line}")))
            .collect()
    }
}
