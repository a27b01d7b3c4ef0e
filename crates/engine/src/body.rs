//! A block's text matched against a schema once, and then evaluated for each instance.

use std::collections::HashSet;
use std::fmt::Display;

use terrane_address::Name;
use terrane_hcl::{Block, Body, BodySchema, Diagnostic, Diagnostics, Expr, Span};
use terrane_provider::{self as schema, NestedBlock, Nesting, Problem};
use terrane_value::{Marks, PathStep, Type, Value, convert};

use crate::expansion::pairs;
use crate::run::{Outcome, for_all};
use crate::scope::Scope;

pub struct Bound {
    /// The value when nothing is written.
    empty: Value,
    /// What is written, in name order.
    fields: Vec<(Name, Field)>,
    span: Span,
}

enum Field {
    Argument { expr: Expr, ty: Type },
    Blocks(Blocks),
}

struct Blocks {
    nesting: Nesting,
    ty: Type,
    empty: Value,
    min_items: usize,
    max_items: usize,
    items: Vec<Item>,
}

struct Item {
    /// The label of a block in a map, when it is not dynamic.
    label: Option<Name>,
    dynamic: Option<Dynamic>,
    body: Bound,
    header: Span,
}

struct Dynamic {
    for_each: Expr,
    iterator: Name,
    labels: Option<Expr>,
}

impl Bound {
    pub fn new(body: &Body, schema: &schema::Block) -> Outcome<Self> {
        let mut errors = Diagnostics::new();
        let bound = Self::bind(body, schema, &mut errors);
        if errors.has_errors() { Err(errors) } else { Ok(bound) }
    }

    fn bind(body: &Body, schema: &schema::Block, errors: &mut Diagnostics) -> Self {
        let stand_ins = attributes_written_as_blocks(body, schema);
        let nested: Vec<&NestedBlock> = schema.blocks().iter().chain(&stand_ins).collect();
        let attributes = schema
            .attributes()
            .iter()
            .filter(|a| stand_ins.iter().all(|block| block.name != a.name));
        let mut expected = BodySchema::new().block("dynamic", &["type"]);
        for attribute in attributes.clone() {
            expected = if attribute.required {
                expected.required(&attribute.name)
            } else {
                expected.attribute(&attribute.name)
            };
        }
        for block in &nested {
            expected = expected
                .block(&block.name, if block.nesting == Nesting::Map { &["key"] } else { &[] });
        }
        let (content, found) = body.content(&expected);
        errors.append(found);

        let mut fields = Vec::new();
        for attribute in attributes {
            if let Some(written) = content.attribute(&attribute.name) {
                fields.push((
                    attribute.name.clone(),
                    Field::Argument { expr: written.expr.clone(), ty: constraint(attribute) },
                ));
            }
        }
        for block in content
            .blocks_of("dynamic")
            .filter(|block| nested.iter().all(|n| n.name != *kind_of(block)))
        {
            let hint =
                terrane_hcl::did_you_mean(kind_of(block), nested.iter().map(|block| &block.name));
            let detail =
                format!("Blocks of type {:?} are not expected here.{hint}", kind_of(block));
            errors
                .push(Diagnostic::error("Unsupported block type", detail).at(block.labels[0].span));
        }
        for schema in nested {
            let written = content.blocks.iter().filter(|block| *kind_of(block) == schema.name);
            let items: Vec<Item> =
                written.filter_map(|block| Item::bind(block, schema, errors)).collect();
            if !items.is_empty() || schema.min_items > 0 {
                let NestedBlock { nesting, min_items, max_items, .. } = *schema;
                let blocks = Blocks {
                    nesting,
                    ty: schema.ty(),
                    empty: schema.empty_value(),
                    min_items,
                    max_items,
                    items,
                };
                fields.push((schema.name.clone(), Field::Blocks(blocks)));
            }
        }
        fields.sort_by(|(a, _), (b, _)| a.cmp(b));
        Self { empty: schema.empty_value(), fields, span: body.missing_item_span() }
    }

    pub fn evaluate(&self, scope: &Scope<'_>) -> Outcome<Value> {
        let mut entries = self.empty.entries().unwrap_or_default().to_vec();
        let mut remaining = entries.iter_mut();
        for_all(&self.fields, |(name, field)| {
            let value = match field {
                Field::Argument { expr, ty } => {
                    convert(&scope.evaluate(expr)?, ty).map_err(|error| {
                        let detail = format!("The value is unsuitable for {name:?}: {error}.");
                        scope.explain(
                            Diagnostic::error("Incorrect attribute value type", detail),
                            expr,
                        )
                    })?
                }
                Field::Blocks(blocks) => blocks.evaluate(name, scope, self.span)?,
            };
            if let Some((_, slot)) = remaining.find(|(slot, _)| slot == name) {
                *slot = value;
            }
            Ok(())
        })?;
        Ok(Value::object(entries))
    }

