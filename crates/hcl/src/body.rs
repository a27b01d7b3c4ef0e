//! Bodies: the arguments and blocks of a file or a block, in either syntax.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use crate::json::{self, Shape};
use crate::schema::{check_labels, missing_argument};
use crate::{BodySchema, Diagnostic, Diagnostics, Expr, Span};

#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    pub name: Arc<str>,
    pub name_span: Span,
    pub expr: Expr,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub kind: Arc<str>,
    pub kind_span: Span,
    pub labels: Vec<Label>,
    pub body: Body,
    /// The type and the labels; in JSON, the opening bracket of the block's value.
    pub header: Span,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    pub text: Arc<str>,
    pub span: Span,
}

/// Arguments and blocks, each in source order.
#[derive(Clone, Debug, Default)]
pub struct Content {
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block>,
    /// Positions in `attributes`, built by the first look-up among many.
    index: OnceLock<HashMap<Arc<str>, usize>>,
}

impl Content {
    fn new(attributes: Vec<Attribute>, blocks: Vec<Block>) -> Content {
        Content { attributes, blocks, index: OnceLock::new() }
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        const FEW: usize = 16;
        if self.attributes.len() > FEW {
            let index = self.index.get_or_init(|| {
                self.attributes.iter().map(|attribute| attribute.name.clone()).zip(0..).collect()
            });
            // The field is public, so the index may be out of date.
            if index.len() == self.attributes.len() {
                let found = &self.attributes[*index.get(name)?];
                if *found.name == *name {
                    return Some(found);
                }
            }
        }
        self.attributes.iter().find(|attribute| *attribute.name == *name)
    }

    pub fn blocks_of(&self, kind: &str) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(move |block| *block.kind == *kind)
    }

    /// An argument replaces its namesake, and blocks replace all blocks of their type.
    fn overridden_by(mut self, over: Content) -> Content {
        self.attributes.retain(|attribute| over.attribute(&attribute.name).is_none());
        let replaced: HashSet<&str> = over.blocks.iter().map(produced_kind).collect();
        self.blocks.retain(|block| !replaced.contains(produced_kind(block)));
        self.attributes.extend(over.attributes);
        self.blocks.extend(over.blocks);
        Content::new(self.attributes, self.blocks)
    }
}

/// `dynamic "rule"` overrides, and is overridden, as the `rule` blocks that it stands for.
fn produced_kind(block: &Block) -> &str {
    match block.labels.first() {
        Some(label) if &*block.kind == "dynamic" => &label.text,
        _ => &block.kind,
    }
}

/// A shared body. JSON cannot tell an argument from a block, so a body is read through a schema.
#[derive(Clone, Debug, PartialEq)]
pub struct Body(Arc<Layers>);

#[derive(Debug, PartialEq)]
enum Layers {
    Single(Layer),
    Overridden { base: Body, over: Body },
}

#[derive(Debug, PartialEq)]
struct Layer {
    /// In JSON, every property, repeats included.
    attributes: Vec<Attribute>,
    blocks: Vec<Block>,
    missing_item_span: Span,
    json: Option<Shape>,
}

impl Body {
    /// A body with nothing in it. Whatever it lacks is reported at `span`.
    pub fn empty(span: Span) -> Body {
        Layer { attributes: Vec::new(), blocks: Vec::new(), missing_item_span: span, json: None }
            .into()
    }

    /// `base` as an override file changes it. `base` must still set the required arguments itself.
    pub fn overridden(base: Body, over: Body) -> Body {
        Body(Arc::new(Layers::Overridden { base, over }))
    }

    /// This body with the items of a block inside it, as Terraform's `_` block asks.
    pub fn joined(&self, inner: &Body, diagnostics: &mut Diagnostics) -> Body {
        let (Content { mut attributes, mut blocks, .. }, more) = (self.items(), inner.items());
        attributes.extend(more.attributes);
        blocks.extend(more.blocks);
        let json = self.base().json.as_ref().map(|shape| shape.report_misfits(diagnostics));
        if json.is_none() {
            json::drop_repeats(&mut attributes, "Duplicate argument", diagnostics);
        }
        Layer { attributes, blocks, missing_item_span: self.missing_item_span(), json }.into()
    }

    /// A body in the native syntax. Whatever it lacks is reported at `opener`.
    pub fn native(attributes: Vec<Attribute>, blocks: Vec<Block>, opener: Span) -> Body {
        Layer { attributes, blocks, missing_item_span: opener.at_start(), json: None }.into()
    }

    pub(crate) fn json(properties: Vec<Attribute>, shape: Shape, missing_item_span: Span) -> Body {
        Layer { attributes: properties, blocks: Vec::new(), missing_item_span, json: Some(shape) }
            .into()
    }

    fn base(&self) -> &Layer {
        match &*self.0 {
            Layers::Single(layer) => layer,
            Layers::Overridden { base, .. } => base.base(),
        }
    }

    /// Where to report something that the body lacks.
    pub fn missing_item_span(&self) -> Span {
        self.base().missing_item_span
    }

    /// Whether any of the body, overrides included, is written in JSON.
    pub fn is_json(&self) -> bool {
        match &*self.0 {
            Layers::Single(layer) => layer.json.is_some(),
            Layers::Overridden { base, over } => base.is_json() || over.is_json(),
        }
    }

