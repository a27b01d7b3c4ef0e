//! `mock_provider` blocks, mock files and overrides.

use std::path::Path;

use terrane_address::{Mode, Target};
use terrane_config::Files;
use terrane_config::syntax::{Reader, schema};
use terrane_hcl::{Block, Body, BodySchema, Content, Diagnostic, Diagnostics, Span};

use super::{choice, refuse_duplicates};
use crate::model::{Mock, Override, Values};
use crate::suite::files_in;

/// Each kind of block, the argument that holds its values, and the kind of resource it targets.
const OVERRIDES: [(&str, &str, Option<Mode>); 3] = [
    ("override_resource", "values", Some(Mode::Managed)),
    ("override_data", "values", Some(Mode::Data)),
    ("override_module", "outputs", None),
];

const DEFAULTS: [(&str, Mode); 2] = [("mock_resource", Mode::Managed), ("mock_data", Mode::Data)];

pub fn with_overrides(schema: BodySchema<'_>) -> BodySchema<'_> {
    OVERRIDES.iter().fold(schema, |schema, (kind, ..)| schema.block(kind, &[]))
}

fn with_mock_data(schema: BodySchema<'_>) -> BodySchema<'_> {
    let schema = schema.block("override_resource", &[]).block("override_data", &[]);
    DEFAULTS.iter().fold(schema, |schema, (kind, _)| schema.block(kind, &["type"]))
}

pub fn provider(reader: &mut Reader<'_>, files: &mut Files, body: &Body) -> Mock {
    let content =
        reader.content(body, &with_mock_data(schema(&["source", "override_during"], &[])));
    let mut source = None;
    reader.text(&content, "source", &mut source);
    let mut mock = Mock::default();
    if let (Some(dir), Some(argument)) = (source, content.attribute("source")) {
        let shared = shared_mock(files, Path::new(&dir), argument.span);
        mock = reader.take(shared).unwrap_or_default();
    }
    // What the block says wins over its folder, and of two overrides the later wins.
    let own = mock_data(reader, &content);
    mock.defaults.extend(own.defaults);
    mock.overrides.extend(own.overrides);
    Mock { during_plan: during_plan(reader, &content).unwrap_or(false), ..mock }
}

/// The mock files of a folder, as one.
fn shared_mock(files: &mut Files, dir: &Path, source: Span) -> Result<Mock, Diagnostics> {
    let paths = files_in(files, dir, "tfmock").map_err(|error| {
        let detail = format!("Cannot read {}: {error}.", dir.display());
        Diagnostic::error("Failed to read mock data directory", detail).at(source)
    })?;
    let bodies: Vec<_> =
        paths.iter().map(|path| files.read_body(path)).collect::<Result<_, _>>()?;
    let mut reader = Reader::new(&files.sources);
    let mut all = Content::default();
    for (_, body) in bodies {
        all.blocks.extend(reader.content(&body, &with_mock_data(BodySchema::new())).blocks);
    }
    let mock = mock_data(&mut reader, &all);
    if reader.diagnostics.has_errors() { Err(reader.diagnostics) } else { Ok(mock) }
}

fn mock_data(reader: &mut Reader<'_>, content: &Content) -> Mock {
    let mut mock = Mock { overrides: overrides(reader, content), ..Mock::default() };
    for (kind, mode) in DEFAULTS {
        for block in content.blocks_of(kind) {
            let inner = reader.content(&block.body, &schema(&["defaults", "override_during"], &[]));
            let values = values(reader, block, &inner, "defaults");
            if let Some(first) = mock.defaults.insert((mode, block.labels[0].text.clone()), values)
            {
                reader.duplicate(&format!("{kind} block"), first.header, block.header);
            }
        }
    }
    mock
}

pub fn overrides(reader: &mut Reader<'_>, content: &Content) -> Vec<Override> {
    let mut found = Vec::new();
    for (kind, argument, mode) in OVERRIDES {
        found.extend(content.blocks_of(kind).filter_map(|it| one(reader, it, argument, mode)));
    }
    let places = found.iter().map(|it| (&it.target, it.values.header));
    refuse_duplicates(reader, "override of this target", places);
    found
}

fn one(
    reader: &mut Reader<'_>,
    block: &Block,
    argument: &str,
    mode: Option<Mode>,
) -> Option<Override> {
    let schema = schema(&[argument, "override_during"], &[]).required("target");
    let content = reader.content(&block.body, &schema);
    let values = values(reader, block, &content, argument);
    let traversal = reader.traversal(&content.attribute("target")?.expr)?;
    let target = reader.take(Target::from_traversal(&traversal))?;
    if target.resource.as_ref().map(|(resource, _)| resource.mode) != mode {
        let wanted = mode.map_or("module", Mode::noun);
        let detail = format!("{} takes a {wanted}, which {target} is not.", block.kind);
        reader.error(traversal.span, "Invalid override target", detail);
    }
    Some(Override { target, target_span: traversal.span, values })
}

fn values(reader: &mut Reader<'_>, block: &Block, content: &Content, argument: &str) -> Values {
    Values {
        expr: content.attribute(argument).map(|values| values.expr.clone()),
        during_plan: during_plan(reader, content),
        header: block.header,
    }
}

fn during_plan(reader: &mut Reader<'_>, content: &Content) -> Option<bool> {
    choice(reader, content, "override_during", ["apply", "plan"])
}
