//! Reading Google's objects, in which what is unset is left out.

use serde_json::Value;

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn last_segment(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or_default()
}

/// The segment of a name that follows `collection`.
pub fn member_of<'a>(name: &'a str, collection: &str) -> Option<&'a str> {
    name.split('/').skip_while(|segment| *segment != collection).nth(1)
}
