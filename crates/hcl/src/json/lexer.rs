//! JSON text to tokens. It is generous about strings, numbers and words, and the parser checks them.

use crate::{FileId, Span};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// One of `{}[],:=`.
    Symbol(u8),
    String,
    Number,
    Word,
    /// A character that starts no token. Nothing after it is read.
    Stray,
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Token {
    pub kind: Kind,
    pub span: Span,
}

/// The first token at or after `offset`.
pub(super) fn token_at(text: &str, file: FileId, offset: u32) -> Token {
    let rest = text[offset as usize..].trim_start_matches([' ', '\t', '\r', '\n']);
    let run = |part_of: fn(u8) -> bool| rest.bytes().take_while(|&byte| part_of(byte)).count();
    let (kind, length) = match rest.bytes().next() {
        None => (Kind::End, 0),
        Some(symbol @ (b'{' | b'}' | b'[' | b']' | b',' | b':' | b'=')) => {
            (Kind::Symbol(symbol), 1)
        }
        Some(b'"') => (Kind::String, string_length(rest.as_bytes())),
        Some(b'0'..=b'9' | b'-' | b'+' | b'.') => {
            (Kind::Number, run(|byte| byte.is_ascii_digit() || b"-+.eE".contains(&byte)))
        }
        Some(b'a'..=b'z' | b'A'..=b'Z') => {
            (Kind::Word, run(|byte| byte.is_ascii_alphabetic() || byte == b'_'))
        }
        Some(_) => (Kind::Stray, rest.ceil_char_boundary(1)),
    };
    let start = text.len() - rest.len();
    Token { kind, span: Span::new(file, start as u32, (start + length) as u32) }
}

/// Up to and including the closing quote, or up to a control character.
fn string_length(bytes: &[u8]) -> usize {
    let mut escaped = false;
    for (at, &byte) in bytes.iter().enumerate().skip(1) {
        match byte {
            ..b' ' => return at,
            b'"' if !escaped => return at + 1,
            _ => escaped = byte == b'\\' && !escaped,
        }
    }
    bytes.len()
}
