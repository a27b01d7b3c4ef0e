//! Whether one type converts to another, and if not, why.

use super::unify;
use crate::{ConvertError, ObjectType, Type, quote};

/// Whether some values of type `given` convert to `wanted`. A string may still not be a number.
pub fn can_convert(given: &Type, wanted: &Type) -> bool {
    match (given, wanted) {
        (Type::Dynamic, _)
        | (_, Type::Dynamic)
        | (Type::Bool | Type::Number, Type::String)
        | (Type::String, Type::Bool | Type::Number) => true,
        _ if given == wanted => true,
        (Type::List(a) | Type::Set(a), Type::List(b) | Type::Set(b))
        | (Type::Map(a), Type::Map(b)) => can_convert(a, b),
        (Type::Tuple(a), Type::Tuple(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| can_convert(a, b))
        }
        (Type::Tuple(_), Type::List(element) | Type::Set(element))
        | (Type::Object(_), Type::Map(element)) => can_collect(given, element),
        (Type::Object(_), Type::Object(object)) => object
            .attributes()
            .iter()
            .all(|a| given.attribute(&a.name).map_or(a.optional, |own| can_convert(own, &a.ty))),
        (Type::Map(element), Type::Object(object)) => {
            object.attributes().iter().all(|a| a.optional || can_convert(element, &a.ty))
        }
        _ => false,
    }
}

/// Whether the parts of a tuple or object can all become elements of one collection.
fn can_collect(given: &Type, element: &Type) -> bool {
    if !element.is_dynamic() || given.parts().next().is_none() {
        return given.parts().all(|part| can_convert(part, element));
    }
    match unify::children(given) {
        Some(Type::Dynamic) if matches!(given, Type::Tuple(_)) => {
            given.parts().all(Type::is_dynamic)
        }
        common => common.is_some(),
    }
}

pub(crate) fn elements_differ(collection: &Type) -> ConvertError {
    ConvertError::new(format!("all {} elements must have the same type", collection.kind()))
}

/// Explains why `can_convert` said no.
pub(super) fn mismatch(given: &Type, wanted: &Type) -> ConvertError {
    let fault = |own, ty| (!can_convert(own, ty)).then(|| mismatch(own, ty));
    let inner = match (given, wanted) {
        (Type::Object(own), Type::Object(object)) => missing(own, object).or_else(|| {
            let mut attributes = object.attributes().iter();
            attributes
                .find_map(|a| Some(fault(&own.get(&a.name)?.ty, &a.ty)?.under_attribute(&a.name)))
        }),
        (Type::Tuple(_), Type::List(element) | Type::Set(element))
        | (Type::Object(_), Type::Map(element))
            if element.is_dynamic() =>
        {
            Some(elements_differ(wanted))
        }
        (Type::Tuple(own), Type::List(element) | Type::Set(element)) => {
            own.iter().enumerate().find_map(|(i, own)| Some(fault(own, element)?.under_index(i)))
        }
        (Type::Object(own), Type::Map(element)) => {
            own.attributes().iter().find_map(|a| Some(fault(&a.ty, element)?.under_key(&a.name)))
        }
        (Type::Tuple(own), Type::Tuple(types)) if own.len() == types.len() => {
            (0..own.len()).find_map(|i| Some(fault(&own[i], &types[i])?.under_index(i)))
        }
        (Type::Tuple(own), Type::Tuple(types)) => {
            let (wanted, given) = (types.len(), own.len());
            Some(ConvertError::new(format!("tuple required of length {wanted}, but have {given}")))
        }
        (Type::List(a) | Type::Set(a), Type::List(b) | Type::Set(b))
        | (Type::Map(a), Type::Map(b)) => fault(a, b).map(|why| {
            ConvertError::new(format!("incorrect {} element type: {why}", wanted.kind()))
        }),
        _ => None,
    };
    inner.unwrap_or_else(|| {
        let (wanted, given) = (wanted.constraint_name(), given.friendly_name());
        ConvertError::new(format!("{wanted} required, but have {given}"))
    })
}

fn missing(given: &ObjectType, wanted: &ObjectType) -> Option<ConvertError> {
    let absent = wanted.attributes().iter().filter(|a| !a.optional && given.get(&a.name).is_none());
    let names: Vec<_> = absent.map(|a| quote(&a.name)).collect();
    Some(ConvertError::new(match names.split_last()? {
        (only, []) => format!("attribute {only} is required"),
        (last, [first]) => format!("attributes {first} and {last} are required"),
        (last, rest) => format!("attributes {}, and {last} are required", rest.join(", ")),
    }))
}
