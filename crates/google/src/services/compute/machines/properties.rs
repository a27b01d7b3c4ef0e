//! The arguments that instances and their templates share.

use std::net::Ipv6Addr;

use serde_json::{Map, Value as Json, json};
use terrane_provider::Problem;
use terrane_value::Value;

use super::count_differs;
use super::json::{each, in_order, take, text};
use crate::accounts::AccountForm;
use crate::attributes::Attributes;
use crate::error::{Error, Result, elements};
use crate::names::{Pattern, last_segment, without_host};
use crate::runtime::{Context, Declaration, Draft, Field, check, field, link, same_link};
use crate::services::compute::NETWORK;
use crate::services::scopes;

const SUBNETWORK: Pattern = Pattern("projects/{project}/regions/{region}/subnetworks/{name}");
pub const SCRIPT: &str = "metadata_startup_script";
pub const SCRIPT_KEY: &str = "startup-script";

pub fn declare(declaration: Declaration) -> Declaration {
    declaration
        .fields([
            network_interface(),
            scheduling(),
            field("tags").wire("tags.items"),
            field("tags_fingerprint").wire("tags.fingerprint").output().follows(&["tags"]),
            field("metadata_fingerprint").output().follows(&["metadata", SCRIPT]),
            field("can_ip_forward").send_empty(),
            field("enable_display").wire("displayDevice.enableDisplay"),
            field("key_revocation_action_type").replaces().one_of(&["STOP", "NONE"]),
            field("guest_accelerator").wire("guestAccelerators").fields([
                field("count").wire("acceleratorCount").replaces(),
                field("type").wire("acceleratorType").same_if(same_link).replaces(),
            ]),
            field("service_account")
                .wire("serviceAccounts")
                .encode(|account, _| json!([account]))
                .fields([
                    field("email").account(&[AccountForm::Email]),
                    field("scopes").compare_as(scopes::canonical),
                ]),
            field("shielded_instance_config")
                .server_default()
                .at_least_one_of(SHIELDS)
                .each(SHIELDS, Field::send_empty),
            field("confidential_instance_config")
                .server_default()
                .send_empty()
                .replaces()
                .at_least_one_of(&["enable_confidential_compute", "confidential_instance_type"]),
            field("advanced_machine_features").send_empty().fields([
                field("turbo_mode").one_of(&["ALL_CORE_MAX"]),
                field("performance_monitoring_unit").one_of(&[
                    "STANDARD",
                    "ENHANCED",
                    "ARCHITECTURAL",
                ]),
                field("enable_uefi_networking").replaces(),
            ]),
            field("network_performance_config").replaces_if(count_differs).fields([field(
                "total_egress_bandwidth_tier",
            )
            .replaces()
            .one_of(&["TIER_1", "DEFAULT"])]),
            reservation_affinity(),
        ])
        .adjust(spell_out_scopes)
}

const SHIELDS: &[&str] = &["enable_secure_boot", "enable_vtpm", "enable_integrity_monitoring"];

/// An instance that is made from a template has none of these.
pub fn with_defaults(declaration: Declaration) -> Declaration {
    const OFF: &[&str] = &[
        "can_ip_forward",
        "scheduling.preemptible",
        "scheduling.on_instance_stop_action.discard_local_ssd",
        "shielded_instance_config.enable_secure_boot",
    ];
    const ON: &[&str] = &[
        "scheduling.automatic_restart",
        "shielded_instance_config.enable_vtpm",
        "shielded_instance_config.enable_integrity_monitoring",
    ];
    declaration.each(OFF, |flag| flag.default_to(false)).each(ON, |flag| flag.default_to(true))
}

fn network_interface() -> Field {
    let ipv6 = |address: Field| {
        address.compare_as(|text| {
            text.parse::<Ipv6Addr>().map_or_else(|_| text.to_owned(), |a| a.to_string())
        })
    };
    field("network_interface").wire("networkInterfaces").replaces_if(count_differs).fields([
        link("network", NETWORK),
        field("subnetwork").same_if(same_link),
        field("network_attachment")
            .replaces()
            .same_if(same_link)
            .decode(|link, _| link.as_str().map(without_host).into()),
        field("network_ip").wire("networkIP"),
        field("vlan").replaces().check(check::whole(2..=255)),
        field("nic_type").replaces().one_of(&["GVNIC", "VIRTIO_NET", "IDPF", "MRDMA", "IRDMA"]),
        field("queue_count").replaces(),
        field("stack_type").one_of(&["IPV4_ONLY", "IPV4_IPV6", "IPV6_ONLY"]),
        field("igmp_query").one_of(&["IGMP_QUERY_V2", "IGMP_QUERY_DISABLED"]),
        ipv6(field("ipv6_address")),
        field("ipv6_access_type").local(),
        field("access_config").wire("accessConfigs").fields([field("nat_ip").wire("natIP")]),
        field("ipv6_access_config")
            .wire("ipv6AccessConfigs")
            .fields([ipv6(field("external_ipv6"))])
            .each(&["external_ipv6", "external_ipv6_prefix_length", "name"], Field::replaces),
        field("alias_ip_range")
            .wire("aliasIpRanges")
            .decode(|ranges, prior| {
                let known = prior.children().map(|range| range.text("ip_cidr_range"));
                in_order(ranges, known, |range| text(&range["ipCidrRange"]))
            })
            .fields([field("ip_cidr_range").same_if(has_size)]),
    ])
}

/// A range may be given by its size alone, and Google then chooses it.
fn has_size(prior: &Value, new: &Value) -> bool {
    prior
        .as_str()
        .zip(new.as_str())
        .is_some_and(|(prior, new)| new.starts_with('/') && prior.ends_with(new))
}

