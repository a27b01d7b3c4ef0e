//! Measures rehearsals, and the official provider on the same embedded cloud.

use std::fs;

use super::sample::Sample;
use super::{Bench, Folder, PEERS};
use crate::Result;

const RUNS: usize = 3;
/// The official provider calls Google as it starts.
const CONFINED: &str = "terrane cloud exec -data=cloud --";

pub fn google(bench: &Bench) -> Result<()> {
    println!("| Size | Built in | Official plugin | Terraform | OpenTofu | Speed-up, built in |");
    println!("| ---: | ---: | ---: | ---: | ---: | ---: |");
    for size in [20, 1000] {
        let plan = |tool: &str, prefix: &str, runs| {
            let folder = Folder::of(bench, "bench/google", size)?;
            folder.output(&format!("{tool} init -input=false"))?;
            let line = format!("{prefix} {tool} plan -input=false -no-color -out=bench.plan");
            Sample::over(runs, || Sample::of(&mut folder.command(&line)?))
        };
        let own = plan("terrane", "env TERRANE_LOCAL=1", RUNS)?;
        let plugin = plan("terrane", CONFINED, RUNS)?;
        let (terraform, tofu) = (plan(PEERS[0], CONFINED, 1)?, plan(PEERS[1], CONFINED, 1)?);
        let speed_up = terraform.seconds.min(tofu.seconds) / own.seconds;
        println!("| {size} | {own} | {plugin} | {terraform} | {tofu} | {speed_up:.0}x |");
    }
    Ok(())
}

pub fn check(bench: &Bench) -> Result<()> {
    println!("| Resources | `check -html` |\n| ---: | ---: |");
    for size in [100, 5000] {
        let folder = Folder::of(bench, "bench/check", size)?;
        let mut check = folder.command("terrane check -html=report.html")?;
        println!("| {size} | {} |", Sample::over(RUNS, || Sample::of(&mut check))?);
    }
    Ok(())
}

pub fn quickstart(bench: &Bench) -> Result<()> {
    let apply_and_destroy = |tool: &str, prefix: &str| {
        let folder = Folder::of(bench, "examples/quickstart", 0)?;
        fs::remove_dir_all(folder.dir.path().join(".terrane")).ok();
        folder.output(&format!("{tool} init"))?;
        let step = |name| {
            Sample::of(&mut folder.command(&format!("{prefix} {tool} {name} -auto-approve"))?)
        };
        let (apply, destroy) = (step("apply")?, step("destroy")?);
        Ok(Sample { seconds: apply.seconds + destroy.seconds, mib: apply.mib.max(destroy.mib) })
    };
    let own = Sample::over(RUNS, || apply_and_destroy("terrane", "env TERRANE_LOCAL=1"))?;
    let official = apply_and_destroy(PEERS[0], CONFINED)?;
    println!("| Terrane `-local` | Terraform | Speed-up |\n| ---: | ---: | ---: |");
    println!("| {own} | {official} | {:.0}x |", official.seconds / own.seconds);
    Ok(())
}
