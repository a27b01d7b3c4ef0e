//! What `var` and `run` mean in a test file.

use std::collections::BTreeMap;
use std::time::SystemTime;

use terrane_address::Name;
use terrane_config::inputs::{Given, Input, Inputs, Origin};
use terrane_config::{Config, Variable};
use terrane_engine::Bindings;
use terrane_eval::{Clock, Scope};
use terrane_hcl::{Attribute, Diagnostic, Diagnostics, Expr, ExprKind, Sources, Traversal};
use terrane_value::{Marks, Value, convert};

use crate::model::{FileVariable, Run, TestFile};

pub struct Names<'a> {
    file: &'a TestFile,
    given: &'a Given,
    sources: Sources,
    /// The file's own variables, as far as they are worked out.
    variables: Inputs,
    /// The outputs of each run that has ended.
    pub runs: BTreeMap<Name, Value>,
}

/// `var` or `run`, and the name after it.
pub fn subject(traversal: &Traversal) -> Option<(&'static str, &Name)> {
    let root = ["var", "run"].into_iter().find(|root| **root == *traversal.root)?;
    Some((root, traversal.steps.first()?.attr()?))
}

impl<'a> Names<'a> {
    pub fn new(file: &'a TestFile, given: &'a Given, sources: Sources) -> Self {
        Self { file, given, sources, variables: Inputs::new(), runs: BTreeMap::new() }
    }

    pub fn define(&mut self, name: &Name, variable: &FileVariable) -> Result<(), Diagnostics> {
        let input = match variable {
            FileVariable::Set(entry) => self.input(entry)?,
            FileVariable::Declared(variable) => self.declared(variable)?,
        };
        self.variables.insert(name.clone(), input);
        Ok(())
    }

    fn declared(&self, variable: &Variable) -> Result<Input, Diagnostics> {
        let Variable { name, header, .. } = variable;
        let default =
            || Some(Input { value: variable.default.clone()?, span: None, origin: Origin::Caller });
        let given = self.given.value(name, variable.literal_input, &self.sources)?;
        let input = given.or_else(default).ok_or_else(|| {
            let detail = format!(
                "The variable {name:?} has no default. Set it with -var, -var-file or TF_VAR_{name}."
            );
            Diagnostic::error("Required variable not set", detail).at(*header)
        })?;
        let value = variable.defaults.as_ref().map(|defaults| defaults.apply(&input.value));
        let value = convert(&value.unwrap_or(input.value), &variable.ty).map_err(|error| {
            // The error's path is left out, as it may hold the keys of a secret map.
            let detail =
                format!("The value does not fit the type of var.{name}: {}.", error.message);
            Diagnostic::error("Invalid value for input variable", detail).at(*header)
        })?;
        Ok(Input { value, span: input.span.filter(|_| !variable.sensitive), origin: input.origin })
    }

    fn input(&self, entry: &Attribute) -> Result<Input, Diagnostics> {
        let value = self.evaluate(&entry.expr)?;
        Ok(Input { value, span: Some(entry.expr.span), origin: Origin::Caller })
    }

    pub fn evaluate(&self, expr: &Expr) -> Result<Value, Diagnostics> {
        for traversal in terrane_eval::references(expr) {
            self.lookup(traversal)?;
            let alone = Expr::new(ExprKind::Traversal(traversal.clone()), traversal.span);
            if terrane_eval::evaluate(&alone, self).is_ok_and(|value| !value.is_wholly_known()) {
                let detail = "That run only made a plan, and only an apply would give this value.";
                let error = Diagnostic::error("Reference to unknown value", detail);
                return Err(error.at(traversal.span).into());
            }
        }
        terrane_eval::evaluate(expr, self)
    }

