//! `ignore_changes`: the configuration as it would be had the ignored parts never been edited.

use terrane_config::Lifecycle;
use terrane_provider::{Block, without_computed};
use terrane_value::{Data, PathStep, Type, Value};

use crate::scope::path_step;

/// `block` is given when the result must be a valid configuration, free of computed values.
pub fn keep_ignored(
    lifecycle: &Lifecycle,
    block: Option<&Block>,
    prior: &Value,
    config: &Value,
) -> Value {
    if prior.is_null() {
        return config.clone();
    }
    if lifecycle.ignore_all_changes {
        return block.map_or_else(|| prior.clone(), |block| without_computed(block, prior));
    }
    lifecycle.ignore_changes.iter().fold(config.clone(), |config, traversal| {
        let root = PathStep::Attr(traversal.root.clone());
        let path: Vec<PathStep> =
            [root].into_iter().chain(traversal.steps.iter().map(path_step)).collect();
        restore(prior, &config, &path).unwrap_or(config)
    })
}

/// `None` when the path leads nowhere, so that there is nothing to ignore.
fn restore(prior: &Value, config: &Value, path: &[PathStep]) -> Option<Value> {
    let Some((step, rest)) = path.split_first() else { return Some(prior.clone()) };
    if let (PathStep::Index(key), []) = (step, rest)
        && let Some(key) = key.as_str()
    {
        // In Terraform a final key into anything but a map ignores the whole of it.
        return match config.ty() {
            Type::Map(_) => restore_key(prior, config, key),
            _ => restore(prior, config, &[]),
        };
    }
    let entry = |name: &str| {
        let before = prior.get(name)?.with_marks(prior.marks());
        Some(config.with_entry(name, restore(&before, config.get(name)?, rest)?))
    };
    // Unlike an expression, a path reaches into a map only by key and into an object only by name.
    match (config.data(), step) {
        (Data::Object(_), PathStep::Attr(name)) => entry(name),
        (Data::Map(_), PathStep::Index(key)) => entry(key.as_str()?),
        (Data::List(items) | Data::Tuple(items), PathStep::Index(index)) => {
            let index = index.as_number()?.to_usize()?;
            let restored = restore(
                &prior.elements()?.get(index)?.with_marks(prior.marks()),
                items.get(index)?,
                rest,
            )?;
            let mut positions = 0..;
            Some(config.map_children(|item| {
                if positions.next() == Some(index) { &restored } else { item }.clone()
            }))
        }
        _ => None,
    }
}

/// An ignored key of a map is also not added or removed.
fn restore_key(prior: &Value, config: &Value, key: &str) -> Option<Value> {
    let element = config.ty().element().filter(|_| config.is_known())?;
    let kept = prior.get(key).map(|value| value.with_marks(prior.marks()));
    if kept.as_ref().is_some_and(|kept| !terrane_value::conforms(kept.ty(), element))
        || (kept.is_none() && config.get(key).is_none())
    {
        return None;
    }
    let others =
        config.entries().unwrap_or_default().iter().filter(|(name, _)| &**name != key).cloned();
    let entries: Vec<_> = others.chain(kept.map(|kept| (key.into(), kept))).collect();
    Some(Value::map(element.clone(), entries).with_marks(config.marks()))
}
