//! Literal text and its escapes.

use std::borrow::Cow;
use std::sync::Arc;

use super::parser::Parser;
use super::token::{Bracket, Kind, Token};
use crate::Diagnostic;

impl<'a> Parser<'a> {
    /// A quoted string that may hold no sequence, such as a label. The cursor is at its quote.
    pub(super) fn plain_string(&mut self) -> Arc<str> {
        const INVALID: &str = "Invalid string literal";
        const WANTED: &str = "a closing quote";
        self.bump();
        let mut string = String::new();
        loop {
            let token = self.peek();
            match token.kind {
                Kind::Close(Bracket::Quote) => {
                    self.bump();
                    return string.into();
                }
                Kind::QuotedText => {
                    self.bump();
                    string += &self.literal(token);
                }
                Kind::Open(Bracket::Sequence) => {
                    let sign = &self.text(token)[..1];
                    let detail = format!(
                        "This string is not a template, so it cannot hold {sign}{{ }}. \
                         For those very characters, write {sign}{sign}{{."
                    );
                    self.report(Diagnostic::error(INVALID, detail).at(self.span(token)));
                    string.extend([sign, "{ ... }"]);
                    self.bump();
                    self.skip_past(Bracket::Sequence);
                }
                Kind::End => {
                    self.report(self.expected("Unterminated string literal", WANTED));
                    return string.into();
                }
                _ => {
                    self.report(self.expected(INVALID, WANTED));
                    self.skip_past(Bracket::Quote);
                    return string.into();
                }
            }
        }
    }

    /// The text that a [`Kind::QuotedText`] or [`Kind::RawText`] stands for.
    pub(super) fn literal(&mut self, token: Token) -> Cow<'a, str> {
        let is_special = |c| c == '$' || c == '%' || (c == '\\' && token.kind == Kind::QuotedText);
        let mut rest = self.text(token);
        if !rest.contains(is_special) {
            return Cow::Borrowed(rest);
        }
        let mut decoded = String::with_capacity(rest.len());
        while let Some(plain) = rest.find(is_special) {
            decoded += &rest[..plain];
            rest = &rest[plain..];
            let length = if rest.starts_with('\\') {
                let (length, escaped) = backslash_escape(rest);
                match escaped {
                    Ok(c) => decoded.push(c),
                    Err(detail) => {
                        let start = token.end - rest.len() as u32;
                        let span = self.span(Token { start, end: start + length as u32, ..token });
                        self.report(Diagnostic::error("Invalid escape sequence", detail).at(span));
                        decoded += &rest[1..length];
                    }
                }
                length
            } else {
                decoded += &rest[..1];
                if rest.starts_with("$${") || rest.starts_with("%%{") { 2 } else { 1 }
            };
            rest = &rest[length..];
        }
        Cow::Owned(decoded + rest)
    }
}

/// The length of the escape that starts `text`, and its character or what is wrong with it.
fn backslash_escape(text: &str) -> (usize, Result<char, &'static str>) {
    let digits = match text[1..].chars().next() {
        Some('n') => return (2, Ok('\n')),
        Some('r') => return (2, Ok('\r')),
        Some('t') => return (2, Ok('\t')),
        Some(c @ ('"' | '\\')) => return (2, Ok(c)),
        Some('u') => 4,
        Some('U') => 8,
        Some('$' | '%') => {
            return (2, Err("To write ${ or %{ as plain text, double the sign: $${ or %%{."));
        }
        _ => {
            let detail = r#"The escapes are \n, \r, \t, \", \\, \uNNNN and \UNNNNNNNN. For a backslash in a pattern or a path, write two."#;
            return (text.ceil_char_boundary(2), Err(detail));
        }
    };
    let found = text[2..].bytes().take(digits).take_while(u8::is_ascii_hexdigit).count();
    let escaped = match u32::from_str_radix(&text[2..2 + found], 16) {
        Ok(code) if found == digits => char::from_u32(code).ok_or(
            r"No character has this number. Write one beyond U+FFFF as \UNNNNNNNN, not as a surrogate pair.",
        ),
        _ => Err(r"\u takes four hexadecimal digits, and \U takes eight. For a backslash in a path, write two."),
    };
    (2 + found, escaped)
}
