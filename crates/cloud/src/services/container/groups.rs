//! The managed instance group, with its template, that a pool has in each of its zones.

use serde_json::{Value, json};

use super::clusters::node_tag;
use super::pools::SIZE;
use super::{is_autopilot, networks, nodes};
use crate::call::Project;
use crate::fields::{entries, int, items, text};
use crate::kind::Draft;
use crate::names::{last_segment, relative, stable_hash};
use crate::refusal::Result;
use crate::resource;
use crate::services::compute::group_managers::MANAGER;
use crate::services::compute::templates::TEMPLATE;
use crate::services::compute::{API as COMPUTE, machine_types};
use crate::store::{Record, Tx};

const URLS: &str = "instanceGroupUrls";

/// Names a group for each zone that has none. Those of Autopilot are hidden from the project.
pub fn name(pool: &mut Draft, cluster: &Value) -> Result<()> {
    if is_autopilot(cluster) {
        return Ok(());
    }
    let urls = items(&pool.body["locations"]).iter().map(|zone| {
        let zone = format!("projects/{}/zones/{}/", pool.project.id, text(zone));
        let known = items(&pool.body[URLS]).iter().map(text).find(|url| url.contains(&zone));
        let name = known.map(|url| last_segment(url).to_owned()).unwrap_or_else(|| {
            let hash = stable_hash(&format!("{zone} {}", pool.name)) >> 32;
            let (cluster, pool) = (text(&cluster["name"]), text(&pool.body["name"]));
            format!("gke-{cluster:.20}-{pool:.16}-{hash:08x}-grp")
        });
        format!("{}{zone}instanceGroupManagers/{name}", COMPUTE.link_prefix)
    });
    pool.body[URLS] = urls.collect();
    Ok(())
}

/// Makes the groups agree with the pool. A new template replaces every node.
pub fn follow(
    tx: &Tx,
    project: &Project,
    cluster: &Value,
    pool: &Record,
    old: Option<&Value>,
) -> Result<()> {
    let urls = items(&pool.body[URLS]);
    for gone in old.into_iter().flat_map(|old| items(&old[URLS])).filter(|url| !urls.contains(url))
    {
        if let Some(group) = tx.peek(&COMPUTE.linked(gone))? {
            resource::remove(tx, &group.name, &group.kind)?;
            remove_template(tx, &group)?;
        }
    }
    let properties = properties(project, cluster, &pool.body);
    let size = int(&pool.body[SIZE]).unwrap_or(0);
    for name in urls.iter().filter(|_| !is_autopilot(cluster)).map(|url| COMPUTE.linked(url)) {
        let base = last_segment(&name).trim_end_matches("-grp");
        let id = format!("{base:.54}-{:08x}", stable_hash(&properties.to_string()) >> 32);
        let template =
            COMPUTE.full_name(&format!("projects/{}/global/instanceTemplates/{id}", project.id));
        if tx.peek(&template)?.is_none() {
            let body = json!({"name": id, "properties": properties});
            resource::insert(tx, &TEMPLATE, project, &template, Some(&pool.name), &body)?;
        }
        let template = COMPUTE.link(&template);
        let Some(group) = tx.peek(&name)? else {
            let body = json!({
                "name": last_segment(&name),
                "baseInstanceName": base,
                "instanceTemplate": template,
                "targetSize": size,
                "listManagedInstancesResults": "PAGINATED",
                "updatePolicy": {"type": "PROACTIVE"},
            });
            resource::insert(tx, &MANAGER, project, &name, Some(&pool.name), &body)?;
            continue;
        };
        let is_outdated = group.body["instanceTemplate"] != template;
        if is_outdated || old.is_some_and(|old| old[SIZE] != pool.body[SIZE]) {
            resource::revise(tx, &MANAGER, project, &group, |body| {
                body["instanceTemplate"] = template.into();
                body["targetSize"] = size.into();
                Ok(())
            })?;
        }
        if is_outdated {
            remove_template(tx, &group)?;
        }
    }
    Ok(())
}

fn remove_template(tx: &Tx, group: &Record) -> Result<()> {
    match tx.peek(&COMPUTE.linked(&group.body["instanceTemplate"]))? {
        Some(template) if template.owner == group.owner => {
            resource::remove(tx, &template.name, &template.kind)
        }
        _ => Ok(()),
    }
}

fn properties(project: &Project, cluster: &Value, pool: &Value) -> Value {
    let (config, network) = (&pool["config"], &pool["networkConfig"]);
    let mut interface = json!({
        "network": relative(&networks::network_of(cluster)),
        "subnetwork": network["subnetwork"],
    });
    if network["enablePrivateNodes"] != true {
        interface["accessConfigs"] = json!([{"name": "external-nat", "type": "ONE_TO_ONE_NAT"}]);
    }
    let is_arm = machine_types::architecture(text(&config["machineType"])) == "ARM64";
    let family = if is_arm { "cos-arm64-stable" } else { "cos-stable" };
    let mut disk = json!({
        "boot": true,
        "autoDelete": true,
        "initializeParams": {
            "sourceImage": format!("projects/cos-cloud/global/images/family/{family}"),
            "diskSizeGb": config["bootDisk"]["sizeGb"],
            "diskType": config["diskType"],
        },
    });
    if let Some(key) = config.get("bootDiskKmsKey") {
        disk["diskEncryptionKey"] = json!({"kmsKeyName": key});
    }
    let own = [("cluster-name", &cluster["name"]), ("cluster-location", &cluster["location"])];
    let metadata = entries(&config["metadata"]).chain(own);
    let metadata: Vec<_> =
        metadata.map(|(key, value)| json!({"key": key, "value": value})).collect();
    let mut labels = json!({
        "goog-gke-node": "",
        "goog-k8s-cluster-name": cluster["name"],
        "goog-k8s-node-pool-name": pool["name"],
    });
    entries(&config["resourceLabels"]).for_each(|(key, value)| labels[key] = value.clone());
    let mut tags = items(&config["tags"]).to_vec();
    tags.push(node_tag(cluster).into());
    let shielded = &config["shieldedInstanceConfig"];
    json!({
        "machineType": config["machineType"],
        "canIpForward": cluster["ipAllocationPolicy"]["useIpAliases"] != true,
        "networkInterfaces": [interface],
        "disks": [disk],
        "serviceAccounts": [{
            "email": nodes::email(project, text(&config["serviceAccount"])),
            "scopes": config["oauthScopes"],
        }],
        "shieldedInstanceConfig": {
            "enableVtpm": true,
            "enableSecureBoot": shielded["enableSecureBoot"] == true,
            "enableIntegrityMonitoring": shielded["enableIntegrityMonitoring"] == true,
        },
        "metadata": {"items": metadata},
        "labels": labels,
        "tags": {"items": tags},
    })
}
