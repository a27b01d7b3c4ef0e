//! The requests that take a cluster from one encoded form to another.

use serde_json::{Value as Json, json};
use terrane_value::Value;

use super::cluster::pool_url;
use super::{change, changed, part, pool_update, remove, take};
use crate::attributes::Attributes;
use crate::error::{Result, elements};
use crate::runtime::Context;

pub const DEFAULT_POOL: &str = "default-pool";

/// The parts whose field in a `ClusterUpdate` is their last name after `desired`.
const DESIRED: &str = "networkConfig.defaultEnablePrivateNodes ipAllocationPolicy.stackType \
    addonsConfig networkConfig.dnsConfig autopilot.privilegedAdmissionConfig binaryAuthorization \
    shieldedNodes releaseChannel networkConfig.privateIpv6GoogleAccess \
    networkConfig.disableL4LbFirewallReconciliation networkConfig.inTransitEncryptionConfig \
    networkConfig.enableMultiNetworking networkConfig.enableFqdnNetworkPolicy \
    networkConfig.enableCiliumClusterwideNetworkPolicy costManagementConfig \
    authenticatorGroupsConfig networkConfig.defaultSnatStatus ipAllocationPolicy.autoIpamConfig \
    ipAllocationPolicy.networkTierConfig notificationConfig verticalPodAutoscaling \
    networkConfig.serviceExternalIpsConfig meshCertificates databaseEncryption podAutoscaling \
    secretManagerConfig secretSyncConfig workloadIdentityConfig identityServiceConfig loggingConfig \
    monitoringConfig resourceUsageExportConfig networkConfig.networkPerformanceConfig \
    networkConfig.gatewayApiConfig fleet nodePoolDefaults.nodeConfigDefaults.nodeKubeletConfig \
    nodePoolDefaults.nodeConfigDefaults.gcfsConfig nodePoolDefaults.nodeConfigDefaults.containerdConfig \
    securityPostureConfig enterpriseConfig anonymousAuthenticationConfig rbacBindingConfig \
    userManagedKeysConfig clusterTelemetry podSecurityPolicyConfig protectConfig workloadAltsConfig \
    managedOpentelemetryConfig managedMachineLearningDiagnosticsConfig";

/// The parts whose field has another name.
const RENAMED: [(&str, &str); 9] = [
    ("autoscaling", "desiredClusterAutoscaling"),
    ("autopilot.workloadPolicyConfig", "desiredAutopilotWorkloadPolicyConfig"),
    ("autopilot.clusterPolicyConfig", "desiredAutopilotClusterPolicyConfig"),
    ("gkeAutoUpgradeConfig", "gkeAutoUpgradeConfig"),
    ("nodePoolDefaults.nodeConfigDefaults.loggingConfig", "desiredNodePoolLoggingConfig"),
    ("nodePoolAutoConfig.nodeKubeletConfig", "desiredNodePoolAutoConfigKubeletConfig"),
    ("nodePoolAutoConfig.networkTags", "desiredNodePoolAutoConfigNetworkTags"),
    ("nodePoolAutoConfig.resourceManagerTags", "desiredNodePoolAutoConfigResourceManagerTags"),
    ("nodePoolAutoConfig.linuxNodeConfig", "desiredNodePoolAutoConfigLinuxNodeConfig"),
];

/// Those that are sent inside an object, with its field and their name there.
const WRAPPED: [(&str, &str, &str); 3] = [
    ("networkConfig.enableIntraNodeVisibility", "desiredIntraNodeVisibilityConfig", "enabled"),
    ("networkConfig.enableL4ilbSubsetting", "desiredL4ilbSubsettingConfig", "enabled"),
    (
        "ipAllocationPolicy.additionalIpRangesConfigs",
        "desiredAdditionalIpRangesConfig",
        "additionalIpRangesConfigs",
    ),
];

/// Those that have a method of their own, with the field of its request.
const SET: [(&str, &str, &str); 2] = [
    ("legacyAbac.enabled", ":setLegacyAbac", "enabled"),
    ("networkPolicy", ":setNetworkPolicy", "networkPolicy"),
];

fn update(context: &Context, url: &str, update: Json) -> Result<()> {
    change(context, url, "", &json!({"update": update}))
}

