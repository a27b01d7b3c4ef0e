//! Text to tokens. The lexer never fails: what it cannot read becomes a [`Kind::Stray`].

use super::token::{Bracket, Kind, Token};
use crate::BinaryOp;
use crate::text::{continues_identifier, starts_identifier};

/// What the text begins as.
#[derive(Clone, Copy)]
pub(crate) enum Start {
    Code,
    Template,
}

#[derive(Clone, Copy)]
enum Mode<'a> {
    Code,
    /// Code inside `${` or `%{`, which the first unmatched `}` ends.
    Sequence {
        open_braces: u32,
    },
    Quoted,
    Heredoc {
        marker: &'a str,
    },
    Template,
}

struct Lexer<'a> {
    text: &'a str,
    at: usize,
    mode: Mode<'a>,
    outer_modes: Vec<Mode<'a>>,
    /// Once a search for `*/` has failed, no later one can succeed.
    comments_close: bool,
    tokens: Vec<Token>,
}

/// The last token is always [`Kind::End`].
pub(crate) fn lex(text: &str, start: Start) -> Vec<Token> {
    let mut lexer = Lexer {
        text,
        at: text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len(),
        mode: match start {
            Start::Code => Mode::Code,
            Start::Template => Mode::Template,
        },
        outer_modes: Vec::new(),
        comments_close: true,
        tokens: Vec::new(),
    };
    while lexer.at < text.len() {
        let rest = &text[lexer.at..];
        match lexer.mode {
            Mode::Code | Mode::Sequence { .. } => lexer.code(rest),
            _ if opens_sequence(rest.as_bytes()) => {
                let length = if rest[2..].starts_with('~') { 3 } else { 2 };
                lexer.open(Bracket::Sequence, length, Mode::Sequence { open_braces: 0 });
            }
            Mode::Quoted => lexer.quoted(rest),
            Mode::Heredoc { marker } => lexer.heredoc(rest, marker),
            Mode::Template => lexer.template(rest),
        }
    }
    lexer.emit(Kind::End, 0);
    lexer.tokens
}

impl<'a> Lexer<'a> {
    fn emit(&mut self, kind: Kind, length: usize) {
        self.tokens.push(Token { kind, start: self.at as u32, end: (self.at + length) as u32 });
        self.at += length;
    }

    fn open(&mut self, bracket: Bracket, length: usize, mode: Mode<'a>) {
        self.emit(Kind::Open(bracket), length);
        self.outer_modes.push(std::mem::replace(&mut self.mode, mode));
    }

    fn close(&mut self, bracket: Bracket, length: usize) {
        self.emit(Kind::Close(bracket), length);
        self.mode = self.outer_modes.pop().unwrap_or(Mode::Code);
    }

    fn code(&mut self, rest: &'a str) {
        match rest.as_bytes() {
            [b' ' | b'\t', ..] => {
                self.at += rest.bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
            }
            [b'"', ..] => self.open(Bracket::Quote, 1, Mode::Quoted),
            [b'{', ..] => {
                if let Mode::Sequence { open_braces } = &mut self.mode {
                    *open_braces += 1;
                }
                self.emit(Kind::Open(Bracket::Brace), 1);
            }
            [b'}', ..] => self.closing_brace(Bracket::Brace, 1),
            [b'~', b'}', ..] => self.closing_brace(Bracket::Sequence, 2),
            [b'#', ..] | [b'/', b'/', ..] => {
                self.emit(Kind::Comment, rest.find('\n').map_or(rest.len(), |at| at + 1));
            }
            [b'/', b'*', ..] if self.comments_close => match rest[2..].find("*/") {
                Some(at) => self.emit(Kind::Comment, at + 4),
                None => self.comments_close = false,
            },
            [b'<', b'<', ..] if let Some((marker, length)) = heredoc_opener(rest) => {
                self.open(Bracket::Heredoc, length, Mode::Heredoc { marker });
            }
            [b'0'..=b'9', ..] => self.emit(Kind::Number, number_length(rest.as_bytes())),
            bytes => match (symbol(bytes), name_length(rest)) {
                (Some((kind, length)), _) => self.emit(kind, length),
                (None, 0) => self.emit(Kind::Stray, rest.ceil_char_boundary(1)),
                (None, length) => self.emit(Kind::Name, length),
            },
        }
    }

    fn closing_brace(&mut self, written: Bracket, length: usize) {
        if let Mode::Sequence { open_braces } = &mut self.mode {
            let Some(fewer) = open_braces.checked_sub(1) else {
                return self.close(Bracket::Sequence, length);
            };
            *open_braces = fewer;
        }
        self.emit(Kind::Close(written), length);
    }

    fn quoted(&mut self, rest: &str) {
        match (text_length(rest.as_bytes(), true), rest.as_bytes()[0]) {
            (0, b'"') => self.close(Bracket::Quote, 1),
            (0, b'\\') => self.emit(Kind::Stray, 1),
            (0, _) => {
                let breaks = rest.len() - rest.trim_start_matches(['\r', '\n']).len();
                self.emit(Kind::QuotedNewline, breaks);
            }
            (length, _) => self.emit(Kind::QuotedText, length),
        }
    }

    fn heredoc(&mut self, rest: &str, marker: &str) {
        let length = text_length(rest.as_bytes(), false);
        let line_break = line_break_length(&rest[length..]);
        if line_break > 0 && self.text[..self.at].ends_with('\n') && rest[..length].trim() == marker
        {
            self.close(Bracket::Heredoc, length);
            self.emit(Kind::Newline, line_break);
        } else if length + line_break > 0 {
            self.raw_text(&rest[..length + line_break]);
        } else {
            // HCL reads no further than a lone carriage return.
            self.emit(Kind::Stray, rest.len());
        }
    }

