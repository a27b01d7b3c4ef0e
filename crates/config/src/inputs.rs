//! Values for the root module's variables, from the environment, files and flags. Conversion,
//! defaults and validation are the engine's.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use indexmap::IndexMap;
use terrane_address::Name;
use terrane_hcl::{BodySchema, Diagnostic, Diagnostics, Expr, FileId, Sources, Span, did_you_mean};
use terrane_value::Value;

use crate::{Files, Variable};

/// How many undeclared names in files get a warning each. One more warning counts the rest.
const NAMED_STRAYS: usize = 2;

pub type Inputs = BTreeMap<Name, Input>;

#[derive(Clone)]
pub struct Input {
    /// Not yet converted to the variable's type.
    pub value: Value,
    /// The expression, when it is in a file.
    pub span: Option<Span>,
    pub origin: Origin,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    Environment,
    /// `terraform.tfvars` or a `*.auto.tfvars` file, in either syntax.
    AutoFile(String),
    /// A file that `-var-file` names.
    NamedFile(String),
    Flag,
    /// Set by the caller: from a saved plan, a prompt or a test.
    Caller,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Environment => "a TF_VAR_ environment variable",
            Self::AutoFile(path) | Self::NamedFile(path) => path,
            Self::Flag => "a -var option",
            Self::Caller => "the command",
        })
    }
}

#[derive(Clone)]
pub enum Flag {
    /// `-var NAME=VALUE`
    Var(String),
    /// `-var-file PATH`
    VarFile(String),
}

/// Whether a name in [`Sources`] stands for text from a flag or the environment, and not for a file.
/// Such text may be a secret.
pub fn is_synthetic(source_name: &str) -> bool {
    source_name.starts_with("<value for var.")
}

/// The last value given for each name, before the variable's type says how to read it.
#[derive(Default, Clone)]
pub struct Given(BTreeMap<Name, (Unread, Origin)>);

#[derive(Clone)]
enum Unread {
    Text(FileId),
    Expr(Expr),
    Value(Value),
}

impl Given {
    /// Reads the environment, the automatic files and then the flags. Later values win.
    pub fn collect(
        files: &mut Files,
        environment: impl IntoIterator<Item = (String, String)>,
        flags: &[Flag],
    ) -> Result<Self, Diagnostics> {
        let (mut given, mut errors) = (Self::default(), Diagnostics::new());
        for (key, text) in environment {
            if let Some(name) = key.strip_prefix("TF_VAR_") {
                given.set_text(&mut files.sources, name, &text, Origin::Environment);
            }
        }
        errors.append(given.read_automatic(files, Path::new("")));
        for flag in flags {
            match flag {
                Flag::VarFile(path) => {
                    errors.append(given.read_file(files, path, Origin::NamedFile(path.clone())))
                }
                Flag::Var(assignment) => match assignment.split_once('=') {
                    Some((name, text)) if !name.ends_with(' ') => {
                        given.set_text(&mut files.sources, name, text, Origin::Flag)
                    }
                    _ => errors.push(Diagnostic::error(
                        "Invalid -var option",
                        "Write -var NAME=VALUE, with an equals sign and no space before it.",
                    )),
                },
            }
        }
        if errors.has_errors() { Err(errors) } else { Ok(given) }
    }

    /// Reads the files in a folder that need no `-var-file`. Their values win over earlier ones.
    pub fn read_automatic(&mut self, files: &mut Files, dir: &Path) -> Diagnostics {
        // Loading reports a folder that cannot be listed.
        let names = files.names_in(dir).unwrap_or_default();
        // Only of these two does Terraform pass over a link that leads nowhere.
        let standard = ["terraform.tfvars", "terraform.tfvars.json"].map(|name| dir.join(name));
        let standard: Vec<_> =
            standard.into_iter().filter(|path| files.base().join(path).exists()).collect();
        let is_auto =
            |name: &&String| name.ends_with(".auto.tfvars") || name.ends_with(".auto.tfvars.json");
        let paths =
            standard.into_iter().chain(names.iter().filter(is_auto).map(|name| dir.join(name)));
        let paths = paths.map(|path| path.display().to_string());
        paths
            .flat_map(|path| self.read_file(files, &path, Origin::AutoFile(path.clone())))
            .collect()
    }

    /// The same values, of which those for undeclared variables draw no complaint.
    #[must_use]
    pub fn allowing_strays(&self) -> Self {
        let mut given = self.clone();
        given.0.values_mut().for_each(|(_, origin)| *origin = Origin::Caller);
        given
    }

