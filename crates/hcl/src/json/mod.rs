//! The JSON syntax. Values parse straight to expressions, and a schema later picks out the blocks.

mod lexer;
mod parser;
mod string;
mod structure;

pub(crate) use parser::parse_value;
pub(crate) use structure::{Shape, blocks, drop_repeats, property};

use crate::{Body, Diagnostic, Diagnostics, ExprKind, FileId, Span};

/// Parses a `.tf.json` or `.tfvars.json` file. On errors the body holds what could be recovered.
pub fn parse_json_file(text: &str, file: FileId) -> (Body, Diagnostics) {
    let (root, mut diagnostics) = parse_value(text, file);
    if matches!(root.kind, ExprKind::Object(_) | ExprKind::Tuple(_)) {
        return (structure::body(&root), diagnostics);
    }
    let detail = "The whole file must be one valid JSON object, or an array of objects.";
    diagnostics.push(Diagnostic::error("Root value must be object", detail).at(root.span));
    (Body::empty(Span::new(file, 0, 0)), diagnostics)
}
