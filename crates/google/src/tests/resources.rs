//! Labels, deletion policies, provider defaults, secrets, accounts and data sources.

use super::*;

const SECRET: &str = "google_secret_manager_secret.key";
const SECRET_URL: &str =
    "https://secretmanager.googleapis.com/v1/projects/demo-project/secrets/key";
const VERSION: &str = "google_secret_manager_secret_version.key";

fn secret(changes: Json) -> Json {
    merged(&json!({ "secret_id": "key", "replication": [{ "auto": [{}] }] }), changes)
}

fn with_provider(changes: Json) -> World {
    World::with(merged(&json!({ "project": PROJECT }), changes), Options::default())
}

#[test]
fn labels_that_others_add_are_kept_and_not_shown() {
    let world = with_provider(
        json!({ "default_labels": { "env": "a" }, "add_terraform_attribution_label": false }),
    );
    let mut object = world.object(SECRET);
    object.apply(secret(json!({ "labels": { "own": "1", "absent": null } })));
    let labels = json!({ "labels": { "env": "a", "own": "1", "other": "x" } });
    world.meddle("PATCH", &format!("{SECRET_URL}?updateMask=labels"), labels);
    object.refresh();
    assert_eq!(object.apply(secret(json!({ "labels": { "own": "1" } }))), "no-op");
    assert_eq!(object.apply(secret(json!({}))), "update");
    assert_eq!(object.json()["terraform_labels"], json!({ "env": "a" }));
    assert_eq!(
        world.meddle("GET", SECRET_URL, json!({}))["labels"],
        json!({ "env": "a", "other": "x" })
    );
}

#[test]
fn what_depends_on_an_unknown_is_unknown() {
    for (provider, config, attribute) in [
        (json!({}), json!({ "labels": { "a": UNKNOWN } }), "effective_labels"),
        (json!({ "default_labels": UNKNOWN }), json!({}), "terraform_labels"),
        (json!({ "project": UNKNOWN }), json!({}), "project"),
        (json!({ "deletion_policy": UNKNOWN }), json!({}), "deletion_policy"),
    ] {
        let world = with_provider(provider);
        assert!(
            !world.object(SECRET).plan(&secret(config)).1.attr(attribute).is_known(),
            "{attribute}"
        );
    }
}

#[test]
fn deletion_is_guarded() {
    for (provider, config, error, survives) in [
        (json!({}), json!({}), None, false),
        (json!({}), json!({ "deletion_policy": "ABANDON" }), None, true),
        (
            json!({}),
            json!({ "deletion_policy": "PREVENT" }),
            Some("deletion_policy = \"DELETE\""),
            true,
        ),
        (
            json!({}),
            json!({ "deletion_protection": true }),
            Some("deletion_protection = false"),
            true,
        ),
        (json!({ "deletion_policy": "PREVENT" }), json!({}), Some("deletion_policy"), true),
        (
            json!({ "deletion_policy": "PREVENT" }),
            json!({ "deletion_policy": "DELETE" }),
            None,
            false,
        ),
    ] {
        let world = with_provider(provider);
        let mut object = world.object(SECRET);
        object.apply(secret(config));
        match (object.destroy(), error) {
            (problems, Some(error)) => assert_contains(&sole_error(&problems), error),
            (problems, None) => assert_eq!(problems, []),
        }
        assert_eq!(object.state.is_null(), error.is_none());
        object.import("key");
        assert_eq!(!object.state.is_null(), survives);
    }
}

#[test]
fn the_block_beats_the_environment_and_a_zone_implies_its_region() {
    let mut world = World::with_network();
    let variables =
        [("GOOGLE_PROJECT", ""), ("GCLOUD_PROJECT", PROJECT), ("GOOGLE_ZONE", "us-west1-a")];
    world.google = Google::new(world.wire.clone(), |name| {
        variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string())
    });
    world.session =
        configure(&world.google, &json!({ "zone": "us-east1-b", "access_token": "real" }));
    let mut subnet = world.object("google_compute_subnetwork.a");
    subnet.apply(json!({ "name": "a", "network": "main", "ip_cidr_range": "10.0.0.0/24" }));
    assert_eq!(subnet.state.text("id"), "projects/demo-project/regions/us-east1/subnetworks/a");
    let region = json!({ "region": "projects/demo-project/regions/us-east1" });
    assert_eq!(subnet.apply(merged(&json!({ "name": "a", "network": "main" }), region)), "no-op");
    let config = accepted(world.object("data.google_client_config.x").look_up(&json!({})));
    assert_eq!(config.text("access_token"), "terrane-fake-access-token");
}