    /// The closest written thing to a path.
    pub fn locate(&self, path: &[PathStep]) -> Span {
        let Some((PathStep::Attr(name), rest)) = path.split_first() else { return self.span };
        let blocks = match self.fields.iter().find(|(field, _)| field == name) {
            None => return self.span,
            Some((_, Field::Argument { expr, .. })) => return expr.span,
            Some((_, Field::Blocks(blocks))) => blocks,
        };
        let (key, rest) = match rest.split_first() {
            Some((PathStep::Index(key), rest)) => (Some(key), rest),
            _ => (None, rest),
        };
        let position = key.and_then(Value::as_number).and_then(|number| number.to_usize());
        let by_position =
            position.filter(|_| blocks.nesting == Nesting::List).and_then(|i| blocks.items.get(i));
        let by_label = || {
            blocks.items.iter().find(|item| {
                item.label.is_some() && item.label.as_deref() == key.and_then(Value::as_str)
            })
        };
        match (by_position.or_else(by_label), &blocks.items[..]) {
            (Some(item), _) | (None, [item]) => item.body.locate(rest),
            (None, _) => self.span,
        }
    }

    /// Turns a provider's problems into diagnostics on this block's lines.
    pub fn pin(&self, problems: Vec<Problem>, address: &dyn Display) -> Diagnostics {
        let pin = |Problem { severity, summary, detail, path, .. }| {
            let span = self.locate(path.as_ref().map_or(&[], terrane_value::Path::steps));
            Diagnostic::new(severity, summary, detail).at(span).with_address(address)
        };
        problems.into_iter().map(pin).collect()
    }
}

fn kind_of(block: &Block) -> &Name {
    block
        .labels
        .first()
        .filter(|_| &*block.kind == "dynamic")
        .map_or(&block.kind, |label| &label.text)
}

/// An attribute's type, in which nested attributes that are not required may be left out.
fn constraint(attribute: &schema::Attribute) -> Type {
    let Some(nested) = &attribute.nested else { return attribute.ty.clone() };
    let inner = nested
        .block
        .attributes()
        .iter()
        .map(|inner| (inner.name.clone(), constraint(inner), !inner.required));
    nested.nesting.wrap(Type::object_with_optionals(inner))
}

/// The old SDK lets an attribute that holds a list or set of objects be written as blocks.
fn attributes_written_as_blocks(body: &Body, schema: &schema::Block) -> Vec<NestedBlock> {
    let content = body.items();
    let kinds: HashSet<&Name> = content.blocks.iter().map(kind_of).collect();
    let as_block = |attribute: &schema::Attribute| {
        let nesting =
            if matches!(attribute.ty, Type::Set(_)) { Nesting::Set } else { Nesting::List };
        let (Type::List(element) | Type::Set(element)) = &attribute.ty else { return None };
        let Type::Object(object) = &**element else { return None };
        let inner = object
            .attributes()
            .iter()
            .map(|a| schema::Attribute::new(&a.name, a.ty.clone()).optional());
        let block = schema::Block::new(inner.collect(), Vec::new());
        Some(NestedBlock {
            name: attribute.name.clone(),
            nesting,
            block,
            min_items: 0,
            max_items: 0,
        })
    };
    schema
        .attributes()
        .iter()
        .filter(|a| a.nested.is_none() && kinds.contains(&a.name))
        .filter_map(as_block)
        .collect()
}

impl Item {
    fn bind(block: &Block, schema: &NestedBlock, errors: &mut Diagnostics) -> Option<Self> {
        let header = block.header;
        if &*block.kind != "dynamic" {
            let label = block.labels.first().map(|label| label.text.clone());
            return Some(Self {
                label,
                dynamic: None,
                body: Bound::bind(&block.body, &schema.block, errors),
                header,
            });
        }
        let expected =
            BodySchema::new().required("for_each").attribute("iterator").block("content", &[]);
        let (content, found) = block.body.content(&if schema.nesting == Nesting::Map {
            expected.required("labels")
        } else {
            expected
        });
        errors.append(found);
        let mut refuse = |summary: &str, detail: &str, span| {
            errors.push(Diagnostic::error(summary, detail).at(span))
        };
        let template = match &content.blocks[..] {
            [template] => template,
            [] => {
                let detail = "A dynamic block needs a content block, which it repeats.";
                refuse("Missing dynamic content block", detail, block.body.missing_item_span());
                return None;
            }
            [_, second, ..] => {
                refuse(
                    "Extraneous dynamic content block",
                    "A dynamic block has only one content block.",
                    second.header,
                );
                return None;
            }
        };
        let iterator = match content.attribute("iterator") {
            None => schema.name.clone(),
            Some(named) => named.expr.as_keyword().or_else(|| {
                refuse(
                    "Invalid dynamic iterator name",
                    "The iterator is one name, without quotes.",
                    named.expr.span,
                );
                None
            })?,
        };
        let labels = content.attribute("labels").map(|labels| labels.expr.clone());
        let dynamic =
            Dynamic { for_each: content.attribute("for_each")?.expr.clone(), iterator, labels };
        let body = Bound::bind(&template.body, &schema.block, errors);
        Some(Self { label: None, dynamic: Some(dynamic), body, header })
    }
}

