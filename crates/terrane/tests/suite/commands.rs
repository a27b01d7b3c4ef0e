//! What the recorded cases cannot see: messages, backups, logs, completion and rehearsals.

use std::fs;

use crate::sandbox::Sandbox;

const CHAIN: &str = r#"
variable "secret" { default = "hunter2" }
locals { id = terraform_data.a.id }
resource "terraform_data" "a" { input = var.secret }
resource "terraform_data" "b" {
  count = 2
  input = local.id
}
resource "terraform_data" "c" { depends_on = [terraform_data.a, terraform_data.b] }
output "o" { value = 1 }
"#;

fn with(configuration: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", configuration);
    sandbox
}

fn applied() -> Sandbox {
    let sandbox = with(CHAIN);
    succeed(&sandbox, "apply -auto-approve");
    sandbox
}

#[track_caller]
fn succeed(sandbox: &Sandbox, arguments: &str) -> String {
    let output = sandbox.run(arguments);
    assert_eq!(output.code, 0, "{arguments}: {output:?}");
    output.stdout
}

#[test]
fn edits_say_what_terraform_says_and_each_keeps_a_backup() {
    let sandbox = applied();
    let original = sandbox.read("terraform.tfstate").unwrap();
    assert_eq!(succeed(&sandbox, "state pull"), original);
    for (arguments, expected) in [
        (
            "state mv -backup=- terraform_data.a 'terraform_data.z[\"k\"]'",
            "Move \"terraform_data.a\" to \"terraform_data.z[\\\"k\\\"]\"\n\
             Successfully moved 1 object(s).\n",
        ),
        (
            "state rm terraform_data.b",
            "Removed terraform_data.b[0]\nRemoved terraform_data.b[1]\n\
             Successfully removed 2 resource instance(s).\n",
        ),
        ("state rm -dry-run terraform_data.c", "Would remove terraform_data.c\n"),
    ] {
        assert_eq!(succeed(&sandbox, arguments), expected);
    }
    let paths = fs::read_dir(sandbox.root()).unwrap().map(|entry| entry.unwrap().path());
    let mut backups: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|end| end == "backup")).collect();
    backups.sort();
    assert_eq!(backups.len(), 2, "{backups:?}");
    assert_eq!(fs::read_to_string(&backups[0]).unwrap(), original);
}

#[test]
fn a_move_into_the_state_itself_loses_nothing() {
    let sandbox = applied();
    succeed(
        &sandbox,
        "state mv -lock=false -state-out=./terraform.tfstate terraform_data.c terraform_data.d",
    );
    assert_eq!(succeed(&sandbox, "state list terraform_data.d"), "terraform_data.d\n");
}

#[test]
fn a_rehearsal_edits_only_its_own_state() {
    let sandbox = applied();
    let real = sandbox.read("terraform.tfstate");
    let provider = "provider \"google\" { project = \"my-project\" }\n";
    let network = "resource \"google_compute_network\" \"n\" {\n";
    sandbox.write("main.tf", format!("{provider}{network}name = \"net\"\n}}"));
    succeed(&sandbox, "apply -local -auto-approve");
    for flag in ["state", "state-out", "backup", "backup-out"] {
        let refused = sandbox.run(&format!("state mv -local -{flag}=terraform.tfstate a.b a.c"));
        assert!(refused.stderr.contains("A rehearsal has a state of its own"), "{refused:?}");
    }
    succeed(&sandbox, "state rm -local google_compute_network.n");

    // The block need not be complete yet.
    sandbox.write("main.tf", format!("{provider}{network}}}"));
    assert_eq!(sandbox.run("import -local google_compute_network.n absent").code, 1);
    succeed(&sandbox, "import -local google_compute_network.n net");
    let name = sandbox.command(["console", "-local"]).stdin("google_compute_network.n.name").run();
    assert_eq!(name.stdout, "\"net\"\n");
    succeed(&sandbox, "taint -local google_compute_network.n");
    let shown = succeed(&sandbox, "state show -local google_compute_network.n");
    assert!(shown.starts_with("# google_compute_network.n: (tainted)\n"), "{shown}");
    sandbox.write("main.tf", provider);
    succeed(&sandbox, "refresh -local");
    assert_eq!(sandbox.read("terraform.tfstate"), real);
}