    fn lookup(&self, traversal: &Traversal) -> Result<Value, Diagnostics> {
        let (summary, detail) = match subject(traversal) {
            Some(("run", name)) => match self.runs.get(name) {
                Some(outputs) => return Ok(outputs.clone()),
                None => {
                    ("Reference to unknown run block", format!("This file has no run {name:?}."))
                }
            },
            Some((_, name)) => match self.variable(name, false)? {
                Some(input) => return Ok(input.value),
                None => (
                    "Reference to unavailable variable",
                    format!("Neither this file's top level nor the command sets {name:?}."),
                ),
            },
            None => ("Invalid reference", "Here only var.NAME and run.NAME exist.".to_owned()),
        };
        Err(Diagnostic::error(summary, detail).at(traversal.span).into())
    }

    fn variable(&self, name: &str, literal: bool) -> Result<Option<Input>, Diagnostics> {
        match self.variables.get(name) {
            Some(input) => Ok(Some(input.clone())),
            None => self.given.value(name, literal, &self.sources),
        }
    }

    /// Warns of each variable that `entry` takes from the command with no `variable` block.
    pub fn undefined(&self, entry: &Attribute) -> Diagnostics {
        let warning = |traversal: &Traversal| {
            let (_, name) = subject(traversal).filter(|(root, _)| *root == "var")?;
            let is_given = !matches!(self.given.value(name, true, &self.sources), Ok(None));
            let detail = format!(
                "Add a variable {name:?} block to this file. Without one, text from -var or TF_VAR_{name} is read as an expression."
            );
            let warning = Diagnostic::warning("Variable referenced without definition", detail);
            (is_given && !self.file.variables.contains_key(name))
                .then(|| warning.at(traversal.span))
        };
        terrane_eval::references(&entry.expr).into_iter().filter_map(warning).collect()
    }

    /// The run's own variables, and the values of the file or the command for the module's others.
    pub fn inputs(&self, run: &Run, config: &Config) -> Result<Inputs, Diagnostics> {
        let (mut inputs, mut errors) = (Inputs::new(), Diagnostics::new());
        let own = run.variables.iter().map(|(name, entry)| (name, self.input(entry).map(Some)));
        let others = config.root().variables.iter();
        let others = others.filter(|(name, _)| !run.variables.contains_key(*name));
        let others = others.map(|(name, it)| (name, self.variable(name, it.literal_input)));
        for (name, input) in own.chain(others) {
            match input {
                Ok(input) => inputs.extend(input.map(|input| (name.clone(), input))),
                Err(found) => errors.append(found),
            }
        }
        if errors.has_errors() { Err(errors) } else { Ok(inputs) }
    }

    /// The names that provider blocks read.
    pub fn for_providers(&self, references: &[Traversal]) -> Result<Bindings, Diagnostics> {
        references.iter().try_for_each(|traversal| self.lookup(traversal).map(drop))?;
        Ok(self.bind(references.iter(), &Inputs::new()))
    }

    /// The names that `references` read. One that means nothing is left to fail when it is read.
    pub fn bind<'t>(
        &self,
        references: impl Iterator<Item = &'t Traversal>,
        own: &Inputs,
    ) -> Bindings {
        let mut bindings = Bindings::default();
        for traversal in references {
            let Some((root, name)) = subject(traversal) else { continue };
            let own = own.get(name).filter(|_| root == "var").map(|input| input.value.clone());
            let Some(value) = own.or_else(|| self.lookup(traversal).ok()) else { continue };
            match (root, self.file.variables.get(name)) {
                ("run", _) => bindings.runs.insert(name.clone(), value),
                (_, Some(FileVariable::Declared(variable))) if variable.sensitive => {
                    bindings.variables.insert(name.clone(), value.with_marks(Marks::SENSITIVE))
                }
                _ => bindings.variables.insert(name.clone(), value),
            };
        }
        bindings
    }
}

impl Scope for Names<'_> {
    fn resolve(&self, traversal: &Traversal) -> Result<(Value, usize), Diagnostic> {
        self.lookup(traversal).map(|value| (value, 1)).map_err(|errors| errors[0].clone())
    }

    fn clock(&self) -> Clock {
        Clock::Apply(SystemTime::now())
    }
}
