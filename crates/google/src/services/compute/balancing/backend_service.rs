//! `google_compute_backend_service`, its regional form, and `google_compute_backend_bucket`.

use serde_json::{Value as Json, json};
use terrane_provider::Problem;
use terrane_value::{Number, Path, Type, Value};

use super::super::{COMPUTE, NETWORK, name, params};
use super::Scope::{self, Global, Regional};
use super::{CACHE_MODES, MIGRATION_STATES, relative_link, scoped, sent, with_nested};
use crate::attributes::Attributes;
use crate::error::Result;
use crate::runtime::{Context, Declaration, Draft, Field, Rest, Step, field, link, same_link};

const POLICY: &str = "security_policy";
const EDGE_POLICY: &str = "edge_security_policy";
const LOCALITY_POLICIES: &[&str] = &[
    "ROUND_ROBIN",
    "LEAST_REQUEST",
    "RING_HASH",
    "RANDOM",
    "ORIGINAL_DESTINATION",
    "MAGLEV",
    "WEIGHTED_MAGLEV",
    "WEIGHTED_ROUND_ROBIN",
];
/// The last is for regional services only.
const AFFINITIES: &[&str] = &[
    "NONE",
    "CLIENT_IP",
    "CLIENT_IP_PORT_PROTO",
    "CLIENT_IP_PROTO",
    "GENERATED_COOKIE",
    "HEADER_FIELD",
    "HTTP_COOKIE",
    "STRONG_COOKIE_AFFINITY",
    "CLIENT_IP_NO_DESTINATION",
];
/// The last is for regional services only.
const SCHEMES: &[&str] =
    &["EXTERNAL", "EXTERNAL_MANAGED", "INTERNAL_MANAGED", "INTERNAL_SELF_MANAGED", "INTERNAL"];
/// The last is for global services only.
const MODES: &[&str] = &["UTILIZATION", "RATE", "CONNECTION", "CUSTOM_METRICS", "IN_FLIGHT"];
/// What only the backends of a proxy can have.
const CAPACITIES: [&str; 8] = [
    "capacity_scaler",
    "max_connections",
    "max_connections_per_endpoint",
    "max_connections_per_instance",
    "max_rate",
    "max_rate_per_endpoint",
    "max_rate_per_instance",
    "max_utilization",
];

pub fn backend_service(scope: Scope) -> Declaration {
    let rest = Rest::at(&COMPUTE, scoped!(scope, "backendServices")).before_send(complete);
    let scheme = || field("load_balancing_scheme");
    let service = Declaration::resource(with_policies(rest))
        .fields([
            field("name").replaces(),
            scope.pick(
                scheme().default_to("EXTERNAL").one_of(&SCHEMES[..4]),
                scheme().default_to("INTERNAL").one_of(SCHEMES).replaces(),
            ),
            backend(scope),
            field("health_checks").compare_as(relative_link),
            link(POLICY, scoped!(scope, "securityPolicies")),
            field("connection_draining_timeout_sec")
                .wire("connectionDraining.drainingTimeoutSec")
                .default_to(300)
                .send_empty(),
            field("enable_cdn").wire("enableCDN"),
            field("generated_id").wire("id"),
            field("ip_address_selection_policy").one_of(&["IPV4_ONLY", "PREFER_IPV6", "IPV6_ONLY"]),
            field("locality_lb_policy").one_of(LOCALITY_POLICIES),
            field("session_affinity").one_of(scope.pick(&AFFINITIES[..8], AFFINITIES)),
            field("protocol").one_of(&[
                "HTTP",
                "HTTPS",
                "HTTP2",
                "TCP",
                "SSL",
                "UDP",
                "GRPC",
                "UNSPECIFIED",
                "H2C",
            ]),
            cdn_policy(),
            field("cdn_policy.signed_url_cache_max_age_sec").default_to(3600),
            field("circuit_breakers.max_retries").default_to(3),
            field("iap").server_default().fields([
                field("enabled").send_empty(),
                // Google shows one space for a client id that was removed.
                field("oauth2_client_id").compare_as(|id| id.trim().to_owned()),
                field("oauth2_client_secret").input(),
            ]),
            field("log_config").server_default().fields([
                field("enable").send_empty(),
                field("sample_rate").default_to(1),
                field("optional_mode").one_of(&[
                    "INCLUDE_ALL_OPTIONAL",
                    "EXCLUDE_ALL_OPTIONAL",
                    "CUSTOM",
                ]),
            ]),
            params(),
        ])
        .each(
            &[
                "circuit_breakers.max_connections",
                "circuit_breakers.max_pending_requests",
                "circuit_breakers.max_requests",
                "consistent_hash.minimum_ring_size",
            ],
            |field| field.default_to(1024),
        )
        .each(
            &[
                "cdn_policy.cache_key_policy.include_host",
                "cdn_policy.cache_key_policy.include_protocol",
                "cdn_policy.cache_key_policy.include_query_string",
            ],
            Field::send_empty,
        )
        .each(&["cdn_policy"], |policy| {
            policy.at_least_one_of(&["cache_key_policy", "signed_url_cache_max_age_sec"])
        })
        .each(
            &[
                "cdn_policy.cache_key_policy",
                "circuit_breakers",
                "consistent_hash",
                "consistent_hash.http_cookie",
                "log_config",
                "outlier_detection",
                "strong_session_affinity_cookie",
            ],
            Field::needs_content,
        )
        .adjust(keep_sample_rate_while_disabled);
    match scope {
        Global => service.fields(global_fields()),
        Regional => service.fields(regional_fields()).adjust(check_capacities),
    }
}

