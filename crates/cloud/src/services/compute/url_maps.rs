//! URL maps.

use serde_json::Value;

use super::backend_services::{BACKEND_BUCKET, BACKEND_SERVICE, REGION_BACKEND_SERVICE};
use super::balancing::{check_location, check_scope, repeated, twin};
use super::{API, DESCRIPTION, FINGERPRINT, LABEL, NAME, kind};
use crate::fields::{int, items, text};
use crate::kind::{Draft, Kind};
use crate::links;
use crate::listing::LIST;
use crate::refusal::{Refusal, Result};
use crate::resource::{CREATE, DELETE, GET, MERGE_PATCH, PUT};
use crate::schema::Type::{self, AnyLink, Checked, Int, List, Object};
use crate::schema::{Field, UNLIMITED, field};
use crate::store::{Index, View};

static BACKENDS: [&Kind; 3] = [&BACKEND_SERVICE, &REGION_BACKEND_SERVICE, &BACKEND_BUCKET];

const fn backend(name: &'static str) -> Field {
    field(name, AnyLink(&BACKENDS)).needs("use")
}

static ACTION: Type = Object(&[
    backend("weightedBackendServices.backendService"),
    field("weightedBackendServices.weight", Int(0, 1000)),
    backend("requestMirrorPolicy.backendService"),
]);

const PATH: Type = Checked(|path| {
    let is_valid =
        path.starts_with('/') && !path.strip_suffix("/*").unwrap_or(path).contains(['*', '?', '#']);
    is_valid.then_some(()).ok_or("Invalid path pattern: it starts with / and may end with /*.")
});

const HOST: Type = Checked(|host| {
    let rest = host.strip_prefix("*.").or(host.strip_prefix("*-")).unwrap_or(host);
    let is_valid = host == "*" || host.starts_with("*:") || !rest.contains(['*', '/', ' ']);
    is_valid.then_some(()).ok_or("Invalid host pattern.")
});

pub static URL_MAP: Kind = Kind {
    fields: &[
        NAME,
        DESCRIPTION,
        backend("defaultService"),
        field("defaultRouteAction", ACTION),
        backend("defaultCustomErrorResponsePolicy.errorService"),
        field("hostRules.hosts", List(&HOST, UNLIMITED)).required(),
        field("pathMatchers.name", LABEL).required(),
        backend("pathMatchers.defaultService"),
        field("pathMatchers.defaultRouteAction", ACTION),
        backend("pathMatchers.defaultCustomErrorResponsePolicy.errorService"),
        field("pathMatchers.pathRules.paths", List(&PATH, UNLIMITED)).required(),
        backend("pathMatchers.pathRules.service"),
        field("pathMatchers.pathRules.routeAction", ACTION),
        backend("pathMatchers.pathRules.customErrorResponsePolicy.errorService"),
        backend("pathMatchers.routeRules.service"),
        field("pathMatchers.routeRules.routeAction", ACTION),
        backend("pathMatchers.routeRules.customErrorResponsePolicy.errorService"),
        backend("tests.service"),
    ],
    methods: &[CREATE, GET, LIST, PUT, MERGE_PATCH, DELETE],
    lock: FINGERPRINT,
    rules,
    ..kind("UrlMap", "projects/*/global/urlMaps")
};

pub static REGION_URL_MAP: Kind =
    twin(&URL_MAP, "projects/*/regions/*/urlMaps", "compute.regionUrlMaps");

/// The fields that say where a request goes: a service, an action, or a redirect.
const DEFAULT_DESTINATION: [&str; 3] =
    ["defaultService", "defaultRouteAction", "defaultUrlRedirect"];
const RULE_DESTINATION: [&str; 3] = ["service", "routeAction", "urlRedirect"];

/// The full names of the services and buckets that a URL map names.
pub fn backends(map: &Value) -> Vec<String> {
    let mut index = Index::default();
    links::index(URL_MAP.all_fields(), map, &mut index);
    index.holds
}

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    check_location(view, draft)?;
    let map = &draft.body;
    for name in backends(map) {
        check_scope(draft, "defaultService", &API.link(&name).into())?;
    }
    check_destination("", map, DEFAULT_DESTINATION)?;
    let (host_rules, matchers) = (items(&map["hostRules"]), items(&map["pathMatchers"]));
    let names = || matchers.iter().map(|matcher| text(&matcher["name"]));
    check_unique("pathMatchers", "path matcher name", names())?;
    let hosts = host_rules.iter().flat_map(|rule| items(&rule["hosts"]));
    check_unique("hostRules", "host", hosts.map(text))?;
    let names: std::collections::BTreeSet<_> = names().collect();
    for (i, rule) in host_rules.iter().enumerate() {
        if !names.contains(text(&rule["pathMatcher"])) {
            let path = format!("hostRules[{i}].pathMatcher");
            return Err(Refusal::field(path, &rule["pathMatcher"], "Path matcher not found."));
        }
    }
    for (i, matcher) in matchers.iter().enumerate() {
        check_matcher(&format!("pathMatchers[{i}]."), matcher)?;
    }
    items(&map["tests"]).iter().try_for_each(|test| run_test(map, test))
}

