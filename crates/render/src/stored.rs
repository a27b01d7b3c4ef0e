//! The value of an object in a state.

use terrane_address::Resource;
use terrane_state::{Attributes, Object};
use terrane_value::{Marks, Type, Value, json};

use crate::Schemas;

/// Marked where the state or the schema says that it is sensitive. Attributes that only a provider
/// could upgrade come as they are stored.
pub(crate) fn stored_value(resource: &Resource, object: &Object, schemas: Schemas) -> Value {
    let schema = schemas(&object.provider.source, resource.mode, &resource.type_name);
    let value = match &object.attributes {
        Attributes::Json(text) => {
            let current = schema.as_ref().filter(|schema| schema.version == object.schema_version);
            let typed = current
                .and_then(|schema| json::decode_dropping_extras(text, schema.block.ty()).ok());
            typed.or_else(|| json::decode_implied(text).ok()).unwrap_or(Value::null(Type::Dynamic))
        }
        Attributes::Flat(flat) => {
            Value::object(flat.iter().map(|(name, text)| (&**name, Value::string(text))))
        }
    };
    let value = value.with_marks_at(Marks::SENSITIVE, &object.sensitive_paths);
    match schema {
        Some(schema) => schema.block.mark_sensitive(&value),
        None => value,
    }
}
