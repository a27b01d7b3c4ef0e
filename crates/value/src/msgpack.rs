//! Values as msgpack, the way that plugins exchange them.

mod decode;

use rmp::encode::{self as put, ByteBuf};

pub use decode::decode;

use crate::text::stable_prefix;
use crate::wire::{self, Outcome};
use crate::{ConvertError, Data, Number, Refinement, Type, Value};

/// Any extension is an unknown. This one holds a map of refinements, under the keys below.
const REFINED_UNKNOWN: i8 = 12;
const IS_NULL: u8 = 1;
const STRING_PREFIX: u8 = 2;
const NUMBER_MIN: u8 = 3;
const NUMBER_MAX: u8 = 4;
const LENGTH_MIN: u8 = 5;
const LENGTH_MAX: u8 = 6;
/// Readers refuse refinements beyond this size.
const MAX_REFINEMENT_BYTES: usize = 1024;
const MAX_PREFIX_BYTES: usize = 256;

/// The value's msgpack for a reader that knows `ty`, unknowns included. Marks are ignored.
pub fn encode(value: &Value, ty: &Type) -> Result<Vec<u8>, ConvertError> {
    wire::encode_as(value, ty, |value| {
        let mut out = ByteBuf::new();
        write(&mut out, value, ty).map(|()| out.into_vec())
    })
}

/// Writing to memory cannot fail.
fn sure<T, E>(_: Result<T, E>) {}

fn write(out: &mut ByteBuf, value: &Value, ty: &Type) -> Outcome<()> {
    match (value.data(), ty) {
        (_, Type::Dynamic) if !value.ty().is_dynamic() => {
            sure(put::write_array_len(out, 2));
            sure(put::write_bin(out, value.ty().to_json().as_bytes()));
            write(out, value, value.ty())?;
        }
        (Data::Null(_), _) => sure(put::write_nil(out)),
        (Data::Unknown(own, limits), _) if own.is_dynamic() || own.kind() == ty.kind() => {
            write_unknown(out, limits);
        }
        (Data::Bool(value), Type::Bool) => sure(put::write_bool(out, *value)),
        (Data::Number(number), Type::Number) => write_number(out, number),
        (Data::String(text), Type::String) => sure(put::write_str(out, text)),
        _ => {
            let header =
                if value.entries().is_some() { put::write_map_len } else { put::write_array_len };
            sure(header(out, value.len() as u32));
            wire::each_child(value, ty, |_, key, child, ty| {
                if let Some(key) = key {
                    sure(put::write_str(out, key));
                }
                write(out, child, ty)
            })?;
        }
    }
    Ok(())
}

/// A machine integer or float when that is exact, and otherwise decimal text.
fn write_number(out: &mut ByteBuf, number: &Number) {
    if let Some(whole) = number.to_i64() {
        return sure(put::write_sint(out, whole));
    }
    let float = number.to_f64();
    if !number.is_integer() && Number::from_f64(float).is_ok_and(|n| n.compare(number).is_eq()) {
        sure(put::write_f64(out, float));
    } else {
        sure(put::write_str(out, &number.to_string()));
    }
}

fn write_unknown(out: &mut ByteBuf, limits: &Refinement) {
    let (mut body, mut count) = (ByteBuf::new(), 0);
    let mut key = |body: &mut ByteBuf, key: u8| {
        count += 1;
        sure(put::write_pfix(body, key));
    };
    if limits.is_not_null() {
        key(&mut body, IS_NULL);
        sure(put::write_bool(&mut body, false));
    }
    let mut prefix = limits.string_prefix();
    if prefix.len() > MAX_PREFIX_BYTES {
        prefix = stable_prefix(&prefix[..prefix.floor_char_boundary(MAX_PREFIX_BYTES - 1)]);
    }
    if !prefix.is_empty() {
        key(&mut body, STRING_PREFIX);
        sure(put::write_str(&mut body, prefix));
    }
    for (name, bound) in [(NUMBER_MIN, limits.number_min()), (NUMBER_MAX, limits.number_max())] {
        let Some(bound) = bound else { continue };
        key(&mut body, name);
        sure(put::write_array_len(&mut body, 2));
        write_number(&mut body, &bound.number);
        sure(put::write_bool(&mut body, bound.inclusive));
    }
    let min = Some(limits.length_min()).filter(|min| *min > 0);
    for (name, length) in [(LENGTH_MIN, min), (LENGTH_MAX, limits.length_max())] {
        let Some(length) = length else { continue };
        key(&mut body, name);
        sure(put::write_uint(&mut body, length as u64));
    }
    let size = body.as_slice().len() + 1;
    if count == 0 || size > MAX_REFINEMENT_BYTES {
        sure(put::write_ext_meta(out, 1, 0));
        return out.as_mut_vec().push(0);
    }
    sure(put::write_ext_meta(out, size as u32, REFINED_UNKNOWN));
    sure(put::write_map_len(out, count));
    out.as_mut_vec().extend_from_slice(body.as_slice());
}
