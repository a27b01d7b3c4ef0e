//! Conditions: validations, pre- and postconditions and `check` blocks, and the record of them.

use std::collections::BTreeMap;
use std::sync::Mutex;

use terrane_address::Checkable;
use terrane_config::graph::{Node, NodeId, Part};
use terrane_config::{Condition, Config};
use terrane_hcl::{Diagnostic, Diagnostics};
use terrane_plan::Goal;
use terrane_state::{CheckResult, CheckStatus, CheckedInstance};
use terrane_value::{Type, Value, convert};

use crate::run::{Outcome, as_warnings};
use crate::scope::Scope;
use crate::{Engine, lock};

/// The conditions of one instance, as far as they have been evaluated.
pub struct Verdict {
    status: CheckStatus,
    failures: Vec<String>,
}

impl Verdict {
    pub fn new() -> Self {
        Self { status: CheckStatus::Pass, failures: Vec::new() }
    }

    pub fn worsen(&mut self, status: CheckStatus) {
        self.status = self.status.max(status);
    }
}

/// By block, then by instance address. A block without an entry was never reached, and an
/// instance without a verdict never checked.
#[derive(Default)]
pub struct Checks(Mutex<BTreeMap<NodeId, BTreeMap<String, Option<Verdict>>>>);

fn kind(config: &Config, node: &Node) -> Option<Checkable> {
    let module = &config[node.module];
    let (kind, checked) = match node.part {
        Part::Variable(index) => {
            (Checkable::Variable, !module.variables[index].validations.is_empty())
        }
        Part::Output(index) => (Checkable::Output, !module.outputs[index].preconditions.is_empty()),
        Part::Resource(index) => {
            (Checkable::Resource, module.resources[index].lifecycle.has_conditions())
        }
        Part::Check(_) => (Checkable::Check, true),
        _ => return None,
    };
    checked.then_some(kind)
}

impl Checks {
    /// Notes that a block was reached, even if it turns out to have no instance.
    pub fn reach(&self, engine: &Engine<'_>, node: NodeId) {
        if kind(engine.config, &engine.graph.nodes[node]).is_some() {
            lock(&self.0).entry(node).or_default();
        }
    }

    /// Adds to what is already known of an instance.
    pub fn record(&self, node: NodeId, address: String, verdict: Verdict) {
        let mut recorded = lock(&self.0);
        let known = recorded
            .entry(node)
            .or_default()
            .entry(address)
            .or_default()
            .get_or_insert_with(Verdict::new);
        known.worsen(verdict.status);
        known.failures.extend(verdict.failures);
    }

    /// Notes an instance that this run may never check.
    pub fn expect(&self, node: NodeId, address: String) {
        lock(&self.0).entry(node).or_default().entry(address).or_default();
    }

    /// Starts an apply with the plan's instances.
    pub fn expect_planned(&self, engine: &Engine<'_>, planned: &[CheckResult]) {
        let planned: BTreeMap<_, _> =
            planned.iter().map(|result| (result.address.as_str(), result)).collect();
        for (id, node, _) in checkable(engine) {
            let result = planned.get(node.describe(engine.config).0.as_str());
            for instance in result.into_iter().flat_map(|result| &result.instances) {
                self.expect(id, instance.address.clone());
            }
        }
    }

    pub fn results(&self, engine: &Engine<'_>) -> Vec<CheckResult> {
        let mut recorded = lock(&self.0);
        let results = checkable(engine).map(|(id, node, kind)| {
            let reached = recorded.remove(&id);
            let unreached = reached.is_none().then_some(CheckStatus::Unknown);
            let instances: Vec<_> = (reached.into_iter().flatten())
                .map(|(address, verdict)| match verdict {
                    Some(Verdict { status, failures }) => {
                        CheckedInstance { address, status, failures }
                    }
                    None => CheckedInstance {
                        address,
                        status: CheckStatus::Unknown,
                        failures: Vec::new(),
                    },
                })
                .collect();
            let status = instances.iter().map(|instance| instance.status).chain(unreached).max();
            let address = node.describe(engine.config).0;
            CheckResult { kind, address, status: status.unwrap_or(CheckStatus::Pass), instances }
        });
        results.collect()
    }
}

