//! Expectations about Terraform were recorded from version 1.15.5.

mod bodies;
mod errors;
mod expressions;
mod json;
mod robustness;
mod show;
mod source;

use crate::{Diagnostics, FileId, Sources};

/// Parses `text` as a file of its own, and lists the diagnostics as `LINE: SUMMARY`.
fn run<T>(text: &str, parse: impl FnOnce(&str, FileId) -> (T, Diagnostics)) -> (T, Vec<String>) {
    let mut sources = Sources::default();
    let file = sources.add("main.tf", text);
    let (parsed, diagnostics) = parse(text, file);
    let line = |span: crate::Span| sources.position(span.file, span.start).line;
    let listed = diagnostics.iter().map(|d| format!("{}: {}", line(d.subject.unwrap()), d.summary));
    (parsed, listed.collect())
}

fn valid<T>(text: &str, parse: impl FnOnce(&str, FileId) -> (T, Diagnostics)) -> T {
    let (parsed, errors) = run(text, parse);
    assert!(errors.is_empty(), "{text}: {errors:?}");
    parsed
}
