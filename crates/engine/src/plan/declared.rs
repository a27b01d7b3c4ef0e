//! Plans the instances that the configuration declares.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use terrane_address::{ConfigResource, Key, Mode, ObjectAddress, ResourceInstance};
use terrane_config::graph::{NodeId, Part};
use terrane_hcl::Diagnostic;
use terrane_plan::{Action, Change, Goal, Reason};
use terrane_provider::propose_read;
use terrane_state::Object;
use terrane_value::{Marks, Value};

use super::imports::Wanted;
use super::{Job, Planner};
use crate::Engine;
use crate::decide::Question;
use crate::driver::{Driver, Loaded};
use crate::frame::{Frame, Instances, Place, fill};
use crate::resource::{Prepared, in_stored_order};
use crate::run::{Outcome, for_all};
use crate::scope::Scope;

pub struct Block<'a> {
    prepared: Prepared<'a>,
    driver: Arc<Driver<'a>>,
    imports: HashMap<ResourceInstance, Wanted>,
    /// The resources whose pending changes put off this data source's read.
    waits_for: Vec<NodeId>,
}

impl<'a> Planner<'a> {
    pub(super) fn start_declared(&self, node: NodeId) -> Outcome<Vec<Job<'a>>> {
        let run = self.run;
        let prepared = run.engine.prepared(node)?;
        let Prepared { module, index, block, .. } = prepared;
        run.checks.reach(run.engine, node);
        let frames = run.frames(module.id);
        for_all(frames, |frame| {
            let expansion =
                run.scope(module, Some(frame), Part::Resource(index)).expand(&block.repetition)?;
            fill(&frame.resources[index], Instances::new(expansion));
            Ok(())
        })?;
        let address =
            ConfigResource { module: module.path.clone(), resource: block.address.clone() };
        let driver = Arc::new(Driver::declared(run, prepared));
        let mut jobs = self.start_surplus(&prepared, &address, &driver);
        let is_data = block.address.mode == Mode::Data;
        let waits_for =
            if is_data { run.engine.graph.read_waits_for(run.config, node) } else { Vec::new() };
        let shared = Arc::new(Block {
            prepared,
            driver,
            imports: self.wanted_imports(&prepared, &address)?,
            waits_for,
        });
        jobs.extend(prepared.places(run).map(|place| Job::Declared(shared.clone(), place)));
        self.warn_of_keyless_replace(&prepared);
        Ok(jobs)
    }

    pub(super) fn plan_instance(&self, block: &Block<'_>, place: Place<'_>) -> Outcome {
        let Block { prepared, driver, .. } = block;
        if prepared.block.address.mode == Mode::Ephemeral {
            return self.run.open_ephemeral(prepared, driver, place);
        }
        let address = &place.address(prepared.block).current();
        let stored = self.moved.state.objects.get(address);
        let covered = self.selection.covers(&address.instance);
        let is_data = prepared.block.address.mode == Mode::Data;
        if !covered && (!is_data || self.options.goal != Goal::Destroy) {
            if let Some(value) = stored.map(|object| driver.decode(object)) {
                place.set(value);
            }
            if prepared.block.lifecycle.has_conditions() {
                self.run.checks.expect(prepared.node, address.to_string());
            }
            return Ok(());
        }
        let scope = &prepared.scope(self.run, place);
        prepared.between_conditions(scope, place, || match (is_data, self.options.goal) {
            (true, _) => self.plan_data(block, scope, place, address).map(Some),
            (false, Goal::Converge) => self.plan_managed(block, scope, place, address).map(Some),
            (false, goal) => {
                let Some(object) = stored else { return Ok(None) };
                let now = self.load(driver, (address, object), true)?;
                self.keep(
                    address,
                    now.as_ref()
                        .map(|now| self.refreshed(driver, address, now, object, false))
                        .transpose()?,
                );
                if let Some(now) = now.as_ref().filter(|_| goal == Goal::Destroy) {
                    self.plan_delete(driver, address, object, now, None)?;
                }
                Ok(now.map(|now| now.value))
            }
        })
    }

    fn plan_managed(
        &self,
        block: &Block<'_>,
        scope: &Scope<'_>,
        place: Place<'_>,
        address: &ObjectAddress,
    ) -> Outcome<Value> {
        let Block { prepared, driver, .. } = block;
        let instance = &address.instance;
        let stored = self.moved.state.objects.get(address);
        let import = block.imports.get(instance).filter(|_| stored.is_none());
        let prior = match (stored, import) {
            (Some(object), _) => self.load(driver, (address, object), true)?,
            (None, Some(wanted)) => Some(self.run.import(driver, address, wanted)?),
            (None, None) => None,
        };
        let triggered = scope.is_triggered(&prepared.block.lifecycle.replace_triggered_by)?;
        let forced = [
            (stored.is_some_and(|object| object.tainted), Reason::ReplaceBecauseTainted),
            (triggered, Reason::ReplaceByTriggers),
            (self.options.replace.contains(instance), Reason::ReplaceByRequest),
        ];
        let forced = forced.into_iter().find_map(|(applies, reason)| applies.then_some(reason));
        let config = &prepared.configuration(scope, instance)?;
        let decision = Question { prepared, driver, address: instance, config }
            .decide(prior.as_ref(), forced)?;
        let action = decision.action;
        match (&prior, stored) {
            (Some(now), Some(object)) => self.keep(
                address,
                Some(self.refreshed(driver, address, now, object, action == Action::NoOp)?),
            ),
            (Some(imported), None) => self.keep(address, Some(driver.encode(instance, imported)?)),
            (None, Some(_)) => self.keep(address, None),
            (None, None) => {}
        }
        let before = prior.map_or_else(|| driver.null(), |prior| prior.value);
        if action != Action::NoOp {
            self.note_pending(prepared, place.frame);
        }
        if action == Action::Update || action.is_replace() {
            fill(&place.instances.edited_from[place.position], before.clone());
            place.instances.any_edited.store(true, Relaxed);
        }
        let after = decision.after.value;
        self.decided(Change {
            // Terraform names a trigger that fired even for an object that is tainted or new.
            reason: triggered.then_some(Reason::ReplaceByTriggers).or(decision.reason),
            before,
            after: after.clone(),
            replace_paths: decision.replace_paths,
            private: decision.after.private,
            identity: decision.after.identity,
            import_id: import.map(|wanted| wanted.id.clone()),
            ..self.change(driver, address, action)
        });
        if action.is_replace() {
            check_destroyable(prepared, instance)?;
        }
        let will_run = |on_destroy| {
            if on_destroy {
                action == Action::DeleteThenCreate
            } else {
                action == Action::Create || action.is_replace()
            }
        };
        scope.check_runnable(
            prepared
                .block
                .provisioners
                .iter()
                .filter(|provisioner| will_run(provisioner.on_destroy)),
        )?;
        Ok(if action.is_replace() { as_replacement_is_read(&after, config) } else { after })
    }

    fn plan_data(
        &self,
        block: &Block<'_>,
        scope: &Scope<'_>,
        place: Place<'_>,
        address: &ObjectAddress,
    ) -> Outcome<Value> {
        let Block { prepared, driver, .. } = block;
        let instance = &address.instance;
        let stored = self.moved.state.objects.get(address);
        let goal = self.options.goal;
        if goal == Goal::Destroy && stored.is_some() && self.selection.covers(instance) {
            self.decided(self.change(driver, address, Action::Delete));
        }
        if let Some(object) = stored.filter(|_| goal == Goal::Destroy && self.options.skip_refresh)
        {
            return Ok(driver.decode(object));
        }
        let config = prepared.configuration(scope, instance)?;
        let unread = || {
            driver
                .marked_like(&propose_read(&driver.schema.block, &config.unmarked_deep()), &config)
        };
        let read_later = |reason, after: &Value| {
            self.decided(Change {
                reason: Some(reason),
                after: after.clone(),
                ..self.change(driver, address, Action::Read)
            });
        };
        let reason = match config.is_wholly_known() {
            false => Some(Reason::ReadBecauseConfigUnknown),
            true => {
                self.is_waiting(block, place.frame).then_some(Reason::ReadBecauseDependencyPending)
            }
        };
        if let Some(reason) = reason {
            if goal != Goal::Converge {
                return Ok(stored.map(|object| driver.decode(object)).unwrap_or_else(unread));
            }
            self.note_pending(prepared, place.frame);
            self.keep(address, None);
            let after = unread();
            read_later(reason, &after);
            return Ok(after);
        }

        let read = match (driver.read_data(instance, &config), &prepared.block.check) {
            (Err(errors), Some(check)) => {
                scope.fail_check(check, errors);
                None
            }
            (read, _) => Some(read?),
        };
        let value = read.map_or_else(unread, |read| read.value);
        if goal != Goal::Destroy || stored.is_some() {
            self.keep(
                address,
                Some(driver.encode(instance, &Loaded::new(value.unknown_as_null()))?),
            );
        }
        if prepared.block.check.is_some() && goal == Goal::Converge {
            read_later(Reason::ReadBecauseCheckNested, &value);
        }
        Ok(value)
    }

    /// Changes in another instance of the same module hold nothing up.
    fn is_waiting(&self, block: &Block<'_>, frame: &Frame) -> bool {
        block.waits_for.iter().any(|&id| {
            let node = &self.run.engine.graph.nodes[id];
            match node.part {
                Part::Resource(index) if node.module == block.prepared.module.id => frame.resources
                    [index]
                    .get()
                    .is_some_and(|instances| instances.pending.load(Relaxed)),
                _ => self.pending[id].load(Relaxed),
            }
        })
    }

    pub(super) fn note_pending(&self, prepared: &Prepared<'_>, frame: &Frame) {
        self.pending[prepared.node].store(true, Relaxed);
        frame.resources[prepared.index]
            .get()
            .into_iter()
            .for_each(|instances| instances.pending.store(true, Relaxed));
    }

    /// An object for the prior state. Until it is `settled` it still relies on what it relied on.
    fn refreshed(
        &self,
        driver: &Driver<'_>,
        address: &ObjectAddress,
        now: &Loaded,
        stored: &Object,
        settled: bool,
    ) -> Outcome<Object> {
        let mut object = driver.encode(&address.instance, now)?;
        if !settled && self.options.skip_refresh {
            object.dependencies = stored.dependencies.clone();
        } else if !settled && object.dependencies != stored.dependencies {
            let Engine { graph, config, .. } = self.run.engine;
            // Were a destroy to keep both directions of a reversed dependency, it would have no order.
            let is_reversed = |old: &&ConfigResource| {
                let nodes = graph
                    .find(config, old)
                    .zip(driver.prepared)
                    .filter(|_| self.options.goal == Goal::Destroy);
                nodes.is_some_and(|(old, own)| graph.upstream(old).binary_search(&own.node).is_ok())
            };
            let old = stored.dependencies.iter().filter(|old| !is_reversed(old));
            object.dependencies =
                in_stored_order(old.chain(&*object.dependencies).cloned().collect());
        }
        Ok(Object { tainted: stored.tainted, ..object })
    }

    fn warn_of_keyless_replace(&self, prepared: &Prepared<'_>) {
        let repeated = !matches!(prepared.block.repetition, terrane_config::Repetition::Single);
        for named in self.options.replace.iter().filter(|named| repeated && named.key == Key::None)
        {
            if named.resource == prepared.block.address
                && named.module.path() == prepared.module.path
            {
                let detail = format!(
                    "{named} has several instances. Name one by its key, as in -replace='{named}[KEY]'."
                );
                self.run.report(Diagnostic::warning(
                    "Incompletely-matched force-replace resource instance",
                    detail,
                ));
            }
        }
    }
}

/// Terraform leaves the schema's marks off a replacement until the apply, and plans that read it
/// show so. We follow it only for unknown values, which have no secret to show.
fn as_replacement_is_read(after: &Value, config: &Value) -> Value {
    fn unmark_unknown(value: &Value) -> Value {
        match value.is_known() {
            true if value.deep_marks().is_empty() => value.clone(),
            true => value.map_children(unmark_unknown),
            false => value.unmarked(),
        }
    }
    unmark_unknown(after).with_marks_at(Marks::SENSITIVE, &config.paths_marked(Marks::SENSITIVE))
}

pub fn check_destroyable(prepared: &Prepared<'_>, address: &ResourceInstance) -> Outcome {
    if !prepared.block.lifecycle.prevent_destroy {
        return Ok(());
    }
    let detail = format!(
        "The plan would destroy {address}, which has lifecycle.prevent_destroy set. \
         Remove that setting, or leave the resource out with -target."
    );
    Err(Diagnostic::error("Instance cannot be destroyed", detail).at(prepared.block.header).into())
}
