//! The values that are known while loading: `const` variables, paths, and locals made of those.
//! A module call's `source` and `version` may use them.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use indexmap::IndexMap;
use terrane_address::{Name, Reference, Subject};
use terrane_eval::{Clock, Scope, evaluate};
use terrane_hcl::{Attribute, Diagnostic, Diagnostics, Expr, Span, Traversal, did_you_mean};
use terrane_value::{Marks, Type, Value, convert};

use crate::Variable;
use crate::decode::Folder;
use crate::inputs::Inputs;

pub(crate) struct Constants<'a> {
    folder: &'a Folder,
    base: &'a Path,
    dir: &'a Path,
    variables: HashMap<Name, Value>,
    /// Those that something has needed so far.
    locals: HashMap<Name, Value>,
}

impl<'a> Constants<'a> {
    pub fn of_root(
        folder: &'a Folder,
        base: &'a Path,
        inputs: &Inputs,
        found: &mut Diagnostics,
    ) -> Option<Self> {
        Self::new(folder, base, Path::new("."), found, |variable| {
            match (inputs.get(&variable.name), &variable.default) {
                (Some(input), _) => {
                    Ok((input.value.clone(), input.span.unwrap_or(variable.header)))
                }
                (None, Some(default)) => Ok((default.clone(), variable.header)),
                (None, None) => {
                    let detail = format!(
                        "var.{} is const, so every command needs its value. Set it with -var, -var-file or TF_VAR_{0}.",
                        variable.name
                    );
                    Err(Diagnostic::error("No value for required variable", detail)
                        .at(variable.header)
                        .into())
                }
            }
        })
    }

    /// With every variable that has a sound value, whether `const` or not.
    pub fn of_inputs(folder: &'a Folder, base: &'a Path, inputs: &Inputs) -> Self {
        let bound = |variable: &Variable| {
            let given = inputs.get(&variable.name).map(|input| &input.value);
            let value = given.or(variable.default.as_ref())?.clone();
            // Any of them may be a passphrase, which no error must quote.
            let value = fit(variable, value, variable.header).ok()?.with_marks(Marks::SENSITIVE);
            Some((variable.name.clone(), value))
        };
        let variables = folder.variables.values().filter_map(bound).collect();
        Self { folder, base, dir: Path::new("."), variables, locals: HashMap::new() }
    }

    pub fn of_child<'c>(
        &mut self,
        folder: &'c Folder,
        dir: &'c Path,
        arguments: &IndexMap<Name, Attribute>,
        found: &mut Diagnostics,
    ) -> Option<Constants<'c>>
    where
        'a: 'c,
    {
        Constants::new(folder, self.base, dir, found, |variable| {
            let Some(Attribute { expr, .. }) = arguments.get(&variable.name) else {
                // The check of the call's arguments reports a missing one.
                return Ok((
                    variable.default.clone().ok_or_else(Diagnostics::new)?,
                    variable.header,
                ));
            };
            match self.evaluate(expr)? {
                value if value.is_wholly_known() => Ok((value, expr.span)),
                _ => Err(unknown("Const variables must be known", expr).into()),
            }
        })
    }

    /// `None` if a `const` variable has no sound value.
    fn new(
        folder: &'a Folder,
        base: &'a Path,
        dir: &'a Path,
        found: &mut Diagnostics,
        mut given: impl FnMut(&Variable) -> Result<(Value, Span), Diagnostics>,
    ) -> Option<Self> {
        let mut constants =
            Self { folder, base, dir, variables: HashMap::new(), locals: HashMap::new() };
        let (mut sound, mut spans) = (true, Vec::new());
        for variable in folder.variables.values().filter(|variable| variable.constant) {
            match given(variable).and_then(|(value, span)| Ok((fit(variable, value, span)?, span)))
            {
                Ok((value, span)) => {
                    constants.variables.insert(variable.name.clone(), value);
                    spans.push((variable, span));
                }
                Err(errors) => {
                    found.append(errors);
                    sound = false;
                }
            }
        }
        let refusals: Vec<_> = spans
            .into_iter()
            .flat_map(|(variable, span)| constants.refusals(variable, span))
            .collect();
        sound &= refusals.is_empty();
        found.extend(refusals);
        sound.then_some(constants)
    }

    /// The validations that already fail. The engine deals with those that cannot be decided yet.
    fn refusals(&mut self, variable: &Variable, span: Span) -> Vec<Diagnostic> {
        let mut refusals = Vec::new();
        for validation in &variable.validations {
            if self
                .evaluate(&validation.condition)
                .is_ok_and(|verdict| verdict.as_bool() == Some(false))
            {
                let message = self
                    .evaluate(&validation.message)
                    .ok()
                    .filter(|message| message.marks().is_empty());
                let detail = message
                    .as_ref()
                    .and_then(Value::as_str)
                    .unwrap_or("A validation block refuses it.");
                refusals.push(Diagnostic::error("Invalid value for variable", detail).at(span));
            }
        }
        refusals
    }

    /// A call's `source` or `version`, unless it is null.
    pub fn text(&mut self, expr: &Expr, argument: &str) -> Result<Option<String>, Diagnostics> {
        let invalid = |detail: &str| {
            Diagnostic::error(format!("Invalid module {argument}"), detail).at(expr.span)
        };
        let mut foreign = false;
        expr.visit_traversals(&mut |traversal| {
            foreign |= !matches!(&*traversal.root, "var" | "local" | "path")
        });
        if foreign {
            return Err(invalid("It may refer only to const variables, locals and paths.").into());
        }
        let value = self.evaluate(expr)?;
        if !value.is_known() {
            return Err(unknown(&format!("Unknown module {argument}"), expr).into());
        }
        if !value.marks().is_empty() {
            return Err(invalid(
                "It cannot be sensitive or ephemeral, since it is shown and recorded.",
            )
            .into());
        }
        let text = convert(&value, &Type::String).map_err(|_| invalid("A string is required."))?;
        Ok(text.as_str().map(String::from))
    }

    /// Works out the locals that `expr` needs, innermost first, so that a long chain needs no stack.
    pub fn evaluate(&mut self, expr: &Expr) -> Result<Value, Diagnostics> {
        let (mut pending, mut open) = (self.locals_in(expr), HashSet::new());
        while let Some((local, ready)) = pending.pop() {
            if ready {
                self.locals.insert(local.name.clone(), evaluate(&local.expr, self)?);
            } else if !self.locals.contains_key(&local.name) {
                if !open.insert(&local.name) {
                    return Err(Diagnostic::error(
                        format!("Cycle: local.{} depends on itself", local.name),
                        "",
                    )
                    .into());
                }
                pending.push((local, true));
                pending.extend(self.locals_in(&local.expr));
            }
        }
        evaluate(expr, self)
    }

    /// Each with `false`: its own locals are yet to be worked out.
    fn locals_in(&self, expr: &Expr) -> Vec<(&'a Attribute, bool)> {
        let mut locals = Vec::new();
        expr.visit_traversals(&mut |traversal| {
            if let Ok(Reference { subject: Subject::Local(name), .. }) = Reference::parse(traversal)
            {
                locals.extend(self.folder.locals.get(&name).map(|local| (local, false)));
            }
        });
        locals
    }
}

