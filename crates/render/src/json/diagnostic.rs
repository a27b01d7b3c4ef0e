//! Diagnostics, and `validate -json`.

use terrane_hcl::{Diagnostic, Position, Sources};

use super::{JsonWriter, indented};
use crate::snippet::Snippet;

/// `validate -json`.
pub fn validation(diagnostics: &[Diagnostic], sources: &Sources) -> String {
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
    indented(|json| {
        json.key("format_version").string("1.0");
        json.key("valid").raw(errors == 0);
        json.key("error_count").raw(errors);
        json.key("warning_count").raw(diagnostics.len() - errors);
        json.key("diagnostics")
            .array(diagnostics, |json, diagnostic| write_diagnostic(json, diagnostic, sources));
    })
}

/// One object, as `validate -json` and every stream of `-json` events hold it.
pub fn write_diagnostic(json: &mut JsonWriter, diagnostic: &Diagnostic, sources: &Sources) {
    json.object(|json| {
        json.key("severity").string(if diagnostic.is_error() { "error" } else { "warning" });
        json.key("summary").string(&diagnostic.summary);
        json.key("detail").string(&diagnostic.detail);
        json.optional("address", diagnostic.address.as_deref());
        if let Some(subject) =
            diagnostic.subject.filter(|subject| !sources.name(subject.file).is_empty())
        {
            let start = sources.position(subject.file, subject.start);
            // Editors need something to underline.
            let end = match subject.end > subject.start {
                true => sources.position(subject.file, subject.end),
                false => Position { column: start.column + 1, byte: start.byte + 1, ..start },
            };
            json.key("range").object(|json| {
                json.key("filename").string(sources.name(subject.file));
                write_position(json.key("start"), start);
                write_position(json.key("end"), end);
            });
        }
        if let Some(snippet) = Snippet::of(diagnostic, sources) {
            json.key("snippet").object(|json| write_snippet(json, &snippet, &diagnostic.values));
        }
    });
}

fn write_position(json: &mut JsonWriter, position: Position) {
    json.object(|json| {
        json.key("line").raw(position.line);
        json.key("column").raw(position.column);
        json.key("byte").raw(position.byte);
    });
}

fn write_snippet(json: &mut JsonWriter, snippet: &Snippet, values: &[(String, String)]) {
    match &snippet.context {
        Some(context) => json.key("context").string(context),
        None => json.key("context").raw("null"),
    }
    json.key("code").string(&snippet.code);
    json.key("start_line").raw(snippet.start_line);
    json.key("highlight_start_offset").raw(snippet.highlight.start);
    json.key("highlight_end_offset").raw(snippet.highlight.end);
    json.key("values").objects(values, |json, (traversal, statement)| {
        json.key("traversal").string(traversal);
        json.key("statement").string(statement);
    });
}
