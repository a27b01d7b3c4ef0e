//! `modules.json`: which module was installed where.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use terrane_config::ModuleRequest;
use terrane_hcl::Diagnostic;

use super::source::Source;
use crate::{WorkingDir, disk};

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "PascalCase", default)]
pub(super) struct Record {
    /// The names of the calls that lead to the module, with dots between.
    pub key: String,
    pub source: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub version: String,
    pub dir: PathBuf,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(rename_all = "PascalCase")]
struct File {
    modules: Option<Vec<Record>>,
}

pub struct Manifest {
    root: PathBuf,
    file: PathBuf,
    pub(super) records: BTreeMap<String, Record>,
}

impl Manifest {
    /// Empty, where `init` has not run.
    pub fn read(working: &WorkingDir) -> Result<Manifest, Diagnostic> {
        let file = working.root.join(working.modules()).join("modules.json");
        let failed = |detail| Diagnostic::error("Failed to read modules manifest file", detail);
        let text = disk::read_if_present(&file).map_err(failed)?.filter(|text| !text.is_empty());
        let read: Option<File> =
            (text.as_deref().map(serde_json::from_str).transpose()).map_err(|error| {
                failed(format!("{}: {error}. Delete it, and run \"terrane init\".", file.display()))
            })?;
        let records = read.and_then(|read| read.modules).into_iter().flatten();
        let records = records.map(|record| (record.key.clone(), record)).collect();
        Ok(Manifest { root: working.root.clone(), file, records })
    }

    /// The folder of a module, if it is installed as its call now describes it.
    pub fn locate(&self, request: &ModuleRequest) -> Result<PathBuf, Diagnostic> {
        let stale = |summary, problem: &str, at| {
            Diagnostic::error(summary, format!("{problem} Run \"terrane init\" to install it."))
                .at(at)
        };
        let absent =
            || stale("Module not installed", "This module is not installed.", request.header);
        let record = self.records.get(&key(request)).ok_or_else(absent)?;
        if record.source != recorded_source(request)? {
            let problem = "This module was installed from another source.";
            return Err(stale("Module source has changed", problem, request.source_span));
        }
        if request
            .version
            .is_some_and(|wanted| !record.version.parse().is_ok_and(|have| wanted.allows(&have)))
        {
            let problem = format!(
                "The installed version {} of this module is no longer allowed.",
                record.version
            );
            return Err(stale(
                "Module version requirements have changed",
                &problem,
                request.source_span,
            ));
        }
        let installed = || self.root.join(&record.dir).is_dir().then(|| record.dir.clone());
        request.local_dir().or_else(installed).ok_or_else(absent)
    }

    pub(super) fn write(&self) -> Result<(), Diagnostic> {
        let root = Record { dir: ".".into(), ..Record::default() };
        let others = self.records.values().filter(|record| !record.key.is_empty()).cloned();
        let file = File { modules: Some([root].into_iter().chain(others).collect()) };
        let text = serde_json::to_string(&file).map_err(|error| error.to_string());
        text.and_then(|text| disk::write(&self.file, &text.replace('&', "\\u0026")))
            .map_err(|detail| Diagnostic::error("Failed to update module manifest", detail))
    }
}

pub(super) fn key(request: &ModuleRequest) -> String {
    request.path.names().join(".")
}

pub(super) fn parse(request: &ModuleRequest) -> Result<Source, Diagnostic> {
    Source::parse(request.source).map_err(|detail| {
        Diagnostic::error("Invalid module source address", detail).at(request.source_span)
    })
}

/// Where a local source leads from a folder, or nothing for any other source.
pub(super) fn local_dir_from(request: &ModuleRequest, parent_dir: &Path) -> Option<PathBuf> {
    ModuleRequest { parent_dir, ..*request }.local_dir()
}

pub(super) fn recorded_source(request: &ModuleRequest) -> Result<String, Diagnostic> {
    match local_dir_from(request, Path::new(".")).map(|path| path.display().to_string()) {
        Some(path) if path.starts_with("../") => Ok(path),
        Some(path) => Ok(format!("./{path}")),
        None => Ok(parse(request)?.to_string()),
    }
}
