//! The lines of source that a diagnostic points into.

use std::ops::Range;

use terrane_hcl::{Diagnostic, Sources};

pub(crate) struct Snippet {
    /// The enclosing block, such as `resource "a" "b"`.
    pub context: Option<String>,
    /// Whole lines, joined by line feeds.
    pub code: String,
    pub start_line: u32,
    /// The subject's bytes in `code`.
    pub highlight: Range<usize>,
}

impl Snippet {
    /// Nothing for text from a flag or the environment, which may be a secret.
    pub fn of(diagnostic: &Diagnostic, sources: &Sources) -> Option<Self> {
        let subject = diagnostic.subject?;
        let (name, text) = (sources.name(subject.file), sources.text(subject.file));
        if name.is_empty() || terrane_config::inputs::is_synthetic(name) {
            return None;
        }
        let shown = diagnostic.context.map_or(subject, |context| subject.to(context));
        let boundary = |offset: u32| text.floor_char_boundary(offset as usize);
        let start = text[..boundary(shown.start)].rfind('\n').map_or(0, |at| at + 1);
        let end = boundary(shown.end).max(start);
        let end = text[end..].find('\n').map_or(text.len(), |length| end + length);
        let without_returns = |end: usize| text[start..end.max(start)].replace("\r\n", "\n");
        let mut code = without_returns(end);
        code.truncate(code.trim_end_matches(['\r', '\n']).len());
        let offset = |at: usize| without_returns(at).len().min(code.len());
        let subject_end = text.ceil_char_boundary(subject.end.max(subject.start + 1) as usize);
        Some(Self {
            // A block's own first word does not count as inside it.
            context: subject
                .start
                .checked_sub(1)
                .and_then(|at| sources.enclosing_block(subject.file, at)),
            start_line: sources.position(subject.file, start as u32).line,
            highlight: offset(boundary(subject.start))..offset(subject_end),
            code,
        })
    }
}
