//! Reduces diagnostics, plans and states to the facts that are compared.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;

use super::Result;
use super::json::{Json, Map};

const CHANGE_KEYS: [&str; 7] = [
    "actions",
    "before",
    "after",
    "after_unknown",
    "after_sensitive",
    "replace_paths",
    "importing",
];
const INSTANCE_KEYS: [&str; 4] =
    ["status", "attributes", "create_before_destroy", "schema_version"];

static DECORATION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*m|[│╷╵]").unwrap());
static HEADING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^ ?(Error|Warning): ").unwrap());
static LOCATION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^\s+on (\S+) line (\d+)").unwrap());
static PROVIDER_HOST: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(provider\[")[^/]+/(hashicorp/)"#).unwrap());

/// Drops the entries for which null, empty and absent all mean the same.
pub fn present(facts: impl IntoIterator<Item = (impl Into<String>, Json)>) -> Map {
    let says_something = |value: &Json| match value {
        Json::Null => false,
        Json::List(items) => !items.is_empty(),
        Json::Map(map) => !map.is_empty(),
        _ => true,
    };
    let facts = facts.into_iter().filter(|(_, value)| says_something(value));
    facts.map(|(key, value)| (key.into(), value)).collect()
}

/// The distinct `file:line` of the errors in human-readable output, in order.
pub fn printed_errors(text: &str) -> IndexSet<String> {
    let text = DECORATION.replace_all(text, "");
    let diagnostics = HEADING.captures_iter(&text).zip(HEADING.split(&text).skip(1));
    let errors = diagnostics.filter(|(heading, _)| &heading[1] == "Error");
    let places = errors.filter_map(|(_, body)| LOCATION.captures(body));
    places.map(|place| format!("{}:{}", &place[1], &place[2])).collect()
}

fn locations<'a>(diagnostics: impl IntoIterator<Item = &'a Json>, severity: &str) -> Result<Json> {
    let mut places = BTreeSet::new();
    for diagnostic in diagnostics {
        let range = diagnostic.get("range");
        if diagnostic.at("severity")?.text() == severity && *range != Json::Null {
            let line = range.at("start")?.at("line")?;
            places.insert(format!("{}:{line}", range.at("filename")?.text()));
        }
    }
    Ok(places.into_iter().collect())
}

/// From the output of `validate -json`.
pub fn validation(text: &str) -> Result<[(&'static str, Json); 2]> {
    let document = Json::parse(text)?;
    let diagnostics = document.at("diagnostics")?.items()?;
    Ok([
        ("errors", locations(diagnostics, "error")?),
        ("warnings", locations(diagnostics, "warning")?),
    ])
}

/// From the output of `test -json`.
pub fn test_report(text: &str) -> Result<[(&'static str, Json); 2]> {
    let (mut runs, mut diagnostics) = (Vec::new(), Vec::new());
    for line in text.lines() {
        let event = Json::parse(line)?;
        match event.at("type")?.text().as_str() {
            "diagnostic" => diagnostics.push(event.at("diagnostic")?.clone()),
            "test_run" => {
                let run = event.at("test_run")?;
                if let Ok(status) = run.at("status") {
                    runs.push([run.at("path")?, run.at("run")?, status].map(Json::text).join(" "));
                }
            }
            _ => {}
        }
    }
    Ok([("runs", runs.into_iter().collect()), ("errors", locations(&diagnostics, "error")?)])
}

/// From the output of `show -json`.
pub fn plan(text: &str) -> Result<Json> {
    let document = Json::parse(text)?;
    let outputs = document.get("output_changes").entries();
    let outputs: Map =
        outputs.map(|(name, output)| (name.clone(), change(output).into())).collect();
    let mut checks = Map::new();
    for check in document.get("checks").items()? {
        for instance in check.get("instances").items()? {
            let address = instance.at("address")?.at("to_display")?.text();
            checks.insert(address, instance.at("status")?.clone());
        }
    }
    Ok(Json::Map(present([
        ("resources", changes(document.get("resource_changes"))?),
        ("drift", changes(document.get("resource_drift"))?),
        ("outputs", outputs.into()),
        ("checks", checks.into()),
    ])))
}

fn change(change: &Json) -> Map {
    let facts = CHANGE_KEYS.map(|key| (key.to_owned(), change.get(key).clone()));
    facts.into_iter().filter(|(_, value)| *value != Json::Null).collect()
}

fn changes(entries: &Json) -> Result<Json> {
    let mut changes = Map::new();
    for entry in entries.items()? {
        let mut address = entry.at("address")?.text();
        if is_deposed(entry) {
            address += &format!(" deposed {}", entry.at("change")?.at("before")?.at("id")?.text());
        }
        let mut facts =
            present(["previous_address", "action_reason"].map(|key| (key, entry.get(key).clone())));
        facts.extend(change(entry.at("change")?));
        changes.insert(address, facts.into());
    }
    Ok(changes.into())
}

fn is_deposed(object: &Json) -> bool {
    matches!(object.get("deposed"), Json::String(key) if !key.is_empty())
}

/// The content of every state file under `root` that holds anything, by relative path.
pub fn states(root: &Path) -> Result<Json> {
    let mut found = Map::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap()) {
            let path = entry.path();
            let name = path.strip_prefix(root).unwrap().display().to_string();
            if entry.file_type().unwrap().is_dir() {
                folders.extend((entry.file_name() != ".terraform").then_some(path));
            } else if name.ends_with(".tfstate") {
                let unreadable = |problem| format!("cannot read {name}: {problem}");
                let text =
                    fs::read_to_string(path).map_err(|error| unreadable(error.to_string()))?;
                if !text.is_empty() {
                    found.insert(name.clone(), state(&text).map_err(unreadable)?);
                }
            }
        }
    }
    Ok(present(found).into())
}

fn state(text: &str) -> Result<Json> {
    let document = Json::parse(text)?;
    if document.at("version")?.to_string() != "4" {
        return Err("not state format 4".to_owned());
    }
    let mut instances = Map::new();
    for resource in document.get("resources").items()? {
        for instance in resource.at("instances")?.items()? {
            instances.insert(address(resource, instance)?, instance_facts(resource, instance)?);
        }
    }
    let mut checks = Map::new();
    for check in document.get("check_results").items()? {
        for object in check.get("objects").items()? {
            checks.insert(object.at("object_addr")?.text(), object.at("status")?.clone());
        }
    }
    Ok(Json::Map(present([
        ("instances", instances.into()),
        ("outputs", document.get("outputs").clone()),
        ("checks", checks.into()),
    ])))
}

fn address(resource: &Json, instance: &Json) -> Result<String> {
    let mut address = match resource.get("module") {
        Json::String(module) if !module.is_empty() => format!("{module}."),
        _ => String::new(),
    };
    if resource.at("mode")?.text() == "data" {
        address += "data.";
    }
    address += &[resource.at("type")?, resource.at("name")?].map(Json::text).join(".");
    if let Ok(key) = instance.at("index_key") {
        address += &format!("[{key}]");
    }
    if is_deposed(instance) {
        address += &format!(" deposed {}", instance.at("attributes")?.at("id")?.text());
    }
    Ok(address)
}

fn instance_facts(resource: &Json, instance: &Json) -> Result<Json> {
    let sorted = |key, show: fn(&Json) -> Result<String>| -> Result<Json> {
        let mut texts = instance.get(key).items()?.iter().map(show).collect::<Result<Vec<_>>>()?;
        texts.sort();
        Ok(texts.into_iter().collect())
    };
    let provider = PROVIDER_HOST.replace_all(&resource.at("provider")?.text(), "$1$2").into_owned();
    let derived = [
        ("provider", provider.into()),
        ("dependencies", sorted("dependencies", |address| Ok(address.text()))?),
        ("sensitive", sorted("sensitive_attributes", attribute_path)?),
    ];
    let copied = INSTANCE_KEYS.map(|key| (key, instance.get(key).clone()));
    Ok(present(copied.into_iter().chain(derived)).into())
}

fn attribute_path(steps: &Json) -> Result<String> {
    let shown = |step: &Json| {
        let value = step.at("value")?;
        Ok(match step.at("type")?.text().as_str() {
            "get_attr" => format!(".{}", value.text()),
            _ => format!("[{}]", value.at("value")?.text()),
        })
    };
    steps.items()?.iter().map(shown).collect()
}
