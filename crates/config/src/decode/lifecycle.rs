//! The `lifecycle` block of a resource.

use terrane_address::{Mode, Reference, Resource, Subject};
use terrane_hcl::{Block, Diagnostic, Expr, ExprKind};

use super::check::refers_to;
use super::reader::{Reader, schema};
use crate::{Lifecycle, Stage};

impl Reader<'_> {
    pub(super) fn lifecycle(
        &mut self,
        block: &Block,
        address: &Resource,
        lifecycle: &mut Lifecycle,
    ) {
        let arguments =
            ["create_before_destroy", "prevent_destroy", "ignore_changes", "replace_triggered_by"];
        let content = self.content(
            &block.body,
            &schema(&arguments, &["precondition", "postcondition", "action_trigger"]),
        );
        content.blocks_of("action_trigger").for_each(|block| self.refuse_actions(block));
        let itself = Subject::Resource(address.clone());
        for (kind, conditions) in [
            ("precondition", &mut lifecycle.preconditions),
            ("postcondition", &mut lifecycle.postconditions),
        ] {
            for condition in self.conditions(&content, kind) {
                for expr in [&condition.condition, &condition.message] {
                    if refers_to(expr, |reference| reference.subject == itself) {
                        let detail = format!(
                            "{address} cannot refer to itself by name. A postcondition can use self."
                        );
                        self.error(expr.span, format!("Invalid reference in {kind}"), detail);
                    }
                }
                conditions.push(condition);
            }
        }
        if address.mode != Mode::Managed {
            for argument in &content.attributes {
                let summary = format!("Invalid {} lifecycle argument", address.mode.noun());
                self.error(
                    argument.name_span,
                    summary,
                    format!("Only a resource block can set {}.", argument.name),
                );
            }
            return;
        }
        self.flag(&content, "create_before_destroy", &mut lifecycle.create_before_destroy);
        self.flag(&content, "prevent_destroy", &mut lifecycle.prevent_destroy);
        if let Some(ignored) = content.attribute("ignore_changes") {
            self.ignore_changes(&ignored.expr, lifecycle);
        }
        if let Some(triggers) = content.attribute("replace_triggered_by") {
            let items = self.list(&triggers.expr);
            let triggers: Vec<_> = items
                .iter()
                .map_while(|item| self.flawless(|reader| reader.trigger(item)))
                .collect();
            // Terraform checks an override's triggers, and then drops them.
            if !self.overriding {
                lifecycle.replace_triggered_by =
                    triggers.into_iter().filter(|item| self.can_trigger(item)).collect();
            }
        }
    }

    fn ignore_changes(&mut self, expr: &Expr, lifecycle: &mut Lifecycle) {
        if expr.as_keyword().as_deref() == Some("all") {
            return lifecycle.ignore_all_changes = true;
        }
        let (stars, others): (Vec<_>, Vec<_>) =
            self.list(expr).iter().partition(|item| match &item.kind {
                ExprKind::String(text) => &**text == "*",
                ExprKind::JsonString(string) => &*string.text == "*",
                _ => false,
            });
        let ignored: Vec<_> = others.into_iter().filter_map(|item| self.reference(item)).collect();
        if !stars.is_empty() {
            self.error(
                expr.span,
                "Invalid ignore_changes wildcard",
                "For every attribute, write ignore_changes = all.",
            );
        }
        if let Some(star) = stars.first().filter(|_| !ignored.is_empty()) {
            self.error(
                star.span,
                "Invalid ignore_changes ruleset",
                "Ignore either all attributes or a list of them.",
            );
        }
        if !ignored.is_empty() {
            lifecycle.ignore_changes = ignored;
        }
    }

    fn trigger(&mut self, item: &Expr) -> Option<Expr> {
        let expr = self.take(item.as_native())?;
        let (mut resources, mut strays) = (0, Vec::new());
        expr.visit_traversals(&mut |traversal| match Reference::parse(traversal)
            .map(|reference| reference.subject)
        {
            Ok(Subject::Resource(_)) => resources += 1,
            Ok(subject) if is_instance_key(&subject) => {}
            Ok(_) => strays.push(invalid_trigger(
                &expr,
                "It may refer only to a resource, count.index and each.key.",
            )),
            Err(error) => strays.push(error),
        });
        if strays.is_empty() && resources != 1 {
            strays.push(invalid_trigger(&expr, "Each item must refer to exactly one resource."));
        }
        self.diagnostics.extend(strays);
        Some(expr)
    }

    /// Terraform looks at the form of a trigger only when it plans.
    fn can_trigger(&mut self, expr: &Expr) -> bool {
        let mut rest = expr;
        let sound = loop {
            match &rest.kind {
                ExprKind::Attr { base, .. } => rest = base,
                ExprKind::Index { base, key, .. } if is_simple_key(key) => rest = base,
                ExprKind::Traversal(traversal) => {
                    let subject = Reference::parse(traversal).map(|reference| reference.subject);
                    break matches!(
                        subject,
                        Ok(Subject::Resource(Resource { mode: Mode::Managed, .. }))
                    );
                }
                _ => break false,
            }
        };
        if !sound {
            let detail = "Write a managed resource, then any attributes and keys. A key is a literal, count.index or each.key.";
            self.later.push((Stage::Plan, invalid_trigger(expr, detail)));
        }
        sound
    }
}

fn invalid_trigger(expr: &Expr, detail: &str) -> Diagnostic {
    Diagnostic::error("Invalid replace_triggered_by expression", detail).at(expr.span)
}

/// `count.index` or `each.key`.
pub(super) fn is_instance_key(subject: &Subject) -> bool {
    match subject {
        Subject::Count(name) => &**name == "index",
        Subject::Each(name) => &**name == "key",
        _ => false,
    }
}

fn is_simple_key(key: &Expr) -> bool {
    match &key.kind {
        ExprKind::Number(_) | ExprKind::String(_) => true,
        ExprKind::Traversal(traversal) => {
            Reference::parse(traversal).is_ok_and(|key| is_instance_key(&key.subject))
        }
        _ => false,
    }
}
