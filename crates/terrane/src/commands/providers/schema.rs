//! `terrane providers schema -json`.

use std::collections::BTreeMap;

use terrane_config::Stage;
use terrane_value::json;

use crate::app::{App, Result, VARIABLE_FLAGS};
use crate::commands::Command;
use crate::flags::{invalid, switch};
use crate::ui::Output;
use crate::{installed, plugins};

pub const SCHEMA: Command = Command {
    name: "providers schema",
    operands: "",
    summary: "Print the schemas of the installed providers.",
    flags: &[&[switch("json", "Required: JSON is the only format.")], VARIABLE_FLAGS],
    output: Output::Data,
    run,
};

/// The part of the `terraform` provider, which has no descriptions.
const BUILTIN: &str = include_str!("builtin_schema.json");

fn run(app: &mut App) -> Result<u8> {
    app.args.at_most(0)?;
    if !app.args.is_on("json") {
        return Err(invalid("This command needs the flag -json.").into());
    }
    let config = app.load(Stage::Init)?;
    let state = app.read_state(&config)?.state();
    let mut parts = BTreeMap::new();
    let mut packages = installed::to_install(&config, &state);
    packages.retain(|source, _| app.needs_plugin(source, &config, &state));
    for (source, plugin) in app.plugins(&packages, app.rehearsal.as_ref())? {
        let part =
            plugin.schema_document().map_err(|problem| plugins::failure(&source, problem))?;
        parts.insert(source.to_string(), part);
    }
    let builtin =
        installed::requirements(&config, &state).into_keys().find(|source| source.is_builtin());
    parts.extend(builtin.map(|source| (source.to_string(), BUILTIN.split_whitespace().collect())));
    let mut text = r#"{"format_version":"1.0""#.to_owned();
    for (index, (name, part)) in parts.iter().enumerate() {
        text += if index == 0 { r#","provider_schemas":{"# } else { "," };
        json::write_string(&mut text, name);
        text.extend([":", part]);
    }
    app.ui.print(&(text + if parts.is_empty() { "}\n" } else { "}}\n" }));
    Ok(0)
}
