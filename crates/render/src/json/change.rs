//! One change, with the values that mirror it to say which parts are unknown or sensitive.

use terrane_plan::{Action, Change, OutputChange, Reason};
use terrane_state::{Identity, State};
use terrane_value::{Data, Marks, Path, PathStep, Type, Value};

use super::{JsonWriter, write_instance};

pub fn write_change(json: &mut JsonWriter, change: &Change, prior: &State) {
    let instance = change.instance();
    json.key("address").string(&instance.to_string());
    json.optional(
        "previous_address",
        change.moved_from.as_ref().map(ToString::to_string).as_deref(),
    );
    json.optional("module_address", Some(&instance.module.to_string()));
    write_instance(json, instance, &change.provider.source);
    json.optional("deposed", change.address.deposed.as_deref());
    json.key("change").object(|json| {
        write_difference(json, change.action, &change.before, &change.after, "{}");
        write_sensitive(json.key("before_sensitive"), &change.before);
        write_sensitive(json.key("after_sensitive"), &change.after);
        json.unless_empty("replace_paths", |json| json.array(&change.replace_paths, write_path));
        let (before, after) = identities(change, prior);
        if let Some(id) = &change.import_id {
            json.key("importing").object(|json| match before {
                Some(identity) if id.is_empty() => json.key("identity").raw(&identity.json),
                _ => json.key("id").string(id),
            });
        }
        for (name, identity) in [("before_identity", before), ("after_identity", after)] {
            identity.into_iter().for_each(|identity| json.key(name).raw(&identity.json));
        }
    });
    json.optional("action_reason", change.reason.map(reason_name));
}

pub fn write_output_change(json: &mut JsonWriter, change: &OutputChange) {
    write_difference(json, change.action, &change.before, &change.after, "false");
    json.key("before_sensitive").raw(change.sensitive);
    json.key("after_sensitive").raw(change.sensitive);
}

/// Before and after.
pub fn identities<'a>(
    change: &'a Change,
    prior: &'a State,
) -> (Option<&'a Identity>, Option<&'a Identity>) {
    let before = prior.objects.get(&change.address).and_then(|object| object.identity.as_ref());
    let before = before.filter(|_| !change.before.is_null());
    (before, change.identity.as_ref())
}

fn write_difference(
    json: &mut JsonWriter,
    action: Action,
    before: &Value,
    after: &Value,
    nothing_unknown: &str,
) {
    json.key("actions").raw(match action {
        Action::NoOp => r#"["no-op"]"#,
        Action::Create => r#"["create"]"#,
        Action::Read => r#"["read"]"#,
        Action::Update => r#"["update"]"#,
        Action::DeleteThenCreate => r#"["delete","create"]"#,
        Action::CreateThenDelete => r#"["create","delete"]"#,
        Action::Delete => r#"["delete"]"#,
        Action::Forget => r#"["forget"]"#,
    });
    json.key("before").value(before);
    if after.is_known() {
        json.key("after").value(after);
    }
    if after.is_wholly_known() {
        json.key("after_unknown").raw(nothing_unknown);
    } else {
        write_mirror(json.key("after_unknown"), after, &|value| !value.is_known());
    }
}

pub fn write_sensitive(json: &mut JsonWriter, value: &Value) {
    write_mirror(json, value, &|value| value.marks().contains(Marks::SENSITIVE));
}

/// `true` for each chosen part, inside the value's own arrays and objects. Any other scalar or null
/// is `false` in an array, and absent from an object. An unknown collection counts as empty.
fn write_mirror(json: &mut JsonWriter, value: &Value, chosen: &impl Fn(&Value) -> bool) {
    let is_scalar = |value: &Value| match value.data() {
        Data::Null(_) | Data::Bool(_) | Data::Number(_) | Data::String(_) => true,
        Data::Unknown(ty, _) => ty.is_primitive() || ty.is_dynamic(),
        _ => false,
    };
    match value.data() {
        _ if chosen(value) => json.raw(true),
        _ if is_scalar(value) => json.raw(false),
        Data::Map(_) | Data::Object(_) | Data::Unknown(Type::Map(_) | Type::Object(_), _) => json
            .object(|json| {
                for (name, child) in value.entries().unwrap_or_default() {
                    if chosen(child) || !is_scalar(child) {
                        write_mirror(json.key(name), child, chosen);
                    }
                }
            }),
        _ => json.array(value.children(), |json, child| write_mirror(json, child, chosen)),
    }
}

pub fn write_path(json: &mut JsonWriter, path: &Path) {
    json.array(path.steps(), |json, step| match step {
        PathStep::Attr(name) => json.string(name),
        PathStep::Index(key) => json.value(key),
    });
}

pub fn reason_name(reason: Reason) -> &'static str {
    match reason {
        Reason::ReplaceBecauseTainted => "replace_because_tainted",
        Reason::ReplaceBecauseCannotUpdate => "replace_because_cannot_update",
        Reason::ReplaceByRequest => "replace_by_request",
        Reason::ReplaceByTriggers => "replace_by_triggers",
        Reason::DeleteBecauseNoResourceConfig => "delete_because_no_resource_config",
        Reason::DeleteBecauseNoModule => "delete_because_no_module",
        Reason::DeleteBecauseWrongRepetition => "delete_because_wrong_repetition",
        Reason::DeleteBecauseCountIndex => "delete_because_count_index",
        Reason::DeleteBecauseEachKey => "delete_because_each_key",
        Reason::DeleteBecauseNoMoveTarget => "delete_because_no_move_target",
        Reason::ReadBecauseConfigUnknown => "read_because_config_unknown",
        Reason::ReadBecauseDependencyPending => "read_because_dependency_pending",
        Reason::ReadBecauseCheckNested => "read_because_check_nested",
    }
}
