//! The Kubernetes API of a cluster, after Kubernetes' API reference.

use serde_json::{Value, json};

use super::clusters::{CLUSTERS, create, prepared};
use super::{Client, assert_has, column};
use crate::fields::text;

const JSON: &str = "application/json";
const APPLY: &str = "application/apply-patch+yaml";
const MAPS: &str = "api/v1/namespaces/default/configmaps";

struct Kube {
    client: Client,
    host: String,
}

impl Kube {
    fn new() -> Self {
        let client = prepared();
        let host = text(&create(&client, json!({}))["endpoint"]).to_owned();
        Self { client, host }
    }

    fn send(&self, verb: &str, path: &str, media: &str, body: Vec<u8>) -> (u16, Value) {
        let request =
            http::Request::builder().method(verb).uri(format!("https://{}/{path}", self.host));
        let response =
            self.client.cloud.handle(request.header("content-type", media).body(body).unwrap());
        (response.status().as_u16(), serde_json::from_slice(response.body()).unwrap())
    }

    fn json(&self, verb: &str, path: &str, media: &str, body: Value) -> (u16, Value) {
        self.send(verb, path, media, body.to_string().into())
    }
}

#[test]
fn serves_only_the_clusters_that_it_made() {
    let Kube { client, host } = Kube::new();
    let serves = |host: &str| client.cloud.serves_cluster(host).unwrap();
    assert!(serves(&host) && serves(&format!("https://{host}:443")) && serves("10.0.0.2"));
    assert!(!serves("34.1.2.3") && !serves(&format!("https://{host}:8443")) && !serves(""));
    client.ok(&format!("DELETE {CLUSTERS}/one"), Value::Null);
    assert!(!serves(&host));

    let endpoints = json!({"ipEndpointsConfig": {"publicEndpoint": "34.1.2.3"}});
    let real = json!({"cluster": {"name": "real", "controlPlaneEndpointsConfig": endpoints}});
    let request = http::Request::post(CLUSTERS).body(real.to_string().into()).unwrap();
    assert_eq!(client.cloud.load(request).status(), 200);
    assert_eq!(client.get(&format!("{CLUSTERS}/real"))["endpoint"], "34.1.2.3");
    assert!(!serves("34.1.2.3"));
}

#[test]
fn refusals_are_statuses() {
    let kube = Kube::new();
    let named = |name: &str| json!({"metadata": {"name": name}});
    let cases = [
        ("POST", "api/v1/namespaces", named("default"), 409, "AlreadyExists"),
        ("POST", "api/v1/namespaces", named("a.b"), 422, "Invalid"),
        ("POST", "api/v1/namespaces/absent/configmaps", named("a"), 404, "NotFound"),
        ("POST", MAPS, json!({"metadata": {"name": "a"}, "data": {"a/b": ""}}), 422, "Invalid"),
        ("POST", MAPS, json!({"metadata": []}), 422, "Invalid"),
        ("POST", MAPS, json!({"metadata": 1}), 400, "BadRequest"),
        ("DELETE", "api/v1/namespaces/kube-system", Value::Null, 403, "Forbidden"),
        ("GET", "apis/apps/v1/deployments", Value::Null, 501, "NotImplemented"),
    ];
    for (verb, path, body, code, reason) in cases {
        let (status, reply) = kube.json(verb, path, JSON, body);
        assert_eq!(status, code, "{verb} {path}: {reply}");
        assert_has(&reply, json!({"kind": "Status", "code": code, "reason": reason}));
    }
}

#[test]
fn apply_owns_its_fields_and_conflicts_with_others() {
    let kube = Kube::new();
    let map = |data: Value| json!({"metadata": {"name": "a"}, "data": data});
    kube.json(
        "POST",
        &format!("{MAPS}?fieldManager=first"),
        JSON,
        map(json!({"x": "1", "y": "1"})),
    );
    let apply = |query: &str, data: Value| {
        kube.json("PATCH", &format!("{MAPS}/a?fieldManager=second{query}"), APPLY, map(data))
    };
    assert_eq!(apply("", json!({"x": "2"})).1["reason"], "Conflict");
    let (_, forced) = apply("&force=true", json!({"x": "2", "z": "2"}));
    assert_eq!(forced["data"], json!({"x": "2", "y": "1", "z": "2"}));
    assert_eq!(column(&forced["metadata"]["managedFields"], "manager"), ["first", "second"]);
    assert_eq!(apply("", json!({})).1["data"], json!({"y": "1"}));

    let patch = json!([{"op": "add", "path": "/data/z", "value": "3"}, {"op": "remove", "path": "/data/y"}]);
    let (_, patched) =
        kube.json("PATCH", &format!("{MAPS}/a"), "application/json-patch+json", patch);
    assert_eq!(patched["data"], json!({"z": "3"}));
}

#[test]
fn reads_protocol_buffers_and_hides_secrets() {
    let kube = Kube::new();
    let (secrets, media) =
        ("api/v1/namespaces/default/secrets", "application/vnd.kubernetes.protobuf");
    let body = b"k8s\0\x12\x12\x0a\x03\x0a\x01a\x12\x0b\x0a\x01k\x12\x06hidden";
    let (code, secret) = kube.send("POST", secrets, media, body.to_vec());
    assert_eq!((code, &secret["data"]), (201, &json!({"k": "aGlkZGVu"})));
    assert_eq!(kube.send("POST", secrets, media, body[..12].to_vec()).0, 400);

    let auth = json!({"clientCertificateConfig": {"issueClientCertificate": true}});
    let cluster = create(&kube.client, json!({"name": "two", "masterAuth": auth}));
    let everything = format!("{:?}", kube.client.cloud.objects().unwrap());
    assert!(!everything.contains("aGlkZGVu") && !everything.contains("_server"));
    assert!(!everything.contains(text(&cluster["masterAuth"]["clientKey"])));
}
