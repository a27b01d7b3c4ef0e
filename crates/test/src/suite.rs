//! Finds the test files, and loads the modules that they run.

use std::collections::HashSet;
use std::io;
use std::path::{Component, Path, PathBuf};

use terrane_address::ModulePath;
use terrane_config::inputs::Given;
use terrane_config::{Config, Files, Locator, ModuleRequest, Options, Root, Stage};
use terrane_hcl::{Diagnostic, Diagnostics};

use crate::model::{Run, TestFile};
use crate::{decode, lint};

/// Where test files are looked for, besides the root module's folder.
pub const DEFAULT_DIR: &str = "tests";

/// What loading a module takes.
pub struct Loader<'a> {
    pub files: &'a mut Files,
    pub given: &'a Given,
    pub locator: Locator<'a>,
}

pub struct Suite {
    /// In path order.
    pub(crate) files: Vec<TestFile>,
    pub(crate) dir: PathBuf,
    pub warnings: Diagnostics,
}

/// The paths of a folder's `.KIND.hcl` and `.KIND.json` files.
pub(crate) fn files_in(files: &Files, dir: &Path, kind: &str) -> io::Result<Vec<String>> {
    let endings = [format!(".{kind}.hcl"), format!(".{kind}.json")];
    let mut names = files.names_in(dir)?;
    names.retain(|name| !name.starts_with('.') && endings.iter().any(|end| name.ends_with(end)));
    let dir = without_dots(dir);
    Ok(names.iter().map(|name| dir.join(name).display().to_string()).collect())
}

fn without_dots(path: &Path) -> PathBuf {
    path.components().filter(|part| *part != Component::CurDir).collect()
}

impl Suite {
    /// Reads the test files in the root module's folder and in `dir`.
    pub fn load(loader: &mut Loader<'_>, dir: &str) -> Result<Self, Diagnostics> {
        let mut suite = Self {
            files: Vec::new(),
            dir: without_dots(dir.as_ref()),
            warnings: Diagnostics::new(),
        };
        let mut errors = Diagnostics::new();
        for path in suite.find(loader.files)? {
            match decode::file(loader.files, &path) {
                Ok(file) => suite.files.push(file),
                Err(found) => errors.append(found),
            }
        }
        if errors.has_errors() {
            return Err(errors);
        }
        for file in &mut suite.files {
            for run in file.runs.iter_mut().filter(|run| run.module.is_some()) {
                let loaded = loader.load(&file.path, run, Stage::Init, Root::default());
                let config = loaded.map_err(|found| errors.append(found)).ok();
                if let Some(module) = &mut run.module {
                    module.config = config;
                }
            }
        }
        let mut seen = HashSet::new();
        errors.retain(|error| seen.insert((error.summary.clone(), loader.place(error))));
        if errors.has_errors() { Err(errors) } else { Ok(suite) }
    }

