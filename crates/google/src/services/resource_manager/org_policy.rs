//! Organisation policies and custom constraints.

use serde_json::Value as Json;
use terrane_value::Value;

use super::id_in_name;
use crate::attributes::Attributes;
use crate::error::Result;
use crate::names::{Pattern, bare_name, last_segment};
use crate::operation::{Api, immediate};
use crate::runtime::{Context, Declaration, Field, Rest, Step, check, field, same_link};

static ORG_POLICY: Api = Api { base: "https://orgpolicy.googleapis.com/v2/", wait: immediate };

const SPECS: [&str; 2] = ["spec", "dry_run_spec"];

/// The state holds the last part of `name` alone.
pub fn policy() -> Declaration {
    let rest = Rest::at(&ORG_POLICY, Pattern("{+parent}/policies/{name}"))
        .create_with(|rest, context, policy| {
            let mut body = Rest::body(context, policy)?;
            // Google refuses the short name, which is all that a loaded state has.
            body["name"] = policy.text(if context.loading { "id" } else { "name" }).into();
            context.client.post(&rest.collection_url(policy)?, &body)?;
            Ok(with_short_name(policy))
        })
        .fetch_with(|rest, context, policy| {
            context.client.get(&rest.url(&with_short_name(policy))?)
        })
        .update(Step::custom(update));
    Declaration::resource_with_late_defaults(rest)
        .fields([
            id_in_name("name").replaces().compare_as(bare_name),
            field("parent").local().replaces().same_if(same_link),
        ])
        .fields(SPECS.map(|spec| field(spec).fields([rules()])))
}

fn with_short_name(policy: &Value) -> Value {
    policy.with_entry("name", last_segment(policy.text("name")).into())
}

fn rules() -> Field {
    let parameters = field("parameters")
        .check(|value| {
            check::text(value, "JSON", |text| text.is_empty() || text.parse::<Json>().is_ok())
        })
        .compare_as(|text| text.parse::<Json>().map_or(text.to_owned(), |json| json.to_string()))
        .encode(|text, _| text.as_str().and_then(|text| text.parse().ok()).unwrap_or_default())
        .decode(|json, _| if json.is_null() { Json::Null } else { json.to_string().into() });
    // Google rewrites the older words for tags.
    let expression = field("condition.expression")
        .compare_as(|text| text.replace("Labels", "TagId").replace("label", "tag"));
    field("rules").unordered().fields([parameters, expression]).each(
        &["allow_all", "deny_all", "enforce"],
        |flag| {
            flag.encode(|text, _| match text.as_str() {
                Some("TRUE" | "True" | "true" | "T" | "t" | "1") => true.into(),
                Some("FALSE" | "False" | "false" | "F" | "f" | "0") => false.into(),
                _ => Json::Null,
            })
            .decode(|flag, _| flag.as_bool().map(|on| if on { "TRUE" } else { "FALSE" }).into())
        },
    )
}

fn update(rest: &Rest, context: &Context, prior: &Value, planned: &Value) -> Result<()> {
    let specs = SPECS.iter().filter_map(|spec| context.root.child(spec));
    let changed = specs.filter(|spec| spec.changes(prior, planned));
    let mask: Vec<_> = changed.map(|spec| format!("policy.{}", spec.wire)).collect();
    let url = format!("{}?updateMask={}", rest.url(planned)?, mask.join(","));
    context.client.patch(&url, &Rest::body(context, planned)?).map(drop)
}

pub fn custom_constraint() -> Declaration {
    const NAME: Pattern = Pattern("{+parent}/customConstraints/{name}");
    let rest = Rest::at(&ORG_POLICY, NAME)
        .before_send(|_, constraint, mut body| {
            body["name"] = NAME.name(constraint)?.into();
            Ok(body)
        })
        .update(Step::custom(|rest, context, _, planned| {
            let body = rest.prepared(context, planned, Rest::body(context, planned)?)?;
            context.client.patch(&rest.url(planned)?, &body).map(drop)
        }));
    Declaration::resource_with_late_defaults(rest).fields([
        id_in_name("name").replaces(),
        field("parent").local().replaces(),
        field("resource_types").replaces(),
        field("action_type").one_of(&["ALLOW", "DENY"]),
    ])
}
