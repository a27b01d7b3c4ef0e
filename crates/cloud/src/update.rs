//! The three ways in which Google's APIs lay an update over an object.

use serde_json::{Value, json};

use crate::fields::unset;
use crate::refusal::{Refusal, Result};
use crate::schema::{Field, Type, lookup};

/// JSON merge patch (RFC 7396): objects merge, null clears, and anything else replaces.
pub fn merge(body: &mut Value, patch: Value) {
    match (body, patch) {
        (Value::Object(body), Value::Object(patch)) => {
            for (name, value) in patch {
                merge(body.entry(name).or_insert(Value::Null), value);
            }
        }
        (body, patch) => *body = patch,
    }
}

/// Every field that a client may change takes the given value, or none.
pub fn replace(fields: &[Field], body: &mut Value, input: Value) {
    for field in fields
        .iter()
        .filter(|field| !field.fixed && !field.output && !matches!(field.of, Type::Ignored))
    {
        unset(body, field.name);
    }
    merge(body, input);
}

/// Each field that the mask names takes the given value, or none.
pub fn mask(fields: &'static [Field], body: &mut Value, input: &Value, mask: &str) -> Result<()> {
    if mask == "*" {
        replace(fields, body, input.clone());
        return Ok(());
    }
    for path in mask.split(',').map(str::trim) {
        copy(fields, body, input, path).ok_or_else(|| {
            Refusal::invalid(format!("The update mask names '{path}', which cannot be updated."))
        })?;
    }
    Ok(())
}

fn copy(fields: &'static [Field], body: &mut Value, input: &Value, path: &str) -> Option<()> {
    let (name, rest) = path.split_once('.').map_or((path, None), |(n, rest)| (n, Some(rest)));
    let field = lookup(fields, name)?;
    if field.output {
        return Some(());
    }
    let (body, input) = (&mut body[field.name], &input[field.name]);
    if rest.is_some() && body.is_null() {
        *body = json!({});
    }
    match (field.of, rest) {
        (Type::Ignored, _) => return None,
        (_, None) => *body = input.clone(),

        (Type::Map(..), Some(key)) if input[key].is_null() => drop(unset(body, key)),
        (Type::Map(..), Some(key)) => body[key] = input[key].clone(),
        (of, Some(rest)) => copy(of.fields()?, body, input, rest)?,
    }
    Some(())
}
