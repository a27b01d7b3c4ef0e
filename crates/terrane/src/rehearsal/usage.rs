//! Schemas for a provider that never runs, worked out from how a configuration uses it: what it
//! writes are the arguments, and what it reads are the results.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use terrane_address::{Mode, ProviderSource};
use terrane_config::Config;
use terrane_hcl::{Body, Expr, ExprKind, StepKind};
use terrane_provider::{Attribute, Block, NestedBlock, Nesting, Schema};
use terrane_state::State;
use terrane_value::{Type, Value};

use crate::bodies;

/// Stands for any index or key that is not a name.
const ELEMENT: &str = "[]";

#[derive(Default)]
pub struct Usage {
    pub provider: Arc<Schema>,
    pub meta: Arc<Schema>,
    schemas: HashMap<(Mode, String), Arc<Schema>>,
    /// By type.
    read: HashMap<String, Tree>,
}

#[derive(Default)]
struct Tree {
    is_block: bool,
    parts: BTreeMap<String, Tree>,
}

impl Usage {
    /// Covers the types of `source` that `lacks` picks.
    pub fn of(
        config: &Config,
        state: &State,
        source: &ProviderSource,
        lacks: impl Fn(Mode, &str) -> bool,
    ) -> Self {
        let (mut provider, mut meta) = (Tree::default(), Tree::default());
        let mut written = HashMap::<(Mode, String), Tree>::new();
        for module in &config.modules {
            let blocks = module.providers.iter().filter(|it| it.address.source == *source);
            blocks.for_each(|block| provider.write(&block.body));
            let metas = module.provider_metas.iter().filter(|it| it.source == *source);
            metas.for_each(|block| meta.write(&block.body));
            for block in module.resources.values().filter(|it| it.provider.source == *source) {
                let (mode, name) = (block.address.mode, &*block.address.type_name);
                if lacks(mode, name) {
                    written.entry((mode, name.into())).or_default().write(&block.body);
                }
            }
        }
        for (address, _) in state.objects.iter().filter(|(_, it)| it.provider.source == *source) {
            let (mode, name) =
                (address.instance.resource.mode, &address.instance.resource.type_name);
            if lacks(mode, name) {
                written.entry((mode, name.to_string())).or_default();
            }
        }
        let mut read: HashMap<_, _> =
            written.keys().map(|(_, name)| (name.clone(), Tree::default())).collect();
        if !read.is_empty() {
            bodies::each_expression(config, &mut |expr| note_read(expr, &mut read));
        }
        let schema = |block| Arc::new(Schema { block, ..Schema::default() });
        let schemas = written.into_iter().map(|((mode, name), mut tree)| {
            for result in read[&name].parts.keys().map(String::as_str).chain(["id"]) {
                tree.parts.entry(result.into()).or_default();
            }
            ((mode, name), schema(tree.block(true)))
        });
        let schemas = schemas.collect();
        Self {
            provider: schema(provider.block(false)),
            meta: schema(meta.block(false)),
            schemas,
            read,
        }
    }

    pub fn schema(&self, mode: Mode, type_name: &str) -> Option<Arc<Schema>> {
        self.schemas.get(&(mode, type_name.into())).cloned()
    }

    pub fn is_empty(&self) -> bool {
        self.schemas.is_empty()
    }

    /// A result with `text` wherever the configuration looks into it, or null if it never does.
    pub fn invent(&self, type_name: &str, attribute: &str, text: &str) -> Value {
        match self.read.get(type_name).and_then(|tree| tree.parts.get(attribute)) {
            Some(tree) => tree.value(text),
            None if attribute == "id" => text.into(),
            None => Value::null(Type::Dynamic),
        }
    }
}

impl Tree {
    fn write(&mut self, body: &Body) {
        let content = body.items();
        for attribute in &content.attributes {
            self.parts.entry(attribute.name.to_string()).or_default();
        }
        for (kind, body) in content.blocks.iter().filter_map(bodies::nested) {
            let part = self.parts.entry(kind.to_string()).or_default();
            part.is_block = true;
            part.write(&body);
        }
    }

    fn block(&self, computed: bool) -> Block {
        let (blocks, attributes): (Vec<_>, Vec<_>) =
            self.parts.iter().partition(|(_, part)| part.is_block);
        let attribute =
            |name| Attribute { computed, ..Attribute::new(name, Type::Dynamic).optional() };
        let nested = |(name, part): (&String, &Tree)| NestedBlock {
            name: name.as_str().into(),
            nesting: Nesting::List,
            block: part.block(false),
            min_items: 0,
            max_items: 0,
        };
        Block::new(
            attributes.into_iter().map(|(name, _)| attribute(name)).collect(),
            blocks.into_iter().map(nested).collect(),
        )
    }

    fn value(&self, text: &str) -> Value {
        match self.parts.get(ELEMENT) {
            _ if self.parts.is_empty() => text.into(),
            Some(element) if self.parts.len() == 1 => Value::tuple([element.value(text)]),
            _ => Value::object(self.parts.iter().map(|(name, it)| (name.as_str(), it.value(text)))),
        }
    }
}

/// Notes the path of `TYPE.NAME[KEY].attribute...`, for the types that `read` has.
fn note_read(expr: &Expr, read: &mut HashMap<String, Tree>) {
    let steps = steps(expr);
    let skipped =
        usize::from(steps.first().is_some_and(|(it, _)| it == "data" || it == "ephemeral"));
    let [(type_name, _), _name, path @ ..] = &steps[skipped..] else { return };
    let Some(tree) = read.get_mut(type_name) else { return };
    let path = path.iter().skip_while(|(_, is_attribute)| !is_attribute);
    path.fold(tree, |tree, (step, _)| tree.parts.entry(step.clone()).or_default());
}

/// The names along a chain of attributes, indexes and splats, and whether each is an attribute.
fn steps(expr: &Expr) -> Vec<(String, bool)> {
    let step = |kind: &StepKind| match kind {
        StepKind::Attr(name) => (name.to_string(), true),
        StepKind::String(key) => (key.to_string(), false),
        StepKind::Number(_) => (ELEMENT.into(), false),
    };
    let then = |base, last| [steps(base), vec![last]].concat();
    match &expr.kind {
        ExprKind::Traversal(it) => [(it.root.to_string(), true)]
            .into_iter()
            .chain(it.steps.iter().map(|it| step(&it.kind)))
            .collect(),
        ExprKind::Attr { base, name, .. } => then(base, (name.to_string(), true)),
        ExprKind::Index { base, key, .. } => match &key.kind {
            ExprKind::String(key) => then(base, (key.to_string(), false)),
            _ => then(base, (ELEMENT.into(), false)),
        },
        ExprKind::Splat(splat) => {
            let each = splat.each.iter().map(|it| match it {
                terrane_hcl::SplatStep::Attr { name, .. } => (name.to_string(), true),
                _ => (ELEMENT.into(), false),
            });
            then(&splat.source, (ELEMENT.into(), false)).into_iter().chain(each).collect()
        }
        _ => Vec::new(),
    }
}
