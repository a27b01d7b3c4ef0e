//! Reads expressions without evaluating them.

use std::sync::Arc;

use crate::{
    Call, Diagnostics, Expr, ExprKind, ObjectItem, ObjectKey, SplatStep, Step, StepKind,
    TemplatePart, Traversal,
};

impl Expr {
    /// The expression as a plain reference. `null`, `true` and `false` count as names, and a JSON
    /// string counts if its text is one, with no `${ }` around it.
    pub fn as_traversal(&self) -> Option<Traversal> {
        match &self.kind {
            ExprKind::Traversal(traversal) => Some(traversal.clone()),
            ExprKind::JsonString(string) => string.origin.parse_traversal(&string.text).0,
            ExprKind::Null => Some(Traversal::bare("null".into(), self.span)),
            ExprKind::Bool(value) => Some(Traversal::bare(value.to_string().into(), self.span)),
            // `null.west` names a configuration of the provider `null`.
            ExprKind::Attr { base, name, step_span } => {
                let mut traversal = base.as_traversal()?;
                traversal.steps.push(Step { kind: StepKind::Attr(name.clone()), span: *step_span });
                Some(Traversal { span: self.span, ..traversal })
            }
            _ => None,
        }
    }

    /// The expression as a single name.
    pub fn as_keyword(&self) -> Option<Arc<str>> {
        self.as_traversal().filter(|traversal| traversal.steps.is_empty()).map(|bare| bare.root)
    }

    /// The items of `[a, b]`.
    pub fn as_list(&self) -> Option<&[Expr]> {
        match &self.kind {
            ExprKind::Tuple(items) => Some(items),
            _ => None,
        }
    }

    /// The items of `{ a = b }`.
    pub fn as_map(&self) -> Option<&[ObjectItem]> {
        match &self.kind {
            ExprKind::Object(items) => Some(items),
            _ => None,
        }
    }

    /// The expression as `name(args)`, which in JSON is the text of a string.
    pub fn as_call(&self) -> Option<Call> {
        match &self.as_native().ok()?.kind {
            ExprKind::Call(call) => Some(Call::clone(call)),
            _ => None,
        }
    }

    /// A JSON string's text parsed as a native expression. Any other expression is itself.
    pub fn as_native(&self) -> Result<Expr, Diagnostics> {
        let ExprKind::JsonString(string) = &self.kind else {
            return Ok(self.clone());
        };
        let (expr, diagnostics) = string.origin.parse_expression(&string.text);
        if diagnostics.has_errors() { Err(diagnostics) } else { Ok(expr) }
    }

    /// Visits, in source order, each reference to a variable that no `for` in the expression binds.
    pub fn visit_traversals<'a>(&'a self, visit: &mut impl FnMut(&'a Traversal)) {
        Walk::run(self, &mut |expr, bound| {
            if let ExprKind::Traversal(traversal) = &expr.kind
                && !bound.contains(&&*traversal.root)
            {
                visit(traversal);
            }
        });
    }

    /// Visits each call, outer before inner.
    pub fn visit_calls<'a>(&'a self, visit: &mut impl FnMut(&'a Call)) {
        self.visit(&mut |expr| {
            if let ExprKind::Call(call) = &expr.kind {
                visit(call);
            }
        });
    }

    /// Visits this expression and every one inside it, outer before inner.
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        Walk::run(self, &mut |expr, _| visit(expr));
    }
}

impl ObjectKey {
    /// The key as a reference, as in `providers = { google.east = google }`.
    pub fn as_traversal(&self) -> Option<Traversal> {
        match self {
            ObjectKey::Name { name, span } => Some(Traversal::bare(name.clone(), *span)),
            ObjectKey::Expr(expr) => expr.as_traversal(),
        }
    }

    /// The key as a single name.
    pub fn as_keyword(&self) -> Option<Arc<str>> {
        match self {
            ObjectKey::Name { name, .. } => Some(name.clone()),
            ObjectKey::Expr(expr) => expr.as_keyword(),
        }
    }
}

/// Takes an expression and the names that are bound around it.
type Visitor<'a, 'v> = &'v mut dyn FnMut(&'a Expr, &[&str]);

struct Walk<'a, 'v> {
    bound: Vec<&'a str>,
    visit: Visitor<'a, 'v>,
}

impl<'a, 'v> Walk<'a, 'v> {
    fn run(expr: &'a Expr, visit: Visitor<'a, 'v>) {
        Walk { bound: Vec::new(), visit }.expr(expr);
    }

    fn each(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        for expr in exprs {
            self.expr(expr);
        }
    }

    fn binding(&mut self, key: Option<&'a str>, value: &'a str, walk: impl FnOnce(&mut Self)) {
        let outer = self.bound.len();
        self.bound.extend(key.into_iter().chain([value]));
        walk(self);
        self.bound.truncate(outer);
    }

    fn expr(&mut self, expr: &'a Expr) {
        (self.visit)(expr, &self.bound);
        match &expr.kind {
            ExprKind::Null
            | ExprKind::Bool(_)
            | ExprKind::Number(_)
            | ExprKind::String(_)
            | ExprKind::Traversal(_)
            | ExprKind::Invalid => {}
            ExprKind::TemplateWrap(inner)
            | ExprKind::Parens(inner)
            | ExprKind::Attr { base: inner, .. }
            | ExprKind::Unary { operand: inner, .. } => self.expr(inner),
            ExprKind::Index { base: first, key: second, .. }
            | ExprKind::Binary { left: first, right: second, .. } => self.each([first, second]),
            ExprKind::Conditional { condition, then, otherwise } => {
                self.each([condition, then, otherwise])
            }
            ExprKind::Template(parts) => self.parts(parts),
            ExprKind::Tuple(items) => self.each(items),
            ExprKind::Call(call) => self.each(&call.args),
            ExprKind::JsonString(string) => self.each(&string.template),
            ExprKind::Object(items) => {
                for item in items {
                    if let ObjectKey::Expr(key) = &item.key {
                        self.expr(key);
                    }
                    self.expr(&item.value);
                }
            }
            ExprKind::Splat(splat) => {
                self.expr(&splat.source);
                self.steps(&splat.each);
            }
            ExprKind::For(each) => {
                self.expr(&each.collection);
                self.binding(each.key_var.as_deref(), &each.value_var, |walk| {
                    walk.each(each.key.iter().chain([&each.value]).chain(&each.condition));
                });
            }
        }
    }

    fn steps(&mut self, steps: &'a [SplatStep]) {
        for step in steps {
            match step {
                SplatStep::Attr { .. } => {}
                SplatStep::Index { key, .. } => self.expr(key),
                SplatStep::Splat { each, .. } => self.steps(each),
            }
        }
    }

    fn parts(&mut self, parts: &'a [TemplatePart]) {
        for part in parts {
            match part {
                TemplatePart::Literal(_) => {}
                TemplatePart::Interpolation(expr) => self.expr(expr),
                TemplatePart::If(branch) => {
                    self.expr(&branch.condition);
                    self.parts(&branch.then);
                    self.parts(&branch.otherwise);
                }
                TemplatePart::For(each) => {
                    self.expr(&each.collection);
                    self.binding(each.key_var.as_deref(), &each.value_var, |walk| {
                        walk.parts(&each.body)
                    });
                }
            }
        }
    }
}
