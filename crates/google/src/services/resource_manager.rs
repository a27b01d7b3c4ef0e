//! Projects, their IAM policies, and the provider's own configuration as a data source.

use terrane_value::{Type, Value};

use crate::attributes::{Attributes, zero};
use crate::error::{Error, Result};
use crate::iam::{Fetch, Parent};
use crate::names::{Pattern, bare_name, last_segment};
use crate::operation::{Api, immediate};
use crate::runtime::{Context, Declaration, field};

static RESOURCE_MANAGER: Api =
    Api { base: "https://cloudresourcemanager.googleapis.com/v1/", wait: immediate };
static BILLING: Api = Api { base: "https://cloudbilling.googleapis.com/v1/", wait: immediate };

const PROJECT: Pattern = Pattern("projects/{project}");

pub static PROJECT_POLICY: Parent = Parent {
    api: &RESOURCE_MANAGER,
    name: PROJECT,
    attribute: "project",
    rules: |attribute| attribute.compare_as(bare_name),
    stores_full_name: false,
    fetch: Fetch::PostWithBody,
    update_mask: Some("bindings,etag,auditConfigs"),
};

pub fn project_data() -> Declaration {
    let local = [
        "id",
        "project_id",
        "org_id",
        "folder_id",
        "billing_account",
        "deletion_policy",
        "auto_create_network",
        "tags",
    ];
    Declaration::data(look_up_project).fields(local.map(|name| field(name).local())).fields([
        field("number").wire("projectNumber"),
        field("terraform_labels").wire("labels"),
        field("effective_labels").wire("labels"),
    ])
}

fn look_up_project(context: &Context, config: &Value) -> Result<Value> {
    let given = Value::object([("project", last_segment(config.text("project_id")).into())]);
    let project = context.settings.locate(PROJECT, &given)?;
    let (name, path) = (PROJECT.name(&project)?, PROJECT.path(&project)?);
    let json = context.client.get(&RESOURCE_MANAGER.url(&path))?;
    if json["lifecycleState"] != "ACTIVE" {
        return Err(Error::new(format!(
            "{name} is not active; its state is {}.",
            json["lifecycleState"]
        )));
    }
    let mut known = vec![
        ("id", name.into()),
        ("project_id", project.attr("project").clone()),
        ("deletion_policy", context.settings.deletion_policy_or("PREVENT")),
    ];
    if let Some(id) = json["parent"]["id"].as_str() {
        let id_if = |kind| Value::from(if json["parent"]["type"] == kind { id } else { "" });
        known.extend([("org_id", id_if("organization")), ("folder_id", id_if("folder"))]);
    }
    match context.client.get(&BILLING.url(&format!("{path}/billingInfo"))) {
        Err(error)
            if error.has_reason("SERVICE_DISABLED") || error.has_reason("accessNotConfigured") => {}
        billing => {
            let billing = billing?;
            let account = billing["billingAccountName"].as_str().filter(|name| !name.is_empty());
            known.extend(account.map(|name| ("billing_account", last_segment(name).into())));
        }
    }
    context.decode(&json, &Value::object(known))
}

pub fn client_config() -> Declaration {
    Declaration::data(|context, _| {
        let settings = context.settings;
        let token = context
            .client
            .transport
            .access_token()
            .map_err(|error| Error::new(format!("There is no access token: {error}")))?;
        let labels = &settings.default_labels;
        let labels = if labels.is_null() { zero(&Type::map(Type::String)) } else { labels.clone() };
        let config = Value::object([
            ("project", settings.project.clone()),
            ("region", settings.region.clone()),
            ("zone", settings.zone.clone()),
            ("default_labels", labels),
            ("access_token", token.into()),
        ]);
        if !config.is_wholly_known() {
            return Err(Error::new("The provider's configuration is not known until apply."));
        }
        let [project, region, zone] = ["project", "region", "zone"].map(|name| config.text(name));
        Ok(config
            .with_entry("id", format!("projects/{project}/regions/{region}/zones/{zone}").into()))
    })
}
