//! `terrane cloud reset`.

use crate::app::{App, Result, file_error};
use crate::commands::Command;
use crate::rehearsal::CLOUD_FILE;
use crate::ui::Output;

pub const RESET: Command = Command {
    name: "cloud reset",
    operands: "",
    summary: "Empty the embedded cloud, even while it is served. No state file is touched.",
    flags: &[&[super::DATA_FLAG]],
    output: Output::Report,
    run,
};

fn run(app: &mut App) -> Result<u8> {
    app.args.at_most(0)?;
    let dir = super::data_dir(app);
    if dir.join(CLOUD_FILE).exists() {
        let cloud = super::open(Some(&dir), Default::default())?;
        cloud.clear().map_err(|error| file_error("empty the cloud", &dir, error))?;
    }
    app.ui.say(&format!("The cloud in {} is empty.", dir.display()));
    Ok(0)
}
