//! Projects, and the liens that keep them.

use serde_json::{Value as Json, json};
use terrane_provider::Problem;
use terrane_value::Value;

use super::{BILLING, V1, V1_BASE, id_in_name, keep_name, named_as_made, services};
use crate::attributes::Attributes;
use crate::error::{Error, Result, found};
use crate::names::{Pattern, bare_name, escape, escape_path, last_segment};
use crate::operation::{Api, compute_operation, long_running};
use crate::runtime::{Context, Declaration, Draft, Field, Rest, Step, field};

static CREATION: Api = Api { base: V1_BASE, wait: long_running };
static COMPUTE: Api =
    Api { base: "https://compute.googleapis.com/compute/v1/", wait: compute_operation };

const PROJECT: Pattern = Pattern("projects/{project_id}");

pub fn project_id(name: &str) -> Field {
    field(name).replaces().matching(
        r"([-a-z0-9.]+:)?[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?",
        "a project id of lower-case letters, digits and hyphens, not ending with a hyphen",
    )
}

pub fn project() -> Declaration {
    let rest = Rest::at(&V1, PROJECT)
        .deletion_policy("PREVENT")
        .always_found()
        .create_with(|rest, context, project| {
            CREATION.finish(&context.client, rest.start_creating(context, project)?)?;
            Ok(project.clone())
        })
        .before_send(|_, project, body| Ok(with_parent(project, body)))
        .after_create(furnish)
        .before_read(observe)
        .update(Step::custom(update).of(&["name", "org_id", "folder_id", "effective_labels"]))
        .update(
            Step::custom(|_, context, _, planned| link_billing(context, planned))
                .of(&["billing_account"]),
        )
        .import_with(|id, blank| match last_segment(id) {
            number if number.bytes().all(|byte| byte.is_ascii_digit()) => {
                Err(Error::new(format!("{id:?} is not a project id. A number cannot be imported.")))
            }
            id => Ok(blank.with_entry("project_id", id.into())),
        });
    Declaration::resource_with_late_defaults(rest)
        .fields([
            project_id("project_id").input(),
            field("name").matching(
                r#"[A-Za-z0-9'"\s!-]{4,30}"#,
                "4 to 30 letters, digits, hyphens, quotes, spaces and exclamation points",
            ),
            field("number").wire("projectNumber"),
            field("org_id").local().conflicts(&["folder_id"]),
            field("folder_id").local().compare_as(bare_name),
            field("billing_account").local(),
            field("auto_create_network").local().default_to(true),
            field("tags").input().replaces(),
            field("deletion_policy").local().one_of(&["PREVENT", "ABANDON", "DELETE"]),
        ])
        .adjust(plan)
}

pub fn project_data() -> Declaration {
    let declaration = project().into_data(|context, config| {
        let given = Value::object([("project", last_segment(config.text("project_id")).into())]);
        let located = context.settings.locate(Pattern("{project}"), &given)?;
        Ok(config.with_entry("project_id", located.attr("project").clone()))
    });
    declaration.fields([
        field("project_id").local(),
        field("auto_create_network").local(),
        field("terraform_labels").wire("labels"),
    ])
}

fn plan(draft: &mut Draft) -> Result<(), Problem> {
    if draft.config.attr("deletion_policy").is_blank() {
        draft.set("deletion_policy", draft.settings.deletion_policy_or("PREVENT"));
    }
    if let Some(id) = draft.planned.text("folder_id").strip_prefix("folders/").map(Value::from) {
        draft.set("folder_id", id);
    }
    Ok(())
}

fn with_parent(project: &Value, mut body: Json) -> Json {
    for (attribute, kind) in [("org_id", "organization"), ("folder_id", "folder")] {
        if !project.text(attribute).is_empty() {
            body["parent"] = json!({"type": kind, "id": last_segment(project.text(attribute))});
        }
    }
    body
}

fn furnish(_: &Rest, context: &Context, project: &Value) -> Result<()> {
    if context.loading || !project.text("billing_account").is_empty() {
        link_billing(context, project)?;
    }
    if project.attr("auto_create_network").as_bool() == Some(false) {
        services::enable(context, project.text("project_id"), "compute.googleapis.com")?;
        found(delete_default_network(context, project))?;
    }
    Ok(())
}

fn delete_default_network(context: &Context, project: &Value) -> Result<()> {
    let (client, global) = (&context.client, COMPUTE.url(&(PROJECT.path(project)? + "/global")));
    let network = client.get(&format!("{global}/networks/default"))?;
    for rule in client.list(&format!("{global}/firewalls"), "items")? {
        if rule["network"] == network["selfLink"] {
            let name = escape_path(rule["name"].as_str().unwrap_or_default())?;
            COMPUTE.finish(client, client.delete(&format!("{global}/firewalls/{name}"))?)?;
        }
    }
    COMPUTE.finish(client, client.delete(&format!("{global}/networks/default"))?)
}

