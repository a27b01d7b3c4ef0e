//! The lines of a diagnostic that say what an expression's references held.

use std::collections::BTreeMap;

use terrane_hcl::{Expr, Traversal};
use terrane_value::{Data, Marks, Type, Value, quote};

use crate::evaluator::Binding;
use crate::{Scope, access};

/// In bytes. A longer string would bury the error.
const LONGEST_QUOTE: usize = 4096;

/// Each reference in `expr` with a statement about it, such as `("var.x", "is 3")`, in order of
/// name. Of a sensitive or ephemeral value it says only that it is one.
pub fn describe_references(expr: &Expr, scope: &dyn Scope) -> Vec<(String, String)> {
    describe(expr, Some(scope), &[])
}

pub(crate) fn describe(
    expr: &Expr,
    scope: Option<&dyn Scope>,
    bindings: &[Binding],
) -> Vec<(String, String)> {
    let line = |traversal: &Traversal| {
        let (mut value, mut used) = match bindings.iter().rfind(|b| b.name == traversal.root) {
            // An inner loop may run over part of an outer loop's secret, with no marks of its own.
            Some(binding) => {
                let marks = bindings.iter().fold(Marks::NONE, |marks, b| marks | b.inherited);
                (binding.value.with_marks(marks), 0)
            }
            None => scope?.resolve(traversal).ok()?,
        };
        // Where a step fails, the value before it is what explains the failure.
        for step in traversal.steps.iter().skip(used) {
            let Ok(next) = access::by_step(&value, &step.kind) else { break };
            (value, used) = (next, used + 1);
        }
        let steps = traversal.steps.iter().take(used).map(ToString::to_string);
        Some((traversal.root.to_string() + &steps.collect::<String>(), statement(&value)?))
    };
    let mut lines = BTreeMap::new();
    expr.visit_traversals(&mut |traversal| lines.extend(line(traversal)));
    lines.into_iter().collect()
}

fn statement(value: &Value) -> Option<String> {
    let sensitive = value.marks().contains(Marks::SENSITIVE);
    match (sensitive, value.marks().contains(Marks::EPHEMERAL)) {
        (true, true) => return Some("has an ephemeral, sensitive value".into()),
        (true, false) => return Some("has a sensitive value".into()),
        (false, true) => return Some("has an ephemeral value".into()),
        (false, false) => {}
    }
    let kind = value.ty().friendly_name();
    let count = |noun| format!("{} {noun}{}", value.len(), if value.len() == 1 { "" } else { "s" });
    Some(match value.data() {
        Data::Unknown(Type::Dynamic, _) => return None,
        Data::Unknown(Type::Object(_), _) => "is an object".into(),
        Data::Unknown(..) => format!("is a {kind}"),
        Data::Null(_) => "is null".into(),
        Data::Bool(truth) => format!("is {truth}"),
        Data::Number(number) => format!("is {number}"),
        Data::String(text) if text.len() > LONGEST_QUOTE => {
            format!("is a string of {} bytes", text.len())
        }
        Data::String(text) => format!("is {}", quote(text)),
        Data::Object(entries) => match &entries[..] {
            [] => "is object with no attributes".into(),
            [(name, _)] => format!("is object with 1 attribute {}", quote(name)),
            _ => format!("is object with {}", count("attribute")),
        },
        _ if value.is_empty() => format!("is empty {kind}"),
        _ => format!("is {kind} with {}", count("element")),
    })
}

/// The references in an expression. The type that `convert` takes holds none, though it looks so.
pub fn references(expr: &Expr) -> Vec<&terrane_hcl::Traversal> {
    let mut types = std::collections::HashSet::new();
    expr.visit_calls(&mut |call| {
        if let ("convert" | "core::convert", [_, ty]) = (&*call.name, &call.args[..]) {
            ty.visit_traversals(&mut |name| _ = types.insert(name.span));
        }
    });
    let mut found = Vec::new();
    expr.visit_traversals(&mut |traversal| found.push(traversal));
    found.retain(|traversal| !types.contains(&traversal.span));
    found
}
