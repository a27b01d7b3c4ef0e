//! `terrane cloud list`.

use serde_json::{Value, json};
use terrane_cloud::Object;

use crate::app::{App, Result, file_error};
use crate::commands::Command;
use crate::flags::switch;
use crate::ui::Output;

pub const LIST: Command = Command {
    name: "cloud list",
    operands: "",
    summary: "List what the embedded cloud holds.",
    flags: &[&[super::DATA_FLAG, switch("json", "Print the name, kind and body of each as JSON.")]],
    output: Output::Data,
    run,
};

fn run(app: &mut App) -> Result<u8> {
    app.args.at_most(0)?;
    let dir = super::existing_dir(app)?;
    let cloud = super::open(Some(&dir), Default::default())?;
    let objects = cloud.objects().map_err(|error| file_error("read the cloud", dir, error))?;
    if app.args.is_on("json") {
        let entry =
            |Object { name, kind, body, .. }| json!({"name": name, "kind": kind, "body": body});
        app.ui.print(&format!("{}\n", objects.into_iter().map(entry).collect::<Value>()));
    } else {
        let width = objects.iter().map(|object| object.kind.len()).max().unwrap_or(0);
        let line = |Object { name, kind, .. }| format!("{kind:width$}  {name}\n");
        app.ui.print(&objects.into_iter().map(line).collect::<String>());
    }
    Ok(0)
}
