//! The service identities with which Google's services act in a project.

use serde_json::{Value, json};

use super::project_name;
use crate::call::Project;
use crate::fields::push;
use crate::policy;
use crate::refusal::Result;
use crate::store::Tx;

const COMPUTE: &str = "compute.googleapis.com";

/// The role that Google grants an identity in its project when it makes it.
const ROLES: &[(&str, &str)] = &[
    ("artifactregistry.googleapis.com", "roles/artifactregistry.serviceAgent"),
    (COMPUTE, "roles/compute.serviceAgent"),
    ("container.googleapis.com", "roles/container.serviceAgent"),
    ("pubsub.googleapis.com", "roles/pubsub.serviceAgent"),
    ("servicenetworking.googleapis.com", "roles/servicenetworking.serviceAgent"),
];

/// The email of the identity of `service`, such as `storage.googleapis.com`.
pub fn email(project: &Project, service: &str) -> String {
    let name = service.split('.').next().unwrap_or_default();
    let domain = match name {
        "cloudbuild" => return format!("{}@cloudbuild.gserviceaccount.com", project.number),
        "cloudfunctions" => "gcf-admin-robot",
        "composer" => "cloudcomposer-accounts",
        "compute" => "compute-system",
        "container" => "container-engine-robot",
        "containerregistry" => "containerregistry",
        "dataflow" => "dataflow-service-producer-prod",
        "dataproc" => "dataproc-accounts",
        "file" => "cloud-filer",
        "redis" => "cloud-redis",
        "run" => "serverless-robot-prod",
        "servicenetworking" => "service-networking",
        "sqladmin" => "gcp-sa-cloud-sql",
        "storage" => "gs-project-accounts",
        _ => &format!("gcp-sa-{name}"),
    };
    format!("service-{}@{domain}.iam.gserviceaccount.com", project.number)
}

/// Grants the identities of all services their roles.
pub fn grant_all(tx: &Tx, project: &Project) -> Result<()> {
    grant(tx, project, |_| true)
}

/// Grants the identities of the chosen services their roles.
pub fn grant(tx: &Tx, project: &Project, is_chosen: impl Fn(&str) -> bool) -> Result<()> {
    let chosen = ROLES.iter().filter(|(service, _)| is_chosen(service));
    let mut grants: Vec<_> =
        chosen.map(|(service, role)| (*role, email(project, service))).collect();
    if is_chosen(COMPUTE) {
        grants.push((
            "roles/editor",
            format!("{}@cloudservices.gserviceaccount.com", project.number),
        ));
    }
    if grants.is_empty() {
        return Ok(());
    }
    let name = project_name(&project.id);
    let stored = tx.peek(&format!("{name}/iamPolicy"))?;
    let mut policy: Value = stored.map_or_else(|| json!({}), |record| record.body);
    for (role, email) in grants {
        let member = format!("serviceAccount:{email}");
        push(&mut policy["bindings"], json!({"role": role, "members": [member]}));
    }
    tx.by_itself(|tx| policy::write(tx, &name, policy)).map(drop)
}
