//! Applies and destroys under seeded faults, and checks that nothing is lost.
//!
//! A seed is one kind of fault, one cloud, and three runs: a create, a change and a destroy. It fixes
//! the configuration and the step at which each fault strikes, but not how threads are scheduled.

mod aftermath;
mod estate;
mod relay;
mod site;
mod strike;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use fastrand::Rng;

use crate::Result;
use crate::tools::{Tools, build_terrane, results};
use estate::Estate;
use site::{Place, Site};
use strike::Fault;

const VERBS: [&str; 3] = ["apply", "apply", "destroy"];
const DEFAULT_RUNS: u64 = 1026;
/// The official plugin is costly, so it crashes in one of this many seeds of its kind.
const OFFICIAL_EVERY: u64 = 15;

/// What all seeds share.
struct Rig {
    tools: Tools,
    terrane: PathBuf,
    dir: PathBuf,
    can_mount: bool,
}

/// How often each thing happened, by kind of fault.
type Tally = BTreeMap<(Fault, &'static str), usize>;
const COLUMNS: [&str; 7] =
    ["runs", "mid-run", "opened", "recovered", "adopted", "by hand", "FAILED"];

pub fn test(numbers: &[OsString]) -> Result<()> {
    let numbers: Option<Vec<u64>> = numbers.iter().map(|it| it.to_str()?.parse().ok()).collect();
    match numbers.as_deref() {
        Some([]) => run(DEFAULT_RUNS, 0),
        Some(&[runs]) => run(runs, 0),
        Some(&[runs, first_seed]) => run(runs, first_seed),
        _ => Err("usage: cargo xtask faults [RUNS] [FIRST_SEED]".into()),
    }
}

pub fn test_each_kind() -> Result<()> {
    run((Fault::ALL.len() * VERBS.len()) as u64, 0)
}

fn run(runs: u64, first_seed: u64) -> Result<()> {
    let (tools, terrane, dir) = (Tools::install()?, build_terrane()?, results().join("faults"));
    std::fs::create_dir_all(&dir)?;
    let rig = Rig { tools, terrane, dir: dir.canonicalize()?, can_mount: strike::can_mount() };
    let (next, end) = (AtomicU64::new(first_seed), runs.div_ceil(VERBS.len() as u64));
    let work = || {
        let mut events = Vec::new();
        let seeds = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for seed in seeds.take_while(|seed| seed.wrapping_sub(first_seed) < end) {
            let fault = Fault::ALL[(seed % Fault::ALL.len() as u64) as usize];
            let mut note = |event| events.push((fault, event));
            if let Err(error) = try_seed(&rig, seed, fault, &mut note) {
                let folder = rig.dir.join(seed.to_string());
                println!("seed {seed} ({fault:?}) FAILED: {error}\n  see {}", folder.display());
                note("FAILED");
            }
        }
        events
    };
    let mut tally = Tally::new();
    // Runs spend much of their time in pauses between retries.
    let workers = 2 * thread::available_parallelism()?.get();
    thread::scope(|scope| {
        for worker in Vec::from_iter((0..workers).map(|_| scope.spawn(work))) {
            let events = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            events.into_iter().for_each(|event| *tally.entry(event).or_default() += 1);
        }
    });
    report(&rig, &tally)
}

fn try_seed(rig: &Rig, seed: u64, fault: Fault, note: &mut impl FnMut(&'static str)) -> Result<()> {
    let mut rng = Rng::with_seed(seed);
    let (round, places) = (seed / Fault::ALL.len() as u64, fault.places());
    let place = match fault {
        Fault::PluginCrash if round % OFFICIAL_EVERY == OFFICIAL_EVERY / 2 => Place::Official,
        // Each round starts at another place for each kind, so that one round has them all.
        _ => places[((round + fault as u64) % places.len() as u64) as usize],
    };
    let site = Site::new(rig, seed, place)?;
    let mut estate = Estate::new(place, fault == Fault::PluginCrash);
    for verb in VERBS {
        if verb == "apply" {
            estate.change(&mut rng);
            site.configure(&estate.text())?;
        }
        note("runs");
        let struck = strike::run(&site, fault, verb, &mut rng.fork())?;
        if struck.is_mid_run {
            note("mid-run");
        }
        aftermath::check(&site, verb, struck.may_leave_lock, note)?;
    }
    site.remove()
}

fn report(rig: &Rig, tally: &Tally) -> Result<()> {
    let count = |fault, column| tally.get(&(fault, column)).copied().unwrap_or(0);
    let total = |column| Fault::ALL.iter().map(|fault| count(*fault, column)).sum::<usize>();
    let row = |name: &str, cells: [String; COLUMNS.len()]| {
        println!("{name:18}{}", cells.map(|cell| format!("{cell:>10}")).concat());
    };
    row("fault", COLUMNS.map(String::from));
    for fault in Fault::ALL {
        row(&format!("{fault:?}"), COLUMNS.map(|column| count(fault, column).to_string()));
    }
    row("all", COLUMNS.map(|column| total(column).to_string()));
    let disk =
        if rig.can_mount { "a tmpfs that filled up" } else { "a limit on the size of files" };
    println!("The full disk was {disk}.");
    // A few runs may all miss by chance.
    let missed = |fault: &Fault| count(*fault, "runs") >= 12 && count(*fault, "mid-run") == 0;
    match (total("FAILED"), Fault::ALL.into_iter().find(missed)) {
        (0, None) if total("mid-run") == 0 => Err("faults: none struck mid-run".into()),
        (0, None) => Ok(()),
        (0, Some(fault)) => Err(format!("faults: {fault:?} never struck mid-run").into()),
        (failed, _) => Err(format!("faults: {failed} seed(s) failed").into()),
    }
}
