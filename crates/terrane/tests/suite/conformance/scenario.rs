//! A case that runs commands, step by step, in one folder.

use std::path::Path;
use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;
use serde::Deserialize;

use super::aliases::Aliases;
use super::json::{Json, Map};
use super::{Result, observe};
use crate::sandbox::Sandbox;

const ORDER_FILE: &str = "order.log";

static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^\w+=").unwrap());
const STDOUT_IS_DATA: [&str; 6] =
    ["console", "fmt", "output -raw", "state list", "workspace show", "workspace list"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    pub about: String,
    #[serde(default)]
    volatile: Vec<String>,
    #[serde(default)]
    watch: Vec<String>,
    step: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    #[serde(default)]
    remove: Vec<String>,
    files: Option<IndexMap<String, String>>,
    #[serde(default)]
    symlinks: IndexMap<String, String>,
    init: Option<bool>,
    run: Vec<String>,
}

impl Scenario {
    /// Hands `accept` the label and the facts of each command, and stops when it refuses one.
    pub fn run(
        &self,
        binary: &Path,
        mut accept: impl FnMut(String, Json) -> Result<()>,
    ) -> Result<()> {
        let sandbox = Sandbox::with_binary(binary);
        let mut aliases = Aliases::new(sandbox.root(), &self.volatile);
        let mut previous = self.leftovers(&sandbox)?;
        for (number, step) in (1..).zip(&self.step) {
            let failed_init = step.prepare(&sandbox)?;
            for (position, line) in (1..).zip(&step.run) {
                let label = format!("{number}.{position} {line}");
                let located = |problem| format!("at {label}\n{problem}");
                let mut facts = match &failed_init {
                    Some(facts) => facts.clone(),
                    None => run_command(&sandbox, line).map_err(located)?,
                };
                if let Some(order) = sandbox.read(ORDER_FILE).filter(|order| !order.is_empty()) {
                    facts.insert("order".into(), order.lines().map(str::to_owned).collect());
                    sandbox.remove(ORDER_FILE);
                }
                let current = self.leftovers(&sandbox).map_err(located)?;
                let changed = current.iter().filter(|(key, now)| previous[*key] != **now);
                facts.extend(changed.map(|(key, now)| (key.clone(), now.clone())));
                previous = current;
                accept(label.clone(), aliases.scrub(facts.into(), "")).map_err(located)?;
            }
        }
        Ok(())
    }

    /// What is on disk. An expectation lists each of the two only when it has changed.
    fn leftovers(&self, sandbox: &Sandbox) -> Result<Map> {
        let watched =
            self.watch.iter().filter_map(|name| Some((name.clone(), sandbox.read(name)?.into())));
        Ok(Map::from([
            ("state".into(), observe::states(sandbox.root())?),
            ("files".into(), Json::Map(watched.collect())),
        ]))
    }
}

impl Step {
    /// Arranges the files and runs `init`. If that fails, its facts stand for the step's commands,
    /// so that either may report an error.
    fn prepare(&self, sandbox: &Sandbox) -> Result<Option<Map>> {
        self.remove.iter().for_each(|name| sandbox.remove(name));
        self.files.iter().flatten().for_each(|(name, text)| sandbox.write(name, text));
        self.symlinks.iter().for_each(|(name, target)| sandbox.link(name, target));
        if !self.init.unwrap_or(self.files.is_some()) {
            return Ok(None);
        }
        let facts = run_command(sandbox, "init")?;
        Ok((facts["exit"].to_string() != "0").then_some(facts))
    }
}

/// Runs one `[NAME=value ...] [-chdir=DIR] command [args ...] [<<< stdin]` line.
fn run_command(sandbox: &Sandbox, line: &str) -> Result<Map> {
    let (line, stdin) = line.split_once(" <<< ").unwrap_or((line, ""));
    let words = shlex::split(line).ok_or("unbalanced quotes")?;
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let (variables, words) =
        words.split_at(words.iter().take_while(|word| ASSIGNMENT.is_match(word)).count());
    let (chdir, words) =
        words.split_at(words.iter().take_while(|word| word.starts_with("-chdir=")).count());
    let (&verb, arguments) = words.split_first().ok_or("no command")?;

    let mut command = sandbox.command([chdir, &[verb], added_flags(verb), arguments].concat());
    for (name, value) in variables.iter().filter_map(|word| word.split_once('=')) {
        command = command.env(name, value);
    }
    let output = command.stdin(&format!("{stdin}\n")).try_run()?;

    let mut facts = vec![("exit", Json::Number(output.code.to_string()))];
    // The errors of `validate` and `test` are read from their JSON.
    if matches!(output.code, 1 | 2) && !matches!(verb, "validate" | "test") {
        let mut errors = observe::printed_errors(&output.stderr);
        errors.sort();
        facts.push(("errors", errors.into_iter().collect()));
    }
    match verb {
        "validate" => facts.extend(observe::validation(&output.stdout)?),
        "test" => facts.extend(observe::test_report(&output.stdout)?),
        _ if output.code == 1 => {}
        "plan" => {
            let shown =
                sandbox.command([chdir, &["show", "-json", "tfplan"]].concat()).try_run()?;
            facts.push(("plan", observe::plan(&shown.stdout)?));
        }
        _ if STDOUT_IS_DATA.iter().any(|start| words.join(" ").starts_with(start)) => {
            let lines = output.stdout.trim_end_matches('\n').split('\n');
            facts.push(("stdout", lines.map(str::to_owned).collect()));
        }
        "output" => facts.push(("json", Json::parse(&output.stdout)?)),
        _ => {}
    }
    Ok(observe::present(facts))
}

fn added_flags(verb: &str) -> &'static [&'static str] {
    match verb {
        "validate" | "test" => &["-json"],
        "plan" => &["-out=tfplan", "-detailed-exitcode"],
        "apply" | "destroy" => &["-auto-approve"],
        _ => &[],
    }
}
