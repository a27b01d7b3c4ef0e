//! Applying: carries out a plan's changes in order, and records each result as it comes.

mod order;
mod remove;
mod write;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use terrane_address::{ConfigResource, ObjectAddress, ProviderConfig};
use terrane_config::graph::{NodeId, Part};
use terrane_eval::Clock;
use terrane_hcl::{Diagnostic, Diagnostics};
use terrane_plan::{Action, Change, Goal, Observer, Plan};
use terrane_state::{Operation, Store};
use terrane_value::Value;

pub(crate) use order::Order;
use order::Step;

use crate::driver::Driver;
use crate::frame::{Instances, Place, fill};
use crate::plan::store_output;
use crate::resource::Prepared;
use crate::run::{Outcome, Run, for_all};
use crate::selection::Selection;
use crate::{Engine, lock};

struct Applier<'a> {
    run: &'a Run<'a>,
    plan: &'a Plan,
    store: &'a Store,
    changes: HashMap<&'a ObjectAddress, &'a Change>,
    /// Where each object that is replaced by creating first waits for its deletion.
    deposed: HashMap<&'a ObjectAddress, ObjectAddress>,
    drivers: Mutex<HashMap<(ConfigResource, &'a ProviderConfig), Arc<Driver<'a>>>>,
}

impl Engine<'_> {
    /// Whatever happens, `store` ends up holding what was done. The configuration's inputs must be
    /// the plan's variables and the ephemeral ones.
    pub fn apply(&self, plan: &Plan, store: &Store, observer: Observer<'_>) -> Diagnostics {
        let planned_at = plan
            .timestamp
            .parse::<jiff::Timestamp>()
            .map_or_else(|_| SystemTime::now(), SystemTime::from);
        let run = Run::new(self, Clock::Apply(planned_at), plan.goal, observer);
        if let Err(errors) = carry_out(&run, plan, store) {
            run.report(errors);
        }
        run.judge_assertions();
        run.take_diagnostics()
    }
}

fn carry_out(run: &Run<'_>, plan: &Plan, store: &Store) -> Outcome {
    if plan.errored {
        return Err(Diagnostic::error(
            "Cannot apply incomplete plan",
            "Planning failed, so this plan can only be shown.",
        )
        .into());
    }
    let engine = run.engine;
    let order = Order::new(engine, plan)?;
    let mut outputs = plan.prior_state.outputs.clone();
    for output in plan.outputs.iter().filter(|output| output.action == Action::Delete) {
        outputs.remove(&output.name);
    }
    store.begin(plan.prior_state.clone())?;
    if plan.goal == Goal::RefreshOnly {
        return Ok(store.finish(outputs, plan.checks.clone())?);
    }
    run.checks.expect_planned(engine, &plan.checks);
    let replaced = plan.changes.iter().filter(|change| change.action == Action::CreateThenDelete);
    let applier = Applier {
        run,
        plan,
        store,
        changes: plan.changes.iter().map(|change| (&change.address, change)).collect(),
        deposed: replaced
            .map(|change| (&change.address, plan.prior_state.free_deposed_address(&change.address)))
            .collect(),
        drivers: Mutex::default(),
    };
    let selected = applier.selected_nodes();
    applier.run.limit_to(&selected);
    let needs: Vec<&[usize]> = order.needs.iter().map(Vec::as_slice).collect();
    let start = |step: usize| match order.steps[step] {
        Step::Open(node) if selected[node] => applier.ephemeral_instances(node),
        step => applier.take(step, &selected).map(|()| Vec::new()),
    };
    run.walk(&needs, start, |(prepared, place)| {
        run.open_ephemeral(&prepared, &Driver::declared(run, prepared), place)
    });

    for (name, mut output) in run.root_outputs() {
        output.value = output.value.unknown_as_null();
        store_output(&mut outputs, name, output);
    }
    if !plan.targets.is_empty() {
        let detail = "The plan was made with -target, so changes and outputs may be pending. Run a plan without it to see.";
        run.report(Diagnostic::warning("Applied changes may be incomplete", detail));
    }
    let checks =
        if plan.goal == Goal::Destroy { plan.checks.clone() } else { run.checks.results(engine) };
    Ok(store.finish(outputs, checks)?)
}

