//! Network endpoint groups, target pools and target instances.

use serde_json::{Value as Json, json};
use terrane_provider::Problem;
use terrane_value::Value;

use super::super::{COMPUTE, NETWORK, name};
use super::Scope::{Global, Regional};
use super::{SUBNETWORK, scoped, sent};
use crate::attributes::Attributes;
use crate::error::{Error, Result, elements};
use crate::names::{Pattern, bare_name};
use crate::runtime::{
    Context, Declaration, Draft, Field, Rest, Step, field, link, provider_location, same_link,
};

const ZONAL_GROUP: Pattern =
    Pattern("projects/{project}/zones/{zone}/networkEndpointGroups/{name}");
const INSTANCE: Pattern = Pattern("projects/{project}/zones/{zone}/instances/{name}");
const TYPE: &str = "network_endpoint_type";

fn group(rest: Rest) -> Declaration {
    Declaration::resource(rest).fields([name()]).replaces_except(&[])
}

pub fn endpoint_group() -> Declaration {
    group(Rest::at(&COMPUTE, ZONAL_GROUP).before_send(qualify_subnetwork))
        .fields([
            link("network", NETWORK),
            // Google picks one in an automatic network.
            field("subnetwork").same_if(|prior, new| new.is_blank() || same_link(prior, new)),
            field(TYPE).default_to("GCE_VM_IP_PORT").one_of(&[
                "GCE_VM_IP",
                "GCE_VM_IP_PORT",
                "NON_GCP_PRIVATE_IP_PORT",
                "INTERNET_IP_PORT",
                "INTERNET_FQDN_PORT",
                "SERVERLESS",
                "PRIVATE_SERVICE_CONNECT",
                "GCE_VM_IP_DEDICATED_BACKEND",
            ]),
            field("generated_id").wire("id"),
        ])
        .adjust(provider_location)
}

/// A bare name lies in the region of the group's zone.
fn qualify_subnetwork(_: &Context, group: &Value, mut body: Json) -> Result<Json> {
    let (name, zone) = (group.text("subnetwork"), group.text("zone"));
    if let Some((region, _)) =
        zone.rsplit_once('-').filter(|_| !name.is_empty() && !name.contains('/'))
    {
        body["subnetwork"] = format!("regions/{region}/subnetworks/{name}").into();
    }
    Ok(body)
}

pub fn endpoint_group_data() -> Declaration {
    endpoint_group().into_data(|_, config| match (config.text("name"), config.text("self_link")) {
        ("", "") => Err(Error::new("Either self_link, or a name and its zone, must be given.")),
        ("", link) => ZONAL_GROUP.parse_into(link, &config),
        _ => Ok(config),
    })
}

pub fn region_endpoint_group() -> Declaration {
    group(Rest::at(&COMPUTE, scoped!(Regional, "networkEndpointGroups"))).fields([
        link("network", NETWORK),
        link("subnetwork", SUBNETWORK),
        // The official provider stores the link that Google gives.
        field("region").output().compare_as(bare_name),
        field(TYPE).default_to("SERVERLESS").one_of(&[
            "SERVERLESS",
            "PRIVATE_SERVICE_CONNECT",
            "INTERNET_IP_PORT",
            "INTERNET_FQDN_PORT",
            "GCE_VM_IP_PORTMAP",
        ]),
        field("app_engine").send_empty().conflicts(&["cloud_function", "cloud_run"]),
        field("cloud_function")
            .at_least_one_of(&["function", "url_mask"])
            .conflicts(&["cloud_run"]),
        field("cloud_run").at_least_one_of(&["service", "url_mask"]),
        field("psc_data").server_default(),
    ])
}

pub fn global_endpoint_group() -> Declaration {
    group(Rest::at(&COMPUTE, scoped!(Global, "networkEndpointGroups")))
        .fields([field(TYPE).one_of(&["INTERNET_IP_PORT", "INTERNET_FQDN_PORT"])])
}

pub fn target_instance() -> Declaration {
    let rest =
        Rest::at(&COMPUTE, Pattern("projects/{project}/zones/{zone}/targetInstances/{name}"));
    group(rest).fields([
        link("instance", INSTANCE),
        field("zone").output().replaces().compare_as(bare_name),
        field("nat_policy").default_to("NO_NAT").one_of(&["NO_NAT"]),
    ])
}

pub fn target_pool() -> Declaration {
    let set_backup = |rest: &Rest, context: &Context, _: &Value, pool: &Value| {
        rest.post(
            context,
            pool,
            "/setBackup",
            &json!({"target": sent(context, pool, "backup_pool")?}),
        )
    };
    let rest = Rest::at(&COMPUTE, scoped!(Regional, "targetPools"))
        .update(Step::custom(update_members).of(&["health_checks", "instances"]))
        .update(Step::custom(set_backup).of(&["backup_pool"]));
    Declaration::resource(rest)
        .fields([
            link("backup_pool", scoped!(Regional, "targetPools")),
            link("health_checks", scoped!(Global, "httpHealthChecks"))
                .at_most(1)
                .compare_as(bare_name),
            instances(),
            field("session_affinity").default_to("NONE"),
        ])
        .replaces_except(&["backup_pool", "health_checks", "instances"])
        .adjust(provider_location)
        .adjust(shorten_instances)
}

/// The state names an instance as `ZONE/NAME`.
fn short_instance(given: &str) -> String {
    match INSTANCE.parse_full(given).as_deref() {
        Some([_, (_, zone), (_, name)]) => format!("{zone}/{name}"),
        _ => given.to_owned(),
    }
}

fn instances() -> Field {
    fn respell(list: &Json, spell: fn(&str) -> String) -> Json {
        elements(list).iter().filter_map(Json::as_str).map(spell).collect()
    }
    field("instances")
        .compare_as(short_instance)
        .decode(|links, _| respell(links, short_instance))
        .encode(|names, _| {
            respell(&names, |name| {
                format!("zones/{}", short_instance(name).replacen('/', "/instances/", 1))
            })
        })
}

fn shorten_instances(draft: &mut Draft) -> Result<(), Problem> {
    let shorten =
        |item: &Value| item.as_str().map_or_else(|| item.clone(), |s| short_instance(s).into());
    draft.set("instances", draft.planned.attr("instances").map_children(shorten));
    Ok(())
}

fn update_members(rest: &Rest, context: &Context, prior: &Value, planned: &Value) -> Result<()> {
    // A pool has room for one health check, and should never be left without instances.
    for (name, list, member, method, from, to) in [
        ("health_checks", "healthChecks", "healthCheck", "/removeHealthCheck", planned, prior),
        ("health_checks", "healthChecks", "healthCheck", "/addHealthCheck", prior, planned),
        ("instances", "instances", "instance", "/addInstance", prior, planned),
        ("instances", "instances", "instance", "/removeInstance", planned, prior),
    ] {
        let (from, to) = (sent(context, from, name)?, sent(context, to, name)?);
        let known: std::collections::HashSet<_> = elements(&from).iter().collect();
        let new = elements(&to).iter().filter(|link| !known.contains(link));
        let new: Vec<_> = new.map(|link| json!({member: link})).collect();
        if !new.is_empty() {
            rest.post(context, planned, method, &json!({list: new}))?;
        }
    }
    Ok(())
}
