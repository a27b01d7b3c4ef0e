//! The canonical style, as `terraform fmt` writes it.

mod layout;
mod spacing;
#[cfg(test)]
mod tests;
mod upgrade;

use crate::native::token::{Bracket, Kind, Token};
use crate::{FileId, parse_file};

/// A file in the native syntax, in the canonical style. Text that does not parse comes back as it is.
pub fn format(text: &str) -> String {
    let (body, diagnostics) = parse_file(text, FileId::default());
    if diagnostics.has_errors() {
        return text.to_owned();
    }
    layout::lay_out(&upgrade::upgrade(text, &body))
}

/// The line breaks inside a heredoc or a block comment end no line.
fn ends_line(token: Token, text: &str) -> bool {
    token.kind == Kind::Newline || (token.kind == Kind::Comment && token.text(text).ends_with('\n'))
}

/// 1 for an opening bracket and -1 for a closing one. Quotes and heredoc markers do not count.
fn nesting(kind: Kind) -> isize {
    match kind {
        Kind::Open(Bracket::Quote | Bracket::Heredoc)
        | Kind::Close(Bracket::Quote | Bracket::Heredoc) => 0,
        Kind::Open(_) => 1,
        Kind::Close(_) => -1,
        _ => 0,
    }
}
