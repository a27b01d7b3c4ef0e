//! A configuration's `parity.json`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::Result;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Exceptions {
    import: BTreeMap<String, Option<String>>,
    pub never_updated: Vec<String>,
    pub never_replaced: Vec<String>,
    pub differs: BTreeMap<String, String>,
    not_given: BTreeMap<String, String>,
    pub official_only: bool,
}

impl Exceptions {
    pub fn read(folder: &Path) -> Result<Self> {
        let file = folder.join("parity.json");
        Ok(if file.exists() { serde_json::from_slice(&fs::read(file)?)? } else { Self::default() })
    }

    /// The `import` blocks, as JSON, for everything in `state`.
    pub fn import_blocks(&self, state: &Value) -> Vec<Value> {
        super::compare::instances(state)
            .filter(|instance| !instance.address.starts_with("data."))
            .filter_map(|it| {
                let id = self.import_id(&it.address, it.type_name, it.object)?;
                Some(json!({"to": it.address, "id": id.replace("${", "$${")}))
            })
            .collect()
    }

    /// The flags that keep a plan of `state` from what a load cannot bring into a cloud.
    pub fn given_targets(&self, state: &Value) -> Vec<String> {
        super::compare::instances(state)
            .filter(|it| !self.not_given.is_empty() && !self.not_given.contains_key(&it.address))
            .map(|it| format!("-target={}", it.address))
            .collect()
    }

    fn import_id(&self, address: &str, type_name: &str, object: &Value) -> Option<String> {
        let text = |name: &str| match &object[name] {
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        if let Some(template) = self.import.get(address).or(self.import.get(type_name)) {
            let parts = template.as_ref()?.split(['{', '}']).enumerate();
            return Some(parts.map(|(i, s)| if i % 2 == 1 { text(s) } else { s.into() }).collect());
        }
        let id = text("id");
        let (end, mut words) = match type_name.rsplit_once("_iam_").map(|(_, form)| form) {
            Some("member") => (text("role"), vec![text("role"), text("member")]),
            Some("binding") => (text("role"), vec![text("role")]),
            Some("audit_config") => ("audit_config".into(), vec![text("service")]),
            _ => return type_name.starts_with("google_").then_some(id),
        };
        words.insert(0, id.split(&format!("/{end}")).next()?.into());
        words.extend(object["condition"][0]["title"].as_str().map(String::from));
        Some(words.join(" "))
    }
}
