//! Where a cluster and its pools lie: network, subnetworks, and the ranges of pods and services.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use serde_json::Value;

use super::clusters::own_name;
use super::{at, fill, get, location, ranges, region, require};
use crate::call::Project;
use crate::fields::{items, or_default, push, text, unset};
use crate::kind::Draft;
use crate::names::{last_segment, relative};
use crate::refusal::{Refusal, Result};
use crate::services::compute::{self, shared_vpc};
use crate::store::{Record, View};
use crate::{links, services};

/// Services take this range, which lies in no network, unless the cluster names another.
const MANAGED_SERVICES: &str = "34.118.224.0/20";
/// The ranges, besides those of its pools, from which a cluster's pods and nodes send.
pub const POD_RANGES: &str = "_podRanges";
pub const NODE_RANGES: &str = "_nodeRanges";
const POLICY: &str = "ipAllocationPolicy";

pub fn network_of(cluster: &Value) -> String {
    compute::API.full_name(text(&cluster["networkConfig"]["network"]))
}

/// Of a cluster or a pool.
pub fn subnetwork_of(body: &Value) -> String {
    compute::API.full_name(text(&body["networkConfig"]["subnetwork"]))
}

/// The project of a network or subnetwork.
pub fn host_project(view: &View, name: &str) -> Result<Project> {
    let id = relative(name).split('/').nth(1).unwrap_or_default().to_owned();
    Ok(services::project_around(view, name)?.unwrap_or(Project { id, ..Project::default() }))
}

/// The full name of a subnetwork that is given by its link, or by its name beside `network`.
fn locate(draft: &Draft, network: &str, given: &str) -> Result<String> {
    let name = match relative(network).split('/').nth(1) {
        Some(host) if !given.contains('/') => {
            let region = region(location(draft.name))?.name;
            format!("projects/{host}/regions/{region}/subnetworks/{given}")
        }
        _ => links::relative_name(given, draft.project),
    };
    Ok(compute::API.full_name(&name))
}

pub fn subnetwork_name(cluster: &Draft, given: &str) -> Result<String> {
    locate(cluster, &network_of(&cluster.body), given)
}

/// A subnetwork that the cluster may use, and from now on holds.
pub fn subnetwork(view: &View, cluster: &mut Draft, given: &str) -> Result<Record> {
    let network = network_of(&cluster.body);
    use_subnetwork(view, cluster, &network, given)
}

fn use_subnetwork(view: &View, draft: &mut Draft, network: &str, given: &str) -> Result<Record> {
    let name = services::by_project_id(view, &locate(draft, network, given)?)?;
    let (shown, region) = (last_segment(network), region(location(draft.name))?.name);
    let subnetwork = view.find(&name)?.filter(|found| found.kind.ends_with("/Subnetwork"));
    let subnetwork = subnetwork.ok_or_else(|| {
        Refusal::invalid(format!("Subnetwork \"{}\" does not exist.", relative(&name)))
    })?;
    require(compute::API.linked(&subnetwork.body["network"]) == network, || {
        format!("Subnetwork \"{}\" is not valid for Network \"{shown}\".", relative(&name))
    })?;
    require(compute::region_of(&name) == Some(region), || {
        format!("Subnetwork \"{}\" is not in the cluster's region, {region}.", relative(&name))
    })?;
    if draft.old.is_none() {
        shared_vpc::require_usable(view, draft.project, &subnetwork.name)?;
    }
    draft.hold(&subnetwork.name);
    Ok(subnetwork)
}

/// Gives a new cluster the names of its network and subnetwork.
pub fn name(view: &View, draft: &mut Draft) -> Result<()> {
    if draft.old.is_some() {
        return Ok(());
    }
    let network = match text(&draft.body["network"]) {
        "" => "global/networks/default".to_owned(),
        bare if !bare.contains('/') => format!("global/networks/{bare}"),
        link => link.to_owned(),
    };
    let network = compute::API.full_name(&links::relative_name(&network, draft.project));
    let network = services::by_project_id(view, &network)?;
    let (shown, is_named) = (last_segment(&network), draft.has("subnetwork"));
    let subnetwork = locate(draft, &network, draft.body["subnetwork"].as_str().unwrap_or(shown))?;
    let subnetwork = services::by_project_id(view, &subnetwork)?;
    for (field, name) in [("network", &network), ("subnetwork", &subnetwork)] {
        draft.body[field] = last_segment(name).into();
        draft.body["networkConfig"][field] = relative(name).into();
    }
    let found = view.find(&network)?.filter(|found| found.kind.ends_with("/Network"));
    let found =
        found.ok_or_else(|| Refusal::invalid(format!("Network \"{shown}\" does not exist.")))?;
    require(is_named || found.body["autoCreateSubnetworks"] == true, || {
        format!("Network \"{shown}\" uses manual subnet mode and requires specifying a subnetwork.")
    })
}

