//! `terrane init`.

use serde_json::json;
use terrane_config::{Files, ModuleRequest, Options, Stage, local_only};

use super::Command;
use crate::app::{App, Result, VARIABLE_FLAGS, file_error};
use crate::flags::switch;
use crate::modules::manifest_path;
use crate::ui::Output;

pub const INIT: Command = Command {
    name: "init",
    operands: "",
    summary: "Prepare the folder for the other commands.",
    flags: &[
        crate::backend::INIT_FLAGS,
        &[crate::backend::LOCK_FLAG],
        VARIABLE_FLAGS,
        &[switch("input", "With -input=false, fail instead of asking.")],
    ],
    output: Output::Report,
    run,
};

fn run(app: &mut App) -> Result<u8> {
    app.args.at_most(0)?;
    let mut files = Files::on_disk(".");
    let given = &app.given(&mut files)?;
    let mut records = vec![json!({ "Key": "", "Source": "", "Dir": "." })];
    let locator = &mut |request: &ModuleRequest| {
        let dir = local_only(request)?;
        records.push(json!({ "Key": request.path.names().join("."), "Source": request.source, "Dir": dir.to_string_lossy() }));
        Ok(dir)
    };
    app.init_backend(&app.load_with(&mut files, Options { stage: Stage::Init, given, locator })?)?;
    if records.len() > 1 {
        let path = manifest_path(app);
        (path.parent().map_or(Ok(()), std::fs::create_dir_all))
            .and_then(|()| std::fs::write(&path, json!({ "Modules": records }).to_string()))
            .map_err(|error| file_error("record the modules", &path, error))?;
    }
    app.ui.say("Terrane has been successfully initialized!");
    Ok(0)
}
