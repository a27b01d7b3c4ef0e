//! Backends, workspaces and locks.

mod credentials;
mod encryption;
mod gcs;
mod init;
#[cfg(feature = "parity")]
mod parity;
mod server;

use crate::sandbox::{Command, Output, Sandbox};
use server::Server;

const RESOURCE: &str = r#"
variable "v" { default = "one" }
resource "terraform_data" "x" { input = var.v }
output "o" { value = "${terraform.workspace}-${terraform_data.x.output}" }
"#;
const APPLY: &str = "apply -auto-approve";
const RECORD: &str = ".terraform/terraform.tfstate";
const STATE: &str = "team/default.tfstate";
const LOCK: &str = "team/default.tflock";

/// A folder whose commands reach no Google but a loopback one, which has the bucket `states`.
struct Team {
    sandbox: Sandbox,
    server: Server,
}

impl Team {
    fn without_backend() -> Team {
        let team = Team { sandbox: Sandbox::new(), server: Server::start() };
        team.sandbox.write("main.tf", RESOURCE);
        team
    }

    fn in_bucket() -> Team {
        let team = Team::without_backend();
        team.use_bucket("");
        team.ok("init");
        team
    }

    fn use_backend(&self, kind: &str, arguments: &str) {
        let block = format!("terraform {{\nbackend {kind:?} {{\n{arguments}\n}}\n}}\n");
        self.sandbox.write("backend.tf", block);
    }

    fn use_bucket(&self, more: &str) {
        self.use_backend("gcs", &format!("bucket = \"states\"\nprefix = \"team\"\n{more}"));
    }

    fn command(&self, line: &str) -> Command {
        let command = self.sandbox.command(shlex::split(line).unwrap());
        self.server.confine(command)
    }

    #[track_caller]
    fn ok(&self, line: &str) -> String {
        succeeds(self.command(line))
    }

    #[track_caller]
    fn fails(&self, line: &str, words: &str) -> String {
        fails(self.command(line), words)
    }

    #[track_caller]
    fn output(&self) -> String {
        self.ok("output -raw o")
    }
}

#[track_caller]
fn succeeds(command: Command) -> String {
    let Output { code, stdout, stderr } = command.run();
    assert_eq!(code, 0, "{stdout}{stderr}");
    stdout
}

/// Gives the complaint as one line.
#[track_caller]
fn fails(command: Command, words: &str) -> String {
    let Output { code, stdout, stderr } = command.run();
    let complaint = unwrapped(&stderr);
    assert!(code == 1 && complaint.contains(words), "no {words:?} in: {stdout}{stderr}");
    complaint
}

fn unwrapped(text: &str) -> String {
    let colours = regex::Regex::new("\x1b\\[[0-9;]*m|│").unwrap();
    colours.replace_all(text, "").split_whitespace().collect::<Vec<_>>().join(" ")
}
