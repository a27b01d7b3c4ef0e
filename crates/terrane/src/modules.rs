//! Finds the modules that `init` has installed.

use std::path::PathBuf;

use terrane_config::{ModuleRequest, local_only};
use terrane_hcl::Diagnostic;

use crate::app::App;

pub fn manifest_path(app: &App) -> PathBuf {
    app.data_dir().join("modules").join("modules.json")
}

/// A rehearsal needs no `init` for local modules.
pub fn installed(app: &App) -> impl FnMut(&ModuleRequest) -> Result<PathBuf, Diagnostic> {
    let manifest = std::fs::read(manifest_path(app))
        .ok()
        .and_then(|bytes| serde_json::from_slice::<serde_json::Value>(&bytes).ok());
    let rehearsal = app.rehearsal;
    move |request| {
        let key = request.path.names().join(".");
        let mut records =
            manifest.iter().filter_map(|manifest| manifest["Modules"].as_array()).flatten();
        if rehearsal
            || records.any(|record| record["Key"] == *key && record["Source"] == request.source)
        {
            return local_only(request);
        }
        let detail =
            "This module is new, or its source has changed. Run \"terrane init\" to install it.";
        Err(Diagnostic::error("Module not installed", detail).at(request.header))
    }
}
