//! One run, and the fault that strikes it after a seeded number of its steps.

use std::fs::{self, File};
use std::io::{self, Read};
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use fastrand::Rng;
use rustix::process::{Pid, Signal, kill_process};

use super::relay::Mishap;
use super::site::{OTHER, Place, Running, Site, WORK};
use crate::Result;

const UNSHARE: &str = "unshare --user --map-root-user --mount";
const PAGE: u64 = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Kill,
    Interrupt,
    TwoInterrupts,
    FullDisk,
    DroppedConnection,
    Storm,
    PluginCrash,
    LostLock,
    TwoRuns,
}

use Fault::*;

impl Fault {
    pub const ALL: [Self; 9] = [
        Kill,
        Interrupt,
        TwoInterrupts,
        FullDisk,
        DroppedConnection,
        Storm,
        PluginCrash,
        LostLock,
        TwoRuns,
    ];

    pub fn places(self) -> &'static [Place] {
        match self {
            DroppedConnection | Storm => &[Place::Served, Place::Bucket],
            _ => &[Place::Local, Place::Served, Place::Bucket],
        }
    }
}

pub struct Struck {
    /// The fault met the run after its plan and before its end.
    pub is_mid_run: bool,
    pub may_leave_lock: bool,
}

pub fn can_mount() -> bool {
    let mut probe = Command::new("sh");
    probe.args(["-c", &format!("{UNSHARE} mount -t tmpfs tmpfs .")]).stderr(Stdio::null());
    probe.status().is_ok_and(|status| status.success())
}

pub fn run(site: &Site, fault: Fault, verb: &str, rng: &mut Rng) -> Result<Struck> {
    let line = site.terrane(&format!("{verb} -auto-approve"));
    let script = match fault {
        FullDisk if site.rig.can_mount => format!(
            "mkdir -p ../disk && exec {UNSHARE} sh -c '
               mount -t tmpfs -o size=8m tmpfs ../disk && cd .. && cp -a {WORK} disk || exit
               (cd disk/{WORK} && exec {line}); code=$?
               rm -r {WORK} && cp -a disk/{WORK} . && exit $code'"
        ),
        FullDisk => format!("trap '' XFSZ; ulimit -f {}; exec {line}", rng.u32(2..40)),
        _ => format!("exec {line}"),
    };
    let mut running = site.start(WORK, &script)?;
    let has_planned = await_step(&mut running, rng)?;
    let mut met_lock = false;
    match fault {
        _ if !has_planned => {}
        Kill => running.signal(Signal::KILL),
        Interrupt => running.signal(Signal::INT),
        TwoInterrupts => {
            running.signal(Signal::INT);
            while running.line()?.is_some_and(|line| !line.starts_with("Interrupt received")) {}
            running.signal(Signal::INT);
        }
        FullDisk if site.rig.can_mount => paused(&running, || fill_disk(site, &running, rng)),
        FullDisk => {}
        DroppedConnection | Storm => {
            let relay = site.relay().ok_or("there is no network")?;
            relay.spoil(mishaps(fault, rng), rng.fork());
        }
        PluginCrash => paused(&running, || kill_plugins(running.pid()))?,
        LostLock | TwoRuns => met_lock = compete(site, &running, fault, &line, rng)?,
    }
    let (status, output) = site.finish(&format!("{line} # {fault:?}"), running)?;
    let is_cut_short = has_planned && !output.contains(" complete! Resources");
    let is_mid_run = match fault {
        Kill | Interrupt | FullDisk => is_cut_short,
        TwoInterrupts => is_cut_short && output.contains("Two interrupts"),
        DroppedConnection | Storm => site.relay().is_some_and(|relay| relay.calm() > 0),
        PluginCrash => output.contains("Plugin did not respond"),
        LostLock | TwoRuns => met_lock,
    };
    if !has_planned && (fault != FullDisk || site.rig.can_mount) {
        return Err(format!("{line} made no plan: {status}").into());
    }
    Ok(Struck { is_mid_run, may_leave_lock: matches!(fault, Kill | TwoInterrupts) })
}

