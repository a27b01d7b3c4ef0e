//! Providers: choosing versions, fetching and checking packages, and finding them again.

mod installed;
mod installer;
mod lock_file;
mod mirror;
mod origin;
mod package;
mod platform;
mod registry;
pub(crate) mod signature;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use terrane_address::ProviderSource;
use terrane_config::version::{Constraints, Version};

pub use self::installed::{Executable, Installed, override_warning};
pub use self::installer::{Event, Installer};
pub use self::lock_file::{LOCK_FILE, Lock, Locks};
pub use self::origin::Origin;
pub use self::package::Trust;
pub use self::platform::Platform;
use crate::WorkingDir;

pub type Requirements = BTreeMap<ProviderSource, Constraints>;

impl WorkingDir {
    fn providers(&self) -> PathBuf {
        self.root.join(&self.data).join("providers")
    }
}

/// A provider's folder in a mirror, in the plugin cache or in the data folder.
pub(crate) fn folder_of(base: &Path, provider: &ProviderSource) -> PathBuf {
    base.join(provider.to_string())
}

/// One version of a provider, built for one platform.
#[derive(Clone, Copy)]
pub struct Build<'a> {
    pub provider: &'a ProviderSource,
    pub version: &'a Version,
    pub platform: &'a Platform,
}

impl Build<'_> {
    fn unpacked_in(&self, base: &Path) -> PathBuf {
        folder_of(base, self.provider).join(format!("{}/{}", self.version, self.platform))
    }

    fn packed_in(&self, base: &Path) -> PathBuf {
        let Build { provider, version, platform } = self;
        let name = format!("terraform-provider-{}_{version}_{platform}.zip", provider.name);
        folder_of(base, provider).join(name)
    }
}

impl fmt::Display for Build<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} v{}", self.provider.short(), self.version)
    }
}

/// Whether these are one of HashiCorp's providers, on Terraform's registry and on OpenTofu's.
pub fn are_twins(one: &ProviderSource, other: &ProviderSource) -> bool {
    one.is_official() && other.is_official() && one.name == other.name && one.host != other.host
}
