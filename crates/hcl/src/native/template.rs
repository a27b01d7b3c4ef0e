//! Quoted strings, heredocs and bare templates.
//!
//! A template is first read as a flat list of pieces, because strip markers and a heredoc's
//! indentation work on lines whatever directives enclose them. Only then are directives nested.

use std::borrow::Cow;
use std::mem::take;
use std::sync::Arc;

use super::parser::{Newlines, Parser};
use super::token::{Bracket, Kind, Token};
use crate::{
    Diagnostic, Expr, ExprKind, Span, TemplateFor, TemplateIf, TemplatePart, did_you_mean,
};

const SEQUENCE_END: Kind = Kind::Close(Bracket::Sequence);

enum Piece<'a> {
    /// At most one line, except in quotes. A strip marker reaches no further than this.
    Text(Cow<'a, str>),
    Interpolation(Expr),
    Directive(Directive, Span),
}

enum Directive {
    Open(Opening),
    Else,
    EndIf,
    EndFor,
}

enum Opening {
    /// `then` is set once `else` has been met.
    If {
        condition: Expr,
        then: Option<Vec<TemplatePart>>,
    },
    For {
        key_var: Option<Arc<str>>,
        value_var: Arc<str>,
        collection: Expr,
    },
}

/// A directive that awaits its end, with the parts that came before it.
struct Unclosed {
    opening: Opening,
    span: Span,
    outer_parts: Vec<TemplatePart>,
}

impl<'a> Parser<'a> {
    pub(super) fn bare_template(&mut self) -> Expr {
        let start = self.span(self.peek());
        let kind = self.nested(|p| p.template(Kind::End, false));
        self.node(kind.unwrap_or(ExprKind::Invalid), start)
    }

    /// The rest of a quoted string or a heredoc.
    pub(super) fn string(&mut self, open: Token) -> Option<ExprKind> {
        let bracket =
            if open.kind == Kind::Open(Bracket::Quote) { Bracket::Quote } else { Bracket::Heredoc };
        self.template(Kind::Close(bracket), self.text(open).starts_with("<<-"))
    }

    fn template(&mut self, closer: Kind, indented: bool) -> Option<ExprKind> {
        let errors = self.error_count();
        let (mut pieces, end) = self.pieces(closer);
        if indented {
            remove_indentation(&mut pieces);
        }
        let kind = match pieces.as_slice() {
            [Piece::Text(text)] => ExprKind::String(Arc::from(&**text)),
            [Piece::Interpolation(expr)] => ExprKind::TemplateWrap(expr.clone()),
            _ => {
                let parts = self.nest_directives(pieces, end);
                match parts.as_slice() {
                    [] => ExprKind::String(Arc::default()),
                    [TemplatePart::Literal(text)] => ExprKind::String(text.clone()),
                    _ => ExprKind::Template(parts),
                }
            }
        };
        (self.error_count() == errors).then_some(kind)
    }

    /// Reads up to and including `closer`, and says where that is.
    fn pieces(&mut self, closer: Kind) -> (Vec<Piece<'a>>, Span) {
        let start = self.span(self.peek());
        let mut pieces = Vec::new();
        let mut strip_next = false;
        loop {
            let token = self.peek();
            match token.kind {
                kind if kind == closer => {
                    self.bump();
                    return (pieces, self.span(token));
                }
                Kind::QuotedText | Kind::RawText => {
                    self.bump();
                    let mut text = self.literal(token);
                    if take(&mut strip_next) {
                        text = text.trim_start().to_owned().into();
                    }
                    pieces.push(Piece::Text(text));
                }
                Kind::Open(Bracket::Sequence) => {
                    self.bump();
                    if self.text(token).ends_with('~')
                        && let Some(Piece::Text(text)) = pieces.last_mut()
                    {
                        *text = text.trim_end().to_owned().into();
                    }
                    let close = self.enclosed(Bracket::Sequence, Newlines::Ignored, |p| {
                        if p.text(token).starts_with('$') {
                            pieces.push(Piece::Interpolation(p.expression()));
                            p.close_interpolation(start, closer)
                        } else {
                            p.directive_piece(token, &mut pieces)
                        }
                    });
                    strip_next = close.is_some_and(|close| self.text(close).starts_with('~'));
                }
                _ => return (pieces, self.abandon_template(closer)),
            }
        }
    }

    fn abandon_template(&mut self, closer: Kind) -> Span {
        let (bracket, wanted) = match closer {
            Kind::Close(Bracket::Quote) => (Bracket::Quote, "a closing quote"),
            _ => (
                Bracket::Heredoc,
                "the heredoc's marker alone on a line, with a line break after it even at the end of the file",
            ),
        };
        self.report_first(self.expected("Unterminated template string", wanted));
        self.skip_past(bracket);
        self.last_span()
    }

    fn close_interpolation(&mut self, template_start: Span, closer: Kind) -> Option<Token> {
        const WANTED: &str = "the } that ends an interpolation";
        let found = self.peek().kind;
        if found == SEQUENCE_END {
            return Some(self.bump());
        }
        let meant_to_close =
            found == Kind::Open(Bracket::Quote) && closer == Kind::Close(Bracket::Quote);
        self.report_first(if found == Kind::End || meant_to_close {
            self.expected("Unclosed template interpolation sequence", WANTED).at(template_start)
        } else {
            let mut error =
                self.expected("Extra characters after interpolation expression", WANTED);
            error.detail += " To pass ${ on to a shell or another language, write $${.";
            error
        });
        None
    }

