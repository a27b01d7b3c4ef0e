//! The addresses of a control plane.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use serde_json::{Value, json};

use super::clusters::{CLUSTER, own_name};
use super::{API, ServerIdentity, at, fill, get, location, networks, require};
use crate::fields::{or_default, text};
use crate::kind::Draft;
use crate::names::{relative, stable_hash};
use crate::refusal::{Refusal, Result};
use crate::resource;
use crate::services::compute::subnetworks::SUBNETWORK;
use crate::services::compute::{self, ip};
use crate::store::{self, Index, Record, Tx, View};

/// Public endpoints lie in the block kept for benchmarks, which no host on the internet has.
const PUBLIC_BLOCK: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(198, 18, 0, 0), 15);
const IP: &str = "controlPlaneEndpointsConfig.ipEndpointsConfig";
const DNS: &str = "controlPlaneEndpointsConfig.dnsEndpointConfig";
pub const MASTER_RANGE: &str = "privateClusterConfig.masterIpv4CidrBlock";

/// Older clients use the second of each pair, and Google shows both.
const OLDER_NAMES: [(&str, &str); 4] = [
    (
        "controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig",
        "masterAuthorizedNetworksConfig",
    ),
    (
        "controlPlaneEndpointsConfig.ipEndpointsConfig.globalAccess",
        "privateClusterConfig.masterGlobalAccessConfig.enabled",
    ),
    (
        "controlPlaneEndpointsConfig.ipEndpointsConfig.privateEndpointSubnetwork",
        "privateClusterConfig.privateEndpointSubnetwork",
    ),
    ("networkConfig.defaultEnablePrivateNodes", "privateClusterConfig.enablePrivateNodes"),
];

/// The cluster whose Kubernetes API is served at `host`. Clusters of different networks may share
/// a private address, which then stands for neither.
pub fn cluster_at(view: &View, host: &str) -> store::Result<Option<(Record, ServerIdentity)>> {
    let Ok([cluster]) = <[Record; 1]>::try_from(listeners(view, host)?) else { return Ok(None) };
    let ip = get(&cluster.body, IP);
    let is_open = ip["enabled"] == true
        && (ip["privateEndpoint"] == host || ip["enablePublicEndpoint"] == true);
    let identity = ServerIdentity::of(&cluster.body).filter(|_| is_open);
    Ok(identity.map(|identity| (cluster, identity)))
}

fn listeners(view: &View, address: &str) -> store::Result<Vec<Record>> {
    view.referring(&endpoint_name(address), &CLUSTER.full_name())
}

fn endpoint_name(address: &str) -> String {
    API.full_name(&format!("endpoints/{address}"))
}

pub fn addresses(cluster: &Value) -> impl Iterator<Item = &str> {
    ["publicEndpoint", "privateEndpoint"].into_iter().filter_map(|f| get(cluster, IP)[f].as_str())
}

pub fn index(cluster: &Value, index: &mut Index) {
    index.mentions.extend(addresses(cluster).map(endpoint_name));
}

/// Reads the older names of a new cluster's settings.
pub fn adopt(_: &View, draft: &mut Draft) -> Result<()> {
    let body = &mut draft.body;
    if draft.old.is_none() {
        for (current, older) in OLDER_NAMES {
            let given = get(body, older).clone();
            or_default(at(body, current), given);
        }
    }
    let is_private = body["privateClusterConfig"]["enablePrivateEndpoint"] == true;
    let ip = at(body, IP);
    or_default(&mut ip["enabled"], true);
    let is_public = ip["enabled"] == true && !is_private;
    or_default(&mut ip["enablePublicEndpoint"], is_public);
    let networks = &mut ip["authorizedNetworksConfig"];
    let is_open = networks["enabled"] != true;
    or_default(&mut networks["gcpPublicCidrsAccessEnabled"], is_open);
    for block in crate::fields::items(&networks["cidrBlocks"]) {
        let block = text(&block["cidrBlock"]);
        require(block.parse::<ipnet::IpNet>().is_ok(), || {
            format!("Invalid master authorized networks: \"{block}\" is not a valid CIDR block.")
        })?;
    }
    Ok(())
}

