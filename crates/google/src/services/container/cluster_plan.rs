//! The rules of a cluster's plan that span several arguments.

use terrane_provider::Problem;
use terrane_value::{Path, Type, Value};

use super::{nested, with_nested};
use crate::attributes::Attributes;
use crate::runtime::Draft;

/// The paths that Autopilot admits when none are named.
pub const USUAL_ADMISSION: &str = "gke://*";
const ADDITIVE_DOMAIN: &str = "dns_config.additive_vpc_scope_dns_domain";
const UPGRADES: &str = "cluster_autoscaling.auto_provisioning_defaults.upgrade_settings";

const NOT_FOR_AUTOPILOT: [&str; 6] = [
    "addons_config.dns_cache_config",
    "addons_config.network_policy_config",
    "addons_config.stateful_ha_config",
    "binary_authorization.enabled",
    "cluster_autoscaling.enabled",
    "cluster_autoscaling.resource_limits",
];

/// Autopilot decides these, whatever the configuration says.
const DECIDED_BY_AUTOPILOT: [&str; 4] = [
    "cluster_autoscaling.auto_provisioning_defaults.disk_size",
    "cluster_autoscaling.auto_provisioning_defaults.disk_type",
    "cluster_autoscaling.auto_provisioning_defaults.image_type",
    "cluster_autoscaling.autoscaling_profile",
];

fn is_set(value: &Value) -> bool {
    value.is_known() && !value.is_blank()
}

pub fn check(draft: &mut Draft) -> Result<(), Problem> {
    let config = draft.config;
    let refuse = |path: &str, why: String| {
        let name = path.split('.').next().unwrap_or_default();
        Err(Problem::error("Invalid combination of arguments", why).at(Path::root().attr(name)))
    };
    let is_written =
        |path: &&str| nested(config, path).as_bool().is_some() || is_set(nested(config, path));
    if let Some(path) =
        NOT_FOR_AUTOPILOT.into_iter().find(is_written).filter(|_| config.flag("enable_autopilot"))
    {
        return refuse(
            path,
            format!("{path:?} conflicts with \"enable_autopilot\"; set only one of them."),
        );
    }
    let upgrades = nested(config, UPGRADES);
    let has_surge =
        ["max_surge", "max_unavailable"].iter().any(|name| is_set(nested(upgrades, name)));
    if has_surge
        && nested(upgrades, "strategy").as_str().is_some_and(|strategy| strategy != "SURGE")
    {
        return refuse(
            UPGRADES,
            "\"max_surge\" and \"max_unavailable\" need the strategy SURGE.".into(),
        );
    }
    if !draft.is_create() {
        return Ok(());
    }
    let release = |name| config.text(name).split('-').next().unwrap_or_default();
    let (nodes, master) = (release("node_version"), release("min_master_version"));
    let provisions =
        [config.attr("enable_autopilot"), nested(config, "cluster_autoscaling.enabled")];
    let (path, why) = if !nodes.is_empty() && config.flag("remove_default_node_pool") {
        (
            "node_version",
            "\"node_version\" is for the default pool, which \"remove_default_node_pool\" removes.",
        )
    } else if !nodes.is_empty() && nodes != master && config.attr("min_master_version").is_known() {
        (
            "node_version",
            "In a new cluster \"node_version\" must be unset, or the same as \"min_master_version\".",
        )
    } else if is_set(nested(config, "node_pool_auto_config.network_tags.tags"))
        && provisions.iter().all(|flag| flag.is_blank())
    {
        (
            "node_pool_auto_config",
            "Its network tags need \"enable_autopilot\", or \"cluster_autoscaling\" to be enabled.",
        )
    } else {
        return Ok(());
    };
    refuse(path, why.into())
}

pub fn autopilot(draft: &mut Draft) -> Result<(), Problem> {
    const ADMISSION: &str = "autopilot_privileged_admission";
    let admission = draft.config.attr(ADMISSION);
    if admission.is_blank() && (!admission.is_null() || is_set(draft.prior.attr(ADMISSION))) {
        draft.set(ADMISSION, Value::list(Type::String, [USUAL_ADMISSION.into()]));
    }
    if !draft.config.flag("enable_autopilot") {
        return Ok(());
    }
    DECIDED_BY_AUTOPILOT.into_iter().for_each(|path| keep(draft, path));
    if draft.is_create() {
        draft.set("enable_intranode_visibility", true.into());
        draft.set("networking_mode", "VPC_NATIVE".into());
        return Ok(());
    }
    let (had, has) = (nested(draft.prior, ADDITIVE_DOMAIN), nested(draft.config, ADDITIVE_DOMAIN));
    if had == has || had.is_blank() && has.is_blank() {
        keep(draft, "dns_config");
    } else {
        draft.replace.push(Path::root().attr("dns_config"));
    }
    Ok(())
}

/// Google names the subnetwork that it makes of the control plane's range.
pub fn endpoint_subnetwork(draft: &mut Draft) -> Result<(), Problem> {
    const SUBNETWORK: &str = "private_cluster_config.private_endpoint_subnetwork";
    let has_range = is_set(nested(&draft.planned, "private_cluster_config.master_ipv4_cidr_block"));
    if has_range && nested(draft.config, SUBNETWORK).is_blank() {
        keep(draft, SUBNETWORK);
    }
    Ok(())
}

/// Plans what the state has, or nothing if the state lacks the block.
fn keep(draft: &mut Draft, path: &str) {
    let kept = match nested(draft.prior, path) {
        prior if prior.is_null() => Value::null(nested(&draft.planned, path).ty().clone()),
        prior => prior.clone(),
    };
    draft.planned = with_nested(&draft.planned, path, kept);
}
