use super::*;
use crate::{Fact, Object};

const NETWORK: &str = "//compute.googleapis.com/projects/acme-app/global/networks/main";
const APPS: &str =
    "//compute.googleapis.com/projects/acme-app/regions/us-central1/subnetworks/apps";
const POLICY: &str = "//cloudresourcemanager.googleapis.com/projects/acme-app/iamPolicy";

impl Client {
    fn by(&mut self, origin: &'static str) -> &Self {
        self.origin = Some(origin);
        self
    }

    fn object(&self, name: &str) -> Object {
        self.cloud.object(name).unwrap().unwrap()
    }
}

fn fact(object: &str, origin: &str) -> Fact {
    Fact { object: object.into(), element: None, present: true, origin: Some(origin.into()) }
}

#[test]
fn an_object_keeps_its_creator_through_changes() {
    let mut client = Client::new();
    let creator = "module.vpc[\"é 100%\"].network";
    client.by(creator).create_network("main");
    client.by("editor").ok(&format!("PATCH {COMPUTE}/global/networks/main"), json!({"mtu": 1500}));
    let network = client.object(NETWORK);
    assert_eq!(
        (network.origin.as_deref(), network.changed_by.as_deref()),
        (Some(creator), Some("editor"))
    );
    assert_eq!(network.kind, "compute.googleapis.com/Network");
    assert_eq!(network.body, client.get(&format!("{COMPUTE}/global/networks/main")));
    assert_eq!(client.object(&NETWORK.replace("main", "default")).origin, None);
}

#[test]
fn each_grant_keeps_its_origin_through_merged_writes() {
    let mut client = Client::new();
    let origin_of = |client: &Client, member: &str| {
        client.object(POLICY).elements.get(&format!("roles/viewer {member}")).cloned().flatten()
    };
    let (ann, bob) = ("user:ann@example.com", "user:bob@example.com");
    client.by("first").grant("roles/viewer", ann);
    client.by("second").grant("roles/viewer", bob);
    client.by("third").grant("roles/viewer", ann);
    assert_eq!(origin_of(&client, ann).as_deref(), Some("first"));
    assert_eq!(origin_of(&client, bob).as_deref(), Some("second"));
    assert_eq!(
        client.object(POLICY).elements.values().filter(|origin| origin.is_none()).count(),
        6
    );

    let only_bob = json!({"policy": {"bindings": [{"role": "roles/viewer", "members": [bob]}]}});
    client.by("remover").ok(&format!("POST {PROJECT}:setIamPolicy"), only_bob);
    assert_eq!(origin_of(&client, ann), None);
    client.by("fourth").grant("roles/viewer", ann);
    assert_eq!(origin_of(&client, ann).as_deref(), Some("fourth"));
    assert_eq!(origin_of(&client, bob).as_deref(), Some("second"));
}

#[test]
fn a_grant_relies_on_its_own_account_and_not_on_those_it_carries_along() {
    let mut client = Client::new();
    let early = json!({"policy": {"bindings": [{"role": "roles/viewer", "members": [format!("serviceAccount:{EMAIL}")]}]}});
    client.by("grant").refuses(
        &format!("POST {PROJECT}:setIamPolicy"),
        early,
        "400 INVALID_ARGUMENT: does not exist",
    );
    client.by("account").create_account("worker");
    client.by("grant").grant("roles/viewer", &format!("serviceAccount:{EMAIL}"));
    client.by("later").grant("roles/viewer", "serviceAccount:ci@other.iam.gserviceaccount.com");
    let accounts = |origin| {
        let mut facts = client.cloud.relied_on(origin).unwrap();
        facts.retain(|fact| fact.object.starts_with("//iam."));
        facts
    };
    let account = format!("//iam.googleapis.com/projects/acme-app/serviceAccounts/{EMAIL}");
    assert_eq!(accounts("grant"), [fact(&account, "account")]);
    let assumed =
        "//iam.googleapis.com/projects/-/serviceAccounts/ci@other.iam.gserviceaccount.com";
    assert_eq!(accounts("later"), [Fact { present: false, origin: None, ..fact(assumed, "") }]);
}

#[test]
fn refused_requests_record_what_decided_them() {
    let mut client = Client::new();
    let create = format!("POST {COMPUTE}/regions/us-central1/subnetworks");
    client.by("apps").refuses(&create, subnetwork("apps", "10.0.0.0/24"), "404 notFound: main");
    let absent = Fact { present: false, origin: None, ..fact(NETWORK, "") };
    assert_eq!(client.cloud.relied_on("apps").unwrap(), [absent]);

    client.by("network").create_network("main");
    client.by("apps").create_subnetwork("apps", "10.0.0.0/24");
    let url = format!("{COMPUTE}/regions/us-central1/subnetworks/apps");
    let fingerprint = client.get(&url)["fingerprint"].take();
    assert_eq!(client.cloud.relied_on("apps").unwrap(), [fact(NETWORK, "network")]);
    assert_eq!(client.cloud.relied_on("network").unwrap(), []);

    let pods = json!([{"rangeName": "pods", "ipCidrRange": "10.4.0.0/14"}]);
    let patch = json!({"fingerprint": fingerprint, "secondaryIpRanges": pods});
    client.by("cluster").ok(&format!("PATCH {url}"), patch);
    client.by("rival").refuses(&create, subnetwork("b", "10.5.0.0/24"), "400 invalid: conflicts");
    let pods = Fact { element: Some("secondaryIpRanges pods".into()), ..fact(APPS, "cluster") };
    assert_eq!(client.cloud.relied_on("rival").unwrap(), [fact(NETWORK, "network"), pods]);

    let delete = format!("DELETE {COMPUTE}/global/networks/main");
    client.by("network").refuses(&delete, Value::Null, "400 resourceInUseByAnotherResource: apps");
    assert_eq!(client.cloud.relied_on("network").unwrap(), [fact(APPS, "apps")]);
}
