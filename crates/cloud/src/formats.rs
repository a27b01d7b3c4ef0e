//! The forms in which JSON carries times and bytes.

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use jiff::Timestamp;
use serde_json::Value;

use crate::fields::{duration, text};
use crate::refusal::{Refusal, Result};
use crate::schema::Type::{self, Checked};

pub const TIME: Type =
    Checked(|s| s.parse::<Timestamp>().map(drop).or(Err("Must be in RFC 3339.")));
pub const DURATION: Type =
    Checked(|s| duration(s).map(drop).ok_or("Must be in seconds, as in 3.5s."));

pub fn time(value: &Value) -> Option<Timestamp> {
    text(value).parse().ok()
}

/// The bytes in the field at `path`. Google reads either alphabet of base64, padded or not.
pub fn bytes(path: &str, value: &Value) -> Result<Vec<u8>> {
    let standard = text(value).trim_end_matches('=').replace('-', "+").replace('_', "/");
    (BASE64_STANDARD_NO_PAD.decode(standard)).map_err(|_| {
        Refusal::invalid(format!("Invalid value at '{path}'. Base64 decoding failed."))
    })
}

/// Whether `word` has from 1 to `longest` letters, digits and marks of `punctuation`.
pub fn is_word(word: &str, longest: usize, punctuation: &str) -> bool {
    (1..=longest).contains(&word.len())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}
