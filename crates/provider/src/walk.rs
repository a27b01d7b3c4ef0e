//! Following a schema through a value.

use terrane_value::{Data, Marks, Path, PathStep, Value};

use crate::{Attribute, Block, Nesting};

impl Nesting {
    /// The objects that a nested value holds.
    pub fn objects(self, value: &Value) -> Vec<&Value> {
        match self {
            Self::Single | Self::Group => vec![value],
            Self::List | Self::Set | Self::Map => value.children().collect(),
        }
    }

    /// Like `objects`, each with its path.
    pub fn objects_at<'v>(self, value: &'v Value, path: &Path) -> Vec<(Path, &'v Value)> {
        if matches!(self, Self::Single | Self::Group) {
            return vec![(path.clone(), value)];
        }
        match value.data() {
            Data::Set(items) => items.iter().map(|item| (path.index(item.clone()), item)).collect(),
            Data::List(items) | Data::Tuple(items) => (0..)
                .zip(items.iter())
                .map(|(index, item): (i64, _)| (path.index(index), item))
                .collect(),
            Data::Map(entries) | Data::Object(entries) => {
                entries.iter().map(|(key, item)| (path.index(key.clone()), item)).collect()
            }
            _ => Vec::new(),
        }
    }

    pub(crate) fn map_objects(
        self,
        value: &Value,
        mut change: impl FnMut(&Value) -> Value,
    ) -> Value {
        match self {
            Self::Single | Self::Group => change(value),
            Self::List | Self::Set | Self::Map => value.map_children(change),
        }
    }
}

impl Block {
    /// The inside of a nested block, or of an attribute that has nested attributes.
    pub fn inner(&self, name: &str) -> Option<(Nesting, &Block)> {
        match self.attribute(name) {
            Some(attribute) => {
                attribute.nested.as_ref().map(|nested| (nested.nesting, &nested.block))
            }
            None => self.block(name).map(|nested| (nested.nesting, &nested.block)),
        }
    }

    /// The innermost attribute that a path reaches or passes through.
    pub fn attribute_at(&self, path: &[PathStep]) -> Option<&Attribute> {
        let (PathStep::Attr(name), rest) = path.split_first()? else {
            return self.attribute_at(&path[1..]);
        };
        self.inner(name).and_then(|(_, inner)| inner.attribute_at(rest)).or(self.attribute(name))
    }

    /// Adds the marks that the schema asks for.
    pub fn mark_sensitive(&self, value: &Value) -> Value {
        self.map_attributes(value, Self::has_sensitive, &|attribute, value| {
            attribute.sensitive.then(|| value.with_marks(Marks::SENSITIVE))
        })
    }

    pub fn null_where(&self, value: &Value, chosen: &dyn Fn(&Attribute) -> bool) -> Value {
        self.map_attributes(value, |_| true, &|attribute, _| {
            chosen(attribute).then(|| Value::null(attribute.ty.clone()))
        })
    }

    /// The write-only attributes that hold something.
    pub fn write_only_paths(&self, value: &Value) -> Vec<Path> {
        let mut paths = Vec::new();
        if self.has_write_only() {
            self.visit_attributes(value, &Path::root(), &mut |attribute, path, value| {
                paths.extend((attribute.write_only && !value.is_null()).then(|| path.clone()));
            });
        }
        paths
    }

    /// Replaces the attributes for which `change` has an answer, in every block that `enters` picks.
    fn map_attributes(
        &self,
        value: &Value,
        enters: fn(&Self) -> bool,
        change: &dyn Fn(&Attribute, &Value) -> Option<Value>,
    ) -> Value {
        let Some(entries) = value.entries().filter(|_| enters(self)) else { return value.clone() };
        let changed = entries.iter().map(|(name, child)| {
            let replaced = self.attribute(name).and_then(|attribute| change(attribute, child));
            let child = replaced.unwrap_or_else(|| match self.inner(name) {
                Some((nesting, inner)) if enters(inner) => {
                    nesting.map_objects(child, |it| inner.map_attributes(it, enters, change))
                }
                _ => child.clone(),
            });
            (name.clone(), child)
        });
        Value::object(changed).with_marks(value.marks())
    }

    /// Calls `visit` for each attribute of `value`, at any depth.
    pub fn visit_attributes(
        &self,
        value: &Value,
        path: &Path,
        visit: &mut dyn FnMut(&Attribute, &Path, &Value),
    ) {
        for (name, child) in value.entries().unwrap_or_default() {
            let path = path.attr(name.clone());
            if let Some(attribute) = self.attribute(name) {
                visit(attribute, &path, child);
            }
            if let Some((nesting, inner)) = self.inner(name) {
                for (path, object) in nesting.objects_at(child, &path) {
                    inner.visit_attributes(object, &path, visit);
                }
            }
        }
    }
}
