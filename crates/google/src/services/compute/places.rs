//! The data sources that list zones and regions, and the one for the default service account.

use serde_json::{Value as Json, json};
use terrane_value::Value;

use super::COMPUTE;
use super::project::PROJECT;
use crate::attributes::Attributes;
use crate::error::Result;
use crate::names::{Pattern, last_segment};
use crate::runtime::{Context, Declaration, field};
use crate::services::service_account;

const REGION: Pattern = Pattern("projects/{project}/regions/{region}");

pub fn zones() -> Declaration {
    places(|context, config| {
        let config = context.settings.locate(REGION, config)?;
        list(context, &config, REGION, "zones", |zone| {
            zone["region"].as_str().map(last_segment) == Some(config.text("region"))
        })
    })
    .fields([field("region").local()])
}

pub fn regions() -> Declaration {
    places(|context, config| {
        list(context, &context.settings.locate(PROJECT, config)?, PROJECT, "regions", |_| true)
    })
}

fn places(look_up: fn(&Context, &Value) -> Result<Value>) -> Declaration {
    Declaration::data(look_up)
        .fields([field("project").local(), field("status").local().one_of(&["UP", "DOWN"])])
}

fn list(
    context: &Context,
    config: &Value,
    id: Pattern,
    collection: &str,
    admits: impl Fn(&Json) -> bool,
) -> Result<Value> {
    let url = format!("{}/{collection}", COMPUTE.url(&PROJECT.path(config)?));
    let (places, status) = (context.client.list(&url, "items")?, config.text("status"));
    let wanted =
        places.iter().filter(|p| admits(p) && (status.is_empty() || p["status"] == status));
    let mut names: Vec<_> = wanted.filter_map(|place| place["name"].as_str()).collect();
    names.sort_unstable();
    context.decode(&json!({ "id": id.name(config)?, "names": names }), config)
}

pub fn default_service_account() -> Declaration {
    Declaration::data(|context, config| {
        let url = COMPUTE.url(&PROJECT.path(&context.settings.locate(PROJECT, config)?)?);
        let project = context.client.get(&url)?;
        let email = project["defaultServiceAccount"].as_str().unwrap_or_default();
        service_account::account_data()
            .look_up(context, &config.with_entry("account_id", email.into()))
    })
    .fields([
        field("id").wire("name"),
        field("project").wire("projectId"),
        field("member").wire("email").decode(|email, _| {
            email.as_str().map(|email| format!("serviceAccount:{email}")).into()
        }),
    ])
}
