//! Reads and sets the fields of a JSON body, any of which may be unset.

use serde_json::Value;

/// The text of a field, empty when the field is unset.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The items of a field, none when the field is unset.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The entries of a map, none when the field is unset.
pub fn entries(map: &Value) -> impl Iterator<Item = (&str, &Value)> {
    map.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

/// Reads a duration as JSON carries it: `3.5s`.
pub fn duration(text: &str) -> Option<jiff::SignedDuration> {
    jiff::SignedDuration::try_from_secs_f64(text.strip_suffix('s')?.parse().ok()?).ok()
}

/// An integer field, whether JSON carries it as a number or as text.
pub fn int(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())
}

/// Adds an item to a list that may be unset.
pub fn push(list: &mut Value, item: Value) {
    match list {
        Value::Array(items) => items.push(item),
        _ => *list = vec![item].into(),
    }
}

/// Gives a field a value if it is unset.
pub fn or_default(field: &mut Value, value: impl Into<Value>) {
    if field.is_null() {
        *field = value.into();
    }
}

pub fn unset(object: &mut Value, field: &str) -> Option<Value> {
    object.as_object_mut()?.remove(field)
}
