//! JSON values read as bodies and blocks.

use std::collections::HashSet;

use crate::{
    Attribute, Block, Body, Diagnostic, Diagnostics, Expr, ExprKind, Label, ObjectItem, ObjectKey,
    Span,
};

const WRONG_TYPE: &str = "Incorrect JSON value type";

/// How a body's value departs from one plain object. That is an error only once the body is read.
#[derive(Debug, PartialEq)]
pub(crate) struct Shape {
    /// Where the value starts, if it is not an object.
    non_object: Option<Span>,
    /// The values that should have been objects.
    misfits: Vec<Span>,
}

impl Shape {
    /// Returns the shape for the rest of the body, which need not report them again.
    pub fn report_misfits(&self, diagnostics: &mut Diagnostics) -> Shape {
        let detail = "Expected an object of arguments and blocks, or an array of such objects.";
        diagnostics.extend(
            self.misfits.iter().map(|&span| Diagnostic::error(WRONG_TYPE, detail).at(span)),
        );
        Shape { non_object: self.non_object, misfits: Vec::new() }
    }

    pub fn require_object(&self) -> Result<(), Diagnostic> {
        match self.non_object {
            Some(span) => {
                Err(Diagnostic::error(WRONG_TYPE, "Expected one object of arguments.").at(span))
            }
            None => Ok(()),
        }
    }
}

/// An array's or object's opening bracket, or all of any other value.
fn opening(value: &Expr) -> Span {
    match value.kind {
        ExprKind::Object(_) | ExprKind::Tuple(_) => {
            Span { end: value.span.start + 1, ..value.span }
        }
        _ => value.span,
    }
}

/// The name and value of an item of a JSON object.
pub(crate) fn property(item: &ObjectItem) -> Option<Attribute> {
    let ObjectKey::Expr(key) = &item.key else { return None };
    let ExprKind::JsonString(name) = &key.kind else { return None };
    let span = key.span.to(item.value.span);
    Some(Attribute { name: name.text.clone(), name_span: key.span, expr: item.value.clone(), span })
}

/// The properties of an object or of an array of objects, and where any other values are.
fn properties(value: &Expr) -> (Vec<Attribute>, Vec<Span>) {
    let objects = match &value.kind {
        ExprKind::Null => &[],
        ExprKind::Tuple(items) => items.as_slice(),
        _ => std::slice::from_ref(value),
    };
    let items = objects.iter().filter_map(Expr::as_map).flatten();
    let misfits = objects.iter().filter(|object| object.as_map().is_none());
    (items.filter_map(property).collect(), misfits.map(opening).collect())
}

pub(super) fn body(value: &Expr) -> Body {
    let (mut properties, misfits) = properties(value);
    properties.retain(|property| &*property.name != "//");
    let non_object = value.as_map().is_none().then(|| opening(value));
    let missing_item_span =
        non_object.unwrap_or_else(|| Span { start: value.span.end - 1, ..value.span });
    Body::json(properties, Shape { non_object, misfits }, missing_item_span)
}

/// The blocks that a property defines: one level of objects for each label, and then the bodies.
pub(crate) fn blocks(
    property: &Attribute,
    label_names: &[&str],
    diagnostics: &mut Diagnostics,
) -> Vec<Block> {
    let kind = &property.name;
    let mut labelled = vec![(Vec::new(), property.expr.clone())];
    for name in label_names {
        let wanted = format!("Expected an object with a property for each {kind} block's {name}.");
        for (labels, value) in std::mem::take(&mut labelled) {
            let (level, misfits) = properties(&value);
            diagnostics.extend(
                misfits.iter().map(|&span| Diagnostic::error(WRONG_TYPE, &wanted).at(span)),
            );
            if level.is_empty() {
                diagnostics
                    .push(Diagnostic::error("Missing block label", &wanted).at(opening(&value)));
            }
            labelled.extend(level.into_iter().map(|entry| {
                let label = Label { text: entry.name, span: entry.name_span };
                ([&labels[..], &[label]].concat(), entry.expr)
            }));
        }
    }
    let mut blocks = Vec::new();
    for (labels, value) in labelled {
        let bodies = match &value.kind {
            ExprKind::Null => &[],
            ExprKind::Object(_) => std::slice::from_ref(&value),
            ExprKind::Tuple(items) => items.as_slice(),
            _ => {
                let detail =
                    format!("Expected an object for one {kind} block, or an array for several.");
                diagnostics.push(Diagnostic::error(WRONG_TYPE, detail).at(value.span));
                continue;
            }
        };
        blocks.extend(bodies.iter().map(|each| Block {
            kind: kind.clone(),
            kind_span: property.name_span,
            labels: labels.clone(),
            body: body(each),
            header: opening(&value),
            span: each.span,
        }));
    }
    blocks
}

/// Keeps the first of each name.
pub(crate) fn drop_repeats(
    attributes: &mut Vec<Attribute>,
    summary: &str,
    diagnostics: &mut Diagnostics,
) {
    let mut seen = HashSet::new();
    attributes.retain(|attribute| {
        let is_first = seen.insert(attribute.name.clone());
        if !is_first {
            let detail =
                format!("The argument {:?} was already set. Keep one of the two.", attribute.name);
            diagnostics.push(Diagnostic::error(summary, detail).at(attribute.name_span));
        }
        is_first
    });
}