impl Scope for Constants<'_> {
    fn resolve(&self, traversal: &Traversal) -> Result<(Value, usize), Diagnostic> {
        let Reference { subject, rest } = Reference::parse(traversal)?;
        let undeclared = |what: &str, name: &str, hint: String| {
            let detail = format!("This module has no {what} named {name:?}.{hint}");
            Diagnostic::error(format!("Reference to undeclared {what}"), detail).at(traversal.span)
        };
        let value = match subject {
            Subject::Variable(name) if !self.folder.variables.contains_key(&name) => {
                return Err(undeclared(
                    "input variable",
                    &name,
                    did_you_mean(&name, self.folder.variables.keys()),
                ));
            }
            Subject::Variable(name) => {
                self.variables.get(&name).cloned().unwrap_or_else(Value::dynamic)
            }
            Subject::Local(name) => match self.locals.get(&name) {
                Some(value) => value.clone(),
                None => {
                    return Err(undeclared(
                        "local value",
                        &name,
                        did_you_mean(&name, self.folder.locals.keys()),
                    ));
                }
            },
            Subject::Path(name) => match &*name {
                "module" => Value::string(self.dir.to_string_lossy()),
                "root" => Value::string("."),
                "cwd" => std::path::absolute(self.base)
                    .map_or(Value::dynamic(), |cwd| Value::string(cwd.to_string_lossy())),
                _ => {
                    return Err(undeclared(
                        "path",
                        &name,
                        did_you_mean(&name, ["module", "root", "cwd"]),
                    ));
                }
            },
            _ => Value::dynamic(),
        };
        Ok((value, traversal.steps.len() - rest.len()))
    }

    fn clock(&self) -> Clock {
        Clock::Validate
    }
}

fn unknown(summary: &str, expr: &Expr) -> Diagnostic {
    let detail = "This value is needed to load the modules, so it may depend only on literals, paths, locals, and \
                  variables declared with const = true.";
    Diagnostic::error(summary, detail).at(expr.span)
}

fn fit(variable: &Variable, value: Value, span: Span) -> Result<Value, Diagnostic> {
    let invalid = |reason: String| {
        let detail = format!("The value for var.{} is unsuitable: {reason}.", variable.name);
        Diagnostic::error("Invalid value for input variable", detail).at(span)
    };
    if value.is_null() && !variable.nullable {
        return variable.default.clone().ok_or_else(|| invalid("it must not be null".into()));
    }
    let value = variable.defaults.as_ref().map(|defaults| defaults.apply(&value)).unwrap_or(value);
    convert(&value, &variable.ty).map_err(|error| invalid(error.to_string()))
}
