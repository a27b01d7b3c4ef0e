//! Which provider configuration serves each resource, through inheritance and `providers` maps.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};

use terrane_address::{ModulePath, Name, ProviderConfig, ProviderSource};
use terrane_hcl::{Diagnostic, Span};

use crate::decode::{CallBlock, Folder, LocalProvider};
use crate::load::Findings;
use crate::version::Constraints;
use crate::{Config, ProviderBlock, RequiredProvider, Stage};

type Slot = (ProviderSource, Option<Name>);

/// The configurations that one module can use.
pub(crate) struct Available<'a> {
    path: &'a ModulePath,
    folder: &'a Folder,
    /// Those it declares or is passed.
    own: HashMap<Slot, ProviderConfig>,
    parent: Option<&'a Available<'a>>,
    pub blocks: Vec<ProviderBlock>,
}

impl<'a> Available<'a> {
    pub fn new(
        path: &'a ModulePath,
        folder: &'a Folder,
        caller: Option<(&'a Available<'a>, &CallBlock)>,
        findings: &mut Findings,
    ) -> Self {
        let parent = caller.map(|(parent, _)| parent);
        let mut available = Self { path, folder, own: HashMap::new(), parent, blocks: Vec::new() };
        if let Some((parent, call)) = caller {
            for (to, passed) in &call.providers {
                let slot = available.slot(to);
                let config = parent.to_pass(&slot.0, &passed.from.local, path, findings);
                available.own.insert(slot, config);
            }
        }
        // An empty block only stands in for a passed configuration. With none passed it is one itself.
        for (local, declaration) in &folder.providers {
            let (slot, address) = (available.slot(local), available.address(local));
            if let Entry::Vacant(vacant) = available.own.entry(slot) {
                vacant.insert(address.clone());
                let (body, header) = (declaration.body.clone(), declaration.header);
                available.blocks.push(ProviderBlock {
                    address,
                    local_name: local.name.clone(),
                    body,
                    header,
                });
            }
        }
        if path.is_root() {
            for source in folder.requirements.values().map(|requirement| &requirement.source) {
                available
                    .own
                    .insert((source.clone(), None), ProviderConfig::root_default(source.clone()));
            }
        }
        available
    }

    fn slot(&self, local: &LocalProvider) -> Slot {
        (self.folder.source_of(&local.name), local.alias.clone())
    }

    fn address(&self, local: &LocalProvider) -> ProviderConfig {
        let (source, alias) = self.slot(local);
        ProviderConfig { module: self.path.clone(), source, alias }
    }

    /// A module can pass on only what it declares or was passed, not what it inherits. The child's
    /// name decides the provider: `google = google-beta` passes the default one of `google`.
    fn to_pass(
        &self,
        source: &ProviderSource,
        local: &LocalProvider,
        child: &ModulePath,
        findings: &mut Findings,
    ) -> ProviderConfig {
        let found = self.own.get(&(source.clone(), local.alias.clone())).cloned();
        found.unwrap_or_else(|| self.missing(local, child, findings))
    }

    pub fn serving(
        &self,
        local: &LocalProvider,
        user: &dyn std::fmt::Display,
        findings: &mut Findings,
    ) -> ProviderConfig {
        let slot = self.slot(local);
        if local.alias.is_some() {
            let found = self.own.get(&slot).cloned();
            return found
                .unwrap_or_else(|| self.missing(local, &self.path.qualify(user), findings));
        }
        let inherited = std::iter::successors(Some(self), |module| module.parent)
            .find_map(|module| module.own.get(&slot));
        inherited.cloned().unwrap_or_else(|| ProviderConfig::root_default(slot.0))
    }

    fn missing(
        &self,
        local: &LocalProvider,
        user: &dyn std::fmt::Display,
        findings: &mut Findings,
    ) -> ProviderConfig {
        let cure = match self.path.is_root() {
            true => "Add a provider block for it.".to_owned(),
            false => format!("Pass it in the providers argument of {}.", self.path),
        };
        let detail = format!(
            "{user} needs the provider configuration {local}, which does not exist there. {cure}"
        );
        findings
            .from(Stage::Validate, Diagnostic::error("Provider configuration not present", detail));
        self.address(local)
    }
}

/// What `required_providers` declares, and what blocks imply.
pub(crate) fn required(folder: &Folder, is_root: bool) -> BTreeMap<Name, RequiredProvider> {
    let mut required = BTreeMap::new();
    for (name, requirement) in &folder.requirements {
        let constraints = requirement.version.iter().cloned().collect();
        required.insert(
            name.clone(),
            RequiredProvider { source: requirement.source.clone(), constraints, declared: true },
        );
    }
    let mut imply = |name: Name, version: Option<(String, Span)>| {
        let blank = |name: &Name| RequiredProvider {
            source: folder.source_of(name),
            constraints: Vec::new(),
            declared: false,
        };
        required.entry(name).or_insert_with_key(blank).constraints.extend(version);
    };
    folder
        .providers
        .iter()
        .for_each(|(local, block)| imply(local.name.clone(), block.version.clone()));
    folder.resources.values().for_each(|resource| imply(resource.local_provider().name, None));
    for import in folder.imports.iter().filter(|import| is_root && import.resource.module.is_root())
    {
        if !folder.resources.contains_key(&import.resource.resource) {
            imply(
                LocalProvider::serving(&import.resource.resource, import.provider.as_ref()).name,
                None,
            );
        }
    }
    required
}

impl Config {
    /// Every provider that some module needs, the built-in one included, with all constraints on it.
    pub fn providers(&self) -> BTreeMap<ProviderSource, Constraints> {
        let mut providers = BTreeMap::<_, Constraints>::new();
        for required in self.modules.iter().flat_map(|module| module.required_providers.values()) {
            let all = providers.entry(required.source.clone()).or_default();
            // Loading has refused those that do not parse.
            required
                .constraints
                .iter()
                .flat_map(|(text, _)| Constraints::parse_for_provider(text))
                .for_each(|one| all.extend(one));
        }
        providers
    }
}
