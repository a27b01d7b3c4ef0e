//! Types and type constraints.

mod json;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::text::{normalize_shared, quote, sort_by_name};

/// A type, or a constraint when it holds `Dynamic` or optional attributes.
#[derive(Clone)]
pub enum Type {
    /// Not decided yet; `any` in a constraint.
    Dynamic,
    Bool,
    Number,
    String,
    List(Arc<Type>),
    Set(Arc<Type>),
    Map(Arc<Type>),
    Tuple(Arc<[Type]>),
    Object(Arc<ObjectType>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Attribute {
    pub name: Arc<str>,
    pub ty: Type,
    /// Whether a value converted to this constraint may lack the attribute.
    pub optional: bool,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct ObjectType {
    has_dynamic: bool,
    has_optionals: bool,
    attributes: Box<[Attribute]>,
}

impl ObjectType {
    /// The attributes, sorted by name.
    pub fn attributes(&self) -> &[Attribute] {
        &self.attributes
    }

    pub fn get(&self, name: &str) -> Option<&Attribute> {
        self.position(name).map(|index| &self.attributes[index])
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.attributes.binary_search_by(|attribute| (*attribute.name).cmp(name)).ok()
    }

    /// The types of same-named attributes, if both objects have the same names.
    pub(crate) fn pair_with<'a>(
        &'a self,
        other: &'a Self,
    ) -> Option<impl Iterator<Item = (&'a Type, &'a Type)>> {
        let pairs = self.attributes.iter().zip(&other.attributes);
        let same = self.attributes.len() == other.attributes.len()
            && pairs.clone().all(|(a, b)| a.name == b.name);
        same.then(|| pairs.map(|(a, b)| (&a.ty, &b.ty)))
    }
}

impl Type {
    pub fn list(element: Type) -> Type {
        Type::List(Arc::new(element))
    }

    pub fn set(element: Type) -> Type {
        Type::Set(Arc::new(element))
    }

    pub fn map(element: Type) -> Type {
        Type::Map(Arc::new(element))
    }

    pub fn tuple(elements: impl IntoIterator<Item = Type>) -> Type {
        Type::Tuple(elements.into_iter().collect())
    }

    /// An object type whose attributes are all required. The last of a repeated name wins.
    pub fn object<K: Into<Arc<str>>>(attributes: impl IntoIterator<Item = (K, Type)>) -> Type {
        Type::object_with_optionals(attributes.into_iter().map(|(name, ty)| (name, ty, false)))
    }

    /// An object constraint from `(name, type, optional)`.
    pub fn object_with_optionals<K: Into<Arc<str>>>(
        attributes: impl IntoIterator<Item = (K, Type, bool)>,
    ) -> Type {
        let attribute = |(name, ty, optional): (K, _, _)| Attribute {
            name: normalize_shared(name.into()),
            ty,
            optional,
        };
        let mut attributes: Vec<_> = attributes.into_iter().map(attribute).collect();
        sort_by_name(&mut attributes, |attribute| &attribute.name);
        Type::Object(Arc::new(ObjectType {
            has_dynamic: attributes.iter().any(|a| a.ty.has_dynamic()),
            has_optionals: attributes.iter().any(|a| a.optional || a.ty.has_optionals()),
            attributes: attributes.into(),
        }))
    }

    /// The element type of a list, set or map.
    pub fn element(&self) -> Option<&Type> {
        match self {
            Type::List(element) | Type::Set(element) | Type::Map(element) => Some(element),
            _ => None,
        }
    }

    /// The type of an object's attribute.
    pub fn attribute(&self, name: &str) -> Option<&Type> {
        match self {
            Type::Object(object) => object.get(name).map(|attribute| &attribute.ty),
            _ => None,
        }
    }

    pub fn is_dynamic(&self) -> bool {
        matches!(self, Type::Dynamic)
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Type::Bool | Type::Number | Type::String)
    }

    /// Whether this is a list, set or map.
    pub fn is_collection(&self) -> bool {
        self.element().is_some()
    }

    /// Whether `Dynamic` occurs at any depth.
    pub fn has_dynamic(&self) -> bool {
        match self {
            Type::Dynamic => true,
            Type::Tuple(elements) => elements.iter().any(Type::has_dynamic),
            Type::Object(object) => object.has_dynamic,
            _ => self.element().is_some_and(Type::has_dynamic),
        }
    }

    /// Whether every value converted to this type has just this type.
    pub(crate) fn is_exact(&self) -> bool {
        !self.has_dynamic() && !self.has_optionals()
    }

    /// The types of a tuple's elements or an object's attributes.
    pub(crate) fn parts(&self) -> impl Iterator<Item = &Type> {
        let (elements, attributes): (&[Type], &[Attribute]) = match self {
            Type::Tuple(elements) => (elements, &[]),
            Type::Object(object) => (&[], &object.attributes),
            _ => (&[], &[]),
        };
        elements.iter().chain(attributes.iter().map(|attribute| &attribute.ty))
    }

    fn has_optionals(&self) -> bool {
        match self {
            Type::Tuple(elements) => elements.iter().any(Type::has_optionals),
            Type::Object(object) => object.has_optionals,
            _ => self.element().is_some_and(Type::has_optionals),
        }
    }

    /// The same type with every attribute required, at any depth.
    pub fn without_optionals(&self) -> Type {
        match self {
            _ if !self.has_optionals() => self.clone(),
            Type::Tuple(elements) => Type::tuple(elements.iter().map(Type::without_optionals)),
            Type::Object(object) => Type::object(
                object.attributes.iter().map(|a| (a.name.clone(), a.ty.without_optionals())),
            ),
            _ => self.map_element(Type::without_optionals),
        }
    }

    /// The same kind of collection over another element type; other types stay as they are.
    pub(crate) fn map_element(&self, change: impl FnOnce(&Type) -> Type) -> Type {
        match self {
            Type::List(element) => Type::list(change(element)),
            Type::Set(element) => Type::set(change(element)),
            Type::Map(element) => Type::map(change(element)),
            _ => self.clone(),
        }
    }

    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Type::Dynamic => "dynamic",
            Type::Bool => "bool",
            Type::Number => "number",
            Type::String => "string",
            Type::List(_) => "list",
            Type::Set(_) => "set",
            Type::Map(_) => "map",
            Type::Tuple(_) => "tuple",
            Type::Object(_) => "object",
        }
    }

    /// A name for messages: `list of string`, `object`, `map of dynamic`.
    pub fn friendly_name(&self) -> String {
        match self.element() {
            Some(element) => format!("{} of {}", self.kind(), element.friendly_name()),
            None => self.kind().into(),
        }
    }

    /// A name for messages about what is wanted: `any type`, `list of any single type`.
    pub fn constraint_name(&self) -> String {
        match self.element() {
            Some(Type::Dynamic) => format!("{} of any single type", self.kind()),
            Some(element) => format!("{} of {}", self.kind(), element.constraint_name()),
            None if self.is_dynamic() => "any type".into(),
            None => self.kind().into(),
        }
    }
}

