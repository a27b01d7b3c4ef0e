//! Installs each module as the configuration's loader comes to its call.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use terrane_config::version::{Constraints, Version};
use terrane_config::{Config, ModuleRequest};
use terrane_hcl::Diagnostic;

use super::fetch::{fetch, find_subdir};
use super::manifest::{self, Manifest, Record};
use super::registry;
use super::source::{Package, Remote, Source};
use crate::disk::{self, Stage, confine};
use crate::http::Http;
use crate::{Settings, WorkingDir};

/// Progress, for the caller to put into words. A key is like `network.subnets`.
pub enum Event<'a> {
    Downloading { key: &'a str, package: &'a str },
    Installed { key: &'a str, dir: &'a Path },
}

pub struct Installer<'a> {
    working: &'a WorkingDir,
    http: Http<'a>,
    upgrade: bool,
    report: &'a dyn Fn(Event),
    manifest: Manifest,
    changed: bool,
    /// Where this run has put each package, so that a second call of it needs no download.
    fetched: BTreeMap<Remote, PathBuf>,
    /// The registry's answers, by module and constraints.
    resolved: HashMap<String, (Version, Source<Remote>)>,
    /// For each module inside a fetched package, its folder from the top of that package.
    inside_package: HashMap<String, PathBuf>,
}

/// What to fetch for a source.
struct Found {
    /// For messages.
    name: String,
    remote: Remote,
    subdir: PathBuf,
    version: Option<Version>,
}

impl<'a> Installer<'a> {
    /// With `upgrade`, modules that are already installed are fetched again.
    pub fn new(
        working: &'a WorkingDir,
        settings: &'a Settings,
        upgrade: bool,
        report: &'a dyn Fn(Event),
    ) -> Result<Self, Diagnostic> {
        Ok(Installer {
            working,
            http: Http::new(settings),
            upgrade,
            report,
            manifest: Manifest::read(working)?,
            changed: false,
            fetched: BTreeMap::new(),
            resolved: HashMap::new(),
            inside_package: HashMap::new(),
        })
    }

