//! Which client manages each field of an object, as server-side apply needs to know.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::fields::{entries, items, text, unset};
use crate::refusal::{Refusal, Result};

const APPLY: &str = "Apply";
const UPDATE: &str = "Update";

type Path = Vec<String>;

/// The fields of each manager, by its name and its operation.
pub struct Managers(BTreeMap<(String, String), BTreeSet<Path>>);

impl Managers {
    pub fn of(object: &Value) -> Self {
        let managers = items(&object["metadata"]["managedFields"]).iter().map(|entry| {
            let mut paths = BTreeMap::new();
            collect(&entry["fieldsV1"], &mut Vec::new(), &mut paths);
            let plain = |path: Path| path.iter().map(|key| key[2..].to_owned()).collect();
            let key = (text(&entry["manager"]).to_owned(), text(&entry["operation"]).to_owned());
            (key, paths.into_keys().map(plain).collect())
        });
        Self(managers.collect())
    }

    /// The form of `metadata.managedFields`.
    pub fn list(&self) -> Vec<Value> {
        let managers = self.0.iter().filter(|(_, paths)| !paths.is_empty());
        let entry = |((manager, operation), paths): (&(String, String), &BTreeSet<Path>)| {
            let mut fields = json!({});
            for path in paths {
                *path.iter().fold(&mut fields, |at, key| &mut at[format!("f:{key}")]) = json!({});
            }
            json!({
                "manager": manager,
                "operation": operation,
                "apiVersion": "v1",
                "fieldsType": "FieldsV1",
                "fieldsV1": fields,
            })
        };
        managers.map(entry).collect()
    }

    /// An ordinary write takes over the fields that it changes.
    pub fn update(&mut self, manager: &str, old: &Value, new: &Value) {
        let (old, new) = (leaves(old), leaves(new));
        for paths in self.0.values_mut() {
            paths.retain(|path| new.get(path) == old.get(path));
        }
        let changed = new.iter().filter(|(path, value)| old.get(*path) != Some(value));
        let own = self.0.entry((manager.to_owned(), UPDATE.to_owned())).or_default();
        own.extend(changed.map(|(path, _)| path.clone()));
    }

    /// Sets the fields of `wanted`, and removes those that only this manager had and wants no more.
    pub fn apply(
        &mut self,
        manager: &str,
        object: &mut Value,
        wanted: &Value,
        force: bool,
    ) -> Result<()> {
        let key = (manager.to_owned(), APPLY.to_owned());
        let had = self.0.remove(&key).unwrap_or_default();
        let (current, wanted) = (leaves(object), leaves(wanted));
        for (path, _) in wanted.iter().filter(|(path, value)| current.get(*path) != Some(value)) {
            for ((rival, _), paths) in &mut self.0 {
                if paths.remove(path) && !force {
                    return Err(Refusal::aborted(format!(
                        "Apply failed with 1 conflict: conflict with \"{rival}\" using v1: .{}",
                        path.join(".")
                    )));
                }
            }
        }
        for path in had.iter().filter(|path| self.0.values().all(|paths| !paths.contains(*path))) {
            if let Some((last, parents)) = path.split_last() {
                unset(parents.iter().fold(&mut *object, |at, key| &mut at[key]), last);
            }
        }
        for (path, value) in &wanted {
            *path.iter().fold(&mut *object, |at, key| &mut at[key]) = (*value).clone();
        }
        self.0.insert(key, wanted.into_keys().collect());
        Ok(())
    }
}

/// The fields of an object that can have a manager. A list counts as one.
fn leaves(object: &Value) -> BTreeMap<Path, &Value> {
    let mut found = BTreeMap::new();
    collect(object, &mut Vec::new(), &mut found);
    found.retain(|path, _| path[0] != "metadata" || path.len() > 2);
    found
}

fn collect<'a>(object: &'a Value, path: &mut Path, found: &mut BTreeMap<Path, &'a Value>) {
    for (key, value) in entries(object) {
        path.push(key.to_owned());
        match entries(value).next() {
            Some(_) => collect(value, path, found),
            None => drop(found.insert(path.clone(), value)),
        }
        path.pop();
    }
}
