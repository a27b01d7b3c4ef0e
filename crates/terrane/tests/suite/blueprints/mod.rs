//! The blueprints' examples are clean, and each of their safeguards is watched by something.

#[cfg(feature = "parity")]
mod coturn;
mod itar_hpc;
mod turn;
#[cfg(feature = "parity")]
mod workload_identity;

use std::fs;
use std::time::Duration;

use serde_json::{Value, json};

use crate::rehearsal::expect;
use crate::sandbox::{Output, Sandbox};

const BLUEPRINTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../blueprints");

/// In this file of a blueprint, replace this text, which occurs once, with that.
type Edit = (&'static str, &'static str, &'static str);

/// What notices that a safeguard is gone.
enum Alarm {
    /// This line of `terrane.expect` gets another answer, though the apply succeeds.
    Expectation(&'static str),
    /// `check` reports an error of this id, with these words.
    Finding(&'static str, &'static str),
    /// `test` fails with these words.
    Assertion(&'static str),
}

struct Blueprint {
    name: &'static str,
    check: &'static str,
    has_plugins: bool,
}

/// A copy of a blueprint, whose commands run in its example.
struct Example<'a> {
    blueprint: &'a Blueprint,
    sandbox: Sandbox,
}

impl Blueprint {
    fn example(&self, edits: &[Edit]) -> Example<'_> {
        let (sandbox, root) = (Sandbox::new(), format!("{BLUEPRINTS}/{}/", self.name));
        let options =
            glob::MatchOptions { require_literal_leading_dot: true, ..Default::default() };
        let pattern = format!("{}**/*", glob::Pattern::escape(&root));
        let root = fs::canonicalize(root).unwrap();
        for path in glob::glob_with(&pattern, options).unwrap() {
            let path = path.unwrap().canonicalize().unwrap();
            if path.is_file() {
                let name = path.strip_prefix(&root).unwrap().to_str().unwrap();
                sandbox.write(name, fs::read(&path).unwrap());
            }
        }
        for (file, old, new) in edits {
            let text = sandbox.read(file).unwrap();
            assert_eq!(text.matches(old).count(), 1, "{old:?} in {file}");
            sandbox.write(file, text.replace(old, new));
        }
        let example = Example { blueprint: self, sandbox };
        if self.has_plugins {
            expect(&example.run("init -local"), 0, &[]);
        }
        example
    }

    fn is_clean(&self) {
        let example = self.example(&[]);
        expect(&example.sandbox.run("fmt -check -recursive"), 0, &[]);
        example.passes_check();
        expect(&example.run("test -local -no-color"), 0, &["passed, 0 failed"]);
    }

    fn notices(&self, removals: &[(&[Edit], Alarm)]) {
        let missed = removals.iter().filter_map(|(edits, alarm)| {
            let said = self.example(edits).raises(alarm).err()?;
            Some(format!("{edits:?} went unnoticed:\n{said}"))
        });
        let missed: Vec<_> = missed.collect();
        assert!(missed.is_empty(), "{}", missed.join("\n\n"));
    }
}

impl Example<'_> {
    fn run(&self, command: &str) -> Output {
        let words = ["-chdir=example"].into_iter().chain(command.split_whitespace());
        self.sandbox.command(words).timeout(Duration::from_secs(600)).run()
    }

    fn check(&self) -> Value {
        let output = self.run(&format!("{} -json", self.blueprint.check));
        serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{}", output.stderr))
    }

    fn expectations(&self) -> Vec<String> {
        let text = self.sandbox.read("example/terrane.expect").unwrap();
        let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        lines.map(|line| Vec::from_iter(line.split_whitespace()).join(" ")).collect()
    }

    /// With nothing left out or made up, and every expectation proven.
    fn passes_check(&self) {
        let report = self.check();
        for list in ["findings", "not_checked", "assumed"] {
            assert_eq!(report[list], json!([]), "{list}");
        }
        assert_eq!(report["proven"].as_array().unwrap().len(), self.expectations().len());
    }

    fn raises(&self, alarm: &Alarm) -> Result<(), String> {
        let said = |output: &Output| format!("{}{}", output.stdout, output.stderr);
        let (is_raised, said) = match alarm {
            // `can` answers as `check` does, without the cost of its search for races.
            Alarm::Expectation(line) => {
                assert!(self.expectations().iter().any(|it| it == line), "nothing expects {line}");
                let (answer, question) = line.split_once(' ').unwrap();
                let output = self.run(&format!("can -no-color {question}"));
                let is_unknown = output.code == 3 && !output.stdout.contains("apply");
                (is_unknown || output.code == if answer == "yes" { 2 } else { 0 }, said(&output))
            }
            Alarm::Finding(id, words) => {
                let findings = self.check()["findings"].take();
                let is_it = |it: &Value| {
                    it["id"] == *id && it["severity"] == "error" && it.to_string().contains(words)
                };
                (findings.as_array().unwrap().iter().any(is_it), format!("{findings:#}"))
            }
            Alarm::Assertion(words) => {
                let output = self.run("test -local -no-color");
                (output.code == 1 && said(&output).contains(words), said(&output))
            }
        };
        if is_raised { Ok(()) } else { Err(said) }
    }
}