#[test]
fn a_missing_project_or_region_is_named() {
    let world = World::with(json!({}), Options::default());
    let object = world.object(SECRET);
    assert_contains(
        &sole_error(&object.plan_from(&object.state, &secret(json!({}))).problems),
        "GOOGLE_PROJECT",
    );
    let subnet = json!({ "project": PROJECT, "name": "a", "network": "main" });
    assert_contains(
        &world.object("google_compute_subnetwork.a").refused(subnet),
        "No region is set",
    );
}

#[test]
fn a_new_ttl_moves_the_expiry() {
    let world = World::new();
    let mut object = world.object(SECRET);
    object.apply(secret(json!({ "ttl": "3600s" })));
    let first = object.state.text("expire_time").to_owned();
    world.requests();
    object.apply(secret(json!({ "ttl": "7200s" })));
    assert_eq!(
        world.requests()[0],
        (format!("PATCH {SECRET_URL}?updateMask=ttl"), json!({ "ttl": "7200s" }))
    );
    assert!(*object.state.text("expire_time") > *first);
}

#[test]
fn a_version_is_destroyed_or_disabled_and_a_write_only_payload_is_never_stored() {
    for (policy, state) in
        [("DELETE", "DESTROYED"), ("DISABLE", "DISABLED"), ("ABANDON", "ENABLED")]
    {
        let world = World::new();
        world.object(SECRET).apply(secret(json!({})));
        let mut version = world.object(VERSION);
        version.apply(
            json!({ "secret": "key", "secret_data_wo": "hunter2", "deletion_policy": policy }),
        );
        assert!(!version.json().to_string().contains("hunter2"));
        let found = world
            .object(&format!("data.{VERSION}"))
            .look_up(&json!({ "secret": "key", "version": "1" }));
        assert_eq!(accepted(found).text("secret_data"), "hunter2");
        let applied = version.state.clone();
        assert_eq!(version.destroy(), []);
        assert_eq!(
            world.meddle("GET", &format!("{SECRET_URL}/versions/1"), json!({}))["state"],
            state
        );
        version.state = applied;
        version.refresh();
        assert_eq!(version.state.is_null(), state == "DESTROYED");
    }
}

#[test]
fn an_account_may_start_disabled_or_be_adopted() {
    let world = World::new();
    let (mut first, mut second) =
        (world.object("google_service_account.a"), world.object("google_service_account.b"));
    first.apply(json!({ "account_id": "runner", "disabled": true }));
    assert_eq!(first.apply(json!({ "account_id": "runner" })), "update");
    assert_contains(&second.refused(json!({ "account_id": "runner" })), "409");
    assert!(second.state.is_null());
    second.apply(json!({ "account_id": "runner", "create_ignore_already_exists": true }));
    assert_eq!(second.state.text("unique_id"), first.state.text("unique_id"));
    for name in ["account_id", "email", "name"] {
        let config = json!({ "account_id": first.state.text(name) });
        let found = accepted(world.object("data.google_service_account.a").look_up(&config));
        assert_eq!(found.text("unique_id"), first.state.text("unique_id"));
    }
}

#[test]
fn default_routes_are_deleted_from_that_network_alone() {
    let world = World::with_network();
    let config = json!({ "name": "bare", "delete_default_routes_on_create": true });
    world.object("google_compute_network.bare").apply(config);
    let url = "https://compute.googleapis.com/compute/v1/projects/demo-project/global/routes";
    let routes = world.meddle("GET", url, json!({}));
    let routes = routes["items"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|route| route["destRange"] == "0.0.0.0/0");
    let networks: Vec<_> = routes
        .map(|route| crate::names::last_segment(route["network"].as_str().unwrap()))
        .collect();
    assert!(networks.contains(&"main") && !networks.contains(&"bare"), "{networks:?}");
}

#[test]
fn a_look_up_that_finds_nothing_is_an_error() {
    let world = World::new();
    world.object(SECRET).apply(secret(json!({})));
    world.fail_next(
        "/projects/absent",
        403,
        json!({ "error": { "status": "PERMISSION_DENIED", "message": "No." } }),
    );
    for (name, config, error) in [
        ("project", json!({ "project_id": "absent" }), "403 (PERMISSION_DENIED): No."),
        ("service_account", json!({ "account_id": "absent" }), "may not exist"),
        ("secret_manager_secret_version", json!({ "secret": "key" }), "404"),
        (
            "secret_manager_secret_version",
            json!({ "secret": "projects/a/secrets/key", "project": "b" }),
            "not in the project",
        ),
    ] {
        assert_contains(
            &sole_error(&world.object(&format!("data.google_{name}.x")).look_up(&config).problems),
            error,
        );
    }
}
