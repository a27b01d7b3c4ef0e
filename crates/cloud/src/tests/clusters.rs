//! Kubernetes Engine. Defaults are those of Config Connector's recorded replies.

use serde_json::{Value, json};

use super::{COMPUTE, Client, EMAIL, assert_has, column, subnetwork, with};
use crate::fields::{items, text};
use crate::names::last_segment;

pub const CLUSTERS: &str =
    "https://container.googleapis.com/v1/projects/acme-app/locations/us-central1-a/clusters";
const SCOPES: &str = "https://www.googleapis.com/auth/";

/// A cloud with the network `main` and its subnetwork `nodes`.
pub fn prepared() -> Client {
    let client = Client::new();
    client.create_network("main");
    let ranges =
        json!({"secondaryIpRanges": [{"rangeName": "pods", "ipCidrRange": "10.4.0.0/16"}]});
    let nodes = with(subnetwork("nodes", "10.0.0.0/24"), ranges);
    client.ok(&format!("POST {COMPUTE}/regions/us-central1/subnetworks"), nodes);
    client
}

fn request(more: Value) -> Value {
    let usual =
        json!({"name": "one", "initialNodeCount": 1, "network": "main", "subnetwork": "nodes"});
    json!({"cluster": with(usual, more)})
}

pub fn create(client: &Client, more: Value) -> Value {
    let operation = client.ok(&format!("POST {CLUSTERS}"), request(more));
    client.get(&format!("{CLUSTERS}/{}", last_segment(text(&operation["targetLink"]))))
}

fn names(client: &Client) -> Vec<String> {
    client.cloud.objects().unwrap().into_iter().map(|object| object.name).collect()
}

#[test]
fn a_cluster_brings_its_parts_and_takes_all_but_the_identity_pool_away() {
    let client = prepared();
    let before = names(&client);
    let cluster = create(
        &client,
        json!({
            "workloadIdentityConfig": {"workloadPool": "acme-app.svc.id.goog"},
            "privateClusterConfig": {"enablePrivateNodes": true, "masterIpv4CidrBlock": "172.16.0.0/28"},
        }),
    );
    assert_has(&cluster, json!({"releaseChannel": {"channel": "REGULAR"}, "currentNodeCount": 1}));
    assert_eq!(cluster["privateClusterConfig"]["privateEndpoint"], "172.16.0.2");
    assert_eq!(cluster["nodeConfig"]["workloadMetadataConfig"]["mode"], "GKE_METADATA");
    assert_eq!(client.get(text(&cluster["instanceGroupUrls"][0]))["targetSize"], 1);
    let nodes = format!("{COMPUTE}/regions/us-central1/subnetworks/nodes");
    assert_eq!(
        client.get(&nodes)["secondaryIpRanges"][1]["ipCidrRange"],
        cluster["clusterIpv4Cidr"]
    );
    let rules = client.get(&format!("{COMPUTE}/global/firewalls"));
    let own =
        column(&rules["items"], "name").into_iter().filter(|name| name.starts_with("gke-one-"));
    let purposes: Vec<_> = own.filter_map(|name| name.rsplit('-').next()).collect();
    assert_eq!(purposes, ["all", "exkubelet", "inkubelet", "master", "vms"]);
    client.refuses(
        &format!("DELETE {nodes}"),
        Value::Null,
        "400 resourceInUseByAnotherResource: used",
    );

    client.ok(&format!("DELETE {CLUSTERS}/one"), Value::Null);
    let left: Vec<_> = names(&client).into_iter().filter(|name| !before.contains(name)).collect();
    let pools = "//iam.googleapis.com/projects/acme-app/locations/global/workloadIdentityPools";
    assert_eq!(left, [format!("{pools}/acme-app.svc.id.goog")]);
    assert_eq!(column(&client.get(&nodes)["secondaryIpRanges"], "rangeName"), ["pods"]);
}

