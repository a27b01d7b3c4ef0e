//! `count` and `for_each`: which instances a block has.

use std::sync::atomic::Ordering;

use terrane_address::{Key, Name};
use terrane_config::Repetition;
use terrane_hcl::{Diagnostic, Expr};
use terrane_plan::Goal;
use terrane_value::{Marks, Type, Value, convert};

use crate::MAX_INSTANCES;
use crate::run::Outcome;
use crate::scope::Scope;

pub enum Expansion {
    Single,
    Count(usize),
    /// In key order.
    Each(Vec<(Name, Value)>),
    /// Validation looks at one instance that stands for all.
    Any(Repeat),
    /// A destroy goes by the state, and can do without knowing.
    Unknown,
}

/// What `count` and `each` mean within one instance.
#[derive(Clone, Default)]
pub enum Repeat {
    #[default]
    Single,
    Index(Value),
    Each {
        key: Value,
        value: Value,
    },
}

impl Repeat {
    pub fn has_key(&self, wanted: &Key) -> bool {
        match (self, wanted) {
            (Self::Index(index), Key::Int(wanted)) => *index == Value::from(*wanted),
            (Self::Each { key, .. }, Key::String(wanted)) => key.as_str() == Some(wanted),
            _ => false,
        }
    }

    /// For an object that is no longer configured, whose `each.value` is lost.
    pub fn of_key(key: &Key) -> Self {
        match key {
            Key::None => Self::Single,
            Key::Int(index) => Self::Index(Value::from(*index)),
            Key::String(key) => Self::Each { key: key.clone().into(), value: Value::dynamic() },
        }
    }
}

impl Expansion {
    pub fn len(&self) -> usize {
        match self {
            Self::Single | Self::Any(_) => 1,
            Self::Count(count) => *count,
            Self::Each(entries) => entries.len(),
            Self::Unknown => 0,
        }
    }

    pub fn key(&self, position: usize) -> Key {
        match self {
            Self::Single | Self::Any(_) | Self::Unknown => Key::None,
            Self::Count(_) => Key::Int(position as i64),
            Self::Each(entries) => Key::String(entries[position].0.clone()),
        }
    }

    pub fn position(&self, key: &Key) -> Option<usize> {
        match (self, key) {
            (Self::Single, Key::None) => Some(0),
            (Self::Count(count), Key::Int(index)) => {
                usize::try_from(*index).ok().filter(|index| index < count)
            }
            (Self::Each(entries), Key::String(key)) => {
                entries.binary_search_by(|(name, _)| name.cmp(key)).ok()
            }
            _ => None,
        }
    }

    pub fn repeat(&self, position: usize) -> Repeat {
        match self {
            Self::Any(repeat) => repeat.clone(),
            Self::Each(entries) => {
                let (key, value) = entries[position].clone();
                Repeat::Each { key: key.into(), value }
            }
            _ => Repeat::of_key(&self.key(position)),
        }
    }

    /// The instances' values as one. One that has none, being untargeted, is left out where it can be.
    pub fn collect(&self, value_at: impl Fn(usize) -> Option<Value>) -> Value {
        let or_unknown = |position| value_at(position).unwrap_or_else(Value::dynamic);
        match self {
            Self::Single => or_unknown(0),
            Self::Count(count) => {
                let end = (0..*count)
                    .rfind(|&position| value_at(position).is_some())
                    .map_or(0, |last| last + 1);
                Value::tuple((0..end).map(or_unknown))
            }
            Self::Each(entries) => Value::object(
                entries
                    .iter()
                    .zip(0..)
                    .filter_map(|((key, _), position)| Some((key.clone(), value_at(position)?))),
            ),
            Self::Any(_) | Self::Unknown => Value::dynamic(),
        }
    }
}

