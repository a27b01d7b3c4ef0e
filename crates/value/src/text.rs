//! Unicode rules for strings.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::Arc;

use unicode_normalization::{UnicodeNormalization, is_nfc};
use unicode_segmentation::UnicodeSegmentation;

/// The text in NFC, the form of every string, key and attribute name.
pub fn normalize(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) { text.into() } else { text.nfc().collect() }
}

pub(crate) fn normalize_shared(text: Arc<str>) -> Arc<str> {
    match normalize(&text) {
        Cow::Borrowed(_) => text,
        Cow::Owned(changed) => changed.into(),
    }
}

/// Sorts by name and keeps the last item of each name.
pub(crate) fn sort_by_name<T>(items: &mut Vec<T>, name: impl Fn(&T) -> &str) {
    if !items.is_sorted_by(|a, b| name(a) < name(b)) {
        items.reverse();
        items.sort_by(|a, b| name(a).cmp(name(b)));
        items.dedup_by(|a, b| name(a) == name(b));
    }
}

/// The part of a prefix that stays as it is whatever follows. A later combining mark could
/// change the last character, unless that is a common delimiter.
pub(crate) fn stable_prefix(prefix: &str) -> &str {
    const DELIMITERS: &str = "-_:;/\\,.(){}[]|?!~ \t@#$%^&*+\"'";
    match prefix.grapheme_indices(true).next_back() {
        Some((start, last)) if last.len() > 1 || !DELIMITERS.contains(last) => &prefix[..start],
        _ => prefix,
    }
}

/// The text in double quotes, as Go's `%q` writes it.
pub fn quote(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    write_quoted(&mut out, text);
    out
}

pub(crate) fn write_quoted(out: &mut String, text: &str) {
    out.push('"');
    for c in text.chars() {
        let code = u32::from(c);
        let _ = match c {
            '"' | '\\' => write!(out, "\\{c}"),
            ' '..='~' => out.write_char(c),
            '\x07'..='\r' => write!(out, "\\{}", char::from(b"abtnvfr"[code as usize - 7])),
            ..='\x7f' => write!(out, "\\x{code:02x}"),
            _ if is_printable(c) => out.write_char(c),
            ..='\u{ffff}' => write!(out, "\\u{code:04x}"),
            _ => write!(out, "\\U{code:08x}"),
        };
    }
    out.push('"');
}

/// Past a string's first character, Rust escapes the same Unicode categories as Go.
fn is_printable(c: char) -> bool {
    format!(" {c}").escape_debug().count() == 2
}
