//! The requests that take a pool from one encoded form to another.

use serde_json::{Map, Value as Json, json};

use super::{change, changed, part, take};
use crate::error::Result;
use crate::runtime::Context;

/// The parts of `config` that are sent under their own names, one in each request.
const OF_NODES: [&str; 11] = [
    "loggingConfig",
    "containerdConfig",
    "confidentialNodes",
    "resourceManagerTags",
    "imageType",
    "workloadMetadataConfig",
    "gcfsConfig",
    "gvnic",
    "linuxNodeConfig",
    "windowsNodeConfig",
    "fastSocket",
];

/// Those that are sent inside an object, and their names there.
const WRAPPED: [(&str, &str); 4] =
    [("taints", "taints"), ("tags", "tags"), ("resourceLabels", "labels"), ("labels", "labels")];

/// The pool's own parts, with the method and the field that take each.
const OF_POOL: [(&str, &str, &str); 6] = [
    ("autoscaling", ":setAutoscaling", "autoscaling"),
    ("nodeCount", ":setSize", "nodeCount"),
    ("management", ":setManagement", "management"),
    ("version", "", "nodeVersion"),
    ("locations", "", "locations"),
    ("nodeDrainConfig", "", "nodeDrainConfig"),
];

pub fn send(context: &Context, url: &str, old: &Json, new: &Json) -> Result<()> {
    let put = |body: Json| change(context, url, "", &body);
    let in_config = |path: &str| changed(&old["config"], &new["config"], path);
    let machine = machine(&old["config"], &new["config"]);
    if !machine.is_empty() {
        put(machine.into())?;
    }
    for name in OF_NODES {
        in_config(name).map_or(Ok(()), |value| put(json!({name: value})))?;
    }
    for (name, inner) in WRAPPED {
        in_config(name).map_or(Ok(()), |value| put(json!({name: {inner: value}})))?;
    }
    if let Some(mut kubelet) = in_config("kubeletConfig") {
        // A state says false also where Google's default, true, applies.
        if part(old, "config.kubeletConfig.cpuCfsQuota") == false && kubelet["cpuCfsQuota"] == false
        {
            take(&mut kubelet, "cpuCfsQuota");
        }
        put(json!({"kubeletConfig": kubelet}))?;
    }
    for (path, suffix, name) in OF_POOL {
        changed(old, new, path)
            .map_or(Ok(()), |value| change(context, url, suffix, &json!({name: value})))?;
    }
    if let Some(mut settings) = changed(old, new, "upgradeSettings") {
        // The plan keeps what Google had set for the former strategy.
        let is_surge = settings["strategy"] == "SURGE";
        let stale: &[&str] =
            if is_surge { &["blueGreenSettings"] } else { &["maxSurge", "maxUnavailable"] };
        stale.iter().for_each(|name| drop(take(&mut settings, name)));
        put(json!({"upgradeSettings": settings}))?;
    }
    let network = ["networkConfig.enablePrivateNodes", "networkConfig.networkPerformanceConfig"];
    if network.iter().any(|path| changed(old, new, path).is_some()) {
        put(json!({"nodeNetworkConfig": new["networkConfig"]}))?;
    }
    Ok(())
}

/// A machine and its disk must suit each other, so they change together. The disk's size and type
/// have two fields each, of which the unchanged one is stale.
fn machine(old: &Json, new: &Json) -> Map<String, Json> {
    let changes = |old: &Json, new: &Json, names: [&str; 4]| -> Map<String, Json> {
        names.into_iter().filter_map(|name| Some((name.into(), changed(old, new, name)?))).collect()
    };
    let mut request = changes(old, new, ["machineType", "diskSizeGb", "diskType", "storagePools"]);
    let of_disk = ["diskType", "sizeGb", "provisionedIops", "provisionedThroughput"];
    let disk = changes(&old["bootDisk"], &new["bootDisk"], of_disk);
    if !disk.is_empty() {
        request.insert("bootDisk".into(), disk.into());
    }
    request
}
