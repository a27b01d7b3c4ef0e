//! `terrane providers`: which module needs which provider.

mod packages;
mod schema;

use std::collections::BTreeSet;
use std::fmt::Write;

use terrane_config::version::Constraints;
use terrane_config::{Config, Module};
use terrane_hcl::Diagnostic;
use terrane_install::providers::Requirements;

pub use self::packages::{LOCK, MIRROR};
pub use self::schema::SCHEMA;
use super::Command;
use super::test::TEST_DIRECTORY_FLAG;
use crate::app::{App, Result, VARIABLE_FLAGS};
use crate::modules;
use crate::ui::Output;

pub const PROVIDERS: Command = Command {
    name: "providers",
    operands: "",
    summary: "Show the providers that each module and the state need.",
    flags: &[&[TEST_DIRECTORY_FLAG], VARIABLE_FLAGS],
    output: Output::Report,
    run,
};

fn run(app: &mut App) -> Result<u8> {
    app.args.at_most(0)?;
    let code = modules::load_installed(app)?;
    if code.is_empty() {
        return Err(Diagnostic::error(
            "No configuration files",
            "This folder holds no Terraform code.",
        )
        .into());
    }
    let (config, mut tested) = (&code.config, Requirements::new());
    code.add_providers_of_tests(&mut tested);
    let state = app.read_state(config)?.state();
    let mut text = "\nProviders required by configuration:\n.\n".to_owned();
    draw(config, config.root(), "", &mut text);
    let stored: BTreeSet<_> =
        state.objects.values().map(|object| &object.provider.source).collect();
    let tested: BTreeSet<_> = tested.keys().collect();
    for (user, sources) in [("tests", tested), ("state", stored)] {
        if !sources.is_empty() {
            text += &format!("\nProviders required by {user}:\n");
            text.extend(sources.iter().map(|source| format!("\n    provider[{source}]\n")));
        }
    }
    app.ui.say(&text);
    Ok(0)
}

fn draw(config: &Config, module: &Module, margin: &str, text: &mut String) {
    let mut required = Requirements::new();
    for provider in module.required_providers.values() {
        let all = required.entry(provider.source.clone()).or_default();
        let parsed =
            provider.constraints.iter().flat_map(|(text, _)| Constraints::parse_for_provider(text));
        parsed.for_each(|one| all.extend(one));
    }
    let providers = required
        .iter()
        .map(|(source, constraints)| (format!("provider[{source}] {constraints}"), None));
    let calls =
        module.calls.values().map(|call| (format!("module.{}", call.name), Some(call.child)));
    let mut branches = providers.chain(calls).peekable();
    while let Some((label, child)) = branches.next() {
        let (fork, stem) =
            if branches.peek().is_some() { ("├──", "│   ") } else { ("└──", "    ") };
        let _ = writeln!(text, "{margin}{fork} {}", label.trim_end());
        if let Some(child) = child {
            draw(config, &config[child], &format!("{margin}{stem}"), text);
        }
    }
}
