//! `google_compute_security_policy`.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value as Json;
use terrane_provider::Problem;
use terrane_value::{Path, Value};

use super::super::{COMPUTE, name};
use super::Scope::Global;
use super::{scoped, sent, with_labels};
use crate::attributes::Attributes;
use crate::error::{Result, elements};
use crate::runtime::{Context, Declaration, Draft, Field, Rest, Step, check, field};

const KEYS: &[&str] = &[
    "ALL",
    "IP",
    "HTTP_HEADER",
    "XFF_IP",
    "HTTP_COOKIE",
    "HTTP_PATH",
    "SNI",
    "REGION_CODE",
    "TLS_JA3_FINGERPRINT",
    "TLS_JA4_FINGERPRINT",
    "USER_IP",
];
const REDIRECTS: &[&str] = &["EXTERNAL_302", "GOOGLE_RECAPTCHA"];
const DEFENSE: &str = "layer_7_ddos_defense_config";

pub fn security_policy() -> Declaration {
    let rest = with_labels(Rest::at(&COMPUTE, scoped!(Global, "securityPolicies")))
        // The official provider always sends this block, and so its states always have one.
        .before_send(|_, _, mut body| {
            if let Some(Json::Object(options)) = body.get_mut("advancedOptionsConfig") {
                options.entry("jsonCustomConfig").or_insert(serde_json::json!({}));
            }
            Ok(body)
        })
        .update(Step::patch_changed())
        .update(Step::custom(update_rules).of(&["rule"]));
    Declaration::resource(rest)
        .fields([
            name(),
            field("type").replaces().one_of(&[
                "CLOUD_ARMOR",
                "CLOUD_ARMOR_EDGE",
                "CLOUD_ARMOR_INTERNAL_SERVICE",
            ]),
            rule(),
            field("advanced_options_config").server_default().fields([
                field("json_parsing").one_of(&["DISABLED", "STANDARD", "STANDARD_WITH_GRAPHQL"]),
                field("json_custom_config").server_default().send_empty(),
                field("log_level").one_of(&["NORMAL", "VERBOSE"]),
                field("request_body_inspection_size")
                    .one_of(&["8KB", "16KB", "32KB", "48KB", "64KB"]),
            ]),
            field("adaptive_protection_config").same_if(stays_off).fields([field(DEFENSE).fields(
                [
                    field("enable").send_empty(),
                    field("rule_visibility").one_of(&["STANDARD", "PREMIUM"]),
                    field("threshold_configs").each(
                        &[
                            "auto_deploy_confidence_threshold",
                            "auto_deploy_impacted_baseline_threshold",
                        ],
                        |share| share.check(check::between(0.0..=1.0)),
                    ),
                    field("threshold_configs.auto_deploy_expiration_sec")
                        .check(check::whole(1..=7_776_000)),
                    field("threshold_configs.traffic_granularity_configs.type")
                        .one_of(&["HTTP_HEADER_HOST", "HTTP_PATH"]),
                ],
            )]),
        ])
        .adjust(priorities_differ)
}

fn rule() -> Field {
    let excluded = |name, wire| {
        field(name).wire(wire).fields([
            field("operator").wire("op").one_of(&[
                "EQUALS",
                "STARTS_WITH",
                "ENDS_WITH",
                "CONTAINS",
                "EQUALS_ANY",
            ]),
            field("value").wire("val"),
        ])
    };
    field("rule").wire("rules").server_default().fields([
        field("priority").send_empty(),
        field("description").default_to(""),
        field("match.versioned_expr").default_to("").one_of(&["SRC_IPS_V1"]),
        field("match.config.src_ip_ranges").at_most(10),
        field("preconfigured_waf_config.exclusion").wire("exclusions").fields([
            excluded("request_header", "requestHeadersToExclude"),
            excluded("request_cookie", "requestCookiesToExclude"),
            excluded("request_uri", "requestUrisToExclude"),
            excluded("request_query_param", "requestQueryParamsToExclude"),
        ]),
        field("rate_limit_options").fields([
            field("conform_action").one_of(&["allow"]),
            field("exceed_action").one_of(&[
                "redirect",
                "deny(403)",
                "deny(404)",
                "deny(429)",
                "deny(502)",
            ]),
            field("enforce_on_key").one_of(KEYS),
            field("enforce_on_key_configs.enforce_on_key_type").one_of(KEYS),
            field("exceed_redirect_options.type").one_of(REDIRECTS),
        ]),
        field("redirect_options.type").one_of(REDIRECTS),
    ])
}

/// Google shows a defense that is off even when none was configured.
fn stays_off(prior: &Value, new: &Value) -> bool {
    let defenses = |config| Value::children(config).flat_map(|config| config.items(DEFENSE));
    defenses(new).next().is_none() && defenses(prior).all(|defense| !defense.flag("enable"))
}

fn priorities_differ(draft: &mut Draft) -> Result<(), Problem> {
    let mut seen = HashSet::new();
    let priorities = draft.config.items("rule").iter().map(|rule| rule.attr("priority"));
    match priorities
        .filter_map(|priority| priority.as_number()?.to_i64())
        .find(|n| !seen.insert(*n))
    {
        Some(priority) => {
            let detail = format!("Two rules have the same priority, {priority}.");
            Err(Problem::error("Invalid rule", detail).at(Path::root().attr("rule")))
        }
        None => Ok(()),
    }
}

fn update_rules(rest: &Rest, context: &Context, prior: &Value, planned: &Value) -> Result<()> {
    fn by_priority(rules: &Json) -> BTreeMap<i64, &Json> {
        elements(rules)
            .iter()
            .map(|rule| (rule["priority"].as_i64().unwrap_or_default(), rule))
            .collect()
    }
    let (old, new) = (sent(context, prior, "rule")?, sent(context, planned, "rule")?);
    let (old, new) = (by_priority(&old), by_priority(&new));
    for (priority, rule) in &new {
        let method = match old.get(priority) {
            None => "/addRule".to_owned(),
            Some(was) if was == rule => continue,
            // Google merges, and takes as they are only the fields that the mask names.
            Some(was) => {
                let names = was.as_object().into_iter().flatten().map(|(name, _)| name.as_str());
                let mask: Vec<_> = names.filter(|name| was[name] != rule[name]).collect();
                format!("/patchRule?priority={priority}&updateMask={}", mask.join(","))
            }
        };
        rest.post(context, planned, &method, rule)?;
    }
    for priority in old.keys().filter(|priority| !new.contains_key(priority)) {
        rest.post(
            context,
            planned,
            &format!("/removeRule?priority={priority}"),
            &serde_json::json!({}),
        )?;
    }
    Ok(())
}
