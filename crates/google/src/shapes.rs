//! Reads the shape table that `cargo xtask shapes` writes, one type at a time.
//!
//! The table has one line per type, sorted: `MODE NAME VERSION`, then these words.
//! - `name:TYPE:FLAGS` is an attribute. A type is `s`, `n` or `b`; `L`, `S` or `M` before the
//!   element type of a list, set or map; or `(name=TYPE,...)` for an object. The flags are the
//!   initials of required, optional, computed, sensitive, write-only and deprecated.
//! - `name:NESTING:MIN:MAX{` opens a nested block, and `}` closes it.
//! - `deprecated` marks the block it stands in.
//!
//! `beta.txt` is written by hand. Each line, `MODE NAME PATH` and then words, adds to the block at
//! PATH, which is `.` or names joined by dots. A name that the block has is replaced, and
//! a type that the table lacks is made.

use std::collections::{BTreeMap, BTreeSet};
use std::str::Split;

use terrane_address::Mode;
use terrane_provider::{Attribute, Block, NestedBlock, Nesting, Schema};
use terrane_value::Type;

use crate::Options;

const TABLE: &str = include_str!("../shapes.txt");
const BETA: &str = include_str!("../beta.txt");

pub fn provider() -> Schema {
    find("provider google ")
        .and_then(|line| schema(line, &[]))
        .expect("the shape table has the provider block")
}

pub fn of(mode: Mode, type_name: &str, options: Options) -> Option<Schema> {
    let prefix = format!("{} {type_name} ", mode.as_str());
    let added = BETA.lines().filter(|_| options.beta).filter_map(|line| line.strip_prefix(&prefix));
    let added: Vec<_> = added.filter_map(|line| line.split_once(' ')).collect();
    let line = find(&prefix).or(added.first().map(|_| "0"));
    schema(line.filter(|_| !type_name.contains(' '))?, &added)
}

pub fn type_names(mode: Mode, beta: bool) -> impl Iterator<Item = &'static str> {
    let lines = TABLE.lines().chain(BETA.lines().filter(|_| beta));
    let names = lines.filter_map(|line| line.strip_prefix(mode.as_str())?.split(' ').nth(1));
    names.collect::<BTreeSet<_>>().into_iter()
}

/// The rest of the line that starts with `prefix`. A binary search of the text needs no index, so
/// the pages of unused types are never touched.
fn find(prefix: &str) -> Option<&'static str> {
    let mut lines = TABLE;
    while !lines.is_empty() {
        let start = lines[..lines.len() / 2].rfind('\n').map_or(0, |newline| newline + 1);
        let (line, after) = lines[start..].split_once('\n')?;
        if let Some(rest) = line.strip_prefix(prefix) {
            return Some(rest);
        }
        lines = if line < prefix { after } else { &lines[..start] };
    }
    None
}

/// `added` holds the words to add at each path.
fn schema(line: &str, added: &[(&str, &str)]) -> Option<Schema> {
    let mut words = line.split(' ');
    let version = words.next()?.parse().ok()?;
    Some(Schema { version, block: block(&mut words, ".", added)?, identity: None })
}

fn block(words: &mut Split<char>, path: &str, added: &[(&str, &str)]) -> Option<Block> {
    let (mut attributes, mut blocks, mut deprecated) = (BTreeMap::new(), BTreeMap::new(), false);
    let mut read = |words: &mut Split<char>| {
        while let Some(word) = words.next().filter(|word| *word != "}") {
            if word == "deprecated" {
                deprecated = true;
            } else if let Some(header) = word.strip_suffix('{') {
                let inner = format!("{path}.{}", header.split(':').next()?);
                let nested =
                    nested_block(header, block(words, inner.trim_start_matches('.'), added)?)?;
                blocks.insert(nested.name.clone(), nested);
            } else {
                let attribute = attribute(word)?;
                blocks.remove(&attribute.name);
                attributes.insert(attribute.name.clone(), attribute);
            }
        }
        Some(())
    };
    read(words)?;
    for (_, words) in added.iter().filter(|(at, _)| *at == path) {
        read(&mut words.split(' '))?;
    }
    let mut block = Block::new(attributes.into_values().collect(), blocks.into_values().collect());
    block.deprecated = deprecated;
    Some(block)
}

fn nested_block(header: &str, block: Block) -> Option<NestedBlock> {
    let mut parts = header.split(':');
    let name = parts.next()?.into();
    let nesting = match parts.next()? {
        "single" => Nesting::Single,
        "list" => Nesting::List,
        "set" => Nesting::Set,
        _ => return None,
    };
    let (min_items, max_items) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
    Some(NestedBlock { name, nesting, block, min_items, max_items })
}

fn attribute(word: &str) -> Option<Attribute> {
    let (name, mut rest) = word.split_once(':')?;
    let ty = take_type(&mut rest)?;
    Some(Attribute {
        required: rest.contains('r'),
        optional: rest.contains('o'),
        computed: rest.contains('c'),
        sensitive: rest.contains('s'),
        write_only: rest.contains('w'),
        deprecated: rest.contains('d'),
        ..Attribute::new(name, ty)
    })
}

fn take_type(text: &mut &str) -> Option<Type> {
    let (letter, rest) = text.split_at_checked(1)?;
    *text = rest;
    Some(match letter {
        "s" => Type::String,
        "n" => Type::Number,
        "b" => Type::Bool,
        "L" => Type::list(take_type(text)?),
        "S" => Type::set(take_type(text)?),
        "M" => Type::map(take_type(text)?),
        "(" => {
            let mut attributes = Vec::new();
            while !text.starts_with(')') {
                let (name, rest) = text.trim_start_matches(',').split_once('=')?;
                *text = rest;
                attributes.push((name, take_type(text)?));
            }
            *text = &text[1..];
            Type::object(attributes)
        }
        _ => return None,
    })
}
