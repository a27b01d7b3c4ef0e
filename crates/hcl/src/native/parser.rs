//! The parser's cursor, its account of depth, and the means to report errors and skip past them.

use super::Origin;
use super::lexer::{Start, lex};
use super::token::{Bracket, Kind, Token};
use crate::limits::{MAX_DEPTH, check_size, too_deep};
use crate::source::LineIndex;
use crate::{Diagnostic, Diagnostics, Expr, ExprKind, Span};

pub(super) struct Parser<'a> {
    source: &'a str,
    origin: &'a Origin,
    lines: LineIndex,
    /// No comments, at most two line breaks in a row, and [`Kind::End`] last.
    tokens: Vec<Token>,
    next: usize,
    newlines: Newlines,
    diagnostics: Diagnostics,
    /// Set for good by the first skip. Errors that a skip is likely to cause go unreported from then.
    pub recovering: bool,
    gave_up: bool,
    /// The level of the node being parsed.
    depth: usize,
    /// The deepest level under that node so far.
    deepest: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Newlines {
    Significant,
    Ignored,
}

impl<'a> Parser<'a> {
    pub fn run<T>(
        text: &'a str,
        origin: &'a Origin,
        start: Start,
        parse: impl FnOnce(&mut Self) -> T,
    ) -> (T, Diagnostics) {
        let size = check_size(text, origin.file);
        let source = if size.is_ok() { text } else { "" };
        let mut parser = Parser {
            source,
            origin,
            lines: LineIndex::default(),
            tokens: Vec::new(),
            next: 0,
            newlines: Newlines::Significant,
            diagnostics: Diagnostics::new(),
            recovering: false,
            gave_up: false,
            depth: origin.depth,
            deepest: origin.depth,
        };
        let tokens = without_comments(lex(source, start), source);
        match size {
            Ok(()) => parser.report_strays(&tokens),
            Err(error) => parser.give_up(error),
        }
        parser.tokens = tokens;
        (parse(&mut parser), parser.diagnostics)
    }

    fn next_index(&self) -> usize {
        if self.gave_up {
            return self.tokens.len() - 1;
        }
        let mut index = self.next.min(self.tokens.len() - 1);
        while self.newlines == Newlines::Ignored && self.tokens[index].kind == Kind::Newline {
            index += 1;
        }
        index
    }

    pub fn peek(&self) -> Token {
        self.tokens[self.next_index()]
    }

    pub fn bump(&mut self) -> Token {
        self.next = self.next_index() + 1;
        self.tokens[self.next - 1]
    }

    pub fn at(&self, kind: Kind) -> bool {
        self.peek().kind == kind
    }

    pub fn eat(&mut self, kind: Kind) -> Option<Token> {
        self.at(kind).then(|| self.bump())
    }

    pub fn eat_newlines(&mut self) {
        while self.eat(Kind::Newline).is_some() {}
    }

    pub fn eat_keyword(&mut self, keyword: &str) -> Option<Token> {
        (self.at(Kind::Name) && self.text(self.peek()) == keyword).then(|| self.bump())
    }

