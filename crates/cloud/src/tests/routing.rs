use super::*;

const SUBNETWORKS: &str = "regions/us-central1/subnetworks";

fn create_network(client: &Client, name: &str, range: &str) {
    client.create_network(name);
    client.insert(SUBNETWORKS, in_network(name, name, range));
}

fn in_network(network: &str, name: &str, range: &str) -> Value {
    with(subnetwork(name, range), json!({"network": format!("global/networks/{network}")}))
}

/// The request that peers `from` with `to`.
fn peering(from: &str, to: &str) -> (String, Value) {
    let body = json!({"networkPeering": {"name": to, "network": format!("global/networks/{to}")}});
    (format!("POST {COMPUTE}/global/networks/{from}/addPeering"), body)
}

fn peer(client: &Client, from: &str, to: &str) {
    let (line, body) = peering(from, to);
    client.ok(&line, body);
}

#[test]
fn a_peering_is_active_while_both_sides_have_it() {
    let client = Client::new();
    create_network(&client, "a", "10.0.0.0/24");
    create_network(&client, "b", "10.1.0.0/24");
    let state =
        || client.get(&format!("{COMPUTE}/global/networks/a"))["peerings"][0]["state"].take();
    peer(&client, "a", "b");
    assert_eq!(state(), "INACTIVE");
    peer(&client, "b", "a");
    assert_eq!(state(), "ACTIVE");
    client.ok(&format!("POST {COMPUTE}/global/networks/b/removePeering"), json!({"name": "a"}));
    assert_eq!(state(), "INACTIVE");
}

/// Source: docs.cloud.google.com/vpc/docs/vpc-peering, on overlapping subnet ranges.
#[test]
fn ranges_may_not_overlap_across_a_peering_nor_around_a_common_peer() {
    let client = Client::new();
    for (name, range) in [
        ("hub", "10.0.0.0/16"),
        ("spoke", "10.1.0.0/16"),
        ("other", "10.2.0.0/16"),
        ("like-hub", "10.0.8.0/24"),
        ("like-spoke", "10.1.8.0/24"),
    ] {
        create_network(&client, name, range);
        if name != "hub" {
            peer(&client, name, "hub");
        }
    }
    peer(&client, "hub", "spoke");
    peer(&client, "hub", "other");
    for (to, expected) in [
        ("like-hub", "400 badRequest: overlaps with an IP range (10.0.8.0/24)"),
        ("like-spoke", "400 badRequest: subnetworks/spoke"),
        ("spoke", "400 invalid: already a peering"),
        ("hub", "400 invalid: itself"),
        ("absent", "404 notFound: networks/absent"),
    ] {
        let (line, body) = peering("hub", to);
        client.refuses(&line, body, expected);
    }
    client.refuses_each(
        SUBNETWORKS,
        in_network("spoke", "late", ""),
        [
            (json!({"ipCidrRange": "10.0.1.0/24"}), "400 badRequest: subnetworks/hub"),
            (json!({"ipCidrRange": "10.2.1.0/24"}), "400 badRequest: subnetworks/other"),
        ],
    );
    // An inactive peering binds nothing.
    client.insert(SUBNETWORKS, in_network("like-hub", "late", "10.0.9.0/24"));
}

