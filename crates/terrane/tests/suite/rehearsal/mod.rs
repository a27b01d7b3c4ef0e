//! `-local`, through every seam: engine, built-in provider, REST, embedded cloud, SQLite.

mod cases;
mod given;
mod reports;
mod stand_ins;

use std::path::Path;

use terrane_cloud::{Cloud, Options};

use crate::sandbox::{Output, Sandbox};

const PROVIDER: &str =
    "provider \"google\" {\n project = \"test-project\"\n region = \"us-central1\"\n}\n";
const NETWORK: &str = "resource \"google_compute_network\" \"n\" {\n name = \"net\"\n auto_create_subnetworks = false\n}\n";
const APPLY: &str = "apply -local -no-color -auto-approve";
const PLAN: &str = "plan -local -no-color -detailed-exitcode";
const RULE_URL: &str =
    "https://compute.googleapis.com/compute/v1/projects/test-project/global/firewalls/rule";

#[track_caller]
pub fn expect(output: &Output, code: i32, phrases: &[&str]) {
    let text = format!("{}{}", output.stdout, output.stderr)
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    assert_eq!(output.code, code, "{text}");
    for phrase in phrases {
        assert!(text.contains(phrase), "{phrase:?} is not in: {text}");
    }
}

fn cloud(sandbox: &Sandbox) -> Cloud {
    Cloud::open(&sandbox.root().join(".terrane/cloud.db"), Options::default()).unwrap()
}

fn with_rule(sandbox: &Sandbox, arguments: &str) {
    let rule = format!(
        "resource \"google_compute_firewall\" \"r\" {{\n name = \"rule\"\n source_ranges = [\"10.0.0.0/8\"]\n{arguments}\n}}\n"
    );
    sandbox.write("main.tf", [PROVIDER, NETWORK, &rule].concat());
}

const BY_NAME: &str = "network = google_compute_network.n.name\n";
const WEB: &str = "allow {\n protocol = \"tcp\"\n ports = [\"80\", \"443\"]\n}\n";

#[test]
fn the_quickstart_applies_changes_and_destroys() {
    let sandbox = Sandbox::new();
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/quickstart");
    for name in ["main.tf", "variables.tf", "outputs.tf", "modules/network/main.tf"] {
        sandbox.write(name, std::fs::read(example.join(name)).unwrap());
    }
    expect(&sandbox.run(APPLY), 0, &["10 added, 0 changed, 0 destroyed"]);
    expect(&sandbox.run(PLAN), 0, &["No changes."]);
    let ports = r#"-var 'web_ports=["443","8443"]'"#;
    expect(
        &sandbox.run(&format!("{APPLY} {ports}")),
        0,
        &["updated in-place", "0 added, 1 changed, 0 destroyed"],
    );
    let changed = format!(
        r#"{ports} -var api_key=hush-hush -var 'subnets={{web="10.0.1.0/24",data="10.0.9.0/24"}}'"#
    );
    let replaced = sandbox.run(&format!("{APPLY} {changed}"));
    expect(
        &replaced,
        0,
        &["(sensitive value) # forces replacement", "2 added, 1 changed, 2 destroyed"],
    );
    assert!(
        !replaced.stdout.contains("hush-hush")
            && !sandbox.run("show -local").stdout.contains("hush-hush")
    );
    expect(&sandbox.run(&format!("{PLAN} {changed}")), 0, &["No changes."]);
    expect(&sandbox.run("destroy -local -auto-approve"), 0, &["10 destroyed"]);
    assert_eq!(sandbox.run("state list -local").stdout, "");
    assert!(
        cloud(&sandbox)
            .objects()
            .unwrap()
            .iter()
            .all(|object| !object.name.contains("/quickstart-web"))
    );
}

#[test]
fn a_firewall_rule_ignores_spelling_and_patches_what_it_can() {
    let sandbox = Sandbox::new();
    with_rule(&sandbox, &[BY_NAME, WEB].concat());
    expect(&sandbox.run(APPLY), 0, &["priority = 1000", "2 added"]);
    let respelt = "network = google_compute_network.n.self_link\nallow {\n protocol = \"TCP\"\n ports = [\"443\", \"80\"]\n}";
    with_rule(&sandbox, respelt);
    expect(&sandbox.run(PLAN), 0, &["No changes."]);
    with_rule(&sandbox, &[BY_NAME, "priority = 0\n", &WEB.replace("allow", "deny")].concat());
    expect(&sandbox.run(APPLY), 0, &["0 added, 1 changed, 0 destroyed"]);
    with_rule(&sandbox, &[BY_NAME, "direction = \"EGRESS\"\n", WEB].concat());
    expect(&sandbox.run(PLAN), 2, &["\"EGRESS\" # forces replacement"]);
    with_rule(&sandbox, &[BY_NAME, "priority = 65536\n", WEB].concat());
    expect(&sandbox.run(PLAN), 1, &["on main.tf line 13", "65535"]);
}

#[test]
fn a_rule_deleted_outside_is_planned_again_and_a_lost_one_is_imported() {
    let sandbox = Sandbox::new();
    with_rule(&sandbox, &[BY_NAME, WEB].concat());
    expect(&sandbox.run(APPLY), 0, &[]);
    assert!(
        cloud(&sandbox)
            .handle(http::Request::delete(RULE_URL).body(Vec::new()).unwrap())
            .status()
            .is_success()
    );
    expect(&sandbox.run(APPLY), 0, &["google_compute_firewall.r will be created", "1 added"]);

    sandbox.remove(".terrane/terraform.tfstate");
    expect(&sandbox.run(APPLY), 1, &["409", "already exists", "on main.tf line 5"]);
    let import = |to: &str, id: &str| format!("import {{\n to = {to}\n id = \"{id}\"\n}}\n");
    sandbox.write(
        "imports.tf",
        import("google_compute_network.n", "net")
            + &import("google_compute_firewall.r", "test-project/rule"),
    );
    expect(&sandbox.run(APPLY), 0, &["2 imported, 0 added, 0 changed"]);
}

