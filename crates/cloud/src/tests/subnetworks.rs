use super::*;

fn url(name: &str) -> String {
    format!("{COMPUTE}/regions/us-central1/subnetworks{name}")
}

fn secondary(ranges: &[(&str, &str)]) -> Value {
    let ranges =
        ranges.iter().map(|(name, range)| json!({"rangeName": name, "ipCidrRange": range}));
    json!({"secondaryIpRanges": ranges.collect::<Value>()})
}

/// A cloud with the subnetwork `apps`: 10.0.0.0/16, and 10.8.0.0/14 for `pods`.
fn with_apps() -> Client {
    let client = Client::new();
    client.create_network("main");
    let body = with(subnetwork("apps", "10.0.0.0/16"), secondary(&[("pods", "10.8.0.0/14")]));
    client.ok(&format!("POST {}", url("")), body);
    client
}

/// A patch of `apps` that carries its current fingerprint.
fn patch(client: &Client, fields: Value) -> (String, Value) {
    let fingerprint = client.get(&url("/apps"))["fingerprint"].take();
    (format!("PATCH {}", url("/apps")), with(json!({"fingerprint": fingerprint}), fields))
}

fn apply(client: &Client, fields: Value) -> Value {
    let (line, body) = patch(client, fields);
    client.ok(&line, body);
    client.get(&url("/apps"))
}

#[test]
fn a_subnetwork_gets_googles_defaults() {
    let expected = json!({
        "network": format!("{LINK}/global/networks/main"),
        "region": format!("{LINK}/regions/us-central1"),
        "gatewayAddress": "10.0.0.1",
        "purpose": "PRIVATE",
        "stackType": "IPV4_ONLY",
        "privateIpGoogleAccess": false,
        "logConfig": null,
    });
    assert_has(&with_apps().get(&url("/apps")), expected);
}

#[test]
fn bad_subnetworks_are_refused() {
    let client = with_apps();
    let range = |range: &str| json!({"ipCidrRange": range});
    let conflict = "400 invalid: conflicts with existing subnetwork 'apps' in region 'us-central1'";
    for (change, expected) in [
        // Source: github.com/GoogleCloudPlatform/terraform-dynamic-python-webapp/issues/60.
        (json!({"name": "apps", "network": "global/networks/default"}), "409 alreadyExists: apps"),
        // Source: the discovery document of Compute v1, schema Subnetwork.
        (range("10.0.0.0/16"), conflict),
        (range("10.0.255.248/29"), conflict),
        (range("10.0.0.0/8"), conflict),
        (range("10.11.255.0/24"), conflict),
        (secondary(&[("a", "10.0.4.0/24")]), conflict),
        (secondary(&[("a", "10.1.0.0/25")]), "400 invalid: secondaryIpRanges[0].ipCidrRange"),
        (secondary(&[("a", "10.2.0.0/16"), ("b", "10.2.1.0/24")]), "400 invalid: Ranges[1].ipCidr"),
        (secondary(&[("a", "10.2.0.0/24"), ("a", "10.3.0.0/24")]), "400 invalid: must be unique"),
        (secondary(&[("A", "10.2.0.0/24")]), "400 invalid: secondaryIpRanges[0].rangeName"),
        (json!({"ipCidrRange": null}), "400 invalid: resource.ipCidrRange"),
        (json!({"network": null}), "400 invalid: resource.network"),
        (json!({"network": "global/networks/none"}), "404 notFound: global/networks/none"),
        (json!({"network": "main"}), "400 invalid: The URL is malformed"),
        (json!({"network": "global/firewalls/default-allow-ssh"}), "400 invalid: malformed"),
        (json!({"network": "projects/other/global/networks/main"}), "400 invalid: Cross-project"),
        (json!({"logConfig": {"flowSampling": 1.5}}), "400 invalid: logConfig.flowSampling"),
        (json!({"purpose": "REGIONAL_MANAGED_PROXY"}), "400 invalid: resource.role"),
        (json!({"stackType": "IPV4_IPV6"}), "400 invalid: resource.ipv6AccessType"),
        (
            json!({"stackType": "IPV4_IPV6", "ipv6AccessType": "INTERNAL"}),
            "400 invalid: no internal",
        ),
        (json!({"reservedInternalRange": "x"}), "501 notImplemented: reservedInternalRange"),
        // Source: cloud.google.com/vpc/docs/subnets, on valid and prohibited ranges.
        (range("10.1.0.1/24"), "400 invalid: first of its range"),
        (range("10.1.0.0/30"), "400 invalid: from 4 to 29"),
        (range("10.1.0.0"), "400 invalid: valid IPV4 CIDR"),
        (range("fd00::/64"), "400 invalid: valid IPV4 CIDR"),
        (range("169.254.1.0/24"), "400 invalid: 169.254.0.0/16"),
        (range("199.36.153.0/24"), "400 invalid: 199.36.153.4/30"),
        // Source: github.com/cloudfoundry/bosh-google-cpi-release/issues/238.
        (
            json!({"network": "global/networks/default", "ipCidrRange": "10.250.0.0/20"}),
            "400 invalid: cannot overlap with 10.128.0.0/9",
        ),
    ] {
        let body = with(subnetwork("new", "10.1.0.0/24"), change);
        client.refuses(&format!("POST {}", url("")), body, expected);
    }
    // Source: the discovery document of Compute v1, resource regions.
    let elsewhere = format!("POST {COMPUTE}/regions/us-central9/subnetworks");
    client.refuses(&elsewhere, subnetwork("new", "10.1.0.0/24"), "400 invalid: Unknown region");
    // Source: cloud.google.com/vpc/docs/create-modify-vpc-networks, on deleting subnets.
    let delete = format!("DELETE {}", url("/default"));
    client.refuses(&delete, Value::Null, "400 invalidResourceUsage: auto subnetwork");
}

