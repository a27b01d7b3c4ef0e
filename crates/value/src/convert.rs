//! Converting a value to a type, as cty's unsafe conversion does.

mod check;
mod unify;

use std::sync::Arc;

pub use check::can_convert;
pub(crate) use check::elements_differ;
pub use unify::unify;

use crate::collection::shared_type;
use crate::{
    Attribute, ConvertError, Data, Entries, Number, ObjectType, Refinement, Type, Value, quote,
};

type Converted = Result<Value, ConvertError>;

/// The value as the given type. `Dynamic` in the type keeps what the value has there, attributes
/// that the type lacks are dropped, and missing optional ones become null.
pub fn convert(value: &Value, wanted: &Type) -> Converted {
    if wanted.is_dynamic() || *value.ty() == wanted.without_optionals() {
        return Ok(value.clone());
    }
    // Checking the types first gives nulls, unknowns and empty collections the same verdict.
    if !can_convert(value.ty(), wanted) {
        return Err(check::mismatch(value.ty(), wanted));
    }
    apply(value, wanted)
}

/// Converts where the types are known to allow it.
fn apply(value: &Value, wanted: &Type) -> Converted {
    if wanted.is_dynamic() || value.ty() == wanted {
        return Ok(value.clone());
    }
    let mut result = match (value.data(), wanted) {
        (Data::Null(ty), _) => Value::null(resolve(ty, &wanted.without_optionals())),
        (Data::Unknown(ty, limits), _) => unknown(ty, limits, wanted),
        (Data::Bool(value), Type::String) => value.to_string().into(),
        (Data::Number(number), Type::String) => number.to_string().into(),
        (Data::String(text), Type::Number) => {
            Number::parse(text).map_err(ConvertError::new)?.into()
        }
        (Data::String(text), Type::Bool) => parse_bool(text)?.into(),
        (Data::Set(_), Type::List(_)) if !value.has_known_length() => {
            Value::unknown(resolve(value.ty(), &wanted.without_optionals()))
        }
        (
            Data::List(_) | Data::Set(_) | Data::Tuple(_),
            Type::List(element) | Type::Set(element),
        )
        | (Data::Map(_) | Data::Object(_), Type::Map(element)) => {
            collection(value, wanted, element)?
        }
        (Data::Tuple(elements), Type::Tuple(types)) => {
            let pairs = elements.iter().zip(types.iter()).enumerate();
            let converted = pairs.map(|(i, (e, ty))| apply(e, ty).map_err(|e| e.under_index(i)));
            Value::tuple(converted.collect::<Result<Vec<_>, _>>()?)
        }
        (Data::Map(_) | Data::Object(_), Type::Object(ty)) => object(value, ty)?,
        _ => return Err(check::mismatch(value.ty(), wanted)),
    };
    result.marks |= value.marks;
    Ok(result)
}

pub(crate) fn parse_bool(text: &str) -> Result<bool, ConvertError> {
    match text {
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        _ if text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false") => {
            Err(ConvertError::new("a bool is required; to convert from string, use lowercase"))
        }
        _ => Err(ConvertError::new("a bool is required")),
    }
}

