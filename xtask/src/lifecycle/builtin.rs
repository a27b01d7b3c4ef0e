//! The built-in provider's run, which the official provider's results judge.

use std::fs;

use super::compare::Comparison;
use super::stack::{Stack, Tool, kept};
use super::{Case, PHASES};
use crate::Result;

pub fn run(case: &Case, faults: &mut Vec<String>) -> Result<()> {
    let official = case.results.join("official");
    let stack = Stack::new(case, Tool::Builtin, "builtin")?;
    let mut comparison = Comparison::new(&case.exceptions);
    let mut compare = |name: &str, faults: &mut Vec<String>| -> Result<()> {
        faults.extend(comparison.of(name, &kept(&official, name)?, &kept(&stack.dir, name)?));
        Ok(())
    };
    for phase in PHASES {
        stack.phase(phase, faults)?;
        for what in ["plan", "state", "cloud"] {
            compare(&format!("{what}-{phase}"), faults)?;
        }
    }
    stack.destroy()?;
    compare("cloud-destroyed", faults)?;

    let taking_over = Stack::after(case, Tool::Builtin, "builtin-takes-over", &official)?;
    taking_over.expect_empty("the built-in provider's plan of the official state", &[], faults)?;
    let loading = Stack::new(case, Tool::Builtin, "builtin-given")?;
    fs::copy(official.join("state-1.json"), loading.state())?;
    let given = format!("-given={}", official.join("state-1.json").display());
    let targets = case.exceptions.given_targets(&kept(&official, "state-1")?);
    let flags: Vec<_> = targets.iter().chain([&given]).map(String::as_str).collect();
    loading.expect_empty("the plan after -given", &flags, faults)?;
    stack.keep("plan-import", &taking_over.import(&kept(&official, "state-1")?)?)?;
    compare("plan-import", faults)?;

    let taking_over = Stack::after(case, Tool::Official, "official-takes-over", &stack.dir)?;
    taking_over.expect_empty("the official provider's plan of the built-in state", &[], faults)
}