#[test]
fn overlap_agrees_with_comparing_every_pair() {
    let client = Client::new();
    client.create_network("main");
    let mut random = fastrand::Rng::with_seed(1);
    let mut taken: Vec<(String, ipnet::Ipv4Net)> = Vec::new();
    for i in 0..300 {
        let address = [10, 0, random.u8(..16), random.u8(..)];
        let range = ipnet::Ipv4Net::new(address.into(), random.u8(22..=29)).unwrap().trunc();
        let is_free = !taken.iter().any(|(_, r)| r.contains(&range) || range.contains(r));
        let body = subnetwork(&format!("s{i}"), &range.to_string());
        let (code, _) = client.send(&format!("POST {}", url("")), body);
        assert_eq!(code, if is_free { 200 } else { 400 }, "{range} among {taken:?}");
        if is_free {
            taken.push((format!("/s{i}"), range));
        } else if random.u8(..4) == 0 {
            let (name, _) = taken.swap_remove(random.usize(..taken.len()));
            client.ok(&format!("DELETE {}", url(&name)), Value::Null);
        }
    }
}

#[test]
fn other_networks_may_use_the_same_range() {
    let body =
        with(subnetwork("same", "10.0.0.0/16"), json!({"network": "global/networks/default"}));
    with_apps().ok(&format!("POST {}", url("")), body);
}

/// Source: the discovery document of Compute v1, Subnetwork.fingerprint.
#[test]
fn a_patch_needs_the_current_fingerprint() {
    let client = with_apps();
    let (line, body) = patch(&client, json!({"privateIpGoogleAccess": true}));
    client.ok(&line, body.clone());
    client.refuses(&line, body, "412 conditionNotMet: fingerprint");
    client.refuses(&line, json!({}), "412 conditionNotMet: fingerprint");
}

/// Source: github.com/hashicorp/terraform-provider-google/issues/2570.
#[test]
fn secondary_ranges_are_added_or_removed_but_never_altered() {
    let client = with_apps();
    for (change, expected) in [
        (secondary(&[("pods", "10.16.0.0/14")]), "400 invalid: cannot be modified"),
        (secondary(&[("other", "10.16.0.0/14")]), "400 invalid: Cannot add and remove"),
        (json!({"ipCidrRange": "10.0.0.0/15"}), "400 invalid: cannot be changed"),
        (json!({"network": "global/networks/default"}), "400 invalid: cannot be changed"),
    ] {
        let (line, body) = patch(&client, change);
        client.refuses(&line, body, expected);
    }
    let both = secondary(&[("pods", "10.8.0.0/14"), ("services", "10.12.0.0/20")]);
    assert_has(&apply(&client, both.clone()), both);
    assert_has(&apply(&client, secondary(&[])), json!({"secondaryIpRanges": null}));
    client.create_subnetwork("freed", "10.8.0.0/13");
}

/// Source: the discovery document of Compute v1, SubnetworksExpandIpCidrRangeRequest.
#[test]
fn a_range_can_only_grow_and_its_route_follows() {
    let client = with_apps();
    let expand = format!("POST {}", url("/apps/expandIpCidrRange"));
    for (range, expected) in [
        ("10.0.0.0/17", "400 invalid: superset"),
        ("10.0.0.0/16", "400 invalid: superset"),
        ("10.2.0.0/15", "400 invalid: superset"),
        ("10.0.0.0/12", "400 invalid: conflicts with existing subnetwork 'apps'"),
    ] {
        client.refuses(&expand, json!({"ipCidrRange": range}), expected);
    }
    let automatic = format!("POST {}", url("/default/expandIpCidrRange"));
    client.refuses(&automatic, json!({"ipCidrRange": "10.128.0.0/15"}), "400 invalid: than /16");

    let operation = client.ok(&expand, json!({"ipCidrRange": "10.0.0.0/13"}));
    assert_has(&operation, json!({"operationType": "expandIpCidrRange"}));
    let routes = client.get(&format!("{COMPUTE}/global/routes"));
    let routes = column(&routes["items"], "destRange");
    assert!(routes.contains(&"10.0.0.0/13") && !routes.contains(&"10.0.0.0/16"));
}

#[test]
fn private_access_flow_logs_and_ipv6_are_switched() {
    let client = with_apps();
    let set = format!("POST {}", url("/apps/setPrivateIpGoogleAccess"));
    for (body, expected) in [(json!({"privateIpGoogleAccess": true}), true), (json!({}), false)] {
        client.ok(&set, body);
        assert_eq!(client.get(&url("/apps"))["privateIpGoogleAccess"], expected);
    }
    let on = apply(&client, json!({"logConfig": {"enable": true, "flowSampling": 0.25}}));
    assert_eq!(on["enableFlowLogs"], true);
    assert_has(
        &on["logConfig"],
        json!({"flowSampling": 0.25, "aggregationInterval": "INTERVAL_5_SEC"}),
    );
    assert_eq!(apply(&client, json!({"enableFlowLogs": false}))["logConfig"]["enable"], false);

    client.ok(
        &format!("PATCH {COMPUTE}/global/networks/main"),
        json!({"enableUlaInternalIpv6": true}),
    );
    let dual = apply(&client, json!({"stackType": "IPV4_IPV6", "ipv6AccessType": "INTERNAL"}));
    let parse = |range: &Value| text(range).parse::<ipnet::Ipv6Net>().unwrap();
    let network = client.get(&format!("{COMPUTE}/global/networks/main"));
    assert!(parse(&network["internalIpv6Range"]).contains(&parse(&dual["internalIpv6Prefix"])));
}
