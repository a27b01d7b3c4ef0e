//! `terrane version`.

use std::collections::BTreeMap;

use terrane_install::providers::{Locks, Platform};
use terrane_state::TERRAFORM_VERSION;

use super::Command;
use crate::app::{App, Result};
use crate::flags::switch;
use crate::ui::Output;

pub const VERSION: Command = Command {
    name: "version",
    operands: "",
    summary: "Show Terrane's version, and the Terraform version that it counts as.",
    flags: &[&[switch("json", "Print JSON.")]],
    output: Output::Data,
    run,
};

fn run(app: &mut App) -> Result<u8> {
    let (own, platform) = (env!("CARGO_PKG_VERSION"), Platform::current().to_string());
    // A damaged lock file must not hide the version.
    let Locks(locks) = Locks::read(&app.working_dir().root).unwrap_or_default();
    let selections: BTreeMap<String, String> =
        locks.iter().map(|(source, lock)| (source.to_string(), lock.version.to_string())).collect();
    app.ui.print(&if app.args.is_on("json") {
        let document = serde_json::json!({
            "terraform_version": TERRAFORM_VERSION,
            "platform": platform,
            "provider_selections": selections,
            "terraform_outdated": false,
            "terrane_version": own,
        });
        format!("{document:#}\n")
    } else {
        let line = |(source, version)| format!("+ provider {source} v{version}\n");
        let providers: String = selections.into_iter().map(line).collect();
        // Scripts take the first line for the version of the language.
        format!(
            "Terraform v{TERRAFORM_VERSION}\non {platform}\n{providers}\n\
             This is Terrane v{own}, which counts as that version.\n"
        )
    });
    Ok(0)
}
