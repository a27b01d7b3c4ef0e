use super::*;

fn web() -> Value {
    json!({"name": "web", "allowed": [{"IPProtocol": "TCP", "ports": ["443", "80-90"]}]})
}

fn create(client: &Client, fields: Value) -> Value {
    let operation = client.ok(&format!("POST {COMPUTE}/global/firewalls"), with(web(), fields));
    client.get(text(&operation["targetLink"]))
}

#[test]
fn a_rule_gets_googles_defaults() {
    let client = Client::new();
    let any = json!(["0.0.0.0/0"]);
    for (fields, expected) in [
        (
            json!({}),
            json!({
                "network": format!("{LINK}/global/networks/default"),
                "allowed": [{"IPProtocol": "tcp", "ports": ["443", "80-90"]}],
                "priority": 1000,
                "direction": "INGRESS",
                "disabled": false,
                "logConfig": {"enable": false},
                "sourceRanges": any,
                "destinationRanges": null,
            }),
        ),
        (json!({"direction": "EGRESS"}), json!({"sourceRanges": null, "destinationRanges": any})),
        (
            json!({"sourceTags": ["lb"], "priority": 0}),
            json!({"sourceRanges": null, "priority": 0}),
        ),
        (json!({"sourceRanges": ["10.1.2.3"]}), json!({"sourceRanges": ["10.1.2.3"]})),
        (json!({"destinationRanges": ["fd20::/20"]}), json!({"sourceRanges": ["::/0"]})),
        (
            json!({"allowed": [{"IPProtocol": "58", "ports": []}], "targetTags": []}),
            json!({"allowed": [{"IPProtocol": "58"}], "targetTags": null}),
        ),
        (
            json!({"logConfig": {"enable": true}}),
            json!({"logConfig": {"enable": true, "metadata": "INCLUDE_ALL_METADATA"}}),
        ),
    ] {
        assert_has(&create(&client, fields), expected);
        client.ok(&format!("DELETE {COMPUTE}/global/firewalls/web"), Value::Null);
    }
}

#[test]
fn bad_rules_are_refused() {
    let client = Client::new();
    let allow = |protocol: &str, ports: &[&str]| json!({"allowed": [{"IPProtocol": protocol, "ports": ports}]});
    for (change, expected) in [
        // Source: the discovery document of Compute v1, schema Firewall.
        (json!({"name": "default-allow-ssh"}), "409 alreadyExists: default-allow-ssh"),
        (json!({"network": "global/networks/none"}), "404 notFound: networks/none"),
        (json!({"priority": 65536}), "400 invalid: resource.priority"),
        (json!({"priority": -1}), "400 invalid: resource.priority"),
        (json!({"direction": "ingress"}), "400 invalid: resource.direction"),
        (allow("http", &[]), "400 invalid: allowed[0].IPProtocol"),
        (allow("256", &[]), "400 invalid: allowed[0].IPProtocol"),
        (allow("", &[]), "400 invalid: allowed[0].IPProtocol"),
        (allow("icmp", &["80"]), "400 invalid: Ports may only"),
        (allow("all", &["80"]), "400 invalid: Ports may only"),
        (allow("tcp", &["80", "65536"]), "400 invalid: allowed[0].ports[1]"),
        (allow("tcp", &["90-80"]), "400 invalid: allowed[0].ports[0]"),
        (allow("tcp", &["+80"]), "400 invalid: allowed[0].ports[0]"),
        (allow("tcp", &["80,443"]), "400 invalid: allowed[0].ports[0]"),
        (json!({"sourceRanges": ["10.0.0.0/33"]}), "400 invalid: sourceRanges[0]"),
        (json!({"sourceRanges": [""]}), "400 invalid: sourceRanges[0]"),
        (json!({"targetServiceAccounts": ["worker"]}), "400 invalid: targetServiceAccounts[0]"),
        (json!({"targetTags": ["a"], "sourceServiceAccounts": [EMAIL]}), "400 invalid: same time"),
        (json!({"sourceTags": ["a"], "targetServiceAccounts": [EMAIL]}), "400 invalid: same time"),
        (json!({"direction": "EGRESS", "sourceTags": ["a"]}), "400 invalid: EGRESS"),
        // Source: cloud.google.com/firewall/docs/firewalls, and the limits in vpc/docs/quota.
        (json!({"allowed": []}), "400 invalid: Exactly one"),
        (json!({"denied": [{"IPProtocol": "udp"}]}), "400 invalid: Exactly one"),
        (json!({"sourceRanges": ["10.0.0.0/8", "::/0"]}), "400 invalid: IPv4 and IPv6"),
        (json!({"targetTags": ["Web"]}), "400 invalid: targetTags[0]"),
        (json!({"sourceTags": vec!["a"; 31]}), "400 invalid: At most 30"),
        (json!({"targetServiceAccounts": vec![EMAIL; 11]}), "400 invalid: At most 10"),
    ] {
        client.refuses(&format!("POST {COMPUTE}/global/firewalls"), with(web(), change), expected);
    }
}

#[test]
fn patch_keeps_what_it_omits_and_put_does_not() {
    let client = Client::new();
    client.create_network("main");
    let url = format!("{COMPUTE}/global/firewalls/web");
    let id =
        create(&client, json!({"priority": 5, "targetTags": ["web"], "sourceTags": ["lb"]}))["id"]
            .take();

    let denied = json!([{"IPProtocol": "udp"}]);
    let change = json!({"allowed": [], "denied": denied, "targetTags": [], "network": "global/networks/main"});
    client.ok(&format!("PATCH {url}"), change);
    let expected = json!({"allowed": null, "denied": denied, "targetTags": null, "sourceTags": ["lb"], "priority": 5});
    assert_has(&client.get(&url), expected);

    assert_has(&client.ok(&format!("PUT {url}"), web()), json!({"operationType": "update"}));
    let network = format!("{LINK}/global/networks/main");
    let expected =
        json!({"id": id, "denied": null, "sourceTags": null, "priority": 1000, "network": network});
    assert_has(&client.get(&url), expected);

    // Source: cloud.google.com/firewall/docs/using-firewalls, on updating rules.
    for change in [json!({"direction": "EGRESS"}), json!({"name": "other"})] {
        client.refuses(&format!("PATCH {url}"), change, "400 invalid: cannot be changed");
    }
    let delete = format!("DELETE {COMPUTE}/global/networks/main");
    client.refuses(&delete, Value::Null, "400 resourceInUseByAnotherResource: firewalls/web");
}
