//! The order of an apply: a pure function of the reference graph and the planned changes.
//!
//! Instances hang behind join steps, so N instances that feed M others cost N + M edges.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use terrane_address::{ConfigResource, Key, Mode, ProviderConfig};
use terrane_config::graph::{NodeId, Part, components};
use terrane_hcl::Diagnostic;
use terrane_plan::{Action, Change, Plan};

use crate::Engine;

#[derive(Clone, Copy)]
pub enum Step {
    /// Evaluates a block or, for a resource, finds its instances.
    Evaluate(NodeId),
    /// Creates, updates or reads; or, for a no-op, checks conditions. Holds the block and the change.
    Write(NodeId, usize),
    /// Opens the instances of an ephemeral resource.
    Open(NodeId),
    /// Destroys or forgets the object of a change.
    Remove(usize),
    Join,
}

impl Step {
    /// Only a step that acts on an object has one.
    fn name(self, plan: &Plan) -> Option<String> {
        match self {
            Self::Write(_, change) => Some(plan.changes[change].address.to_string()),
            Self::Remove(change) => Some(format!("{} (destroy)", plan.changes[change].address)),
            Self::Evaluate(_) | Self::Open(_) | Self::Join => None,
        }
    }
}

/// A step's name, if it acts on an object, and the steps that it waits for.
pub type NamedStep = (Option<String>, Vec<usize>);

impl Engine<'_> {
    pub fn apply_order(&self, plan: &Plan) -> Result<Vec<NamedStep>, Diagnostic> {
        let Order { steps, needs, .. } = Order::new(self, plan)?;
        Ok(steps.into_iter().map(|step| step.name(plan)).zip(needs).collect())
    }
}

/// The first steps are the graph's nodes; a resource's is the join after all its instances.
pub struct Order {
    pub steps: Vec<Step>,
    pub needs: Vec<Vec<usize>>,
    /// `(later, earlier)` pairs that are kept unless they close a cycle.
    preferred: Vec<(usize, usize)>,
}

/// Two joins around steps that are ordered alike.
#[derive(Clone, Copy)]
struct Bracket {
    before: usize,
    after: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Write,
    /// Goes before the writes that it is related to.
    EarlyRemove,
    /// `create_before_destroy`: goes after them.
    LateRemove,
}

struct Group<'p> {
    role: Role,
    provider: &'p ProviderConfig,
    dependencies: Arc<[ConfigResource]>,
    joins: Bracket,
}

impl Order {
    pub fn new(engine: &Engine<'_>, plan: &Plan) -> Result<Self, Diagnostic> {
        let nodes = &engine.graph.nodes;
        let mut order = Self { steps: Vec::new(), needs: Vec::new(), preferred: Vec::new() };
        for (id, node) in nodes.iter().enumerate() {
            let step = match node.resource(engine.config).map(|block| block.address.mode) {
                None => Step::Evaluate(id),
                Some(Mode::Ephemeral) => Step::Open(id),
                Some(Mode::Managed | Mode::Data) => Step::Join,
            };
            order.add(step, Vec::new());
        }
        let writes = order.add_writes(engine, plan);
        order.add_removes(engine, plan, &writes);
        order.resolve(plan)?;
        Ok(order)
    }

    fn add(&mut self, step: Step, needs: Vec<usize>) -> usize {
        self.steps.push(step);
        self.needs.push(needs);
        self.steps.len() - 1
    }

    fn bracket(&mut self) -> Bracket {
        let before = self.add(Step::Join, Vec::new());
        Bracket { before, after: self.add(Step::Join, vec![before]) }
    }

    fn enclose(&mut self, step: usize, joins: Bracket) {
        self.needs[step].push(joins.before);
        self.needs[joins.after].push(step);
    }

