//! `-target`: which blocks and instances a run covers.

use std::collections::{HashMap, HashSet};

use terrane_address::{
    ConfigResource, Key, ModuleInstance, ModulePath, ObjectAddress, Resource, ResourceInstance,
    Target,
};
use terrane_config::graph::{NodeId, Part};
use terrane_state::{Object, State};

use crate::Engine;

pub struct Selection<'a> {
    targets: HashSet<&'a Target>,
    /// By node.
    pub nodes: Vec<bool>,
    /// Blocks taken whole because a target needs them.
    needed: HashSet<ConfigResource>,
    /// Resources, without a key, that are destroyed because they depend on a target.
    dependants: HashSet<ResourceInstance>,
}

/// A module or a resource block, whatever its instances.
pub type Extent = (ModulePath, Option<Resource>);

/// The block, and then each module around it from the inside out.
pub fn extents(block: &ConfigResource) -> impl Iterator<Item = Extent> {
    let names = block.module.names();
    let modules =
        (1..=names.len()).rev().map(|depth| (names[..depth].iter().cloned().collect(), None));
    [(block.module.clone(), Some(block.resource.clone()))].into_iter().chain(modules)
}

pub fn keyless(instance: &ResourceInstance) -> ResourceInstance {
    ResourceInstance { key: Key::None, ..instance.clone() }
}

impl<'a> Selection<'a> {
    /// The targets and everything they need.
    pub fn to_converge(engine: &Engine<'_>, targets: &'a [Target], state: &State) -> Self {
        let Engine { graph, config, .. } = engine;
        let mut selection = Self::everything(engine, targets);
        if targets.is_empty() {
            return selection;
        }
        let named = selection.narrow(engine, state);
        let needed = (0..graph.nodes.len()).filter(|&node| selection.nodes[node] && !named[node]);
        selection.needed = needed.filter_map(|node| graph.nodes[node].address(config)).collect();
        let root = config.root();
        for output in (0..root.outputs.len()).map(|index| graph.id(root, Part::Output(index))) {
            // An output follows if it comes from selected resources alone, and from at least one.
            let upstream = graph.upstream(output);
            selection.nodes[output] =
                !upstream.is_empty() && upstream.iter().all(|&node| selection.nodes[node]);
        }
        selection.nodes = graph.with_needs(selection.nodes);
        selection
    }

    /// The targets and everything that the state says depends on them.
    pub fn to_destroy(engine: &Engine<'_>, targets: &'a [Target], state: &State) -> Self {
        let mut selection = Self::everything(engine, targets);
        if targets.is_empty() {
            return selection;
        }
        // Within one module, an object depends only on what is in its own instance of that module.
        let mut users: HashMap<(ConfigResource, Option<ModuleInstance>), Vec<&ResourceInstance>> =
            HashMap::new();
        for (ObjectAddress { instance, .. }, object) in &state.objects {
            let path = instance.module.path();
            for used in object.dependencies.iter() {
                let within = (used.module == path).then(|| instance.module.clone());
                users.entry((used.clone(), within)).or_default().push(instance);
            }
        }
        let stored = state.objects.keys().map(|address| &address.instance);
        let mut doomed: Vec<_> = stored.filter(|instance| selection.names(instance)).collect();
        while let Some(used) = doomed.pop() {
            for within in [None, Some(used.module.clone())] {
                let found = users.remove(&(used.config_resource(), within)).into_iter().flatten();
                doomed.extend(found.filter(|user| selection.dependants.insert(keyless(user))));
            }
        }
        selection.narrow(engine, state);
        selection
    }

    fn everything(engine: &Engine<'_>, targets: &'a [Target]) -> Self {
        let nodes = vec![true; engine.graph.nodes.len()];
        Self {
            targets: targets.iter().collect(),
            nodes,
            needed: HashSet::new(),
            dependants: HashSet::new(),
        }
    }

    /// Selects the blocks that are named or doomed, and what they need. Returns those blocks.
    fn narrow(&mut self, engine: &Engine<'_>, state: &State) -> Vec<bool> {
        let targets = self.targets.iter().map(|target| {
            (target.module.path(), target.resource.clone().map(|(resource, _)| resource))
        });
        let dependants =
            self.dependants.iter().map(|user| (user.module.path(), Some(user.resource.clone())));
        let wanted: HashSet<Extent> = targets.chain(dependants).collect();
        let is_wanted =
            |block: ConfigResource| extents(&block).any(|extent| wanted.contains(&extent));
        let blocks = engine.graph.nodes.iter().map(|node| node.address(engine.config));
        let named: Vec<bool> = blocks.map(|block| block.is_some_and(is_wanted)).collect();
        self.select_with_providers(engine, state, named.clone());
        named
    }

    /// Leaves only the root variables, and what the providers of the covered objects need.
    pub fn keep_only_providers(&mut self, engine: &Engine<'_>, state: &State) {
        let is_input = |node: &terrane_config::graph::Node| {
            matches!(node.part, Part::Variable(_)) && node.module == terrane_config::ModuleId::ROOT
        };
        self.select_with_providers(
            engine,
            state,
            engine.graph.nodes.iter().map(is_input).collect(),
        );
    }

    fn select_with_providers(&mut self, engine: &Engine<'_>, state: &State, mut nodes: Vec<bool>) {
        let covered = state.objects.iter().filter(|(address, _)| self.covers(&address.instance));
        covered
            .filter_map(|(address, object)| engine.provider_node_of(address, object))
            .for_each(|provider| nodes[provider] = true);
        self.nodes = engine.graph.with_needs(nodes);
    }

    pub fn is_everything(&self) -> bool {
        self.targets.is_empty()
    }

    /// Looks up each address that would contain the instance, however many targets there are.
    pub fn names(&self, instance: &ResourceInstance) -> bool {
        if self.is_everything() {
            return true;
        }
        let steps = instance.module.steps();
        let modules = steps.iter().enumerate().flat_map(|(depth, (name, key))| {
            let parent: ModuleInstance = steps[..depth].iter().cloned().collect();
            [key.clone(), Key::None]
                .map(|key| Target { module: parent.child(name.clone(), key), resource: None })
        });
        let resources = [instance.clone(), keyless(instance)].map(Target::from);
        resources.into_iter().chain(modules).any(|target| self.targets.contains(&target))
    }

    pub fn covers(&self, instance: &ResourceInstance) -> bool {
        self.names(instance)
            || self.needed.contains(&instance.config_resource())
            || self.dependants.contains(&keyless(instance))
    }
}

impl Engine<'_> {
    /// The provider block that serves a stored object: its own block's, or else the one it was made with.
    pub(crate) fn provider_node_of(
        &self,
        address: &ObjectAddress,
        object: &Object,
    ) -> Option<NodeId> {
        let node = self.graph.find(self.config, &address.instance.config_resource());
        let block = node.and_then(|node| self.graph.nodes[node].resource(self.config));
        self.graph.provider(self.config, block.map_or(&object.provider, |block| &block.provider))
    }
}
