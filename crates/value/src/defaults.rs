//! The defaults that `optional(type, default)` declares.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Data, Entry, Type, Value, convert, unify};

/// The defaults anywhere inside a type constraint, in the constraint's shape.
///
/// Each constructor gives `None` when there is no default below it.
#[derive(Clone, Debug, PartialEq)]
pub struct Defaults(Arc<Shape>);

#[derive(Debug, PartialEq)]
enum Shape {
    Collection(Defaults),
    Tuple(Vec<Option<Defaults>>),
    Object { values: Vec<Entry>, nested: BTreeMap<Arc<str>, Defaults> },
}

impl Defaults {
    /// For a list, set or map, from the defaults of its element type.
    pub fn collection(element: Option<Defaults>) -> Option<Defaults> {
        element.map(|element| Defaults(Arc::new(Shape::Collection(element))))
    }

    pub fn tuple(elements: impl IntoIterator<Item = Option<Defaults>>) -> Option<Defaults> {
        let elements: Vec<_> = elements.into_iter().collect();
        elements.iter().any(Option::is_some).then(|| Defaults(Arc::new(Shape::Tuple(elements))))
    }

    /// From each attribute's name, its own default (converted to its type) and its type's defaults.
    pub fn object<K: Into<Arc<str>>>(
        attributes: impl IntoIterator<Item = (K, Option<Value>, Option<Defaults>)>,
    ) -> Option<Defaults> {
        let (mut values, mut nested) = (Vec::new(), BTreeMap::new());
        for (name, value, inner) in attributes {
            let name = crate::text::normalize_shared(name.into());
            values.extend(value.map(|value| (name.clone(), filled(inner.as_ref(), &value))));
            nested.extend(inner.map(|inner| (name, inner)));
        }
        let any = !values.is_empty() || !nested.is_empty();
        any.then(|| Defaults(Arc::new(Shape::Object { values, nested })))
    }

    /// Fills in missing and null attributes. It never fails: convert the result to the constraint
    /// afterwards, which reports whatever does not fit.
    pub fn apply(&self, value: &Value) -> Value {
        let result = match (value.elements(), value.entries()) {
            (Some(elements), _) => self.apply_to_elements(value, elements),
            (_, Some(entries)) => self.apply_to_entries(value, entries),
            _ => return value.clone(),
        };
        result.with_marks(value.marks())
    }

    fn apply_to_elements(&self, value: &Value, elements: &[Value]) -> Value {
        let inner = |index: usize| match &*self.0 {
            Shape::Collection(element) => Some(element),
            Shape::Tuple(elements) => elements.get(index)?.as_ref(),
            Shape::Object { .. } => None,
        };
        let tuple = Value::tuple(elements.iter().enumerate().map(|(i, e)| filled(inner(i), e)));
        if matches!(value.data(), Data::Tuple(_)) { tuple } else { recollect(tuple, value) }
    }

    fn apply_to_entries(&self, value: &Value, entries: &[Entry]) -> Value {
        let inner = |key: &str| match &*self.0 {
            Shape::Collection(element) => Some(element),
            Shape::Tuple(_) => None,
            Shape::Object { nested, .. } => nested.get(key),
        };
        let mut entries: Vec<_> =
            entries.iter().map(|(key, child)| (key.clone(), filled(inner(key), child))).collect();
        if let Shape::Object { values, .. } = &*self.0 {
            for (name, default) in values {
                match value.position(name).map(|index| &mut entries[index].1) {
                    None => entries.push((name.clone(), default.clone())),
                    Some(given) if given.is_null() => *given = default.clone(),
                    // Should it turn out null, the default replaces it.
                    Some(given) if !default.is_null() => *given = given.refined_not_null(),
                    Some(_) => {}
                }
            }
        }
        let object = Value::object(entries);
        if matches!(value.data(), Data::Object(_)) { object } else { recollect(object, value) }
    }
}

fn filled(defaults: Option<&Defaults>, value: &Value) -> Value {
    defaults.map_or_else(|| value.clone(), |defaults| defaults.apply(value))
}

/// Makes a tuple or object the kind of collection that it came from, if its parts still agree.
fn recollect(parts: Value, original: &Value) -> Value {
    if parts.is_empty() {
        return original.clone();
    }
    let types: Vec<Type> = parts.ty().parts().cloned().collect();
    unify(&types)
        .and_then(|element| convert(&parts, &original.ty().map_element(|_| element)).ok())
        .unwrap_or(parts)
}
