//! One run's plan and apply, and the destruction of what it made.

use terrane_config::Config;
use terrane_engine::{Bindings, Engine, Findings, PlanOptions, Providers, Settings, Trial};
use terrane_hcl::{Diagnostic, Diagnostics, FileId};
use terrane_plan::testing::Status;
use terrane_plan::{Goal, Plan};
use terrane_state::Store;
use terrane_value::Value;

use crate::expectations::{self, Expected};
use crate::mock::Mocks;
use crate::model::Run;

/// A run with everything worked out that it takes from its file.
pub struct Setup<'a> {
    pub file: FileId,
    pub run: &'a Run,
    /// With the run's providers and inputs.
    pub config: Config,
    pub mocks: Mocks,
    pub provider_names: Bindings,
    pub assertion_names: Bindings,
}

#[derive(Default)]
pub struct Executed {
    pub status: Status,
    pub diagnostics: Diagnostics,
    /// Errors in the file's provider blocks, which keep the run from starting.
    pub file_errors: Diagnostics,
    pub outputs: Option<Value>,
    /// That of a run that only plans.
    pub plan: Option<Plan>,
    /// Whether the state may have changed.
    pub applied: bool,
}

impl Executed {
    pub fn failed(diagnostics: Diagnostics) -> Self {
        Self { status: Status::Error, diagnostics, ..Self::default() }
    }
}

impl Setup<'_> {
    fn trial(&self) -> Trial<'_> {
        Trial::new(self.file, &self.mocks, &self.provider_names)
    }

    pub fn execute(&self, store: &Store, providers: &Providers, settings: Settings) -> Executed {
        let run = self.run;
        let trial = self.trial().asserting(&run.assertions, &self.assertion_names);
        let engine = match Engine::new(&self.config, providers, settings) {
            Ok(engine) => engine.on_trial(&trial),
            Err(errors) => return Executed::failed(errors),
        };
        let mut diagnostics = engine.validate();
        if diagnostics
            .iter()
            .any(|it| it.is_error() && it.subject.is_some_and(|at| at.file == self.file))
        {
            return Executed { file_errors: diagnostics, ..Executed::default() };
        } else if diagnostics.has_errors() {
            return Executed::failed(diagnostics);
        }
        let expected: Vec<_> = run.expected_failures.iter().flat_map(Expected::parse).collect();
        let (plan, mut found) = engine.plan(&store.state(), &run.options, &|_| {});
        let mut findings = trial.take_findings();
        if run.applies {
            expectations::drop_checks(&mut found, &findings.failures);
            diagnostics.append(found);
            if diagnostics.has_errors() {
                diagnostics.extend(came_too_soon(&findings, &expected));
                return Executed::failed(diagnostics);
            }
            found = engine.apply(&plan, store, &|_| {});
            // Applying a refresh evaluates nothing, so the plan's findings stand.
            if plan.goal != Goal::RefreshOnly {
                findings = trial.take_findings();
            }
        }
        diagnostics.append(found);
        let Findings { failures, outputs, refuted, undecidable } = findings;
        expectations::forgive(&mut diagnostics, &failures, &expected);
        let missing = expectations::missing(&failures, &expected);
        let mut status = Status::Pass;
        if diagnostics.has_errors() || !(run.applies || missing.is_empty()) {
            diagnostics.append(missing);
            status = Status::Error;
        } else {
            for (errors, verdict) in
                [(missing, Status::Fail), (refuted, Status::Fail), (undecidable, Status::Error)]
            {
                status = if errors.is_empty() { status } else { status.max(verdict) };
                diagnostics.append(errors);
            }
        }
        let plan = (!run.applies && !plan.errored).then_some(plan);
        Executed { status, diagnostics, outputs, plan, applied: run.applies, ..Executed::default() }
    }

    /// What a test made must go, even if the configuration protects it.
    pub fn destroy(
        &mut self,
        store: &Store,
        providers: &Providers,
        settings: Settings,
    ) -> Diagnostics {
        for block in self.config.modules.iter_mut().flat_map(|it| it.resources.values_mut()) {
            block.lifecycle.prevent_destroy = false;
        }
        let trial = self.trial();
        let engine = match Engine::new(&self.config, providers, settings) {
            Ok(engine) => engine.on_trial(&trial),
            Err(errors) => return errors,
        };
        let options =
            PlanOptions { goal: Goal::Destroy, skip_refresh: true, ..PlanOptions::default() };
        let (plan, mut diagnostics) = engine.plan(&store.state(), &options, &|_| {});
        if !diagnostics.has_errors() {
            diagnostics = engine.apply(&plan, store, &|_| {});
        }
        // The run has given the warnings.
        diagnostics.retain(Diagnostic::is_error);
        diagnostics
    }
}

fn came_too_soon(findings: &Findings, expected: &[Expected]) -> Option<Diagnostic> {
    let mut failures = findings.failures.iter().filter(|failure| !failure.in_check);
    let failure = failures.find(|failure| expected.iter().any(|it| it.covers(failure)))?;
    let detail = format!(
        "{} failed in the plan, so the apply that this run asks for could not start. To expect that, set command = plan.",
        failure.object
    );
    Some(Diagnostic::warning("Expected failure while planning", detail))
}
