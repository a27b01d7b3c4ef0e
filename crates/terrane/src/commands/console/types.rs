//! The function `type`, which only the console has.

use terrane_hcl::{Call, Diagnostic, Expr};
use terrane_render::printable;
use terrane_value::Type;

use crate::app::Result;

pub fn is_type(call: &Call) -> bool {
    matches!(&*call.name, "type" | "core::type")
}

/// A type is no value, so nothing can be built from it.
pub fn refuse_within(expr: &Expr) -> Result {
    let mut found = false;
    expr.visit_calls(&mut |call| found |= is_type(call));
    let detail = "type(...) must be the whole expression.";
    if found {
        Err(Diagnostic::error("Invalid use of type function", detail).into())
    } else {
        Ok(())
    }
}

/// Laid out as Terraform does it, for a line that is indented `depth` times.
pub fn describe(ty: &Type, depth: usize) -> String {
    let inner = |ty| describe(ty, depth + 1);
    let list = |open: &str, items: Vec<String>, close: &str| {
        let margin = "    ".repeat(depth);
        let lines: String = items.iter().map(|item| format!("\n{margin}    {item},")).collect();
        if items.is_empty() {
            format!("{open}{close}")
        } else {
            format!("{open}{lines}\n{margin}{close}")
        }
    };
    let collection = |kind: &str, element| match element {
        &Type::Object(_) | &Type::Tuple(_) => list(&format!("{kind}("), vec![inner(element)], ")"),
        _ => format!("{kind}({})", describe(element, depth)),
    };
    match ty {
        Type::Dynamic => "dynamic".into(),
        Type::Bool | Type::Number | Type::String => ty.friendly_name(),
        Type::List(element) => collection("list", &**element),
        Type::Set(element) => collection("set", &**element),
        Type::Map(element) => collection("map", &**element),
        Type::Tuple(elements) => list("tuple([", elements.iter().map(inner).collect(), "])"),
        Type::Object(object) => {
            let attributes = object.attributes().iter();
            let items = attributes.map(|a| format!("{}: {}", printable(&a.name), inner(&a.ty)));
            list("object({", items.collect(), "})")
        }
    }
}
