//! `run` blocks.

use terrane_address::{Mode, Target};
use terrane_config::syntax::{Reader, schema};
use terrane_engine::PlanOptions;
use terrane_hcl::{Block, Content, Span, Traversal};
use terrane_plan::Goal;

use super::{choice, mock, variables};
use crate::model::{Run, RunModule};

pub fn decode(reader: &mut Reader<'_>, block: &Block) -> Run {
    let arguments = ["command", "providers", "expect_failures", "state_key", "parallel"];
    let schema = schema(&arguments, &["plan_options", "assert", "variables", "module"]);
    let content = &reader.content(&block.body, &mock::with_overrides(schema));
    // Runs take turns, which is one of the orders that `parallel` allows.
    reader.flag(content, "parallel", &mut false);
    let module = reader.single(content, "module").and_then(|block| module(reader, block));
    let mut state_key = module.as_ref().map(|module| module.source.clone());
    reader.text(content, "state_key", &mut state_key);
    let options = reader.single(content, "plan_options").map(|block| options(reader, block));
    let providers = content.attribute("providers").map(|map| reader.passed_providers(&map.expr));
    Run {
        name: reader.label(block, 0, "run block name"),
        applies: choice(reader, content, "command", ["plan", "apply"]).unwrap_or(true),
        options: options.unwrap_or_default(),
        variables: variables(reader, content),
        module,
        state_key: state_key.unwrap_or_default(),
        providers: providers.into_iter().flatten().collect(),
        overrides: mock::overrides(reader, content),
        assertions: reader.conditions(content, "assert"),
        expected_failures: traversals(reader, content, "expect_failures"),
        header: block.header,
    }
}

fn traversals(reader: &mut Reader<'_>, content: &Content, name: &str) -> Vec<Traversal> {
    let items = content.attribute(name).map(|list| reader.list(&list.expr)).unwrap_or_default();
    items.iter().filter_map(|item| reader.reference(item)).collect()
}

fn targets(reader: &mut Reader<'_>, content: &Content, name: &str) -> Vec<(Target, Span)> {
    let written = traversals(reader, content, name);
    let parse = |it: Traversal| Some((reader.take(Target::from_traversal(&it))?, it.span));
    written.into_iter().filter_map(parse).collect()
}

fn options(reader: &mut Reader<'_>, block: &Block) -> PlanOptions {
    let content =
        &reader.content(&block.body, &schema(&["mode", "refresh", "replace", "target"], &[]));
    let only_refreshes = choice(reader, content, "mode", ["normal", "refresh-only"]) == Some(true);
    let mut refresh = true;
    reader.flag(content, "refresh", &mut refresh);
    if let Some(argument) = content.attribute("refresh").filter(|_| only_refreshes && !refresh) {
        let detail = "With mode = refresh-only and refresh = false there is nothing to do.";
        reader.error(argument.span, "Incompatible plan options", detail);
    }
    let goal = if only_refreshes { Goal::RefreshOnly } else { Goal::Converge };
    let mut options = PlanOptions { goal, skip_refresh: !refresh, ..PlanOptions::default() };
    options.targets.extend(targets(reader, content, "target").into_iter().map(|(it, _)| it));
    for (target, span) in targets(reader, content, "replace") {
        match target.instance().filter(|instance| instance.resource.mode == Mode::Managed) {
            Some(instance) => options.replace.push(instance),
            None => {
                let detail = "Only an instance of a managed resource can be replaced.";
                reader.error(span, "Invalid replace address", detail);
            }
        }
    }
    options
}

fn module(reader: &mut Reader<'_>, block: &Block) -> Option<RunModule> {
    let content = reader.content(&block.body, &schema(&["version"], &[]).required("source"));
    let mut source = None;
    reader.text(&content, "source", &mut source);
    let version = content.attribute("version").and_then(|it| reader.constraints(&it.expr));
    Some(RunModule {
        source: source?,
        version: version.map(|(_, constraints)| constraints),
        source_span: content.attribute("source")?.expr.span,
        header: block.header,
        config: None,
    })
}
