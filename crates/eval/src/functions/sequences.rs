//! Functions that make one list or tuple from others.

use std::ops::Range;

use terrane_value::{Data, Marks, Type, Value, ValueSet, unify};

use super::{ANY, Args, Function, FunctionError, Outcome, STRINGS, Shape, any, number, param};

pub(super) const LIST: Shape = Shape::List(&ANY);

const NO_LIST: &str = "it was removed in Terraform 0.12; write tolist([...]) instead";

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "chunklist",
        &[param("list", LIST).allow_marked(), number("size").allow_marked()],
        Shape::List(&LIST),
        chunk_list,
    )
    .typed_by(|args| Ok(Type::list(args[0].ty().clone()))),
    Function::new("compact", &[param("list", STRINGS)], STRINGS, |args| {
        Ok(filter(&args[0], |element| element.as_str().is_some_and(|text| !text.is_empty())))
    }),
    Function::new("concat", &[], ANY, concat)
        .variadic(any("seqs").allow_marked())
        .typed_by(concat_type),
    Function::new("distinct", &[param("list", LIST)], LIST, |args| {
        let mut seen = ValueSet::default();
        Ok(filter(&args[0], |element| seen.insert(element)))
    })
    .typed_by(|args| Ok(args[0].ty().clone())),
    Function::new("flatten", &[any("list").allow_marked()], ANY, flatten),
    Function::new("list", &[], ANY, |_| Err(FunctionError::new(NO_LIST)))
        .variadic(any("vals").allow_undecided()),
    Function::new("reverse", &[any("list").allow_marked()], ANY, |args| {
        let reversed = args.elements(0)?.iter().rev().cloned();
        Ok(like(&args[0], reversed).with_marks(args.marks()))
    })
    .typed_by(reverse_type),
    Function::new(
        "slice",
        &[any("list").allow_marked(), number("start_index"), number("end_index")],
        ANY,
        |args| {
            let range = slice_range(args)?.unwrap_or_default();
            Ok(like(&args[0], args.elements(0)?[range].iter().cloned()).with_marks(args.marks()))
        },
    )
    .typed_by(slice_type),
    Function::new("sort", &[param("list", STRINGS).allow_unknown()], STRINGS, sort),
];

/// A list with the element type of a collection, or a tuple if `model` is no collection.
pub(super) fn like(model: &Value, elements: impl IntoIterator<Item = Value>) -> Value {
    match model.data() {
        Data::Tuple(_) | Data::Object(_) => Value::tuple(elements),
        _ => Value::list(model.ty().element().cloned().unwrap_or(Type::Dynamic), elements),
    }
}

fn filter(list: &Value, mut keep: impl FnMut(&Value) -> bool) -> Value {
    if !list.is_wholly_known() {
        return Value::unknown(list.ty().clone());
    }
    like(list, list.children().filter(|element| keep(element)).cloned())
}

fn chunk_list(args: &Args) -> Outcome {
    let size = args.number(1)?.to_usize();
    let size = size.ok_or(FunctionError::new("the size must be a whole number, zero or more"))?;
    let chunks = args.elements(0)?.chunks(if size == 0 { usize::MAX } else { size });
    let chunks = chunks.map(|chunk| like(&args[0], chunk.iter().cloned()));
    Ok(Value::list(args[0].ty().clone(), chunks).with_marks(args.marks()))
}

/// Lists of compatible types give a list. Anything else gives a tuple.
fn common_list_type(args: &Args) -> Option<Type> {
    let list_type = |value: &Value| match value.data() {
        Data::List(_) | Data::Unknown(Type::List(_), _) => Some(value.ty().clone()),
        _ => None,
    };
    unify(&args.iter().map(list_type).collect::<Option<Vec<_>>>()?)
}

fn concat(args: &Args) -> Outcome {
    if args.is_empty() {
        return Err(FunctionError::new("it needs at least one argument"));
    }
    let ty = common_list_type(args);
    let mut elements = Vec::with_capacity(args.iter().map(Value::len).sum());
    for index in 0..args.len() {
        match args.converted(index, ty.as_ref().unwrap_or(&Type::Dynamic))?.data() {
            Data::List(items) | Data::Tuple(items) => elements.extend_from_slice(items),
            _ => return Err(args.wrong_type(index, "a list or tuple")),
        }
    }
    let joined = match ty.as_ref().and_then(Type::element) {
        Some(element) => Value::list(element.clone(), elements),
        None => Value::tuple(elements),
    };
    Ok(joined.with_marks(args.marks()))
}

