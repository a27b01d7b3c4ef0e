//! Evaluates the blocks that call no provider: module calls, variables, locals, outputs, checks.

use terrane_address::ModuleInstance;
use terrane_config::graph::{NodeId, Part};
use terrane_config::{Module, Variable};
use terrane_hcl::{Diagnostic, Span};
use terrane_plan::Goal;
use terrane_value::{Defaults, Marks, Type, Value, convert};

use crate::body::Bound;
use crate::checks::Verdict;
use crate::expansion::Repeat;
use crate::frame::{Called, Frame, Frames, fill};
use crate::redact::redact;
use crate::run::{Outcome, Run, for_all};
use crate::scope::Scope;

impl Run<'_> {
    /// Evaluates a block in every instance of its module. Resources are each phase's own business.
    pub fn evaluate_block(&self, id: NodeId) -> Outcome {
        let node = &self.engine.graph.nodes[id];
        let module = &self.config[node.module];
        if node.part == Part::Enter {
            return self.enter(module);
        }
        self.checks.reach(self.engine, id);
        let mut last = None;
        for_all(self.frames(node.module), |frame| {
            let scope = self.scope(module, Some(frame), node.part);
            match node.part {
                _ if scope.yields_to_override() => {}
                Part::Enter | Part::Leave | Part::Resource(_) => {}
                Part::Variable(index) => scope.variable(id, frame, index, &mut last)?,
                Part::Local(index) => {
                    _ = fill(&frame.locals[index], scope.evaluate(&module.locals[index].expr)?)
                }
                Part::Output(index) => {
                    _ = fill(&frame.outputs[index], scope.output(id, frame, index)?)
                }
                Part::Check(index) => scope.check(id, frame, index)?,
                Part::Provider(index) => {
                    _ = fill(&frame.providers[index], scope.for_provider(index).provider(index)?)
                }
            }
            Ok(())
        })
    }

    fn enter(&self, module: &Module) -> Outcome {
        let mut frames = Vec::new();
        if let Some((parent, call)) = self.config.caller(module) {
            let index = parent.calls.get_index_of(&call.name).unwrap_or_default();
            for (position, caller) in self.frames(parent.id).iter().enumerate() {
                let scope = self.scope(parent, Some(caller), Part::Enter);
                scope.check_depends_on(&call.depends_on)?;
                let expansion = scope.expand(&call.repetition)?;
                let first = frames.len();
                frames.extend((0..expansion.len()).map(|instance| {
                    let address = caller.address.child(call.name.clone(), expansion.key(instance));
                    Frame::new(module, address, position, expansion.repeat(instance))
                }));
                fill(
                    &caller.calls[index],
                    Called {
                        expansion,
                        first,
                        shared: Default::default(),
                        collected: Default::default(),
                    },
                );
            }
        } else {
            frames.push(Frame::new(module, ModuleInstance::default(), 0, Repeat::Single));
        }
        fill(&self.frames[module.id.0], Frames::new(frames));
        Ok(())
    }
}

