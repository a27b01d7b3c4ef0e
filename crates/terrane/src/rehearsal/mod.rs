//! `-local`: the embedded cloud in place of the real one, with everything under one folder.

pub mod given;
pub mod partial;
pub mod plugins;
pub mod usage;
pub mod venue;
pub mod versions;

use std::cell::LazyCell;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use terrane_address::ProviderSource;
use terrane_config::Config;
use terrane_google::Google;
use terrane_hcl::{Diagnostic, Diagnostics};
use terrane_plan::Plan;
use terrane_provider::Provider;

use crate::app::{App, file_error};
use venue::Venue;

pub const DIR: &str = ".terrane";
pub const CLOUD_FILE: &str = "cloud.db";

#[derive(Clone)]
pub struct Rehearsal {
    pub venue: Arc<Venue>,
    /// The IAM member of `-as`.
    pub caller: Option<String>,
    /// What the origin of each request starts with.
    pub origin_prefix: &'static str,
    pub stacks: OnceLock<given::Stacks>,
}

impl Rehearsal {
    /// On the cloud of the current folder.
    pub fn lasting() -> Result<Self, Diagnostic> {
        let dir =
            std::path::absolute(DIR).map_err(|error| file_error("find the folder", DIR, error))?;
        Ok(Self::on(Some(dir)))
    }

    /// On the cloud in `dir`, or on one in memory.
    pub fn on(dir: Option<PathBuf>) -> Self {
        Self {
            venue: Venue::new(dir).into(),
            caller: None,
            origin_prefix: "",
            stacks: OnceLock::new(),
        }
    }

    /// Tells the cloud which APIs a plan enables, so that they start off.
    pub fn expect(&self, plan: &Plan) {
        // If the cloud cannot be opened, the apply says so.
        if let Ok(cloud) = self.venue.cloud() {
            terrane_check::expect_enabling(cloud, plan);
        }
    }
}

pub fn create_dir() -> Result<&'static Path, Diagnostic> {
    create_private_dir(Path::new(DIR))
}

/// A cloud's folder holds secrets, so it is private and git ignores it.
pub fn create_private_dir(dir: &Path) -> Result<&Path, Diagnostic> {
    let created = (dir.parent().map_or(Ok(()), std::fs::create_dir_all))
        .and_then(|()| std::fs::DirBuilder::new().mode(0o700).create(dir))
        .and_then(|()| std::fs::write(dir.join(".gitignore"), "*\n"));
    match created {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
            Err(file_error("create the cloud's folder", dir, error))
        }
        _ => Ok(dir),
    }
}

pub fn is_google(source: &ProviderSource) -> bool {
    source.is_official() && matches!(&*source.name, "google" | "google-beta")
}

/// The blocks of which a rehearsal says less than it may seem to.
pub fn notices(app: &App, config: &Config) -> Diagnostics {
    let known = LazyCell::new(|| (app.google(app.rehearsal.as_ref()), config.providers()));
    // Validation refuses a type that no version of the provider has.
    let is_misspelt = |block: &terrane_config::ResourceBlock| {
        let (([stable, _], pins), source) = (&*known, &block.provider.source);
        stable.schema(block.address.mode, &block.address.type_name).is_none()
            && pins.get(source).is_some_and(|it| !versions::Pin::of(source, it).knows_more)
    };
    let blocks = config.modules.iter().flat_map(|module| module.resources.values());
    let notice = |block: &terrane_config::ResourceBlock| {
        let (source, type_name) = (&block.provider.source, &block.address.type_name);
        let why = match is_google(source) {
            true if !app.is_builtin()
                || Google::is_built_in(block.address.mode, type_name)
                || is_misspelt(block) =>
            {
                return None;
            }
            false if source.is_builtin() => return None,
            false if !plugins::runs(source) => {
                format!(
                    "The provider {} could reach something real, so it does not run",
                    source.short()
                )
            }
            false if plugins::acts_on(type_name) => return None,
            _ => format!("The embedded cloud does not serve {type_name}"),
        };
        let detail = format!("{why}. The results of this block are placeholders.");
        Some(Diagnostic::warning("Not checked", detail).at(block.header))
    };
    blocks.filter_map(notice).collect()
}
