//! Planted secrets reach no terminal, log or report, and only files that are private.

use std::os::unix::fs::PermissionsExt;

use crate::rehearsal::expect;
use crate::sandbox::Sandbox;

const MARK: &str = "hush-hush";
const PLANTED: &str = r#"
provider "google" {
  project      = "acme-app"
  region       = "us-central1"
  access_token = "${var.secret}-token"
}
variable "secret" { sensitive = true }
resource "google_secret_manager_secret" "s" {
  secret_id = "secret"
  replication {
    auto {}
  }
}
resource "google_secret_manager_secret_version" "v" {
  secret      = google_secret_manager_secret.s.id
  secret_data = nonsensitive(var.secret)
}
resource "google_sql_database_instance" "i" {
  name                = "db"
  database_version    = "POSTGRES_16"
  root_password       = nonsensitive(var.secret)
  deletion_protection = false
  settings {
    tier    = "db-f1-micro"
    edition = "ENTERPRISE"
  }
}
resource "google_sql_user" "u" {
  name     = "app"
  instance = google_sql_database_instance.i.name
  password = nonsensitive(var.secret)
}
resource "google_service_account" "a" { account_id = "deployer" }
resource "google_service_account_key" "k" { service_account_id = google_service_account.a.name }
resource "google_compute_instance" "vm" {
  name         = "vm"
  zone         = "us-central1-a"
  machine_type = "e2-small"
  metadata     = { (var.secret) = var.secret }
  boot_disk {
    initialize_params { image = "debian-cloud/debian-12" }
  }
  network_interface { network = "default" }
}
output "key" {
  value     = google_service_account_key.k.private_key
  sensitive = true
}
"#;

/// Gives all that the command printed and logged.
#[track_caller]
fn silent(sandbox: &Sandbox, line: &str, code: i32) -> String {
    let command = sandbox.command(shlex::split(line).unwrap());
    let output = command.env("TF_LOG", "trace").env("TF_VAR_secret", MARK).run();
    expect(&output, code, &[]);
    let said = output.stdout + &output.stderr;
    assert!(!said.contains(MARK), "{line}: {said}");
    said
}

#[track_caller]
fn assert_private(sandbox: &Sandbox, names: &[&str]) {
    let holding = sandbox.files_holding(MARK);
    for path in &holding {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
    assert!(names.iter().all(|name| holding.iter().any(|it| it.ends_with(name))), "{holding:?}");
}

#[test]
fn through_a_whole_rehearsal() {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", PLANTED);
    sandbox.write("saved", "a file that anyone may read");
    let lines = [
        "plan -local -out=saved",
        "show saved",
        "apply -local -json saved",
        "apply -local -auto-approve -var secret=hush-hush-again",
        "show -local",
        "output -local",
        "cloud list",
    ];
    let mut said = lines.map(|line| silent(&sandbox, line, 0)).concat();
    for flags in ["-sarif=sarif -html=html", "-json -from-state=.terrane/terraform.tfstate"] {
        said += &silent(&sandbox, &format!("check {flags}"), 2);
    }
    assert!(said.contains("secret-in-metadata"));
    let key = sandbox.run("output -local -raw key").stdout;
    assert!(!said.contains(&key[key.len() / 2..][..40]) && !said.contains("PRIVATE KEY"));
    assert_private(&sandbox, &["saved", "terraform.tfstate", "terraform.tfstate.backup"]);
    assert_eq!(sandbox.root().join(".terrane").metadata().unwrap().permissions().mode(), 0o40700);
    silent(&sandbox, "destroy -local -auto-approve", 0);
}

#[test]
fn in_a_file_of_values_that_does_not_read() {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", "variable \"key\" { sensitive = true }");
    for text in ["key = “hush-hush”", "key = \"hush-hush", "key = hush-hush", "key = hush-hush()"]
    {
        sandbox.write("values", text);
        silent(&sandbox, "plan -var-file=values", 1);
        silent(&sandbox, "plan -json -var-file=values", 1);
    }
    sandbox.write("main.tf", "terraform {\n backend \"local\" {}\n}");
    for text in ["path = \"hush-hush", "token = \"hush-hush\""] {
        sandbox.write("values", text);
        assert!(silent(&sandbox, "init -backend-config=values", 1).contains("values line 1"));
    }
}

