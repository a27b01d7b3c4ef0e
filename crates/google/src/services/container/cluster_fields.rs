//! The arguments of `google_container_cluster`.

use serde_json::json;
use terrane_value::Value;

use super::cluster_blocks::{addons, autoscaling, ip_allocation_policy, maintenance_policy};
use super::cluster_tables::{
    CHOICES, FALSE_BY_DEFAULT, MAY_BE_UNSPECIFIED, REPLACING, SERVER_DEFAULTS, WIRE_NAMES,
};
use super::node_config::{
    self, closes_readonly_port, linux_basics, logging_variant, readonly_port, resource_manager_tags,
};
use super::{both_unspecified, comes_or_goes, nested, or_text, pool, present_if};
use crate::attributes::Attributes;
use crate::names::{Pattern, last_segment};
use crate::runtime::{Field, check, field, link, same_link};
use crate::services::compute::{NETWORK, SUBNETWORK};

pub fn fields() -> Vec<Field> {
    let words = |list: &'static str| list.split(' ').collect::<Vec<_>>();
    let mut root = Field::default()
        .fields(basics())
        .fields(control_plane())
        .fields(features())
        .fields([addons(), autoscaling(), ip_allocation_policy(), maintenance_policy()])
        .fields([node_config::node_config(), node_config::confidential_nodes()])
        .fields([pool::fields().replaces_if(comes_or_goes)])
        .each(&words(SERVER_DEFAULTS), Field::server_default)
        .each(&words(REPLACING), Field::replaces)
        .each(&words(FALSE_BY_DEFAULT), |flag| flag.default_to(false))
        .each(&words(MAY_BE_UNSPECIFIED), |choice| choice.same_if(both_unspecified));
    for (path, name) in WIRE_NAMES {
        root = root.each(&[path], |field| field.wire(name));
    }
    for (path, choices) in CHOICES {
        root = root.each(&[path], |field| field.one_of(choices));
    }
    root.children
}

fn basics() -> Vec<Field> {
    let is_turned_off = |prior: &Value, new: &Value| !prior.is_blank() && new.is_blank();
    vec![
        field("name").check(check::name(1..=40)),
        field("location").local(),
        field("operation").local(),
        field("deletion_protection").local().default_to(true),
        field("remove_default_node_pool").local(),
        field("min_master_version").input(),
        field("node_version").output(),
        link("network", NETWORK).default_to("default"),
        link("subnetwork", SUBNETWORK),
        field("cluster_ipv4_cidr").conflicts(&["ip_allocation_policy"]).check(|range| {
            let is_private = |range: ipnet::Ipv4Net| {
                range.network().is_private() && range.broadcast().is_private()
            };
            check::text(range, "a range of RFC 1918", |text| {
                text.is_empty() || text.parse().is_ok_and(is_private)
            })
        }),
        field("enable_autopilot").conflicts(&[
            "default_max_pods_per_node",
            "enable_intranode_visibility",
            "enable_shielded_nodes",
            "network_policy",
            "node_pool",
            "remove_default_node_pool",
        ]),
        field("autopilot_privileged_admission")
            .matching("((gke|gs)://.+)?", "a path that starts with gke:// or gs://"),
        field("enable_shielded_nodes").default_to(true).send_empty(),
        field("enable_fqdn_network_policy").replaces_if(is_turned_off),
        field("enable_l4_ilb_subsetting").replaces_if(is_turned_off),
        field("enable_k8s_beta_apis").replaces_if(|prior, new| {
            let (had, has) = (nested(prior, "enabled_apis"), nested(new, "enabled_apis"));
            has.is_wholly_known()
                && had.children().any(|api| has.children().all(|other| other != api))
        }),
        field("release_channel")
            .decode(|json, _| json!({"channel": or_text(&json["channel"], "UNSPECIFIED")})),
        field("dns_config.cluster_dns").default_to("PROVIDER_UNSPECIFIED"),
    ]
}

