//! A value before and after, and the way down to its parts.

use std::collections::BTreeMap;
use std::fmt::Display;

use terrane_plan::Action;
use terrane_value::{Path, PathStep, Value};

use super::{Body, Diff, Secret, align};

/// Paths as a tree, so that a step costs one look-up however many there are.
#[derive(Default)]
pub struct Paths {
    ends_here: bool,
    below: BTreeMap<String, Paths>,
}

static EVERYTHING: Paths = Paths { ends_here: true, below: BTreeMap::new() };

impl Paths {
    /// A path into a set's element stops at the set.
    pub fn insert(&mut self, path: &Path) {
        let name = |step: &PathStep| match step {
            PathStep::Attr(name) => Some(name.to_string()),
            PathStep::Index(key) => {
                key.as_str().map(str::to_owned).or_else(|| Some(key.as_number()?.to_string()))
            }
        };
        let names = path.steps().iter().map_while(name);
        names.fold(self, |paths, name| paths.below.entry(name).or_default()).ends_here = true;
    }

    fn step(&self, key: impl Display) -> Option<&Paths> {
        if self.below.is_empty() { None } else { self.below.get(&key.to_string()) }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Side<'a> {
    /// Never a null.
    pub value: Option<&'a Value>,
    /// Whether a null counts as something: it does as an element, and not as an attribute.
    pub explicit: bool,
    pub sensitive: bool,
}

impl<'a> Side<'a> {
    fn element(value: Option<&'a Value>) -> Self {
        Self {
            value: value.filter(|value| !value.is_null()),
            explicit: value.is_some(),
            sensitive: value.is_some_and(|value| !value.marks().is_empty()),
        }
    }

    fn attribute(value: Option<&'a Value>) -> Self {
        Self { explicit: false, ..Self::element(value) }
    }

    pub fn exists(self) -> bool {
        self.explicit || self.value.is_some()
    }

    pub fn is_unknown(self) -> bool {
        self.value.is_some_and(|value| !value.is_known())
    }

    pub fn elements(self) -> &'a [Value] {
        self.value.and_then(Value::elements).unwrap_or_default()
    }

    fn get(self, key: &str) -> Option<&'a Value> {
        self.value?.get(key)
    }

    fn keys(self) -> impl Iterator<Item = &'a str> {
        self.value.and_then(Value::entries).unwrap_or_default().iter().map(|(key, _)| &**key)
    }
}

#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub(super) before: Side<'a>,
    pub(super) after: Side<'a>,
    /// The old SDK cannot tell an empty string from null, so that both are shown as null.
    empty_is_null: bool,
    replace: Option<&'a Paths>,
    /// Anything outside these paths is shown as unchanged.
    relevant: &'a Paths,
}

impl<'a> Pair<'a> {
    pub fn new(before: &'a Value, after: &'a Value) -> Self {
        Self::of(Some(before), Some(after))
    }

    pub(super) fn of(before: Option<&'a Value>, after: Option<&'a Value>) -> Self {
        let (before, after) = (Side::attribute(before), Side::attribute(after));
        Self { before, after, empty_is_null: true, replace: None, relevant: &EVERYTHING }
    }

    pub fn replacing(self, paths: Option<&'a Paths>) -> Self {
        Self { replace: paths, ..self }
    }

    pub fn limited_to(self, paths: &'a Paths) -> Self {
        Self { relevant: paths, ..self }
    }

    pub fn sensitive_if(self, sensitive: bool) -> Self {
        let mark = |side: Side<'a>| Side { sensitive: side.sensitive || sensitive, ..side };
        Self { before: mark(self.before), after: mark(self.after), ..self }
    }

    /// For values that do not come from the old SDK.
    pub fn exact(self) -> Self {
        Self { empty_is_null: false, ..self }
    }

    pub(super) fn as_shown(self) -> Self {
        let is_shown = |value: &&Value| !self.empty_is_null || value.as_str() != Some("");
        let shown = |side: Side<'a>| Side { value: side.value.filter(is_shown), ..side };
        Self { before: shown(self.before), after: shown(self.after), ..self }
    }

