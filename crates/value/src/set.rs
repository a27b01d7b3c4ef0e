//! Which values count as the same member of a set, and the order that Terraform shows them in.

use std::collections::HashSet;
use std::fmt::Write;

use crate::text::write_quoted;
use crate::{Data, Notation, Number, Value};

/// A hash set for values of one type. Marks are ignored, and a value with an unknown in it is
/// the same as no other.
#[derive(Default)]
pub struct ValueSet(HashSet<Value>);

impl ValueSet {
    /// Whether the value is new.
    pub fn insert(&mut self, value: &Value) -> bool {
        !value.is_wholly_known() || self.0.insert(value.unmarked_deep())
    }

    pub fn contains(&self, value: &Value) -> bool {
        self.0.contains(&value.unmarked_deep())
    }
}

impl<'a> FromIterator<&'a Value> for ValueSet {
    fn from_iter<I: IntoIterator<Item = &'a Value>>(values: I) -> ValueSet {
        let known = values.into_iter().filter(|value| value.is_wholly_known());
        ValueSet(known.map(Value::unmarked_deep).collect())
    }
}

/// Sorts unmarked elements and keeps the first of each.
pub(crate) fn arrange(mut elements: Vec<Value>) -> Vec<Value> {
    if elements.len() < 2 {
        return elements;
    }
    if elements.iter().all(|element| element.as_str().is_some()) {
        elements.sort_unstable_by(|a, b| a.as_str().cmp(&b.as_str()));
        elements.dedup();
        return elements;
    }
    let mut seen = ValueSet::default();
    elements.retain(|element| seen.insert(element));
    elements.sort_by_cached_key(Rank::of);
    elements
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Bool(bool),
    Number(Exact),
    Text(String),
    Unknown,
    Null,
}

impl Rank {
    fn of(value: &Value) -> Rank {
        match value.data() {
            Data::Null(_) => Rank::Null,
            Data::Unknown(..) => Rank::Unknown,
            Data::Bool(value) => Rank::Bool(*value),
            Data::Number(number) => Rank::Number(Exact(number.clone())),
            Data::String(text) => Rank::Text(text.to_string()),
            _ => {
                let mut key = String::new();
                write_key(&mut key, value);
                Rank::Text(key)
            }
        }
    }
}

struct Exact(Number);

impl Ord for Exact {
    fn cmp(&self, other: &Exact) -> std::cmp::Ordering {
        self.0.compare(&other.0)
    }
}

impl PartialOrd for Exact {
    fn partial_cmp(&self, other: &Exact) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Exact {
    fn eq(&self, other: &Exact) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Exact {}

/// cty orders compound elements by the text that it hashes. That order reaches users through
/// `tolist`, `for` and state files, so `[10]` sorts before `[9]` here too.
fn write_key(key: &mut String, value: &Value) {
    let (open, close) = match value.data() {
        Data::Null(_) => return key.push('~'),
        Data::Unknown(..) => return key.push('?'),
        Data::Bool(value) => return key.push(if *value { 'T' } else { 'F' }),
        Data::String(text) => return write_quoted(key, text),
        Data::Number(number) => {
            let _ = match number.to_i64() {
                Some(1..10_000_000_000) => write!(key, "{number}"),
                _ => key.write_str(&number.format(Notation::General, Some(10))),
            };
            return;
        }
        Data::List(_) | Data::Set(_) => ('[', ']'),
        Data::Tuple(_) | Data::Object(_) => ('<', '>'),
        Data::Map(_) => ('{', '}'),
    };
    key.push(open);
    for (index, child) in value.children().enumerate() {
        if let Data::Map(entries) = value.data() {
            write_quoted(key, &entries[index].0);
            key.push(':');
        }
        write_key(key, child);
        key.push(';');
    }
    key.push(close);
}
