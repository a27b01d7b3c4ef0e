//! What all kinds share: hosts, envelopes, bodies, operations and lists.

use super::*;
use crate::services::APIS;

/// Source: the HTTP logs in GoogleCloudPlatform/k8s-config-connector.
#[test]
fn each_api_has_its_own_envelope() {
    let client = Client::new();
    for (url, has_errors, status) in [
        (format!("{COMPUTE}/global/networks/none"), true, Value::Null),
        (format!("{ACCOUNTS}/{EMAIL}"), true, json!("NOT_FOUND")),
        (format!("{SECRETS}/none"), false, json!("NOT_FOUND")),
    ] {
        let error = client.send(&format!("GET {url}"), Value::Null).1["error"].take();
        let errors =
            json!([{"domain": "global", "reason": "notFound", "message": error["message"]}]);
        let errors = has_errors.then_some(errors);
        assert_has(&error, json!({"code": 404, "status": status, "errors": errors}));
    }
}

#[test]
fn what_is_absent_answers_501_and_names_the_method() {
    let client = Client::new();
    for (verb, url, reason) in [
        ("POST", format!("{COMPUTE}/zones/us-central1-a/nodeGroups"), "notImplemented"),
        ("PATCH", format!("{COMPUTE}/global/routes/any"), "notImplemented"),
        ("POST", format!("{COMPUTE}/global/networks/default/switchToCustomMode"), "notImplemented"),
        ("GET", format!("{SECRETS}/key:unknown"), "UNIMPLEMENTED"),
        ("POST", format!("{PROJECT}:unknown"), "UNIMPLEMENTED"),
        (
            "GET",
            "https://redis.googleapis.com/v1/projects/acme-app/locations/us-east1/instances"
                .to_owned(),
            "UNIMPLEMENTED",
        ),
    ] {
        let expected = format!("501 {reason}: {verb} {}", url.trim_start_matches("https://"));
        client.refuses(&format!("{verb} {url}"), Value::Null, &expected);
    }
}

#[test]
fn malformed_and_oversized_requests_get_a_4xx() {
    let client = Client::new();
    let create = format!("POST {COMPUTE}/global/networks");
    for (body, code, reason) in [
        (b"{\"name\":".to_vec(), 400, "parseError"),
        (b"[]".to_vec(), 400, "parseError"),
        (b"{\"name\":\"\xff\"}".to_vec(), 400, "parseError"),
        (vec![b'['; 100_000], 400, "parseError"),
        (vec![b' '; (1 << 20) + 1], 413, "requestTooLarge"),
    ] {
        let (status, reply) = client.send_bytes(&create, body);
        assert_eq!((status, text(&reply["error"]["errors"][0]["reason"])), (code, reason));
    }
    client.refuses("GET /v1/projects/acme-app", Value::Null, "400 INVALID_ARGUMENT: absolute");
    client.refuses(&format!("GET {SECRETS}/a%2Fb"), Value::Null, "400 INVALID_ARGUMENT: a%2Fb");
}

/// Every method of every kind gets values of the wrong type in the fields that it reads.
#[test]
fn no_body_makes_a_method_fail_inside() {
    let client = Client::new();
    client.create_secret("default");
    client.ok(&format!("POST {SECRETS}/default:addVersion"), json!({"payload": {"data": "eA=="}}));
    client.create_account("worker");
    let junk = [json!(null), json!(""), json!(-1), json!([null]), json!([{}]), json!({"a": []})];
    let requests = ["policy", "payload", "options", "serviceAccount", "etag", "updateMask"];
    for api in APIS {
        for (kind, method) in api.kinds.iter().flat_map(|k| k.methods.iter().map(move |m| (k, m))) {
            let path = format!("{}{}", kind.path, if method.on_object { "/*" } else { "" })
                .replace("projects/*", "projects/acme-app")
                .replace("regions/*", "regions/us-central1")
                .replace("firewalls/*", "firewalls/default-allow-ssh")
                .replace("serviceAccounts/*", &format!("serviceAccounts/{EMAIL}"))
                .replace("versions/*", "versions/1")
                .replace('*', "default");
            if [http::Method::GET, http::Method::DELETE].contains(&method.verb) {
                continue;
            }
            let url = format!("https://{}/{}/{path}", api.host, api.roots[0]);
            for name in kind.fields.iter().map(|field| field.name).chain(requests) {
                for value in &junk {
                    let line = format!("{} {url}{}?updateMask={name}", method.verb, method.suffix);
                    let mut body = json!({});
                    if method.on_object && kind.lock.as_ref().is_some_and(|lock| lock.required) {
                        let (_, mut object) = client.send(&format!("GET {url}"), Value::Null);
                        body["fingerprint"] = object["fingerprint"].take();
                    }
                    let (code, reply) = client.send(&line, with(body, json!({name: value})));
                    let is_sound = code != 500 && !reply.to_string().contains("store failed");
                    assert!(is_sound, "{line} {name}={value}: {reply}");
                }
            }
        }
    }
}

