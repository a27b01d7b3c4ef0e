//! `# terrane:ignore RULE REASON`, in the comment right above a block or on its first line. Above a
//! `module` block it covers all that the module holds.

use std::collections::HashMap;

use terrane_config::Config;

use crate::scene::{instance_of, locate};
use crate::{Finding, Location, Place, rules};

const MARKER: &str = "terrane:ignore";

pub fn apply(config: &Config, found: &mut Vec<Finding>) {
    // By the location of the block, and the rule.
    let mut reasons = HashMap::new();
    for file in &config.files {
        let name = config.sources.name(*file);
        let mut waiting = Vec::new();
        for (line, text) in (1..).zip(config.sources.text(*file).lines()) {
            if let Some((before, words)) = text.split_once(MARKER)
                && ["#", "//"].iter().any(|start| before.trim_end().ends_with(start))
            {
                match words.trim().split_once(char::is_whitespace) {
                    Some((id, why)) if rules::ALL.iter().any(|rule| rule.id == id) => {
                        waiting.push((id, why.trim()));
                    }
                    _ => found.push(invalid(name, line)),
                }
            }
            if !text.trim_start().starts_with(['#', '/']) {
                reasons.extend(waiting.drain(..).map(|(id, why)| ((name, line, id), why)));
            }
        }
    }
    for finding in found {
        let mut places =
            finding.place.location.clone().into_iter().chain(calls(config, &finding.place));
        finding.silenced = places.find_map(|Location { file, line }| {
            reasons.get(&(&*file, line, finding.rule.id)).map(|why| why.to_string())
        });
    }
}

/// The `module` blocks that lead to a resource.
fn calls(config: &Config, place: &Place) -> Vec<Location> {
    let Some(block) = instance_of(&place.address).map(|it| it.config_resource()) else {
        return Vec::new();
    };
    let calls = block.module.names().iter().scan(config.root(), |module, name| {
        let call = module.calls.get(name)?;
        *module = &config[call.child];
        Some(locate(config, call.header))
    });
    calls.collect()
}

fn invalid(file: &str, line: u32) -> Finding {
    let place =
        Place { address: String::new(), location: Some(Location { file: file.into(), line }) };
    Finding::new(&rules::SILENCE_INVALID, place, "It lacks a known id or a reason.")
        .fix(format!("Write \"# {MARKER} ID REASON\"."))
}
