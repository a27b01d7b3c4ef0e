//! `moved`, `removed` and `import` blocks.

use terrane_address::{ConfigResource, Key, Mode, Subject, Target};
use terrane_hcl::{Block, Content, Diagnostic, Expr, ExprKind, Span, Step, StepKind, Traversal};

use super::check::refers_to;
use super::reader::{Reader, schema};
use super::{Decoder, ProviderRef};
use crate::{Moved, Removed, Stage};

/// In a `moved` block, a resource of one of these types needs the `resource.` prefix.
const RESERVED_TYPES: [&str; 11] = [
    "var",
    "local",
    "count",
    "each",
    "path",
    "self",
    "terraform",
    "template",
    "lazy",
    "arg",
    "list",
];

pub(crate) struct ImportBlock {
    pub to: Expr,
    pub resource: ConfigResource,
    pub id: Option<Expr>,
    pub identity: Option<Expr>,
    pub for_each: Option<Expr>,
    pub provider: Option<ProviderRef>,
    pub header: Span,
}

impl Decoder<'_> {
    pub(super) fn moved(&mut self, block: &Block) {
        let reader = &mut self.reader;
        if reader.refuse_override(block) {
            return;
        }
        let content =
            reader.content(&block.body, &schema(&[], &[]).required("from").required("to"));
        let [Some(from), Some(to)] = ["from", "to"].map(|end| reader.end_of_move(&content, end))
        else {
            return;
        };
        if from.resource.is_some() != to.resource.is_some() {
            let detail = "from and to must both be resources, or both be modules.";
            return reader.error(block.header, "Invalid \"moved\" addresses", detail);
        }
        self.folder.moved.push(Moved { from, to, header: block.header });
    }

    pub(super) fn removed(&mut self, block: &Block) {
        let reader = &mut self.reader;
        let schema = schema(&[], &["lifecycle", "connection"])
            .required("from")
            .block("provisioner", &["type"]);
        let content = reader.content(&block.body, &schema);
        let from = content.attribute("from").and_then(|from| reader.removed_target(&from.expr));
        let mut destroy = true;
        for lifecycle in content.blocks_of("lifecycle") {
            let content =
                reader.content(&lifecycle.body, &super::reader::schema(&["destroy"], &[]));
            reader.flag(&content, "destroy", &mut destroy);
        }
        let (mut provisioners, mut connection) = (Vec::new(), None);
        if from.as_ref().is_some_and(|from| from.resource.is_none()) {
            for nested in content.blocks.iter().filter(|nested| &*nested.kind != "lifecycle") {
                let detail = "It can serve only the removal of a resource, not that of a module.";
                reader.error(nested.header, format!("Invalid {} block", nested.kind), detail);
            }
        } else {
            connection =
                reader.single(&content, "connection").map(|connection| connection.body.clone());
            provisioners = reader.provisioners(&content);
            for provisioner in provisioners.iter().filter(|provisioner| !provisioner.on_destroy) {
                reader.error(
                    provisioner.header,
                    "Invalid provisioner block",
                    "In a removed block it needs when = destroy.",
                );
            }
        }
        if reader.overriding {
            reader.ignore_override(block);
        } else if let Some(from) = from {
            self.folder.removed.push(Removed {
                from,
                destroy,
                provisioners,
                connection,
                header: block.header,
            });
        }
    }

    pub(super) fn import(&mut self, block: &Block) {
        let reader = &mut self.reader;
        if reader.refuse_override(block) {
            return;
        }
        let content = reader.content(
            &block.body,
            &schema(&["id", "identity", "for_each", "provider"], &[]).required("to"),
        );
        let [id, identity, for_each] = ["id", "identity", "for_each"]
            .map(|name| content.attribute(name).map(|given| given.expr.clone()));
        if id.is_some() == identity.is_some() {
            reader.error(
                block.header,
                "Invalid import block",
                "It needs exactly one of id and identity.",
            );
        }
        let provider =
            content.attribute("provider").and_then(|provider| reader.provider_ref(&provider.expr));
        let Some(to) = content.attribute("to").and_then(|to| reader.take(to.expr.as_native()))
        else {
            return;
        };
        let Some(resource) = reader.import_target(&to) else { return };
        if let Some(provider) = provider.as_ref().filter(|_| !resource.module.is_root()) {
            let detail = "The module call decides the provider of a resource in a module. Use its providers argument.";
            reader.error(provider.span, "Invalid import provider argument", detail);
        }
        let fixed = to.as_traversal().and_then(|traversal| Target::from_traversal(&traversal).ok());
        if let Some(target) = fixed.filter(|target| !self.seen.imported.insert(target.clone())) {
            let summary = format!("Duplicate import configuration for \"{target}\"");
            reader.error(to.span, summary, "Only one import block may name an instance.");
        }
        let itself = Subject::Resource(resource.resource.clone());
        for expr in [&id, &identity, &for_each].into_iter().flatten() {
            if resource.module.is_root() && refers_to(expr, |reference| reference.subject == itself)
            {
                let error = Diagnostic::error(
                    "Invalid import argument",
                    "It cannot refer to the resource being imported.",
                );
                self.folder.as_root.push((Stage::Validate, error.at(expr.span)));
            }
        }
        self.folder.imports.push(ImportBlock {
            to,
            resource,
            id,
            identity,
            for_each,
            provider,
            header: block.header,
        });
    }
}

