//! Service Usage: which APIs a project has enabled. Only what a request changed is stored.

mod facts;

use std::collections::BTreeSet;

use http::Method as Verb;
use serde_json::{Value, json};

use super::resource_manager::{as_project, is_active, named};
use super::{APIS, agents, billing, iam, project_name};
use crate::call::{Call, Project};
use crate::fields::{items, text};
use crate::kind::{Api, Kind, Method, Paging};
use crate::names::{is_label, last_segment, stable_hash};
use crate::refusal::{Refusal, Result};
use crate::store::{Record, Tx, View};
use crate::{listing, long_running, resource};

const MAX_BATCH: usize = 20;
/// Marks a service that was enabled only because another one needs it.
const IMPLIED: &str = "_implied";

pub static API: Api = Api {
    roots: &["v1", "v1beta1"],
    package: "google.api.serviceusage",
    must_be_enabled: false,
    numbers_projects: true,
    paging: Paging::sized(50, 200),
    ..Api::new("serviceusage.googleapis.com", &[&SERVICE, &long_running::kind(&API, "operations")])
};

static SERVICE: Kind = Kind {
    methods: &[
        Method::object(Verb::GET, "", |tx, call| show(tx, &project_of(tx, call)?, &call.id)),
        Method::collection(Verb::GET, list),
        Method::object(Verb::POST, ":enable", |tx, call| {
            let service = enable(tx, &project_of(tx, call)?, &call.id)?;
            finish(tx, call, "EnableServiceResponse", json!({"service": service}))
        }),
        Method::on_collection(Verb::POST, ":batchEnable", enable_batch).needs("enable"),
        Method::object(Verb::POST, ":disable", disable),
        Method::object(Verb::POST, ":generateServiceIdentity", generate_identity).needs(""),
    ],
    ..Kind::new(&API, "GoogleApiServiceusageV1Service", "projects/*/services")
};

fn full_name(project: &Record, service: &str) -> String {
    API.full_name(&format!("projects/{}/services/{service}", last_segment(&project.name)))
}

/// Whether the service is on in the project before any request says otherwise.
fn starts_enabled(view: &View, project: &Record, service: &str) -> bool {
    facts::is_default(service)
        || !named::is_created(project)
            && (!view.expects_enabling(&as_project(project), service)
                || named::has_used(project, service))
}

/// Whether the service is on, without relying on that.
fn is_on(view: &View, project: &Record, service: &str) -> Result<bool> {
    Ok(match view.peek(&full_name(project, service))? {
        Some(stored) => stored.body["state"] == "ENABLED",
        None => starts_enabled(view, project, service),
    })
}

/// Whether the service is on. The request relies on its enabling, unless it was on all along.
pub fn is_enabled(view: &View, project: &Record, service: &str) -> Result<bool> {
    let is_on = is_on(view, project, service)?;
    if !is_on || !starts_enabled(view, project, service) {
        view.find(&full_name(project, service))?;
    }
    Ok(is_on)
}

fn project_of(view: &View, call: &Call) -> Result<Record> {
    let Project { id, .. } = &call.project;
    let project = view.find(&project_name(id))?.filter(|project| is_active(&project.body));
    project.ok_or_else(|| {
        Refusal::forbidden(format!("Project '{id}' not found or permission denied."))
    })
}

fn describe(project: &Record, service: &str, is_on: bool) -> Value {
    let parent = text(&project.body["name"]);
    json!({
        "name": format!("{parent}/services/{service}"),
        "parent": parent,
        "config": {"name": service},
        "state": if is_on { "ENABLED" } else { "DISABLED" },
    })
}

fn show(view: &View, project: &Record, service: &str) -> Result<Value> {
    check_name(service)?;
    Ok(describe(project, service, is_on(view, project, service)?))
}

/// Google has services that no public list names, so any host name passes.
fn check_name(service: &str) -> Result<()> {
    if service.contains('.') && service.split('.').all(is_label) {
        return Ok(());
    }
    Err(Refusal::forbidden(format!("Not found or permission denied for service(s): {service}.")))
}

fn list(tx: &Tx, call: &Call) -> Result<Value> {
    let project = project_of(tx, call)?;
    let mut call = call.clone();
    let wanted = match call.query.remove("filter").unwrap_or_default().as_str() {
        "" => None,
        "state:ENABLED" => Some(true),
        "state:DISABLED" => Some(false),
        other => {
            let why = "Must be state:ENABLED or state:DISABLED.";
            return Err(Refusal::parameter("filter", other, why));
        }
    };
    let mut names: BTreeSet<_> = facts::known().collect();
    names.extend(APIS.iter().map(|api| api.host.to_owned()));
    names.extend(tx.members(&call.collection)?.iter().map(|s| last_segment(&s.name).to_owned()));
    let mut services = Vec::new();
    for service in names {
        let is_on = is_on(tx, &project, &service)?;
        if wanted.is_none_or(|wanted| wanted == is_on) {
            services.push(describe(&project, &service, is_on));
        }
    }
    listing::computed(&call, services.into_iter())
}

