//! The tokens of the native syntax.

use crate::BinaryOp;

/// Offsets are into the lexed text, which for a JSON string is not the file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
}

impl Token {
    pub fn text(self, text: &str) -> &str {
        &text[self.start as usize..self.end as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Name,
    Number,
    Open(Bracket),
    Close(Bracket),
    /// Also `-` and `*` where they negate or splat.
    Operator(BinaryOp),
    Bang,
    Question,
    Colon,
    DoubleColon,
    Comma,
    Dot,
    Ellipsis,
    Equals,
    Arrow,
    /// Text in quotes, where a backslash escapes.
    QuotedText,
    /// At most one line of a heredoc or a bare template.
    RawText,
    /// Line breaks inside quotes, which are an error.
    QuotedNewline,
    Newline,
    /// A line comment includes its line break.
    Comment,
    /// A character that starts no token.
    Stray,
    End,
}

impl Kind {
    pub const STAR: Kind = Kind::Operator(BinaryOp::Multiply);
    pub const MINUS: Kind = Kind::Operator(BinaryOp::Subtract);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bracket {
    Brace,
    Square,
    Paren,
    Quote,
    Heredoc,
    /// `${ }` or `%{ }`, with any strip markers.
    Sequence,
}
