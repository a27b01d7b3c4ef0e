//! Functions that test, count or pick out values.

use terrane_hcl::graphemes;
use terrane_value::{Data, Type, Value, ValueSet, unify};

use super::sequences::LIST;
use super::{ANY, Args, BOOL, Function, FunctionError, NUMBER, Outcome, Shape, any, number, param};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("alltrue", &[param("list", Shape::List(&BOOL))], BOOL, all_true),
    Function::new("anytrue", &[param("list", Shape::List(&BOOL))], BOOL, any_true),
    Function::new("coalesce", &[], ANY, coalesce).variadic(any("vals").allow_undecided()),
    Function::new("coalescelist", &[], ANY, coalesce_list).variadic(any("vals").allow_undecided()),
    Function::new("contains", &[any("list"), any("value")], BOOL, contains),
    Function::new("element", &[any("list").allow_marked(), number("index")], ANY, element)
        .typed_by(element_type)
        .may_be_null(),
    Function::new("index", &[any("list"), any("value")], NUMBER, index),
    Function::new(
        "length",
        &[any("value").allow_unknown().allow_dynamic().allow_marked()],
        NUMBER,
        length,
    ),
    Function::new(
        "matchkeys",
        &[param("values", LIST), param("keys", LIST), param("searchset", LIST)],
        LIST,
        match_keys,
    )
    .typed_by(|args| key_type(args).map(|_| args[0].ty().clone())),
    Function::new("one", &[any("list")], ANY, one).typed_by(one_type).may_be_null(),
];

/// Stops at the first unknown, even when a later element is false.
fn all_true(args: &Args) -> Outcome {
    Ok(match args[0].children().find(|element| element.as_bool() != Some(true)) {
        Some(element) if !element.is_known() => Value::unknown(Type::Bool),
        found => found.is_none().into(),
    })
}

fn any_true(args: &Args) -> Outcome {
    let found = args[0].children().any(|element| element.as_bool() == Some(true));
    Ok(if found || args[0].is_wholly_known() { found.into() } else { Value::unknown(Type::Bool) })
}

fn coalesce(args: &Args) -> Outcome {
    let types: Vec<_> = args.iter().map(|value| value.ty().clone()).collect();
    let ty = unify(&types).ok_or(FunctionError::new("it needs arguments of one type"))?;
    for index in 0..args.len() {
        // Terraform takes an argument that does not convert for a null.
        let Ok(value) = args.converted(index, &ty) else { continue };
        if !value.is_known() {
            return Ok(Value::unknown(ty));
        }
        if !(value.is_null() || ty == Type::String && value.as_str() == Some("")) {
            return Ok(value);
        }
    }
    Err(FunctionError::new("every argument is null or an empty string"))
}

fn coalesce_list(args: &Args) -> Outcome {
    let mut known = args.iter().take_while(|value| value.is_known());
    if let Some(other) = known.find(|value| !matches!(value.ty(), Type::List(_) | Type::Tuple(_))) {
        return Err(FunctionError::wrong_type("a list or tuple", other.ty()));
    }
    match args.iter().find(|value| !value.is_known() || !value.is_empty()) {
        Some(value) if value.is_known() => Ok(value.clone()),
        Some(_) => Ok(Value::dynamic()),
        None => Err(FunctionError::new("every argument is null or empty")),
    }
}

fn contains(args: &Args) -> Outcome {
    let wrong_type = || FunctionError::wrong_type("a list, set or tuple", args[0].ty());
    let (elements, wanted) = (args[0].elements().ok_or_else(wrong_type)?, &args[1]);
    if let Some(found) = search_set(&args[0], wanted) {
        return Ok(found.into());
    }
    let mut answer = Value::bool(false);
    for equal in elements.iter().map(|element| wanted.equals(element)) {
        match equal.as_bool() {
            Some(true) => return Ok(equal),
            Some(false) => {}
            None => answer = equal,
        }
    }
    Ok(answer)
}

/// A binary search, for a set and a value with no unknowns in them.
fn search_set(set: &Value, wanted: &Value) -> Option<bool> {
    let Data::Set(elements) = set.data() else { return None };
    if !set.is_wholly_known() || !wanted.is_wholly_known() {
        return None;
    }
    if set.ty().element() != Some(wanted.ty()) {
        return Some(false);
    }
    // Different values can tie in a set's order, and then they stay as they were given.
    let not_after = |a: &Value, b: &Value| {
        Value::set(wanted.ty().clone(), [a.clone(), b.clone()]).children().next() == Some(a)
    };
    let first = elements.partition_point(|element| !not_after(wanted, element));
    let mut ties = elements[first..].iter().take_while(|element| not_after(element, wanted));
    Some(ties.any(|element| element == wanted))
}

