//! Custom roles, predefined roles, and the permissions that they can hold.

use http::Method as Verb;
use serde_json::{Value, json};
use terrane_access::roles;

use super::{API, list_undeleted};
use crate::call::Call;
use crate::fields::{items, text, unset};
use crate::formats::is_word;
use crate::kind::{Draft, Kind, Lock, Method};
use crate::names::{last_segment, relative};
use crate::refusal::{Refusal, Result};
use crate::resource::{self, CREATE, GET};
use crate::schema::Type::{Checked, Known};
use crate::schema::field;
use crate::store::{Tx, View};
use crate::{listing, update};

pub static CUSTOM_ROLE: Kind = Kind {
    fields: &[
        field("name", Known).output(),
        field("deleted", Known).output(),
        field("title", Checked(|s| (s.len() <= 100).then_some(()).ok_or("At most 100 bytes."))),
    ],
    methods: &[
        CREATE,
        GET,
        Method::collection(Verb::GET, |tx, call| Ok(in_view(call, list_undeleted(tx, call)?))),
        Method::object(Verb::PATCH, "", patch),
        Method::object(Verb::DELETE, "", |tx, call| set_deleted(tx, call, true)),
        Method::object(Verb::POST, ":undelete", |tx, call| set_deleted(tx, call, false)),
    ],
    wrapper: Some("role"),
    lock: Some(Lock {
        field: "etag",
        required: false,
        stale: || Refusal::aborted("The etag does not match that of the current role."),
    }),
    identify,
    rules,
    missing: |name| Refusal::not_found(format!("The role named {name} was not found.")),
    duplicate: |name| {
        Refusal::already_exists(format!("A role named {} already exists.", last_segment(name)))
    },
    ..Kind::new(&API, "Role", "projects|organizations/*/roles")
};

pub static PREDEFINED_ROLE: Kind = Kind {
    methods: &[
        Method::object(Verb::GET, "", |_, call| {
            let name = format!("roles/{}", call.id);
            // Google has many more roles than the table, so one that it lacks may well exist.
            let permissions = roles::permissions_of(&name)
                .ok_or_else(|| Refusal::unimplemented(format!("the predefined role {name}")))?;
            let mut role = predefined(name);
            role["includedPermissions"] = permissions.into();
            Ok(role)
        })
        .needs(""),
        Method::collection(Verb::GET, |_, call| {
            listing::computed(call, roles::predefined().map(predefined))
        })
        .needs(""),
    ],
    ..Kind::new(&API, "Role", "roles")
};

pub static PERMISSION: Kind = Kind {
    methods: &[Method::on_collection(Verb::POST, ":queryTestablePermissions", |_, _| {
        let permissions = roles::modelled().map(|name| json!({"name": name, "stage": "GA"}));
        Ok(json!({"permissions": permissions.collect::<Value>()}))
    })
    .needs("")],
    ..Kind::new(&API, "Permission", "permissions")
};

fn predefined(name: String) -> Value {
    json!({"title": last_segment(&name), "name": name, "stage": "GA", "etag": "AA=="})
}

/// A list shows permissions only when it is asked to.
fn in_view(call: &Call, mut page: Value) -> Value {
    let roles = page.get_mut("roles").and_then(Value::as_array_mut);
    for role in roles.filter(|_| call.parameter("view") != Some("FULL")).into_iter().flatten() {
        unset(role, "includedPermissions");
    }
    page
}

fn identify(view: &View, call: &Call) -> Result<String> {
    let id = text(&call.body["roleId"]);
    if id.len() < 3 || !is_word(id, 64, "_.") {
        return Err(Refusal::invalid(format!(
            "The role_id \"{id}\" is invalid. It must be 3 to 64 letters, digits, underscores or \
             periods."
        )));
    }
    let existing = view.peek(&format!("{}/{id}", call.collection))?;
    if existing.is_some_and(|role| role.body["deleted"] == true) {
        return Err(Refusal::precondition(format!(
            "You can't create a role with role_id ({id}) where there is an existing role with that \
             role_id in a deleted state."
        )));
    }
    Ok(id.to_owned())
}

fn rules(_: &View, draft: &mut Draft) -> Result<()> {
    draft.body["name"] = relative(draft.name).into();
    // Google leaves out what is zero.
    for (name, zero) in [("stage", json!("ALPHA")), ("deleted", json!(false))] {
        if draft.body[name] == zero {
            unset(&mut draft.body, name);
        }
    }
    if let Some(Value::Array(permissions)) = draft.body.get_mut("includedPermissions") {
        permissions.sort_by(|a, b| text(a).cmp(text(b)));
        permissions.dedup();
    }
    let in_project = !draft.project.id.is_empty();
    for permission in items(&draft.body["includedPermissions"]).iter().map(text) {
        let is_shaped = permission.split('.').count() >= 3 && is_word(permission, 256, "._/-");
        if !is_shaped || in_project && permission == "resourcemanager.projects.list" {
            return Err(Refusal::invalid(format!("Permission {permission} is not valid.")));
        }
    }
    Ok(())
}

fn patch(tx: &Tx, call: &Call) -> Result<Value> {
    let call = &Call { body: json!({"role": call.body}), ..call.clone() };
    resource::overlay(tx, call, |role, input| {
        if role["deleted"] == true {
            return Err(Refusal::precondition("A role that is deleted cannot be updated."));
        }
        let mask = call.parameter("updateMask").unwrap_or("*");
        update::mask(CUSTOM_ROLE.all_fields(), role, &input, mask)
    })
}

/// A deleted role keeps its id and grants nothing.
fn set_deleted(tx: &Tx, call: &Call, deleted: bool) -> Result<Value> {
    resource::change(tx, call, |role| {
        resource::check_lock(&CUSTOM_ROLE, role, call.parameter("etag").unwrap_or_default())?;
        if (role["deleted"] == true) == deleted {
            let state = if deleted { "already deleted" } else { "not deleted" };
            return Err(Refusal::precondition(format!("The role {} is {state}.", call.id)));
        }
        role["deleted"] = deleted.into();
        Ok(())
    })
}
