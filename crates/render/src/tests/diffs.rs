use terrane_provider::{Attribute, Block, Nesting};
use terrane_value::{Path, Type, Value};

use super::{PLAIN, assert_text, hcl, nested, strings};
use crate::diff::{self, Pair, Paths, Printer, compare};

fn show(before: &Value, after: &Value, ty: &Type) -> String {
    let mut out = String::new();
    Printer::change(&mut out, &compare(Pair::new(before, after), ty), false, PLAIN);
    out
}

#[track_caller]
fn check(before: &str, after: &str, expected: &str) {
    assert_text(&show(&hcl(before), &hcl(after), &Type::Dynamic), expected);
}

#[track_caller]
fn check_block(schema: &Block, before: &str, after: &str, replace: &[&str], expected: &str) {
    let mut paths = Paths::default();
    replace.iter().for_each(|name| paths.insert(&Path::root().attr(*name)));
    let (before, after, mut out) = (hcl(before), hcl(after), String::new());
    let diff = diff::object(Pair::new(&before, &after).replacing(Some(&paths)), Some(schema));
    Printer::change(&mut out, &diff, false, PLAIN);
    assert_text(&out, expected);
}

#[test]
fn lists_show_changes_beside_their_neighbours() {
    check(
        r#"{ grow = [1, 2, 3, 4, 5], same = [1, 2, 3, 4], swap = [1, 2, 3], z = [{a = 1}, {a = 3, b = 4}, {}] }"#,
        r#"{ grow = [1, 2, 3, 0, 4, 5], same = [1, 0, 3, 4], swap = [2, 3, 1], z = [{a = 1}, {a = 3, b = 5}] }"#,
        r#"
{
      ~ grow = [
            # (2 unchanged elements hidden)
            3,
          + 0,
            4,
            # (1 unchanged element hidden)
        ]
      ~ same = [
            1,
          ~ 2 -> 0,
            3,
            # (1 unchanged element hidden)
        ]
      ~ swap = [
          - 1,
            2,
            3,
          + 1,
        ]
      ~ z    = [
            {
                a = 1
            },
          ~ {
              ~ b = 4 -> 5
                # (1 unchanged attribute hidden)
            },
          - {},
        ]
    }"#,
    );
}

#[test]
fn a_list_that_loses_no_value_is_not_compared_by_position() {
    check("[4, 4]", "[4, 2]", "\n[\n        4,\n      - 4,\n      + 2,\n    ]");
}

#[test]
fn strings_are_compared_by_line_or_as_json() {
    check(
        r#"{ j = jsonencode({d = null, e = 1}), je = "[]", jt = "[1]", jx = "{} x", m = "a\nb\nc\n", ws = "{\"a\": 1}" }"#,
        r#"{ j = jsonencode({d = 1, e = 1}), je = "[ ]", jt = "x", jx = "{} y", m = "a\nX\nc\n", ws = "{\"a\":1}" }"#,
        r#"
{
      ~ j  = jsonencode(
          ~ {
              ~ d = null -> 1
                # (1 unchanged attribute hidden)
            }
        )
      ~ je = jsonencode([]) # whitespace changes
      ~ jt = jsonencode(
            [
              - 1,
            ]
        ) -> "x"
      ~ jx = "{} x" -> "{} y"
      ~ m  = <<-EOT
            a
          - b
          + X
            c
        EOT
      ~ ws = jsonencode( # whitespace changes
            {
                a = 1
            }
        )
    }"#,
    );
}

#[test]
fn values_change_type_or_become_unknown() {
    check(
        r#"{ "a b" = "x", n = null, tags = {a = 1}, t = [1], u = ["a"], v = "" }"#,
        r#"{ "a b" = null, n = later, tags = {a = 1}, t = {a = 1}, u = later, v = "x" }"#,
        r#"
{
      ~ "a b" = "x" -> null
      + n     = (known after apply)
      ~ t     = [
          - 1,
        ] -> {
          + a = 1
        }
        tags  = {
            a = 1
        }
      ~ u     = [
          - "a",
        ] -> (known after apply)
      ~ v     = "" -> "x"
    }"#,
    );
}

#[test]
fn a_change_of_sensitivity_brings_a_warning() {
    check(
        r#"{ a = [sensitive(1)], b = sensitive("x"), c = sensitive("x"), d = sensitive("x") }"#,
        r#"{ a = sensitive([1]), b = "y", c = sensitive("y"), e = sensitive(later) }"#,
        r#"
{
      # Warning: this attribute value will be marked as sensitive and will not
      # display in UI output after applying this change. The value is unchanged.
      ~ a = (sensitive value)
      # Warning: this attribute value will no longer be marked as sensitive
      # after applying this change.
      ~ b = (sensitive value)
      ~ c = (sensitive value)
      - d = (sensitive value)
      + e = (sensitive value)
    }"#,
    );
}

