//! What names mean at one place in one module instance.

use std::sync::Arc;

use terrane_address::{Key, Mode, Name, Reference, Resource, Subject};
use terrane_config::graph::Part;
use terrane_config::{Module, Repetition, ResourceBlock};
use terrane_eval::{Clock, ProviderFunction, Shared};
use terrane_hcl::{Diagnostic, Expr, Span, Step, StepKind, Traversal, did_you_mean};
use terrane_plan::Goal;
use terrane_value::{Marks, PathStep, Type, Value};

use crate::expansion::Repeat;
use crate::frame::Frame;
use crate::run::{Outcome, Run, for_all};

#[derive(Clone)]
pub struct Scope<'a> {
    pub run: &'a Run<'a>,
    pub module: &'a Module,
    /// Absent while destroying an object whose module instance may be gone.
    pub frame: Option<&'a Frame>,
    /// The block that the expressions stand in.
    pub owner: Part,
    pub repeat: Repeat,
    /// `self`, or the variable that is being validated.
    pub this: Option<Value>,
    /// Those of the enclosing `dynamic` blocks, innermost last.
    pub iterators: Vec<(Name, Value)>,
    /// What this instance has in common with the others of its block.
    shared: Option<&'a Shared>,
}

/// A value, and how many steps beyond its subject it already accounts for.
type Found = Result<(Value, usize), Diagnostic>;

impl<'a> Run<'a> {
    pub fn scope<'s>(
        &'s self,
        module: &'s Module,
        frame: Option<&'s Frame>,
        owner: Part,
    ) -> Scope<'s> {
        Scope {
            run: self,
            module,
            frame,
            owner,
            repeat: Repeat::Single,
            this: None,
            iterators: Vec::new(),
            shared: None,
        }
    }
}

impl<'a> Scope<'a> {
    /// Sharing pays only among several instances.
    pub fn sharing(self, shared: &'a Shared, instances: usize) -> Self {
        Self { shared: (instances > 4).then_some(shared), ..self }
    }

    pub fn repeated(self, repeat: Repeat) -> Self {
        Self { repeat, ..self }
    }

    pub fn with_this(&self, this: &Value) -> Self {
        Self { this: Some(this.clone()), shared: None, ..self.clone() }
    }

    pub fn evaluate(&self, expr: &Expr) -> Outcome<Value> {
        if self.run.is_validating() {
            // A wrong reference is an error even where evaluation would not reach it.
            self.check_references(expr)?;
        }
        terrane_eval::evaluate(expr, self)
    }

    pub fn check_references(&self, expr: &Expr) -> Outcome {
        for_all(terrane_eval::references(expr), |traversal| self.check_reference(traversal))
    }

    pub fn check_reference(&self, traversal: &Traversal) -> Outcome {
        Ok(terrane_eval::Scope::resolve(self, traversal).map(drop)?)
    }

    /// Points a diagnostic at an expression, with the values that went into it.
    pub fn explain(&self, diagnostic: Diagnostic, expr: &Expr) -> Diagnostic {
        let mut diagnostic = diagnostic.at(expr.span);
        diagnostic.values = terrane_eval::describe_references(expr, self);
        diagnostic
    }

    /// A module call can silence these for everything inside it.
    pub fn warn_deprecated(&self, summary: &str, advice: &str, span: Span) {
        let config = self.run.config;
        let mut callers =
            std::iter::successors(config.caller(self.module), |(module, _)| config.caller(module));
        if !callers.any(|(_, call)| call.ignore_nested_deprecations) {
            self.run.report(Diagnostic::warning(summary, advice).at(span));
        }
    }

