//! Terraform's machine-readable formats. Each document ends with a line break, and holds sensitive
//! values in the clear, as Terraform's do.

mod change;
mod checks;
mod configuration;
mod diagnostic;
mod expression;
mod modules;
mod plan;
mod state;
#[cfg(test)]
mod tests;

pub(crate) use change::reason_name;
pub use diagnostic::{validation, write_diagnostic};
pub use plan::plan;
pub(crate) use plan::write_plan_changes;
pub(crate) use state::write_state_values;
pub use state::{output, outputs, state};
pub use terrane_state::JsonWriter;

use terrane_address::{ProviderSource, ResourceInstance};

/// One object on one line.
fn line(members: impl FnOnce(&mut JsonWriter)) -> String {
    let mut json = JsonWriter::default();
    json.object(members);
    json.compact() + "\n"
}

/// One object over several lines.
fn indented(members: impl FnOnce(&mut JsonWriter)) -> String {
    let mut json = JsonWriter::default();
    json.object(members);
    json.indented()
}

/// The members that follow an instance's address wherever one is listed.
fn write_instance(json: &mut JsonWriter, instance: &ResourceInstance, provider: &ProviderSource) {
    json.key("mode").string(instance.resource.mode.as_str());
    json.key("type").string(&instance.resource.type_name);
    json.key("name").string(&instance.resource.name);
    json.instance_key("index", &instance.key);
    json.key("provider_name").string(&provider.to_string());
}
