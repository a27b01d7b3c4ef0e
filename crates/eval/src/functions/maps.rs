//! Functions on maps and objects.

use std::collections::BTreeMap;

use terrane_value::{Data, Type, Value, quote};

use super::sequences::like;
use super::{ANY, Args, Function, FunctionError, Outcome, STRINGS, Shape, any, param, string};

const MAPPING: &str = "a map or object";
const NO_MAP: &str = "it was removed in Terraform 0.12; write tomap({...}) instead";

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("keys", &[any("inputMap").allow_unknown().allow_marked()], ANY, keys),
    Function::new(
        "lookup",
        &[
            any("inputMap").allow_unknown().allow_marked(),
            string("key").allow_unknown().allow_marked(),
        ],
        ANY,
        lookup,
    )
    .variadic(any("default").allow_undecided().allow_marked())
    .may_be_null(),
    Function::new("map", &[], ANY, |_| Err(FunctionError::new(NO_MAP)))
        .variadic(any("vals").allow_undecided()),
    Function::new("merge", &[], ANY, merge)
        .variadic(any("maps").allow_null().allow_dynamic().allow_marked())
        .typed_by(merge_type),
    Function::new(
        "transpose",
        &[param("values", Shape::Map(&STRINGS))],
        Shape::Map(&STRINGS),
        transpose,
    ),
    Function::new("values", &[any("mapping").allow_marked()], ANY, values).typed_by(values_type),
    Function::new(
        "zipmap",
        &[param("keys", STRINGS).allow_marked(), any("values").allow_marked()],
        ANY,
        zip_map,
    )
    .typed_by(zip_map_type),
];

fn keys(args: &Args) -> Outcome {
    let keys = match args[0].data() {
        Data::Map(entries) => Value::list(Type::String, entries.iter().map(|e| e.0.clone().into())),
        Data::Object(entries) => Value::tuple(entries.iter().map(|entry| entry.0.clone().into())),
        Data::Unknown(Type::Map(_), _) => Value::unknown(STRINGS.ty()),
        Data::Unknown(Type::Object(object), _) => {
            Value::tuple(object.attributes().iter().map(|attribute| attribute.name.clone().into()))
        }
        _ => return Err(args.wrong_type(0, MAPPING)),
    };
    Ok(keys.with_marks(args.marks()))
}

fn values(args: &Args) -> Outcome {
    if args[0].entries().is_none() {
        return Err(FunctionError::wrong_type(MAPPING, args[0].ty()));
    }
    Ok(like(&args[0], args[0].children().cloned()).with_marks(args.marks()))
}

fn values_type(args: &Args) -> Result<Type, FunctionError> {
    match args[0].ty() {
        Type::Map(element) => Ok(Type::List(element.clone())),
        Type::Object(object) => Ok(Type::tuple(object.attributes().iter().map(|a| a.ty.clone()))),
        other => Err(FunctionError::wrong_type(MAPPING, other)),
    }
}

/// The default, converted to the element type of a map.
fn lookup_default(args: &Args) -> Result<Option<Value>, FunctionError> {
    let ty = match args[0].data() {
        _ if args.len() > 3 => return Err(FunctionError::new("it takes two or three arguments")),
        Data::Object(_) | Data::Unknown(Type::Object(_), _) => None,
        Data::Map(_) | Data::Unknown(Type::Map(_), _) => args[0].ty().element(),
        _ => return Err(args.wrong_type(0, MAPPING)),
    };
    (args.len() == 3).then(|| args.converted(2, ty.unwrap_or(&Type::Dynamic))).transpose()
}

fn not_found(args: &Args, key: &str) -> FunctionError {
    let error = FunctionError::new(format!("there is no key {}, and no default", quote(key)));
    if args[0].ty().is_collection() { error } else { error.blame(0) }
}

fn lookup(args: &Args) -> Outcome {
    let marks = args[0].marks() | args[1].marks();
    if !args[0].is_known() || !args[1].is_known() {
        return Ok(Value::unknown(lookup_type(args)?).with_marks(marks));
    }
    let (default, key) = (lookup_default(args)?, args.string(1)?);
    let found = args[0].get(key).or(default.as_ref()).ok_or_else(|| not_found(args, key))?;
    Ok(found.with_marks(marks))
}

fn lookup_type(args: &Args) -> Result<Type, FunctionError> {
    let default = lookup_default(args)?;
    match (args[0].ty(), args[1].as_str()) {
        (Type::Map(element), _) => Ok(Type::clone(element)),
        (_, None) => Ok(Type::Dynamic),
        (object, Some(key)) => (object.attribute(key).or(default.as_ref().map(Value::ty)).cloned())
            .ok_or_else(|| not_found(args, key)),
    }
}