/// One block after `dynamic` is expanded.
struct Generated {
    label: Option<Name>,
    value: Value,
    header: Span,
}

impl Dynamic {
    /// Adds the blocks, and says whether their number is known.
    fn expand(&self, item: &Item, scope: &Scope<'_>, blocks: &mut Vec<Generated>) -> Outcome<bool> {
        let collection = scope.evaluate(&self.for_each)?;
        let ty = collection.ty();
        if collection.is_null() || ty.is_primitive() {
            let given = if collection.is_null() { "null".into() } else { ty.friendly_name() };
            let detail = format!("A dynamic block repeats over a list, set or map, not {given}.");
            return Err(scope
                .explain(
                    Diagnostic::error("Invalid dynamic for_each value", detail),
                    &self.for_each,
                )
                .into());
        }
        if !collection.is_known() {
            return Ok(false);
        }
        let mut inner = scope.clone();
        let marks = collection.marks();
        for (key, value) in pairs(&collection) {
            let iterator =
                Value::object([("key", key.with_marks(marks)), ("value", value.with_marks(marks))]);
            inner.iterators.truncate(scope.iterators.len());
            inner.iterators.push((self.iterator.clone(), iterator));
            let label = self.labels.as_ref().map(|labels| label(labels, &inner)).transpose()?;
            let value = item.body.evaluate(&inner)?.with_marks(marks);
            blocks.push(Generated { label: label.flatten(), value, header: item.header });
        }
        Ok(true)
    }
}

fn label(labels: &Expr, scope: &Scope<'_>) -> Outcome<Option<Name>> {
    let value = convert(&scope.evaluate(labels)?, &Type::list(Type::String)).ok();
    match value.as_ref().filter(|value| value.deep_marks() == Marks::NONE).and_then(Value::elements)
    {
        Some([label]) if !label.is_null() => Ok(label.as_str().map(Name::from)),
        _ => {
            let detail = "This block takes a list of one label: a string that is neither null nor sensitive.";
            Err(Diagnostic::error("Invalid dynamic block label", detail).at(labels.span).into())
        }
    }
}

impl Blocks {
    fn evaluate(&self, name: &str, scope: &Scope<'_>, parent: Span) -> Outcome<Value> {
        let (mut blocks, mut known) = (Vec::new(), true);
        for_all(&self.items, |item| {
            match &item.dynamic {
                Some(dynamic) => known &= dynamic.expand(item, scope, &mut blocks)?,
                None => blocks.push(Generated {
                    label: item.label.clone(),
                    value: item.body.evaluate(scope)?,
                    header: item.header,
                }),
            }
            Ok(())
        })?;
        if !known
            || (self.nesting == Nesting::Map && blocks.iter().any(|block| block.label.is_none()))
        {
            return Ok(Value::unknown(self.ty.clone()));
        }
        self.check_count(name, &blocks, parent)?;
        let element = self.ty.element().cloned();
        let labelled = blocks
            .iter()
            .map(|block| (block.label.clone().unwrap_or_default(), block.value.clone()));
        let values = blocks.iter().map(|block| block.value.clone());
        Ok(match (self.nesting, element) {
            (Nesting::Single | Nesting::Group, _) => {
                blocks.first().map_or(&self.empty, |block| &block.value).clone()
            }
            (Nesting::List, Some(element)) => Value::list(element, values),
            (Nesting::Set, Some(element)) => Value::set(element, values),
            (Nesting::Map, Some(element)) => Value::map(element, labelled),
            (Nesting::List | Nesting::Set, None) => Value::tuple(values),
            (Nesting::Map, None) => Value::object(labelled),
        })
    }

    fn check_count(
        &self,
        name: &str,
        blocks: &[Generated],
        parent: Span,
    ) -> Result<(), Diagnostic> {
        let most = if matches!(self.nesting, Nesting::Single | Nesting::Group) {
            1
        } else {
            self.max_items
        };
        if blocks.len() < self.min_items {
            let detail = format!("At least {} {name:?} block(s) must be given.", self.min_items);
            return Err(Diagnostic::error(format!("Insufficient {name} blocks"), detail).at(parent));
        }
        if let Some(surplus) = blocks.get(most).filter(|_| most > 0) {
            let detail = format!("At most {most} {name:?} block(s) may be given.");
            return Err(
                Diagnostic::error(format!("Too many {name} blocks"), detail).at(surplus.header)
            );
        }
        let mut labels = HashSet::new();
        match blocks
            .iter()
            .find(|block| block.label.as_ref().is_some_and(|label| !labels.insert(label)))
        {
            Some(repeated) => {
                let detail = format!("Another {name:?} block has the same label.");
                Err(Diagnostic::error(format!("Duplicate {name} block"), detail)
                    .at(repeated.header))
            }
            None => Ok(()),
        }
    }
}
