//! Values that hold other values: building and rebuilding them.

use std::convert::Infallible;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use crate::text::{normalize_shared, sort_by_name};
use crate::{Data, Marks, Type, Value, set};

pub type Entry = (Arc<str>, Value);
pub type Elements = Children<Value>;
pub type Entries = Children<Entry>;

/// A shared slice that remembers what it holds.
#[derive(Clone)]
pub struct Children<T>(Arc<Shared<T>>);

struct Shared<T> {
    items: Box<[T]>,
    contents: Contents,
    /// The container's type. Lists, sets and maps have it from the start.
    ty: OnceLock<Type>,
}

/// What occurs inside a value, at any depth.
#[derive(Clone, Copy, Default)]
pub(crate) struct Contents {
    pub has_unknown: bool,
    pub marks: Marks,
}

impl<T> Children<T> {
    fn new(items: Vec<T>, ty: Option<Type>, value: impl Fn(&T) -> &Value) -> Self {
        let mut contents = Contents::default();
        for child in items.iter().map(value) {
            contents.has_unknown |= !child.is_wholly_known();
            contents.marks |= child.deep_marks();
        }
        let ty = ty.map_or_else(OnceLock::new, OnceLock::from);
        Children(Arc::new(Shared { items: items.into(), contents, ty }))
    }
}

impl Elements {
    pub(crate) fn of(items: Vec<Value>, ty: Option<Type>) -> Self {
        Children::new(items, ty, |value| value)
    }

    pub(crate) fn ty(&self) -> &Type {
        self.0.ty.get_or_init(|| Type::tuple(self.iter().map(|value| value.ty().clone())))
    }
}

impl Entries {
    /// The keys must be normalised, sorted and distinct.
    pub(crate) fn of(items: Vec<Entry>, ty: Option<Type>) -> Self {
        Children::new(items, ty, |(_, value)| value)
    }

    pub(crate) fn ty(&self) -> &Type {
        let attribute = |(name, value): &Entry| (name.clone(), value.ty().clone());
        self.0.ty.get_or_init(|| Type::object(self.iter().map(attribute)))
    }
}

impl<T> Deref for Children<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0.items
    }
}

impl<T: PartialEq> PartialEq for Children<T> {
    fn eq(&self, other: &Self) -> bool {
        // Equal children have equal types, so only an empty collection's type can differ.
        let same_type = || {
            !self.is_empty()
                || self.0.ty.get().and_then(Type::element)
                    == other.0.ty.get().and_then(Type::element)
        };
        Arc::ptr_eq(&self.0, &other.0) || self.0.items == other.0.items && same_type()
    }
}

impl<T: Eq> Eq for Children<T> {}

impl<T: Hash> Hash for Children<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.items.hash(state);
    }
}

/// The elements of a list, set or map must share one type; [`crate::convert`] can bring them to
/// it. Where the stated type holds `Dynamic`, the elements' own type takes its place.
impl Value {
    pub fn list(element_ty: Type, elements: impl IntoIterator<Item = Value>) -> Value {
        Value::sequence(Type::list(element_ty), elements.into_iter().collect())
    }

    /// Sorts, drops duplicates and moves the elements' marks to the set.
    pub fn set(element_ty: Type, elements: impl IntoIterator<Item = Value>) -> Value {
        Value::sequence(Type::set(element_ty), elements.into_iter().collect())
    }

    pub fn tuple(elements: impl IntoIterator<Item = Value>) -> Value {
        Value::new(Data::Tuple(Elements::of(elements.into_iter().collect(), None)))
    }

    /// The last of a repeated key wins.
    pub fn map<K: Into<Arc<str>>>(
        element_ty: Type,
        entries: impl IntoIterator<Item = (K, Value)>,
    ) -> Value {
        Value::mapping(Type::map(element_ty), sorted(entries))
    }

    /// The last of a repeated name wins.
    pub fn object<K: Into<Arc<str>>>(entries: impl IntoIterator<Item = (K, Value)>) -> Value {
        Value::new(Data::Object(Entries::of(sorted(entries), None)))
    }

    /// A list or set of type `ty`.
    pub(crate) fn sequence(ty: Type, mut elements: Vec<Value>) -> Value {
        let ty = settled(ty, elements.iter());
        elements.iter_mut().for_each(|element| element.adopt_type(&ty));
        if !matches!(ty, Type::Set(_)) {
            return Value::new(Data::List(Elements::of(elements, Some(ty))));
        }
        let mut marks = Marks::NONE;
        for element in elements.iter_mut().filter(|element| !element.deep_marks().is_empty()) {
            marks |= element.deep_marks();
            *element = element.unmarked_deep();
        }
        Value { data: Data::Set(Elements::of(set::arrange(elements), Some(ty))), marks }
    }