#[test]
fn in_what_the_provider_or_the_cloud_refuses() {
    let sandbox = Sandbox::new();
    let head = &PLANTED[..PLANTED.find("resource").unwrap()];
    for arguments in [
        "ip_cidr_range = var.secret\nnetwork = \"default\"",
        "ip_cidr_range = \"10.0.0.0/24\"\nnetwork = var.secret",
    ] {
        let subnet = "resource \"google_compute_subnetwork\" \"s\"";
        sandbox.write("main.tf", format!("{head}{subnet} {{\nname = \"s\"\n{arguments}\n}}"));
        assert!(silent(&sandbox, "apply -local -auto-approve", 1).contains("(sensitive"));
    }
    let strategy = "terraform_attribution_label_addition_strategy = var.secret\n  region";
    sandbox.write("main.tf", head.replace("region", strategy));
    assert!(silent(&sandbox, "plan -local", 1).contains("(sensitive"));
}

#[test]
fn in_what_a_change_opens_and_what_is_assumed() {
    let sandbox = Sandbox::new();
    let head = &PLANTED[..PLANTED.find("resource").unwrap()];
    let office = r#"
        variable "office" { sensitive = true }
        variable "robot" { sensitive = true }
        resource "google_compute_firewall" "office" {
          name          = "office"
          network       = "default"
          source_ranges = ["${var.office}/32"]
          allow {
            protocol = "tcp"
            ports    = ["8080"]
          }
        }
        resource "google_compute_instance" "vm" {
          name         = "vm"
          zone         = "us-central1-a"
          machine_type = "e2-small"
          boot_disk {
            initialize_params { image = "debian-cloud/debian-12" }
          }
          network_interface {
            network = "default"
            access_config {}
          }
        }
        resource "google_project_iam_member" "robot" {
          count   = var.secret == "" ? 0 : 1
          project = "acme-app"
          role    = "roles/viewer"
          member  = var.robot
        }"#;
    sandbox.write("main.tf", [head, office].concat());
    let robot = format!("-var robot=serviceAccount:{MARK}@acme-app.iam.gserviceaccount.com");
    let apply = format!("apply -local -auto-approve {robot} -var secret= -var office=8.8.4.4");
    expect(&sandbox.run(&apply), 0, &[]);
    let from_state = "check -from-state=.terrane/terraform.tfstate";
    let output = sandbox.run(&format!("{from_state} {robot} -var secret=x -var office=8.8.8.8"));
    expect(&output, 0, &["opens: (sensitive)", "closes: (sensitive)", "1 assumed"]);
    assert!(!output.stdout.contains(MARK) && !output.stdout.contains("8.8."), "{output:?}");
}

#[test]
fn in_a_refused_delete() {
    let sandbox = Sandbox::new();
    let head = &PLANTED[..PLANTED.find("resource").unwrap()];
    let in_use = r#"
        resource "google_compute_network" "n" { name = var.secret }
        resource "google_compute_route" "r" {
          name             = "r"
          network          = google_compute_network.n.name
          dest_range       = "192.0.2.0/24"
          next_hop_gateway = "default-internet-gateway"
        }"#;
    sandbox.write("main.tf", [head, in_use].concat());
    sandbox.write("terraform.tfvars", format!("secret = \"{MARK}\""));
    expect(&sandbox.run("apply -local -auto-approve"), 0, &[]);
    expect(&sandbox.run("state rm -local google_compute_route.r"), 0, &[]);
    let output = sandbox.run("destroy -local -auto-approve");
    expect(&output, 1, &["(sensitive"]);
    assert!(!output.stderr.contains(MARK), "{output:?}");
}

#[test]
fn in_the_keys_of_a_map_that_changes_after_the_plan() {
    let sandbox = Sandbox::new();
    let resource = r#"
        variable "secret" { sensitive = true }
        resource "terraform_data" "x" { input = { (var.secret) = file("value") } }"#;
    sandbox.write("main.tf", resource);
    sandbox.write("value", "planned");
    silent(&sandbox, "plan -out=saved", 0);
    sandbox.write("value", "changed");
    assert!(silent(&sandbox, "apply saved", 1).contains(".input has a different value"));
}

#[test]
fn in_the_record_of_a_backend_and_in_a_journal() {
    let sandbox = Sandbox::new();
    let crashing = r#"
        terraform {
          backend "local" {}
        }
        variable "secret" { sensitive = true }
        resource "terraform_data" "x" {
          input = var.secret
          provisioner "local-exec" { command = "cp -p .terraform.tfstate.journal journal" }
        }"#;
    sandbox.write("main.tf", crashing);
    silent(&sandbox, "init -backend-config=workspace_dir=hush-hush", 0);
    silent(&sandbox, "apply -auto-approve", 0);
    assert_private(&sandbox, &["journal", ".terraform/terraform.tfstate"]);
}
