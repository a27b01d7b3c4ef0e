//! Work for other machines: checksums for more platforms, and filling a mirror.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{env, fs};

use serde_json::json;
use terrane_address::ProviderSource;
use terrane_config::version::Constraints;
use terrane_hcl::Diagnostic;

use super::installer::failed;
use super::origin::{Archive, Archives, packed};
use super::package::Package;
use super::{Build, Event, Installer, Platform, folder_of};
use crate::disk::{self, Stage, cannot};

impl Installer<'_> {
    /// Adds the checksums of a provider's packages to its lock. Those already there bind nothing:
    /// they may be another platform's.
    pub fn lock(
        &mut self,
        provider: &ProviderSource,
        constraints: &Constraints,
        platforms: &[Platform],
        use_cache: bool,
    ) -> Result<(), Diagnostic> {
        let version = &self.choose(provider, constraints, false)?;
        for platform in platforms {
            let build = Build { provider, version, platform };
            let mut hashes = self.locked_hashes(build);
            let cache = self.settings.plugin_cache.as_ref().filter(|_| use_cache);
            let cached = cache.and_then(|cache| self.checksum_in(cache, build));
            if let Some(h1) =
                cached.filter(|h1| hashes.contains(h1) || self.settings.trust_plugin_cache)
            {
                (self.report)(Event::FromCache(build));
                hashes.insert(h1);
            } else {
                let (offer, package) = (self.fetch(build, &env::temp_dir(), &BTreeSet::new()))
                    .map_err(failed("Could not retrieve providers for locking", build))?;
                hashes.extend(offer.signed.into_iter().chain([package.h1]));
            }
            self.record(build, constraints, hashes);
        }
        Ok(())
    }

    /// Puts a provider's archives in `dir`, with the index files of a network mirror.
    /// The origins must be remote ones.
    pub fn mirror(
        &mut self,
        provider: &ProviderSource,
        constraints: &Constraints,
        platforms: &[Platform],
        dir: &Path,
    ) -> Result<(), Diagnostic> {
        let version = &self.choose(provider, constraints, false)?;
        for platform in platforms {
            let build = Build { provider, version, platform };
            // A signed `zh:` covers every platform, where an `h1:` may be that of another.
            let mut locked = self.locked_hashes(build);
            if !locked.iter().any(|hash| hash.starts_with("zh:")) {
                locked.clear();
            }
            let stored = self.fetch(build, dir, &locked).and_then(|(_, package)| {
                let zip = build.packed_in(dir);
                let moved = disk::make_parent(&zip)
                    .and_then(|_| fs::rename(package.stage.download(), &zip));
                moved.map_err(cannot("write", &zip))
            });
            stored.map_err(failed("Cannot download provider release", build))?;
        }
        write_indexes(provider, dir)
            .map_err(|detail| Diagnostic::error("Failed to update indexes", detail))
    }
}

/// They list every archive in the folder, those of earlier runs too.
fn write_indexes(provider: &ProviderSource, base: &Path) -> crate::Result<()> {
    let (folder, mut versions) = (folder_of(base, provider), BTreeMap::new());
    for (version, platforms) in &packed(base, provider)? {
        let mut listed = Archives::default();
        for platform in platforms {
            let zip = Build { provider, version, platform }.packed_in(base);
            let package = Package::unpack(&zip, Stage::inside(base)?, &BTreeSet::new())?;
            let hashes = package.checksums.into_iter().filter(|hash| hash.starts_with("h1:"));
            let url = zip.file_name().unwrap_or_default().to_string_lossy().into_owned();
            listed
                .archives
                .insert(platform.to_string(), Archive { hashes: Some(hashes.collect()), url });
        }
        disk::write(&folder.join(format!("{version}.json")), &format!("{:#}", json!(listed)))?;
        versions.insert(version.to_string(), json!({}));
    }
    disk::write(&folder.join("index.json"), &format!("{:#}", json!({ "versions": versions })))
}
