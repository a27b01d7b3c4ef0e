//! `terrane version`.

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
    let own = env!("CARGO_PKG_VERSION");
    let platform = platform();
    app.ui.print(&if app.args.is_on("json") {
        let document = serde_json::json!({
            "terraform_version": TERRAFORM_VERSION,
            "platform": platform,
            "provider_selections": {},
            "terraform_outdated": false,
            "terrane_version": own,
        });
        format!("{document:#}\n")
    } else {
        // Scripts take the first line for the version of the language.
        format!("Terraform v{TERRAFORM_VERSION}\non {platform}\n\nThis is Terrane v{own}, which counts as that version.\n")
    });
    Ok(0)
}

fn platform() -> String {
    let (os, arch) = (std::env::consts::OS, std::env::consts::ARCH);
    format!("{os}_{arch}")
        .replace("macos", "darwin")
        .replace("x86_64", "amd64")
        .replace("aarch64", "arm64")
}
