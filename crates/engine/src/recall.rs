//! Evaluates the configuration with the resources as the state has them, and plans nothing.

use std::collections::BTreeMap;
use std::time::SystemTime;

use terrane_address::{Key, ResourceInstance};
use terrane_config::graph::{NodeId, Part};
use terrane_config::{Module, Repetition};
use terrane_eval::Clock;
use terrane_plan::{Goal, Observer};
use terrane_state::State;
use terrane_value::Value;

use crate::driver::Driver;
use crate::expansion::Expansion;
use crate::frame::{Frame, Instances, fill};
use crate::run::{Outcome, Run};
use crate::{Engine, MAX_INSTANCES};

impl<'a> Run<'a> {
    /// Like a destroy, it goes by the state: instances may be unknown, and checks are left out.
    pub fn recalling(
        engine: &'a Engine<'a>,
        clock: fn(SystemTime) -> Clock,
        observer: Observer<'a>,
    ) -> Self {
        Self::new(engine, clock(SystemTime::now()), Goal::Destroy, observer)
    }

    /// Evaluates every block in order. `resource` gives one its instances, by module and index.
    pub fn walk_blocks(&self, resource: impl Fn(&Module, usize) -> Outcome + Sync) {
        let nodes = &self.engine.graph.nodes;
        let needs: Vec<&[NodeId]> = nodes.iter().map(|node| &node.needs[..]).collect();
        let start = |id: NodeId| {
            match nodes[id].part {
                Part::Resource(index) => resource(&self.config[nodes[id].module], index),
                _ => self.evaluate_block(id),
            }
            .map(|()| Vec::new())
        };
        self.walk(&needs, start, |()| Ok(()));
    }

    /// Gives a resource the instances that `state` has, and `added` if that is one of its own. The
    /// block's arguments are not looked at, so they need not be complete.
    pub fn recall(
        &self,
        module: &Module,
        index: usize,
        state: &State,
        added: Option<(&ResourceInstance, &Value)>,
    ) -> Outcome {
        let block = &module.resources[index];
        let driver = Driver::bare(self, &block.provider, &block.address)
            .map_err(|error| error.at(block.type_span))?;
        for frame in self.frames(module.id) {
            let resource = block.address.clone();
            let first =
                ResourceInstance { module: frame.address.clone(), resource, key: Key::None };
            let is_own = |found: &ResourceInstance| {
                found.resource == first.resource && found.module == first.module
            };
            let mut values: BTreeMap<Key, Value> = (state.objects.range(first.current()..))
                .take_while(|(address, _)| is_own(&address.instance))
                .filter(|(address, _)| address.deposed.is_none())
                .map(|(address, object)| (address.instance.key.clone(), driver.decode(object)))
                .collect();
            let added = added.filter(|(instance, _)| is_own(instance));
            values.extend(added.map(|(instance, value)| (instance.key.clone(), value.clone())));
            values.entry(Key::None).or_insert_with(|| unknown_attributes(&driver));
            place(frame, index, &block.repetition, values);
        }
        Ok(())
    }
}

/// An object that does not exist yet still has the attributes of its type.
fn unknown_attributes(driver: &Driver<'_>) -> Value {
    let blank = driver.schema.block.empty_value();
    let entries = blank.entries().unwrap_or_default().iter();
    Value::object(entries.map(|(name, value)| (name.clone(), Value::unknown(value.ty().clone()))))
}

/// The keys that are there decide the instances, whatever `count` or `for_each` would now give.
fn place(frame: &Frame, index: usize, repetition: &Repetition, values: BTreeMap<Key, Value>) {
    let indexes = values.keys().filter_map(|key| match key {
        Key::Int(index) => usize::try_from(*index).ok().filter(|&index| index < MAX_INSTANCES),
        _ => None,
    });
    let names = values.keys().filter_map(|key| match key {
        Key::String(name) => Some((name.clone(), Value::dynamic())),
        _ => None,
    });
    let expansion = match repetition {
        Repetition::Single => Expansion::Single,
        Repetition::Count(_) => Expansion::Count(indexes.max().map_or(0, |last| last + 1)),
        Repetition::ForEach(_) => Expansion::Each(names.collect()),
    };
    let expansion = if expansion.len() == 0 { Expansion::Unknown } else { expansion };
    let instances = fill(&frame.resources[index], Instances::new(expansion));
    for (key, value) in values {
        if let Some(position) = instances.expansion.position(&key) {
            fill(&instances.values[position], value);
        }
    }
}
