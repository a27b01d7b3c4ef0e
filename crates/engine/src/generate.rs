//! Writes a `resource` block for each `import` block that has none.

use std::collections::HashSet;

use terrane_address::{Key, Name, Target};
use terrane_config::Import;
use terrane_hcl::{Diagnostic, Diagnostics, quote};
use terrane_provider::{Attribute, Block, Nesting, Problem};
use terrane_state::State;
use terrane_value::{Marks, PathStep, Value, json};

use crate::driver::Driver;
use crate::plan::Wanted;
use crate::run::{Outcome, Run, for_all};
use crate::{Engine, PlanOptions};

const HEADER: &str = "# __generated__ by Terrane
# Review these resources, and move them into your own files.
";

impl Engine<'_> {
    /// The text of a configuration file, or `None` when no block is missing. An id may depend on
    /// planned values, so this plans, but whatever else is wrong it leaves to the real plan.
    pub fn generate_configuration(&self, state: &State) -> Result<Option<String>, Diagnostics> {
        let mut seen = HashSet::new();
        let missing: Vec<&Import> = (self.config.root().imports.iter())
            .filter(|import| self.graph.find(self.config, &import.resource).is_none())
            .filter(|import| seen.insert(&import.resource))
            .collect();
        if missing.is_empty() {
            return Ok(None);
        }
        let options = PlanOptions { skip_refresh: true, ..PlanOptions::default() };
        let run = self.plan_for_values(state, &options);
        let mut text = String::from(HEADER);
        let outcome = for_all(missing, |import| {
            text += &resource_block(&run, import)?;
            Ok(())
        });
        match outcome {
            Ok(()) => Ok(Some(terrane_hcl::format(&text))),
            Err(errors) => Err(run.take_diagnostics().into_iter().chain(errors).collect()),
        }
    }
}

fn resource_block(run: &Run<'_>, import: &Import) -> Outcome<String> {
    let target = import.to.as_traversal().and_then(|to| Target::from_traversal(&to).ok());
    let address = (target.and_then(|target| target.instance()))
        .filter(|address| address.key == Key::None && import.for_each.is_none())
        .ok_or_else(|| {
            let detail =
                "No block can be generated for an import with a key or for_each. Write it.";
            Diagnostic::error("Configuration for import target does not exist", detail)
                .at(import.to.span)
        })?;
    let (resource, provider) = (&address.resource, &import.provider);
    let driver = Driver::bare(run, provider, resource).map_err(|error| error.at(import.to.span))?;
    let wanted = Wanted::of(&run.root_scope(), import, &driver.schema)?;
    let imported = run.import(&driver, &address.current(), &wanted)?;

    let origin =
        if wanted.id.is_empty() { String::new() } else { format!(" from {}", quote(&wanted.id)) };
    let (type_name, name) = (&resource.type_name, &resource.name);
    let mut out =
        format!("\n# __generated__ by Terrane{origin}\nresource \"{type_name}\" \"{name}\" {{\n");
    let required = &run.config.root().required_providers;
    let implied = resource.implied_provider();
    let is_named = |local: &&str| required.get(*local).is_some_and(|r| r.source == provider.source);
    let local = [implied].into_iter().chain(required.keys().map(|name| &**name)).find(is_named);
    match (local.unwrap_or(implied), &provider.alias) {
        (local, Some(alias)) => out += &format!("provider = {local}.{alias}\n"),
        (local, None) if local != implied => out += &format!("provider = {local}\n"),
        _ => {}
    }
    let object = imported.value.unmarked_deep();
    let problems =
        run.engine.provider(&provider.source)?.validate(resource.mode, type_name, &object);
    write_body(
        &mut out,
        &driver.schema.block,
        &without_refused_blanks(&imported.value, &problems),
        true,
    );
    Ok(out + "}\n")
}

