//! Pub/Sub: topics, subscriptions, schemas and their IAM policies.

use serde_json::json;
use terrane_value::Value;

use crate::accounts::AccountForm::Email;
use crate::attributes::Attributes;
use crate::error::Result;
use crate::iam::Parent;
use crate::names::Pattern;
use crate::operation::{Api, immediate};
use crate::runtime::{Context, Declaration, Field, Rest, Step, check, field, link, same_link};

static PUBSUB: Api = Api { base: "https://pubsub.googleapis.com/v1/", wait: immediate };

const TOPIC: Pattern = Pattern("projects/{project}/topics/{name}");
const SUBSCRIPTION: Pattern = Pattern("projects/{project}/subscriptions/{name}");
const SCHEMA: Pattern = Pattern("projects/{project}/schemas/{name}");
const SEVERITIES: &[&str] =
    &["SEVERITY_UNSPECIFIED", "DISABLED", "DEBUG", "INFO", "WARNING", "ERROR"];

pub static TOPIC_POLICY: Parent =
    Parent::new(&PUBSUB, Pattern("projects/{project}/topics/{topic}"), "topic");
pub static SCHEMA_POLICY: Parent =
    Parent::new(&PUBSUB, Pattern("projects/{project}/schemas/{schema}"), "schema");
pub static SUBSCRIPTION_POLICY: Parent = Parent {
    stores_full_name: false,
    id_is_full_name: true,
    // A state may name the project nowhere but in the id, and a load has no provider block.
    respell: |context, object| match object.text("id").split('/').nth(1) {
        Some(project) if context.loading => Ok(object.with_entry("project", project.into())),
        _ => Ok(object),
    },
    ..Parent::new(
        &PUBSUB,
        Pattern("projects/{project}/subscriptions/{subscription}"),
        "subscription",
    )
};

/// What topics and subscriptions have in common.
fn created_by_put(name: Pattern, wrapper: &'static str) -> Declaration {
    let rest = Rest::at(&PUBSUB, name).created_by_put().patch_wrapper(wrapper);
    Declaration::resource(rest.update(Step::patch_with_mask())).fields([
        field("name").local().replaces(),
        field("tags").input().replaces(),
        field("message_transforms.disabled").default_to(false),
    ])
}

pub fn topic() -> Declaration {
    created_by_put(TOPIC, "topic").each(&["name"], |name| name.same_if(same_link)).fields([
        field("message_storage_policy").server_default(),
        field("schema_settings.encoding")
            .one_of(&["ENCODING_UNSPECIFIED", "JSON", "BINARY"])
            .default_when_absent("ENCODING_UNSPECIFIED"),
        field("ingestion_data_source_settings").fields([
            field("cloud_storage.avro_format").send_empty(),
            field("cloud_storage.pubsub_avro_format").send_empty(),
            field("cloud_storage.text_format.delimiter").default_to("\n"),
            field("platform_logs_settings.severity")
                .one_of(SEVERITIES)
                .default_when_absent(SEVERITIES[0]),
        ]),
    ])
}

pub fn subscription() -> Declaration {
    let durations =
        ["expiration_policy.ttl", "retry_policy.minimum_backoff", "retry_policy.maximum_backoff"];
    let accounts = [
        "bigquery_config.service_account_email",
        "cloud_storage_config.service_account_email",
        "push_config.oidc_token.service_account_email",
    ];
    let meant_when_empty = [
        "expiration_policy",
        "retry_policy",
        "dead_letter_policy",
        "push_config.no_wrapper",
        "cloud_storage_config.avro_config",
        "cloud_storage_config.text_config",
    ];
    created_by_put(SUBSCRIPTION, "subscription")
        .fields([
            link("topic", TOPIC).replaces(),
            field("filter").replaces().matching("(?s).{0,256}", "at most 256 characters"),
            field("enable_message_ordering").replaces(),
            field("message_retention_duration").default_to("604800s"),
            field("expiration_policy").server_default(),
            field("bigquery_config").conflicts(&["cloud_storage_config", "push_config"]),
            field("cloud_storage_config").conflicts(&["push_config"]).fields([
                field("max_duration").default_to("300s"),
                // Text is what Google writes unless it is told otherwise.
                field("text_config").server_default().output(),
            ]),
            field("push_config.attributes").same_if(same_but_for_version),
        ])
        .each(&durations, |duration| duration.same_if(same_duration))
        .each(&accounts, |email| email.account(&[Email]))
        .each(&meant_when_empty, Field::send_empty)
}

fn same_duration(prior: &Value, new: &Value) -> bool {
    let [prior, new] = [prior, new].map(|value| value.as_str().and_then(check::parse_duration));
    prior.is_some() && prior == new
}

/// Google may leave out the version of the push format.
fn same_but_for_version(prior: &Value, new: &Value) -> bool {
    let [prior, new] = [prior, new].map(|map| map.entries().unwrap_or_default().iter());
    prior.eq(new.filter(|(key, _)| &**key != "x-goog-version"))
}

pub fn schema() -> Declaration {
    let rest = Rest::at(&PUBSUB, SCHEMA).id_parameter("schemaId").update(Step::custom(commit));
    Declaration::resource(rest).fields([
        field("name").local().replaces().same_if(same_link),
        field("type")
            .one_of(&["TYPE_UNSPECIFIED", "PROTOCOL_BUFFER", "AVRO"])
            .default_to("TYPE_UNSPECIFIED"),
    ])
}

fn commit(rest: &Rest, context: &Context, _: &Value, planned: &Value) -> Result<()> {
    let mut schema = Rest::body(context, planned)?;
    schema["name"] = planned.text("id").into();
    rest.post(context, planned, ":commit", &json!({ "schema": schema }))
}
