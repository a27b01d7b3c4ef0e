//! Clusters. Their pools are objects of their own, and are shown with them.

use http::Method as Verb;
use serde_json::{Value, json};

use super::defaults::{self, PROVISIONED};
use super::pools::{self, POOL, SIZE};
use super::{
    API, ETAG, Step, authority, checked_name, endpoints, firewalls, get, is_autopilot, kind,
    location, networks, nodes, ranges, region, require, run, updates, versions,
};
use crate::call::{Call, Project};
use crate::fields::{int, items, or_default, text, unset};
use crate::guards::{keys, org_policy};
use crate::kind::{Change, Draft, Kind, Method};
use crate::names::{collection_of, last_segment, relative};
use crate::refusal::{Refusal, Result};
use crate::services::locations::Region;
use crate::services::{self, fleets, iam, kubernetes};
use crate::store::{self, Record, Tx, View};
use crate::{labels, resource};

pub static CLUSTER: Kind = Kind {
    methods: &[
        Method::collection(Verb::POST, create),
        Method::collection(Verb::GET, list),
        Method::object(Verb::GET, "", |tx, call| show(tx, call, call.target(tx)?)),
        Method::object(Verb::PUT, "", updates::cluster),
        Method::object(Verb::DELETE, "", delete),
        setter(":setAddons"),
        setter(":setLegacyAbac"),
        setter(":setLocations"),
        setter(":setLogging"),
        setter(":setMaintenancePolicy"),
        setter(":setMonitoring"),
        setter(":setNetworkPolicy"),
        setter(":setResourceLabels"),
        setter(":updateMaster"),
    ],
    wrapper: Some("cluster"),
    lock: ETAG,
    rules: |view, draft| run(RULES, view, draft),
    index: |name, cluster, index| {
        index.mentions.push(all_clusters(relative(name).split('/').nth(1).unwrap_or_default()));
        endpoints::index(cluster, index);
    },
    after_write,
    before_delete: |tx, cluster| {
        fleets::follow_cluster(tx, &cluster.name, &cluster.body, &Value::Null)
    },
    render,
    ..kind("Cluster", "projects/*/locations/*/clusters")
};

const fn setter(suffix: &'static str) -> Method {
    Method::object(Verb::POST, suffix, updates::cluster_setting).needs("update")
}

const RULES: &[Step] = &[
    defaults::identity,
    check_place,
    settle_version,
    defaults::settings,
    defaults::telemetry,
    defaults::maintenance,
    defaults::reports,
    check_settings,
    check_references,
    endpoints::adopt,
    networks::name,
    networks::place_cluster,
    endpoints::assign_private,
    endpoints::publish,
    authority::settle,
];

/// The name under which a project's clusters are found together.
fn all_clusters(project: &str) -> String {
    API.full_name(&format!("projects/{project}/locations/-/clusters"))
}

/// The name of something that Google makes for a cluster in Compute.
pub fn own_name(cluster: &Value, purpose: &str) -> String {
    let room = 49_usize.saturating_sub(purpose.len());
    format!("gke-{:.room$}-{:.8}-{purpose}", text(&cluster["name"]), text(&cluster["id"]))
}

pub fn node_tag(cluster: &Value) -> String {
    own_name(cluster, "node")
}

fn create(tx: &Tx, call: &Call) -> Result<Value> {
    let mut input = call.input().clone();
    require(input.is_object(), || "The request has no cluster.")?;
    let name =
        format!("{}/{}", call.collection, checked_name("cluster.name", text(&input["name"]))?);
    let (listed, config) = (unset(&mut input, "nodePools"), unset(&mut input, "nodeConfig"));
    let listed = listed.filter(|pools| !items(pools).is_empty());
    let (config, count) =
        (config.unwrap_or_default(), int(&input["initialNodeCount"]).unwrap_or(0));
    if !tx.is_loading() {
        check_first_pools(&input, listed.is_some(), &config, count)?;
    }
    // Nodes that refuse upgrades keep a cluster out of the default channel.
    let is_pinned =
        |pool: &Value| pool["management"].is_object() && pool["management"]["autoUpgrade"] != true;
    if listed.iter().flat_map(items).any(is_pinned) {
        or_default(&mut input["releaseChannel"], json!({}));
    }
    let cluster = resource::insert(tx, &CLUSTER, &call.project, &name, None, &input)?;
    let first_pools = match listed {
        Some(listed) => listed,
        None if tx.is_loading() => Value::Null,
        None if is_autopilot(&cluster.body) => json!([nodes::autopilot_pool(&cluster.body)]),
        None => json!([{"name": "default-pool", "initialNodeCount": count, "config": config}]),
    };
    for (position, pool) in items(&first_pools).iter().enumerate() {
        pools::insert(tx, &call.project, &name, pool, (position + 1).into())?;
    }
    (API.answer)(tx, call, Change::Created, cluster)
}

