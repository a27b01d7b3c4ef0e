//! The places that offer providers, and what a mirror says about one.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use reqwest::Url;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use terrane_address::ProviderSource;
use terrane_config::version::Version;

use super::package::{Location, Offer, Trust};
use super::{Build, Platform, folder_of, registry};
use crate::http::{Access, Document, Http, below, shown};
use crate::{Result, disk};

#[derive(Clone, PartialEq)]
pub enum Origin {
    /// The one that the provider's address names.
    Registry,
    Folder(PathBuf),
    Network(Url),
}

#[derive(Default)]
pub(super) struct Listing {
    pub versions: BTreeSet<Version>,
    pub warnings: Vec<String>,
}

/// A network mirror's `VERSION.json`, by platform.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct Archives {
    pub archives: BTreeMap<String, Archive>,
}

#[derive(Deserialize, Serialize)]
pub(super) struct Archive {
    pub hashes: Option<BTreeSet<String>>,
    pub url: String,
}

impl Origin {
    /// Empty, if the provider is not known here.
    pub(super) fn list(&self, http: &Http, provider: &ProviderSource) -> Result<Listing> {
        #[derive(Deserialize)]
        struct Index {
            versions: BTreeMap<String, IgnoredAny>,
        }
        let versions = match self {
            Origin::Registry => return registry::list(http, provider),
            Origin::Folder(base) => {
                let mut versions: BTreeSet<_> = packed(base, provider)?.into_keys().collect();
                let names = disk::names_in(&folder_of(base, provider))?;
                versions.extend(names.iter().filter_map(|name| name.parse().ok()).filter(
                    |version| {
                        let dir = folder_of(base, provider).join(Version::to_string(version));
                        disk::names_in(&dir).is_ok_and(|platforms| !platforms.is_empty())
                    },
                ));
                versions
            }
            Origin::Network(base) => match mirrored(http, base, provider, "index")? {
                Some(index) => {
                    index.json::<Index>()?.versions.keys().flat_map(|v| v.parse()).collect()
                }
                None => BTreeSet::new(),
            },
        };
        Ok(Listing { versions, warnings: Vec::new() })
    }

    pub(super) fn offer(&self, http: &Http, build: Build) -> Result<Option<Offer>> {
        let unsigned = |location, one_of: BTreeSet<String>| Offer {
            location,
            trust: if one_of.is_empty() { Trust::Unauthenticated } else { Trust::Checksum },
            one_of,
            signed: BTreeSet::new(),
        };
        match self {
            Origin::Registry => registry::offer(http, build),
            Origin::Folder(base) => {
                let (dir, zip) = (build.unpacked_in(base), build.packed_in(base));
                let found = (dir.is_dir().then_some(Location::Folder(dir)))
                    .or(zip.is_file().then_some(Location::Archive(zip)));
                Ok(found.map(|location| unsigned(location, BTreeSet::new())))
            }
            Origin::Network(base) => {
                let found = mirrored(http, base, build.provider, &build.version.to_string())?;
                let Some(document) = found else { return Ok(None) };
                let archive =
                    document.json::<Archives>()?.archives.remove(&build.platform.to_string());
                let Some(Archive { hashes, url }) = archive else { return Ok(None) };
                Ok(Some(unsigned(
                    Location::Remote(document.link(&url)?),
                    hashes.unwrap_or_default(),
                )))
            }
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Origin::Registry => f.write_str("its registry"),
            Origin::Folder(dir) => dir.display().fmt(f),
            Origin::Network(url) => f.write_str(&shown(url)),
        }
    }
}

fn mirrored(
    http: &Http,
    base: &Url,
    provider: &ProviderSource,
    name: &str,
) -> Result<Option<Document>> {
    let file = format!("{name}.json");
    http.find(
        &below(base, &[&provider.host, &provider.namespace, &provider.name, &file]),
        Access::WithToken,
    )
}

/// The zip archives of a provider in a filesystem mirror.
pub(super) fn packed(
    base: &Path,
    provider: &ProviderSource,
) -> Result<BTreeMap<Version, Vec<Platform>>> {
    let prefix = format!("terraform-provider-{}_", provider.name);
    let read = |name: &str| {
        let (version, platform) =
            name.strip_prefix(&prefix)?.strip_suffix(".zip")?.split_once('_')?;
        Some((version.parse().ok()?, platform.parse().ok()?))
    };
    let mut builds = BTreeMap::<_, Vec<_>>::new();
    for (version, platform) in
        disk::names_in(&folder_of(base, provider))?.iter().filter_map(|name| read(name))
    {
        builds.entry(version).or_default().push(platform);
    }
    Ok(builds)
}