pub fn place_cluster(view: &View, draft: &mut Draft) -> Result<()> {
    let policy = &mut draft.body[POLICY];
    if policy["createSubnetwork"] == true {
        return Err(Refusal::unimplemented("the field ipAllocationPolicy.createSubnetwork"));
    }
    let by_routes = policy["useRoutes"] == true;
    require(
        !by_routes || policy["useIpAliases"] != true,
        || "Only one of use_routes and use_ip_aliases can be true.",
    )?;
    policy["useIpAliases"] = (!by_routes).into();
    fill(
        policy,
        &[
            ("stackType", "IPV4"),
            ("networkTierConfig.networkTier", "NETWORK_TIER_DEFAULT"),
            ("podCidrOverprovisionConfig", "{}"),
        ],
    );
    require(
        !by_routes || draft.body["networkConfig"]["defaultEnablePrivateNodes"] != true,
        || {
            "Alias IP addresses are required for private cluster, please make sure you enable alias \
         IPs when creating a cluster."
        },
    )?;
    let subnetwork = subnetwork(view, draft, &subnetwork_of(&draft.body))?;
    match draft.old {
        _ if by_routes => route_pods(view, draft)?,
        None => alias_pods(view, draft, &subnetwork)?,
        Some(_) => {}
    }
    list_ranges(view, draft, &subnetwork)
}

/// What a request asks of a range, under any of the names that the field has had.
fn wanted_block(cluster: &Value, field: &str) -> String {
    let policy = &cluster[POLICY];
    let given = [&policy[format!("{field}Block")], &policy[field], &cluster[field]];
    given.into_iter().find_map(Value::as_str).unwrap_or_default().to_owned()
}

fn show_block(cluster: &mut Value, field: &str, block: &str) {
    cluster[field] = block.into();
    cluster[POLICY][field] = block.into();
    cluster[POLICY][format!("{field}Block")] = block.into();
}

/// Without alias addresses the pods' range lies beside the subnetworks, and ends in the services'.
fn route_pods(view: &View, draft: &mut Draft) -> Result<()> {
    let network = network_of(&draft.body);
    let wanted = wanted_block(&draft.body, "clusterIpv4Cidr");
    let pods = ranges::choose(view, draft, &network, &wanted, 14)?;
    require(view.overlap(&network, pods, draft.name)?.is_none(), || {
        format!("Requested CIDR {pods} is not available in network \"{}\".", last_segment(&network))
    })?;
    draft.claim(&network, pods);
    let last = Ipv4Addr::from_bits(pods.broadcast().to_bits() & !0xfff);
    show_block(&mut draft.body, "clusterIpv4Cidr", &pods.to_string());
    show_block(&mut draft.body, "servicesIpv4Cidr", &Ipv4Net::new_assert(last, 20).to_string());
    Ok(())
}

fn alias_pods(view: &View, draft: &mut Draft, subnetwork: &Record) -> Result<()> {
    let purposes = [
        ("Pod", "pods", "clusterSecondaryRangeName", "clusterIpv4Cidr", 14),
        ("Services", "services", "servicesSecondaryRangeName", "servicesIpv4Cidr", 20),
    ];
    let [pods, services] = purposes.map(|(_, _, name, ..)| draft.body[POLICY][name].clone());
    require(pods.is_null() || pods != services, || {
        format!(
            "Pod secondary range name ({}) should not be the same as service secondary range name.",
            text(&pods)
        )
    })?;
    for (purpose, noun, name_field, field, prefix) in purposes {
        let wanted = wanted_block(&draft.body, field);
        let block = match draft.body[POLICY][name_field].as_str() {
            _ if view.is_loading() && !wanted.is_empty() => wanted,
            Some(name) => ranges::find(view, subnetwork, purpose, name)?,
            None if noun == "services" && ["", MANAGED_SERVICES].contains(&wanted.as_str()) => {
                MANAGED_SERVICES.to_owned()
            }
            None => {
                let (cluster, id) = (text(&draft.body["name"]), text(&draft.body["id"]));
                let name = format!("gke-{cluster}-{noun}-{}", id.get(..8).unwrap_or_default());
                draft.body[POLICY][name_field] = name.as_str().into();
                ranges::plan(view, draft, subnetwork, &name, &wanted, prefix)?
            }
        };
        show_block(&mut draft.body, field, &block);
    }
    Ok(())
}

