//! Fills an object's computed attributes with the values that a test gives, or with blank ones.

use std::hash::{DefaultHasher, Hash, Hasher};

use terrane_address::Name;
use terrane_provider::{Block, Nesting};
use terrane_value::{Path, Type, Value, convert};

const TEXT_LENGTH: usize = 8;

/// Which computed attributes get a value.
#[derive(Clone, Copy)]
pub enum Gaps {
    /// None.
    Kept,
    /// None yet: the null ones become unknown.
    Deferred,
    /// The null ones.
    Unset,
    /// The unknown ones.
    Unknown,
}

/// The error says where the given values do not fit, and how.
type Invented = Result<Value, String>;

pub struct Inventor {
    seed: u64,
    gaps: Gaps,
    path: Path,
}

impl Inventor {
    /// The same seed invents the same values.
    pub fn new(seed: u64, gaps: Gaps) -> Self {
        Self { seed, gaps, path: Path::root() }
    }

    fn at(&self, path: Path) -> Self {
        Self { path, ..*self }
    }

    pub fn object(&self, block: &Block, object: &Value, given: Option<&Value>) -> Invented {
        let Some(entries) = object.entries() else { return Ok(object.clone()) };
        if given.is_some_and(|given| given.entries().is_none()) {
            return Err(format!(
                "{} takes one object, which serves for each of its blocks",
                self.path
            ));
        }
        let entry = |(name, value): &(Name, Value)| {
            let (inner, given) =
                (self.at(self.path.attr(name.clone())), given.and_then(|it| it.get(name)));
            Ok((name.clone(), inner.member(block, name, value, given)?))
        };
        entries.iter().map(entry).collect::<Result<Vec<_>, _>>().map(Value::object)
    }

    fn member(&self, block: &Block, name: &str, value: &Value, given: Option<&Value>) -> Invented {
        match (block.attribute(name), self.gaps) {
            (Some(it), _) if it.write_only => return Ok(Value::null(it.ty.clone())),
            (Some(it), Gaps::Deferred) if it.computed && value.is_null() => {
                return Ok(Value::unknown(it.ty.clone()));
            }
            (Some(it), Gaps::Unset) if it.computed && value.is_null() => {
                return self.value(&it.ty, given);
            }
            (Some(it), Gaps::Unknown) if !value.is_known() => return self.value(&it.ty, given),
            _ => {}
        }
        let given = given.filter(|given| !given.is_null());
        let mut position = 0;
        match block.inner(name) {
            None => Ok(value.clone()),
            Some((Nesting::Single | Nesting::Group, inner)) => self.object(inner, value, given),
            // The order of a set may change once its unknown parts are known.
            Some((Nesting::Set, inner)) => {
                value.try_map_children(|it| self.object(inner, it, given))
            }
            Some((Nesting::List | Nesting::Map, inner)) => value.try_map_children(|it| {
                position += 1;
                self.at(self.path.index(position - 1)).object(inner, it, given)
            }),
        }
    }

    /// A value of the type, which at any depth invents the attributes that `given` leaves out.
    fn value(&self, ty: &Type, given: Option<&Value>) -> Invented {
        let filled = match (ty, given) {
            (Type::Object(object), _) if given.is_none_or(|given| given.entries().is_some()) => {
                let mut entries = Vec::new();
                for it in object.attributes() {
                    let (inner, given) = (
                        self.at(self.path.attr(it.name.clone())),
                        given.and_then(|given| given.get(&it.name)),
                    );
                    entries.push((it.name.clone(), inner.value(&it.ty, given)?));
                }
                Value::object(entries)
            }
            (_, None) => self.blank(ty),
            (Type::List(element) | Type::Set(element), Some(given))
                if given.elements().is_some() =>
            {
                let item = |(position, it): (i64, _)| {
                    self.at(self.path.index(position)).value(element, Some(it))
                };
                Value::tuple((0..).zip(given.children()).map(item).collect::<Result<Vec<_>, _>>()?)
            }
            (Type::Map(element), Some(given)) if given.entries().is_some() => {
                let entry = |(key, it): &(Name, Value)| {
                    Ok((
                        key.clone(),
                        self.at(self.path.index(key.clone())).value(element, Some(it))?,
                    ))
                };
                let entries = given.entries().into_iter().flatten().map(entry);
                Value::object(entries.collect::<Result<Vec<_>, String>>()?)
            }
            (_, Some(given)) => given.clone(),
        };
        convert(&filled, ty).map_err(|error| format!("for {}, {}", self.path, error.message))
    }

