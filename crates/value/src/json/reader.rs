//! JSON's grammar, read on demand. serde_json would round numbers to 64 bits, and refuses the
//! unpaired surrogates that Go reads as U+FFFD.

use std::borrow::Cow;

use crate::ConvertError;
use crate::wire::{self, Outcome};

pub(super) const ESCAPES: [(char, char); 8] = [
    ('"', '"'),
    ('\\', '\\'),
    ('n', '\n'),
    ('r', '\r'),
    ('t', '\t'),
    ('b', '\x08'),
    ('f', '\x0c'),
    ('/', '/'),
];

/// A whole scalar, or the opening bracket of an array or object.
pub(super) enum Token<'a> {
    Null,
    Bool(bool),
    Number(&'a str),
    String(Cow<'a, str>),
    Array,
    Object,
}

#[derive(Clone)]
pub(super) struct Reader<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Self {
        Reader { text, at: 0, depth: 0 }
    }

    pub fn token(&mut self) -> Outcome<Token<'a>> {
        self.skip_space();
        Ok(match self.peek() {
            Some(b'"') => Token::String(self.string()?),
            Some(b'-' | b'0'..=b'9') => Token::Number(self.number()?),
            _ if self.eat("null") => Token::Null,
            _ if self.eat("[") => Token::Array,
            _ if self.eat("{") => Token::Object,
            _ if self.eat("true") => Token::Bool(true),
            _ if self.eat("false") => Token::Bool(false),
            _ => return Err(self.expected("a value")),
        })
    }

    /// After `Token::Array`: calls `read` to consume each element.
    pub fn elements(&mut self, read: impl FnMut(&mut Self) -> Outcome<()>) -> Outcome<()> {
        self.items("]", read)
    }

    /// After `Token::Object`: calls `read` with each key, to consume its value.
    pub fn members(&mut self, mut read: impl FnMut(&mut Self, &str) -> Outcome<()>) -> Outcome<()> {
        self.items("}", |reader| {
            reader.skip_space();
            let key = reader.string()?;
            if !reader.punctuation(":") {
                return Err(reader.expected("a colon"));
            }
            read(reader, &key)
        })
    }

    /// Passes over one value and returns its text.
    pub fn skip(&mut self) -> Outcome<&'a str> {
        let start = self.at;
        match self.token()? {
            Token::Array => self.elements(|reader| reader.skip().map(drop))?,
            Token::Object => self.members(|reader, _| reader.skip().map(drop))?,
            _ => {}
        }
        Ok(&self.text[start..self.at])
    }

    pub fn end(&mut self) -> Outcome<()> {
        self.skip_space();
        self.peek().map_or(Ok(()), |_| Err(self.expected("nothing more")))
    }

    fn items(
        &mut self,
        close: &str,
        mut read: impl FnMut(&mut Self) -> Outcome<()>,
    ) -> Outcome<()> {
        self.depth = wire::deeper(self.depth)?;
        let mut more = !self.punctuation(close);
        while more {
            read(self)?;
            more = self.punctuation(",");
            if !more && !self.eat(close) {
                return Err(self.expected(&format!("a comma or {close}")));
            }
        }
        self.depth -= 1;
        Ok(())
    }

    fn string(&mut self) -> Outcome<Cow<'a, str>> {
        if !self.eat("\"") {
            return Err(self.expected("a string"));
        }
        let mut text = Cow::Borrowed(self.plain_text());
        while !self.eat("\"") {
            self.escape(text.to_mut())?;
            text.to_mut().push_str(self.plain_text());
        }
        Ok(text)
    }

    fn plain_text(&mut self) -> &'a str {
        self.take_while(|byte| byte >= b' ' && byte != b'"' && byte != b'\\')
    }

    fn escape(&mut self, text: &mut String) -> Outcome<()> {
        let mut units = Vec::new();
        while self.eat("\\u") {
            let digits = self.text.get(self.at..self.at + 4).filter(|hex| !hex.starts_with('+'));
            let unit = digits.and_then(|hex| u16::from_str_radix(hex, 16).ok());
            units.push(unit.ok_or_else(|| self.expected("four hexadecimal digits"))?);
            self.at += 4;
        }
        if !units.is_empty() {
            text.push_str(&String::from_utf16_lossy(&units));
            return Ok(());
        }
        if !self.eat("\\") {
            return Err(self.expected("a closing quote"));
        }
        let escape = ESCAPES.iter().find(|(letter, _)| self.peek() == Some(*letter as u8));
        text.push(escape.ok_or_else(|| self.expected("an escape such as \\n"))?.1);
        self.at += 1;
        Ok(())
    }

    fn number(&mut self) -> Outcome<&'a str> {
        let start = self.at;
        self.eat("-");
        if !self.eat("0") {
            self.digits()?;
        }
        if self.eat(".") {
            self.digits()?;
        }
        if self.eat("e") || self.eat("E") {
            let _ = self.eat("+") || self.eat("-");
            self.digits()?;
        }
        Ok(&self.text[start..self.at])
    }

    fn digits(&mut self) -> Outcome<()> {
        let none = self.take_while(|byte| byte.is_ascii_digit()).is_empty();
        if none { Err(self.expected("a digit")) } else { Ok(()) }
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    #[inline]
    fn eat(&mut self, word: &str) -> bool {
        let found = self.rest().starts_with(word.as_bytes());
        self.at += if found { word.len() } else { 0 };
        found
    }

    fn punctuation(&mut self, mark: &str) -> bool {
        self.skip_space();
        self.eat(mark)
    }

    /// `keep` must treat all bytes outside ASCII alike, so that no character is split.
    fn take_while(&mut self, keep: impl Fn(u8) -> bool) -> &'a str {
        let start = self.at;
        self.at += self.rest().iter().take_while(|byte| keep(**byte)).count();
        &self.text[start..self.at]
    }

    fn skip_space(&mut self) {
        self.take_while(|byte| matches!(byte, b' ' | b'\n' | b'\t' | b'\r'));
    }

    /// Gives the place and not the text, which may be a secret.
    fn expected(&self, what: &str) -> ConvertError {
        let before = &self.text[..self.at];
        let line = before.matches('\n').count() + 1;
        let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
        ConvertError::new(format!("invalid JSON at line {line}, column {column}: expected {what}"))
    }
}