fn billing_url(project: &Value) -> Result<String> {
    Ok(BILLING.url(&(PROJECT.path(project)? + "/billingInfo")))
}

fn link_billing(context: &Context, project: &Value) -> Result<()> {
    let body = match project.text("billing_account") {
        "" => json!({}),
        id => json!({"billingAccountName": format!("billingAccounts/{id}")}),
    };
    context.client.put(&billing_url(project)?, &body).map(drop)
}

fn observe(_: &Rest, context: &Context, mut project: Value, json: &Json) -> Result<Option<Value>> {
    if json["lifecycleState"] != "ACTIVE" {
        return Ok(None);
    }
    if let Some(id) = json["parent"]["id"].as_str() {
        let id_if = |kind| Value::from(if json["parent"]["type"] == kind { id } else { "" });
        project = project.with_entry("org_id", id_if("organization"));
        project = project.with_entry("folder_id", id_if("folder"));
    }
    let billing = match context.client.get(&billing_url(&project)?) {
        Err(e) if e.has_reason("SERVICE_DISABLED") || e.has_reason("accessNotConfigured") => {
            return Ok(Some(project));
        }
        billing => billing?,
    };
    let account = last_segment(billing["billingAccountName"].as_str().unwrap_or_default());
    if account != project.text("billing_account") {
        project = project.with_entry("billing_account", account.into());
    }
    Ok(Some(project))
}

fn update(rest: &Rest, context: &Context, _: &Value, planned: &Value) -> Result<()> {
    let (url, mut wanted) = (rest.url(planned)?, Rest::body(context, planned)?);
    let mut body = with_parent(planned, context.client.get(&url)?);
    (body["name"], body["labels"]) = (wanted["name"].take(), wanted["labels"].take());
    context.client.put(&url, &body).map(drop)
}

pub fn projects_data() -> Declaration {
    Declaration::data(|context, config| {
        let filter = config.text("filter");
        let url = V1.url(&format!("projects?filter={}", escape(filter)));
        let projects = context.client.list(&url, "projects")?;
        context.decode(&json!({"id": filter, "filter": filter, "projects": projects}), config)
    })
    .fields([field("projects.number").wire("projectNumber")])
}

pub fn billing_account_data() -> Declaration {
    Declaration::data(look_up_billing_account).fields([
        id_in_name("id"),
        field("billing_account").local().conflicts(&["display_name"]),
        field("lookup_projects").local().default_to(true),
    ])
}

fn look_up_billing_account(context: &Context, config: &Value) -> Result<Value> {
    let (client, accounts) = (&context.client, BILLING.url("billingAccounts"));
    let mut found = match last_segment(config.text("billing_account")) {
        "" => client.list(&accounts, "billingAccounts")?,
        id => vec![client.get(&format!("{accounts}/{}", escape_path(id)?))?],
    };
    let (name, open) = (config.text("display_name"), config.attr("open").as_bool());
    found.retain(|account| {
        (name.is_empty() || account["displayName"] == name)
            && open.is_none_or(|open| open == (account["open"] == true))
    });
    let account = match &mut found[..] {
        [account] => account,
        [] => return Err(Error::absent("No billing account matches.")),
        _ => return Err(Error::new("More than one billing account matches.")),
    };
    if config.attr("lookup_projects").as_bool() != Some(false) {
        let name = escape_path(account["name"].as_str().unwrap_or_default())?;
        let linked = client.list(&BILLING.url(&(name + "/projects")), "projectBillingInfo")?;
        account["projectIds"] = linked.iter().map(|link| link["projectId"].clone()).collect();
    }
    context.decode(account, config)
}

pub fn lien() -> Declaration {
    let rest = Rest::at(&V1, Pattern("liens/{name}"))
        .id(Pattern("{name}"))
        .named_by_google(named_as_made)
        .before_send(keep_name)
        .import_with(|id, blank| {
            let misshapen = || Error::new(format!("{id:?} does not have the form PROJECT/NAME."));
            let (project, name) = id.split_once('/').ok_or_else(misshapen)?;
            let lien = blank.with_entry("parent", format!("projects/{project}").into());
            Ok(lien.with_entry("name", name.into()))
        });
    Declaration::resource_with_late_defaults(rest)
        .fields([id_in_name("name"), field("parent").input()])
        .replaces_except(&[])
}
