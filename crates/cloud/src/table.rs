//! The names and types of the fields of Google's objects, from `schemas.txt`.
//!
//! `cargo xtask schemas` writes that table from the discovery documents in Google's Python client
//! (Apache-2.0). A line is `API/SCHEMA FIELD:TYPE ...`, and is decoded when it is first used.
//! Before a type, `^` means beta only and `!` output only. The types are `s` text, `b` boolean,
//! `i` integer, `l` integer sent as text, `n` number, `a` anything, `(A|B` a choice, `[T` a list,
//! `{T` a map, and the name of another schema.

use std::sync::{LazyLock, OnceLock};

use crate::schema::{Field, Type, UNLIMITED, field};

pub struct Schema {
    name: &'static str,
    line: &'static str,
    fields: OnceLock<Vec<Field>>,
}

/// In order of name.
static SCHEMAS: LazyLock<Vec<Schema>> = LazyLock::new(|| {
    let lines = include_str!("../schemas.txt").lines().filter_map(|line| line.split_once(' '));
    lines.map(|(name, line)| Schema { name, line, fields: OnceLock::new() }).collect()
});

pub fn find(api: &str, name: &str) -> Option<&'static Schema> {
    let name = format!("{api}/{name}");
    Some(&SCHEMAS[SCHEMAS.binary_search_by(|schema| schema.name.cmp(&name)).ok()?])
}

impl Schema {
    pub fn fields(&'static self) -> &'static [Field] {
        self.fields.get_or_init(|| {
            let api = self.name.split('/').next().unwrap_or_default();
            let fields = self.line.split(' ').filter_map(|field| field.split_once(':'));
            fields.map(|(name, code)| decode_field(api, name, code)).collect()
        })
    }
}

fn decode_field(api: &str, name: &'static str, code: &'static str) -> Field {
    let of = decode(api, code.trim_start_matches(['^', '!']));
    let mut field = field(name, of);
    (field.beta, field.output) = (code.contains('^'), code.contains('!'));
    field
}

fn decode(api: &str, code: &'static str) -> Type {
    let inner = |code| &*Box::leak(Box::new(decode(api, code)));
    match code.split_at(1) {
        ("s", "") => Type::Text,
        ("b", "") => Type::Bool,
        ("i", "") => Type::Int(i32::MIN.into(), u32::MAX.into()),
        ("l", "") => Type::Long(i64::MIN, i64::MAX),
        ("n", "") => Type::Number,
        ("(", choices) => Type::Choice(choices.split('|').collect::<Vec<_>>().leak()),
        ("[", item) => Type::List(inner(item), UNLIMITED),
        ("{", value) => Type::Map(inner(value), UNLIMITED),
        _ => find(api, code).map_or(Type::Any, Type::Schema),
    }
}

/// The table's fields, with what a kind declares laid over them. A declared name may be a path
/// with dots, which passes through lists.
pub fn refine(known: &[Field], declared: &[Field]) -> &'static [Field] {
    let mut fields = known.to_vec();
    for own in declared {
        let (name, rest) = own.name.split_once('.').unwrap_or((own.name, ""));
        match fields.iter_mut().find(|field| field.name == name) {
            Some(field) if rest.is_empty() => {
                let beta = field.beta;
                *field = *own;
                (field.of, field.beta) = (refine_type(known_type(known, name), own.of), beta);
            }
            Some(field) => {
                let mut nested = *own;
                nested.name = rest;
                field.of = refine_within(field.of, nested);
            }
            None => {
                debug_assert!(known.is_empty(), "Google's schema has no field {}", own.name);
                fields.push(*own);
            }
        }
    }
    fields.leak()
}

fn known_type(known: &[Field], name: &str) -> Type {
    known.iter().find(|field| field.name == name).map_or(Type::Any, |field| field.of)
}

fn refine_within(outer: Type, nested: Field) -> Type {
    match outer {
        Type::List(item, most) => Type::List(leak(refine_within(*item, nested)), most),
        Type::Map(value, most) => Type::Map(leak(refine_within(*value, nested)), most),
        _ => Type::Object(refine(outer.fields().unwrap_or_default(), &[nested])),
    }
}

fn refine_type(known: Type, declared: Type) -> Type {
    match (known, declared) {
        (_, Type::Known) => known,
        (Type::Long(..), Type::Int(least, most)) => Type::Long(least, most),
        (Type::List(known, _), Type::List(item, most)) => {
            Type::List(leak(refine_type(*known, *item)), most)
        }
        (Type::Map(known, _), Type::Map(value, most)) => {
            Type::Map(leak(refine_type(*known, *value)), most)
        }
        (_, Type::Object(fields)) => {
            Type::Object(refine(known.fields().unwrap_or_default(), fields))
        }
        _ => declared,
    }
}

/// Declarations are refined once, and live as long as the program.
fn leak(of: Type) -> &'static Type {
    Box::leak(Box::new(of))
}
