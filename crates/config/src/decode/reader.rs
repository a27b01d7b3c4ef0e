//! Reads the constants, keywords and references of which meta-arguments are made.

use terrane_address::Name;
use terrane_hcl::{
    Attribute, Block, Body, BodySchema, Content, Diagnostic, Diagnostics, Expr, ExprKind, Sources,
    Span, Traversal,
};
use terrane_value::{Type, Value, convert};

use crate::{Repetition, Stage};

pub struct Reader<'a> {
    sources: &'a Sources,
    /// Whether the file being read is an override file.
    pub overriding: bool,
    pub diagnostics: Diagnostics,
    pub later: Vec<(Stage, Diagnostic)>,
}

/// A schema of optional arguments and of blocks without labels.
pub fn schema<'a>(attributes: &[&'a str], blocks: &[&'a str]) -> BodySchema<'a> {
    let schema = attributes.iter().fold(BodySchema::new(), |schema, name| schema.attribute(name));
    blocks.iter().fold(schema, |schema, kind| schema.block(kind, &[]))
}

impl<'a> Reader<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        Self { sources, overriding: false, diagnostics: Diagnostics::new(), later: Vec::new() }
    }

    pub fn error(&mut self, span: Span, summary: impl Into<String>, detail: impl Into<String>) {
        self.diagnostics.push(Diagnostic::error(summary, detail).at(span));
    }

    pub fn take<T>(&mut self, result: Result<T, impl Into<Diagnostics>>) -> Option<T> {
        result.map_err(|errors| self.diagnostics.append(errors)).ok()
    }

    /// What `read` gives, unless it reports an error.
    pub fn flawless<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let before = self.diagnostics.len();
        read(self).filter(|_| !self.diagnostics[before..].iter().any(Diagnostic::is_error))
    }

    pub fn duplicate(&mut self, what: &str, first: Span, second: Span) {
        let detail =
            format!("There may be only one, and the first is at {}.", self.sources.describe(first));
        self.error(second, format!("Duplicate {what}"), detail);
    }

    pub fn content(&mut self, body: &Body, schema: &BodySchema<'_>) -> Content {
        let (content, diagnostics) = body.content(schema);
        self.diagnostics.append(diagnostics);
        content
    }

    pub fn attributes(&mut self, body: &Body) -> Vec<Attribute> {
        let (attributes, diagnostics) = body.just_attributes();
        self.diagnostics.append(diagnostics);
        attributes
    }

    /// A block's meta-arguments, and a body of all else, including what its `_` block escapes.
    pub fn split(&mut self, block: &Block, schema: BodySchema<'_>) -> (Content, Body) {
        let (content, rest, diagnostics) = block.body.partial_content(&schema.block("_", &[]));
        self.diagnostics.append(diagnostics);
        let rest = match self.single(&content, "_") {
            Some(escaped) => rest.joined(&escaped.body, &mut self.diagnostics),
            None => rest,
        };
        (content, rest)
    }

    /// Keeps the body of a base declaration, or merges that of an override into it.
    pub fn set_body(&self, body: &mut Body, new: Body) {
        *body = if self.overriding { Body::overridden(body.clone(), new) } else { new };
    }

    /// The first block of a kind that may stand only once.
    pub fn single<'c>(&mut self, content: &'c Content, kind: &str) -> Option<&'c Block> {
        let mut blocks = content.blocks.iter().filter(|block| *block.kind == *kind);
        let first = blocks.next()?;
        blocks.for_each(|block| {
            self.duplicate(&format!("{kind:?} block"), first.header, block.header)
        });
        Some(first)
    }

    pub fn refuse_reserved(&mut self, parent: &Block, content: &Content, kinds: &[&str]) {
        for block in content.blocks.iter().filter(|block| kinds.contains(&&*block.kind)) {
            let detail = format!(
                "The block type {:?} is reserved here for later versions of the language.",
                block.kind
            );
            self.error(
                block.kind_span,
                format!("Reserved block type name in {} block", parent.kind),
                detail,
            );
        }
    }

    pub fn refuse_actions(&mut self, block: &Block) {
        let detail =
            format!("Terrane does not run actions, so it cannot honour this {} block.", block.kind);
        self.error(block.header, "Actions are not supported", detail);
    }

    /// Whether the block stands in an override file, which is an error for its kind.
    pub fn refuse_override(&mut self, block: &Block) -> bool {
        if self.overriding {
            let summary = format!("Cannot override {} blocks", block.kind);
            self.error(
                block.header,
                summary,
                "Move this block to a file that is not an override file.",
            );
        }
        self.overriding
    }

    /// Terraform drops some blocks of an override file without a word. We say so when planning.
    pub fn ignore_override(&mut self, block: &Block) {
        let detail = format!("In an override file, {} blocks have no effect.", block.kind);
        self.later
            .push((Stage::Plan, Diagnostic::warning("Block ignored", detail).at(block.header)));
    }

    /// A block's label, which should be an identifier. `what` is, for example, `variable name`.
    pub fn label(&mut self, block: &Block, position: usize, what: &str) -> Name {
        let label = &block.labels[position];
        self.require_identifier(&label.text, Some(label.span), what);
        label.text.clone()
    }

    pub fn require_identifier(&mut self, name: &str, span: Option<Span>, what: &str) {
        if !terrane_hcl::is_identifier(name) {
            let detail = format!(
                "{name:?} must start with a letter or an underscore, and hold only letters, digits, underscores and dashes."
            );
            self.diagnostics
                .push(Diagnostic::error(format!("Invalid {what}"), detail).at_opt(span));
        }
    }

    pub fn constant(&mut self, expr: &Expr) -> Option<Value> {
        self.take(terrane_eval::evaluate_constant(expr))
    }

    fn typed(&mut self, content: &Content, name: &str, ty: &Type) -> Option<Value> {
        let expr = &content.attribute(name)?.expr;
        let value = convert(&self.constant(expr)?, ty).ok().filter(|value| !value.is_null());
        if value.is_none() {
            self.error(
                expr.span,
                "Unsuitable value type",
                format!("{name} must be a {}.", ty.friendly_name()),
            );
        }
        value
    }

    /// Sets `flag` if the argument is there.
    pub fn flag(&mut self, content: &Content, name: &str, flag: &mut bool) {
        *flag = self
            .typed(content, name, &Type::Bool)
            .and_then(|value| value.as_bool())
            .unwrap_or(*flag);
    }

    /// Sets `text` if the argument is there.
    pub fn text(&mut self, content: &Content, name: &str, text: &mut Option<String>) {
        if let Some(value) = self.typed(content, name, &Type::String) {
            *text = value.as_str().map(String::from);
        }
    }

    pub fn list<'e>(&mut self, expr: &'e Expr) -> &'e [Expr] {
        expr.as_list().unwrap_or_else(|| {
            self.error(
                expr.span,
                "Invalid expression",
                "A list written out in square brackets is required.",
            );
            &[]
        })
    }

    pub fn traversal(&mut self, expr: &Expr) -> Option<Traversal> {
        let traversal = expr.as_traversal();
        if traversal.is_none() {
            let detail = "A plain reference is required: names and constant keys, with no quotes, calls or operators.";
            self.error(expr.span, "Invalid expression", detail);
        }
        traversal
    }

    /// Reads `"a.b"` as `a.b`, as Terraform 0.11 wrote it. `what` is `references` or `keywords`.
    pub fn unquote(&mut self, expr: &Expr, what: &str) -> Option<Expr> {
        let ExprKind::String(text) = &expr.kind else { return Some(expr.clone()) };
        let (span, summary) = (expr.span, format!("Quoted {what} are deprecated"));
        self.diagnostics.push(
            Diagnostic::warning(summary, "Remove the quotes, which Terraform 0.11 needed.")
                .at(span),
        );
        let (traversal, errors) = terrane_hcl::parse_traversal(text, span.file);
        if errors.has_errors() {
            self.diagnostics.extend(errors.into_iter().map(|error| error.at(span).within(span)));
            return None;
        }
        let mut traversal = Traversal { span, root_span: span, ..traversal };
        traversal.steps.iter_mut().for_each(|step| step.span = span);
        Some(Expr::new(ExprKind::Traversal(traversal), span))
    }

    /// A traversal that may be in quotes.
    pub fn reference(&mut self, expr: &Expr) -> Option<Traversal> {
        let expr = self.unquote(expr, "references")?;
        self.traversal(&expr)
    }

    pub fn depends_on(&mut self, content: &Content, depends_on: &mut Vec<Traversal>) {
        let Some(attribute) = content.attribute("depends_on") else { return };
        let references: Vec<_> =
            self.list(&attribute.expr).iter().filter_map(|item| self.reference(item)).collect();
        if !self.overriding {
            *depends_on = references;
        } else if let Some(first) = references.first() {
            self.error(
                first.span,
                "Unsupported override",
                "An override file cannot set depends_on.",
            );
        }
    }

    /// Where an override leaves both, `count` wins over `for_each`.
    pub fn repetition(&mut self, content: &Content, repetition: &mut Repetition) {
        let (count, for_each) = (content.attribute("count"), content.attribute("for_each"));
        if let (Some(_), Some(for_each)) = (count, for_each) {
            let summary = "Invalid combination of \"count\" and \"for_each\"";
            self.error(for_each.name_span, summary, "A block may have one of the two, not both.");
        }
        if let Some(count) = count {
            *repetition = Repetition::Count(count.expr.clone());
        } else if let Some(for_each) =
            for_each.filter(|_| !matches!(repetition, Repetition::Count(_)))
        {
            *repetition = Repetition::ForEach(for_each.expr.clone());
        }
    }
}
