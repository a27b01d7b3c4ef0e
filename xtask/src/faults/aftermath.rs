//! What must hold after a fault. The cloud and the state are read here, and not through a run.

use std::collections::BTreeSet;
use std::fs;

use super::estate;
use super::site::{OTHER, Place, Site, WORK};
use crate::Result;

const NO_CHANGES: Option<i32> = Some(0);
const CHANGES: Option<i32> = Some(2);

pub fn check(
    site: &Site,
    verb: &str,
    may_be_locked: bool,
    note: &mut impl FnMut(&'static str),
) -> Result<()> {
    if opens_in_terraform(site)? {
        note("opened");
    }
    let goal = if verb == "destroy" { " -destroy" } else { "" };
    let plan = site.terrane(&format!("plan{goal} -detailed-exitcode"));
    let (mut is_settled, mut commands) = (true, Vec::new());
    for folder in [OTHER, WORK].into_iter().filter(|folder| site.dir.join(folder).exists()) {
        let (mut status, mut output) = site.run(folder, &plan)?;
        let lock = output.lines().find_map(|line| line.trim().strip_prefix("ID:"));
        if let Some(id) = lock.filter(|_| may_be_locked) {
            site.succeed(folder, &format!("terrane force-unlock -force {id}"))?;
            (status, output) = site.run(folder, &plan)?;
        }
        if ![NO_CHANGES, CHANGES].contains(&status.code()) {
            return Err(format!("the next plan failed: {status}").into());
        }
        if output.contains("Recovered from an interrupted apply") {
            note("recovered");
        }
        is_settled &= status.code() == NO_CHANGES;
        let printed = output.lines().filter(|line| line.starts_with("  terrane import "));
        commands.extend(printed.map(|command| (folder, command.to_owned())));
    }
    let mut existing = in_cloud(site)?;
    adopt(site, &existing, &commands, note)?;
    // A plan does not store what its refresh finds.
    if !is_settled || !commands.is_empty() || existing != in_state(site)? {
        site.succeed(WORK, &site.terrane(&format!("{verb} -auto-approve")))?;
        site.succeed(WORK, &plan)?;
        existing = in_cloud(site)?;
    }
    let stored = in_state(site)?;
    if existing != stored || existing.is_empty() != (verb == "destroy") {
        return Err(
            format!("after {verb} the cloud has {existing:?} and the state {stored:?}").into()
        );
    }
    if site.dir.join(OTHER).exists() {
        fs::remove_dir_all(site.dir.join(OTHER))?;
    }
    Ok(())
}

/// False if nothing has been stored yet. A state that was put aside must open too.
fn opens_in_terraform(site: &Site) -> Result<bool> {
    let rescued = site.state_file().with_file_name("errored.tfstate");
    let mut states = vec![site.state()?];
    if rescued.exists() {
        states.push(fs::read(&rescued)?);
        fs::remove_file(rescued)?;
    }
    states.retain(|state| !state.is_empty());
    for state in &states {
        fs::write(site.dir.join("copy.tfstate"), state)?;
        site.succeed(".", "terraform state list -state=copy.tfstate")?;
    }
    Ok(!states.is_empty())
}

/// Runs the printed commands, which must bring every object into the state.
fn adopt(
    site: &Site,
    existing: &BTreeSet<String>,
    commands: &[(&str, String)],
    note: &mut impl FnMut(&'static str),
) -> Result<()> {
    let imports =
        |folder, command: &str| Result::Ok(site.run(folder, &site.confined(command))?.0.success());
    for (folder, command) in commands.iter().filter(|(_, command)| !command.ends_with(" ID")) {
        if imports(folder, command)? {
            note("adopted");
        }
    }
    for lost in existing.difference(&in_state(site)?) {
        let by_hand = commands.iter().find_map(|(folder, command)| {
            let command =
                command.strip_suffix(" ID").filter(|it| it.contains("secret_version."))?;
            Some((folder, format!("{command} {}", estate::id_by_hand(lost)?)))
        });
        match by_hand {
            Some((folder, command)) if imports(folder, &command)? => note("by hand"),
            _ => return Err(format!("{lost} exists, and no command adopts it").into()),
        }
    }
    Ok(())
}

fn in_cloud(site: &Site) -> Result<BTreeSet<String>> {
    let data = if site.place == Place::Local { "work/.terrane" } else { "cloud" };
    if !site.dir.join(data).join("cloud.db").exists() {
        return Ok(BTreeSet::new());
    }
    site.succeed(".", &format!("terrane cloud list -json -data={data} >cloud.json"))?;
    Ok(estate::in_cloud(&serde_json::from_slice(&fs::read(site.dir.join("cloud.json"))?)?))
}

fn in_state(site: &Site) -> Result<BTreeSet<String>> {
    Ok(match site.state()? {
        state if state.is_empty() => BTreeSet::new(),
        state => estate::in_state(&serde_json::from_slice(&state)?),
    })
}