fn concat_type(args: &Args) -> Result<Type, FunctionError> {
    if let Some(ty) = common_list_type(args) {
        return Ok(ty);
    }
    let mut types = Vec::new();
    for (index, value) in args.iter().enumerate() {
        match value.ty() {
            Type::Tuple(elements) => types.extend_from_slice(elements),
            Type::List(_) if !value.is_known() => return Ok(Type::Dynamic),
            Type::List(element) => types.resize(types.len() + value.len(), Type::clone(element)),
            _ => return Err(args.wrong_type(index, "a list or tuple")),
        }
    }
    Ok(Type::tuple(types))
}

fn flatten(args: &Args) -> Outcome {
    if args[0].elements().is_none() {
        return Err(FunctionError::wrong_type("a list, set or tuple", args[0].ty()));
    }
    let (mut leaves, mut marks) = (Vec::new(), Marks::NONE);
    let known = collect_leaves(&args[0], &mut leaves, &mut marks);
    Ok(if known { Value::tuple(leaves) } else { Value::dynamic() }.with_marks(marks))
}

/// Whether the number of leaves is known. Marks on the sequences go to `marks`.
fn collect_leaves(value: &Value, leaves: &mut Vec<Value>, marks: &mut Marks) -> bool {
    match value.data() {
        Data::Unknown(Type::Dynamic | Type::List(_) | Type::Set(_) | Type::Tuple(_), _) => {
            *marks |= value.marks();
            false
        }
        Data::List(items) | Data::Set(items) | Data::Tuple(items) => {
            *marks |= value.marks();
            let known = value.length().is_known();
            items.iter().fold(known, |known, item| collect_leaves(item, leaves, marks) & known)
        }
        _ => {
            leaves.push(value.clone());
            true
        }
    }
}

fn reverse_type(args: &Args) -> Result<Type, FunctionError> {
    match args[0].ty() {
        Type::Tuple(types) => Ok(Type::tuple(types.iter().rev().cloned())),
        Type::List(element) | Type::Set(element) => Ok(Type::List(element.clone())),
        _ => Err(args.wrong_type(0, "a list, set or tuple")),
    }
}

/// Checks as much as is known. `None` when an index is unknown.
fn slice_range(args: &Args) -> Result<Option<Range<usize>>, FunctionError> {
    let length = match args[0].data() {
        Data::List(items) | Data::Tuple(items) => items.len(),
        Data::Unknown(Type::Tuple(types), _) => types.len(),
        Data::Unknown(Type::List(_), _) => usize::MAX,
        _ => return Err(args.wrong_type(0, "a list or tuple")),
    };
    let bound = |index: usize| {
        if !args[index].is_known() {
            return Ok(None);
        }
        match usize::try_from(args.integer(index)?) {
            Ok(bound) if bound <= length => Ok(Some(bound)),
            Ok(_) => Err(FunctionError::argument(index, "it is past the end of the list")),
            Err(_) => Err(FunctionError::argument(index, "it must not be negative")),
        }
    };
    match bound(1)?.zip(bound(2)?) {
        Some((start, end)) if start > end => {
            Err(FunctionError::argument(1, "it is greater than the end index"))
        }
        bounds => Ok(bounds.map(|(start, end)| start..end)),
    }
}

fn slice_type(args: &Args) -> Result<Type, FunctionError> {
    Ok(match (args[0].ty(), slice_range(args)?) {
        (Type::Tuple(types), Some(range)) => Type::tuple(types[range].iter().cloned()),
        (Type::Tuple(_), None) => Type::Dynamic,
        (list, _) => list.clone(),
    })
}

fn sort(args: &Args) -> Outcome {
    if !args[0].is_wholly_known() {
        let limits = args[0].refinement();
        let result = Value::unknown(STRINGS.ty()).refine().length_min(limits.length_min());
        return Ok(limits
            .length_max()
            .into_iter()
            .fold(result, |r, max| r.length_max(max))
            .build());
    }
    let mut elements = args.elements(0)?.to_vec();
    if elements.iter().any(Value::is_null) {
        return Err(FunctionError::new("a null cannot be sorted"));
    }
    elements.sort_unstable_by(|a, b| a.as_str().cmp(&b.as_str()));
    Ok(Value::list(Type::String, elements))
}
