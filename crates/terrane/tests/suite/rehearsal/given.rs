//! `-given`.

use super::*;

const SUBNET: &str = r#"
    data "google_compute_network" "n" { name = "net" }
    resource "google_compute_subnetwork" "s" {
      name          = "s"
      network       = data.google_compute_network.n.id
      ip_cidr_range = "10.0.0.0/24"
    }"#;

#[test]
fn a_look_up_that_finds_nothing_points_to_the_flag() {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", [PROVIDER, SUBNET].concat());
    expect(&sandbox.run(APPLY), 1, &["404", "-given"]);
    expect(&sandbox.run(&format!("{APPLY} -given=absent")), 1, &["absent"]);
    expect(&sandbox.run("plan -given=given"), 1, &["-given goes only with -local"]);
    expect(&sandbox.run("plan -local -as=ada"), 1, &["takes an IAM member"]);
}

#[test]
fn a_folder_is_applied_with_the_callers_values_and_is_its_remote_state() {
    let sandbox = Sandbox::new();
    let stack = r#"
        terraform {
          backend "gcs" {
            bucket = "states"
            prefix = "network/"
          }
        }
        variable "mtu" {}
        variable "own" {}
        resource "google_compute_network" "n" {
          name                    = trimspace(file("name.txt"))
          mtu                     = var.mtu
          description             = var.own
          auto_create_subnetworks = false
        }
        output "mtu" { value = google_compute_network.n.mtu }"#;
    sandbox.write("network/main.tf", [PROVIDER, stack].concat());
    sandbox.write("network/name.txt", "net\n");
    sandbox.write("network/terraform.tfvars", "mtu = 1300\nown = \"kept\"");
    let reader = r#"
        variable "mtu" {}
        data "terraform_remote_state" "network" {
          backend = "gcs"
          config  = { bucket = "states", prefix = "network" }
        }
        output "seen" {
          value = "${data.terraform_remote_state.network.outputs.mtu} ${data.google_compute_network.n.description}"
        }"#;
    sandbox.write("main.tf", [PROVIDER, SUBNET, reader].concat());
    let flags = "-given=network -var mtu=1500";
    expect(&sandbox.run(&format!("{APPLY} {flags}")), 0, &["1 added", "\"1500 kept\""]);
    expect(&sandbox.run(&format!("{PLAN} {flags}")), 0, &[]);
    expect(&sandbox.run(&format!("{PLAN} -var mtu=1500")), 1, &["gs://states/network/default"]);
    assert_eq!(std::fs::read_dir(sandbox.root().join("network")).unwrap().count(), 3);
}

#[test]
fn a_state_is_loaded_with_its_ids_and_past_the_rules() {
    let sandbox = Sandbox::new();
    let resource = |kind: &str, attributes| {
        serde_json::json!({"mode": "managed", "type": kind, "name": "x",
            "provider": "provider[\"registry.terraform.io/hashicorp/google\"]",
            "instances": [{"schema_version": 0, "attributes": attributes}]})
    };
    let state = serde_json::json!({"version": 4, "serial": 1, "lineage": "l", "resources": [
        // It comes before its account, and its network is in no state.
        resource("google_project_iam_member", serde_json::json!({"project": "test-project",
            "role": "roles/viewer", "member": "serviceAccount:worker@test-project.iam.gserviceaccount.com"})),
        resource("google_compute_subnetwork", serde_json::json!({"project": "test-project",
            "region": "us-central1", "name": "far", "network": "elsewhere", "ip_cidr_range": "10.9.0.0/24"})),
        resource("google_service_account", serde_json::json!({"project": "test-project",
            "account_id": "worker", "unique_id": "101", "email": "worker@test-project.iam.gserviceaccount.com"})),
    ]});
    sandbox.write("real.tfstate", state.to_string());
    let reader = r#"
        data "google_service_account" "a" { account_id = "worker" }
        data "google_compute_subnetwork" "s" { name = "far" }
        output "seen" { value = "${data.google_service_account.a.unique_id} ${data.google_compute_subnetwork.s.ip_cidr_range}" }"#;
    sandbox.write("main.tf", [PROVIDER, reader].concat());
    for _ in 0..2 {
        expect(&sandbox.run(&format!("{APPLY} -given=real.tfstate")), 0, &["101 10.9.0.0/24"]);
    }
    assert_eq!(sandbox.read("real.tfstate").unwrap(), state.to_string());
}
