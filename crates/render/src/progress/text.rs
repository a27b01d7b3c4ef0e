//! Progress as lines for people.

use std::fmt::Arguments;

use terrane_address::ObjectAddress;
use terrane_plan::{Activity, Event};

use super::Running;
use super::words::{self, duration, id_suffix, output_lines, whole_seconds};
use crate::style::{Ink, Style, printable};

/// A reminder keeps this many characters at each end of a longer id.
const ID_ENDS: usize = 38;

pub fn event(event: Event, style: Style) -> String {
    let line = |text: Arguments| format!("{}\n", style.paint(Ink::Bold, text));
    match event {
        Event::Started { address, activity, id } => {
            let doing = match (activity, words::of(activity)) {
                (_, Some(words)) => words.doing,
                (Activity::Refresh, _) => "Refreshing state",
                (Activity::Import, _) => "Preparing import",
                (Activity::Adopt, _) => "Importing",
                _ => return String::new(),
            };
            line(format_args!("{address}: {doing}...{}", id_suffix(id)))
        }
        Event::Finished { address, activity: Activity::Adopt, id, .. } => {
            line(format_args!("{address}: Import complete{}", id_suffix(id)))
        }
        Event::Finished { address, activity, id, elapsed } => {
            let Some(words) = words::of(activity) else { return String::new() };
            let id = id_suffix(id.filter(|_| activity != Activity::Delete));
            let elapsed = duration(whole_seconds(elapsed));
            line(format_args!("{}: {} complete after {elapsed}{id}", address.instance, words.deed))
        }
        Event::ProvisionerStarted { address, kind } => {
            line(format_args!("{address}: Provisioning with '{}'...", printable(kind)))
        }
        Event::ProvisionerOutput { address, kind, line } => {
            let source = style.paint(Ink::Bold, format!("{address} ({}):", printable(kind)));
            output_lines(line).map(|line| format!("{source} {}\n", printable(line))).collect()
        }
        // The diagnostics say what failed.
        Event::Failed { .. } | Event::ProvisionerEnded { .. } => String::new(),
    }
}

pub fn reminder(address: &ObjectAddress, running: &Running, seconds: u64, style: Style) -> String {
    let Some(words) = words::of(running.activity) else { return String::new() };
    let id = running.id.as_ref().filter(|(_, text)| !text.is_empty());
    let id = id.map(|(name, text)| format!("{name}={}, ", printable(&shorten(text))));
    let text = format!(
        "{address}: Still {}... [{}{:02}m{:02}s elapsed]",
        words.doing.to_lowercase(),
        id.unwrap_or_default(),
        seconds / 60,
        seconds % 60
    );
    format!("{}\n", style.paint(Ink::Bold, text))
}

fn shorten(id: &str) -> String {
    let starts = Vec::from_iter(id.char_indices().map(|(at, _)| at));
    if starts.len() <= 2 * ID_ENDS + 4 {
        return id.to_owned();
    }
    format!("{}...{}", &id[..starts[ID_ENDS]], &id[starts[starts.len() - ID_ENDS]..])
}
