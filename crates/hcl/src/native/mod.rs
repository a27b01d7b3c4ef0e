//! The native syntax: a lexer and a recursive-descent parser.
//!
//! After a mistake the parser skips to the end of the construct and goes on. Which later mistakes it
//! still reports follows HCL, because editors and CI compare the lines of errors.

mod collection;
mod escape;
mod expression;
pub(crate) mod lexer;
mod parser;
mod stray;
mod structure;
mod template;
pub(crate) mod token;
mod traversal;

use crate::{Body, Diagnostics, Expr, FileId, Span, Traversal};
use lexer::Start;
use parser::Parser;

/// Parses a `.tf` or `.tfvars` file. On errors the body holds what could be recovered.
pub fn parse_file(text: &str, file: FileId) -> (Body, Diagnostics) {
    Parser::run(text, &Origin::whole(file), Start::Code, Parser::file)
}

/// Parses one expression, which may run over several lines.
pub fn parse_expression(text: &str, file: FileId) -> (Expr, Diagnostics) {
    Origin::whole(file).parse_expression(text)
}

/// Parses text with `${` and `%{` sequences and no quotes around it, such as a template file.
pub fn parse_template(text: &str, file: FileId) -> (Expr, Diagnostics) {
    Origin::whole(file).parse_template(text)
}

/// Parses an address such as `a.b["c"][0]`. On errors the traversal means nothing.
pub fn parse_traversal(text: &str, file: FileId) -> (Traversal, Diagnostics) {
    let (traversal, diagnostics) = Origin::whole(file).parse_traversal(text);
    (traversal.unwrap_or_else(|| Traversal::bare("".into(), Span::new(file, 0, 0))), diagnostics)
}

/// Where a text sits in its file. A JSON string starts part-way in, and is shorter once decoded.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Origin {
    pub file: FileId,
    pub start: u32,
    /// An offset in the text and the same place in the file, after each escape.
    pub anchors: Vec<(u32, u32)>,
    /// The levels of the tree that are above the text.
    pub depth: usize,
}

impl Origin {
    fn whole(file: FileId) -> Origin {
        Origin { file, start: 0, anchors: Vec::new(), depth: 0 }
    }

    pub fn span(&self, start: u32, end: u32) -> Span {
        let locate = |offset: u32| {
            let passed = self.anchors.partition_point(|&(in_text, _)| in_text <= offset);
            let (in_text, in_file) = self.anchors[..passed].last().map_or((0, self.start), |a| *a);
            in_file + (offset - in_text)
        };
        Span::new(self.file, locate(start), locate(end))
    }

    pub fn parse_expression(&self, text: &str) -> (Expr, Diagnostics) {
        Parser::run(text, self, Start::Code, Parser::lone_expression)
    }

    pub fn parse_template(&self, text: &str) -> (Expr, Diagnostics) {
        Parser::run(text, self, Start::Template, Parser::bare_template)
    }

    pub fn parse_traversal(&self, text: &str) -> (Option<Traversal>, Diagnostics) {
        let (traversal, diagnostics) = Parser::run(text, self, Start::Code, Parser::lone_traversal);
        (traversal.filter(|_| diagnostics.is_empty()), diagnostics)
    }
}