    /// Writes follow references. One that names an instance by a literal key waits for that alone.
    fn add_writes(&mut self, engine: &Engine<'_>, plan: &Plan) -> Vec<Option<usize>> {
        let Engine { graph, config, .. } = engine;
        let mut gates = HashMap::new();
        for (id, node) in graph.nodes.iter().enumerate() {
            if let Part::Resource(_) = node.part {
                let expansion = self.add(Step::Evaluate(id), node.expansion_needs.clone());
                let gate = self.add(Step::Join, vec![expansion]);
                self.needs[id] = vec![gate];
                gates.insert(id, gate);
            }
        }
        let all_managed = self.add(Step::Join, Vec::new());
        let reads = graph.nodes.iter().flat_map(|node| &node.reads);
        let named: HashSet<(NodeId, &Key)> = reads.map(|read| (read.resource, &read.key)).collect();
        let mut by_key: HashMap<(NodeId, &Key), usize> = HashMap::new();
        let mut writes = vec![None; plan.changes.len()];
        for (index, change) in plan
            .changes
            .iter()
            .enumerate()
            .filter(|(_, c)| !matches!(c.action, Action::Delete | Action::Forget))
        {
            let Some(id) = graph.find(config, &change.instance().config_resource()) else {
                continue;
            };
            let Some(block) = graph.nodes[id].resource(config) else { continue };
            let instance = (id, &change.instance().key);
            let key_join = (*instance.1 != Key::None && named.contains(&instance)).then(|| {
                *by_key.entry(instance).or_insert_with(|| self.add(Step::Join, vec![gates[&id]]))
            });
            if change.action == Action::NoOp
                && !block.lifecycle.has_conditions()
                && change.import_id.is_none()
            {
                continue;
            }
            let step = self.add(Step::Write(id, index), vec![gates[&id]]);
            [id].into_iter().chain(key_join).for_each(|join| self.needs[join].push(step));
            writes[index] = Some(step);
            // A check looks at the finished result.
            if block.check.is_some() {
                self.preferred.push((step, all_managed));
            } else if block.address.mode == Mode::Managed {
                self.needs[all_managed].push(step);
            }
        }
        for (write, change) in
            writes.iter().zip(&plan.changes).filter_map(|(write, change)| Some(((*write)?, change)))
        {
            let Step::Write(id, _) = self.steps[write] else { continue };
            // A provisioner may name another instance of its own block.
            let siblings = graph.nodes[id]
                .reads
                .iter()
                .filter(|read| read.resource == id && read.key != change.instance().key);
            self.needs[write].extend(siblings.filter_map(|read| by_key.get(&(id, &read.key))));
        }
        for (id, node) in graph.nodes.iter().enumerate() {
            let read: HashSet<NodeId> = node.reads.iter().map(|read| read.resource).collect();
            let others = node.needs.iter().copied().filter(|need| !read.contains(need));
            let reads = node.reads.iter().filter(|read| read.resource != id);
            let awaited = reads
                .map(|read| *by_key.get(&(read.resource, &read.key)).unwrap_or(&read.resource));
            self.needs[*gates.get(&id).unwrap_or(&id)].extend(others.chain(awaited));
        }
        writes
    }

