//! What Google fills into a cluster, after the replies that Config Connector has recorded.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Defaults, at, fill, get, is_autopilot, link, location, nodes, region, require};
use crate::fields::{items, or_default, text};
use crate::kind::Draft;
use crate::names::stable_hash;
use crate::refusal::Result;
use crate::store::View;

const AUTOPILOT: Defaults = &[
    ("addonsConfig.gcpFilestoreCsiDriverConfig", r#"{"enabled": true}"#),
    ("addonsConfig.gcsFuseCsiDriverConfig", r#"{"enabled": true}"#),
    ("addonsConfig.parallelstoreCsiDriverConfig", r#"{"enabled": true}"#),
    ("addonsConfig.statefulHaConfig", r#"{"enabled": true}"#),
    ("autopilot.privilegedAdmissionConfig.allowlistPaths", r#"["gke://*"]"#),
    ("autoscaling.autoprovisioningNodePoolDefaults.upgradeSettings", SURGE),
    (
        "autoscaling.resourceLimits",
        r#"[{"resourceType": "cpu", "maximum": "1000000000"},
            {"resourceType": "memory", "maximum": "1000000000"}]"#,
    ),
    ("monitoringConfig.advancedDatapathObservabilityConfig", r#"{"enableMetrics": true}"#),
    ("networkConfig.datapathProvider", "ADVANCED_DATAPATH"),
    ("networkConfig.dnsConfig.clusterDns", "CLOUD_DNS"),
    ("networkConfig.dnsConfig.clusterDnsDomain", "cluster.local"),
    ("networkConfig.dnsConfig.clusterDnsScope", "CLUSTER_SCOPE"),
    ("networkConfig.enableIntraNodeVisibility", "true"),
    ("networkConfig.gatewayApiConfig.channel", "CHANNEL_STANDARD"),
    ("nodePoolDefaults.nodeConfigDefaults.gcfsConfig", r#"{"enabled": true}"#),
    ("verticalPodAutoscaling", r#"{"enabled": true}"#),
];

const EVERY_CLUSTER: Defaults = &[
    ("addonsConfig.dnsCacheConfig", r#"{"enabled": true}"#),
    ("addonsConfig.gcePersistentDiskCsiDriverConfig", r#"{"enabled": true}"#),
    ("addonsConfig.kubernetesDashboard", r#"{"disabled": true}"#),
    ("addonsConfig.networkPolicyConfig", r#"{"disabled": true}"#),
    ("anonymousAuthenticationConfig.mode", "LIMITED"),
    ("autopilot", "{}"),
    ("autoscaling.autoprovisioningNodePoolDefaults.imageType", "COS_CONTAINERD"),
    ("autoscaling.autoprovisioningNodePoolDefaults.management", MANAGED),
    ("autoscaling.autoprovisioningNodePoolDefaults.serviceAccount", "default"),
    ("autoscaling.autoscalingProfile", "BALANCED"),
    ("binaryAuthorization", "{}"),
    ("clusterTelemetry.type", "ENABLED"),
    ("databaseEncryption.state", "DECRYPTED"),
    ("defaultMaxPodsConstraint.maxPodsPerNode", r#""110""#),
    ("legacyAbac", "{}"),
    ("masterAuth.clientCertificateConfig", "{}"),
    ("monitoringConfig.advancedDatapathObservabilityConfig", "{}"),
    ("networkConfig.defaultSnatStatus", "{}"),
    ("networkConfig.serviceExternalIpsConfig", "{}"),
    ("nodePoolAutoConfig.nodeKubeletConfig.insecureKubeletReadonlyPortEnabled", "false"),
    ("nodePoolDefaults.nodeConfigDefaults.loggingConfig.variantConfig.variant", "DEFAULT"),
    (
        "nodePoolDefaults.nodeConfigDefaults.nodeKubeletConfig.insecureKubeletReadonlyPortEnabled",
        "false",
    ),
    ("notificationConfig.pubsub", "{}"),
    ("podAutoscaling.hpaProfile", "PERFORMANCE"),
    ("protectConfig.workloadConfig.auditMode", "BASIC"),
    ("protectConfig.workloadVulnerabilityMode", "WORKLOAD_VULNERABILITY_MODE_UNSPECIFIED"),
    ("rbacBindingConfig.enableInsecureBindingSystemAuthenticated", "true"),
    ("rbacBindingConfig.enableInsecureBindingSystemUnauthenticated", "true"),
    ("securityPostureConfig.mode", "BASIC"),
    ("securityPostureConfig.vulnerabilityMode", "VULNERABILITY_MODE_UNSPECIFIED"),
    ("shieldedNodes", r#"{"enabled": true}"#),
    ("status", "RUNNING"),
    ("userManagedKeysConfig", "{}"),
];

pub const SURGE: &str = r#"{"maxSurge": 1, "strategy": "SURGE"}"#;
pub const MANAGED: &str = r#"{"autoRepair": true, "autoUpgrade": true}"#;
pub const PROVISIONED: &str = "autoscaling.autoprovisioningNodePoolDefaults";

/// Values that mean the same as none, and that Google does not show.
const UNSPECIFIED: [(&str, &str); 5] = [
    ("autoscaling.autoprovisioningNodePoolDefaults.minCpuPlatform", "automatic"),
    ("networkConfig.datapathProvider", "DATAPATH_PROVIDER_UNSPECIFIED"),
    ("networkConfig.dnsConfig.clusterDnsScope", "DNS_SCOPE_UNSPECIFIED"),
    ("networkPolicy.provider", "PROVIDER_UNSPECIFIED"),
    ("releaseChannel.channel", "UNSPECIFIED"),
];

/// Objects that Google shows only with the field that gives them meaning.
const MEANINGLESS_WITHOUT: [(&str, &str); 7] = [
    ("autoscaling.autoprovisioningNodePoolDefaults.upgradeSettings", "strategy"),
    ("fleet", "project"),
    ("networkConfig.networkPerformanceConfig", "totalEgressBandwidthTier"),
    ("networkPolicy", "enabled"),
    ("nodePoolAutoConfig.networkTags", "tags"),
    ("resourceUsageExportConfig", "bigqueryDestination"),
    ("workloadIdentityConfig", "workloadPool"),
];

const MONITORED: [&str; 11] = [
    "SYSTEM_COMPONENTS",
    "STORAGE",
    "HPA",
    "POD",
    "DAEMONSET",
    "DEPLOYMENT",
    "STATEFULSET",
    "CADVISOR",
    "KUBELET",
    "DCGM",
    "JOBSET",
];

pub fn identity(view: &View, draft: &mut Draft) -> Result<()> {
    let (body, place) = (&mut draft.body, location(draft.name));
    // The same cluster has the same id in every cloud, and so have the objects named after it.
    let id: String = Sha256::digest(draft.name).iter().map(|byte| format!("{byte:02x}")).collect();
    or_default(&mut body["id"], id);
    or_default(&mut body["createTime"], view.timestamp());
    body["selfLink"] = link(draft.name).into();
    (body["location"], body["zone"]) = (place.into(), place.into());
    let region = region(place)?;
    let zones: Vec<_> = match region.name == place {
        true => region.zones().take(if is_autopilot(body) { usize::MAX } else { 3 }).collect(),
        false => vec![place.to_owned()],
    };
    or_default(&mut body["locations"], zones);
    body["labelFingerprint"] = fingerprint(&body["resourceLabels"]).into();
    Ok(())
}

fn fingerprint(content: &Value) -> String {
    format!("{:08x}", stable_hash(&content.to_string()) >> 32)
}

pub fn settings(_: &View, draft: &mut Draft) -> Result<()> {
    let body = &mut draft.body;
    for (path, nothing) in UNSPECIFIED {
        if get(body, path) == nothing {
            at(body, path).take();
        }
    }
    let upgrades = &get(body, PROVISIONED)["upgradeSettings"];
    if !upgrades["maxSurge"].is_null() || !upgrades["maxUnavailable"].is_null() {
        fill(at(body, PROVISIONED), &[("upgradeSettings.strategy", "SURGE")]);
    }
    for (path, field) in MEANINGLESS_WITHOUT {
        let object = get(body, path);
        if !object.is_null() && (object[field].is_null() || object[field] == false) {
            at(body, path).take();
        }
    }
    if body["networkConfig"]["dnsConfig"] == json!({}) {
        body["networkConfig"]["dnsConfig"].take();
    }
    if is_autopilot(body) {
        fill(body, AUTOPILOT);
        body["autoscaling"]["enableNodeAutoprovisioning"] = true.into();
        body["autoscaling"]["autoscalingProfile"] = "OPTIMIZE_UTILIZATION".into();
        let pool = format!("{}.svc.id.goog", draft.project.id);
        or_default(at(body, "workloadIdentityConfig.workloadPool"), pool);
    }
    if body["networkPolicy"]["enabled"] == true {
        fill(body, &[("addonsConfig.networkPolicyConfig", "{}")]);
    }
    let provisions =
        ["autoscaling.enableNodeAutoprovisioning", "autoscaling.defaultComputeClassConfig.enabled"];
    if provisions.iter().any(|flag| get(body, flag) == true) {
        fill(at(body, PROVISIONED), &[("upgradeSettings.strategy", "SURGE")]);
    }
    fill(body, EVERY_CLUSTER);
    let provisioned = at(body, PROVISIONED);
    let scopes = nodes::default_scopes(provisioned);
    or_default(&mut provisioned["oauthScopes"], scopes);
    Ok(())
}

/// The fields that report on others.
pub fn reports(_: &View, draft: &mut Draft) -> Result<()> {
    let body = &mut draft.body;
    let state = format!("CURRENT_STATE_{}", text(&body["databaseEncryption"]["state"]));
    if state != "CURRENT_STATE_UNKNOWN" {
        body["databaseEncryption"]["currentState"] = state.into();
    }
    let is_enterprise = body["enterpriseConfig"]["desiredTier"] == "ENTERPRISE";
    body["enterpriseConfig"]["clusterTier"] =
        if is_enterprise { "ENTERPRISE" } else { "STANDARD" }.into();
    if let Some(fleet) = body["fleet"]["project"].as_str() {
        let (region, name) = (region(location(draft.name))?.name, text(&body["name"]));
        let membership = format!(
            "//gkehub.googleapis.com/projects/{fleet}/locations/{region}/memberships/{name}"
        );
        or_default(&mut body["fleet"]["membership"], membership);
    }
    for addon in ["secretManagerConfig", "secretSyncConfig"] {
        if body[addon]["rotationConfig"]["enabled"] == true {
            fill(&mut body[addon], &[("rotationConfig.rotationInterval", "120s")]);
        }
    }
    Ok(())
}

pub fn maintenance(_: &View, draft: &mut Draft) -> Result<()> {
    let policy = &mut draft.body["maintenancePolicy"];
    super::drop_zeros("", policy);
    if policy["window"] == json!({}) {
        policy["window"].take();
    }
    if let Some(start) = get(policy, "window.dailyMaintenanceWindow.startTime").as_str() {
        let time = jiff::civil::Time::strptime("%H:%M", start);
        require(time.is_ok(), || format!("The start time \"{start}\" is not of the form HH:MM."))?;
        *at(policy, "window.dailyMaintenanceWindow.duration") = "PT4H0M0S".into();
    }
    policy["resourceVersion"] = fingerprint(&policy["window"]).into();
    let recurring = get(policy, "window.recurringWindow.window");
    let exclusions = crate::fields::entries(get(policy, "window.maintenanceExclusions"));
    for window in exclusions.map(|(_, window)| window).chain([recurring]) {
        let time = |field| text(&window[field]).parse::<jiff::Timestamp>().ok();
        require(
            time("startTime").zip(time("endTime")).is_none_or(|(start, end)| start < end),
            || "A maintenance window or exclusion must end after it starts.",
        )?;
    }
    Ok(())
}

/// A service and its list of components are one setting: the one that changed decides.
pub fn telemetry(_: &View, draft: &mut Draft) -> Result<()> {
    let usual: [(&str, &[&str]); 2] =
        [("logging", &["SYSTEM_COMPONENTS", "WORKLOADS"]), ("monitoring", &MONITORED)];
    for (name, usual) in usual {
        let service = format!("{name}Service");
        let path = format!("{name}Config.componentConfig");
        let config = get(&draft.body, &path);
        let is_listed = !config.is_null() && draft.old.is_none_or(|old| get(old, &path) != config);
        let mut components = items(&config["enableComponents"]).to_vec();
        let for_prometheus = name == "monitoring"
            && draft.body["monitoringConfig"]["managedPrometheusConfig"]["enabled"] == true;
        if !is_listed && draft.body[&service] == "none" {
            components.clear();
        } else if components.is_empty() && (!is_listed || for_prometheus) {
            components = usual.iter().map(|name| json!(name)).collect();
        }
        let is_on = !components.is_empty();
        require(!is_on || components.contains(&json!(usual[0])), || {
            format!("The components of {name} must include {}.", usual[0])
        })?;
        if !is_on {
            draft.body[&service] = "none".into();
        } else if ["", "none"].contains(&text(&draft.body[&service])) {
            draft.body[&service] = format!("{name}.googleapis.com/kubernetes").into();
        }
        *at(&mut draft.body, &path) = json!({"enableComponents": components});
    }
    let is_monitored = draft.body["monitoringService"] != "none";
    let prometheus = at(&mut draft.body, "monitoringConfig.managedPrometheusConfig");
    or_default(prometheus, json!({"enabled": is_monitored}));
    Ok(())
}
