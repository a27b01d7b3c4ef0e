//! `google_container_node_pool`, and what the `node_pool` blocks of a cluster share with it.

use std::time::Duration;

use http::Method;
use serde_json::{Value as Json, json};
use terrane_value::Value;

use super::node_config::{COUNTS, node_config};
use super::{
    API, CLUSTER, comes_or_goes, first, has_size, locate, node_plan, pool_update, remove, start,
    take,
};
use crate::attributes::Attributes;
use crate::error::{Error, Result, elements, found};
use crate::names::{Pattern, escape_path, last_segment, relative};
use crate::runtime::{
    Context, Declaration, Field, Incomplete, Lifecycle, Rest, check, field, may_delete, same_link,
    wire, with_deletion_policy,
};
use crate::services::compute::{COMPUTE, unique_name};

const POOL: Pattern =
    Pattern("projects/{project}/locations/{location}/clusters/{cluster}/nodePools/{name}");

pub fn pool() -> Declaration {
    Declaration::resource(Pool)
        .fields(fields().children)
        .each(&["cluster", "location", "operation"], Field::local)
        .each(&["cluster", "location"], Field::replaces)
        .adjust(node_plan::adjust)
        .shows_empty_blocks()
        .waits(Duration::from_secs(60 * 60))
}

pub fn fields() -> Field {
    field("node_pool")
        .fields([
            node_config().wire("config"),
            network_config(),
            field("autoscaling")
                .presence_sets("enabled")
                .fields([field("location_policy").one_of(&["BALANCED", "ANY"])]),
            field("management.auto_repair").default_to(true),
            field("management.auto_upgrade").default_to(true),
            field("max_pods_per_node").wire("maxPodsConstraint.maxPodsPerNode"),
            field("name_prefix").input(),
            field("node_drain_config").encode(first),
            field("node_locations").wire("locations"),
            field("placement_policy").replaces_if(comes_or_goes),
            field("upgrade_settings.strategy").default_to("SURGE").one_of(&["SURGE", "BLUE_GREEN"]),
            field("upgrade_settings.blue_green_settings.standard_rollout_policy.batch_percentage")
                .check(fraction),
        ])
        .each(
            &[
                "autoscaling.max_node_count",
                "autoscaling.min_node_count",
                "autoscaling.total_max_node_count",
                "autoscaling.total_min_node_count",
                "node_count",
                "upgrade_settings.max_surge",
                "upgrade_settings.max_unavailable",
            ],
            |count| count.check(check::whole(COUNTS)),
        )
        .each(
            &[
                "management",
                "node_drain_config",
                "upgrade_settings",
                "upgrade_settings.blue_green_settings",
            ],
            Field::server_default,
        )
        .each(
            &[
                "initial_node_count",
                "max_pods_per_node",
                "name",
                "name_prefix",
                "placement_policy.policy_name",
                "queued_provisioning",
            ],
            Field::replaces,
        )
}

fn network_config() -> Field {
    field("network_config")
        .server_default()
        // As in the official provider, a block that does not ask for private nodes gets public ones.
        .encode(|mut json, _| {
            json["enablePrivateNodes"] = (json["enablePrivateNodes"] == true).into();
            json
        })
        .fields([
            overprovisioning(),
            field("additional_node_network_configs").server_default(),
            field("additional_pod_network_configs.max_pods_per_node")
                .wire("maxPodsPerNode.maxPodsPerNode"),
            field("create_pod_range").input(),
            field("pod_ipv4_cidr_block").same_if(has_size),
            field("subnetwork").same_if(same_link),
        ])
        .each(
            &[
                "accelerator_network_profile",
                "additional_node_network_configs",
                "additional_pod_network_configs",
                "create_pod_range",
                "pod_ipv4_cidr_block",
                "pod_range",
                "subnetwork",
            ],
            Field::replaces,
        )
}

pub fn overprovisioning() -> Field {
    field("pod_cidr_overprovision_config")
        .server_default()
        .replaces_if(comes_or_goes)
        .fields([field("disabled").wire("disable")])
}

pub fn fraction(value: &Value) -> check::Checked {
    match value.as_number() {
        Some(number) if !(0.0..=1.0).contains(&number.to_f64()) => {
            Err(format!("must be from 0 to 1, not {number}"))
        }
        _ => Ok(()),
    }
}

