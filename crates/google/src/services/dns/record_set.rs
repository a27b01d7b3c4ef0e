//! `google_dns_record_set`. Every write is a change, which deletes and adds in one step.

use std::collections::BTreeSet;
use std::net::Ipv6Addr;

use serde_json::{Value as Json, json};
use terrane_provider::Problem;
use terrane_value::Value;

use super::zone::ZONE_OF;
use super::{DNS, network_url};
use crate::attributes::Attributes;
use crate::error::{Result, found};
use crate::names::Pattern;
use crate::operation::poll;
use crate::runtime::{Context, Declaration, Draft, Field, Rest, Step, check, field, same_link};

const RECORD_SET: Pattern =
    Pattern("projects/{project}/managedZones/{managed_zone}/rrsets/{name}/{type}");

pub fn record_set() -> Declaration {
    let rest = Rest::at(&DNS, RECORD_SET)
        .create_with(create)
        .before_read(observe)
        .update(Step::custom(update))
        .delete_with(delete);
    let choices = |name, wire| field(name).wire(wire).fields([targets("health_checked_targets")]);
    Declaration::resource(rest)
        .fields([
            field("managed_zone").local().replaces().same_if(same_link),
            field("name").replaces().check(|name| {
                check::text(name, "a name that ends with a dot, such as www.example.com.", |name| {
                    name.ends_with('.')
                })
            }),
            field("routing_policy").exactly_one_of(&["wrr", "geo", "primary_backup"]).fields([
                choices("wrr", "wrr.items"),
                choices("geo", "geo.items"),
                field("enable_geo_fencing")
                    .wire("geo.enableFencing")
                    .conflicts(&["wrr", "primary_backup"]),
                field("primary_backup").fields([
                    targets("primary").wire("primaryTargets"),
                    choices("backup_geo", "backupGeoTargets.items"),
                    field("enable_geo_fencing_for_backups").wire("backupGeoTargets.enableFencing"),
                    field("trickle_ratio").wire("trickleTraffic"),
                ]),
                field("health_check").replaces(),
            ]),
        ])
        .exactly_one_of(&["rrdatas", "routing_policy"])
        .adjust(keep_equivalent_records)
}

pub fn record_set_data() -> Declaration {
    record_set().into_data(|_, config| Ok(config))
}

fn targets(name: &str) -> Field {
    field(name).fields([field("internal_load_balancers").fields([
        field("load_balancer_type")
            .one_of(&["regionalL4ilb", "regionalL7ilb", "globalL7ilb"])
            .same_if(|prior, new| prior.as_str() == Some("none") && new.is_blank()),
        field("ip_protocol").one_of(&["tcp", "udp"]),
        network_url("network_url"),
    ])])
}

/// Google keeps neither the order of records nor, for some types, their spelling.
fn keep_equivalent_records(draft: &mut Draft) -> Result<(), Problem> {
    let record_type = draft.planned.text("type");
    let canonical = |record: &Value| {
        let record = record.as_str()?;
        Some(match record_type {
            "AAAA" => {
                record.parse::<Ipv6Addr>().map_or_else(|_| record.to_owned(), |ip| ip.to_string())
            }
            "MX" | "DS" => record.to_lowercase(),
            "TXT" => record.trim_matches('"').to_lowercase(),
            _ => record.to_owned(),
        })
    };
    let records = |set: &Value| set.items("rrdatas").iter().map(canonical).collect::<BTreeSet<_>>();
    let prior = records(draft.prior);
    if !prior.is_empty() && prior == records(&draft.planned) {
        draft.set("rrdatas", draft.prior.attr("rrdatas").clone());
    }
    Ok(())
}

/// A zone has these at its apex from its start to its end.
pub(super) fn is_apex_type(record_type: &str) -> bool {
    ["NS", "SOA"].contains(&record_type)
}

pub(super) fn change(context: &Context, zone_url: &str, change: Json) -> Result<()> {
    let started = context.client.post(&format!("{zone_url}/changes"), &change)?;
    let id = started["id"].as_str().unwrap_or_default();
    let path = format!("{}/changes/{id}", zone_url.trim_start_matches(DNS.base));
    poll(&DNS, &context.client, &path, started, |change| change["status"] == "done").map(drop)
}

fn zone_url(set: &Value) -> Result<String> {
    Ok(DNS.url(&ZONE_OF.path(set)?))
}

/// As in the official provider, a record set that is there already is taken over.
fn create(rest: &Rest, context: &Context, set: &Value) -> Result<Value> {
    let existing = found(context.client.get(&rest.url(set)?))?;
    let body = json!({"deletions": existing.as_slice(), "additions": [Rest::body(context, set)?]});
    change(context, &zone_url(set)?, body)?;
    Ok(set.clone())
}

fn observe(_: &Rest, context: &Context, set: Value, json: &Json) -> Result<Option<Value>> {
    // What a loaded zone was given at its apex is not yet the record set that the state holds.
    if context.loading && is_apex_type(set.text("type")) {
        let read = context.decode(json, &set)?;
        if ["ttl", "rrdatas"].iter().any(|name| read.attr(name) != set.attr(name)) {
            return Ok(None);
        }
    }
    // The type is part of the id, and can change in place.
    Ok(Some(set.with_entry("id", RECORD_SET.name(&set)?.into())))
}

fn update(_: &Rest, context: &Context, prior: &Value, planned: &Value) -> Result<()> {
    let (old, new) = (Rest::body(context, prior)?, Rest::body(context, planned)?);
    change(context, &zone_url(planned)?, json!({"deletions": [old], "additions": [new]}))
}

fn delete(_: &Rest, context: &Context, set: &Value) -> Result<()> {
    let url = zone_url(set)?;
    if is_apex_type(set.text("type")) && context.client.get(&url)?["dnsName"] == set.text("name") {
        return Ok(());
    }
    change(context, &url, json!({"deletions": [Rest::body(context, set)?]}))
}
