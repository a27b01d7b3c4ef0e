//! Google's rules for labels, which are the same in every API.

use serde_json::Value;

use crate::fields::{entries, text};
use crate::refusal::{Refusal, Result};

const MOST: usize = 64;

/// Checks the labels in the field at `path`. Every kind's `labels` is checked without being asked.
pub fn check(path: &str, labels: &Value) -> Result<()> {
    let count = entries(labels).count();
    if count > MOST {
        return Err(Refusal::field(path, &count.into(), format!("At most {MOST} are allowed.")));
    }
    for (key, value) in entries(labels) {
        if !(key.starts_with(char::is_alphabetic) && is_part(key) && is_part(text(value))) {
            let why = "A label's key and value hold at most 63 lowercase letters, digits, \
                       underscores and dashes, and the key starts with a letter.";
            return Err(Refusal::field(format!("{path}.{key}"), value, why));
        }
    }
    Ok(())
}

fn is_part(part: &str) -> bool {
    let is_allowed = |c: char| c.is_alphanumeric() && !c.is_uppercase() || "_-".contains(c);
    part.len() <= 128 && part.chars().count() <= 63 && part.chars().all(is_allowed)
}