    pub fn text(&self, token: Token) -> &'a str {
        token.text(self.source)
    }

    pub fn span(&self, token: Token) -> Span {
        self.origin.span(token.start, token.end)
    }

    /// Where the last token taken is.
    pub fn last_span(&self) -> Span {
        self.span(self.tokens[self.next.saturating_sub(1)])
    }

    /// From `start` to the last token taken, or `start` alone if that token is not yet taken.
    pub fn since(&self, start: Span) -> Span {
        Span { end: start.end.max(self.last_span().end), ..start }
    }

    pub fn node(&self, kind: ExprKind, start: Span) -> Expr {
        Expr::new(kind, self.since(start))
    }

    pub fn line(&self, token: Token) -> u32 {
        self.lines.line_at(self.source, token.start).0
    }

    pub fn with<T>(&mut self, newlines: Newlines, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.newlines, newlines);
        let parsed = parse(self);
        self.newlines = outer;
        parsed
    }

    /// Parses a child of the current node.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let among_siblings = std::mem::replace(&mut self.deepest, self.depth);
        self.depth += 1;
        self.deepen();
        let parsed = parse(self);
        self.depth -= 1;
        self.deepest = self.deepest.max(among_siblings);
        parsed
    }

    /// Records that what the current node holds so far moves one level down, as the left side of an
    /// operator does.
    pub fn deepen(&mut self) {
        self.deepest += 1;
        if self.deepest > MAX_DEPTH {
            self.give_up(too_deep(self.span(self.peek())));
        }
    }

    /// Makes this the last error, and the rest of the text read as ended.
    pub fn give_up(&mut self, error: Diagnostic) {
        self.report(error);
        self.gave_up = true;
    }

    pub fn has_given_up(&self) -> bool {
        self.gave_up
    }

    pub fn error_count(&self) -> usize {
        self.diagnostics.len()
    }

    /// `None` when `parse` reported an error and lost its place, so that the caller must skip too.
    pub fn checked<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let before = self.error_count();
        let parsed = parse(self);
        (!self.recovering || self.error_count() == before).then_some(parsed)
    }

    pub fn report(&mut self, error: Diagnostic) {
        if !self.gave_up {
            self.diagnostics.push(error);
        }
    }

    /// Reports an error that would be noise after an earlier one.
    pub fn report_first(&mut self, error: Diagnostic) {
        if !self.recovering {
            self.report(error);
        }
    }

    /// An error at the next token, which is not what the grammar wants.
    pub fn expected(&self, summary: &str, wanted: &str) -> Diagnostic {
        let token = self.peek();
        let detail = format!("Expected {wanted}, but found {}", self.describe(token));
        Diagnostic::error(summary, detail).at(self.span(token))
    }

    /// An error at an opener whose closer never comes.
    pub fn unclosed(&self, summary: &str, opener: Span, closer: &str) -> Diagnostic {
        let detail = format!(
            "The file ends before the {closer} that closes this. The missing one may belong to \
             something nested inside."
        );
        Diagnostic::error(summary, detail).at(opener)
    }

    /// Ends a sentence. Names and literals are not repeated, since they may be secrets.
    fn describe(&self, token: Token) -> String {
        let rest = &self.source[token.start as usize..];
        let found = match token.kind {
            Kind::Name => "a name.",
            Kind::Number => "a number.",
            Kind::Open(Bracket::Quote) => "a quoted string.",
            Kind::Close(Bracket::Quote) => "the end of the string.",
            Kind::Open(Bracket::Heredoc) => "a heredoc.",
            Kind::Close(Bracket::Heredoc) => "the end of the heredoc.",
            Kind::QuotedText | Kind::RawText => "the text of a string.",
            Kind::Newline | Kind::QuotedNewline | Kind::Comment => "the end of the line.",
            Kind::Stray => "an invalid character.",
            Kind::End => "the end of the input.",
            _ if rest.starts_with("/*") => "a /* comment that no */ closes.",
            _ if rest.starts_with("<<") => {
                "\"<<\". A heredoc starts with <<NAME or <<-NAME and nothing after it on the line, \
                 not even a space."
            }
            _ => return format!("\"{}\".", self.text(token)),
        };
        found.to_owned()
    }

    /// Skips past the closer of the bracket that the cursor is inside.
    pub fn skip_past(&mut self, bracket: Bracket) {
        self.recovering = true;
        let mut open = 1_usize;
        while open > 0 {
            match self.bump().kind {
                Kind::Open(found) if found == bracket => open += 1,
                Kind::Close(found) if found == bracket => open -= 1,
                Kind::End => return,
                _ => {}
            }
        }
    }

    /// Skips past the next line break that is outside all brackets.
    pub fn skip_line(&mut self) {
        self.recovering = true;
        let mut open = Vec::new();
        loop {
            match self.bump().kind {
                Kind::Open(bracket) => open.push(bracket),
                Kind::Close(bracket) => while open.pop().is_some_and(|inner| inner != bracket) {},
                Kind::Newline if open.is_empty() => return,
                Kind::End => return,
                _ => {}
            }
        }
    }

    /// Runs `parse` just after an opener, with the closer left for it to take. When it fails, skips
    /// past that closer.
    pub fn enclosed<T>(
        &mut self,
        bracket: Bracket,
        newlines: Newlines,
        parse: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let outer = std::mem::replace(&mut self.newlines, newlines);
        let parsed = parse(self);
        if parsed.is_none() {
            self.skip_past(bracket);
        }
        self.newlines = outer;
        parsed
    }

    /// Takes a token of this kind, or reports its absence as a first error.
    pub fn expect(&mut self, kind: Kind, summary: &str, wanted: &str) -> Option<Token> {
        let token = self.eat(kind);
        if token.is_none() {
            self.report_first(self.expected(summary, wanted));
        }
        token
    }
}

/// Also drops all but the first of several blank lines, so that looking past them takes constant time.
fn without_comments(mut tokens: Vec<Token>, source: &str) -> Vec<Token> {
    let mut newlines = 0;
    tokens.retain_mut(|token| {
        if token.kind == Kind::Comment && token.text(source).ends_with('\n') {
            token.kind = Kind::Newline;
        }
        match token.kind {
            Kind::Comment => return false,
            Kind::Newline => newlines += 1,
            _ => newlines = 0,
        }
        newlines <= 2
    });
    tokens
}
