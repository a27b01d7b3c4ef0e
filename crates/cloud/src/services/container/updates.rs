//! The requests that change a cluster or a pool. Each names only what it changes.

use serde_json::{Value, json};

use super::defaults::PROVISIONED;
use super::pools::{self, POOL, SIZE};
use super::{at, get, is_autopilot, require, versions};
use crate::call::Call;
use crate::fields::{entries, items, or_default, text, unset};
use crate::names::last_segment;
use crate::refusal::{Refusal, Result};
use crate::store::{Record, Tx};
use crate::{resource, schema, update};

/// Where the fields of a `ClusterUpdate` go, other than `desiredX` to `x` or `networkConfig.x`.
const CLUSTER_PATHS: &[(&str, &str)] = &[
    ("desiredAutoIpamConfig", "ipAllocationPolicy.autoIpamConfig"),
    ("desiredAutopilotClusterPolicyConfig", "autopilot.clusterPolicyConfig"),
    ("desiredAutopilotWorkloadPolicyConfig", "autopilot.workloadPolicyConfig"),
    ("desiredContainerdConfig", "nodePoolDefaults.nodeConfigDefaults.containerdConfig"),
    ("desiredGcfsConfig", "nodePoolDefaults.nodeConfigDefaults.gcfsConfig"),
    ("desiredHostMaintenancePolicy", "nodePoolDefaults.nodeConfigDefaults.hostMaintenancePolicy"),
    (
        "desiredMasterAuthorizedNetworksConfig",
        "controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig",
    ),
    ("desiredNetworkTierConfig", "ipAllocationPolicy.networkTierConfig"),
    ("desiredNodeKubeletConfig", "nodePoolDefaults.nodeConfigDefaults.nodeKubeletConfig"),
    ("desiredNodePoolAutoConfigKubeletConfig", "nodePoolAutoConfig.nodeKubeletConfig"),
    ("desiredNodePoolAutoConfigLinuxNodeConfig", "nodePoolAutoConfig.linuxNodeConfig"),
    ("desiredNodePoolAutoConfigNetworkTags", "nodePoolAutoConfig.networkTags"),
    ("desiredNodePoolAutoConfigResourceManagerTags", "nodePoolAutoConfig.resourceManagerTags"),
    ("desiredNodePoolLoggingConfig", "nodePoolDefaults.nodeConfigDefaults.loggingConfig"),
    ("desiredPrivilegedAdmissionConfig", "autopilot.privilegedAdmissionConfig"),
    ("desiredStackType", "ipAllocationPolicy.stackType"),
];

/// The settings of which a request replaces only the parts that it names, and how deep they lie.
const BY_PARTS: [(&str, u8); 5] = [
    ("addonsConfig", 1),
    ("controlPlaneEndpointsConfig", 2),
    ("monitoringConfig", 1),
    ("protectConfig", 1),
    ("securityPostureConfig", 1),
];

/// The fields of a `ClusterUpdate` that are about one pool, and their places in it.
const FOR_POOL: [(&str, &str); 3] = [
    ("desiredImageType", "config.imageType"),
    ("desiredNodePoolAutoscaling", "autoscaling"),
    ("desiredNodeVersion", "version"),
];

/// The fields of a request that only repeat its URL, or guard it.
const ADDRESSING: [&str; 6] = ["name", "projectId", "zone", "clusterId", "nodePoolId", "etag"];

fn lay(target: &mut Value, value: &Value, depth: u8) {
    match depth {
        0 => *target = value.clone(),
        _ => entries(value).for_each(|(name, part)| lay(&mut target[name], part, depth - 1)),
    }
}

pub fn cluster(tx: &Tx, call: &Call) -> Result<Value> {
    let mut request = call.read(tx, "UpdateClusterRequest", &[])?;
    let mut update = request["update"].take();
    let target = call.target(tx)?;
    resource::check_lock(
        call.kind,
        &target.body,
        text(&unset(&mut update, "etag").unwrap_or_default()),
    )?;
    let pool = unset(&mut update, "desiredNodePoolId").unwrap_or_default();
    for (field, path) in FOR_POOL {
        if let Some(value) = unset(&mut update, field) {
            resource::revise(
                tx,
                &POOL,
                &call.project,
                &chosen_pool(tx, &target, &pool)?,
                |pool| {
                    *at(pool, path) = value;
                    Ok(())
                },
            )?;
        }
    }
    resource::change(tx, call, |cluster| {
        entries(&update).try_for_each(|(field, value)| set(call, cluster, field, value))
    })
}

