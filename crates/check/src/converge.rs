//! Applies a configuration as far as it will go, whatever the order in which its requests come.

use std::collections::BTreeSet;

use terrane_address::Target;
use terrane_cloud::{ASSUMED, Cloud};
use terrane_engine::{Engine, PlanOptions};
use terrane_hcl::{Diagnostic, Diagnostics};
use terrane_plan::{Action, Change, Plan};
use terrane_state::Store;
use terrane_value::Value;

use crate::guesses::PLACEHOLDER;
use crate::scene::{Scene, place_of_error};
use crate::{Finding, Result, Stage, doubts, rules, store_failure};

/// How the built-in provider begins to quote a refusal.
const REFUSAL: &str = "Google answered ";

pub struct Run {
    pub store: Store,
    /// What an apply would set out to do.
    pub first_plan: Plan,
    pub failures: Vec<Failure>,
    /// How many changes the failures kept from being tried.
    pub unreached: usize,
    pub assumptions: Vec<Assumption>,
    assumes: bool,
    pub warnings: Vec<Diagnostic>,
}

pub struct Failure {
    pub error: Diagnostic,
    /// It rests on something that the rehearsal made up, or does not serve.
    pub is_doubtful: bool,
}

pub struct Assumption {
    /// The full name of the object.
    pub object: String,
    /// The address that needed it.
    pub reader: String,
}

/// Tells the cloud which APIs a plan enables, so that they start off.
pub fn expect_enabling(cloud: &Cloud, plan: &Plan) {
    let enabling = plan.changes.iter().filter(|change| {
        change.action == Action::Create
            && &*change.address.instance.resource.type_name == "google_project_service"
    });
    for after in enabling.map(|change| change.after.unmarked_deep()) {
        let text = |name| after.get(name).and_then(Value::as_str);
        // A project that is not known yet is a new one, in which they are off anyway.
        if let (Some(project), Some(service)) = (text("project"), text("service")) {
            cloud.expect_enabling(Some(project.trim_start_matches("projects/")), service);
        }
    }
}

pub fn is_refusal(error: &Diagnostic) -> bool {
    error.detail.contains(REFUSAL)
}

/// What went wrong, without the advice that follows.
pub fn first_paragraph(error: &Diagnostic) -> &str {
    error.detail.split("\n\n").next().unwrap_or_default()
}

fn pending(plan: &Plan) -> impl Iterator<Item = &Change> {
    plan.changes.iter().filter(|change| !matches!(change.action, Action::NoOp | Action::Read))
}

impl Run {
    pub fn converge(engine: &Engine<'_>, stage: &Stage) -> Result<Self> {
        let validated = engine.validate();
        if validated.has_errors() {
            return Err(validated);
        }
        let mut run = Self::start(engine, stage, Vec::new(), None)?;
        run.warnings.extend(validated);
        Ok(run)
    }

    /// Applies only `targets`, as a part of the run `whole`. It assumes what that had to, and no more.
    pub fn trial(
        engine: &Engine<'_>,
        stage: &Stage,
        whole: &Self,
        targets: Vec<Target>,
    ) -> Result<Self> {
        for assumption in &whole.assumptions {
            stage.cloud.assume(&assumption.object);
        }
        Self::start(engine, stage, targets, Some(&whole.first_plan))
    }

    fn start(
        engine: &Engine<'_>,
        stage: &Stage,
        targets: Vec<Target>,
        whole: Option<&Plan>,
    ) -> Result<Self> {
        let (mut assumptions, assumes) = (Vec::new(), whole.is_none());
        let options = PlanOptions { targets, ..PlanOptions::default() };
        let (first_plan, found) = loop {
            let (plan, found) = engine.plan(&stage.state, &options, &|_| ());
            if !assumes || !assume(&stage.cloud, &found, &mut assumptions)? {
                break (plan, found);
            }
        };
        let is_verdict =
            |it: &Diagnostic| is_refusal(it) || it.summary.contains("cannot be destroyed");
        let rests_on_guess = |it: &Diagnostic| {
            !assumes || !assumptions.is_empty() || it.detail.contains(PLACEHOLDER)
        };
        if found.iter().any(|it| it.is_error() && !is_verdict(it) && !rests_on_guess(it)) {
            return Err(found);
        }
        expect_enabling(&stage.cloud, whole.unwrap_or(&first_plan));
        let (failures, warnings) = Default::default();
        let store = Store::in_memory(stage.state.clone());
        let mut run =
            Self { store, first_plan, failures, unreached: 0, assumptions, assumes, warnings };
        run.finish(engine, stage, options, Some(found))?;
        Ok(run)
    }

    /// Applies more targets on top.
    pub fn extend(
        &mut self,
        engine: &Engine<'_>,
        stage: &Stage,
        targets: Vec<Target>,
    ) -> Result<()> {
        self.finish(engine, stage, PlanOptions { targets, ..PlanOptions::default() }, None)
    }

