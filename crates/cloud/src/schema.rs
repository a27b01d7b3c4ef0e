//! The fields of a kind, and the checks that follow from their declaration alone.

use serde_json::{Map, Value};

use crate::call::Project;
use crate::guards::callers;
use crate::kind::{Api, Kind};
use crate::names::relative;
use crate::refusal::{Refusal, Result};
use crate::store::View;
use crate::{links, table};

/// Tells what is wrong with a text, if anything is.
pub type Check = fn(&str) -> std::result::Result<(), &'static str>;

#[derive(Clone, Copy)]
pub enum Type {
    /// As Google's schema has it.
    Known,
    Text,
    Checked(Check),
    Bool,
    Int(i64, i64),
    /// An integer that JSON carries as text. A declared `Int` becomes one where Google's is.
    Long(i64, i64),
    Number,
    /// A number from 0 to 1.
    Fraction,
    Choice(&'static [&'static str]),
    /// The name of an object of the same project, which must exist, and which cannot be deleted
    /// while it is named.
    Link(&'static Kind),
    /// The same for an object of any of these kinds of one API, in any project.
    AnyLink(&'static [&'static Kind]),
    /// The type of the items, and the most there may be.
    List(&'static Type, usize),
    /// The type of the values, and the most there may be.
    Map(&'static Type, usize),
    Object(&'static [Field]),
    Schema(&'static table::Schema),
    Any,
    /// Accepted and dropped: Google sets it, or never shows it.
    Ignored,
    /// A field of Google's whose effect is not modelled.
    Unimplemented,
}

impl Type {
    pub fn fields(self) -> Option<&'static [Field]> {
        match self {
            Self::Object(fields) => Some(fields),
            Self::Schema(schema) => Some(schema.fields()),
            _ => None,
        }
    }
}

pub const UNLIMITED: usize = usize::MAX;

#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    pub of: Type,
    pub fixed: bool,
    /// Google sets it, and drops what a client sends.
    pub output: bool,
    pub beta: bool,
    pub loose: bool,
    permission: &'static str,
    required: bool,
    default: Option<&'static str>,
}

pub const fn field(name: &'static str, of: Type) -> Field {
    Field {
        name,
        of,
        fixed: false,
        output: false,
        beta: false,
        loose: false,
        permission: "",
        required: false,
        default: None,
    }
}

impl Field {
    /// The field cannot change once the object exists.
    pub const fn fixed(self) -> Self {
        Self { fixed: true, ..self }
    }

    pub const fn output(self) -> Self {
        Self { output: true, ..self }
    }

    /// The target of the link may be deleted while it is named.
    pub const fn loose(self) -> Self {
        Self { loose: true, ..self }
    }

    /// What a named caller must be allowed on the target of the link: `use`, `useReadOnly`.
    pub const fn needs(self, permission: &'static str) -> Self {
        Self { permission, ..self }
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
                Some(field) if field.output => {
                    // A load keeps what Google had set, if it is of the right type.
                    if self.view.is_loading()
                        && let Ok(value) = self.value(field, value, path)
                    {
                        read.insert(field.name.to_owned(), value);
                    }
                }
                Some(field) => {
                    let value = self.value(field, value, &join(path, field.name))?;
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
    pub fn value(&self, field: &Field, input: &Value, path: &str) -> Result<Value> {
        if input.is_null() || input == "" {
            Ok(Value::Null)
        } else {
            self.item(field, field.of, input, path)
        }
    }

    fn item(&self, field: &Field, of: Type, input: &Value, path: &str) -> Result<Value> {
        let refuse = |why: &str| Refusal::field(path, input, why);
        let text = || input.as_str().ok_or_else(|| refuse("Must be a string."));
        let limit = |count: usize, most: usize| match count > most {
            true => {
                Err(Refusal::field(path, &count.into(), format!("At most {most} are allowed.")))
            }
            false => Ok(()),
        };
        let integer = |least: i64, most: i64| {
            (input.as_i64().or_else(|| input.as_str()?.parse().ok()))
                .filter(|number| (least..=most).contains(number))
                .ok_or_else(|| refuse(&format!("Must be an integer from {least} to {most}.")))
        };
        Ok(match of {
            Type::Ignored => Value::Null,
            Type::Known | Type::Any => input.clone(),
            Type::Unimplemented => return Err(Refusal::unimplemented(format!("the field {path}"))),
            Type::Text => text()?.into(),
            Type::Checked(check) => check(text()?).map(|()| input.clone()).map_err(refuse)?,
            Type::Bool => input.as_bool().ok_or_else(|| refuse("Must be true or false."))?.into(),
            Type::Int(least, most) => integer(least, most)?.into(),
            Type::Long(least, most) => integer(least, most)?.to_string().into(),
            Type::Number if input.is_number() => input.clone(),
            Type::Number => return Err(refuse("Must be a number.")),
            Type::Fraction => match input.as_f64() {
                Some(0.0..=1.0) => input.clone(),
                _ => return Err(refuse("Must be a number from 0 to 1.")),
            },
            Type::Choice(choices) if choices.contains(&text()?) => input.clone(),
            Type::Choice(choices) => {
                return Err(refuse(&format!("Must be one of {}.", choices.join(", "))));
            }
            Type::Link(kind) => self.link_to(&[kind], true, field.permission, text()?, path)?,
            Type::AnyLink(kinds) => self.link_to(kinds, false, field.permission, text()?, path)?,
            Type::List(of, most) => {
                let list = input.as_array().ok_or_else(|| refuse("Must be a list."))?;
                limit(list.len(), most)?;
                (list.iter().enumerate())
                    .map(|(i, item)| self.item(field, *of, item, &format!("{path}[{i}]")))
                    .collect::<Result<_>>()?
            }
            Type::Map(of, most) => {
                let map = input.as_object().ok_or_else(|| refuse("Must be an object."))?;
                limit(map.len(), most)?;
                (map.iter())
                    .map(|(key, value)| match value {
                        // A patch removes a key with null.
                        Value::Null => Ok((key, Value::Null)),
                        _ => Ok((key, self.item(field, *of, value, &join(path, key))?)),
                    })
                    .collect::<Result<_>>()?
            }
            Type::Object(fields) => self.object(fields, input, path)?,
            Type::Schema(schema) => self.object(schema.fields(), input, path)?,
        })
    }

    /// Resolves a full or partial URL to the link of an object in the same project.
    pub fn link(&self, kind: &'static Kind, url: &str, path: &str) -> Result<Value> {
        self.link_to(&[kind], true, "", url, path)
    }

    fn link_to(
        &self,
        kinds: &[&'static Kind],
        same_project: bool,
        verb: &str,
        url: &str,
        path: &str,
    ) -> Result<Value> {
        let (kind, name) = links::locate(self.view, self.project, kinds, url, path)?;
        if same_project && relative(&name).split('/').nth(1) != Some(&self.project.id) {
            let why = "Cross-project references for this resource are not allowed.";
            return Err(Refusal::field(path, &url.into(), why));
        }
        if !verb.is_empty() {
            callers::require(self.view, &kind.permission(verb), &name)?;
        }
        match self.view.find(&name)? {
            Some(target) => Ok(kind.api.link(&target.name).into()),
            None if self.view.is_loading() => Ok(kind.api.link(&name).into()),
            None => Err((kind.missing)(relative(&name))),
        }
    }
}

/// Drops what is null or empty, fills in defaults, and refuses the lack of a required field.
pub fn complete(fields: &[Field], body: &mut Value, path: &str) -> Result<()> {
    let Some(body) = body.as_object_mut() else { return Ok(()) };
    for field in fields {
        if let (Some(Value::Object(map)), Type::Map(..)) = (body.get_mut(field.name), field.of) {
            map.retain(|_, value| !value.is_null());
        }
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
        if let Some(value) = body.get_mut(field.name) {
            each_object(field.of, value, &join(path, field.name), &mut complete)?;
        }
    }
    Ok(())
}

/// Removes the fields that only the beta of an API has.
pub fn drop_beta(fields: &[Field], body: &mut Value, path: &str) -> Result<()> {
    for field in fields {
        if field.beta {
            crate::fields::unset(body, field.name);
        } else if let Some(value) = body.get_mut(field.name) {
            each_object(field.of, value, path, &mut drop_beta)?;
        }
    }
    Ok(())
}

type Visit<'a> = &'a mut dyn FnMut(&[Field], &mut Value, &str) -> Result<()>;

/// Visits the objects that a value is or holds.
fn each_object(of: Type, value: &mut Value, path: &str, visit: Visit) -> Result<()> {
    match (of, value) {
        (Type::List(of, _), Value::Array(list)) if of.fields().is_some() => {
            (list.iter_mut().enumerate())
                .try_for_each(|(i, item)| each_object(*of, item, &format!("{path}[{i}]"), visit))
        }
        (Type::Map(of, _), Value::Object(map)) => {
            map.values_mut().try_for_each(|value| each_object(*of, value, path, visit))
        }
        (_, value) => of.fields().map_or(Ok(()), |fields| visit(fields, value, path)),
    }
}

fn join(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}
