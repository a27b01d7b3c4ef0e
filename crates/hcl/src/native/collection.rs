//! Tuples, objects and `for` expressions. Each parser here starts just after the opening bracket.

use std::sync::Arc;

use super::parser::{Newlines, Parser};
use super::token::{Bracket, Kind, Token};
use crate::{Diagnostic, Expr, ExprKind, For, ObjectItem, ObjectKey, Span};

const INVALID_FOR: &str = "Invalid 'for' expression";

impl Parser<'_> {
    pub(super) fn tuple(&mut self, open: Token) -> Option<ExprKind> {
        const CLOSE: Kind = Kind::Close(Bracket::Square);
        if self.eat_for() {
            return self.for_expression(Bracket::Square, open);
        }
        self.enclosed(Bracket::Square, Newlines::Ignored, |p| {
            let mut items = Vec::new();
            while p.eat(CLOSE).is_none() {
                items.push(p.part()?);
                if !p.at(CLOSE) && p.eat(Kind::Comma).is_none() {
                    p.report_in(open, "Missing item separator", "a comma or ] after an item");
                    return None;
                }
            }
            Some(ExprKind::Tuple(items))
        })
    }

    pub(super) fn object(&mut self, open: Token) -> Option<ExprKind> {
        if self.eat_for() {
            return self.for_expression(Bracket::Brace, open);
        }
        self.enclosed(Bracket::Brace, Newlines::Significant, |p| {
            let mut items = Vec::new();
            loop {
                p.eat_newlines();
                if p.eat(Kind::Close(Bracket::Brace)).is_some() {
                    return Some(ExprKind::Object(items));
                }
                items.push(p.object_item(open)?);
            }
        })
    }

    fn object_item(&mut self, open: Token) -> Option<ObjectItem> {
        let key = object_key(self.part()?);
        if self.eat(Kind::Equals).or_else(|| self.eat(Kind::Colon)).is_none() {
            let summary = match self.peek().kind {
                Kind::Newline | Kind::Comma => "Missing attribute value",
                _ => "Missing key/value separator",
            };
            let wanted =
                "= and a value after the key (a key with spaces or punctuation needs quotes)";
            self.report_in(open, summary, wanted);
            return None;
        }
        let value = self.part()?;
        if !self.at(Kind::Close(Bracket::Brace))
            && self.eat(Kind::Comma).or_else(|| self.eat(Kind::Newline)).is_none()
        {
            self.report_in(
                open,
                "Missing attribute separator",
                "a comma, a new line or } after a value",
            );
            return None;
        }
        Some(ObjectItem { key, value })
    }

    /// Reports the next token as out of place in a tuple or object, or else that this never ends.
    fn report_in(&mut self, open: Token, summary: &str, wanted: &str) {
        let opener = self.span(open);
        self.report_first(match (self.peek().kind, open.kind) {
            (Kind::End, Kind::Open(Bracket::Square)) => {
                self.unclosed("Unterminated tuple constructor expression", opener, "]")
            }
            (Kind::End, _) => {
                self.unclosed("Unterminated object constructor expression", opener, "}")
            }
            _ => self.expected(summary, wanted).within(opener.to(self.span(self.peek()))),
        });
    }

    fn eat_for(&mut self) -> bool {
        self.with(Newlines::Ignored, |p| p.eat_keyword("for").is_some())
    }

    /// `value in` or `key, value in`.
    pub(super) fn for_variables(&mut self, summary: &str) -> Option<(Option<Arc<str>>, Arc<str>)> {
        let mut key = None;
        let mut value = self.expect(Kind::Name, summary, "a variable's name after \"for\"")?;
        if self.eat(Kind::Comma).is_some() {
            key = Some(self.text(value).into());
            value = self.expect(Kind::Name, summary, "a second variable's name after the comma")?;
        }
        if self.eat_keyword("in").is_none() {
            self.report_first(self.expected(summary, "\"in\" after the one or two variables"));
            return None;
        }
        Some((key, self.text(value).into()))
    }

    fn for_expression(&mut self, bracket: Bracket, open: Token) -> Option<ExprKind> {
        let (parsed, ellipsis) =
            self.enclosed(bracket, Newlines::Ignored, |p| p.for_clauses(bracket))?;
        let errors = self.error_count();
        let whole = self.since(self.span(open));
        let mut refuse = |subject: Span, detail: &str| {
            self.report(Diagnostic::error(INVALID_FOR, detail).at(subject).within(whole));
        };
        if bracket == Bracket::Square {
            if let Some(key) = &parsed.key {
                refuse(
                    key.span,
                    "Square brackets build a tuple, which has no keys. For an object, use braces.",
                );
            }
            if let Some(ellipsis) = ellipsis {
                refuse(ellipsis, "Only an object's values can be grouped with an ellipsis (...).");
            }
        } else if parsed.key.is_none() {
            refuse(
                parsed.value.span,
                "Braces build an object, which needs KEY => VALUE. For a tuple, use square brackets.",
            );
        }
        (self.error_count() == errors).then_some(ExprKind::For(parsed))
    }

    /// Everything after `for`, and where the grouping ellipsis is.
    fn for_clauses(&mut self, bracket: Bracket) -> Option<(Box<For>, Option<Span>)> {
        let (key_var, value_var) = self.for_variables(INVALID_FOR)?;
        let collection = self.part()?;
        self.expect(Kind::Colon, INVALID_FOR, "a colon after the collection")?;
        let (key, value) = self.checked(|p| {
            let first = p.expression();
            match p.eat(Kind::Arrow) {
                Some(_) => (Some(first), p.expression()),
                None => (None, first),
            }
        })?;
        let ellipsis = self.eat(Kind::Ellipsis).map(|token| self.span(token));
        let condition = match self.eat_keyword("if") {
            Some(_) => Some(self.part()?),
            None => None,
        };
        // A wrong shape is worth reporting even when the end is wrong too.
        if self
            .expect(Kind::Close(bracket), INVALID_FOR, "the end of the 'for' expression")
            .is_none()
        {
            self.skip_past(bracket);
        }
        let group = ellipsis.is_some();
        Some((
            Box::new(For { key_var, value_var, collection, key, value, group, condition }),
            ellipsis,
        ))
    }
}

fn object_key(expr: Expr) -> ObjectKey {
    match expr.as_keyword() {
        Some(name) => ObjectKey::Name { name, span: expr.span },
        None => ObjectKey::Expr(expr),
    }
}