pub fn assign_private(view: &View, draft: &mut Draft) -> Result<()> {
    let network = networks::network_of(&draft.body);
    let range = text(get(&draft.body, MASTER_RANGE)).to_owned();
    let named = text(&get(&draft.body, IP)["privateEndpointSubnetwork"]).to_owned();
    if !range.is_empty() {
        if draft.old.is_some() {
            return Ok(());
        }
        let range = check_master_range(view, draft, &network, &range)?;
        let subnetwork = networks::subnetwork_name(draft, &own_name(&draft.body, "pe-subnet"))?;
        let ip = at(&mut draft.body, IP);
        or_default(&mut ip["privateEndpointSubnetwork"], relative(&subnetwork));
        let address = Ipv4Addr::from_bits(range.network().to_bits() + 2);
        or_default(&mut ip["privateEndpoint"], address.to_string());
        return Ok(());
    }
    let subnetwork = match named.as_str() {
        "" => networks::subnetwork(view, draft, &networks::subnetwork_of(&draft.body))?,
        named => networks::subnetwork(view, draft, named)?,
    };
    if !named.is_empty() {
        at(&mut draft.body, IP)["privateEndpointSubnetwork"] = relative(&subnetwork.name).into();
    }
    let had = text(&get(&draft.body, IP)["privateEndpoint"]).to_owned();
    let address = ip::assign(view, draft, ip::Pool::Subnetwork(&subnetwork), &had, "subnetwork")?;
    at(&mut draft.body, IP)["privateEndpoint"] = address.into();
    Ok(())
}

fn check_master_range(view: &View, draft: &Draft, network: &str, range: &str) -> Result<Ipv4Net> {
    let refuse = |why: &str| Refusal::invalid(format!("The given master_ipv4_cidr {range} {why}."));
    let parsed = range.parse::<Ipv4Net>().ok().filter(|r| r.prefix_len() == 28 && r.trunc() == *r);
    let parsed = parsed.ok_or_else(|| refuse("is not a /28 block"))?;
    match view.overlap(network, parsed, draft.name)? {
        Some(other) => {
            Err(refuse(&format!("overlaps with an existing network, {}", relative(&other))))
        }
        None => Ok(parsed),
    }
}

/// Gives the public and DNS endpoints, and shows each setting under its older name too.
pub fn publish(view: &View, draft: &mut Draft) -> Result<()> {
    if get(&draft.body, IP)["publicEndpoint"].is_null() && !view.is_loading() {
        at(&mut draft.body, IP)["publicEndpoint"] = free_address(view, draft.name)?.into();
    }
    let body = &mut draft.body;
    let id = text(&body["id"]).get(..36).unwrap_or_default();
    let host = format!("gke-{id}-{}.{}.gke.goog", draft.project.number, location(draft.name));
    let dns = at(body, DNS);
    or_default(&mut dns["endpoint"], host);
    fill(
        dns,
        &[
            ("allowExternalTraffic", "false"),
            ("enableK8sCertsViaDns", "false"),
            ("enableK8sTokensViaDns", "false"),
        ],
    );
    for (current, older) in OLDER_NAMES {
        *at(body, older) = get(body, current).clone();
    }
    let ip = get(body, IP).clone();
    let is_public = ip["enablePublicEndpoint"] == true;
    body["endpoint"] = match (ip["enabled"] == true, is_public) {
        (false, _) => get(body, DNS)["endpoint"].clone(),
        (_, true) => ip["publicEndpoint"].clone(),
        (_, false) => ip["privateEndpoint"].clone(),
    };
    let older = &mut body["privateClusterConfig"];
    older["enablePrivateEndpoint"] = (!is_public).into();
    older["privateEndpoint"] = ip["privateEndpoint"].clone();
    older["publicEndpoint"] = ip["publicEndpoint"].clone();
    Ok(())
}

/// The same cluster has the same address in every cloud, so that runs can be compared.
fn free_address(view: &View, cluster: &str) -> Result<String> {
    let size = 1 << (32 - PUBLIC_BLOCK.prefix_len());
    let start = stable_hash(cluster) as u32 % size;
    for step in 0..size {
        let offset = (start + step) % size;
        let address = Ipv4Addr::from_bits(PUBLIC_BLOCK.network().to_bits() + offset).to_string();
        if listeners(view, &address)?.is_empty() {
            return Ok(address);
        }
    }
    Err(Refusal::invalid("The embedded cloud has no address left for a cluster."))
}

/// Google turns the range of a control plane into a subnetwork of the cluster's network.
pub fn create_subnetwork(tx: &Tx, cluster: &Record) -> Result<()> {
    let range = get(&cluster.body, MASTER_RANGE);
    let name = text(&get(&cluster.body, IP)["privateEndpointSubnetwork"]);
    let name = compute::API.full_name(name);
    let network = networks::network_of(&cluster.body);
    if range.is_null() || !name.ends_with("-pe-subnet") || tx.peek(&name)?.is_some() {
        return Ok(());
    }
    let body = json!({
        "name": crate::names::last_segment(&name),
        "network": relative(&network),
        "ipCidrRange": range,
        "privateIpGoogleAccess": true,
    });
    let host = networks::host_project(tx, &network)?;
    resource::insert(tx, &SUBNETWORK, &host, &name, Some(&cluster.name), &body).map(drop)
}
