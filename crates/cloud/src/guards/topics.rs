//! The Pub/Sub topics to which services publish.

use super::callers;
use crate::call::Project;
use crate::refusal::Result;
use crate::services::{self, agents};
use crate::store::View;

pub const PREFIX: &str = "//pubsub.googleapis.com/";

/// Why the identity of `service` cannot publish to `topic`, a relative name, if it cannot.
pub fn obstacle(
    view: &View,
    project: &Project,
    service: &str,
    topic: &str,
) -> Result<Option<String>> {
    let name = services::by_project_id(view, &format!("{PREFIX}{topic}"))?;
    let agent = agents::email(project, service);
    let member = format!("serviceAccount:{agent}");
    let works = !view.is_guarded()
        || view.find(&name)?.is_some()
            && callers::may(view, &member, "pubsub.topics.publish", &name)?;
    Ok((!works).then(|| {
        format!(
            "The service account '{agent}' does not have permission to publish messages to the \
             Cloud Pub/Sub topic '{name}', or that topic does not exist."
        )
    }))
}
