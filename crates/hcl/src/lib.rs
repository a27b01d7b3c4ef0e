//! Text to syntax trees: HCL's native and JSON syntax, source positions and diagnostics.
//! This crate knows no values and nothing of Terraform, and reads no file.

mod ast;
mod diagnostic;
mod source;
mod text;

pub use ast::*;
pub use diagnostic::{Diagnostic, DiagnosticData, Diagnostics, Severity};
pub use source::{FileId, Position, Sources, Span};
pub use text::{did_you_mean, is_identifier, quote, suggest};

/// The deepest syntax tree that the parsers build. Nested blocks, brackets and templates count, and
/// so does each link of a chain such as `a + b + c`. Deeper input gets a diagnostic.
pub const MAX_DEPTH: usize = 10_000;

/// The stack that a thread needs to parse, walk or drop a tree of [`MAX_DEPTH`].
pub const STACK_SIZE: usize = 128 << 20;
