//! What a test changes in a plan or an apply, and what it learns from one.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use terrane_address::{Key, ModuleInstance, Name, ProviderConfig};
use terrane_config::graph::Part;
use terrane_config::{Condition, ModuleId};
use terrane_eval::Clock;
use terrane_hcl::{Diagnostic, Diagnostics, FileId};
use terrane_provider::{Schema, Session};
use terrane_value::{Marks, Type, Value};

use crate::checks::printable;
use crate::expansion::Repeat;
use crate::frame::fill;
use crate::run::{Outcome, Run};
use crate::scope::Scope;
use crate::{Engine, lock};

/// What takes the place of providers, objects and modules.
pub trait StandIns: Sync {
    /// A mocked provider is never configured.
    fn is_mocked(&self, provider: &ProviderConfig) -> bool;

    /// The session for the objects of one type. `real` is absent only for a mocked provider.
    fn session(
        &self,
        provider: &ProviderConfig,
        schema: &Arc<Schema>,
        real: Option<Arc<dyn Session>>,
    ) -> Arc<dyn Session>;

    /// The outputs, as an object, of a module instance in which nothing is to be evaluated.
    fn module_outputs(&self, module: &ModuleInstance) -> Option<Value>;
}

/// What `var.NAME` and `run.NAME` mean in a test file.
#[derive(Default)]
pub struct Bindings {
    pub variables: BTreeMap<Name, Value>,
    pub runs: BTreeMap<Name, Value>,
}

pub struct Trial<'a> {
    file: FileId,
    stand_ins: &'a dyn StandIns,
    provider_names: &'a Bindings,
    assertions: Option<(&'a [Condition], &'a Bindings)>,
    findings: Mutex<Findings>,
}

#[derive(Default)]
pub struct Findings {
    pub failures: Vec<Failure>,
    /// The root module's, as an object.
    pub outputs: Option<Value>,
    /// An error for each assertion that does not hold.
    pub refuted: Diagnostics,
    /// The errors of the assertions that are neither true nor false.
    pub undecidable: Diagnostics,
}

/// A condition in the configuration that did not hold.
pub struct Failure {
    /// The block, such as `var.size` or `module.m.check.health`.
    pub object: String,
    pub key: Key,
    pub in_check: bool,
    /// As it is reported, though maybe as a warning.
    pub diagnostic: Diagnostic,
}

impl<'a> Trial<'a> {
    /// The provider blocks that stand in the test file `file` see `provider_names`.
    pub fn new(file: FileId, stand_ins: &'a dyn StandIns, provider_names: &'a Bindings) -> Self {
        Self { file, stand_ins, provider_names, assertions: None, findings: Mutex::default() }
    }

    /// Judges `assertions` after each plan and apply. The root module's variables hide `names`.
    #[must_use]
    pub fn asserting(self, assertions: &'a [Condition], names: &'a Bindings) -> Self {
        Self { assertions: Some((assertions, names)), ..self }
    }

    /// What was found since the last call.
    pub fn take_findings(&self) -> Findings {
        std::mem::take(&mut *lock(&self.findings))
    }
}

impl<'a> Engine<'a> {
    #[must_use]
    pub fn on_trial(self, trial: &'a Trial<'a>) -> Self {
        Self { trial: Some(trial), ..self }
    }

    /// The session that `configure` gives, or what a test puts in its place.
    pub(crate) fn session_on_trial(
        &self,
        provider: &ProviderConfig,
        schema: &Arc<Schema>,
        configure: impl FnOnce() -> Outcome<Arc<dyn Session>>,
    ) -> Outcome<Arc<dyn Session>> {
        let Some(Trial { stand_ins, .. }) = self.trial else { return configure() };
        let real = (!stand_ins.is_mocked(provider)).then(configure).transpose()?;
        Ok(stand_ins.session(provider, schema, real))
    }
}

fn evaluated<'n>(
    names: impl Iterator<Item = &'n Name>,
    slots: &[std::sync::OnceLock<Value>],
) -> impl Iterator<Item = (Name, Value)> {
    names.cloned().zip(slots.iter().map(|slot| slot.get().cloned().unwrap_or_else(Value::dynamic)))
}

