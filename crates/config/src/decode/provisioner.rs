//! `provisioner` and `connection` blocks.

use terrane_address::Reference;
use terrane_hcl::{Block, Body, Content};

use super::lifecycle::is_instance_key;
use super::reader::{Reader, schema};
use crate::Provisioner;

impl Reader<'_> {
    pub(super) fn provisioners(&mut self, content: &Content) -> Vec<Provisioner> {
        content.blocks_of("provisioner").filter_map(|block| self.provisioner(block)).collect()
    }

    fn provisioner(&mut self, block: &Block) -> Option<Provisioner> {
        let kind = block.labels[0].text.clone();
        if matches!(&*kind, "chef" | "habitat" | "puppet" | "salt-masterless") {
            let summary = format!("The {kind:?} provisioner has been removed");
            self.error(
                block.labels[0].span,
                summary,
                "Run the tool with local-exec or remote-exec.",
            );
            return None;
        }
        let (content, body) =
            self.split(block, schema(&["when", "on_failure"], &["connection", "lifecycle"]));
        self.refuse_reserved(block, &content, &["lifecycle"]);
        let on_destroy = self.chooses(&content, "when", "create", "destroy");
        let continue_on_failure = self.chooses(&content, "on_failure", "fail", "continue");
        let connection =
            self.single(&content, "connection").map(|connection| connection.body.clone());
        if on_destroy {
            connection.iter().chain([&body]).for_each(|body| self.limit_to_self(body));
        }
        Some(Provisioner {
            kind,
            body,
            connection,
            on_destroy,
            continue_on_failure,
            header: block.header,
        })
    }

    /// Whether an argument is the keyword `other`, and not the `usual` one.
    fn chooses(&mut self, content: &Content, name: &str, usual: &str, other: &str) -> bool {
        let Some(expr) =
            content.attribute(name).and_then(|choice| self.unquote(&choice.expr, "keywords"))
        else {
            return false;
        };
        let keyword = expr.as_keyword().unwrap_or_default();
        if ![usual, other].contains(&&*keyword) {
            self.error(
                expr.span,
                format!("Invalid {name:?} keyword"),
                format!("{name} is {usual} or {other}."),
            );
        }
        *keyword == *other
    }

    /// What runs at a deletion must not need other objects, which may be gone by then.
    pub(super) fn limit_to_self(&mut self, body: &Body) {
        for attribute in body.items().attributes {
            let mut sound = true;
            attribute.expr.visit_traversals(&mut |traversal| {
                sound &= matches!(&*traversal.root, "self" | "path" | "terraform")
                    || Reference::parse(traversal)
                        .is_ok_and(|key| is_instance_key(&key.subject) && key.rest.is_empty());
            });
            if !sound {
                let detail = "A provisioner that runs on destroy, and its connection, may refer only to self, \
                              count.index, each.key, path and terraform. Keep other values in the resource's own \
                              attributes, and read them through self.";
                self.error(
                    attribute.expr.span,
                    "Invalid reference from destroy provisioner",
                    detail,
                );
            }
        }
    }
}
