//! The static, block-level reference graph. It defines cycles, `-target`, deferred reads, the
//! dependencies that the state records, and the spread of `create_before_destroy`.

mod components;
mod edges;

use std::sync::Arc;

use terrane_address::{ConfigResource, Key, Mode, ProviderConfig};
use terrane_hcl::{Diagnostic, Diagnostics, Span, Step};

pub use components::components;

use crate::{Config, Module, ModuleId, ResourceBlock};

pub type NodeId = usize;

/// A block's place among those of its kind in its module.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// Expands a module call. Everything in the module needs it.
    Enter,
    /// Needs everything in the module.
    Leave,
    Variable(usize),
    Local(usize),
    Resource(usize),
    Output(usize),
    Check(usize),
    Provider(usize),
}

pub struct Node {
    pub module: ModuleId,
    pub part: Part,
    /// Sorted and distinct.
    pub needs: Vec<NodeId>,
    /// The part of `needs` that decides which instances a resource has.
    pub expansion_needs: Vec<NodeId>,
    /// The part of `needs` that `depends_on` names.
    pub depends_on: Vec<NodeId>,
    /// The resources that the block's own expressions read.
    pub reads: Vec<Read>,
}

pub struct Read {
    pub resource: NodeId,
    pub key: Key,
    pub attribute: Vec<Step>,
}

pub struct Graph {
    pub nodes: Vec<Node>,
    layout: Layout,
    /// Every node after those it needs.
    order: Vec<NodeId>,
    /// Per node, the resources that it needs at any distance, sorted.
    upstream: Vec<Arc<[NodeId]>>,
    creates_first: Vec<bool>,
}

/// Numbers the nodes, so that those of one module are consecutive.
struct Layout(Vec<NodeId>);

impl Layout {
    fn provider(&self, config: &Config, address: &ProviderConfig) -> Option<NodeId> {
        let (module, index) = config.provider_block(address)?;
        Some(self.id(module, Part::Provider(index)))
    }

    fn new(config: &Config) -> Self {
        let sizes = config.modules.iter().map(|module| parts(module).count());
        Self(sizes.scan(0, |next, size| Some(std::mem::replace(next, *next + size))).collect())
    }

    fn id(&self, module: &Module, part: Part) -> NodeId {
        self.0[module.id.0] + slot(module, part)
    }
}

/// A part's position among the nodes of its module.
fn slot(module: &Module, part: Part) -> usize {
    let locals = 2 + module.variables.len();
    let resources = locals + module.locals.len();
    let outputs = resources + module.resources.len();
    let checks = outputs + module.outputs.len();
    match part {
        Part::Enter => 0,
        Part::Leave => 1,
        Part::Variable(index) => 2 + index,
        Part::Local(index) => locals + index,
        Part::Resource(index) => resources + index,
        Part::Output(index) => outputs + index,
        Part::Check(index) => checks + index,
        Part::Provider(index) => checks + module.checks.len() + index,
    }
}

fn parts(module: &Module) -> impl Iterator<Item = Part> {
    [Part::Enter, Part::Leave]
        .into_iter()
        .chain((0..module.variables.len()).map(Part::Variable))
        .chain((0..module.locals.len()).map(Part::Local))
        .chain((0..module.resources.len()).map(Part::Resource))
        .chain((0..module.outputs.len()).map(Part::Output))
        .chain((0..module.checks.len()).map(Part::Check))
        .chain((0..module.providers.len()).map(Part::Provider))
}

impl Graph {
    /// Fails on cycles. A reference to something undeclared makes no edge; evaluation reports it.
    pub fn new(config: &Config) -> Result<Self, Diagnostics> {
        let layout = Layout::new(config);
        let nodes = edges::connect(config, &layout);
        let groups = components(nodes.len(), |node| &nodes[node].needs);
        let cycles: Diagnostics = groups
            .iter()
            .filter(|group| group.len() > 1)
            .map(|group| cycle(config, &nodes, group))
            .collect();
        if !cycles.is_empty() {
            return Err(cycles);
        }
        let order: Vec<NodeId> = groups.into_iter().flatten().collect();
        let upstream = upstream_resources(&nodes, &order);
        let mut graph = Self { nodes, layout, order, upstream, creates_first: Vec::new() };
        graph.creates_first = graph.creating_first(config, |_| true);
        Ok(graph)
    }

    /// The nodes even if they form cycles, for drawing them.
    pub fn unchecked_nodes(config: &Config) -> Vec<Node> {
        edges::connect(config, &Layout::new(config))
    }

    pub fn id(&self, module: &Module, part: Part) -> NodeId {
        self.layout.id(module, part)
    }

    /// The node that must be evaluated before a provider configuration is used.
    pub fn provider(&self, config: &Config, address: &ProviderConfig) -> Option<NodeId> {
        self.layout.provider(config, address)
    }

    pub fn find(&self, config: &Config, address: &ConfigResource) -> Option<NodeId> {
        let module = config.module_at(&address.module)?;
        Some(self.id(module, Part::Resource(module.resources.get_index_of(&address.resource)?)))
    }

    /// The resources that a node needs, at any distance.
    pub fn upstream(&self, node: NodeId) -> &[NodeId] {
        &self.upstream[node]
    }

    /// Whether the resource, or one that needs it, has `create_before_destroy`.
    pub fn creates_first(&self, node: NodeId) -> bool {
        self.creates_first[node]
    }

    /// [`Graph::creates_first`] for each node, when only the selected resources count.
    pub fn creating_first(
        &self,
        config: &Config,
        is_selected: impl Fn(NodeId) -> bool,
    ) -> Vec<bool> {
        let asks = |(id, node): (NodeId, &Node)| {
            is_selected(id)
                && node.resource(config).is_some_and(|block| block.lifecycle.create_before_destroy)
        };
        self.with_needs(self.nodes.iter().enumerate().map(asks).collect())
    }

