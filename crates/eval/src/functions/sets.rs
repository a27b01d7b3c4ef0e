//! Functions on sets.

use terrane_value::{Type, Value, ValueSet, unify};

use super::{ANY, Args, Function, FunctionError, Outcome, Shape, any, param};

const SET: Shape = Shape::Set(&ANY);

/// The most values, counted over all combinations, that `setproduct` builds.
const MAX_PRODUCT: usize = 10_000_000;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("setintersection", &[param("first_set", SET)], SET, |args| select(args, true))
        .variadic(param("other_sets", SET))
        .typed_by(set_type),
    Function::new("setproduct", &[], ANY, product)
        .variadic(any("sets").allow_unknown().allow_marked()),
    Function::new("setsubtract", &[param("a", SET), param("b", SET)], SET, |args| {
        select(args, false)
    })
    .typed_by(set_type),
    Function::new("setunion", &[param("first_set", SET)], SET, union)
        .variadic(param("other_sets", SET))
        .typed_by(set_type),
];

fn element_type(args: &Args) -> Result<Type, FunctionError> {
    // An empty set of no type, as `[]` gives, goes with any other.
    let typed = |set: &Value| {
        let ty = set.ty().element()?;
        (!(ty.is_dynamic() && set.is_known() && set.is_empty())).then(|| ty.clone())
    };
    match &args.iter().filter_map(typed).collect::<Vec<_>>()[..] {
        [] => Ok(Type::Dynamic),
        types => unify(types).ok_or(FunctionError::new("the sets' elements must be of one type")),
    }
}

fn set_type(args: &Args) -> Result<Type, FunctionError> {
    element_type(args).map(Type::set)
}

/// The element type and the converted sets. Nothing after the first that is not `decided` is
/// converted, and there are then no sets.
fn unified(
    args: &Args,
    decided: fn(&Value) -> bool,
) -> Result<(Type, Option<Vec<Value>>), FunctionError> {
    let element = element_type(args)?;
    let ty = Type::set(element.clone());
    let sets = (0..args.len()).map(|index| args.converted(index, &ty));
    let sets = sets.map(|set| set.map(|set| Some(set).filter(decided)));
    Ok((element, sets.collect::<Result<_, _>>()?))
}

fn union(args: &Args) -> Outcome {
    let (element, sets) = unified(args, Value::is_known)?;
    let Some(sets) = sets else { return Ok(Value::unknown(Type::set(element))) };
    Ok(Value::set(element, sets.iter().flat_map(Value::children).cloned()))
}

/// The elements of the first set that are in all the others, or that are in none.
fn select(args: &Args, shared: bool) -> Outcome {
    let (element, sets) = unified(args, Value::is_wholly_known)?;
    let Some(sets) = sets else { return Ok(Value::unknown(Type::set(element))) };
    let others: Vec<ValueSet> = sets[1..].iter().map(|set| set.children().collect()).collect();
    let keep = |item: &&Value| others.iter().all(|other| other.contains(item) == shared);
    Ok(Value::set(element, sets[0].children().filter(keep).cloned()))
}

fn factor_type(args: &Args, index: usize) -> Result<Type, FunctionError> {
    match args[index].ty() {
        Type::List(element) | Type::Set(element) => Ok(Type::clone(element)),
        Type::Tuple(types) if types.is_empty() => Ok(Type::Dynamic),
        Type::Tuple(types) => {
            unify(types).ok_or(FunctionError::argument(index, "its elements must be of one type"))
        }
        _ => Err(args.wrong_type(index, "a list, set or tuple")),
    }
}

/// A list when no argument is a set.
fn product(args: &Args) -> Outcome {
    if args.len() < 2 {
        return Err(FunctionError::new("it needs at least two arguments"));
    }
    let types = (0..args.len()).map(|index| factor_type(args, index));
    let types = types.collect::<Result<Vec<_>, _>>()?;
    let element = Type::tuple(types.iter().cloned());
    let is_set = args.iter().any(|value| matches!(value.ty(), Type::Set(_)));
    let result = if !args.iter().all(|value| value.is_known() && value.length().is_known()) {
        unknown_product(args, if is_set { Type::set(element) } else { Type::list(element) })
    } else if is_set {
        Value::set(element, combinations(args, &types)?)
    } else {
        Value::list(element, combinations(args, &types)?)
    };
    Ok(result.with_marks(args.marks()))
}

/// cty bounds the length only while the bound is small.
fn unknown_product(args: &Args, ty: Type) -> Value {
    let most = args.iter().try_fold(1, |total: usize, value| {
        let most = match value.ty() {
            Type::Tuple(types) => types.len(),
            _ => value.refinement().length_max()?,
        };
        (most <= 1024 && total * most <= 2048).then(|| total * most)
    });
    let unknown = Value::unknown(ty);
    most.map_or(unknown.clone(), |most| {
        unknown.refine().length_min(most.min(1)).length_max(most).build()
    })
}

fn combinations(args: &Args, types: &[Type]) -> Result<Vec<Value>, FunctionError> {
    let count = args.iter().fold(1, |count: usize, value| count.saturating_mul(value.len()));
    if count.saturating_mul(args.len()) > MAX_PRODUCT {
        return Err(FunctionError::new("its combinations would hold more than 10 million values"));
    }
    let mut factors = Vec::new();
    let mut stride = count;
    for (index, ty) in types.iter().enumerate().filter(|_| count > 0) {
        let convert = |item| terrane_value::convert(item, ty);
        let items = args[index].children().map(convert).collect::<Result<Vec<_>, _>>();
        let items = items.map_err(|error| FunctionError::new(error.to_string()))?;
        stride /= items.len();
        factors.push((items, stride));
    }
    let combination = |number: usize| {
        Value::tuple(
            factors.iter().map(|(items, stride)| items[number / stride % items.len()].clone()),
        )
    };
    Ok((0..count).map(combination).collect())
}
