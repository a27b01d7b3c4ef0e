use std::sync::Arc;
use std::time::SystemTime;

use terrane_address::{Key, ModuleInstance, ProviderConfig, ProviderSource};
use terrane_state::{Attributes, Object, Output, State};
use terrane_value::Path;

use super::{PLAIN, address, assert_text, hcl};

fn state() -> State {
    let object = Object {
        provider: ProviderConfig::root_default(ProviderSource::builtin()),
        schema_version: 0,
        attributes: Attributes::Json(r#"{"id":"x","none":null,"token":"t"}"#.into()),
        sensitive_paths: vec![Path::root().attr("token")],
        identity: None,
        private: Default::default(),
        dependencies: Default::default(),
        create_before_destroy: false,
        tainted: false,
    };
    let mut inner = address("b");
    inner.instance.module = ModuleInstance::default().child("m".into(), Key::None);
    let tainted = Object { tainted: true, ..object.clone() };
    let output = |source, sensitive| Output { value: hcl(source), sensitive };
    let value = r#"{ a = tolist([1]), b = "x\ny\n", c = toset([]), e = tostring(null), k = tomap({"a b" = 1}) }"#;
    State {
        objects: [(address("a"), Arc::new(tainted)), (inner, Arc::new(object))].into(),
        outputs: [("o".into(), output(value, false)), ("s".into(), output("7", true))].into(),
        checks: Vec::new(),
    }
}

#[test]
fn a_state_is_shown_module_by_module() {
    assert_text(
        &crate::state(&state(), &|_, _, _| None, PLAIN),
        r#"
# demo.a: (tainted)
resource "demo" "a" {
    id    = "x"
    token = (sensitive value)
}


# module.m.demo.b:
resource "demo" "b" {
    id    = "x"
    token = (sensitive value)
}


Outputs:

o = {
    a = [
        1,
    ]
    b = <<-EOT
        x
        y
    EOT
    c = []
    k = {
        "a b" = 1
    }
}
s = (sensitive value)
"#,
    );
}

#[test]
fn outputs_show_their_types_and_no_secret() {
    let expected = r#"
o = {
  "a" = tolist([
    1,
  ])
  "b" = <<-EOT
  x
  y
··
  EOT
  "c" = toset([])
  "e" = tostring(null)
  "k" = tomap({
    "a b" = 1
  })
}
s = <sensitive>
"#;
    assert_text(&crate::outputs(&state().outputs), &expected.replace('·', " "));
    let message = crate::stream::outputs(&state().outputs, SystemTime::UNIX_EPOCH);
    assert!(message.contains(r#""s":{"sensitive":true,"type":"number"}"#), "{message}");
}

#[test]
fn values_are_shown_as_the_console_shows_them() {
    for (source, expected) in [
        ("later", "(known after apply)"),
        ("[sensitive(1)]", "[\n  (sensitive value),\n]"),
        (r#"true ? null : tolist(["a"])"#, "tolist(null) /* of string */"),
        ("true ? null : {a = 1}", "null /* object */"),
        (r#""a\nEOT""#, "<<EOT_\na\nEOT\nEOT_"),
    ] {
        assert_eq!(crate::value(&hcl(source)), expected);
    }
}
