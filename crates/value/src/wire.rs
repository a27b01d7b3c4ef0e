//! What the JSON and msgpack codecs have in common: how a value pairs with its declared type.

use std::sync::Arc;

use crate::collection::{shared_type, sorted};
use crate::{
    Attribute, ConvertError, Data, Elements, Entries, Entry, ObjectType, Type, Value, conforms,
    convert,
};

pub(crate) type Outcome<T = Value> = Result<T, ConvertError>;

/// How deep encoded data may nest. Decoding recurses, and must not exhaust a thread's stack.
const MAX_DEPTH: usize = 512;

pub(crate) fn deeper(depth: usize) -> Outcome<usize> {
    if depth >= MAX_DEPTH {
        return Err(ConvertError::new(format!("the data nests more than {MAX_DEPTH} levels deep")));
    }
    Ok(depth + 1)
}

pub(crate) fn required(ty: &Type) -> ConvertError {
    ConvertError::new(format!("{} required", ty.constraint_name()))
}

/// Encodes the value, converting it if it proves not to fit. Most values do fit, and trying first
/// spares them working out their type.
pub(crate) fn encode_as<T>(
    value: &Value,
    ty: &Type,
    encode: impl Fn(&Value) -> Outcome<T>,
) -> Outcome<T> {
    encode(value).or_else(|error| {
        if conforms(value.ty(), ty) { Err(error) } else { encode(&convert(value, ty)?) }
    })
}

/// Calls `write` with each child's position, key, value and declared type.
pub(crate) fn each_child(
    value: &Value,
    ty: &Type,
    mut write: impl FnMut(usize, Option<&str>, &Value, &Type) -> Outcome<()>,
) -> Outcome<()> {
    let fits = match (value.data(), ty) {
        (Data::List(_), Type::List(_)) | (Data::Set(_), Type::Set(_)) => true,
        (Data::Map(_), Type::Map(_)) => true,
        (Data::Tuple(elements), Type::Tuple(types)) => elements.len() == types.len(),
        (Data::Object(entries), Type::Object(object)) => {
            entries.iter().map(|(key, _)| key).eq(object.attributes().iter().map(|a| &a.name))
        }
        _ => false,
    };
    if !fits {
        return Err(required(ty));
    }
    let types = ty.element().into_iter().cycle().chain(ty.parts());
    for (index, (child, ty)) in value.children().zip(types).enumerate() {
        let key = value.entries().map(|entries| &*entries[index].0);
        write(index, key, child, ty).map_err(|error| error.under(value.step_to(index)))?;
    }
    Ok(())
}

/// The declared type of a list's, set's or tuple's element.
pub(crate) fn element_type(ty: &Type, index: usize) -> Outcome<&Type> {
    match ty {
        Type::Tuple(types) => types.get(index).ok_or_else(|| wrong_length(types)),
        _ => ty.element().ok_or_else(|| required(ty)),
    }
}

fn wrong_length(types: &[Type]) -> ConvertError {
    ConvertError::new(format!("tuple required of length {}", types.len()))
}

/// A list, set or tuple from elements decoded at their declared types.
pub(crate) fn sequence(ty: &Type, elements: Vec<Value>) -> Outcome {
    match ty {
        Type::Tuple(types) if types.len() != elements.len() => Err(wrong_length(types)),
        Type::Tuple(_) => {
            Ok(Value::new(Data::Tuple(Elements::of(elements, ty.is_exact().then(|| ty.clone())))))
        }
        _ => uniform(ty, elements.iter()).map(|()| Value::sequence(ty.clone(), elements)),
    }
}

pub(crate) fn map(ty: &Type, entries: Vec<Entry>) -> Outcome {
    uniform(ty, entries.iter().map(|(_, value)| value))?;
    Ok(Value::mapping(ty.clone(), sorted(entries)))
}

fn uniform<'a>(ty: &Type, values: impl Iterator<Item = &'a Value>) -> Outcome<()> {
    if ty.has_dynamic() && shared_type(values).is_none() {
        return Err(convert::elements_differ(ty));
    }
    Ok(())
}

/// Gathers an object's attributes in any order. The result shares its names with the type.
pub(crate) struct ObjectBuilder<'a> {
    ty: &'a Arc<ObjectType>,
    values: Vec<Option<Value>>,
    /// Attributes mostly arrive in order, which spares a search.
    next: usize,
}

impl<'a> ObjectBuilder<'a> {
    pub fn new(ty: &'a Arc<ObjectType>) -> Self {
        ObjectBuilder { ty, values: vec![None; ty.attributes().len()], next: 0 }
    }

    /// The attribute's type and the place for its value.
    pub fn slot(&mut self, name: &str) -> Outcome<(&'a Type, &mut Option<Value>)> {
        let attributes = self.ty.attributes();
        let index = match attributes.get(self.next) {
            Some(attribute) if *attribute.name == *name => Some(self.next),
            _ => self.ty.position(&crate::normalize(name)),
        };
        let unsupported = || ConvertError::new(format!("unsupported attribute {name:?}"));
        let index = index.ok_or_else(unsupported)?;
        self.next = index + 1;
        Ok((&attributes[index].ty, &mut self.values[index]))
    }

    pub fn first_missing(&self) -> Option<&'a str> {
        Some(&self.ty.attributes()[self.values.iter().position(Option::is_none)?].name)
    }

    /// Attributes that were not given are null.
    pub fn finish(self) -> Value {
        let entry = |(attribute, value): (&Attribute, Option<Value>)| {
            (attribute.name.clone(), value.unwrap_or_else(|| Value::null(attribute.ty.clone())))
        };
        let entries = self.ty.attributes().iter().zip(self.values).map(entry).collect();
        let exact = Some(Type::Object(self.ty.clone())).filter(Type::is_exact);
        Value::new(Data::Object(Entries::of(entries, exact)))
    }
}
