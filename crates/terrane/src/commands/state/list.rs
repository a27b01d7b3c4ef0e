//! `terrane state list`.

use terrane_address::ResourceInstance;
use terrane_hcl::Diagnostic;
use terrane_state::{Attributes, Object};

use crate::app::{App, Result, VARIABLE_FLAGS};
use crate::backend::STATE_FLAG;
use crate::commands::Command;
use crate::flags::option;
use crate::planning::parse_address;
use crate::ui::Output;

pub const LIST: Command = Command {
    name: "state list",
    operands: "[ADDRESS...]",
    summary: "List the resource instances in the state.",
    flags: &[
        &[option("id", "ID", "List only the instances with this id."), STATE_FLAG],
        VARIABLE_FLAGS,
    ],
    output: Output::Data,
    run,
};

fn run(app: &mut App) -> Result<u8> {
    let state = super::existing(app.read_state_alone()?)?.state();
    let wanted = |object: &Object| {
        app.args.value("id").is_none_or(|id| id_of(object).as_deref() == Some(id))
    };
    let mut listed: Vec<&ResourceInstance> = Vec::new();
    let matching = |target: Option<terrane_address::Target>| {
        state.objects.iter().filter(move |(address, _)| {
            target.as_ref().is_none_or(|target| target.contains(&address.instance))
        })
    };
    let mut objects: Vec<_> = matching(None).filter(|_| app.args.operands.is_empty()).collect();
    for text in &app.args.operands {
        let before = objects.len();
        objects.extend(matching(Some(parse_address(text)?)));
        if objects.len() == before {
            return Err(Diagnostic::error(
                "Unknown resource",
                format!("The state holds nothing at {text}."),
            )
            .into());
        }
    }
    listed.extend(
        objects
            .into_iter()
            .filter(|(_, object)| wanted(object))
            .map(|(address, _)| &address.instance),
    );
    listed.dedup();
    app.ui.print(&listed.iter().map(|instance| format!("{instance}\n")).collect::<String>());
    Ok(0)
}

fn id_of(object: &Object) -> Option<String> {
    match &object.attributes {
        Attributes::Json(text) => {
            Some(terrane_value::json::decode_implied(text).ok()?.get("id")?.as_str()?.to_owned())
        }
        Attributes::Flat(map) => map.get("id").cloned(),
    }
}
