//! The starting point of a plan: the configuration, completed from the prior state.

use std::collections::HashMap;

use terrane_value::{Data, Value};

use crate::{Attribute, Block, Nesting};

/// Takes each computed attribute that `config` leaves unset from `prior`.
pub fn propose(block: &Block, prior: &Value, config: &Value) -> Value {
    if config.is_null() || !config.is_known() || prior.is_null() {
        return config.clone();
    }
    let Some(entries) = config.entries() else { return config.clone() };
    Value::object(entries.iter().map(|(name, given)| {
        let before = match prior.get(name) {
            Some(before) => before.clone(),
            None => Value::unknown(block.ty().attribute(name).unwrap_or(given.ty()).clone()),
        };
        let proposed = match (block.attribute(name), block.inner(name)) {
            (Some(attribute), _) if attribute.computed && given.is_null() => {
                if was_configured(attribute, &before) { given.clone() } else { before }
            }
            (_, Some((nesting, inner))) => propose_nested(nesting, inner, &before, given),
            _ => given.clone(),
        };
        (name.clone(), proposed)
    }))
}

/// What a data source will look like once it is read: its computed attributes are unknown.
pub fn propose_read(block: &Block, config: &Value) -> Value {
    propose(block, &Value::unknown(block.ty().clone()), config)
}

/// A value that only the user could have set shows that the attribute has since been removed.
fn was_configured(attribute: &Attribute, prior: &Value) -> bool {
    let Some(nested) = attribute.nested.as_ref().filter(|_| attribute.optional) else {
        return false;
    };
    nested.nesting.objects(prior).into_iter().any(|object| {
        let is_set = |name: &str| object.get(name).is_some_and(|value| !value.is_null());
        nested.block.attributes().iter().any(|inner| !inner.computed && is_set(&inner.name))
    })
}

fn propose_nested(nesting: Nesting, block: &Block, prior: &Value, config: &Value) -> Value {
    if matches!(nesting, Nesting::Single | Nesting::Group) {
        return propose(block, prior, config);
    }
    if !prior.is_known() {
        return config.map_children(|given| propose_read(block, given));
    }
    let complete = |before: Option<&Value>, given: &Value| match before {
        Some(before) => propose(block, before, given),
        None => given.clone(),
    };
    match config.data() {
        Data::List(_) | Data::Tuple(_) => {
            let mut before = prior.children();
            config.map_children(|given| complete(before.next(), given))
        }
        Data::Map(entries) | Data::Object(entries) => {
            let mut keys = entries.iter().map(|(key, _)| key);
            config.map_children(|given| complete(keys.next().and_then(|key| prior.get(key)), given))
        }
        Data::Set(_) => {
            // Elements have no position, so each is paired with one that it could have produced.
            let mut unclaimed: HashMap<Value, Vec<&Value>> = HashMap::new();
            for before in prior.children() {
                unclaimed.entry(without_computed(block, before)).or_default().push(before);
            }
            config.map_children(|given| {
                let before = unclaimed.get_mut(&without_computed(block, given)).and_then(|alike| {
                    let found = alike
                        .iter()
                        .position(|before| propose(block, before, given) == **before)?;
                    Some(alike.remove(found))
                });
                complete(before, given)
            })
        }
        _ => config.clone(),
    }
}

/// Nulls every attribute that a provider may compute, at any depth.
pub fn without_computed(block: &Block, value: &Value) -> Value {
    block.null_where(value, &|attribute| attribute.computed)
}
