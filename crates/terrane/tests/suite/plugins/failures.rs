//! Plugin processes: how many start, and that none outlasts a crash, an interrupt or a kill.

use std::path::Path;

use super::Folder;

/// `signal` reaches the binary once the provider is busy with `fake_thing.slow`.
fn signalled(signal: &str) -> Folder {
    Folder::new(&format!(
        r#"
        resource "fake_thing" "slow" {{
          name  = "slow"
          quirk = "await-stop"
        }}
        resource "terraform_data" "sender" {{
          provisioner "local-exec" {{
            command = "until grep -q '^write slow' journal; do sleep 0.05; done; kill -{signal} $PPID"
          }}
        }}"#
    ))
}

impl Folder {
    /// An orphan takes a moment to die, and may then linger unreaped.
    fn assert_nothing_left(&self) {
        for line in self.calls("start") {
            let wait = "n=0; while ps -o stat= -p $0 | grep -qv Z; do [ $((n += 1)) -lt 600 ] || exit 1; sleep 0.05; done";
            let ended = std::process::Command::new("sh")
                .args(["-c", wait, &line["start ".len()..]])
                .status();
            assert!(ended.unwrap().success(), "{line} still runs");
        }
        for line in self.calls("socket") {
            assert!(!Path::new(&line["socket ".len()..]).parent().unwrap().exists(), "{line}");
        }
    }
}

#[test]
fn one_process_serves_a_whole_run_and_none_serves_show() {
    let folder = Folder::new("resource \"fake_thing\" \"a\" {\ncount = 20\nname = count.index\n}");
    folder.succeeds("validate");
    folder.apply();
    assert_eq!(folder.calls("schemas configure shutdown"), ["configure -", "shutdown"]);
    assert_eq!(folder.calls("start").len(), 1);
    folder.assert_nothing_left();
    assert!(folder.succeeds("show").stdout.contains("id-19"));
    assert_eq!(folder.calls("start").len(), 0);
}

#[test]
fn a_crash_is_quoted_and_the_state_is_saved() {
    let folder = Folder::new(
        r#"
        resource "fake_thing" "a" { name = "a" }
        resource "fake_thing" "b" {
          name  = fake_thing.a.id
          quirk = "crash"
        }"#,
    );
    let errors = folder.fails("apply -auto-approve", "Plugin did not respond").stderr;
    assert!(errors.contains("panic: out of cheese") && !errors.contains("hunter2"), "{errors}");
    assert_eq!(folder.object()["attributes"]["id"], "id-a");
    assert!(folder.succeeds("plan").stdout.contains("terrane import fake_thing.b ID"));
    folder.assert_nothing_left();
}

#[test]
fn ephemeral_resources_are_closed_after_an_error() {
    let folder = Folder::new(
        r#"
        ephemeral "fake_token" "t" { name = "t" }
        resource "fake_thing" "a" {
          name     = "a"
          password = ephemeral.fake_token.t.value
          quirk    = "leak"
        }"#,
    );
    folder.fails("plan", "write-only");
    assert_eq!(folder.calls("open close"), ["open t", "close t"]);
}

#[test]
fn an_interrupt_stops_the_plugins() {
    let folder = signalled("INT");
    folder.fails("apply -auto-approve", "Stopped");
    folder.assert_nothing_left();
}

#[test]
#[cfg(target_os = "linux")]
fn a_killed_run_takes_its_plugins_along() {
    let folder = signalled("KILL");
    assert!(folder.command("apply -auto-approve").try_run().unwrap_err().contains("SIGKILL"));
    folder.assert_nothing_left();
}

#[test]
fn tf_log_shows_what_a_plugin_prints() {
    let folder = Folder::new("resource \"fake_thing\" \"a\" {\nname = \"a\"\nquirk = \"crash\"\n}");
    let output = folder.command("apply -auto-approve").env("TF_LOG_PROVIDER", "debug").run();
    assert!(output.stderr.contains("provider.fake: [DEBUG] sending a request"), "{output:?}");
}

#[test]
fn a_rehearsal_starts_no_plugin_that_could_change_something_real() {
    let folder = Folder::new("resource \"fake_thing\" \"a\" { name = \"a\" }");
    folder.command("apply -local -auto-approve").run();
    assert_eq!(folder.calls("start").len(), 0);
}
