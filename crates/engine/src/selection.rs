//! `-target`: which blocks and instances a run covers.

use std::collections::{HashMap, HashSet};

use terrane_address::{ConfigResource, ResourceInstance, Target};
use terrane_config::graph::Part;
use terrane_state::State;

use crate::Engine;

pub struct Selection<'a> {
    targets: &'a [Target],
    /// By node.
    pub nodes: Vec<bool>,
    /// Blocks taken whole because of their relation to a target.
    related: HashSet<ConfigResource>,
}

impl<'a> Selection<'a> {
    /// The targets and everything they need.
    pub fn to_converge(engine: &Engine<'_>, targets: &'a [Target], state: &State) -> Self {
        let mut selection = Self::new(engine, targets, HashSet::new(), state);
        if targets.is_empty() {
            return selection;
        }
        let needed =
            engine.graph.nodes.iter().zip(&selection.nodes).filter(|(_, selected)| **selected);
        let blocks = needed.filter_map(|(node, _)| node.address(engine.config));
        selection.related =
            blocks.filter(|block| !targets.iter().any(|target| target.touches(block))).collect();
        let root = engine.config.root();
        for output in
            (0..root.outputs.len()).map(|index| engine.graph.id(root, Part::Output(index)))
        {
            // An output follows if it comes from selected resources alone, and from at least one.
            let upstream = engine.graph.upstream(output);
            selection.nodes[output] =
                !upstream.is_empty() && upstream.iter().all(|&node| selection.nodes[node]);
        }
        selection.nodes = engine.graph.with_needs(selection.nodes);
        selection
    }

    /// The targets and everything that depends on them.
    pub fn to_destroy(engine: &Engine<'_>, targets: &'a [Target], state: &State) -> Self {
        let mut dependants: HashMap<ConfigResource, HashSet<ConfigResource>> = HashMap::new();
        let mut doomed = Vec::new();
        for (address, object) in state.objects.iter().filter(|_| !targets.is_empty()) {
            let block = address.instance.config_resource();
            let upstream = engine
                .graph
                .find(engine.config, &block)
                .map_or(&[][..], |node| engine.graph.upstream(node));
            let declared =
                upstream.iter().filter_map(|&node| engine.graph.nodes[node].address(engine.config));
            for dependency in declared.chain(object.dependencies.iter().cloned()) {
                dependants.entry(dependency).or_default().insert(block.clone());
            }
            if targets.iter().any(|target| target.contains(&address.instance)) {
                doomed.push(block);
            }
        }
        let mut related = HashSet::new();
        while let Some(block) = doomed.pop() {
            let found = dependants.remove(&block).into_iter().flatten();
            doomed.extend(found.filter(|dependant| related.insert(dependant.clone())));
        }
        Self::new(engine, targets, related, state)
    }

    fn new(
        engine: &Engine<'_>,
        targets: &'a [Target],
        related: HashSet<ConfigResource>,
        state: &State,
    ) -> Self {
        let Engine { graph, config, .. } = engine;
        let mut selection =
            Self { targets, nodes: vec![targets.is_empty(); graph.nodes.len()], related };
        if targets.is_empty() {
            return selection;
        }
        for (id, node) in graph.nodes.iter().enumerate() {
            selection.nodes[id] =
                node.address(config).is_some_and(|block| selection.covers_block(&block));
        }
        // An object whose block is gone still needs its provider.
        for (address, object) in &state.objects {
            if selection.covers(&address.instance)
                && let Some((module, index)) = config.provider_block(&object.provider)
            {
                selection.nodes[graph.id(module, Part::Provider(index))] = true;
            }
        }
        selection.nodes = graph.with_needs(selection.nodes);
        selection
    }

    pub fn is_everything(&self) -> bool {
        self.targets.is_empty()
    }

    pub fn names(&self, instance: &ResourceInstance) -> bool {
        self.is_everything() || self.targets.iter().any(|target| target.contains(instance))
    }

    pub fn covers(&self, instance: &ResourceInstance) -> bool {
        self.names(instance) || self.related.contains(&instance.config_resource())
    }

    fn covers_block(&self, block: &ConfigResource) -> bool {
        self.is_everything()
            || self.related.contains(block)
            || self.targets.iter().any(|target| target.touches(block))
    }
}
