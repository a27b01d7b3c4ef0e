use super::server::Request;
use super::*;

const KEY: &str = "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=";

fn uploads(request: &Request, suffix: &str) -> bool {
    request.method() == "POST" && request.uri().to_string().contains(suffix)
}

#[test]
fn each_workspace_is_an_object_under_the_prefix() {
    let team = Team::without_backend();
    team.use_backend("gcs", "bucket = \"states\"\nprefix = \"/x/..//team/\"");
    team.ok("init");
    team.ok(APPLY);
    team.server.storage.write("team/nested/other.tfstate", "");
    team.ok("workspace select -or-create dev");
    team.ok(APPLY);
    assert_eq!(team.ok("workspace list"), "  default\n* dev\n\n");
    assert!(team.server.storage.read(STATE).unwrap().contains("default-one"));
    assert!(team.server.storage.read("team/dev.tfstate").unwrap().contains("dev-one"));
    team.fails("workspace delete dev", "active workspace");
    team.ok("workspace select default");
    team.fails("workspace delete dev", "terraform_data.x");
    team.ok("workspace delete -force dev");
    assert_eq!(team.ok("workspace list"), "* default\n\n");
    assert_eq!(team.server.storage.read("team/dev.tflock"), None);
    assert_eq!(team.sandbox.read("terraform.tfstate"), None);
    team.fails("plan -state=other.tfstate", "takes no -state");
}

#[test]
fn a_lock_keeps_others_out_until_it_is_forced_by_its_id() {
    let team = Team::in_bucket();
    team.server.storage.write(LOCK, r#"{"ID": "unused", "Who": "ann@laptop"}"#);
    let id = team.server.storage.describe(LOCK)["generation"].as_str().unwrap().to_owned();
    assert!(team.fails(APPLY, &format!("ID: {id}")).contains("ann@laptop"));
    team.ok("plan -lock=false");
    team.fails("force-unlock -force 1", &format!("has the id {id}"));
    let forced =
        |answer| team.command(&format!("force-unlock {id}")).env("TF_INPUT", "1").stdin(answer);
    assert_eq!(forced("no\n").run().code, 1);
    succeeds(forced("yes\n"));
    fails(forced("yes\n"), "not locked");
    team.ok(APPLY);
    assert_eq!(team.server.storage.read(LOCK), None);
}

#[test]
fn a_request_whose_reply_was_lost_counts_once() {
    let team = Team::in_bucket();
    let mut seen = std::collections::HashSet::new();
    team.server.inject(move |storage, request| {
        let is_first = seen.insert((request.method().clone(), request.uri().to_string()));
        is_first.then(|| storage.forward(request)).map(|_| 503)
    });
    team.ok(APPLY);
    assert_eq!(team.output(), "default-one");
    assert_eq!(team.server.storage.read(LOCK), None);
}

#[test]
fn a_failed_upload_leaves_the_state_in_a_file_and_in_the_journal() {
    let team = Team::in_bucket();
    team.server.inject(|_, request| uploads(request, ".tfstate").then_some(403));
    team.fails(APPLY, "403 Forbidden: Injected fault");
    assert!(team.sandbox.read("errored.tfstate").unwrap().contains("default-one"));
    assert_eq!(team.server.storage.read(LOCK), None);
    team.server.inject(|_, _| None);
    team.ok("workspace new dev");
    assert_eq!(team.ok("state list"), "");
    team.ok("workspace select default");
    assert!(team.ok("plan").contains("Recovered from an interrupted apply"));
    assert!(team.server.storage.read(STATE).unwrap().contains("terraform_data"));
}

#[test]
fn neither_a_rival_write_nor_a_rival_lock_is_overwritten() {
    let rivals = [(STATE, "someone else has changed it"), (LOCK, "removed this run's lock")];
    for ((name, words), has_begun) in rivals.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let team = Team::in_bucket();
        let before = team.server.storage.read(STATE);
        // The lock is checked before the apply begins, and again before a write.
        let mut checks = 0;
        team.server.inject(move |storage, request| {
            if request.method() == "GET" && request.uri().path().ends_with(".tflock") {
                checks += 1;
                if checks > usize::from(has_begun) {
                    storage.write(name, "theirs");
                }
            }
            None
        });
        team.fails(APPLY, words);
        assert_eq!(team.server.storage.read(name).unwrap(), "theirs");
        assert!(name == STATE || team.server.storage.read(STATE) == before);
        let rescued = team.sandbox.read("errored.tfstate");
        assert_eq!(rescued.map(|state| state.contains("default-one")), has_begun.then_some(true));
    }
}