fn checkable<'e>(engine: &'e Engine<'_>) -> impl Iterator<Item = (NodeId, &'e Node, Checkable)> {
    let nodes = engine.graph.nodes.iter().enumerate();
    nodes.filter_map(|(id, node)| Some((id, node, kind(engine.config, node)?)))
}

impl Scope<'_> {
    /// Stops the block when a condition fails, unless the run only refreshes or destroys.
    pub fn require(
        &self,
        conditions: &[Condition],
        summary: &str,
        verdict: &mut Verdict,
    ) -> Outcome {
        let found =
            self.judge(conditions, verdict, |message, _| Diagnostic::error(summary, message));
        self.run.settle(if self.run.goal == Goal::Converge { found } else { as_warnings(found) })
    }

    /// A data source inside a `check` that cannot be read fails that check, and nothing else.
    pub fn fail_check(&self, name: &str, errors: Diagnostics) {
        if let (Some(index), Some(frame)) = (self.module.checks.get_index_of(name), self.frame) {
            let verdict = Verdict {
                status: CheckStatus::Fail,
                failures: errors.iter().map(ToString::to_string).collect(),
            };
            let node = self.run.engine.graph.id(self.module, Part::Check(index));
            self.run.checks.record(
                node,
                frame.address.qualify(format_args!("check.{name}")),
                verdict,
            );
        }
        self.run.report(as_warnings(self.noted(errors)));
    }

    /// Evaluates conditions. `complain` words each failure, which by default points at the condition.
    pub fn judge(
        &self,
        conditions: &[Condition],
        verdict: &mut Verdict,
        complain: impl Fn(String, &Condition) -> Diagnostic,
    ) -> Diagnostics {
        let mut found = Diagnostics::new();
        for condition in conditions {
            match self.test(condition) {
                Ok((Some(true), _)) => {}
                Ok((None, _)) => {
                    verdict.worsen(CheckStatus::Unknown);
                    found.append(self.noted(self.undecided_check(condition).into_iter().collect()));
                }
                Ok((Some(false), message)) => {
                    let message = printable(&message);
                    verdict.worsen(CheckStatus::Fail);
                    verdict.failures.push(message.clone());
                    let complaint = complain(message, condition);
                    let subject = complaint.subject;
                    let complaint = self.explain(complaint, &condition.condition).at_opt(subject);
                    found.append(self.noted(complaint.into()));
                }
                Err(errors) => {
                    verdict.worsen(CheckStatus::Error);
                    found.append(errors);
                }
            }
        }
        found
    }

    /// Whether a condition holds, if that is known, and its message.
    pub fn test(&self, condition: &Condition) -> Outcome<(Option<bool>, Value)> {
        let typed = |expr, ty: Type, summary: &str| {
            let invalid = |problem: String| self.explain(Diagnostic::error(summary, problem), expr);
            let value = self.evaluate(expr)?;
            if value.is_null() {
                return Err(invalid(format!(
                    "This must be a {}, but it is null.",
                    ty.friendly_name()
                ))
                .into());
            }
            Outcome::Ok(
                convert(&value, &ty)
                    .map_err(|error| invalid(format!("The value is unsuitable: {error}.")))?,
            )
        };
        let holds = typed(&condition.condition, Type::Bool, "Invalid condition result");
        let message = typed(&condition.message, Type::String, "Invalid error message");
        match (holds, message) {
            (Ok(holds), Ok(message)) => Ok((holds.as_bool(), message)),
            (holds, message) => {
                Err(holds.err().into_iter().chain(message.err()).flatten().collect())
            }
        }
    }
}

pub fn printable(message: &Value) -> String {
    match message.as_str() {
        Some(text) if message.marks().is_empty() => text.trim().to_owned(),
        Some(_) => {
            "The error message is not shown, because it holds a sensitive or ephemeral value."
                .into()
        }
        None => "The condition failed; its error message is not known until the apply.".into(),
    }
}
