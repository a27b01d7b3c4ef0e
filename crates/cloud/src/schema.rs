//! The fields of a kind, and the checks that follow from their declaration alone.

use serde_json::{Map, Value};

use crate::call::Project;
use crate::kind::{Api, Kind, items};
use crate::refusal::{Refusal, Result};
use crate::router;
use crate::store::View;

/// Tells what is wrong with a text, if anything is.
pub type Check = fn(&str) -> std::result::Result<(), &'static str>;

#[derive(Clone, Copy)]
pub enum Type {
    Text,
    Checked(Check),
    Bool,
    Int(i64, i64),
    /// A number from 0 to 1.
    Fraction,
    Choice(&'static [&'static str]),
    /// The name of an object that must exist, and that cannot be deleted while it is named.
    Link(&'static Kind),
    /// The type of the items, and the most there may be.
    List(&'static Type, usize),
    /// The type of the values, and the most there may be.
    Map(&'static Type, usize),
    Object(&'static [Field]),
    /// Accepted and dropped: Google sets it, or never shows it.
    Ignored,
    /// A field of Google's whose effect is not modelled.
    Unimplemented,
}

pub const UNLIMITED: usize = usize::MAX;

#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    pub of: Type,
    pub fixed: bool,
    required: bool,
    default: Option<&'static str>,
}

pub const fn field(name: &'static str, of: Type) -> Field {
    Field { name, of, fixed: false, required: false, default: None }
}

impl Field {
    /// The field cannot change once the object exists.
    pub const fn fixed(self) -> Self {
        Self { fixed: true, ..self }
    }

    pub const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    /// The value of the field when it is unset: JSON, or bare text.
    pub const fn default(self, value: &'static str) -> Self {
        Self { default: Some(value), ..self }
    }
}

/// Finds a field by its JSON name or by its name in the protocol buffer, as Google does.
pub fn lookup(fields: &'static [Field], name: &str) -> Option<&'static Field> {
    let is_snake_case_of = |camel: &str| {
        let snake = camel.chars().flat_map(|c| {
            c.is_ascii_uppercase().then_some('_').into_iter().chain([c.to_ascii_lowercase()])
        });
        snake.eq(name.chars())
    };
    let exact = fields.iter().find(|field| field.name == name);
    exact.or_else(|| fields.iter().find(|field| is_snake_case_of(field.name)))
}

/// Reads a client's JSON into canonical form.
pub struct Reader<'a> {
    pub view: &'a View<'a>,
    pub api: &'static Api,
    pub project: &'a Project,
}

impl Reader<'_> {
    /// Always gives an object. Nulls stay, since a patch clears fields with them.
    pub fn object(&self, fields: &'static [Field], input: &Value, path: &str) -> Result<Value> {
        let mut read = Map::new();
        if !input.is_object() && !input.is_null() {
            return Err(Refusal::field(path, input, "Must be an object."));
        }
        for (name, value) in input.as_object().into_iter().flatten() {
            match lookup(fields, name) {
                Some(Field { of: Type::Ignored, .. }) => {}
                Some(field) => {
                    let value = self.value(field.of, value, &join(path, field.name))?;
                    read.insert(field.name.to_owned(), value);
                }
                None if self.api.ignores_unknown_fields => {}
                None => {
                    return Err(Refusal::invalid(format!(
                        "Invalid JSON payload received. Unknown name \"{}\": Cannot find field.",
                        join(path, name)
                    )));
                }
            }
        }
        Ok(read.into())
    }

    /// The value of a field, for which an empty text means unset.
    fn value(&self, of: Type, input: &Value, path: &str) -> Result<Value> {
        if input.is_null() || input == "" { Ok(Value::Null) } else { self.item(of, input, path) }
    }

    fn item(&self, of: Type, input: &Value, path: &str) -> Result<Value> {
        let refuse = |why: &str| Refusal::field(path, input, why);
        let text = || input.as_str().ok_or_else(|| refuse("Must be a string."));
        let limit = |count: usize, most: usize| match count > most {
            true => {
                Err(Refusal::field(path, &count.into(), format!("At most {most} are allowed.")))
            }
            false => Ok(()),
        };
        Ok(match of {
            Type::Ignored => Value::Null,
            Type::Unimplemented => return Err(Refusal::unimplemented(format!("the field {path}"))),
            Type::Text => text()?.into(),
            Type::Checked(check) => check(text()?).map(|()| input.clone()).map_err(refuse)?,
            Type::Bool => input.as_bool().ok_or_else(|| refuse("Must be true or false."))?.into(),
            Type::Int(least, most) => (input.as_i64().or_else(|| input.as_str()?.parse().ok()))
                .filter(|number| (least..=most).contains(number))
                .ok_or_else(|| refuse(&format!("Must be an integer from {least} to {most}.")))?
                .into(),
            Type::Fraction => match input.as_f64() {
                Some(0.0..=1.0) => input.clone(),
                _ => return Err(refuse("Must be a number from 0 to 1.")),
            },
            Type::Choice(choices) if choices.contains(&text()?) => input.clone(),
            Type::Choice(choices) => {
                return Err(refuse(&format!("Must be one of {}.", choices.join(", "))));
            }
            Type::Link(kind) => self.link(kind, text()?, path)?,
            Type::List(of, most) => {
                let list = input.as_array().ok_or_else(|| refuse("Must be a list."))?;
                limit(list.len(), most)?;
                (list.iter().enumerate())
                    .map(|(i, item)| self.item(*of, item, &format!("{path}[{i}]")))
                    .collect::<Result<_>>()?
            }
            Type::Map(of, most) => {
                let map = input.as_object().ok_or_else(|| refuse("Must be an object."))?;
                limit(map.len(), most)?;
                (map.iter())
                    .map(|(key, value)| Ok((key, self.item(*of, value, &join(path, key))?)))
                    .collect::<Result<_>>()?
            }
            Type::Object(fields) => self.object(fields, input, path)?,
        })
    }

    /// Resolves a full or partial URL to the link of an object in the same project.
    pub fn link(&self, kind: &Kind, url: &str, path: &str) -> Result<Value> {
        let refuse = |why| Refusal::field(path, &url.into(), why);
        let name = match url.split_once("/projects/") {
            Some((root, rest)) if root.is_empty() || root.contains("://") => {
                format!("projects/{rest}")
            }
            _ if url.starts_with("projects/") => url.to_owned(),
            _ => format!("projects/{}/{}", self.project.id, url.trim_start_matches('/')),
        };
        let (project, rest) = (name.strip_prefix("projects/").and_then(|n| n.split_once('/')))
            .filter(|_| router::matches(kind.path, true, &name))
            .ok_or_else(|| refuse("The URL is malformed."))?;
        if project != self.project.id && project != self.project.number {
            return Err(refuse("Cross-project references for this resource are not allowed."));
        }
        let name = format!("projects/{}/{rest}", self.project.id);
        let target = self.view.find(&kind.api.full_name(&name))?;
        Ok(kind.api.link(&target.ok_or_else(|| (kind.missing)(&name))?.name).into())
    }
}

/// Drops what is null or empty, fills in defaults, and refuses the lack of a required field.
pub fn complete(fields: &[Field], body: &mut Value, path: &str) -> Result<()> {
    let Some(body) = body.as_object_mut() else { return Ok(()) };
    for field in fields {
        let is_unset = match (body.get(field.name), field.of) {
            (None | Some(Value::Null), _) => true,
            (Some(Value::Array(list)), _) => list.is_empty(),
            (Some(Value::Object(map)), Type::Map(..)) => map.is_empty(),
            _ => false,
        };
        if is_unset && let Some(default) = field.default {
            let value = serde_json::from_str(default).unwrap_or_else(|_| default.into());
            body.insert(field.name.to_owned(), value);
        } else if is_unset && field.required {
            return Err(Refusal::field(join(path, field.name), &"".into(), "A value is required."));
        } else if is_unset {
            body.remove(field.name);
        }
        match (body.get_mut(field.name), field.of) {
            (Some(value), Type::Object(fields)) => {
                complete(fields, value, &join(path, field.name))?
            }
            (Some(Value::Array(list)), Type::List(Type::Object(fields), _)) => {
                for (i, item) in list.iter_mut().enumerate() {
                    complete(fields, item, &format!("{}[{i}]", join(path, field.name)))?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// Adds the full names of the objects to which `value` links.
pub fn links(of: Type, value: &Value, found: &mut Vec<String>) {
    match of {
        _ if value.is_null() => {}
        Type::Link(kind) => found.push(kind.api.linked(value)),
        Type::List(of, _) => items(value).iter().for_each(|item| links(*of, item, found)),
        Type::Object(fields) => fields.iter().for_each(|f| links(f.of, &value[f.name], found)),
        _ => {}
    }
}

fn join(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}
