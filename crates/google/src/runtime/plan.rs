//! Decides what an object will look like. A pure function of the prior state and the configuration.

use std::collections::{HashMap, HashSet, VecDeque};

use terrane_provider::{Answer, Problem};
use terrane_value::{Data, Path, Type, Value};

use super::{Declaration, Field};
use crate::attributes::{Attributes, sequence, zero};
use crate::settings::Settings;

/// A plan that a type's own functions may still change or refuse.
pub struct Draft<'a> {
    pub settings: &'a Settings,
    /// Null for a create.
    pub prior: &'a Value,
    pub config: &'a Value,
    pub planned: Value,
    pub warnings: Vec<Problem>,
    /// Paths that force a replacement, besides those that the fields declare.
    pub replace: Vec<Path>,
}

impl Draft<'_> {
    pub fn is_create(&self) -> bool {
        self.prior.is_null()
    }

    pub fn set(&mut self, name: &str, value: Value) {
        self.planned = self.planned.with_entry(name, value);
    }

    /// Whether an existing object's attribute is planned to change.
    pub fn changes(&self, name: &str) -> bool {
        !self.is_create() && self.planned.attr(name) != self.prior.attr(name)
    }

    /// Leaves an attribute for Google to decide.
    pub fn set_unknown(&mut self, name: &str) {
        self.set(name, Value::unknown(self.planned.attr(name).ty().clone()));
    }

    pub fn set_empty(&mut self, name: &str) {
        self.set(name, zero(self.planned.attr(name).ty()));
    }
}

/// The planned object, and the paths that force its replacement.
pub fn plan(
    declaration: &Declaration,
    settings: &Settings,
    prior: &Value,
    config: &Value,
) -> Answer<(Value, Vec<Path>)> {
    let planned = object(&declaration.root, prior, config);
    let mut draft =
        Draft { settings, prior, config, planned, warnings: Vec::new(), replace: Vec::new() };
    if let Err(problem) = declaration.adjustments.iter().try_for_each(|adjust| adjust(&mut draft)) {
        return Answer::failed(problem);
    }
    let problems = std::mem::take(&mut draft.warnings);
    Answer { value: Some(conclude(&declaration.root, draft)), problems }
}

fn conclude(root: &Field, mut draft: Draft) -> (Value, Vec<Path>) {
    let Draft { prior, config, .. } = draft;
    if draft.is_create() {
        return (draft.planned, Vec::new());
    }
    let changed = |draft: &Draft, name: &str| draft.planned.attr(name) != prior.attr(name);
    // New timeouts alone are no reason to update anything.
    if root.children.iter().all(|field| &*field.name == "timeouts" || !changed(&draft, &field.name))
    {
        return (prior.clone(), Vec::new());
    }
    let mut replace = std::mem::take(&mut draft.replace);
    replacements(root, prior, &draft.planned, &Path::root(), &mut replace);
    for field in &root.children {
        if config.attr(&field.name).is_null()
            && field.follows.iter().any(|name| changed(&draft, name))
        {
            draft.set_unknown(&field.name);
        }
    }
    (draft.planned, replace)
}

fn object(parent: &Field, prior: &Value, config: &Value) -> Value {
    if config.is_null() || !config.is_known() {
        return config.clone();
    }
    parent.object(|field| {
        let prior = prior.get(&field.name);
        let planned = value(field, prior, config.attr(&field.name));
        prior.filter(|prior| field.equivalent(prior, &planned)).cloned().unwrap_or(planned)
    })
}

fn value(field: &Field, prior: Option<&Value>, config: &Value) -> Value {
    let shape = &field.shape;
    if shape.write_only {
        return field.unset();
    }
    let unset = config.is_null() || shape.is_block && config.is_blank();
    if let Some(default) = field.default.as_ref().filter(|_| unset) {
        return default.clone();
    }
    // Nothing is sent for these, so Google decides. In an update, an empty list clears.
    let empty = config.as_str() == Some("") || prior.is_none() && config.elements() == Some(&[]);
    if shape.computed && (unset || empty) {
        return prior.cloned().unwrap_or_else(|| Value::unknown(shape.ty.clone()));
    }
    let none = Value::null(Type::Dynamic);
    let prior = prior.unwrap_or(&none);
    match config.data() {
        Data::Set(items) => set(field, prior, items),
        Data::List(items) if field.has_objects() => {
            let priors = prior.children().chain(std::iter::repeat(&none));
            sequence(
                &shape.ty,
                items.iter().zip(priors).map(|(item, prior)| object(field, prior, item)),
            )
        }
        // A link that is only spelt otherwise shows no difference when its neighbours change.
        Data::List(items) if field.link.is_some() => {
            let priors = prior.children().chain(std::iter::repeat(&none));
            let kept = items.iter().zip(priors).map(|(item, prior)| {
                if !prior.is_null() && field.equivalent(prior, item) { prior } else { item }
            });
            sequence(&shape.ty, kept.cloned())
        }
        Data::Map(entries) if entries.iter().any(|(_, value)| value.is_null()) => {
            let element = shape.ty.element().cloned().unwrap_or(Type::Dynamic);
            Value::map(element, entries.iter().filter(|(_, value)| !value.is_null()).cloned())
        }
        _ if unset => field.unset(),
        _ => config.clone(),
    }
}

