//! The firewall rule, beyond what the recording of the official provider covers.

use std::collections::BTreeMap;

use super::*;

const ADDRESS: &str = "google_compute_firewall.ssh";
const URL: &str =
    "https://compute.googleapis.com/compute/v1/projects/demo-project/global/firewalls/ssh";
const NETWORK: &str = "projects/demo-project/global/networks/main";

pub fn ssh(changes: Json) -> Json {
    let allow = json!([{ "protocol": "tcp", "ports": ["22", "2222"] }]);
    merged(
        &json!({
            "name": "ssh", "network": "main", "allow": allow, "source_ranges": ["10.0.0.0/8"],
        }),
        changes,
    )
}

#[test]
fn each_change_has_its_action() {
    let world = World::with_network();
    let mut rule = world.object(ADDRESS);
    rule.apply(ssh(json!({})));
    let tcp = |ports| json!({ "protocol": "TCP", "ports": ports });
    for (change, action) in [
        (json!({ "allow": [tcp(["2222", "22"])] }), "no-op"),
        (json!({ "allow": [tcp(["2222", "22"]), tcp(["22", "2222"])] }), "no-op"),
        (
            json!({ "network": format!("https://compute.googleapis.com/compute/beta/{NETWORK}") }),
            "no-op",
        ),
        (json!({ "direction": "INGRESS" }), "no-op"),
        (json!({ "description": "", "disabled": false, "target_tags": [] }), "no-op"),
        (json!({ "project": PROJECT, "timeouts": { "update": "1m" } }), "no-op"),
        (json!({ "allow": [tcp(["22", "23"])] }), "update"),
        (json!({ "allow": [tcp(["22", UNKNOWN])] }), "update"),
        (json!({ "allow": null, "deny": [tcp(["22", "2222"])] }), "update"),
        (json!({ "network": "projects/elsewhere/global/networks/main" }), "update"),
        (json!({ "priority": 0 }), "update"),
        (json!({ "source_ranges": UNKNOWN }), "update"),
        (json!({ "deletion_policy": "PREVENT" }), "update"),
        (json!({ "name": "other" }), "replace"),
        (json!({ "name": UNKNOWN }), "replace"),
        (json!({ "direction": "EGRESS" }), "replace"),
        (json!({ "project": "elsewhere" }), "replace"),
        (
            json!({ "params": [{ "resource_manager_tags": { "tagKeys/1": "tagValues/2" } }] }),
            "replace",
        ),
    ] {
        assert_eq!(rule.plan(&ssh(change.clone())).0, action, "{change}");
    }
    let planned = accepted(
        rule.plan_from(&rule.state, &ssh(json!({ "direction": "EGRESS", "priority": 1 }))),
    );
    assert_eq!(planned.replace, [terrane_value::Path::root().attr("direction")]);
}

#[test]
fn a_patch_carries_the_whole_rule_and_clears_with_empty_lists() {
    let world = World::with_network();
    let mut rule = world.object(ADDRESS);
    rule.apply(ssh(json!({ "target_tags": ["web"] })));
    world.requests();
    rule.apply(ssh(json!({ "allow": null, "deny": [{ "protocol": "all" }], "priority": 0 })));
    let body = json!({
        "allowed": [], "denied": [{ "IPProtocol": "all" }], "network": NETWORK, "priority": 0,
        "sourceRanges": ["10.0.0.0/8"], "targetTags": [],
    });
    assert_eq!(world.requests()[0], (format!("PATCH {URL}"), body));
}

#[test]
fn refuses_plans_that_make_no_sense() {
    let world = World::new();
    let rule = world.object(ADDRESS);
    let log_config = json!([{ "metadata": "INCLUDE_ALL_METADATA" }]);
    for (change, error) in [
        (json!({ "source_ranges": null }), "one of source_tags, source_ranges, or source_service"),
        (json!({ "enable_logging": false, "log_config": log_config }), "enable_logging is false"),
    ] {
        assert_contains(&sole_error(&rule.plan_from(&rule.state, &ssh(change)).problems), error);
    }
    let undecided =
        json!({ "source_ranges": null, "direction": UNKNOWN, "destination_ranges": [] });
    assert!(!rule.plan(&ssh(undecided)).1.attr("destination_ranges").is_known());
}