fn collection(value: &Value, wanted: &Type, element: &Type) -> Converted {
    let element = match (value.ty().element(), element) {
        (Some(own), Type::Dynamic) => own.clone(),
        (None, Type::Dynamic) => unify::children(value.ty()).unwrap_or(Type::Dynamic),
        _ => element.clone(),
    };
    let each = |children: &mut dyn Iterator<Item = &Value>, f: &dyn Fn(&Value) -> Converted| {
        let key_error = |error: ConvertError, index: usize| match value.entries() {
            Some(entries) => error.under_key(&entries[index].0),
            None => error.under_index(index),
        };
        let results = children.enumerate().map(|(i, child)| f(child).map_err(|e| key_error(e, i)));
        results.collect::<Result<Vec<_>, _>>()
    };
    let mut children = each(&mut value.children(), &|child| apply(child, &element))?;

    // Each child has filled in `Dynamic` its own way. cty reconciles them only in these cases.
    let tuple_to_list = matches!((value.data(), wanted), (Data::Tuple(_), Type::List(_)));
    let to_map = matches!(wanted, Type::Map(_));
    if element.has_dynamic() && shared_type(children.iter()).is_none() {
        let differ = || check::elements_differ(wanted);
        if tuple_to_list
            || to_map && (element.is_collection() || matches!(element, Type::Object(_)))
        {
            let types: Vec<_> = children.iter().map(|child| child.ty().clone()).collect();
            let common = unify(&types).ok_or_else(differ)?;
            children = each(&mut children.iter(), &|child| convert(child, &common))?;
        }
        shared_type(children.iter()).ok_or_else(differ)?;
    }

    let ty = wanted.map_element(|_| element.without_optionals());
    Ok(match value.entries() {
        Some(entries) => {
            Value::mapping(ty, entries.iter().map(|(key, _)| key.clone()).zip(children).collect())
        }
        None if tuple_to_list => Value::sequence(ty, children),
        None => Value::sequence(ty, children.into_iter().map(plain_if_null).collect()),
    })
}

fn object(value: &Value, wanted: &Arc<ObjectType>) -> Converted {
    let from_map = matches!(value.data(), Data::Map(_));
    let mut entries = Vec::with_capacity(wanted.attributes().len());
    for Attribute { name, ty, optional } in wanted.attributes() {
        let converted = match value.get(name) {
            // A map passes the type check even if an optional attribute cannot take its elements.
            Some(child) if from_map => convert(child, ty).map_err(|e| e.under_key(name))?,
            Some(child) => apply(child, ty).map_err(|e| e.under_attribute(name))?,
            None if *optional => Value::null(ty.without_optionals()),
            None => {
                let message = format!("map has no element for required attribute {}", quote(name));
                return Err(ConvertError::new(message));
            }
        };
        entries.push((name.clone(), plain_if_null(converted)));
    }
    let exact = Some(Type::Object(wanted.clone())).filter(Type::is_exact);
    Ok(Value::new(Data::Object(Entries::of(entries, exact))))
}

/// cty drops the marks of a null attribute or element here, and configurations depend on it: an
/// output that holds an unset secret need not be declared sensitive.
fn plain_if_null(value: Value) -> Value {
    if value.is_null() { Value::new(value.data) } else { value }
}

/// Keeps what conversion cannot change: that the value is not null, and roughly its length.
fn unknown(from: &Type, limits: &Refinement, wanted: &Type) -> Value {
    let mut result = Value::unknown(resolve(from, &wanted.without_optionals())).refine();
    if limits.is_not_null() {
        result = result.not_null();
    }
    let (min, max) = limits.length_of(from);
    result = result.length_min(if matches!(wanted, Type::Set(_)) { min.min(1) } else { min });
    match max {
        Some(max) => result.length_max(max).build(),
        None => result.build(),
    }
}

/// `wanted`, with each `Dynamic` replaced by what `given` has in that place.
fn resolve(given: &Type, wanted: &Type) -> Type {
    match (given, wanted) {
        (_, Type::Dynamic) => given.clone(),
        _ if given.is_dynamic() || !wanted.has_dynamic() => wanted.clone(),
        (_, Type::Object(object)) => Type::object(object.attributes().iter().map(|a| {
            let own = given.element().or_else(|| given.attribute(&a.name));
            (a.name.clone(), resolve(own.unwrap_or(&Type::Dynamic), &a.ty))
        })),
        (Type::Tuple(own), Type::Tuple(types)) => {
            Type::tuple(own.iter().zip(types.iter()).map(|(own, ty)| resolve(own, ty)))
        }
        _ => wanted.map_element(|element| {
            let own = given.element().cloned().or_else(|| unify::children(given));
            resolve(&own.unwrap_or(Type::Dynamic), element)
        }),
    }
}
