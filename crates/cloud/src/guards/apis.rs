//! Whether a project may use an API.

use serde_json::json;

use super::org_policy;
use crate::call::Project;
use crate::refusal::{Refusal, Result};
use crate::services::resource_manager::{is_active, named};
use crate::services::{project_name, service_usage};
use crate::store::View;

/// Refuses the use of `service`, such as `compute.googleapis.com`, where it is not enabled or an
/// organisation policy restricts it.
pub fn require_enabled(view: &View, project: &Project, service: &str) -> Result<()> {
    if !view.is_guarded() {
        return Ok(());
    }
    let Some(record) = view.peek(&project_name(&project.id))? else { return Ok(()) };
    if named::is_created(&record) {
        view.find(&record.name)?;
    }
    let Project { id, number } = project;
    let refuse = |why: String, reason: &str| {
        let metadata = json!({"consumer": format!("projects/{number}"), "service": service});
        let info = json!({"reason": reason, "domain": "googleapis.com", "metadata": metadata});
        Refusal::forbidden(why).detail("ErrorInfo", info)
    };
    if !is_active(&record.body) {
        return Err(refuse(format!("Project #{number} has been deleted."), "CONSUMER_INVALID"));
    }
    if !service_usage::is_enabled(view, &record, service)? {
        let url = format!(
            "https://console.developers.google.com/apis/api/{service}/overview?project={id}"
        );
        let why = format!(
            "{service} has not been used in project {id} before or it is disabled. Enable it by \
             visiting {url} then retry. If you enabled this API recently, wait a few minutes for \
             the action to propagate to our systems and retry."
        );
        let link = json!({"description": "Google developers console API activation", "url": url});
        let refusal = refuse(why, "SERVICE_DISABLED").detail("Help", json!({"links": [link]}));
        return Err(refusal.reason("accessNotConfigured").domain("usageLimits"));
    }
    if !org_policy::allows(view, project, "gcp.restrictServiceUsage", service)? {
        let why = format!(
            "Request is disallowed by organization's constraints/gcp.restrictServiceUsage \
             constraint for 'projects/{number}' attempting to use service '{service}'."
        );
        return Err(refuse(why, "RESOURCE_USAGE_RESTRICTION_VIOLATED"));
    }
    Ok(())
}

/// Whether the API is on in the project, so that what it gives every project exists.
pub fn is_enabled(view: &View, project: &Project, service: &str) -> Result<bool> {
    match view.peek(&project_name(&project.id))? {
        Some(record) if named::is_created(&record) => {
            service_usage::is_enabled(view, &record, service)
        }
        _ => Ok(true),
    }
}
