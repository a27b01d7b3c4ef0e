use super::*;

const PUBSUB: &str = "https://pubsub.googleapis.com/v1/projects/acme-app";
const PLACES: &str = "https://artifactregistry.googleapis.com/v1/projects/acme-app/locations";
const TOPIC: &str = "projects/acme-app/topics/events";

fn with_topic() -> Client {
    let client = Client::new();
    client.ok(&format!("PUT {PUBSUB}/topics/events"), json!({}));
    client
}

/// Source: the discovery document of Pub/Sub v1, schema Subscription.
#[test]
fn a_subscription_gets_defaults_and_outlives_its_topic() {
    let (client, url) = (with_topic(), format!("{PUBSUB}/subscriptions/work"));
    let expected = json!({
        "ackDeadlineSeconds": 10,
        "messageRetentionDuration": "604800s",
        "expirationPolicy": {"ttl": "2678400s"},
        "retryPolicy": {"minimumBackoff": "10s", "maximumBackoff": "600s"},
    });
    let body = json!({"topic": TOPIC, "retryPolicy": {}});
    assert_has(&client.ok(&format!("PUT {url}"), body), expected);
    client.ok(&format!("DELETE {PUBSUB}/topics/events"), Value::Null);
    client.ok(&format!("PUT {PUBSUB}/topics/events"), json!({}));
    assert_eq!(client.get(&url)["topic"], "_deleted-topic_");
}

/// Source: the discovery document of Pub/Sub v1.
#[test]
fn bad_topics_and_subscriptions_are_refused() {
    let client = with_topic();
    let (invalid, absent) = ("400 INVALID_ARGUMENT", "404 NOT_FOUND");
    let no_schema = json!({"schemaSettings": {"schema": "projects/acme-app/schemas/absent"}});
    for (id, body, status, words) in [
        ("events", json!({}), "409 ALREADY_EXISTS", "resource=events"),
        ("ab", json!({}), invalid, "Invalid resource name"),
        ("google-news", json!({}), invalid, "Invalid resource name"),
        ("short", json!({"messageRetentionDuration": "599s"}), invalid, "at least 600s"),
        ("typed", no_schema, absent, "resource=absent"),
    ] {
        client.refuses(&format!("PUT {PUBSUB}/topics/{id}"), body, &format!("{status}: {words}"));
    }
    let push = json!({"pushEndpoint": "https://example.com"});
    let letters = json!({"deadLetterTopic": TOPIC, "maxDeliveryAttempts": 4});
    for (more, status, words) in [
        (json!({"topic": "projects/acme-app/topics/absent"}), absent, "resource=absent"),
        (json!({"ackDeadlineSeconds": 9}), invalid, "from 10 to 600"),
        (json!({"expirationPolicy": {"ttl": "3600s"}}), invalid, "at least 86400s"),
        (json!({"expirationPolicy": {"ttl": "86400s"}}), invalid, "greater than the TTL"),
        (json!({"retryPolicy": {"maximumBackoff": "601s"}}), invalid, "at most 600s"),
        (json!({"deadLetterPolicy": letters}), invalid, "from 5 to 100"),
        (json!({"pushConfig": push, "enableExactlyOnceDelivery": true}), invalid, "a pull"),
        (json!({"pushConfig": push, "bigqueryConfig": {"table": "a.b.c"}}), invalid, "together"),
    ] {
        let (line, body) = (format!("PUT {PUBSUB}/subscriptions/work"), json!({"topic": TOPIC}));
        client.refuses(&line, with(body, more), &format!("{status}: {words}"));
    }
}

/// Source: the discovery document of Artifact Registry v1, and the official provider's examples.
#[test]
fn repositories_are_named_and_checked() {
    let client = Client::new();
    let create = |place, id| format!("POST {PLACES}/{place}/repositories?repositoryId={id}");
    let docker = json!({"format": "docker"});
    assert_has(
        &client.ok(&create("us", "images"), docker.clone())["response"],
        json!({"format": "DOCKER", "registryUri": "us-docker.pkg.dev/acme-app/images"}),
    );
    let upstreams = json!([{"repository": "projects/acme-app/locations/us/repositories/absent"}]);
    let dangling = json!({"virtualRepositoryConfig": {"upstreamPolicies": upstreams}});
    for (place, id, more, expected) in [
        ("us", "images", json!({}), "409 ALREADY_EXISTS: already exists"),
        ("us", "My_Images", json!({}), "400 INVALID_ARGUMENT: Invalid repository name"),
        ("us-central1-a", "zonal", json!({}), "403 PERMISSION_DENIED: Location"),
        ("us", "charts", json!({"format": "HELM"}), "400 INVALID_ARGUMENT: Must be one of"),
        ("us", "hub", json!({"mode": "REMOTE_REPOSITORY"}), "400 INVALID_ARGUMENT: remoteRepo"),
        ("us", "all", dangling, "404 NOT_FOUND: repositories/absent"),
    ] {
        client.refuses(&create(place, id), with(docker.clone(), more), expected);
    }
}