fn global_fields() -> Vec<Field> {
    vec![
        link(EDGE_POLICY, scoped!(Global, "securityPolicies")),
        field("compression_mode").one_of(&["AUTOMATIC", "DISABLED"]),
        field("external_managed_migration_state").one_of(MIGRATION_STATES),
        field("locality_lb_policies.policy.name").one_of(&LOCALITY_POLICIES[..6]),
        field("cdn_policy.request_coalescing").send_empty(),
        field("cdn_policy.negative_caching_policy.ttl").send_empty(),
        field("security_settings.aws_v4_authentication.access_key").input(),
        // Google answers with the project's number.
        field("security_settings.client_tls_policy").compare_as(super::without_project),
    ]
}

fn regional_fields() -> Vec<Field> {
    vec![
        link("network", NETWORK).replaces(),
        field("failover_policy")
            .needs_content()
            .fields([field("drop_traffic_if_unhealthy").send_empty()]),
        field("connection_tracking_policy").fields([
            field("connection_persistence_on_unhealthy_backends")
                .default_to("DEFAULT_FOR_PROTOCOL")
                .one_of(&["DEFAULT_FOR_PROTOCOL", "NEVER_PERSIST", "ALWAYS_PERSIST"]),
            field("tracking_mode")
                .default_to("PER_CONNECTION")
                .one_of(&["PER_CONNECTION", "PER_SESSION"]),
        ]),
        field("ha_policy")
            .conflicts(&[
                "connection_tracking_policy",
                "failover_policy",
                "health_checks",
                "session_affinity",
            ])
            .fields([
                field("fast_ip_move")
                    .wire("fastIPMove")
                    .replaces()
                    .one_of(&["DISABLED", "GARP_RA"]),
                field("leader.backend_group").same_if(same_link),
            ]),
        field("network_pass_through_lb_traffic_policy.zonal_affinity.spillover")
            .default_to("ZONAL_AFFINITY_DISABLED")
            .one_of(&[
                "ZONAL_AFFINITY_DISABLED",
                "ZONAL_AFFINITY_SPILL_CROSS_ZONE",
                "ZONAL_AFFINITY_STAY_WITHIN_ZONE",
            ]),
    ]
}

fn backend(scope: Scope) -> Field {
    let scaler = field("capacity_scaler").send_empty();
    field("backend")
        .wire("backends")
        .fields([
            field("group").compare_as(relative_link),
            field("balancing_mode")
                .default_to("UTILIZATION")
                .one_of(scope.pick(MODES, &MODES[..4])),
            if scope == Global { scaler.default_to(1) } else { scaler },
            field("custom_metrics.max_utilization")
                .default_to(Number::parse("0.8").expect("a number")),
        ])
        .fields(scope.only(Global, [field("preference").one_of(&["PREFERRED", "DEFAULT"])]))
}

fn cdn_policy() -> Field {
    field("cdn_policy")
        .server_default()
        .fields([field("cache_mode").one_of(CACHE_MODES)])
        .each(&["negative_caching", "serve_while_stale"], Field::send_empty)
}

pub fn backend_bucket() -> Declaration {
    let rest = Rest::at(&COMPUTE, scoped!(Global, "backendBuckets")).before_send(complete);
    Declaration::resource(with_policies(rest)).fields([
        name(),
        link(EDGE_POLICY, scoped!(Global, "securityPolicies")),
        field("compression_mode").one_of(&["AUTOMATIC", "DISABLED"]),
        field("load_balancing_scheme").one_of(&["INTERNAL_MANAGED"]),
        cdn_policy().each(
            &[
                "client_ttl",
                "default_ttl",
                "negative_caching_policy.ttl",
                "signed_url_cache_max_age_sec",
            ],
            Field::send_empty,
        ),
        params(),
    ])
}

