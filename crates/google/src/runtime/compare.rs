//! When two values of a field mean the same.

use terrane_value::{Data, Value};

use super::Field;
use crate::attributes::Attributes;
use crate::names::{last_segment, relative};

/// A value with everything that makes no difference taken out.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    Blank,
    Unknown,
    Text(String),
    Parts(Vec<Key>),
}

impl Field {
    pub fn equivalent(&self, prior: &Value, new: &Value) -> bool {
        prior == new
            || new.is_wholly_known()
                && (self.same.is_some_and(|same| same(prior, new))
                    || self.key(prior) == self.key(new))
    }

    /// The key of a value of this field, or of one of its elements.
    pub(super) fn key(&self, value: &Value) -> Key {
        match value.data() {
            _ if value.is_blank() => Key::Blank,
            Data::Null(_) | Data::Unknown(..) => Key::Unknown,
            Data::Bool(flag) => Key::Text(flag.to_string()),
            Data::Number(number) => Key::Text(number.to_string()),
            Data::String(text) => {
                Key::Text(self.canonical.map_or_else(|| text.to_string(), |form| form(text)))
            }
            Data::Object(_) => self.key_over(value, |_| true),
            Data::Map(entries) => {
                let pair = |(name, value): &(std::sync::Arc<str>, Value)| {
                    [Key::Text(name.to_string()), self.key(value)]
                };
                Key::Parts(entries.iter().flat_map(pair).collect())
            }
            Data::List(items) | Data::Set(items) | Data::Tuple(items) => {
                let mut keys: Vec<_> = items.iter().map(|item| self.key(item)).collect();
                if self.unordered || matches!(value.data(), Data::Set(_)) {
                    keys.sort();
                }
                Key::Parts(keys)
            }
        }
    }

    /// What identifies an element of a set before Google has filled in its computed parts.
    pub(super) fn identity(&self, element: &Value) -> Key {
        if !self.has_objects() {
            return self.key(element);
        }
        self.key_over(element, |child| !child.has_computed())
    }

    fn has_computed(&self) -> bool {
        self.shape.computed || self.children.iter().any(Field::has_computed)
    }

    fn key_over(&self, object: &Value, counts: fn(&Field) -> bool) -> Key {
        let children = self.children.iter().filter(|child| counts(child));
        Key::Parts(children.map(|child| child.key(object.attr(&child.name))).collect())
    }
}

/// Host and API version make no difference, and a bare name matches any link that ends in it.
pub fn same_link(prior: &Value, new: &Value) -> bool {
    let (Some(prior), Some(new)) = (prior.as_str(), new.as_str()) else { return false };
    last_segment(prior) == new || relative(prior).is_some_and(|prior| Some(prior) == relative(new))
}
