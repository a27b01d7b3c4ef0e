//! What a plan makes of pools and their `node_config`, wherever they are written.

use std::collections::BTreeSet;

use terrane_provider::Problem;
use terrane_value::{Path, Type, Value};

use super::nested;
use crate::attributes::{Attributes, sequence};
use crate::runtime::Draft;
use crate::services::scopes;

/// What `oauth_scopes = []` stands for.
const LEAST_SCOPES: [&str; 2] = ["logging-write", "monitoring"];
/// Google adds these to scopes that lack their like.
const ADDED_SCOPES: [&str; 3] = ["logging-write", "monitoring", "monitoring-write"];
/// The starts of the keys that Google adds to these maps.
const ADDED_KEYS: [(&str, &str); 2] =
    [("labels", "sandbox.gke.io/"), ("resource_labels", "goog-gke")];

/// The same object before, as configured and as planned.
struct Site<'a> {
    prior: &'a Value,
    config: &'a Value,
    path: Path,
}

/// Adjusts the resource's own `node_config`, and each of its `node_pool` blocks.
pub fn adjust(draft: &mut Draft) -> Result<(), Problem> {
    let Draft { prior, config, .. } = *draft;
    let none = Value::null(Type::Dynamic);
    let planned = draft.planned.clone();
    draft.planned = pool(draft, &Site { prior, config, path: Path::root() }, &planned)?;
    let configs = config.items("node_pool");
    if configs.len() == planned.items("node_pool").len() && !configs.is_empty() {
        let pools = planned.items("node_pool").iter().enumerate().map(|(i, planned)| {
            let prior = prior.items("node_pool").get(i).unwrap_or(&none);
            let path = Path::root().attr("node_pool").index(Value::number(i));
            pool(draft, &Site { prior, config: &configs[i], path }, planned)
        });
        let pools = pools.collect::<Result<Vec<_>, _>>()?;
        draft.set("node_pool", sequence(planned.attr("node_pool").ty(), pools));
    }
    Ok(())
}

fn pool(draft: &mut Draft, site: &Site, planned: &Value) -> Result<Value, Problem> {
    check(site)?;
    let ([config], [nodes]) = (site.config.items("node_config"), planned.items("node_config"))
    else {
        return Ok(planned.clone());
    };
    if !nodes.is_known() {
        return Ok(planned.clone());
    }
    let none = Value::null(Type::Dynamic);
    let prior = site.prior.items("node_config").first().unwrap_or(&none);
    let site = Site { prior, config, path: site.path.attr("node_config").index(Value::number(0)) };
    let mut nodes =
        nodes.with_entry("oauth_scopes", plan_scopes(draft, &site, nodes.attr("oauth_scopes")));
    for (name, start) in ADDED_KEYS {
        nodes = nodes.with_entry(name, with_added_keys(prior.attr(name), nodes.attr(name), start));
    }
    let accelerators = nodes.attr("guest_accelerator");
    let real = accelerators.children().filter(|block| !block.attr("count").is_blank());
    let real = sequence(accelerators.ty(), real.cloned());
    let had = prior.attr("guest_accelerator");
    if accelerators.is_known() && (real == *had || real.is_blank() && had.is_blank()) {
        nodes = nodes.with_entry("guest_accelerator", real);
    }
    Ok(planned.with_entry("node_config", sequence(planned.attr("node_config").ty(), [nodes])))
}

fn check(Site { prior, config, path }: &Site) -> Result<(), Problem> {
    let is_set = |path| nested(config, path).is_known() && !nested(config, path).is_blank();
    let strategy = nested(config, "upgrade_settings.strategy");
    let is_blue_green = strategy.as_str() == Some("BLUE_GREEN");
    let has_surge =
        is_set("upgrade_settings.max_surge") || is_set("upgrade_settings.max_unavailable");
    let (name, why) = if is_set("name") && is_set("name_prefix") {
        ("name_prefix", "Set only one of \"name\" and \"name_prefix\".")
    } else if prior.is_null() && is_set("initial_node_count") && is_set("node_count") {
        ("node_count", "Set only one of \"initial_node_count\" and \"node_count\".")
    } else if is_blue_green && has_surge {
        ("upgrade_settings", "\"max_surge\" and \"max_unavailable\" need the strategy SURGE.")
    } else if strategy.is_known()
        && !is_blue_green
        && is_set("upgrade_settings.blue_green_settings")
    {
        ("upgrade_settings", "\"blue_green_settings\" needs the strategy BLUE_GREEN.")
    } else {
        return Ok(());
    };
    Err(Problem::error("Invalid combination of arguments", why).at(path.attr(name)))
}

fn with_added_keys(prior: &Value, planned: &Value, start: &str) -> Value {
    let added = prior.entries().unwrap_or_default().iter();
    let added: Vec<_> =
        added.filter(|(key, _)| key.starts_with(start) && planned.get(key).is_none()).collect();
    if added.is_empty() || !planned.is_known() {
        return planned.clone();
    }
    Value::map(Type::String, planned.entries().unwrap_or_default().iter().chain(added).cloned())
}

fn urls<'a>(scopes: impl IntoIterator<Item = &'a str>) -> BTreeSet<String> {
    scopes.into_iter().map(scopes::canonical).collect()
}

/// Unset leaves the scopes to Google, `[]` asks for the least, and a list is used as written.
fn plan_scopes(draft: &mut Draft, site: &Site, planned: &Value) -> Value {
    let (prior, config) = (site.prior.attr("oauth_scopes"), site.config.attr("oauth_scopes"));
    if config.is_null() || !config.is_wholly_known() {
        return planned.clone();
    }
    let [had, written] = [prior, config].map(|set| urls(set.children().filter_map(Value::as_str)));
    let as_set = |urls: BTreeSet<String>| sequence(config.ty(), urls.into_iter().map(Value::from));
    let (is_new, follows_official) = (site.prior.is_null(), draft.settings.follows_official);
    let only_gained = |from: &BTreeSet<String>| {
        from.is_subset(&had) && had.difference(from).all(|scope| urls(ADDED_SCOPES).contains(scope))
    };
    let mut warn = |summary: &str, detail: &str| {
        draft.warnings.push(Problem::warning(summary, detail).at(site.path.attr("oauth_scopes")));
    };
    if !written.is_empty() {
        if is_new || !only_gained(&written) {
            return as_set(written);
        }
        if follows_official && had != written {
            warn(
                "Google has added scopes to these nodes",
                "The official provider sees that as a change, and replaces the nodes at every apply. \
                 Add the logging and monitoring scopes to \"oauth_scopes\".",
            );
        }
    } else if follows_official {
        warn(
            "An empty oauth_scopes gives the default scopes",
            "The official provider reads [] as unset, so these nodes get Google's default scopes, \
             which include reading from Cloud Storage, and it then plans to replace them. For the \
             least, list \"logging-write\" and \"monitoring\". With -builtin, [] means just those two.",
        );
    } else if is_new {
        return as_set(urls(LEAST_SCOPES));
    } else if !only_gained(&BTreeSet::new()) {
        warn(
            "These nodes keep their wider scopes",
            "An empty \"oauth_scopes\" means only logging and monitoring, but scopes cannot change. \
             It takes effect when the nodes are next replaced.",
        );
    }
    if is_new { planned.clone() } else { prior.clone() }
}
