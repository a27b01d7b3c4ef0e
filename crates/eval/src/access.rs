//! Indexing and attribute access.

use std::borrow::Cow;
use std::sync::Arc;

use terrane_hcl::{Diagnostic, Span, StepKind, did_you_mean};
use terrane_value::{Data, Number, Type, Value, convert, normalize};

/// `collection[key]`. An error points at `span`.
pub fn index(collection: &Value, key: &Value, span: Span) -> Result<Value, Diagnostic> {
    by_key(collection, key).map_err(|fault| fault.explain().at(span))
}

/// `object.name`. An error points at `span`.
pub fn attribute(object: &Value, name: &str, span: Span) -> Result<Value, Diagnostic> {
    by_name(object, name).map_err(|fault| fault.explain().at(span))
}

/// An error that is cheap to raise, since `try` and `can` discard most of them.
pub(crate) struct Fault {
    pub summary: Cow<'static, str>,
    pub detail: Cow<'static, str>,
    /// A name that was not found, and where it was looked for.
    pub missing: Option<Box<(Arc<str>, Value)>>,
}

impl Fault {
    pub fn new(
        summary: impl Into<Cow<'static, str>>,
        detail: impl Into<Cow<'static, str>>,
    ) -> Fault {
        Fault { summary: summary.into(), detail: detail.into(), missing: None }
    }

    fn missing(mut self, name: &str, within: &Value) -> Fault {
        // The keys of a marked value are as secret as the rest of it.
        if within.marks().is_empty() {
            self.missing = Some(Box::new((name.into(), within.clone())));
        }
        self
    }

    pub fn explain(self) -> Diagnostic {
        let hint = self.missing.map_or_else(String::new, |missing| {
            let (name, within) = &*missing;
            match within.data() {
                Data::Unknown(Type::Object(object), _) => {
                    did_you_mean(name, object.attributes().iter().map(|a| &*a.name))
                }
                _ => did_you_mean(name, within.entries().into_iter().flatten().map(|e| &*e.0)),
            }
        });
        Diagnostic::error(self.summary, self.detail.into_owned() + &hint)
    }
}

pub(crate) fn by_step(value: &Value, step: &StepKind) -> Result<Value, Fault> {
    match step {
        StepKind::Attr(name) => by_name(value, name),
        StepKind::String(key) => by_key(value, &key.clone().into()),
        StepKind::Number(digits) => by_key(value, &number_literal(digits)?),
    }
}

pub(crate) fn number_literal(digits: &str) -> Result<Value, Fault> {
    Number::parse(digits).map(Value::from).map_err(|error| {
        Fault::new("Invalid number literal", format!("This number cannot be used: {error}."))
    })
}

fn invalid_index(detail: impl Into<Cow<'static, str>>) -> Fault {
    Fault::new("Invalid index", detail)
}

pub(crate) fn by_key(collection: &Value, key: &Value) -> Result<Value, Fault> {
    if collection.is_null() {
        return Err(Fault::new("Attempt to index null value", "A null has no elements."));
    }
    if key.is_null() {
        return Err(invalid_index("The key is null."));
    }
    let key_as = |ty: &Type| {
        convert(key, ty).map_err(|_| {
            let kind = collection.ty().friendly_name();
            invalid_index(format!("The keys of this {kind} are {ty}s, and this key is not one."))
        })
    };
    let found = match collection.ty() {
        ty if ty.is_dynamic() || key.ty().is_dynamic() => Value::dynamic(),
        Type::List(_) | Type::Tuple(_) => at_position(collection, &key_as(&Type::Number)?)?,
        Type::Map(element) => match key_as(&Type::String)?.as_str() {
            Some(name) if collection.is_known() => {
                let absent = || invalid_index("This map has no element with the given key.");
                collection.get(name).ok_or_else(absent)?.with_marks(key.marks())
            }
            _ => Value::unknown(Type::clone(element)),
        },
        // As in HCL, the key's marks do not pass to an object's attribute.
        Type::Object(_) => match key_as(&Type::String)?.as_str() {
            Some(name) => of_object(collection, name).ok_or_else(|| {
                invalid_index("This object has no attribute with the given name.")
            })?,
            None => Value::dynamic(),
        },
        Type::Set(_) => {
            return Err(invalid_index(
                "The elements of a set have no keys or positions. Use a for expression, or convert \
                 the set with tolist.",
            ));
        }
        ty => return Err(invalid_index(format!("A {ty} has no elements."))),
    };
    Ok(found.with_marks(collection.marks()))
}

fn at_position(sequence: &Value, key: &Value) -> Result<Value, Fault> {
    let (number, length) = match (key.as_number(), sequence.data()) {
        (Some(number), Data::List(items) | Data::Tuple(items)) => (number, items.len()),
        (Some(number), Data::Unknown(Type::Tuple(types), _)) => (number, types.len()),
        _ => return Ok(Value::unknown(sequence.ty().element().cloned().unwrap_or(Type::Dynamic))),
    };
    let Some(position) = number.to_usize().filter(|position| *position < length) else {
        return Err(invalid_index(match () {
            _ if !(sequence.marks() | key.marks()).is_empty() => "No element has this index.",
            _ if number.is_negative() => "An index must not be negative.",
            _ if !number.is_integer() => "An index must be a whole number.",
            _ if length == 0 => "The collection is empty.",
            _ => "The index is past the last element. Indexes count from 0.",
        }));
    };
    let element = match sequence.data() {
        Data::Unknown(Type::Tuple(types), _) => &Value::unknown(types[position].clone()),
        _ => &sequence.elements().unwrap_or_default()[position],
    };
    Ok(element.with_marks(key.marks()))
}

fn of_object(object: &Value, name: &str) -> Option<Value> {
    match object.data() {
        Data::Unknown(ty, _) => ty.attribute(name).cloned().map(Value::unknown),
        _ => object.get(name).cloned(),
    }
}

pub(crate) fn by_name(object: &Value, name: &str) -> Result<Value, Fault> {
    const UNSUPPORTED: &str = "Unsupported attribute";
    let name = &*normalize(name);
    let found = match object.data() {
        Data::Null(_) => {
            let summary = "Attempt to get attribute from null value";
            return Err(Fault::new(summary, "A null has no attributes."));
        }
        Data::Object(_) | Data::Unknown(Type::Object(_), _) => {
            of_object(object, name).ok_or_else(|| {
                let detail = format!("This object has no attribute named {name:?}.");
                Fault::new(UNSUPPORTED, detail).missing(name, object)
            })?
        }
        Data::Map(_) => object.get(name).cloned().ok_or_else(|| {
            let detail = format!("This map has no element with the key {name:?}.");
            Fault::new("Missing map element", detail).missing(name, object)
        })?,
        Data::Unknown(Type::Map(element), _) => Value::unknown(Type::clone(element)),
        Data::Unknown(Type::Dynamic, _) => Value::dynamic(),
        _ => {
            let kind = object.ty().friendly_name();
            let mut detail = format!("A {kind} has no attributes.");
            if !object.ty().is_primitive() {
                detail += &format!(" To get it from every element, write [*].{name}.");
            }
            return Err(Fault::new(UNSUPPORTED, detail));
        }
    };
    Ok(found.with_marks(object.marks()))
}
