//! `google_container_cluster`, and its data source.

use std::time::Duration;

use http::Method;
use serde_json::{Value as Json, json};
use terrane_value::Value;

use super::cluster_plan::{self, USUAL_ADMISSION};
use super::{
    API, CLUSTER, change, cluster_fields, cluster_update, locate, node_plan, pool, remove, start,
    take,
};
use crate::attributes::Attributes;
use crate::error::{Error, Result, elements, found};
use crate::names::escape;
use crate::runtime::{
    Context, Declaration, Field, Incomplete, Lifecycle, Rest, may_delete, provider_deletion_policy,
    with_deletion_policy,
};

/// What Google takes only in an update.
const LATE: [&str; 3] = [
    "ipAllocationPolicy.additionalIpRangesConfigs",
    "ipAllocationPolicy.additionalPodRangesConfig",
    "nodePoolAutoConfig.linuxNodeConfig",
];

/// What Autopilot decides by itself.
const NOT_FOR_AUTOPILOT: [&str; 6] = [
    "autoscaling.autoprovisioningNodePoolDefaults.diskSizeGb",
    "autoscaling.autoprovisioningNodePoolDefaults.diskType",
    "autoscaling.autoprovisioningNodePoolDefaults.imageType",
    "autoscaling.autoscalingProfile",
    "autoscaling.enableNodeAutoprovisioning",
    "autoscaling.resourceLimits",
];

pub fn cluster() -> Declaration {
    Declaration::resource_with_late_defaults(Cluster)
        .fields(cluster_fields::fields())
        .adjust(provider_deletion_policy)
        .adjust(cluster_plan::check)
        .adjust(cluster_plan::autopilot)
        .adjust(cluster_plan::endpoint_subnetwork)
        .adjust(node_plan::adjust)
        .shows_empty_blocks()
        .waits(Duration::from_secs(90 * 60))
}

pub fn cluster_data() -> Declaration {
    let without_default = |field: Field| crate::runtime::field(&field.name).local();
    cluster().each(&["deletion_protection"], without_default).into_data(|_, config| Ok(config))
}

struct Cluster;

/// The object with its project, location and id, and its URL.
fn address(context: &Context, object: &Value) -> Result<(Value, String)> {
    let object = locate(context, object)?;
    Ok((object.with_entry("id", CLUSTER.name(&object)?.into()), API.url(&CLUSTER.path(&object)?)))
}

/// The region of a location that is a zone.
fn region_of_zone(location: &str) -> Option<&str> {
    Some(location.rsplit_once('-').filter(|(region, _)| region.contains('-'))?.0)
}

/// The cluster as Google's API describes one.
fn encode(context: &Context, object: &Value) -> Result<Json> {
    let location = object.text("location");
    let region = region_of_zone(location);
    let mut cluster =
        Rest::body(context, &object.with_entry("region", region.unwrap_or(location).into()))?;
    if region.is_some() {
        let mut zones = elements(&cluster["locations"]).to_vec();
        if zones.contains(&location.into()) {
            return Err(Error::new("\"node_locations\" must not hold the cluster's own zone."));
        }
        zones.push(location.into());
        cluster["locations"] = zones.into();
    }
    let by_routes = match take(&mut cluster, "networkingMode").as_str() {
        Some(mode) => mode == "ROUTES",
        None => cluster["clusterIpv4Cidr"].is_string(),
    };
    cluster["ipAllocationPolicy"][if by_routes { "useRoutes" } else { "useIpAliases" }] =
        true.into();
    encode_endpoints(&mut cluster);
    if cluster["networkPolicy"]["enabled"] != true {
        take(&mut cluster, "networkPolicy");
    }
    if object.flag("enable_autopilot") && !context.loading {
        NOT_FOR_AUTOPILOT.iter().for_each(|path| drop(take(&mut cluster, path)));
        if cluster["networkConfig"]["dnsConfig"]["additiveVpcScopeDnsDomain"].is_null() {
            take(&mut cluster, "networkConfig.dnsConfig");
        }
    }
    Ok(cluster)
}

/// Most of `private_cluster_config` has moved in the API, which refuses both places at once.
fn encode_endpoints(cluster: &mut Json) {
    let mut private = take(cluster, "privateClusterConfig");
    let has_private_nodes = private["enablePrivateNodes"] == true;
    cluster["networkConfig"]["defaultEnablePrivateNodes"] = has_private_nodes.into();
    if let Some(range) = private["masterIpv4CidrBlock"].as_str() {
        cluster["privateClusterConfig"] = json!({
            "masterIpv4CidrBlock": range,
            "enablePrivateNodes": has_private_nodes,
            "peeringName": private["peeringName"],
        });
    }
    let dns = &mut cluster["controlPlaneEndpointsConfig"]["dnsEndpointConfig"];
    for flag in ["allowExternalTraffic", "enableK8sCertsViaDns", "enableK8sTokensViaDns"] {
        dns[flag] = (dns[flag] == true).into();
    }
    let ip = &mut cluster["controlPlaneEndpointsConfig"]["ipEndpointsConfig"];
    if ip["enabled"] == false {
        *ip = json!({"enabled": false});
        return;
    }
    ip["enabled"] = true.into();
    ip["enablePublicEndpoint"] = (private["enablePrivateEndpoint"] != true).into();
    ip["globalAccess"] = (private["masterGlobalAccessConfig"]["enabled"] == true).into();
    for name in ["privateEndpoint", "privateEndpointSubnetwork", "publicEndpoint"] {
        if let value @ Json::String(_) = take(&mut private, name) {
            ip[name] = value;
        }
    }
}

