//! `terrane output`.

use terrane_hcl::{Diagnostic, did_you_mean};
use terrane_render as render;
use terrane_value::{Type, convert};

use super::Command;
use crate::app::{App, Result, VARIABLE_FLAGS};
use crate::backend::STATE_FLAG;
use crate::flags::{invalid, switch};
use crate::ui::Output;

pub const OUTPUT: Command = Command {
    name: "output",
    operands: "[NAME]",
    summary: "Show the outputs in the state, or one of them.",
    flags: &[
        &[
            switch("json", "Print JSON, with sensitive values in the clear."),
            switch("raw", "Print one string, number or boolean as it is."),
            STATE_FLAG,
        ],
        VARIABLE_FLAGS,
    ],
    output: Output::Data,
    run,
};

fn run(app: &mut App) -> Result<u8> {
    let name = app.args.at_most(1)?.first();
    let (json, raw) = (app.args.is_on("json"), app.args.is_on("raw"));
    if raw && (json || name.is_none()) {
        return Err(
            invalid("-raw takes the name of one output, and does not go with -json.").into()
        );
    }
    let state = app.read_state_alone()?.state();
    if state.outputs.is_empty() && !json {
        app.ui.settle(Diagnostic::warning(
            "No outputs found",
            "The state has no outputs. Declare one, and apply.",
        ))?;
        return Ok(0);
    }
    let Some(name) = name else {
        app.ui.print(&if json {
            render::json::outputs(&state)
        } else {
            render::outputs(&state.outputs)
        });
        return Ok(0);
    };
    let output = state.outputs.get(name.as_str()).ok_or_else(|| {
        let detail = format!(
            "The state has no such output. A new one appears after an apply.{}",
            did_you_mean(name, state.outputs.keys())
        );
        Diagnostic::error(format!("Output {name:?} not found"), detail)
    })?;
    if raw {
        let text = convert(&output.value, &Type::String).ok();
        app.ui.print(text.as_ref().and_then(|text| text.as_str()).ok_or_else(|| {
            let detail = format!(
                "-raw prints strings, numbers and booleans, and {name:?} is {}. Use -json.",
                output.value.ty().friendly_name()
            );
            Diagnostic::error("Unsupported value for raw output", detail)
        })?);
    } else {
        app.ui.print(&if json {
            render::json::output(output)
        } else {
            render::value(&output.value) + "\n"
        });
    }
    Ok(0)
}
