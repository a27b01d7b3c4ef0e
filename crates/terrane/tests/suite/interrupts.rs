//! One interrupt stops gracefully and saves. A second stops at once.

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStderr};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::sandbox::Sandbox;

const CONFIGURATION: &str = r#"
resource "terraform_data" "first" {}
resource "terraform_data" "slow" {
  depends_on = [terraform_data.first]
  provisioner "local-exec" {
    command = "touch started; until [ -e go ]; do sleep 0.02; done"
  }
}
resource "terraform_data" "last" { depends_on = [terraform_data.slow] }
"#;

/// An apply that has had one interrupt, while its provisioner waits for the file `go`.
struct Interrupted {
    sandbox: Sandbox,
    child: Child,
    /// Kept open, so that the binary can go on writing.
    stderr: BufReader<ChildStderr>,
}

fn wait_for<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        match found() {
            Some(found) => return found,
            None => assert!(Instant::now() < deadline, "gave up waiting for {what}"),
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Interrupted {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("main.tf", CONFIGURATION);
        let mut child = sandbox.command(["apply", "-auto-approve"]).into_process().spawn().unwrap();
        let stderr = BufReader::new(child.stderr.take().unwrap());
        let mut apply = Self { sandbox, child, stderr };
        wait_for("the provisioner", || apply.sandbox.read("started"));
        apply.interrupt();
        let mut lines = (&mut apply.stderr).lines();
        assert!(lines.any(|line| line.unwrap().starts_with("Interrupt received")));
        apply
    }

    fn interrupt(&self) {
        kill_process(Pid::from_child(&self.child), Signal::INT).unwrap();
    }

    fn exit_code(&mut self) -> Option<i32> {
        wait_for("the end of the apply", || self.child.try_wait().unwrap()).code()
    }
}

impl Drop for Interrupted {
    fn drop(&mut self) {
        kill_process_group(Pid::from_child(&self.child), Signal::KILL).ok();
        self.child.wait().ok();
    }
}

#[test]
fn one_interrupt_finishes_what_is_under_way_and_saves_it() {
    let mut apply = Interrupted::new();
    apply.sandbox.write("go", "");
    assert_eq!(apply.exit_code(), Some(1));
    let state = apply.sandbox.read("terraform.tfstate").unwrap();
    let held = ["\"first\"", "\"slow\"", "\"last\"", "tainted"].map(|word| state.contains(word));
    assert_eq!(held, [true, true, false, false]);
    assert_eq!(apply.sandbox.read(".terraform.tfstate.journal"), None);
}

#[test]
fn a_second_interrupt_ends_at_once_and_the_next_run_recovers() {
    let mut apply = Interrupted::new();
    apply.interrupt();
    assert_eq!(apply.exit_code(), Some(1));
    let plan = apply.sandbox.run("plan -no-color");
    assert!(plan.stdout.contains("terraform_data.slow is tainted"), "{plan:?}");
    assert!(plan.stdout.contains("Plan: 2 to add, 0 to change, 1 to destroy."), "{plan:?}");
}
