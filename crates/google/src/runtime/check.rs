//! Validators that several types share. An error continues a sentence that starts with the field's
//! name.

use std::ops::RangeInclusive;
use std::time::Duration;

use terrane_value::{Number, Value};

pub type Checked = Result<(), String>;

/// Checks text against a rule that `wanted` puts into words.
pub fn text(value: &Value, wanted: &str, accepts: impl FnOnce(&str) -> bool) -> Checked {
    match value.as_str() {
        Some(text) if !accepts(text) => Err(format!("must be {wanted}, not {text:?}")),
        _ => Ok(()),
    }
}

/// Empty text counts as not set.
pub fn one_of(value: &Value, choices: &[&str]) -> Checked {
    match value.as_str() {
        Some(given) if !given.is_empty() && !choices.contains(&given) => {
            Err(format!("must be one of {}, not {given:?}", choices.join(", ")))
        }
        _ => Ok(()),
    }
}

pub fn not_empty(value: &Value) -> Checked {
    text(value, "left out or given a value", |text| !text.is_empty())
}

pub fn whole(range: RangeInclusive<i64>) -> impl Fn(&Value) -> Checked {
    move |value| match value.as_number() {
        Some(number) if !Number::to_i64(number).is_some_and(|whole| range.contains(&whole)) => {
            let (min, max) = (range.start(), range.end());
            Err(format!("must be a whole number from {min} to {max}, not {number}"))
        }
        _ => Ok(()),
    }
}

pub fn between(range: RangeInclusive<f64>) -> impl Fn(&Value) -> Checked {
    move |value| match value.as_number() {
        Some(number) if !range.contains(&number.to_f64()) => {
            Err(format!("must be from {} to {}, not {number}", range.start(), range.end()))
        }
        _ => Ok(()),
    }
}

/// A name as RFC 1035 has it, of a length within `lengths`.
pub fn name(lengths: RangeInclusive<usize>) -> impl Fn(&Value) -> Checked {
    let wanted = format!(
        "{} to {} lower-case letters, digits and hyphens, starting with a letter and not ending \
         with a hyphen",
        lengths.start(),
        lengths.end()
    );
    move |value| {
        text(value, &wanted, |name| {
            lengths.contains(&name.len())
                && name.starts_with(|first: char| first.is_ascii_lowercase())
                && !name.ends_with('-')
                && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
        })
    }
}

pub fn cidr(value: &Value) -> Checked {
    text(value, "a range such as 10.0.0.0/24", |range| range.parse::<ipnet::IpNet>().is_ok())
}

pub fn duration(value: &Value) -> Checked {
    text(value, "a duration such as 30s, 10m or 1h30m", |text| parse_duration(text).is_some())
}

pub fn parse_duration(text: &str) -> Option<Duration> {
    if text.is_empty() {
        return None;
    }
    text.parse::<jiff::SignedDuration>().ok()?.try_into().ok()
}
