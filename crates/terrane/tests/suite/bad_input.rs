//! A mistake gives an error that says where it is, exits with 1, and leaves the state as it was.

use crate::sandbox::Sandbox;

const GOOD: &str = "resource \"terraform_data\" \"kept\" { input = \"hush-hush\" }\n";

#[track_caller]
fn refused(sandbox: &Sandbox, phrases: &[&str]) {
    let before = sandbox.read("terraform.tfstate");
    for command in
        ["plan -no-color", "apply -no-color -auto-approve", "destroy -no-color -auto-approve"]
    {
        let output = sandbox.run(command);
        let errors = output.stderr.split_whitespace().collect::<Vec<_>>().join(" ");
        assert_eq!(output.code, 1, "{command}: {errors}");
        assert!(
            phrases.iter().all(|phrase| errors.contains(phrase)) && !errors.contains("hush-hush"),
            "{command}: {errors}"
        );
        assert_eq!(sandbox.read("terraform.tfstate"), before, "{command}");
    }
}

fn applied() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", GOOD);
    assert_eq!(sandbox.run("apply -auto-approve").code, 0);
    sandbox
}

#[test]
fn mistakes_in_the_configuration() {
    let sandbox = applied();
    let too_deep = format!("locals {{\n a = {}\n}}", "[".repeat(100_000));
    let too_long = format!(
        "locals {{\n a = format(\"%999999s\", 1)\n b = \"{}\"\n}}",
        "${local.a}".repeat(300)
    );
    let mistakes: [(&str, &[&str]); 8] = [
        ("locals {\n a = \"open\n}", &["on bad.tf line 2", "a = \"open"]),
        ("locals {\n a = 1 + [2]\n}", &["on bad.tf line 2", "a = 1 + [2]", "number"]),
        (
            "locals {\n a = local.b\n b = local.a\n}",
            &["Cycle: local.a, local.b", "(bad.tf:2,", "(bad.tf:3,"],
        ),
        (
            "output \"o\" { value = terraform_data.kpet }",
            &["on bad.tf line 1", "Did you mean \"terraform_data.kept\"?"],
        ),
        (
            "resource \"terraform_data\" \"x\" { inptu = 1 }",
            &["on bad.tf line 1", "Did you mean \"input\"?"],
        ),
        (
            "resource \"terraform_data\" \"x\" { count = 1e9 }",
            &["on bad.tf line 1", "Too many instances"],
        ),
        (&too_deep, &["on bad.tf line 2"]),
        (&too_long, &["on bad.tf line 3", "of 999999 bytes", "256 MiB"]),
    ];
    for (text, phrases) in mistakes {
        sandbox.write("bad.tf", text);
        refused(&sandbox, phrases);
    }
}

#[test]
fn a_damaged_state() {
    let sandbox = applied();
    let state = sandbox.read("terraform.tfstate").unwrap();
    let cut = &state[..state.find("hush-hush").unwrap() + 12];
    for damaged in [
        cut,
        &format!("<<<<<<< HEAD\n{state}"),
        &state.replace("\"instances\": [", "\"instances\": [7,"),
    ] {
        sandbox.write("terraform.tfstate", damaged);
        refused(&sandbox, &["Damaged state file", "terraform.tfstate, line "]);
    }
}

#[test]
fn a_secret_that_fails_validation_is_not_shown() {
    let sandbox = applied();
    let variable = "variable \"key\" {\n sensitive = true\n validation {\n condition = var.key == \"\"\n error_message = \"Not ${var.key}.\"\n}\n}";
    sandbox.write("key.tf", variable);
    sandbox.write("terraform.tfvars", "key = \"hush-hush\"");
    refused(&sandbox, &["on key.tf line 1"]);
}