fn element(args: &Args) -> Outcome {
    let (Data::List(elements) | Data::Tuple(elements)) = args[0].data() else {
        return Err(not_indexable(args));
    };
    Ok(elements[wrapped_index(args, elements.len())?].with_marks(args.marks()))
}

fn element_type(args: &Args) -> Result<Type, FunctionError> {
    match args[0].ty() {
        Type::List(element) => Ok(Type::clone(element)),
        Type::Tuple(_) if !args[1].is_known() => Ok(Type::Dynamic),
        Type::Tuple(types) => Ok(types[wrapped_index(args, types.len())?].clone()),
        _ => Err(not_indexable(args)),
    }
}

fn not_indexable(args: &Args) -> FunctionError {
    FunctionError::wrong_type("a list or tuple", args[0].ty())
}

fn wrapped_index(args: &Args, length: usize) -> Result<usize, FunctionError> {
    let index = args.integer(1).map_err(|error| FunctionError::new(error.message))?;
    let wrapped = index.checked_rem_euclid(length as i64);
    Ok(wrapped.ok_or(FunctionError::new("the list is empty"))? as usize)
}

fn index(args: &Args) -> Outcome {
    let (Data::List(elements) | Data::Tuple(elements)) = args[0].data() else {
        return Err(not_indexable(args));
    };
    for (position, element) in elements.iter().enumerate() {
        match element.equals(&args[1]).as_bool() {
            Some(true) => return Ok(Value::number(position)),
            Some(false) => {}
            None => return Ok(Value::unknown(Type::Number)),
        }
    }
    Err(FunctionError::new("the list has no such element"))
}

fn length(args: &Args) -> Outcome {
    let characters = |text: &str| graphemes(text).count();
    let length = match args[0].data() {
        Data::String(text) => Value::number(characters(text)),
        Data::Unknown(Type::String, limits) => {
            let fewest = characters(limits.string_prefix()).into();
            Value::unknown(Type::Number).refine().number_min(fewest, true).build()
        }
        Data::Unknown(Type::Dynamic, _) => Value::unknown(Type::Number),
        Data::Bool(_) | Data::Number(_) | Data::Unknown(Type::Bool | Type::Number, _) => {
            return Err(FunctionError::wrong_type("a string or a collection", args[0].ty()));
        }
        _ => args[0].length(),
    };
    Ok(length.with_marks(args.marks()))
}

fn key_type(args: &Args) -> Result<Type, FunctionError> {
    unify(&[args[1].ty().clone(), args[2].ty().clone()])
        .ok_or(FunctionError::new("the keys and the search set must be of one type"))
}

fn match_keys(args: &Args) -> Outcome {
    let ty = key_type(args)?;
    if args[0].len() != args[1].len() {
        return Err(FunctionError::new("there must be as many keys as values"));
    }
    let (keys, wanted) = (args.converted(1, &ty)?, args.converted(2, &ty)?);
    let pairs_known = args[0].is_wholly_known() && keys.is_wholly_known();
    if !pairs_known && !wanted.is_empty() {
        return Ok(Value::unknown(args[0].ty().clone()));
    }
    // Terraform gives an empty list if it has to compare a key with an unknown, and the answer
    // then changes during apply. An unknown says the same without being wrong.
    let known: ValueSet = wanted.children().collect();
    if !wanted.is_wholly_known() && !keys.children().all(|key| known.contains(key)) {
        return Ok(Value::unknown(args[0].ty().clone()));
    }
    let matches = args[0].children().zip(keys.children()).filter(|(_, key)| known.contains(key));
    Ok(super::sequences::like(&args[0], matches.map(|(value, _)| value.clone())))
}

const AT_MOST_ONE: &str = "a list, set or tuple of at most one element is required";

fn one_type(args: &Args) -> Result<Type, FunctionError> {
    match args[0].ty() {
        Type::List(element) | Type::Set(element) => Ok(Type::clone(element)),
        Type::Tuple(types) if types.len() < 2 => {
            Ok(types.first().cloned().unwrap_or(Type::Dynamic))
        }
        _ => Err(FunctionError::argument(0, AT_MOST_ONE)),
    }
}

fn one(args: &Args) -> Outcome {
    let ty = one_type(args)?;
    match args.elements(0)? {
        [] => Ok(Value::null(ty)),
        [only] => Ok(only.clone()),
        _ if !args[0].length().is_known() => Ok(Value::unknown(ty)),
        _ => Err(FunctionError::argument(0, AT_MOST_ONE)),
    }
}
