//! Text to syntax trees: HCL's native and JSON syntax, source positions, diagnostics and the formatter.
//! This crate knows no values and reads no file. Only the formatter knows anything of Terraform.

mod ast;
mod body;
mod diagnostic;
mod format;
mod inspect;
mod json;
mod limits;
mod native;
mod outline;
mod schema;
mod source;
#[cfg(test)]
mod tests;
mod text;

pub use ast::*;
pub use body::{Attribute, Block, Body, Content, Label};
pub use diagnostic::{Diagnostic, DiagnosticData, Diagnostics, Severity};
pub use format::format;
pub use json::parse_json_file;
pub use limits::{MAX_DEPTH, STACK_SIZE};
pub use native::{parse_expression, parse_file, parse_template, parse_traversal};
pub use outline::enclosing_block;
pub use schema::BodySchema;
pub use source::{FileId, Position, Sources, Span};
pub use text::{did_you_mean, graphemes, is_identifier, quote, suggest};
