//! Values as JSON, the way that state files, plans and `jsonencode` hold them.

mod decode;
mod reader;

use std::fmt::Write;

pub use decode::{decode, decode_dropping_extras, decode_implied};

use crate::wire::{self, Outcome};
use crate::{ConvertError, Data, Type, Value};

/// The value's JSON for a reader that knows `ty`. Where `ty` is `Dynamic` the value's own type goes
/// with it, as `{"value":…,"type":…}`. Marks are ignored; unknowns and infinities are errors.
pub fn encode(value: &Value, ty: &Type) -> Result<String, ConvertError> {
    wire::encode_as(value, ty, |value| {
        let mut out = String::new();
        write(&mut out, value, ty).map(|()| out)
    })
}

/// The value's JSON with no types in it, as `jsonencode` gives it.
pub fn encode_plain(value: &Value) -> Result<String, ConvertError> {
    encode(value, value.ty())
}

fn write(out: &mut String, value: &Value, ty: &Type) -> Outcome<()> {
    match (value.data(), ty) {
        (Data::Unknown(..), _) => return Err(ConvertError::new("the value is not known yet")),
        (_, Type::Dynamic) if !value.ty().is_dynamic() => {
            out.push_str(r#"{"value":"#);
            write(out, value, value.ty())?;
            let _ = write!(out, r#","type":{}}}"#, escape_html(&value.ty().to_json()));
        }
        (Data::Null(_), _) => out.push_str("null"),
        (Data::Bool(value), Type::Bool) => out.push_str(if *value { "true" } else { "false" }),
        (Data::Number(number), Type::Number) if number.is_infinite() => {
            return Err(ConvertError::new("JSON cannot hold infinity"));
        }
        (Data::Number(number), Type::Number) => drop(write!(out, "{number}")),
        (Data::String(text), Type::String) => write_string(out, text),
        _ => {
            let (open, close) = if value.entries().is_some() { ('{', '}') } else { ('[', ']') };
            out.push(open);
            wire::each_child(value, ty, |index, key, child, ty| {
                if index > 0 {
                    out.push(',');
                }
                if let Some(key) = key {
                    write_string(out, key);
                    out.push(':');
                }
                write(out, child, ty)
            })?;
            out.push(close);
        }
    }
    Ok(())
}

/// Appends a JSON string with Go's escapes, which also cover `<`, `>`, `&`, U+2028 and U+2029.
pub fn write_string(out: &mut String, text: &str) {
    out.push('"');
    write_escaping(out, text, |c| c < ' ' || c == '"' || c == '\\' || is_unsafe_in_html(c));
    out.push('"');
}

/// Gives JSON text from another encoder the extra escapes that Go writes.
pub fn escape_html(json: &str) -> String {
    let mut out = String::with_capacity(json.len());
    write_escaping(&mut out, json, is_unsafe_in_html);
    out
}

fn is_unsafe_in_html(c: char) -> bool {
    matches!(c, '<' | '>' | '&' | '\u{2028}' | '\u{2029}')
}

fn write_escaping(out: &mut String, text: &str, needs_escape: impl Fn(char) -> bool) {
    let mut written = 0;
    for (at, c) in text.char_indices().filter(|(_, c)| needs_escape(*c)) {
        out.push_str(&text[written..at]);
        written = at + c.len_utf8();
        let _ = match reader::ESCAPES.iter().find(|(_, meaning)| *meaning == c) {
            Some((letter, _)) => write!(out, "\\{letter}"),
            None => write!(out, "\\u{:04x}", u32::from(c)),
        };
    }
    out.push_str(&text[written..]);
}
