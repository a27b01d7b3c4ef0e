//! Evaluates expressions that stand in no block, with the root module's names.

use std::time::SystemTime;

use terrane_config::ModuleId;
use terrane_config::graph::Part;
use terrane_eval::Clock;
use terrane_hcl::{Diagnostics, Expr};
use terrane_plan::{Goal, Plan};
use terrane_state::State;
use terrane_value::Value;

use crate::run::Run;
use crate::scope::Scope;
use crate::{Engine, PlanOptions};

/// What a failure kept from being evaluated is unknown.
pub struct Console<'a>(Run<'a>);

impl Engine<'_> {
    /// Resources are as the state has them. No provider is configured, and nothing is read.
    pub fn console(&self, state: &State) -> (Console<'_>, Diagnostics) {
        let run = Run::recalling(self, Clock::Apply, &|_| {});
        run.walk_blocks(|module, index| run.recall(module, index, state, None));
        let diagnostics = run.take_diagnostics();
        (Console(run), diagnostics)
    }

    /// Resources are as a plan would leave them.
    pub fn console_after_plan(&self, state: &State) -> (Console<'_>, Diagnostics) {
        let run = self.plan_for_values(state, &PlanOptions::default());
        let diagnostics = run.take_diagnostics();
        (Console(run), diagnostics)
    }

    pub(crate) fn plan_for_values(&self, state: &State, options: &PlanOptions) -> Run<'_> {
        let run = Run::new(self, Clock::Plan(SystemTime::now()), Goal::Converge, &|_| {});
        if let Err(errors) = crate::plan::make(&run, state, options, &mut Plan::default()) {
            run.report(errors);
        }
        run
    }
}

impl Run<'_> {
    /// Once the walk is over.
    pub fn root_scope(&self) -> Scope<'_> {
        self.scope(self.config.root(), self.frames(ModuleId::ROOT).first(), Part::Leave)
    }
}

impl Console<'_> {
    pub fn evaluate(&self, expr: &Expr) -> Result<Value, Diagnostics> {
        self.0.root_scope().evaluate(expr)
    }
}