    /// Adds the directive even when its end is wrong, so that its partner is not reported as well.
    fn directive_piece(&mut self, open: Token, pieces: &mut Vec<Piece<'a>>) -> Option<Token> {
        let keyword = self.text(self.peek());
        let directive = self.directive()?;
        pieces.push(Piece::Directive(directive, self.span(open).to(self.span(self.peek()))));
        let summary = format!("Extra characters in {keyword} marker");
        self.expect(SEQUENCE_END, &summary, "the } that ends the directive")
    }

    fn directive(&mut self) -> Option<Directive> {
        const KEYWORDS: [&str; 5] = ["if", "else", "endif", "for", "endfor"];
        const WANTED: &str =
            "if, else, endif, for or endfor after %{ (for those very characters, write %%{)";
        let keyword = self.expect(Kind::Name, "Invalid template directive", WANTED)?;
        Some(match self.text(keyword) {
            "if" => Directive::Open(Opening::If { condition: self.expression(), then: None }),
            "for" => {
                let (key_var, value_var) = self.for_variables("Invalid 'for' directive")?;
                Directive::Open(Opening::For { key_var, value_var, collection: self.expression() })
            }
            "else" => Directive::Else,
            "endif" => Directive::EndIf,
            "endfor" => Directive::EndFor,
            other => {
                let detail = format!("Expected {WANTED}.{}", did_you_mean(other, KEYWORDS));
                let error = Diagnostic::error("Invalid template control keyword", detail);
                self.report_first(error.at(self.span(keyword)));
                return None;
            }
        })
    }

    fn nest_directives(&mut self, pieces: Vec<Piece<'a>>, end: Span) -> Vec<TemplatePart> {
        let mut unclosed: Vec<Unclosed> = Vec::new();
        let mut levels = 0;
        let mut parts = Vec::new();
        let mut pieces = pieces.into_iter().peekable();
        while let Some(piece) = pieces.next().filter(|_| !self.has_given_up()) {
            match piece {
                Piece::Text(mut text) => {
                    while let Some(Piece::Text(more)) =
                        pieces.next_if(|next| matches!(next, Piece::Text(_)))
                    {
                        text += more;
                    }
                    if !text.is_empty() {
                        parts.push(TemplatePart::Literal(text.into()));
                    }
                }
                Piece::Interpolation(expr) => parts.push(TemplatePart::Interpolation(expr)),
                Piece::Directive(Directive::Open(opening), span) => {
                    unclosed.push(Unclosed { opening, span, outer_parts: take(&mut parts) });
                    if unclosed.len() > levels {
                        levels += 1;
                        self.deepen();
                    }
                }
                Piece::Directive(directive, span) => {
                    if let (
                        Directive::Else,
                        Some(Unclosed { opening: Opening::If { then: then @ None, .. }, .. }),
                    ) = (&directive, unclosed.last_mut())
                    {
                        *then = Some(take(&mut parts));
                    } else if let Err(error) =
                        close_directive(unclosed.pop(), &directive, span, &mut parts)
                    {
                        self.report(error.at(span));
                    }
                }
            }
        }
        if let Some(open) = unclosed.last() {
            let detail = format!(
                "The template ends with no {} for an open directive.",
                open.opening.ending()
            );
            self.report(
                Diagnostic::error("Unexpected end of template", detail)
                    .at(end)
                    .within(open.span.to(end)),
            );
        }
        parts
    }
}

impl Opening {
    fn ending(&self) -> &'static str {
        match self {
            Opening::If { .. } => "%{ endif }",
            Opening::For { .. } => "%{ endfor }",
        }
    }
}

/// Turns `parts` from the directive's own into those around it, with the finished directive last.
fn close_directive(
    open: Option<Unclosed>,
    closing: &Directive,
    end: Span,
    parts: &mut Vec<TemplatePart>,
) -> Result<(), Diagnostic> {
    let unexpected = |detail: String| {
        let name = match closing {
            Directive::EndIf => "endif",
            Directive::EndFor => "endfor",
            _ => "else",
        };
        Diagnostic::error(format!("Unexpected {name} directive"), detail)
    };
    let open = open.ok_or_else(|| unexpected("No if or for directive is open here.".into()))?;
    let inner = std::mem::replace(parts, open.outer_parts);
    let span = open.span.to(end);
    parts.push(match (open.opening, closing) {
        (Opening::If { condition, then }, Directive::EndIf) => {
            let (then, otherwise) = match then {
                Some(then) => (then, inner),
                None => (inner, Vec::new()),
            };
            TemplatePart::If(Box::new(TemplateIf { condition, then, otherwise, span }))
        }
        (Opening::For { key_var, value_var, collection }, Directive::EndFor) => {
            TemplatePart::For(Box::new(TemplateFor {
                key_var,
                value_var,
                collection,
                body: inner,
                span,
            }))
        }
        (opening, _) => {
            return Err(unexpected(format!(
                "The open directive needs {} first.",
                opening.ending()
            )));
        }
    });
    Ok(())
}

/// Removes the indentation that all lines of a `<<-` heredoc share. Blank lines neither count nor
/// change. Strip markers have already acted, so a line whose break was stripped joins the next.
fn remove_indentation(pieces: &mut [Piece<'_>]) {
    let mut lines = Vec::new();
    let mut at_line_start = true;
    for piece in pieces {
        let Piece::Text(text) = piece else {
            if at_line_start {
                return;
            }
            continue;
        };
        let ends_line = text.ends_with('\n');
        if at_line_start && !(ends_line && text.trim().is_empty()) {
            lines.push(text);
        }
        at_line_start = ends_line;
    }
    let indent = |line: &str| line.chars().take_while(|c| c.is_whitespace()).count();
    let shared = lines.iter().map(|line| indent(line)).min().unwrap_or(0);
    for line in lines {
        *line = line.chars().skip(shared).collect();
    }
}