impl Scope<'_> {
    pub fn expand(&self, repetition: &Repetition) -> Outcome<Expansion> {
        if self.overridden_outputs().is_some() {
            return Ok(Expansion::Count(0));
        }
        let (expr, argument, known, stand_in) = match repetition {
            Repetition::Single => (None, "", Some(Expansion::Single), Repeat::Single),
            Repetition::Count(expr) => (
                Some(expr),
                "count",
                self.count(expr)?.map(Expansion::Count),
                Repeat::Index(Value::unknown(Type::Number)),
            ),
            Repetition::ForEach(expr) => {
                let stand_in =
                    Repeat::Each { key: Value::unknown(Type::String), value: Value::dynamic() };
                (Some(expr), "for_each", self.for_each(expr)?.map(Expansion::Each), stand_in)
            }
        };
        let expansion = match (expr, known) {
            (Some(_), _) if self.run.is_validating() => Expansion::Any(stand_in),
            (_, Some(expansion)) => expansion,
            _ if self.run.goal == Goal::Destroy => Expansion::Unknown,
            (expr, None) => {
                let detail = format!(
                    "The instances of this block must be known in the plan, but {argument} depends on values that \
                     only the apply will give. Build it from values in the configuration, or first apply what it \
                     depends on with -target."
                );
                let error = Diagnostic::error(format!("Invalid {argument} argument"), detail);
                return Err(expr
                    .into_iter()
                    .fold(error, |error, expr| self.explain(error, expr))
                    .into());
            }
        };
        let added = expansion.len().min(MAX_INSTANCES + 1);
        if self.run.instance_count.fetch_add(added, Ordering::Relaxed) + added > MAX_INSTANCES {
            let detail =
                format!("One run handles at most {MAX_INSTANCES} resource and module instances.");
            return Err(Diagnostic::error("Too many instances", detail)
                .at_opt(expr.map(|expr| expr.span))
                .into());
        }
        Ok(expansion)
    }

    fn count(&self, expr: &Expr) -> Outcome<Option<usize>> {
        let invalid =
            |detail: &str| self.explain(Diagnostic::error("Invalid count argument", detail), expr);
        let value = self.evaluate(expr)?;
        if value.marks().contains(Marks::EPHEMERAL) {
            return Err(invalid(
                "An ephemeral value may differ between plan and apply, so it cannot be a count.",
            )
            .into());
        }
        if value.is_null() {
            return Err(invalid("The count is null. It must be a whole number.").into());
        }
        let number = convert(&value, &Type::Number)
            .map_err(|error| invalid(&format!("The count is unsuitable: {error}.")))?;
        let Some(number) = number.as_number() else { return Ok(None) };
        Ok(Some(
            number
                .to_usize()
                .ok_or_else(|| invalid("The count must be a whole number, and not negative."))?,
        ))
    }

    /// `None` while the keys are unknown.
    fn for_each(&self, expr: &Expr) -> Outcome<Option<Vec<(Name, Value)>>> {
        let refuse = |detail: &str| {
            Err(self.explain(Diagnostic::error("Invalid for_each argument", detail), expr).into())
        };
        let value = self.evaluate(expr)?;
        if value.marks().contains(Marks::SENSITIVE) {
            return refuse(
                "A sensitive value cannot be used here, because its keys would show in addresses.",
            );
        }
        if value.marks().contains(Marks::EPHEMERAL) {
            return refuse(
                "An ephemeral value cannot be used here, because its keys would be kept in the state.",
            );
        }
        if value.is_null() {
            return refuse("The value is null. It must be a map or a set of strings.");
        }
        match value.ty() {
            Type::Dynamic => Ok(None),
            Type::Map(_) | Type::Object(_) => Ok(value.entries().map(<[_]>::to_vec)),
            Type::Set(_) if value.is_known() && value.is_empty() => Ok(Some(Vec::new())),
            Type::Set(_) if !value.is_wholly_known() => Ok(None),
            Type::Set(element) if **element == Type::String => {
                let keys =
                    value.children().map(|key| Some((Name::from(key.as_str()?), key.clone())));
                match keys.collect() {
                    Some(entries) => Ok(Some(entries)),
                    None => refuse("The set holds a null, which cannot be a key."),
                }
            }
            other => {
                let hint = if matches!(other, Type::List(_) | Type::Tuple(_)) {
                    " Try toset()."
                } else {
                    ""
                };
                refuse(&format!(
                    "The value must be a map or a set of strings, not {}.{hint}",
                    other.friendly_name()
                ))
            }
        }
    }
}

/// The keys and values of a collection, as a `for` expression sees them.
pub fn pairs(collection: &Value) -> impl Iterator<Item = (Value, Value)> {
    (0i64..).zip(collection.children()).map(move |(position, value)| {
        let key = match (collection.ty(), collection.entries()) {
            (_, Some(entries)) => entries[position as usize].0.clone().into(),
            (Type::Set(_), _) => value.clone(),
            _ => position.into(),
        };
        (key, value.clone())
    })
}
