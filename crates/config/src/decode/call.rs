//! `module` blocks.

use indexmap::IndexMap;
use terrane_hcl::{Block, Body, Expr, ExprKind, ObjectKey, Span, Traversal};

use super::reader::{Reader, schema};
use super::{Declaration, Decoder, LocalProvider, ProviderRef};
use crate::Repetition;

pub(super) const ARGUMENTS: [&str; 7] = [
    "source",
    "version",
    "count",
    "for_each",
    "depends_on",
    "providers",
    "ignore_nested_deprecations",
];
pub(super) const RESERVED_BLOCKS: [&str; 3] = ["lifecycle", "locals", "provider"];

pub(crate) struct CallBlock {
    pub source: Option<Expr>,
    pub version: Option<Expr>,
    pub repetition: Repetition,
    pub depends_on: Vec<Traversal>,
    /// By the name in the child.
    pub providers: IndexMap<LocalProvider, Passed>,
    pub ignore_nested_deprecations: bool,
    /// The arguments for the child's variables.
    pub body: Body,
    pub header: Span,
}

pub struct Passed {
    pub key_span: Span,
    pub from: ProviderRef,
}

impl Decoder<'_> {
    pub(super) fn call(&mut self, block: &Block) {
        let name = self.reader.label(block, 0, "module instance name");
        let blank = CallBlock {
            source: None,
            version: None,
            repetition: Repetition::Single,
            depends_on: Vec::new(),
            providers: IndexMap::new(),
            ignore_nested_deprecations: false,
            body: block.body.clone(),
            header: block.header,
        };
        let what = |name: &_| format!("module call {name:?}");
        self.reader.declare_or_override(
            &mut self.folder.calls,
            name,
            blank,
            what,
            |reader, call| reader.call(block, call),
        );
    }
}

impl Reader<'_> {
    fn call(&mut self, block: &Block, call: &mut CallBlock) {
        let schema = schema(&ARGUMENTS, &RESERVED_BLOCKS).block("provider", &["type"]);
        let (content, body) =
            self.split(block, if self.overriding { schema } else { schema.required("source") });
        self.set_body(&mut call.body, body);
        self.refuse_reserved(block, &content, &RESERVED_BLOCKS);
        for (name, expr) in [("source", &mut call.source), ("version", &mut call.version)] {
            *expr = content.attribute(name).map(|given| given.expr.clone()).or(expr.take());
        }
        self.repetition(&content, &mut call.repetition);
        self.depends_on(&content, &mut call.depends_on);
        self.flag(&content, "ignore_nested_deprecations", &mut call.ignore_nested_deprecations);
        let passed =
            content.attribute("providers").map(|providers| self.passed_providers(&providers.expr));
        if let Some(passed) = passed.filter(|passed| !passed.is_empty()) {
            call.providers = passed;
        }
    }

    pub fn passed_providers(&mut self, expr: &Expr) -> IndexMap<LocalProvider, Passed> {
        let mut passed = IndexMap::new();
        let Some(items) = expr.as_map() else {
            self.error(
                expr.span,
                "Invalid expression",
                "providers is a map written out, such as { google = google.west }.",
            );
            return passed;
        };
        for item in items {
            let key = match &item.key {
                ObjectKey::Name { name, span } => {
                    Expr::new(ExprKind::Traversal(Traversal::bare(name.clone(), *span)), *span)
                }
                ObjectKey::Expr(key) => key.clone(),
            };
            if let (Some(to), Some(from)) =
                (self.provider_ref(&key), self.provider_ref(&item.value))
            {
                self.declare(&mut passed, to.local, Passed { key_span: to.span, from }, |to| {
                    format!("providers key {to}")
                });
            }
        }
        passed
    }
}

impl Declaration for CallBlock {
    fn header(&self) -> Span {
        self.header
    }
}

impl Declaration for Passed {
    fn header(&self) -> Span {
        self.key_span
    }
}