/// From GKE's page on access scopes, and gcloud's help for `--scopes`.
#[test]
fn scopes_depend_on_the_account_and_gain_logging_and_monitoring() {
    let client = prepared();
    client.create_account("worker");
    create(&client, json!({}));
    let usual = "devstorage.read_only logging.write monitoring service.management.readonly \
                 servicecontrol trace.append";
    let cases = [
        (json!({}), usual),
        (json!({"serviceAccount": EMAIL}), "cloud-platform"),
        (json!({"oauthScopes": [format!("{SCOPES}cloud-platform")]}), "cloud-platform"),
        (json!({"oauthScopes": [format!("{SCOPES}pubsub")]}), "logging.write monitoring pubsub"),
    ];
    for (i, (config, expected)) in cases.into_iter().enumerate() {
        let pool = json!({"nodePool": {"name": format!("p{i}"), "config": config}});
        client.ok(&format!("POST {CLUSTERS}/one/nodePools"), pool);
        let pool = client.get(&format!("{CLUSTERS}/one/nodePools/p{i}"));
        let scopes = items(&pool["config"]["oauthScopes"]).iter().map(|s| last_segment(text(s)));
        assert_eq!(scopes.collect::<Vec<_>>().join(" "), expected);
    }
}

#[test]
fn refuses_faulty_clusters() {
    let client = prepared();
    client.create_network("other");
    let policy = |policy: Value| json!({"ipAllocationPolicy": policy});
    let cases = [
        // From the discovery document.
        (json!({"name": "One"}), "cluster.name"),
        (json!({"locations": ["us-central1-b"]}), "primary zone"),
        (json!({"locations": ["us-central1-a", "us-east1-b"]}), "not a valid zone"),
        (json!({"nodePools": [{"name": "a"}]}), "both cluster.initial_node_count and a node pool"),
        (policy(json!({"useRoutes": true, "useIpAliases": true})), "Only one of"),
        // From the provider's documentation.
        (json!({"autopilot": {"enabled": true}}), "must be regional"),
        (json!({"workloadIdentityConfig": {"workloadPool": "x.svc.id.goog"}}), "only supported"),
        (json!({"databaseEncryption": {"state": "ENCRYPTED"}}), "needs a key"),
        (json!({"authenticatorGroupsConfig": {"securityGroup": "a@b.c"}}), "gke-security-groups"),
        // GoogleCloudPlatform/gke-networking-demos 37.
        (json!({"initialClusterVersion": "1.14.7-gke.10"}), "\"1.14.7-gke.10\" is unsupported"),
        // gitpod-io/gitpod-gke-guide 21.
        (json!({"network": "absent"}), "\"absent\" does not exist"),
        (json!({"subnetwork": "absent"}), "does not exist"),
        // cilium/cilium.io 764.
        (json!({"subnetwork": null}), "uses manual subnet mode"),
        // hashicorp/terraform-provider-google 7895.
        (json!({"network": "other"}), "is not valid for Network \"other\""),
        // fabianlee/gcp-gke-clusters-ingress 2.
        (policy(json!({"clusterSecondaryRangeName": "x"})), "Pod secondary range \"x\" not found"),
        // gruntwork-io/terraform-google-gke 118.
        (
            policy(
                json!({"clusterSecondaryRangeName": "pods", "servicesSecondaryRangeName": "pods"}),
            ),
            "should not be the same",
        ),
        // legion-platform/legion 989.
        (policy(json!({"clusterIpv4CidrBlock": "10.4.0.0/17"})), "conflicts with"),
        // GKE's page on troubleshooting private clusters.
        (
            json!({"privateClusterConfig": {"masterIpv4CidrBlock": "10.0.0.0/28"}}),
            "overlaps with an existing",
        ),
        (json!({"initialNodeCount": 0}), "must be greater than zero"),
    ];
    for (more, words) in cases {
        client.refuses(
            &format!("POST {CLUSTERS}"),
            request(more),
            &format!("400 INVALID_ARGUMENT: {words}"),
        );
    }
    let nowhere = format!("POST {}", CLUSTERS.replace("us-central1-a", "us-middle1"));
    client.refuses(&nowhere, request(json!({})), "400 INVALID_ARGUMENT: does not exist");
}

