//! Installs modules, and finds them again.

use std::path::PathBuf;

use terrane_config::{Config, Files, Locator, ModuleRequest, Options, Stage};
use terrane_hcl::Diagnostic;
use terrane_install::Settings;
use terrane_install::modules::{Event, Installer, Manifest};
use terrane_install::providers::Requirements;
use terrane_test::{Loader, Suite};

use crate::app::{App, Result};
use crate::commands::load_suite;

/// All that needs modules and providers: the configuration, and the modules that its tests run.
pub struct Code {
    pub config: Config,
    tests: Suite,
}

impl Code {
    pub fn is_empty(&self) -> bool {
        self.config.files.is_empty() && self.tests.modules().next().is_none()
    }

    pub fn add_providers_of_tests(&self, required: &mut Requirements) {
        let needed = self.tests.modules().flat_map(Config::providers);
        for (source, constraints) in needed.filter(|(source, _)| !source.is_builtin()) {
            required.entry(source).or_default().extend(constraints);
        }
    }
}

/// A rehearsal needs no `init` for local modules.
pub fn installed(
    app: &App,
) -> impl FnMut(&ModuleRequest) -> std::result::Result<PathBuf, Diagnostic> {
    let (working, rehearsal) = (app.working_dir(), app.is_rehearsal());
    let manifest = std::cell::LazyCell::new(move || Manifest::read(&working));
    move |request| match request.local_dir() {
        Some(dir) if rehearsal => Ok(dir),
        _ => manifest.as_ref().map_err(Diagnostic::clone)?.locate(request),
    }
}

pub fn load_installed(app: &App) -> Result<Code> {
    load(app, &mut installed(app))
}

fn load(app: &App, locator: Locator<'_>) -> Result<Code> {
    let files = &mut Files::on_disk(".");
    let given = &app.given(files)?;
    let config =
        app.load_with(files, Options { stage: Stage::Init, given, locator: &mut *locator })?;
    Ok(Code { config, tests: load_suite(app, &mut Loader { files, given, locator })? })
}

/// Loads the code, installing each module on the way. `on_first` runs if there is any.
pub fn install(
    app: &App,
    settings: &Settings,
    upgrade: bool,
    on_first: impl FnOnce(),
) -> Result<Code> {
    let working = app.working_dir();
    let report = |event: Event| match event {
        Event::Downloading { key, package } => {
            app.ui.say(&format!("Downloading {package} for {key}..."))
        }
        Event::Installed { key, dir } => app.ui.say(&format!("- {key} in {}", dir.display())),
    };
    let (mut installer, mut on_first) =
        (Installer::new(&working, settings, upgrade, &report)?, Some(on_first));
    let locator = &mut |request: &ModuleRequest| {
        if let Some(announce) = on_first.take() {
            announce();
        }
        installer.install(request)
    };
    let loaded = load(app, locator);
    let recorded = installer.finish(loaded.as_ref().ok().map(|code| &code.config));
    let code = loaded?;
    recorded?;
    Ok(code)
}