/// Each change reports its start and its end. After the last of those the state is being stored.
fn await_step(running: &mut Running, rng: &mut Rng) -> Result<bool> {
    let changes: usize = loop {
        let Some(line) = running.line()? else { return Ok(false) };
        if let Some(summary) = line.strip_prefix("Plan: ") {
            break summary.split(' ').filter_map(|word| word.parse::<usize>().ok()).sum();
        }
    };
    let mut steps = rng.usize(..=2 * changes);
    while steps > 0
        && let Some(line) = running.line()?
    {
        steps -= usize::from([": Creat", ": Modif", ": Destr"].iter().any(|it| line.contains(it)));
    }
    sleep(Duration::from_micros(rng.u64(..4000)));
    Ok(true)
}

/// Keeps the run from ending while a slow fault is set up.
fn paused<T>(running: &Running, work: impl FnOnce() -> T) -> T {
    running.signal(Signal::STOP);
    let outcome = work();
    running.signal(Signal::CONT);
    outcome
}

/// Leaves a few pages. A run that has ended has taken its disk along.
fn fill_disk(site: &Site, running: &Running, rng: &mut Rng) {
    let (pid, dir) = (running.pid().as_raw_nonzero(), site.dir.display());
    let Ok(mut filler) = File::create(format!("/proc/{pid}/root{dir}/disk/filler")) else { return };
    let _ = io::copy(&mut io::repeat(1).take(8 << 20), &mut filler);
    let spare = PAGE * rng.u64(..if site.place == Place::Local { 24 } else { 4 });
    let _ = filler.metadata().and_then(|it| filler.set_len(it.len().saturating_sub(spare)));
}

fn mishaps(fault: Fault, rng: &mut Rng) -> Vec<Mishap> {
    let count = if fault == Storm { rng.usize(4..=8) } else { rng.usize(1..=4) };
    let mishap = || {
        let status = (fault == Storm).then(|| if rng.bool() { 429 } else { 503 });
        Mishap { status, cloud_acts: status != Some(429) && rng.bool() }
    };
    std::iter::repeat_with(mishap).take(count).collect()
}

/// Only among the descendants of `ancestor`.
fn kill_plugins(ancestor: Pid) -> Result<()> {
    let listed = Command::new("ps").args(["-A", "-o", "pid=,ppid=,args="]).output()?.stdout;
    let listed = String::from_utf8_lossy(&listed);
    let processes = Vec::from_iter(listed.lines().filter_map(|line| {
        let mut words = line.split_whitespace();
        let mut pid = || Pid::from_raw(words.next()?.parse().ok()?);
        Some((pid()?, pid()?, line.contains("/terraform-provider-")))
    }));
    let mut family = vec![ancestor];
    while let Some(parent) = family.pop() {
        for &(pid, _, is_plugin) in processes.iter().filter(|process| process.1 == parent) {
            family.push(pid);
            if is_plugin {
                let _ = kill_process(pid, Signal::KILL);
            }
        }
    }
    Ok(())
}

/// Starts the same command again, and tells whether the first still held the lock.
fn compete(site: &Site, first: &Running, fault: Fault, line: &str, rng: &mut Rng) -> Result<bool> {
    first.signal(Signal::STOP);
    let met_lock = site.at_lock(if fault == LostLock { "DELETE" } else { "GET" })?;
    let file = site.state_file();
    if fault == LostLock && site.place != Place::Bucket && file.exists() {
        // As an editor or a checkout does. The lock stays with the old file.
        let copy = file.with_extension("copy");
        fs::copy(&file, &copy).and_then(|_| fs::rename(&copy, &file))?;
    }
    let folder = if site.place == Place::Bucket && rng.bool() { OTHER } else { WORK };
    if folder == OTHER {
        let record = ".terraform/terraform.tfstate";
        fs::create_dir_all(site.dir.join(OTHER).join(".terraform"))?;
        for name in ["main.tf", record] {
            fs::copy(site.dir.join(WORK).join(name), site.dir.join(OTHER).join(name))?;
        }
    }
    let flags = ["", "-lock-timeout=10m", "-lock=false"];
    let flag = if fault == TwoRuns { flags[rng.usize(..flags.len())] } else { "" };
    let line = format!("{line} {flag}");
    let second = site.start(folder, &format!("exec {line}"))?;
    // A stopped run may hold what the second must wait for: the state's lock, or its cloud's.
    if flag.contains("timeout") || site.place == Place::Local || rng.bool() {
        sleep(Duration::from_millis(rng.u64(..300)));
        first.signal(Signal::CONT);
    }
    site.finish(&format!("{line} # in {folder}"), second)?;
    first.signal(Signal::CONT);
    Ok(met_lock)
}
