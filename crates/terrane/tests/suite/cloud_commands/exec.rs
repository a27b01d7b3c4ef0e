use rustix::process::{Pid, Signal, kill_process};

use super::*;
use crate::sandbox::{Command, Output};

const STATE: &str = r#"{"version": 4, "resources": [{"type": "google_compute_network"}]}"#;
const BACKEND: &str = r#"{"version": 3, "backend": {"type": "gcs"}}"#;

fn shell(sandbox: &Sandbox, flags: &[&str], script: &str) -> Command {
    sandbox.command([&["cloud", "exec"], flags, &["--", "sh", "-c", script]].concat())
}

fn is_refused(output: &Output) -> bool {
    output.code == 1 && output.stderr.contains("Refusing to run beside real state")
}

#[test]
fn the_client_gets_its_arguments_the_variables_and_the_last_word() {
    let sandbox = Sandbox::new();
    let script = "echo $0 $GOOGLE_CREDENTIALS $NO_PROXY $GOOGLE_DNS_CUSTOM_ENDPOINT; exit 3";
    let output = (sandbox.command(["cloud", "exec", "--", "sh", "-c", script, "-help"]))
        .env("GOOGLE_CREDENTIALS", "secret")
        .env("NO_PROXY", ".googleapis.com")
        .env("TF_CLI_ARGS", "-input=false")
        .run();
    assert_eq!(output.code, 3);
    assert!(output.stdout.starts_with("-help 127.0.0.1,localhost http://127.0.0.1:"), "{output:?}");
    assert!(output.stderr.contains("other providers and provisioners still run"));
    assert_eq!(std::fs::read_dir(sandbox.root()).unwrap().count(), 0);
}

#[test]
fn state_from_elsewhere_is_refused() {
    for (file, content, script) in [
        ("terraform.tfstate", STATE, "true"),
        ("terraform.tfstate", "not JSON", "true"),
        ("terraform.tfstate.d/prod/terraform.tfstate", STATE, "true"),
        (".terraform/terraform.tfstate", BACKEND, "true"),
        ("prod/terraform.tfstate", STATE, "true -chdir=prod plan"),
        ("prod/.terraform/terraform.tfstate", BACKEND, "cd prod&&true"),
        ("other.tfstate", STATE, "true -state other.tfstate"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(file, content);
        for flags in [&[][..], &["-data=cloud"], &["-data=."]] {
            let output = shell(&sandbox, flags, script).run();
            assert!(is_refused(&output) && output.stderr.contains(file), "{file}: {output:?}");
        }
    }
}

#[test]
fn a_cloud_takes_back_the_state_that_it_made() {
    let sandbox = Sandbox::new();
    let run = |flags: &[&str]| shell(&sandbox, flags, "true").run();
    sandbox.write("terraform.tfstate", r#"{"version": 4, "resources": [], "outputs": {}}"#);
    let write = format!("echo '{STATE}' > terraform.tfstate");
    assert_eq!(shell(&sandbox, &["-data=ours"], &write).run().code, 0);
    assert_eq!(run(&["-data=ours"]).code, 0);
    assert!(is_refused(&run(&["-data=other"])) && is_refused(&run(&[])));
    // A run on the real cloud has changed it since.
    sandbox.write("terraform.tfstate", STATE.replace("network", "firewall"));
    assert!(is_refused(&run(&["-data=ours"])));
}

#[test]
fn a_signal_is_the_clients_to_handle() {
    let sandbox = Sandbox::new();
    let script = "trap 'exit 7' TERM; echo ready; while :; do sleep 0.1; done";
    let mut process = shell(&sandbox, &[], script).into_process().spawn().unwrap();
    process.stdout.as_mut().unwrap().read_exact(&mut [0; 6]).unwrap();
    kill_process(Pid::from_child(&process), Signal::TERM).unwrap();
    assert_eq!(process.wait().unwrap().code(), Some(7));
}

#[test]
fn mistakes_are_named() {
    let sandbox = Sandbox::new();
    for (line, expected) in [
        ("exec", "the command to run"),
        ("exec -- ./absent", "Failed to run the client"),
        ("exec -allow-host=storage.googleapis.com:443 -- true", "is Google's"),
        ("exec -as=ada -- true", "user:EMAIL"),
        ("exec -project=a/b -- true", "cannot name a project"),
        ("exec -fault-rate=2 -- true", "from 0 to 1"),
        ("exec -trace=absent/trace -- true", "absent/trace"),
        ("list", "it holds none"),
    ] {
        let output = sandbox.run(&format!("cloud {line}"));
        let said = output.stderr.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(output.code == 1 && said.contains(expected), "{line}: {output:?}");
    }
}