    fn find(&mut self, files: &Files) -> Result<Vec<String>, Diagnostic> {
        let dir = &self.dir;
        if dir.components().any(|part| !matches!(part, Component::Normal(_))) {
            let detail = "It must be a relative path to a folder inside the root module's.";
            return Err(Diagnostic::error("Invalid testing directory", detail));
        }
        let mut paths = Vec::new();
        for dir in [Path::new("."), dir] {
            match files_in(files, dir, "tftest") {
                Ok(found) => paths.extend(found),
                Err(error) => {
                    let detail = format!("Cannot read {}: {error}.", dir.display());
                    let absent = [io::ErrorKind::NotFound, io::ErrorKind::NotADirectory];
                    if !absent.contains(&error.kind()) {
                        return Err(Diagnostic::error("Failed to read test directory", detail));
                    } else if dir != Path::new(DEFAULT_DIR) {
                        let summary = "Test directory does not exist";
                        self.warnings.push(Diagnostic::warning(summary, detail));
                    }
                }
            }
        }
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    /// Keeps only the named files, if any is named, and warns of names that match none.
    pub fn filter(&mut self, paths: &[&str]) -> Diagnostics {
        let mut warnings = Diagnostics::new();
        let is_named = |file: &TestFile, path: &str| without_dots(path.as_ref()) == *file.path;
        for path in paths.iter().filter(|path| !self.files.iter().any(|it| is_named(it, path))) {
            let detail = format!("-filter names {path}, which is not among the test files.");
            warnings.push(Diagnostic::warning("Unknown test file", detail));
        }
        self.files.retain(|it| paths.is_empty() || paths.iter().any(|path| is_named(it, path)));
        warnings
    }

    fn runs(&self) -> impl Iterator<Item = (&TestFile, &Run)> {
        self.files.iter().flat_map(|file| file.runs.iter().map(move |run| (file, run)))
    }

    /// The modules that runs use instead of the root module.
    pub fn modules(&self) -> impl Iterator<Item = &Config> {
        self.runs().filter_map(|(_, run)| run.module.as_ref()?.config.as_ref())
    }

    /// What is wrong without running anything. `validate` checks each local module that a run uses.
    pub fn check(
        &self,
        loader: &mut Loader<'_>,
        root: &Config,
        validate: impl Fn(&Config) -> Diagnostics,
    ) -> Diagnostics {
        let mut found: Diagnostics =
            self.files.iter().flat_map(|it| lint::file(it, root)).collect();
        let mut seen = HashSet::new();
        for (file, run) in self.runs() {
            found.append(lint::run(file, run, run.config(root)));
            let is_local = run.module.as_ref().is_some_and(|it| it.source.starts_with('.'));
            if is_local && seen.insert(&run.config(root).root().dir) {
                let loaded = loader.load(&file.path, run, Stage::Validate, Root::default());
                found.append(loaded.map_or_else(|errors| errors, |config| validate(&config)));
            }
        }
        found
    }
}

impl Loader<'_> {
    /// The root module, whose variables need not include all that was given.
    pub fn root(&mut self) -> Result<(Config, Diagnostics), Diagnostics> {
        let given = &self.given.allowing_strays();
        let options = Options { stage: Stage::Init, given, locator: self.locator };
        terrane_config::load(self.files, options)
    }

    /// The module that a run works on.
    pub(crate) fn load(
        &mut self,
        file: &str,
        run: &Run,
        stage: Stage,
        mut root: Root,
    ) -> Result<Config, Diagnostics> {
        let mut prefix = ModulePath::default();
        if let Some(module) = &run.module {
            // The key under which Terraform installs it.
            let stem = file.rsplit_once(".tftest.").map_or(file, |(stem, _)| stem);
            let names = ["test"].into_iter().chain(stem.split('/')).chain([&*run.name]);
            prefix = names.fold(prefix, |path, name| path.child(name.into()));
            let request = ModuleRequest {
                path: &prefix,
                source: &module.source,
                version: module.version.as_ref(),
                parent_dir: Path::new("."),
                header: module.header,
                source_span: module.source_span,
            };
            request.check()?;
            let dir = (self.locator)(&request)?;
            if let Err(error) = self.files.names_in(&dir) {
                let detail = format!(
                    "Cannot read {}, the module of {file}/{}: {error}.",
                    dir.display(),
                    run.name
                );
                return Err(Diagnostic::error("Unreadable module directory", detail).into());
            }
            root.dir = Some(dir);
        }
        let locator = &mut |request: &ModuleRequest<'_>| {
            let names = request.path.names().iter().cloned();
            let path = &names.fold(prefix.clone(), |path, name| path.child(name));
            (self.locator)(&ModuleRequest { path, ..*request })
        };
        let options = Options { stage, given: &self.given.allowing_strays(), locator };
        Ok(terrane_config::load_root(self.files, options, root)?.0)
    }

    /// A module that two runs use is read twice, so its spans differ where its lines do not.
    fn place(&self, diagnostic: &Diagnostic) -> String {
        let place = diagnostic.subject.map(|span| self.files.sources.describe(span));
        place.unwrap_or_else(|| diagnostic.detail.clone())
    }
}
