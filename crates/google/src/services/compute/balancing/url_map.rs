//! `google_compute_url_map` and its regional form.

use serde_json::Value as Json;
use terrane_provider::Problem;
use terrane_value::Value;

use super::super::COMPUTE;
use super::Scope::{self, Global, Regional};
use super::{CACHE_MODES, scoped};
use crate::attributes::Attributes;
use crate::error::Result;
use crate::runtime::{Context, Declaration, Draft, Field, Rest, Step, check, field, same_link};

/// The blocks of a map's own default action that cannot be empty.
const NEED_CONTENT: &[&str] = &[
    "cors_policy",
    "fault_injection_policy",
    "fault_injection_policy.abort",
    "fault_injection_policy.delay",
    "fault_injection_policy.delay.fixed_delay",
    "retry_policy",
    "retry_policy.per_try_timeout",
    "timeout",
    "url_rewrite",
];

pub fn url_map(scope: Scope) -> Declaration {
    let rest = Rest::at(&COMPUTE, scoped!(scope, "urlMaps"))
        .before_send(qualify_services)
        .update(Step::put());
    let errors = |name| scope.only(Global, [error_policy(name)]);
    let destination = |name: &str| {
        field(name)
            .fields([service("service"), action("route_action", scope)])
            .fields(errors("custom_error_response_policy"))
    };
    let default_action = || {
        action("default_route_action", scope).fields([
            field("cors_policy.disabled").default_to(false),
            field("retry_policy.num_retries")
                .default_to(1)
                .check(check::whole(1..=i32::MAX.into())),
            field("fault_injection_policy.abort.http_status").check(check::whole(200..=599)),
            field("fault_injection_policy")
                .each(&["abort.percentage", "delay.percentage"], |share| {
                    share.check(check::between(0.0..=100.0))
                }),
            field("weighted_backend_services.weight").check(check::whole(0..=1000)),
            header_action("weighted_backend_services.header_action"),
        ])
    };
    let has_streams = |action: Field| action.each(&["max_stream_duration"], Field::server_default);
    let has_timeouts =
        |action: Field| has_streams(action).each(&["timeout"], Field::server_default);
    Declaration::resource(rest)
        .fields([
            field("name").replaces(),
            field("map_id").wire("id"),
            service("default_service"),
            scope
                .pick(has_timeouts(default_action()), default_action())
                .each(NEED_CONTENT, Field::needs_content)
                .conflicts(&["default_url_redirect"]),
            redirect("default_url_redirect"),
            field("host_rule").wire("hostRules"),
            field("test").wire("tests").fields([service("service")]),
            field("path_matcher")
                .wire("pathMatchers")
                .fields([
                    service("default_service"),
                    has_timeouts(default_action()),
                    redirect("default_url_redirect"),
                    destination("path_rule").wire("pathRules").fields([redirect("url_redirect")]),
                    destination("route_rules").fields([
                        redirect("url_redirect").fields([field("strip_query").default_to(false)]),
                        field("route_action.cors_policy.disabled").default_to(false),
                        field("match_rules.ignore_case").default_to(false),
                        field("match_rules.header_matches.invert_match").default_to(false),
                        field("match_rules.metadata_filters.filter_match_criteria")
                            .one_of(&["MATCH_ALL", "MATCH_ANY"]),
                    ]),
                ])
                .fields(errors("default_custom_error_response_policy"))
                .each(
                    scope.pick(&["path_rule.route_action", "route_rules.route_action"], &[][..]),
                    has_streams,
                ),
        ])
        .fields(errors("default_custom_error_response_policy"))
        .fields(
            scope
                .only(Regional, ["header_action", "path_matcher.header_action"].map(header_action)),
        )
        .adjust(has_one_default)
}

fn has_one_default(draft: &mut Draft) -> Result<(), Problem> {
    let weights = draft
        .config
        .items("default_route_action")
        .first()
        .map(|action| action.attr("weighted_backend_services"));
    let ways = ["default_service", "default_url_redirect"].map(|name| draft.config.attr(name));
    let given: Vec<_> = ways.into_iter().chain(weights).filter(|way| !way.is_blank()).collect();
    let is_known = draft.config.attr("default_route_action").is_known()
        && given.iter().all(|way| way.is_known());
    if is_known && given.len() != 1 {
        let detail = "Exactly one of default_service, default_url_redirect and \
                      default_route_action.weighted_backend_services must be set.";
        return Err(Problem::error("Invalid combination of arguments", detail));
    }
    Ok(())
}

fn service(name: &str) -> Field {
    field(name).same_if(same_link)
}

fn action(name: &str, scope: Scope) -> Field {
    let caching = field("cache_policy")
        .fields([field("cache_mode").one_of(CACHE_MODES)])
        .fields([field("cache_key_policy.excluded_query_parameters")
            .conflicts(&["included_query_parameters"])])
        .each(
            &[
                "negative_caching",
                "request_coalescing",
                "cache_key_policy.include_host",
                "cache_key_policy.include_protocol",
                "cache_key_policy.include_query_string",
            ],
            Field::send_empty,
        );
    field(name)
        .fields([
            field("cors_policy.allow_credentials").default_to(false),
            service("request_mirror_policy.backend_service"),
            service("weighted_backend_services.backend_service"),
        ])
        .fields(scope.only(Global, [caching]))
}

fn redirect(name: &str) -> Field {
    field(name).fields([
        field("https_redirect").default_to(false),
        field("redirect_response_code").one_of(&[
            "FOUND",
            "MOVED_PERMANENTLY_DEFAULT",
            "PERMANENT_REDIRECT",
            "SEE_OTHER",
            "TEMPORARY_REDIRECT",
        ]),
    ])
}

fn header_action(name: &str) -> Field {
    let replaces = ["request_headers_to_add.replace", "response_headers_to_add.replace"];
    field(name).each(&replaces, |field| field.default_to(false))
}

fn error_policy(name: &str) -> Field {
    field(name)
        .fields([service("error_service"), field("error_response_rule").wire("errorResponseRules")])
}

/// A bare name is that of a backend service in the map's own scope.
fn qualify_services(_: &Context, map: &Value, mut body: Json) -> Result<Json> {
    fn visit(json: &mut Json, collection: &str) {
        match json {
            Json::Array(items) => items.iter_mut().for_each(|item| visit(item, collection)),
            Json::Object(members) => {
                for (name, member) in members {
                    let is_link =
                        ["service", "defaultService", "backendService"].contains(&&**name);
                    match member {
                        Json::String(link) if is_link && !link.contains('/') => {
                            link.insert_str(0, collection);
                        }
                        _ => visit(member, collection),
                    }
                }
            }
            _ => {}
        }
    }
    let scope = match map.text("region") {
        "" => "global".to_owned(),
        region => format!("regions/{region}"),
    };
    visit(&mut body, &format!("projects/{}/{scope}/backendServices/", map.text("project")));
    Ok(body)
}
