//! Finding one type that several can convert to.

use std::cmp::Ordering;
use std::collections::HashSet;

use super::can_convert;
use crate::Type;

/// The type that all of `types` convert to, chosen as cty's `UnifyUnsafe` chooses it.
pub fn unify(types: &[Type]) -> Option<Type> {
    common(types.iter())
}

/// The common type of a tuple's elements or an object's attributes.
pub(super) fn children(ty: &Type) -> Option<Type> {
    common(ty.parts())
}

fn common<'a>(types: impl Iterator<Item = &'a Type>) -> Option<Type> {
    let mut types: Vec<_> = types.collect();
    types.dedup();
    if types.len() < 2 {
        return types.pop().cloned();
    }
    let mut seen = HashSet::new();
    types.retain(|ty| seen.insert(*ty));

    let has = |kind| types.iter().any(|ty| ty.kind() == kind);
    let only =
        |kinds: &[&str]| types.iter().all(|ty| ty.is_dynamic() || kinds.contains(&ty.kind()));
    if ["list", "set", "map", "tuple", "object"].into_iter().any(|kind| only(&[kind])) {
        return if has("dynamic") { Some(Type::Dynamic) } else { of_one_kind(&types) };
    }
    let joined = if only(&["list", "tuple"]) {
        as_collections(&types, Type::list)
    } else if only(&["map", "object"]) {
        as_collections(&types, Type::map)
    } else if has("tuple") && has("object") {
        return None;
    } else if only(&["list", "set", "tuple"]) || only(&["bool", "number", "string"]) {
        None
    } else {
        return has("dynamic").then_some(Type::Dynamic);
    };
    joined.or_else(|| by_preference(&types))
}

fn accepts(candidate: &Type, types: &[&Type]) -> bool {
    types.iter().all(|ty| can_convert(ty, candidate))
}

fn of_one_kind(types: &[&Type]) -> Option<Type> {
    let first = types[0];
    let same_shape = types.iter().all(|ty| match (first, ty) {
        (Type::Tuple(a), Type::Tuple(b)) => a.len() == b.len(),
        (Type::Object(a), Type::Object(b)) => a.pair_with(b).is_some(),
        _ => true,
    });
    let columns = || {
        let mut rows: Vec<_> = types.iter().map(|ty| ty.parts()).collect();
        let column = |_| common(rows.iter_mut().filter_map(Iterator::next));
        first.parts().map(column).collect::<Option<Vec<_>>>()
    };
    let (alike, collection): (_, fn(Type) -> Type) = match first {
        Type::Tuple(_) if same_shape => (Some(Type::tuple(columns()?)), Type::list),
        Type::Tuple(_) => (None, Type::list),
        Type::Object(object) if same_shape => {
            let names = object.attributes().iter().map(|a| a.name.clone());
            (Some(Type::object(names.zip(columns()?))), Type::map)
        }
        Type::Object(_) => (None, Type::map),
        _ => {
            let element = common(types.iter().filter_map(|ty| ty.element()))?;
            return Some(first.map_element(|_| element)).filter(|ty| accepts(ty, types));
        }
    };
    alike.filter(|ty| accepts(ty, types)).or_else(|| flattened(types, collection))
}

/// A list or map that can hold every part of every tuple or object.
fn flattened(types: &[&Type], collection: fn(Type) -> Type) -> Option<Type> {
    common(types.iter().flat_map(|ty| ty.parts())).map(collection).filter(|ty| accepts(ty, types))
}

/// Unifies lists with tuples, or maps with objects, by first making collections of the latter.
fn as_collections(types: &[&Type], collection: fn(Type) -> Type) -> Option<Type> {
    let is_structure = |ty: &Type| matches!(ty, Type::Tuple(_) | Type::Object(_));
    let structures: Vec<_> = types.iter().copied().filter(|ty| is_structure(ty)).collect();
    let flat = flattened(&structures, collection)?;
    common(types.iter().map(|&ty| if is_structure(ty) { &flat } else { ty }))
        .filter(Type::is_collection)
}

/// The first of the types that accepts the rest, trying each before those it is preferred to.
fn by_preference(types: &[&Type]) -> Option<Type> {
    let before = |a: &Type, b: &Type| preference(a, b).is_lt();
    let ahead_of = |ty| types.iter().filter(|other| before(other, ty)).count();
    let mut waiting: Vec<_> = types.iter().map(|ty| ahead_of(ty)).collect();
    let mut queue: Vec<_> = (0..types.len()).filter(|index| waiting[*index] == 0).collect();
    let mut tried = 0;
    while let Some(&index) = queue.get(tried) {
        if accepts(types[index], types) {
            return Some(types[index].clone());
        }
        for later in (0..types.len()).filter(|later| before(types[index], types[*later])) {
            waiting[later] -= 1;
            if waiting[later] == 0 {
                queue.push(later);
            }
        }
        tried += 1;
    }
    None
}

/// `Less` when `a` is the better result; `Equal` when neither is.
fn preference(a: &Type, b: &Type) -> Ordering {
    let rank = |ty: &Type| match ty {
        Type::String => ("primitive", 0),
        Type::Bool | Type::Number => ("primitive", 1),
        Type::List(_) => ("sequence", 0),
        Type::Tuple(_) => ("sequence", 1),
        Type::Set(_) => ("sequence", 2),
        Type::Map(_) => ("mapping", 0),
        Type::Object(_) => ("mapping", 1),
        Type::Dynamic => ("dynamic", 0),
    };
    let part_by_part = || {
        let verdicts = a.parts().zip(b.parts()).map(|(a, b)| preference(a, b));
        let (better, worse) =
            verdicts.fold((false, false), |(lt, gt), v| (lt || v.is_lt(), gt || v.is_gt()));
        worse.cmp(&better)
    };
    match (a, b) {
        (Type::Dynamic, _) | (_, Type::Dynamic) => a.is_dynamic().cmp(&b.is_dynamic()),
        (Type::List(a), Type::List(b))
        | (Type::Set(a), Type::Set(b))
        | (Type::Map(a), Type::Map(b)) => preference(a, b),
        (Type::Tuple(x), Type::Tuple(y)) if x.len() == y.len() => part_by_part(),
        (Type::Object(x), Type::Object(y)) if x.pair_with(y).is_some() => part_by_part(),
        _ if rank(a).0 == rank(b).0 => rank(a).cmp(&rank(b)),
        _ => Ordering::Equal,
    }
}
