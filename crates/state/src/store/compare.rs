//! What differs between two states. The order of dependencies, paths and checks means nothing.

use std::collections::HashSet;
use std::hash::Hash;

use crate::journal::Edit;
use crate::{CheckResult, Object, State};

pub fn same_content(a: &State, b: &State) -> bool {
    a.objects.len() == b.objects.len()
        && a.objects.iter().zip(&b.objects).all(|((x, a), (y, b))| x == y && same_object(a, b))
        && a.outputs == b.outputs
        && (a.checks == b.checks || sorted(a.checks.clone()) == sorted(b.checks.clone()))
}

/// The edits that turn the objects of `old` into those of `new`.
pub fn edits(old: &State, new: &State) -> Vec<Edit> {
    let removed = old.objects.keys().filter(|address| !new.objects.contains_key(address));
    let changed = new.objects.iter().filter(|(address, object)| {
        !old.objects.get(address).is_some_and(|old| same_object(old, object))
    });
    let changed = changed.map(|(address, object)| (address.clone(), Some(object.clone())));
    removed.map(|address| (address.clone(), None)).chain(changed).collect()
}

pub fn sorted(mut checks: Vec<CheckResult>) -> Vec<CheckResult> {
    checks.sort_by(|a, b| (&a.address, a.kind).cmp(&(&b.address, b.kind)));
    for check in &mut checks {
        check.instances.sort_by(|a, b| a.address.cmp(&b.address));
    }
    checks
}

fn same_object(a: &Object, b: &Object) -> bool {
    let Object {
        provider,
        schema_version,
        attributes,
        sensitive_paths,
        identity,
        private,
        dependencies,
        create_before_destroy,
        tainted,
    } = a;
    std::ptr::eq(a, b)
        || (attributes, provider, schema_version, identity, private, create_before_destroy, tainted)
            == (
                &b.attributes,
                &b.provider,
                &b.schema_version,
                &b.identity,
                &b.private,
                &b.create_before_destroy,
                &b.tainted,
            )
            && same_set(sensitive_paths, &b.sensitive_paths)
            && same_set(dependencies, &b.dependencies)
}

fn same_set<T: Eq + Hash>(a: &[T], b: &[T]) -> bool {
    std::ptr::eq(a, b) || a == b || a.iter().collect::<HashSet<_>>() == b.iter().collect()
}