    /// Removes follow the dependencies in the state, backwards.
    fn add_removes(&mut self, engine: &Engine<'_>, plan: &Plan, writes: &[Option<usize>]) {
        let removes = |change: &Change| {
            matches!(change.action, Action::Delete | Action::Forget) || change.action.is_replace()
        };
        if !plan.changes.iter().any(removes) {
            return;
        }
        let current_write: HashMap<_, _> = plan
            .changes
            .iter()
            .zip(writes)
            .filter_map(|(change, step)| Some((change.instance(), (*step)?)))
            .collect();
        let mut groups: HashMap<ConfigResource, Vec<Group<'_>>> = HashMap::new();
        for (index, change) in plan.changes.iter().enumerate() {
            let (block, object) = (
                change.instance().config_resource(),
                plan.prior_state.objects.get(&change.address),
            );
            let declared = || {
                engine
                    .prepared(engine.graph.find(engine.config, &block)?)
                    .ok()
                    .map(|p| p.dependencies.clone())
            };
            let dependencies = object
                .map(|object| object.dependencies.clone())
                .or_else(declared)
                .unwrap_or_default();
            let alike = groups.entry(block).or_default();
            let mut join = |order: &mut Self, step, role| {
                let found = alike
                    .iter()
                    .find(|group| group.role == role && group.dependencies == dependencies)
                    .map(|group| group.joins);
                let joins = found.unwrap_or_else(|| {
                    let joins = order.bracket();
                    alike.push(Group {
                        role,
                        provider: &change.provider,
                        dependencies: dependencies.clone(),
                        joins,
                    });
                    joins
                });
                order.enclose(step, joins);
            };
            if let Some(write) = writes[index].filter(|_| change.action != Action::NoOp) {
                join(self, write, Role::Write);
            }
            if !removes(change) {
                continue;
            }
            let provider = engine.graph.provider(engine.config, &change.provider);
            let remove = self.add(Step::Remove(index), Vec::from_iter(provider));
            if change.action == Action::Forget || change.instance().resource.mode != Mode::Managed {
                continue;
            }
            let late = match change.action {
                Action::Delete => {
                    change.address.deposed.is_some()
                        || object.is_some_and(|object| object.create_before_destroy)
                }
                action => action == Action::CreateThenDelete,
            };
            join(self, remove, if late { Role::LateRemove } else { Role::EarlyRemove });
            match current_write.get(change.instance()) {
                Some(&write) if late => self.needs[remove].push(write),
                Some(&write) => self.needs[write].push(remove),
                None => {}
            }
        }
        for (block, alike) in &groups {
            for user in alike {
                let used = user
                    .dependencies
                    .iter()
                    .filter(|&used| used != block)
                    .filter_map(|used| groups.get(used));
                used.flatten().for_each(|used| self.relate(user, used));
            }
        }
    }

    fn relate(&mut self, user: &Group<'_>, used: &Group<'_>) {
        let (earlier, later) = match (user.role, used.role) {
            (Role::Write, Role::Write) => return,
            (Role::LateRemove, Role::Write) | (Role::Write, Role::EarlyRemove) => (used, user),
            (Role::EarlyRemove | Role::LateRemove, _) | (Role::Write, Role::LateRemove) => {
                (user, used)
            }
        };
        // A provider may be configured from the very objects that another provider is replacing.
        if user.provider == used.provider {
            self.needs[later.joins.before].push(earlier.joins.after);
        } else {
            self.preferred.push((later.joins.before, earlier.joins.after));
        }
    }

    fn resolve(&mut self, plan: &Plan) -> Result<(), Diagnostic> {
        let preferred = std::mem::take(&mut self.preferred);
        preferred.iter().for_each(|&(later, earlier)| self.needs[later].push(earlier));
        let cycles = self.cycles();
        if cycles.is_empty() {
            return Ok(());
        }
        let cycle_of: HashMap<usize, usize> = cycles
            .iter()
            .zip(0..)
            .flat_map(|(steps, cycle)| steps.iter().map(move |&step| (step, cycle)))
            .collect();
        for &(later, _) in &preferred {
            self.needs[later].pop();
        }
        let on_cycle = |later, earlier| {
            cycle_of.get(&later).is_some_and(|cycle| cycle_of.get(&earlier) == Some(cycle))
        };
        preferred
            .iter()
            .filter(|&&(later, earlier)| !on_cycle(later, earlier))
            .for_each(|&(later, earlier)| self.needs[later].push(earlier));
        let Some(cycle) = self.cycles().pop() else { return Ok(()) };
        let mut names: Vec<String> =
            cycle.iter().filter_map(|&step| self.steps[step].name(plan)).collect();
        names.sort();
        let detail = "The dependencies in the state and those in the configuration allow no order for these changes. \
                      Apply the change of dependencies first, and the replacements after it.";
        Err(Diagnostic::error(format!("Cycle: {}", names.join(", ")), detail))
    }

    fn cycles(&self) -> Vec<Vec<usize>> {
        let mut groups = components(self.needs.len(), |step| &self.needs[step]);
        groups.retain(|group| group.len() > 1);
        groups
    }
}