fn scheduling() -> Field {
    const FIXED: &[&str] = &[
        "preemptible",
        "provisioning_model",
        "termination_time",
        "max_run_duration",
        "on_instance_stop_action",
        "local_ssd_recovery_timeout",
    ];
    field("scheduling")
        .server_default()
        .fields([field("node_affinities.operator").one_of(&["IN", "NOT_IN"])])
        .each(&["automatic_restart", "preemptible", "on_instance_stop_action"], Field::send_empty)
        .each(FIXED, Field::replaces)
}

fn reservation_affinity() -> Field {
    field("reservation_affinity")
        .replaces()
        .encode(|mut affinity, _| {
            let mut flat = take(&mut affinity, "specificReservation");
            flat["consumeReservationType"] = take(&mut affinity, "type");
            flat
        })
        .decode(|flat, _| match text(&flat["consumeReservationType"]) {
            "" => Json::Null,
            of @ "SPECIFIC_RESERVATION" => json!({"type": of, "specificReservation": flat}),
            of => json!({"type": of}),
        })
        .fields([field("type").one_of(&[
            "ANY_RESERVATION",
            "SPECIFIC_RESERVATION",
            "NO_RESERVATION",
        ])])
}

fn spell_out_scopes(draft: &mut Draft) -> Result<(), Problem> {
    let spelt =
        |scope: &Value| scope.as_str().map_or(scope.clone(), |text| scopes::canonical(text).into());
    let accounts =
        draft.planned.attr("service_account").map_children(|account| match account.get("scopes") {
            Some(scopes) => account.with_entry("scopes", scopes.map_children(spelt)),
            None => account.clone(),
        });
    draft.set("service_account", accounts);
    Ok(())
}

/// Turns the shared arguments of a body into Google's form.
pub fn to_google(context: &Context, object: &Value, body: &mut Json) -> Result<()> {
    let mut metadata = take(body, "metadata").as_object().cloned().unwrap_or_default();
    if let script @ Json::String(_) = take(body, "metadataStartupScript")
        && metadata
            .insert(SCRIPT_KEY.to_owned(), script.clone())
            .is_some_and(|other| other != script)
    {
        return Err(Error::new(format!(
            "Give either {SCRIPT} or metadata.{SCRIPT_KEY}, not both."
        )));
    }
    if !metadata.is_empty() {
        let items = metadata.iter().map(|(key, value)| json!({"key": key, "value": value}));
        body["metadata"] = json!({"items": items.collect::<Json>()});
    }
    for account in each(body, "serviceAccounts").filter(|account| account["email"].is_null()) {
        account["email"] = "default".into();
    }
    if let Some(Json::Array(cards)) = body.get_mut("guestAccelerators") {
        cards.retain(|card| card["acceleratorCount"].is_number());
    }
    let affinity = &body["reservationAffinity"];
    if (affinity["consumeReservationType"] == "SPECIFIC_RESERVATION") != affinity["key"].is_string()
    {
        return Err(Error::new(
            "specific_reservation goes with the type SPECIFIC_RESERVATION, and only with it.",
        ));
    }
    each(body, "networkInterfaces").try_for_each(|nic| interface_to_google(context, object, nic))
}

fn interface_to_google(context: &Context, object: &Value, nic: &mut Json) -> Result<()> {
    if ["network", "subnetwork", "networkAttachment"].iter().all(|way| nic[way].is_null()) {
        return Err(Error::new(
            "A network_interface needs a network, subnetwork or network_attachment.",
        ));
    }
    let project = take(nic, "subnetworkProject");
    if let Some(given) = nic["subnetwork"].as_str() {
        let mut near =
            project.as_str().map_or(object.clone(), |id| object.with_entry("project", id.into()));
        if let Some((region, _)) = object.text("zone").rsplit_once('-') {
            near = near.with_entry("region", region.into());
        }
        let parts: Vec<_> = given.split('/').collect();
        let given = match parts[..] {
            ["regions", region, "subnetworks", name] => &format!("{region}/{name}"),
            _ => given,
        };
        let located = context.settings.locate(SUBNETWORK, &SUBNETWORK.parse_into(given, &near)?)?;
        nic["subnetwork"] = SUBNETWORK.name(&located)?.into();
    }
    for config in each(nic, "accessConfigs") {
        config["type"] = "ONE_TO_ONE_NAT".into();
        if config["publicPtrDomainName"].is_string() {
            config["setPublicPtr"] = true.into();
        }
    }
    each(nic, "ipv6AccessConfigs").for_each(|config| config["type"] = "DIRECT_IPV6".into());
    Ok(())
}

/// The reverse. The startup script goes where `known` has it.
pub fn from_google(known: &Value, json: &mut Json) {
    let mut metadata = take(json, "metadata");
    let items = elements(&metadata["items"]).iter();
    let mut map: Map<_, _> =
        items.map(|item| (text(&item["key"]).to_owned(), text(&item["value"]).into())).collect();
    if !known.text(SCRIPT).is_empty() {
        json["metadataStartupScript"] = map.remove(SCRIPT_KEY).into();
    }
    json["metadata"] = map.into();
    json["metadataFingerprint"] = take(&mut metadata, "fingerprint");
    for nic in each(json, "networkInterfaces") {
        nic["subnetworkProject"] = part_of(text(&nic["subnetwork"]), "project").into();
    }
}

/// The `project` or `region` in the link to a subnetwork.
pub fn part_of<'a>(subnetwork: &'a str, part: &str) -> Option<&'a str> {
    let parts = SUBNETWORK.parse_full(subnetwork)?;
    parts.into_iter().find(|(name, _)| *name == part).map(|(_, text)| last_segment(text))
}