    pub(super) fn going(self) -> Self {
        Self { after: Side::default(), replace: None, ..self }
    }

    pub(super) fn coming(self) -> Self {
        Self { before: Side::default(), replace: None, ..self }
    }

    pub(super) fn is_null(self) -> bool {
        self.before.value.is_none() && self.after.value.is_none()
    }

    /// An attribute of an unknown is unknown.
    pub(super) fn attribute(self, name: &str) -> Self {
        let after = if self.after.is_unknown() { self.after.value } else { self.after.get(name) };
        self.child(name, Side::attribute(self.before.get(name)), Side::attribute(after))
    }

    pub(super) fn entry(self, key: &str) -> Self {
        self.child(key, Side::element(self.before.get(key)), Side::element(self.after.get(key)))
    }

    /// The keys of both sides, in order.
    pub(super) fn keys(self) -> Vec<&'a str> {
        let mut keys = Vec::from_iter(self.before.keys().chain(self.after.keys()));
        keys.sort();
        keys.dedup();
        keys
    }

    /// The elements side by side.
    pub(super) fn positions(self) -> impl Iterator<Item = Self> {
        let length = self.before.elements().len().max(self.after.elements().len());
        (0..length).map(move |index| self.element((Some(index), Some(index))))
    }

    /// The elements that `steps` put together. Positions shift, so all of them are relevant.
    pub(super) fn aligned(self, steps: Vec<align::Step>) -> impl Iterator<Item = Self> {
        steps.into_iter().map(move |step| self.limited_to(&EVERYTHING).element(step))
    }

    fn element(self, (before, after): align::Step) -> Self {
        let at = |side: Side<'a>, index: Option<usize>| {
            Side::element(index.and_then(|index| side.elements().get(index)))
        };
        self.child(before.or(after).unwrap_or(0), at(self.before, before), at(self.after, after))
    }

    fn child(self, key: impl Display, before: Side<'a>, after: Side<'a>) -> Self {
        let replace = self.replace.and_then(|paths| paths.step(&key));
        let relevant =
            if self.relevant.ends_here { Some(self.relevant) } else { self.relevant.step(&key) };
        let after = if relevant.is_some() { after } else { before };
        Self { before, after, replace, relevant: relevant.unwrap_or(&EVERYTHING), ..self }
    }

    pub(super) fn forces_replacement(self) -> bool {
        self.replace.is_some_and(|paths| paths.ends_here)
    }

    pub(super) fn diff(self, action: Action, body: Body<'a>) -> Diff<'a> {
        Diff { action, forces_replacement: self.forces_replacement(), body }
    }

    /// What happens to a collection or block itself, whatever happens inside it.
    pub(super) fn own_action(self) -> Action {
        match (self.before.value, self.after.value) {
            (None, Some(_)) => Action::Create,
            (Some(_), None) => Action::Delete,
            _ => Action::NoOp,
        }
    }

    pub(super) fn is_secret(self) -> bool {
        self.before.sensitive || self.after.sensitive
    }

    /// Keeps nothing of `inner` but its action.
    pub(super) fn conceal(self, inner: &Diff, is_block: bool) -> Diff<'a> {
        let plain = |side: Side<'a>| side.value.map(align::Plain);
        let same_value = inner.action == Action::NoOp || plain(self.before) == plain(self.after);
        let stays = matches!(inner.action, Action::NoOp | Action::Update)
            && (self.before.exists() || self.after.exists());
        let changes = stays && self.before.sensitive != self.after.sensitive;
        let becomes_sensitive = changes.then_some(self.after.sensitive);
        let action = if changes { Action::Update } else { inner.action };
        self.diff(action, Body::Secret(Secret { is_block, becomes_sensitive, same_value }))
    }

    /// For a value that will be known only later. `old` describes the one that goes.
    pub(super) fn unknown(self, old: impl FnOnce() -> Diff<'a>) -> Diff<'a> {
        match self.before.value {
            None => self.diff(Action::Create, Body::Unknown(None)),
            Some(_) => {
                let old = Diff { forces_replacement: false, ..old() };
                self.diff(Action::Update, Body::Unknown(Some(Box::new(old))))
            }
        }
    }
}
