//! A file of expressions, each of which is a case.

use std::collections::HashMap;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;

use super::json::{Json, Map};
use super::{Result, observe};
use crate::sandbox::Sandbox;

const APPLIED: &[&str] = &["apply -auto-approve", "output -json"];
const PLANNED: &[&str] =
    &["init", "plan -out=tfplan", "apply tfplan", "output -json", "show -json tfplan"];

#[derive(Deserialize)]
pub struct Table {
    #[serde(default)]
    planned: bool,
    #[serde(default)]
    files: IndexMap<String, String>,
    pub expr: IndexMap<String, Expression>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum Expression {
    Local(String),
    Variable { r#type: String, value: String },
}

enum Outcome {
    /// The facts about each expression, in the order asked for.
    Values(Vec<Json>),
    /// The `file:line` of at least one error.
    Errors(IndexSet<String>),
}

impl Table {
    /// Evaluates the expressions together; whichever spoils the batch is evaluated alone.
    pub fn run<'a>(&self, binary: &Path, names: &[&'a str]) -> HashMap<&'a str, Result<Json>> {
        if names.is_empty() {
            return HashMap::new();
        }
        let errors = match (self.evaluate(binary, names), names) {
            (Ok(Outcome::Values(values)), _) => {
                return names.iter().copied().zip(values.into_iter().map(Ok)).collect();
            }
            (Ok(Outcome::Errors(errors)), &[name]) => {
                let facts = Map::from([("error".into(), errors[0].clone().into())]);
                return HashMap::from([(name, Ok(facts.into()))]);
            }
            (Err(problem), &[name]) => return HashMap::from([(name, Err(problem))]),
            (Ok(Outcome::Errors(errors)), _) => errors,
            (Err(_), _) => IndexSet::new(),
        };
        let is_blamed =
            |name: &&str| errors.iter().any(|at| at.starts_with(&format!("{name}.tf:")));
        let (mut suspects, mut others): (Vec<_>, Vec<_>) =
            names.iter().copied().partition(is_blamed);
        if suspects.is_empty() {
            suspects.append(&mut others);
        }
        suspects.chunks(1).chain([&others[..]]).flat_map(|batch| self.run(binary, batch)).collect()
    }

    fn evaluate(&self, binary: &Path, names: &[&str]) -> Result<Outcome> {
        let sandbox = Sandbox::with_binary(binary);
        self.files.iter().for_each(|(name, text)| sandbox.write(name, text));
        names
            .iter()
            .for_each(|name| sandbox.write(&format!("{name}.tf"), self.configuration(name)));
        let (mut outputs, mut plan) = (Json::Null, Json::Null);
        for line in if self.planned { PLANNED } else { APPLIED } {
            let output = sandbox.command(line.split(' ')).try_run()?;
            if output.code != 0 {
                let errors = observe::printed_errors(&output.stderr);
                if errors.is_empty() {
                    return Err(format!("`{line}` failed at no location: {:.200}", output.stderr));
                }
                return Ok(Outcome::Errors(errors));
            } else if line.starts_with("output") {
                outputs = Json::parse(&output.stdout)?;
            } else if line.starts_with("show") {
                plan = observe::plan(&output.stdout)?;
            }
        }
        let values = names.iter().map(|name| self.facts(name, &outputs, &plan));
        values.collect::<Result<_>>().map(Outcome::Values)
    }

    fn facts(&self, name: &str, outputs: &Json, plan: &Json) -> Result<Json> {
        let output = outputs.at(name)?;
        let mut facts = Map::from([
            ("type".into(), output.at("type")?.item(1)?.item(0)?.clone()),
            ("value".into(), output.at("value")?.item(0)?.clone()),
        ]);
        if self.planned {
            let change = plan.at("resources")?.at(&format!("terraform_data.{name}"))?;
            for key in ["after", "after_unknown", "after_sensitive"] {
                facts.insert(key.into(), change.at(key)?.get("input").clone());
            }
        }
        Ok(facts.into())
    }

    fn configuration(&self, name: &str) -> String {
        let (mut text, reference) = match &self.expr[name] {
            Expression::Local(value) => {
                (format!("locals {{\n  {name} = {value}\n}}\n"), format!("local.{name}"))
            }
            Expression::Variable { r#type, value } => (
                format!("variable \"{name}\" {{\n  type = {type}\n  default = {value}\n}}\n"),
                format!("var.{name}"),
            ),
        };
        if self.planned {
            text +=
                &format!("resource \"terraform_data\" \"{name}\" {{\n  input = {reference}\n}}\n");
        }
        // The tuple keeps a null result, and its type, from being dropped from the outputs.
        text + &format!("output \"{name}\" {{\n  value = [{reference}]\n  sensitive = true\n}}\n")
    }
}
