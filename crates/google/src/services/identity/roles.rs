//! Custom roles, and data sources on roles and permissions.

use serde_json::{Value as Json, json};
use terrane_value::Value;

use crate::attributes::Attributes;
use crate::error::{Result, elements, found};
use crate::names::{Pattern, escape_path};
use crate::runtime::{Context, Declaration, Field, Rest, Step, check, field};
use crate::services::service_account::IAM;

pub fn project_role() -> Declaration {
    custom_role(Pattern("projects/{project}/roles/{role_id}"))
}

pub fn organization_role() -> Declaration {
    custom_role(Pattern("organizations/{org_id}/roles/{role_id}"))
        .fields([field("org_id").local().replaces()])
}

fn custom_role(name: Pattern) -> Declaration {
    let rest = Rest::at(&IAM, name)
        .create_with(create)
        .update(Step::custom(|rest, context, _, planned| overwrite(rest, context, planned)))
        .delete_with(|rest, context, role| match is_deleted(rest, context, role)? {
            true => Ok(()),
            false => context.client.delete(&rest.url(role)?).map(drop),
        });
    Declaration::resource(rest).fields([
        field("role_id")
            .local()
            .replaces()
            .matching("[a-zA-Z0-9_.]{3,64}", "3 to 64 letters, digits, underscores and periods"),
        field("permissions").wire("includedPermissions"),
        field("stage")
            .default_to("GA")
            .one_of(&["ALPHA", "BETA", "GA", "DEPRECATED", "DISABLED", "EAP"])
            // Google leaves out the first stage.
            .same_if(|prior, new| prior.is_blank() && new.as_str() == Some("ALPHA")),
    ])
}

fn is_deleted(rest: &Rest, context: &Context, role: &Value) -> Result<bool> {
    Ok(context.client.get(&rest.url(role)?)?["deleted"] == true)
}

/// A deleted role keeps its id, so it is brought back instead.
fn create(rest: &Rest, context: &Context, role: &Value) -> Result<Value> {
    if found(is_deleted(rest, context, role))? == Some(true) {
        overwrite(rest, context, role)?;
    } else {
        let body = json!({"roleId": role.text("role_id"), "role": Rest::body(context, role)?});
        context.client.post(&rest.collection_url(role)?, &body)?;
    }
    Ok(role.clone())
}

fn overwrite(rest: &Rest, context: &Context, role: &Value) -> Result<()> {
    if is_deleted(rest, context, role)? {
        rest.post(context, role, ":undelete", &json!({}))?;
    }
    context.client.patch(&rest.url(role)?, &Rest::body(context, role)?).map(drop)
}

pub fn role_data() -> Declaration {
    Declaration::data(|context, config| {
        context.decode(&context.client.get(&IAM.url(&escape_path(config.text("name"))?))?, config)
    })
    .fields([field("id").wire("name"), field("name").local()])
}

pub fn testable_permissions() -> Declaration {
    let any_case = |choices: &'static [&'static str]| {
        move |value: &Value| {
            check::one_of(&value.as_str().unwrap_or_default().to_uppercase().into(), choices)
        }
    };
    Declaration::data(look_up_permissions)
        .fields([
            field("stages").check(any_case(&["ALPHA", "BETA", "GA", "DEPRECATED"])),
            field("custom_support_level").default_to("SUPPORTED").check(any_case(&[
                "NOT_SUPPORTED",
                "SUPPORTED",
                "TESTING",
            ])),
            field("permissions.custom_support_level").wire("customRolesSupportLevel"),
        ])
        .each(&["full_resource_name", "stages", "custom_support_level"], Field::local)
}

fn look_up_permissions(context: &Context, config: &Value) -> Result<Value> {
    let level = config.attr("custom_support_level").as_str().unwrap_or("SUPPORTED");
    let mut stages: Vec<_> = config.items("stages").iter().filter_map(Value::as_str).collect();
    stages.extend(stages.is_empty().then_some("GA"));
    let is_wanted = |permission: &&Json| {
        let stage = permission["stage"].as_str().unwrap_or_default();
        let support = permission["customRolesSupportLevel"].as_str().unwrap_or("SUPPORTED");
        support.eq_ignore_ascii_case(level) && stages.iter().any(|s| s.eq_ignore_ascii_case(stage))
    };
    let resource = config.text("full_resource_name");
    let mut query = json!({"fullResourceName": resource, "pageSize": 1000});
    let mut permissions = Vec::new();
    loop {
        let page = context.client.post(&IAM.url("permissions:queryTestablePermissions"), &query)?;
        permissions.extend(elements(&page["permissions"]).iter().filter(is_wanted).cloned());
        match page["nextPageToken"].as_str() {
            Some(token) if !token.is_empty() => query["pageToken"] = token.into(),
            _ => {
                return context
                    .decode(&json!({"id": resource, "permissions": permissions}), config);
            }
        }
    }
}
