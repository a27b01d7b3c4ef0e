//! Runs the targets of `fuzz/`, seeded with the conformance cases and with what Terrane makes of them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;

use serde::Deserialize;

use crate::Result;
use crate::tools::{build_terrane, cargo, repository, run};

const TARGETS: [&str; 5] = ["native", "json", "state", "plan", "journal"];
/// A second name keeps the journal, which is removed when the apply ends.
const KEEP_JOURNAL: &str = r#"resource "terraform_data" "keep" {
  provisioner "local-exec" { command = "ln .*.journal journal" }
}"#;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Case {
    step: Vec<Step>,
    expr: BTreeMap<String, toml::Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Step {
    files: BTreeMap<String, String>,
}

pub fn test(words: &[OsString]) -> Result<()> {
    let words: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
    let seconds: u32 = words.first().map_or(Ok(120), |word| word.parse())?;
    let named: Vec<&str> = words.iter().skip(1).map(|word| &**word).collect();
    if !repository().join("fuzz/corpus").exists() {
        seed()?;
    }
    fs::copy(repository().join("Cargo.lock"), repository().join("fuzz/Cargo.lock"))?;
    for target in if named.is_empty() { &TARGETS[..] } else { &named } {
        run(Command::new(cargo())
            .args([
                "fuzz",
                "run",
                "--sanitizer=none",
                "--codegen-units=16",
                target,
                "--",
                "-verbosity=0",
            ])
            .args(["-max_len=4096", "-timeout=20", "-rss_limit_mb=1024", "-print_final_stats=1"])
            .arg(format!("-max_total_time={seconds}"))
            .current_dir(repository()))?;
    }
    Ok(())
}

fn seed() -> Result<()> {
    let terrane = build_terrane()?;
    for group in ["cli", "config", "expr", "lifecycle", "state"] {
        for entry in fs::read_dir(repository().join("crates/terrane/tests/cases").join(group))? {
            let path = entry?.path();
            if path.extension().is_none_or(|extension| extension != "toml") {
                continue;
            }
            let case: Case = toml::from_str(&fs::read_to_string(path)?)?;
            for text in case.expr.values().filter_map(toml::Value::as_str) {
                keep("native", format!("x = {text}\n").as_bytes())?;
            }
            for (name, text) in case.step.iter().flat_map(|step| &step.files) {
                match name.rsplit('.').next() {
                    Some("tf" | "tfvars" | "hcl") => keep("native", text.as_bytes())?,
                    Some("json") => keep("json", text.as_bytes())?,
                    Some("tfstate") => keep("state", text.as_bytes())?,
                    _ => {}
                }
            }
            if group == "lifecycle" {
                apply(&terrane, &case.step)?;
            }
        }
    }
    Ok(())
}

/// Keeps whatever files the steps leave, also those steps that fail.
fn apply(terrane: &Path, steps: &[Step]) -> Result<()> {
    let dir = tempfile::tempdir()?;
    fs::write(dir.path().join("keep.tf"), KEEP_JOURNAL)?;
    for text in steps.iter().filter_map(|step| step.files.get("main.tf")) {
        fs::write(dir.path().join("main.tf"), text)?;
        for words in
            [&["plan", "-out=plan", "-replace=terraform_data.keep"][..], &["apply", "plan"]]
        {
            Command::new(terrane).args(words).current_dir(&dir).output()?;
        }
        for (target, name) in
            [("plan", "plan"), ("journal", "journal"), ("state", "terraform.tfstate")]
        {
            let Ok(bytes) = fs::read(dir.path().join(name)) else { continue };
            keep(target, &bytes)?;
            if target != "state" {
                fs::remove_file(dir.path().join(name))?;
            }
        }
    }
    Ok(())
}

fn keep(target: &str, bytes: &[u8]) -> Result<()> {
    let (dir, mut hasher) = (repository().join("fuzz/corpus").join(target), DefaultHasher::new());
    bytes.hash(&mut hasher);
    fs::create_dir_all(&dir)?;
    Ok(fs::write(dir.join(format!("{:x}", hasher.finish())), bytes)?)
}
