//! Organisation policies, which bind every caller. A constraint is named without `constraints/`.

use crate::call::Project;
use crate::refusal::{Refusal, Result};
use crate::services::org_policy::Effective;
use crate::services::project_name;
use crate::services::resource_manager::named;
use crate::store::View;

/// Whether a boolean constraint is enforced in the project.
pub fn is_enforced(view: &View, project: &Project, constraint: &str) -> Result<bool> {
    if !view.is_guarded() {
        return Ok(false);
    }
    let policies = Effective::at(view, &project_name(&project.id), constraint)?;
    let is_enforced = policies.is_enforced();
    // A request that complies would pass without the policy too, so it relies only on one that
    // lifts what is enforced above.
    if !is_enforced && policies.inherited().is_enforced() {
        policies.rely_on_nearest(view)?;
    }
    Ok(is_enforced)
}

/// Whether a list constraint allows `value` in the project.
pub fn allows(view: &View, project: &Project, constraint: &str, value: &str) -> Result<bool> {
    if !view.is_guarded() {
        return Ok(true);
    }
    let policies = Effective::at(view, &project_name(&project.id), constraint)?;
    let is_allowed = policies.allows(view, value)?;
    if !is_allowed || !policies.inherited().allows(view, value)? {
        policies.rely_on_nearest(view)?;
    }
    Ok(is_allowed)
}

/// How Compute refuses what a constraint forbids.
pub fn violation(project: &Project, constraint: &str, why: impl std::fmt::Display) -> Refusal {
    Refusal::condition_not_met(format!(
        "Constraint constraints/{constraint} violated for project {}. {why}",
        project.number
    ))
}

/// Refuses a new object in a zone, region or multi-region that `gcp.resourceLocations` excludes.
pub fn require_location(view: &View, project: &Project, location: &str) -> Result<()> {
    if allows(view, project, "gcp.resourceLocations", &location.to_ascii_lowercase())? {
        return Ok(());
    }
    Err(Refusal::condition_not_met(format!(
        "Location '{location}' violates constraint constraints/gcp.resourceLocations on the \
         resource projects/{}.",
        project.id
    )))
}

/// Whether the project goes without a default network. One that is only named always has it.
pub fn skips_default_network(view: &View, project: &Project) -> Result<bool> {
    let name = project_name(&project.id);
    Ok(view.peek(&name)?.is_some_and(|record| named::is_created(&record))
        && Effective::at(view, &name, "compute.skipDefaultNetworkCreation")?.is_enforced())
}
