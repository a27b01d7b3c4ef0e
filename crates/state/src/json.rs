//! JSON spelled and laid out as Go writes it, so that files differ only where their content does.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};

use terrane_address::Key;
use terrane_value::{Data, Type, Value};

/// Appends compact JSON to a buffer, and supplies the commas.
#[derive(Default)]
pub struct JsonWriter(String);

impl JsonWriter {
    pub fn compact(self) -> String {
        self.0
    }

    /// Indented by two spaces, with a final line break.
    pub fn indented(self) -> String {
        let (text, bytes) = (&self.0, self.0.as_bytes());
        // Growing would copy a large state, and room that stays unused costs nothing.
        let mut out = String::with_capacity(text.len() * 4);
        let mut line_break = String::from("\n");
        let (mut copied, mut at) = (0, 0);
        while at < bytes.len() {
            let byte = bytes[at];
            at += 1;
            let (end, space) = match byte {
                b'"' => {
                    at = string_end(bytes, at);
                    continue;
                }
                b'{' | b'[' if matches!(bytes.get(at), Some(b'}' | b']')) => {
                    at += 1;
                    continue;
                }
                b'{' | b'[' => {
                    line_break.push_str("  ");
                    (at, &*line_break)
                }
                b'}' | b']' => {
                    line_break.truncate(line_break.len().saturating_sub(2));
                    (at - 1, &*line_break)
                }
                b',' => (at, &*line_break),
                b':' => (at, " "),
                _ => continue,
            };
            out.extend([&text[copied..end], space]);
            copied = end;
        }
        out.extend([&text[copied..], "\n"]);
        out
    }

    fn separate(&mut self) {
        if !matches!(self.0.as_bytes().last(), None | Some(b'{' | b'[' | b':')) {
            self.0.push(',');
        }
    }

    pub fn key(&mut self, name: &str) -> &mut Self {
        self.string(name);
        self.0.push(':');
        self
    }

    /// A number, a bool, or text that is compact JSON already.
    pub fn raw(&mut self, json: impl Display) {
        self.separate();
        let _ = write!(self.0, "{json}");
    }

    pub fn string(&mut self, text: &str) {
        self.separate();
        terrane_value::json::write_string(&mut self.0, text);
    }

    pub fn object<T>(&mut self, members: impl FnOnce(&mut Self) -> T) -> T {
        self.separate();
        self.0.push('{');
        let outcome = members(self);
        self.0.push('}');
        outcome
    }

    pub fn array<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut each: impl FnMut(&mut Self, T),
    ) {
        self.separate();
        self.0.push('[');
        items.into_iter().for_each(|item| each(self, item));
        self.0.push(']');
    }

    /// An array with one object for each item.
    pub fn objects<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut members: impl FnMut(&mut Self, T),
    ) {
        self.array(items, |json, item| json.object(|json| members(json, item)));
    }

    /// A member whose array or object is left out when `write` puts nothing in it.
    pub fn unless_empty(&mut self, name: &str, write: impl FnOnce(&mut Self)) {
        let before = self.0.len();
        let start = self.key(name).0.len();
        write(self);
        if matches!(&self.0[start..], "[]" | "{}") {
            self.0.truncate(before);
        }
    }

    /// A member with an object under each name, in name order. It is left out when there are none.
    pub fn map<K: AsRef<str> + Ord, T>(
        &mut self,
        name: &str,
        entries: impl IntoIterator<Item = (K, T)>,
        mut members: impl FnMut(&mut Self, T),
    ) {
        self.unless_empty(name, |json| {
            json.object(|json| {
                for (name, item) in BTreeMap::from_iter(entries) {
                    json.key(name.as_ref()).object(|json| members(json, item));
                }
            });
        });
    }

    /// A member that is left out when there are no strings.
    pub fn strings(&mut self, name: &str, strings: &[String]) {
        self.unless_empty(name, |json| json.array(strings, |json, text| json.string(text)));
    }

    /// A member that is left out when there is no text.
    pub fn optional(&mut self, name: &str, text: Option<&str>) {
        if let Some(text) = text.filter(|text| !text.is_empty()) {
            self.key(name).string(text);
        }
    }

    /// A member that is left out unless it is true.
    pub fn flag(&mut self, name: &str, set: bool) {
        if set {
            self.key(name).raw(true);
        }
    }

    /// A member that is left out for an instance without a key.
    pub fn instance_key(&mut self, name: &str, key: &Key) {
        match key {
            Key::None => {}
            Key::Int(index) => self.key(name).raw(index),
            Key::String(key) => self.key(name).string(key),
        }
    }

    pub fn ty(&mut self, ty: &Type) {
        self.raw(ty.to_json());
    }

    /// The known part of a value, whatever its marks: an unknown entry is left out, and an unknown
    /// element is null. So is an infinite number, for which JSON has no spelling.
    pub fn value(&mut self, value: &Value) {
        match value.data() {
            Data::Bool(value) => self.raw(value),
            Data::Number(number) if !number.is_infinite() => self.raw(number),
            Data::Null(_) | Data::Unknown(..) | Data::Number(_) => self.raw("null"),
            Data::String(text) => self.string(text),
            Data::List(items) | Data::Set(items) | Data::Tuple(items) => {
                self.array(items.iter(), Self::value)
            }
            Data::Map(entries) | Data::Object(entries) => self.object(|json| {
                for (name, value) in entries.iter().filter(|(_, value)| value.is_known()) {
                    json.key(name).value(value);
                }
            }),
        }
    }
}

/// The offset after the quote that closes the string whose content starts at `at`.
fn string_end(bytes: &[u8], mut at: usize) -> usize {
    while let Some(&byte) = bytes.get(at) {
        at += if byte == b'\\' { 2 } else { 1 };
        if byte == b'"' {
            break;
        }
    }
    at
}

/// Replaces the content of `out` with valid JSON less the spaces between its tokens.
pub(crate) fn compact_into(out: &mut String, json: &str) {
    out.clear();
    let bytes = json.as_bytes();
    let (mut copied, mut at) = (0, 0);
    while at < bytes.len() {
        if bytes[at] == b'"' {
            at = string_end(bytes, at + 1);
        } else if bytes[at].is_ascii_whitespace() {
            out.push_str(&json[copied..at]);
            at = bytes.len() - bytes[at..].trim_ascii_start().len();
            copied = at;
        } else {
            at += 1;
        }
    }
    out.push_str(&json[copied..]);
}
