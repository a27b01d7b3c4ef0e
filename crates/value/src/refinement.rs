//! What is already certain about an unknown value.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use crate::text::{normalize, stable_prefix};
use crate::{Data, Number, Type, Value};

/// A list of known length becomes a list of that many unknowns, up to this size. A plugin states
/// the length in a few bytes, which must not buy it unlimited memory.
const MAX_EXPANDED_LENGTH: usize = 10_000;

/// The limits within which a value lies. The default has none.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Refinement(Option<Arc<Facts>>);

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Facts {
    not_null: bool,
    prefix: Option<Arc<str>>,
    number_min: Option<Bound>,
    number_max: Option<Bound>,
    length_min: usize,
    length_max: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Bound {
    pub number: Number,
    pub inclusive: bool,
}

impl Bound {
    /// Whether `number` is within the bound; `inside` is `Greater` for a lower one.
    fn admits(&self, number: &Number, inside: Ordering) -> bool {
        number.compare(&self.number) == inside || self.inclusive && *number == self.number
    }

    fn tighten(slot: &mut Option<Bound>, new: Bound, inside: Ordering) {
        if slot.as_ref().is_none_or(|old| old.admits(&new.number, inside)) {
            *slot = Some(new);
        }
    }
}

impl Refinement {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn is_not_null(&self) -> bool {
        self.0.as_ref().is_some_and(|facts| facts.not_null)
    }

    pub fn string_prefix(&self) -> &str {
        self.0.as_ref().and_then(|facts| facts.prefix.as_deref()).unwrap_or_default()
    }

    pub fn number_min(&self) -> Option<&Bound> {
        self.0.as_ref()?.number_min.as_ref()
    }

    pub fn number_max(&self) -> Option<&Bound> {
        self.0.as_ref()?.number_max.as_ref()
    }

    pub fn length_min(&self) -> usize {
        self.0.as_ref().map_or(0, |facts| facts.length_min)
    }

    pub fn length_max(&self) -> Option<usize> {
        self.0.as_ref()?.length_max
    }

    /// The least and greatest length of an unknown of this type.
    pub(crate) fn length_of(&self, ty: &Type) -> (usize, Option<usize>) {
        match ty {
            Type::Tuple(_) | Type::Object(_) => (ty.parts().count(), Some(ty.parts().count())),
            _ => (self.length_min(), self.length_max()),
        }
    }

    /// Whether a known value is certainly outside these limits.
    pub fn excludes(&self, value: &Value) -> bool {
        match value.data() {
            Data::Null(_) => self.is_not_null(),
            Data::String(text) => !text.starts_with(self.string_prefix()),
            Data::Number(number) => {
                self.number_min().is_some_and(|min| !min.admits(number, Ordering::Greater))
                    || self.number_max().is_some_and(|max| !max.admits(number, Ordering::Less))
            }
            Data::List(_) | Data::Set(_) | Data::Map(_) => {
                let fewest = if value.has_known_length() { value.len() } else { 1 };
                value.len() < self.length_min() || self.length_max().is_some_and(|max| fewest > max)
            }
            _ => false,
        }
    }
}

impl From<Facts> for Refinement {
    fn from(facts: Facts) -> Refinement {
        Refinement((facts != Facts::default()).then(|| Arc::new(facts)))
    }
}

/// Each fact after a comma, to follow the type in a value's debug form.
impl fmt::Debug for Refinement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bound = |sign: &str, bound: &Bound| {
            format!("{sign}{} {}", if bound.inclusive { "=" } else { "" }, bound.number)
        };
        let facts = [
            self.is_not_null().then(|| "not null".to_string()),
            Some(self.string_prefix()).filter(|p| !p.is_empty()).map(|p| format!("prefix {p:?}")),
            self.number_min().map(|min| bound(">", min)),
            self.number_max().map(|max| bound("<", max)),
            (self.length_min() > 0).then(|| format!("length >= {}", self.length_min())),
            self.length_max().map(|max| format!("length <= {max}")),
        ];
        facts.iter().flatten().try_for_each(|fact| write!(f, ", {fact}"))
    }
}

impl Value {
    /// An unknown's refinement, or the limits that a known value implies.
    pub fn refinement(&self) -> Refinement {
        let mut facts = Facts { not_null: !self.is_null(), ..Facts::default() };
        match self.data() {
            Data::Unknown(_, refinement) => return refinement.clone(),
            Data::String(text) if !text.is_empty() => facts.prefix = Some(text.clone()),
            Data::Number(number) => {
                facts.number_min = Some(Bound { number: number.clone(), inclusive: true });
                facts.number_max = facts.number_min.clone();
            }
            Data::List(_) | Data::Set(_) | Data::Map(_) if self.has_known_length() => {
                (facts.length_min, facts.length_max) = (self.len(), Some(self.len()));
            }
            _ => {}
        }
        facts.into()
    }

