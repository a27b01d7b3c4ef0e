//! A test file's top level.

mod mock;
mod run;

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use terrane_address::Name;
use terrane_config::Files;
use terrane_config::syntax::{LocalProvider, Reader, schema};
use terrane_hcl::{Attribute, Block, Body, Content, Diagnostics, Span};

use crate::model::{FileVariable, TestFile, TestProvider};

pub fn file(files: &mut Files, path: &str) -> Result<TestFile, Diagnostics> {
    let (id, body) = files.read_body(path)?;
    let sources = files.sources.clone();
    let reader = &mut Reader::new(&sources);
    let schema = ["run", "provider", "mock_provider", "variable"]
        .iter()
        .fold(mock::with_overrides(schema(&[], &["test", "variables"])), |schema, kind| {
            schema.block(kind, &["name"])
        });
    let content = reader.content(&body, &schema);
    if let Some(block) = reader.single(&content, "test") {
        let settings = reader.content(&block.body, &self::schema(&["parallel"], &[]));
        reader.flag(&settings, "parallel", &mut false);
    }
    let is_provider = |block: &&Block| matches!(&*block.kind, "provider" | "mock_provider");
    let providers = content.blocks.iter().filter(is_provider);
    let providers: Vec<_> = providers.map(|block| provider(reader, files, block)).collect();
    refuse_duplicates(reader, "provider block", providers.iter().map(|it| (&it.local, it.header)));
    let runs: Vec<_> = content.blocks_of("run").map(|block| run::decode(reader, block)).collect();
    refuse_duplicates(reader, "run block name", runs.iter().map(|run| (&run.name, run.header)));
    let file = TestFile {
        path: path.to_owned(),
        id,
        variables: file_variables(reader, &content),
        providers,
        overrides: mock::overrides(reader, &content),
        runs,
    };
    match reader.diagnostics.has_errors() {
        true => Err(std::mem::take(&mut reader.diagnostics)),
        false => Ok(file),
    }
}

fn refuse_duplicates<K: Hash + Eq>(
    reader: &mut Reader<'_>,
    what: &str,
    declared: impl Iterator<Item = (K, Span)>,
) {
    let mut seen = HashMap::new();
    for (key, span) in declared {
        match seen.entry(key) {
            Entry::Vacant(entry) => drop(entry.insert(span)),
            Entry::Occupied(first) => reader.duplicate(what, *first.get(), span),
        }
    }
}

/// The entries of the one `variables` block.
fn variables(reader: &mut Reader<'_>, content: &Content) -> BTreeMap<Name, Attribute> {
    let block = reader.single(content, "variables");
    let entries = block.map(|block| reader.attributes(&block.body)).unwrap_or_default();
    entries.into_iter().map(|entry| (entry.name.clone(), entry)).collect()
}

fn file_variables(reader: &mut Reader<'_>, content: &Content) -> BTreeMap<Name, FileVariable> {
    let set = variables(reader, content);
    let declared: Vec<_> =
        content.blocks_of("variable").map(|block| reader.variable_block(block)).collect();
    let places = set.values().map(|entry| (&entry.name, entry.span));
    let places = places.chain(declared.iter().map(|variable| (&variable.name, variable.header)));
    refuse_duplicates(reader, "variable", places);
    let declared =
        declared.into_iter().map(|it| (it.name.clone(), FileVariable::Declared(it.into())));
    set.into_iter().map(|(name, entry)| (name, FileVariable::Set(entry))).chain(declared).collect()
}

fn provider(reader: &mut Reader<'_>, files: &mut Files, block: &Block) -> TestProvider {
    let name = block.labels[0].text.clone();
    reader.require_provider_name(&name, block.header);
    let (content, rest) = reader.split(block, schema(&["alias"], &[]));
    let mut alias = None;
    reader.text(&content, "alias", &mut alias);
    let (body, mock) = match &*block.kind {
        "provider" => (rest, None),
        _ => (Body::empty(block.header), Some(mock::provider(reader, files, &rest))),
    };
    let local = LocalProvider { name, alias: alias.map(Name::from) };
    TestProvider { local, body, mock, header: block.header }
}

/// An argument that is one of two keywords: whether it is the second.
fn choice(
    reader: &mut Reader<'_>,
    content: &Content,
    name: &str,
    [first, second]: [&str; 2],
) -> Option<bool> {
    let expr = &content.attribute(name)?.expr;
    let keyword = expr.as_keyword().filter(|word| [first, second].contains(&&**word));
    if keyword.is_none() {
        let detail = format!("Write {first} or {second}, without quotes.");
        reader.error(expr.span, format!("Invalid {name:?} keyword"), detail);
    }
    Some(*keyword? == *second)
}