fn check_matcher(path: &str, matcher: &Value) -> Result<()> {
    check_destination(path, matcher, DEFAULT_DESTINATION)?;
    let (path_rules, route_rules) = (items(&matcher["pathRules"]), items(&matcher["routeRules"]));
    if !path_rules.is_empty() && !route_rules.is_empty() {
        let why = "Only one of pathRules and routeRules can be set.";
        return Err(Refusal::field(format!("{path}name"), &matcher["name"], why));
    }
    for (list, rules) in [("pathRules", path_rules), ("routeRules", route_rules)] {
        for (i, rule) in rules.iter().enumerate() {
            check_destination(&format!("{path}{list}[{i}]."), rule, RULE_DESTINATION)?;
        }
    }
    let paths = path_rules.iter().flat_map(|rule| items(&rule["paths"]));
    check_unique(&format!("{path}pathRules"), "path pattern", paths.map(text))?;
    let priorities = route_rules.iter().filter_map(|rule| int(&rule["priority"]));
    check_unique(&format!("{path}routeRules"), "priority", priorities)
}

fn check_unique<T: Ord + Copy + Into<Value>>(
    path: &str,
    noun: &str,
    values: impl Iterator<Item = T>,
) -> Result<()> {
    let refuse = |value: T| Err(Refusal::field(path, &value.into(), format!("Duplicate {noun}.")));
    repeated(values).map_or(Ok(()), refuse)
}

fn check_destination(path: &str, holder: &Value, fields: [&str; 3]) -> Result<()> {
    let [service, action, redirect] = fields;
    let ways = [&holder[service], &holder[action]["weightedBackendServices"], &holder[redirect]];
    if ways.iter().filter(|way| !way.is_null()).count() == 1 {
        return Ok(());
    }
    let why = format!(
        "Exactly one of {service}, {action}.weightedBackendServices and {redirect} must be set."
    );
    Err(Refusal::field(format!("{path}{service}"), &text(&holder[service]).into(), why))
}

/// Google refuses a map that fails one of its own tests.
fn run_test(map: &Value, test: &Value) -> Result<()> {
    let (host, path) = (text(&test["host"]), text(&test["path"]));
    match (test["service"].as_str(), route(map, host, path)) {
        (Some(expected), Some(actual)) if expected != actual => {
            let why = format!(
                "Test failure: Expect URL '{host}{path}' to map to service '{expected}', but \
                 actually mapped to '{actual}'."
            );
            Err(Refusal::field("tests", &"".into(), why))
        }
        _ => Ok(()),
    }
}

/// The service for a request, unless route rules, weights or a redirect decide.
fn route<'a>(map: &'a Value, host: &str, path: &str) -> Option<&'a str> {
    if host.contains(|c: char| c == ':' || c.is_uppercase()) {
        return None;
    }
    let host_rule = best_match(&map["hostRules"], "hosts", |pattern| {
        pattern.strip_prefix('*').map_or(pattern == host, |suffix| host.ends_with(suffix))
    });
    let Some(host_rule) = host_rule else { return map["defaultService"].as_str() };
    let mut matchers = items(&map["pathMatchers"]).iter();
    let matcher = matchers.find(|matcher| matcher["name"] == host_rule["pathMatcher"])?;
    let path = path.split(['?', '#']).next().filter(|_| matcher["routeRules"].is_null())?;
    let rule = best_match(&matcher["pathRules"], "paths", |pattern| {
        pattern.strip_suffix('*').map_or(pattern == path, |prefix| path.starts_with(prefix))
    });
    rule.map_or(&matcher["defaultService"], |rule| &rule["service"]).as_str()
}

/// The rule with an exact pattern that fits, or else with the longest wildcard that does.
fn best_match<'a>(rules: &'a Value, field: &str, fits: impl Fn(&str) -> bool) -> Option<&'a Value> {
    (items(rules).iter())
        .flat_map(|rule| items(&rule[field]).iter().map(move |pattern| (text(pattern), rule)))
        .filter(|(pattern, _)| fits(pattern))
        .max_by_key(|(pattern, _)| (!pattern.contains('*'), pattern.len()))
        .map(|(_, rule)| rule)
}
