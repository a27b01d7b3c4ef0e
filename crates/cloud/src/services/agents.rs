//! The service identities with which Google's services act in a project.

use crate::call::Project;

/// The email of the identity of `service`, such as `storage.googleapis.com`.
pub fn email(project: &Project, service: &str) -> String {
    let domain = match service.trim_end_matches(".googleapis.com") {
        "compute" => "compute-system".to_owned(),
        "container" => "container-engine-robot".to_owned(),
        "servicenetworking" => "service-networking".to_owned(),
        "sqladmin" => "gcp-sa-cloud-sql".to_owned(),
        "storage" => "gs-project-accounts".to_owned(),
        other => format!("gcp-sa-{other}"),
    };
    format!("service-{}@{domain}.iam.gserviceaccount.com", project.number)
}