impl Run<'_> {
    /// Judges a test's assertions by what this run has evaluated.
    pub fn judge_assertions(&self) {
        let Some(trial) = self.engine.trial else { return };
        let (Some((assertions, names)), [frame]) = (trial.assertions, self.frames(ModuleId::ROOT))
        else {
            return;
        };
        let root = self.config.root();
        let outputs = Value::object(evaluated(root.outputs.keys(), &frame.outputs));
        let mut variables = names.variables.clone();
        for (name, value) in evaluated(root.variables.keys(), &frame.variables) {
            // What the test file calls a secret stays one, even if the module does not say so.
            let marks = variables.get(&name).map_or(Marks::NONE, Value::marks);
            variables.insert(name, value.with_marks(marks));
        }
        let mut scope = self.root_scope().bound(&variables, &names.runs);
        scope.iterators.push(("output".into(), outputs.clone()));
        let (mut refuted, mut undecidable) = (Diagnostics::new(), Diagnostics::new());
        for assertion in assertions {
            let error = |summary, detail| {
                scope.explain(Diagnostic::error(summary, detail), &assertion.condition)
            };
            match scope.test(assertion) {
                Ok((Some(true), _)) => {}
                Ok((Some(false), message)) => {
                    refuted.push(error("Test assertion failed", printable(&message)))
                }
                Ok((None, _)) => {
                    let detail = "This condition reads a value that the run did not produce. If only an apply \
                                  gives it, set command = apply, or mock it with override_during = plan.";
                    undecidable.push(error("Unknown condition value", detail.into()));
                }
                Err(errors) => undecidable.append(errors),
            }
        }
        let findings = &mut *lock(&trial.findings);
        (findings.outputs, findings.refuted, findings.undecidable) =
            (Some(outputs), refuted, undecidable);
    }
}

impl Scope<'_> {
    fn bound(mut self, variables: &BTreeMap<Name, Value>, runs: &BTreeMap<Name, Value>) -> Self {
        let roots = [("var", variables), ("run", runs)];
        self.iterators
            .extend(roots.map(|(root, names)| (root.into(), Value::object(names.clone()))));
        self
    }

    /// A provider block from a test file sees that file's names.
    pub fn for_provider(self, index: usize) -> Self {
        let file = self.module.providers[index].header.file;
        match self.run.engine.trial.filter(|trial| trial.file == file) {
            Some(Trial { provider_names: names, .. }) => self.bound(&names.variables, &names.runs),
            None => self,
        }
    }

    /// Validation looks into an overridden module like any other.
    pub fn overridden_outputs(&self) -> Option<Value> {
        let trial = self.run.engine.trial.filter(|_| !self.run.is_validating())?;
        trial.stand_ins.module_outputs(&self.frame?.address)
    }

    /// Whether a test overrides this block's module. If so, an output gets the test's value.
    pub fn yields_to_override(&self) -> bool {
        let Some(outputs) = self.overridden_outputs() else { return false };
        if let (Part::Output(index), Some(frame)) = (self.owner, self.frame) {
            let output = &self.module.outputs[index];
            let value = outputs.get(&output.name).cloned().unwrap_or(Value::null(Type::Dynamic));
            let declared = crate::values::declared_marks(output.sensitive, output.ephemeral);
            fill(&frame.outputs[index], value.with_marks(declared | outputs.marks()));
        }
        true
    }

    /// To a test, a `check` block that a plan cannot decide has not passed.
    pub fn undecided_check(&self, condition: &Condition) -> Option<Diagnostic> {
        self.run.engine.trial?;
        let detail = "The plan does not know this condition's result.";
        let warning = Diagnostic::warning("Check block assertion known after apply", detail);
        matches!((self.owner, self.run.clock), (Part::Check(_), Clock::Plan(_)))
            .then(|| warning.at(condition.condition.span))
    }

    /// Tells a test that `diagnostics` come from this block's conditions.
    pub fn noted(&self, diagnostics: Diagnostics) -> Diagnostics {
        let Run { engine, config, .. } = self.run;
        let Some(trial) = engine.trial.filter(|_| !self.run.is_validating()) else {
            return diagnostics;
        };
        let node = &engine.graph.nodes[engine.graph.id(self.module, self.owner)];
        let check = node.resource(config).and_then(|block| block.check.as_ref());
        let object = match check {
            Some(name) => self.module.path.qualify(format_args!("check.{name}")),
            None => node.describe(config).0,
        };
        let key = match &self.repeat {
            Repeat::Single => None,
            Repeat::Index(index) => {
                index.as_number().and_then(|n| n.to_usize()).map(|n| Key::Int(n as i64))
            }
            Repeat::Each { key, .. } => key.as_str().map(|key| Key::String(key.into())),
        };
        lock(&trial.findings).failures.extend(diagnostics.iter().map(|diagnostic| Failure {
            object: object.clone(),
            key: key.clone().unwrap_or(Key::None),
            in_check: check.is_some() || matches!(self.owner, Part::Check(_)),
            diagnostic: diagnostic.clone(),
        }));
        diagnostics
    }
}
