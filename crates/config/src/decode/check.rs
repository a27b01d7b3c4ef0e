//! Conditions, and the `check` blocks that hold some.

use terrane_address::{Mode, Reference};
use terrane_hcl::{Block, BodySchema, Content, Expr, Span};

use super::reader::{Reader, schema};
use super::{Declaration, Decoder, ResourceDeclaration};
use crate::{Check, Condition};

pub(super) fn refers_to(expr: &Expr, wanted: impl Fn(Reference) -> bool) -> bool {
    let mut found = false;
    expr.visit_traversals(&mut |traversal| found |= Reference::parse(traversal).is_ok_and(&wanted));
    found
}

impl Reader<'_> {
    /// The sound blocks of one kind, such as `precondition`.
    pub fn conditions(&mut self, content: &Content, kind: &str) -> Vec<Condition> {
        content
            .blocks_of(kind)
            .filter_map(|block| self.flawless(|reader| reader.condition(block)))
            .collect()
    }

    fn condition(&mut self, block: &Block) -> Option<Condition> {
        if self.refuse_override(block) {
            return None;
        }
        let content = self.content(
            &block.body,
            &BodySchema::new().required("condition").required("error_message"),
        );
        let condition = content.attribute("condition")?.expr.clone();
        let mut constant = true;
        condition.visit_traversals(&mut |_| constant = false);
        if constant {
            let detail = "This condition refers to nothing, so its result never changes and it checks nothing.";
            self.error(condition.span, format!("Invalid {} expression", block.kind), detail);
        }
        Some(Condition {
            condition,
            message: content.attribute("error_message")?.expr.clone(),
            header: block.header,
        })
    }
}

impl Decoder<'_> {
    pub(super) fn check(&mut self, block: &Block) {
        let reader = &mut self.reader;
        if reader.refuse_override(block) {
            return;
        }
        let name = reader.label(block, 0, "check block name");
        let content =
            reader.content(&block.body, &schema(&[], &["assert"]).block("data", &["type", "name"]));
        let mut first = None;
        for nested in content.blocks_of("data") {
            let Some(data) = reader.flawless(|reader| {
                let mut data = ResourceDeclaration::blank(reader, Mode::Data, nested);
                data.block.check = Some(name.clone());
                reader.resource(nested, &mut data);
                Some(data)
            }) else {
                continue;
            };
            match first {
                Some(first) => reader.duplicate("data block in a check", first, nested.header),
                None => {
                    first = Some(nested.header);
                    let address = data.block.address.clone();
                    reader.declare(
                        &mut self.folder.resources,
                        address,
                        data,
                        super::resource::describe,
                    );
                }
            }
        }
        let asserts = reader.conditions(&content, "assert");
        if asserts.is_empty() {
            reader.error(
                block.header,
                "Zero assert blocks",
                "A check needs at least one valid assert block.",
            );
        }
        let check = Check { name: name.clone(), asserts, header: block.header };
        reader.declare(&mut self.folder.checks, name, check, |name| format!("check {name:?}"));
    }
}

impl Declaration for Check {
    fn header(&self) -> Span {
        self.header
    }
}