/// Turns an encoded pool into what creates it. Gives the size to set afterwards, if that differs.
pub fn for_creation(context: &Context, pool: &mut Json) -> Option<Json> {
    let prefix = take(pool, "namePrefix");
    if pool["name"].is_null() {
        pool["name"] = unique_name(prefix.as_str().unwrap_or_default()).into();
    }
    take(pool, "managedInstanceGroupUrls");
    if !context.settings.beta {
        take(pool, "config.hostMaintenancePolicy");
    }
    let count = take(pool, "nodeCount");
    if context.loading {
        return (count != pool["initialNodeCount"]).then(|| json!({"nodeCount": count}));
    }
    if count.is_number() {
        pool["initialNodeCount"] = count;
    }
    None
}

/// Adds to Google's JSON of a pool what only its instance groups know.
pub fn with_groups(context: &Context, pool: &mut Json) -> Result<()> {
    let (mut managers, mut groups, mut nodes) = (Vec::new(), Vec::new(), 0);
    for url in elements(&pool["instanceGroupUrls"]).iter().filter_map(Json::as_str) {
        // The groups of Autopilot are hidden from the project.
        let Some(name) = relative(url).filter(|_| !last_segment(url).starts_with("gk3-")) else {
            continue;
        };
        if let Some(manager) = found(context.client.get(&COMPUTE.url(&escape_path(name)?)))? {
            nodes += manager["targetSize"].as_u64().unwrap_or(0);
            managers.push(url.to_owned());
            groups.push(manager["instanceGroup"].clone());
        }
    }
    if let Some(pool) = pool.as_object_mut() {
        pool.insert("nodeCount".into(), nodes.checked_div(groups.len() as u64).into());
        pool.insert("instanceGroupUrls".into(), managers.into());
        pool.insert("managedInstanceGroupUrls".into(), groups.into());
    }
    Ok(())
}

struct Pool;

/// The object with its project, location and id, and its URL. A cluster's id overrides the first two.
fn address(context: &Context, object: &Value) -> Result<(Value, String)> {
    let mut names = object.clone();
    for (name, text) in CLUSTER.parse_full(object.text("cluster")).into_iter().flatten() {
        names = names.with_entry(if name == "name" { "cluster" } else { name }, text.into());
    }
    let names = locate(context, &names)?;
    let object = names.with_entry("cluster", object.attr("cluster").clone());
    Ok((object.with_entry("id", POOL.name(&names)?.into()), API.url(&POOL.path(&names)?)))
}

impl Pool {
    fn read_back(&self, context: &Context, object: &Value) -> Result<Value> {
        self.read(context, object)?.ok_or_else(|| Error::new("The node pool is gone."))
    }
}

impl Lifecycle for Pool {
    fn create(&self, context: &Context, planned: &Value) -> Result<Value, Incomplete> {
        let mut pool = Rest::body(context, planned)?;
        let size = for_creation(context, &mut pool);
        let name = pool["name"].as_str().unwrap_or_default();
        let (object, url) = address(context, &planned.with_entry("name", name.into()))?;
        let collection = url.rsplit_once('/').map_or("", |(collection, _)| collection);
        let operation = start(context, Method::POST, collection, Some(&json!({"nodePool": pool})))?;
        let finished = API.finish(&context.client, operation).and_then(|()| {
            size.map_or(Ok(()), |size| super::change(context, &url, ":setSize", &size))?;
            self.read_back(context, &object)
        });
        finished.map_err(|error| Incomplete { object: Some(object), error })
    }

    fn read(&self, context: &Context, current: &Value) -> Result<Option<Value>> {
        let (object, url) = address(context, current)?;
        let Some(mut pool) = found(context.client.get(&url))? else { return Ok(None) };
        with_groups(context, &mut pool)?;
        context.decode(&pool, &with_deletion_policy(context, object)).map(Some)
    }

    fn update(&self, context: &Context, prior: &Value, planned: &Value) -> Result<Value> {
        let (object, url) = address(context, planned)?;
        let encode = |object| wire::encode(&context.root.children, object, None);
        pool_update::send(context, &url, &encode(prior)?, &encode(planned)?)?;
        self.read_back(context, &object)
    }

    fn delete(&self, context: &Context, prior: &Value) -> Result<()> {
        if may_delete(prior)? { remove(context, &address(context, prior)?.1) } else { Ok(()) }
    }

    fn import_id(&self, context: &Context, planned: &Value) -> Result<String> {
        Ok(address(context, planned)?.0.text("id").into())
    }

    fn import(&self, context: &Context, id: &str, blank: Value) -> Result<Value> {
        Ok(address(context, &POOL.parse_into(id, &blank)?)?.0)
    }

    /// The cluster's state may have described the pool already, but this one is newer.
    fn load(&self, context: &Context, object: &Value) -> Result<()> {
        self.create(context, object).map(drop).map_err(|failed| failed.error)
    }
}
