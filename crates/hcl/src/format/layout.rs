//! Indents lines and aligns their `=` and comments. Only the spaces between tokens change.

use super::spacing::{is_spaced, would_fuse};
use super::{ends_line, nesting};
use crate::graphemes;
use crate::native::lexer::{Start, lex};
use crate::native::token::{Bracket, Kind, Token};

const INDENT: usize = 2;

/// A line cut at the two places where it aligns with its neighbours. Any part may be empty.
struct Line<'a> {
    head: &'a [Token],
    /// From the first `=` on, provided that the value ends on this line.
    assignment: &'a [Token],
    comment: &'a [Token],
}

/// The text of a line so far.
#[derive(Default)]
struct Row {
    text: String,
    /// Counted token by token, in grapheme clusters.
    width: usize,
}

pub(super) fn lay_out(text: &str) -> String {
    let mut tokens = lex(text, Start::Code);
    tokens.pop();
    let lines: Vec<Line> =
        tokens.split_inclusive(|&token| ends_line(token, text)).map(Line::cut).collect();

    let mut levels = Levels::default();
    let mut rows: Vec<Row> = Vec::new();
    for line in &lines {
        let mut row = Row::default();
        if line.head[0].kind != Kind::Newline {
            row.pad(INDENT * levels.of_line(line.nesting()));
        }
        row.append(line.head, text);
        rows.push(row);
    }
    append_aligned(&mut rows, lines.iter().map(|line| line.assignment), text);
    append_aligned(&mut rows, lines.iter().map(|line| line.comment), text);

    // Blanks after the last token stay, as spaces.
    let end = tokens.last().map_or(0, |token| token.end as usize);
    let blanks = text[end..].matches([' ', '\t']).count();
    rows.into_iter().map(|row| row.text).chain([" ".repeat(blanks)]).collect()
}

/// Adds a part to each row. Within a run of rows that have one, the parts start in one column.
fn append_aligned<'a>(rows: &mut [Row], parts: impl Iterator<Item = &'a [Token]>, text: &str) {
    let mut pairs: Vec<_> = rows.iter_mut().zip(parts).collect();
    for run in pairs.split_mut(|(_, part)| part.is_empty()) {
        let widest = run.iter().map(|(row, _)| row.width).max().unwrap_or(0);
        for (row, part) in run {
            row.pad(widest + 1 - row.width);
            row.append(part, text);
        }
    }
}

impl<'a> Line<'a> {
    fn cut(tokens: &'a [Token]) -> Line<'a> {
        let commented = matches!(tokens, [_, .., Token { kind: Kind::Comment, .. }]);
        let (code, comment) = tokens.split_at(tokens.len() - usize::from(commented));
        let equals = (1..code.len())
            .find(|&at| code[at].kind == Kind::Equals)
            .filter(|&at| code[at..].iter().map(|token| nesting(token.kind)).sum::<isize>() == 0);
        let (head, assignment) = code.split_at(equals.unwrap_or(code.len()));
        Line { head, assignment, comment }
    }

    /// How many more brackets the line opens than it closes, before any heredoc.
    fn nesting(&self) -> isize {
        let kinds = self.head.iter().map(|token| token.kind);
        kinds.take_while(|&kind| kind != Kind::Open(Bracket::Heredoc)).map(nesting).sum()
    }
}

impl Row {
    fn pad(&mut self, spaces: usize) {
        self.text.extend(std::iter::repeat_n(' ', spaces));
        self.width += spaces;
    }

    fn append(&mut self, tokens: &[Token], text: &str) {
        for (at, token) in tokens.iter().enumerate() {
            let earlier = at.checked_sub(2).map(|at| tokens[at].kind);
            if at > 0
                && (is_spaced(earlier, tokens[at - 1], token.kind, text)
                    || would_fuse(&tokens[at - 1..], text))
            {
                self.pad(1);
            }
            self.text += token.text(text);
            self.width += graphemes(token.text(text)).count();
        }
    }
}

/// The brackets still open at each level of indentation. A line such as `f([{` adds one level,
/// which lasts until all three are closed.
#[derive(Default)]
struct Levels(Vec<isize>);

impl Levels {
    /// The level of the next line, whose brackets add up to `nesting`.
    fn of_line(&mut self, mut nesting: isize) -> usize {
        while nesting < 0
            && let Some(open) = self.0.pop()
        {
            nesting += open;
            if nesting > 0 {
                self.0.push(nesting);
                return self.0.len();
            }
        }
        let level = self.0.len();
        if nesting > 0 {
            self.0.push(nesting);
        }
        level
    }
}