/// The old SDK stores an unset argument as its type's zero, and then may refuse that: as being out
/// of range, or in conflict with another argument.
fn without_refused_blanks(object: &Value, problems: &[Problem]) -> Value {
    let is_refused = |name: &Name| {
        let path = [PathStep::Attr(name.clone())];
        let mut errors = problems.iter().filter(|problem| problem.is_error());
        errors.any(|error| error.path.as_ref().is_some_and(|at| at.steps() == path))
    };
    let is_blank = |value: &Value| match value.ty().is_collection() {
        true => value.is_empty(),
        false => *value == Value::from(0i64) || value.as_bool() == Some(false),
    };
    Value::object(object.entries().unwrap_or_default().iter().map(|(name, value)| {
        let unset = is_blank(value) && is_refused(name);
        (name.clone(), if unset { Value::null(value.ty().clone()) } else { value.clone() })
    }))
}

fn write_body(out: &mut String, schema: &Block, object: &Value, is_top: bool) {
    for attribute in schema.attributes() {
        let Some(value) = object.get(&attribute.name) else { continue };
        // The old SDK gives every resource an optional `id`, and refuses it in a configuration.
        let is_sdk_id = is_top && &*attribute.name == "id" && attribute.computed;
        if attribute.is_read_only() || attribute.deprecated || is_sdk_id {
            continue;
        }
        // It also stores an unset string as an empty one.
        let is_unset = value.is_null() || (attribute.optional && value.as_str() == Some(""));
        if !(is_unset && attribute.computed) {
            *out += &format!("{} = ", attribute.name);
            write_argument(out, attribute, value, is_unset);
            out.push('\n');
        }
    }
    for nested in schema.blocks().iter().filter(|nested| !nested.block.deprecated) {
        let Some(value) = object.get(&nested.name).filter(|value| !value.is_null()) else {
            continue;
        };
        for (label, member) in members(nested.nesting, value) {
            *out += &format!("{} {} {{\n", nested.name, label.map(quote).unwrap_or_default());
            write_body(out, &nested.block, member, false);
            *out += "}\n";
        }
    }
}

/// The objects in a nested value, with their keys if it is a map.
fn members(nesting: Nesting, value: &Value) -> Vec<(Option<&str>, &Value)> {
    match (nesting, value.entries()) {
        (Nesting::Single | Nesting::Group, _) => vec![(None, value)],
        (_, Some(entries)) => entries.iter().map(|(key, member)| (Some(&**key), member)).collect(),
        (_, None) => value.children().map(|member| (None, member)).collect(),
    }
}

fn write_argument(out: &mut String, attribute: &Attribute, value: &Value, is_unset: bool) {
    let marks = if attribute.nested.is_some() { value.marks() } else { value.deep_marks() };
    if attribute.sensitive || marks.contains(Marks::SENSITIVE) {
        return *out += "null # sensitive";
    }
    if is_unset {
        return *out += "null";
    }
    let Some(nested) = &attribute.nested else { return *out += &literal(value) };
    let (open, separator, close) = match nested.nesting {
        Nesting::Single | Nesting::Group => ("", "", ""),
        Nesting::List | Nesting::Set => ("[\n", ",\n", "]"),
        Nesting::Map => ("{\n", "\n", "}"),
    };
    *out += open;
    for (key, member) in members(nested.nesting, value) {
        out.extend(key.map(|key| quote(key) + " = "));
        *out += "{\n";
        write_body(out, &nested.block, member, false);
        out.extend(["}", separator]);
    }
    *out += close;
}

/// A string that `jsonencode` would give back exactly is written with it, to be readable.
fn literal(value: &Value) -> String {
    let document = value.as_str().filter(|text| text.starts_with(['{', '['])).and_then(|text| {
        let decoded = json::decode_implied(text).ok()?;
        (json::encode_plain(&decoded).ok()? == text).then_some(decoded)
    });
    match document {
        Some(document) => format!("jsonencode({})", expression(&document)),
        None => expression(value),
    }
}

fn expression(value: &Value) -> String {
    let encode = terrane_eval::terraform_provider_function("encode_expr");
    let text = encode.and_then(|encode| (encode.call)(std::slice::from_ref(value)).ok());
    text.as_ref().and_then(Value::as_str).unwrap_or("null").to_owned()
}