impl Reader<'_> {
    fn end_of_move(&mut self, content: &Content, end: &str) -> Option<Target> {
        let traversal = self.traversal(&content.attribute(end)?.expr)?;
        let target = self.take(Target::from_traversal(&traversal))?;
        let names = 1 + traversal.steps.iter().filter_map(Step::attr).count();
        let prefixed = names > 2 * target.module.steps().len() + 2;
        if let Some((resource, _)) = &target.resource
            && !prefixed
            && RESERVED_TYPES.contains(&&*resource.type_name)
        {
            let detail = format!(
                "Only resources and modules move. For a resource of that type, write resource.{resource}."
            );
            self.error(traversal.span, "Invalid address", detail);
            return None;
        }
        Some(target)
    }

    fn removed_target(&mut self, expr: &Expr) -> Option<Target> {
        let traversal = self.traversal(expr)?;
        let target = self.take(Target::from_traversal(&traversal))?;
        let mut keys = target
            .module
            .steps()
            .iter()
            .map(|(_, key)| key)
            .chain(target.resource.iter().map(|(_, key)| key));
        let (summary, detail) = if keys.any(|key| *key != Key::None) {
            (
                "Instance keys not allowed",
                "A removed block covers every instance, so its address has no keys.",
            )
        } else if target
            .resource
            .as_ref()
            .is_some_and(|(resource, _)| resource.mode != Mode::Managed)
        {
            (
                "Invalid removed address",
                "Only managed resources and modules need a removed block. Just delete the declaration.",
            )
        } else {
            return Some(target);
        };
        self.error(expr.span, summary, detail);
        None
    }

    fn import_target(&mut self, to: &Expr) -> Option<ConfigResource> {
        let target =
            without_computed_keys(to).and_then(|traversal| Target::from_traversal(&traversal).ok());
        let instance = target
            .and_then(|target| target.instance())
            .filter(|it| it.resource.mode == Mode::Managed);
        if instance.is_none() {
            let detail = "to is the address of a managed resource instance, without quotes. Its keys may be expressions.";
            self.error(to.span, "Invalid import address", detail);
        }
        instance.map(|instance| instance.config_resource())
    }
}

/// The address with `[0]` in the place of each key that needs evaluating.
fn without_computed_keys(mut expr: &Expr) -> Option<Traversal> {
    let mut steps = Vec::new();
    loop {
        let (base, kind, span) = match &expr.kind {
            ExprKind::Attr { base, name, step_span } => {
                (base, StepKind::Attr(name.clone()), *step_span)
            }
            ExprKind::Index { base, step_span, .. } => {
                (base, StepKind::Number("0".into()), *step_span)
            }
            ExprKind::Traversal(traversal) => {
                let mut traversal = traversal.clone();
                traversal.steps.extend(steps.into_iter().rev());
                return Some(traversal);
            }
            _ => return None,
        };
        steps.push(Step { kind, span });
        expr = base;
    }
}
