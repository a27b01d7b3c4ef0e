//! Planning: refreshes the state, evaluates the configuration against it, and decides.

mod declared;
mod imports;
mod leftover;
mod moves;
mod outputs;
mod relevance;
mod triggers;

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use terrane_address::{ConfigResource, ObjectAddress, Resource, ResourceInstance, Target};
use terrane_config::graph::{NodeId, Part};
use terrane_eval::Clock;
use terrane_hcl::{Diagnostic, Diagnostics};
use terrane_plan::{Action, Change, Goal, Observer, Plan, Reason};
use terrane_state::{Object, State};

use crate::driver::{Driver, Loaded};
use crate::frame::Place;
use crate::run::{Outcome, Run, for_all};
use crate::selection::Selection;
use crate::validate::missing_import_target;
use crate::{Engine, lock};

pub(crate) use imports::Wanted;
pub(crate) use leftover::{RemovedBlocks, destroy_provisioners, removed_blocks};
pub(crate) use outputs::store_output;

#[derive(Default)]
pub struct PlanOptions {
    pub goal: Goal,
    pub skip_refresh: bool,
    pub targets: Vec<Target>,
    pub replace: Vec<ResourceInstance>,
}

type StoredObject<'a> = (&'a ObjectAddress, &'a Arc<Object>);

struct Planner<'a> {
    run: &'a Run<'a>,
    options: &'a PlanOptions,
    selection: Selection<'a>,
    moved: &'a moves::Moved,
    /// The objects of `moved.state`, by block.
    stored: BTreeMap<ConfigResource, Vec<StoredObject<'a>>>,
    imports: HashMap<&'a ConfigResource, Vec<imports::Declared<'a>>>,
    /// By node: whether the plan has anything to do for a resource.
    pending: Vec<AtomicBool>,
    found: Mutex<Findings>,
}

#[derive(Default)]
struct Findings {
    changes: Vec<Change>,
    drift: Vec<Change>,
    /// How the prior state differs from the stored one.
    refreshed: Vec<(ObjectAddress, Option<Arc<Object>>)>,
}

enum Job<'a> {
    Declared(Arc<declared::Block<'a>>, Place<'a>),
    Leftover(Arc<Driver<'a>>, StoredObject<'a>, Option<Reason>),
}

impl Engine<'_> {
    /// The configuration must be valid. With errors, the plan is partial and says so.
    pub fn plan(
        &self,
        state: &State,
        options: &PlanOptions,
        observer: Observer<'_>,
    ) -> (Plan, Diagnostics) {
        let now =
            jiff::Timestamp::from_second(jiff::Timestamp::now().as_second()).unwrap_or_default();
        let run = Run::new(self, Clock::Plan(SystemTime::from(now)), options.goal, observer);
        let mut plan = Plan {
            goal: options.goal,
            timestamp: now.to_string(),
            targets: options.targets.clone(),
            ..Plan::default()
        };
        for variable in self.config.root().variables.values() {
            let given = self.config.inputs.get(&variable.name).map(|input| &input.value);
            if variable.ephemeral {
                plan.ephemeral_variables
                    .extend(given.filter(|value| !value.is_null()).map(|_| variable.name.clone()));
            } else if let Some(value) = given.or(variable.default.as_ref()) {
                plan.variables.insert(variable.name.clone(), value.clone());
            }
        }
        let made = check_imports(&run).and_then(|()| make(&run, state, options, &mut plan));
        if let Err(errors) = made {
            run.report(errors);
        }
        run.judge_assertions();
        plan.errored = run.has_errors();
        (plan, run.take_diagnostics())
    }
}

fn check_imports(run: &Run<'_>) -> Outcome {
    let imports = run.config.modules.iter().flat_map(|module| &module.imports);
    for_all(imports.filter(|_| run.goal != Goal::Destroy), |import| {
        match run.engine.graph.find(run.config, &import.resource) {
            Some(_) => Ok(()),
            None => Err(missing_import_target(&import.resource).at(import.to.span).into()),
        }
    })
}

pub(crate) fn make(
    run: &Run<'_>,
    state: &State,
    options: &PlanOptions,
    plan: &mut Plan,
) -> Outcome {
    let engine = run.engine;
    let statements = moves::Statements::new(run.config)?;
    let moved = statements.apply(run, state);
    let selection = match options.goal {
        Goal::Destroy => {
            let mut selection = Selection::to_destroy(engine, &options.targets, &moved.state);
            // This is the way past a configuration that no longer evaluates.
            if options.skip_refresh || moved.state.objects.is_empty() {
                selection.keep_only_providers(engine, &moved.state);
            }
            selection
        }
        Goal::Converge | Goal::RefreshOnly => {
            Selection::to_converge(engine, &options.targets, &moved.state)
        }
    };
    moved.check_covered(&selection)?;
    run.limit_to(&selection.nodes);
    if !selection.is_everything() {
        let detail = "With -target the plan may leave out changes that the configuration asks for.";
        run.report(Diagnostic::warning("Resource targeting is in effect", detail));
    }
    let mut stored: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for object in &moved.state.objects {
        stored.entry(object.0.instance.config_resource()).or_default().push(object);
    }
    let pending = engine.graph.nodes.iter().map(|_| AtomicBool::new(false)).collect();
    let imports = run.config.imports();
    let planner = Planner {
        run,
        options,
        selection,
        moved: &moved,
        stored,
        imports,
        pending,
        found: Mutex::default(),
    };
    planner.walk();

    let Findings { changes, drift, refreshed } = std::mem::take(&mut *lock(&planner.found));
    (plan.changes, plan.drift) = (in_address_order(changes), in_address_order(drift));
    plan.prior_state = moved.state.clone();
    for (address, object) in refreshed {
        match object {
            Some(object) => plan.prior_state.objects.insert(address, object),
            None => plan.prior_state.objects.remove(&address),
        };
    }
    plan.outputs = planner.output_changes(&mut plan.prior_state.outputs);
    if options.goal != Goal::Destroy {
        plan.checks = run.checks.results(engine);
    }
    plan.relevant_attributes = planner.relevant_attributes(plan);
    if run.has_errors() {
        return Ok(());
    }
    statements.check_sources_gone(run)?;
    Ok(crate::apply::Order::new(engine, plan).map(drop)?)
}

