//! `terrane state replace-provider`.

use std::collections::BTreeSet;
use std::sync::Arc;

use terrane_address::ProviderSource;
use terrane_hcl::Diagnostic;
use terrane_state::State;

use super::{EDIT_FLAGS, REMOTE_VERSION_FLAG};
use crate::app::{App, Result, VARIABLE_FLAGS};
use crate::backend::LOCK_FLAGS;
use crate::commands::Command;
use crate::flags::switch;
use crate::ui::Output;

pub const REPLACE_PROVIDER: Command = Command {
    name: "state replace-provider",
    operands: "FROM TO",
    summary: "Hand the resources of one provider in the state to another.",
    flags: &[
        &[switch("auto-approve", "Do not ask first."), REMOTE_VERSION_FLAG],
        EDIT_FLAGS,
        LOCK_FLAGS,
        VARIABLE_FLAGS,
    ],
    output: Output::Report,
    run,
};

fn run(app: &mut App) -> Result<u8> {
    let [from, to] = app.args.exactly(REPLACE_PROVIDER.operands)?;
    let (from, to) = (parse_source(from)?, parse_source(to)?);
    let store = super::open_to_edit(app, "state-replace-provider")?;
    let mut state = State::clone(&store.state());
    let mut resources = BTreeSet::new();
    for (address, object) in &mut state.objects {
        if object.provider.source == from {
            Arc::make_mut(object).provider.source = to.clone();
            resources.insert(address.instance.module.qualify(&address.instance.resource));
        }
    }
    let count = resources.len();
    if count == 0 {
        app.ui.say("No matching resources found.");
        return Ok(0);
    }
    let list: String = resources.iter().map(|resource| format!("  {resource}\n")).collect();
    app.ui.say(&format!(
        "Terrane will perform the following actions:\n\n  ~ Updating provider:\n    - {from}\n    \
         + {to}\n\nChanging {count} resources:\n\n{list}"
    ));
    if !app.args.is_on("auto-approve") {
        let question = "Do you want to make these changes?";
        let rule = "Only 'yes' will be accepted to continue.";
        if app.ui.ask(question, rule, false, &app.stop)?.trim() != "yes" {
            app.ui.say("Cancelled replacing providers.");
            return Ok(0);
        }
    }
    store.replace(state)?;
    store.close()?;
    app.ui.say(&format!("Successfully replaced provider for {count} resources."));
    Ok(0)
}

fn parse_source(text: &str) -> Result<ProviderSource> {
    text.parse().map_err(|detail: String| Diagnostic::error("Invalid provider", detail).into())
}
