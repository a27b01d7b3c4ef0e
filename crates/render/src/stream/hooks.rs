//! The messages about work under way.

use std::fmt::Arguments;
use std::time::SystemTime;

use terrane_address::{ObjectAddress, ResourceInstance};
use terrane_plan::{Activity, Event};
use terrane_state::JsonWriter;

use super::{message, write_resource};
use crate::progress::words::{self, Words, duration, id_suffix, output_lines, whole_seconds};

/// The members of a message's `hook`, besides the resource.
#[derive(Default)]
struct Hook<'a> {
    action: Option<&'a str>,
    id: Option<(&'a str, &'a str)>,
    seconds: Option<u64>,
    provisioner: Option<&'a str>,
    output: Option<&'a str>,
}

pub fn event(event: Event, now: SystemTime) -> String {
    match event {
        Event::Started { address, activity: Activity::Refresh, id } => {
            let text = format_args!("Refreshing state...{}", id_suffix(id));
            Hook { id, ..Hook::default() }.line("refresh_start", &address.instance, text, now)
        }
        Event::Finished { address, activity: Activity::Refresh, id, .. } => {
            let text = format_args!("Refresh complete{}", id_suffix(id));
            Hook { id, ..Hook::default() }.line("refresh_complete", &address.instance, text, now)
        }
        Event::Started { address, activity, id } => {
            let Some((words, hook)) = timed(activity, None) else { return String::new() };
            let text = format_args!("{}...{}", words.doing, id_suffix(id));
            Hook { id, ..hook }.line(&kind(activity, "start"), &address.instance, text, now)
        }
        Event::Finished { address, activity, id, elapsed } => {
            let seconds = whole_seconds(elapsed);
            let Some((words, hook)) = timed(activity, Some(seconds)) else { return String::new() };
            let id = id.filter(|_| activity != Activity::Delete);
            let text = format_args!(
                "{} complete after {}{}",
                words.deed,
                duration(seconds),
                id_suffix(id)
            );
            Hook { id, ..hook }.line(&kind(activity, "complete"), &address.instance, text, now)
        }
        Event::Failed { address, activity, elapsed } => {
            let seconds = whole_seconds(elapsed);
            let Some((words, hook)) = timed(activity, Some(seconds)) else { return String::new() };
            let text = format_args!("{} errored after {}", words.deed, duration(seconds));
            hook.line(&kind(activity, "errored"), &address.instance, text, now)
        }
        Event::ProvisionerStarted { address, kind } => {
            let text = format_args!("Provisioning with '{kind}'...");
            provisioning(kind, None).line("provision_start", address, text, now)
        }
        Event::ProvisionerOutput { address, kind, line } => output_lines(line)
            .map(|line| {
                let text = format_args!("({kind}): {line}");
                provisioning(kind, Some(line)).line("provision_progress", address, text, now)
            })
            .collect(),
        Event::ProvisionerEnded { address, kind, failed } => {
            let outcome = if failed { "errored" } else { "complete" };
            let text = format_args!("({kind}) Provisioning {outcome}");
            provisioning(kind, None).line(&format!("provision_{outcome}"), address, text, now)
        }
    }
}

pub fn reminder(
    address: &ObjectAddress,
    activity: Activity,
    seconds: u64,
    now: SystemTime,
) -> String {
    let Some((words, hook)) = timed(activity, Some(seconds)) else { return String::new() };
    let doing = words.doing.to_lowercase();
    let text = format_args!("Still {doing}... [{} elapsed]", duration(seconds));
    hook.line(&kind(activity, "progress"), &address.instance, text, now)
}

/// The message's type.
fn kind(activity: Activity, stage: &str) -> String {
    let is_ephemeral = matches!(activity, Activity::Open | Activity::Close);
    format!("{}_{stage}", if is_ephemeral { "ephemeral_op" } else { "apply" })
}

fn timed(activity: Activity, seconds: Option<u64>) -> Option<(Words, Hook<'static>)> {
    let mut words = words::of(activity)?;
    if activity == Activity::Read {
        (words.doing, words.deed) = ("Refreshing", "Refresh");
    }
    Some((words, Hook { action: Some(words.action), seconds, ..Hook::default() }))
}

fn provisioning<'a>(kind: &'a str, output: Option<&'a str>) -> Hook<'a> {
    Hook { provisioner: Some(kind), output, ..Hook::default() }
}

impl Hook<'_> {
    fn line(
        &self,
        kind: &str,
        address: &ResourceInstance,
        text: Arguments,
        now: SystemTime,
    ) -> String {
        message("info", kind, &format!("{address}: {text}"), now, |json| {
            json.key("hook").object(|json| self.write(json, address));
        })
    }

    fn write(&self, json: &mut JsonWriter, address: &ResourceInstance) {
        write_resource(json.key("resource"), address);
        json.optional("action", self.action);
        json.optional("id_key", self.id.map(|(name, _)| name));
        json.optional("id_value", self.id.map(|(_, text)| text));
        if let Some(seconds) = self.seconds {
            json.key("elapsed_seconds").raw(seconds);
        }
        json.optional("provisioner", self.provisioner);
        json.optional("output", self.output);
    }
}
