//! The mocks and overrides in force during one run.

mod invent;
mod session;

use std::collections::HashMap;
use std::sync::Arc;

use terrane_address::{
    Key, Mode, ModuleInstance, ModulePath, Name, ProviderConfig, ResourceInstance, Target,
};
use terrane_config::Config;
use terrane_engine::StandIns;
use terrane_hcl::{Diagnostic, Diagnostics, Sources};
use terrane_provider::{Schema, Session};
use terrane_value::Value;

use crate::model::{Override, Run, TestFile, Values, source_of};
use crate::names::Names;

/// [`Values`], evaluated.
struct Answers {
    values: Option<Value>,
    during_plan: bool,
    /// Where they are written.
    place: String,
}

/// For a type without defaults, which not even the mock's `override_during` makes known in a plan.
static BLANK: Answers = Answers { values: None, during_plan: false, place: String::new() };

type Overrides = HashMap<Target, Answers>;

struct Mocked {
    overrides: Overrides,
    defaults: HashMap<(Mode, Name), Answers>,
}

pub struct Mocks {
    /// The run's over the file's.
    overrides: Arc<Overrides>,
    providers: HashMap<ProviderConfig, Arc<Mocked>>,
    /// Invented text is new in each run, but the same in its plan and its apply.
    salt: u64,
}

struct Evaluator<'a> {
    names: &'a Names<'a>,
    sources: &'a Sources,
}

impl Evaluator<'_> {
    fn answers(&self, values: &Values, during_plan: bool) -> Result<Answers, Diagnostics> {
        let mut answers = Answers {
            values: None,
            during_plan: values.during_plan.unwrap_or(during_plan),
            place: self.sources.describe(values.header),
        };
        if let Some(expr) = &values.expr {
            let value = self.names.evaluate(expr)?;
            if value.entries().is_none() {
                let detail = "An object is required, such as { id = \"example\" }.";
                return Err(Diagnostic::error("Invalid mock values", detail).at(expr.span).into());
            }
            answers.values = Some(value);
        }
        Ok(answers)
    }

    fn overrides(&self, blocks: &[Override], during_plan: bool) -> Result<Overrides, Diagnostics> {
        let entry = |it: &Override| Ok((it.target.clone(), self.answers(&it.values, during_plan)?));
        blocks.iter().map(entry).collect()
    }
}

impl Mocks {
    pub fn new(
        file: &TestFile,
        run: &Run,
        config: &Config,
        names: &Names<'_>,
        sources: &Sources,
    ) -> Result<Self, Diagnostics> {
        let evaluator = Evaluator { names, sources };
        let mut overrides = evaluator.overrides(&file.overrides, false)?;
        overrides.extend(evaluator.overrides(&run.overrides, false)?);
        let mut providers = HashMap::new();
        for (local, provider) in file.providers_for(run, config) {
            let Some(mock) = &provider.mock else { continue };
            let mut mocked = Mocked {
                overrides: evaluator.overrides(&mock.overrides, mock.during_plan)?,
                defaults: HashMap::new(),
            };
            for (kind, values) in &mock.defaults {
                mocked.defaults.insert(kind.clone(), evaluator.answers(values, mock.during_plan)?);
            }
            let (source, alias) = (source_of(config, local), local.alias.clone());
            let address = ProviderConfig { module: ModulePath::default(), source, alias };
            providers.insert(address, Arc::new(mocked));
        }
        Ok(Self { overrides: Arc::new(overrides), providers, salt: fastrand::u64(..) })
    }
}

/// The targets that could name an instance, the narrower first.
fn targets_of(instance: &ResourceInstance) -> [Target; 2] {
    [instance.clone(), ResourceInstance { key: Key::None, ..instance.clone() }].map(Target::from)
}

impl StandIns for Mocks {
    fn is_mocked(&self, provider: &ProviderConfig) -> bool {
        self.providers.contains_key(provider)
    }

    fn session(
        &self,
        provider: &ProviderConfig,
        schema: &Arc<Schema>,
        real: Option<Arc<dyn Session>>,
    ) -> Arc<dyn Session> {
        let behind = match real {
            Some(real) if self.overrides.is_empty() => return real,
            Some(real) => session::Behind::Real(real),
            None => session::Behind::Mock(self.providers[provider].clone()),
        };
        let (overrides, schema) = (self.overrides.clone(), schema.clone());
        Arc::new(session::StandIn { overrides, behind, schema, salt: self.salt })
    }

    fn module_outputs(&self, module: &ModuleInstance) -> Option<Value> {
        if self.overrides.is_empty() {
            return None;
        }
        let ((name, _), callers) = module.steps().split_last()?;
        let whole_call = callers.iter().cloned().chain([(name.clone(), Key::None)]).collect();
        let find = |module| self.overrides.get(&Target { module, resource: None });
        let answers = find(module.clone()).or_else(|| find(whole_call))?;
        Some(answers.values.clone().unwrap_or_else(|| Value::object::<Name>([])))
    }
}