#[test]
fn warns_before_a_rule_opens_to_everyone() {
    let world = World::with_network();
    let mut rule = world.object(ADDRESS);
    rule.apply(ssh(json!({})));
    for (prior, ranges) in [(rule.nothing(), json!([])), (rule.state.clone(), json!(null))] {
        let Answer { value, problems } =
            rule.plan_from(&prior, &ssh(json!({ "source_ranges": ranges })));
        assert!(value.is_some() && problems.len() == 1 && !problems[0].is_error());
        assert_contains(&problems[0].detail, "0.0.0.0/0");
    }
}

#[test]
fn changes_made_elsewhere_are_planned_away() {
    let world = World::with_network();
    let mut rule = world.object(ADDRESS);
    rule.apply(ssh(json!({})));
    world.meddle("PATCH", URL, json!({ "sourceRanges": ["0.0.0.0/0"], "targetTags": ["x"] }));
    rule.refresh();
    assert_eq!(rule.apply(ssh(json!({}))), "update");
    assert_eq!(world.meddle("GET", URL, json!({}))["sourceRanges"], json!(["10.0.0.0/8"]));

    world.meddle("DELETE", URL, json!({}));
    rule.refresh();
    assert_eq!(rule.apply(ssh(json!({}))), "create");

    world.meddle("DELETE", URL, json!({}));
    assert_eq!(rule.destroy(), []);
    assert!(rule.state.is_null());
}

#[test]
fn imports_by_any_form_of_its_name() {
    let world = World::with_network();
    let mut rule = world.object(ADDRESS);
    rule.apply(ssh(json!({})));
    for id in ["ssh", "demo-project/ssh", "projects/demo-project/global/firewalls/ssh", URL] {
        rule.import(id);
        assert_eq!(rule.state.text("id"), "projects/demo-project/global/firewalls/ssh");
        assert_eq!(rule.plan(&ssh(json!({}))).0, "no-op");
    }
    rule.import("absent");
    assert!(rule.state.is_null());
    for id in ["", "a/b/c", "/ssh", NETWORK] {
        let error = sole_error(&world.session.import(rule.call(), id).problems);
        assert_contains(
            &error,
            "projects/{project}/global/firewalls/{name}, {project}/{name}, {name}.",
        );
    }
}

#[test]
fn upgrades_schema_version_0() {
    let world = World::with_network();
    let mut rule = world.object(ADDRESS);
    let tcp = |ports| json!({ "protocol": "tcp", "ports": ports });
    let config = ssh(json!({ "allow": [tcp(["22", "2222"]), { "protocol": "icmp" }] }));
    rule.apply(config.clone());
    let flat = BTreeMap::from(
        [
            ("id", "ssh"),
            ("name", "ssh"),
            ("network", "main"),
            ("allow.#", "2"),
            ("allow.1367131964.protocol", "icmp"),
            ("allow.1367131964.ports.#", "0"),
            ("allow.803338340.protocol", "tcp"),
            ("allow.803338340.ports.#", "2"),
            ("allow.803338340.ports.1685985038", "22"),
            ("allow.803338340.ports.1043351340", "2222"),
            ("source_ranges.#", "1"),
            ("source_ranges.3014397540", "10.0.0.0/8"),
            ("long_gone", "x"),
        ]
        .map(|(key, value)| (key.to_owned(), value.to_owned())),
    );
    let allow = json!([tcp(["2222", "22"]), { "protocol": "icmp", "ports": [] }]);
    let json = ssh(json!({ "id": "ssh", "allow": allow, "long_gone": "x" })).to_string();
    for stored in [Stored::Flat(&flat), Stored::Json(&json)] {
        rule.load(0, stored);
        assert_eq!(rule.json()["allow"], allow);
        rule.refresh();
        assert_eq!(rule.state.text("project"), PROJECT);
        assert_eq!(rule.plan(&config).0, "no-op");
    }
}

#[test]
fn refuses_state_that_it_cannot_read() {
    let world = World::new();
    let rule = world.object(ADDRESS);
    for (version, stored, error) in [
        (2, "{}", "schema version 2"),
        (1, "{", "not JSON"),
        (1, "[]", "is not a"),
        (1, r#"{"priority":"high"}"#, "\"priority\" is not a number"),
        (1, r#"{"allow":[3]}"#, "\"allow\" is not a"),
    ] {
        let answer = world.session.upgrade(rule.call(), version, Stored::Json(stored));
        assert_contains(&sole_error(&answer.problems), error);
    }
}
