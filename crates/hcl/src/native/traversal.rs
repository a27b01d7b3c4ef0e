//! What follows a term: attributes, indexes and splats.

use super::parser::{Newlines, Parser};
use super::token::{Bracket, Kind, Token};
use crate::{
    Diagnostic, Expr, ExprKind, Span, Splat, SplatKind, SplatStep, Step, StepKind, Traversal,
};

const OPEN: Kind = Kind::Open(Bracket::Square);
const CLOSE: Kind = Kind::Close(Bracket::Square);

impl Parser<'_> {
    /// Applies every step that follows to the term just parsed.
    pub(super) fn suffixes(&mut self, mut kind: ExprKind, mut span: Span) -> Expr {
        while let first @ (Kind::Dot | OPEN) = self.peek().kind {
            // A traversal's own steps are a flat list.
            if !matches!(kind, ExprKind::Traversal(_)) {
                self.deepen();
            }
            let step = self.step();
            let whole = self.since(span);
            if let ExprKind::Traversal(traversal) = &mut kind
                && let Some(step) = step.as_ref().and_then(static_step)
            {
                traversal.steps.push(step);
                traversal.span = whole;
            } else {
                let base = Expr::new(kind, span);
                kind = step.map_or(ExprKind::Invalid, |step| apply(step, first, base));
            }
            span = whole;
        }
        Expr::new(kind, span)
    }

    /// The cursor is at a dot or an opening bracket.
    fn step(&mut self) -> Option<SplatStep> {
        let first = self.bump();
        let start = self.span(first);
        match (first.kind, self.eat(Kind::STAR)) {
            (Kind::Dot, None) => self.after_dot(start).unwrap_or_else(|error| {
                self.report(error);
                self.recovering = true;
                None
            }),
            (Kind::Dot, Some(star)) => self.attribute_splat(start, star),
            (_, None) => self.with(Newlines::Ignored, |p| p.index(start)),
            (_, Some(_)) => Some(self.full_splat(start)),
        }
    }

    /// A name or a legacy index. The error is for the caller to report, and means nothing was taken.
    fn after_dot(&mut self, dot: Span) -> Result<Option<SplatStep>, Diagnostic> {
        if let Some(name) = self.eat(Kind::Name) {
            return Ok(Some(SplatStep::Attr {
                name: self.text(name).into(),
                span: self.since(dot),
            }));
        }
        let Some(digits) = self.eat(Kind::Number) else {
            return Err(
                self.expected("Invalid attribute name", "an attribute's name after the dot")
            );
        };
        if self.text(digits).contains('.') {
            let detail = "Two indexes in a row read as one number when written with dots. \
                Use brackets, as in [0][1].";
            self.report(
                Diagnostic::error("Invalid legacy index syntax", detail).at(self.span(digits)),
            );
            return Ok(None);
        }
        let key = self.number(digits).map(|n| Expr::new(ExprKind::Number(n), self.span(digits)));
        Ok(key.map(|key| SplatStep::Index { key, span: self.since(dot) }))
    }

    fn index(&mut self, open: Span) -> Option<SplatStep> {
        let Some(key) = self.part() else {
            self.skip_past(Bracket::Square);
            return None;
        };
        self.close_index("Missing close bracket on index");
        Some(SplatStep::Index { key, span: self.since(open) })
    }

    fn close_index(&mut self, summary: &str) {
        let found = self.bump();
        if found.kind == CLOSE || self.recovering {
            return;
        }
        self.skip_past(Bracket::Square);
        // HCL names the place where it resumes, which can be far from the mistake.
        let detail = format!("An index needs a closing bracket on line {}.", self.line(found));
        self.report(Diagnostic::error(summary, detail).at(self.last_span()));
    }

    /// `.*` takes only the dotted steps that follow.
    fn attribute_splat(&mut self, dot: Span, star: Token) -> Option<SplatStep> {
        let marker_span = self.since(dot);
        let mut each = Vec::new();
        while let Some(dot) = self.eat(Kind::Dot) {
            match self.after_dot(self.span(dot)) {
                Ok(step) => each.extend(step),
                Err(error) => {
                    self.report_first(if self.at(Kind::STAR) {
                        let detail = "One .* cannot follow another. Write [*] for both.";
                        Diagnostic::error("Nested splat expression not allowed", detail)
                            .at(self.span(self.peek()))
                    } else {
                        error.at(self.span(star))
                    });
                    self.recovering = true;
                    return None;
                }
            }
        }
        Some(SplatStep::Splat { each, marker_span })
    }

    /// `[*]` takes every step that follows.
    fn full_splat(&mut self, open: Span) -> SplatStep {
        self.close_index("Missing close bracket on splat index");
        let marker_span = self.since(open);
        let mut each = Vec::new();
        self.nested(|p| {
            while matches!(p.peek().kind, Kind::Dot | OPEN) {
                each.extend(p.step());
            }
        });
        SplatStep::Splat { each, marker_span }
    }

    /// A whole text that is one traversal. Unlike an expression, it has no `.0` and no splat.
    pub(super) fn lone_traversal(&mut self) -> Option<Traversal> {
        self.with(Newlines::Ignored, |p| {
            let root = p.expect(Kind::Name, "Variable name required", "a name to start with")?;
            let mut traversal = Traversal::bare(p.text(root).into(), p.span(root));
            while !p.at(Kind::End) {
                let start = p.span(p.peek());
                let kind = p.lone_step()?;
                traversal.steps.push(Step { kind, span: p.since(start) });
            }
            traversal.span = p.since(traversal.span);
            Some(traversal)
        })
    }

    fn lone_step(&mut self) -> Option<StepKind> {
        if self.eat(Kind::Dot).is_some() {
            let name =
                self.expect(Kind::Name, "Attribute name required", "a name after the dot")?;
            return Some(StepKind::Attr(self.text(name).into()));
        }
        self.expect(OPEN, "Invalid character", "a dot or an opening bracket")?;
        let kind = if self.at(Kind::Open(Bracket::Quote)) {
            StepKind::String(self.plain_string())
        } else {
            let wanted =
                "a number or a key in double quotes (a shell removes quotes that are not escaped)";
            let digits = self.expect(Kind::Number, "Index value required", wanted)?;
            StepKind::Number(self.number(digits)?)
        };
        self.expect(CLOSE, "Unclosed index brackets", "a closing bracket")?;
        Some(kind)
    }
}

fn static_step(step: &SplatStep) -> Option<Step> {
    let (kind, &span) = match step {
        SplatStep::Attr { name, span } => (StepKind::Attr(name.clone()), span),
        SplatStep::Index { key, span } => match &key.kind {
            ExprKind::String(key) => (StepKind::String(key.clone()), span),
            ExprKind::Number(digits) => (StepKind::Number(digits.clone()), span),
            _ => return None,
        },
        SplatStep::Splat { .. } => return None,
    };
    Some(Step { kind, span })
}

fn apply(step: SplatStep, first: Kind, base: Expr) -> ExprKind {
    match step {
        SplatStep::Attr { name, span } => ExprKind::Attr { base, name, step_span: span },
        SplatStep::Index { key, span } => ExprKind::Index { base, key, step_span: span },
        SplatStep::Splat { each, marker_span } => {
            let kind = if first == Kind::Dot { SplatKind::Attribute } else { SplatKind::Full };
            ExprKind::Splat(Box::new(Splat { kind, source: base, each, marker_span }))
        }
    }
}
