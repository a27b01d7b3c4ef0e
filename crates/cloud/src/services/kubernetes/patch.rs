//! JSON patches (RFC 6902) and merge patches.

use serde_json::Value;

use super::unprocessable;
use crate::fields::{text, unset};
use crate::refusal::{Refusal, Result};
use crate::{router, update};

pub fn apply(media: &str, mut object: Value, body: &[u8]) -> Result<Value> {
    match media {
        "application/json-patch+json" => {
            // Go writes a patch without operations as null.
            let operations: Option<Vec<Value>> = serde_json::from_slice(body)
                .map_err(|_| Refusal::invalid("a JSON patch must be a list of operations"))?;
            for operation in operations.unwrap_or_default() {
                operate(&mut object, &operation).ok_or_else(|| {
                    let (name, path) = (text(&operation["op"]), text(&operation["path"]));
                    unprocessable(format!("the patch's operation \"{name}\" fails at \"{path}\""))
                })?;
            }
        }
        "application/merge-patch+json" | "application/strategic-merge-patch+json" => {
            update::merge(&mut object, router::parse_body(body)?);
        }
        _ => return Err(Refusal::unimplemented(format!("patches of the type '{media}'"))),
    }
    Ok(object)
}

fn operate(object: &mut Value, operation: &Value) -> Option<()> {
    let (path, from) = (text(&operation["path"]), text(&operation["from"]));
    let value = operation["value"].clone();
    match text(&operation["op"]) {
        "add" => add(object, path, value),
        "remove" => remove(object, path).map(drop),
        // As in Kubernetes, the field need not be there.
        "replace" => {
            remove(object, path);
            add(object, path, value)
        }
        "move" => remove(object, from).and_then(|value| add(object, path, value)),
        "copy" => object.pointer(from).cloned().and_then(|value| add(object, path, value)),
        "test" => (object.pointer(path).unwrap_or(&Value::Null) == &value).then_some(()),
        _ => None,
    }
}

fn parent<'a>(object: &'a mut Value, path: &str) -> Option<(&'a mut Value, String)> {
    let (parent, key) = path.rsplit_once('/')?;
    Some((object.pointer_mut(parent)?, key.replace("~1", "/").replace("~0", "~")))
}

fn add(object: &mut Value, path: &str, value: Value) -> Option<()> {
    match parent(object, path)? {
        (Value::Object(fields), key) => drop(fields.insert(key, value)),
        (Value::Array(items), key) if key == "-" => items.push(value),
        (Value::Array(items), key) => {
            items.insert(key.parse().ok().filter(|place| *place <= items.len())?, value);
        }
        _ => return None,
    }
    Some(())
}

fn remove(object: &mut Value, path: &str) -> Option<Value> {
    match parent(object, path)? {
        (Value::Array(items), key) => {
            Some(items.remove(key.parse().ok().filter(|place| *place < items.len())?))
        }
        (parent, key) => unset(parent, &key),
    }
}
