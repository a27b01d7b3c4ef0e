//! `google_compute_per_instance_config` and its regional twin.

use serde_json::{Value as Json, json};
use terrane_value::Value;

use super::group::posted_list;
use super::json::{keyed, listed, map_texts, take, text};
use super::manager::DELETE_RULES;
use super::{COMPUTE, Spread};
use crate::attributes::Attributes;
use crate::error::{Error, Result};
use crate::names::{Pattern, last_segment, without_host};
use crate::runtime::{
    Context, Declaration, Field, Rest, Step, field, provider_location, same_link,
};

const REMOVES_INSTANCE: &str = "remove_instance_on_destroy";
const REMOVES_STATE: &str = "remove_instance_state_on_destroy";

pub fn per_instance_config(spread: Spread) -> Declaration {
    const ZONAL: Pattern = Pattern(
        "projects/{project}/zones/{zone}/instanceGroupManagers/{instance_group_manager}/{name}",
    );
    const REGIONAL: Pattern = Pattern(
        "projects/{project}/regions/{region}/instanceGroupManagers/{region_instance_group_manager}/{name}",
    );
    let rest = match spread {
        Spread::Zonal => Rest::at(&COMPUTE, ZONAL.collection())
            .id(Pattern("{project}/{zone}/{instance_group_manager}/{name}"))
            .import_with(|id, blank| ZONAL.parse_into(id, &blank)),
        Spread::Regional => Rest::at(&COMPUTE, REGIONAL.collection())
            .id(Pattern("{project}/{region}/{region_instance_group_manager}/{name}"))
            .import_with(|id, blank| REGIONAL.parse_into(id, &blank)),
    };
    let rest = rest
        .create_with(|rest, context, config| {
            let body = json!({"instances": [Rest::body(context, config)?]});
            rest.post(context, config, "/createInstances", &body).map(|()| config.clone())
        })
        .fetch_with(|rest, context, config| {
            let all = list(rest, context, config, "listPerInstanceConfigs", "items")?;
            let own = all.into_iter().find(|listed| listed["name"] == config.text("name"));
            own.ok_or_else(|| Error::absent("The group has no such configuration."))
        })
        .update(Step::custom(update))
        .delete_with(delete);
    Declaration::resource(rest)
        .fields([
            field(spread.pick("instance_group_manager", "region_instance_group_manager"))
                .local()
                .replaces(),
            field("name").replaces(),
            field("minimal_action").local().default_to("NONE"),
            field("most_disruptive_allowed_action").local().default_to("REPLACE"),
            field(REMOVES_INSTANCE).local().default_to(false),
            field(REMOVES_STATE).local().default_to(false),
            field("preserved_state").fields([
                disks(),
                addresses("internal_ip", "internalIPs"),
                addresses("external_ip", "externalIPs"),
            ]),
        ])
        .adjust(provider_location)
}

fn disks() -> Field {
    fn short(link: &str) -> String {
        without_host(link).to_owned()
    }
    field("disk")
        .wire("disks")
        .encode(|disks, _| keyed(disks, "deviceName"))
        .decode(|disks, _| listed(disks, "deviceName"))
        .fields([
            field("source").compare_as(short).decode(|link, _| map_texts(link, short)),
            field("delete_rule").wire("autoDelete").default_to("NEVER").one_of(DELETE_RULES),
            field("mode").default_to("READ_WRITE").one_of(&["READ_ONLY", "READ_WRITE"]),
        ])
}

fn addresses(name: &str, member: &str) -> Field {
    field(name)
        .wire(member)
        .encode(|addresses, _| keyed(addresses, "interfaceName"))
        .decode(|addresses, _| listed(addresses, "interfaceName"))
        .fields([
            field("auto_delete").default_to("NEVER").one_of(DELETE_RULES),
            field("ip_address.address").same_if(same_link),
        ])
}

fn list(
    rest: &Rest,
    context: &Context,
    config: &Value,
    method: &str,
    member: &str,
) -> Result<Vec<Json>> {
    posted_list(context, &format!("{}/{method}", rest.url(config)?), &json!({}), member)
}

/// The instance as a request names it. Only a regional manager knows its zone.
fn instances(rest: &Rest, context: &Context, config: &Value) -> Result<Json> {
    let name = config.text("name");
    if let Some(zone) = config.get("zone").and_then(Value::as_str) {
        return Ok(json!([format!("zones/{zone}/instances/{name}")]));
    }
    let managed = list(rest, context, config, "listManagedInstances", "managedInstances")?;
    let links = managed.into_iter().map(|mut managed| take(&mut managed, "instance"));
    Ok(links.filter(|link| last_segment(text(link)) == name).collect())
}

fn update(rest: &Rest, context: &Context, _: &Value, config: &Value) -> Result<()> {
    let body = json!({"perInstanceConfigs": [Rest::body(context, config)?]});
    rest.post(context, config, "/updatePerInstanceConfigs", &body)?;
    let body = json!({
        "instances": instances(rest, context, config)?,
        "minimalAction": config.text("minimal_action"),
        "mostDisruptiveAllowedAction": config.text("most_disruptive_allowed_action"),
    });
    rest.post(context, config, "/applyUpdatesToInstances", &body)
}

fn delete(rest: &Rest, context: &Context, config: &Value) -> Result<()> {
    let on_instance = |method| {
        rest.post(context, config, method, &json!({"instances": instances(rest, context, config)?}))
    };
    if config.flag(REMOVES_INSTANCE) {
        return on_instance("/deleteInstances");
    }
    rest.post(
        context,
        config,
        "/deletePerInstanceConfigs",
        &json!({"names": [config.text("name")]}),
    )?;
    if config.flag(REMOVES_STATE) { on_instance("/applyUpdatesToInstances") } else { Ok(()) }
}