fn enable_batch(tx: &Tx, call: &Call) -> Result<Value> {
    let input = call.read(tx, "BatchEnableServicesRequest", &[])?;
    let (ids, project) = (items(&input["serviceIds"]), project_of(tx, call)?);
    if !(1..=MAX_BATCH).contains(&ids.len()) {
        let why = format!("A single request can enable from 1 to {MAX_BATCH} services.");
        return Err(Refusal::invalid(why));
    }
    let services: Value =
        ids.iter().map(|id| enable(tx, &project, text(id))).collect::<Result<_>>()?;
    finish(tx, call, "BatchEnableServicesResponse", json!({"services": services}))
}

fn enable(tx: &Tx, record: &Record, service: &str) -> Result<Value> {
    check_name(service)?;
    let project = as_project(record);
    if facts::is_billed(service) && tx.is_guarded() && !billing::is_enabled(tx, &project)? {
        let why = format!(
            "Billing account for project '{}' is not found. Billing must be enabled for activation \
             of service(s) '{service}' to proceed.",
            project.number
        );
        let info = json!({"reason": "UREQ_PROJECT_BILLING_NOT_FOUND", "domain": API.host});
        return Err(Refusal::precondition(why).detail("ErrorInfo", info));
    }
    let mut turned_on = Vec::new();
    for name in facts::dependencies(service).chain([service.to_owned()]) {
        let (was_on, is_implied) = (is_on(tx, record, &name)?, name != service);
        // The request that asks for a service by name is its origin, whichever came first.
        let stored = tx.peek(&full_name(record, &name))?;
        if !was_on || !is_implied && stored.is_some_and(|stored| stored.body[IMPLIED] == true) {
            store(tx, record, &name, true, is_implied)?;
        }
        turned_on.extend((!was_on).then_some(name));
    }
    if turned_on.iter().any(|name| name == "compute.googleapis.com") {
        tx.by_itself(|tx| iam::create_default_compute_account(tx, &project))?;
    }
    agents::grant(tx, &project, |service| turned_on.iter().any(|name| name == service))?;
    Ok(describe(record, service, true))
}

fn store(tx: &Tx, project: &Record, service: &str, is_on: bool, is_implied: bool) -> Result<()> {
    let (name, mut body) = (full_name(project, service), describe(project, service, is_on));
    body[IMPLIED] = is_implied.into();
    tx.delete(&name)?;
    resource::put(tx, &SERVICE, &name, Some(&project.name), body).map(drop)
}

fn disable(tx: &Tx, call: &Call) -> Result<Value> {
    let (project, service) = (project_of(tx, call)?, call.id.as_str());
    check_name(service)?;
    let mut dependants = Vec::new();
    // What is on only because the project was named may well be off in the real one.
    for name in facts::dependants(service) {
        if tx.peek(&full_name(&project, &name))?.is_some_and(|s| s.body["state"] == "ENABLED") {
            dependants.push(name);
        }
    }
    let input = call.read(tx, "DisableServiceRequest", &[])?;
    if !dependants.is_empty() && input["disableDependentServices"] != true {
        return Err(Refusal::precondition(format!(
            "The service {service} is depended on by the following active service(s): {}; Please \
             specify disable_dependent_services=true if you want to proceed with disabling all \
             services.",
            dependants.join(",")
        )));
    }
    for name in dependants.iter().map(String::as_str).chain([service]) {
        store(tx, &project, name, false, false)?;
    }
    let response = json!({"service": describe(&project, service, false)});
    finish(tx, call, "DisableServiceResponse", response)
}

fn generate_identity(tx: &Tx, call: &Call) -> Result<Value> {
    project_of(tx, call)?;
    check_name(&call.id)?;
    let email = agents::email(&call.project, &call.id);
    let identity = json!({"uniqueId": format!("1{:020}", stable_hash(&email)), "email": email});
    finish(tx, call, "ServiceIdentity", identity)
}

fn finish(tx: &Tx, call: &Call, message: &str, mut response: Value) -> Result<Value> {
    response["@type"] = long_running::type_url(call, message).into();
    long_running::start(tx, call, &call.collection, response)
}