    /// One value. Text is the string itself if `literal`, and otherwise an expression.
    pub fn value(
        &self,
        name: &str,
        literal: bool,
        sources: &Sources,
    ) -> Result<Option<Input>, Diagnostics> {
        let Some((unread, origin)) = self.0.get(name) else { return Ok(None) };
        let (value, span) = unread.read(literal, sources)?;
        Ok(Some(Input { value, span, origin: origin.clone() }))
    }

    /// Gives a variable a value that needs no reading, such as one from a saved plan.
    pub fn set(&mut self, name: Name, value: Value) {
        self.0.insert(name, (Unread::Value(value), Origin::Caller));
    }

    /// Gives a variable text, to be read as `-var` reads it.
    pub fn set_text(&mut self, sources: &mut Sources, name: &str, text: &str, origin: Origin) {
        let file = sources.add(format!("<value for var.{name}>"), text);
        self.0.insert(name.into(), (Unread::Text(file), origin));
    }

    fn read_file(&mut self, files: &mut Files, path: &str, origin: Origin) -> Diagnostics {
        let body = match files.read_body(path) {
            Ok((_, body)) => body,
            // Nothing tells yet which of its values are secret.
            Err(errors) => return files.masked(errors),
        };
        if !body.is_json() {
            let (declarations, ..) =
                body.partial_content(&BodySchema::new().block("variable", &["name"]));
            let detail =
                "This file gives values, as in NAME = VALUE. Variables are declared in .tf files.";
            let misplaced = |header| {
                Diagnostic::error("Variable declaration in .tfvars file", detail).at(header)
            };
            if !declarations.blocks.is_empty() {
                return declarations.blocks.iter().map(|block| misplaced(block.header)).collect();
            }
        }
        let (attributes, diagnostics) = body.just_attributes();
        self.0.extend(
            attributes
                .into_iter()
                .map(|given| (given.name, (Unread::Expr(given.expr), origin.clone()))),
        );
        files.masked(diagnostics)
    }

    /// The values of the declared variables, and what is wrong with them or with the other names.
    pub fn read(
        &self,
        variables: &IndexMap<Name, Variable>,
        sources: &Sources,
    ) -> (Inputs, Diagnostics) {
        let (mut inputs, mut diagnostics, mut strays) = (Inputs::new(), Diagnostics::new(), 0);
        for (name, (unread, origin)) in &self.0 {
            if let Some(variable) = variables.get(name) {
                match unread.read(variable.literal_input, sources) {
                    Ok((value, span)) => drop(
                        inputs.insert(name.clone(), Input { value, span, origin: origin.clone() }),
                    ),
                    Err(_) if variable.sensitive || variable.ephemeral => {
                        let detail = format!(
                            "What {origin} gives for var.{name} is not a constant, such as a string in \
                             quotes. It is not shown, since it may be a secret."
                        );
                        let error = Diagnostic::error("Invalid value for input variable", detail);
                        diagnostics.push(error.at(variable.header));
                    }
                    Err(errors) => diagnostics.append(errors),
                }
                continue;
            }
            let summary = "Value for undeclared variable";
            let detail = || {
                let hint = did_you_mean(name, variables.keys());
                format!(
                    "The root module declares no variable {name:?}, but {origin} sets it.{hint}"
                )
            };
            match origin {
                Origin::Environment | Origin::Caller => {}
                Origin::Flag => diagnostics.push(Diagnostic::error(summary, detail())),
                Origin::AutoFile(_) | Origin::NamedFile(_) => {
                    strays += 1;
                    if strays <= NAMED_STRAYS {
                        diagnostics.push(Diagnostic::warning(summary, detail()));
                    }
                }
            }
        }
        if strays > NAMED_STRAYS {
            let detail = format!(
                "Variables files set {} more that the root module does not declare.",
                strays - NAMED_STRAYS
            );
            diagnostics.push(Diagnostic::warning("Values for undeclared variables", detail));
        }
        (inputs, diagnostics)
    }
}

impl Unread {
    fn read(&self, literal: bool, sources: &Sources) -> Result<(Value, Option<Span>), Diagnostics> {
        match self {
            Self::Value(value) => Ok((value.clone(), None)),
            Self::Expr(expr) => Ok((terrane_eval::evaluate_constant(expr)?, Some(expr.span))),
            Self::Text(file) if literal => Ok((Value::string(sources.text(*file)), None)),
            Self::Text(file) => {
                let (expr, errors) = terrane_hcl::parse_expression(sources.text(*file), *file);
                if errors.has_errors() {
                    return Err(errors);
                }
                Ok((terrane_eval::evaluate_constant(&expr)?, None))
            }
        }
    }
}
