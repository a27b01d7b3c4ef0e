//! Load balancers, beyond what the lifecycle configuration covers.

use super::*;

#[test]
fn a_default_port_stays_only_while_the_port_is_fixed() {
    let world = World::new();
    let mut check = world.object("google_compute_health_check.web");
    let config = |block: Json| json!({ "name": "web", "https_health_check": [block] });
    check.apply(config(json!({ "port": 443 })));
    assert_eq!(check.plan(&config(json!({ "request_path": "/" }))).0, "no-op");
    let serving = config(json!({ "port_specification": "USE_SERVING_PORT" }));
    assert_eq!(check.apply(serving), "update");
    assert_eq!(check.json()["https_health_check"][0]["port"], 0);
}

#[test]
fn each_change_of_a_forwarding_rule_has_its_action() {
    let world = World::new();
    let region = || json!({ "name": "web", "region": "us-central1" });
    world.object("google_compute_target_pool.web").apply(region());
    let pool = "projects/demo-project/regions/us-central1/targetPools/web";
    let base = merged(&region(), json!({ "target": pool, "port_range": "80" }));
    let mut rule = world.object("google_compute_forwarding_rule.web");
    rule.apply(base.clone());
    assert!(rule.json()["effective_labels"].get("goog-terraform-provisioned").is_none());
    for (change, action) in [
        (json!({ "port_range": "80-80" }), "no-op"),
        (json!({ "ip_address": "projects/demo-project/regions/us-central1/addresses/a" }), "no-op"),
        (json!({ "target": pool.replace("demo-project", "123") }), "no-op"),
        (json!({ "target": format!("{pool}-2") }), "update"),
        (json!({ "labels": { "team": "web" } }), "update"),
        (json!({ "port_range": "80-81" }), "replace"),
        (json!({ "ip_address": "192.0.2.1" }), "replace"),
    ] {
        assert_eq!(rule.plan(&merged(&base, change.clone())).0, action, "{change}");
    }
}

#[test]
fn a_prefix_gives_distinct_names_that_fit() {
    let world = World::new();
    let pem = |label: &str| format!("-----BEGIN {label}-----\nbm9uZQ==\n-----END {label}-----\n");
    let base = json!({ "certificate": pem("CERTIFICATE"), "private_key": pem("PRIVATE KEY") });
    for (prefix, length) in [(4, 30), (4, 30), (37, 63), (54, 63)] {
        let mut certificate = world.object("google_compute_ssl_certificate.web");
        certificate.apply(merged(&base, json!({ "name_prefix": "a".repeat(prefix) })));
        assert_eq!(certificate.json()["name"].as_str().unwrap().len(), length);
    }
}
