//! Expressions as a plan describes them: a constant value, what they refer to, or neither.

use std::collections::BTreeMap;

use terrane_address::{Key, Name, Reference, Subject};
use terrane_hcl::{Body, BodySchema, Expr, Step, Traversal};
use terrane_provider::{Block, NestedBlock, Nesting};
use terrane_value::{ObjectType, Type, Value, convert};

use super::JsonWriter;

#[derive(Default)]
pub struct Summary {
    constant: Option<Value>,
    references: Vec<String>,
}

impl Summary {
    pub fn of(expr: &Expr) -> Self {
        let constant = terrane_eval::evaluate_constant(expr).ok().filter(Value::is_wholly_known);
        let mut references = Vec::new();
        expr.visit_traversals(&mut |traversal| {
            references.extend(spellings(traversal).into_iter().flatten())
        });
        Self { constant, references }
    }

    /// Of blocks that stand for the objects of a list or set attribute, as old providers allow.
    fn of_blocks<'a>(bodies: impl Iterator<Item = &'a Body>, ty: &Type) -> Self {
        let (mut references, mut objects) = (Vec::new(), Some(Vec::new()));
        let fields = element_object(ty).map(ObjectType::attributes).unwrap_or_default();
        for body in bodies {
            let mut written =
                members(body, fields.iter().map(|field| (&field.name, &field.ty)).collect(), &[]);
            let mut entries = Some(Vec::new());
            for field in fields {
                let value = match written.remove(&field.name) {
                    Some(Member::Attribute(summary)) => {
                        references.extend(summary.references);
                        summary.constant
                    }
                    _ => Some(Value::null(field.ty.clone())),
                };
                push_if_all(&mut entries, value.map(|value| (field.name.clone(), value)));
            }
            push_if_all(&mut objects, entries.map(Value::object));
        }
        Self {
            constant: objects.and_then(|objects| convert(&Value::tuple(objects), ty).ok()),
            references,
        }
    }

    pub fn write(&self, json: &mut JsonWriter) {
        if let Some(constant) = &self.constant {
            json.key("constant_value").value(constant);
        }
        json.strings("references", &self.references);
    }
}

/// One missing item loses the list.
fn push_if_all<T>(list: &mut Option<Vec<T>>, item: Option<T>) {
    match (list.as_mut(), item) {
        (Some(list), Some(item)) => list.push(item),
        _ => *list = None,
    }
}

fn element_object(ty: &Type) -> Option<&ObjectType> {
    match (ty, ty.element()?) {
        (Type::List(_) | Type::Set(_), Type::Object(object)) => Some(object),
        _ => None,
    }
}

enum Member<'a> {
    Attribute(Summary),
    Blocks(&'a NestedBlock, Vec<terrane_hcl::Block>),
}

/// What a body sets, by name. Like Terraform, this passes over `dynamic` blocks.
fn members<'a>(
    body: &Body,
    attributes: Vec<(&'a Name, &'a Type)>,
    blocks: &'a [NestedBlock],
) -> BTreeMap<Name, Member<'a>> {
    let mut schema = BodySchema::new();
    for &(name, ty) in &attributes {
        schema = schema.attribute(name);
        if element_object(ty).is_some() && !body.is_json() {
            schema = schema.block(name, &[]);
        }
    }
    for block in blocks {
        schema =
            schema.block(&block.name, if block.nesting == Nesting::Map { &["key"] } else { &[] });
    }
    let (content, ..) = body.partial_content(&schema);
    let written = content.attributes.iter();
    let mut members: BTreeMap<_, _> = written
        .map(|attribute| (attribute.name.clone(), Member::Attribute(Summary::of(&attribute.expr))))
        .collect();
    for (name, ty) in
        attributes.into_iter().filter(|(name, _)| content.blocks_of(name).next().is_some())
    {
        let bodies = content.blocks_of(name).map(|block| &block.body);
        members.insert(name.clone(), Member::Attribute(Summary::of_blocks(bodies, ty)));
    }
    for block in blocks {
        let written: Vec<_> = content.blocks_of(&block.name).cloned().collect();
        if !written.is_empty() {
            members.insert(block.name.clone(), Member::Blocks(block, written));
        }
    }
    members
}

/// The member `expressions`. Without a schema it has only the body's arguments.
pub fn write_expressions(json: &mut JsonWriter, body: &Body, schema: Option<&Block>) {
    match schema {
        Some(schema) => json.unless_empty("expressions", |json| write_body(json, body, schema)),
        None => write_arguments(json, &body.just_attributes().0),
    }
}

pub fn write_arguments<'a>(
    json: &mut JsonWriter,
    arguments: impl IntoIterator<Item = &'a terrane_hcl::Attribute>,
) {
    let arguments = arguments.into_iter().map(|argument| (&argument.name, &argument.expr));
    json.map("expressions", arguments, |json, expr| Summary::of(expr).write(json));
}

fn write_body(json: &mut JsonWriter, body: &Body, schema: &Block) {
    let attributes = schema.attributes().iter().map(|attribute| (&attribute.name, &attribute.ty));
    json.object(|json| {
        for (name, member) in members(body, attributes.collect(), schema.blocks()) {
            match member {
                Member::Attribute(summary) => json.key(&name).object(|json| summary.write(json)),
                Member::Blocks(nested, written) => write_blocks(json.key(&name), nested, &written),
            }
        }
    });
}

fn write_blocks(json: &mut JsonWriter, nested: &NestedBlock, written: &[terrane_hcl::Block]) {
    let write = |json: &mut JsonWriter, block: &terrane_hcl::Block| {
        write_body(json, &block.body, &nested.block)
    };
    match nested.nesting {
        Nesting::Single | Nesting::Group => {
            written.last().into_iter().for_each(|block| write(json, block))
        }
        Nesting::List | Nesting::Set => json.array(written, write),
        Nesting::Map => json.object(|json| {
            let labelled =
                written.iter().filter_map(|block| Some((&block.labels.first()?.text, block)));
            for (label, block) in labelled.collect::<BTreeMap<_, _>>() {
                write(json.key(label), block);
            }
        }),
    }
}

/// What a traversal refers to, what holds that if it is an instance or an output, and the steps
/// that remain.
pub fn referent(traversal: &Traversal) -> Option<(String, Option<String>, &[Step])> {
    let reference = Reference::parse(traversal).ok()?;
    let (key, after_key) = reference.split_key();
    let keyed = |block: String| match key {
        Key::None => (block, None, after_key),
        _ => (format!("{block}{key}"), Some(block), after_key),
    };
    Some(match (&reference.subject, after_key.split_first()) {
        (Subject::Resource(resource), _) => keyed(resource.to_string()),
        (Subject::Module(name), Some((output, rest))) if output.attr().is_some() => {
            (format!("module.{name}{key}{output}"), Some(format!("module.{name}{key}")), rest)
        }
        (Subject::Module(name), _) => keyed(format!("module.{name}")),
        _ => {
            let used = &traversal.steps[..traversal.steps.len() - reference.rest.len()];
            (followed_by(&traversal.root, used), None, reference.rest)
        }
    })
}

/// A reference and each shorter form of it, so that readers can match at any depth.
fn spellings(traversal: &Traversal) -> Option<Vec<String>> {
    let (subject, holder, rest) = referent(traversal)?;
    Some(
        (0..=rest.len())
            .rev()
            .map(|length| followed_by(&subject, &rest[..length]))
            .chain(holder)
            .collect(),
    )
}

fn followed_by(start: &str, steps: &[Step]) -> String {
    steps.iter().fold(start.to_owned(), |text, step| text + &step.to_string())
}