#[test]
fn no_secret_shows_whatever_it_is_compared_with() {
    let secrets = [
        r#"sensitive("SECRET")"#,
        r#"sensitive({SECRET = {v = "SECRET"}})"#,
        r#"sensitive([{v = "SECRET"}])"#,
        r#"{v = sensitive("SECRET\nSECRET")}"#,
        r#"{k = {v = sensitive(jsonencode(["SECRET"]))}}"#,
        r#"[{v = sensitive("SECRET")}, {v = "x"}]"#,
        r#"toset([{v = sensitive("SECRET")}])"#,
    ];
    let others = ["null", "later", r#""x""#, "[]", r#"[{v = "x"}]"#, r#"{k = {v = "x"}}"#];
    let mut schemas = vec![None];
    for nesting in [Nesting::Single, Nesting::List, Nesting::Set, Nesting::Map] {
        let attribute = Attribute::with_nested("a", nesting, nested("a", nesting).block);
        let typed = Attribute::new("a", attribute.ty.clone());
        schemas.extend([attribute, typed].map(|a| Some(Block::new(vec![a], Vec::new()))));
        schemas.push(Some(Block::new(Vec::new(), vec![nested("a", nesting)])));
    }
    let object = |source: &&str| hcl(&format!("{{a = {source}}}"));
    let values = Vec::from_iter(secrets.iter().chain(&others).map(object));
    for schema in &schemas {
        for before in values.iter().filter(|value| value.is_wholly_known()) {
            for after in &values {
                let mut out = String::new();
                let diff = diff::object(Pair::new(before, after), schema.as_ref());
                Printer::change(&mut out, &diff, true, PLAIN);
                assert!(!out.contains("SECRET"), "{out}");
            }
        }
    }
}

#[test]
fn the_old_sdk_has_null_for_an_empty_string() {
    let mut attributes = strings(&["added", "blank"]);
    attributes.push(Attribute::new("m", Type::map(Type::String)));
    attributes.push(Attribute::new("s", Type::set(Type::String)));
    check_block(
        &Block::new(attributes, Vec::new()),
        r#"{ added = "", blank = "", m = tomap({a = "1", bb = "2", c = ""}), s = toset(["a", "b"]) }"#,
        r#"{ added = "x", m = tomap({a = "3", bb = "2"}), s = toset(["b", "c"]) }"#,
        &["m"],
        r#"
{
      + added = "x"
      ~ m     = { # forces replacement
          ~ "a"  = "1" -> "3"
          - "c"  = null
            # (1 unchanged element hidden)
        }
      ~ s     = [
          - "a",
          + "c",
            # (1 unchanged element hidden)
        ]
        # (1 unchanged attribute hidden)
    }"#,
    );
}

#[test]
fn blocks_follow_attributes() {
    let blocks = vec![
        nested("hidden", Nesting::Set),
        nested("later", Nesting::List),
        nested("one", Nesting::Single),
        nested("rule", Nesting::Set),
    ];
    check_block(
        &Block::new(strings(&["id"]), blocks),
        r#"{ id = "i", later = [{v = "a"}], rule = toset([{v = "a"}, {v = "b"}]) }"#,
        r#"{ id = "i", later = later, one = {}, rule = toset([{v = "b"}, {v = "c"}]), hidden = sensitive([{v = "a"}]) }"#,
        &["later"],
        r#"
{
        id = "i"

      + hidden {
          # At least one attribute in this block is (or was) sensitive,
          # so its contents will not be displayed.
        }

      ~ later (known after apply) # forces replacement
      - later { # forces replacement
          - v = "a" -> null
        }

      + one {}

      - rule {
          - v = "a" -> null
        }
      + rule {
          + v = "c"
        }

        # (1 unchanged block hidden)
    }"#,
    );
}

/// The layout is that of OpenTofu's renderer.
#[test]
fn nested_attributes_pass_replacement_to_their_members() {
    let attribute =
        |name, nesting| Attribute::with_nested(name, nesting, nested(name, nesting).block);
    let attributes = vec![attribute("m", Nesting::Map), attribute("o", Nesting::Single)];
    check_block(
        &Block::new(attributes, Vec::new()),
        r#"{ m = {a = {v = ""}, b = {v = "x"}}, o = {v = "x"} }"#,
        r#"{ m = {a = {v = null}, b = {v = "x"}}, o = later }"#,
        &["m"],
        r#"
{
      ~ m = {
          ~ "a" = { # forces replacement
              - v = "" -> null
            },
            # (1 unchanged element hidden)
        }
      ~ o = {
          ~ v = "x" -> (known after apply)
        } -> (known after apply)
    }"#,
    );
}

#[test]
fn a_write_only_attribute_comes_and_goes_with_its_block() {
    let attribute = Attribute { write_only: true, ..Attribute::new("w", Type::String) };
    let schema = Block::new(vec![attribute], Vec::new());
    for (before, after, line) in [
        ("null", "{}", "+ w = (write-only attribute)"),
        ("{}", "null", "- w = (write-only attribute) -> null"),
        ("{}", "{}", "  # (1 unchanged attribute hidden)"),
    ] {
        check_block(&schema, before, after, &[], &format!("\n{{\n      {line}\n    }}"));
    }
}

#[test]
fn control_characters_are_made_visible() {
    let expected = "\n[\n      + \"\\x1b\",\n      + <<-EOT\n            a␛[2J␍\n            b\n        EOT,\n    ]";
    check("null", r#"["\u001b", "a\u001b[2J\r\nb"]"#, expected);
}

#[test]
fn huge_collections_show_only_what_changed() {
    let numbers = |range: std::ops::Range<i64>| range.map(Value::from);
    let before = Value::tuple(numbers(0..100_000));
    let after = Value::tuple(numbers(1..50_000).chain(numbers(50_001..100_001)));
    let changed = |ty| {
        let text = show(&before, &after, &ty);
        Vec::from_iter(text.lines().map(str::trim).filter(|l| l.starts_with(['+', '-']))).join(" ")
    };
    assert_eq!(changed(Type::list(Type::Number)), "- 0, - 50000, + 100000,");
    assert_eq!(changed(Type::set(Type::Number)), "- 0, - 50000, + 100000,");
}
