//! Node pools.

use http::{Method as Verb, StatusCode};
use serde_json::{Value, json};

use super::clusters::{CLUSTER, check_zones};
use super::defaults::{MANAGED, SURGE};
use super::{
    API, ETAG, Step, checked_name, fill, firewalls, groups, is_autopilot, kind, link, networks,
    nodes, ranges, require, run, updates, versions,
};
use crate::call::{Call, Project};
use crate::fields::{int, or_default, text};
use crate::kind::{Change, Draft, Handler, Kind, Method};
use crate::refusal::Result;
use crate::resource;
use crate::store::{self, Record, Tx, View};

/// The number of nodes in each zone.
pub const SIZE: &str = "_size";
/// The place of a pool among those that were made with the cluster.
const POSITION: &str = "_position";
const MOST_NODES_IN_A_ZONE: i64 = 2000;

pub static POOL: Kind = Kind {
    parent: Some(&CLUSTER),
    methods: &[
        Method::collection(Verb::POST, |tx, call| guarded(create, tx, call)).needs("update"),
        Method::collection(Verb::GET, |tx, call| guarded(list, tx, call)).needs("get"),
        Method::object(Verb::GET, "", |tx, call| guarded(resource::GET.handler, tx, call)),
        Method::object(Verb::PUT, "", |tx, call| guarded(updates::pool, tx, call)),
        Method::object(Verb::DELETE, "", |tx, call| guarded(delete, tx, call)).needs("update"),
        setter(":setAutoscaling"),
        setter(":setManagement"),
        setter(":setSize"),
    ],
    wrapper: Some("nodePool"),
    lock: ETAG,
    rules: |view, draft| run(RULES, view, draft),
    after_write,
    ..kind("NodePool", "projects/*/locations/*/clusters/*/nodePools")
};

const fn setter(suffix: &'static str) -> Method {
    Method::object(Verb::POST, suffix, |tx, call| guarded(updates::pool_setting, tx, call))
        .needs("update")
}

const RULES: &[Step] = &[
    |view, draft| settle(draft, &cluster_of(view, draft)?),
    |_, draft| check_zones(draft),
    |view, draft| settle_version(draft, &cluster_of(view, draft)?),
    |_, draft| settle_autoscaling(draft),
    |view, draft| nodes::settle(draft, &cluster_of(view, draft)?),
    |view, draft| networks::place_pool(view, draft, &cluster_of(view, draft)?),
    |view, draft| groups::name(draft, &cluster_of(view, draft)?),
    |view, draft| nodes::check(view, draft, &cluster_of(view, draft)?),
];

fn cluster_of(view: &View, pool: &Draft) -> Result<Value> {
    Ok(view.find(pool.owner.unwrap_or_default())?.map(|cluster| cluster.body).unwrap_or_default())
}

/// A cluster's pools: those that were made with it, in their order, and then the rest by name.
pub fn of(view: &View, cluster: &str) -> store::Result<Vec<Record>> {
    let mut pools = view.members(&format!("{cluster}/nodePools"))?;
    pools.sort_by_key(|pool| int(&pool.body[POSITION]).unwrap_or(i64::MAX));
    Ok(pools)
}

fn guarded(handler: Handler, tx: &Tx, call: &Call) -> Result<Value> {
    let is_managed = call.parent(tx)?.is_some_and(|cluster| is_autopilot(&cluster.body));
    require(!is_managed, || "Autopilot node pools cannot be accessed or modified.")?;
    // To clients a failed precondition means a busy cluster, which they retry for an hour.
    handler(tx, call).map_err(|refusal| match refusal.code {
        StatusCode::BAD_REQUEST => refusal.reason("badRequest"),
        _ => refusal,
    })
}

fn create(tx: &Tx, call: &Call) -> Result<Value> {
    let cluster = crate::names::collection_of(&call.collection);
    let mut position = Value::Null;
    // A state describes a pool twice: in its cluster, and in the pool's own resource.
    let name = format!("{}/{}", call.collection, text(&call.input()["name"]));
    if let Some(twin) = tx.peek(&name)?.filter(|_| tx.is_loading()) {
        resource::remove(tx, &twin.name, &twin.kind)?;
        position = twin.body[POSITION].clone();
    }
    let pool = insert(tx, &call.project, cluster, call.input(), position)?;
    (API.answer)(tx, call, Change::Created, pool)
}

pub fn insert(
    tx: &Tx,
    project: &Project,
    cluster: &str,
    input: &Value,
    position: Value,
) -> Result<Record> {
    let id = checked_name("node_pool.name", text(&input["name"]))?;
    let name = format!("{cluster}/nodePools/{id}");
    let mut pool = resource::insert(tx, &POOL, project, &name, Some(cluster), input)?;
    if position.is_null() {
        return Ok(pool);
    }
    pool.body[POSITION] = position;
    resource::put(tx, &POOL, &name, Some(cluster), pool.body)
}