/// Everything but the versions and the pools.
pub fn settings(context: &Context, url: &str, old: &Json, new: &Json) -> Result<()> {
    let send = |body| update(context, url, body);
    if let Some(mut endpoints) = changed(old, new, "controlPlaneEndpointsConfig") {
        take(&mut endpoints, "dnsEndpointConfig.endpoint");
        send(json!({"desiredControlPlaneEndpointsConfig": endpoints}))?;
    }
    let services = ["loggingService", "monitoringService"];
    if services.iter().any(|name| old[name] != new[name]) {
        let [logging, monitoring] = services.map(|name| &new[name]);
        send(json!({"desiredLoggingService": logging, "desiredMonitoringService": monitoring}))?;
    }
    let desired = DESIRED.split(' ').map(|path| {
        let (initial, rest) = path.rsplit('.').next().unwrap_or_default().split_at(1);
        (path, format!("desired{}{rest}", initial.to_uppercase()))
    });
    for (path, name) in desired.chain(RENAMED.map(|(path, name)| (path, name.to_owned()))) {
        changed(old, new, path)
            .filter(|value| !value.is_null())
            .map_or(Ok(()), |value| send(json!({name: value})))?;
    }
    for (path, name, inner) in WRAPPED {
        changed(old, new, path).map_or(Ok(()), |value| send(json!({name: {inner: value}})))?;
    }
    for (path, suffix, name) in SET {
        changed(old, new, path)
            .map_or(Ok(()), |value| change(context, url, suffix, &json!({name: value})))?;
    }
    lists(context, url, old, new)?;
    guarded(context, url, old, new)
}

/// The lists that change by what they gain and lose.
fn lists(context: &Context, url: &str, old: &Json, new: &Json) -> Result<()> {
    const POD_RANGES: &str = "ipAllocationPolicy.additionalPodRangesConfig.podRangeNames";
    let only_in = |one: &Json, other: &Json, path: &str| -> Vec<Json> {
        let others = elements(part(other, path));
        elements(part(one, path)).iter().filter(|item| !others.contains(item)).cloned().collect()
    };
    let changes = [
        ("additionalPodRangesConfig", "podRangeNames", only_in(new, old, POD_RANGES)),
        ("removedAdditionalPodRangesConfig", "podRangeNames", only_in(old, new, POD_RANGES)),
        ("desiredK8sBetaApis", "enabledApis", only_in(new, old, "enableK8sBetaApis.enabledApis")),
    ];
    for (name, inner, items) in changes.into_iter().filter(|(.., items)| !items.is_empty()) {
        update(context, url, json!({name: {inner: items}}))?;
    }
    // One request cannot both add and remove zones.
    let gained = only_in(new, old, "locations");
    if !gained.is_empty() {
        update(
            context,
            url,
            json!({"desiredLocations": ([elements(&old["locations"]), &gained].concat())}),
        )?;
    }
    if !only_in(old, new, "locations").is_empty() && new["locations"].is_array() {
        update(context, url, json!({"desiredLocations": new["locations"]}))?;
    }
    Ok(())
}

/// The changes that must name the version that they replace.
fn guarded(context: &Context, url: &str, old: &Json, new: &Json) -> Result<()> {
    if let Some(mut policy) = changed(old, new, "maintenancePolicy") {
        let mut current = take(&mut context.client.get(url)?, "maintenancePolicy");
        policy["resourceVersion"] = take(&mut current, "resourceVersion");
        // Without the block, exclusions are not managed here.
        if new["maintenancePolicy"].is_null() {
            policy["window"] =
                json!({"maintenanceExclusions": current["window"]["maintenanceExclusions"]});
        }
        change(context, url, ":setMaintenancePolicy", &json!({"maintenancePolicy": policy}))?;
    }
    if let Some(labels) = changed(old, new, "resourceLabels") {
        let fingerprint = take(&mut context.client.get(url)?, "labelFingerprint");
        let request = json!({"resourceLabels": labels, "labelFingerprint": fingerprint});
        change(context, url, ":setResourceLabels", &request)?;
    }
    Ok(())
}

/// The master goes first, since no node may be newer. Each side is an object and its encoded form.
pub fn versions_and_pools(
    context: &Context,
    url: &str,
    (prior, old): (&Value, &Json),
    (planned, new): (&Value, &Json),
) -> Result<()> {
    let numbers = |version: &str| -> Vec<u64> {
        version.split(['.', '-']).filter_map(|part| part.parse().ok()).collect()
    };
    let changed_text =
        |name| Some(planned.text(name)).filter(|new| !new.is_empty() && *new != prior.text(name));
    if let Some(least) = changed_text("min_master_version")
        && (least == "latest" || numbers(prior.text("master_version")) < numbers(least))
    {
        update(context, url, json!({"desiredMasterVersion": least}))?;
    }
    if let Some(version) = changed_text("node_version") {
        update(
            context,
            url,
            json!({"desiredNodeVersion": version, "desiredNodePoolId": DEFAULT_POOL}),
        )?;
    }
    for (old, new) in elements(&old["nodePools"]).iter().zip(elements(&new["nodePools"])) {
        pool_update::send(
            context,
            &pool_url(url, old["name"].as_str().unwrap_or_default()),
            old,
            new,
        )?;
    }
    let default_pool = pool_url(url, DEFAULT_POOL);
    let [old, new] = [old, new].map(|cluster| json!({"config": cluster["nodeConfig"]}));
    pool_update::send(context, &default_pool, &old, &new)?;
    if planned.flag("remove_default_node_pool") && !prior.flag("remove_default_node_pool") {
        remove(context, &default_pool)?;
    }
    Ok(())
}