impl<'a> Applier<'a> {
    /// A destroy evaluates only what its providers' configurations need.
    fn selected_nodes(&self) -> Vec<bool> {
        let engine = self.run.engine;
        if self.plan.goal != Goal::Destroy {
            return Selection::to_converge(engine, &self.plan.targets, &self.plan.prior_state)
                .nodes;
        }
        let mut selected = vec![false; engine.graph.nodes.len()];
        self.plan
            .changes
            .iter()
            .filter_map(|change| self.run.engine.graph.provider(self.run.config, &change.provider))
            .for_each(|node| selected[node] = true);
        engine.graph.with_needs(selected)
    }

    fn take(&self, step: Step, selected: &[bool]) -> Outcome {
        match step {
            Step::Evaluate(node) if selected[node] => {
                match self.run.engine.graph.nodes[node].part {
                    Part::Resource(_) => self.expand(node),
                    _ => self.run.evaluate_block(node),
                }
            }
            Step::Evaluate(_) | Step::Open(_) | Step::Join => Ok(()),
            Step::Write(node, change) => {
                self.write(&self.run.engine.prepared(node)?, &self.plan.changes[change])
            }
            Step::Remove(change) => self.remove(&self.plan.changes[change]),
        }
    }

    fn ephemeral_instances(&self, node: NodeId) -> Outcome<Vec<(Prepared<'a>, Place<'a>)>> {
        let prepared = self.run.engine.prepared(node)?;
        Ok(prepared.places(self.run).map(|place| (prepared, place)).collect())
    }

    /// Finds a resource's instances, and gives their values to those that will not be written.
    fn expand(&self, node: NodeId) -> Outcome {
        let run = self.run;
        let prepared = run.engine.prepared(node)?;
        let driver = Driver::declared(run, prepared);
        run.checks.reach(run.engine, node);
        for_all(run.frames(prepared.module.id), |frame| {
            let scope = run.scope(prepared.module, Some(frame), Part::Resource(prepared.index));
            let instances = fill(
                &frame.resources[prepared.index],
                Instances::new(scope.expand(&prepared.block.repetition)?),
            );
            for place in
                (0..instances.expansion.len()).map(|position| Place { frame, instances, position })
            {
                let address = place.address(prepared.block).current();
                let value = match self.changes.get(&address) {
                    Some(change) if change.action == Action::NoOp => Some(change.after.clone()),
                    Some(change) if change.action != Action::Delete => None,
                    _ => self
                        .plan
                        .prior_state
                        .objects
                        .get(&address)
                        .map(|object| driver.decode(object)),
                };
                let lacking = (run.goal == Goal::Destroy).then(Value::dynamic);
                value.or(lacking).into_iter().for_each(|value| place.set(value));
            }
            Ok(())
        })
    }

    fn driver(&self, change: &'a Change) -> Outcome<Arc<Driver<'a>>> {
        let key = (change.instance().config_resource(), &change.provider);
        if let Some(driver) = lock(&self.drivers).get(&key) {
            return Ok(driver.clone());
        }
        let driver = Arc::new(Driver::new(self.run, &key.0, key.1)?);
        Ok(lock(&self.drivers).entry(key).or_insert(driver).clone())
    }

    /// Makes it durable that an operation may have begun, so that a crash cannot hide it.
    fn announce(
        &self,
        driver: &Driver<'_>,
        address: &ObjectAddress,
        operation: Operation,
    ) -> Outcome {
        if driver.session()?.has_remote_objects() {
            self.stop_unless(self.store.intend(address, operation))?;
        }
        Ok(())
    }

    /// Once the journal fails, nothing more may be changed.
    fn stop_unless(&self, recorded: Result<(), Diagnostic>) -> Outcome {
        Ok(recorded.inspect_err(|_| {
            self.run.engine.settings.stop.store(true, std::sync::atomic::Ordering::Relaxed)
        })?)
    }
}
