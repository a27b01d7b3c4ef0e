//! A test file as declared.

use std::collections::BTreeMap;

use terrane_address::{Mode, Name, Target};
use terrane_config::syntax::{LocalProvider, Passed};
use terrane_config::version::Constraints;
use terrane_config::{Condition, Config, Variable};
use terrane_engine::PlanOptions;
use terrane_hcl::{Attribute, Body, Expr, FileId, Span, Traversal};

pub struct TestFile {
    /// Relative to the root module.
    pub path: String,
    pub id: FileId,
    pub variables: BTreeMap<Name, FileVariable>,
    pub providers: Vec<TestProvider>,
    pub overrides: Vec<Override>,
    pub runs: Vec<Run>,
}

pub enum FileVariable {
    /// An entry of the `variables` block.
    Set(Attribute),
    /// A `variable` block, whose value comes from outside.
    Declared(Box<Variable>),
}

pub struct Run {
    pub name: Name,
    pub applies: bool,
    pub options: PlanOptions,
    pub variables: BTreeMap<Name, Attribute>,
    /// The module to run instead of the root module.
    pub module: Option<RunModule>,
    /// Runs with the same key share a state.
    pub state_key: String,
    /// By the name in the module. Without any, the module gets the file's providers that it needs.
    pub providers: Vec<(LocalProvider, Passed)>,
    pub overrides: Vec<Override>,
    pub assertions: Vec<Condition>,
    pub expected_failures: Vec<Traversal>,
    pub header: Span,
}

pub struct RunModule {
    pub source: String,
    pub version: Option<Constraints>,
    pub source_span: Span,
    pub header: Span,
    /// As `init` sees it. Every module of a suite that has loaded has one.
    pub config: Option<Config>,
}

pub struct TestProvider {
    pub local: LocalProvider,
    /// Empty for a mock.
    pub body: Body,
    pub mock: Option<Mock>,
    pub header: Span,
}

#[derive(Default)]
pub struct Mock {
    pub during_plan: bool,
    /// By type.
    pub defaults: BTreeMap<(Mode, Name), Values>,
    pub overrides: Vec<Override>,
}

pub struct Override {
    pub target: Target,
    pub target_span: Span,
    pub values: Values,
}

/// What stands in for computed attributes, or for a module's outputs.
pub struct Values {
    pub expr: Option<Expr>,
    /// Whether a plan already knows them, if the block says.
    pub during_plan: Option<bool>,
    pub header: Span,
}

impl Run {
    pub fn config<'a>(&'a self, root: &'a Config) -> &'a Config {
        self.module.as_ref().and_then(|module| module.config.as_ref()).unwrap_or(root)
    }

    /// The references in the assertions.
    pub fn asserted(&self) -> impl Iterator<Item = &Traversal> {
        let parts = self.assertions.iter().flat_map(|it| [&it.condition, &it.message]);
        parts.flat_map(terrane_eval::references)
    }
}

impl TestFile {
    pub fn provider(&self, local: &LocalProvider) -> Option<&TestProvider> {
        self.providers.iter().find(|provider| provider.local == *local)
    }

    /// The providers that a run hands to its module, by their names there.
    pub fn providers_for<'a>(
        &'a self,
        run: &'a Run,
        config: &Config,
    ) -> Vec<(&'a LocalProvider, &'a TestProvider)> {
        if !run.providers.is_empty() {
            let passed = run.providers.iter();
            return passed
                .filter_map(|(to, passed)| Some((to, self.provider(&passed.from.local)?)))
                .collect();
        }
        let needed = config.providers();
        let is_needed = |it: &&TestProvider| needed.contains_key(&source_of(config, &it.local));
        self.providers.iter().filter(is_needed).map(|it| (&it.local, it)).collect()
    }
}

/// What a provider's local name means to the module under test.
pub fn source_of(config: &Config, local: &LocalProvider) -> terrane_address::ProviderSource {
    match config.root().required_providers.get(&local.name) {
        Some(required) => required.source.clone(),
        None => terrane_address::ProviderSource::implied(&local.name),
    }
}

impl TestProvider {
    /// The references to variables and runs in the block.
    pub fn references(&self) -> Vec<Traversal> {
        let (mut found, mut bodies) = (Vec::new(), vec![self.body.clone()]);
        while let Some(body) = bodies.pop() {
            let content = body.items();
            let all = content.attributes.iter().flat_map(|it| terrane_eval::references(&it.expr));
            found.extend(all.filter(|it| matches!(&*it.root, "var" | "run")).cloned());
            bodies.extend(content.blocks.into_iter().map(|block| block.body));
        }
        found
    }
}
