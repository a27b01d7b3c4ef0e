//! The module registry protocol.

use serde::Deserialize;
use terrane_config::version::{Constraints, Version};

use super::fetch::pointed_to;
use super::source::{Listed, Remote, Source};
use crate::Result;
use crate::http::{Access, Document, Http, below};

#[derive(Deserialize)]
struct Versions {
    modules: Vec<Module>,
}

#[derive(Deserialize)]
struct Module {
    versions: Option<Vec<Release>>,
}

#[derive(Deserialize)]
struct Release {
    version: String,
}

#[derive(Deserialize)]
struct Download {
    location: String,
}

/// The newest version that the constraints allow, and where its package is.
pub fn resolve(
    http: &Http,
    module: &Listed,
    constraints: &Constraints,
) -> Result<(Version, Source<Remote>)> {
    let ask = |path: &[&str]| -> Result<Document> {
        let base = below(
            &http.service(&module.host, "modules.v1")?,
            &module.path.each_ref().map(|part| &**part),
        );
        let found = http.find(&below(&base, path), Access::WithToken)?;
        found.ok_or_else(|| format!("The registry does not have {module}."))
    };
    let Versions { modules } = ask(&["versions"])?.json()?;
    let releases = modules.into_iter().take(1).flat_map(|module| module.versions).flatten();
    let releases: Vec<(Version, String)> =
        releases.filter_map(|Release { version }| Some((version.parse().ok()?, version))).collect();
    let Some((version, as_listed)) =
        releases.iter().filter(|(version, _)| constraints.allows(version)).max()
    else {
        return Err(match releases.iter().max() {
            Some((newest, _)) if !constraints.is_empty() => {
                format!(
                    "No version of {module} meets the constraints \"{constraints}\"; the newest is {newest}."
                )
            }
            _ => format!("The registry has no release of {module}."),
        });
    };
    let answer = ask(&[as_listed, "download"])?;
    let location = match answer.header("x-terraform-get") {
        Some(location) => location.to_owned(),
        None => answer.json::<Download>()?.location,
    };
    Ok((version.clone(), pointed_to(&answer, &location)?))
}
