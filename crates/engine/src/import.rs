//! The `import` command: takes one object into the state at once, with no plan.

use std::sync::{Arc, Mutex};

use terrane_address::{Mode, ResourceInstance};
use terrane_config::Module;
use terrane_config::graph::Part;
use terrane_eval::Clock;
use terrane_hcl::{Diagnostic, Diagnostics};
use terrane_plan::Observer;
use terrane_state::{Object, Output, State};

use crate::driver::{Driver, Loaded};
use crate::expansion::Expansion;
use crate::frame::{Instances, Place, fill};
use crate::plan::{Wanted, store_output};
use crate::run::{Outcome, Run, for_all};
use crate::validate::missing_import_target;
use crate::{Engine, lock};

struct Importer<'a> {
    run: &'a Run<'a>,
    before: &'a State,
    after: Mutex<State>,
}

impl Engine<'_> {
    /// Gives the state with the object in it, which is of no use if there are errors. Data sources
    /// are read, because a provider's configuration may need them. No resource's arguments matter.
    pub fn import(
        &self,
        state: &State,
        address: &ResourceInstance,
        id: &str,
        observer: Observer<'_>,
    ) -> (State, Diagnostics) {
        let Some(target) = self.graph.find(self.config, &address.config_resource()) else {
            return (state.clone(), missing_import_target(address).into());
        };
        if state.objects.contains_key(&address.current()) {
            let detail = format!(
                "The state already has {address}. To import another object there, first forget \
                 this one with \"terrane state rm\"."
            );
            return (state.clone(), Diagnostic::error("Resource already managed", detail).into());
        }
        let run = Run::recalling(self, Clock::Plan, observer);
        let importer = Importer { run: &run, before: state, after: Mutex::new(state.clone()) };
        run.walk_blocks(|module, index| {
            if self.graph.id(module, Part::Resource(index)) == target {
                let imported = importer.import(module, index, address, id)?;
                return run.recall(module, index, state, Some((address, &imported.value)));
            }
            match module.resources[index].address.mode {
                Mode::Managed => run.recall(module, index, state, None),
                Mode::Data | Mode::Ephemeral => importer.read(module, index),
            }
        });
        let mut after = std::mem::take(&mut *lock(&importer.after));
        after.checks.clear();
        for (name, Output { value, sensitive }) in run.root_outputs() {
            let output = Output { value: value.unknown_as_null(), sensitive };
            match value.is_known() {
                true => store_output(&mut after.outputs, name, output),
                // Terraform keeps an output that is not known yet, as a null.
                false => drop(after.outputs.insert(name.clone(), output)),
            }
        }
        (after, run.take_diagnostics())
    }
}

impl Importer<'_> {
    fn import(
        &self,
        module: &Module,
        index: usize,
        address: &ResourceInstance,
        id: &str,
    ) -> Outcome<Loaded> {
        let (run, block) = (self.run, &module.resources[index]);
        let frame = run.frames[module.id.0].get().and_then(|frames| frames.find(&address.module));
        let frame = frame.ok_or_else(|| missing_import_target(address))?;
        let expansion =
            run.scope(module, Some(frame), Part::Resource(index)).expand(&block.repetition)?;
        if matches!(expansion, Expansion::Unknown) {
            let detail = "Which instances this block has depends on objects that are not in the \
                          state. Import or apply those first.";
            return Err(Diagnostic::error("Unknown instances", detail).at(block.header).into());
        }
        expansion.position(&address.key).ok_or_else(|| missing_import_target(address))?;
        let driver = Driver::bare(run, &block.provider, &block.address)?;
        let imported = run.import(&driver, &address.current(), &Wanted::by_id(id))?;
        self.keep(address, driver.encode(address, &imported)?);
        Ok(imported)
    }

    /// An instance whose arguments are not known stays as the state has it.
    fn read(&self, module: &Module, index: usize) -> Outcome {
        let run = self.run;
        let prepared = run.engine.prepared(run.engine.graph.id(module, Part::Resource(index)))?;
        let (block, driver) = (prepared.block, Driver::declared(run, prepared));
        // Only its check needs it, and an import runs none.
        if block.check.is_some() {
            return Ok(());
        }
        for_all(run.frames(module.id), |frame| {
            let scope = run.scope(module, Some(frame), Part::Resource(index));
            let instances = Instances::new(scope.expand(&block.repetition)?);
            let instances = fill(&frame.resources[index], instances);
            for_all(0..instances.expansion.len(), |position| {
                let place = Place { frame, instances, position };
                if block.address.mode == Mode::Ephemeral {
                    return run.open_ephemeral(&prepared, &driver, place);
                }
                let address = place.address(block);
                let config = prepared.configuration(&prepared.scope(run, place), &address)?;
                if config.is_wholly_known() {
                    let read = driver.read_data(&address, &config)?;
                    self.keep(&address, driver.encode(&address, &read)?);
                    place.set(read.value);
                } else if let Some(stored) = self.before.objects.get(&address.current()) {
                    place.set(driver.decode(stored));
                }
                Ok(())
            })
        })
    }

    fn keep(&self, address: &ResourceInstance, object: Object) {
        lock(&self.after).objects.insert(address.current(), Arc::new(object));
    }
}