/// Security policies are attached by methods of their own.
fn with_policies(rest: Rest) -> Rest {
    rest.after_create(|rest, context, object| {
        set_policies(rest, context, &Value::null(Type::Dynamic), object)
    })
    .update(Step::custom(set_policies).of(&[POLICY, EDGE_POLICY]))
    .update(Step::put())
}

fn set_policies(rest: &Rest, context: &Context, prior: &Value, planned: &Value) -> Result<()> {
    for (name, method) in [(POLICY, "/setSecurityPolicy"), (EDGE_POLICY, "/setEdgeSecurityPolicy")]
    {
        if context.root.child(name).is_some_and(|field| field.changes(prior, planned)) {
            let body = json!({"securityPolicy": sent(context, planned, name)?});
            rest.post(context, planned, method, &body)?;
        }
    }
    Ok(())
}

fn settle_caching(context: &Context, body: &mut Json) {
    let Some(policy) = body.get_mut("cdnPolicy").and_then(Json::as_object_mut) else { return };
    // A written block turns this off unless it says otherwise, whereas Google would turn it on.
    if context
        .root
        .child("cdn_policy")
        .and_then(|block| block.child("request_coalescing"))
        .is_some()
    {
        policy.entry("requestCoalescing").or_insert(false.into());
    }
    // The state keeps Google's defaults for one cache mode, which Google refuses in another.
    let unused: &[&str] = match policy.get("cacheMode").and_then(Json::as_str) {
        Some("USE_ORIGIN_HEADERS") => &["clientTtl", "defaultTtl", "maxTtl"],
        Some("FORCE_CACHE_ALL") => &["maxTtl"],
        _ => &[],
    };
    policy.retain(|name, _| !unused.contains(&name.as_str()));
}

fn is_passthrough(service: &Value) -> bool {
    service.get("region").is_some()
        && ["INTERNAL", "EXTERNAL"].contains(&service.text("load_balancing_scheme"))
}

/// Adds and drops what the arguments imply. A backend bucket has only the part about caching.
fn complete(context: &Context, service: &Value, mut body: Json) -> Result<Json> {
    settle_caching(context, &mut body);
    let backends = body.get_mut("backends").and_then(Json::as_array_mut);
    for backend in backends.into_iter().flatten().filter_map(Json::as_object_mut) {
        let group = backend.get("group").and_then(Json::as_str).unwrap_or_default();
        if group.contains("/networkEndpointGroups/") && !group.contains("/zones/") {
            backend.remove("maxUtilization");
        }
        if is_passthrough(service) {
            backend.remove("capacityScaler");
        } else {
            // Left out, it would be 1 in Google and 0 in the configuration.
            backend.entry("capacityScaler").or_insert(0.into());
        }
    }
    Ok(body)
}

fn keep_sample_rate_while_disabled(draft: &mut Draft) -> Result<(), Problem> {
    if let [config] = draft.planned.items("log_config")
        && config.attr("enable").is_blank()
    {
        let unset = Value::null(config.attr("sample_rate").ty().clone());
        let prior = draft.prior.items("log_config").first();
        let rate = prior.map_or(&unset, |prior| prior.attr("sample_rate"));
        draft.planned = with_nested(&draft.planned, "log_config", "sample_rate", rate);
    }
    Ok(())
}

fn check_capacities(draft: &mut Draft) -> Result<(), Problem> {
    let backends = draft.config.items("backend");
    let is_set =
        |name| backends.iter().any(|b| b.attr(name).is_known() && !b.attr(name).is_blank());
    let scheme = draft.planned.text("load_balancing_scheme");
    let detail = match CAPACITIES.into_iter().find(|name| is_set(name)) {
        Some(name) if is_passthrough(&draft.planned) => {
            format!("{name:?} cannot be set for a backend service of the scheme {scheme}.")
        }
        _ if ["EXTERNAL_MANAGED", "INTERNAL_SELF_MANAGED"].contains(&scheme)
            && !backends.is_empty()
            && backends.iter().all(|backend| backend.attr("capacity_scaler").is_blank()) =>
        {
            "A managed backend service must have at least one non-zero capacity_scaler.".to_owned()
        }
        _ => return Ok(()),
    };
    Err(Problem::error("Invalid backend", detail).at(Path::root().attr("backend")))
}
