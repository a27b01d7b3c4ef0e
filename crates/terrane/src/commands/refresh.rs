//! `terrane refresh`.

use terrane_engine::Engine;
use terrane_hcl::Diagnostic;
use terrane_plan::Goal;
use terrane_state::State;

use super::{Command, apply};
use crate::app::{App, Result, VARIABLE_FLAGS};
use crate::backend::STATE_FLAGS;
use crate::planning::{RUN_FLAGS, TARGET_FLAG};
use crate::ui::Output;

pub const REFRESH: Command = Command {
    name: "refresh",
    operands: "",
    summary: "Bring the state up to date with the real objects, without asking.",
    flags: &[&[TARGET_FLAG], VARIABLE_FLAGS, RUN_FLAGS, STATE_FLAGS],
    output: Output::Report,
    run,
};

fn run(app: &mut App) -> Result<u8> {
    app.args.at_most(0)?;
    let options = app.plan_options(Goal::RefreshOnly)?;
    let config = app.load_asking()?;
    let store = app.lock_state(&config, "OperationTypeRefresh")?;
    let state = store.state();
    if state.objects.is_empty() {
        let detail = "The state has no objects to refresh.";
        app.ui.settle(Diagnostic::warning("Empty or non-existent state", detail))?;
    }
    let providers = app.providers(&config, &state)?;
    let engine = Engine::new(&config, &providers, app.settings()?)?;
    app.ui.settle(engine.validate())?;
    let ((plan, diagnostics), _) = app.ui.watch(|observer| engine.plan(&state, &options, observer));
    app.ui.settle(diagnostics)?;
    // As in Terraform, the results of earlier checks go: they were about other values.
    store.replace(State { checks: Vec::new(), ..plan.prior_state })?;
    store.close()?;
    app.ui.flush(Default::default());
    apply::show_outputs(app, &store.state());
    Ok(0)
}