    /// What the schema names. Anything else is an error, except in an overridden body: Terraform
    /// ignores it there, so configurations that work may hold some.
    pub fn content(&self, schema: &BodySchema<'_>) -> (Content, Diagnostics) {
        let (content, rest, mut diagnostics) = self.partial_content(schema);
        if let Layers::Single(rest) = &*rest.0 {
            rest.refuse_all(schema, &content, &mut diagnostics);
        }
        (content, diagnostics)
    }

    /// What the schema names, and a body of the rest.
    pub fn partial_content(&self, schema: &BodySchema<'_>) -> (Content, Body, Diagnostics) {
        let mut diagnostics = Diagnostics::new();
        let (content, rest) = self.split(schema, true, &mut diagnostics);
        (content, rest, diagnostics)
    }

    fn split(
        &self,
        schema: &BodySchema<'_>,
        is_base: bool,
        diagnostics: &mut Diagnostics,
    ) -> (Content, Body) {
        match &*self.0 {
            Layers::Single(layer) => {
                let (content, rest) = layer.split(schema, diagnostics);
                if is_base {
                    let missing =
                        schema.required_names().filter(|name| content.attribute(name).is_none());
                    diagnostics.extend(
                        missing.map(|name| missing_argument(name, layer.missing_item_span)),
                    );
                }
                (content, rest.into())
            }
            Layers::Overridden { base, over } => {
                let (content, base) = base.split(schema, is_base, diagnostics);
                let (changes, over) = over.split(schema, false, diagnostics);
                (content.overridden_by(changes), Body::overridden(base, over))
            }
        }
    }

    /// The arguments of a body that may have any, and no blocks.
    pub fn just_attributes(&self) -> (Vec<Attribute>, Diagnostics) {
        let mut diagnostics = Diagnostics::new();
        let content = self
            .merge(&mut |layer| Content::new(layer.just_attributes(&mut diagnostics), Vec::new()));
        (content.attributes, diagnostics)
    }

    /// Everything in the body, with no schema and no checks. Each JSON property is an argument.
    pub fn items(&self) -> Content {
        self.merge(&mut |layer| Content::new(layer.attributes.clone(), layer.blocks.clone()))
    }

    fn merge(&self, read: &mut dyn FnMut(&Layer) -> Content) -> Content {
        match &*self.0 {
            Layers::Single(layer) => read(layer),
            Layers::Overridden { base, over } => base.merge(read).overridden_by(over.merge(read)),
        }
    }
}

impl From<Layer> for Body {
    fn from(layer: Layer) -> Body {
        Body(Arc::new(Layers::Single(layer)))
    }
}

impl Layer {
    fn split(&self, schema: &BodySchema<'_>, diagnostics: &mut Diagnostics) -> (Content, Layer) {
        let mut content = Content::default();
        let mut rest = Layer {
            attributes: Vec::new(),
            blocks: Vec::new(),
            missing_item_span: self.missing_item_span,
            json: self.json.as_ref().map(|shape| shape.report_misfits(diagnostics)),
        };
        for attribute in &self.attributes {
            if schema.has_attribute(&attribute.name) {
                content.attributes.push(attribute.clone());
            } else if self.json.is_some()
                && let Some(labels) = schema.labels_of(&attribute.name)
            {
                content.blocks.extend(json::blocks(attribute, labels, diagnostics));
            } else {
                rest.attributes.push(attribute.clone());
            }
        }
        if self.json.is_some() {
            json::drop_repeats(&mut content.attributes, "Duplicate argument", diagnostics);
        }
        for block in &self.blocks {
            match schema.labels_of(&block.kind).map(|names| check_labels(block, names)) {
                Some(Ok(())) => content.blocks.push(block.clone()),
                Some(Err(error)) => diagnostics.push(error),
                None => rest.blocks.push(block.clone()),
            }
        }
        (content, rest)
    }

    fn refuse_all(&self, schema: &BodySchema<'_>, taken: &Content, diagnostics: &mut Diagnostics) {
        let is_set = |name: &str| taken.attribute(name).is_some();
        diagnostics.extend(self.attributes.iter().map(|attribute| match self.json {
            Some(_) => schema.unsupported_property(attribute, is_set),
            None => schema.unsupported_argument(attribute, is_set),
        }));
        diagnostics.extend(self.blocks.iter().map(|block| schema.unsupported_block(block)));
    }

    fn just_attributes(&self, diagnostics: &mut Diagnostics) -> Vec<Attribute> {
        if let Some(block) = self.blocks.first() {
            let summary = format!("Unexpected {:?} block", block.kind);
            let detail =
                "Only arguments may be here. For an object, put an equals sign before the {.";
            diagnostics.push(Diagnostic::error(summary, detail).at(block.kind_span));
        }
        let mut attributes = self.attributes.clone();
        if let Some(shape) = &self.json {
            if let Err(error) = shape.require_object() {
                diagnostics.push(error);
                return Vec::new();
            }
            json::drop_repeats(&mut attributes, "Duplicate attribute definition", diagnostics);
        }
        attributes
    }
}