fn chosen_pool(tx: &Tx, cluster: &Record, id: &Value) -> Result<Record> {
    require(
        !is_autopilot(&cluster.body),
        || "Autopilot node pools cannot be accessed or modified.",
    )?;
    let mut pools = pools::of(tx, &cluster.name)?;
    pools.retain(|pool| id.is_null() || id == last_segment(&pool.name));
    require(pools.len() < 2, || "A node pool must be named when the cluster has several.")?;
    pools.pop().ok_or_else(|| Refusal::not_found(format!("Node pool {id} not found.")))
}

/// Applies one field of a `ClusterUpdate`.
fn set(call: &Call, cluster: &mut Value, field: &str, value: &Value) -> Result<()> {
    const IP: &str = "controlPlaneEndpointsConfig.ipEndpointsConfig";
    const MORE_PODS: &str = "ipAllocationPolicy.additionalPodRangesConfig.podRangeNames";
    match field {
        "desiredMasterVersion" => versions::upgrade_master(cluster, text(value))?,
        "desiredClusterAutoscaling" => {
            let mut kept = get(cluster, PROVISIONED).clone();
            cluster["autoscaling"] = value.clone();
            if get(cluster, PROVISIONED).is_null() {
                *at(cluster, PROVISIONED) = kept.take();
            }
            for part in ["management", "upgradeSettings"] {
                or_default(&mut at(cluster, PROVISIONED)[part], kept[part].clone());
            }
        }
        "desiredEnablePrivateEndpoint" => {
            at(cluster, IP)["enablePublicEndpoint"] = (value != true).into()
        }
        "desiredPrivateClusterConfig" => {
            at(cluster, IP)["globalAccess"] = value["masterGlobalAccessConfig"]["enabled"].clone();
        }
        "desiredIntraNodeVisibilityConfig" => {
            cluster["networkConfig"]["enableIntraNodeVisibility"] = value["enabled"].clone();
        }
        "desiredL4ilbSubsettingConfig" => {
            cluster["networkConfig"]["enableL4ilbSubsetting"] = value["enabled"].clone();
        }
        "desiredAdditionalIpRangesConfig" => {
            *at(cluster, "ipAllocationPolicy.additionalIpRangesConfigs") =
                value["additionalIpRangesConfigs"].clone();
        }
        "additionalPodRangesConfig" => extend(at(cluster, MORE_PODS), &value["podRangeNames"]),
        "removedAdditionalPodRangesConfig" => {
            if let Some(names) = at(cluster, MORE_PODS).as_array_mut() {
                names.retain(|name| !items(&value["podRangeNames"]).contains(name));
            }
        }
        "desiredK8sBetaApis" | "enableK8sBetaApis" => {
            extend(at(cluster, "enableK8sBetaApis.enabledApis"), &value["enabledApis"]);
        }
        _ => {
            let path = path_of(call, field)
                .ok_or_else(|| Refusal::unimplemented(format!("the cluster update {field}")))?;
            let depth = BY_PARTS.iter().find(|(name, _)| *name == path).map_or(0, |(_, d)| *d);
            lay(at(cluster, &path), value, depth);
        }
    }
    Ok(())
}

fn extend(list: &mut Value, more: &Value) {
    let mut names: Vec<_> = items(list).iter().chain(items(more)).map(text).collect();
    names.sort_unstable();
    names.dedup();
    *list = json!(names);
}

fn path_of(call: &Call, field: &str) -> Option<String> {
    if let Some((_, path)) = CLUSTER_PATHS.iter().find(|(name, _)| *name == field) {
        return Some((*path).to_owned());
    }
    let (initial, rest) = field.strip_prefix("desired").unwrap_or(field).split_at_checked(1)?;
    let name = initial.to_ascii_lowercase() + rest;
    let has = |schema| schema::lookup(call.api.fields(schema, &[]), &name).is_some();
    match (has("Cluster"), has("NetworkConfig")) {
        (true, _) if name != "privateClusterConfig" => Some(name),
        (_, true) => Some(format!("networkConfig.{name}")),
        _ => None,
    }
}