    fn lookup(&self, reference: &Reference<'_>, span: Span) -> Found {
        let module = self.module;
        let known = |slot: Option<&Value>| slot.cloned().unwrap_or_else(Value::dynamic);
        let value = match &reference.subject {
            Subject::Variable(name) => {
                let index = module.variables.get_index_of(name);
                let index = index.ok_or_else(|| undeclared("input variable", name, module.variables.keys()))?;
                let own = self.this.as_ref().filter(|_| self.owner == Part::Variable(index));
                known(own.or_else(|| self.frame?.variables[index].get()))
            }
            Subject::Local(name) => {
                let index = module.locals.get_index_of(name);
                let index = index.ok_or_else(|| undeclared("local value", name, module.locals.keys()))?;
                if self.owner == Part::Local(index) {
                    let detail = format!("local.{name} cannot be worked out from itself.");
                    return Err(Diagnostic::error("Self-referencing local value", detail));
                }
                known(self.frame.and_then(|frame| frame.locals[index].get()))
            }
            Subject::Resource(address) => return self.resource(address, reference, span),
            Subject::Module(name) => return self.module_call(name, reference, span),
            Subject::Count(name) => match (&self.repeat, &**name) {
                (Repeat::Index(index), "index") => index.clone(),
                (_, "index") => return Err(outside("count", "non-counted context", "count")),
                _ => return Err(no_attribute("count", name, &["index"])),
            },
            Subject::Each(name) => match (&self.repeat, &**name) {
                (Repeat::Each { key, .. }, "key") => key.clone(),
                (Repeat::Each { value, .. }, "value") => value.clone(),
                (_, "key" | "value") => return Err(outside("each", "context without for_each", "for_each")),
                _ => return Err(no_attribute("each", name, &["key", "value"])),
            },
            Subject::Path(name) => match &**name {
                "module" => Value::string(module.dir.to_string_lossy()),
                "root" => Value::string(self.run.config.root().dir.to_string_lossy()),
                "cwd" => Value::string(self.run.engine.settings.original_dir.to_string_lossy()),
                _ => return Err(no_attribute("path", name, &["module", "root", "cwd"])),
            },
            Subject::Terraform(name) => match (&**name, self.run.clock) {
                ("workspace", _) => Value::string(&self.run.engine.settings.workspace),
                ("applying", clock) => Value::bool(matches!(clock, Clock::Apply(_))).with_marks(Marks::EPHEMERAL),
                _ => return Err(no_attribute("terraform", name, &["workspace", "applying"])),
            },
            Subject::This => self.this.clone().filter(|_| !matches!(self.owner, Part::Variable(_))).ok_or_else(|| {
                let detail = "\"self\" exists only in a resource's provisioners, connections and postconditions.";
                Diagnostic::error("Invalid \"self\" reference", detail)
            })?,
        };
        Ok((value, 0))
    }

    fn resource(&self, address: &Resource, reference: &Reference<'_>, span: Span) -> Found {
        let Some((index, _, block)) = self.module.resources.get_full(address) else {
            return Err(self.undeclared_resource(address));
        };
        let (key, _) = reference.split_key();
        let names_sibling = self.this.is_some() && key != Key::None && !self.repeat.has_key(&key);
        if self.owner == Part::Resource(index) && !names_sibling {
            return Ok((self.own_resource(address)?, 0));
        }
        if self.run.is_validating() {
            return Ok((self.any_instance(index, block, reference, span)?, 0));
        }
        let Some(instances) = self.frame.and_then(|frame| frame.resources[index].get()) else {
            return Ok((Value::dynamic(), 0));
        };
        if key == Key::None {
            return Ok((instances.collected().clone(), 0));
        }
        // Only this instance is sure to be ready, so the whole resource's value must not be built yet.
        let value_at = |position: usize| instances.values[position].get().cloned();
        Ok(match instances.expansion.position(&key).and_then(value_at) {
            Some(value) => (value, 1),
            // A refresh goes by the state, which may not have that instance yet.
            None if self.run.goal == Goal::RefreshOnly => (Value::dynamic(), 1),
            None => (instances.expansion.collect(value_at), 0),
        })
    }

