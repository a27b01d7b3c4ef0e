use std::time::SystemTime;

use terrane_address::{Key, Mode, ProviderConfig, ProviderSource};
use terrane_plan::{Action, Change, Goal, OutputChange, Plan, Reason};
use terrane_value::Path;

use super::{PLAIN, address, assert_text, hcl};

fn change(name: &str, action: Action, before: &str, after: &str) -> Change {
    Change {
        address: address(name),
        moved_from: None,
        provider: ProviderConfig::root_default(ProviderSource::builtin()),
        action,
        reason: None,
        before: hcl(before),
        after: hcl(after),
        replace_paths: Vec::new(),
        private: Default::default(),
        import_id: None,
        identity: None,
    }
}

fn output(name: &str, action: Action, before: &str, after: &str, sensitive: bool) -> OutputChange {
    OutputChange { name: name.into(), action, before: hcl(before), after: hcl(after), sensitive }
}

fn show(plan: &Plan) -> String {
    crate::plan(plan, &|_, _, _| None, PLAIN)
}

#[test]
fn every_action_has_its_comment_and_symbol() {
    let mut changes = vec![
        change("read", Action::Read, "null", "{a = later}"),
        change("forget", Action::Forget, "{a = 1}", "null"),
        change("gone", Action::Delete, "{a = 1}", "null"),
        change("import", Action::DeleteThenCreate, "{a = 1}", "{a = 2}"),
        change("moved", Action::NoOp, "{a = 1}", "{a = 1}"),
        change("same", Action::NoOp, "{a = 1}", "{a = 1}"),
    ];
    changes[0].address.instance.resource.mode = Mode::Data;
    changes[0].reason = Some(Reason::ReadBecauseConfigUnknown);
    changes[2].address.instance.key = Key::String("k".into());
    changes[2].reason = Some(Reason::DeleteBecauseEachKey);
    changes[3].import_id = Some("foo".into());
    changes[4].moved_from = Some(address("old").instance);
    let outputs = vec![
        output("n", Action::Update, r#""a""#, "null", false),
        output("s", Action::Create, "null", "1", true),
        output("same", Action::NoOp, "1", "1", false),
    ];
    assert_text(
        &show(&Plan { changes, outputs, ..Plan::default() }),
        r#"

Terrane used the selected providers to generate the following execution plan.
Resource actions are indicated with the following symbols:
  - destroy
-/+ destroy and then create replacement
 <= read (data resources)

Terrane will perform the following actions:

  # data.demo.read will be read during apply
  # (config refers to values not yet known)
 <= data "demo" "read" {
      + a = (known after apply)
    }

 # demo.forget will no longer be managed by Terrane, but will not be destroyed
 # (destroy = false is set in the configuration)
 . resource "demo" "forget" {
        # (1 unchanged attribute hidden)
    }

  # demo.gone["k"] will be destroyed
  # (because key ["k"] is not in for_each map)
  - resource "demo" "gone" {
      - a = 1 -> null
    }

  # demo.import must be replaced
  # (imported from "foo")
  # Warning: this will destroy the imported resource
-/+ resource "demo" "import" {
      ~ a = 1 -> 2
    }

  # demo.old has moved to demo.moved
    resource "demo" "moved" {
        # (1 unchanged attribute hidden)
    }

Plan: 1 to import, 1 to add, 0 to change, 2 to destroy.

Changes to Outputs:
  - n    = "a" -> null
  + s    = (sensitive value)
"#,
    );
}

#[test]
fn drift_shows_where_it_bears_on_the_plan() {
    let drifted = |name| change(name, Action::Update, "{a = 1, b = 1}", "{a = 2, b = 2}");
    let mut plan = Plan {
        drift: vec![drifted("x"), drifted("y")],
        relevant_attributes: vec![(address("x").instance, Path::root().attr("a"))],
        ..Plan::default()
    };
    assert!(
        show(&plan).starts_with("\nNo changes. Your infrastructure matches the configuration.\n")
    );

    plan.outputs.push(output("o", Action::Update, "1", "2", false));
    let text = show(&plan);
    let expected = r#"
  # demo.x has changed
  ~ resource "demo" "x" {
      ~ a = 1 -> 2
        # (1 unchanged attribute hidden)
    }
"#;
    assert!(text.starts_with("\nNote: Objects have changed outside of Terrane\n"), "{text}");
    assert!(text.contains(expected) && !text.contains("demo.y"), "{text}");

    let text = show(&Plan { goal: Goal::RefreshOnly, outputs: Vec::new(), ..plan });
    assert_eq!(text.matches("~ b = 1 -> 2").count(), 2, "{text}");
    assert!(!text.contains("No changes"), "{text}");
}

#[test]
fn an_empty_plan_says_so() {
    for (goal, errored, heading) in [
        (Goal::Destroy, false, "No changes. No objects need to be destroyed."),
        (
            Goal::RefreshOnly,
            false,
            "No changes. Your infrastructure still matches the configuration.",
        ),
        (
            Goal::Converge,
            true,
            "Planning failed. Terrane encountered an error while generating this plan.",
        ),
    ] {
        assert_eq!(show(&Plan { goal, errored, ..Plan::default() }).lines().nth(1), Some(heading));
    }
}

#[test]
fn the_stream_lists_changes_without_their_values() {
    let mut replace = change("a", Action::CreateThenDelete, "{a = 1}", "{a = 2}");
    replace.reason = Some(Reason::ReplaceBecauseTainted);
    let outputs = vec![output("s", Action::Create, "null", "1", true)];
    let plan = Plan { changes: vec![replace], outputs, ..Plan::default() };
    assert_text(
        &crate::stream::plan(&plan, SystemTime::UNIX_EPOCH),
        r#"
{"@level":"info","@message":"demo.a: Plan to replace","@module":"terraform.ui","@timestamp":"1970-01-01T00:00:00.000000Z","change":{"resource":{"addr":"demo.a","module":"","resource":"demo.a","implied_provider":"demo","resource_type":"demo","resource_name":"a","resource_key":null},"action":"replace","reason":"tainted"},"type":"planned_change"}
{"@level":"info","@message":"Plan: 1 to add, 0 to change, 1 to destroy.","@module":"terraform.ui","@timestamp":"1970-01-01T00:00:00.000000Z","changes":{"add":1,"change":0,"import":0,"remove":1,"action_invocation":0,"operation":"plan"},"type":"change_summary"}
{"@level":"info","@message":"Outputs: 1","@module":"terraform.ui","@timestamp":"1970-01-01T00:00:00.000000Z","outputs":{"s":{"sensitive":true,"action":"create"}},"type":"outputs"}
"#,
    );
}