/// Puts what Google says where the fields expect it.
fn prepare(context: &Context, cluster: &mut Json) -> Result<()> {
    let (ip, network) =
        (&cluster["controlPlaneEndpointsConfig"]["ipEndpointsConfig"], &cluster["networkConfig"]);
    let other_zones =
        elements(&cluster["locations"]).iter().filter(|zone| **zone != cluster["zone"]);
    let by_alias = cluster["ipAllocationPolicy"]["useIpAliases"] == true;
    let moved = json!({
        "network": network["network"],
        "subnetwork": network["subnetwork"],
        "networkingMode": if by_alias { "VPC_NATIVE" } else { "ROUTES" },
        "locations": other_zones.collect::<Vec<_>>(),
        "privateClusterConfig": {
            "enablePrivateEndpoint": ip["enablePublicEndpoint"] != true,
            "enablePrivateNodes": network["defaultEnablePrivateNodes"],
            "masterGlobalAccessConfig": {"enabled": ip["globalAccess"]},
            "masterIpv4CidrBlock": cluster["privateClusterConfig"]["masterIpv4CidrBlock"],
            "peeringName": cluster["privateClusterConfig"]["peeringName"],
            "privateEndpoint": ip["privateEndpoint"],
            "privateEndpointSubnetwork": ip["privateEndpointSubnetwork"],
            "publicEndpoint": ip["publicEndpoint"],
        },
    });
    if let (Json::Object(cluster), Json::Object(moved)) = (&mut *cluster, moved) {
        cluster.extend(moved);
    }
    pools(cluster).try_for_each(|pool| pool::with_groups(context, pool))
}

fn pools(cluster: &mut Json) -> impl Iterator<Item = &mut Json> {
    cluster.get_mut("nodePools").and_then(Json::as_array_mut).into_iter().flatten()
}

pub fn pool_url(cluster_url: &str, name: &str) -> String {
    format!("{cluster_url}/nodePools/{}", escape(name))
}

impl Cluster {
    fn read_back(&self, context: &Context, object: &Value) -> Result<Value> {
        self.read(context, object)?.ok_or_else(|| Error::new("The cluster is gone."))
    }
}

impl Lifecycle for Cluster {
    fn create(&self, context: &Context, planned: &Value) -> Result<Value, Incomplete> {
        let (object, url) = address(context, planned)?;
        let mut wanted = encode(context, &object)?;
        if wanted["autopilot"]["privilegedAdmissionConfig"]["allowlistPaths"]
            == json!([USUAL_ADMISSION])
        {
            take(&mut wanted, "autopilot.privilegedAdmissionConfig");
        }
        if !context.settings.beta {
            take(&mut wanted, "nodeConfig.hostMaintenancePolicy");
        }
        let sizes: Vec<_> = pools(&mut wanted)
            .filter_map(|pool| {
                Some((pool::for_creation(context, pool)?, pool_url(&url, pool["name"].as_str()?)))
            })
            .collect();
        let mut sent = wanted.clone();
        if !context.loading {
            LATE.iter().for_each(|path| drop(take(&mut sent, path)));
            // A new cluster cannot go without this add-on.
            if let Some(driver) = sent.pointer_mut("/addonsConfig/gcePersistentDiskCsiDriverConfig")
            {
                *driver = json!({"enabled": true});
            }
        }
        let collection = API.url(&CLUSTER.collection().path(&object)?);
        let operation = start(context, Method::POST, &collection, Some(&json!({"cluster": sent})))?;
        let finish = || {
            API.finish(&context.client, operation)?;
            if object.flag("remove_default_node_pool") && !context.loading {
                remove(context, &pool_url(&url, cluster_update::DEFAULT_POOL))?;
            }
            cluster_update::settings(context, &url, &sent, &wanted)?;
            for (size, pool) in sizes.iter().filter(|_| !object.flag("enable_autopilot")) {
                change(context, pool, ":setSize", size)?;
            }
            self.read_back(context, &object)
        };
        finish().map_err(|error| Incomplete { object: Some(object.clone()), error })
    }

    fn read(&self, context: &Context, current: &Value) -> Result<Option<Value>> {
        let (object, url) = address(context, current)?;
        let Some(mut cluster) = found(context.client.get(&url))? else { return Ok(None) };
        prepare(context, &mut cluster)?;
        context.decode(&cluster, &with_deletion_policy(context, object)).map(Some)
    }

    fn update(&self, context: &Context, prior: &Value, planned: &Value) -> Result<Value> {
        let (object, url) = address(context, planned)?;
        let (old, new) = (encode(context, &locate(context, prior)?)?, encode(context, &object)?);
        cluster_update::settings(context, &url, &old, &new)?;
        cluster_update::versions_and_pools(context, &url, (prior, &old), (planned, &new))?;
        self.read_back(context, &object)
    }

    fn delete(&self, context: &Context, prior: &Value) -> Result<()> {
        if may_delete(prior)? { remove(context, &address(context, prior)?.1) } else { Ok(()) }
    }

    fn import_id(&self, context: &Context, planned: &Value) -> Result<String> {
        CLUSTER.name(&locate(context, planned)?)
    }

    fn import(&self, context: &Context, id: &str, blank: Value) -> Result<Value> {
        Ok(address(context, &CLUSTER.parse_into(id, &blank)?)?.0)
    }

    fn look_up(&self, context: &Context, object: &Value) -> Result<Value> {
        let id = address(context, object)?.0.text("id").to_owned();
        self.read(context, object)?.ok_or_else(|| Error::absent(format!("Not found: {id}.")))
    }
}
