use super::*;

const REGION: &str = "regions/us-central1";
const MAIN: &str = "global/networks/main";
const APPS: &str = "regions/us-central1/subnetworks/apps";

fn client() -> Client {
    let client = Client::new();
    client.create_network("main");
    let pods = json!({"secondaryIpRanges": [{"rangeName": "pods", "ipCidrRange": "10.4.0.0/16"}]});
    create(&client, "subnetworks", with(subnetwork("apps", "10.0.0.0/24"), pods));
    create(&client, "routers", json!({"name": "main", "network": MAIN, "bgp": {"asn": 64512}}));
    client
}

fn create(client: &Client, collection: &str, body: Value) -> Value {
    client.insert(&format!("{REGION}/{collection}"), body)
}

fn patch(router: &str) -> String {
    format!("PATCH {COMPUTE}/{REGION}/routers/{router}")
}

fn nat(name: &str, option: &str, ranges: &[&str]) -> Value {
    let source =
        json!({"name": APPS, "sourceIpRangesToNat": [option], "secondaryIpRangeNames": ranges});
    json!({
        "name": name,
        "natIpAllocateOption": "AUTO_ONLY",
        "sourceSubnetworkIpRangesToNat": "LIST_OF_SUBNETWORKS",
        "subnetworks": [source],
    })
}

/// Sources: GoogleCloudPlatform/cloud-foundation-fabric issue 2383; google/osv.dev pull request
/// 5629; the discovery document of Compute v1, schema RouterNat.
#[test]
fn a_range_has_one_nat_and_an_address_one_user() {
    let client = client();
    let address = create(&client, "addresses", json!({"name": "out"}))["selfLink"].take();
    let manual = json!({"natIpAllocateOption": "MANUAL_ONLY", "natIps": [address]});
    let nodes = with(nat("nodes", "PRIMARY_IP_RANGE", &[]), manual.clone());
    client.ok(&patch("main"), json!({"nats": [nodes]}));
    assert_eq!(client.get(text(&address))["status"], "IN_USE");
    create(&client, "routers", json!({"name": "second", "network": MAIN}));

    let pods = nat("pods", "LIST_OF_SECONDARY_IP_RANGES", &["pods"]);
    let all = "ALL_SUBNETWORKS_ALL_IP_RANGES";
    let dynamic = |more| with(json!({"enableDynamicPortAllocation": true}), more);
    for (change, expected) in [
        (nat("pods", "ALL_IP_RANGES", &[]), "400 invalid: conflicts with the Nat 'nodes'"),
        (json!({"sourceSubnetworkIpRangesToNat": all}), "400 invalid: the Nat 'nodes'"),
        (nat("pods", "LIST_OF_SECONDARY_IP_RANGES", &["x"]), "400 invalid: no such range"),
        (manual, "400 ipInUseByAnotherResource: routers/main"),
        (json!({"natIps": [format!("{REGION}/addresses/x")]}), "404 notFound: addresses/x"),
        (json!({"subnetworks": []}), "400 invalid: At least one"),
        (dynamic(json!({"minPortsPerVm": 48})), "400 invalid: power of two"),
        (dynamic(json!({"enableEndpointIndependentMapping": true})), "400 invalid: dynamic"),
    ] {
        client.refuses(&patch("second"), json!({"nats": [with(pods.clone(), change)]}), expected);
    }
    client.ok(&patch("second"), json!({"nats": [pods]}));
    let expected = "400 resourceInUseByAnotherResource: routers/main";
    client.refuses(&format!("DELETE {COMPUTE}/{APPS}"), Value::Null, expected);
}

#[test]
fn a_nat_does_not_rely_on_what_the_others_in_its_patch_use() {
    let mut client = client();
    let address = create(&client, "addresses", json!({"name": "out"}))["selfLink"].take();
    let manual = json!({"natIpAllocateOption": "MANUAL_ONLY", "natIps": [address]});
    let nodes = with(nat("nodes", "PRIMARY_IP_RANGE", &[]), manual);
    client.ok(&patch("main"), json!({"nats": [nodes]}));
    client.origin = Some("pods");
    let pods = nat("pods", "LIST_OF_SECONDARY_IP_RANGES", &["pods"]);
    client.ok(&patch("main"), json!({"nats": [nodes, pods]}));
    let facts = client.cloud.relied_on("pods").unwrap();
    assert!(facts.iter().any(|fact| fact.element.as_deref() == Some("secondaryIpRanges pods")));
    assert!(!facts.iter().any(|fact| fact.object.contains("/addresses/")), "{facts:?}");
}

