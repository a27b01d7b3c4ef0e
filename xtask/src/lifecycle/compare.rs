//! Compares plans, states and the objects of two clouds, apart from what each cloud makes up.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::exceptions::Exceptions;

const UNKNOWN: &str = "(known after apply)";

/// Times, long numbers, random ids and the addresses that a cloud gives out.
static MADE_UP: LazyLock<Regex> = LazyLock::new(|| {
    let time = r"\d{4}-\d\d-\d\dT\d\d:\d\d:[\d.]+(Z|[+-]\d\d:\d\d)";
    let id = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{10,}[0-9a-f]*|\b[0-9a-f]{8,}\b";
    let address = r"^(10|34|172|192)(\.\d+){3}$|\b(fd20|2600):[0-9a-f:]+";
    Regex::new(&format!("{time}|{id}|{address}")).expect("the pattern is valid")
});

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub struct Instance<'a> {
    pub address: String,
    pub type_name: &'a str,
    pub object: &'a Value,
}

pub fn instances(state: &Value) -> impl Iterator<Item = Instance<'_>> {
    items(&state["resources"]).iter().flat_map(|resource| {
        let (type_name, name) = (text(&resource["type"]), text(&resource["name"]));
        let mode = if resource["mode"] == "data" { "data." } else { "" };
        let module = resource["module"].as_str().map(|path| format!("{path}.")).unwrap_or_default();
        items(&resource["instances"]).iter().map(move |instance| {
            let key = instance.get("index_key").map(|key| format!("[{key}]")).unwrap_or_default();
            let address = format!("{module}{mode}{type_name}.{name}{key}");
            Instance { address, type_name, object: &instance["attributes"] }
        })
    })
}

/// A line for each value that a plan changes.
pub fn changes(plan: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for resource in items(&plan["resource_changes"]) {
        let (address, change) = (text(&resource["address"]), &resource["change"]);
        if change["actions"] != json!(["no-op"]) {
            let replace = change.get("replace_paths").map(Value::to_string).unwrap_or_default();
            lines.push(format!("{address} {} {replace}", change["actions"]));
            if !change["before"].is_null() {
                walk("", &change["before"], &planned(change), &mut |path, before, after| {
                    if after != UNKNOWN || replace.is_empty() {
                        lines.push(format!("  {path}: {} -> {}", brief(before), brief(after)));
                    }
                });
            }
        }
    }
    lines
}

fn planned(change: &Value) -> Value {
    fn mark(value: &mut Value, unknown: &Value) {
        match (value, unknown) {
            (value, Value::Bool(true)) => *value = UNKNOWN.into(),
            (Value::Object(object), Value::Object(marks)) => (marks.iter())
                .for_each(|(name, marks)| mark(object.entry(name).or_insert(Value::Null), marks)),
            (Value::Array(list), Value::Array(marks)) => {
                list.iter_mut().zip(marks).for_each(|(item, marks)| mark(item, marks));
            }
            _ => {}
        }
    }
    let mut after = change["after"].clone();
    mark(&mut after, &change["after_unknown"]);
    after
}

pub struct Comparison<'a> {
    exceptions: &'a Exceptions,
    /// A fault is reported once for its type and path.
    seen: BTreeSet<String>,
}

/// By address or name: the type or kind, and the objects.
type Objects = BTreeMap<String, (String, Vec<Value>)>;

impl<'a> Comparison<'a> {
    pub fn new(exceptions: &'a Exceptions) -> Self {
        Self { exceptions, seen: BTreeSet::new() }
    }

    /// `name` starts with `plan`, `state` or `cloud`.
    pub fn of(&mut self, name: &str, official: &Value, builtin: &Value) -> Vec<String> {
        let what = name.split('-').next().unwrap_or_default();
        let (official, builtin) = (self.objects(what, official), self.objects(what, builtin));
        let mut faults = Vec::new();
        for address in official.keys().chain(builtin.keys()).collect::<BTreeSet<_>>() {
            let (one, other) = (official.get(address), builtin.get(address));
            let Some((kind, _)) = one.or(other) else { continue };
            let all = |objects: Option<&(_, Vec<_>)>| json!(objects.map(|(_, objects)| objects));
            walk("", &all(one), &all(other), &mut |path, official, builtin| {
                let may_be_unknown = official.is_null() || name != "plan-1";
                if !(builtin == UNKNOWN && may_be_unknown)
                    && self.seen.insert(format!("{what} {kind} {path}"))
                {
                    let (official, builtin) = (brief(official), brief(builtin));
                    faults.push(format!(
                        "{name} {address} {path}: official {official}, built-in {builtin}"
                    ));
                }
            });
        }
        faults
    }

