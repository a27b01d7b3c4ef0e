//! The limits that both syntaxes share.

use crate::{Diagnostic, FileId, Span};

/// The deepest syntax tree that the parsers build. Nested blocks, brackets and templates count, and
/// so does each link of a chain such as `a + b + c`. Deeper input gets a diagnostic.
pub const MAX_DEPTH: usize = 10_000;

/// The stack that a thread needs to parse, walk or drop a tree of [`MAX_DEPTH`].
pub const STACK_SIZE: usize = 128 << 20;

pub(crate) fn too_deep(span: Span) -> Diagnostic {
    let detail = format!(
        "Nesting and chains of operators may be at most {MAX_DEPTH} levels deep. \
         Split this into smaller parts."
    );
    Diagnostic::error("Nesting too deep", detail).at(span)
}

/// Refuses text whose offsets a [`Span`] cannot hold.
pub(crate) fn check_size(text: &str, file: FileId) -> Result<(), Diagnostic> {
    if u32::try_from(text.len()).is_ok() {
        return Ok(());
    }
    let error = Diagnostic::error("File too large", "A source file must be smaller than 4 GiB.");
    Err(error.at(Span::new(file, 0, 0)))
}
