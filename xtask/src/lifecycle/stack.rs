//! A folder with a copy of a configuration, a state and a cloud, and the tool that runs it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::{Value, json};

use super::{Case, compare};
use crate::Result;
use crate::tools::{repository, run};

/// Both tools keep the state and the cloud where a rehearsal does, so that either can take over.
const DATA: &str = ".terrane";
const STATE: &str = ".terrane/terraform.tfstate";

#[derive(Clone, Copy, PartialEq)]
pub enum Tool {
    Official,
    Builtin,
}

pub struct Stack<'a> {
    case: &'a Case<'a>,
    tool: Tool,
    pub dir: PathBuf,
}

impl<'a> Stack<'a> {
    pub fn new(case: &'a Case, tool: Tool, name: &str) -> Result<Self> {
        let stack = Self { case, tool, dir: case.results.join(name) };
        if stack.dir.exists() {
            fs::remove_dir_all(&stack.dir)?;
        }
        fs::create_dir_all(&case.results)?;
        copy(&case.source, &stack.dir)?;
        fs::copy(repository().join("parity/base.tf"), stack.dir.join("base.tf"))?;
        fs::create_dir(stack.dir.join(DATA))?;
        if tool == Tool::Builtin {
            stack.succeed(&["init"])?;
        }
        Ok(stack)
    }

    /// The same with the cloud and the state that another run kept after its first phase.
    pub fn after(case: &'a Case, tool: Tool, name: &str, other: &Path) -> Result<Self> {
        let stack = Self::new(case, tool, name)?;
        copy(&other.join("first/."), &stack.dir.join(DATA))?;
        Ok(stack)
    }

    /// Plans, applies and re-plans a phase, and keeps the plan, the state and the cloud's objects.
    pub fn phase(&self, phase: u8, faults: &mut Vec<String>) -> Result<()> {
        let variable = format!("-var=phase={phase}");
        self.keep(&format!("plan-{phase}"), &self.plan(&[&variable])?)?;
        self.succeed(&["apply", "plan.out"])?;
        fs::copy(self.state(), self.dir.join(format!("state-{phase}.json")))?;
        self.keep_objects(&format!("cloud-{phase}"))?;
        if phase == 1 {
            copy(&self.dir.join(DATA), &self.dir.join("first"))?;
        }
        self.expect_empty(&format!("re-plan {phase}"), &[&variable], faults)
    }

    pub fn destroy(&self) -> Result<()> {
        self.succeed(&["destroy", "-auto-approve", "-var=phase=3"])?;
        self.keep_objects("cloud-destroyed")
    }

    /// The plan that imports everything in `state`, from no state.
    pub fn import(&self, state: &Value) -> Result<Value> {
        fs::remove_file(self.state())?;
        let blocks = self.case.exceptions.import_blocks(state);
        fs::write(self.dir.join("imports.tf.json"), json!({"import": blocks}).to_string())?;
        self.plan(&[])
    }

    pub fn expect_empty(&self, step: &str, flags: &[&str], faults: &mut Vec<String>) -> Result<()> {
        let output =
            self.run(&[&["plan", "-detailed-exitcode", "-out=plan.out"], flags].concat())?;
        match output.status.code() {
            Some(0) => {}
            Some(2) => {
                let changes = compare::changes(&self.json(&["show", "-json", "plan.out"])?);
                faults.push(format!("{step} is not empty:\n    {}", changes.join("\n    ")));
            }
            _ => faults.push(format!("{step}: {}", String::from_utf8_lossy(&output.stderr))),
        }
        Ok(())
    }

    pub fn state(&self) -> PathBuf {
        self.dir.join(STATE)
    }

    pub fn keep(&self, name: &str, json: &Value) -> Result<()> {
        Ok(fs::write(self.dir.join(format!("{name}.json")), json.to_string())?)
    }

    fn plan(&self, flags: &[&str]) -> Result<Value> {
        self.succeed(&[&["plan", "-out=plan.out"], flags].concat())?;
        self.json(&["show", "-json", "plan.out"])
    }

    fn keep_objects(&self, name: &str) -> Result<()> {
        let mut list = self.terrane()?;
        let output = list.args(["cloud", "list", "-json", &format!("-data={DATA}")]).output()?;
        self.keep(name, &serde_json::from_slice(&output.stdout)?)
    }

    fn json(&self, arguments: &[&str]) -> Result<Value> {
        Ok(serde_json::from_slice(&self.succeed(arguments)?.stdout)?)
    }

    fn succeed(&self, arguments: &[&str]) -> Result<Output> {
        let output = self.run(arguments)?;
        if output.status.success() {
            return Ok(output);
        }
        let (dir, stderr) = (self.dir.display(), String::from_utf8_lossy(&output.stderr));
        Err(format!("`{}` failed in {dir}:\n{stderr}", arguments.join(" ")).into())
    }

    fn terrane(&self) -> Result<Command> {
        let mut command = self.case.tools.command(self.case.terrane)?;
        command.current_dir(&self.dir);
        Ok(command)
    }

    fn run(&self, arguments: &[&str]) -> Result<Output> {
        let (verb, rest) = (arguments[0], &arguments[1..]);
        let mut command = self.terrane()?;
        match self.tool {
            Tool::Builtin => command.args([verb, "-local"]),
            Tool::Official => command
                .env("TF_CLI_CONFIG_FILE", self.case.tools.config_without_init())
                .args(["cloud", "exec", &format!("-data={DATA}"), "-project=acme-app"])
                .args(["-trace=trace.jsonl", "--", "terraform", verb]),
        };
        if self.tool == Tool::Official && verb != "show" {
            command.args([&format!("-state={STATE}"), "-parallelism=50"]);
        }
        Ok(command.arg("-no-color").args(rest).output()?)
    }
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    run(Command::new("cp").arg("-R").arg(from).arg(to))
}

/// What the run in `dir` kept under `name`.
pub fn kept(dir: &Path, name: &str) -> Result<Value> {
    let file = dir.join(format!("{name}.json"));
    let text = fs::read(&file).map_err(|error| format!("{}: {error}", file.display()))?;
    Ok(serde_json::from_slice(&text)?)
}
