//! Turns objects into Google's JSON and back.

use std::collections::HashMap;

use serde_json::{Map, Value as Json, json};
use terrane_value::{Data, Type, Value};

use super::Field;
use super::stored::typed;
use crate::attributes::{Attributes, sequence, zero};
use crate::error::{Error, Result, elements};
use crate::names::{Pattern, last_segment};

/// A request body with these fields of `object`. A blank is left out, unless it has to clear a
/// value in `prior`.
pub fn encode<'a>(
    fields: impl IntoIterator<Item = &'a Field>,
    object: &Value,
    prior: Option<&Value>,
) -> Result<Json> {
    Encoder { resource: object, travels: Field::is_sent }.object(fields, object, prior)
}

/// The same with what Google set too.
pub(super) fn encode_whole(root: &Field, object: &Value) -> Result<Json> {
    let mut whole = Encoder { resource: object, travels: Field::is_loaded }.object(
        &root.children,
        object,
        None,
    )?;
    // Several fields may travel under one name, and then the one that is sent counts.
    if let (Json::Object(whole), Json::Object(sent)) =
        (&mut whole, encode(&root.children, object, None)?)
    {
        whole.extend(sent.into_iter().filter(|(_, value)| !value.is_object() && !value.is_array()));
    }
    Ok(whole)
}

struct Encoder<'a> {
    /// Says where links given as bare names point.
    resource: &'a Value,
    travels: fn(&Field) -> bool,
}

impl Encoder<'_> {
    fn object<'a>(
        &self,
        fields: impl IntoIterator<Item = &'a Field>,
        object: &Value,
        prior: Option<&Value>,
    ) -> Result<Json> {
        let mut body = json!({});
        for field in fields.into_iter().filter(|field| (self.travels)(field)) {
            let value = object.attr(&field.name);
            let prior =
                prior.map(|prior| prior.attr(&field.name)).filter(|prior| !prior.is_blank());
            let meant = field.send_empty && !value.is_null() && !field.shape.is_block;
            if value.is_known() && (!value.is_blank() || meant || prior.is_some()) {
                let mut json = self.field(field, value, prior)?;
                if let Some(encode) = field.encode {
                    json = encode(json, object);
                }
                let slot = field.wire.split('.').fold(&mut body, |json, key| {
                    if !json.is_object() {
                        *json = json!({});
                    }
                    &mut json[key]
                });
                match (slot, json) {
                    // Other fields may have put parts of the same object there.
                    (Json::Object(parts), Json::Object(more)) => parts.extend(more),
                    (slot, json) => *slot = json,
                }
            }
        }
        Ok(body)
    }

    fn field(&self, field: &Field, value: &Value, prior: Option<&Value>) -> Result<Json> {
        if !(field.shape.is_block && field.shape.max_items == 1) {
            let filled = if value.is_null() { &zero(&field.shape.ty) } else { value };
            return self.value(field, filled);
        }
        let block = value.children().next();
        let prior = prior.and_then(|prior| prior.children().next());
        let mut json =
            block.map_or(Ok(Json::Null), |block| self.object(&field.children, block, prior))?;
        if let Some(flag) = field.presence_flag {
            json[flag] = block.is_some().into();
        }
        Ok(json)
    }

    fn value(&self, field: &Field, value: &Value) -> Result<Json> {
        Ok(match value.data() {
            Data::Null(_) | Data::Unknown(..) => Json::Null,
            Data::Bool(flag) => (*flag).into(),
            Data::Number(number) => {
                number.to_i64().map_or_else(|| number.to_f64().into(), Json::from)
            }
            Data::String(text) => match field.link.filter(|_| !text.is_empty()) {
                Some(target) => self.link(target, text)?.into(),
                None => (**text).into(),
            },
            Data::List(items) | Data::Set(items) | Data::Tuple(items) => {
                items.iter().map(|item| self.value(field, item)).collect::<Result<_>>()?
            }
            Data::Map(entries) => {
                let entries = entries
                    .iter()
                    .map(|(key, item)| Ok((key.to_string(), self.value(field, item)?)));
                entries.collect::<Result<Map<_, _>>>()?.into()
            }
            Data::Object(_) => self.object(&field.children, value, None)?,
        })
    }

    fn link(&self, target: Pattern, given: &str) -> Result<String> {
        let given = if target.parse_full(given).is_some() { given } else { last_segment(given) };
        target.name(&target.parse_into(given, self.resource)?)
    }
}

/// The object that `json` describes. What Google leaves out is zero, as in the official provider's
/// state. Blank collections and the elements of sets keep the form they have in `known`.
pub fn decode(parent: &Field, json: &Json, known: &Value) -> Result<Value> {
    let attributes = parent.children.iter().map(|field| {
        let prior = known.get(&field.name).filter(|prior| prior.is_known());
        let value = match field.is_read() {
            true => decode_field(
                field,
                field.wire.split('.').fold(json, |json, key| &json[key]),
                prior,
            )?,
            false => {
                let kept = prior.filter(|prior| !prior.is_null()).or(field.default.as_ref());
                kept.map_or_else(|| field.unset(), Value::unknown_as_null)
            }
        };
        Ok((field.name.clone(), value))
    });
    Ok(Value::object(attributes.collect::<Result<Vec<_>>>()?))
}

fn decode_field(field: &Field, json: &Json, prior: Option<&Value>) -> Result<Value> {
    let (ty, none) = (&field.shape.ty, Value::null(Type::Dynamic));
    let rewritten = field.decode.map(|decode| decode(json, prior.unwrap_or(&none)));
    let json = rewritten.as_ref().unwrap_or(json);
    let value = if json.is_null() {
        field.default.clone().filter(|_| field.absent_means_default).unwrap_or_else(|| zero(ty))
    } else if field.has_objects() {
        let listed = prior.filter(|_| matches!(ty, Type::List(_))).unwrap_or(&none);
        let priors = listed.children().chain(std::iter::repeat(&none));
        let items = objects(field, json, prior).iter().zip(priors);
        sequence(
            ty,
            items.map(|(item, prior)| decode(field, item, prior)).collect::<Result<Vec<_>>>()?,
        )
    } else {
        typed(ty, json).ok_or_else(|| {
            Error::new(format!(
                "In Google's answer, {:?} is not a {}.",
                field.wire,
                ty.friendly_name()
            ))
        })?
    };
    Ok(match prior {
        Some(prior) if ty.is_collection() && value.is_blank() && prior.is_blank() => prior.clone(),
        Some(prior) if matches!(ty, Type::Set(_)) => {
            let known = prior.children().filter(|item| item.is_wholly_known());
            let spellings: HashMap<_, _> = known.map(|item| (field.key(item), item)).collect();
            value.map_children(|item| (*spellings.get(&field.key(item)).unwrap_or(&item)).clone())
        }
        _ => value,
    })
}

/// The objects that stand for a field's blocks.
fn objects<'a>(field: &Field, json: &'a Json, prior: Option<&Value>) -> &'a [Json] {
    let Some(object) = json.as_object() else { return elements(json) };
    let present = match field.presence_flag {
        Some(flag) => json[flag] == true,
        None => {
            !object.is_empty() || field.send_empty || prior.is_some_and(|prior| !prior.is_blank())
        }
    };
    if present { std::slice::from_ref(json) } else { &[] }
}
