//! Compares what a schema describes: blocks and nested attributes.

use terrane_plan::Action;
use terrane_provider::{Attribute, Block, NestedAttributes, Nesting};
use terrane_value::Type;

use super::compare::{keyed, listed, members};
use super::{Body, Diff, Keyed, NestedBlock, Pair, combine, compare};

/// A resource's object. Without a schema, everything in it is shown as an attribute.
pub fn object<'a>(pair: Pair<'a>, schema: Option<&'a Block>) -> Diff<'a> {
    if let Some(schema) = schema {
        return block(pair, schema);
    }
    let attribute = |name| {
        let pair = Some(pair.exact().attribute(name)).filter(|pair| !pair.is_null())?;
        Some((name, compare(pair, &Type::Dynamic)))
    };
    let attributes = pair.keys().into_iter().filter_map(attribute).collect();
    concealing(pair, true, assemble(pair, attributes, Vec::new()))
}

fn concealing<'a>(pair: Pair<'a>, is_block: bool, diff: Diff<'a>) -> Diff<'a> {
    if pair.is_secret() { pair.conceal(&diff, is_block) } else { diff }
}

fn block<'a>(pair: Pair<'a>, schema: &'a Block) -> Diff<'a> {
    let pair = if is_beyond_old_sdk(schema) { pair.exact() } else { pair };
    let contents = || {
        let mut blocks = Vec::new();
        for nested in schema.blocks() {
            let pair = pair.attribute(&nested.name);
            add_blocks(&mut blocks, pair, &nested.name, nested.nesting, &nested.block);
        }
        assemble(pair, attributes(pair, schema), blocks)
    };
    concealing(
        pair,
        true,
        if pair.after.is_unknown() { pair.unknown(contents) } else { contents() },
    )
}

fn assemble<'a>(
    pair: Pair<'a>,
    attributes: Vec<(&'a str, Diff<'a>)>,
    blocks: Vec<NestedBlock<'a>>,
) -> Diff<'a> {
    let parts = attributes.iter().map(|(_, diff)| diff).chain(blocks.iter().map(|b| &b.diff));
    pair.diff(combine(pair.own_action(), parts), Body::Block { attributes, blocks })
}

/// Whether the schema uses something that only newer providers can declare.
fn is_beyond_old_sdk(schema: &Block) -> bool {
    let is_new = |attribute: &Attribute| {
        attribute.nested.is_some()
            || matches!(attribute.ty, Type::Dynamic | Type::Tuple(_) | Type::Object(_))
            || attribute.ty.element().is_some_and(Type::is_dynamic)
    };
    schema.attributes().iter().any(is_new)
        || schema
            .blocks()
            .iter()
            .any(|block| matches!(block.nesting, Nesting::Map | Nesting::Group))
}

fn add_blocks<'a>(
    blocks: &mut Vec<NestedBlock<'a>>,
    pair: Pair<'a>,
    name: &'a str,
    nesting: Nesting,
    schema: &'a Block,
) {
    let mut add = |label, mut diff: Diff<'a>| {
        diff.forces_replacement |= pair.forces_replacement();
        blocks.push(NestedBlock { name, label, diff });
    };
    if matches!(nesting, Nesting::Single | Nesting::Group) {
        if !pair.is_null() {
            add(None, block(pair, schema));
        }
        return;
    }
    if pair.after.is_unknown() {
        let action = if pair.before.value.is_some() { Action::Update } else { Action::Create };
        add(None, pair.diff(action, Body::Unknown(None)));
    }
    let mut add_element = |label: Option<&'a str>, mut element: Pair<'a>| {
        element.before.sensitive |= pair.before.sensitive;
        element.after.sensitive |= pair.after.sensitive;
        // The keys of a secret map are part of the secret.
        add(label.filter(|_| !pair.is_secret()), block(element, schema));
    };
    match nesting {
        Nesting::Map => {
            pair.keys().into_iter().for_each(|key| add_element(Some(key), pair.entry(key)))
        }
        Nesting::Set => members(pair).for_each(|element| add_element(None, element)),
        _ => pair.positions().for_each(|element| add_element(None, element)),
    }
}

fn attributes<'a>(parent: Pair<'a>, schema: &'a Block) -> Vec<(&'a str, Diff<'a>)> {
    let compared = |attribute: &'a Attribute| {
        let pair = parent.attribute(&attribute.name).sensitive_if(attribute.sensitive);
        let diff = match &attribute.nested {
            _ if attribute.write_only => {
                let forced = pair.forces_replacement() && parent.own_action() == Action::NoOp;
                let action = if forced { Action::Update } else { parent.own_action() };
                pair.diff(action, Body::WriteOnly { sensitive: pair.is_secret() })
            }
            _ if pair.is_null() => return None,
            Some(NestedAttributes { nesting, block }) => nested(pair, *nesting, block),
            None => compare(pair, &attribute.ty),
        };
        Some((&*attribute.name, diff))
    };
    let mut attributes = Vec::with_capacity(schema.attributes().len());
    attributes.extend(schema.attributes().iter().filter_map(compared));
    attributes
}

fn nested<'a>(pair: Pair<'a>, nesting: Nesting, schema: &'a Block) -> Diff<'a> {
    let element = |element| nested(element, Nesting::Single, schema);
    // Sets and maps pass `# forces replacement` on to their elements.
    let member = |member| {
        let diff = element(member);
        Diff { forces_replacement: diff.forces_replacement || pair.forces_replacement(), ..diff }
    };
    let contents = |pair: Pair<'a>| match nesting {
        Nesting::Single | Nesting::Group => {
            keyed(pair, Keyed::NestedObject, attributes(pair, schema))
        }
        Nesting::List => listed(pair, false, pair.positions().map(element).collect()),
        Nesting::Set => listed(pair.replacing(None), false, members(pair).map(member).collect()),
        Nesting::Map => {
            let entries = pair.keys().into_iter().map(|key| (key, member(pair.entry(key))));
            keyed(pair.replacing(None), Keyed::NestedMap, entries.collect())
        }
    };
    let diff = match nesting {
        _ if !pair.after.is_unknown() => contents(pair),
        Nesting::Single | Nesting::Group => pair.unknown(|| contents(pair)),
        _ => pair.unknown(|| contents(pair.going())),
    };
    concealing(pair, false, diff)
}
