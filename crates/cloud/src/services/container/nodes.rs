//! The configuration of a pool's nodes: what Google fills in, and what it refuses.

use serde_json::{Value, json};

use super::defaults::PROVISIONED;
use super::pools::SIZE;
use super::versions::IMAGE_TYPES;
use super::{API, Defaults, at, fill, get, is_autopilot, location, require};
use crate::call::Project;
use crate::fields::{entries, int, items, or_default, push, text};
use crate::guards::{callers, keys, org_policy};
use crate::kind::Draft;
use crate::labels;
use crate::names::is_label;
use crate::refusal::Result;
use crate::services::compute::{self, machine_types};
use crate::services::iam;
use crate::store::View;

const SCOPES: &str = "https://www.googleapis.com/auth/";
const USUAL_SCOPES: [&str; 6] = [
    "devstorage.read_only",
    "logging.write",
    "monitoring",
    "service.management.readonly",
    "servicecontrol",
    "trace.append",
];

const DEFAULTS: Defaults = &[
    ("imageType", IMAGE_TYPES[0]),
    ("kubeletConfig.maxParallelImagePulls", "2"),
    ("machineType", "e2-medium"),
    ("metadata.disable-legacy-endpoints", r#""true""#),
    ("serviceAccount", "default"),
    ("shieldedInstanceConfig", r#"{"enableIntegrityMonitoring": true}"#),
    ("windowsNodeConfig", "{}"),
];

/// What a new pool takes from the cluster's defaults for pools, and the name it has there.
const INHERITED: [(&str, &str); 4] = [
    ("containerdConfig", "containerdConfig"),
    ("gcfsConfig", "gcfsConfig"),
    ("loggingConfig.variantConfig.variant", "loggingConfig.variantConfig.variant"),
    (
        "kubeletConfig.insecureKubeletReadonlyPortEnabled",
        "nodeKubeletConfig.insecureKubeletReadonlyPortEnabled",
    ),
];

const RESERVED_METADATA: [&str; 19] = [
    "cluster-location",
    "cluster-name",
    "cluster-uid",
    "common-psm1",
    "configure-sh",
    "containerd-configure-sh",
    "disable-address-manager",
    "enable-os-login",
    "gci-ensure-gke-docker",
    "gci-metrics-enabled",
    "gci-update-strategy",
    "install-ssh-psm1",
    "instance-template",
    "k8s-node-setup-psm1",
    "kube-env",
    "startup-script",
    "user-data",
    "user-profile-psm1",
    "windows-startup-script-ps1",
];

/// The scopes of nodes that ask for none, which depend on their account.
pub fn default_scopes(config: &Value) -> Value {
    let scopes: &[&str] =
        if config["serviceAccount"] == "default" { &USUAL_SCOPES } else { &["cloud-platform"] };
    scopes.iter().map(|scope| format!("{SCOPES}{scope}")).collect()
}

/// The pool with which an Autopilot cluster starts. It has no nodes until pods need them.
pub fn autopilot_pool(cluster: &Value) -> Value {
    let provisioned = get(cluster, PROVISIONED);
    json!({
        "name": "default-pool",
        "autoscaling": {"enabled": true, "maxNodeCount": 1000},
        "maxPodsConstraint": {"maxPodsPerNode": "32"},
        "config": {
            "machineType": "ek-standard-8",
            "serviceAccount": provisioned["serviceAccount"],
            "oauthScopes": provisioned["oauthScopes"],
            "bootDiskKmsKey": provisioned["bootDiskKmsKey"],
            "tags": cluster["nodePoolAutoConfig"]["networkTags"]["tags"],
            "gvnic": {"enabled": true},
            "reservationAffinity": {"consumeReservationType": "NO_RESERVATION"},
            "shieldedInstanceConfig": {"enableIntegrityMonitoring": true, "enableSecureBoot": true},
        },
    })
}

pub fn settle(draft: &mut Draft, cluster: &Value) -> Result<()> {
    let config = &mut draft.body["config"];
    if draft.old.is_none() {
        for (own, shared) in INHERITED {
            let shared = get(&cluster["nodePoolDefaults"]["nodeConfigDefaults"], shared);
            or_default(at(config, own), shared.clone());
        }
        if cluster["workloadIdentityConfig"]["workloadPool"].is_string() {
            fill(config, &[("workloadMetadataConfig.mode", "GKE_METADATA")]);
        }
    }
    fill(config, DEFAULTS);
    config["imageType"] = text(&config["imageType"]).to_ascii_uppercase().into();
    let is_v1 = config["linuxNodeConfig"]["cgroupMode"] == "CGROUP_MODE_V1";
    config["effectiveCgroupMode"] =
        format!("EFFECTIVE_CGROUP_MODE_V{}", 2 - u8::from(is_v1)).into();
    let model = if config["spot"] == true { "spot" } else { "on-demand" };
    config["resourceLabels"]["goog-gke-node-pool-provisioning-model"] = model.into();
    settle_boot_disk(config);
    settle_scopes(config, cluster, draft.old.is_none());
    let mut has_gpus = false;
    for accelerator in config["accelerators"].as_array_mut().into_iter().flatten() {
        fill(accelerator, &[("gpuDriverInstallationConfig.gpuDriverVersion", "DEFAULT")]);
        has_gpus = true;
    }
    if has_gpus {
        taint(config, "nvidia.com/gpu", "present");
    }
    if config["sandboxConfig"]["type"] == "GVISOR"
        || config["sandboxConfig"]["sandboxType"] == "gvisor"
    {
        config["sandboxConfig"] = json!({"type": "GVISOR", "sandboxType": "gvisor"});
        config["labels"]["sandbox.gke.io/runtime"] = "gvisor".into();
        taint(config, "sandbox.gke.io/runtime", "gvisor");
    }
    Ok(())
}

fn taint(config: &mut Value, key: &str, value: &str) {
    if items(&config["taints"]).iter().all(|taint| taint["key"] != key) {
        push(&mut config["taints"], json!({"key": key, "value": value, "effect": "NO_SCHEDULE"}));
    }
}

/// The type and size of the boot disk each have two fields. An update clears the stale one.
fn settle_boot_disk(config: &mut Value) {
    let usual = match machine_types::disk_support(text(&config["machineType"])) {
        (_, "pd-standard") => "pd-balanced",
        (_, modern) => modern,
    };
    let disk = &config["bootDisk"];
    let of_type = disk["diskType"].as_str().or(config["diskType"].as_str()).unwrap_or(usual);
    let sizes = [&disk["sizeGb"], &config["diskSizeGb"]].into_iter().filter_map(int);
    let (of_type, size) =
        (of_type.to_owned(), sizes.into_iter().find(|size| *size != 0).unwrap_or(100));
    (config["diskType"], config["diskSizeGb"]) = (of_type.as_str().into(), size.into());
    config["bootDisk"]["diskType"] = of_type.into();
    config["bootDisk"]["sizeGb"] = size.to_string().into();
}

/// Scopes that are given replace the defaults. Google adds back only logging and monitoring.
fn settle_scopes(config: &mut Value, cluster: &Value, is_new: bool) {
    if config["oauthScopes"].is_null() {
        config["oauthScopes"] = default_scopes(config);
    }
    let mut scopes: Vec<_> =
        items(&config["oauthScopes"]).iter().map(|s| text(s).to_owned()).collect();
    let lacks = |scopes: &[String], any: [&str; 2]| {
        let mut names = scopes.iter().filter_map(|scope| scope.strip_prefix(SCOPES));
        is_new && !names.any(|name| name == "cloud-platform" || any.contains(&name))
    };
    if cluster["loggingService"] != "none" && lacks(&scopes, ["logging.write", "logging.admin"]) {
        scopes.push(format!("{SCOPES}logging.write"));
    }
    if lacks(&scopes, ["monitoring", "monitoring.write"]) {
        let is_off = cluster["monitoringService"] == "none";
        scopes.push(format!("{SCOPES}monitoring{}", if is_off { ".write" } else { "" }));
    }
    scopes.sort();
    config["oauthScopes"] = scopes.into();
}

pub fn check_max_pods(constraint: &Value) -> Result<()> {
    require(
        int(&constraint["maxPodsPerNode"]).is_none_or(|pods| (8..=512).contains(&pods)),
        || "The maximum number of pods on a node must be from 8 to 512.",
    )
}

/// The email behind a node account.
pub fn email(project: &Project, account: &str) -> String {
    if account == "default" { iam::default_compute_account(project) } else { account.to_owned() }
}

pub fn check_account(view: &View, project: &Project, account: &str) -> Result<()> {
    let email = email(project, account);
    require(
        crate::policy::is_email(&email) && iam::may_exist(view, &email, Some(&project.id))?,
        || format!("Service account \"{email}\" does not exist."),
    )?;
    callers::require_act_as(view, &email)
}

pub fn check(view: &View, draft: &Draft, cluster: &Value) -> Result<()> {
    let config = &draft.body["config"];
    let changes = |path: &str| draft.old.is_none_or(|old| get(old, path) != get(&draft.body, path));
    let machine = text(&config["machineType"]);
    if !is_autopilot(cluster) && (changes("config.machineType") || changes("locations")) {
        for zone in items(&draft.body["locations"]).iter().map(text) {
            require(machine_types::exists(zone, machine), || {
                format!("Invalid machine type \"{machine}\": it does not exist in zone {zone}.")
            })?;
        }
    }
    let image = text(&config["imageType"]);
    require(
        !changes("config.imageType") || IMAGE_TYPES.contains(&image) || image.starts_with("CUSTOM"),
        || {
            format!(
                "Image type \"{image}\" is not supported. Use one of {}.",
                IMAGE_TYPES.join(", ")
            )
        },
    )?;
    require(int(&config["diskSizeGb"]) >= Some(10), || "The boot disk must have at least 10 GB.")?;
    require(
        config["spot"] != true || config["preemptible"] != true,
        || "Nodes cannot be both spot and preemptible.",
    )?;
    let has_pool = cluster["workloadIdentityConfig"]["workloadPool"].is_string();
    let wants_pool = config["workloadMetadataConfig"]["mode"] == "GKE_METADATA";
    require(
        has_pool || !wants_pool || !changes("config.workloadMetadataConfig"),
        || "Workload Identity must be enabled on the cluster before GKE_METADATA can be used.",
    )?;
    labels::check("config.resourceLabels", &config["resourceLabels"])?;
    for tag in items(&config["tags"]).iter().map(text) {
        require(is_label(tag), || format!("The network tag \"{tag}\" must comply with RFC 1035."))?;
    }
    for (key, _) in entries(&config["metadata"]) {
        require(!RESERVED_METADATA.contains(&key), || {
            format!("The metadata key \"{key}\" is reserved.")
        })?;
    }
    if draft.old.is_none() {
        for scope in items(&config["oauthScopes"]).iter().map(text) {
            require(scope.starts_with("https://"), || {
                format!("The scope \"{scope}\" is not valid.")
            })?;
        }
        check_account(view, draft.project, text(&config["serviceAccount"]))?;
        // Compute's identity uses the key, while the policy that demands one names this API.
        let key = text(&config["bootDiskKmsKey"]);
        let service = if key.is_empty() { API.host } else { compute::API.host };
        keys::require_usable(view, draft.project, service, key, location(draft.name))?;
    }
    if int(&draft.body[SIZE]).unwrap_or(0) > 0 && (changes(SIZE) || changes("networkConfig")) {
        check_policies(view, draft)?;
    }
    Ok(())
}

/// The organisation's policies for instances bind nodes too.
fn check_policies(view: &View, pool: &Draft) -> Result<()> {
    let Draft { project, body, .. } = pool;
    let violated = |constraint, why| Err(org_policy::violation(project, constraint, why));
    let group = compute::API.linked(&body["instanceGroupUrls"][0]);
    let node = crate::names::relative(&group).replace("/instanceGroupManagers/", "/instances/");
    let constraint = "compute.vmExternalIpAccess";
    if body["networkConfig"]["enablePrivateNodes"] != true
        && !org_policy::allows(view, project, constraint, &node)?
    {
        return violated(constraint, "Nodes that are not private have external IP addresses.");
    }
    let constraint = "compute.requireShieldedVm";
    if get(body, "config.shieldedInstanceConfig.enableSecureBoot") != true
        && org_policy::is_enforced(view, project, constraint)?
    {
        return violated(
            constraint,
            "Secure Boot is not enabled in the 'shielded_instance_config' field.",
        );
    }
    Ok(())
}