#[test]
fn generated_blocks_plan_no_change() {
    let provider = "provider \"google\" { project = \"my-project\" }\n";
    let firewall = r#"resource "google_compute_firewall" "f" {
      name          = "ssh"
      network       = "default"
      description   = jsonencode({ note = "$${kept}" })
      source_ranges = ["10.0.0.0/8"]
      allow { protocol = "tcp" }
    }"#;
    let sandbox = with(&format!("{provider}{firewall}"));
    succeed(&sandbox, "apply -local -auto-approve");
    succeed(&sandbox, "state rm -local google_compute_firewall.f");
    let import = "import {\nto = google_compute_firewall.f\nid = \"ssh\"\n}";
    sandbox.write("main.tf", format!("{provider}{import}"));
    let plan = succeed(&sandbox, "plan -local -no-color -generate-config-out=rules.tf -out=saved");
    assert!(plan.contains("1 to import, 0 to add, 0 to change, 0 to destroy"), "{plan}");
    let generated = sandbox.read("rules.tf").unwrap();
    assert!(generated.contains("jsonencode({\n    note = \"$${kept}\"\n  })"), "{generated}");
    succeed(&sandbox, "apply -local saved");
    succeed(&sandbox, "plan -local -detailed-exitcode");
}

#[test]
fn the_console_answers_a_pipe_with_its_last_value() {
    let sandbox = with("locals {\nfine = 1\nbroken = tonumber(\"x\")\n}");
    for (input, code, expected) in [
        ("2\nlocal.fine\n", 0, "1\n"),
        ("max(\n1,\n3)\n", 0, "3\n"),
        ("local.broken", 0, "(known after apply)\n"),
        ("1\nexit\n2\n", 0, ""),
        ("1\nvar.absent\n2\n", 1, ""),
        ("[1,\n", 1, ""),
    ] {
        let output = sandbox.command(["console"]).stdin(input).run();
        assert_eq!((output.code, &*output.stdout), (code, expected), "{input}");
    }
}

#[test]
fn graphs_show_references_changes_and_cycles() {
    let sandbox = with(CHAIN);
    let edges = |arguments| {
        let text =
            succeed(&sandbox, arguments).replace("terraform_data.", "").replace("[root] ", "");
        let edges = text.lines().filter(|line| line.contains("->"));
        edges.map(|line| line.trim().replace(['"', ';'], "")).collect::<Vec<_>>()
    };
    assert_eq!(edges("graph"), ["b -> a", "c -> b"]);
    assert_eq!(
        edges("graph -type=plan"),
        ["local.id -> a", "a -> var.secret", "b -> local.id", "c -> a", "c -> b"]
    );
    succeed(&sandbox, "plan -out=saved -target=terraform_data.b");
    assert_eq!(edges("graph -plan=saved"), ["b[0] -> a", "b[1] -> a"]);

    sandbox.write("main.tf", "locals {\na = local.b\nb = local.a\nc = local.a\n}");
    assert_eq!(sandbox.run("graph").code, 1);
    let red: Vec<_> =
        edges("graph -type=plan -draw-cycles").iter().map(|edge| edge.contains("red")).collect();
    assert_eq!(red, [true, true, false]);
}

