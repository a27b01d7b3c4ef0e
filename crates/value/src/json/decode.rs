//! JSON text to a value.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::reader::{Reader, Token};
use crate::convert::parse_bool;
use crate::wire::{self, ObjectBuilder, Outcome};
use crate::{ConvertError, Number, ObjectType, Type, Value};

/// Reads what [`super::encode`] wrote for `ty`. Missing attributes are null, and a string may stand
/// for a number or bool, or the reverse.
pub fn decode(text: &str, ty: &Type) -> Result<Value, ConvertError> {
    whole(text, |reader| Typed { drop_extras: false }.value(reader, &ty.without_optionals()))
}

/// As [`decode`], but passes over attributes that the type lacks.
pub fn decode_dropping_extras(text: &str, ty: &Type) -> Result<Value, ConvertError> {
    whole(text, |reader| Typed { drop_extras: true }.value(reader, &ty.without_optionals()))
}

/// Reads any JSON, as `jsondecode` does: arrays are tuples, objects are objects, null has no type.
pub fn decode_implied(text: &str) -> Result<Value, ConvertError> {
    whole(text, implied)
}

fn whole(text: &str, read: impl FnOnce(&mut Reader) -> Outcome) -> Outcome {
    let mut reader = Reader::new(text);
    let value = read(&mut reader)?;
    reader.end().map(|()| value)
}

fn number(text: &str) -> Outcome {
    Number::parse(text).map(Value::from).map_err(ConvertError::new)
}

fn implied(reader: &mut Reader) -> Outcome {
    match reader.token()? {
        Token::Null => Ok(Value::null(Type::Dynamic)),
        Token::Bool(value) => Ok(value.into()),
        Token::Number(text) => number(text),
        Token::String(text) => Ok(Value::string(text)),
        Token::Array => {
            let mut elements = Vec::new();
            reader.elements(|reader| implied(reader).map(|element| elements.push(element)))?;
            Ok(Value::tuple(elements))
        }
        Token::Object => {
            let mut entries: BTreeMap<Arc<str>, Value> = BTreeMap::new();
            reader.members(|reader, key| {
                let value = implied(reader)?;
                if entries
                    .insert(key.into(), value.clone())
                    .is_some_and(|old| old.ty() != value.ty())
                {
                    let message = format!("duplicate {key:?} property, with values of two types");
                    return Err(ConvertError::new(message));
                }
                Ok(())
            })?;
            Ok(Value::object(entries))
        }
    }
}

#[derive(Clone, Copy)]
struct Typed {
    drop_extras: bool,
}

impl Typed {
    fn value(self, reader: &mut Reader, ty: &Type) -> Outcome {
        match (reader.token()?, ty) {
            (Token::Array, Type::List(_) | Type::Set(_) | Type::Tuple(_)) => self.array(reader, ty),
            (Token::Object, Type::Map(element)) => self.map(reader, ty, element),
            (Token::Object, Type::Object(object)) => self.object(reader, object),
            (Token::Object, Type::Dynamic) => self.dynamic(reader),
            (token, _) => scalar(token, ty),
        }
    }

    fn array(self, reader: &mut Reader, ty: &Type) -> Outcome {
        let mut elements = Vec::new();
        reader.elements(|reader| {
            let index = elements.len();
            let element = self.value(reader, wire::element_type(ty, index)?);
            element.map(|element| elements.push(element)).map_err(|e| e.under_index(index))
        })?;
        wire::sequence(ty, elements)
    }

    fn map(self, reader: &mut Reader, ty: &Type, element: &Type) -> Outcome {
        let mut entries = Vec::new();
        reader.members(|reader, key| {
            let value = self.value(reader, element).map_err(|e| e.under_key(key));
            value.map(|value| entries.push((key.into(), value)))
        })?;
        wire::map(ty, entries)
    }

    fn object(self, reader: &mut Reader, ty: &Arc<ObjectType>) -> Outcome {
        let mut object = ObjectBuilder::new(ty);
        reader.members(|reader, name| match object.slot(name) {
            Ok((ty, slot)) => {
                *slot = Some(self.value(reader, ty).map_err(|e| e.under_attribute(name))?);
                Ok(())
            }
            Err(_) if self.drop_extras => reader.skip().map(drop),
            Err(error) => Err(error),
        })?;
        Ok(object.finish())
    }

    /// The value usually comes before its type, so it is passed over and read afterwards.
    fn dynamic(self, reader: &mut Reader) -> Outcome {
        let (mut start, mut ty) = (None, None);
        reader.members(|reader, key| {
            let (here, text) = (reader.clone(), reader.skip()?);
            match key {
                "value" => start = Some(here),
                "type" => ty = Some(Type::from_json(text).map_err(ConvertError::new)?),
                _ => return Err(untyped()),
            }
            Ok(())
        })?;
        let (mut start, ty) = start.zip(ty).ok_or_else(untyped)?;
        self.value(&mut start, &ty.without_optionals())
    }
}

fn scalar(token: Token, ty: &Type) -> Outcome {
    match (token, ty) {
        (Token::Null, _) => Ok(Value::null(ty.clone())),
        (Token::String(text), Type::String) => Ok(Value::string(text)),
        (Token::Number(text), Type::String) => Ok(text.into()),
        (Token::Bool(value), Type::String) => Ok(value.to_string().into()),
        (Token::Number(text), Type::Number) => number(text),
        (Token::String(text), Type::Number) => number(&text),
        (Token::Bool(value), Type::Bool) => Ok(value.into()),
        (Token::String(text), Type::Bool) => parse_bool(&text).map(Value::bool),
        (_, Type::Dynamic) => Err(untyped()),
        _ => Err(wire::required(ty)),
    }
}

fn untyped() -> ConvertError {
    ConvertError::new(r#"a value of any type must be an object of just "value" and "type""#)
}
