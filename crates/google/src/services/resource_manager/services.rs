//! The services of a project, and their identities.

use serde_json::{Value as Json, json};
use terrane_value::Value;

use super::V1;
use crate::attributes::Attributes;
use crate::error::{Error, Result};
use crate::names::{Pattern, bare_name, escape_path, last_segment};
use crate::operation::{Api, long_running};
use crate::runtime::{Context, Declaration, Field, Rest, check, field};

static USAGE: Api = Api { base: "https://serviceusage.googleapis.com/v1/", wait: long_running };
static BETA: Api = Api { base: "https://serviceusage.googleapis.com/v1beta1/", wait: long_running };

const SERVICE: Pattern = Pattern("projects/{project}/services/{service}");

pub fn service() -> Declaration {
    let rest = Rest::at(&USAGE, SERVICE)
        .id(Pattern("{project}/{service}"))
        .always_found()
        .create_with(|_, context, service| {
            let service = with_bare_project(service);
            enable(context, service.text("project"), service.text("service"))?;
            Ok(service)
        })
        .fetch_with(fetch)
        .before_read(|_, _, service, json| Ok((json["state"] == "ENABLED").then_some(service)))
        .delete_with(|rest, context, service| {
            let body =
                json!({"disableDependentServices": service.flag("disable_dependent_services")});
            match service.flag("disable_on_destroy") {
                true => rest.post(context, service, ":disable", &body),
                false => Ok(()),
            }
        });
    Declaration::resource(rest)
        .fields([
            field("project").replaces().compare_as(bare_name),
            field("service").replaces().check(|value| {
                check::text(value, "a service such as compute.googleapis.com", |service| {
                    service.contains('.') && service != "bigquery-json.googleapis.com"
                })
            }),
        ])
        .each(
            &["project", "service", "disable_dependent_services", "disable_on_destroy"],
            Field::local,
        )
}

pub fn service_data() -> Declaration {
    service().into_data(|_, config| Ok(with_bare_project(&config)))
}

fn with_bare_project(object: &Value) -> Value {
    object.with_entry("project", last_segment(object.text("project")).into())
}

/// A deleted project has no services, though Google answers as if they were forbidden.
fn fetch(rest: &Rest, context: &Context, service: &Value) -> Result<Json> {
    context.client.get(&rest.url(service)?).or_else(|error| {
        let url = V1.url(&Pattern("projects/{project}").path(service)?);
        let is_deleted = error.status == Some(403)
            && context.client.get(&url).is_ok_and(|project| project["lifecycleState"] != "ACTIVE");
        Err(if is_deleted { Error::absent("The project is deleted.") } else { error })
    })
}

/// It asks even for a service that is on, so that a rehearsal knows which resource wants it.
pub fn enable(context: &Context, project: &str, service: &str) -> Result<()> {
    let client = &context.client;
    let url = USAGE.url(&escape_path(&format!("projects/{project}/services/{service}"))?);
    let is_on = || client.get(&url).is_ok_and(|service| service["state"] == "ENABLED");
    match client.post(&format!("{url}:enable"), &json!({})) {
        Err(error) if error.status == Some(403) && is_on() => Ok(()),
        operation => USAGE.finish(client, operation?),
    }
}

/// An identity cannot be read, changed or deleted.
pub fn identity() -> Declaration {
    let rest = Rest::at(&BETA, SERVICE)
        .create_with(generate_identity)
        .fetch_with(|_, _, _| Ok(json!({})))
        .delete_with(|_, _, _| Ok(()))
        .import_with(|_, _| Err(Error::new("A service identity cannot be imported.")));
    Declaration::resource(rest)
        .fields([field("service").replaces()])
        .each(&["service", "email", "member"], Field::local)
}

fn generate_identity(rest: &Rest, context: &Context, planned: &Value) -> Result<Value> {
    let url = rest.url(planned)? + ":generateServiceIdentity";
    let made = long_running(&BETA, &context.client, context.client.post(&url, &json!({}))?)?;
    // Google gives no email for some services.
    Ok(made["email"].as_str().map_or(planned.clone(), |email| {
        let identity = planned.with_entry("email", email.into());
        identity.with_entry("member", format!("serviceAccount:{email}").into())
    }))
}