    /// The ephemeral resources, each before those that it needs.
    pub fn ephemeral(&self, config: &Config) -> Vec<NodeId> {
        let mode = |id: NodeId| self.nodes[id].resource(config).map(|block| block.address.mode);
        self.order.iter().rev().copied().filter(|&id| mode(id) == Some(Mode::Ephemeral)).collect()
    }

    /// Adds to a selection of nodes everything that they need.
    pub fn with_needs(&self, mut selected: Vec<bool>) -> Vec<bool> {
        for &id in self.order.iter().rev() {
            if selected[id] {
                self.nodes[id].needs.iter().for_each(|&need| selected[need] = true);
            }
        }
        selected
    }

    /// The resources whose pending changes put off a data source's read until the apply.
    pub fn read_waits_for(&self, config: &Config, id: NodeId) -> Vec<NodeId> {
        let node = &self.nodes[id];
        if node.resource(config).is_some_and(|block| block.lifecycle.has_conditions()) {
            return self.upstream(id).to_vec();
        }
        let is_managed = |id: &NodeId| {
            self.nodes[*id].resource(config).is_some_and(|r| r.address.mode == Mode::Managed)
        };
        let mut found: Vec<NodeId> =
            node.reads.iter().map(|read| read.resource).filter(is_managed).collect();
        let modules = std::iter::successors(Some(&config[node.module]), |module| {
            Some(&config[module.parent?])
        });
        let calls = modules.map(|module| &self.nodes[self.id(module, Part::Enter)]);
        for &named in calls.chain([node]).flat_map(|node| &node.depends_on) {
            match self.nodes[named].part {
                Part::Resource(_) => found.push(named),
                _ => found.extend(self.upstream(named)),
            }
        }
        found
    }
}

impl Node {
    pub fn resource<'c>(&self, config: &'c Config) -> Option<&'c ResourceBlock> {
        match self.part {
            Part::Resource(index) => Some(&config[self.module].resources[index]),
            _ => None,
        }
    }

    /// The address of a resource block.
    pub fn address(&self, config: &Config) -> Option<ConfigResource> {
        let resource = self.resource(config)?.address.clone();
        Some(ConfigResource { module: config[self.module].path.clone(), resource })
    }

    /// The block's address, and where it is declared.
    pub fn describe(&self, config: &Config) -> (String, Option<Span>) {
        let module = &config[self.module];
        let named = |kind: &str, name: &str, span| {
            (module.path.qualify(format_args!("{kind}.{name}")), Some(span))
        };
        match self.part {
            Part::Enter | Part::Leave => {
                (module.path.to_string(), config.caller(module).map(|(_, call)| call.header))
            }
            Part::Variable(i) => {
                named("var", &module.variables[i].name, module.variables[i].header)
            }
            Part::Local(i) => named("local", &module.locals[i].name, module.locals[i].span),
            Part::Output(i) => named("output", &module.outputs[i].name, module.outputs[i].header),
            Part::Check(i) => named("check", &module.checks[i].name, module.checks[i].header),
            Part::Resource(i) => (
                module.path.qualify(&module.resources[i].address),
                Some(module.resources[i].header),
            ),
            Part::Provider(i) => {
                (module.providers[i].address.to_string(), Some(module.providers[i].header))
            }
        }
    }
}

fn upstream_resources(nodes: &[Node], order: &[NodeId]) -> Vec<Arc<[NodeId]>> {
    let mut upstream: Vec<Arc<[NodeId]>> = vec![Arc::default(); nodes.len()];
    // `seen[r] == id` says that resource `r` is already in the set being built for `id`.
    let mut seen = vec![usize::MAX; nodes.len()];
    for &id in order {
        let needs = &nodes[id].needs;
        let direct = needs.iter().filter(|&&need| matches!(nodes[need].part, Part::Resource(_)));
        let inherited = needs.iter().flat_map(|&need| upstream[need].iter());
        let mut found: Vec<NodeId> = direct
            .chain(inherited)
            .copied()
            .filter(|&r| std::mem::replace(&mut seen[r], id) != id)
            .collect();
        let same =
            needs.iter().map(|&need| &upstream[need]).find(|set| set.len() == found.len()).cloned();
        upstream[id] = same.unwrap_or_else(|| {
            found.sort_unstable();
            found.into()
        });
    }
    upstream
}

/// A cycle has no one line at fault, so its detail follows one way round it, line by line.
fn cycle(config: &Config, nodes: &[Node], group: &[NodeId]) -> Diagnostic {
    let mut visited: std::collections::HashMap<NodeId, Option<usize>> =
        group.iter().map(|&id| (id, None)).collect();
    let mut walk = Vec::new();
    let mut next = group.iter().min().copied();
    while let Some(id) = next.filter(|id| visited[id].is_none()) {
        visited.insert(id, Some(walk.len()));
        walk.push(id);
        next = nodes[id].needs.iter().copied().find(|need| visited.contains_key(need));
    }
    let start = next.and_then(|id| visited[&id]).unwrap_or(0);
    let members: Vec<_> = walk[start..].iter().map(|&id| nodes[id].describe(config)).collect();
    let names: Vec<&str> = members.iter().map(|(name, _)| name.as_str()).collect();
    let mut detail = String::from("Each of these needs the next, and the last needs the first:");
    for (name, span) in &members {
        let place = span.map(|span| format!(" ({})", config.sources.describe(span)));
        detail += &format!("\n  {name}{}", place.unwrap_or_default());
    }
    Diagnostic::error(format!("Cycle: {}", names.join(", ")), detail)
}
