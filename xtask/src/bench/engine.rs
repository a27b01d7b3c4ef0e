//! Measures the engine alone, on `terraform_data`: beside its peers, and as the job grows.

use std::collections::BTreeMap;
use std::fs;

use serde::Deserialize;
use serde_json::Value;

use super::sample::Sample;
use super::{Bench, Folder, PEERS};
use crate::Result;

const WORKLOADS: [&str; 3] = ["flat", "chain", "modules"];
const PLAN: &str = "plan -input=false -no-color -out=bench.plan";
/// In an order in which each finds the state that it needs.
const PHASES: [(&str, &str); 3] =
    [("plan", PLAN), ("apply", "apply -input=false -no-color -auto-approve"), ("replan", PLAN)];

pub fn against_peers(bench: &Bench) -> Result<()> {
    println!("| Workload | Phase | Terrane | Terraform | OpenTofu | Speed-up | Memory |");
    println!("| --- | --- | ---: | ---: | ---: | ---: | ---: |");
    let small = WORKLOADS.map(|workload| (workload, 1000, &PHASES[..]));
    for (workload, size, phases) in small.into_iter().chain([("modules", 4000, &PHASES[..1])]) {
        let take = |tool, runs| -> Result<_> {
            let folder = prepared(bench, workload, size, tool)?;
            let samples = measure(&folder, tool, phases, runs)?;
            Ok((samples, outcome(&folder, tool)?))
        };
        let (own, expected) = take("terrane", 5)?;
        let [(terraform, first), (tofu, second)] = [take(PEERS[0], 1)?, take(PEERS[1], 1)?];
        if first != expected || second != expected {
            return Err(format!("the tools disagree on {workload}").into());
        }
        for (index, (phase, _)) in phases.iter().enumerate() {
            let (own, terraform, tofu) = (own[index], terraform[index], tofu[index]);
            let faster = if terraform.seconds < tofu.seconds { terraform } else { tofu };
            println!(
                "| {workload} {size} | {phase} | {own} | {terraform} | {tofu} | {:.0}x | {:.0}% |",
                faster.seconds / own.seconds,
                100.0 * own.mib / faster.mib
            );
        }
    }
    Ok(())
}

pub fn growth(bench: &Bench) -> Result<()> {
    println!("| Workload | Phase | 10,000 | 100,000 | Time | Memory |");
    println!("| --- | --- | ---: | ---: | ---: | ---: |");
    for workload in WORKLOADS {
        let at =
            |size| measure(&prepared(bench, workload, size, "terrane")?, "terrane", &PHASES, 3);
        for ((small, large), (phase, _)) in at(10_000)?.into_iter().zip(at(100_000)?).zip(PHASES) {
            let (time, memory) = (large.seconds / small.seconds, large.mib / small.mib);
            println!("| {workload} | {phase} | {small} | {large} | {time:.1}x | {memory:.1}x |");
        }
    }
    Ok(())
}

fn prepared<'a>(bench: &'a Bench, workload: &str, size: usize, tool: &str) -> Result<Folder<'a>> {
    let folder = Folder::of(bench, &format!("bench/{workload}"), size)?;
    folder.output(&format!("{tool} init -input=false"))?;
    Ok(folder)
}

fn measure(
    folder: &Folder,
    tool: &str,
    phases: &[(&str, &str)],
    runs: usize,
) -> Result<Vec<Sample>> {
    let once = |phase, arguments| {
        if phase == "apply" {
            fs::remove_file(folder.dir.path().join("terraform.tfstate")).ok();
        }
        Sample::of(&mut folder.command(&format!("{tool} {arguments}"))?)
    };
    phases.iter().map(|&(phase, arguments)| Sample::over(runs, || once(phase, arguments))).collect()
}

/// Only what is compared, since Linux counts our own peak memory into that of a child.
#[derive(Deserialize)]
struct Plan {
    resource_changes: Vec<ResourceChange>,
}

#[derive(Deserialize)]
struct ResourceChange {
    address: String,
    change: Change,
}

#[derive(Deserialize, PartialEq)]
struct Change {
    actions: Vec<String>,
}

/// The actions of the last plan, by address, and the outputs.
fn outcome(folder: &Folder, tool: &str) -> Result<(BTreeMap<String, Change>, Value)> {
    let output = |arguments| folder.output(&format!("{tool} {arguments}"));
    let plan: Plan = serde_json::from_slice(&output("show -json bench.plan")?)?;
    let actions = plan.resource_changes.into_iter().map(|it| (it.address, it.change));
    Ok((actions.collect(), serde_json::from_slice(&output("output -json")?)?))
}
