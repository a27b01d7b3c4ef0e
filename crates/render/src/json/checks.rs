//! The results of conditions, in a plan or a state.

use terrane_address::{Checkable, ResourceInstance, Target};
use terrane_state::{CheckResult, CheckedInstance};

use super::JsonWriter;

pub fn write_checks(json: &mut JsonWriter, checks: &[CheckResult]) {
    let mut checks: Vec<_> = checks.iter().collect();
    checks.sort_by_key(|check| &check.address);
    json.unless_empty("checks", |json| {
        json.objects(checks, |json, check| {
            json.key("address").object(|json| write_block_address(json, check));
            json.key("status").string(check.status.as_str());
            let mut instances: Vec<_> = check.instances.iter().collect();
            instances.sort_by_key(|instance| &instance.address);
            json.unless_empty("instances", |json| json.objects(instances, write_checked));
        });
    });
}

/// The addresses of outputs, variables and checks have the shape of a resource's.
fn parts(address: &str) -> Option<ResourceInstance> {
    address.parse::<Target>().ok()?.instance()
}

fn write_block_address(json: &mut JsonWriter, check: &CheckResult) {
    let parts = parts(&check.address);
    let resource =
        parts.as_ref().map(|parts| &parts.resource).filter(|_| check.kind == Checkable::Resource);
    json.key("kind").string(match check.kind {
        Checkable::Check => "check",
        Checkable::Output => "output_value",
        Checkable::Resource => "resource",
        Checkable::Variable => "var",
    });
    json.optional("mode", resource.map(|resource| resource.mode.as_str()));
    if let Some(parts) = &parts {
        json.optional("module", Some(&parts.module.to_string()));
        json.key("name").string(&parts.resource.name);
    }
    json.key("to_display").string(&check.address);
    json.optional("type", resource.map(|resource| &*resource.type_name));
}

fn write_checked(json: &mut JsonWriter, instance: &CheckedInstance) {
    json.key("address").object(|json| {
        if let Some(parts) = parts(&instance.address) {
            json.instance_key("instance_key", &parts.key);
            json.optional("module", Some(&parts.module.to_string()));
        }
        json.key("to_display").string(&instance.address);
    });
    json.key("status").string(instance.status.as_str());
    let mut messages: Vec<_> = instance.failures.iter().collect();
    messages.sort();
    json.unless_empty("problems", |json| {
        json.objects(messages, |json, message| json.key("message").string(message))
    });
}
