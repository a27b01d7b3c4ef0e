//! `[a, b]` and `{ a = b }`.

use std::collections::HashSet;
use std::sync::Arc;

use terrane_hcl::{Expr, ExprKind, ObjectItem, ObjectKey};
use terrane_value::{Data, Marks, Type, Value};

use super::{Evaluator, Fault};

impl Evaluator<'_> {
    pub(super) fn tuple(&mut self, items: &[Expr]) -> Value {
        Value::tuple(items.iter().map(|item| self.value(item)))
    }

    pub(super) fn object(&mut self, items: &[ObjectItem]) -> Value {
        let mut entries = Vec::with_capacity(items.len());
        let mut marks = Marks::NONE;
        let mut json_names = HashSet::new();
        for item in items {
            let name = match &item.key {
                ObjectKey::Name { name, .. } => Some(name.clone()),
                ObjectKey::Expr(key) => self.key(key, &item.value, &mut marks),
            };
            let value = self.value(&item.value);
            let Some(name) = name else { continue };
            // The native syntax lets the last of a repeated key win.
            if let ObjectKey::Expr(key) = &item.key
                && is_json(key)
                && !json_names.insert(name.clone())
            {
                self.reject(key, "Duplicate object attribute", "This object already has this key.");
            }
            entries.push((name, value));
        }
        if entries.len() < items.len() {
            return Value::dynamic();
        }
        Value::object(entries).with_marks(marks)
    }

    /// `None` when the key is unknown or wrong.
    fn key(&mut self, key: &Expr, value: &Expr, marks: &mut Marks) -> Option<Arc<str>> {
        if matches!(&key.kind, ExprKind::Traversal(traversal) if !traversal.steps.is_empty()) {
            let detail = "Put this key in parentheses if it is a reference, or in quotes if it is \
                          a name with dots in it.";
            self.reject(key, "Ambiguous attribute key", detail);
            return None;
        }
        let before = self.failures.len();
        let given = self.value(key);
        *marks |= given.marks();
        let summary = |native| if is_json(key) { "Invalid object key expression" } else { native };
        if self.failures.len() > before {
            return None;
        }
        if given.is_null() {
            // HCL points at the value here.
            let subject = if is_json(key) { key.span } else { value.span };
            self.fail(Fault::new(summary("Null value as key"), "The key is null."), subject, key);
            return None;
        }
        self.key_text(&given, key, summary("Incorrect key type"))
    }

    /// `None` when the key is unknown or does not convert.
    pub(super) fn key_text(
        &mut self,
        key: &Value,
        expr: &Expr,
        summary: &'static str,
    ) -> Option<Arc<str>> {
        match self.convert(key, &Type::String).as_ref().map(Value::data) {
            Ok(Data::String(text)) => return Some(text.clone()),
            Ok(_) => {}
            Err(reason) => drop(self.reject(expr, summary, format!("This is no key: {reason}."))),
        }
        None
    }
}

fn is_json(key: &Expr) -> bool {
    matches!(key.kind, ExprKind::JsonString(_))
}
