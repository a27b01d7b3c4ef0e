use super::Alarm::{Expectation, Finding};
use super::Blueprint;
use crate::rehearsal::expect;

const IDENTITY: Blueprint =
    Blueprint { name: "workload-identity", check: "check", has_plugins: true };
const PRODUCTION: &str = r#"google_container_cluster.this["production"]"#;

#[test]
fn the_example_is_clean() {
    IDENTITY.is_clean();
}

#[test]
fn each_half_of_an_identity_is_watched() {
    let orders = r#"yes google_container_cluster.this["recovery"]:default/orders do pubsub.topics.publish on google_pubsub_topic.orders"#;
    let pool = "pool = \"${var.project_id}.svc.id.goog\" # google_container_cluster";
    IDENTITY.notices(&[
        (&[("main.tf", "var.bind &&", "false &&")], Expectation(orders)),
        (&[("main.tf", "    annotations = local.annotations", "")], Expectation(orders)),
        (
            &[("main.tf", "var.annotate_k8s_sa", "false")],
            Expectation(
                r#"yes google_container_cluster.this["production"]:default/default do pubsub.topics.get on google_pubsub_topic.orders"#,
            ),
        ),
        (
            &[("example/main.tf", "pool = google_container_cluster", pool)],
            Finding("race", "google_container_cluster.this"),
        ),
    ]);
}

/// Either account is new or exists, and an existing Google one is given in each of its forms.
#[test]
fn every_combination_of_accounts_works() {
    let example = IDENTITY.example(&[]);
    let (mut config, mut expectations) = (String::new(), String::new());
    for form in ["new", "account_id", "email", "name"] {
        for has_account in [false, true] {
            let name = format!("{}-{has_account}", form.replace('_', "-"));
            let mut arguments = format!("name = {name:?}\n");
            if form != "new" {
                config += &format!(
                    "resource \"google_service_account\" {name:?} {{ account_id = \"old-{name}\" }}\n"
                );
                arguments += &format!(
                    "use_existing_gcp_sa = true\ngcp_sa_name = google_service_account.{name}.{form}\n"
                );
            }
            if has_account {
                config += &format!(
                    r#"resource "kubernetes_service_account_v1" "{name}" {{
                      metadata {{ name = "{name}" }}
                      lifecycle {{ ignore_changes = [metadata[0].annotations] }}
                    }}
                    "#
                );
                arguments += &format!(
                    "use_existing_k8s_sa = true\nk8s_sa_name = kubernetes_service_account_v1.{name}.metadata[0].name\n"
                );
            }
            config += &format!(
                r#"module "{name}" {{
                  source        = "./.."
                  project_id    = var.project_id
                  workload_pool = local.pool
                  roles         = ["roles/pubsub.viewer"]
                  {arguments}
                }}
                "#
            );
            expectations += &format!(
                "yes {PRODUCTION}:default/{name} do pubsub.topics.get on google_pubsub_topic.orders\n"
            );
        }
    }
    let original = example.sandbox.read("example/main.tf").unwrap();
    let (clusters, _) = original.split_once("\nmodule ").unwrap();
    example.sandbox.write("example/main.tf", format!("{clusters}\n{config}"));
    example.sandbox.write("example/terrane.expect", expectations);
    expect(&example.run("init -local"), 0, &[]);
    example.passes_check();
}

#[test]
fn state_from_before_the_count_moves_with_no_replacement() {
    let account = "google_service_account.cluster_service_account";
    let example = IDENTITY.example(&[]);
    let sandbox = &example.sandbox;
    let before_the_count = r#"
        variable "name" {}
        variable "project_id" {}
        variable "use_existing_k8s_sa" {}
        variable "annotate_k8s_sa" {}
        resource "google_service_account" "cluster_service_account" {
          project      = var.project_id
          account_id   = var.name
          display_name = "An older name"
        }
        resource "google_service_account_iam_member" "main" {
          service_account_id = google_service_account.cluster_service_account.name
          role               = "roles/iam.workloadIdentityUser"
          member             = "serviceAccount:${var.project_id}.svc.id.goog[default/${var.name}]"
        }"#;
    sandbox.write("old/main.tf", before_the_count);
    let original = sandbox.read("example/main.tf").unwrap();
    let (clusters, _) = original.split_once("\nmodule ").unwrap();
    let call = |source: &str| {
        let call = format!(
            r#"module "orders" {{
              source              = "{source}"
              name                = "orders"
              project_id          = trimsuffix(local.pool, ".svc.id.goog")
              use_existing_k8s_sa = true
              annotate_k8s_sa     = false
            }}"#
        );
        sandbox.write("example/main.tf", format!("{clusters}\n{call}"));
        expect(&example.run("init -local"), 0, &[]);
        example.run("apply -local -auto-approve -no-color")
    };
    expect(&call("../old"), 0, &[]);
    let moved = format!("moved from module.orders.{account})");
    expect(&call("./.."), 0, &[&moved, "0 added, 1 changed, 0 destroyed"]);
    expect(&example.run("state list -local"), 0, &[&format!("module.orders.{account}[0]")]);
    expect(&example.run("plan -local -detailed-exitcode"), 0, &[]);
}
