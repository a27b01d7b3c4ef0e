//! Deleting, disabling or disempowering the accounts that Google gives a project.

use serde_json::json;
use terrane_value::{Type, Value};

use crate::attributes::Attributes;
use crate::error::{Error, Result};
use crate::names::{Pattern, escape};
use crate::runtime::{Context, Declaration, Field, Rest, field};
use crate::services::resource_manager::{PROJECT_POLICY, projects};
use crate::services::service_account::IAM;

/// The display names by which they are known.
const DEFAULTS: [&str; 2] =
    ["Compute Engine default service account", "App Engine default service account"];

pub fn default_accounts() -> Declaration {
    let rest = Rest::at(&IAM, Pattern("projects/{project}"))
        .always_found()
        .create_with(act)
        .fetch_with(|_, _, _| Ok(json!({})))
        .delete_with(restore)
        .import_with(|_, _| Err(Error::new("It cannot be imported.")));
    Declaration::resource(rest)
        .fields([
            projects::project_id("project"),
            field("action").replaces().one_of(&["DEPRIVILEGE", "DELETE", "DISABLE"]),
            field("restore_policy").default_to("REVERT").one_of(&[
                "NONE",
                "REVERT",
                "REVERT_AND_IGNORE_FAILURE",
            ]),
        ])
        .each(&["project", "action", "restore_policy", "service_accounts"], Field::local)
}

fn act(rest: &Rest, context: &Context, planned: &Value) -> Result<Value> {
    let (client, url) = (&context.client, rest.url(planned)? + "/serviceAccounts");
    let mut changed = Vec::new();
    for account in client.list(&url, "accounts")? {
        let [name, id, email] = ["displayName", "uniqueId", "email"]
            .map(|key| account[key].as_str().unwrap_or_default().to_owned());
        if !DEFAULTS.iter().any(|default| default.eq_ignore_ascii_case(&name)) {
            continue;
        }
        let url = format!("{url}/{}", escape(&id));
        match planned.text("action") {
            "DELETE" => drop(client.delete(&url)?),
            "DISABLE" => drop(client.post(&(url + ":disable"), &json!({}))?),
            _ => PROJECT_POLICY.revoke_all(context, planned, format!("serviceAccount:{email}"))?,
        }
        changed.push((id, Value::from(email)));
    }
    Ok(planned.with_entry("service_accounts", Value::map(Type::String, changed)))
}

/// Roles that were taken away are not given back.
fn restore(rest: &Rest, context: &Context, prior: &Value) -> Result<()> {
    let method = match (prior.text("restore_policy"), prior.text("action")) {
        ("NONE", _) | (_, "DEPRIVILEGE") => return Ok(()),
        (_, "DELETE") => "undelete",
        _ => "enable",
    };
    for (id, _) in prior.attr("service_accounts").entries().unwrap_or_default() {
        let url = format!("{}/serviceAccounts/{}:{method}", rest.url(prior)?, escape(id));
        let outcome = context.client.post(&url, &json!({}));
        if prior.text("restore_policy") != "REVERT_AND_IGNORE_FAILURE" {
            outcome?;
        }
    }
    Ok(())
}
