use serde_json::{Value, json};

use super::{DAY, RETENTION, TOPIC, kind, seconds};
use crate::fields::{int, or_default, text};
use crate::formats::DURATION;
use crate::guards::callers;
use crate::kind::{Draft, Kind};
use crate::links;
use crate::refusal::{Refusal, Result};
use crate::schema::Type::{AnyLink, Checked, Int, Known};
use crate::schema::field;
use crate::store::View;

/// Where messages go when they are not pulled, and the account with which they are sent there.
const DELIVERIES: [(&str, &str); 3] = [
    ("pushConfig", "/oidcToken/serviceAccountEmail"),
    ("bigqueryConfig", "/serviceAccountEmail"),
    ("cloudStorageConfig", "/serviceAccountEmail"),
];

pub static SUBSCRIPTION: Kind = Kind {
    fields: &[
        field("name", Known).output(),
        field("topic", AnyLink(&[&TOPIC])).needs("attachSubscription").loose().required().fixed(),
        field("filter", Checked(|s| (s.len() <= 256).then_some(()).ok_or("At most 256 bytes.")))
            .fixed(),
        field("enableMessageOrdering", Known).fixed(),
        field("ackDeadlineSeconds", Int(0, 600)),
        field("messageRetentionDuration", DURATION).default("604800s"),
        field("expirationPolicy", Known).default(r#"{"ttl": "2678400s"}"#),
        field("expirationPolicy.ttl", DURATION),
        field("pushConfig", Known).default("{}"),
        field("retryPolicy.minimumBackoff", DURATION).default("10s"),
        field("retryPolicy.maximumBackoff", DURATION).default("600s"),
        field("deadLetterPolicy.deadLetterTopic", AnyLink(&[&TOPIC])).loose(),
        field("cloudStorageConfig.bucket", Known).required(),
        field("cloudStorageConfig.maxDuration", DURATION).default("300s"),
    ],
    wrapper: Some("subscription"),
    rules,
    ..kind("Subscription", "projects/*/subscriptions")
};

fn rules(view: &View, subscription: &mut Draft) -> Result<()> {
    fill_in(&mut subscription.body);
    if subscription.old.is_none() {
        let topic = links::follow(view, &[&TOPIC], &subscription.body["topic"])?;
        if let Some(retention) = topic.as_ref().and_then(|t| t.body.get("messageRetentionDuration"))
        {
            subscription.body["topicMessageRetentionDuration"] = retention.clone();
        }
    }
    let body = &subscription.body;
    if int(&body["ackDeadlineSeconds"]) < Some(10) {
        return subscription.refuse("ackDeadlineSeconds", "It must be from 10 to 600.");
    }
    if int(&body["deadLetterPolicy"]["maxDeliveryAttempts"])
        .is_some_and(|n| !(5..=100).contains(&n))
    {
        let why = "maxDeliveryAttempts must be from 5 to 100.";
        return subscription.refuse("deadLetterPolicy", why);
    }
    seconds(body, "retryPolicy.minimumBackoff", 0..=600)?;
    seconds(body, "retryPolicy.maximumBackoff", 0..=600)?;
    seconds(body, "cloudStorageConfig.maxDuration", 60..=600)?;
    let retention = seconds(body, "messageRetentionDuration", RETENTION)?;
    if seconds(body, "expirationPolicy.ttl", DAY..=i64::MAX)?.is_some_and(|t| Some(t) < retention) {
        return Err(Refusal::invalid(
            "The subscription's message retention duration cannot be greater than the TTL in the \
             expiration policy.",
        ));
    }
    check_delivery(view, subscription)
}

/// Zero counts as unset.
fn fill_in(body: &mut Value) {
    body["state"] = "ACTIVE".into();
    if int(&body["ackDeadlineSeconds"]).unwrap_or(0) == 0 {
        let is_exact = body["enableExactlyOnceDelivery"] == true;
        body["ackDeadlineSeconds"] = if is_exact { 60 } else { 10 }.into();
    }
    if let Some(policy) = body.get_mut("deadLetterPolicy")
        && policy.get("deadLetterTopic").is_some()
        && int(&policy["maxDeliveryAttempts"]).unwrap_or(0) == 0
    {
        policy["maxDeliveryAttempts"] = 5.into();
    }
    if let Some(config) = body.get_mut("bigqueryConfig").filter(|config| is_set(config)) {
        config["state"] = "ACTIVE".into();
    }
    if let Some(config) = body.get_mut("cloudStorageConfig") {
        config["state"] = "ACTIVE".into();
        if config["avroConfig"].is_null() {
            or_default(&mut config["textConfig"], json!({}));
        }
    }
}

fn is_set(config: &Value) -> bool {
    ["pushEndpoint", "table", "bucket"].iter().any(|target| config.get(target).is_some())
}

fn check_delivery(view: &View, subscription: &Draft) -> Result<()> {
    let body = &subscription.body;
    let mut chosen = DELIVERIES.into_iter().filter(|(config, _)| is_set(&body[config]));
    let Some((config, account)) = chosen.next() else { return Ok(()) };
    if let Some((other, _)) = chosen.next() {
        return subscription.refuse(other, format!("It cannot be set together with {config}."));
    }
    if body["enableExactlyOnceDelivery"] == true {
        return subscription.refuse(config, "Exactly once delivery needs a pull subscription.");
    }
    match body[config].pointer(account).filter(|_| subscription.changes(config)) {
        Some(email) => callers::require_act_as(view, text(email)),
        None => Ok(()),
    }
}
