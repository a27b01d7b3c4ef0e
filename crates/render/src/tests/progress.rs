use std::time::{Duration, SystemTime};

use terrane_plan::{Activity, Event, Goal};

use super::{PLAIN, address, assert_text};
use crate::Progress;

fn at(seconds: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)
}

fn replace(mut progress: Progress) -> String {
    let (new, mut old) = (&address("a"), address("a"));
    old.deposed = Some("00000001".into());
    let (id, elapsed) = (Some(("id", "x")), Duration::from_millis(64_600));
    let (create, delete) = (Activity::Create, Activity::Delete);
    let (address, kind) = (&new.instance, "local-exec");
    [
        progress.event(Event::Started { address: new, activity: create, id: None }, at(0)),
        progress.event(Event::ProvisionerOutput { address, kind, line: "one \r\rtwo\x07" }, at(1)),
        progress.tick(at(9)),
        progress.tick(at(10)),
        progress.tick(at(11)),
        progress.event(Event::Finished { address: new, activity: create, id, elapsed }, at(65)),
        progress.event(Event::Started { address: &old, activity: delete, id }, at(65)),
        progress.tick(at(136)),
        progress.event(Event::Failed { address: &old, activity: delete, elapsed }, at(137)),
        progress.tick(at(200)),
        progress.summary(Goal::Converge, at(200)),
    ]
    .concat()
}

#[test]
fn slow_actions_are_recalled_every_ten_seconds() {
    assert_text(
        &replace(Progress::new(PLAIN)),
        "
demo.a: Creating...
demo.a (local-exec): one
demo.a (local-exec): two␇
demo.a: Still creating... [00m10s elapsed]
demo.a: Creation complete after 1m5s [id=x]
demo.a (deposed object 00000001): Destroying... [id=x]
demo.a (deposed object 00000001): Still destroying... [id=x, 01m10s elapsed]

Apply complete! Resources: 1 added, 0 changed, 0 destroyed.
",
    );
}

#[test]
fn the_stream_has_a_message_for_each_event() {
    let text = replace(Progress::json());
    let ends = text.lines().filter_map(|line| Some(line.split_once(r#""resource_key":null},"#)?.1));
    assert_text(
        &Vec::from_iter(ends).join("\n"),
        r#"
"action":"create"},"type":"apply_start"}
"provisioner":"local-exec","output":"one"},"type":"provision_progress"}
"provisioner":"local-exec","output":"two\u0007"},"type":"provision_progress"}
"action":"create","elapsed_seconds":10},"type":"apply_progress"}
"action":"create","id_key":"id","id_value":"x","elapsed_seconds":65},"type":"apply_complete"}
"action":"delete","id_key":"id","id_value":"x"},"type":"apply_start"}
"action":"delete","elapsed_seconds":70},"type":"apply_progress"}
"action":"delete","elapsed_seconds":65},"type":"apply_errored"}"#,
    );
}
