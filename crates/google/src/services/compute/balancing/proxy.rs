//! The target proxies: HTTP, HTTPS and TCP in both scopes, and SSL.

use serde_json::{Value as Json, json};
use terrane_value::Value;

use super::super::COMPUTE;
use super::Scope::{self, Global, Regional};
use super::{PROXY_HEADERS, patch_with_fingerprint, scoped, sent};
use crate::error::{Result, elements};
use crate::names::{Pattern, bare_name};
use crate::runtime::{Context, Declaration, Field, Rest, Step, field, link, same_link};

const CERTIFICATES: &str = "ssl_certificates";
const MANAGED_CERTIFICATES: &str = "certificate_manager_certificates";
const CERTIFICATE_MANAGER: &str = "//certificatemanager.googleapis.com/";

fn proxy(rest: Rest, updated: &'static [&'static str]) -> Declaration {
    Declaration::resource(rest).fields([field("proxy_id").wire("id")]).replaces_except(updated)
}

fn with_url_map(name: Pattern) -> Rest {
    let set_url_map = |rest: &Rest, context: &Context, _: &Value, proxy: &Value| {
        let body = json!({"urlMap": sent(context, proxy, "url_map")?});
        post_unscoped(rest, context, proxy, "/setUrlMap", &body)
    };
    Rest::at(&COMPUTE, name).update(Step::custom(set_url_map).of(&["url_map"]))
}

/// The oldest methods of the global proxies have no `global` in their URLs.
fn post_unscoped(
    rest: &Rest,
    context: &Context,
    proxy: &Value,
    method: &str,
    body: &Json,
) -> Result<()> {
    let url = rest.url(proxy)?.replace("/global/targetHttp", "/targetHttp") + method;
    rest.api.finish(&context.client, context.client.post(&url, body)?)
}

pub fn http_proxy(scope: Scope) -> Declaration {
    proxy(with_url_map(scoped!(scope, "targetHttpProxies")), &["url_map"])
        .fields([link("url_map", scoped!(scope, "urlMaps"))])
}

pub fn https_proxy(scope: Scope) -> Declaration {
    let rest = with_url_map(scoped!(scope, "targetHttpsProxies"))
        .before_send(|context, proxy, mut body| {
            body["sslCertificates"] = certificates(context, proxy)?;
            Ok(body)
        })
        .update(Step::custom(set_certificates).of(&[
            CERTIFICATES,
            MANAGED_CERTIFICATES,
            "certificate_map",
        ]));
    let rest = match scope {
        Global => rest
            .update(Step::post("/setQuicOverride").of(&["quic_override"]))
            .update(Step::post("/setSslPolicy").of(&["ssl_policy"])),
        Regional => rest.update(
            Step::custom(|rest, context, _, proxy| {
                patch_with_fingerprint(rest, context, proxy, &["ssl_policy"])
            })
            .of(&["ssl_policy"]),
        ),
    };
    let rest = rest.update(
        Step::custom(|rest, context, _, proxy| {
            patch_with_fingerprint(rest, context, proxy, &["server_tls_policy"])
        })
        .of(&["server_tls_policy"]),
    );
    let updated = &[
        CERTIFICATES,
        MANAGED_CERTIFICATES,
        "certificate_map",
        "quic_override",
        "server_tls_policy",
        "ssl_policy",
        "url_map",
    ];
    proxy(rest, updated)
        .fields([
            link("url_map", scoped!(scope, "urlMaps")),
            link("ssl_policy", scoped!(scope, "sslPolicies")),
            own_certificates(scope).decode(|all, _| only_managed(all, false)),
            field(MANAGED_CERTIFICATES)
                .wire("sslCertificates")
                .decode(|all, _| only_managed(all, true))
                .compare_as(bare_name)
                .conflicts(&[CERTIFICATES]),
            field("server_tls_policy").same_if(same_link),
        ])
        .fields(
            scope.only(
                Global,
                [
                    field("quic_override")
                        .default_to("NONE")
                        .one_of(&["NONE", "ENABLE", "DISABLE"])
                        .decode(|given, _| given.as_str().unwrap_or("NONE").into()),
                    field("tls_early_data").one_of(&[
                        "STRICT",
                        "PERMISSIVE",
                        "UNRESTRICTED",
                        "DISABLED",
                    ]),
                ],
            ),
        )
}

pub fn tcp_proxy(scope: Scope) -> Declaration {
    let updated: &[&str] = scope.pick(&["backend_service", "proxy_header"], &[]);
    proxy(with_service(scoped!(scope, "targetTcpProxies")), updated)
        .fields(service_fields(scope))
        .at_least_one_of(&["backend_service"])
}

pub fn ssl_proxy() -> Declaration {
    let rest = with_service(scoped!(Global, "targetSslProxies"))
        .update(Step::custom(set_certificates).of(&[CERTIFICATES, "certificate_map"]))
        .update(Step::post("/setSslPolicy").of(&["ssl_policy"]));
    proxy(rest, &["backend_service", "proxy_header", CERTIFICATES, "certificate_map", "ssl_policy"])
        .fields(service_fields(Global))
        .fields([own_certificates(Global), link("ssl_policy", scoped!(Global, "sslPolicies"))])
}

fn with_service(name: Pattern) -> Rest {
    Rest::at(&COMPUTE, name)
        .update(Step::post("/setProxyHeader").of(&["proxy_header"]))
        .update(Step::post("/setBackendService").of(&["backend_service"]))
}

fn service_fields(scope: Scope) -> [Field; 2] {
    [
        link("backend_service", scoped!(scope, "backendServices")).wire("service"),
        field("proxy_header").default_to("NONE").one_of(PROXY_HEADERS),
    ]
}

fn own_certificates(scope: Scope) -> Field {
    link(CERTIFICATES, scoped!(scope, "sslCertificates")).compare_as(bare_name)
}

/// Google has one list for Compute's certificates and for those of Certificate Manager.
fn only_managed(all: &Json, managed: bool) -> Json {
    let is_managed =
        |link: &Json| link.as_str().is_some_and(|link| link.contains(CERTIFICATE_MANAGER));
    elements(all).iter().filter(|link| is_managed(link) == managed).cloned().collect()
}

fn certificates(context: &Context, proxy: &Value) -> Result<Json> {
    let (own, managed) =
        (sent(context, proxy, CERTIFICATES)?, sent(context, proxy, MANAGED_CERTIFICATES)?);
    let managed = elements(&managed).iter().map(|name| match name.as_str() {
        Some(name) if name.starts_with("projects/") => {
            format!("{CERTIFICATE_MANAGER}{name}").into()
        }
        _ => name.clone(),
    });
    Ok(elements(&own).iter().cloned().chain(managed).collect())
}

/// A proxy must have certificates or a map at all times, so a map comes first and goes last.
fn set_certificates(rest: &Rest, context: &Context, prior: &Value, planned: &Value) -> Result<()> {
    let changes =
        |name| context.root.child(name).is_some_and(|field| field.changes(prior, planned));
    let map = sent(context, planned, "certificate_map")?;
    let set_map =
        || rest.post(context, planned, "/setCertificateMap", &json!({"certificateMap": map}));
    if changes("certificate_map") && !map.is_null() {
        set_map()?;
    }
    if changes(CERTIFICATES) || changes(MANAGED_CERTIFICATES) {
        let body = json!({"sslCertificates": certificates(context, planned)?});
        post_unscoped(rest, context, planned, "/setSslCertificates", &body)?;
    }
    if changes("certificate_map") && map.is_null() {
        set_map()?;
    }
    Ok(())
}
