//! Refusals are from the descriptions in Compute's discovery document, unless a comment names
//! another source.

use serde_json::{Value, json};

use super::{COMPUTE, Client, LINK, assert_has, subnetwork, with};

const REGION: &str = "regions/us-central1";

/// `~` stands for the region.
fn url(path: &str) -> String {
    format!("{COMPUTE}/{}", path.replace('~', REGION))
}

fn expand(body: Value) -> Value {
    serde_json::from_str(&body.to_string().replace('~', REGION)).unwrap()
}

#[track_caller]
fn create(client: &Client, collection: &str, body: Value) -> Value {
    let name = body["name"].as_str().unwrap().to_owned();
    client.ok(&format!("POST {}", url(collection)), expand(body));
    client.get(&format!("{}/{name}", url(collection)))
}

/// Each case is laid over `base`, and names a part of the message.
#[track_caller]
fn check(client: &Client, collection: &str, base: Value, cases: &[(Value, &str)]) {
    for (change, words) in cases {
        let body = expand(with(with(base.clone(), json!({"name": "bad"})), change.clone()));
        client.refuses(
            &format!("POST {}", url(collection)),
            body,
            &format!("400 invalid: {words}"),
        );
    }
}

fn internal_rule(name: &str) -> Value {
    json!({
        "name": name,
        "loadBalancingScheme": "INTERNAL",
        "backendService": "~/backendServices/inner",
        "subnetwork": "~/subnetworks/main",
        "ports": ["80"],
    })
}

/// An external application load balancer up to its proxy, and an internal passthrough one.
fn client() -> Client {
    let client = Client::new();
    client.create_network("main");
    client.create_subnetwork("main", "10.0.0.0/24");
    for (collection, body) in [
        ("global/healthChecks", json!({"name": "web", "type": "TCP", "tcpHealthCheck": {}})),
        ("global/backendServices", json!({"name": "web"})),
        ("global/backendServices", json!({"name": "api"})),
        ("global/urlMaps", json!({"name": "web", "defaultService": "global/backendServices/web"})),
        ("global/targetHttpProxies", json!({"name": "web", "urlMap": "global/urlMaps/web"})),
        ("~/backendServices", json!({"name": "inner", "loadBalancingScheme": "INTERNAL"})),
        ("~/forwardingRules", internal_rule("inner")),
    ] {
        create(&client, collection, body);
    }
    client
}

#[test]
fn health_checks_and_backends_are_checked() {
    let client = client();
    let base = json!({"type": "TCP", "tcpHealthCheck": {}});
    check(
        &client,
        "global/healthChecks",
        base,
        &[
            (json!({"timeoutSec": 6}), "less than checkIntervalSec"),
            (json!({"type": "HTTP"}), "of this type"),
            (json!({"sourceRegions": ["us-east1"]}), "Exactly 3 regions"),
        ],
    );
    let zone = "zones/us-central1-a/networkEndpointGroups";
    create(&client, zone, json!({"name": "pods", "subnetwork": "~/subnetworks/main"}));
    let run =
        json!({"name": "run", "networkEndpointType": "SERVERLESS", "cloudRun": {"service": "a"}});
    create(&client, "~/networkEndpointGroups", run);
    let pods =
        |mode| json!({"backends": [{"group": format!("{zone}/pods"), "balancingMode": mode}]});
    let base = json!({"healthChecks": ["global/healthChecks/web"]});
    check(
        &client,
        "global/backendServices",
        base.clone(),
        &[
            (with(pods("RATE"), json!({"healthChecks": []})), "At least one health check"),
            (pods("RATE"), "Either maxRate or"),
            // From a report on Terraform's tracker.
            (pods("CONNECTION"), "Either maxConnections or"),
            (json!({"backends": [{"group": "~/networkEndpointGroups/run"}]}), "Serverless"),
        ],
    );
    // From a report on the tracker of terraform-google-lb-internal.
    check(
        &client,
        "~/backendServices",
        with(base, json!({"loadBalancingScheme": "INTERNAL"})),
        &[(pods("UTILIZATION"), "must be CONNECTION for an INTERNAL backend service")],
    );
    let line = format!("DELETE {}", url("global/backendServices/web"));
    client.refuses(&line, Value::Null, "400 resourceInUseByAnotherResource: urlMaps/web");
}

