//! Health checks, and the legacy kinds that target pools still use.

use super::balancing::{PORT, check_location, twin};
use super::{DESCRIPTION, NAME, kind};
use crate::fields::{int, items, or_default, text};
use crate::kind::{Draft, Kind, Method};
use crate::listing::LIST;
use crate::refusal::{Refusal, Result};
use crate::resource::{CREATE, DELETE, GET, MERGE_PATCH, PUT};
use crate::schema::Type::{Checked, Int, Known, Object};
use crate::schema::{Field, field};
use crate::services::locations::Region;
use crate::store::View;

const METHODS: &[Method] = &[CREATE, GET, LIST, PUT, MERGE_PATCH, DELETE];
const INTERVAL: Field = field("checkIntervalSec", Int(1, 300)).default("5");
const TIMEOUT: Field = field("timeoutSec", Int(1, 300)).default("5");
const HEALTHY: Field = field("healthyThreshold", Int(1, 10)).default("2");
const UNHEALTHY: Field = field("unhealthyThreshold", Int(1, 10)).default("2");
const PATH: Field = field(
    "requestPath",
    Checked(|path| path.starts_with('/').then_some(()).ok_or("Must start with '/'.")),
)
.default("/");
const PROXY_HEADER: Field = field("proxyHeader", Known).default("NONE");
const HTTP: &[Field] = &[field("port", PORT), PROXY_HEADER, PATH];
const STREAM: &[Field] = &[field("port", PORT), PROXY_HEADER];

pub static HEALTH_CHECK: Kind = Kind {
    fields: &[
        NAME,
        DESCRIPTION,
        INTERVAL,
        TIMEOUT,
        HEALTHY,
        UNHEALTHY,
        field("type", Known).required(),
        field("httpHealthCheck", Object(HTTP)),
        field("httpsHealthCheck", Object(HTTP)),
        field("http2HealthCheck", Object(HTTP)),
        field("tcpHealthCheck", Object(STREAM)),
        field("sslHealthCheck", Object(STREAM)),
        field("grpcHealthCheck.port", PORT),
        field("grpcTlsHealthCheck.port", PORT),
    ],
    methods: METHODS,
    rules,
    ..kind("HealthCheck", "projects/*/global/healthChecks")
};

pub static REGION_HEALTH_CHECK: Kind =
    twin(&HEALTH_CHECK, "projects/*/regions/*/healthChecks", "compute.regionHealthChecks");

pub static HTTP_HEALTH_CHECK: Kind = Kind {
    fields: &legacy("80"),
    methods: METHODS,
    rules: |_, draft| check_timing(draft),
    ..kind("HttpHealthCheck", "projects/*/global/httpHealthChecks")
};

pub static HTTPS_HEALTH_CHECK: Kind = Kind {
    fields: &legacy("443"),
    methods: METHODS,
    rules: |_, draft| check_timing(draft),
    ..kind("HttpsHealthCheck", "projects/*/global/httpsHealthChecks")
};

const fn legacy(port: &'static str) -> [Field; 8] {
    let port = field("port", PORT).default(port);
    [NAME, DESCRIPTION, INTERVAL, TIMEOUT, HEALTHY, UNHEALTHY, PATH, port]
}

/// Each type, the field that configures it, and its default port.
const PROBES: [(&str, &str, Option<u16>); 7] = [
    ("HTTP", "httpHealthCheck", Some(80)),
    ("HTTPS", "httpsHealthCheck", Some(443)),
    ("HTTP2", "http2HealthCheck", Some(443)),
    ("TCP", "tcpHealthCheck", Some(80)),
    ("SSL", "sslHealthCheck", Some(443)),
    ("GRPC", "grpcHealthCheck", None),
    ("GRPC_WITH_TLS", "grpcTlsHealthCheck", None),
];

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    check_location(view, draft)?;
    check_timing(draft)?;
    let mut given = PROBES.iter().filter(|(_, field, _)| draft.has(field));
    let (field, default_port) = match (given.next(), given.next()) {
        (Some(&(name, field, port)), None) if draft.body["type"] == name => (field, port),
        _ => return draft.refuse("type", "Exactly one health check, of this type, is required."),
    };
    let probe = &mut draft.body[field];
    let (has_port, has_name) = (!probe["port"].is_null(), !probe["portName"].is_null());
    match text(&probe["portSpecification"]) {
        "USE_SERVING_PORT" if has_port || has_name => {
            let why = "Neither port nor portName can be specified with USE_SERVING_PORT.";
            return Err(Refusal::field(format!("{field}.port"), &probe["port"], why));
        }
        "" | "USE_FIXED_PORT" if !has_name => {
            if let Some(port) = default_port {
                or_default(&mut probe["port"], port);
            }
        }
        _ => {}
    }
    check_source_regions(draft)
}

fn check_timing(draft: &Draft) -> Result<()> {
    if int(&draft.body["timeoutSec"]) > int(&draft.body["checkIntervalSec"]) {
        return draft.refuse("timeoutSec", "TimeoutSec should be less than checkIntervalSec");
    }
    Ok(())
}

fn check_source_regions(draft: &Draft) -> Result<()> {
    let regions = items(&draft.body["sourceRegions"]);
    let why = if regions.is_empty() {
        return Ok(());
    } else if draft.has("region") {
        "Only a global health check can have source regions."
    } else if regions.len() != 3 || regions.iter().any(|name| Region::named(text(name)).is_none()) {
        "Exactly 3 regions of Google Cloud must be specified."
    } else if !["HTTP", "HTTPS", "TCP"].contains(&text(&draft.body["type"])) {
        "Only HTTP, HTTPS and TCP health checks can have source regions."
    } else if int(&draft.body["checkIntervalSec"]) < Some(30) {
        "With source regions, checkIntervalSec must be at least 30."
    } else {
        return Ok(());
    };
    draft.refuse("sourceRegions", why)
}