#[test]
fn keys_encrypt_the_state() {
    let team = Team::without_backend();
    team.use_bucket("");
    team.sandbox.write("key", format!("{KEY}\n"));
    let with_key = |line| team.command(line).env("GOOGLE_ENCRYPTION_KEY", "key");
    succeeds(with_key("init"));
    succeeds(with_key(APPLY));
    assert_eq!(succeeds(with_key("output -raw o")), "default-one");
    team.fails("output", "encrypted by a customer-supplied");
    let short = fails(team.command("output").env("GOOGLE_ENCRYPTION_KEY", "c2VjcmV0"), "32 bytes");
    assert!(!short.contains("c2VjcmV0"));
    fails(with_key("output").env("GOOGLE_KMS_ENCRYPTION_KEY", "any"), "both set");

    let team = Team::without_backend();
    let kms_key = team.server.storage.create_key();
    team.use_bucket(&format!("kms_encryption_key = {kms_key:?}"));
    team.ok("init");
    let key = &team.server.storage.describe(STATE)["kmsKeyName"];
    assert_eq!(*key, format!("{kms_key}/cryptoKeyVersions/1"));
}

#[test]
fn remote_state_reads_a_workspace_of_a_bucket() {
    let team = Team::in_bucket();
    team.ok("workspace new dev");
    team.ok(APPLY);
    let reader = |workspace: &str, config: &str| {
        let data = format!(
            r#"data "terraform_remote_state" "r" {{
                 backend   = "gcs"
                 workspace = {workspace:?}
                 config    = {{ {config} }}
                 defaults  = {{ o = "none" }}
               }}
               output "o" {{ value = data.terraform_remote_state.r.outputs.o }}"#
        );
        team.sandbox.write("reader/main.tf", data);
        team.command(&format!("-chdir=reader {APPLY}"))
    };
    let config = r#"bucket = "states", prefix = "team""#;
    assert!(succeeds(reader("dev", config)).contains(r#"o = "dev-one""#));
    assert!(succeeds(reader("absent", config)).contains(r#"o = "none""#));
    assert_eq!(team.server.storage.read("team/absent.tfstate"), None);
    fails(reader("dev", r#"bucket = "misspelt""#), "bucket does not exist");
    fails(reader("dev", r#"bucket = "states", prefx = "team""#), "Did you mean \"prefix\"");
}

#[test]
fn a_rehearsal_has_its_own_workspaces_and_leaves_the_backend_alone() {
    let team = Team::in_bucket();
    let record = team.sandbox.read(RECORD);
    team.use_bucket("credentials = \"unreadable\"");
    team.server.take_requests();
    team.ok("init -local -reconfigure");
    team.ok("workspace new -local dev");
    team.ok("apply -local -auto-approve");
    assert_eq!(team.ok("output -local -raw o"), "dev-one");
    assert_eq!(team.ok("workspace list -local"), "  default\n* dev\n\n");
    assert!(team.sandbox.read(".terrane/terraform.tfstate.d/dev/terraform.tfstate").is_some());
    team.fails("force-unlock -local -force 1", "local state");
    assert_eq!(team.ok("workspace show"), "default\n");
    assert_eq!(team.sandbox.read(RECORD), record);
    assert!(team.server.take_requests().is_empty());
}
