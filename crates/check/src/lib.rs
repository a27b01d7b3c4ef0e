//! `check` and `can`: rehearses a configuration on a throw-away cloud, and says what would go wrong.
//!
//! `converge` applies it, `races` and `teardown` try other orders, and `scene` joins the cloud's
//! objects to the addresses and lines that made them. `findings` and `questions` read that scene.
//! The crate never sees a flag, a backend or a terminal.

mod change;
mod converge;
mod diagram;
mod doubts;
mod expectations;
mod finding;
mod findings;
mod guesses;
mod itar;
mod json;
mod questions;
mod races;
mod redaction;
pub mod report;
mod rules;
mod scene;
mod silence;
mod subjects;
mod teardown;

use std::sync::Arc;

use terrane_access::network::Topology;
use terrane_cloud::Cloud;
use terrane_config::Config;
use terrane_engine::{Engine, Providers, Settings};
use terrane_hcl::{Diagnostic, Diagnostics};
use terrane_state::State;

pub use converge::expect_enabling;
pub use expectations::EXPECTATIONS_FILE;
pub use finding::{Finding, Location, Place, Rule, Severity};
pub use questions::{Question, Reply};
pub use report::Report;
pub use scene::GIVEN;
pub use terrane_access::Verdict;

use converge::Run;
use redaction::Secrets;
use scene::Scene;

pub type Result<T> = std::result::Result<T, Diagnostics>;

/// A new throw-away cloud that holds what is given, and the providers that act on it.
pub struct Stage {
    pub cloud: Arc<Cloud>,
    pub providers: Providers,
    pub settings: Settings,
    /// Empty, or the real state, whose objects the cloud then holds.
    pub state: State,
}

/// Sets up a stage, as often as it is asked.
pub type Stager<'a> = &'a dyn Fn(&Config) -> Result<Stage>;

#[derive(Default)]
pub struct Options {
    /// Judge the change from the stage's state, and not only its result.
    pub from_state: bool,
    pub itar: bool,
    /// The text of the user's expectations.
    pub expectations: String,
    /// Warnings from before the run. Those that say "not checked" are counted in the report.
    pub notices: Vec<Diagnostic>,
}

/// The teardown changes `config`. An error means that the check could not run.
pub fn check(config: &mut Config, stager: Stager, options: Options) -> Result<Report> {
    let expectations = expectations::parse(&options.expectations)?;
    let stage = stager(config)?;
    let before = options.from_state.then(|| Scene::new(config, &stage.state, &stage.cloud, &[]));
    let before = before.transpose()?;
    let engine = Engine::new(config, &stage.providers, stage.settings.clone())?;
    let mut run = Run::converge(&engine, &stage)?;
    let mut found = races::find(config, stager, &stage, &run)?;
    stage.cloud.stop_recording();
    let unsettled = run.replan(&engine, &stage);
    let state = run.store.state();
    let mut report = Report::new(config, &run, options.notices);
    let scene = Scene::new(config, &state, &stage.cloud, &report.unchecked)?;

    report.list_assumptions(&scene, &run);
    found.extend(run.refusals(&scene));
    // What is missing after a failure would make a working configuration look broken.
    if run.is_complete() {
        let topology = Topology::new(&scene.estate);
        found.extend(findings::all(&scene, &topology));
        report.proven = expectations::enforce(&scene, &topology, &expectations, &mut found);
        found.extend(findings::unsettled(&scene, &unsettled, &found));
    } else if !found.iter().any(Finding::is_error) {
        found.extend(expectations::undecided(&expectations));
    }
    let after = run.is_complete().then_some(&scene);
    report.change = before
        .as_ref()
        .and_then(|before| change::analyse(before, after, &run.first_plan, &mut found));
    report.profile = options.itar.then(|| itar::judge(&scene, run.is_complete(), &mut found));
    report.diagram = diagram::of(&scene);
    let secrets = Secrets::of(&scene, &run.first_plan);
    drop((scene, before));
    drop(engine);
    if run.is_complete() {
        found.extend(teardown::find(config, &stage, &state)?);
    }
    report.conclude(config, found);
    secrets.hide_in(&mut report);
    Ok(report)
}

pub fn can(
    config: &Config,
    stager: Stager,
    question: &Question,
    notices: Vec<Diagnostic>,
) -> Result<Reply> {
    let stage = stager(config)?;
    let engine = Engine::new(config, &stage.providers, stage.settings.clone())?;
    let run = Run::converge(&engine, &stage)?;
    let (state, report) = (run.store.state(), Report::new(config, &run, notices));
    let scene = Scene::new(config, &state, &stage.cloud, &report.unchecked)?;
    let mut reply = match run.failures.first() {
        Some(failure) => Reply::after_failure(&scene, question, failure),
        None => (question.answer(&scene, &Topology::new(&scene.estate)))
            .map_err(|why| Diagnostic::error("Invalid question", why))?,
    };
    Secrets::of(&scene, &run.first_plan).hide_in_reply(&mut reply);
    Ok(reply)
}

fn store_failure(error: impl std::fmt::Display) -> Diagnostics {
    Diagnostic::error("The embedded cloud failed", error.to_string()).into()
}