/// Whether `given` is `wanted`, where `Dynamic` in `wanted` stands for any type.
pub fn conforms(given: &Type, wanted: &Type) -> bool {
    match (given, wanted) {
        (_, Type::Dynamic) => true,
        (Type::List(a), Type::List(b))
        | (Type::Set(a), Type::Set(b))
        | (Type::Map(a), Type::Map(b)) => conforms(a, b),
        (Type::Tuple(a), Type::Tuple(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| conforms(a, b))
        }
        (Type::Object(a), Type::Object(b)) => {
            Arc::ptr_eq(a, b)
                || a.pair_with(b).is_some_and(|mut pairs| pairs.all(|(a, b)| conforms(a, b)))
        }
        _ => given == wanted,
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Type) -> bool {
        match (self, other) {
            (Type::List(a), Type::List(b))
            | (Type::Set(a), Type::Set(b))
            | (Type::Map(a), Type::Map(b)) => Arc::ptr_eq(a, b) || a == b,
            (Type::Tuple(a), Type::Tuple(b)) => Arc::ptr_eq(a, b) || a == b,
            (Type::Object(a), Type::Object(b)) => Arc::ptr_eq(a, b) || a == b,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl Eq for Type {}

impl Hash for Type {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Type::Tuple(elements) => elements.hash(state),
            Type::Object(object) => object.hash(state),
            _ => self.element().hash(state),
        }
    }
}

/// Constraint syntax, such as `map(object({a=string,b=optional(any)}))`.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |index| if index == 0 { "" } else { "," };
        match self {
            Type::Dynamic => f.write_str("any"),
            Type::Bool | Type::Number | Type::String => f.write_str(self.kind()),
            Type::List(element) | Type::Set(element) | Type::Map(element) => {
                write!(f, "{}({element})", self.kind())
            }
            Type::Tuple(elements) => {
                f.write_str("tuple([")?;
                for (index, element) in elements.iter().enumerate() {
                    write!(f, "{}{element}", comma(index))?;
                }
                f.write_str("])")
            }
            Type::Object(object) => {
                f.write_str("object({")?;
                for (index, Attribute { name, ty, optional }) in
                    object.attributes.iter().enumerate()
                {
                    let bare = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
                        && name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-');
                    let name = if bare { name.to_string() } else { quote(name) };
                    let (open, close) = if *optional { ("optional(", ")") } else { ("", "") };
                    write!(f, "{}{name}={open}{ty}{close}", comma(index))?;
                }
                f.write_str("})")
            }
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
