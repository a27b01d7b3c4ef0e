//! `google_compute_instance_group_manager` and its regional twin.

use std::time::Duration;

use serde_json::{Value as Json, json};
use terrane_value::Value;

use super::json::{each, in_order, keyed, listed, map_texts, take, text, unwrapped, wrapped};
use super::{COMPUTE, Spread, changes, template};
use crate::attributes::Attributes;
use crate::error::{Error, Result};
use crate::names::{Pattern, bare_name, without_host};
use crate::runtime::{
    Context, Declaration, Field, Rest, Step, check, field, provider_location, same_link, wire,
};

pub const MANAGER: Pattern =
    Pattern("projects/{project}/zones/{zone}/instanceGroupManagers/{name}");
pub const REGION_MANAGER: Pattern =
    Pattern("projects/{project}/regions/{region}/instanceGroupManagers/{name}");
pub const DELETE_RULES: &[&str] = &["NEVER", "ON_PERMANENT_INSTANCE_DELETION"];
const ACTIONS: &[&str] = &["NONE", "REFRESH", "RESTART", "REPLACE"];

pub fn manager(spread: Spread) -> Declaration {
    let mut rest = Rest::at(&COMPUTE, spread.pick(MANAGER, REGION_MANAGER))
        .before_send(to_google)
        .after_create(wait)
        .update(Step::custom(patch))
        .update(Step::custom(set_named_ports).of(&["named_port"]))
        .update(Step::custom(resize).of(&["target_size"]));
    if spread == Spread::Zonal {
        rest = rest.import_with(|id, blank| match id.split('/').count() {
            2 => Pattern("{project}/{name}").parse_into(id, &blank),
            _ => MANAGER.parse_into(id, &blank),
        });
    }
    let own = match spread {
        Spread::Zonal => vec![field("operation").local()],
        Spread::Regional => regional_fields(),
    };
    Declaration::resource(rest)
        .fields([
            field("name").replaces(),
            field("base_instance_name").replaces(),
            version(),
            update_policy(),
            field("named_port").wire("namedPorts"),
            field("target_pools").compare_as(|link| without_host(link).to_owned()),
            field("list_managed_instances_results")
                .default_to("PAGELESS")
                .one_of(&["PAGELESS", "PAGINATED"]),
            field("auto_healing_policies").encode(|policy, _| json!([policy])).fields([
                field("health_check").same_if(same_link),
                field("initial_delay_sec").check(check::whole(0..=3600)),
            ]),
            field("standby_policy").server_default().fields([
                field("initial_delay_sec").check(check::whole(0..=3600)),
                field("mode").one_of(&["MANUAL", "SCALE_OUT_POOL"]),
            ]),
            field("instance_lifecycle_policy").server_default().fields([
                field("default_action_on_failure")
                    .default_to("REPAIR")
                    .one_of(&["REPAIR", "DO_NOTHING"]),
                field("force_update_on_repair").default_to("NO").one_of(&["YES", "NO"]),
            ]),
            field("all_instances_config").wire("allInstancesConfig.properties").send_empty(),
            stateful("stateful_disk", "disks")
                .encode(|disks, _| keyed(disks, "deviceName"))
                .decode(|disks, _| listed(disks, "deviceName")),
            stateful_addresses("stateful_internal_ip", "internalIPs"),
            stateful_addresses("stateful_external_ip", "externalIPs"),
            field("resource_policies.workload_policy")
                .same_if(same_link)
                .replaces_if(|_, new| new.is_blank()),
            field("target_size_policy")
                .server_default()
                .encode(|policies, _| policies[0].clone())
                .fields([field("mode").replaces().one_of(&["BULK", "INDIVIDUAL"])]),
            field("wait_for_instances").local().default_to(false),
            field("wait_for_instances_status")
                .local()
                .default_to("STABLE")
                .one_of(&["STABLE", "UPDATED"]),
            field("instance_group_manager_id").wire("id"),
        ])
        .fields(own)
        .adjust(provider_location)
}

fn regional_fields() -> Vec<Field> {
    vec![
        field("description").replaces(),
        field("distribution_policy_target_shape").wire("distributionPolicy.targetShape"),
        field("distribution_policy_zones")
            .wire("distributionPolicy.zones")
            .replaces()
            .compare_as(bare_name)
            .encode(|zones, _| {
                wrapped(&map_texts(&zones, |zone| format!("zones/{}", bare_name(zone))), "zone")
            })
            .decode(|zones, _| map_texts(&unwrapped(zones, "zone"), bare_name)),
        field("instance_flexibility_policy.instance_selections")
            .encode(|selections, _| keyed(selections, "name"))
            .decode(|selections, _| listed(selections, "name")),
        field("update_policy.instance_redistribution_type")
            .one_of(&["PROACTIVE", "NONE"])
            .same_if(|prior, new| new.is_blank() && prior.as_str() == Some("PROACTIVE")),
    ]
}