    /// What was refused is tried again after all the rest, for as long as that helps. `first` is
    /// what the first plan gave, if that is the one to begin with.
    fn finish(
        &mut self,
        engine: &Engine<'_>,
        stage: &Stage,
        options: PlanOptions,
        mut first: Option<Diagnostics>,
    ) -> Result<()> {
        let options = PlanOptions { skip_refresh: true, ..options };
        let mut left = usize::MAX;
        loop {
            let (later, mut found) = match first.take() {
                Some(found) => (None, found),
                None => {
                    let (plan, found) = engine.plan(&self.store.state(), &options, &|_| ());
                    (Some(plan), found)
                }
            };
            let plan = later.as_ref().unwrap_or(&self.first_plan);
            let failed_to_plan = found.has_errors();
            if !failed_to_plan {
                found.append(engine.apply(plan, &self.store, &|_| ()));
            }
            let count = pending(plan).count();
            let helps = !failed_to_plan && count < std::mem::replace(&mut left, count);
            if found.has_errors()
                && (helps || self.assumes && assume(&stage.cloud, &found, &mut self.assumptions)?)
            {
                left = if helps { left } else { usize::MAX };
                continue;
            }
            let (errors, warnings): (Vec<_>, Vec<_>) =
                found.into_iter().partition(Diagnostic::is_error);
            self.unreached = if errors.is_empty() { 0 } else { count.saturating_sub(errors.len()) };
            self.warnings.extend(warnings);
            let guesses: BTreeSet<_> = (pending(plan).filter(|it| has_placeholder(&it.after)))
                .map(|change| change.address.instance.to_string())
                .collect();
            let is_guessing = !self.assumptions.is_empty();
            let judge = |error| Failure::new(error, &stage.cloud, &guesses, is_guessing);
            self.failures = errors.into_iter().map(judge).collect::<Result<_>>()?;
            self.failures.sort_by(|a, b| a.error.address.cmp(&b.error.address));
            return Ok(());
        }
    }

    pub fn is_complete(&self) -> bool {
        self.failures.is_empty()
    }

    /// What a plan after the apply would still change.
    pub fn replan(&mut self, engine: &Engine<'_>, stage: &Stage) -> Vec<Change> {
        if !self.is_complete() {
            return Vec::new();
        }
        let plan = || engine.plan(&self.store.state(), &PlanOptions::default(), &|_| ()).0;
        let mut again = plan();
        // What was made from a guess at an object is put right once that object exists.
        if self.assumptions.iter().any(|it| it.creator(&stage.cloud).is_some()) {
            engine.apply(&again, &self.store, &|_| ());
            again = plan();
        }
        pending(&again).cloned().collect()
    }

    pub fn refusals(&self, scene: &Scene) -> Vec<Finding> {
        let certain = self.failures.iter().filter(|failure| !failure.is_doubtful);
        let finding = |Failure { error, .. }: &Failure| {
            let rule = if is_refusal(error) { &rules::REFUSED } else { &rules::APPLY_FAILS };
            let what = first_paragraph(error);
            let fix = error
                .detail
                .split_once("Likely cause: ")
                .map(|(_, it)| format!("Most likely, {it}"));
            Finding::new(
                rule,
                place_of_error(scene.config, error),
                format!("{}. {what}", error.summary),
            )
            .fix(fix.unwrap_or("Change what the message names.".into()))
        };
        certain.map(finding).collect()
    }
}

impl Failure {
    fn new(
        error: Diagnostic,
        cloud: &Cloud,
        guesses: &BTreeSet<String>,
        is_guessing: bool,
    ) -> Result<Self> {
        let address = error.address.as_deref().unwrap_or_default();
        let facts = cloud.relied_on(address).map_err(store_failure)?;
        let mut assumed = facts.iter().filter(|fact| fact.origin.as_deref() == Some(ASSUMED));
        let may_be_about =
            |object| !is_refusal(&error) || doubts::may_be_about(first_paragraph(&error), object);
        let is_doubtful = error.detail.contains(PLACEHOLDER)
            || error.detail.contains(&format!("{REFUSAL}501"))
            || guesses.contains(address)
            || assumed.any(|fact| may_be_about(&fact.object))
            // An expression may have tripped over what an assumed object lacks.
            || is_guessing && !is_refusal(&error) && !error.summary.starts_with("Cannot ");
        Ok(Self { error, is_doubtful })
    }
}

impl Assumption {
    /// The address that has since created the object.
    pub fn creator(&self, cloud: &Cloud) -> Option<String> {
        cloud.object(&self.object).ok()??.origin.filter(|origin| origin != ASSUMED)
    }
}

fn has_placeholder(value: &Value) -> bool {
    fn within(value: &Value) -> bool {
        value.as_str().is_some_and(|text| text.contains(PLACEHOLDER))
            || value.children().any(within)
    }
    within(&value.unmarked_deep())
}

/// Takes to exist what a request was refused for lacking. Tells whether there was any.
fn assume(cloud: &Cloud, found: &Diagnostics, assumptions: &mut Vec<Assumption>) -> Result<bool> {
    let known = assumptions.len();
    for error in found.iter().filter(|it| it.is_error() && is_refusal(it)) {
        let words = first_paragraph(error);
        let is_not_found = words.contains(&format!("{REFUSAL}404"));
        let is_lack = is_not_found || words.contains("not exist") || words.contains("not found");
        let Some(reader) = error.address.as_ref().filter(|_| is_lack) else { continue };
        let mut absent = cloud.relied_on(reader).map_err(store_failure)?;
        absent.retain(|fact| !fact.present && fact.element.is_none());
        // A request also looks for what it can do without, so the refusal must point to the object.
        let is_meant = |name: &str| {
            let mut ends = name.rmatch_indices('/').map(|(slash, _)| &name[slash + 1..]);
            let (id, within) = (ends.next().unwrap_or_default(), ends.next().unwrap_or(name));
            // GKE names a network by its kind and its id alone.
            let kind = within.split('/').next().unwrap_or_default().trim_end_matches('s');
            words.contains(within)
                || words.to_lowercase().contains(&format!(" {kind} \"{id}\""))
                || id.contains('.') && words.contains(id)
                || is_not_found && (absent.len() == 1 || name.contains("/b/"))
        };
        for object in absent.iter().map(|fact| &fact.object).filter(|name| is_meant(name)) {
            if assumptions[..known].iter().all(|it| it.object != *object) && cloud.assume(object) {
                assumptions.push(Assumption { object: object.clone(), reader: reader.clone() });
            }
        }
    }
    Ok(assumptions.len() > known)
}