fn check_first_pools(cluster: &Value, is_listed: bool, config: &Value, count: i64) -> Result<()> {
    let both = |field: &str| {
        format!(
            "It's invalid to specify both cluster.{field} and a node pool. Please only provide a \
             node pool."
        )
    };
    require(!is_listed || config.is_null(), || both("node_config"))?;
    require(!is_listed || count <= 0, || both("initial_node_count"))?;
    require(
        is_listed || count > 0 || is_autopilot(cluster),
        || "Cluster.initial_node_count must be greater than zero.",
    )
}

fn show(tx: &Tx, call: &Call, cluster: Record) -> Result<Value> {
    let mut shown = call.show(tx, cluster.clone())?;
    authority::reveal(&cluster.body, &mut shown);
    Ok(shown)
}

/// The API has no pages, and `-` stands for every location.
fn list(tx: &Tx, call: &Call) -> Result<Value> {
    let clusters = match location(&call.collection) {
        "-" => tx.referring(&all_clusters(&call.project.id), &CLUSTER.full_name())?,
        place => region(place).and_then(|_| Ok(tx.members(&call.collection)?))?,
    };
    let shown = clusters.into_iter().map(|cluster| show(tx, call, cluster));
    let shown: Vec<_> = shown.collect::<Result<_>>()?;
    Ok(if shown.is_empty() { json!({}) } else { json!({"clusters": shown}) })
}

fn delete(tx: &Tx, call: &Call) -> Result<Value> {
    let cluster = call.target(tx)?;
    let pools = pools::of(tx, &cluster.name)?;
    let operation = resource::delete(tx, call)?;
    pools.iter().chain([&cluster]).try_for_each(|user| ranges::release(tx, user))?;
    Ok(operation)
}

fn render(tx: &Tx, cluster: &mut Record) -> store::Result<()> {
    let pools = pools::of(tx, &cluster.name)?;
    let body = &mut cluster.body;
    let versions = pools.iter().map(|pool| text(&pool.body["version"]));
    let oldest = versions.min_by_key(|version| versions::minor(version));
    body["currentNodeVersion"] = oldest.unwrap_or(text(&body["currentMasterVersion"])).into();
    let Some(first) = pools.first() else { return Ok(()) };
    body["nodeConfig"] = first.body["config"].clone();
    let groups = |pool: &Record| items(&pool.body["instanceGroupUrls"]).to_vec();
    let nodes = |pool: &Record| int(&pool.body[SIZE]).unwrap_or(0) * groups(pool).len() as i64;
    let (urls, count): (Vec<_>, i64) =
        (pools.iter().flat_map(groups).collect(), pools.iter().map(nodes).sum());
    if !urls.is_empty() {
        body["instanceGroupUrls"] = urls.into();
    }
    if count > 0 {
        body["currentNodeCount"] = count.into();
    }
    body["nodePools"] =
        pools.into_iter().map(|pool| POOL.show(tx, pool)).collect::<store::Result<_>>()?;
    Ok(())
}

fn check_place(view: &View, draft: &mut Draft) -> Result<()> {
    let place = location(draft.name);
    let is_zonal = Region::of_zone(place).is_some();
    require(
        !is_zonal || !is_autopilot(&draft.body),
        || "Autopilot clusters must be regional clusters.",
    )?;
    check_zones(draft)?;
    require(!is_zonal || items(&draft.body["locations"]).contains(&place.into()), || {
        format!("Cluster.locations must include the cluster's primary zone, {place}.")
    })?;
    match draft.old {
        None => org_policy::require_location(view, draft.project, place),
        Some(_) => Ok(()),
    }
}

/// The zones of a cluster or a pool must lie in its region. Their order means nothing.
pub fn check_zones(draft: &mut Draft) -> Result<()> {
    let region = region(location(draft.name))?;
    let mut zones: Vec<_> = items(&draft.body["locations"]).iter().map(text).collect();
    if let Some(zone) = zones.iter().find(|zone| region.zones().all(|own| own != **zone)) {
        return Err(Refusal::invalid(format!(
            "Specified location \"{zone}\" is not a valid zone in the cluster's region \"{}\".",
            region.name
        )));
    }
    zones.sort_unstable();
    zones.dedup();
    draft.body["locations"] = json!(zones);
    Ok(())
}

fn settle_version(view: &View, draft: &mut Draft) -> Result<()> {
    if draft.old.is_some() || draft.has("currentMasterVersion") {
        return Ok(());
    }
    let body = &mut draft.body;
    let wanted = text(&body["initialClusterVersion"]).to_owned();
    let is_unenrolled = view.is_loading() || body["enableKubernetesAlpha"] == true;
    let channel = versions::channel_for(&wanted).filter(|_| !is_unenrolled);
    or_default(&mut body["releaseChannel"], json!({"channel": channel}));
    let version = versions::resolve("Master", &wanted, text(&body["releaseChannel"]["channel"]))?;
    body["currentMasterVersion"] = version.as_str().into();
    body["initialClusterVersion"] = version.into();
    Ok(())
}