    fn template(&mut self, rest: &str) {
        let length = text_length(rest.as_bytes(), false);
        match length + line_break_length(&rest[length..]) {
            // From a lone carriage return on, HCL takes a bare template as plain text.
            0 => self.emit(Kind::RawText, rest.len()),
            length => self.raw_text(&rest[..length]),
        }
    }

    fn raw_text(&mut self, line: &str) {
        // HCL ends a token one character after a `$` or `%` that nearly ends a line. A strip marker
        // on the next line then removes the line break and leaves that character.
        let line_break = match line.as_bytes() {
            [.., b'$' | b'%', b'$' | b'%', b'\r', b'\n'] => 0,
            [.., b'$' | b'%', b' ' | b'\t' | b'\r', b'\n'] => 1,
            [.., b'$' | b'%', b' ' | b'\t', b'\r', b'\n'] => 2,
            _ => 0,
        };
        self.emit(Kind::RawText, line.len() - line_break);
        if line_break > 0 {
            self.emit(Kind::RawText, line_break);
        }
    }
}

fn opens_sequence(bytes: &[u8]) -> bool {
    matches!(bytes, [b'$' | b'%', b'{', ..])
}

/// How far literal text runs: to a sequence, a line break or, in quotes, the closing quote.
fn text_length(bytes: &[u8], quoted: bool) -> usize {
    let mut length = 0;
    loop {
        length += match &bytes[length..] {
            [] | [b'\r' | b'\n', ..] => return length,
            [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => 3,
            rest if opens_sequence(rest) => return length,
            [b'"', ..] | [b'\\'] | [b'\\', b'\r' | b'\n', ..] if quoted => return length,
            [b'\\', ..] if quoted => 2,
            _ => 1,
        };
    }
}

fn line_break_length(text: &str) -> usize {
    match text.as_bytes() {
        [b'\n', ..] => 1,
        [b'\r', b'\n', ..] => 2,
        _ => 0,
    }
}

fn name_length(text: &str) -> usize {
    if !text.starts_with(starts_identifier) {
        return 0;
    }
    text.find(|c| !continues_identifier(c)).unwrap_or(text.len())
}

/// The marker and the length of `<<-MARKER` with its line break.
fn heredoc_opener(text: &str) -> Option<(&str, usize)> {
    let start = if text.starts_with("<<-") { 3 } else { 2 };
    let end = start + name_length(&text[start..]);
    let line_break = line_break_length(&text[end..]);
    (end > start && line_break > 0).then(|| (&text[start..end], end + line_break))
}

/// Takes all of `1.2.3` too, so that it is reported as one bad number. A final dot is left.
fn number_length(bytes: &[u8]) -> usize {
    let (mut seen, mut length) = (0, 0);
    loop {
        seen += match bytes[seen..] {
            [b'0'..=b'9' | b'.', ..] => 1,
            [b'e' | b'E', b'0'..=b'9', ..] => 2,
            [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 3,
            _ => return length,
        };
        if bytes[seen - 1] != b'.' {
            length = seen;
        }
    }
}

fn symbol(bytes: &[u8]) -> Option<(Kind, usize)> {
    Some(match bytes {
        [b'\n', ..] => (Kind::Newline, 1),
        [b'\r', b'\n', ..] => (Kind::Newline, 2),
        [b'.', b'.', b'.', ..] => (Kind::Ellipsis, 3),
        [b':', b':', ..] => (Kind::DoubleColon, 2),
        [b'=', b'>', ..] => (Kind::Arrow, 2),
        [b'=', b'=', ..] => (Kind::Operator(BinaryOp::Equal), 2),
        [b'!', b'=', ..] => (Kind::Operator(BinaryOp::NotEqual), 2),
        [b'<', b'=', ..] => (Kind::Operator(BinaryOp::LessOrEqual), 2),
        [b'>', b'=', ..] => (Kind::Operator(BinaryOp::GreaterOrEqual), 2),
        [b'&', b'&', ..] => (Kind::Operator(BinaryOp::And), 2),
        [b'|', b'|', ..] => (Kind::Operator(BinaryOp::Or), 2),
        [b'<', ..] => (Kind::Operator(BinaryOp::Less), 1),
        [b'>', ..] => (Kind::Operator(BinaryOp::Greater), 1),
        [b'+', ..] => (Kind::Operator(BinaryOp::Add), 1),
        [b'/', ..] => (Kind::Operator(BinaryOp::Divide), 1),
        [b'%', ..] => (Kind::Operator(BinaryOp::Modulo), 1),
        [b'-', ..] => (Kind::MINUS, 1),
        [b'*', ..] => (Kind::STAR, 1),
        [b'[', ..] => (Kind::Open(Bracket::Square), 1),
        [b']', ..] => (Kind::Close(Bracket::Square), 1),
        [b'(', ..] => (Kind::Open(Bracket::Paren), 1),
        [b')', ..] => (Kind::Close(Bracket::Paren), 1),
        [b'!', ..] => (Kind::Bang, 1),
        [b'?', ..] => (Kind::Question, 1),
        [b':', ..] => (Kind::Colon, 1),
        [b',', ..] => (Kind::Comma, 1),
        [b'.', ..] => (Kind::Dot, 1),
        [b'=', ..] => (Kind::Equals, 1),
        _ => return None,
    })
}
