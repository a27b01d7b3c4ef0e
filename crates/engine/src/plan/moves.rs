//! `moved` blocks, and the implied move between `x` and `x[0]`.
//!
//! Each stored instance follows the statements that match it, the most specific first, until none
//! does. That needs one look-up per step and no ordering of the statements.

use std::collections::{BTreeMap, HashMap, HashSet};

use terrane_address::{Key, Mode, Name, ObjectAddress, Resource, ResourceInstance, Target};
use terrane_config::{Config, Module, Moved as MovedBlock, Repetition};
use terrane_hcl::Diagnostic;
use terrane_state::State;

use crate::frame::Frame;
use crate::run::{Outcome, Run, for_all};
use crate::selection::{Selection, keyless};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Segment {
    Module(Name),
    Resource(Resource),
}

type Trail = Vec<(Segment, Key)>;

/// One end of a statement.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Pattern {
    /// How many leading steps are the declaring module, and so match any key.
    depth: usize,
    trail: Trail,
    /// Matches any key at the end too, and keeps it.
    whole: bool,
}

struct Statement<'a> {
    module: &'a Module,
    block: &'a MovedBlock,
    from: Pattern,
    to: Pattern,
}

pub struct Statements<'a> {
    all: Vec<Statement<'a>>,
    by_source: HashMap<Pattern, usize>,
}

pub struct Moved {
    pub state: State,
    /// Old addresses by new ones.
    pub from: HashMap<ResourceInstance, ResourceInstance>,
}

fn trail(target: &Target) -> Trail {
    let modules = target
        .module
        .steps()
        .iter()
        .map(|(name, key)| (Segment::Module(name.clone()), key.clone()));
    modules
        .chain(target.resource.clone().map(|(resource, key)| (Segment::Resource(resource), key)))
        .collect()
}

fn instance(trail: &Trail) -> Option<ResourceInstance> {
    let ((Segment::Resource(resource), key), modules) = trail.split_last()? else { return None };
    let call = |(segment, key): &(Segment, Key)| match segment {
        Segment::Module(name) => Some((name.clone(), key.clone())),
        Segment::Resource(_) => None,
    };
    Some(ResourceInstance {
        module: modules.iter().map(call).collect::<Option<_>>()?,
        resource: resource.clone(),
        key: key.clone(),
    })
}

/// The trail without the keys that a pattern of this depth and kind ignores.
fn erased(trail: &[(Segment, Key)], depth: usize, whole: bool) -> Trail {
    let ignored = |position| position < depth || (whole && position + 1 == trail.len());
    (0..)
        .zip(trail)
        .map(|(position, (segment, key))| {
            (segment.clone(), if ignored(position) { Key::None } else { key.clone() })
        })
        .collect()
}

impl<'a> Statements<'a> {
    pub fn new(config: &'a Config) -> Outcome<Self> {
        let mut statements = Self { all: Vec::new(), by_source: HashMap::new() };
        let mut by_destination = HashMap::new();
        let blocks = config
            .modules
            .iter()
            .flat_map(|module| module.moved.iter().map(move |block| (module, block)));
        for_all(blocks, |(module, block)| {
            let (from, to) = (trail(&block.from), trail(&block.to));
            let whole = [&from, &to]
                .iter()
                .all(|trail| trail.last().is_some_and(|(_, key)| *key == Key::None));
            let prefix =
                module.path.names().iter().map(|name| (Segment::Module(name.clone()), Key::None));
            let [from, to] = [from, to].map(|trail| Pattern {
                depth: prefix.len(),
                trail: prefix.clone().chain(trail).collect(),
                whole,
            });
            let refuse = |summary: &str, detail: String| {
                Err(Diagnostic::error(summary, detail).at(block.header).into())
            };
            if from == to {
                return refuse(
                    "Redundant move statement",
                    format!("This moves {} to itself.", block.from),
                );
            }

            let index = statements.all.len();
            let rivals = [
                *statements.by_source.entry(from.clone()).or_insert(index),
                *by_destination.entry(to.clone()).or_insert(index),
            ];
            statements.all.push(Statement { module, block, from, to });
            let [new, by_source, by_destination] =
                [index, rivals[0], rivals[1]].map(|index| &statements.all[index]);
            match [by_source, by_destination]
                .into_iter()
                .find(|rival| rival.from != new.from || rival.to != new.to)
            {
                Some(Statement { block: rival, .. }) => {
                    let place = config.sources.describe(rival.header);
                    let detail = format!(
                        "The statement at {place} moves {} to {}. An object has one source and one destination.",
                        rival.from, rival.to
                    );
                    refuse("Ambiguous move statements", detail)
                }
                None => Ok(()),
            }
        })?;
        statements.check_acyclic(config)?;
        Ok(statements)
    }