    /// Starts narrowing an unknown. Known values and unknowns of no type come out unchanged.
    pub fn refine(&self) -> Refiner {
        let facts = match self.data() {
            Data::Unknown(_, Refinement(Some(facts))) => Facts::clone(facts),
            _ => Facts::default(),
        };
        Refiner { value: self.clone(), facts }
    }

    pub fn refined_not_null(&self) -> Value {
        self.refine().not_null().build()
    }

    /// Unknown elements of a set may turn out to be the same.
    pub(crate) fn has_known_length(&self) -> bool {
        match self.data() {
            Data::Set(elements) => elements.len() == 1 || self.is_wholly_known(),
            _ => self.is_known(),
        }
    }

    /// The number of children with the value's marks: a bounded unknown when it is not certain.
    pub fn length(&self) -> Value {
        let (min, max) = match self.data() {
            Data::Unknown(ty, limits) => limits.length_of(ty),
            _ if self.has_known_length() => {
                return Value::number(self.len()).with_marks(self.marks);
            }
            _ => (1, Some(self.len())),
        };
        let max = max.map_or(Number::from(i64::MAX), Number::from);
        let length = Value::unknown(Type::Number).with_marks(self.marks).refine().not_null();
        length.number_min(min.into(), true).number_max(max, true).build()
    }
}

/// Adds limits to an unknown. A limit that does not suit its type, or that says less than an
/// earlier one, is ignored.
#[must_use]
pub struct Refiner {
    value: Value,
    facts: Facts,
}

impl Refiner {
    pub fn not_null(mut self) -> Refiner {
        self.facts.not_null = true;
        self
    }

    /// The string starts with `prefix`, less any last character that what follows could change.
    pub fn string_prefix(self, prefix: &str) -> Refiner {
        self.string_prefix_full(stable_prefix(&normalize(prefix)))
    }

    /// The string starts with exactly `prefix`.
    pub fn string_prefix_full(mut self, prefix: &str) -> Refiner {
        let (old, new) = (self.facts.prefix.as_deref().unwrap_or_default(), normalize(prefix));
        if *self.value.ty() == Type::String && new.len() > old.len() {
            self.facts.prefix = Some(new.into());
        }
        self
    }

    pub fn number_min(mut self, number: Number, inclusive: bool) -> Refiner {
        if *self.value.ty() == Type::Number && number != Number::NEG_INFINITY {
            let bound = Bound { number, inclusive };
            Bound::tighten(&mut self.facts.number_min, bound, Ordering::Greater);
        }
        self
    }

    pub fn number_max(mut self, number: Number, inclusive: bool) -> Refiner {
        if *self.value.ty() == Type::Number && number != Number::INFINITY {
            Bound::tighten(&mut self.facts.number_max, Bound { number, inclusive }, Ordering::Less);
        }
        self
    }

    pub fn length_min(mut self, min: usize) -> Refiner {
        if self.value.ty().is_collection() {
            self.facts.length_min = self.facts.length_min.max(min);
        }
        self
    }

    pub fn length_max(mut self, max: usize) -> Refiner {
        if self.value.ty().is_collection() {
            self.facts.length_max = Some(self.facts.length_max.map_or(max, |old| old.min(max)));
        }
        self
    }

    /// The refined value, which is known when the limits leave only one possibility.
    pub fn build(self) -> Value {
        let Refiner { value, facts } = self;
        match value.data() {
            Data::Unknown(ty, _) if !ty.is_dynamic() => only_value(ty, &facts)
                .unwrap_or_else(|| Value::new(Data::Unknown(ty.clone(), facts.into())))
                .with_marks(value.marks),
            _ => value,
        }
    }
}

fn only_value(ty: &Type, facts: &Facts) -> Option<Value> {
    if !facts.not_null {
        return None;
    }
    if let Some(min) = &facts.number_min {
        let single = min.inclusive && facts.number_max.as_ref() == Some(min);
        return single.then(|| min.number.clone().into());
    }
    match (ty, facts.length_max.filter(|max| *max == facts.length_min)?) {
        (Type::Map(_), 0) => Some(Value::mapping(ty.clone(), Vec::new())),
        (Type::Set(element), length @ 0..=1)
        | (Type::List(element), length @ 0..=MAX_EXPANDED_LENGTH) => {
            Some(Value::sequence(ty.clone(), vec![Value::unknown(Type::clone(element)); length]))
        }
        _ => None,
    }
}
