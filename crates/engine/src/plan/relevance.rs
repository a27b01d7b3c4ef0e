//! Which attributes fed a change, so that drift elsewhere need not be shown.

use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;

use terrane_address::ResourceInstance;
use terrane_config::graph::Part;
use terrane_plan::{Action, Plan};
use terrane_value::Path;

use super::Planner;
use crate::run::Run;
use crate::scope::path_step;

impl Planner<'_> {
    /// Follows references block by block, so it may name more module instances than were involved.
    pub(super) fn relevant_attributes(&self, plan: &Plan) -> Vec<(ResourceInstance, Path)> {
        let Run { engine, config, .. } = self.run;
        let graph = &engine.graph;
        let mut changed: Vec<bool> =
            self.pending.iter().map(|pending| pending.load(Relaxed)).collect();
        for output in plan.outputs.iter().filter(|output| output.action != Action::NoOp) {
            if let Some(index) = config.root().outputs.get_index_of(&output.name) {
                changed[graph.id(config.root(), Part::Output(index))] = true;
            }
        }
        let contributing = graph
            .nodes
            .iter()
            .zip(graph.with_needs(changed))
            .filter(|(_, contributes)| *contributes);
        let (mut seen, mut relevant) = (HashSet::new(), Vec::new());
        for read in contributing.flat_map(|(node, _)| &node.reads) {
            let (node, path) = (
                &graph.nodes[read.resource],
                read.attribute.iter().map(path_step).collect::<Path>(),
            );
            let Some(block) = node
                .resource(config)
                .filter(|_| seen.insert((read.resource, &read.key, path.to_string())))
            else {
                continue;
            };
            relevant.extend(self.run.frames(node.module).iter().map(|frame| {
                (
                    ResourceInstance {
                        module: frame.address.clone(),
                        resource: block.address.clone(),
                        key: read.key.clone(),
                    },
                    path.clone(),
                )
            }));
        }
        relevant
    }
}