    fn objects(&self, what: &str, kept: &Value) -> Objects {
        let mut objects = Objects::new();
        let mut add = |address: &str, kind: &str, object: &Value| {
            if !self.exceptions.differs.contains_key(kind) {
                let (_, all) = objects.entry(address.into()).or_insert((kind.into(), Vec::new()));
                all.push(self.normalized(kind, object));
                all.sort_by_cached_key(Value::to_string);
            }
        };
        match what {
            "state" => instances(kept).for_each(|it| add(&it.address, it.type_name, it.object)),
            "plan" => items(&kept["resource_changes"]).iter().for_each(|resource| {
                let mut after = planned(&resource["change"]);
                let actions = items(&resource["change"]["actions"]).iter().map(text);
                after["actions"] = actions.collect::<Vec<_>>().join(" ").into();
                add(text(&resource["address"]), text(&resource["type"]), &after);
            }),
            _ => items(kept).iter().for_each(|object| {
                let name = MADE_UP.replace_all(text(&object["name"]), "#");
                add(&name, text(&object["kind"]), &object["body"]);
            }),
        }
        objects
    }

    /// Null stands for any blank, and for what is not compared. A block with nothing in it stays.
    fn normalized(&self, path: &str, value: &Value) -> Value {
        let lower = path.to_lowercase();
        match value {
            _ if self.exceptions.differs.contains_key(path) => Value::Null,
            Value::Bool(false) => Value::Null,
            Value::Number(number) if number.as_f64() == Some(0.0) => Value::Null,
            Value::Number(number) => self.normalized(path, &number.to_string().into()),
            Value::String(text) if text.is_empty() || text == "0" => Value::Null,
            Value::String(text) if text == UNKNOWN => value.clone(),
            Value::String(_) if lower.ends_with("etag") || lower.ends_with("fingerprint") => {
                "#".into()
            }
            Value::String(text) => MADE_UP.replace_all(text, "#").into(),
            Value::Array(list) if list.is_empty() => Value::Null,
            // The official provider plans a list as unknown when any of its elements is.
            Value::Array(list) if list.iter().any(|item| item == UNKNOWN) => UNKNOWN.into(),
            Value::Array(list) => {
                let mut list: Vec<_> = list.iter().map(|it| self.normalized(path, it)).collect();
                // Set elements are matched by what both providers know of them.
                list.sort_by_cached_key(|item| known(item).to_string());
                list.into()
            }
            Value::Object(object) => {
                let entries = object.iter().map(|(name, value)| {
                    (
                        MADE_UP.replace_all(name, "#"),
                        self.normalized(&format!("{path}.{name}"), value),
                    )
                });
                let object: serde_json::Map<_, _> =
                    entries.filter(|(_, v)| !v.is_null()).map(|(k, v)| (k.into(), v)).collect();
                if object.is_empty() { Value::Null } else { object.into() }
            }
            other => other.clone(),
        }
    }
}

fn known(value: &Value) -> Value {
    match value {
        Value::Object(object) => {
            object.iter().filter(|(_, v)| *v != UNKNOWN).map(|(k, v)| (k, known(v))).collect()
        }
        Value::Array(list) => list.iter().map(known).collect(),
        other => other.clone(),
    }
}

/// Calls `differ` at the deepest places where the values differ. Paths have no indexes.
fn walk(path: &str, one: &Value, other: &Value, differ: &mut dyn FnMut(&str, &Value, &Value)) {
    match (one, other) {
        _ if one == other => {}
        (Value::Object(a), Value::Object(b)) => {
            for name in a.keys().chain(b.keys()).collect::<BTreeSet<_>>() {
                let path = format!("{path}.{name}");
                walk(path.trim_start_matches('.'), &one[name], &other[name], differ);
            }
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).for_each(|(one, other)| walk(path, one, other, differ));
        }
        _ => differ(path, one, other),
    }
}

fn brief(value: &Value) -> String {
    value.to_string().chars().take(300).collect()
}
