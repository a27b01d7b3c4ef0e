//! Finds the program of a provider that `init` installed, and checks it against the lock file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use terrane_address::ProviderSource;
use terrane_hcl::{Diagnostic, Diagnostics};

use super::package::program_in;
use super::{Build, Lock, Locks, Platform, Requirements};
use crate::digest::{Digests, h1};
use crate::{Settings, WorkingDir};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Executable {
    pub path: PathBuf,
    /// The file's SHA-256, in hexadecimal.
    pub checksum: String,
}

/// The providers of an initialised folder.
pub struct Installed {
    pub locks: Locks,
    dir: PathBuf,
    overrides: BTreeMap<ProviderSource, PathBuf>,
    digests: Digests,
}

impl Installed {
    pub fn open(working: &WorkingDir, settings: &Settings) -> Result<Installed, Diagnostic> {
        Ok(Installed {
            locks: Locks::read(&working.root)?,
            dir: working.providers(),
            overrides: settings.overrides.clone(),
            digests: settings.digests.clone(),
        })
    }

    /// The program of each of these providers but the built-in one.
    pub fn executables(
        &self,
        required: &Requirements,
    ) -> Result<BTreeMap<ProviderSource, Executable>, Diagnostics> {
        let (mut found, mut unlocked, mut missing) = (BTreeMap::new(), Vec::new(), Vec::new());
        let mut cure = "terrane init";
        for (provider, constraints) in required.iter().filter(|(source, _)| !source.is_builtin()) {
            let locked =
                self.locks.0.get_key_value(provider).or_else(|| self.locks.twin_of(provider));
            let executable = match (self.overrides.get(provider), locked) {
                (Some(dir), _) => self.program(dir, provider),
                (None, Some((name, lock)))
                    if constraints.is_empty() || constraints.allows(&lock.version) =>
                {
                    self.verified(name, lock)
                }
                (None, Some((_, Lock { version, .. }))) => {
                    cure = "terrane init -upgrade";
                    unlocked.push(format!(
                        "provider {provider}: the locked version {version} does not meet the constraints \"{constraints}\""
                    ));
                    continue;
                }
                (None, None) => {
                    unlocked
                        .push(format!("provider {provider}: required, but no version is selected"));
                    continue;
                }
            };
            match executable {
                Ok(executable) => drop(found.insert(provider.clone(), executable)),
                Err(problem) => missing.push(format!("{provider}: {problem}")),
            }
        }
        let complaints = [
            (
                "Inconsistent dependency lock file",
                "The lock file does not fit the configuration",
                unlocked,
                cure,
            ),
            (
                "Required plugins are not installed",
                "The installed providers do not fit the lock file",
                missing,
                "terrane init",
            ),
        ];
        let errors: Diagnostics = (complaints.into_iter())
            .filter(|(_, _, problems, _)| !problems.is_empty())
            .map(|(summary, opening, problems, cure)| {
                let list = problems.join("\n  - ");
                Diagnostic::error(
                    summary,
                    format!("{opening}:\n  - {list}\n\nTo put this right, run:\n  {cure}"),
                )
            })
            .collect();
        if errors.is_empty() { Ok(found) } else { Err(errors) }
    }

    fn verified(&self, provider: &ProviderSource, lock: &Lock) -> crate::Result<Executable> {
        let (version, platform) = (&lock.version, &Platform::current());
        let dir = Build { provider, version, platform }.unpacked_in(&self.dir);
        if !dir.is_dir() {
            return Err(format!("there is no package of version {version} for {platform}"));
        }
        let mut files = self.digests.of_files(&dir)?;
        if !lock.hashes.is_empty() && !lock.hashes.contains(&h1(&files)) {
            return Err(format!(
                "the package of version {version} matches no checksum in the lock file"
            ));
        }
        let name = program_in(&dir, provider)?;
        let checksum = files.remove(&name).ok_or("the package changed while it was read")?;
        Ok(Executable { path: dir.join(name), checksum })
    }

    fn program(&self, dir: &Path, provider: &ProviderSource) -> crate::Result<Executable> {
        let path = dir.join(program_in(dir, provider)?);
        Ok(Executable { checksum: self.digests.of_file(&path)?, path })
    }
}

/// What to tell the user while `dev_overrides` are set.
pub fn override_warning(settings: &Settings) -> Option<Diagnostic> {
    let line = |(provider, dir): (&ProviderSource, &PathBuf)| {
        format!("\n - {} in {}", provider.short(), dir.display())
    };
    let list: String = settings.overrides.iter().map(line).collect();
    let detail = format!(
        "The CLI configuration replaces these providers with local builds, which are neither installed nor checked:{list}"
    );
    (!list.is_empty())
        .then(|| Diagnostic::warning("Provider development overrides are in effect", detail))
}
