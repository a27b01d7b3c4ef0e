//! Fetches one provider package into a scratch folder, and checks it there.

use std::collections::BTreeSet;
use std::fmt;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use reqwest::Url;
use terrane_address::ProviderSource;

use crate::Result;
use crate::archive::{self, Format};
use crate::digest::{self, Digests, h1};
use crate::disk::{self, Stage, cannot};
use crate::http::Http;

/// What an origin says about a package.
pub(super) struct Offer {
    pub location: Location,
    /// The package must have one of these checksums, if there are any.
    pub one_of: BTreeSet<String>,
    /// The checksums that the publisher signed, for every platform.
    pub signed: BTreeSet<String>,
    pub trust: Trust,
}

pub(super) enum Location {
    Folder(PathBuf),
    Archive(PathBuf),
    Remote(Url),
}

/// What stands behind a package, apart from the lock file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Trust {
    Unauthenticated,
    Checksum,
    Signed { key_id: String },
}

impl fmt::Display for Trust {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Trust::Unauthenticated => f.write_str("unauthenticated"),
            Trust::Checksum => f.write_str("verified checksum"),
            Trust::Signed { key_id } => write!(f, "signed, key ID {key_id}"),
        }
    }
}

pub(super) struct Package {
    pub stage: Stage,
    /// The `h1:` checksum of the unpacked files.
    pub h1: String,
    /// That one, and those of the archive.
    pub checksums: BTreeSet<String>,
}

impl Offer {
    /// A folder is linked to, not copied.
    pub fn fetch(&self, http: &Http, digests: &Digests, stage: Stage) -> Result<Package> {
        let package = match &self.location {
            Location::Folder(dir) => {
                stage.link(dir)?;
                let h1 = h1(&digests.of_files(dir)?);
                Package { stage, checksums: [h1.clone()].into(), h1 }
            }
            Location::Archive(zip) => Package::unpack(zip, stage, &self.one_of)?,
            Location::Remote(url) => {
                http.download(url, &stage.download())?;
                Package::unpack(&stage.download(), stage, &self.one_of)?
            }
        };
        if !package.is_among(&self.one_of) {
            return Err(NOT_AS_ANNOUNCED.to_owned());
        }
        Ok(package)
    }
}

const NOT_AS_ANNOUNCED: &str = "The package does not have the checksum that was announced for it.";

impl Package {
    pub fn unpack(zip: &Path, stage: Stage, announced: &BTreeSet<String>) -> Result<Package> {
        let zh = format!("zh:{}", Digests::default().of_file(zip)?);
        // An archive that can already be told to be the wrong one is not opened.
        let is_other = |hash: &String| hash.starts_with("zh:") && *hash != zh;
        if !announced.is_empty() && announced.iter().all(is_other) {
            return Err(NOT_AS_ANNOUNCED.to_owned());
        }
        let folders = archive::unpack(zip, Format::Zip, &stage.package())?;
        let mut files = Digests::default().of_files(&stage.package())?;
        let unpacked = h1(&files);
        // Terraform's `h1:` of an archive counts an entry for a folder as an empty file.
        files.extend(folders.into_iter().map(|name| (name, digest::of_bytes(b""))));
        Ok(Package { stage, checksums: [zh, unpacked.clone(), h1(&files)].into(), h1: unpacked })
    }

    /// An empty set rules nothing out.
    pub fn is_among(&self, hashes: &BTreeSet<String>) -> bool {
        hashes.is_empty() || !self.checksums.is_disjoint(hashes)
    }

    /// Some archives carry no permissions. A mirror's own folder is left as it is.
    pub fn make_runnable(&self, provider: &ProviderSource) -> Result<()> {
        let dir = self.stage.package();
        if dir.is_symlink() {
            return program_in(&dir, provider).map(drop);
        }
        let program = dir.join(program_in(&dir, provider)?);
        fs::set_permissions(&program, Permissions::from_mode(0o755))
            .map_err(cannot("change", &program))
    }
}

/// The name of the provider's program among the files of a package.
pub(super) fn program_in(dir: &Path, provider: &ProviderSource) -> Result<String> {
    let prefix = format!("terraform-provider-{}", provider.name);
    let is_it = |name: &String| {
        name.strip_prefix(&prefix)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '.']))
            && dir.join(name).is_file()
    };
    let found = disk::names_in(dir)?.into_iter().find(is_it);
    found.ok_or_else(|| format!("The package holds no program named {prefix}."))
}
