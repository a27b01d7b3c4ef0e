//! Resource Manager: projects and organisations, stored in the form of v3.

use serde_json::{Value, json};

use super::iam;
use crate::call::Project;
use crate::kind::{Api, Kind, is_label, is_number, last_segment, stable_hash, text};
use crate::policy::{self, POST_GET_POLICY, SET_POLICY};
use crate::refusal::{Refusal, Result};
use crate::resource::{self, GET};
use crate::store::{Record, Tx};

/// The organisation under which projects spring into being.
pub const ORGANIZATION_ID: &str = "123456789012";

pub static API: Api = Api {
    roots: &["v1", "v3"],
    convert: |root, body| {
        if root == "v1" {
            to_v1(body);
        }
    },
    ..Api::new("cloudresourcemanager.googleapis.com", &[&PROJECT, &ORGANIZATION])
};

static PROJECT: Kind = Kind {
    methods: &[GET, POST_GET_POLICY, SET_POLICY],
    index: |_, project, index| index.aliases.push(API.full_name(text(&project["name"]))),
    ..Kind::new(&API, "Project", "projects")
};

static ORGANIZATION: Kind = Kind {
    methods: &[GET, POST_GET_POLICY, SET_POLICY],
    ..Kind::new(&API, "Organization", "organizations")
};

fn to_v1(body: &mut Value) {
    match text(&body["name"]).split_once('/') {
        Some(("projects", number)) => {
            *body = json!({
                "projectNumber": number,
                "projectId": body["projectId"],
                "name": body["displayName"],
                "lifecycleState": body["state"],
                "createTime": body["createTime"],
                "parent": {"type": "organization", "id": last_segment(text(&body["parent"]))},
            });
        }
        Some(("organizations", _)) => {
            *body = json!({
                "name": body["name"],
                "displayName": body["displayName"],
                "lifecycleState": body["state"],
                "creationTime": body["createTime"],
                "owner": {"directoryCustomerId": body["directoryCustomerId"]},
            });
        }
        _ => {}
    }
}

pub fn as_project(record: &Record) -> Project {
    let number = last_segment(text(&record.body["name"])).to_owned();
    Project { id: text(&record.body["projectId"]).to_owned(), number }
}

/// Finds a project by id or number. One that is new comes with its service identities.
pub fn spring_project(tx: &Tx, named: &str) -> Result<Project> {
    let full_name = |id: &str| API.full_name(&format!("projects/{id}"));
    if let Some(known) = tx.find(&full_name(named))? {
        return Ok(as_project(&known));
    }
    let project = if is_number(named) && named.len() < 19 {
        let id = format!("project-{named}");
        if tx.rival(&full_name(&id))? {
            return Err(Refusal::forbidden(format!(
                "There is no project with the number {named}."
            )));
        }
        Project { id, number: named.to_owned() }
    } else if is_project_id(named) {
        // The same id has the same number in every cloud, so that runs can be compared.
        let mut number = 100_000_000_000 + stable_hash(named) % 900_000_000_000;
        while tx.find(&full_name(&number.to_string()))?.is_some() {
            number += 1;
        }
        Project { id: named.to_owned(), number: number.to_string() }
    } else {
        return Err(Refusal::parameter("project", named, "Must be a project id or number."));
    };

    spring_organization(tx, ORGANIZATION_ID)?;
    let Project { id, number } = &project;
    let body = json!({
        "name": format!("projects/{number}"),
        "parent": format!("organizations/{ORGANIZATION_ID}"),
        "projectId": id,
        "displayName": id,
    });
    let name = activate(tx, &PROJECT, &full_name(id), body)?;
    iam::create_default_compute_account(tx, &project)?;
    let compute_agent = format!("service-{number}@compute-system.iam.gserviceaccount.com");
    let apis_agent = format!("{number}@cloudservices.gserviceaccount.com");
    let bindings = [("roles/compute.serviceAgent", compute_agent), ("roles/editor", apis_agent)]
        .map(|(role, email)| json!({"role": role, "members": [format!("serviceAccount:{email}")]}));
    policy::write(tx, &name, json!({"bindings": bindings}))?;
    Ok(project)
}

/// Ids shorter than six characters cannot be created, but APIs accept them in URLs.
fn is_project_id(id: &str) -> bool {
    match id.split_once(':') {
        Some((domain, id)) => domain.split('.').all(is_label) && is_label(id),
        None => is_label(id),
    }
}

pub fn spring_organization(tx: &Tx, id: &str) -> Result<()> {
    if !is_number(id) {
        return Err(Refusal::invalid(format!("'{id}' is not the number of an organization.")));
    }
    let name = format!("organizations/{id}");
    if tx.peek(&API.full_name(&name))?.is_none() {
        let body =
            json!({"name": name, "displayName": "example.com", "directoryCustomerId": "C00000000"});
        activate(tx, &ORGANIZATION, &API.full_name(&name), body)?;
    }
    Ok(())
}

fn activate(tx: &Tx, kind: &Kind, name: &str, mut body: Value) -> Result<String> {
    body["state"] = "ACTIVE".into();
    body["createTime"] = tx.timestamp().into();
    body["updateTime"] = tx.timestamp().into();
    body["etag"] = (API.etag)(tx.next_id()).into();
    Ok(resource::put(tx, kind, name, None, body)?.name)
}
