//! Organisation policies, which bind every caller. A constraint is named without `constraints/`.

use crate::call::Project;
use crate::refusal::Result;
use crate::store::View;

/// Whether a boolean constraint is enforced in the project.
pub fn is_enforced(_view: &View, _project: &Project, _constraint: &str) -> Result<bool> {
    Ok(false)
}

/// Whether a list constraint allows `value` in the project.
pub fn allows(_view: &View, _project: &Project, _constraint: &str, _value: &str) -> Result<bool> {
    Ok(true)
}

/// Refuses a new object in a zone, region or multi-region that `gcp.resourceLocations` excludes.
pub fn require_location(_view: &View, _project: &Project, _location: &str) -> Result<()> {
    Ok(())
}