/// Checks the ranges and subnetworks that were added to a cluster, and lists all of them.
fn list_ranges(view: &View, draft: &mut Draft, primary: &Record) -> Result<()> {
    let (mut pods, mut nodes) = (Value::Null, Value::Null);
    push(&mut pods, draft.body["clusterIpv4Cidr"].clone());
    push(&mut nodes, primary.body["ipCidrRange"].clone());
    for name in items(get(&draft.body[POLICY], "additionalPodRangesConfig.podRangeNames")) {
        push(&mut pods, ranges::find(view, primary, "Pod", text(name))?.into());
    }
    let mut more = items(&draft.body[POLICY]["additionalIpRangesConfigs"]).to_vec();
    for config in &mut more {
        let subnetwork = subnetwork(view, draft, text(&config["subnetwork"]))?;
        config["subnetwork"] = relative(&subnetwork.name).into();
        push(&mut nodes, subnetwork.body["ipCidrRange"].clone());
        for name in items(&config["podIpv4RangeNames"]) {
            push(&mut pods, ranges::find(view, &subnetwork, "Pod", text(name))?.into());
        }
    }
    draft.body[POLICY]["additionalIpRangesConfigs"] = more.into();
    (draft.body[POD_RANGES], draft.body[NODE_RANGES]) = (pods, nodes);
    Ok(())
}

pub fn place_pool(view: &View, draft: &mut Draft, cluster: &Value) -> Result<()> {
    let (network, policy) = (network_of(cluster), &cluster[POLICY]);
    let config = &mut draft.body["networkConfig"];
    let creates = unset(config, "createPodRange") == Some(true.into());
    let lists_range =
        |more: &&Value| items(&more["podIpv4RangeNames"]).contains(&config["podRange"]);
    let home = items(&policy["additionalIpRangesConfigs"]).iter().find(lists_range);
    or_default(
        &mut config["subnetwork"],
        home.unwrap_or(&cluster["networkConfig"])["subnetwork"].clone(),
    );
    if draft.old.is_none() {
        let inherited = cluster["networkConfig"]["defaultEnablePrivateNodes"].clone();
        or_default(&mut config["enablePrivateNodes"], inherited);
        config["networkTierConfig"] = policy["networkTierConfig"].clone();
    }
    let given = text(&config["subnetwork"]).to_owned();
    let subnetwork = use_subnetwork(view, draft, &network, &given)?;
    *at(&mut draft.body, "networkConfig.subnetwork") = relative(&subnetwork.name).into();
    if draft.old.is_some() || policy["useIpAliases"] != true {
        return Ok(());
    }
    let config = &draft.body["networkConfig"];
    let wanted = text(&config["podIpv4CidrBlock"]).to_owned();
    let name = match config["podRange"].as_str() {
        Some(name) => name.to_owned(),
        None if creates => own_name(cluster, &format!("{:.20}-pods", text(&draft.body["name"]))),
        None => {
            let is_home = |more: &&Value| more["subnetwork"] == config["subnetwork"];
            let home = items(&policy["additionalIpRangesConfigs"]).iter().find(is_home);
            let first = home.map(|more| &more["podIpv4RangeNames"][0]);
            text(first.unwrap_or(&policy["clusterSecondaryRangeName"])).to_owned()
        }
    };
    let block = match creates {
        _ if view.is_loading() && !wanted.is_empty() => wanted,
        true => ranges::plan(view, draft, &subnetwork, &name, &wanted, 14)?,
        // A loaded subnetwork may lack the range that Google made for the cluster.
        false if policy["clusterSecondaryRangeName"] == name => {
            text(&cluster["clusterIpv4Cidr"]).to_owned()
        }
        false => ranges::find(view, &subnetwork, "Pod", &name)?,
    };
    let config = &mut draft.body["networkConfig"];
    (config["podRange"], config["podIpv4CidrBlock"]) = (name.into(), block.into());
    Ok(())
}