#[test]
fn the_cloud_knows_which_resource_made_each_object() {
    let sandbox = Sandbox::new();
    with_rule(&sandbox, &[BY_NAME, WEB].concat());
    expect(&sandbox.run(APPLY), 0, &[]);
    let cloud = cloud(&sandbox);
    let rule = cloud
        .objects()
        .unwrap()
        .into_iter()
        .find(|object| object.name.ends_with("/firewalls/rule"))
        .unwrap();
    assert_eq!(rule.origin.as_deref(), Some("google_compute_firewall.r"));
    let relied_on = cloud.relied_on("google_compute_firewall.r").unwrap();
    assert!(
        relied_on.iter().any(|fact| fact.origin.as_deref() == Some("google_compute_network.n"))
    );
}

#[test]
fn the_clouds_refusals_point_at_the_resource() {
    let subnet = |name: &str, network: &str, range: &str| {
        format!(
            "resource \"google_compute_subnetwork\" \"{name}\" {{\n name = \"{name}\"\n network = {network}\n ip_cidr_range = \"{range}\"\n}}\n"
        )
    };
    let sandbox = Sandbox::new();
    sandbox.write(
        "main.tf",
        [PROVIDER, NETWORK, &subnet("a", "google_compute_network.n.id", "10.0.0.0/16")].concat(),
    );
    expect(&sandbox.run(APPLY), 0, &[]);
    sandbox.write(
        "more.tf",
        subnet("b", "\"net\"", "10.0.4.0/24") + &subnet("c", "\"absent\"", "10.1.0.0/24"),
    );
    expect(
        &sandbox.run(APPLY),
        1,
        &["on more.tf line 1", "conflicts with", "on more.tf line 6", "not found"],
    );
    sandbox.write("more.tf", subnet("b", "\"net\"", "10.1.0.0/24"));
    expect(&sandbox.run(APPLY), 0, &[]);
    let destroy = "destroy -local -auto-approve -target=google_compute_network.n";
    expect(&sandbox.run(destroy), 1, &["being used by"]);
    assert_eq!(
        sandbox.run("state list -local").stdout,
        "google_compute_network.n\ngoogle_compute_subnetwork.b\n"
    );
}

#[test]
fn dynamic_blocks_nest_and_wait_for_unknown_values() {
    let sandbox = Sandbox::new();
    let dynamic = "dynamic \"allow\" {\n for_each = terraform_data.ports.output\n iterator = rule\n content {\n protocol = rule.key\n ports = rule.value\n}\n}";
    with_rule(&sandbox, &[BY_NAME, dynamic].concat());
    sandbox.write("ports.tf", "resource \"terraform_data\" \"ports\" { input = { tcp = [22], udp = [53] } }\noutput \"o\" { value = google_compute_firewall.r.allow }");
    expect(&sandbox.run(APPLY), 0, &["allow (known after apply)"]);
    let expected = r#"[{"ports":["22"],"protocol":"tcp"},{"ports":["53"],"protocol":"udp"}]"#;
    assert_eq!(sandbox.run("output -local -json o").stdout.trim(), expected);
}

#[test]
fn a_rehearsal_touches_nothing_real() {
    let sandbox = Sandbox::new();
    let rest = r#"
        terraform {
          backend "gcs" { bucket = "production" }
        }
        provider "google" {
          project     = "test-project"
          credentials = "absent.json"
        }
        resource "terraform_data" "x" {
          provisioner "local-exec" { command = "touch ran" }
        }
        resource "google_redis_instance" "r" {
          name           = "cache"
          memory_size_gb = 1
        }"#;
    sandbox.write("main.tf", [NETWORK, rest].concat());
    sandbox.write("terraform.tfstate", "not even read");
    let applied =
        sandbox.command(["apply", "-auto-approve", "-no-color"]).env("TERRANE_LOCAL", "1").run();
    expect(
        &applied,
        0,
        &["Provisioner not checked", "Not checked", "google_redis_instance", "3 added"],
    );
    let mut names: Vec<_> = std::fs::read_dir(sandbox.root())
        .unwrap()
        .map(|entry| entry.unwrap().file_name())
        .collect();
    names.sort();
    assert_eq!(names, [".terrane", "main.tf", "terraform.tfstate"]);
    assert_eq!(sandbox.read("terraform.tfstate").unwrap(), "not even read");
    expect(&sandbox.run(&format!("{APPLY} -state=terraform.tfstate")), 1, &["takes no -state"]);
    expect(&sandbox.command(["plan"]).env("TERRANE_LOCAL", "yes").run(), 1, &["TERRANE_LOCAL"]);
}

#[test]
fn a_saved_plan_stays_on_its_own_side() {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", "resource \"terraform_data\" \"x\" {}");
    expect(&sandbox.run("plan -local -out=rehearsed"), 0, &[]);
    expect(&sandbox.run("plan -out=real"), 0, &[]);
    expect(&sandbox.run("apply rehearsed"), 1, &["only with -local"]);
    expect(&sandbox.run("apply -local real"), 1, &["cannot be applied with -local"]);
    expect(&sandbox.run("apply -local rehearsed"), 0, &["1 added"]);
    assert_eq!(sandbox.read("terraform.tfstate"), None);
}
