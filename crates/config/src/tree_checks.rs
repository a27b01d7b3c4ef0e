//! Checks that need the whole tree, and a sound one.

use terrane_address::ModulePath;
use terrane_hcl::{Diagnostic, Span};

use crate::decode::Folder;
use crate::load::Findings;
use crate::version::Constraints;
use crate::{Config, Module, ModuleId, Removed, RequiredProvider, Stage};

/// Gives each import the provider of its resource, where that has a block.
pub(crate) fn bind_imports(config: &mut Config, root: &Folder, findings: &mut Findings) {
    for (position, import) in root.imports.iter().enumerate() {
        let (module, address) = (&import.resource.module, &import.resource.resource);
        let Some(resource) =
            config.module_at(module).and_then(|module| module.resources.get(address))
        else {
            // One in the root module may be about to have its block generated.
            if !module.is_root() {
                let detail = format!("No block declares {}.", import.resource);
                let error =
                    Diagnostic::error("Configuration for import target does not exist", detail);
                findings.from(Stage::Validate, error.at(import.to.span));
            }
            continue;
        };
        let own = root.resources.get(address).and_then(|resource| resource.provider.as_ref());
        if let Some(given) =
            import.provider.as_ref().filter(|given| own.is_none_or(|own| own.local != given.local))
        {
            let detail = format!(
                "{address} has a block, which decides its provider. Set the provider there."
            );
            findings
                .now()
                .push(Diagnostic::error("Invalid import provider argument", detail).at(given.span));
        }
        config.modules[ModuleId::ROOT.0].imports[position].provider = resource.provider.clone();
    }
}

pub(crate) fn check(config: &Config, findings: &mut Findings) {
    for module in &config.modules {
        module
            .required_providers
            .values()
            .for_each(|required| check_requirement(required, findings));
        for removed in &module.removed {
            if let Some((what, header)) = declaration(config, module, removed) {
                let detail = format!(
                    "The block at {} says that {} is removed. Delete either this declaration or that block.",
                    config.sources.describe(removed.header),
                    module.path.qualify(&removed.from)
                );
                findings.from(
                    Stage::Plan,
                    Diagnostic::error(format!("Removed {what} still exists"), detail).at(header),
                );
            }
        }
    }
}

fn declaration(
    config: &Config,
    module: &Module,
    removed: &Removed,
) -> Option<(&'static str, Span)> {
    let path: ModulePath =
        module.path.names().iter().chain(removed.from.module.path().names()).cloned().collect();
    let target = config.module_at(&path)?;
    match &removed.from.resource {
        Some((resource, _)) => Some(("resource", target.resources.get(resource)?.header)),
        None => Some(("module", config.caller(target)?.1.header)),
    }
}

fn check_requirement(required: &RequiredProvider, findings: &mut Findings) {
    for (text, span) in &required.constraints {
        if let Err(detail) = Constraints::parse_for_provider(text) {
            findings.now().push(Diagnostic::error("Invalid version constraint", detail).at(*span));
        }
    }
    let source = &required.source;
    let detail = if source.is_builtin() && &*source.name != "terraform" {
        format!("There is no built-in provider {source}.")
    } else if source.is_builtin() && !required.constraints.is_empty() {
        format!("{source} is built in, so it takes no version constraint.")
    } else {
        return;
    };
    findings.now().push(Diagnostic::error("Invalid dependency on built-in provider", detail));
}
