use super::*;

const UNINITIALIZED: &str = "Backend initialization required";

fn answering(team: &Team, line: &str, answers: &str) -> Command {
    team.command(line).env("TF_INPUT", "1").stdin(answers)
}

#[test]
fn a_new_changed_or_removed_block_needs_init() {
    let team = Team::without_backend();
    team.use_backend("local", "path = \"a.tfstate\"");
    team.fails("plan", UNINITIALIZED);
    team.ok("init");
    team.ok(APPLY);
    team.use_backend("local", "path = \"b.tfstate\"");
    team.fails("output", UNINITIALIZED);
    team.fails("init", "Backend configuration changed");
    team.fails("init -reconfigure -migrate-state", "conflicts");
    team.ok("init -reconfigure");
    assert_eq!(team.sandbox.read("b.tfstate"), None);
    team.sandbox.remove("backend.tf");
    team.fails("plan", UNINITIALIZED);
    team.fails("init", "Backend configuration changed");
    team.ok("init -migrate-state");
    team.ok("plan");
}

#[test]
fn a_partial_block_is_completed_in_order_and_remembered() {
    let team = Team::without_backend();
    team.use_backend("gcs", "prefix = \"block\"");
    team.sandbox.write("prod.tfbackend", "bucket = \"states\"\nprefix = \"file\"");
    team.fails("init", "needs the argument \"bucket\"");
    team.fails("init -backend-config=buckt=states", "Did you mean \"bucket\"");
    team.fails("init -backend-config=absent.hcl", "absent.hcl");
    team.fails("init -backend-config=bucket=misspelt", "bucket does not exist");
    assert_eq!(team.sandbox.read(RECORD), None);
    team.ok("init -backend-config=prod.tfbackend -backend-config=prefix=team");
    team.ok("init");
    team.ok(APPLY);
    assert!(team.server.storage.read(STATE).unwrap().contains("default-one"));
    team.fails("init -backend-config=prod.tfbackend", "Backend configuration changed");
    succeeds(answering(&team, "init -reconfigure", "states\n"));
    assert!(team.server.storage.read("block/default.tfstate").is_some());
}

#[test]
fn every_workspace_moves_to_a_bucket_and_back() {
    let team = Team::without_backend();
    team.ok(APPLY);
    team.ok("workspace new dev");
    team.ok(APPLY);
    let before = team.sandbox.read("terraform.tfstate").unwrap();
    team.use_bucket("");
    team.fails("init", "-force-copy");
    fails(answering(&team, "init", "no\n"), "Migration aborted");
    assert_eq!((team.server.storage.read(STATE), team.sandbox.read(RECORD)), (None, None));
    succeeds(answering(&team, "init", "what\nyes\n"));
    let lineage = before.lines().find(|line| line.contains("lineage")).unwrap();
    assert!(team.server.storage.read(STATE).unwrap().contains(lineage));
    assert_eq!(team.sandbox.read("terraform.tfstate").unwrap(), "");
    assert_eq!(team.sandbox.read("terraform.tfstate.backup").unwrap(), before);
    team.ok("plan -detailed-exitcode");
    team.ok(&format!("{APPLY} -var v=two"));
    team.sandbox.remove("backend.tf");
    team.ok("init -force-copy");
    assert_eq!(team.output(), "dev-two");
    team.ok("workspace select default");
    assert_eq!(team.output(), "default-one");
}

#[test]
fn a_state_in_the_new_backend_is_overwritten_only_by_consent_and_unlocked() {
    let team = Team::in_bucket();
    team.ok(APPLY);
    team.sandbox.remove("backend.tf");
    team.ok("init -reconfigure");
    team.ok(&format!("{APPLY} -var v=local"));
    team.use_bucket("");
    assert!(succeeds(answering(&team, "init", "no\n")).contains("OVERWRITING"));
    assert_eq!(team.output(), "default-one");
    team.server.storage.write(LOCK, "{}");
    team.fails("init -reconfigure -force-copy", "Error acquiring the state lock");
    team.ok("init -reconfigure -force-copy -lock=false");
    assert_eq!(team.output(), "default-local");
}

#[test]
fn a_block_for_the_same_file_moves_nothing() {
    let team = Team::without_backend();
    team.ok(APPLY);
    team.use_backend("local", "path = \"./terraform.tfstate\"");
    team.ok("init");
    assert_eq!(team.output(), "default-one");
}

#[test]
fn the_selected_workspace_must_exist_in_the_new_backend() {
    let team = Team::without_backend();
    team.ok("workspace new dev");
    team.use_bucket("");
    team.fails("init", "\"dev\" does not exist");
    succeeds(answering(&team, "init", "1\n"));
    assert_eq!(team.ok("workspace show"), "default\n");
}

#[test]
fn what_cannot_be_used_is_named() {
    for (block, words) in [
        ("backend \"s3\" {}", "the \"s3\" backend"),
        ("cloud {}", "the \"cloud\" backend"),
        ("backend \"gcs\" { bucket = var.v }", "Variables not allowed"),
        ("backend \"gcs\" { bucket = [] }", "bucket must be a string"),
        ("backend \"gcs\" { bucket = \"gs://states\" }", "not the name of a bucket"),
        ("backend \"local\" { bucket = \"b\" }", "Unsupported argument"),
    ] {
        let team = Team::without_backend();
        team.sandbox.write("backend.tf", format!("terraform {{\n{block}\n}}"));
        team.fails("init", words);
    }
    let team = Team::in_bucket();
    team.sandbox.write(RECORD, "{");
    team.fails("plan", "init -reconfigure");
    team.ok("init -reconfigure");
}

#[test]
fn the_state_can_be_reached_while_the_rest_is_broken() {
    let team = Team::in_bucket();
    team.ok(APPLY);
    team.sandbox.write("broken.tf", "module \"m\" { source = \"./absent\" }\noutput \"p\" {}");
    assert_eq!(team.output(), "default-one");
    assert_eq!(team.ok("state list"), "terraform_data.x\n");
    team.ok("workspace new dev");
    // An error of syntax could hide an override of the backend.
    team.sandbox.write("broken.tf", "terraform {");
    team.fails("workspace list", "broken.tf");
}

#[test]
fn a_workspace_has_a_safe_name_and_may_start_from_a_state() {
    let team = Team::without_backend();
    team.ok(APPLY);
    team.fails("workspace new ../up", "Invalid workspace name");
    team.fails("workspace delete ..", "Invalid workspace name");
    team.fails("workspace new -state=absent copy", "absent");
    team.fails("workspace select copy", "doesn't exist");
    team.ok("workspace new -state=terraform.tfstate copy");
    assert_eq!(team.output(), "default-one");
    team.fails("workspace delete default", "always exists");
    fails(team.command("workspace select default").env("TF_WORKSPACE", "copy"), "TF_WORKSPACE");
}