#[test]
fn refuses_faulty_pools() {
    let client = prepared();
    create(&client, json!({}));
    let config = |config: Value| json!({"config": config});
    let cases = [
        // From the discovery document.
        (config(json!({"machineType": "e2-huge-3"})), "e2-huge-3"),
        (config(json!({"metadata": {"kube-env": "x"}})), "is reserved"),
        (config(json!({"serviceAccount": EMAIL})), "does not exist"),
        (config(json!({"tags": ["Web"]})), "RFC 1035"),
        (config(json!({"workloadMetadataConfig": {"mode": "GKE_METADATA"}})), "Workload Identity"),
        (
            json!({"autoscaling": {"enabled": true, "minNodeCount": 3, "maxNodeCount": 2}}),
            "less than",
        ),
        (json!({"networkConfig": {"podRange": "x"}}), "\"x\" not found"),
        (json!({"version": "1.36"}), "greater minor version"),
        // nkoson/gke-tutorial 8.
        (
            json!({"management": {"autoRepair": true}}),
            "cannot be false when release_channel REGULAR",
        ),
    ];
    for (more, words) in cases {
        let pool = json!({"nodePool": with(json!({"name": "two"}), more)});
        client.refuses(
            &format!("POST {CLUSTERS}/one/nodePools"),
            pool,
            &format!("400 INVALID_ARGUMENT: {words}"),
        );
    }
}

#[test]
fn updates_reach_the_nodes() {
    let client = prepared();
    create(&client, json!({}));
    let pool = format!("{CLUSTERS}/one/nodePools/default-pool");
    client.ok(&format!("POST {pool}:setSize"), json!({"nodeCount": 2}));
    client.ok(&format!("PUT {pool}"), json!({"machineType": "e2-small"}));
    let zones = json!({"desiredLocations": ["us-central1-a", "us-central1-b"]});
    client.ok(&format!("PUT {CLUSTERS}/one"), json!({"update": zones}));
    let objects = client.cloud.objects().unwrap();
    let nodes = objects.iter().filter(|object| object.kind == "compute.googleapis.com/Instance");
    let types: Vec<_> = nodes.map(|node| last_segment(text(&node.body["machineType"]))).collect();
    assert_eq!(types, ["e2-small"; 4]);
    // From the discovery document.
    let stale = json!({"labelFingerprint": "old"});
    client.refuses(
        &format!("POST {CLUSTERS}/one:setResourceLabels"),
        stale,
        "400 FAILED_PRECONDITION: labelFingerprint",
    );
    client.refuses(
        &format!("PUT {CLUSTERS}/one"),
        json!({"update": {"etag": "old"}}),
        "409 ABORTED: etag",
    );
}

/// gke-labs/kube-agents 920.
#[test]
fn autopilot_keeps_its_pools_to_itself() {
    let (client, clusters) = (prepared(), CLUSTERS.replace("us-central1-a", "us-central1"));
    let autopilot = json!({"autopilot": {"enabled": true}, "initialNodeCount": null});
    client.ok(&format!("POST {clusters}"), request(autopilot));
    let all = client.get(&CLUSTERS.replace("us-central1-a", "-"));
    assert_eq!(
        all["clusters"][0]["workloadIdentityConfig"]["workloadPool"],
        "acme-app.svc.id.goog"
    );
    client.refuses(
        &format!("GET {clusters}/one/nodePools"),
        Value::Null,
        "400 INVALID_ARGUMENT: cannot be accessed",
    );
}

#[test]
fn a_cluster_that_provisions_nodes_has_an_upgrade_strategy() {
    let defaults = json!({"upgradeSettings": {}});
    let autoscaling =
        json!({"enableNodeAutoprovisioning": true, "autoprovisioningNodePoolDefaults": defaults});
    let cluster = create(&prepared(), json!({"autoscaling": autoscaling}));
    let defaults = &cluster["autoscaling"]["autoprovisioningNodePoolDefaults"];
    assert_eq!(defaults["upgradeSettings"], json!({"strategy": "SURGE"}));
}