    fn check_acyclic(&self, config: &Config) -> Outcome {
        let next: Vec<Vec<usize>> = self
            .all
            .iter()
            .map(|s| self.by_source.get(&s.to).copied().into_iter().collect())
            .collect();
        let groups = terrane_config::graph::components(next.len(), |index| &next[index]);
        for_all(groups.into_iter().filter(|group| group.len() > 1), |group| {
            let line = |index: usize| {
                let block = self.all[index].block;
                format!(
                    "\n  {} to {} ({})",
                    block.from,
                    block.to,
                    config.sources.describe(block.header)
                )
            };
            let detail = format!(
                "These moves lead in a circle:{}",
                group.into_iter().map(line).collect::<String>()
            );
            Err(Diagnostic::error("Cyclic dependency in move statements", detail).into())
        })
    }

    pub fn apply(&self, run: &Run<'_>, state: &State) -> Moved {
        let mut instances: Vec<&ResourceInstance> =
            state.objects.keys().map(|address| &address.instance).collect();
        instances.dedup();
        let mut mover = Mover::new(self, &instances);
        let mut from = HashMap::new();
        let mut to = HashMap::new();
        for &old in &instances {
            let implied = mover.implied_key(run.config, old);
            if (implied.is_some() || !self.all.is_empty())
                && let Some(new) = mover.follow(old, implied)
            {
                from.insert(new.clone(), old.clone());
                to.insert(old, new);
            }
        }
        if !mover.blocked.is_empty() {
            let detail = format!(
                "These could not move, because their destination already holds an object:{}",
                mover.blocked.concat()
            );
            run.report(Diagnostic::warning("Unresolved resource instance address changes", detail));
        }
        let moved = |address: &ObjectAddress| match to.get(&address.instance) {
            Some(instance) => {
                ObjectAddress { instance: instance.clone(), deposed: address.deposed.clone() }
            }
            None => address.clone(),
        };
        let objects: BTreeMap<_, _> = state
            .objects
            .iter()
            .map(|(address, object)| (moved(address), object.clone()))
            .collect();
        Moved {
            state: State { objects, outputs: state.outputs.clone(), checks: state.checks.clone() },
            from,
        }
    }

    /// Needs the instances that the walk found.
    pub fn check_sources_gone(&self, run: &Run<'_>) -> Outcome {
        for_all(&self.all, |Statement { module, block, from, .. }| {
            if !run
                .frames(module.id)
                .iter()
                .any(|frame| declares(run, module, frame, &from.trail[from.depth..], from.whole))
            {
                return Ok(());
            }
            let detail = format!(
                "This moves {} away, but the configuration still declares it. Declare {} instead.",
                block.from, block.to
            );
            Err(Diagnostic::error("Moved object still exists", detail).at(block.header).into())
        })
    }
}

fn declares(
    run: &Run<'_>,
    module: &Module,
    frame: &Frame,
    trail: &[(Segment, Key)],
    whole: bool,
) -> bool {
    let Some(((segment, key), rest)) = trail.split_first() else { return true };
    let any_key = whole && rest.is_empty();
    match segment {
        Segment::Resource(resource) => {
            module.resources.get_index_of(resource).is_some_and(|index| {
                any_key
                    || frame.resources[index]
                        .get()
                        .is_some_and(|instances| instances.expansion.position(key).is_some())
            })
        }
        Segment::Module(name) => module.calls.get_full(name).is_some_and(|(index, _, call)| {
            let child = frame.calls[index].get().and_then(|called| {
                Some(&run.frames(call.child)[called.first + called.expansion.position(key)?])
            });
            any_key
                || child
                    .is_some_and(|child| declares(run, &run.config[call.child], child, rest, whole))
        }),
    }
}

struct Mover<'a> {
    statements: &'a Statements<'a>,
    instances: &'a [&'a ResourceInstance],
    /// Every module instance, resource (marked `true`) and resource instance that holds something.
    /// Most runs move nothing, so it is built on first use.
    occupied: Option<HashSet<(Trail, bool)>>,
    /// The resources that a statement names, without any key.
    named: HashSet<Trail>,
    blocked: Vec<String>,
}

