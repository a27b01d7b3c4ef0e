//! Disks, images and instances. Unless a comment names another source, a refusal rests on the
//! descriptions in the discovery document and in the official provider's pages.

use serde_json::{Value, json};

use super::{COMPUTE, Client, LINK, assert_has, with};
use crate::services::compute::machine_types;

pub const ZONE: &str = "zones/us-central1-a";
pub const DEBIAN: &str = "projects/debian-cloud/global/images/family/debian-12";

fn vm(name: &str, more: Value) -> Value {
    let base = json!({
        "name": name,
        "machineType": format!("{ZONE}/machineTypes/e2-small"),
        "disks": [boot(json!({}))],
        "networkInterfaces": [{"network": "global/networks/default"}],
    });
    with(base, more)
}

fn boot(new: Value) -> Value {
    let new = with(json!({"sourceImage": DEBIAN}), new);
    json!({"boot": true, "autoDelete": true, "initializeParams": new})
}

fn post(path: &str) -> String {
    format!("POST {COMPUTE}/{ZONE}/{path}")
}

#[test]
fn machine_types_are_known_by_their_names() {
    let known = "e2-micro e2-standard-4 n1-standard-1 n2d-highmem-96 c3-standard-8-lssd \
                 a2-highgpu-1g custom-1-1024 n2-custom-2-32768-ext e2-custom-medium-4096";
    let unknown = "e2-standard-3 e2-highmem-32 n2-standard-1 t2.micro e2-standard-04 custom-3-4096 \
                   n2-custom-2-32768 e2-custom-2-1000 e2-standard-4-lssd custom a2-highgpu-65535g";
    for (names, exists) in [(known, true), (unknown, false)] {
        for name in names.split_whitespace() {
            assert_eq!(machine_types::exists("us-central1-a", name), exists, "{name}");
        }
    }
}

#[test]
fn public_images_are_served_without_their_projects_springing_up() {
    let client = Client::new();
    let root = COMPUTE.trim_end_matches("/acme-app");
    for (project, family, image) in [
        ("debian-cloud", "debian-12-arm64", "debian-12-bookworm-arm64-v20260114"),
        ("ubuntu-os-cloud", "ubuntu-2404-lts-amd64", "ubuntu-2404-noble-amd64-v20260114"),
        ("cos-cloud", "cos-stable", "cos-stable-18867-294-76"),
        ("deeplearning-platform-release", "any-cu999", "any-cu999-v20260114"),
    ] {
        let images = format!("{root}/{project}/global/images");
        let newest = client.get(&format!("{images}/family/{family}"));
        assert_has(&newest, json!({"name": image, "family": family}));
        assert_eq!(client.get(&format!("{images}/{image}")), newest);
        client.refuses(&format!("GET {images}/{family}"), Value::Null, "404 notFound: not found");
    }
    assert!(client.cloud.objects().unwrap().iter().all(|o| !o.name.contains("debian-cloud")));
}

#[test]
fn an_instance_gets_its_disk_and_addresses_and_takes_the_disk_with_it() {
    let client = Client::new();
    let nic = json!({"accessConfigs": [{}], "aliasIpRanges": [{"ipCidrRange": "/28"}]});
    client.ok(&post("instances"), vm("app", json!({"networkInterfaces": [nic]})));
    let instance = client.get(&format!("{COMPUTE}/{ZONE}/instances/app"));
    assert_has(
        &instance["networkInterfaces"][0],
        json!({
            "name": "nic0",
            "subnetwork": format!("{LINK}/regions/us-central1/subnetworks/default"),
            "networkIP": "10.128.0.2",
            "aliasIpRanges": [{"ipCidrRange": "10.128.0.16/28"}],
        }),
    );
    assert_has(&instance["disks"][0], json!({"diskSizeGb": "10", "initializeParams": null}));
    assert_eq!(instance["shieldedInstanceConfig"]["enableVtpm"], true);
    let disk = format!("{COMPUTE}/{ZONE}/disks/app");
    assert_eq!(client.get(&disk)["users"], json!([instance["selfLink"]]));
    let in_use = "400 resourceInUseByAnotherResource: instances/app";
    client.refuses(&format!("DELETE {disk}"), Value::Null, in_use);
    client.ok(&format!("DELETE {COMPUTE}/{ZONE}/instances/app"), Value::Null);
    client.refuses(&format!("GET {disk}"), Value::Null, "404 notFound: disks/app");
}