    fn blank(&self, ty: &Type) -> Value {
        match ty {
            Type::String => {
                let mut hasher = DefaultHasher::new();
                (self.seed, self.path.to_string()).hash(&mut hasher);
                let mut random = fastrand::Rng::with_seed(hasher.finish());
                Value::string((0..TEXT_LENGTH).map(|_| random.digit(36)).collect::<String>())
            }
            Type::Number => Value::from(0),
            Type::Bool => Value::bool(false),
            Type::List(_) | Type::Set(_) => Value::tuple([]),
            Type::Map(_) => Value::object::<Name>([]),
            Type::Dynamic | Type::Tuple(_) | Type::Object(_) => Value::null(ty.clone()),
        }
    }
}

#[cfg(test)]
mod tests {
    use terrane_provider::{Attribute, NestedBlock};
    use terrane_value::json;

    use super::*;

    fn block() -> Block {
        let number = |name| Attribute::new(name, Type::Number).optional().computed();
        let item = Type::object([("n", Type::Number), ("on", Type::Bool)]);
        let secret =
            Attribute { write_only: true, ..Attribute::new("secret", Type::String).optional() };
        let inner = Block::new(vec![number("size")], Vec::new());
        Block::new(
            vec![Attribute::new("items", Type::list(item)).computed(), secret],
            vec![NestedBlock {
                name: "disk".into(),
                nesting: Nesting::List,
                block: inner,
                min_items: 0,
                max_items: 0,
            }],
        )
    }

    #[test]
    fn only_gaps_are_filled_whether_in_the_plan_or_the_apply() {
        let block = block();
        let config = r#"{"disk":[{"size":1},{"size":null}],"items":null,"secret":"x"}"#;
        let config = json::decode(config, block.ty()).unwrap();
        for (given, expected) in [
            ("{}", Ok(r#"{"disk":[{"size":1},{"size":0}],"items":[],"secret":null}"#)),
            (
                r#"{"disk":{"size":"7"},"items":[{"on":true}],"other":1}"#,
                Ok(r#"{"disk":[{"size":1},{"size":7}],"items":[{"n":0,"on":true}],"secret":null}"#),
            ),
            (r#"{"items":[{"n":"many"}]}"#, Err("items[0].n")),
            (r#"{"disk":[{"size":7}]}"#, Err("one object")),
        ] {
            let given = json::decode_implied(given).unwrap();
            let fill =
                |gaps, object: &Value| Inventor::new(1, gaps).object(&block, object, Some(&given));
            let late = fill(Gaps::Deferred, &config).and_then(|it| fill(Gaps::Unknown, &it));
            for result in [fill(Gaps::Unset, &config), late] {
                match expected {
                    Ok(text) => {
                        assert_eq!(json::encode(&result.unwrap(), block.ty()).unwrap(), text)
                    }
                    Err(part) => assert!(result.unwrap_err().contains(part), "{part}"),
                }
            }
        }
    }

    #[test]
    fn text_follows_the_seed() {
        let text = |seed| Inventor::new(seed, Gaps::Unset).blank(&Type::String);
        assert_eq!(text(1), text(1));
        assert_ne!(text(1), text(2));
        assert_eq!(text(1).as_str().map(str::len), Some(TEXT_LENGTH));
    }
}
