//! Errors and warnings about how modules declare providers and pass them on.

use std::collections::{HashMap, HashSet};

use terrane_address::{ModulePath, ProviderSource};
use terrane_hcl::{Diagnostic, Diagnostics, Span};

use crate::decode::{CallBlock, Folder, LocalProvider};

/// Warns when one provider goes by two local names.
pub(crate) fn check_names(folder: &Folder, found: &mut Diagnostics) {
    let mut warn = |span: Span, source: &ProviderSource, first: &str, second: &str| {
        let detail = format!(
            "{} is called both {first:?} and {second:?} in this module. Use one name.",
            source.short()
        );
        found.push(Diagnostic::warning("Duplicate required provider", detail).at(span));
    };
    let configured: HashSet<_> = folder.providers.keys().map(|local| &local.name).collect();
    let mut names = HashMap::new();
    for (name, requirement) in &folder.requirements {
        let source = &requirement.source;
        if let Some(first) = names.insert(source, name) {
            warn(requirement.span, source, first, name);
        } else if source.is_official() && *name != source.name && configured.contains(&source.name)
        {
            warn(requirement.span, source, name, &source.name);
        }
    }
    for resource in folder.resources.values().filter(|resource| resource.provider.is_none()) {
        let implied = resource.block.address.implied_provider();
        if !folder.requirements.contains_key(implied)
            && let Some((source, name)) = names.get_key_value(&ProviderSource::implied(implied))
        {
            warn(resource.block.header, source, name, implied);
        }
    }
}

/// Checks the default configurations that a module passes to those it calls.
pub(crate) fn check_passing_on(
    path: &ModulePath,
    folder: &Folder,
    caller: Option<&CallBlock>,
    found: &mut Diagnostics,
) {
    let passed = folder.calls.values().flat_map(|call| call.providers.values());
    for from in passed.map(|passed| &passed.from).filter(|from| from.local.alias.is_none()) {
        let name = &from.local.name;
        if is_configured(folder, &from.local) {
            continue;
        }
        if !folder.requirements.contains_key(name) {
            let detail =
                format!("This module does not declare {name:?}. Add it to required_providers.");
            found
                .push(Diagnostic::warning("Reference to undefined provider", detail).at(from.span));
        } else if let Some(caller) =
            caller.filter(|caller| !caller.providers.contains_key(&from.local))
        {
            let detail = format!(
                "{path} passes {name:?} on, so it expects one. Add it to this call's providers argument."
            );
            found.push(
                Diagnostic::warning("Missing required provider configuration", detail)
                    .at(caller.header),
            );
        }
    }
}

/// Checks a call against the module it calls. `repeated` is the nearest `count`, `for_each` or
/// `depends_on` on the way there.
pub(crate) fn check_call(
    path: &ModulePath,
    parent: &Folder,
    call: &CallBlock,
    child: &Folder,
    repeated: Option<Span>,
    found: &mut Diagnostics,
) {
    if let Some(span) = repeated.filter(|_| child.providers.values().any(|block| !block.is_empty()))
    {
        let detail = format!(
            "{path} configures a provider itself, so no call that leads to it can use these. Move its provider \
             blocks to the root module."
        );
        found.push(
            Diagnostic::error(
                "Module is incompatible with count, for_each, and depends_on",
                detail,
            )
            .at(span),
        );
    }
    let expected: Vec<_> =
        child.requirements.values().flat_map(|requirement| &requirement.expected).collect();
    for local in expected
        .iter()
        .filter(|local| !is_configured(child, local) && !call.providers.contains_key(**local))
    {
        let detail = format!(
            "{path} expects the configuration {local}. Add it to this call's providers argument."
        );
        found.push(
            Diagnostic::error("Missing required provider configuration", detail).at(call.header),
        );
    }
    let expected: HashSet<_> = expected.into_iter().collect();
    for (to, passed) in &call.providers {
        if is_configured(child, to) {
            let detail = format!("{path} configures {to} itself, so it cannot be passed one.");
            found.push(
                Diagnostic::error("Cannot override provider configuration", detail)
                    .at(passed.key_span),
            );
        }
        let wanted = child.source_of(&to.name);
        let declared = (to.alias.is_none() && child.requirements.contains_key(&to.name))
            || expected.contains(to)
            || child.providers.get(to).is_some_and(|block| block.is_empty());
        if !declared {
            let report = if wanted.is_official() { Diagnostic::warning } else { Diagnostic::error };
            let detail = format!("{path} does not declare {to} in required_providers.");
            found.push(report("Reference to undefined provider", detail).at(passed.key_span));
        }
        // Terraform looks the child's name up in the parent first, so `google = google-beta` is no error.
        let same_name = parent.requirements.get(&to.name).filter(|_| to.alias.is_none());
        let given = same_name
            .map_or_else(|| parent.source_of(&passed.from.local.name), |it| it.source.clone());
        if given != wanted {
            let detail = format!(
                "In {path}, {to} means {}, but this passes {}.",
                wanted.short(),
                given.short()
            );
            found.push(Diagnostic::error("Provider type mismatch", detail).at(passed.from.span));
        }
    }
    let mut warned = HashSet::new();
    for (local, block) in child
        .providers
        .iter()
        .filter(|(local, block)| block.is_empty() && warned.insert(&local.name))
    {
        let detail = format!(
            "A module no longer needs an empty block to accept {local}. Remove it, and list the provider in \
             required_providers, with any aliases in configuration_aliases."
        );
        found.push(Diagnostic::warning("Redundant empty provider block", detail).at(block.header));
    }
}

fn is_configured(folder: &Folder, local: &LocalProvider) -> bool {
    folder.providers.get(local).is_some_and(|block| !block.is_empty())
}
