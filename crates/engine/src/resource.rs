//! A resource block matched with its schema. This is done once, for all instances and phases.

use std::sync::Arc;

use terrane_address::{ConfigResource, Mode, ProviderSource, Resource};
use terrane_config::graph::{NodeId, Part};
use terrane_config::{Module, ResourceBlock};
use terrane_hcl::{Diagnostic, Diagnostics, did_you_mean};
use terrane_plan::Goal;
use terrane_provider::{Problem, Provider, Schema};
use terrane_value::{Marks, Value};

use crate::Engine;
use crate::body::Bound;
use crate::checks::Verdict;
use crate::frame::Place;
use crate::redact::redact;
use crate::run::{Outcome, Run};
use crate::scope::Scope;

#[derive(Clone, Copy)]
pub struct Prepared<'a> {
    pub node: NodeId,
    /// Among the resources of `module`.
    pub index: usize,
    pub module: &'a Module,
    pub block: &'a ResourceBlock,
    pub provider: &'a dyn Provider,
    pub schema: &'a Arc<Schema>,
    pub body: &'a Bound,
    /// As the state records them.
    pub dependencies: &'a Arc<[ConfigResource]>,
    pub creates_first: bool,
}

/// The part of [`Prepared`] that takes work.
pub struct Matched {
    schema: Arc<Schema>,
    body: Bound,
    dependencies: Arc<[ConfigResource]>,
}

impl Engine<'_> {
    pub(crate) fn provider(
        &self,
        source: &ProviderSource,
    ) -> Result<&Arc<dyn Provider>, Diagnostic> {
        self.providers.get(source).ok_or_else(|| {
            Diagnostic::error(
                "Missing required provider",
                format!("The provider {source} is not available."),
            )
        })
    }

    pub(crate) fn schema(
        &self,
        source: &ProviderSource,
        resource: &Resource,
    ) -> Result<Arc<Schema>, Diagnostic> {
        let Resource { mode, type_name, .. } = resource;
        let provider = self.provider(source)?;
        provider.schema(*mode, type_name).ok_or_else(|| {
            let mut others = [Mode::Managed, Mode::Data, Mode::Ephemeral].into_iter();
            let hint = match others.find(|other| provider.schema(*other, type_name).is_some()) {
                Some(other) => format!(" It has a {} of that name.", other.noun()),
                None => did_you_mean(type_name, provider.type_names(*mode)),
            };
            let detail = format!(
                "The provider {} has no {} {type_name:?}.{hint}",
                source.short(),
                mode.noun()
            );
            let summary =
                if *mode == Mode::Data { "Invalid data source" } else { "Invalid resource type" };
            Diagnostic::error(summary, detail)
        })
    }

    /// `node` must be a resource.
    pub(crate) fn prepared(&self, node: NodeId) -> Outcome<Prepared<'_>> {
        let module = &self.config[self.graph.nodes[node].module];
        let Part::Resource(index) = self.graph.nodes[node].part else {
            unreachable!("only resources are prepared")
        };
        let block = &module.resources[index];
        let managed = block.address.mode == Mode::Managed;
        let matched = self.resources[node].get_or_init(|| {
            let schema = self
                .schema(&block.provider.source, &block.address)
                .map_err(|error| error.at(block.type_span))?;
            let upstream = self.graph.upstream(node).iter().filter(|_| managed);
            let dependencies =
                upstream.filter_map(|&node| self.graph.nodes[node].address(self.config)).collect();
            Ok(Matched {
                body: Bound::new(&block.body, &schema.block)?,
                schema,
                dependencies: in_stored_order(dependencies),
            })
        });
        let Matched { schema, body, dependencies } =
            matched.as_ref().map_err(Diagnostics::clone)?;
        let provider = &**self.provider(&block.provider.source)?;
        let creates_first = managed && self.graph.creates_first(node);
        Ok(Prepared {
            node,
            index,
            module,
            block,
            provider,
            schema,
            body,
            dependencies,
            creates_first,
        })
    }
}

