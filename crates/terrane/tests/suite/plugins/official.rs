//! The official plugins, from the mirror that `TF_CLI_CONFIG_FILE` names.

use serde_json::Value;

use crate::sandbox::{Sandbox, TERRANE};

#[test]
fn schemas_are_printed_as_terraform_prints_them() {
    let names = ["local", "random", "template", "time", "tls"];
    let [ours, theirs] = [TERRANE, "terraform"].map(|binary| {
        let sandbox = Sandbox::with_binary(binary);
        sandbox.write("main.tf", names.map(|name| format!("provider {name:?} {{}}\n")).concat());
        assert_eq!(sandbox.run("init").code, 0);
        sandbox.run("providers schema -json").stdout
    });
    assert!(ours.contains("random_password") && ours == theirs, "the documents differ");
}

#[test]
fn a_rehearsal_does_not_wait_for_time_sleep() {
    let sandbox = Sandbox::new();
    let config = "resource \"time_sleep\" \"s\" {\ncreate_duration = \"1h\"\ndestroy_duration = \"2h\"\n}\noutput \"o\" { value = time_sleep.s }";
    sandbox.write("main.tf", config);
    for command in ["init -local", "apply -local -auto-approve", "plan -local -detailed-exitcode"] {
        let output = sandbox.run(command);
        assert_eq!(output.code, 0, "{output:?}");
    }
    let object: Value = serde_json::from_str(&sandbox.run("output -local -json o").stdout).unwrap();
    assert_eq!([&object["create_duration"], &object["destroy_duration"]], ["1h", "2h"]);
    assert_eq!(sandbox.run("destroy -local -auto-approve").code, 0);
}
