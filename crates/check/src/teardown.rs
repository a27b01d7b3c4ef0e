//! Destroys what was applied, with every protection lifted.

use std::sync::Arc;

use terrane_config::Config;
use terrane_engine::{Engine, PlanOptions};
use terrane_plan::Goal;
use terrane_state::{Attributes, State, Store};

use crate::converge::{first_paragraph, is_refusal};
use crate::scene::place_of_error;
use crate::{Finding, Result, Stage, rules, store_failure};

pub fn find(config: &mut Config, stage: &Stage, state: &State) -> Result<Vec<Finding>> {
    for block in config.modules.iter_mut().flat_map(|module| module.resources.values_mut()) {
        block.lifecycle.prevent_destroy = false;
    }
    stage.cloud.lift_protections().map_err(store_failure)?;
    let engine = Engine::new(config, &stage.providers, stage.settings.clone())?;
    let store = Store::in_memory(unprotected(state));
    let options = PlanOptions { goal: Goal::Destroy, skip_refresh: true, ..PlanOptions::default() };
    // What is still in use is tried again after the rest.
    let errors = loop {
        let count = store.state().objects.len();
        let (plan, mut found) = engine.plan(&store.state(), &options, &|_| ());
        if !found.has_errors() {
            found = engine.apply(&plan, &store, &|_| ());
        }
        if !found.has_errors() || store.state().objects.len() == count {
            break found;
        }
    };
    let refusals =
        errors.iter().filter(|it| is_refusal(it) && it.summary.starts_with("Cannot delete"));
    let finding = |error: &terrane_hcl::Diagnostic| {
        let words = first_paragraph(error);
        Finding::new(&rules::DESTROY_REFUSED, place_of_error(config, error), format!("{}. {words}", error.summary))
            .fix("Manage what holds it in the same configuration, or remove that by hand before a destroy.")
    };
    Ok(refusals.map(finding).collect())
}

fn unprotected(state: &State) -> State {
    let mut state = state.clone();
    for object in state.objects.values_mut() {
        let Attributes::Json(text) = &object.attributes else { continue };
        let lifted = text
            .replace(r#""deletion_protection":true"#, r#""deletion_protection":false"#)
            .replace(r#""deletion_policy":"PREVENT""#, r#""deletion_policy":"DELETE""#)
            .replace(r#""force_destroy":false"#, r#""force_destroy":true"#);
        if *lifted != **text {
            Arc::make_mut(object).attributes = Attributes::Json(lifted.into());
        }
    }
    state
}