    /// Checks a reference against the block and its schema, and gives what validation can know of it.
    fn any_instance(
        &self,
        index: usize,
        block: &ResourceBlock,
        reference: &Reference<'_>,
        span: Span,
    ) -> Result<Value, Diagnostic> {
        let address = &block.address;
        let in_check = |name| matches!(self.owner, Part::Check(index) if self.module.checks[index].name == name);
        if let Some(check) = block.check.clone().filter(|name| !in_check(name.clone())) {
            let detail = format!(
                "{address} belongs to check {check:?}, and only that block can refer to it."
            );
            return Err(Diagnostic::error("Reference to scoped resource", detail));
        }
        let repeated = !matches!(block.repetition, Repetition::Single);
        let (key, steps) = reference.split_key();
        if repeated
            && key == Key::None
            && let Some(step) = steps.first()
        {
            let detail =
                format!("{address} has several instances. Choose one, as in {address}[KEY]{step}.");
            return Err(Diagnostic::error("Missing resource instance key", detail));
        }
        if !repeated && key != Key::None {
            let detail = format!("{address} has neither count nor for_each, so it takes no key.");
            return Err(Diagnostic::error("Unexpected resource instance key", detail));
        }
        let engine = self.run.engine;
        let Ok(prepared) = engine.prepared(engine.graph.id(self.module, Part::Resource(index)))
        else {
            return Ok(Value::dynamic());
        };
        let schema = &prepared.schema.block;
        if let Some(attribute) =
            steps.first().and_then(|step| schema.attribute(step.attr()?)).filter(|a| a.deprecated)
        {
            let detail = format!("The provider has deprecated the attribute {:?}.", attribute.name);
            self.warn_deprecated("Deprecated value used", &detail, span);
        }
        let object = Value::unknown(schema.ty().clone());
        follow(&object, steps)?;
        let marks = if address.mode == Mode::Ephemeral { Marks::EPHEMERAL } else { Marks::NONE };
        Ok(if repeated { Value::dynamic() } else { object }.with_marks(marks))
    }

    /// Provisioners may name their own instance instead of saying `self`.
    fn own_resource(&self, address: &Resource) -> Result<Value, Diagnostic> {
        let Some(this) = self.this.clone() else {
            let detail =
                format!("The configuration of {address} cannot refer to {address} itself.");
            return Err(Diagnostic::error("Self-referential block", detail));
        };
        Ok(match &self.repeat {
            Repeat::Single => this,
            Repeat::Index(index) => match index.as_number().and_then(|number| number.to_usize()) {
                Some(index) => {
                    Value::tuple(std::iter::repeat_n(Value::dynamic(), index).chain([this]))
                }
                None => Value::dynamic(),
            },
            Repeat::Each { key, .. } => {
                key.as_str().map_or_else(Value::dynamic, |key| Value::object([(key, this)]))
            }
        })
    }

    fn undeclared_resource(&self, address: &Resource) -> Diagnostic {
        let declared = self.module.resources.keys();
        let same_but_for_mode =
            declared.clone().find(|r| r.type_name == address.type_name && r.name == address.name);
        let hint = match same_but_for_mode {
            Some(other) => format!(" Did you mean {other}?"),
            None => did_you_mean(&address.to_string(), declared.map(Resource::to_string)),
        };
        let detail = format!("This module declares no {} {address}.{hint}", address.mode.noun());
        Diagnostic::error("Reference to undeclared resource", detail)
    }

