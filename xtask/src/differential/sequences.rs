//! Takes generated configurations through their edits in both tools. Several share a root, each as
//! a module, and one that differs is written out alone.

use std::collections::{BTreeSet, HashMap};
use std::fs;

use fastrand::Rng;
use serde_json::{Value, json};

use super::configuration::{File, Module};
use super::explained::{self, Excuse};
use super::facts::{Facts, Observer};
use super::tally::{self, Count};
use super::{Folder, Pair};
use crate::Result;

/// With more, the time that Terraform spends on each resource outgrows that of starting it.
const BATCH: usize = 20;
const STEPS: usize = 4;

/// The flag that a whole root is planned with at one step, and whether it is targeted.
type Mode = (Option<&'static str>, bool);

fn mode(rng: &mut Rng, step: usize) -> Mode {
    match rng.u8(..12) {
        _ if step == 0 => (None, false),
        0 | 1 => (None, true),
        2 => (Some("-destroy"), true),
        3 => (Some("-refresh-only"), false),
        4 => (Some("-refresh=false"), false),
        5..9 if step == STEPS - 1 => (Some("-destroy"), false),
        _ => (None, false),
    }
}

struct Step {
    files: Vec<File>,
    flags: Vec<String>,
}

struct Sequence {
    name: String,
    steps: Vec<Step>,
}

impl Sequence {
    fn random(rng: &mut Rng, number: usize, modes: &[Mode]) -> Self {
        let (name, mut module) = (format!("s{number}"), Module::random(rng, 2));
        let mut steps = Vec::new();
        for &(flag, targeted) in modes {
            if !steps.is_empty() {
                module.edit(rng, !targeted);
            }
            let mut flags = Vec::from_iter(flag.map(String::from));
            if targeted {
                let within = module.address(rng, false).map(|address| format!(".{address}"));
                flags.push(format!("-target=module.{name}{}", within.unwrap_or_default()));
            } else if flag.is_none() && rng.u8(..4) == 0 {
                let address = module.address(rng, true);
                flags.extend(address.map(|address| format!("-replace=module.{name}.{address}")));
            }
            let mut files = Vec::new();
            module.files(&name, &name, &mut files);
            steps.push(Step { files, flags });
        }
        Self { name, steps }
    }
}

pub fn compare(pair: &Pair, count: usize, seed: u64) -> Result<()> {
    let (mut rng, mut all) = (Rng::with_seed(seed), Vec::new());
    for start in (0..count).step_by(BATCH) {
        let modes: Vec<_> = (0..STEPS).map(|step| mode(&mut rng, step)).collect();
        let numbers = start..count.min(start + BATCH);
        all.extend(numbers.map(|number| Sequence::random(&mut rng, number, &modes)));
    }
    tally::run("sequences", &all, BATCH, |name, batch| follow(pair, name, batch))
}

/// What one tool made of a batch.
#[derive(Default)]
struct History {
    steps: Vec<Facts>,
    /// By sequence: the step that the tool refused to plan, and its reason.
    refusals: HashMap<String, (usize, String)>,
}

fn follow(pair: &Pair, name: &str, batch: &[Sequence]) -> Result<Vec<Count>> {
    let [terraform, terrane] = pair.folders(name)?;
    let (theirs, ours) = (history(&terraform, batch)?, history(&terrane, batch)?);
    let mut counts = Vec::new();
    for sequence in batch {
        let Some(report) = judge(sequence, &theirs, &ours, &mut counts) else { continue };
        let [folder, _] = pair.folders(&sequence.name)?;
        for number in 0..STEPS {
            let dir = folder.dir.with_file_name(format!("step-{number}"));
            let folder = Folder { dir, ..folder };
            let flags = lay_out(&folder, &[sequence], number)?;
            folder.write("flags", &flags.join("\n"))?;
        }
        println!("{}: {report}", folder.dir.with_file_name("").display());
        counts.push(Count::Unexplained);
    }
    Ok(counts)
}

/// Describes the first step with an unexplained difference.
fn judge(
    sequence: &Sequence,
    theirs: &History,
    ours: &History,
    counts: &mut Vec<Count>,
) -> Option<String> {
    let [within, output] = ['.', ' '].map(|end| format!(".{}{end}", sequence.name));
    let is_own = |key: &&String| key.contains(&within) || key.contains(&output);
    let nothing = Facts::new();
    let mut before = [&nothing; 2];
    let refusals = [theirs, ours].map(|history| history.refusals.get(&sequence.name));
    for (number, (theirs, ours)) in theirs.steps.iter().zip(&ours.steps).enumerate() {
        let flags = sequence.steps[number].flags.join(" ");
        match refusals.map(|refusal| refusal.filter(|(step, _)| *step == number)) {
            [None, None] => {}
            [Some(_), Some(_)] => {
                counts.push(Count::Of("refused by both".into()));
                return None;
            }
            [Some((_, reason)), None] if let Some(row) = explained::refusal(reason, &flags) => {
                counts.push(Count::Explained(row));
                return None;
            }
            [Some((_, why)), None] => return Some(format!("Terraform refuses step {number}{why}")),
            [None, Some((_, why))] => return Some(format!("Terrane refuses step {number}{why}")),
        }
        let step = explained::Step {
            flags: &flags,
            files: &sequence.steps[number].files,
            before,
            after: [theirs, ours],
        };
        let keys: BTreeSet<_> = theirs.keys().chain(ours.keys()).filter(is_own).collect();
        let (mut rows, mut report) = (BTreeSet::new(), String::new());
        for key in keys.iter().filter(|key| theirs.get(**key) != ours.get(**key)) {
            match explained::fact(key, &step) {
                Some(Excuse::Fact(row)) => drop(rows.insert(row)),
                Some(Excuse::Inherited) => {}
                Some(Excuse::Rest(row)) => {
                    counts.push(Count::Explained(row));
                    return None;
                }
                None => {
                    let [theirs, ours] =
                        [theirs, ours].map(|it| it.get(*key).map_or("nothing", |it| it));
                    report += &format!("\n{key}\n  terraform: {theirs}\n  terrane:   {ours}");
                }
            }
        }
        if !report.is_empty() {
            return Some(format!("step {number} differs, with flags [{flags}]{report}"));
        }
        counts.extend(rows.into_iter().map(Count::Explained));
        let planned = keys
            .iter()
            .filter(|key| key.starts_with("planned module") && key.ends_with(" actions"));
        counts.extend(
            planned.filter_map(|key| Some(Count::Of(format!("planned {}", theirs.get(*key)?)))),
        );
        counts.push(Count::Of("steps compared".into()));
        before = [theirs, ours];
    }
    None
}

fn history(folder: &Folder, batch: &[Sequence]) -> Result<History> {
    let (mut observer, mut history) = (Observer::new()?, History::default());
    let mut batch: Vec<_> = batch.iter().collect();
    for step in 0..STEPS {
        loop {
            let flags = lay_out(folder, &batch, step)?;
            let planned = folder.run(["plan", "-out=tfplan"].into_iter().chain(flags), "")?;
            if planned.status.success() {
                break;
            }
            // The sequence that the error names is taken out, so that the others can go on.
            let reason = String::from_utf8_lossy(&planned.stderr).into_owned();
            let is_named = |it: &&Sequence| {
                ['.', '/'].iter().any(|end| reason.contains(&format!("{}{end}", it.name)))
            };
            let Some(at) = batch.iter().position(is_named) else { return Err(reason.into()) };
            let name = &batch.remove(at).name;
            folder.run(["state", "rm", &format!("module.{name}")], "")?;
            history.refusals.insert(name.clone(), (step, reason));
        }
        let plan = serde_json::from_slice(&folder.run(["show", "-json", "tfplan"], "")?.stdout)?;
        // A failed apply is judged by the state that it leaves.
        folder.run(["apply", "tfplan"], "")?;
        let state = fs::read(folder.dir.join("terraform.tfstate")).unwrap_or_default();
        let state = if state.is_empty() { Value::Null } else { serde_json::from_slice(&state)? };
        history.steps.push(observer.facts(step, &plan, &state));
    }
    Ok(history)
}

/// Writes the files of a step, with what `init` would add, and gives its flags.
fn lay_out<'a>(folder: &Folder, batch: &[&'a Sequence], step: usize) -> Result<Vec<&'a str>> {
    let (mut root, mut flags, mut modules) = (String::new(), BTreeSet::new(), Vec::new());
    for Sequence { name, steps } in batch {
        for File { key, dir, text } in &steps[step].files {
            folder.write(&format!("{dir}/main.tf"), text)?;
            let source = format!("./{}", dir.rsplit('/').next().unwrap_or_default());
            modules.push(json!({"Key": key, "Source": source, "Dir": dir}));
        }
        flags.extend(steps[step].flags.iter().map(String::as_str));
        root +=
            &format!("module \"{name}\" {{\n  source = \"./{name}\"\n  in = {}\n}}\n", step / 2);
        root +=
            &format!("output \"{name}\" {{\n  value = module.{name}.out\n  sensitive = true\n}}\n");
    }
    folder.write("main.tf", &root)?;
    folder.write(".terraform/modules/modules.json", &json!({"Modules": modules}).to_string())?;
    Ok(flags.into_iter().collect())
}
