//! Reads objects as state files store them. Attributes that the shape no longer has are dropped,
//! and new ones start unset.

use std::collections::BTreeMap;
use std::ops::Bound;

use serde_json::Value as Json;
use terrane_provider::Stored;
use terrane_value::{Number, Type, Value};

use super::Field;
use crate::attributes::sequence;
use crate::error::{Error, Result};

pub fn upgrade(root: &Field, stored: Stored<'_>) -> Result<Value> {
    let json = match stored {
        Stored::Json(text) => serde_json::from_str(text)
            .map_err(|error| Error::new(format!("Its attributes are not JSON: {error}.")))?,
        Stored::Flat(flat) => unflatten(&root.shape.ty, flat, ""),
    };
    object(root, &json)
}

fn object(parent: &Field, json: &Json) -> Result<Value> {
    let misfit = |field: &Field| {
        Error::new(format!("{:?} is not a {}.", field.name, field.shape.ty.friendly_name()))
    };
    if !json.is_object() {
        return Err(misfit(parent));
    }
    let attributes = parent.children.iter().map(|field| {
        let value = match &json[&*field.name] {
            Json::Null => field.unset(),
            Json::Array(items) if field.has_objects() => {
                let items = items.iter().map(|item| object(field, item));
                sequence(&field.shape.ty, items.collect::<Result<Vec<_>>>()?)
            }
            other => typed(&field.shape.ty, other).ok_or_else(|| misfit(field))?,
        };
        Ok((field.name.clone(), value))
    });
    Ok(Value::object(attributes.collect::<Result<Vec<_>>>()?))
}

/// JSON as a value of type `ty`. Google writes 64-bit numbers as text, and flat state everything.
pub fn typed(ty: &Type, json: &Json) -> Option<Value> {
    Some(match (ty, json) {
        (_, Json::Null) => Value::null(ty.clone()),
        (Type::String, Json::String(text)) => text.as_str().into(),
        (Type::String, Json::Number(_) | Json::Bool(_)) => json.to_string().into(),
        (Type::Bool | Type::Number, Json::String(text)) if text.is_empty() => {
            Value::null(ty.clone())
        }
        (Type::Bool, Json::Bool(flag)) => (*flag).into(),
        (Type::Bool, Json::String(text)) => match text.as_str() {
            "true" | "1" => true.into(),
            "false" | "0" => false.into(),
            _ => return None,
        },
        (Type::Number, Json::Number(number)) => Number::parse(&number.to_string()).ok()?.into(),
        (Type::Number, Json::String(text)) => Number::parse(text).ok()?.into(),
        (Type::List(element) | Type::Set(element), Json::Array(items)) => {
            sequence(ty, items.iter().map(|item| typed(element, item)).collect::<Option<Vec<_>>>()?)
        }
        (Type::Map(element), Json::Object(entries)) => {
            let entries =
                entries.iter().map(|(key, item)| Some((key.as_str(), typed(element, item)?)));
            Value::map((**element).clone(), entries.collect::<Option<Vec<_>>>()?)
        }
        (Type::Object(object), Json::Object(_)) => {
            let attributes = object.attributes().iter();
            let attributes =
                attributes.map(|a| Some((a.name.clone(), typed(&a.ty, &json[&*a.name])?)));
            Value::object(attributes.collect::<Option<Vec<_>>>()?)
        }
        _ => return None,
    })
}

/// The part of a flat map under `key`. Elements are numbered by index in a list and by hash in a
/// set. Either is accepted for both, which is all that version 0 of the firewall needs: its ports
/// were a set.
fn unflatten(ty: &Type, flat: &BTreeMap<String, String>, key: &str) -> Json {
    if ty.is_primitive() {
        return flat.get(key).map_or(Json::Null, |text| text.as_str().into());
    }
    let prefix = if key.is_empty() { String::new() } else { format!("{key}.") };
    let after = flat.range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded));
    let mut inside = after.map_while(|(key, _)| key.strip_prefix(&prefix)).peekable();
    if inside.peek().is_none() {
        return Json::Null;
    }
    let inside = inside.filter(|rest| !matches!(*rest, "#" | "%"));
    let child = |ty, name: &str| unflatten(ty, flat, &format!("{prefix}{name}"));
    match ty {
        Type::Object(object) => {
            object.attributes().iter().map(|a| (&*a.name, child(&a.ty, &a.name))).collect()
        }
        Type::Map(element) => inside.map(|name| (name, child(element, name))).collect(),
        Type::List(element) | Type::Set(element) => {
            let mut numbers: Vec<_> = inside.filter_map(|rest| rest.split('.').next()).collect();
            numbers.dedup();
            if numbers.first() == Some(&"0") {
                numbers.sort_by_key(|index| (index.len(), *index));
            }
            numbers.into_iter().map(|number| child(element, number)).collect()
        }
        _ => Json::Null,
    }
}
