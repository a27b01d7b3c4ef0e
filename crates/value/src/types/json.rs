//! A type's JSON form: `"string"`, `["list","bool"]`, `["object",{"a":"number"},["a"]]`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::de::{self, SeqAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{ObjectType, Type};

impl Type {
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a type holds only strings, arrays and objects")
    }

    pub fn from_json(text: &str) -> Result<Type, serde_json::Error> {
        serde_json::from_str(text)
    }
}

impl Serialize for Type {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let kind = self.kind();
        match self {
            Type::Dynamic | Type::Bool | Type::Number | Type::String => kind.serialize(serializer),
            Type::List(element) | Type::Set(element) | Type::Map(element) => {
                (kind, element).serialize(serializer)
            }
            Type::Tuple(elements) => (kind, elements).serialize(serializer),
            Type::Object(object) => {
                let optional: Vec<_> =
                    object.attributes().iter().filter(|a| a.optional).map(|a| &a.name).collect();
                if optional.is_empty() {
                    (kind, AttributeTypes(object)).serialize(serializer)
                } else {
                    (kind, AttributeTypes(object), optional).serialize(serializer)
                }
            }
        }
    }
}

struct AttributeTypes<'a>(&'a ObjectType);

impl Serialize for AttributeTypes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.attributes().iter().map(|a| (&a.name, &a.ty)))
    }
}

impl<'de> Deserialize<'de> for Type {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Type, D::Error> {
        deserializer.deserialize_any(TypeVisitor)
    }
}

struct TypeVisitor;

impl<'de> Visitor<'de> for TypeVisitor {
    type Value = Type;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"a type such as "string" or ["list","string"]"#)
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Type, E> {
        [Type::String, Type::Number, Type::Bool, Type::Dynamic]
            .into_iter()
            .find(|ty| ty.kind() == name)
            .ok_or_else(|| E::invalid_value(Unexpected::Str(name), &self))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Type, A::Error> {
        fn next<'de, T: Deserialize<'de>, A: SeqAccess<'de>>(items: &mut A) -> Result<T, A::Error> {
            items.next_element()?.ok_or_else(|| de::Error::custom("the type is incomplete"))
        }
        let kind: String = next(&mut items)?;
        Ok(match kind.as_str() {
            "list" => Type::List(next(&mut items)?),
            "set" => Type::Set(next(&mut items)?),
            "map" => Type::Map(next(&mut items)?),
            // Go writes an empty slice or map that was never allocated as null.
            "tuple" => Type::tuple(next::<Option<Vec<Type>>, _>(&mut items)?.unwrap_or_default()),
            "object" => {
                let types: Option<BTreeMap<String, Type>> = next(&mut items)?;
                let optional: BTreeSet<String> = items.next_element()?.unwrap_or_default();
                Type::object_with_optionals(types.into_iter().flatten().map(|(name, ty)| {
                    let optional = optional.contains(&name);
                    (name, ty, optional)
                }))
            }
            _ => return Err(de::Error::invalid_value(Unexpected::Str(&kind), &self)),
        })
    }
}
