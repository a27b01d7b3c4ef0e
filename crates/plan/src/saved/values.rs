//! Values that describe themselves, so that reading a plan needs no schema.

use std::mem::discriminant;
use std::sync::Arc;

use terrane_address::Name;
use terrane_value::{Data, Marks, Type, Value, msgpack};

use super::wire::{Decoder, Encoder, Wire};

const BOOL: u64 = 0;
const NUMBER: u64 = 1;
const STRING: u64 = 2;
const LIST: u64 = 3;
const SET: u64 = 4;
const MAP: u64 = 5;
const TUPLE: u64 = 6;
const OBJECT: u64 = 7;
/// The dynamic type, or a null of any type.
const NOTHING: u64 = 8;
/// A type and a plugin's encoding, for unknowns and for numbers beyond 64-bit integers.
const PACKED: u64 = 9;

/// A value's tag has a bit for each of these above the bits of its kind.
const MARKS: [(Marks, u64); 2] = [(Marks::SENSITIVE, 0x10), (Marks::EPHEMERAL, 0x20)];
const KIND: u64 = 0x0f;

impl Wire for Value {
    fn put<'a>(&'a self, out: &mut Encoder<'a>) {
        let marks: u64 =
            MARKS.iter().filter(|(mark, _)| self.marks().contains(*mark)).map(|(_, bit)| bit).sum();
        let mut tag = |kind| out.number(kind | marks);
        // A negative zero has an integer's value, but not its sign.
        let integer =
            self.as_number().filter(|number| !number.is_zero()).and_then(|number| number.to_i64());
        match (self.data(), integer) {
            (_, Some(integer)) => {
                tag(NUMBER);
                out.number(integer.cast_unsigned());
            }
            (Data::Unknown(..) | Data::Number(_), _) => {
                tag(PACKED);
                self.ty().put(out);
                out.blob(
                    &msgpack::encode(self, self.ty()).expect("a value conforms to its own type"),
                );
            }
            (Data::Null(ty), _) => {
                tag(NOTHING);
                ty.put(out);
            }
            (Data::Bool(value), _) => {
                tag(BOOL);
                value.put(out);
            }
            (Data::String(text), _) => {
                tag(STRING);
                text.put(out);
            }
            (data @ (Data::List(items) | Data::Set(items) | Data::Tuple(items)), _) => {
                tag(match data {
                    Data::List(_) => LIST,
                    Data::Set(_) => SET,
                    _ => TUPLE,
                });
                if !matches!(data, Data::Tuple(_)) {
                    self.ty().put(out);
                }
                out.list(items);
            }
            (Data::Map(entries), _) => {
                tag(MAP);
                self.ty().put(out);
                out.list(entries);
            }
            (Data::Object(entries), _) => {
                tag(OBJECT);
                out.list(entries);
            }
        }
    }

    fn get(input: &mut Decoder) -> Option<Self> {
        let tag = input.number()?;
        let element = |input: &mut Decoder| Type::get(input)?.element().cloned();
        let value = input.nested(|input| {
            Some(match tag & KIND {
                BOOL => Value::bool(input.get()?),
                NUMBER => i64::get(input)?.into(),
                STRING => Name::get(input)?.into(),
                LIST => Value::list(element(input)?, Vec::get(input)?),
                SET => Value::set(element(input)?, Vec::get(input)?),
                MAP => Value::map(element(input)?, Vec::<(Name, _)>::get(input)?),
                TUPLE => Value::tuple(Vec::get(input)?),
                OBJECT => Value::object(Vec::<(Name, _)>::get(input)?),
                NOTHING => Value::null(input.get()?),
                PACKED => {
                    let ty = input.get()?;
                    msgpack::decode(input.blob()?, &ty).ok()?
                }
                _ => return None,
            })
        })?;
        let marks = MARKS.iter().filter(|(_, bit)| tag & bit != 0);
        Some(marks.fold(value, |value, (mark, _)| value.with_marks(*mark)))
    }
}

impl Wire for Type {
    fn put<'a>(&'a self, out: &mut Encoder<'a>) {
        let address = match self {
            Type::List(element) | Type::Set(element) | Type::Map(element) => {
                Some(Arc::as_ptr(element).cast())
            }
            Type::Tuple(elements) => Some(Arc::as_ptr(elements).cast()),
            Type::Object(object) => Some(Arc::as_ptr(object).cast()),
            _ => None,
        };
        // A list and a set may share their element type.
        let address = address.map(|address| (discriminant(self), address));
        if let Some(&number) = address.and_then(|address| out.types_by_address.get(&address)) {
            return out.number(number);
        }
        let number = out.once(|out| &mut out.types, self, |out| define(self, out));
        out.types_by_address.extend(address.map(|address| (address, number)));
    }

    fn get(input: &mut Decoder) -> Option<Self> {
        let read = |input: &mut Decoder| {
            Some(match input.number()? {
                NOTHING => Type::Dynamic,
                BOOL => Type::Bool,
                NUMBER => Type::Number,
                STRING => Type::String,
                LIST => Type::List(input.get()?),
                SET => Type::Set(input.get()?),
                MAP => Type::Map(input.get()?),
                TUPLE => Type::tuple(Vec::get(input)?),
                OBJECT => {
                    let attributes = Vec::<(Name, (Type, bool))>::get(input)?.into_iter();
                    Type::object_with_optionals(
                        attributes.map(|(name, (ty, optional))| (name, ty, optional)),
                    )
                }
                _ => return None,
            })
        };
        input.once(|input| &mut input.types, |input| input.nested(read))
    }
}

fn define<'a>(ty: &'a Type, out: &mut Encoder<'a>) {
    out.number(match ty {
        Type::Dynamic => NOTHING,
        Type::Bool => BOOL,
        Type::Number => NUMBER,
        Type::String => STRING,
        Type::List(_) => LIST,
        Type::Set(_) => SET,
        Type::Map(_) => MAP,
        Type::Tuple(_) => TUPLE,
        Type::Object(_) => OBJECT,
    });
    match ty {
        Type::Tuple(elements) => out.list(elements),
        Type::Object(object) => {
            out.number(object.attributes().len() as u64);
            for attribute in object.attributes() {
                attribute.name.put(out);
                attribute.ty.put(out);
                attribute.optional.put(out);
            }
        }
        _ => ty.element().into_iter().for_each(|element| element.put(out)),
    }
}