fn control_plane() -> Vec<Field> {
    vec![
        field("master_auth").decode(|json, _| {
            let mut auth = json.as_object().cloned().unwrap_or_default();
            let config = json!({"issueClientCertificate": json["clientCertificate"].is_string()});
            auth.insert("clientCertificateConfig".into(), config);
            auth.into()
        }),
        field("master_authorized_networks_config").presence_sets("enabled").fields([
            field("cidr_blocks.cidr_block").check(|range| network_of(range, 0..=32)),
            field("gcp_public_cidrs_access_enabled").send_empty(),
            field("private_endpoint_enforcement_enabled").send_empty(),
        ]),
        field("control_plane_endpoints_config.ip_endpoints_config")
            .encode(|json, _| json!({"enabled": json["enabled"] == true})),
        field("private_cluster_config")
            .at_least_one_of(&[
                "enable_private_endpoint",
                "enable_private_nodes",
                "master_global_access_config",
                "master_ipv4_cidr_block",
                "private_endpoint_subnetwork",
            ])
            .fields([
                field("master_ipv4_cidr_block").check(|range| match range.is_blank() {
                    true => Ok(()),
                    false => network_of(range, 28..=28),
                }),
                field("private_endpoint_subnetwork").same_if(same_link),
            ]),
        field("authenticator_groups_config").encode(|mut json, _| {
            json["enabled"] = json["securityGroup"].is_string().into();
            json
        }),
        field("database_encryption.state")
            .compare_as(|state| state.replace("ALL_OBJECTS_ENCRYPTION_ENABLED", "ENCRYPTED")),
        field("rbac_binding_config").encode(|json, _| {
            let flags = ["Authenticated", "Unauthenticated"]
                .map(|who| format!("enableInsecureBindingSystem{who}"));
            flags.into_iter().map(|flag| (flag.clone(), json[flag] == true)).collect()
        }),
        field("user_managed_keys_config").decode(|json, _| present_if(json, *json != json!({}))),
    ]
}

fn network_of(range: &Value, prefixes: std::ops::RangeInclusive<u8>) -> check::Checked {
    let wanted = format!(
        "the start of a range, with a prefix from /{} to /{}",
        prefixes.start(),
        prefixes.end()
    );
    let fits =
        |range: ipnet::IpNet| range.trunc() == range && prefixes.contains(&range.prefix_len());
    check::text(range, &wanted, |text| text.parse().is_ok_and(fits))
}

/// A block that is always in the state, and need not be written while it is off.
fn switch(name: &str) -> Field {
    field(name)
        .decode(|json, _| if json.is_null() { json!({}) } else { json.clone() })
        .same_if(|prior, new| new.is_blank() && nested(prior, "enabled").is_blank())
}

fn features() -> Vec<Field> {
    const MEMBERSHIP: Pattern = Pattern("projects/{project}/locations/{location}/memberships/{id}");
    vec![
        switch("binary_authorization").fields([field("enabled").conflicts(&["evaluation_mode"])]),
        switch("network_policy").decode(|json, _| match json.is_null() {
            true => json!({"provider": "PROVIDER_UNSPECIFIED"}),
            false => json.clone(),
        }),
        switch("pod_security_policy_config"),
        switch("secret_manager_config"),
        switch("secret_sync_config"),
        field("fleet")
            .same_if(|prior, new| {
                let is_idle = prior.is_blank() && nested(new, "project").is_blank();
                is_idle || !nested(prior, "pre_registered").is_blank()
            })
            .fields([
                field("membership_id")
                    .wire("membership")
                    .decode(|name, _| name.as_str().map(last_segment).into()),
                field("membership_location").wire("membership").decode(|name, _| {
                    name.as_str().and_then(|name| Some(MEMBERSHIP.parse_full(name)?[1].1)).into()
                }),
            ]),
        field("gke_auto_upgrade_config")
            .decode(|json, _| present_if(json, json["patchMode"].is_string())),
        field("monitoring_config").encode(|mut json, _| {
            if json["componentConfig"].is_null() {
                json["componentConfig"] = json!({});
            }
            json
        }),
        field("node_pool_auto_config").fields([
            linux_basics(),
            resource_manager_tags(),
            field("node_kubelet_config").encode(closes_readonly_port).fields([readonly_port()]),
        ]),
        field("node_pool_defaults.node_config_defaults").fields([
            logging_variant(),
            readonly_port().wire("nodeKubeletConfig.insecureKubeletReadonlyPortEnabled"),
        ]),
        field("resource_usage_export_config.enable_resource_consumption_metering")
            .default_to(true)
            .send_empty(),
    ]
}
