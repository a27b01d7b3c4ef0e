//! Reports the characters that the lexer could not place.

use super::parser::Parser;
use super::token::{Kind, Token};
use crate::Diagnostic;
use crate::text::explain_stray;

/// How often each habit from another language has been met. HCL names each only a few times.
#[derive(Default)]
struct Seen {
    bitwise: usize,
    single_quotes: usize,
    backticks: usize,
    semicolons: usize,
    other_on_this_line: usize,
}

impl Seen {
    fn is_worth_reporting(&mut self, c: char) -> bool {
        let (count, reported): (_, &[usize]) = match c {
            '&' | '|' | '^' | '~' => (&mut self.bitwise, &[1, 2, 3, 4]),
            '\'' => (&mut self.single_quotes, &[1, 3]),
            '`' => (&mut self.backticks, &[1, 3]),
            ';' => (&mut self.semicolons, &[1]),
            _ => (&mut self.other_on_this_line, &[1]),
        };
        *count += 1;
        reported.contains(count)
    }
}

impl Parser<'_> {
    pub(super) fn report_strays(&mut self, tokens: &[Token]) {
        let mut seen = Seen::default();
        let mut previous_end = 0;
        for &token in tokens {
            if token.kind == Kind::QuotedNewline {
                let detail = "A quoted string must end on the line where it starts. Check for a \
                    missing quote; for a line break write \\n or use a heredoc.";
                self.report(
                    Diagnostic::error("Invalid multi-line string", detail).at(self.span(token)),
                );
            } else if token.kind == Kind::Stray
                && let Some(c) = self.text(token).chars().next()
            {
                if self.text(Token { start: previous_end, ..token }).contains('\n') {
                    seen.other_on_this_line = 0;
                }
                previous_end = token.end;
                if c == '\0' {
                    // In UTF-16 every other byte is one, so any further error would be noise.
                    return self.give_up(stray_error(c).at(self.span(token)));
                }
                if seen.is_worth_reporting(c) {
                    self.report(stray_error(c).at(self.span(token)));
                }
            }
        }
    }
}

fn stray_error(c: char) -> Diagnostic {
    let bitwise = |advice: &str| {
        Diagnostic::error(
            "Unsupported operator",
            format!("There are no bitwise operators.{advice}"),
        )
    };
    let invalid = |detail: &str| Diagnostic::error("Invalid character", detail);
    match c {
        '&' => bitwise(" For a logical \"and\", write &&."),
        '|' => bitwise(" For a logical \"or\", write ||."),
        '~' => bitwise(" For a logical \"not\", write !."),
        '^' => bitwise(" To raise to a power, call pow."),
        '`' => invalid(
            "Backticks do not make a string. Use double quotes, or a heredoc (<<EOT) for several lines.",
        ),
        ';' => invalid(
            "Semicolons separate nothing here. Put arguments on lines of their own, and commas between items.",
        ),
        '$' => invalid("${ } works only inside a string. Elsewhere, write the expression alone."),
        '\\' => invalid(
            "A backslash does not continue a line. Put parentheses around a long expression, or use a heredoc for a long string.",
        ),
        _ => invalid(&explain_stray(c)),
    }
}