#[test]
fn faulty_instances_are_refused() {
    let client = Client::new();
    client.create_network("main");
    client.ok(&post("instances"), vm("first", json!({})));
    client.ok(&post("disks"), json!({"name": "blank"}));
    let of_type = |name: &str| format!("{ZONE}/machineTypes/{name}");
    let nic = |nic: Value| json!({"networkInterfaces": [nic]});
    let disk = |new: Value| json!({"disks": [boot(new)]});
    let old_disk = json!({"diskType": format!("{ZONE}/diskTypes/pd-ssd")});
    for (more, expected) in [
        // gruntwork-io/terratest, issue 1132.
        (json!({"machineType": of_type("e2-standard-3")}), "400 invalid: does not exist in zone"),
        (
            json!({"machineType": "zones/us-east1-b/machineTypes/e2-small"}),
            "400 invalid: same zone",
        ),
        (json!({"machineType": of_type("t2a-standard-1")}), "400 badRequest: architecture"),
        (
            with(disk(old_disk), json!({"machineType": of_type("n4-standard-2")})),
            "400 badRequest: pd-ssd disk type cannot be used",
        ),
        (disk(json!({"diskSizeGb": 5})), "400 invalid: smaller than the image size (10 GB)"),
        (disk(json!({"sourceImage": DEBIAN.replace("12", "9")})), "404 notFound: debian-9"),
        (disk(json!({"diskName": "blank"})), "409 alreadyExists: disks/blank"),
        (
            json!({"disks": [boot(json!({})), {"source": format!("{ZONE}/disks/first")}]}),
            "400 resourceInUseByAnotherResource: instances/first",
        ),
        (nic(json!({"network": "global/networks/main"})), "400 invalid: custom subnetmode"),
        (nic(json!({"subnetwork": "regions/us-east1/subnetworks/default"})), "400 invalid: Scope"),
        (nic(json!({"networkIP": "10.128.0.2"})), "400 ipInUseByAnotherResource: instances/first"),
        (nic(json!({"stackType": "IPV4_IPV6"})), "400 invalid: no IPv6 range"),
        (json!({"tags": {"items": ["Web"]}}), "400 invalid: regex"),
        (
            json!({"serviceAccounts": [{"email": super::EMAIL}]}),
            "400 externalResourceNotFound: serviceAccount",
        ),
        (
            json!({"scheduling": {"preemptible": true, "automaticRestart": true}}),
            "400 invalid: AutomaticRestart",
        ),
        (
            json!({"confidentialInstanceConfig": {"enableConfidentialCompute": true}}),
            "400 invalid: compatible machine types",
        ),
    ] {
        client.refuses(&post("instances"), vm("app", more), expected);
    }
}

#[test]
fn some_changes_need_a_stopped_machine_or_a_fresh_fingerprint() {
    let client = Client::new();
    client.ok(&post("instances"), vm("app", json!({"deletionProtection": true})));
    let larger = json!({"machineType": format!("{ZONE}/machineTypes/e2-medium")});
    let resize = post("instances/app/setMachineType");
    client.refuses(&resize, larger.clone(), "400 resourceNotReady: TERMINATED");
    client.ok(&post("instances/app/stop"), Value::Null);
    client.ok(&resize, larger);
    let stale = json!({"fingerprint": "AAAA", "items": []});
    client.refuses(&post("instances/app/setTags"), stale, "412 conditionNotMet: fingerprint");
    client.refuses(&post("disks/app/resize"), json!({"sizeGb": 9}), "400 invalid: must be larger");
    let delete = format!("DELETE {COMPUTE}/{ZONE}/instances/app");
    client.refuses(&delete, Value::Null, "400 invalidResourceUsage: protected against deletion");
}

#[test]
fn a_supplied_key_is_never_kept() {
    let client = Client::new();
    let key = "SGVsbG8gZnJvbSBHb29nbGUgQ2xvdWQgUGxhdGZvcm0=";
    let disk = with(boot(json!({})), json!({"diskEncryptionKey": {"rawKey": key}}));
    client.ok(&post("instances"), vm("app", json!({"disks": [disk]})));
    let shown = client.get(&format!("{COMPUTE}/{ZONE}/disks/app"));
    let hash = "esTuF7d4eatX4cnc4JsiEiaI+Rff78JgPhA/v1zxX9E=";
    assert_eq!(shown["diskEncryptionKey"], json!({"sha256": hash}));
    assert!(client.cloud.objects().unwrap().iter().all(|o| !o.body.to_string().contains(key)));
}

#[test]
fn organisation_policies_bind_instances() {
    let external = json!({"networkInterfaces": [{"accessConfigs": [{}]}]});
    for (constraint, rule, more) in [
        // fortinet/fortigate-terraform-deploy, issue 34.
        ("compute.vmExternalIpAccess", "denyAll", external),
        ("compute.vmCanIpForward", "denyAll", json!({"canIpForward": true})),
        ("compute.requireShieldedVm", "enforce", json!({})),
        ("compute.trustedImageProjects", "denyAll", json!({})),
        ("gcp.resourceLocations", "denyAll", json!({})),
    ] {
        let client = Client::new();
        let name = format!("projects/acme-app/policies/{constraint}");
        let policy = json!({"name": name, "spec": {"rules": [{rule: true}]}});
        client.ok("POST https://orgpolicy.googleapis.com/v2/projects/acme-app/policies", policy);
        let expected = format!("412 conditionNotMet: {constraint}");
        client.refuses(&post("instances"), vm("app", more), &expected);
    }
}
