//! A value, its scalar constructors and its accessors.

use std::fmt;
use std::sync::Arc;

use crate::text::{normalize, normalize_shared};
use crate::{Elements, Entries, Entry, Marks, Number, Refinement, Type};

/// A typed value with its marks.
///
/// Accessors ignore marks: a caller that derives one value from another carries them over.
/// `==` is cty's `RawEquals`, which compares types, marks and refinements too; the language's
/// `==` is [`Value::equals`].
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Value {
    pub(crate) data: Data,
    pub(crate) marks: Marks,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Data {
    Null(Type),
    Unknown(Type, Refinement),
    Bool(bool),
    Number(Number),
    String(Arc<str>),
    List(Elements),
    /// In Terraform's order, without duplicates or marks inside.
    Set(Elements),
    Tuple(Elements),
    Map(Entries),
    Object(Entries),
}

impl Value {
    pub(crate) fn new(data: Data) -> Value {
        Value { data, marks: Marks::NONE }
    }

    pub fn null(ty: Type) -> Value {
        Value::new(Data::Null(ty))
    }

    pub fn unknown(ty: Type) -> Value {
        Value::new(Data::Unknown(ty, Refinement::default()))
    }

    /// An unknown whose type is not known either.
    pub fn dynamic() -> Value {
        Value::unknown(Type::Dynamic)
    }

    pub fn bool(value: bool) -> Value {
        Value::new(Data::Bool(value))
    }

    pub fn number(value: impl Into<Number>) -> Value {
        Value::new(Data::Number(value.into()))
    }

    /// The text in NFC.
    pub fn string(text: impl AsRef<str>) -> Value {
        Value::new(Data::String(normalize(text.as_ref()).into()))
    }

    pub fn data(&self) -> &Data {
        &self.data
    }

    /// A tuple or object works out its type on the first call, and keeps it.
    pub fn ty(&self) -> &Type {
        match &self.data {
            Data::Null(ty) | Data::Unknown(ty, _) => ty,
            Data::Bool(_) => &Type::Bool,
            Data::Number(_) => &Type::Number,
            Data::String(_) => &Type::String,
            Data::List(items) | Data::Set(items) | Data::Tuple(items) => items.ty(),
            Data::Map(items) | Data::Object(items) => items.ty(),
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null(_))
    }

    /// Whether the value itself is known; there may still be unknowns inside it.
    pub fn is_known(&self) -> bool {
        !matches!(self.data, Data::Unknown(..))
    }

    pub fn is_wholly_known(&self) -> bool {
        self.is_known() && !self.contents().has_unknown
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Data::Bool(value) = self.data { Some(value) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Data::String(text) = &self.data { Some(text) } else { None }
    }

    pub fn as_number(&self) -> Option<&Number> {
        if let Data::Number(number) = &self.data { Some(number) } else { None }
    }

    /// The elements of a list, set or tuple.
    pub fn elements(&self) -> Option<&[Value]> {
        match &self.data {
            Data::List(items) | Data::Set(items) | Data::Tuple(items) => Some(items),
            _ => None,
        }
    }

    /// The entries of a map or object, sorted by key.
    pub fn entries(&self) -> Option<&[Entry]> {
        match &self.data {
            Data::Map(items) | Data::Object(items) => Some(items),
            _ => None,
        }
    }

    /// The elements, or the values of the entries. A scalar, null or unknown has none.
    pub fn children(&self) -> impl Iterator<Item = &Value> + Clone {
        let entries = self.entries().unwrap_or_default().iter().map(|(_, value)| value);
        self.elements().unwrap_or_default().iter().chain(entries)
    }

    /// A map's element or an object's attribute.
    pub fn get(&self, key: &str) -> Option<&Value> {
        Some(&self.entries()?[self.position(key)?].1)
    }

    pub(crate) fn position(&self, key: &str) -> Option<usize> {
        self.entries()?.binary_search_by(|(name, _)| (**name).cmp(key)).ok()
    }

    /// How many children are stored. [`Value::length`] allows for unknowns.
    pub fn len(&self) -> usize {
        self.elements().map_or(0, <[_]>::len) + self.entries().map_or(0, <[_]>::len)
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Value {
        Value::bool(value)
    }
}

impl From<i64> for Value {
    fn from(value: i64) -> Value {
        Value::number(value)
    }
}

impl From<Number> for Value {
    fn from(value: Number) -> Value {
        Value::number(value)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::string(text)
    }
}

impl From<String> for Value {
    fn from(text: String) -> Value {
        Value::string(text)
    }
}

impl From<Arc<str>> for Value {
    fn from(text: Arc<str>) -> Value {
        Value::new(Data::String(normalize_shared(text)))
    }
}

/// Shows nothing of a marked value but its marks.
impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.marks.is_empty() {
            return write!(f, "({:?})", self.marks);
        }
        if let Data::List(_) | Data::Set(_) | Data::Map(_) = self.data {
            write!(f, "{}", self.ty())?;
        }
        match &self.data {
            Data::Null(ty) => write!(f, "null({ty})"),
            Data::Unknown(ty, refinement) => write!(f, "unknown({ty}{refinement:?})"),
            Data::Bool(value) => value.fmt(f),
            Data::Number(number) => number.fmt(f),
            Data::String(text) => text.fmt(f),
            Data::List(items) | Data::Set(items) | Data::Tuple(items) => items[..].fmt(f),
            Data::Map(items) | Data::Object(items) => {
                f.debug_map().entries(items.iter().map(|(key, value)| (key, value))).finish()
            }
        }
    }
}
