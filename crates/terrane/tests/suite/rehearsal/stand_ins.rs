//! What stands in for other providers, and for other versions of Google's.

use super::*;

fn pinned(source: &str, version: &str, rest: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let required = format!("google = {{ source = {source:?}, version = {version:?} }}");
    let pin = format!("terraform {{\n required_providers {{\n {required}\n }}\n}}\n");
    sandbox.write("main.tf", [&pin, PROVIDER, rest].concat());
    sandbox
}

#[test]
fn a_provider_that_never_runs_needs_no_plugin() {
    let sandbox = Sandbox::new();
    let config = |version: &str| {
        format!(
            r#"
            provider "helm" {{
              kubernetes {{ host = "https://real.example.com" }}
            }}
            data "external" "probe" {{ program = ["touch", "ran"] }}
            resource "helm_release" "app" {{
              for_each = toset(["a"])
              name     = data.external.probe.result.name
              version  = "{version}"
              dynamic "set" {{
                for_each = {{ count = 2, tag = "x" }}
                content {{
                  name  = set.key
                  value = set.value
                }}
              }}
            }}
            resource "local_file" "f" {{
              filename = "written"
              content  = helm_release.app["a"].metadata[0].revision
            }}
            output "seen" {{ value = local_file.f.content }}"#
        )
    };
    sandbox.write("main.tf", config("1"));
    expect(&sandbox.run(APPLY), 0, &["Not checked", "2 added", "placeholder-metadata-"]);
    expect(&sandbox.run(PLAN), 0, &[]);
    sandbox.write("main.tf", config("2"));
    expect(&sandbox.run(APPLY), 0, &["1 changed"]);
    sandbox.write("main.tf", "");
    expect(&sandbox.run(APPLY), 0, &["2 destroyed"]);
    assert_eq!([sandbox.read("ran"), sandbox.read("written")], [None, None]);
}

#[test]
fn ranges_may_be_a_list_where_the_pin_allows_that() {
    let subnet = r#"
        resource "google_compute_subnetwork" "s" {
          name               = "s"
          network            = google_compute_network.n.id
          ip_cidr_range      = "10.0.0.0/24"
          secondary_ip_range = [for n in [1] : { range_name = "pods", ip_cidr_range = "10.${n}.0.0/16" }]
        }
        output "seen" { value = google_compute_subnetwork.s.secondary_ip_range[0].ip_cidr_range }"#;
    let old = pinned("hashicorp/google", "~> 4.84", &[NETWORK, subnet].concat());
    expect(&old.run(APPLY), 0, &["another provider version", "seen = \"10.1.0.0/16\""]);
    expect(&old.run(PLAN), 0, &[]);
    let new = pinned("hashicorp/google", ">= 6.0", &[NETWORK, subnet].concat());
    expect(&new.run(APPLY), 1, &["Unsupported argument"]);
}

#[test]
fn a_cluster_may_be_spelt_as_its_pin_spelt_it() {
    let cluster = r#"
        resource "google_container_cluster" "c" {
          name               = "c"
          location           = "us-central1-a"
          initial_node_count = 1
          workload_identity_config { identity_namespace = "test-project.svc.id.goog" }
          node_config {
            machine_type      = "n1-standard-4"
            guest_accelerator = [{ type = "nvidia-tesla-t4", count = 2 }]
            dynamic "workload_metadata_config" {
              for_each = ["GKE_METADATA_SERVER"]
              content { node_metadata = workload_metadata_config.value }
            }
          }
        }
        locals { nodes = google_container_cluster.c.node_config[0] }
        output "seen" {
          value = "${local.nodes.guest_accelerator[0].count} ${local.nodes.workload_metadata_config[0].mode}"
        }"#;
    expect(&pinned("hashicorp/google", "~> 3.51", cluster).run(APPLY), 0, &["2 GKE_METADATA"]);
    expect(&pinned("hashicorp/google", ">= 4", cluster).run(APPLY), 1, &["identity_namespace"]);
}

#[test]
fn what_only_another_version_can_have_is_not_checked() {
    let rest = r#"
        resource "google_compute_network" "n" {
          name                    = "net"
          auto_create_subnetworks = false
          novelty                 = true
        }
        resource "google_novel_thing" "t" { network = google_compute_network.n.id }"#;
    for (source, version) in [("hashicorp/google", ">= 7.40"), ("hashicorp/google-beta", ">= 5")] {
        let sandbox = pinned(source, version, rest);
        expect(&sandbox.run(APPLY), 0, &["Not checked", "2 added"]);
        expect(&sandbox.run(PLAN), 0, &[]);
    }
    expect(&pinned("hashicorp/google", ">= 5", rest).run(APPLY), 1, &["Unsupported argument"]);
    let known_arguments = pinned("hashicorp/google", ">= 5", &rest.replace("novelty", "# novelty"));
    expect(&known_arguments.run(APPLY), 1, &["Invalid resource type"]);
}

#[test]
fn functions_take_ids_apart() {
    let rest = r#"output "seen" { value = join(" ", [
        provider::google::project_from_id("https://x/compute/v1/projects/p/zones/z-1-a/disks/d"),
        provider::google::zone_from_id("projects/p/zones/z-1-a/disks/d"),
        provider::google::region_from_id("projects/p/regions/r/subnetworks/s"),
        provider::google::location_from_id("projects/p/locations/l/keyRings/k"),
        provider::google::name_from_id("projects/p/locations/l/keyRings/k"),
        provider::google::region_from_zone("us-east1-b"),
    ]) }"#;
    expect(&pinned("hashicorp/google", ">= 5", rest).run(APPLY), 0, &["p z-1-a r l k us-east1"]);
    let wrong = "output \"x\" { value = provider::google::zone_from_id(\"projects/p\") }";
    expect(&pinned("hashicorp/google", ">= 5", wrong).run(APPLY), 1, &["zones/NAME/"]);
}

#[test]
fn the_wrong_name_of_an_account_is_explained_before_it_is_known() {
    for (account, member, words) in [
        ("a[0].email", "a[0].member", ["must be a full name", "is an email", "\"name\" attribute"]),
        ("a[local.i].account_id", "a[0].member", ["full name", "is an account id", "\"name\""]),
        ("a[0].name", "a[0].email", ["must be an IAM member", "is an email", "\"member\""]),
    ] {
        let rest = format!(
            r#"
            locals {{ i = 0 }}
            resource "terraform_data" "late" {{ input = "worker" }}
            resource "google_service_account" "a" {{
              count      = 1
              account_id = terraform_data.late.output
            }}
            resource "google_service_account_iam_member" "m" {{
              service_account_id = google_service_account.{account}
              role               = "roles/iam.serviceAccountUser"
              member             = google_service_account.{member}
            }}"#
        );
        expect(&pinned("hashicorp/google", ">= 5", &rest).run(PLAN), 1, &words);
    }
}