impl<'a> Mover<'a> {
    fn new(statements: &'a Statements<'a>, instances: &'a [&'a ResourceInstance]) -> Self {
        let ends = statements
            .all
            .iter()
            .flat_map(|statement| [&statement.from.trail, &statement.to.trail]);
        let named = ends.map(|trail| erased(trail, trail.len(), true)).collect();
        Self { statements, instances, occupied: None, named, blocked: Vec::new() }
    }

    fn occupied(&mut self) -> &mut HashSet<(Trail, bool)> {
        self.occupied.get_or_insert_with(|| {
            let trails = self.instances.iter().map(|&instance| trail(&instance.clone().into()));
            let places = |trail: Trail| {
                let resource = (erased(&trail, 0, true), true);
                (1..=trail.len()).map(move |end| (trail[..end].to_vec(), false)).chain([resource])
            };
            trails.flat_map(places).collect()
        })
    }

    /// Adding or dropping `count` keeps the first instance, unless a statement speaks for the resource.
    fn implied_key(&self, config: &Config, stored: &ResourceInstance) -> Option<Key> {
        if stored.resource.mode != Mode::Managed || !matches!(stored.key, Key::None | Key::Int(0)) {
            return None;
        }
        let key = match (
            &config.module_at(&stored.module.path())?.resources.get(&stored.resource)?.repetition,
            &stored.key,
        ) {
            (Repetition::Count(_), Key::None) => Key::Int(0),
            (Repetition::Single, Key::Int(0)) => Key::None,
            _ => return None,
        };
        let trail = trail(&stored.clone().into());
        (!self.named.contains(&erased(&trail, trail.len(), true))).then_some(key)
    }

    /// Where an instance ends up, if that is somewhere else.
    fn follow(&mut self, old: &ResourceInstance, implied: Option<Key>) -> Option<ResourceInstance> {
        let start = trail(&old.clone().into());
        let implied = implied.map(|key| trail(&ResourceInstance { key, ..old.clone() }.into()));
        let mut here = implied
            .filter(|there| !self.occupied().contains(&(there.clone(), false)))
            .unwrap_or_else(|| start.clone());
        let mut used = HashSet::new();
        while let Some((statement, end)) = self.matching(&here, &mut used) {
            let Pattern { depth, trail, whole } = &statement.to;
            let mut there = [&here[..*depth], &trail[*depth..]].concat();
            let is_resource = *whole && end == here.len();
            let resource = (there.clone(), true);
            if let Some((_, key)) = there.last_mut().filter(|_| *whole) {
                *key = here[end - 1].1.clone();
            }
            let destination = if is_resource { resource } else { (there.clone(), false) };
            there.extend_from_slice(&here[end..]);
            // A module may move to a place inside itself, or up into the one that holds it.
            let taken =
                self.occupied().contains(&destination) && !start.starts_with(&destination.0);
            if taken || self.occupied().contains(&(there.clone(), false)) {
                self.blocked.extend(instance(&there).map(|new| format!("\n  {old} to {new}")));
                break;
            }
            here = there;
        }
        let is_free = here != start && self.occupied().insert((here.clone(), false));
        instance(&here).filter(|_| is_free)
    }

    /// The most specific statement not yet used, and how many steps of `here` it covers.
    fn matching(
        &self,
        here: &Trail,
        used: &mut HashSet<usize>,
    ) -> Option<(&'a Statement<'a>, usize)> {
        let shapes = (1..=here.len()).rev().flat_map(|end| {
            (0..end).flat_map(move |depth| [(end, depth, false), (end, depth, true)])
        });
        shapes.into_iter().find_map(|(end, depth, whole)| {
            let index = *self.statements.by_source.get(&Pattern {
                depth,
                trail: erased(&here[..end], depth, whole),
                whole,
            })?;
            used.insert(index).then(|| (&self.statements.all[index], end))
        })
    }
}

impl Moved {
    /// A targeted plan would otherwise move objects without showing it.
    pub fn check_covered(&self, selection: &Selection<'_>) -> Outcome {
        let ends = self.from.iter().flat_map(|(new, old)| [new, old]);

        let missing: std::collections::BTreeSet<_> =
            ends.filter(|end| !selection.names(end)).map(keyless).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let flags: String =
            missing.iter().map(|address| format!("\n  -target='{address}'")).collect();
        let detail = format!(
            "Some objects have moved, and a targeted plan must cover both ends of each move. Plan without -target, or add:{flags}"
        );
        Err(Diagnostic::error("Moved resource instances excluded by targeting", detail).into())
    }
}