    fn module_call(&self, name: &Name, reference: &Reference<'_>, span: Span) -> Found {
        let Some((index, _, call)) = self.module.calls.get_full(name) else {
            return Err(undeclared("module", name, self.module.calls.keys()));
        };
        let Some(called) = self.frame.and_then(|frame| frame.calls[index].get()) else {
            return Ok((Value::dynamic(), 0));
        };
        let child = &self.run.config[call.child];
        let frames = &self.run.frames(call.child)[called.first..];
        let output_at =
            |position: usize, output: usize| frames[position].outputs[output].get().cloned();
        let named = call.named_output(child, reference);
        let is_whole = reference.rest.is_empty() && matches!(call.repetition, Repetition::Single);
        if self.run.is_validating() {
            let used = child
                .outputs
                .values()
                .zip(0..)
                .filter(|(_, index)| is_whole || named == Some(*index));
            for advice in used.filter_map(|(output, _)| output.deprecated.as_ref()) {
                self.warn_deprecated("Deprecated value used", advice, span);
            }
        }
        let Some(output) = named else {
            let object = |position| {
                let value = |output| output_at(position, output).unwrap_or_else(Value::dynamic);
                Some(Value::object(
                    child
                        .outputs
                        .keys()
                        .zip(0..)
                        .map(|(name, output)| (name.clone(), value(output))),
                ))
            };
            return Ok((
                called.collected.get_or_init(|| called.expansion.collect(object)).clone(),
                0,
            ));
        };

        // Only this output is sure to be ready, so the whole module's value must not be built yet.
        let (key, _) = reference.split_key();
        if let Some(value) =
            called.expansion.position(&key).and_then(|position| output_at(position, output))
        {
            return Ok((value, if key == Key::None { 1 } else { 2 }));
        }
        let name = &child.outputs[output].name;
        Ok((
            called.expansion.collect(|position| {
                Some(Value::object([(name.clone(), output_at(position, output)?)]))
            }),
            0,
        ))
    }
}

impl terrane_eval::Scope for Scope<'_> {
    fn resolve(&self, traversal: &Traversal) -> Found {
        if let Some((_, value)) = self.iterators.iter().rfind(|(name, _)| *name == traversal.root) {
            return Ok((value.clone(), 0));
        }
        let reference = Reference::parse(traversal)?;
        let (value, beyond) = self.lookup(&reference, traversal.span).map_err(|error| {
            let subject = error.subject.unwrap_or(traversal.span);
            error.at(subject)
        })?;
        Ok((value, traversal.steps.len() - reference.rest.len() + beyond))
    }

    fn shared(&self) -> Option<&Shared> {
        self.shared
    }

    fn varies(&self, Traversal { root, .. }: &Traversal) -> bool {
        matches!(&**root, "count" | "each") || self.iterators.iter().any(|(name, _)| name == root)
    }

    fn clock(&self) -> Clock {
        self.run.clock
    }

    fn call_provider(&self, provider: &str, function: &str) -> Option<Arc<ProviderFunction>> {
        let required =
            self.module.required_providers.get(provider).filter(|required| required.declared)?;
        if required.source.is_builtin() {
            return terrane_eval::terraform_provider_function(function);
        }
        let provider = self.run.engine.provider(&required.source).ok()?;
        crate::functions::provider_function(provider, function).map(Arc::new)
    }
}

pub fn path_step(step: &Step) -> PathStep {
    match &step.kind {
        StepKind::Attr(name) => PathStep::Attr(name.clone()),
        StepKind::String(key) => PathStep::Index(key.clone().into()),
        StepKind::Number(digits) => PathStep::Index(
            digits
                .parse::<terrane_value::Number>()
                .map_or(Value::unknown(Type::Number), Value::from),
        ),
    }
}

/// Applies literal steps as an expression would.
pub fn follow(value: &Value, steps: &[Step]) -> Result<Value, Diagnostic> {
    steps.iter().try_fold(value.clone(), |value, step| match path_step(step) {
        PathStep::Attr(name) => terrane_eval::attribute(&value, &name, step.span),
        PathStep::Index(key) => terrane_eval::index(&value, &key, step.span),
    })
}

fn undeclared<'n>(kind: &str, name: &str, declared: impl Iterator<Item = &'n Name>) -> Diagnostic {
    let detail =
        format!("This module declares no {kind} named {name:?}.{}", did_you_mean(name, declared));
    Diagnostic::error(format!("Reference to undeclared {kind}"), detail)
}

fn outside(object: &str, context: &str, argument: &str) -> Diagnostic {
    let detail =
        format!("{object:?} exists only inside a resource or module block that sets {argument}.");
    Diagnostic::error(format!("Reference to {object:?} in {context}"), detail)
}

fn no_attribute(object: &str, name: &str, valid: &[&str]) -> Diagnostic {
    let detail = format!("{object:?} has no attribute {name:?}, only {}.", valid.join(", "));
    Diagnostic::error(format!("Invalid {object:?} attribute"), detail)
}