/// The methods that each set one thing.
pub fn cluster_setting(tx: &Tx, call: &Call) -> Result<Value> {
    let (schema, field, update) = match call.suffix {
        ":setAddons" => ("SetAddonsConfigRequest", "addonsConfig", "addonsConfig"),
        ":setLegacyAbac" => ("SetLegacyAbacRequest", "enabled", ""),
        ":setLocations" => ("SetLocationsRequest", "locations", "locations"),
        ":setLogging" => ("SetLoggingServiceRequest", "loggingService", "loggingService"),
        ":setMaintenancePolicy" => {
            ("SetMaintenancePolicyRequest", "maintenancePolicy", "maintenancePolicy")
        }
        ":setMonitoring" => {
            ("SetMonitoringServiceRequest", "monitoringService", "monitoringService")
        }
        ":setNetworkPolicy" => ("SetNetworkPolicyRequest", "networkPolicy", "networkPolicy"),
        ":setResourceLabels" => ("SetLabelsRequest", "resourceLabels", "resourceLabels"),
        _ => ("UpdateMasterRequest", "masterVersion", "desiredMasterVersion"),
    };
    let request = call.read(tx, schema, &[])?;
    resource::change(tx, call, |cluster| {
        for guard in ["labelFingerprint", "maintenancePolicy.resourceVersion"] {
            let given = get(&request, guard);
            if !given.is_null() && given != get(cluster, guard) {
                let why = format!("The {guard} of the request is not the current one.");
                return Err(Refusal::precondition(why));
            }
        }
        if update.is_empty() {
            cluster["legacyAbac"] = json!({field: request[field]});
            return Ok(());
        }
        set(call, cluster, update, &request[field])
    })
}

pub fn pool(tx: &Tx, call: &Call) -> Result<Value> {
    let request = call.read(tx, "UpdateNodePoolRequest", &[])?;
    resource::change(tx, call, |pool| {
        resource::check_lock(call.kind, pool, text(&request["etag"]))?;
        let mut fields = entries(&request).filter(|(field, _)| !ADDRESSING.contains(field));
        fields.try_for_each(|(field, value)| set_in_pool(call, pool, field, value))
    })
}

fn set_in_pool(call: &Call, pool: &mut Value, field: &str, value: &Value) -> Result<()> {
    let has = |schema| schema::lookup(call.api.fields(schema, &[]), field).is_some();
    match field {
        "nodeVersion" => pool["version"] = value.clone(),
        "labels" | "resourceLabels" => pool["config"][field] = value["labels"].clone(),
        "tags" | "taints" => pool["config"][field] = value[field].clone(),
        "bootDisk" => update::merge(&mut pool["config"][field], value.clone()),
        "diskSizeGb" => pool["config"]["bootDisk"]["sizeGb"] = value.clone(),
        "diskType" => pool["config"]["bootDisk"][field] = value.clone(),
        "nodeNetworkConfig" => {
            let config = &mut pool["networkConfig"];
            config["networkPerformanceConfig"] = value["networkPerformanceConfig"].clone();
            if let Some(private) = value.get("enablePrivateNodes") {
                config["enablePrivateNodes"] = private.clone();
            }
        }
        _ if has("NodeConfig") => pool["config"][field] = value.clone(),
        _ if has("NodePool") => pool[field] = value.clone(),
        _ => return Err(Refusal::unimplemented(format!("the node pool update {field}"))),
    }
    Ok(())
}

pub fn pool_setting(tx: &Tx, call: &Call) -> Result<Value> {
    let (schema, field, stored) = match call.suffix {
        ":setAutoscaling" => ("SetNodePoolAutoscalingRequest", "autoscaling", "autoscaling"),
        ":setManagement" => ("SetNodePoolManagementRequest", "management", "management"),
        _ => ("SetNodePoolSizeRequest", "nodeCount", SIZE),
    };
    let request = call.read(tx, schema, &[])?;
    resource::change(tx, call, |pool| {
        pool[stored] = request[field].clone();
        Ok(())
    })
}
