//! JSON tokens to expressions. A broken array or object becomes [`ExprKind::Invalid`], and the one
//! around it goes on.

use super::lexer::{Kind, Token, token_at};
use super::string;
use crate::limits::{MAX_DEPTH, check_size, too_deep};
use crate::text::{explain_stray, is_number};
use crate::{
    Diagnostic, Diagnostics, Expr, ExprKind, FileId, ObjectItem, ObjectKey, Span, did_you_mean,
};

/// The spelling that HCL reports.
const MISSING_COMMA: &str = "Missing attribute seperator comma";

struct Parser<'a> {
    text: &'a str,
    next: Token,
    last: Span,
    depth: usize,
    diagnostics: Diagnostics,
    gave_up: bool,
}

pub(crate) fn parse_value(text: &str, file: FileId) -> (Expr, Diagnostics) {
    let start = Span::new(file, 0, 0);
    if let Err(error) = check_size(text, file) {
        return (Expr::new(ExprKind::Invalid, start), error.into());
    }
    let next = token_at(text, file, 0);
    let mut parser = Parser {
        text,
        next,
        last: start,
        depth: 0,
        diagnostics: Diagnostics::new(),
        gave_up: false,
    };
    let value = parser.value();
    if parser.diagnostics.is_empty() && parser.next.kind != Kind::End {
        parser.report(
            parser.expected("Extraneous data after value", "nothing after the outermost value"),
        );
    }
    (value, parser.diagnostics)
}

