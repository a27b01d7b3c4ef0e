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
    app.ui.print(&match app.args.is_on("json") {
        true => format!(
            "{:#}\n",
            serde_json::json!({ "terrane_version": own, "terraform_version": TERRAFORM_VERSION })
        ),
        false => format!("Terrane v{own}\nCounts as Terraform v{TERRAFORM_VERSION}\n"),
    });
    Ok(0)
}
