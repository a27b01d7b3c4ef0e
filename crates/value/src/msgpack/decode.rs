//! Msgpack bytes to a value.

use std::borrow::Cow;
use std::sync::Arc;

use rmp::Marker;
use rmp::decode as get;

use super::{
    IS_NULL, LENGTH_MAX, LENGTH_MIN, MAX_REFINEMENT_BYTES, NUMBER_MAX, NUMBER_MIN, REFINED_UNKNOWN,
    STRING_PREFIX,
};
use crate::wire::{self, ObjectBuilder, Outcome};
use crate::{ConvertError, Number, ObjectType, Type, Value};

/// A stated length reserves no more than this; the rest must arrive before it takes memory.
const MAX_RESERVED: usize = 256;

/// Reads what [`super::encode`] or a plugin wrote for `ty`.
pub fn decode(bytes: &[u8], ty: &Type) -> Result<Value, ConvertError> {
    let mut reader = Reader(bytes);
    let value = reader.value(&ty.without_optionals(), 0)?;
    if !reader.0.is_empty() {
        return Err(ConvertError::new("there is more data after the value"));
    }
    Ok(value)
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn value(&mut self, ty: &Type, depth: usize) -> Outcome {
        use Marker::{Ext8, Ext16, Ext32, FixExt1, FixExt2, FixExt4, FixExt8, FixExt16};
        match (self.peek()?, ty) {
            (FixExt1 | FixExt2 | FixExt4 | FixExt8 | FixExt16 | Ext8 | Ext16 | Ext32, _) => {
                self.unknown(ty)
            }
            (Marker::Null, _) => self.take(1).map(|_| Value::null(ty.clone())),
            (_, Type::Bool) => self.read("bool", get::read_bool).map(Value::bool),
            (_, Type::Number) => self.number().map(Value::number),
            (_, Type::String) => self.text().map(Value::string),
            (_, Type::List(_) | Type::Set(_) | Type::Tuple(_)) => {
                self.array(ty, wire::deeper(depth)?)
            }
            (_, Type::Map(element)) => self.map(ty, element, wire::deeper(depth)?),
            (_, Type::Object(object)) => self.object(object, wire::deeper(depth)?),
            (_, Type::Dynamic) => self.dynamic(wire::deeper(depth)?),
        }
    }

    fn array(&mut self, ty: &Type, depth: usize) -> Outcome {
        let length = self.read(ty.kind(), get::read_array_len)? as usize;
        let mut elements = Vec::with_capacity(length.min(MAX_RESERVED));
        for index in 0..length {
            let element = self.value(wire::element_type(ty, index)?, depth);
            elements.push(element.map_err(|e| e.under_index(index))?);
        }
        wire::sequence(ty, elements)
    }

    fn map(&mut self, ty: &Type, element: &Type, depth: usize) -> Outcome {
        let length = self.read("map", get::read_map_len)? as usize;
        let mut entries = Vec::with_capacity(length.min(MAX_RESERVED));
        for _ in 0..length {
            let key = self.text()?;
            let value = self.value(element, depth).map_err(|e| e.under_key(&key))?;
            entries.push((key.into(), value));
        }
        wire::map(ty, entries)
    }

    fn object(&mut self, ty: &Arc<ObjectType>, depth: usize) -> Outcome {
        let mut object = ObjectBuilder::new(ty);
        for _ in 0..self.read("object", get::read_map_len)? {
            let name = self.text()?;
            let (ty, slot) = object.slot(&name)?;
            *slot = Some(self.value(ty, depth).map_err(|e| e.under_attribute(&name))?);
        }
        match object.first_missing() {
            Some(name) => Err(ConvertError::new(format!("attribute {name:?} is required"))),
            None => Ok(object.finish()),
        }
    }

    fn dynamic(&mut self, depth: usize) -> Outcome {
        self.pair("a pair of type and value")?;
        let ty = Type::from_json(&self.text()?).map_err(ConvertError::new)?;
        self.value(&ty.without_optionals(), depth)
    }

    fn unknown(&mut self, ty: &Type) -> Outcome {
        let extension = self.read("unknown", get::read_ext_meta)?;
        let body = self.take(extension.size)?;
        if body.len() <= 1 {
            return Ok(Value::unknown(ty.clone()));
        }
        if extension.typeid != REFINED_UNKNOWN || body.len() > MAX_REFINEMENT_BYTES {
            let (code, size) = (extension.typeid, body.len());
            return Err(ConvertError::new(format!("unsupported extension {code} of {size} bytes")));
        }
        Reader(body).refined(ty)
    }

    fn refined(&mut self, ty: &Type) -> Outcome {
        let mut value = Value::unknown(ty.clone()).refine();
        for _ in 0..self.read("a map of refinements", get::read_map_len)? {
            value = match self.read("a refinement's key", get::read_int)? {
                IS_NULL if self.read("bool", get::read_bool)? => {
                    return Ok(Value::null(ty.clone()));
                }
                IS_NULL => value.not_null(),
                STRING_PREFIX => value.string_prefix_full(&self.text()?),
                key @ (NUMBER_MIN | NUMBER_MAX) => {
                    self.pair("a pair of number and bool")?;
                    let (number, inclusive) = (self.number()?, self.read("bool", get::read_bool)?);
                    if key == NUMBER_MIN {
                        value.number_min(number, inclusive)
                    } else {
                        value.number_max(number, inclusive)
                    }
                }
                LENGTH_MIN => value.length_min(self.read("length", get::read_int)?),
                LENGTH_MAX => value.length_max(self.read("length", get::read_int)?),
                // A newer kind of refinement. Knowing less about an unknown is always safe.
                _ => break,
            };
        }
        Ok(value.build())
    }

    fn number(&mut self) -> Outcome<Number> {
        let number = match self.peek()? {
            Marker::F32 => Number::from_f64(self.read("number", get::read_f32)?.into()),
            Marker::F64 => Number::from_f64(self.read("number", get::read_f64)?),
            Marker::U64 => Ok(self.read("number", get::read_u64)?.into()),
            Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 => {
                self.text()?.parse()
            }
            _ => Ok(self.read::<i64, _>("number", get::read_int)?.into()),
        };
        number.map_err(ConvertError::new)
    }

    /// Go strings may hold any bytes, as when a provider reads a binary file. Terraform replaces
    /// what is not UTF-8 once it writes state.
    fn text(&mut self) -> Outcome<Cow<'a, str>> {
        let length = match self.peek()? {
            Marker::Bin8 | Marker::Bin16 | Marker::Bin32 => self.read("string", get::read_bin_len),
            _ => self.read("string", get::read_str_len),
        };
        Ok(String::from_utf8_lossy(self.take(length?)?))
    }

    fn pair(&mut self, what: &str) -> Outcome<()> {
        let length = self.read(what, get::read_array_len)?;
        if length == 2 { Ok(()) } else { Err(required(what)) }
    }

    fn read<T, E>(&mut self, what: &str, read: fn(&mut &'a [u8]) -> Result<T, E>) -> Outcome<T> {
        read(&mut self.0).map_err(|_| required(what))
    }

    fn peek(&self) -> Outcome<Marker> {
        self.0.first().map(|byte| Marker::from_u8(*byte)).ok_or_else(truncated)
    }

    fn take(&mut self, length: u32) -> Outcome<&'a [u8]> {
        self.0.split_off(..length as usize).ok_or_else(truncated)
    }
}

fn required(what: &str) -> ConvertError {
    ConvertError::new(format!("{what} required"))
}

fn truncated() -> ConvertError {
    ConvertError::new("the data ends too soon")
}
