//! Runs the tests that need the real Terraform, OpenTofu and providers.

use crate::Result;
use crate::tools::{Tools, cargo, run};

/// `filters` go to the test binary, and leave out the rest.
pub fn test(filters: &[std::ffi::OsString]) -> Result<()> {
    run(Tools::install()?
        .command(cargo())?
        .args(["test", "--workspace", "--features", "terrane/parity", "--test", "suite", "--"])
        .args(filters))?;
    if filters.is_empty() {
        crate::differential::quick()?;
        crate::lifecycle::test(&[])?;
        crate::quickstart::test(&[])?;
        crate::blueprints::test(&[])?;
        crate::gcloud::test(&[])?;
        crate::conformance::test(&[])?;
        crate::faults::test_each_kind()?;
    }
    Ok(())
}
