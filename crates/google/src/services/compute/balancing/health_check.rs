//! `google_compute_health_check`, its regional form, and the two legacy types.

use serde_json::Value as Json;
use terrane_provider::Problem;
use terrane_value::{Path, Value};

use super::super::COMPUTE;
use super::{PROXY_HEADERS, Scope, scoped, with_nested};
use crate::attributes::Attributes;
use crate::error::{Error, Result};
use crate::names::Pattern;
use crate::runtime::{Context, Declaration, Draft, Field, Rest, Step, field};

const BLOCKS: [&str; 7] = [
    "http_health_check",
    "https_health_check",
    "http2_health_check",
    "tcp_health_check",
    "ssl_health_check",
    "grpc_health_check",
    "grpc_tls_health_check",
];
/// The type and the default port of each of those blocks.
const PROBES: [(&str, Option<i64>); 7] = [
    ("HTTP", Some(80)),
    ("HTTPS", Some(443)),
    ("HTTP2", Some(443)),
    ("TCP", Some(80)),
    ("SSL", Some(443)),
    ("GRPC", None),
    ("GRPC_WITH_TLS", None),
];

pub fn health_check(scope: Scope) -> Declaration {
    let proxy_header = || field("proxy_header").default_to("NONE").one_of(PROXY_HEADERS);
    let http = |block: Field| block.fields([proxy_header(), field("request_path").default_to("/")]);
    let stream = |block: Field| block.fields([proxy_header()]);
    let specification = |block: Field| {
        let choices = &["USE_FIXED_PORT", "USE_NAMED_PORT", "USE_SERVING_PORT"];
        block.fields([field("port_specification").one_of(choices)]).needs_content()
    };
    timed(Rest::at(&COMPUTE, scoped!(scope, "healthChecks")).before_send(add_type_and_port))
        .fields([field("log_config")
            .server_default()
            .decode(|config, _| serde_json::json!({"enable": config["enable"]}))
            .fields([field("enable").default_to(false)])])
        .fields([
            scope.pick(field("source_regions").at_most(3), field("health_check_id").wire("id"))
        ])
        .each(&BLOCKS[..3], http)
        .each(&BLOCKS[3..5], stream)
        .each(&BLOCKS, specification)
        .exactly_one_of(&BLOCKS)
        .adjust(check_port_specification)
        .adjust(keep_default_port)
}

pub fn http_health_check() -> Declaration {
    legacy(Pattern("projects/{project}/global/httpHealthChecks/{name}"), 80)
}

pub fn https_health_check() -> Declaration {
    legacy(Pattern("projects/{project}/global/httpsHealthChecks/{name}"), 443)
}

fn legacy(name: Pattern, port: i64) -> Declaration {
    timed(Rest::at(&COMPUTE, name))
        .fields([field("port").default_to(port), field("request_path").default_to("/")])
}

fn timed(rest: Rest) -> Declaration {
    Declaration::resource(rest.update(Step::put()))
        .fields([field("name").replaces()])
        .each(&["check_interval_sec", "timeout_sec"], |field| field.default_to(5))
        .each(&["healthy_threshold", "unhealthy_threshold"], |field| field.default_to(2))
}

/// The block that is written: its name, its content, its type and its default port.
fn probe(check: &Value) -> Option<(&'static str, &Value, &'static str, Option<i64>)> {
    (BLOCKS.into_iter().zip(PROBES))
        .find_map(|(name, (kind, port))| Some((name, check.items(name).first()?, kind, port)))
}

fn add_type_and_port(context: &Context, check: &Value, mut body: Json) -> Result<Json> {
    let Some((name, block, kind, default_port)) = probe(check) else { return Ok(body) };
    body["type"] = kind.into();
    let is_fixed = match block.text("port_specification") {
        "" => block.text("port_name").is_empty(),
        given => given == "USE_FIXED_PORT",
    };
    if let Some(field) =
        context.root.child(name).filter(|_| is_fixed && block.attr("port").is_blank())
    {
        let missing = || Error::new(format!("{name} needs a port, or another port_specification."));
        body[&field.wire]["port"] = default_port.ok_or_else(missing)?.into();
    }
    Ok(body)
}

/// The official provider checks the HTTP block alone, and leaves the others to Google.
fn check_port_specification(draft: &mut Draft) -> Result<(), Problem> {
    let Some(block) = draft.config.items(BLOCKS[0]).first() else { return Ok(()) };
    let has = |name| block.attr(name).is_known() && !block.attr(name).is_blank();
    let specification = block.text("port_specification");
    let fault = match specification {
        "USE_NAMED_PORT" | "USE_SERVING_PORT" if has("port") => "port cannot be specified",
        "USE_NAMED_PORT" if block.attr("port_name").is_blank() => "port_name must be specified",
        "USE_SERVING_PORT" if has("port_name") => "port_name cannot be specified",
        _ => return Ok(()),
    };
    let detail = format!("With port_specification {specification}, {fault}.");
    Err(Problem::error("Invalid combination of arguments", detail).at(Path::root().attr(BLOCKS[0])))
}

fn keep_default_port(draft: &mut Draft) -> Result<(), Problem> {
    if let Some((name, block, _, Some(port))) = probe(&draft.planned)
        && let [prior] = draft.prior.items(name)
        && *prior.attr("port") == Value::from(port)
        && block.attr("port").is_blank()
        && ["", "USE_FIXED_PORT"].contains(&block.text("port_specification"))
    {
        draft.planned = with_nested(&draft.planned, name, "port", prior.attr("port"));
    }
    Ok(())
}
