//! OAuth scopes, which limit what a machine's account may do through Google's REST APIs.

use crate::{Step, Verdict};

const PREFIX: &str = "https://www.googleapis.com/auth/";
const ALL: &str = "cloud-platform";

/// The scopes besides `cloud-platform` that the methods needing a permission accept, narrowest
/// first. `None` for a service whose scopes are not modelled.
fn accepted(permission: &str) -> Option<Vec<&'static str>> {
    const STORAGE: [&str; 3] =
        ["devstorage.read_only", "devstorage.read_write", "devstorage.full_control"];
    let [service, collection, verb] = permission.splitn(3, '.').collect::<Vec<_>>()[..] else {
        return None;
    };
    let reads = matches!(verb, "get" | "list" | "downloadArtifacts");
    let own: &[&str] = match (service, collection, verb) {
        ("storage", ..) if reads => &STORAGE,
        ("storage", _, "create" | "delete") => &STORAGE[1..],
        ("storage", ..) => &STORAGE[2..],
        ("artifactregistry", _, "downloadArtifacts") => &STORAGE,
        ("artifactregistry", _, "uploadArtifacts") => &STORAGE[1..],
        ("compute", ..) if reads => &["compute.readonly", "compute"],
        ("compute", ..) => &["compute"],
        ("dns", ..) if reads => &["ndev.clouddns.readonly", "ndev.clouddns.readwrite"],
        ("dns", ..) => &["ndev.clouddns.readwrite"],
        ("logging", "logEntries", "create") => &["logging.write", "logging.admin"],
        ("monitoring", "timeSeries" | "metricDescriptors", "create") => {
            &["monitoring.write", "monitoring"]
        }
        ("pubsub", ..) => &["pubsub"],
        ("cloudkms", ..) => &["cloudkms"],
        ("cloudsql", ..) => &["sqlservice.admin"],
        // It is part of a call to another API.
        ("iam", _, "actAs") => return None,
        ("iam", ..) => &["iam"],
        ("artifactregistry" | "container" | "iap" | "resourcemanager" | "secretmanager", ..) => &[],
        _ => return None,
    };
    let has_read_only =
        reads && matches!(service, "artifactregistry" | "dns" | "resourcemanager" | "storage");
    Some(own.iter().copied().chain(has_read_only.then_some("cloud-platform.read-only")).collect())
}

/// Whether a token with `scopes` may be used for `permission`. The step names no object.
pub fn scopes_allow(scopes: &[&str], permission: &str) -> Step {
    let has =
        |wanted: &&str| scopes.iter().any(|scope| scope.trim_start_matches(PREFIX) == *wanted);
    let accepted = accepted(permission);
    if let Some(scope) = [ALL].into_iter().chain(accepted.iter().flatten().copied()).find(has) {
        return Step::new(Verdict::Yes, format!("the OAuth scope {scope} covers {permission}"));
    }
    let Some(accepted) = accepted else {
        return Step::new(
            Verdict::Unknown,
            format!("the scopes that cover {permission} are not modelled"),
        );
    };
    let held: Vec<_> = scopes.iter().map(|scope| scope.trim_start_matches(PREFIX)).collect();
    let least = accepted.first().filter(|it| !it.starts_with(ALL)).unwrap_or(&ALL);
    let or_all = if *least == ALL { String::new() } else { format!(", or {ALL}") };
    Step::new(
        Verdict::No,
        format!("none of its OAuth scopes [{}] covers {permission}", held.join(", ")),
    )
    .mended_by(format!("Add the scope {PREFIX}{least}{or_all}."))
}
