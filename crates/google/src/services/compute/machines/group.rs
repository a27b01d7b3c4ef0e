//! `google_compute_instance_group`, and the data sources of zonal and regional groups.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};
use terrane_value::Value;

use super::json::{take, text, unwrapped, wrapped};
use super::{COMPUTE, by_self_link};
use crate::attributes::Attributes;
use crate::error::{Result, elements};
use crate::names::{Pattern, escape, relative, without_host};
use crate::runtime::{Context, Declaration, Field, Rest, Step, field, link, provider_location};
use crate::services::compute::NETWORK;

const GROUP: Pattern = Pattern("projects/{project}/zones/{zone}/instanceGroups/{name}");
const REGION_GROUP: Pattern = Pattern("projects/{project}/regions/{region}/instanceGroups/{name}");

pub fn group() -> Declaration {
    let rest = Rest::at(&COMPUTE, GROUP)
        .after_create(enrol)
        .fetch_with(|rest, context, group| {
            let mut json = context.client.get(&rest.url(group)?)?;
            json["instances"] = unwrapped(&members(context, &rest.url(group)?)?, "instance");
            Ok(json)
        })
        .update(
            Step::custom(|rest, context, _, planned| enrol(rest, context, planned))
                .of(&["instances"]),
        )
        .update(Step::post("/setNamedPorts").of(&["named_port"]));
    Declaration::resource(rest)
        .fields([
            link("network", NETWORK),
            field("instances").output().compare_as(|link| without_host(link).to_owned()),
            field("named_port").wire("namedPorts"),
            field("size").follows(&["instances"]),
        ])
        .replaces_except(&["instances", "named_port"])
        .adjust(provider_location)
        .adjust(|draft| {
            // Members that are not known yet may turn out to be the same.
            if !draft.planned.attr("instances").is_wholly_known() {
                draft.set_unknown("instances");
            }
            Ok(())
        })
}

pub fn group_data() -> Declaration {
    group().into_data(|_, config| by_self_link(GROUP, config))
}

pub fn region_group_data() -> Declaration {
    Declaration::data(|context, config| {
        let group =
            context.settings.locate(REGION_GROUP, &by_self_link(REGION_GROUP, config.clone())?)?;
        let url = COMPUTE.url(&REGION_GROUP.path(&group)?);
        let found = context.client.get(&url)?;
        let json = json!({"selfLink": found["selfLink"], "instances": members(context, &url)?});
        context.decode(&json, &group.with_entry("id", REGION_GROUP.name(&group)?.into()))
    })
    .each(&["id", "project", "region", "name", "size"], Field::local)
}

/// All the items of a list that Google gives in answer to a POST.
pub fn posted_list(context: &Context, url: &str, body: &Json, member: &str) -> Result<Vec<Json>> {
    let (mut items, mut query) = (Vec::new(), String::new());
    loop {
        let mut page = context.client.post(&format!("{url}{query}"), body)?;
        items.extend_from_slice(elements(&take(&mut page, member)));
        match text(&page["nextPageToken"]) {
            "" => return Ok(items),
            token => query = format!("?pageToken={}", escape(token)),
        }
    }
}

fn members(context: &Context, group: &str) -> Result<Json> {
    let url = format!("{group}/listInstances");
    Ok(posted_list(context, &url, &json!({"instanceState": "ALL"}), "items")?.into())
}

/// Goes by the members that the group has now, since one that was replaced has left it.
fn enrol(rest: &Rest, context: &Context, group: &Value) -> Result<()> {
    let current = unwrapped(&members(context, &rest.url(group)?)?, "instance");
    let current: BTreeSet<_> =
        elements(&current).iter().filter_map(|link| relative(text(link))).collect();
    let wanted = group.items("instances").iter().filter_map(Value::as_str);
    let wanted: BTreeSet<_> = wanted.map(without_host).collect();
    for (method, these, not) in
        [("/removeInstances", &current, &wanted), ("/addInstances", &wanted, &current)]
    {
        let links: Json = these.difference(not).copied().collect();
        if !elements(&links).is_empty() {
            rest.post(context, group, method, &json!({"instances": wrapped(&links, "instance")}))?;
        }
    }
    Ok(())
}
