//! Errors and warnings, with the source that they point at.

use std::borrow::Cow;
use std::collections::HashMap;

use terrane_hcl::{Diagnostic, Sources, Span};

use crate::snippet::Snippet;
use crate::style::{Ink, Style, printable, put};

/// A source line of more bytes than this is cut, to keep `MARGIN` bytes around the subject.
const LONG_LINE: usize = 400;
const MARGIN: usize = 100;

/// Warnings, then errors, each in source order. Warnings with one summary appear once.
pub fn diagnostics(diagnostics: &[Diagnostic], sources: &Sources, style: Style) -> String {
    let mut out = String::new();
    for group in arrange(diagnostics, sources) {
        if !style.color {
            put!(out, "\n{}", body(&group, sources, style));
            continue;
        }
        let ink = if group.first.is_error() { Ink::Red } else { Ink::Yellow };
        let inside = Style { width: style.width.saturating_sub(2), ..style };
        put!(out, "{}\n", style.paint(ink, '╷'));
        for line in body(&group, sources, inside).lines() {
            put!(out, "{} {line}\n", style.paint(ink, '│'));
        }
        put!(out, "{}\n", style.paint(ink, '╵'));
    }
    out
}

/// For `-compact-warnings`: summaries and places only. Beside an error, warnings appear in full.
pub fn compact_warnings(warnings: &[Diagnostic], sources: &Sources, style: Style) -> String {
    if warnings.is_empty() || warnings.iter().any(Diagnostic::is_error) {
        return diagnostics(warnings, sources, style);
    }
    let mut out = format!("\n{}\n\n", style.paint(Ink::BoldYellow, "Warnings:"));
    for Group { first, others } in arrange(warnings, sources) {
        put!(out, "- {}\n", printable(&first.summary));
        if let Some(subject) = subject(first, sources) {
            put!(out, "  {}", place(subject, sources));
            if others > 0 {
                put!(out, " (and {others} more)");
            }
            out.push('\n');
        }
    }
    out + "\nTo see the full warning notes, run Terrane without -compact-warnings.\n"
}

struct Group<'a> {
    first: &'a Diagnostic,
    /// How many more warnings have the same summary.
    others: usize,
}

fn arrange<'a>(diagnostics: &'a [Diagnostic], sources: &Sources) -> Vec<Group<'a>> {
    let mut sorted = Vec::from_iter(diagnostics);
    sorted.sort_by_cached_key(|diagnostic| {
        let place = subject(diagnostic, sources).map(|span| {
            let name = sources.name(span.file);
            (name.matches('/').count(), name, span.start, span.end)
        });
        (diagnostic.is_error(), place)
    });
    let mut groups: Vec<Group> = Vec::new();
    let mut by_summary = HashMap::new();
    for diagnostic in sorted {
        // Each assertion of a check block has a message of its own, written by the user.
        let alone = diagnostic.is_error()
            || diagnostic.subject.is_none()
            || diagnostic.summary.starts_with("Check block assertion");
        let next = groups.len();
        let index =
            if alone { next } else { *by_summary.entry(&diagnostic.summary).or_insert(next) };
        match groups.get_mut(index) {
            Some(group) => group.others += 1,
            None => groups.push(Group { first: diagnostic, others: 0 }),
        }
    }
    groups
}

fn subject(diagnostic: &Diagnostic, sources: &Sources) -> Option<Span> {
    diagnostic.subject.filter(|span| !sources.name(span.file).is_empty())
}

fn place(subject: Span, sources: &Sources) -> String {
    let line = sources.position(subject.file, subject.start).line;
    format!("on {} line {line}", printable(sources.name(subject.file)))
}

fn body(group: &Group, sources: &Sources, style: Style) -> String {
    let diagnostic = group.first;
    let severity = match diagnostic.is_error() {
        true => style.paint(Ink::BoldRed, "Error: "),
        false => style.paint(Ink::BoldYellow, "Warning: "),
    };
    let mut out =
        format!("{severity}{}\n\n", style.paint(Ink::Bold, printable(&diagnostic.summary)));
    if let Some(address) = &diagnostic.address {
        put!(out, "  with {},\n", printable(address));
    }
    if let Some(subject) = subject(diagnostic, sources) {
        put!(out, "  {}", place(subject, sources));
        match Snippet::of(diagnostic, sources) {
            Some(snippet) => {
                write_snippet(&mut out, &snippet, style);
                write_values(&mut out, &diagnostic.values, style);
            }
            None => out.push_str(":\n  (source code not available)\n"),
        }
        out.push('\n');
    }
    if !diagnostic.detail.is_empty() {
        let detail = diagnostic.detail.replace("\r\n", "\n");
        out += &style.wrap(&printable(&detail).to_string());
    }
    let gap = if diagnostic.detail.is_empty() { "" } else { "\n" };
    match group.others {
        0 => {}
        1 => put!(out, "{gap}(and one more similar warning elsewhere)\n"),
        others => put!(out, "{gap}(and {others} more similar warnings elsewhere)\n"),
    }
    out
}

fn write_snippet(out: &mut String, snippet: &Snippet, style: Style) {
    if let Some(context) = &snippet.context {
        put!(out, ", in {}", printable(context));
    }
    out.push_str(":\n");
    let mut start = 0;
    for (number, line) in (snippet.start_line..).zip(snippet.code.split('\n')) {
        let within = |offset: usize| line.floor_char_boundary(offset.saturating_sub(start));
        let (from, to) = (within(snippet.highlight.start), within(snippet.highlight.end));
        let parts = [&line[..from], &line[from..to], &line[to..]];
        let [lead, subject, rest] =
            if line.len() > LONG_LINE { cut(parts) } else { parts.map(Cow::Borrowed) };
        let underlined = Style { color: style.color && !subject.is_empty(), ..style };
        let subject = underlined.paint(Ink::Underline, printable(&subject));
        put!(out, "{number:4}: {}{subject}{}\n", printable(&lead), printable(&rest));
        start += line.len() + 1;
    }
}

/// Shortens the text before, in and after the subject.
fn cut([lead, subject, rest]: [&str; 3]) -> [Cow<'_, str>; 3] {
    fn head(text: &str) -> &str {
        &text[..text.floor_char_boundary(MARGIN)]
    }
    fn tail(text: &str) -> &str {
        &text[text.ceil_char_boundary(text.len().saturating_sub(MARGIN))..]
    }
    [(lead, "", tail(lead)), (subject, head(subject), tail(subject)), (rest, head(rest), "")].map(
        |(whole, head, tail)| match head.len() + tail.len() + "...".len() < whole.len() {
            true => format!("{head}...{tail}").into(),
            false => whole.into(),
        },
    )
}

fn write_values(out: &mut String, values: &[(String, String)], style: Style) {
    if !values.is_empty() {
        put!(out, "    {}\n", style.paint(Ink::Grey, "├────────────────"));
    }
    for (name, statement) in values {
        let name = style.paint(Ink::Bold, printable(name));
        put!(out, "    {} {name} {}\n", style.paint(Ink::Grey, '│'), printable(statement));
    }
}