fn check_settings(_: &View, draft: &mut Draft) -> Result<()> {
    let (body, project) = (&draft.body, &draft.project.id);
    labels::check("resourceLabels", &body["resourceLabels"])?;
    nodes::check_max_pods(&body["defaultMaxPodsConstraint"])?;
    let has_policy = body["networkPolicy"]["enabled"] == true;
    require(
        !has_policy || body["networkConfig"]["datapathProvider"] != "ADVANCED_DATAPATH",
        || "Enabling NetworkPolicy for clusters with DatapathProvider=ADVANCED_DATAPATH is not allowed.",
    )?;
    let lacks_addon = get(body, "addonsConfig.networkPolicyConfig.disabled") == true;
    let is_enabling = draft.old.is_some() && draft.changes("networkPolicy");
    require(
        !(has_policy && lacks_addon && is_enabling),
        || "The network policy addon must be enabled before updating the nodes.",
    )?;
    let (pool, own) =
        (&body["workloadIdentityConfig"]["workloadPool"], format!("{project}.svc.id.goog"));
    require(pool.is_null() || *pool == own || project.contains(':'), || {
        format!("Currently, the only supported workload pool is \"{own}\", not {pool}.")
    })?;
    let group = body["authenticatorGroupsConfig"]["securityGroup"].as_str();
    require(
        group.is_none_or(|group| group.starts_with("gke-security-groups@")),
        || "The security group of a cluster must be named gke-security-groups@DOMAIN.",
    )
}

/// The key, topic and account that a cluster names, each when it is new.
fn check_references(view: &View, draft: &mut Draft) -> Result<()> {
    let changed = |path: &str| {
        let value = get(&draft.body, path);
        value.as_str().filter(|_| draft.old.is_none_or(|old| get(old, path) != value))
    };
    let encryption = &draft.body["databaseEncryption"];
    if !["DECRYPTED", "UNKNOWN"].contains(&text(&encryption["state"])) {
        require(encryption["keyName"].is_string(), || "Database encryption needs a key name.")?;
        if let Some(key) = changed("databaseEncryption.keyName") {
            keys::require_usable(view, draft.project, API.host, key, location(draft.name))?;
        }
    }
    if let Some(topic) = changed("notificationConfig.pubsub.topic")
        && draft.body["notificationConfig"]["pubsub"]["enabled"] == true
    {
        let name = services::by_project_id(view, &format!("//pubsub.googleapis.com/{topic}"))?;
        let is_own =
            collection_of(relative(&name)) == format!("projects/{}/topics", draft.project.id);
        require(view.find(&name)?.is_some() || !is_own, || {
            format!("The Pub/Sub topic \"{}\" was not found.", last_segment(topic))
        })?;
    }
    match changed(&format!("{PROVISIONED}.serviceAccount")) {
        Some(account) if account != "default" => nodes::check_account(view, draft.project, account),
        _ => Ok(()),
    }
}

fn after_write(tx: &Tx, project: &Project, cluster: &Record, old: Option<&Value>) -> Result<()> {
    tx.as_google(|| {
        if old.is_none() {
            ranges::create(tx, cluster)?;
            endpoints::create_subnetwork(tx, cluster)?;
            kubernetes::populate(tx, cluster)?;
        }
        if let Some(pool) = cluster.body["workloadIdentityConfig"]["workloadPool"].as_str() {
            create_identity_pool(tx, project, pool)?;
        }
        fleets::follow_cluster(tx, &cluster.name, old.unwrap_or(&Value::Null), &cluster.body)?;
        firewalls::follow(tx, cluster)
    })?;
    if old.is_some_and(|old| old["locations"] != cluster.body["locations"]) {
        for pool in pools::of(tx, &cluster.name)? {
            resource::revise(tx, &POOL, project, &pool, |pool| {
                pool["locations"] = cluster.body["locations"].clone();
                Ok(())
            })?;
        }
    }
    Ok(())
}

/// The pool has no owner, since it outlives every cluster.
pub fn create_identity_pool(tx: &Tx, project: &Project, id: &str) -> Result<()> {
    let path = |project| format!("projects/{project}/locations/global/workloadIdentityPools/{id}");
    let name = iam::pools::POOL.api.full_name(&path(&project.id));
    if tx.peek(&name)?.is_none() {
        let body = json!({"name": path(&project.number), "state": "ACTIVE"});
        resource::put(tx, &iam::pools::POOL, &name, None, body)?;
    }
    Ok(())
}