fn list(tx: &Tx, call: &Call) -> Result<Value> {
    let pools = of(tx, crate::names::collection_of(&call.collection))?;
    let shown: Vec<_> = pools.into_iter().map(|pool| call.show(tx, pool)).collect::<Result<_>>()?;
    Ok(if shown.is_empty() { json!({}) } else { json!({"nodePools": shown}) })
}

fn delete(tx: &Tx, call: &Call) -> Result<Value> {
    let pool = call.target(tx)?;
    let operation = resource::delete(tx, call)?;
    ranges::release(tx, &pool)?;
    if let Some(cluster) = call.parent(tx)? {
        tx.as_google(|| firewalls::follow(tx, &cluster))?;
    }
    Ok(operation)
}

fn settle(draft: &mut Draft, cluster: &Value) -> Result<()> {
    let body = &mut draft.body;
    body["selfLink"] = link(draft.name).into();
    if draft.old.is_none() {
        body[SIZE] = body["initialNodeCount"].clone();
    }
    or_default(&mut body["locations"], cluster["locations"].clone());
    or_default(&mut body["maxPodsConstraint"], cluster["defaultMaxPodsConstraint"].clone());
    // Each node gets addresses for twice its pods.
    let pods = int(&body["maxPodsConstraint"]["maxPodsPerNode"]).unwrap_or(110).clamp(8, 512);
    body["podIpv4CidrSize"] = (31 - (pods as u32).next_power_of_two().ilog2()).into();
    if cluster["enableKubernetesAlpha"] == true {
        fill(body, &[("management", "{}")]);
    }
    fill(body, &[("management", MANAGED), ("status", "RUNNING"), ("upgradeSettings", SURGE)]);
    let upgrades = &mut body["upgradeSettings"];
    fill(upgrades, &[("strategy", "SURGE")]);
    if upgrades["blueGreenSettings"]["autoscaledRolloutPolicy"].is_object() {
        fill(
            upgrades,
            &[("blueGreenSettings.autoscaledRolloutPolicy.waitForDrainDuration", "259200s")],
        );
    } else if upgrades["strategy"] == "BLUE_GREEN" {
        fill(
            upgrades,
            &[
                ("blueGreenSettings.nodePoolSoakDuration", "3600s"),
                ("blueGreenSettings.standardRolloutPolicy", r#"{"batchNodeCount": 1}"#),
                ("blueGreenSettings.standardRolloutPolicy.batchSoakDuration", "0s"),
            ],
        );
    } else if upgrades["strategy"] == "SURGE" && int(&upgrades["maxUnavailable"]).unwrap_or(0) == 0
    {
        fill(upgrades, &[("maxSurge", "1")]);
    }

    nodes::check_max_pods(&draft.body["maxPodsConstraint"])?;
    require((0..=MOST_NODES_IN_A_ZONE).contains(&int(&draft.body[SIZE]).unwrap_or(0)), || {
        format!("The number of nodes in a zone must be from 0 to {MOST_NODES_IN_A_ZONE}.")
    })?;
    let channel = text(&cluster["releaseChannel"]["channel"]);
    let is_pinned = draft.changes("management") && draft.body["management"]["autoUpgrade"] != true;
    require(!is_pinned || channel.is_empty(), || {
        format!("Auto_upgrade cannot be false when release_channel {channel} is set.")
    })
}

fn settle_version(draft: &mut Draft, cluster: &Value) -> Result<()> {
    if draft.changes("version") {
        draft.body["version"] = versions::for_nodes(cluster, text(&draft.body["version"]))?.into();
    }
    Ok(())
}

fn settle_autoscaling(draft: &mut Draft) -> Result<()> {
    if draft.body["autoscaling"]["enabled"] != true {
        draft.body["autoscaling"].take();
        return Ok(());
    }
    let is_spot = ["spot", "preemptible"].iter().any(|flag| draft.body["config"][flag] == true);
    let autoscaling = &mut draft.body["autoscaling"];
    or_default(&mut autoscaling["locationPolicy"], if is_spot { "ANY" } else { "BALANCED" });
    let [least, most, total_least, total_most] =
        ["minNodeCount", "maxNodeCount", "totalMinNodeCount", "totalMaxNodeCount"]
            .map(|field| int(&autoscaling[field]).unwrap_or(0));
    require(
        most == 0 || total_most == 0,
        || "The total node counts of autoscaling are mutually exclusive with those for each zone.",
    )?;
    require(
        least <= most && total_least <= total_most,
        || "The maximum node count of autoscaling must not be less than the minimum.",
    )
}

fn after_write(tx: &Tx, project: &Project, pool: &Record, old: Option<&Value>) -> Result<()> {
    let Some(cluster) = tx.peek(pool.owner.as_deref().unwrap_or_default())? else { return Ok(()) };
    tx.as_google(|| {
        if old.is_none() {
            ranges::create(tx, pool)?;
            firewalls::follow(tx, &cluster)?;
        }
        groups::follow(tx, project, &cluster.body, pool, old)
    })
}