#[test]
fn arguments_from_the_environment_reach_subcommands() {
    let sandbox = applied();
    let remove = |words| {
        sandbox
            .command(["state", "rm", "terraform_data.c"])
            .env("TF_CLI_ARGS_state_rm", words)
            .run()
    };
    assert_eq!(remove("-dry-run").stdout, "Would remove terraform_data.c\n");
    assert!(remove("'-dry-run").stderr.contains("Invalid TF_CLI_ARGS_state_rm"));
    let output = sandbox.command(["output", "o"]).env("TF_CLI_ARGS", "-raw").run();
    assert_eq!(output.stdout, "1");
}

#[test]
fn the_log_names_objects_and_no_values() {
    let sandbox = with(CHAIN);
    let apply = sandbox.command(["apply", "-auto-approve", "-var=secret=swordfish"]);
    assert_eq!(apply.env("TF_LOG", "debug").env("TF_LOG_PATH", "log").run().stderr, "");
    let log = sandbox.read("log").unwrap();
    assert!(log.contains("[DEBUG] terraform_data.a: Create took"), "{log}");
    assert!(!log.contains("swordfish"), "{log}");
    let brief = sandbox.command(["plan"]).env("TF_LOG", "INFO").run().stderr;
    assert!(brief.contains("[INFO] planning") && !brief.contains("[DEBUG]"), "{brief}");
}

#[cfg(target_os = "linux")]
#[test]
fn data_that_cannot_be_written_is_a_failure() {
    let sandbox = applied();
    for (arguments, code) in [
        ("output", 1),
        ("show -json", 1),
        ("state pull", 1),
        ("validate -json", 1),
        ("-help", 1),
        ("apply -auto-approve", 0),
    ] {
        let full = fs::File::create("/dev/full").unwrap();
        let output = sandbox.command(arguments.split(' ')).into_process().stdout(full).output();
        assert_eq!(output.unwrap().status.code(), Some(code), "{arguments}");
    }
}

#[test]
fn completion_follows_the_table_of_commands() {
    let sandbox = Sandbox::new();
    for (line, expected) in [
        ("terrane unt", "untaint\n"),
        ("terrane -chdir=x state p", "pull\npush\n"),
        ("terrane state mv -lock=false -d", "-dry-run\n"),
        ("terrane plan x", ""),
    ] {
        assert_eq!(sandbox.command(["terrane"]).env("COMP_LINE", line).run().stdout, expected);
    }
}

#[test]
fn completion_is_installed_once_and_removed_again() {
    let sandbox = Sandbox::new();
    let run = |flag| sandbox.command([flag]).env("HOME", sandbox.root()).run().code;
    assert_eq!(run("-install-autocomplete"), 1);
    sandbox.write(".bashrc", "alias a=b");
    sandbox.write(".zshrc", "");
    assert_eq!([run("-install-autocomplete"), run("-install-autocomplete")], [0, 1]);
    assert!(sandbox.read(".bashrc").unwrap().starts_with("alias a=b\ncomplete -C "));
    assert!(sandbox.read(".zshrc").unwrap().contains("bashcompinit\ncomplete -o nospace -C "));
    assert_eq!([run("-uninstall-autocomplete"), run("-uninstall-autocomplete")], [0, 1]);
    assert_eq!(sandbox.read(".bashrc").unwrap(), "alias a=b\n");
}

#[test]
fn the_version_reads_as_terraforms() {
    let sandbox = Sandbox::new();
    let source = "registry.terraform.io/hashicorp/random";
    sandbox.write(".terraform.lock.hcl", format!("provider {source:?} {{ version = \"3.9.0\" }}"));
    let text = succeed(&sandbox, "-version");
    assert!(text.starts_with("Terraform v1.15.5\non "), "{text}");
    assert!(text.contains(&format!("\n+ provider {source} v3.9.0\n")), "{text}");
    let json: serde_json::Value =
        serde_json::from_str(&succeed(&sandbox, "version -json")).unwrap();
    assert_eq!(json["terraform_version"], "1.15.5");
    assert_eq!(json["provider_selections"][source], "3.9.0");
    assert_eq!(json["terrane_version"], env!("CARGO_PKG_VERSION"));
}
