//! Compares values of a type. Under `Dynamic`, a value is only what JSON can say of it.

use terrane_plan::Action;
use terrane_value::{Data, Type, Value};

use super::align::{Plain, Sequences};
use super::pair::Side;
use super::{Body, Diff, Keyed, Pair, combine};

#[derive(PartialEq, Eq)]
enum Shape {
    Scalar,
    Sequence,
    Keyed,
}

fn shape(value: Option<&Value>) -> Shape {
    match value.map(Value::data) {
        Some(Data::List(_) | Data::Set(_) | Data::Tuple(_)) => Shape::Sequence,
        Some(Data::Map(_) | Data::Object(_)) => Shape::Keyed,
        _ => Shape::Scalar,
    }
}

pub fn compare<'a>(pair: Pair<'a>, ty: &Type) -> Diff<'a> {
    let shown = pair.as_shown();
    let diff = match pair.after.is_unknown() {
        true => shown.unknown(|| compare(pair.going(), ty)),
        false if ty.is_dynamic() => known(shown.exact().replacing(None), ty),
        false => known(shown, ty),
    };
    if pair.is_secret() { pair.conceal(&diff, false) } else { diff }
}

fn known<'a>(pair: Pair<'a>, ty: &Type) -> Diff<'a> {
    let (before, after) = (pair.before, pair.after);
    let counts = |side: Side| if ty.is_dynamic() { side.exists() } else { side.value.is_some() };
    if counts(before) && counts(after) && shape(before.value) != shape(after.value) {
        let sides = [known(pair.going(), ty), known(pair.coming(), ty)];
        return pair.diff(Action::Update, Body::Retyped(Box::new(sides)));
    }
    match (shape(before.value.or(after.value)), ty) {
        (Shape::Scalar, _) => {
            pair.diff(scalar_action(pair), Body::Scalar(before.value, after.value))
        }
        (Shape::Sequence, _) => sequence(pair, ty),
        (Shape::Keyed, Type::Object(_)) => {
            let attribute = |name| {
                let pair = Some(pair.attribute(name)).filter(|pair| !pair.is_null())?;
                Some((name, compare(pair, ty.attribute(name).unwrap_or(&Type::Dynamic))))
            };
            keyed(pair, Keyed::Object, pair.keys().into_iter().filter_map(attribute).collect())
        }
        (Shape::Keyed, _) => {
            let element = ty.element().unwrap_or(&Type::Dynamic);
            let entry = |key| (key, compare(pair.entry(key), element));
            let kind = if ty.is_collection() { Keyed::Map } else { Keyed::Object };
            keyed(pair, kind, pair.keys().into_iter().map(entry).collect())
        }
    }
}

fn scalar_action(Pair { before, after, .. }: Pair) -> Action {
    match (before.exists(), after.exists()) {
        (false, true) => Action::Create,
        (true, false) => Action::Delete,
        _ if before.value.map(Plain) == after.value.map(Plain) => Action::NoOp,
        _ => Action::Update,
    }
}

fn sequence<'a>(pair: Pair<'a>, ty: &Type) -> Diff<'a> {
    let element = ty.element().unwrap_or(&Type::Dynamic);
    let (before, after) = (pair.before.elements(), pair.after.elements());
    let is_object = |value: &Value| match element {
        Type::Dynamic => value.entries().is_some(),
        _ => matches!(element, Type::Object(_)),
    };
    let elements = match ty {
        Type::Tuple(types) => {
            pair.positions().zip(types.iter()).map(|(pair, ty)| compare(pair, ty)).collect()
        }
        _ if before.is_empty() || after.is_empty() => {
            pair.positions().map(|pair| compare(pair, element)).collect()
        }
        Type::Set(_) => members(pair).map(|pair| compare(pair, element)).collect(),
        _ => {
            let alike = |old: usize, new: usize| is_object(&before[old]) && is_object(&after[new]);
            let steps = Sequences::of_values(before, after).as_lists(alike);
            pair.aligned(steps).map(|pair| compare(pair, element)).collect()
        }
    };
    listed(pair, !matches!(ty, Type::Set(_)), elements)
}

/// The elements of two sets, equal ones together.
pub(super) fn members<'a>(pair: Pair<'a>) -> impl Iterator<Item = Pair<'a>> {
    pair.aligned(Sequences::of_values(pair.before.elements(), pair.after.elements()).as_sets())
}

pub(super) fn listed<'a>(pair: Pair<'a>, ordered: bool, elements: Vec<Diff<'a>>) -> Diff<'a> {
    pair.diff(combine(pair.own_action(), &elements), Body::Sequence { ordered, elements })
}

pub(super) fn keyed<'a>(
    pair: Pair<'a>,
    kind: Keyed,
    entries: Vec<(&'a str, Diff<'a>)>,
) -> Diff<'a> {
    let action = combine(pair.own_action(), entries.iter().map(|(_, diff)| diff));
    pair.diff(action, Body::Keyed(kind, entries))
}