    /// A map of type `ty`, from entries that are in order.
    pub(crate) fn mapping(ty: Type, mut entries: Vec<Entry>) -> Value {
        let ty = settled(ty, entries.iter().map(|(_, value)| value));
        entries.iter_mut().for_each(|(_, value)| value.adopt_type(&ty));
        Value::new(Data::Map(Entries::of(entries, Some(ty))))
    }

    /// An untyped null or unknown takes the element type of the collection it joins.
    fn adopt_type(&mut self, collection: &Type) {
        if let Data::Null(ty @ Type::Dynamic) | Data::Unknown(ty @ Type::Dynamic, _) =
            &mut self.data
            && let Some(element) = collection.element()
        {
            *ty = element.clone();
        }
    }

    pub(crate) fn contents(&self) -> Contents {
        match &self.data {
            Data::List(items) | Data::Set(items) | Data::Tuple(items) => items.0.contents,
            Data::Map(items) | Data::Object(items) => items.0.contents,
            _ => Contents::default(),
        }
    }

    /// A copy of a map or object with one entry added or replaced. Other values stay as they are.
    pub fn with_entry(&self, key: impl Into<Arc<str>>, value: Value) -> Value {
        let Some(entries) = self.entries() else { return self.clone() };
        let (mut entries, key) = (entries.to_vec(), normalize_shared(key.into()));
        match entries.binary_search_by(|(name, _)| name.cmp(&key)) {
            Ok(index) => entries[index].1 = value,
            Err(index) => entries.insert(index, (key, value)),
        }
        self.with_entries(entries)
    }

    /// The same kind of value, with the same keys and marks, over changed children.
    pub fn map_children(&self, mut change: impl FnMut(&Value) -> Value) -> Value {
        let Ok(changed) = self.try_map_children(|child| Ok::<_, Infallible>(change(child)));
        changed
    }

    pub fn try_map_children<E>(
        &self,
        mut change: impl FnMut(&Value) -> Result<Value, E>,
    ) -> Result<Value, E> {
        if let Some(entries) = self.entries() {
            let mut changed = Vec::with_capacity(entries.len());
            for (key, value) in entries {
                changed.push((key.clone(), change(value)?));
            }
            return Ok(self.with_entries(changed));
        }
        let Some(elements) = self.elements() else { return Ok(self.clone()) };
        let changed = elements.iter().map(change).collect::<Result<Vec<_>, E>>()?;
        let mut result = match self.data {
            Data::Tuple(_) => Value::tuple(changed),
            _ => Value::sequence(self.type_over(changed.iter()), changed),
        };
        result.marks |= self.marks;
        Ok(result)
    }

    fn with_entries(&self, entries: Vec<Entry>) -> Value {
        let Value { data, .. } = match self.data {
            Data::Map(_) => Value::mapping(self.type_over(entries.iter().map(|e| &e.1)), entries),
            _ => Value::new(Data::Object(Entries::of(entries, None))),
        };
        Value { data, marks: self.marks }
    }

    /// This collection's type once it holds `children`.
    fn type_over<'a>(&self, children: impl Iterator<Item = &'a Value>) -> Type {
        match children.map(Value::ty).find(|ty| !ty.is_dynamic()) {
            Some(ty) if self.ty().element() != Some(ty) => self.ty().map_element(|_| ty.clone()),
            _ => self.ty().clone(),
        }
    }

    /// Replaces each unknown, at any depth, with a null of its type.
    pub fn unknown_as_null(&self) -> Value {
        match &self.data {
            Data::Unknown(ty, _) => Value { data: Data::Null(ty.clone()), marks: self.marks },
            _ if self.is_wholly_known() => self.clone(),
            _ => self.map_children(Value::unknown_as_null),
        }
    }
}

pub(crate) fn sorted<K: Into<Arc<str>>>(
    entries: impl IntoIterator<Item = (K, Value)>,
) -> Vec<Entry> {
    let mut entries: Vec<Entry> =
        entries.into_iter().map(|(key, value)| (normalize_shared(key.into()), value)).collect();
    sort_by_name(&mut entries, |(key, _)| key);
    entries
}

/// The one type that all the values have, leaving aside those with no type yet.
pub(crate) fn shared_type<'a>(values: impl Iterator<Item = &'a Value>) -> Option<&'a Type> {
    let mut types = values.map(Value::ty).filter(|ty| !ty.is_dynamic());
    let first = types.next().unwrap_or(&Type::Dynamic);
    types.all(|ty| ty == first).then_some(first)
}

fn settled<'a>(collection: Type, elements: impl Iterator<Item = &'a Value>) -> Type {
    match collection.has_dynamic().then(|| shared_type(elements)).flatten() {
        Some(ty) if !ty.is_dynamic() => collection.map_element(|_| ty.clone()),
        _ => collection,
    }
}
