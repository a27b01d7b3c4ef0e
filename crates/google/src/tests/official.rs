//! Replays `official.jsonl`: what Terraform 1.15.5 and hashicorp/google 7.33.0 planned and stored,
//! recorded against the embedded cloud. A line is one resource in one apply, or one import.

use std::collections::HashMap;

use super::*;

const RECORDING: &str = include_str!("official.jsonl");

/// Values that differ from one cloud to the next.
const VOLATILE: [&str; 8] = [
    "access_token",
    "create_time",
    "creation_timestamp",
    "etag",
    "network_id",
    "numeric_id",
    "subnetwork_id",
    "unique_id",
];

/// Deliberate differences, which docs/google-provider.md explains: address, stages, attribute.
const DIFFERENT: &[(&str, &str, &str)] = &[
    // What an update changes is planned as unknown.
    ("google_compute_firewall.old_logging", "planned", "log_config"),
    ("google_compute_subnetwork.grows", "planned", "gateway_address"),
    ("google_project_iam_binding.logs", "planned", "etag"),
    ("google_secret_manager_secret_iam_policy.all", "planned", "etag"),
    // The elements of a set keep their first spelling.
    ("google_compute_firewall.out", "planned state", "deny"),
    ("google_compute_firewall.web", "planned state", "allow"),
    ("google_project_iam_binding.logs", "planned state", "members"),
    ("data.google_iam_policy.this", "state", "audit_config"),
    ("data.google_iam_policy.this", "state", "binding"),
    // An import fills in the default.
    ("google_secret_manager_secret_version.text", "state", "secret_data_wo_version"),
];

fn world() -> World {
    let provider =
        json!({ "project": PROJECT, "region": "us-central1", "default_labels": { "env": "test" } });
    let world = World::with(provider, Options::default());
    // The recording names a topic that it does not make.
    let topic = format!("https://pubsub.googleapis.com/v1/projects/{PROJECT}/topics/events");
    world.meddle("PUT", &topic, json!({}));
    let publishers = json!({ "role": "roles/pubsub.publisher", "members": ["allUsers"] });
    let policy = json!({ "policy": { "bindings": [publishers] } });
    world.meddle("POST", &format!("{topic}:setIamPolicy"), policy);
    world
}

fn steps() -> impl Iterator<Item = Json> {
    RECORDING.lines().map(|line| line.parse().unwrap())
}

/// Hides volatile values and project numbers.
fn steady(name: &str, value: &Json) -> String {
    if VOLATILE.contains(&name) && !value.is_null() && value != UNKNOWN {
        return "volatile".into();
    }
    let is_project_number =
        |part: &str| part.len() >= 10 && part.bytes().all(|byte| byte.is_ascii_digit());
    let text = value.to_string();
    text.split(['/', '"'])
        .map(|part| if is_project_number(part) { "NUMBER" } else { part })
        .collect::<Vec<_>>()
        .join("/")
}

fn differences(step: &Json, stage: &str, ours: &Json) -> Vec<String> {
    let address = step["address"].as_str().unwrap();
    // The official provider turns null collections into empty ones at its first refresh.
    let refreshed =
        matches!(step["action"].as_str(), Some("update" | "no-op")) && step["import"].is_null();
    let differs = |(name, theirs): &(&String, &Json)| {
        let only_emptied =
            refreshed && ours[name].is_null() && (**theirs == json!([]) || **theirs == json!({}));
        !only_emptied
            && steady(name, theirs) != steady(name, &ours[name])
            && !DIFFERENT.iter().any(|d| d.0 == address && d.1.contains(stage) && d.2 == *name)
    };
    let found = step[stage].as_object().into_iter().flatten().filter(differs);
    found
        .map(|(name, theirs)| {
            format!("{address} {} {stage} {name}: {} for {theirs}", step["action"], ours[name])
        })
        .collect()
}

#[test]
fn plans_and_stores_what_the_official_provider_does() {
    let (world, mut objects, mut found) = (world(), HashMap::new(), Vec::new());
    for step in steps() {
        let (address, config) = (step["address"].as_str().unwrap(), &step["config"]);
        let object = objects.entry(address.to_owned()).or_insert_with(|| world.object(address));
        if address.starts_with("data.") {
            found.extend(differences(&step, "state", &to_json(&accepted(object.look_up(config)))));
            continue;
        }
        match step["import"].as_str() {
            Some(id) => object.import(id),
            None if object.state.is_null() => {}
            None => object.refresh(),
        }
        let (action, planned) = object.plan(config);
        if step["action"] != action {
            found.push(format!("{address}: {action} for {}", step["action"]));
        }
        found.extend(differences(&step, "planned", &to_json(&planned)));
        if step["import"].is_null() {
            object.apply(config.clone());
        }
        found.extend(differences(&step, "state", &object.json()));
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn the_official_providers_state_plans_no_change() {
    let world = world();
    let applied = steps().filter(|step| step["action"].is_string() && step["import"].is_null());
    for step in applied {
        let mut object = world.object(step["address"].as_str().unwrap());
        object.load(object.schema().version, Stored::Json(&step["state"].to_string()));
        assert_eq!(object.json(), step["state"]);
        assert_eq!(to_json(&object.plan(&step["config"]).1), step["state"]);
    }
    assert_eq!(world.requests(), []);
}