/// Maps of one type give a map. Anything else gives an object.
fn merge(args: &Args) -> Outcome {
    let mut after_untyped = false;
    for value in args.iter() {
        match value.data() {
            Data::Map(_) | Data::Object(_) | Data::Null(Type::Map(_) | Type::Object(_)) => {}
            Data::Null(Type::Dynamic) => after_untyped = true,
            // cty stops checking types at a bare null, so `merge(null, [])` succeeds.
            _ if after_untyped && value.is_empty() && !value.ty().is_primitive() => {}
            _ => return Err(FunctionError::wrong_type(MAPPING, value.ty())),
        }
    }
    let entries = args.iter().filter_map(Value::entries).flatten().cloned();
    let merged = match args.first().filter(|first| !matches!(first.data(), Data::Object(_))) {
        Some(first)
            if let Type::Map(element) = first.ty()
                && args.iter().all(|value| value.ty() == first.ty()) =>
        {
            Value::map(Type::clone(element), entries)
        }
        _ => Value::object(entries),
    };
    let present = args.iter().filter(|value| !value.is_null());
    Ok(present.fold(merged, |merged, value| merged.with_marks(value.marks())))
}

fn merge_type(args: &Args) -> Result<Type, FunctionError> {
    let (mut attributes, mut keys_known) = (Vec::new(), true);
    for value in args.iter() {
        match value.ty() {
            Type::Dynamic => return Ok(Type::Dynamic),
            Type::Map(_) | Type::Object(_) if value.is_null() => {}
            Type::Object(object) => {
                attributes
                    .extend(object.attributes().iter().map(|a| (a.name.clone(), a.ty.clone())));
            }
            Type::Map(element) => {
                keys_known &= value.is_known();
                let names = value.entries().into_iter().flatten().map(|entry| entry.0.clone());
                attributes.extend(names.map(|name| (name, Type::clone(element))));
            }
            other => return Err(FunctionError::wrong_type(MAPPING, other)),
        }
    }
    Ok(match args[0].ty() {
        first if args.iter().all(|value| value.ty() == first) => first.clone(),
        _ if keys_known => Type::object(attributes),
        _ => Type::Dynamic,
    })
}

fn transpose(args: &Args) -> Outcome {
    if !args[0].is_wholly_known() {
        return Ok(Value::unknown(args[0].ty().clone()));
    }
    let has_null = || FunctionError::new("the map must hold no null list and no null string");
    let mut keys_of = BTreeMap::<&str, Vec<Value>>::new();
    for (key, list) in args[0].entries().unwrap_or_default() {
        for element in list.elements().ok_or_else(has_null)? {
            keys_of
                .entry(element.as_str().ok_or_else(has_null)?)
                .or_default()
                .push(key.clone().into());
        }
    }
    let entries = keys_of.into_iter().map(|(name, keys)| (name, Value::list(Type::String, keys)));
    Ok(Value::map(STRINGS.ty(), entries))
}

fn zip_map(args: &Args) -> Outcome {
    let (Data::List(values) | Data::Tuple(values)) = args[1].data() else {
        return Err(FunctionError::wrong_type("a list or tuple of values", args[1].ty()));
    };
    if !args[0].is_wholly_known() {
        return Ok(Value::unknown(zip_map_type(args)?).with_marks(args.marks()));
    }
    let entries = zip_keys(args, values)?;
    let zipped = match args[1].ty().element() {
        Some(element) => Value::map(element.clone(), entries),
        None => Value::object(entries),
    };
    Ok(zipped.with_marks(args[0].deep_marks() | args[1].marks()))
}

fn zip_map_type(args: &Args) -> Result<Type, FunctionError> {
    match args[1].ty() {
        Type::List(element) => Ok(Type::Map(element.clone())),
        Type::Tuple(_) if !args[0].is_wholly_known() => Ok(Type::Dynamic),
        Type::Tuple(types) => Ok(Type::object(zip_keys(args, types)?)),
        other => Err(FunctionError::wrong_type("a list or tuple of values", other)),
    }
}

fn zip_keys<'a, T: Clone>(args: &'a Args, items: &[T]) -> Result<Vec<(&'a str, T)>, FunctionError> {
    let (keys, values) = (args[0].len(), items.len());
    if keys != values {
        return Err(FunctionError::new(format!("there are {keys} keys and {values} values")));
    }
    let entry = |(key, item): (&'a Value, &T)| Some((key.as_str()?, item.clone()));
    let entries = args[0].children().zip(items).map(entry).collect::<Option<_>>();
    entries.ok_or(FunctionError::new("a key is null"))
}
