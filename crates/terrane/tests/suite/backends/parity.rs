//! Terraform, OpenTofu and Terrane on one state. `terraform` and `tofu` must be on the `PATH`.

use super::*;
use crate::sandbox::TERRANE;

const TOOLS: [&str; 3] = ["terraform", "tofu", TERRANE];

/// While the tool applies, and so holds the lock, a provisioner has each rival try to plan.
const CONTESTED: &str = r#"
variable "v" {}
variable "rivals" {
  type    = list(string)
  default = []
}
resource "terraform_data" "x" {
  triggers_replace = var.v
  provisioner "local-exec" {
    command = join("\n", [
      for i, rival in var.rivals :
      "TF_DATA_DIR=data-${basename(rival)} '${rival}' plan -var v=x 2> rival${i} || true"
    ])
  }
}
output "o" { value = var.v }
"#;

fn run(team: &Team, tool: &str, line: &str) -> Command {
    team.server.confine(team.sandbox.command_of(tool, shlex::split(line).unwrap()))
}

/// Each tool has a data folder of its own, since Terraform refuses OpenTofu's record of `gcs`.
fn take_turns(team: &Team, init: &str) {
    let run_apart = |tool: &str, line: &str| {
        let name = tool.rsplit('/').next().unwrap();
        run(team, tool, line).env("TF_DATA_DIR", format!("data-{name}"))
    };
    team.sandbox.write("main.tf", CONTESTED);
    for tool in TOOLS {
        succeeds(run_apart(tool, init));
    }
    for (turn, tool) in TOOLS.into_iter().enumerate() {
        let rivals: Vec<_> = TOOLS.into_iter().filter(|rival| *rival != tool).collect();
        let apply = run_apart(tool, &format!("{APPLY} -var v={turn}"));
        succeeds(apply.env("TF_VAR_rivals", format!("{rivals:?}")));
        for (i, rival) in rivals.into_iter().enumerate() {
            let complaint = unwrapped(&team.sandbox.read(&format!("rival{i}")).unwrap());
            let is_kept_out = complaint.contains("Error acquiring the state lock")
                && complaint.contains("Operation: OperationTypeApply");
            assert!(is_kept_out, "{rival} against {tool}: {complaint}");
            succeeds(run_apart(rival, &format!("plan -detailed-exitcode -var v={turn}")));
        }
    }
}

#[test]
fn all_take_turns_on_disk() {
    let team = Team::without_backend();
    assert!(succeeds(run(&team, "terraform", "version")).starts_with("Terraform v1.15.5\n"));
    team.use_backend("local", "");
    take_turns(&team, "init -backend-config=path=shared.tfstate");
}

#[test]
fn all_take_turns_in_a_bucket() {
    let team = Team::without_backend();
    team.use_bucket("encryption_key = \"AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=\"");
    take_turns(&team, "init");
    assert!(team.server.storage.describe(STATE)["customerEncryption"].is_object());
}

#[test]
fn terraform_shares_a_partial_record_and_the_workspaces() {
    for (first, second) in [("terraform", TERRANE), (TERRANE, "terraform")] {
        let team = Team::without_backend();
        team.use_backend("gcs", "prefix = \"team\"");
        succeeds(run(&team, first, "init -backend-config=bucket=states"));
        succeeds(run(&team, first, "workspace new dev"));
        assert_eq!(succeeds(run(&team, second, "workspace list")), "  default\n* dev\n\n");
        succeeds(run(&team, second, APPLY));
        assert_eq!(succeeds(run(&team, first, "output -raw o")), "dev-one");
    }
}
