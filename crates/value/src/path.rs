//! The way from a value to one of its parts.

use std::fmt;
use std::sync::Arc;

use crate::{Data, Type, Value, quote};

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Path(Vec<PathStep>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PathStep {
    /// An object's attribute.
    Attr(Arc<str>),
    /// A position in a list or tuple, a map's key, or a set's element itself.
    Index(Value),
}

impl PathStep {
    fn name(&self) -> Option<&str> {
        match self {
            PathStep::Attr(name) => Some(name),
            PathStep::Index(key) => key.as_str(),
        }
    }

    fn position(&self) -> Option<usize> {
        match self {
            PathStep::Attr(_) => None,
            PathStep::Index(key) => key.as_number()?.to_usize(),
        }
    }
}

impl Path {
    pub fn root() -> Path {
        Path::default()
    }

    pub fn attr(&self, name: impl Into<Arc<str>>) -> Path {
        self.join(PathStep::Attr(name.into()))
    }

    pub fn index(&self, key: impl Into<Value>) -> Path {
        self.join(PathStep::Index(key.into()))
    }

    pub fn join(&self, step: PathStep) -> Path {
        self.0.iter().cloned().chain([step]).collect()
    }

    pub fn steps(&self) -> &[PathStep] {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn starts_with(&self, prefix: &Path) -> bool {
        self.0.starts_with(&prefix.0)
    }
}

impl FromIterator<PathStep> for Path {
    fn from_iter<I: IntoIterator<Item = PathStep>>(steps: I) -> Path {
        Path(steps.into_iter().collect())
    }
}

/// As in `.a[0]["k"]`. A key that is marked, unknown or compound shows as `[...]`.
impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|step| match step {
            PathStep::Attr(name) => write!(f, ".{name}"),
            PathStep::Index(key) => match key.data() {
                Data::String(text) if key.marks().is_empty() => write!(f, "[{}]", quote(text)),
                Data::Number(number) if key.marks().is_empty() => write!(f, "[{number}]"),
                _ => f.write_str("[...]"),
            },
        })
    }
}

impl fmt::Debug for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Path({self})")
    }
}

impl Value {
    /// The part at `path`, with the marks of everything on the way to it. A part of an unknown is
    /// unknown. An attribute step and a string index are interchangeable.
    pub fn at(&self, path: &Path) -> Option<Value> {
        path.steps().iter().try_fold(self.clone(), |value, step| {
            let child = match value.data() {
                Data::Unknown(ty, _) => Value::unknown(child_type(ty, step)?.clone()),
                _ => value.child(value.child_index(step)?).clone(),
            };
            Some(child.with_marks(value.marks()))
        })
    }

    fn child(&self, index: usize) -> &Value {
        match self.entries() {
            Some(entries) => &entries[index].1,
            None => &self.elements().unwrap_or_default()[index],
        }
    }

    pub(crate) fn child_index(&self, step: &PathStep) -> Option<usize> {
        match (self.data(), step) {
            (Data::Set(elements), PathStep::Index(key)) => elements.iter().position(|e| e == key),
            (Data::List(elements) | Data::Tuple(elements), _) => {
                step.position().filter(|index| *index < elements.len())
            }
            _ => self.position(step.name()?),
        }
    }

    /// The step to the child at `index`, counting a set's elements like a list's.
    pub(crate) fn step_to(&self, index: usize) -> PathStep {
        match self.data() {
            Data::Object(entries) => PathStep::Attr(entries[index].0.clone()),
            Data::Map(entries) => PathStep::Index(entries[index].0.clone().into()),
            _ => PathStep::Index(Value::number(index)),
        }
    }
}

fn child_type<'a>(ty: &'a Type, step: &PathStep) -> Option<&'a Type> {
    match ty {
        Type::Dynamic => Some(ty),
        Type::Object(_) => ty.attribute(step.name()?),
        Type::Tuple(elements) => elements.get(step.position()?),
        Type::List(_) => step.position().and(ty.element()),
        Type::Map(_) => step.name().and(ty.element()),
        _ => ty.element(),
    }
}
