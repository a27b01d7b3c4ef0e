//! The findings in SARIF 2.1.0, which code hosts show beside the lines.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Report;
use crate::{Finding, rules};

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// `base` is the configuration's folder, from where the command was started.
pub fn sarif(report: &Report, base: &std::path::Path) -> Value {
    let rule = |it: &&crate::Rule| json!({"id": it.id, "shortDescription": {"text": it.title}, "defaultConfiguration": {"level": it.severity}});
    let result = |it: &Finding| {
        let mut location = json!({"logicalLocations": [{"fullyQualifiedName": it.place.address}]});
        if let Some(at) = &it.place.location {
            let path = terrane_config::clean(&base.join(&at.file)).display().to_string();
            let uri = utf8_percent_encode(&path, IN_PATH).to_string();
            location["physicalLocation"] =
                json!({"artifactLocation": {"uri": uri}, "region": {"startLine": at.line}});
        }
        // Brackets would make a link, and braces a placeholder.
        let text = format!("{} {}\nFix: {}", it.place.address, it.message, it.fix);
        let text = text
            .trim()
            .replace('[', "\\[")
            .replace(']', "\\]")
            .replace('{', "{{")
            .replace('}', "}}");
        let suppressions: Vec<_> = it
            .silenced
            .iter()
            .map(|why| json!({"kind": "inSource", "justification": why}))
            .collect();
        json!({"ruleId": it.rule.id, "level": it.rule.severity, "message": {"text": text}, "locations": [location], "suppressions": suppressions})
    };
    let driver = json!({"name": "Terrane", "version": env!("CARGO_PKG_VERSION"), "rules": rules::ALL.iter().map(rule).collect::<Value>()});
    let notes = report
        .unchecked
        .iter()
        .map(|it| json!({"level": "note", "message": {"text": format!("Not checked: {it}")}}));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": driver},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notes.collect::<Value>()}],
            "results": report.findings.iter().map(result).collect::<Value>(),
        }],
    })
}