impl Scope<'_> {
    /// `last` is what the previous module instance was given and made of it, which is often the same.
    fn variable(
        &self,
        id: NodeId,
        frame: &Frame,
        index: usize,
        last: &mut Option<(Option<Value>, Value)>,
    ) -> Outcome {
        let variable = &self.module.variables[index];
        let (given, span) = self.given(frame, variable)?;
        if let Some(advice) = &variable.deprecated
            && given.as_ref().is_some_and(|given| !given.is_null())
            && (self.module.parent.is_some() || !self.run.is_validating())
        {
            let caller = self.module.parent.map_or(self.module, |parent| &self.run.config[parent]);
            let caller = self.run.scope(caller, None, Part::Enter);
            caller.warn_deprecated("Deprecated variable got a value", advice, span);
        }
        let value = match last.take() {
            Some((same, value)) if same == given => value,
            _ => accept(variable, given.clone(), span)?,
        };
        *last = Some((given, value.clone()));
        // Validation speaks for every call of a module, so only a variable's own rules see its value.
        let any = || {
            Value::unknown(variable.ty.without_optionals())
                .with_marks(declared_marks(variable.sensitive, variable.ephemeral))
        };
        fill(&frame.variables[index], if self.run.is_validating() { any() } else { value.clone() });
        if variable.validations.is_empty() {
            return Ok(());
        }
        let mut verdict = Verdict::new();
        let found =
            self.with_this(&value).judge(&variable.validations, &mut verdict, |message, rule| {
                let rule = self.run.config.sources.describe(rule.header);
                let detail = format!("{message}\n\nThe validation rule is at {rule}.");
                Diagnostic::error("Invalid value for variable", detail).at(span)
            });
        self.run.checks.record(
            id,
            frame.address.qualify(format_args!("var.{}", variable.name)),
            verdict,
        );
        self.run.settle(found)
    }

    /// The value that the caller or the user gives a variable, and the best place to blame for it.
    fn given(&self, frame: &Frame, variable: &Variable) -> Outcome<(Option<Value>, Span)> {
        let Some((parent, call)) = self.run.config.caller(self.module) else {
            if self.run.is_validating() {
                return Ok((
                    Some(Value::unknown(variable.ty.without_optionals())),
                    variable.header,
                ));
            }
            let input = self.run.config.inputs.get(&variable.name);
            // A message shows the line that it points at, which for a secret is the secret itself.
            let span = input
                .and_then(|input| input.span)
                .filter(|_| !variable.sensitive && !variable.ephemeral);
            return Ok((input.map(|input| input.value.clone()), span.unwrap_or(variable.header)));
        };
        let Some(argument) = call.arguments.get(&variable.name) else {
            return Ok((None, variable.header));
        };
        let caller = &self.run.frames(parent.id)[frame.parent];
        let mut scope =
            self.run.scope(parent, Some(caller), Part::Enter).repeated(frame.repeat.clone());
        if let Some(called) =
            parent.calls.get_index_of(&call.name).and_then(|index| caller.calls[index].get())
        {
            scope = scope.sharing(&called.shared, called.expansion.len());
        }
        Ok((Some(scope.evaluate(&argument.expr)?), argument.expr.span))
    }

    fn output(&self, id: NodeId, frame: &Frame, index: usize) -> Outcome<Value> {
        let output = &self.module.outputs[index];
        self.check_depends_on(&output.depends_on)?;
        if output.ephemeral && self.module.parent.is_none() && self.run.engine.trial.is_none() {
            let detail =
                "The root module's outputs are kept in the state, so they cannot be ephemeral.";
            return Err(Diagnostic::error("Ephemeral output not allowed", detail)
                .at(output.header)
                .into());
        }
        if !output.preconditions.is_empty() {
            let mut verdict = Verdict::new();
            let held = self.require(
                &output.preconditions,
                "Module output value precondition failed",
                &mut verdict,
            );
            self.run.checks.record(
                id,
                frame.address.qualify(format_args!("output.{}", output.name)),
                verdict,
            );
            held?;
        }
        let value = constrain(&self.evaluate(&output.value)?, &output.ty, output.defaults.as_ref())
            .map_err(|error| {
                let detail = format!("The value does not fit the output's type: {error}.");
                Diagnostic::error("Invalid output value", detail).at(output.value.span)
            })?;
        let marks = value.deep_marks();
        if marks.contains(Marks::EPHEMERAL) && !output.ephemeral {
            let detail =
                "This output is not declared ephemeral, so it cannot hold an ephemeral value.";
            return Err(Diagnostic::error("Ephemeral value not allowed", detail)
                .at(output.value.span)
                .into());
        }
        if marks.contains(Marks::SENSITIVE) && !output.sensitive && self.module.parent.is_none() {
            let detail = "An output of the root module that holds a sensitive value must say so. \
                          If you mean to export it, add:\n    sensitive = true";
            return Err(Diagnostic::error("Output refers to sensitive values", detail)
                .at(output.header)
                .into());
        }
        Ok(value.with_marks(declared_marks(output.sensitive, output.ephemeral)))
    }

    fn check(&self, id: NodeId, frame: &Frame, index: usize) -> Outcome {
        let check = &self.module.checks[index];
        if self.run.is_validating() {
            return self.check_conditions(&check.asserts);
        }
        if self.run.goal == Goal::Destroy {
            return Ok(());
        }
        let mut verdict = Verdict::new();
        let summary = "Check block assertion failed";
        let found = self.judge(&check.asserts, &mut verdict, |message, _| {
            Diagnostic::warning(summary, message)
        });
        self.run.checks.record(
            id,
            frame.address.qualify(format_args!("check.{}", check.name)),
            verdict,
        );
        self.run.settle(found)
    }

    fn provider(&self, index: usize) -> Outcome<Value> {
        let block = &self.module.providers[index];
        let provider = self
            .run
            .engine
            .provider(&block.address.source)
            .map_err(|error| error.at(block.header))?;
        let content = block.body.items();
        // An empty block may be a mere declaration, to be checked only if something uses it.
        let schema = provider.config_schema();
        if content.attributes.is_empty() && content.blocks.is_empty() {
            return Ok(schema.block.empty_value());
        }
        let body = Bound::new(&block.body, &schema.block)?;
        let config = body.evaluate(self)?;
        let mut problems = provider.validate_config(&config.unmarked_deep());
        redact(&mut problems, &schema.block, &config);
        self.run.settle(body.pin(problems, &block.address))?;
        Ok(config)
    }
}

