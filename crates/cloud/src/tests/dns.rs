//! Refusals are from Cloud DNS's page of error messages, unless a comment names another source.

use serde_json::{Value, json};

use super::{Client, LINK, assert_has, column, with};

const DNS: &str = "https://dns.googleapis.com/dns/v1/projects/acme-app";

fn private_zone(name: &str) -> Value {
    let networks = json!([{"networkUrl": format!("{LINK}/global/networks/main")}]);
    json!({
        "name": name,
        "dnsName": "acme.test.",
        "visibility": "private",
        "privateVisibilityConfig": {"networks": networks},
    })
}

fn set(name: &str, record_type: &str, data: &[&str]) -> Value {
    json!({"name": format!("{name}acme.test."), "type": record_type, "ttl": 60, "rrdatas": data})
}

fn client() -> Client {
    let client = Client::new();
    client.create_network("main");
    client.ok(&format!("POST {DNS}/managedZones"), private_zone("main"));
    client.ok(&format!("POST {DNS}/managedZones/main/rrsets"), set("www.", "A", &["10.0.0.1"]));
    client
}

/// Checks the reason of a refusal, which DNS gives beside the status.
#[track_caller]
fn check(client: &Client, line: &str, body: Value, expected: &str) {
    let (code, reply) = client.send(&line.replace(' ', &format!(" {DNS}/")), body.clone());
    let reason = reply["error"]["errors"][0]["reason"].as_str().unwrap_or_default();
    assert_eq!(format!("{code} {reason}"), expected, "{body}: {reply}");
}

#[test]
fn a_zone_starts_with_its_apex_and_lists_records_in_pages() {
    let client = client();
    let url = format!("{DNS}/managedZones/main/rrsets");
    let first = client.get(&format!("{url}?maxResults=1"));
    let rest = client.get(&format!("{url}?pageToken={}", first["nextPageToken"].as_str().unwrap()));
    assert_has(&first["rrsets"][0], json!({"rrdatas": ["ns-gcp-private.googledomains.com."]}));
    assert_eq!(column(&rest["rrsets"], "type"), ["SOA", "A"]);
    let id = client.get(&format!("{DNS}/managedZones/main"))["id"].take();
    let by_id = format!("{DNS}/managedZones/{}/rrsets?name=WWW.acme.test.", id.as_str().unwrap());
    assert_eq!(column(&client.get(&by_id)["rrsets"], "type"), ["A"]);
    check(&client, "DELETE managedZones/main", Value::Null, "400 containerNotEmpty");
    let patched = client.ok(&format!("PATCH {url}/www.acme.test./A"), json!({"ttl": 5}));
    assert_has(&patched, json!({"ttl": 5, "rrdatas": ["10.0.0.1"]}));
    client.ok(&format!("DELETE {url}/www.acme.test./A"), Value::Null);
    client.ok(&format!("DELETE {DNS}/managedZones/main"), Value::Null);
    assert!(client.cloud.objects().unwrap().iter().all(|object| !object.name.contains("//dns.")));
}

