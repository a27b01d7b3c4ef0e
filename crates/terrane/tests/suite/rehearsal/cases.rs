//! Runs the cases under `tests/rehearsals`. Each cites the source of its answer; none was run
//! against Google Cloud.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::sandbox::Sandbox;

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rehearsals");
/// Every folder of a case gets this, except those under `modules`.
const BASE: &str = r#"
provider "google" {
  project = "acme-app"
  region  = "us-central1"
  zone    = "us-central1-a"
}

variable "fixed" {
  type    = bool
  default = false
}
"#;

type Files = BTreeMap<String, String>;

#[derive(Deserialize)]
struct Case {
    files: Files,
    step: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    run: String,
    exit: i32,
    /// Whole words, sought in stderr alone when the exit code is 1.
    #[serde(default)]
    says: Vec<Words>,
    /// Words that must not be there.
    #[serde(default)]
    never_says: Vec<String>,
    /// Written before the step.
    #[serde(default)]
    files: Files,
    /// Start again in a new folder.
    #[serde(default)]
    fresh: bool,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Words {
    One(String),
    AnyOf(Vec<String>),
}

fn write(sandbox: &Sandbox, files: &Files) {
    for (name, text) in files {
        sandbox.write(name, text);
        if !name.starts_with("modules/") {
            sandbox.write(Path::new(name).with_file_name("base.tf").to_str().unwrap(), BASE);
        }
    }
}

fn run(path: &Path) -> Result<(), String> {
    let case: Case = toml::from_str(&fs::read_to_string(path).unwrap()).unwrap();
    let mut sandbox = Sandbox::new();
    for (index, step) in case.step.iter().enumerate() {
        if index == 0 || step.fresh {
            sandbox = Sandbox::new();
            write(&sandbox, &case.files);
        }
        write(&sandbox, &step.files);
        let listing = || fs::read_dir(sandbox.root()).unwrap().count();
        let (files, output) =
            (listing(), sandbox.command(shlex::split(&step.run).unwrap()).try_run()?);
        if !step.run.contains("-local") && listing() != files {
            return Err(format!("`{}` left a file behind", step.run));
        }
        let text = if step.exit == 1 { output.stderr } else { output.stdout + &output.stderr };
        let is_said = |word: &String| {
            let whole = format!(r"(^|\W){}($|\W)", regex::escape(word));
            regex::Regex::new(&whole).unwrap().is_match(&text)
        };
        let says_all = step.says.iter().all(|words| match words {
            Words::One(word) => is_said(word),
            Words::AnyOf(words) => words.iter().any(is_said),
        });
        if output.code != step.exit || !says_all || step.never_says.iter().any(is_said) {
            return Err(format!("`{}` exited {}:\n{text}", step.run, output.code));
        }
    }
    Ok(())
}

fn check_group(group: &str) {
    let entries = fs::read_dir(Path::new(CASES).join(group)).unwrap();
    let cases: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    let failed = |path: &PathBuf| Some(format!("{}: {}", path.display(), run(path).err()?));
    let failures: Vec<_> = cases.iter().filter_map(failed).collect();
    assert!(!cases.is_empty() && failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn refuse() {
    check_group("refuse");
}

#[test]
fn reach() {
    check_group("reach");
}

#[test]
fn iam() {
    check_group("iam");
}

#[test]
fn check() {
    check_group("check");
}
