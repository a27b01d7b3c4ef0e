//! Looks through a configuration's syntax without any schema.

use std::sync::Arc;

use terrane_config::Config;
use terrane_hcl::{Block, Body, Expr};

/// The type and the body of a nested block, or of those that a `dynamic` block makes.
pub fn nested(block: &Block) -> Option<(Arc<str>, Body)> {
    if &*block.kind != "dynamic" {
        return Some((block.kind.clone(), block.body.clone()));
    }
    let content = block.body.items().blocks_of("content").next()?.body.clone();
    Some((block.labels.first()?.text.clone(), content))
}

/// Visits every expression in every file, and those inside it.
pub fn each_expression(config: &Config, visit: &mut impl FnMut(&Expr)) {
    fn within(body: &Body, visit: &mut impl FnMut(&Expr)) {
        let content = body.items();
        content.attributes.iter().for_each(|it| it.expr.visit(&mut |expr| visit(expr)));
        content.blocks.iter().for_each(|block| within(&block.body, visit));
    }
    for file in &config.files {
        let is_json = config.sources.name(*file).ends_with(".json");
        let parse = if is_json { terrane_hcl::parse_json_file } else { terrane_hcl::parse_file };
        within(&parse(config.sources.text(*file), *file).0, visit);
    }
}
