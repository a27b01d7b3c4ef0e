//! Bodies, arguments and blocks.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::parser::Parser;
use super::token::{Bracket, Kind, Token};
use crate::{Attribute, BinaryOp, Block, Body, Diagnostic, Label, Span};

const ITEM_REQUIRED: &str = "Argument or block definition required";

fn follows_block_type(kind: Kind) -> bool {
    matches!(kind, Kind::Name | Kind::Open(Bracket::Quote | Bracket::Brace))
}

impl Parser<'_> {
    pub(super) fn file(&mut self) -> Body {
        let file = self.span(self.peek()).file;
        self.items(Span::new(file, 0, 0), Kind::End)
    }

    /// The lines of a body, up to and including `closer`.
    fn items(&mut self, opener: Span, closer: Kind) -> Body {
        let (mut attributes, mut blocks) = (Vec::new(), Vec::new());
        let mut defined = HashMap::new();
        loop {
            self.eat_newlines();
            if self.eat(closer).is_some() {
                break;
            }
            let Some(name) = self.eat(Kind::Name) else {
                self.abandon_body(opener, closer);
                break;
            };
            if self.eat(Kind::Equals).is_some() {
                let attribute = self.attribute(name, true);
                match defined.entry(self.text(name)) {
                    Entry::Occupied(first) => self.report_redefinition(*first.get(), name),
                    Entry::Vacant(entry) => {
                        entry.insert(name);
                        attributes.push(attribute);
                    }
                }
            } else if follows_block_type(self.peek().kind) {
                blocks.push(self.nested(|p| p.block(name)));
            } else {
                self.abandon_item(name);
            }
        }
        Body::native(attributes, blocks, opener)
    }

    fn report_redefinition(&mut self, first: Token, again: Token) {
        let (name, line) = (self.text(first), self.line(first));
        let detail =
            format!("The argument {name:?} was already set on line {line}. Keep one of the two.");
        self.report(Diagnostic::error("Attribute redefined", detail).at(self.span(again)));
    }

    fn abandon_body(&mut self, opener: Span, closer: Kind) {
        self.report_first(match self.peek().kind {
            Kind::End => self.unclosed("Unclosed configuration block", opener, "}"),
            Kind::Open(Bracket::Quote) => {
                self.expected("Invalid argument name", "an argument's name, without quotes")
            }
            // A slash is more likely the start of a comment that is never closed.
            Kind::Operator(_) | Kind::Question | Kind::Colon | Kind::Dot
                if !self.at(Kind::Operator(BinaryOp::Divide)) =>
            {
                let mut error = self.expected(ITEM_REQUIRED, "an argument or a block");
                error.detail += " To continue an expression on a new line, put it in parentheses.";
                error
            }
            _ => self.expected(ITEM_REQUIRED, "an argument or a block"),
        });
        self.bump();
        match closer {
            Kind::Close(bracket) => self.skip_past(bracket),
            _ => while self.bump().kind != Kind::End {},
        }
    }

    fn abandon_item(&mut self, name: Token) {
        let wanted = "= and a value after an argument's name, or { after a block's type";
        self.report(self.expected(ITEM_REQUIRED, wanted).at(self.span(name)));
        self.skip_line();
    }

    /// The value after `name =`, and with `own_line` the line break after it.
    fn attribute(&mut self, name: Token, own_line: bool) -> Attribute {
        let name_span = self.span(name);
        let errors = self.error_count();
        let expr = self.expression();
        let span = self.since(name_span);
        if self.recovering && self.error_count() > errors {
            self.skip_line();
        } else if own_line && self.at(Kind::Comma) {
            self.end_line("Unexpected comma after argument", name_span);
        } else if own_line {
            self.end_line("Missing newline after argument", name_span);
        }
        Attribute { name: self.text(name).into(), name_span, expr, span }
    }

    fn end_line(&mut self, summary: &str, item: Span) {
        if self.eat(Kind::Newline).is_none() && !self.at(Kind::End) {
            let error = self.expected(summary, "a new line, which ends each argument and block");
            self.report_first(error.within(item.to(self.span(self.peek()))));
            self.skip_line();
        }
    }

    fn block(&mut self, kind: Token) -> Block {
        let kind_span = self.span(kind);
        let labels = self.labels();
        let header = self.since(kind_span);
        let (body, span) = match self.eat(Kind::Open(Bracket::Brace)) {
            Some(brace) => {
                let brace = self.span(brace);
                let body = match self.peek().kind {
                    Kind::Newline | Kind::End | Kind::Close(Bracket::Brace) => {
                        self.items(brace, Kind::Close(Bracket::Brace))
                    }
                    _ => self.single_line_body(brace),
                };
                let span = self.since(kind_span);
                self.end_line("Missing newline after block definition", kind_span);
                (body, span)
            }
            None => {
                self.abandon_header(header);
                (Body::empty(kind_span.at_start()), kind_span)
            }
        };
        Block { kind: self.text(kind).into(), kind_span, labels, body, header, span }
    }

    fn labels(&mut self) -> Vec<Label> {
        let mut labels = Vec::new();
        loop {
            let token = self.peek();
            let text = match token.kind {
                Kind::Name => {
                    self.bump();
                    self.text(token).into()
                }
                Kind::Open(Bracket::Quote) => self.plain_string(),
                _ => return labels,
            };
            labels.push(Label { text, span: self.since(self.span(token)) });
        }
    }

    fn abandon_header(&mut self, header: Span) {
        let expected = |wanted| {
            let error = self.expected("Invalid block definition", wanted);
            error.within(header.to(self.span(self.peek())))
        };
        match self.peek().kind {
            Kind::Equals => {
                self.report(expected("the { that opens a block, which takes no equals sign"))
            }
            Kind::Newline => {
                self.report(expected("the { that opens a block, on the same line as its type"))
            }
            _ => self
                .report_first(expected("a label in double quotes, or the { that opens the block")),
        }
        self.skip_line();
    }

    /// The rest of `block { name = value }`.
    fn single_line_body(&mut self, brace: Span) -> Body {
        let attribute = self.single_line_attribute();
        if self.eat(Kind::Close(Bracket::Brace)).is_none() {
            let error = self.expected(
                "Invalid single-argument block definition",
                "}, since a block that starts on the line of its { holds one argument and ends there",
            );
            match self.peek().kind {
                Kind::Comma | Kind::Newline => self.report(error),
                Kind::End => {
                    self.report_first(self.unclosed("Unclosed configuration block", brace, "}"))
                }
                _ => self.report_first(error),
            }
            self.skip_past(Bracket::Brace);
        }
        Body::native(Vec::from_iter(attribute), Vec::new(), brace)
    }

    fn single_line_attribute(&mut self) -> Option<Attribute> {
        let Some(name) = self.eat(Kind::Name) else {
            self.report(self.expected(ITEM_REQUIRED, "an argument's name"));
            self.bump();
            self.skip_line();
            return None;
        };
        if self.eat(Kind::Equals).is_some() {
            return Some(self.attribute(name, false));
        }
        if follows_block_type(self.peek().kind) {
            let detail = "A block on one line can hold one argument and no block. Add the missing \
                equals sign, or put the inner block on a line of its own.";
            let subject = self.span(name).to(self.span(self.peek()));
            self.report(Diagnostic::error("Argument definition required", detail).at(subject));
            self.skip_line();
        } else {
            self.abandon_item(name);
        }
        None
    }
}
