//! What a YAML scalar means to Terraform: YAML 1.1's booleans with YAML 1.2's numbers.

use terrane_value::{Number, Type, Value};

use crate::functions::encoding::decode_base64;
use crate::functions::time::moment::{Moment, YAML_IN_UTC, YAML_WITH_OFFSET};

/// `tag` is the name of one of YAML's own tags, such as `int`.
pub(super) fn resolve(text: &str, tag: Option<&str>, quoted: bool) -> Result<Value, &'static str> {
    const MISMATCH: &str = "a value does not fit its tag";
    match tag {
        Some("str") => return Ok(text.into()),
        Some("binary") => return decode_base64(text).map(|_| text.into()).ok_or(MISMATCH),
        None | Some("bool" | "int" | "float" | "null" | "timestamp") => {}
        Some(_) => return Err(super::UNSUPPORTED_TAG),
    }
    // Whatever could mean something by itself overrules the tag, quotation marks included.
    let could_be_special =
        text.chars().next().is_none_or(|c| "+-.0123456789yYnNtTfFoO~".contains(c));
    if quoted && could_be_special {
        return Ok(text.into());
    }
    if let Some(value) = keyword(text) {
        return Ok(value);
    }
    if looks_numeric(text) {
        return number(text).ok_or("a number is out of range");
    }
    match tag {
        None if matches!(text, ".nan" | ".NaN" | ".NAN") => Err("NaN is not a number here"),
        None => Ok(timestamp(text).unwrap_or_else(|| text.into())),
        Some("timestamp") => timestamp(text).ok_or(MISMATCH),
        Some("int" | "float") => number(&text.replace('_', "")).ok_or(MISMATCH),
        Some("null") => Ok(Value::null(Type::Dynamic)),
        Some(_) => Err(MISMATCH),
    }
}

fn keyword(text: &str) -> Option<Value> {
    Some(match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
            true.into()
        }
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            false.into()
        }
        "" | "~" | "null" | "Null" | "NULL" => Value::null(Type::Dynamic),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Number::INFINITY.into(),
        "-.inf" | "-.Inf" | "-.INF" => Number::NEG_INFINITY.into(),
        _ => return None,
    })
}

fn looks_numeric(text: &str) -> bool {
    let all_digits = |digits: &str, radix| {
        !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix))
    };
    match text.split_at_checked(2) {
        Some(("0o", digits)) => all_digits(digits, 8),
        Some(("0x", digits)) => all_digits(digits, 16),
        // Rust's floats have YAML's grammar, and words such as `inf` besides.
        _ => text.contains(|c: char| c.is_ascii_digit()) && text.parse::<f64>().is_ok(),
    }
}

/// A decimal number of any size, or 64 bits in another base.
fn number(text: &str) -> Option<Value> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let radix = match unsigned.get(..2) {
        Some("0b" | "0B") => 2,
        Some("0o" | "0O") => 8,
        Some("0x" | "0X") => 16,
        _ => return Number::parse(text).ok().map(Value::number),
    };
    let magnitude = Number::from(u64::from_str_radix(&unsigned[2..], radix).ok()?);
    Some(Value::number(if text.starts_with('-') { magnitude.negate() } else { magnitude }))
}

fn timestamp(text: &str) -> Option<Value> {
    // Most strings are ruled out without a pattern.
    text.get(4..5).filter(|&dash| dash == "-")?;
    let moment =
        Moment::parse(text, &YAML_WITH_OFFSET).or_else(|| Moment::parse(text, &YAML_IN_UTC));
    Some(moment?.text_after(0).into())
}
