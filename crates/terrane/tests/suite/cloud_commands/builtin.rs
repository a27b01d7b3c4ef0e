//! `-builtin` over HTTP, against a served cloud that is slow and fails.

use std::path::Path;

use super::*;
use crate::rehearsal::expect;
use crate::sandbox::Output;

pub const PROVIDER: &str =
    "provider \"google\" {\n project = \"acme-app\"\n region = \"us-central1\"\n}\n";

/// Runs with the variables that lead to the served cloud, and to nothing else.
pub fn run(sandbox: &Sandbox, arguments: &str) -> Output {
    let script = format!("eval \"$($0 cloud env -data=cloud)\" && exec $0 {arguments} -no-color");
    sandbox.command_of("sh", ["-c", &script, crate::sandbox::TERRANE]).run()
}

pub fn serve(sandbox: &Sandbox, flags: &[&str]) -> Served {
    Served::start(sandbox, &[&["-data=cloud", "-project=acme-app", "-trace=trace"], flags].concat())
}

fn requests(sandbox: &Sandbox, suffix: &str, status: u16) -> usize {
    let trace = sandbox.read("trace").unwrap();
    let exchanges = trace.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    exchanges
        .filter(|it| it["url"].as_str().unwrap().ends_with(suffix) && it["status"] == status)
        .count()
}

#[test]
fn the_quickstart_outlasts_faults_latency_and_lag() {
    let sandbox = Sandbox::new();
    let quickstart = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/quickstart");
    for file in std::fs::read_dir(quickstart).unwrap().map(|entry| entry.unwrap().path()) {
        let name = file.file_name().unwrap().to_str().unwrap();
        if name.ends_with(".tf") {
            sandbox.write(name, std::fs::read(&file).unwrap());
        } else if name == "modules" {
            sandbox.link(name, file.to_str().unwrap());
        }
    }
    let faults = ["-fault-rate=0.1", "-latency=5ms", "-lag=500ms", "-operation-polls=2"];
    let _served = serve(&sandbox, &faults);
    expect(&run(&sandbox, "init -builtin"), 0, &[]);
    expect(&run(&sandbox, "apply -builtin -auto-approve"), 0, &["10 added"]);
    expect(&run(&sandbox, "plan -builtin -detailed-exitcode"), 0, &[]);
    expect(&run(&sandbox, "destroy -builtin -auto-approve"), 0, &["10 destroyed"]);
    assert!(requests(&sandbox, "", 429) > 0 && requests(&sandbox, "", 503) > 0);
}

#[test]
fn grants_share_a_write_and_only_a_bad_one_fails() {
    let sandbox = Sandbox::new();
    let _served = serve(&sandbox, &["-latency=20ms"]);
    let grants = r#"
        variable "more" { default = [] }
        resource "google_project_iam_member" "m" {
          for_each = toset(concat([for n in range(8) : "user:u${n}@example.com"], var.more))
          project  = "acme-app"
          role     = "roles/viewer"
          member   = each.key
        }"#;
    sandbox.write("main.tf", [PROVIDER, grants].concat());
    expect(&run(&sandbox, "apply -builtin -auto-approve"), 0, &["8 added"]);
    // One, unless this machine is so busy that a thread starts late.
    assert!(requests(&sandbox, ":setIamPolicy", 200) < 8);

    let more = r#"more = ["user:new@example.com", "serviceAccount:absent@acme-app.iam.gserviceaccount.com"]"#;
    sandbox.write("terraform.tfvars", more);
    let words =
        ["absent@", "main.tf line", "Caller: the holder of the access token", "Likely cause"];
    expect(&run(&sandbox, "apply -builtin -auto-approve"), 1, &words);
    assert_eq!(sandbox.run("state list").stdout.lines().count(), 9);
}

#[test]
fn an_impersonated_account_is_the_caller() {
    let sandbox = Sandbox::new();
    let _served = serve(&sandbox, &[]);
    let config = r#"
        provider "google" {
          alias                       = "deployer"
          project                     = "acme-app"
          impersonate_service_account = google_service_account.a.email
        }
        resource "google_service_account" "a" { account_id = "deployer" }
        resource "google_compute_network" "n" {
          provider = google.deployer
          name     = "net"
        }"#;
    sandbox.write("main.tf", [PROVIDER, config].concat());
    let words = ["403", "compute.networks.create", "deployer@acme-app.iam.gserviceaccount.com, by"];
    expect(&run(&sandbox, "apply -builtin -auto-approve"), 1, &words);
}

#[test]
fn a_type_that_is_not_built_in_never_gets_a_placeholder() {
    let sandbox = Sandbox::new();
    let _served = serve(&sandbox, &[]);
    let config =
        "resource \"google_redis_instance\" \"r\" {\n name = \"r\"\n memory_size_gb = 1\n}";
    sandbox.write("main.tf", [PROVIDER, config].concat());
    expect(&run(&sandbox, "apply -builtin -auto-approve"), 1, &["hashicorp/google", "init"]);
}

#[cfg(feature = "parity")]
#[test]
fn the_official_plugin_serves_what_is_not_built_in() {
    let sandbox = Sandbox::new();
    let _served = serve(&sandbox, &[]);
    let config = r#"
        resource "google_kms_key_ring" "r" {
          name     = "ring"
          location = "us"
        }
        data "google_kms_key_rings" "all" { location = google_kms_key_ring.r.id == "" ? "" : "us" }
        output "seen" { value = data.google_kms_key_rings.all.key_rings[*].id }"#;
    sandbox.write("main.tf", [PROVIDER, config].concat());
    expect(&run(&sandbox, "init -builtin"), 0, &[]);
    let ring = "\"projects/acme-app/locations/us/keyRings/ring\",";
    expect(&run(&sandbox, "apply -builtin -auto-approve"), 0, &["1 added", ring]);
}
