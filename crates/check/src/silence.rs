//! `# terrane:ignore RULE REASON`, in the comment right above a block or on its first line.

use std::collections::HashMap;

use terrane_config::Config;

use crate::{Finding, Location, Place, rules};

const MARKER: &str = "terrane:ignore";

pub fn apply(config: &Config, found: &mut Vec<Finding>) {
    // By the location of the block, and the rule.
    let mut reasons = HashMap::new();
    for file in &config.files {
        let name = config.sources.name(*file);
        let mut waiting = Vec::new();
        for (line, text) in (1..).zip(config.sources.text(*file).lines()) {
            let comment = text.split_once('#').or(text.split_once("//")).map(|(_, it)| it.trim());
            if let Some(words) = comment.and_then(|it| it.strip_prefix(MARKER)) {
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
        let Some(Location { file, line }) = &finding.place.location else { continue };
        finding.silenced = reasons.get(&(file, *line, finding.rule.id)).map(|why| why.to_string());
    }
}

fn invalid(file: &str, line: u32) -> Finding {
    let place =
        Place { address: String::new(), location: Some(Location { file: file.into(), line }) };
    Finding::new(&rules::SILENCE_INVALID, place, "It lacks a known id or a reason.")
        .fix(format!("Write \"# {MARKER} ID REASON\"."))
}