/// Source: the discovery document of Compute v1, schemas VpnTunnel, RouterInterface and
/// RouterBgpPeer.
#[test]
fn a_tunnel_and_its_session_are_checked_and_keep_no_secret() {
    let client = client();
    create(&client, "vpnGateways", json!({"name": "ha", "network": MAIN}));
    create(&client, "targetVpnGateways", json!({"name": "classic", "network": MAIN}));
    create(&client, "routers", json!({"name": "far", "network": "global/networks/default"}));
    let office = json!({"name": "office", "interfaces": [{"ipAddress": "8.8.8.8"}]});
    client.insert("global/externalVpnGateways", office);
    let tunnel = json!({
        "name": "out",
        "vpnGateway": format!("{REGION}/vpnGateways/ha"),
        "peerExternalGateway": "global/externalVpnGateways/office",
        "router": format!("{REGION}/routers/main"),
        "sharedSecret": "hunter2",
    });
    let classic = format!("{REGION}/targetVpnGateways/classic");
    let classic = json!({"vpnGateway": null, "targetVpnGateway": classic, "peerIp": "8.8.8.8"});
    client.refuses_each(
        &format!("{REGION}/vpnTunnels"),
        tunnel.clone(),
        [
            (json!({"sharedSecret": null}), "400 invalid: resource.sharedSecret"),
            (json!({"router": null}), "400 invalid: needs a router"),
            (json!({"router": format!("{REGION}/routers/far")}), "400 invalid: in the network"),
            (json!({"peerExternalGatewayInterface": 1}), "400 invalid: no such interface"),
            (classic, "400 invalid: forwarding rule for ESP"),
        ],
    );
    let tunnel = create(&client, "vpnTunnels", tunnel);
    assert_eq!(tunnel["peerIp"], "8.8.8.8");

    let interface =
        json!({"name": "out", "ipRange": "169.254.0.2/30", "linkedVpnTunnel": tunnel["selfLink"]});
    let peer = json!({"name": "office", "interfaceName": "out", "peerAsn": 64513});
    let session = |on_interface, on_peer| {
        json!({
            "interfaces": [with(interface.clone(), on_interface)],
            "bgpPeers": [with(peer.clone(), on_peer)],
            "md5AuthenticationKeys": [{"name": "key", "key": "hunter2"}],
        })
    };
    for (on_interface, on_peer, expected) in [
        (json!({"ipRange": "10.0.0.1/30"}), json!({}), "400 invalid: link-local"),
        (json!({}), json!({"interfaceName": "x"}), "400 invalid: no such interface"),
        (json!({}), json!({"peerIpAddress": "169.254.1.1"}), "400 invalid: range of the interface"),
        (json!({}), json!({"advertisedGroups": ["ALL_SUBNETS"]}), "400 invalid: CUSTOM"),
    ] {
        client.refuses(&patch("main"), session(on_interface, on_peer), expected);
    }
    client.ok(&patch("main"), session(json!({}), json!({})));
    let ends = json!({"ipAddress": "169.254.0.2", "peerIpAddress": "169.254.0.1"});
    assert_has(&client.get(&format!("{COMPUTE}/{REGION}/routers/main"))["bgpPeers"][0], ends);
    assert!(
        client.cloud.objects().unwrap().iter().all(|o| !o.body.to_string().contains("hunter2"))
    );
}

/// Source: the official provider's examples and its validator of a router's ASN.
#[test]
fn a_partner_attachment_needs_a_router_with_googles_number() {
    let client = client();
    let router = format!("{REGION}/routers/main");
    let attachment = json!({"name": "vlan", "type": "PARTNER", "router": router});
    let post = format!("POST {COMPUTE}/{REGION}/interconnectAttachments");
    client.refuses(&post, attachment.clone(), "400 invalid: must be 16550");
    client.refuses(&patch("main"), json!({"bgp": {"asn": 15169}}), "400 invalid: private ASN");
    client.ok(&patch("main"), json!({"bgp": {"asn": 16550}}));
    assert_eq!(create(&client, "interconnectAttachments", attachment)["state"], "PENDING_PARTNER");
}
