//! `terrane test`.

use std::time::SystemTime;

use terrane_config::{Config, Files};
use terrane_engine::{Providers, Settings};
use terrane_hcl::Sources;
use terrane_plan::testing::{Event, Status};
use terrane_render::{Schemas, testing as render};
use terrane_state::State;
use terrane_test::{LiveStates, Loader, Runner, Suite};

use super::Command;
use crate::app::{App, Result, VARIABLE_FLAGS, file_error};
use crate::flags::{Flag, option, switch};
use crate::ui::Output;
use crate::{interrupts, modules, providers, rehearsal};

pub const TEST_DIRECTORY_FLAG: Flag =
    option("test-directory", "DIR", "Look for test files here, instead of in \"tests\".");

const FLAGS: &[Flag] = &[
    option("filter", "FILE", "Run only this test file. Repeatable."),
    switch("json", "Print a stream of JSON messages."),
    option("junit-xml", "FILE", "Also write the results here, in the JUnit format."),
    option("parallelism", "N", "In a run, do at most this many things at once. The default is 10."),
    TEST_DIRECTORY_FLAG,
    switch("verbose", "Show the plan or the state of each run."),
];

pub const TEST: Command = Command {
    name: "test",
    operands: "",
    summary: "Run the test files, and destroy what they create.",
    flags: &[FLAGS, VARIABLE_FLAGS],
    output: Output::Report,
    run: |app| {
        app.args.at_most(0)?;
        with_loader(app, |loader| test(app, loader))
    },
};

/// Gives `task` what it takes to load installed modules.
pub fn with_loader<T>(app: &App, task: impl FnOnce(Loader<'_>) -> Result<T>) -> Result<T> {
    let mut files = Files::on_disk(".");
    let given = &app.given(&mut files)?;
    let outcome = task(Loader { files: &mut files, given, locator: &mut modules::installed(app) });
    app.ui.know_sources(&files.sources);
    outcome
}

pub fn load_suite(app: &App, loader: &mut Loader<'_>) -> Result<Suite> {
    let dir = app.args.value("test-directory").unwrap_or(terrane_test::DEFAULT_DIR);
    let loaded = Suite::load(loader, dir);
    app.ui.know_sources(&loader.files.sources);
    let mut suite = loaded?;
    app.ui.settle(&mut suite.warnings)?;
    Ok(suite)
}

fn test(app: &App, mut loader: Loader<'_>) -> Result<u8> {
    let (root, warnings) = loader.root()?;
    let mut suite = load_suite(app, &mut loader)?;
    app.ui.settle(warnings)?;
    app.ui.settle(suite.filter(&app.args.all("filter").collect::<Vec<_>>()))?;
    let providers = &all_providers(app, suite.modules().chain([&root]))?;
    let settings = app.settings()?;
    app.ui.flush(Default::default());

    let live = LiveStates::default();
    let watched = live.clone();
    interrupts::before_exit(move || {
        render::left_behind("by the interrupted test", &watched.objects())
    });
    interrupts::catch(&app.stop);
    let schemas = providers::schemas(providers);
    let verbose = app.args.is_on("verbose").then_some::<Schemas>(&schemas);
    let mut runner = Runner {
        loader: Loader { files: loader.files, given: loader.given, locator: loader.locator },
        root: &root,
        providers,
        settings: &|| Settings { stop: Default::default(), ..settings.clone() },
        stop: &app.stop,
        live,
        report: &mut |event, sources| show(app, event, verbose, sources),
    };
    let results = runner.run(&suite)?;
    if let Some(path) = app.args.value("junit-xml") {
        std::fs::write(path, render::junit(&results, &runner.loader.files.sources))
            .map_err(|error| file_error("write the JUnit report", path, error))?;
    }
    Ok(u8::from(Status::of_all(&results) != Status::Pass))
}

fn all_providers<'a>(app: &App, configs: impl Iterator<Item = &'a Config>) -> Result<Providers> {
    let mut all = Providers::new();
    for config in configs {
        if app.is_rehearsal() {
            app.ui.settle(rehearsal::notices(app, config))?;
        }
        if !config.providers().keys().all(|source| all.contains_key(source)) {
            all.append(&mut app.providers(config, &State::default())?);
        }
    }
    Ok(all)
}

fn show(app: &App, event: Event<'_>, verbose: Option<Schemas>, sources: &Sources) {
    if app.ui.streams_json {
        return app.ui.print(&render::stream(event, verbose, sources, SystemTime::now()));
    }
    app.ui.print(&render::text(event, verbose, app.ui.style));
    if let Some(diagnostics) = event.diagnostics().filter(|found| !found.is_empty()) {
        app.ui.know_sources(sources);
        app.ui.flush(diagnostics.clone());
    }
    if let Event::LeftBehind { path, run, left, .. } = event {
        app.ui.complain(&render::left_behind(&format!("after {path}/{run}"), left));
    }
}