fn version() -> Field {
    field("version").wire("versions").fields([
        field("instance_template").compare_as(template::canonical),
        field("target_size")
            .decode(|size, _| {
                match ["percent", "fixed"].into_iter().find(|form| size[form].as_i64() > Some(0)) {
                    Some(form) => json!({form: size[form]}),
                    None => Json::Null,
                }
            })
            .fields([field("percent").check(check::whole(0..=100))]),
    ])
}

fn update_policy() -> Field {
    let percent =
        |name, wire, fixed| field(name).wire(wire).conflicts(fixed).check(check::whole(0..=100));
    field("update_policy").server_default().fields([
        field("type").one_of(&["OPPORTUNISTIC", "PROACTIVE"]),
        field("minimal_action").one_of(ACTIONS),
        field("most_disruptive_allowed_action").one_of(ACTIONS),
        field("max_surge_fixed").wire("maxSurge.fixed"),
        field("max_unavailable_fixed").wire("maxUnavailable.fixed"),
        percent("max_surge_percent", "maxSurge.percent", &["max_surge_fixed"]),
        percent("max_unavailable_percent", "maxUnavailable.percent", &["max_unavailable_fixed"]),
        field("replacement_method")
            .one_of(&["RECREATE", "SUBSTITUTE"])
            .same_if(|prior, new| new.is_blank() && prior.as_str() == Some("SUBSTITUTE")),
    ])
}

fn stateful(name: &str, member: &str) -> Field {
    field(name).wire(&format!("statefulPolicy.preservedState.{member}")).fields([field(
        "delete_rule",
    )
    .wire("autoDelete")
    .default_to("NEVER")
    .one_of(DELETE_RULES)])
}

fn stateful_addresses(name: &str, member: &str) -> Field {
    stateful(name, member).encode(|addresses, _| keyed(addresses, "interfaceName")).decode(
        |addresses, prior| {
            let known = prior.children().map(|address| address.text("interface_name"));
            in_order(&listed(addresses, "interfaceName"), known, |address| {
                text(&address["interfaceName"])
            })
        },
    )
}

/// An amount is a percentage if it has one, and otherwise a count, which may be 0.
fn one_form(amount: &Json) -> Json {
    match amount.get("percent") {
        Some(percent) => json!({"percent": percent}),
        None => json!({"fixed": amount["fixed"].as_i64().unwrap_or(0)}),
    }
}

fn to_google(_: &Context, manager: &Value, mut body: Json) -> Result<Json> {
    body["targetSize"] = body["targetSize"].as_i64().unwrap_or(0).into();
    for version in each(&mut body, "versions") {
        version["instanceTemplate"] =
            template::name_of(manager, text(&version["instanceTemplate"])).into();
        if let Some(size) = version.get_mut("targetSize") {
            *size = one_form(size);
        }
    }
    if let Some(policy) = body.get_mut("updatePolicy") {
        for limit in ["maxSurge", "maxUnavailable"] {
            policy[limit] = one_form(&policy[limit]);
        }
    }
    Ok(body)
}

fn patch(rest: &Rest, context: &Context, prior: &Value, planned: &Value) -> Result<()> {
    let (mut body, url) = (changes(rest, context, prior, planned)?, rest.url(planned)?);
    for member in ["namedPorts", "targetSize"] {
        take(&mut body, member);
    }
    body["fingerprint"] = take(&mut context.client.get(&url)?, "fingerprint");
    COMPUTE.finish(&context.client, context.client.patch(&url, &body)?)?;
    wait(rest, context, planned)
}

fn set_named_ports(rest: &Rest, context: &Context, _: &Value, planned: &Value) -> Result<()> {
    let group = rest.url(planned)?.replace("/instanceGroupManagers/", "/instanceGroups/");
    let body = wire::encode(context.root.child("named_port"), planned, None)?;
    COMPUTE.finish(&context.client, context.client.post(&format!("{group}/setNamedPorts"), &body)?)
}

fn resize(rest: &Rest, context: &Context, _: &Value, planned: &Value) -> Result<()> {
    let size = planned.attr("target_size").as_number().and_then(|size| size.to_i64()).unwrap_or(0);
    rest.post(context, planned, &format!("/resize?size={size}"), &json!({}))?;
    wait(rest, context, planned)
}

fn wait(rest: &Rest, context: &Context, manager: &Value) -> Result<()> {
    if !manager.flag("wait_for_instances") || context.loading {
        return Ok(());
    }
    let wanted = manager.text("wait_for_instances_status");
    let mut back_off = context.client.back_off(Duration::from_millis(50), context.client.timeout);
    loop {
        let status = take(&mut context.client.get(&rest.url(manager)?)?, "status");
        let updated = [
            &status["versionTarget"]["isReached"],
            &status["allInstancesConfig"]["effective"],
            &status["stateful"]["perInstanceConfigs"]["allEffective"],
        ];
        if status["isStable"] == true
            && (wanted != "UPDATED" || updated.iter().all(|is| **is != false))
        {
            return Ok(());
        }
        if !back_off.pause() {
            return Err(Error::new(format!("The group did not become {wanted} in time.")));
        }
    }
}
