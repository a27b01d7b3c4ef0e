use super::*;

fn routes_of(client: &Client, network: &str, more: &str) -> Value {
    let filter = format!("(network=\"{LINK}/global/networks/{network}\"){more}");
    let filter = utf8_percent_encode(&filter, NON_ALPHANUMERIC);
    client.get(&format!("{COMPUTE}/global/routes?filter={filter}"))["items"].take()
}

#[test]
fn a_network_is_created_patched_and_deleted() {
    let client = Client::new();
    let url = format!("{COMPUTE}/global/networks/main");
    client.create_network("main");
    let network = client.get(&url);
    let expected = json!({
        "kind": "compute#network",
        "selfLink": format!("{LINK}/global/networks/main"),
        "creationTimestamp": "2030-01-01T00:00:00.000+00:00",
        "routingConfig": {"routingMode": "REGIONAL", "bgpBestPathSelectionMode": "LEGACY"},
        "subnetworks": null,
    });
    assert_has(&network, expected);
    assert_eq!(client.get(text(&network["selfLinkWithId"])), network);

    let patch = json!({"routingConfig": {"routingMode": "GLOBAL"}, "mtu": 8896});
    client.ok(&format!("PATCH {url}"), patch);
    let routing = json!({"routingMode": "GLOBAL", "bgpBestPathSelectionMode": "LEGACY"});
    assert_has(
        &client.get(&url),
        json!({"id": network["id"], "mtu": 8896, "routingConfig": routing}),
    );

    client.ok(&format!("DELETE {url}"), Value::Null);
    client.refuses(
        &format!("GET {url}"),
        Value::Null,
        "404 notFound: networks/main' was not found",
    );
}

#[test]
fn an_auto_mode_network_brings_subnetworks_and_routes_and_takes_them_away() {
    let client = Client::new();
    client.get(COMPUTE);
    let before = client.cloud.objects().unwrap();
    let body = json!({"name": "auto", "autoCreateSubnetworks": true});
    client.ok(&format!("POST {COMPUTE}/global/networks"), body);

    let regions = items(&client.get(&format!("{COMPUTE}/regions"))["items"]).len();
    let network = client.get(&format!("{COMPUTE}/global/networks/auto"));
    assert_eq!(items(&network["subnetworks"]).len(), regions);
    assert_eq!(items(&routes_of(&client, "auto", "")).len(), regions + 1);
    let url = format!("{COMPUTE}/regions/europe-west1/subnetworks/auto");
    assert_has(
        &client.get(&url),
        json!({"ipCidrRange": "10.132.0.0/20", "gatewayAddress": "10.132.0.1"}),
    );

    client.ok(&format!("DELETE {COMPUTE}/global/networks/auto"), Value::Null);
    assert_eq!(client.cloud.objects().unwrap(), before);
}

#[test]
fn the_default_route_can_be_found_and_deleted() {
    let client = Client::new();
    client.create_network("main");
    client.create_subnetwork("apps", "10.0.0.0/24");
    let found = routes_of(&client, "main", " AND (destRange=\"0.0.0.0/0\")");
    let gateway = format!("{LINK}/global/gateways/default-internet-gateway");
    assert_eq!(column(&found, "nextHopGateway"), [gateway]);
    client.ok(&format!("DELETE {}", text(&found[0]["selfLink"])), Value::Null);

    let left = routes_of(&client, "main", "");
    assert_eq!(column(&left, "destRange"), ["10.0.0.0/24"]);
    // Source: cloud.google.com/vpc/docs/routes, on the life cycle of subnet routes.
    let delete = format!("DELETE {}", text(&left[0]["selfLink"]));
    client.refuses(&delete, Value::Null, "400 badRequest: local route cannot be deleted");
}

/// Source: the discovery document of Compute v1, schema Network.
#[test]
fn bad_networks_are_refused() {
    let client = Client::new();
    client.create_network("main");
    let base = json!({"name": "new", "autoCreateSubnetworks": false});
    for (change, expected) in [
        (json!({"name": "main"}), "409 alreadyExists: 'projects/acme-app/global/networks/main'"),
        (json!({"name": "Main"}), "400 invalid: 'resource.name': 'Main'. Must be a match of regex"),
        (json!({"name": "a-"}), "400 invalid: resource.name"),
        (json!({"name": "main/x"}), "400 invalid: resource.name"),
        (json!({"name": "a".repeat(64)}), "400 invalid: resource.name"),
        (json!({"name": null}), "400 invalid: resource.name"),
        (json!({"mtu": 1299}), "400 invalid: 1300 to 8896"),
        (json!({"mtu": 8897}), "400 invalid: resource.mtu"),
        (json!({"routingConfig": {"routingMode": "X"}}), "400 invalid: routingConfig.routingMode"),
        (json!({"internalIpv6Range": "fd00::/48"}), "400 invalid: fd20::/20"),
        // Source: cloud.google.com/vpc/docs/legacy.
        (json!({"autoCreateSubnetworks": null}), "400 badRequest: legacy mode"),
    ] {
        client.refuses(
            &format!("POST {COMPUTE}/global/networks"),
            with(base.clone(), change),
            expected,
        );
    }
    let patch = format!("PATCH {COMPUTE}/global/networks/main");
    client.refuses(
        &patch,
        json!({"autoCreateSubnetworks": true}),
        "400 invalid: cannot be changed",
    );
}

/// Source: the README of GoogleCloudPlatform/cluster-toolkit, "Failure to destroy VPC network".
#[test]
fn a_network_in_use_cannot_be_deleted() {
    let client = Client::new();
    let delete = |name: &str| format!("DELETE {COMPUTE}/{name}");
    client.create_network("main");
    client.create_subnetwork("apps", "10.0.0.0/24");
    let expected = "400 resourceInUseByAnotherResource: The network resource \
                    'projects/acme-app/global/networks/main' is already being used by \
                    'projects/acme-app/regions/us-central1/subnetworks/apps'";
    client.refuses(&delete("global/networks/main"), Value::Null, expected);
    let expected = "400 resourceInUseByAnotherResource: firewalls/default-allow-icmp";
    client.refuses(&delete("global/networks/default"), Value::Null, expected);

    client.ok(&delete("regions/us-central1/subnetworks/apps"), Value::Null);
    client.ok(&delete("global/networks/main"), Value::Null);
}

#[test]
fn the_default_network_has_its_rules_and_stays_deleted() {
    let client = Client::new();
    let rules = client.get(&format!("{COMPUTE}/global/firewalls"))["items"].take();
    let names = ["icmp", "internal", "rdp", "ssh"].map(|name| format!("default-allow-{name}"));
    assert_eq!(column(&rules, "name"), names);
    assert_has(&rules[1], json!({"priority": 65534, "sourceRanges": ["10.128.0.0/9"]}));
    for link in column(&rules, "selfLink") {
        client.ok(&format!("DELETE {link}"), Value::Null);
    }
    client.ok(&format!("DELETE {COMPUTE}/global/networks/default"), Value::Null);
    assert_has(&client.get(&format!("{COMPUTE}/global/networks")), json!({"items": null}));
}