/// An element that means the same as a prior one stays as it was, so that it shows no difference.
fn set(field: &Field, prior: &Value, configured: &[Value]) -> Value {
    let mut priors: HashMap<_, VecDeque<_>> = HashMap::new();
    for element in prior.children() {
        priors.entry(field.identity(element)).or_default().push_back(element);
    }
    let mut seen = HashSet::new();
    let distinct =
        configured.iter().filter(|item| !item.is_wholly_known() || seen.insert(field.key(item)));
    let planned = distinct.map(|item| {
        let against = |prior: &Value| match field.has_objects() {
            true => object(field, prior, item),
            false => item.clone(),
        };
        let fresh = against(&Value::null(Type::Dynamic));
        let kept = priors.get_mut(&field.identity(&fresh)).and_then(|candidates| {
            let index =
                candidates.iter().position(|prior| field.equivalent(prior, &against(prior)))?;
            candidates.remove(index)
        });
        kept.cloned().unwrap_or_else(|| fresh.map_children(zero_if_null))
    });
    sequence(&field.shape.ty, planned)
}

/// The official provider plans text and collections inside a set as empty where they are not set.
fn zero_if_null(value: &Value) -> Value {
    let fills = value.is_null() && !matches!(value.ty(), Type::Bool | Type::Number);
    if fills { zero(value.ty()) } else { value.clone() }
}

fn replacements(
    parent: &Field,
    prior: &Value,
    planned: &Value,
    path: &Path,
    found: &mut Vec<Path>,
) {
    for field in &parent.children {
        let (prior, planned) = (prior.attr(&field.name), planned.attr(&field.name));
        if prior == planned {
            continue;
        }
        let path = path.attr(field.name.clone());
        if field.immutable || field.replaces.is_some_and(|replaces| replaces(prior, planned)) {
            found.push(path);
        } else if let (Data::List(priors), Data::List(items)) = (prior.data(), planned.data())
            && priors.len() == items.len()
        {
            for (index, (prior, planned)) in priors.iter().zip(items.iter()).enumerate() {
                replacements(field, prior, planned, &path.index(Value::number(index)), found);
            }
        } else if field.has_objects() && blocks_replace(field, prior, planned) {
            found.push(path);
        }
    }
}

/// Whether blocks that come or go hold something that cannot change. A changed element of a set
/// counts as one gone and one come.
fn blocks_replace(field: &Field, prior: &Value, planned: &Value) -> bool {
    let none = Value::null(Type::Dynamic);
    let differs = |prior: &Value, planned: &Value| {
        field.children.iter().any(|child| {
            let (prior, planned) = (prior.attr(&child.name), planned.attr(&child.name));
            let is_left_to_google =
                child.shape.computed && (planned.is_null() || !planned.is_known());
            let is_same = is_left_to_google || child.equivalent(prior, planned);
            !is_same
                && (child.immutable
                    || child.replaces.is_some_and(|replaces| replaces(prior, planned))
                    || child.has_objects() && blocks_replace(child, prior, planned))
        })
    };
    if !planned.is_known() {
        return prior.children().any(|gone| differs(gone, &none));
    }
    if matches!(field.shape.ty, Type::Set(_)) {
        let only_in = |one: &Value, other: &Value| {
            let others: HashSet<_> = other.children().map(|item| field.key(item)).collect();
            one.children().any(|item| !others.contains(&field.key(item)) && differs(&none, item))
        };
        return only_in(prior, planned) || only_in(planned, prior);
    }
    let count = prior.children().count().max(planned.children().count());
    let padded = |blocks| Value::children(blocks).chain(std::iter::repeat(&none));
    padded(prior).zip(padded(planned)).take(count).any(|(prior, planned)| differs(prior, planned))
}
