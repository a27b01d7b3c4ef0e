//! Operators, literals and calls.

use std::sync::Arc;

use super::parser::{Newlines, Parser};
use super::token::{Bracket, Kind, Token};
use crate::text::is_number;
use crate::{BinaryOp, Call, Diagnostic, Expr, ExprKind, Span, Traversal, UnaryOp};

fn precedence(op: BinaryOp) -> u8 {
    use BinaryOp::*;
    match op {
        Or => 1,
        And => 2,
        Equal | NotEqual => 3,
        Less | LessOrEqual | Greater | GreaterOrEqual => 4,
        Add | Subtract => 5,
        Multiply | Divide | Modulo => 6,
    }
}

impl Parser<'_> {
    pub(super) fn lone_expression(&mut self) -> Expr {
        self.with(Newlines::Ignored, |p| {
            let expr = p.expression();
            p.expect(
                Kind::End,
                "Extra characters after expression",
                "nothing after the expression",
            );
            expr
        })
    }

    pub(super) fn expression(&mut self) -> Expr {
        let start = self.span(self.peek());
        self.nested(Self::conditional).unwrap_or_else(|| self.node(ExprKind::Invalid, start))
    }

    /// An expression inside a construct that cannot go on without it.
    pub(super) fn part(&mut self) -> Option<Expr> {
        self.checked(Self::expression)
    }

    fn conditional(&mut self) -> Option<Expr> {
        let condition = self.operators(0)?;
        if self.eat(Kind::Question).is_none() {
            return Some(condition);
        }
        self.deepen();
        let start = condition.span;
        let then = self.part()?;
        if self.eat(Kind::Colon).is_none() {
            let wanted = "a colon and the result for a false condition (in parentheses, a \
                conditional may take several lines)";
            let error = self.expected("Missing false expression in conditional", wanted);
            self.report(error.within(start.to(self.span(self.peek()))));
            return None;
        }
        let otherwise = self.part()?;
        Some(self.node(ExprKind::Conditional { condition, then, otherwise }, start))
    }

    /// Operands joined by operators that bind tighter than `floor`.
    fn operators(&mut self, floor: u8) -> Option<Expr> {
        let mut left = self.checked(Self::operand)?;
        while let Kind::Operator(op) = self.peek().kind
            && precedence(op) > floor
        {
            self.bump();
            self.deepen();
            let right = self.nested(|p| p.operators(precedence(op)))?;
            let start = left.span;
            left = self.node(ExprKind::Binary { op, left, right }, start);
        }
        Some(left)
    }

    fn operand(&mut self) -> Expr {
        let first = self.peek();
        let start = self.span(first);
        let Some(term) = self.term(first) else {
            self.report_first(match first.kind {
                Kind::End => self.expected("Missing expression", "an expression"),
                _ => self.expected("Invalid expression", "the start of an expression"),
            });
            self.recovering = true;
            return self.suffixes(ExprKind::Invalid, start);
        };
        self.suffixes(term, self.since(start))
    }

    /// `None`, with nothing taken, when no expression starts with `first`.
    fn term(&mut self, first: Token) -> Option<ExprKind> {
        let parse: fn(&mut Self, Token) -> Option<ExprKind> = match first.kind {
            Kind::Name => Self::name,
            Kind::Number => |p, token| p.number(token).map(ExprKind::Number),
            Kind::MINUS => |p, _| Some(p.unary(UnaryOp::Negate)),
            Kind::Bang => |p, _| Some(p.unary(UnaryOp::Not)),
            Kind::Open(Bracket::Paren) => |p, open| p.with(Newlines::Ignored, |p| p.parens(open)),
            Kind::Open(Bracket::Square) => Self::tuple,
            Kind::Open(Bracket::Brace) => Self::object,
            Kind::Open(Bracket::Quote | Bracket::Heredoc) => Self::string,
            _ => return None,
        };
        self.bump();
        Some(parse(self, first).unwrap_or(ExprKind::Invalid))
    }

    fn unary(&mut self, op: UnaryOp) -> ExprKind {
        ExprKind::Unary { op, operand: self.nested(Self::operand) }
    }

    pub(super) fn number(&mut self, token: Token) -> Option<Arc<str>> {
        if is_number(self.text(token)) {
            return Some(self.text(token).into());
        }
        let detail = "A number has at most one decimal point, and an exponent of ordinary size. \
            A version or an IP address needs double quotes.";
        self.report(Diagnostic::error("Invalid number literal", detail).at(self.span(token)));
        None
    }

    fn parens(&mut self, open: Token) -> Option<ExprKind> {
        let errors = self.error_count();
        let inner = self.expression();
        if self.error_count() > errors {
            self.skip_past(Bracket::Paren);
            return None;
        }
        if !self.at(Kind::Close(Bracket::Paren)) {
            let error = self.expected("Unbalanced parentheses", "a closing parenthesis");
            self.report(error.within(self.span(open).to(self.span(self.peek()))));
            self.recovering = true;
        }
        self.bump();
        Some(ExprKind::Parens(inner))
    }

    fn name(&mut self, token: Token) -> Option<ExprKind> {
        if matches!(self.peek().kind, Kind::Open(Bracket::Paren) | Kind::DoubleColon) {
            return self.call(token);
        }
        Some(match self.text(token) {
            "null" => ExprKind::Null,
            "true" => ExprKind::Bool(true),
            "false" => ExprKind::Bool(false),
            root => ExprKind::Traversal(Traversal::bare(root.into(), self.span(token))),
        })
    }

    fn call(&mut self, first: Token) -> Option<ExprKind> {
        let name = self.function_name(first)?;
        let name_span = self.since(self.span(first));
        let open = self.bump();
        let open_paren = self.span(open);
        self.enclosed(Bracket::Paren, Newlines::Ignored, |p| {
            let (args, expand_final) = p.arguments(name_span.to(open_paren))?;
            let close = p.bump();
            let close_paren = p.span(close);
            let call = Call { name, name_span, args, expand_final, open_paren, close_paren };
            Some(ExprKind::Call(Box::new(call)))
        })
    }

    /// Leaves the cursor at the opening parenthesis, or on failure past the whole call.
    fn function_name(&mut self, first: Token) -> Option<Arc<str>> {
        let mut name = self.text(first).to_owned();
        let error = loop {
            if self.at(Kind::Open(Bracket::Paren)) {
                return Some(name.into());
            }
            if self.eat(Kind::DoubleColon).is_none() {
                break self.expected("Missing open parenthesis", "( after a function's name");
            }
            let Some(next) = self.eat(Kind::Name) else {
                break self
                    .expected("Missing function name", "the rest of a function's name after ::");
            };
            name.extend(["::", self.text(next)]);
        };
        self.report(error);
        self.bump();
        while !matches!(self.bump().kind, Kind::Open(Bracket::Paren) | Kind::End) {}
        self.skip_past(Bracket::Paren);
        None
    }

    /// The arguments, and whether the last is expanded. Leaves the cursor at the closing parenthesis.
    fn arguments(&mut self, opening: Span) -> Option<(Vec<Expr>, bool)> {
        const CLOSE: Kind = Kind::Close(Bracket::Paren);
        let mut args = Vec::new();
        while !self.at(CLOSE) {
            args.push(self.part()?);
            if let Some(ellipsis) = self.eat(Kind::Ellipsis) {
                if self.at(CLOSE) {
                    return Some((args, true));
                }
                let wanted = ") after ..., since only the last argument can be expanded";
                let error = self.expected("Missing closing parenthesis", wanted);
                self.report_first(error.at(self.span(ellipsis)));
                return None;
            }
            if !self.at(CLOSE) && self.eat(Kind::Comma).is_none() {
                self.report(match self.peek().kind {
                    Kind::End => self.unclosed("Unterminated function call", opening, ")"),
                    _ => self
                        .expected("Missing argument separator", "a comma or ) after an argument")
                        .within(opening.to(self.span(self.peek()))),
                });
                self.bump();
                return None;
            }
        }
        Some((args, false))
    }
}
