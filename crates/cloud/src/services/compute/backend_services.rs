//! Backend services and backend buckets.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::balancing::{check_location, check_scope, repeated, setter, twin};
use super::endpoint_groups::{ENDPOINT_GROUP, GLOBAL_ENDPOINT_GROUP, REGION_ENDPOINT_GROUP};
use super::health_checks::{
    HEALTH_CHECK, HTTP_HEALTH_CHECK, HTTPS_HEALTH_CHECK, REGION_HEALTH_CHECK,
};
use super::instance_groups::{INSTANCE_GROUP, REGION_INSTANCE_GROUP};
use super::networks::NETWORK;
use super::security_policies::SECURITY_POLICY;
use super::{DESCRIPTION, FINGERPRINT, NAME, kind, region_of};
use crate::fields::{items, or_default, text, unset};
use crate::kind::{Draft, Kind};
use crate::links;
use crate::listing::LIST;
use crate::refusal::{Refusal, Result};
use crate::resource::{CREATE, DELETE, GET, MERGE_PATCH, PUT};
use crate::schema::Type::{self, AnyLink, Fraction, Ignored, Int, Known, Link, List};
use crate::schema::{Field, field};
use crate::services::storage::BUCKET;
use crate::store::View;

static GROUPS: [&Kind; 5] = [
    &INSTANCE_GROUP,
    &REGION_INSTANCE_GROUP,
    &ENDPOINT_GROUP,
    &REGION_ENDPOINT_GROUP,
    &GLOBAL_ENDPOINT_GROUP,
];
static NETWORKS: [&Kind; 1] = [&NETWORK];
static CHECK: Type =
    AnyLink(&[&HEALTH_CHECK, &REGION_HEALTH_CHECK, &HTTP_HEALTH_CHECK, &HTTPS_HEALTH_CHECK]);

pub static BACKEND_SERVICE: Kind = Kind {
    fields: &service_fields(field("securityPolicy", Link(&SECURITY_POLICY)).needs("use").output()),
    methods: &[
        CREATE,
        GET,
        LIST,
        PUT,
        MERGE_PATCH,
        DELETE,
        setter("/setSecurityPolicy"),
        setter("/setEdgeSecurityPolicy").needs("setSecurityPolicy"),
    ],
    lock: FINGERPRINT,
    rules,
    ..kind("BackendService", "projects/*/global/backendServices")
};

pub static REGION_BACKEND_SERVICE: Kind = Kind {
    // Regional security policies are not served, so their names are kept as text.
    fields: &service_fields(field("securityPolicy", Known).fixed()),
    ..twin(
        &BACKEND_SERVICE,
        "projects/*/regions/*/backendServices",
        "compute.regionBackendServices",
    )
};

static EDGE_POLICY: Field =
    field("edgeSecurityPolicy", Link(&SECURITY_POLICY)).needs("use").output();

const fn service_fields(security_policy: Field) -> [Field; 17] {
    [
        NAME,
        DESCRIPTION,
        security_policy,
        EDGE_POLICY,
        field("healthChecks", List(&CHECK, 1)).needs("useReadOnly"),
        field("backends.group", AnyLink(&GROUPS)).needs("use"),
        field("backends.maxUtilization", Fraction),
        field("backends.capacityScaler", Fraction),
        field("network", AnyLink(&NETWORKS)),
        field("loadBalancingScheme", Known).default("EXTERNAL"),
        field("sessionAffinity", Known).default("NONE"),
        field("timeoutSec", Int(1, i32::MAX as i64)).default("30"),
        field("connectionDraining", Known).default("{}"),
        field("connectionDraining.drainingTimeoutSec", Int(0, 3600)).default("0"),
        field("logConfig.sampleRate", Fraction),
        field("securitySettings.awsV4Authentication.accessKey", Ignored),
        field("params", Ignored),
    ]
}

pub static BACKEND_BUCKET: Kind = Kind {
    fields: &[
        NAME,
        DESCRIPTION,
        EDGE_POLICY,
        field("bucketName", Known).required(),
        field("enableCdn", Known).default("false"),
        field("params", Ignored),
    ],
    methods: &[
        CREATE,
        GET,
        LIST,
        PUT,
        MERGE_PATCH,
        DELETE,
        setter("/setEdgeSecurityPolicy").needs("setSecurityPolicy"),
    ],
    rules: bucket_rules,
    ..kind("BackendBucket", "projects/*/global/backendBuckets")
};

fn bucket_rules(view: &View, draft: &mut Draft) -> Result<()> {
    if draft.body["enableCdn"] == true {
        settle_caching(&mut draft.body["cdnPolicy"]);
    }
    let bucket = text(&draft.body["bucketName"]);
    let name = BUCKET.api.full_name(&format!("{}/{bucket}", BUCKET.path));
    if draft.changes("bucketName") && view.find(&name)?.is_none() {
        return Err(Refusal::not_found(format!(
            "The resource '{bucket}' of type 'Google Cloud Storage bucket' was not found."
        )));
    }
    check_edge_policy(view, draft)
}

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    let scheme = text(&draft.body["loadBalancingScheme"]);
    let is_passthrough = draft.has("region") && ["INTERNAL", "EXTERNAL"].contains(&scheme);
    fill_in(&mut draft.body, is_passthrough);
    check_location(view, draft)?;
    if draft.body["loadBalancingScheme"] == "INTERNAL" {
        if !draft.has("region") {
            return draft.refuse("loadBalancingScheme", "An INTERNAL service must be regional.");
        }
        if !["TCP", "UDP", "UNSPECIFIED"].contains(&text(&draft.body["protocol"])) {
            let why = "Protocol must be TCP, UDP or UNSPECIFIED for an INTERNAL backend service.";
            return draft.refuse("protocol", why);
        }
    }
    let check = &draft.body["healthChecks"][0];
    if region_of(text(check)).is_some() {
        check_scope(draft, "healthChecks[0]", check)?;
    }
    let backends = items(&draft.body["backends"]);
    let groups = backends.iter().filter_map(|backend| backend["group"].as_str());
    if let Some(group) = repeated(groups) {
        return Err(Refusal::field("backends", &group.into(), "Duplicate group in backends."));
    }
    for (i, backend) in backends.iter().enumerate() {
        check_backend(view, draft, &format!("backends[{i}]"), backend, is_passthrough)?;
    }
    check_edge_policy(view, draft)
}