    /// Serves as the loader's locator.
    pub fn install(&mut self, request: &ModuleRequest) -> Result<PathBuf, Diagnostic> {
        let key = manifest::key(request);
        // The key names a folder, and a test's run may have put any text into it.
        if key.contains('/') {
            let detail = format!("{key:?} cannot name a module's folder.");
            return Err(Diagnostic::error("Invalid module name", detail).at(request.header));
        }
        self.keep_inside_package(request, &key)?;
        if let Some(dir) = self.manifest.locate(request).ok().filter(|_| !self.upgrade) {
            return Ok(dir);
        }
        let (dir, version) = match request.local_dir() {
            Some(dir) => (dir, None),
            None => self.download(request, &key)?,
        };
        // What the old module called may lie in the package that has just been replaced.
        let below = self.manifest.records.range(format!("{key}.")..format!("{key}/"));
        for stale in below.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            self.manifest.records.remove(&stale);
        }
        (self.report)(Event::Installed { key: &key, dir: &dir });
        let (source, version) =
            (manifest::recorded_source(request)?, version.as_ref().map(Version::to_string));
        let record = Record {
            key: key.clone(),
            source,
            version: version.unwrap_or_default(),
            dir: dir.clone(),
        };
        self.manifest.records.insert(key, record);
        self.changed = true;
        Ok(dir)
    }

    /// Records what was installed, also when the configuration then failed to load.
    pub fn finish(mut self, loaded: Option<&Config>) -> Result<(), Diagnostic> {
        // The loader has followed the links in local paths, and Terraform records where they lead.
        for module in loaded.iter().flat_map(|config| config.modules.iter().skip(1)) {
            if let Some(record) = self.manifest.records.get_mut(&module.path.names().join(".")) {
                self.changed |= record.dir != module.dir;
                record.dir.clone_from(&module.dir);
            }
        }
        if self.changed { self.manifest.write() } else { Ok(()) }
    }

    /// Copies a module into the root folder, for `-from-module`.
    pub fn copy_into_root(&mut self, source: &str) -> Result<(), Diagnostic> {
        let root = &self.working.root;
        let mut attempt = || {
            let mut names = disk::names_in(root)?;
            names.retain(|name| name != ".git" && Path::new(name) != self.working.data);
            if let Some(name) = names.first() {
                return Err(format!("The folder must be empty, and it holds {name}."));
            }
            // The copy goes by way of a scratch folder, since the source may hold the root.
            let (stage, mut subdir) = (Stage::inside(&std::env::temp_dir())?, PathBuf::new());
            if source.starts_with("./") || source.starts_with("../") {
                disk::copy_tree(&root.join(source), &stage.package())?;
            } else {
                let found = self.find(Source::parse(source)?, None)?;
                fetch(&self.http, &found.remote, &stage)?;
                subdir = find_subdir(&stage.package(), &found.subdir)?;
            }
            disk::copy_tree(&stage.package().join(subdir), root)
        };
        attempt().map_err(|detail| Diagnostic::error("Failed to copy the module", detail))
    }

    fn keep_inside_package(
        &mut self,
        request: &ModuleRequest,
        key: &str,
    ) -> Result<(), Diagnostic> {
        let parent = key.rsplit_once('.').and_then(|(parent, _)| self.inside_package.get(parent));
        let place = match (request.local_dir(), parent) {
            (None, _) => {
                // A registry may add a subdirectory of its own, which only the record shows.
                let recorded = self.manifest.locate(request).ok();
                let top = self.working.modules().join(key);
                recorded.and_then(|dir| Some(dir.strip_prefix(top).ok()?.to_owned()))
            }
            (Some(_), None) => None,
            (Some(_), Some(parent)) => {
                let inside = manifest::local_dir_from(request, parent).as_deref().and_then(confine);
                let detail = format!(
                    "{} would lie outside the package of the module that calls it.",
                    request.path
                );
                let escapes = Diagnostic::error("Local module path escapes module package", detail);
                Some(inside.ok_or(escapes.at(request.source_span))?)
            }
        };
        self.inside_package.extend(place.map(|place| (key.to_owned(), place)));
        Ok(())
    }

    fn find(&mut self, source: Source, constraints: Option<&Constraints>) -> crate::Result<Found> {
        let subdir = source.subdir.unwrap_or_default();
        let listed = match source.package {
            Package::Remote(remote) => {
                return Ok(Found { name: remote.shown(), remote, subdir, version: None });
            }
            Package::Registry(listed) => listed,
        };
        let constraints = constraints.cloned().unwrap_or_default();
        let (version, location) = match self.resolved.entry(format!("{listed} {constraints}")) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => {
                new.insert(registry::resolve(&self.http, &listed, &constraints)?).clone()
            }
        };
        let (name, subdir) =
            (format!("{listed} {version}"), location.subdir.unwrap_or_default().join(subdir));
        Ok(Found { name, remote: location.package, subdir, version: Some(version) })
    }

    fn download(
        &mut self,
        request: &ModuleRequest,
        key: &str,
    ) -> Result<(PathBuf, Option<Version>), Diagnostic> {
        let found = self.find(manifest::parse(request)?, request.version);
        let Found { name, remote, subdir, version } = found.map_err(|detail| {
            Diagnostic::error("Failed to find module", detail).at(request.header)
        })?;
        (self.report)(Event::Downloading { key, package: &name });
        let top = self.working.modules().join(key);
        let subdir = self.place(&remote, &subdir, &top).map_err(|problem| {
            let detail = format!("Cannot install {} from {name}. {problem}", request.path);
            Diagnostic::error("Failed to download module", detail).at(request.header)
        })?;
        let dir = top.join(&subdir).components().collect();
        self.inside_package.insert(key.to_owned(), subdir);
        Ok((dir, version))
    }

    /// Puts a package at `top`, and gives the module's folder in it.
    fn place(&mut self, remote: &Remote, subdir: &Path, top: &Path) -> crate::Result<PathBuf> {
        let stage = Stage::inside(&self.working.root.join(self.working.modules()))?;
        match self.fetched.get(remote).filter(|earlier| !earlier.is_symlink()) {
            Some(earlier) => disk::copy_tree(earlier, &stage.package())?,
            None => fetch(&self.http, remote, &stage)?,
        }
        let (subdir, top) = (find_subdir(&stage.package(), subdir)?, self.working.root.join(top));
        stage.commit(&top)?;
        self.fetched.insert(remote.clone(), top);
        Ok(subdir)
    }
}