#[test]
fn url_maps_are_checked_and_their_tests_are_run() {
    let client = client();
    let (web, api) = ("global/backendServices/web", "global/backendServices/api");
    let matcher = |paths: Value| {
        let rules = json!([{"paths": paths, "service": api}]);
        json!({"pathMatchers": [{"name": "all", "defaultService": web, "pathRules": rules}]})
    };
    let test =
        |path, service| json!({"tests": [{"host": "a.test", "path": path, "service": service}]});
    let hosts = json!([{"hosts": ["*.test"], "pathMatcher": "all"}]);
    let base = with(json!({"defaultService": web, "hostRules": hosts}), matcher(json!(["/api/*"])));
    check(
        &client,
        "global/urlMaps",
        base.clone(),
        &[
            (
                json!({"defaultUrlRedirect": {"httpsRedirect": true}}),
                "Exactly one of defaultService",
            ),
            (json!({"defaultService": "~/backendServices/inner"}), "Must be a global resource"),
            (json!({"pathMatchers": []}), "Path matcher not found"),
            (matcher(json!(["/api*"])), "Invalid path pattern"),
            (matcher(json!(["/a", "/a"])), "Duplicate path pattern"),
            (test("/api", api), "Test failure"),
        ],
    );
    create(
        &client,
        "global/urlMaps",
        with(with(base, json!({"name": "ok"})), test("/api/v1", api)),
    );
    let body = json!({"urlMap": "global/urlMaps/ok"});
    let operation = client.ok(&format!("POST {}", url("targetHttpProxies/web/setUrlMap")), body);
    assert!(operation["selfLink"].as_str().unwrap().contains("/global/operations/"));
    let proxy = client.get(&url("global/targetHttpProxies/web"));
    assert_eq!(proxy["urlMap"], format!("{LINK}/global/urlMaps/ok"));
}

#[test]
fn forwarding_rules_are_checked() {
    let client = client();
    let address = create(&client, "global/addresses", json!({"name": "web"}));
    let base =
        json!({"target": "global/targetHttpProxies/web", "portRange": "80", "IPAddress": "web"});
    let rule =
        create(&client, "global/forwardingRules", with(base.clone(), json!({"name": "web"})));
    assert_has(&rule, json!({"IPAddress": address["address"], "portRange": "80-80"}));
    let managed = json!({"loadBalancingScheme": "EXTERNAL_MANAGED", "portRange": "81"});
    let bundle = json!({"target": "all-apis", "network": "global/networks/main"});
    check(
        &client,
        "global/forwardingRules",
        base,
        &[
            (json!({}), "would result in a conflict"),
            (managed, "does not match the backend service"),
            (json!({"ports": ["80"]}), "Only one of ports"),
            (with(bundle.clone(), json!({"name": "psc-apis"})), "1-20 characters"),
            (with(bundle, json!({"loadBalancingScheme": "EXTERNAL"})), "should not be set"),
        ],
    );
    check(
        &client,
        "~/forwardingRules",
        internal_rule(""),
        &[
            (json!({"subnetwork": null, "network": "global/networks/main"}), "custom subnet mode"),
            (json!({"ports": null, "portRange": "80"}), "not a range"),
        ],
    );
    // From GKE's guide to troubleshooting Ingress.
    create(
        &client,
        "~/backendServices",
        json!({"name": "l7", "loadBalancingScheme": "INTERNAL_MANAGED"}),
    );
    create(&client, "~/targetTcpProxies", json!({"name": "l7", "service": "~/backendServices/l7"}));
    let rule = json!({
        "name": "l7",
        "loadBalancingScheme": "INTERNAL_MANAGED",
        "target": "~/targetTcpProxies/l7",
        "subnetwork": "~/subnetworks/main",
        "portRange": "80",
    });
    check(
        &client,
        "~/forwardingRules",
        rule.clone(),
        &[(json!({}), "active proxy-only subnetwork")],
    );
    let purpose = json!({"purpose": "REGIONAL_MANAGED_PROXY", "role": "ACTIVE"});
    create(&client, "~/subnetworks", with(subnetwork("proxies", "10.1.0.0/24"), purpose));
    assert_has(&create(&client, "~/forwardingRules", rule), json!({"IPAddress": "10.0.0.3"}));
}

