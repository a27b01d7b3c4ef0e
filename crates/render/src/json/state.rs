//! `show -json` of a state, and `output -json`.

use terrane_state::{Output, State, TERRAFORM_VERSION};

use super::checks::write_checks;
use super::modules::{ModuleTree, write_identity, write_values};
use super::{JsonWriter, indented, line, write_instance};
use crate::Schemas;
use crate::stored::stored_value;

/// `show -json`.
pub fn state(state: &State, schemas: Schemas) -> String {
    line(|json| {
        write_state(json, state, schemas);
        if !is_empty(state) {
            write_checks(json, &state.checks);
        }
    })
}

/// `output -json`.
pub fn outputs(state: &State) -> String {
    indented(|json| {
        for (name, output) in &state.outputs {
            json.key(name).object(|json| {
                json.key("sensitive").raw(output.sensitive);
                json.key("type").ty(output.value.ty());
                json.key("value").value(&output.value);
            });
        }
    })
}

/// `output -json NAME`.
pub fn output(output: &Output) -> String {
    let mut json = JsonWriter::default();
    json.value(&output.value);
    json.compact() + "\n"
}

pub(super) fn is_empty(state: &State) -> bool {
    state.objects.is_empty() && state.outputs.is_empty()
}

pub(super) fn write_state(json: &mut JsonWriter, state: &State, schemas: Schemas) {
    json.key("format_version").string("1.0");
    if is_empty(state) {
        return;
    }
    json.key("terraform_version").string(TERRAFORM_VERSION);
    json.key("values").object(|json| write_state_values(json, state, schemas));
}

pub(crate) fn write_state_values(json: &mut JsonWriter, state: &State, schemas: Schemas) {
    json.map("outputs", &state.outputs, |json, output| {
        json.key("sensitive").raw(output.sensitive);
        json.key("value").value(&output.value);
        json.key("type").ty(output.value.ty());
    });
    let mut tree = ModuleTree::default();
    for (address, object) in &state.objects {
        tree.items_of(&address.instance.module).push((address, object));
    }
    tree.write(json, &|json, (address, object)| {
        let instance = &address.instance;
        json.key("address").string(&instance.to_string());
        write_instance(json, instance, &object.provider.source);
        write_values(
            json,
            object.schema_version,
            &stored_value(&instance.resource, object, schemas),
        );
        let mut dependencies: Vec<_> =
            object.dependencies.iter().map(ToString::to_string).collect();
        dependencies.sort_unstable();
        json.strings("depends_on", &dependencies);
        json.flag("tainted", object.tainted);
        json.optional("deposed_key", address.deposed.as_deref());
        write_identity(json, object.identity.as_ref());
    });
}
