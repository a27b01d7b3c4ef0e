//! The tree of modules in which a state or a plan lists its objects.

use std::collections::BTreeMap;

use terrane_address::ModuleInstance;
use terrane_state::Identity;
use terrane_value::Value;

use super::JsonWriter;
use super::change::write_sensitive;

pub struct ModuleTree<T> {
    items: Vec<T>,
    /// By address.
    children: BTreeMap<String, ModuleTree<T>>,
}

impl<T> Default for ModuleTree<T> {
    fn default() -> Self {
        Self { items: Vec::new(), children: BTreeMap::new() }
    }
}

impl<T> ModuleTree<T> {
    /// The module's own list. Asking for it puts the module in the tree.
    pub fn items_of(&mut self, module: &ModuleInstance) -> &mut Vec<T> {
        let (mut tree, mut address) = (self, ModuleInstance::default());
        for (name, key) in module.steps() {
            address = address.child(name.clone(), key.clone());
            tree = tree.children.entry(address.to_string()).or_default();
        }
        &mut tree.items
    }

    pub fn write(&self, json: &mut JsonWriter, members: &impl Fn(&mut JsonWriter, &T)) {
        json.key("root_module").object(|json| self.write_module(json, None, members));
    }

    fn write_module(
        &self,
        json: &mut JsonWriter,
        address: Option<&str>,
        members: &impl Fn(&mut JsonWriter, &T),
    ) {
        json.unless_empty("resources", |json| json.objects(&self.items, members));
        json.optional("address", address);
        json.unless_empty("child_modules", |json| {
            json.objects(&self.children, |json, (address, child)| {
                child.write_module(json, Some(address), members)
            });
        });
    }
}

pub fn write_values(json: &mut JsonWriter, schema_version: u64, value: &Value) {
    json.key("schema_version").raw(schema_version);
    if !value.is_empty() {
        json.unless_empty("values", |json| json.value(value));
    }
    write_sensitive(json.key("sensitive_values"), value);
}

pub fn write_identity(json: &mut JsonWriter, identity: Option<&Identity>) {
    if let Some(identity) = identity {
        json.key("identity_schema_version").raw(identity.schema_version);
        json.key("identity").raw(&identity.json);
    }
}
