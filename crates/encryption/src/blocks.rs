//! What the `encryption` block declares, with overrides merged in and nothing evaluated.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use terrane_config::syntax::schema;
use terrane_hcl::{Block, Body, BodySchema, Content, Diagnostic, Expr, Span};

use crate::{Result, checked};

/// The two labels of a `key_provider` or `method` block.
pub type Labels = (Arc<str>, Arc<str>);

#[derive(Default)]
pub struct Blocks {
    /// Each with the blocks that override it.
    pub key_providers: BTreeMap<Labels, Vec<Block>>,
    pub methods: BTreeMap<Labels, Vec<Block>>,
    pub state: Option<Target>,
    pub plan: Option<Target>,
    pub remote: BTreeMap<Option<String>, Target>,
}

/// How one kind of file is encrypted.
pub struct Target {
    pub header: Span,
    pub method: Option<Expr>,
    pub fallback: Option<Box<Target>>,
    /// One for each layer that says, since none can lift what another enforces.
    pub enforced: Vec<Expr>,
}

impl Blocks {
    pub fn merge(layers: &[Body]) -> Result<Self> {
        let top = schema(&[], &["state", "plan", "remote_state_data_sources"])
            .block("key_provider", &["type", "name"])
            .block("method", &["type", "name"]);
        let mut all = Self::default();
        for layer in layers {
            for block in content(layer, &top)?.blocks {
                let declared = match &*block.kind {
                    "key_provider" => &mut all.key_providers,
                    "method" => &mut all.methods,
                    "remote_state_data_sources" => {
                        all.merge_remote(&block)?;
                        continue;
                    }
                    kind => {
                        let target = if kind == "state" { &mut all.state } else { &mut all.plan };
                        *target = Some(Target::read(&block, target.take())?);
                        continue;
                    }
                };
                let labels = (block.labels[0].text.clone(), block.labels[1].text.clone());
                declared.entry(labels).or_default().push(block);
            }
        }
        Ok(all)
    }

    fn merge_remote(&mut self, block: &Block) -> Result {
        let schema = schema(&[], &["default"]).block("remote_state_data_source", &["name"]);
        for block in content(&block.body, &schema)?.blocks {
            let name = block.labels.first().map(|label| label.text.to_string());
            let target = Target::read(&block, self.remote.remove(&name))?;
            self.remote.insert(name, target);
        }
        Ok(())
    }
}

impl Target {
    fn read(block: &Block, base: Option<Self>) -> Result<Self> {
        let arguments: &[_] = match &*block.kind {
            "state" | "plan" => &["method", "enforced"],
            _ => &["method"],
        };
        let content = content(&block.body, &schema(arguments, &["fallback"]))?;
        let expr = |name| content.attribute(name).map(|argument| argument.expr.clone());
        let blank = Self { header: block.header, method: None, fallback: None, enforced: vec![] };
        let mut target = base.unwrap_or(blank);
        target.method = expr("method").or(target.method);
        target.enforced.extend(expr("enforced"));
        if let Some(fallback) = content.blocks.first() {
            target.fallback = Some(Self::read(fallback, None)?.into());
        }
        Ok(target)
    }
}

/// No block may stand twice with the same labels.
pub fn content(body: &Body, schema: &BodySchema) -> Result<Content> {
    let (content, mut errors) = body.content(schema);
    let mut seen = HashSet::new();
    for block in &content.blocks {
        let labels: Vec<_> = block.labels.iter().map(|label| &label.text).collect();
        if !seen.insert((&block.kind, labels)) {
            let summary = format!("Duplicate {} block", block.kind);
            errors.push(Diagnostic::error(summary, "There may be only one.").at(block.header));
        }
    }
    checked(errors).map(|()| content)
}
