//! Reduces plans and states to the facts that must agree.

use std::collections::{BTreeMap, HashMap};

use regex::{Captures, Regex};
use serde_json::{Value, json};

use crate::Result;

/// By what each is about, such as `planned ADDRESS actions`.
pub type Facts = BTreeMap<String, String>;

/// Gathers one tool's facts. A random id is replaced by where and when it first appeared, so it
/// shows whether an object was kept, and where its id went.
pub struct Observer {
    uuid: Regex,
    names: HashMap<String, String>,
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Observer {
    pub fn new() -> Result<Self> {
        let uuid = Regex::new("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")?;
        Ok(Self { uuid, names: HashMap::new() })
    }

    /// `plan` is from `show -json`, and `state` is the file after its apply.
    pub fn facts(&mut self, step: usize, plan: &Value, state: &Value) -> Facts {
        let mut subjects = Vec::new();
        for (list, label) in [("resource_changes", "planned"), ("resource_drift", "drifted")] {
            for entry in items(&plan[list]) {
                let (address, change) = (text(&entry["address"]), &entry["change"]);
                let subject = format!("{label} {address}{}", deposed(entry, &change["before"]));
                let why =
                    json!({"reason": entry["action_reason"], "from": entry["previous_address"]});
                subjects.extend([(subject.clone(), change.clone()), (subject, why)]);
            }
        }
        for (label, outputs) in
            [("planned", &plan["output_changes"]), ("stored", &state["outputs"])]
        {
            let subject = |name| format!("{label} output.{name}");
            subjects.extend(entries(outputs).map(|(name, it)| (subject(name), it.clone())));
        }
        for resource in items(&state["resources"]) {
            for object in items(&resource["instances"]) {
                let [module, ty, name] = ["module", "type", "name"].map(|key| text(&resource[key]));
                let key = object.get("index_key").map(|key| format!("[{key}]")).unwrap_or_default();
                let (address, attributes) =
                    (format!("{module}.{ty}.{name}{key}"), &object["attributes"]);
                let id = text(&attributes["id"]).to_owned();
                self.names
                    .entry(id)
                    .or_insert_with(|| format!("<{name}{key} of step {step} in {module}>"));
                let mut sensitive: Vec<_> = items(&object["sensitive_attributes"]).collect();
                sensitive.sort_by_key(|path| path.to_string());
                let stored = json!({
                    "attributes": attributes,
                    "status": object["status"],
                    "dependencies": object["dependencies"],
                    "create_before_destroy": object["create_before_destroy"],
                    "sensitive": sensitive,
                });
                subjects.push((format!("stored {address}{}", deposed(object, attributes)), stored));
            }
        }
        let mut facts = Facts::new();
        for (subject, object) in &subjects {
            for (key, value) in entries(object).filter(|(_, value)| !value.is_null()) {
                facts.insert(
                    self.named(&format!("{subject} {key}")),
                    self.named(&value.to_string()),
                );
            }
        }
        facts
    }

    fn named(&self, text: &str) -> String {
        let name = |id: &Captures| self.names.get(&id[0]).map_or("<never stored>", String::as_str);
        self.uuid.replace_all(text, name).into_owned()
    }
}

fn deposed(object: &Value, attributes: &Value) -> String {
    object.get("deposed").map(|_| format!(" deposed {}", attributes["id"])).unwrap_or_default()
}
