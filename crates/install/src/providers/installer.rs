//! Chooses a version of each provider, and puts its package in the data folder.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use terrane_address::ProviderSource;
use terrane_config::version::{Constraints, Version};
use terrane_hcl::{Diagnostic, Diagnostics};

use super::package::{Location, Offer, Package, program_in};
use super::{Build, Lock, Locks, Origin, Platform, Requirements, Trust};
use crate::digest::h1;
use crate::disk::{self, Stage};
use crate::http::Http;
use crate::{Settings, WorkingDir};

/// Progress, for the caller to put into words.
pub enum Event<'a> {
    Locked(&'a ProviderSource),
    Finding(&'a ProviderSource, &'a Constraints),
    AlreadyInstalled(Build<'a>),
    FromCache(Build<'a>),
    Fetching(Build<'a>),
    Fetched(Build<'a>, &'a Trust),
}

pub struct Installer<'a> {
    /// The lock file as it should now be. Writing it is up to the caller.
    pub locks: Locks,
    pub warnings: Diagnostics,
    /// The providers whose new lock has a checksum for this platform alone.
    pub incomplete: Vec<ProviderSource>,
    working: &'a WorkingDir,
    pub(super) settings: &'a Settings,
    pub(super) http: Http<'a>,
    pub(super) report: &'a dyn Fn(Event),
}

impl<'a> Installer<'a> {
    pub fn new(
        working: &'a WorkingDir,
        settings: &'a Settings,
        locks: Locks,
        report: &'a dyn Fn(Event),
    ) -> Self {
        let (warnings, incomplete, http) = (Diagnostics::new(), Vec::new(), Http::new(settings));
        Installer { locks, warnings, incomplete, working, settings, http, report }
    }

    /// Leaves the same record of `-plugin-dir` as Terraform.
    pub fn record_plugin_dirs(&self, dirs: &[String]) -> Result<(), Diagnostic> {
        let file = self.working.providers().with_file_name("plugin_path");
        disk::write(&file, &format!("{:#}", serde_json::json!(dirs)))
            .map_err(|detail| Diagnostic::error("Failed to record -plugin-dir", detail))
    }

    /// With `upgrade`, locked versions are chosen afresh. One failure does not stop the others.
    pub fn install(&mut self, required: &Requirements, upgrade: bool) -> Result<(), Diagnostics> {
        let (mut errors, platform) = (Diagnostics::new(), &Platform::current());
        for (provider, constraints) in required {
            if provider.is_builtin() || self.settings.overrides.contains_key(provider) {
                continue;
            }
            let installed = self.choose(provider, constraints, upgrade).and_then(|version| {
                let build = Build { provider, version: &version, platform };
                self.provide(build, constraints)
                    .map_err(failed("Failed to install provider", build))
            });
            errors.extend(installed.err());
        }
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }

    pub(super) fn choose(
        &mut self,
        provider: &ProviderSource,
        constraints: &Constraints,
        upgrade: bool,
    ) -> Result<Version, Diagnostic> {
        let failure = |problem: String| {
            let detail = format!("Cannot choose a version of {}. {problem}", provider.short());
            Diagnostic::error("Failed to query available provider packages", detail)
        };
        if let Some(Lock { version, .. }) = self.locks.0.get(provider).filter(|_| !upgrade) {
            (self.report)(Event::Locked(provider));
            if constraints.is_empty() || constraints.allows(version) {
                return Ok(version.clone());
            }
            return Err(failure(format!(
                "The locked version {version} does not meet the constraints \"{constraints}\". To choose another, run \"terrane init -upgrade\"."
            )));
        }
        (self.report)(Event::Finding(provider, constraints));
        let (origins, mut versions) = (self.settings.origins(provider), BTreeSet::new());
        for origin in &origins {
            let listing = origin.list(&self.http, provider).map_err(failure)?;
            versions.extend(listing.versions);
            self.warnings.extend(listing.warnings.iter().map(|warning| {
                let detail = format!("The registry says of {}: {warning}", provider.short());
                Diagnostic::warning("Additional provider information from registry", detail)
            }));
        }
        let newest = versions.last().cloned();
        versions.retain(|version| constraints.allows(version));
        // A team that comes from OpenTofu stays on the version that it had locked.
        let twin = self.locks.twin_of(provider).map(|(_, lock)| &lock.version);
        let chosen =
            twin.filter(|version| !upgrade && versions.contains(version)).or(versions.last());
        chosen.cloned().ok_or_else(|| {
            let problem = match newest {
                None => format!("It is not in {}.", searched(&origins)),
                Some(newest) => format!(
                    "No release meets the constraints \"{constraints}\"; the newest is {newest}."
                ),
            };
            failure(format!(
                "{problem}\n\nTo see which modules ask for it, run:\n  terrane providers"
            ))
        })
    }

    fn provide(&mut self, build: Build, constraints: &Constraints) -> crate::Result<()> {
        let (own, cache) = (self.working.providers(), self.settings.plugin_cache.as_deref());
        let (target, mut hashes) = (build.unpacked_in(&own), self.locked_hashes(build));
        if !hashes.is_empty()
            && self.checksum_in(&own, build).is_some_and(|h1| hashes.contains(&h1))
        {
            (self.report)(Event::AlreadyInstalled(build));
            return Ok(());
        }
        let link_to = |dir: &Path| {
            let stage = Stage::inside(&own)?;
            stage.link(dir)?;
            if is_same_place(dir, &target) { Ok(()) } else { stage.commit(&target) }
        };
        let in_cache = cache.and_then(|cache| self.checksum_in(cache, build));
        let usable =
            in_cache.as_ref().filter(|h1| hashes.contains(*h1) || self.settings.trust_plugin_cache);
        if let Some((cache, h1)) = cache.zip(usable) {
            (self.report)(Event::FromCache(build));
            link_to(&build.unpacked_in(cache))?;
            hashes.insert(h1.clone());
        } else {
            let (offer, package) = self.fetch(build, cache.unwrap_or(&own), &hashes)?;
            let h1 = package.h1;
            match (&offer.location, cache) {
                (Location::Folder(dir), _) => link_to(dir)?,
                (_, None) => package.stage.commit(&target)?,
                (_, Some(cache)) => {
                    // Another folder may be running the copy that is there.
                    if self.checksum_in(cache, build).as_ref() != Some(&h1) {
                        package.stage.commit(&build.unpacked_in(cache))?;
                    }
                    link_to(&build.unpacked_in(cache))?;
                }
            }
            hashes.extend(offer.signed.into_iter().chain([h1]));
        }
        if hashes.len() == 1 && self.locked_hashes(build).is_empty() {
            self.incomplete.push(build.provider.clone());
        }
        self.record(build, constraints, hashes);
        Ok(())
    }

    /// The package has passed every check, and waits in a scratch folder inside `dir`.
    pub(super) fn fetch(
        &self,
        build: Build,
        dir: &Path,
        locked: &BTreeSet<String>,
    ) -> crate::Result<(Offer, Package)> {
        (self.report)(Event::Fetching(build));
        let origins = self.settings.origins(build.provider);
        let offer = origins.iter().find_map(|origin| origin.offer(&self.http, build).transpose());
        let offer = offer.unwrap_or_else(|| {
            Err(format!("There is no package for {} in {}.", build.platform, searched(&origins)))
        })?;
        let package = offer.fetch(&self.http, &self.settings.digests, Stage::inside(dir)?)?;
        if !package.is_among(locked) {
            return Err(format!(
                "The package matches none of the checksums in the lock file. If those were recorded on another platform, add this one's with \"terrane providers lock -platform={}\".",
                build.platform
            ));
        }
        package.make_runnable(build.provider)?;
        (self.report)(Event::Fetched(build, &offer.trust));
        Ok((offer, package))
    }

    pub(super) fn locked_hashes(&self, build: Build) -> BTreeSet<String> {
        let lock = self.locks.0.get(build.provider).filter(|lock| lock.version == *build.version);
        lock.map(|lock| lock.hashes.clone()).unwrap_or_default()
    }

    pub(super) fn record(
        &mut self,
        build: Build,
        constraints: &Constraints,
        hashes: BTreeSet<String>,
    ) {
        let lock =
            Lock { version: build.version.clone(), constraints: constraints.clone(), hashes };
        self.locks.0.insert(build.provider.clone(), lock);
    }

    /// Nothing, unless a readable package with its program is there.
    pub(super) fn checksum_in(&self, base: &Path, build: Build) -> Option<String> {
        let dir = build.unpacked_in(base);
        program_in(&dir, build.provider).ok()?;
        self.settings.digests.of_files(&dir).ok().map(|files| h1(&files))
    }
}

pub(super) fn failed(summary: &str, build: Build) -> impl Fn(String) -> Diagnostic {
    move |problem| Diagnostic::error(summary, format!("{build}: {problem}"))
}

/// A mirror or a cache may be the data folder itself. A link to itself would replace the package.
fn is_same_place(dir: &Path, target: &Path) -> bool {
    fs::canonicalize(dir)
        .is_ok_and(|dir| fs::canonicalize(target).is_ok_and(|target| dir == target))
}

fn searched(origins: &[Origin]) -> String {
    match origins {
        [] => "any place, since no method of provider_installation includes it".to_owned(),
        _ => origins.iter().map(Origin::to_string).collect::<Vec<_>>().join(" or "),
    }
}
