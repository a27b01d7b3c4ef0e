//! What a body may hold, and the errors for what it may not.

use std::collections::BTreeMap;

use crate::{Attribute, Block, Diagnostic, Span, did_you_mean};

/// The arguments and block types to take from a body.
#[derive(Clone, Debug, Default)]
pub struct BodySchema<'a> {
    /// Whether each is required.
    attributes: BTreeMap<&'a str, bool>,
    /// The names of each type's labels.
    blocks: BTreeMap<&'a str, &'a [&'a str]>,
}

impl<'a> BodySchema<'a> {
    pub fn new() -> Self {
        Self::default()
    }

    #[must_use]
    pub fn attribute(mut self, name: &'a str) -> Self {
        self.attributes.insert(name, false);
        self
    }

    #[must_use]
    pub fn required(mut self, name: &'a str) -> Self {
        self.attributes.insert(name, true);
        self
    }

    #[must_use]
    pub fn block(mut self, kind: &'a str, labels: &'a [&'a str]) -> Self {
        self.blocks.insert(kind, labels);
        self
    }

    pub(crate) fn has_attribute(&self, name: &str) -> bool {
        self.attributes.contains_key(name)
    }

    pub(crate) fn labels_of(&self, kind: &str) -> Option<&'a [&'a str]> {
        self.blocks.get(kind).copied()
    }

    pub(crate) fn required_names(&self) -> impl Iterator<Item = &'a str> {
        self.attributes.iter().filter(|&(_, &required)| required).map(|(&name, _)| name)
    }

    /// `is_set` says which arguments the body has, since a typing mistake is not one of those.
    pub(crate) fn unsupported_argument(
        &self,
        attribute: &Attribute,
        is_set: impl Fn(&str) -> bool,
    ) -> Diagnostic {
        let name = &*attribute.name;
        let hint = if self.blocks.contains_key(name) {
            format!(
                " Did you mean to define a block of type {name:?}? A block takes no equals sign."
            )
        } else {
            did_you_mean(name, self.attributes.keys().filter(|name| !is_set(name)))
        };
        let detail = format!("An argument named {name:?} is not expected here.{hint}");
        Diagnostic::error("Unsupported argument", detail).at(attribute.name_span)
    }

    pub(crate) fn unsupported_block(&self, block: &Block) -> Diagnostic {
        let kind = &*block.kind;
        let hint = if self.has_attribute(kind) {
            format!(" Did you mean to define argument {kind:?}? An argument needs an equals sign.")
        } else {
            did_you_mean(kind, self.blocks.keys())
        };
        let detail = format!("Blocks of type {kind:?} are not expected here.{hint}");
        Diagnostic::error("Unsupported block type", detail).at(block.kind_span)
    }

    pub(crate) fn unsupported_property(
        &self,
        property: &Attribute,
        is_set: impl Fn(&str) -> bool,
    ) -> Diagnostic {
        let name = &*property.name;
        let unset = self.attributes.keys().filter(|name| !is_set(name));
        let hint = did_you_mean(name, unset.chain(self.blocks.keys()));
        let detail = format!("No argument or block type is named {name:?}.{hint}");
        Diagnostic::error("Extraneous JSON object property", detail).at(property.name_span)
    }
}

pub(crate) fn missing_argument(name: &str, span: Span) -> Diagnostic {
    let detail = format!("The argument {name:?} is required, but no definition was found.");
    Diagnostic::error("Missing required argument", detail).at(span)
}

pub(crate) fn check_labels(block: &Block, names: &[&str]) -> Result<(), Diagnostic> {
    let kind = &block.kind;
    let (summary, subject) = if let Some(extra) = block.labels.get(names.len()) {
        (format!("Extraneous label for {kind}"), extra.span)
    } else if let Some(missing) = names.get(block.labels.len()) {
        let brace = block.body.missing_item_span();
        (format!("Missing {missing} for {kind}"), Span { end: brace.start + 1, ..brace })
    } else {
        return Ok(());
    };
    let takes = match names {
        [] => "no labels".to_owned(),
        [name] => format!("one label: its {name}"),
        _ => format!("{} labels: {}", names.len(), names.join(", ")),
    };
    let error = Diagnostic::error(summary, format!("Each {kind} block takes {takes}."));
    Err(error.at(subject).within(block.header.to(subject)))
}