#[test]
fn beta_and_the_shared_host_serve_the_same_objects() {
    let client = Client::new();
    let beta = LINK.replace("/v1/", "/beta/");
    let body = json!({"name": "main", "autoCreateSubnetworks": false, "description": LINK});
    let operation = client.ok(&format!("POST {beta}/global/networks"), body);
    assert_eq!(operation["targetLink"], format!("{beta}/global/networks/main"));
    assert_has(&client.get(text(&operation["targetLink"])), json!({"description": LINK}));
    let body = with(subnetwork("apps", "10.0.0.0/24"), json!({"network": operation["targetLink"]}));
    client.ok(&format!("POST {COMPUTE}/regions/us-east1/subnetworks"), body);
    let subnetwork = client.get(&format!("{LINK}/regions/us-east1/subnetworks/apps"));
    assert_eq!(subnetwork["network"], format!("{LINK}/global/networks/main"));
}

#[test]
fn an_operation_is_done_at_the_chosen_poll() {
    for polls in [0, 1, 3] {
        let cloud = Cloud::in_memory(Options { operation_polls: polls, ..options() }).unwrap();
        let client = Client::of(cloud);
        client.create_network("main");
        let create = format!("POST {COMPUTE}/regions/us-east1/subnetworks");
        let mut operation = client.ok(&create, subnetwork("apps", "10.0.0.0/24"));
        let url = format!("{LINK}/regions/us-east1/operations/{}", text(&operation["name"]));
        assert_has(
            &operation,
            json!({"selfLink": url, "region": format!("{LINK}/regions/us-east1")}),
        );
        for poll in 0..polls {
            assert_has(&operation, json!({"status": "RUNNING", "endTime": null}));
            let line = if poll == 1 { format!("POST {url}/wait") } else { format!("GET {url}") };
            operation = client.ok(&line, Value::Null);
        }
        assert_has(
            &operation,
            json!({"status": "DONE", "progress": 100, "operationType": "insert"}),
        );
        assert_eq!(client.get(&url), operation);
        let misplaced = format!("GET {}", url.replace("regions/us-east1", "global"));
        client.refuses(&misplaced, Value::Null, "404 notFound: global/operations");
    }
}

#[test]
fn paging_survives_writes_between_pages() {
    let client = Client::new();
    for name in ["a", "a-1", "b", "c"] {
        client.create_network(name);
    }
    let list = format!("{COMPUTE}/global/networks?maxResults=2");
    let first = client.get(&list);
    assert_has(&first, json!({"kind": "compute#networkList"}));
    assert_eq!(column(&first["items"], "name"), ["a", "a-1"]);
    for name in ["a-1", "b"] {
        client.ok(&format!("DELETE {COMPUTE}/global/networks/{name}"), Value::Null);
    }
    let token = text(&first["nextPageToken"]);
    let last = client.get(&format!("{list}&pageToken={token}"));
    assert_eq!(column(&last["items"], "name"), ["c", "default"]);
    assert_has(&last, json!({"nextPageToken": null}));

    for query in [&format!("pageToken={token}"), "pageToken=x", "maxResults=-1"] {
        let line = format!("GET {COMPUTE}/global/firewalls?{query}");
        client.refuses(&line, Value::Null, "400 invalid: Invalid value for field");
    }
}

#[test]
fn an_etag_reads_the_same_in_both_alphabets_of_base64() {
    for api in crate::services::APIS {
        assert!(!(api.etag)(0xfbff_fbff_fbff_fbff).contains(['+', '/']), "{}", api.host);
    }
}
