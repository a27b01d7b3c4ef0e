//! A state, as `show` and `state show` print it.

use terrane_address::{Mode, ObjectAddress, Resource};
use terrane_state::{Object, State};

use crate::Schemas;
use crate::diff::{self, Pair, Printer, compare};
use crate::stored::stored_value;
use crate::style::{Style, printable, put};

/// Module by module, and then the outputs.
pub fn state(state: &State, schemas: Schemas, style: Style) -> String {
    if state.objects.is_empty() && state.outputs.is_empty() {
        return "The state file is empty. No resources are represented.\n".into();
    }
    let mut objects = Vec::from_iter(&state.objects);
    objects.sort_by_key(|(address, _)| address.instance.module.steps());
    let mut out = String::new();
    let mut previous = None;
    for (address, stored) in objects {
        let module = &address.instance.module;
        out += match previous.replace(module) {
            None => "",
            Some(previous) if previous == module => "\n",
            Some(_) => "\n\n",
        };
        out += &object(address, stored, schemas, style);
    }
    if !state.outputs.is_empty() {
        out += "\n\nOutputs:\n\n";
    }
    for (name, output) in &state.outputs {
        let pair = Pair::new(&output.value, &output.value).sensitive_if(output.sensitive);
        put!(out, "{} = ", printable(name));
        Printer::stored(&mut out, &compare(pair, output.value.ty()), style);
        out.push('\n');
    }
    out
}

/// For `state show`.
pub fn object(address: &ObjectAddress, object: &Object, schemas: Schemas, style: Style) -> String {
    let resource = &address.instance.resource;
    let mut out = format!("# {}:", address.instance);
    match &address.deposed {
        Some(key) => put!(out, " (deposed object {})", printable(key)),
        None if object.tainted => out += " (tainted)",
        None => {}
    }
    out.push('\n');
    write_block_header(&mut out, resource);
    let value = stored_value(resource, object, schemas);
    let schema = schemas(&object.provider.source, resource.mode, &resource.type_name);
    let diff = diff::object(Pair::new(&value, &value), schema.as_ref().map(|schema| &schema.block));
    Printer::stored(&mut out, &diff, style);
    out + "\n"
}

/// Such as `resource "a" "b" `.
pub(crate) fn write_block_header(out: &mut String, resource: &Resource) {
    let keyword = if resource.mode == Mode::Managed { "resource" } else { resource.mode.as_str() };
    out.extend([keyword, " \"", &resource.type_name, "\" \"", &resource.name, "\" "]);
}