fn in_address_order(mut changes: Vec<Change>) -> Vec<Change> {
    changes.sort_by(|a, b| a.address.cmp(&b.address));
    changes
}

impl<'a> Planner<'a> {
    fn walk(&'a self) {
        let Run { engine, config, .. } = self.run;
        let nodes = &engine.graph.nodes;
        // Objects whose block is gone, or is not evaluated, wait only for their provider.
        let undeclared: Vec<_> = self
            .stored
            .iter()
            .filter(|(block, _)| {
                engine.graph.find(config, block).is_none_or(|node| !self.selection.nodes[node])
            })
            .collect();
        let providers = |objects: &[StoredObject<'_>]| {
            let mut providers: Vec<NodeId> = objects
                .iter()
                .filter_map(|(address, object)| engine.provider_node_of(address, object))
                .collect();
            providers.dedup();
            providers
        };
        let provider_needs: Vec<Vec<NodeId>> =
            undeclared.iter().map(|(_, objects)| providers(objects)).collect();
        let needs: Vec<&[NodeId]> = nodes
            .iter()
            .map(|node| &node.needs)
            .chain(&provider_needs)
            .map(Vec::as_slice)
            .collect();
        let start = |step: usize| match nodes.get(step) {
            None => self.start_undeclared(
                undeclared[step - nodes.len()].0,
                undeclared[step - nodes.len()].1,
            ),
            Some(_) if !self.selection.nodes[step] => Ok(Vec::new()),
            Some(node) if matches!(node.part, Part::Resource(_)) => self.start_declared(step),
            Some(_) => self.run.evaluate_block(step).map(|()| Vec::new()),
        };
        self.run.walk(&needs, start, |job| match job {
            Job::Declared(block, place) => self.plan_instance(&block, place),
            Job::Leftover(driver, stored, reason) => self.plan_leftover(&driver, stored, reason),
        });
    }

    /// Upgrades and refreshes a stored object, and notes any drift. `None` when it is gone.
    fn load(
        &self,
        driver: &Driver<'_>,
        (address, object): StoredObject<'_>,
        refresh: bool,
    ) -> Outcome<Option<Loaded>> {
        let instance = &address.instance;
        let source = self.moved.from.get(instance).map(|old| &old.resource);
        let is_foreign = |old: &&Resource| {
            let renamed_to_other = old.name != instance.resource.name
                && object.provider.source != driver.provider.source;
            renamed_to_other || old.type_name != instance.resource.type_name
        };
        let before = match source.filter(is_foreign) {
            Some(old) => driver.convert(instance, &old.type_name, object)?,
            None => driver.upgrade(instance, object)?,
        };
        let now = match refresh && !self.options.skip_refresh {
            true => driver.refresh(address, &before)?,
            false => Some(before.clone()),
        };
        let action = match &now {
            None => Action::Delete,
            Some(now) if crate::decide::same(&before.value, &now.value) => Action::NoOp,
            Some(_) => Action::Update,
        };
        let moved = self.options.goal == Goal::RefreshOnly
            && self.moved.from.contains_key(&address.instance);
        if address.deposed.is_none() && (action != Action::NoOp || moved) {
            let after = now.as_ref().map_or_else(|| driver.null(), |now| now.value.clone());
            let drift =
                Change { before: before.value, after, ..self.change(driver, address, action) };
            lock(&self.found).drift.push(drift);
        }
        Ok(now)
    }

    /// A change with neither a before nor an after.
    fn change(&self, driver: &Driver<'_>, address: &ObjectAddress, action: Action) -> Change {
        Change {
            address: address.clone(),
            moved_from: self
                .moved
                .from
                .get(&address.instance)
                .filter(|_| self.options.goal != Goal::Destroy)
                .cloned(),
            provider: driver.provider.clone(),
            action,
            reason: None,
            before: driver.null(),
            after: driver.null(),
            replace_paths: Vec::new(),
            private: Arc::default(),
            import_id: None,
            identity: None,
        }
    }

    fn decided(&self, change: Change) {
        lock(&self.found).changes.push(change);
    }

    fn keep(&self, address: &ObjectAddress, object: Option<Object>) {
        lock(&self.found).refreshed.push((address.clone(), object.map(Arc::new)));
    }
}