#[test]
fn an_endpoint_follows_its_attachment() {
    let client = client();
    let purpose = json!({"purpose": "PRIVATE_SERVICE_CONNECT"});
    create(&client, "~/subnetworks", with(subnetwork("nat", "10.1.0.0/24"), purpose));
    let attachment = json!({
        "name": "shop",
        "targetService": "~/forwardingRules/inner",
        "connectionPreference": "ACCEPT_MANUAL",
        "natSubnets": ["~/subnetworks/nat"],
    });
    let fingerprint =
        create(&client, "~/serviceAttachments", attachment.clone())["fingerprint"].take();
    check(
        &client,
        "~/serviceAttachments",
        attachment,
        &[
            (json!({}), "already used by another"),
            (json!({"natSubnets": ["~/subnetworks/main"]}), "purpose PRIVATE_SERVICE_CONNECT"),
        ],
    );
    let address =
        json!({"name": "shop", "addressType": "INTERNAL", "subnetwork": "~/subnetworks/main"});
    create(&client, "~/addresses", address);
    let endpoint =
        json!({"name": "shop", "target": "~/serviceAttachments/shop", "IPAddress": "shop"});
    create(&client, "~/forwardingRules", endpoint);
    let status = || client.get(&url("~/forwardingRules/shop"))["pscConnectionStatus"].take();
    assert_eq!(status(), "PENDING");
    let (shop, list) = (url("~/serviceAttachments/shop"), json!([{"projectIdOrNum": "acme-app"}]));
    client.ok(
        &format!("PATCH {shop}"),
        json!({"consumerAcceptLists": list, "fingerprint": fingerprint}),
    );
    assert_eq!(client.get(&shop)["connectedEndpoints"][0]["status"], "ACCEPTED");
    client.ok(&format!("DELETE {shop}"), Value::Null);
    assert_eq!(status(), "CLOSED");
}

#[test]
fn secrets_are_checked_and_never_shown() {
    let client = client();
    let made = || rcgen::generate_simple_self_signed(["acme.test".to_owned()]).unwrap();
    let (own, other) = (made(), made());
    let body = |key: &str| json!({"name": "web", "certificate": own.cert.pem(), "privateKey": key});
    let line = format!("POST {}", url("global/sslCertificates"));
    client.refuses(&line, body("hunter2"), "400 sslCertificateCouldNotParseKey: not be parsed");
    let mismatch = body(&other.signing_key.serialize_pem());
    client.refuses(&line, mismatch, "400 sslCertificateKeyMismatch: do not match");
    client.ok(&line, body(&own.signing_key.serialize_pem()));
    let iap = json!({"enabled": true, "oauth2ClientSecret": "hunter2"});
    let service = create(&client, "global/backendServices", json!({"name": "iap", "iap": iap}));
    assert!(service["iap"]["oauth2ClientSecretSha256"].as_str().unwrap().starts_with("f52fbd32"));
    for object in client.cloud.objects().unwrap() {
        let body = object.body.to_string();
        assert!(!body.contains("PRIVATE KEY") && !body.contains("hunter2"), "{body}");
    }
}

#[test]
fn a_security_policy_keeps_a_default_rule_and_distinct_priorities() {
    let client = Client::new();
    create(&client, "global/securityPolicies", json!({"name": "armor"}));
    let policy = url("global/securityPolicies/armor");
    let rule =
        json!({"priority": 1, "action": "deny(403)", "match": {"expr": {"expression": "true"}}});
    client.ok(&format!("POST {policy}/addRule"), rule.clone());
    for (method, body, words) in [
        ("addRule", rule, "same priorities"),
        ("removeRule?priority=2147483647", Value::Null, "must have a default rule"),
        ("removeRule?priority=2", Value::Null, "does not contain a rule"),
        ("patchRule?priority=1", json!({"action": "throttle"}), "requires rateLimitOptions"),
    ] {
        client.refuses(&format!("POST {policy}/{method}"), body, &format!("400 invalid: {words}"));
    }
    assert_eq!(client.get(&format!("{policy}/getRule?priority=1"))["action"], "deny(403)");
}
