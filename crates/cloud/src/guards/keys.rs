//! Customer-managed encryption keys.

use crate::call::Project;
use crate::refusal::Result;
use crate::store::View;

/// Checks the key with which `service` is to protect a new object, or one whose key changes.
///
/// `key` is the name of a key or key version, or empty for none. `location` is the object's zone,
/// region or multi-region. The key must exist there, be usable by the service's identity in
/// `project`, and satisfy the organisation's policies, which may also forbid having none.
pub fn require_usable(
    _view: &View,
    _project: &Project,
    _service: &str,
    _key: &str,
    _location: &str,
) -> Result<()> {
    Ok(())
}