#[test]
fn bad_records_are_refused() {
    let client = client();
    let long = "x".repeat(256);
    let geo = json!({"routingPolicy": {"geo": {"items": [{"location": "mars", "rrdatas": ["1.1.1.1"]}]}}});
    for (addition, expected) in [
        (set("www.", "A", &["10.0.0.2"]), "409 alreadyExists"),
        (set("www.", "CNAME", &["a.test."]), "400 cnameResourceRecordSetConflict"),
        (set("", "CNAME", &["a.test."]), "400 cnameResourceRecordSetConflict"),
        (set("a.", "CNAME", &["a.test.", "b.test."]), "400 invalidRecordCount"),
        (set("a.", "SOA", &["a.test. b.test. 1 2 3 4 5"]), "400 invalidZoneApex"),
        (set("*.", "NS", &["a.test."]), "400 wildcardNotAllowed"),
        (set("not", "A", &["10.0.0.2"]), "400 invalid"),
        (set("a..", "A", &["10.0.0.2"]), "400 invalid"),
        (set("a.", "GROUP", &["x"]), "400 invalid"),
        (set("a.", "A", &[]), "400 invalid"),
        (set("a.", "A", &["X.X.X.X"]), "400 invalid"),
        (set("a.", "CNAME", &["no-dot.test"]), "400 invalid"),
        (set("a.", "MX", &["mail.test."]), "400 invalid"),
        (set("a.", "TXT", &["\"open"]), "400 invalid"),
        (set("a.", "TXT", &[&long]), "400 invalid"),
        (with(set("a.", "A", &[]), geo), "400 invalid"),
    ] {
        check(
            &client,
            "POST managedZones/main/changes",
            json!({"additions": [addition]}),
            expected,
        );
    }
    let servers =
        with(set("", "NS", &["ns-gcp-private.googledomains.com."]), json!({"ttl": 21600}));
    for (deletion, expected) in [
        (set("www.", "A", &["10.0.0.2"]), "412 conditionNotMet"),
        (set("gone.", "A", &["10.0.0.2"]), "404 notFound"),
        (servers, "400 invalidZoneApex"),
    ] {
        check(
            &client,
            "POST managedZones/main/changes",
            json!({"deletions": [deletion]}),
            expected,
        );
    }
}

#[test]
fn a_change_swaps_an_address_for_an_alias_and_quotes_text() {
    let client = client();
    let change = json!({
        "deletions": [set("www.", "A", &["10.0.0.1"])],
        "additions": [set("www.", "CNAME", &["a.test."]), set("", "TXT", &[r#"a b "c \" d""#])],
    });
    let url = format!("{DNS}/managedZones/main/changes");
    let change = client.ok(&format!("POST {url}"), change);
    assert_eq!(change["additions"][1]["rrdatas"], json!([r#""a" "b" "c \" d""#]));
    assert_eq!(client.get(&format!("{url}/{}", change["id"].as_str().unwrap()))["status"], "done");
}

#[test]
fn bad_zones_and_policies_are_refused() {
    let client = client();
    let public = json!({"name": "public", "dnsName": "acme.test."});
    for (zone, expected) in [
        (private_zone("main"), "409 alreadyExists"),
        (private_zone("Main_2"), "400 invalid"),
        (with(public.clone(), json!({"dnsName": "com."})), "400 managedZoneDnsNameNotAvailable"),
        (with(public.clone(), json!({"dnsName": "acme.test"})), "400 invalid"),
        // These rules are in Google's overviews; their reasons are our own choice.
        (private_zone("second"), "400 dnsNameInUse"),
        (with(public, json!({"forwardingConfig": {}})), "400 invalid"),
        (with(private_zone("signed"), json!({"dnssecConfig": {"state": "on"}})), "400 invalid"),
    ] {
        check(&client, "POST managedZones", zone, expected);
    }
    let networks = private_zone("")["privateVisibilityConfig"].take();
    let policy = |name| with(json!({"name": name}), networks.clone());
    client.ok(&format!("POST {DNS}/policies"), policy("first"));
    check(&client, "POST policies", policy("second"), "400 invalid");
    // The official provider detaches a policy's networks before it deletes the policy.
    check(&client, "DELETE policies/first", Value::Null, "400 failedPrecondition");
    client.ok(&format!("PATCH {DNS}/policies/first"), json!({"networks": null}));
    client.ok(&format!("DELETE {DNS}/policies/first"), Value::Null);
}

#[test]
fn the_default_network_is_there_before_any_request_to_compute() {
    let mut zone = private_zone("inside");
    zone["privateVisibilityConfig"]["networks"][0]["networkUrl"] =
        format!("{LINK}/global/networks/default").into();
    Client::new().ok(&format!("POST {DNS}/managedZones"), zone);
}
