//! Cloud Billing: accounts, and the link from a project to one.

use http::Method as Verb;
use serde_json::{Value, json};

use super::project_name;
use super::resource_manager::{ORGANIZATION_ID, as_project, is_active, named};
use crate::call::{Call, Project};
use crate::fields::text;
use crate::guards::callers;
use crate::kind::{Api, Kind, Method};
use crate::names::{collection_of, relative};
use crate::refusal::{Refusal, Result};
use crate::store::{Tx, View};
use crate::{listing, policy, resource};

/// The account that pays for every project that springs into being.
const ACCOUNT_ID: &str = "012345-6789AB-CDEF01";

pub static API: Api = Api {
    must_be_enabled: false,
    prepare: |tx, _| spring_account(tx, ACCOUNT_ID),
    ..Api::new("cloudbilling.googleapis.com", &[&ACCOUNT, &PROJECT_BILLING_INFO])
};

static ACCOUNT: Kind = Kind {
    permissions: "billing.accounts",
    methods: &[
        resource::GET,
        Method::collection(Verb::GET, |tx, call| {
            tx.by_itself(|tx| spring_account(tx, ACCOUNT_ID))?;
            (listing::LIST.handler)(tx, call)
        })
        .needs(""),
        Method::object(Verb::GET, "/projects", linked).needs("billing.resourceAssociations.list"),
        policy::GET_POLICY,
        policy::SET_POLICY,
    ],
    ..Kind::new(&API, "BillingAccount", "billingAccounts")
};

static PROJECT_BILLING_INFO: Kind = Kind {
    methods: &[
        Method::object(Verb::GET, "/billingInfo", |tx, call| {
            callers::require(tx, "resourcemanager.projects.get", &project_name(&call.project.id))?;
            info(tx, &call.project)
        })
        .needs(""),
        Method::object(Verb::PUT, "/billingInfo", link).needs(""),
    ],
    ..Kind::new(&API, "ProjectBillingInfo", "projects")
};

pub fn is_enabled(view: &View, project: &Project) -> Result<bool> {
    Ok(info(view, project)?["billingEnabled"] == true)
}

fn info_name(project: &Project) -> String {
    format!("projects/{}/billingInfo", project.id)
}

fn info(view: &View, project: &Project) -> Result<Value> {
    let name = API.full_name(&info_name(project));
    if view.peek(&name)?.is_some()
        && let Some(stored) = view.find(&name)?
    {
        return Ok(stored.body);
    }
    let is_created = view.peek(&project_name(&project.id))?.is_some_and(|p| named::is_created(&p));
    let account = if is_created { String::new() } else { format!("billingAccounts/{ACCOUNT_ID}") };
    Ok(describe(project, &account))
}

fn describe(project: &Project, account: &str) -> Value {
    json!({
        "name": info_name(project),
        "projectId": project.id,
        "billingAccountName": account,
        "billingEnabled": !account.is_empty(),
    })
}

fn linked(tx: &Tx, call: &Call) -> Result<Value> {
    let mut links = Vec::new();
    for project in tx.members(collection_of(&project_name("")))? {
        let link = tx.unrecorded(|| info(tx, &as_project(&project)))?;
        if is_active(&project.body) && link["billingAccountName"] == relative(&call.name()) {
            links.push(link);
        }
    }
    Ok(json!({"projectBillingInfo": links}))
}

fn link(tx: &Tx, call: &Call) -> Result<Value> {
    let input = call.read(tx, "ProjectBillingInfo", &[])?;
    let (account, project) = (text(&input["billingAccountName"]), project_name(&call.project.id));
    if account.is_empty() {
        callers::require(tx, "resourcemanager.projects.deleteBillingAssignment", &project)?;
    } else {
        let id = account.strip_prefix("billingAccounts/").ok_or_else(|| {
            Refusal::parameter("billingAccountName", account, "Must be billingAccounts/ID.")
        })?;
        tx.by_itself(|tx| spring_account(tx, id))?;
        callers::require(tx, "resourcemanager.projects.createBillingAssignment", &project)?;
        callers::require(tx, "billing.resourceAssociations.create", &API.full_name(account))?;
    }
    let (name, body) = (API.full_name(&info_name(&call.project)), describe(&call.project, account));
    Ok(resource::put(tx, &PROJECT_BILLING_INFO, &name, Some(&project), body)?.body)
}

pub fn spring_account(tx: &Tx, id: &str) -> Result<()> {
    let is_group =
        |group: &str| group.len() == 6 && group.bytes().all(|b| b.is_ascii_alphanumeric());
    if id.len() != ACCOUNT_ID.len() || !id.split('-').all(is_group) {
        let why = format!("'{id}' is not a billing account id, such as {ACCOUNT_ID}.");
        return Err(Refusal::invalid(why));
    }
    let name = format!("billingAccounts/{id}");
    let body = json!({
        "name": name,
        "open": true,
        "displayName": "My Billing Account",
        "currencyCode": "USD",
        "parent": format!("organizations/{ORGANIZATION_ID}"),
    });
    if tx.peek(&API.full_name(&name))?.is_none() {
        resource::put(tx, &ACCOUNT, &API.full_name(&name), None, body)?;
    }
    Ok(())
}