/// A variable's final value, given what was supplied for it.
fn accept(variable: &Variable, given: Option<Value>, span: Span) -> Result<Value, Diagnostic> {
    let name = &variable.name;
    let value = match (given, &variable.default) {
        (Some(given), _) if variable.nullable || !given.is_null() => given,
        (_, Some(default)) => default.clone(),
        (Some(_), None) => {
            let detail = format!(
                "The variable {name:?} is not nullable and has no default, so it cannot be null."
            );
            return Err(Diagnostic::error("Required variable not set", detail).at(span));
        }
        (None, None) => {
            let detail = format!(
                "The variable {name:?} has no default. Set it with -var, -var-file or TF_VAR_{name}."
            );
            return Err(Diagnostic::error("No value for required variable", detail).at(span));
        }
    };
    if !variable.ephemeral && value.deep_marks().contains(Marks::EPHEMERAL) {
        let detail = format!(
            "The variable {name:?} is not declared ephemeral, so it cannot take an ephemeral value."
        );
        return Err(Diagnostic::error("Ephemeral value not allowed", detail).at(span));
    }
    let marks = declared_marks(variable.sensitive, variable.ephemeral);
    let value = constrain(&value, &variable.ty, variable.defaults.as_ref()).map_err(|error| {
        // The path in the error may hold the keys of a secret map.
        let problem =
            if (marks | value.deep_marks()).is_empty() { error.to_string() } else { error.message };
        let detail = format!("The value does not fit the type of var.{name}: {problem}.");
        Diagnostic::error("Invalid value for input variable", detail).at(span)
    })?;
    Ok(value.with_marks(marks))
}

fn constrain(
    value: &Value,
    ty: &Type,
    defaults: Option<&Defaults>,
) -> Result<Value, terrane_value::ConvertError> {
    match defaults {
        Some(defaults) => convert(&defaults.apply(value), ty),
        None => convert(value, ty),
    }
}

pub fn declared_marks(sensitive: bool, ephemeral: bool) -> Marks {
    let only_if = |wanted, marks| if wanted { marks } else { Marks::NONE };
    only_if(sensitive, Marks::SENSITIVE) | only_if(ephemeral, Marks::EPHEMERAL)
}
