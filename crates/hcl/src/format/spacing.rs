//! Whether a space separates two tokens of a line.

use super::nesting;
use crate::native::token::Bracket::{Brace, Heredoc, Paren, Quote, Sequence, Square};
use crate::native::token::{Kind, Token};

/// `earlier` is the token before `left`. The first rule that matches decides.
pub(super) fn is_spaced(earlier: Option<Kind>, left: Token, right: Kind, text: &str) -> bool {
    use Kind::*;
    match (left.kind, right) {
        (_, Newline | Dot | Comma | Ellipsis) | (Dot, _) => false,
        (Name, Open(Paren) | DoubleColon) | (DoubleColon, Name) => false,
        (Comma, _) => true,
        (QuotedText | RawText | Open(Quote | Heredoc), _)
        | (_, QuotedText | RawText | Close(Quote | Heredoc))
        | (Close(Sequence), Open(Sequence)) => false,
        // `for x in [1]` does not index a variable named `in`.
        (Name, _) if earlier == Some(Name) && left.text(text) == "in" => true,
        (Name | Number | Close(Brace | Square | Paren), Open(Square)) | (Bang, _) => false,
        (Kind::MINUS, _) => !earlier.is_none_or(makes_minus_a_sign),
        (Open(Brace), Close(Brace)) => false,
        (Open(Brace), _) | (_, Close(Brace)) => true,
        (Open(Sequence), Open(Brace)) | (Close(Brace), Close(Sequence)) => true,
        (left, right) => nesting(left) <= 0 && nesting(right) >= 0,
    }
}

/// Whether the first three tokens, written together, would read as one number.
pub(super) fn would_fuse(tokens: &[Token], text: &str) -> bool {
    let [number, dot, next, ..] = tokens else { return false };
    let rest = next.text(text).trim_start_matches(['e', 'E']).trim_start_matches(['+', '-']);
    (number.kind, dot.kind) == (Kind::Number, Kind::Dot)
        && rest.starts_with(|c: char| c.is_ascii_digit())
}

/// Terraform leaves out `${`, `=>` and keywords, so it writes `"${- 1}"` and `k => - 1`.
fn makes_minus_a_sign(before: Kind) -> bool {
    use Kind::*;
    matches!(
        before,
        Open(Paren | Brace | Square) | Operator(_) | Equals | Colon | Comma | Question | Bang
    )
}