fn fill_in(service: &mut Value, is_passthrough: bool) {
    if let Some(iap) = service.get_mut("iap")
        && let Some(secret) = unset(iap, "oauth2ClientSecret")
    {
        let digest = Sha256::digest(text(&secret));
        iap["oauth2ClientSecretSha256"] = format!("{digest:x}").into();
    }
    or_default(&mut service["protocol"], if is_passthrough { "TCP" } else { "HTTP" });
    if !is_passthrough {
        or_default(&mut service["port"], 80);
        or_default(&mut service["portName"], "http");
        or_default(&mut service["enableCDN"], false);
        or_default(&mut service["affinityCookieTtlSec"], 0);
    }
    let backends = service.get_mut("backends").and_then(Value::as_array_mut);
    for backend in backends.into_iter().flatten() {
        let mode = if is_passthrough { "CONNECTION" } else { "UTILIZATION" };
        or_default(&mut backend["balancingMode"], mode);
        if !is_passthrough {
            or_default(&mut backend["capacityScaler"], 1);
        }
    }
    if service["logConfig"]["enable"] == true {
        or_default(&mut service["logConfig"]["sampleRate"], 1);
        or_default(&mut service["logConfig"]["optionalMode"], "EXCLUDE_ALL_OPTIONAL");
    }
    if service["enableCDN"] == true {
        let key = json!({"includeHost": true, "includeProtocol": true, "includeQueryString": true});
        or_default(&mut service["cdnPolicy"], json!({"cacheKeyPolicy": key}));
        settle_caching(&mut service["cdnPolicy"]);
    }
}

/// Gives Cloud CDN its defaults. Only the times that the mode uses are filled in.
fn settle_caching(policy: &mut Value) {
    or_default(&mut policy["cacheMode"], "CACHE_ALL_STATIC");
    or_default(&mut policy["requestCoalescing"], true);
    or_default(&mut policy["negativeCaching"], false);
    or_default(&mut policy["serveWhileStale"], 0);
    if policy["cacheMode"] != "USE_ORIGIN_HEADERS" {
        or_default(&mut policy["defaultTtl"], 3600);
        or_default(&mut policy["clientTtl"], 3600);
    }
    if policy["cacheMode"] == "CACHE_ALL_STATIC" {
        or_default(&mut policy["maxTtl"], 86400);
    }
}

fn check_backend(
    view: &View,
    draft: &Draft,
    path: &str,
    backend: &Value,
    is_passthrough: bool,
) -> Result<()> {
    let Some(group) = links::follow(view, &GROUPS, &backend["group"])? else { return Ok(()) };
    if draft.has("region") {
        check_scope(draft, &format!("{path}.group"), &backend["group"])?;
    }
    // An instance group has no type of endpoint.
    let endpoints = text(&group.body["networkEndpointType"]);
    let is_probed = endpoints.is_empty() || group.name.contains("/zones/");
    if is_probed && !draft.has("healthChecks") && !draft.has("haPolicy") {
        return draft.refuse("healthChecks", "At least one health check needs to be specified.");
    }
    if endpoints == "SERVERLESS" && draft.has("healthChecks") {
        let why = "A backend service cannot have a health check with Serverless network endpoint \
                   group backends.";
        return draft.refuse("healthChecks", why);
    }
    let has_limit = |limit: &str| {
        let per = ["", "PerInstance", "PerEndpoint"];
        per.iter().any(|per| !backend[format!("{limit}{per}")].is_null())
    };
    let why = match text(&backend["balancingMode"]) {
        "CONNECTION" if is_passthrough => return Ok(()),
        _ if draft.body["loadBalancingScheme"] == "INTERNAL" => {
            "Balancing mode must be CONNECTION for an INTERNAL backend service."
        }
        "CONNECTION" if is_probed && !has_limit("maxConnections") => {
            "Either maxConnections or maxConnectionsPerInstance should be set with CONNECTION mode."
        }
        "RATE" if is_probed && !has_limit("maxRate") => {
            "Either maxRate or maxRatePerInstance should be set with RATE mode."
        }
        "UTILIZATION" if endpoints == "GCE_VM_IP_PORT" => {
            "UTILIZATION balancing mode is not supported for network endpoint groups."
        }
        _ => return Ok(()),
    };
    Err(Refusal::field(format!("{path}.balancingMode"), &backend["balancingMode"], why))
}

fn check_edge_policy(view: &View, draft: &Draft) -> Result<()> {
    match links::follow(view, &[&SECURITY_POLICY], &draft.body[EDGE_POLICY.name])? {
        Some(policy) if policy.body["type"] != "CLOUD_ARMOR_EDGE" => {
            draft.refuse(EDGE_POLICY.name, "The security policy must be of type CLOUD_ARMOR_EDGE.")
        }
        _ => Ok(()),
    }
}
