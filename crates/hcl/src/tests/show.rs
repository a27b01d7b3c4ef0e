//! Writes trees in a compact form that shows their grouping.

use crate::{Content, Expr, ExprKind, ObjectKey, SplatStep, TemplatePart};

fn list<T>(items: &[T], show: impl Fn(&T) -> String) -> String {
    items.iter().map(show).collect::<Vec<_>>().join(" ")
}

pub fn expr(e: &Expr) -> String {
    match &e.kind {
        ExprKind::Null => "null".into(),
        ExprKind::Bool(value) => value.to_string(),
        ExprKind::Number(digits) => digits.to_string(),
        ExprKind::String(text) => format!("{text:?}"),
        ExprKind::Template(all) => format!("<{}>", parts(all)),
        ExprKind::TemplateWrap(inner) => format!("(wrap {})", expr(inner)),
        ExprKind::Tuple(items) => format!("[{}]", list(items, expr)),
        ExprKind::Object(items) => {
            let shown = list(items, |item| match &item.key {
                ObjectKey::Name { name, .. } => format!(":{name}={}", expr(&item.value)),
                ObjectKey::Expr(key) => format!("{}={}", expr(key), expr(&item.value)),
            });
            format!("{{{shown}}}")
        }
        ExprKind::Traversal(traversal) => traversal.to_string(),
        ExprKind::Attr { base, name, .. } => format!("(attr {} {name})", expr(base)),
        ExprKind::Index { base, key, .. } => format!("(index {} {})", expr(base), expr(key)),
        ExprKind::Splat(splat) => {
            format!("({:?} {}*{})", splat.kind, expr(&splat.source), steps(&splat.each))
        }
        ExprKind::Call(call) => {
            format!(
                "{}({}{})",
                call.name,
                list(&call.args, expr),
                if call.expand_final { "..." } else { "" }
            )
        }
        ExprKind::Unary { op, operand } => format!("({op:?} {})", expr(operand)),
        ExprKind::Binary { op, left, right } => format!("({op:?} {} {})", expr(left), expr(right)),
        ExprKind::Conditional { condition, then, otherwise } => {
            format!("(? {} {} {})", expr(condition), expr(then), expr(otherwise))
        }
        ExprKind::For(each) => format!(
            "(for {} {} {}{}{}{})",
            variables(each.key_var.as_deref(), &each.value_var),
            expr(&each.collection),
            each.key.as_ref().map_or(String::new(), |key| expr(key) + "=>"),
            expr(&each.value),
            if each.group { "..." } else { "" },
            each.condition.as_ref().map_or(String::new(), |c| format!(" if {}", expr(c))),
        ),
        ExprKind::Parens(inner) => format!("({})", expr(inner)),
        ExprKind::JsonString(string) => {
            format!("j{}", string.template.as_ref().map_or("?".into(), expr))
        }
        ExprKind::Invalid => "?".into(),
    }
}

fn variables(key: Option<&str>, value: &str) -> String {
    key.map_or(value.into(), |key| format!("{key},{value}"))
}

fn steps(all: &[SplatStep]) -> String {
    let show = |step: &SplatStep| match step {
        SplatStep::Attr { name, .. } => format!(".{name}"),
        SplatStep::Index { key, .. } => format!("[{}]", expr(key)),
        SplatStep::Splat { each, .. } => format!("(*{})", steps(each)),
    };
    all.iter().map(show).collect()
}

fn parts(all: &[TemplatePart]) -> String {
    list(all, |part| match part {
        TemplatePart::Literal(text) => format!("{text:?}"),
        TemplatePart::Interpolation(inner) => expr(inner),
        TemplatePart::If(branch) => {
            format!(
                "(if {} <{}> <{}>)",
                expr(&branch.condition),
                parts(&branch.then),
                parts(&branch.otherwise)
            )
        }
        TemplatePart::For(each) => {
            let variables = variables(each.key_var.as_deref(), &each.value_var);
            format!("(for {variables} {} <{}>)", expr(&each.collection), parts(&each.body))
        }
    })
}

pub fn content(content: &Content) -> String {
    let attributes = content.attributes.iter().map(|a| format!("{}={}", a.name, expr(&a.expr)));
    let blocks = content.blocks.iter().map(|block| {
        let labels: String = block.labels.iter().map(|label| format!("/{}", label.text)).collect();
        format!("{}{labels}{{{}}}", block.kind, self::content(&block.body.items()))
    });
    attributes.chain(blocks).collect::<Vec<_>>().join(" ")
}
