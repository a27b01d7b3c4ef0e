//! Reading objects the way Google's APIs do, where unset and zero are the same.

use std::sync::LazyLock;

use terrane_value::{Data, Type, Value};

static ABSENT: LazyLock<Value> = LazyLock::new(|| Value::null(Type::Dynamic));

pub trait Attributes {
    /// Null when there is no such attribute.
    fn attr(&self, name: &str) -> &Value;

    /// Null, `""`, `false`, zero or empty. An unknown is not blank.
    fn is_blank(&self) -> bool;

    /// Empty when null or unknown.
    fn text(&self, name: &str) -> &str {
        self.attr(name).as_str().unwrap_or_default()
    }

    fn flag(&self, name: &str) -> bool {
        self.attr(name).as_bool().unwrap_or_default()
    }

    fn items(&self, name: &str) -> &[Value] {
        self.attr(name).elements().unwrap_or_default()
    }
}

impl Attributes for Value {
    fn attr(&self, name: &str) -> &Value {
        self.get(name).unwrap_or(&ABSENT)
    }

    fn is_blank(&self) -> bool {
        match self.data() {
            Data::Null(_) => true,
            Data::Unknown(..) | Data::Object(_) => false,
            Data::Bool(value) => !value,
            Data::Number(number) => number.is_zero(),
            Data::String(text) => text.is_empty(),
            _ => self.is_empty(),
        }
    }
}

/// The blank of a type that is not null, where the type has one.
pub fn zero(ty: &Type) -> Value {
    match ty {
        Type::Bool => false.into(),
        Type::Number => 0.into(),
        Type::String => "".into(),
        Type::Map(element) => Value::map::<&str>((**element).clone(), []),
        Type::List(_) | Type::Set(_) => sequence(ty, []),
        _ => Value::null(ty.clone()),
    }
}

/// A list or a set, according to `ty`.
pub fn sequence(ty: &Type, elements: impl IntoIterator<Item = Value>) -> Value {
    let element = ty.element().cloned().unwrap_or(Type::Dynamic);
    match ty {
        Type::Set(_) => Value::set(element, elements),
        _ => Value::list(element, elements),
    }
}
