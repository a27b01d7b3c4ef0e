//! `plan -json` and `apply -json`: one JSON message to a line. [`Progress::json`](crate::Progress)
//! gives the messages about work under way.

mod changes;
pub(crate) mod hooks;

use std::collections::BTreeMap;
use std::time::SystemTime;

use terrane_address::{Key, Name, ResourceInstance};
use terrane_hcl::{Diagnostic, Sources};
use terrane_plan::Goal;
use terrane_state::{JsonWriter, Output, TERRAFORM_VERSION};

pub use changes::plan;

use crate::json::write_diagnostic;
use crate::tally::Tally;

/// The first message of a stream.
pub fn version(now: SystemTime) -> String {
    let text = format!("Terrane {}", env!("CARGO_PKG_VERSION"));
    message("info", "version", &text, now, |json| {
        json.key("terraform").string(TERRAFORM_VERSION);
        json.key("ui").string("1.3");
    })
}

pub fn log(text: &str, now: SystemTime) -> String {
    message("info", "log", text, now, |_| {})
}

/// A step of `init`.
pub fn init_output(code: &str, text: &str, now: SystemTime) -> String {
    message("info", "init_output", text, now, |json| {
        json.key("message_code").string(code);
    })
}

pub fn diagnostics(diagnostics: &[Diagnostic], sources: &Sources, now: SystemTime) -> String {
    diagnostics.iter().map(|found| diagnostic(found, sources, now, |_| {})).collect()
}

/// `about` writes what the diagnostic belongs to.
pub(crate) fn diagnostic(
    diagnostic: &Diagnostic,
    sources: &Sources,
    now: SystemTime,
    about: impl FnOnce(&mut JsonWriter),
) -> String {
    let (level, label) =
        if diagnostic.is_error() { ("error", "Error") } else { ("warn", "Warning") };
    message(level, "diagnostic", &format!("{label}: {}", diagnostic.summary), now, |json| {
        about(json);
        write_diagnostic(json.key("diagnostic"), diagnostic, sources);
    })
}

/// The outputs after an apply, without the values of sensitive ones.
pub fn outputs(outputs: &BTreeMap<Name, Output>, now: SystemTime) -> String {
    outputs_message(outputs.iter(), now, |json, output| {
        json.key("sensitive").raw(output.sensitive);
        json.key("type").ty(output.value.ty());
        if !output.sensitive {
            json.key("value").value(&output.value);
        }
    })
}

/// One message of any kind, such as those of `test -json`. `members` writes what is particular to it.
pub fn message(
    level: &str,
    kind: &str,
    text: &str,
    now: SystemTime,
    members: impl FnOnce(&mut JsonWriter),
) -> String {
    let timestamp = jiff::Timestamp::try_from(now).unwrap_or_default();
    let mut json = JsonWriter::default();
    json.object(|json| {
        json.key("@level").string(level);
        json.key("@message").string(text);
        json.key("@module").string("terraform.ui");
        json.key("@timestamp").raw(format_args!("\"{timestamp:.6}\""));
        members(json);
        json.key("type").string(kind);
    });
    json.compact() + "\n"
}

pub(crate) fn applied(tally: Tally, goal: Goal, now: SystemTime) -> String {
    let operation = if goal == Goal::Destroy { "destroy" } else { "apply" };
    summary(&tally.applied(goal), tally, operation, now)
}

fn summary(text: &str, tally: Tally, operation: &str, now: SystemTime) -> String {
    message("info", "change_summary", text, now, |json| {
        json.key("changes").object(|json| {
            json.key("add").raw(tally.add);
            json.key("change").raw(tally.change);
            json.key("import").raw(tally.import);
            json.key("remove").raw(tally.remove);
            json.key("action_invocation").raw(0);
            json.key("operation").string(operation);
        });
    })
}

fn outputs_message<'a, T>(
    outputs: impl ExactSizeIterator<Item = (&'a Name, T)>,
    now: SystemTime,
    members: impl Fn(&mut JsonWriter, T),
) -> String {
    message("info", "outputs", &format!("Outputs: {}", outputs.len()), now, |json| {
        json.key("outputs").object(|json| {
            for (name, output) in outputs {
                json.key(name).object(|json| members(json, output));
            }
        });
    })
}

fn write_resource(json: &mut JsonWriter, address: &ResourceInstance) {
    let resource = &address.resource;
    json.object(|json| {
        json.key("addr").string(&address.to_string());
        json.key("module").string(&address.module.to_string());
        json.key("resource").string(&format!("{resource}{}", address.key));
        json.key("implied_provider").string(resource.implied_provider());
        json.key("resource_type").string(&resource.type_name);
        json.key("resource_name").string(&resource.name);
        match &address.key {
            Key::None => json.key("resource_key").raw("null"),
            key => json.instance_key("resource_key", key),
        }
    });
}
