//! `test`, where recorded cases cannot reach: the embedded cloud, interrupts, secrets and reports.

use crate::rehearsal::expect;
use crate::sandbox::Sandbox;

const NETWORK: &str = r#"
provider "google" { project = "test-project" }
resource "google_compute_network" "n" {
  name                    = var.name
  auto_create_subnetworks = false
}
variable "name" { default = "net" }
"#;

fn sandbox(main: &str, test: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", main);
    sandbox.write("main.tftest.hcl", test);
    sandbox
}

fn asserting(condition: &str, message: &str) -> String {
    format!(
        "run \"r\" {{\n assert {{\n condition = {condition}\n error_message = {message}\n }}\n}}\n"
    )
}

#[test]
fn a_rehearsal_uses_a_cloud_that_leaves_nothing_behind() {
    let provider = "variables { project = \"other-project\" }\nprovider \"google\" { project = var.project }\n";
    let link = "strcontains(google_compute_network.n.self_link, \"/other-project/\")";
    let test = provider.to_owned() + &asserting(link, "\"Wrong.\"");
    let sandbox = sandbox(NETWORK, &test);
    // The second file could not create the network if the first had left it.
    sandbox.write("second.tftest.hcl", &test);
    expect(&sandbox.run("test -local -no-color"), 0, &["Success! 2 passed, 0 failed."]);
    assert_eq!(std::fs::read_dir(sandbox.root()).unwrap().count(), 3);
}

#[test]
fn a_mock_has_the_schema_of_the_built_in_provider() {
    let test = "mock_provider \"google\" {}\n".to_owned()
        + &asserting("length(google_compute_network.n.self_link) == 8", "\"Wrong.\"");
    expect(&sandbox(NETWORK, &test).run("test -local -no-color"), 0, &["1 passed"]);
}

#[test]
fn no_report_of_a_failure_shows_a_secret() {
    let main = "variable \"a\" { sensitive = true }\nvariable \"b\" {}\n\
                output \"o\" {\n value = var.a\n sensitive = true\n}\n";
    let declared = "variable \"b\" { sensitive = true }\nvariable \"c\" { sensitive = true }\n";
    for name in ["var.a", "var.b", "var.c", "output.o"] {
        let test = declared.to_owned() + &asserting(&format!("{name} == \"\""), name);
        let sandbox = sandbox(main, &test);
        sandbox.write("terraform.tfvars", "a = \"hunter2\"\nb = \"hunter2\"\nc = \"hunter2\"\n");
        for command in ["test -junit-xml=report.xml", "test -json"] {
            let output = sandbox.run(command);
            expect(&output, 1, &["Test assertion failed"]);
            let all = output.stdout + &output.stderr + &sandbox.read("report.xml").unwrap();
            assert!(!all.contains("hunter2"), "{all}");
        }
    }
}

#[test]
fn what_cannot_be_destroyed_is_listed() {
    let main = "resource \"terraform_data\" \"x\" {\n provisioner \"local-exec\" {\n when = destroy\n command = \"false\"\n }\n}\n";
    let sandbox = sandbox(main, "run \"r\" {}");
    let listed = "after main.tftest.hcl/r, and must be removed by hand: - terraform_data.x";
    expect(&sandbox.run("test -no-color"), 1, &[listed, "Failure! 1 passed, 0 failed."]);
    expect(
        &sandbox.run("test -json"),
        1,
        &[r#""failed_resources":[{"instance":"terraform_data.x"}]"#],
    );
}

/// The provisioner interrupts the program, and waits until the program has said so.
fn interrupted(times: usize) -> Sandbox {
    let interrupt =
        "kill -INT $PPID; until grep -q 'Interrupt received' errors; do sleep 0.05; done;";
    let again = if times > 1 { "kill -INT $PPID; sleep 60" } else { "" };
    let main = format!(
        r#"
resource "terraform_data" "x" {{
  provisioner "local-exec" {{ command = "{interrupt} {again}" }}
  provisioner "local-exec" {{
    when    = destroy
    command = "touch destroyed"
  }}
}}"#
    );
    let sandbox = Sandbox::with_binary("sh");
    sandbox.write("main.tf", main);
    sandbox.write("main.tftest.hcl", "run \"first\" {}\nrun \"second\" {}\n");
    sandbox.command(["-c", "\"$0\" test -no-color >out 2>errors", crate::sandbox::TERRANE]).run();
    sandbox
}

#[test]
fn one_interrupt_skips_the_other_runs_and_cleans_up() {
    let sandbox = interrupted(1);
    assert!(sandbox.read("out").unwrap().contains("1 passed, 0 failed, 1 skipped."));
    assert!(sandbox.read("destroyed").is_some());
}

#[test]
fn two_interrupts_list_what_exists() {
    let errors = interrupted(2).read("errors").unwrap();
    assert!(errors.contains("must be removed by hand:\n  - terraform_data.x"), "{errors}");
}
