//! The order of a file's runs and variables, each of which may read the other kind.

use std::collections::HashMap;

use terrane_address::Name;
use terrane_config::Config;
use terrane_config::graph::components;
use terrane_hcl::{Diagnostic, Traversal};

use crate::model::{FileVariable, Run, TestFile};
use crate::names::subject;

#[derive(Clone, Copy)]
pub enum Step<'a> {
    Run(&'a Run),
    Variable(&'a Name, &'a FileVariable),
}

impl<'a> Step<'a> {
    fn name(self) -> (&'static str, &'a str) {
        match self {
            Self::Run(run) => ("run", &run.name),
            Self::Variable(name, _) => ("var", name),
        }
    }
}

/// The runs as written, each variable just before the first that needs it, and then the others.
pub fn of<'a>(file: &'a TestFile, root: &Config) -> Result<Vec<Step<'a>>, Diagnostic> {
    let variables = file.variables.iter().map(|(name, variable)| Step::Variable(name, variable));
    let steps: Vec<_> = file.runs.iter().map(Step::Run).chain(variables).collect();
    let positions: HashMap<_, _> = steps.iter().map(|step| step.name()).zip(0..).collect();
    let find = |traversal: &Traversal| {
        let (root, name) = subject(traversal)?;
        positions.get(&(root, &**name)).copied()
    };
    let needs_of = |(position, step): (usize, &Step<'_>)| -> Vec<usize> {
        match step {
            Step::Variable(_, FileVariable::Declared(_)) => Vec::new(),
            Step::Variable(_, FileVariable::Set(entry)) => {
                terrane_eval::references(&entry.expr).into_iter().filter_map(find).collect()
            }
            Step::Run(run) => {
                let config = run.config(root);
                let inputs = config.root().variables.keys();
                let inputs = inputs.filter(|name| !run.variables.contains_key(*name));
                let inputs = inputs.filter_map(|name| positions.get(&("var", &**name)).copied());
                let read = references(file, run, config);
                let previous = position.checked_sub(1).into_iter();
                previous.chain(inputs).chain(read.iter().filter_map(find)).collect()
            }
        }
    };
    let needs: Vec<Vec<usize>> = steps.iter().enumerate().map(needs_of).collect();
    let groups = components(steps.len(), |step| &needs[step]);
    if let Some(cycle) = groups.iter().find(|it| it.len() > 1 || needs[it[0]].contains(&it[0])) {
        let names = cycle.iter().map(|&step| steps[step].name());
        let names: Vec<_> = names.map(|(root, name)| format!("{root}.{name}")).collect();
        let detail = format!(
            "In {}, these wait for one another. A run can read only the runs before it, and a variable cannot read itself.",
            file.path
        );
        return Err(Diagnostic::error(format!("Cycle: {}", names.join(", ")), detail));
    }
    Ok(groups.into_iter().flatten().map(|step| steps[step]).collect())
}

/// All that a run reads of its file.
fn references(file: &TestFile, run: &Run, config: &Config) -> Vec<Traversal> {
    let providers = file.providers_for(run, config);
    let mocks = providers.iter().filter_map(|(_, provider)| provider.mock.as_ref());
    let overrides = mocks.clone().flat_map(|mock| &mock.overrides);
    let overrides = overrides.chain(&file.overrides).chain(&run.overrides).map(|it| &it.values);
    let values = mocks.flat_map(|mock| mock.defaults.values()).chain(overrides);
    let expressions = values.filter_map(|values| values.expr.as_ref());
    let expressions = expressions.chain(run.variables.values().map(|entry| &entry.expr));
    let is_own = |traversal: &&Traversal| {
        subject(traversal)
            .is_some_and(|(root, name)| root == "var" && run.variables.contains_key(name))
    };
    let asserted = run.asserted().filter(|traversal| !is_own(traversal));
    let written = expressions.flat_map(terrane_eval::references).chain(asserted).cloned();
    written.chain(providers.iter().flat_map(|(_, provider)| provider.references())).collect()
}