/// Sources: SUSE/ha-sap-terraform-deployments issue 655; docs.cloud.google.com/vpc/docs/routes.
#[test]
fn a_static_route_keeps_out_of_subnetworks() {
    let client = Client::new();
    create_network(&client, "main", "10.0.0.0/24");
    let route = json!({
        "name": "out",
        "network": "global/networks/main",
        "destRange": "10.0.0.0/8",
        "nextHopIp": "10.0.0.9",
    });
    let gateway = "global/gateways/default-internet-gateway";
    client.refuses_each(
        "global/routes",
        route.clone(),
        [
            (json!({"destRange": "10.0.0.0/24"}), "400 invalid: hides the address space"),
            (json!({"destRange": "10.0.0.13/32"}), "400 invalid: of the network (10.0.0.0/24)"),
            (json!({"destRange": "10.0.0"}), "400 invalid: resource.destRange"),
            (json!({"nextHopIp": "10.1.0.9"}), "400 invalid: within the address spaces"),
            (json!({"nextHopIp": null}), "400 invalid: Exactly one"),
            (json!({"nextHopGateway": gateway}), "400 invalid: Exactly one"),
        ],
    );
    client.insert("global/routes", route.clone());
    client
        .insert("global/routes", with(route, json!({"name": "near", "destRange": "10.5.1.0/24"})));
    client.create_subnetwork("inside", "10.4.0.0/16");
    let post = format!("POST {COMPUTE}/{SUBNETWORKS}");
    client.refuses(&post, subnetwork("around", "10.5.0.0/16"), "400 invalid: route 'near'");
}

/// Source: the discovery document of Compute v1, schemas FirewallPolicy and FirewallPolicyRule.
#[test]
fn a_firewall_policy_keeps_its_rules_in_order_and_a_network_has_one_policy() {
    let client = Client::new();
    client.create_network("main");
    let [first, second] = ["first", "second"].map(|name| {
        text(&client.insert("global/firewallPolicies", json!({"name": name}))["selfLink"])
            .to_owned()
    });
    let matcher = json!({"srcIpRanges": ["10.0.0.0/8"], "layer4Configs": [{"ipProtocol": "tcp"}]});
    let rule = json!({"priority": 10, "action": "allow", "match": matcher});
    let add = format!("POST {first}/addRule");
    client.ok(&add, rule.clone());
    client.ok(&add, with(rule.clone(), json!({"priority": 5, "action": "deny"})));
    let actions = ["deny", "allow", "goto_next", "goto_next", "goto_next", "goto_next"];
    assert_eq!(column(&client.get(&first)["rules"], "action"), actions);
    for (change, expected) in [
        (json!({}), "400 invalid: same priorities"),
        (json!({"action": "ALLOW"}), "400 invalid: resource.action"),
        (json!({"direction": "EGRESS"}), "400 invalid: a destination"),
        (json!({"action": "goto_next", "enableLogging": true}), "400 invalid: goto_next"),
        (json!({"action": "apply_security_profile_group"}), "400 invalid: securityProfileGroup"),
        (json!({"match": {"destIpRanges": ["::/0"]}}), "400 invalid: cannot mix"),
    ] {
        client.refuses(&add, with(rule.clone(), change), expected);
    }
    let remove = format!("POST {first}/removeRule?priority=2147483647");
    client.refuses(&remove, Value::Null, "400 invalid: default rule");

    let main = json!({"name": "main", "attachmentTarget": "global/networks/main"});
    client.ok(&format!("POST {first}/addAssociation"), main.clone());
    let associate = format!("POST {second}/addAssociation");
    client.refuses(&associate, main.clone(), "400 invalid: already exists");
    client.ok(&format!("{associate}?replaceExistingAssociation=true"), main);
    assert_eq!(client.get(&format!("{COMPUTE}/global/networks/main"))["firewallPolicy"], second);
    client.ok(&format!("DELETE {first}"), Value::Null);
    let expected = "400 resourceInUseByAnotherResource: networks/main";
    client.refuses(&format!("DELETE {second}"), Value::Null, expected);
}

/// Source: the discovery document of Compute v1, schema FirewallPolicy.
#[test]
fn a_hierarchical_policy_is_named_by_google_and_has_a_short_name_of_its_own() {
    let client = Client::new();
    let policies = "https://compute.googleapis.com/compute/v1/locations/global/firewallPolicies";
    let list = format!("{policies}?parentId=folders/42");
    let operation = client.ok(&format!("POST {list}"), json!({"shortName": "base"}));
    let expected = json!({"name": operation["targetId"], "parent": "folders/42"});
    assert_has(&client.get(&list)["items"][0], expected);
    client.refuses(&format!("POST {list}"), json!({"shortName": "base"}), "400 invalid: already");
}