impl<'a> Parser<'a> {
    fn bump(&mut self) -> &'a str {
        self.last = self.next.span;
        self.next = match self.next.kind {
            Kind::Stray | Kind::End => {
                Token { kind: Kind::End, span: Span { start: self.last.end, ..self.last } }
            }
            _ => token_at(self.text, self.last.file, self.last.end),
        };
        &self.text[self.last.range()]
    }

    fn at(&self, symbol: u8) -> bool {
        self.next.kind == Kind::Symbol(symbol)
    }

    fn eat(&mut self, symbol: u8) -> bool {
        self.at(symbol).then(|| self.bump()).is_some()
    }

    fn report(&mut self, error: Diagnostic) {
        if !self.gave_up {
            self.diagnostics.push(error);
        }
    }

    fn expected(&self, summary: &str, wanted: &str) -> Diagnostic {
        let cause = match (self.next.kind, self.text[self.next.span.range()].chars().next()) {
            (Kind::Stray, Some('/' | '#')) => {
                " JSON has no comments; use a property named \"//\".".into()
            }
            (Kind::Stray, Some(c)) => format!(" {}", explain_stray(c)),
            _ => String::new(),
        };
        Diagnostic::error(summary, format!("Expected {wanted}.{cause}")).at(self.next.span)
    }

    /// Skips past the first `close` that ends the current value, or one directly inside it.
    fn skip(&mut self, open: u8, close: u8) {
        let mut depth = 0_usize;
        while self.next.kind != Kind::End {
            depth += usize::from(self.at(open));
            let closes = self.at(close);
            self.bump();
            if closes && depth <= 1 {
                return;
            }
            depth -= usize::from(closes);
        }
    }

    fn value(&mut self) -> Expr {
        let start = self.next.span;
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            self.report(too_deep(start));
            self.gave_up = true;
            self.next.kind = Kind::End;
        }
        let parsed = match self.next.kind {
            Kind::Symbol(b'{') => self.object(),
            Kind::Symbol(b'[') => self.array(),
            _ => self.scalar(),
        };
        self.depth -= 1;
        match parsed {
            Ok(kind) => Expr::new(kind, start.to(self.last)),
            Err(error) => {
                self.report(error);
                Expr::new(ExprKind::Invalid, start)
            }
        }
    }

    fn scalar(&mut self) -> Result<ExprKind, Diagnostic> {
        let span = self.next.span;
        let summary = match self.next.kind {
            Kind::String => return string::parse(self.bump(), span, self.depth),
            Kind::Number => return number(self.bump()).map_err(|error| error.at(span)),
            Kind::Word => return word(self.bump()).map_err(|error| error.at(span)),
            Kind::Symbol(b'}') => "Missing JSON value",
            Kind::Symbol(b']') => "Missing array element value",
            Kind::End => "Missing value",
            Kind::Symbol(_) | Kind::Stray => "Invalid start of value",
        };
        Err(self.expected(summary, "a JSON value"))
    }

    fn object(&mut self) -> Result<ExprKind, Diagnostic> {
        let open = self.next.span;
        self.bump();
        let mut items = Vec::new();
        while !self.eat(b'}') {
            let key = self.key()?;
            items.push(ObjectItem { key, value: self.value() });
            self.separator(open, b'{', b'}')?;
        }
        Ok(ExprKind::Object(items))
    }

    /// A property's name and the colon after it.
    fn key(&mut self) -> Result<ObjectKey, Diagnostic> {
        let key = self.value();
        if !matches!(key.kind, ExprKind::JsonString(_)) {
            let detail = "A property's name must be a string in double quotes.";
            return Err(Diagnostic::error("Invalid object property name", detail).at(key.span));
        }
        if self.eat(b':') {
            return Ok(ObjectKey::Expr(key));
        }
        let summary = if self.at(b'}') || self.at(b',') {
            "Missing object value"
        } else {
            "Missing property value colon"
        };
        let error = self.expected(summary, "a colon and a value after a property's name");
        self.skip(b'{', b'}');
        Err(error)
    }

    fn array(&mut self) -> Result<ExprKind, Diagnostic> {
        let open = self.next.span;
        self.bump();
        let mut items = Vec::new();
        while !self.eat(b']') {
            items.push(self.value());
            self.separator(open, b'[', b']')?;
        }
        Ok(ExprKind::Tuple(items))
    }

    /// Takes the comma after an item, or stops at `close`.
    fn separator(&mut self, opener: Span, open: u8, close: u8) -> Result<(), Diagnostic> {
        let in_object = open == b'{';
        match (self.eat(b','), self.at(close)) {
            (true, true) => {
                let summary =
                    if in_object { "Trailing comma in object" } else { "Trailing comma in array" };
                return Err(Diagnostic::error(
                    summary,
                    "JSON allows no comma after the last item.",
                )
                .at(self.last));
            }
            (true, false) | (false, true) => return Ok(()),
            (false, false) => {}
        }
        let wanted = format!("a comma or {} after a value", char::from(close));
        let summary = match self.next.kind {
            Kind::End => return Err(self.expected("Unclosed object", &wanted).at(opener)),
            Kind::Symbol(b']') => "Mismatched braces",
            Kind::Symbol(b'}') => "Mismatched brackets",
            Kind::Symbol(b':') if !in_object => "Invalid array value",
            _ => MISSING_COMMA,
        };
        let error = self.expected(summary, &wanted);
        let mistake = self.next.span;
        if !self.eat(b']') {
            self.skip(open, close);
        }
        // HCL names the place where it resumes, so the mistake itself is shown as context.
        Err(error.at(self.next.span).within(mistake.to(self.next.span)))
    }
}

fn number(text: &str) -> Result<ExprKind, Diagnostic> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let digit_follows = |rest: &str| rest.starts_with(|c: char| c.is_ascii_digit());
    let leading_zero = unsigned.strip_prefix('0').is_some_and(digit_follows);
    let bare_point = unsigned.split_once('.').is_some_and(|(_, rest)| !digit_follows(rest));
    if is_number(unsigned) && !leading_zero && !bare_point {
        return Ok(ExprKind::Number(text.into()));
    }
    let detail = "A JSON number looks like -12.5e3: no plus sign or extra zero in front, and digits on both sides of the point.";
    Err(Diagnostic::error("Invalid JSON number", detail))
}

fn word(text: &str) -> Result<ExprKind, Diagnostic> {
    match text {
        "null" => Ok(ExprKind::Null),
        "true" => Ok(ExprKind::Bool(true)),
        "false" => Ok(ExprKind::Bool(false)),
        _ => {
            let hint = did_you_mean(text, ["null", "true", "false"]);
            let detail = format!("Only null, true and false go without double quotes.{hint}");
            Err(Diagnostic::error("Invalid JSON keyword", detail))
        }
    }
}