pub fn in_stored_order(mut dependencies: Vec<ConfigResource>) -> Arc<[ConfigResource]> {
    dependencies.sort_by_cached_key(ConfigResource::to_string);
    dependencies.dedup();
    dependencies.into()
}

impl Prepared<'_> {
    pub fn scope<'s>(&'s self, run: &'s Run<'_>, place: Place<'s>) -> Scope<'s> {
        let repeat = place.instances.expansion.repeat(place.position);
        run.scope(self.module, Some(place.frame), Part::Resource(self.index))
            .repeated(repeat)
            .sharing(&place.instances.shared, place.instances.expansion.len())
    }

    /// The instances in all frames, once they are expanded.
    pub fn places<'r>(&self, run: &'r Run<'_>) -> impl Iterator<Item = Place<'r>> + use<'r> {
        let index = self.index;
        let expanded = run
            .frames(self.module.id)
            .iter()
            .filter_map(move |frame| Some((frame, frame.resources[index].get()?)));
        expanded.flat_map(|(frame, instances)| {
            (0..instances.expansion.len()).map(move |position| Place { frame, instances, position })
        })
    }

    /// Evaluates the arguments and has the provider validate them. The result keeps its marks.
    pub fn configuration(
        &self,
        scope: &Scope<'_>,
        address: &dyn std::fmt::Display,
    ) -> Outcome<Value> {
        let config = self.body.evaluate(scope)?;
        let Resource { mode, type_name, .. } = &self.block.address;
        let stored = |path: &terrane_value::Path| {
            *mode != Mode::Ephemeral
                && !self.schema.block.attribute_at(path.steps()).is_some_and(|a| a.write_only)
        };
        let leaks = config.paths_marked(Marks::EPHEMERAL).into_iter().filter(stored).map(|path| {
            let detail = "This argument is kept in the state, so it cannot take an ephemeral value. Only write-only arguments can.";
            Problem::error("Invalid use of ephemeral value", detail).at(path)
        });
        scope.run.settle(self.body.pin(leaks.collect(), address))?;
        let mut problems = self.provider.validate(*mode, type_name, &config.unmarked_deep());
        redact(&mut problems, &self.schema.block, &config);
        scope.run.settle(self.pin(problems, address))?;
        Ok(config)
    }

    pub fn pin(&self, problems: Vec<Problem>, address: &dyn std::fmt::Display) -> Diagnostics {
        // Terraform names no line for its own provider's general complaints, and tools compare lines.
        if self.block.provider.source.is_builtin()
            && problems.iter().all(|problem| problem.path.is_none())
        {
            return crate::driver::unpinned(problems, address);
        }
        self.body.pin(problems, address)
    }

    /// Runs `task` between the pre- and postconditions, and makes its result the instance's value.
    /// A task that yields nothing leaves the postconditions unchecked.
    pub fn between_conditions(
        &self,
        scope: &Scope<'_>,
        place: Place<'_>,
        task: impl FnOnce() -> Outcome<Option<Value>>,
    ) -> Outcome {
        let lifecycle = &self.block.lifecycle;
        let mut verdict = Verdict::new();
        let mut reached_the_end = false;
        let outcome = (|| {
            scope.require(
                &lifecycle.preconditions,
                "Resource precondition failed",
                &mut verdict,
            )?;
            let Some(value) = task()? else {
                if scope.run.goal != Goal::RefreshOnly {
                    place.set(Value::dynamic());
                }
                return Ok(());
            };
            reached_the_end = true;
            place.set(value.clone());
            scope.with_this(&value).require(
                &lifecycle.postconditions,
                "Resource postcondition failed",
                &mut verdict,
            )
        })();
        if lifecycle.has_conditions() {
            if !reached_the_end && !lifecycle.postconditions.is_empty() {
                verdict.worsen(terrane_state::CheckStatus::Unknown);
            }
            scope.run.checks.record(self.node, place.address(self.block).to_string(), verdict);
        }
        outcome
    }
}
