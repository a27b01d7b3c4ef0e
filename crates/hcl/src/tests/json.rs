use super::{run, show, valid};
use crate::{Expr, ExprKind, FileId, Sources, parse_expression, parse_json_file};

fn value(json: &str) -> Expr {
    valid(&format!("{{\"x\": {json}}}"), parse_json_file).items().attributes[0].expr.clone()
}

#[test]
fn values_become_expressions() {
    for (json, tree) in [
        ("[null, true, false, -0.5E+3, 0]", "[null true false -0.5E+3 0]"),
        (r#"{"${k}": "a${b}"}"#, r#"{j(wrap k)=j<"a" b>}"#),
        (
            r#""\"\\\/\b\f\n\u00e9\ud83d\ude00\ud800\u0041""#,
            "j\"\\\"\\\\/\\u{8}\\u{c}\\né😀\u{fffd}A\"",
        ),
        (r#""$${a}""#, r#"j"${a}""#),
        (r#""${""#, "j?"),
    ] {
        assert_eq!(show::expr(&value(json)), tree);
    }
}

#[test]
fn a_string_keeps_its_text_when_it_is_no_template() {
    let expr = value(r#""$${a} ${""#);
    let ExprKind::JsonString(string) = &expr.kind else { panic!("{expr:?}") };
    assert_eq!(&*string.text, "$${a} ${");
    assert!(string.template.is_err());
}

#[test]
fn spans_inside_strings_allow_for_escapes() {
    let text = r#"{"x": "\u00e9\n${a[\"k\"]} ${b.c}"}"#;
    let mut sources = Sources::default();
    let (body, _) = parse_json_file(text, sources.add("main.tf.json", text));
    let mut seen = Vec::new();
    body.items().attributes[0]
        .expr
        .visit_traversals(&mut |found| seen.push(sources.slice(found.span)));
    assert_eq!(seen, [r#"a[\"k\"]"#, "b.c"]);
}

#[test]
fn static_readings_agree_between_the_syntaxes() {
    let read = |expr: &Expr| {
        let keys = expr.as_map().map(|items| {
            items
                .iter()
                .map(|item| item.key.as_traversal().unwrap().to_string())
                .collect::<String>()
        });
        [
            expr.as_keyword().map(|name| format!("keyword {name}")),
            expr.as_traversal().map(|traversal| format!("traversal {traversal}")),
            expr.as_list().map(|items| format!("list {}", items.len())),
            keys.map(|keys| format!("map {keys}")),
            expr.as_call().map(|call| format!("call {}", call.name)),
        ]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(", ")
    };
    for (native, json, readings) in [
        ("all", r#""all""#, "keyword all, traversal all"),
        ("true", r#""true""#, "keyword true, traversal true"),
        ("null.west", r#""null.west""#, "traversal null.west"),
        ("a.b[0]", r#""a.b[0]""#, "traversal a.b[0]"),
        ("\"${a}\"", r#""${a}""#, ""),
        ("(a)", r#""(a)""#, ""),
        ("[a, b]", r#"["a", "b"]"#, "list 2"),
        ("{a.b = c}", r#"{"a.b": "c"}"#, "map a.b"),
        ("list(string)", r#""list(string)""#, "call list"),
    ] {
        assert_eq!(read(&valid(native, parse_expression)), readings);
        assert_eq!(read(&value(json)), readings);
    }
    assert_eq!(show::expr(&value(r#""a[each.key]""#).as_native().unwrap()), "(index a each.key)");
    assert!(value(r#""a[""#).as_native().is_err());
}

#[test]
fn mistakes_are_reported_where_terraform_reports_them() {
    const ROOT: &str = "1: Root value must be object";
    let cases: &[(&str, &[&str])] = &[
        ("", &["1: Missing value", ROOT]),
        ("1", &[ROOT]),
        ("{}\n{}", &["2: Extraneous data after value"]),
        ("{\n\"a\": 1,\n}", &["2: Trailing comma in object", ROOT]),
        ("{\n\"a\": 1\n\"b\": 2\n}\n", &["5: Missing attribute seperator comma", ROOT]),
        ("{\n\"a\" = 1}", &["2: Missing property value colon", ROOT]),
        ("{\n\"a\": 1", &["1: Unclosed object", ROOT]),
        ("{\na: 1}", &["2: Invalid JSON keyword", "2: Invalid object property name", ROOT]),
        (
            "[01,\n1.,\n+1,\n.5]",
            &[
                "1: Invalid JSON number",
                "2: Invalid JSON number",
                "3: Invalid JSON number",
                "4: Invalid JSON number",
            ],
        ),
        ("[\"\\x\",\n\"\\u12\"]", &["1: Invalid JSON string", "2: Invalid JSON string"]),
    ];
    for (text, expected) in cases {
        assert_eq!(run(text, parse_json_file).1, *expected, "{text}");
    }
}

#[test]
fn the_first_error_names_the_cause() {
    for (text, cause) in [
        ("\u{feff}{}", "byte order mark"),
        ("{\0}\0", "UTF-16"),
        ("{“a”: 1}", "curly quote"),
        ("{'a': 1}", "Single quotes"),
        ("{ // note\n}", "no comments"),
        ("[True]", "Did you mean \"true\"?"),
    ] {
        let (_, diagnostics) = parse_json_file(text, FileId::default());
        assert!(diagnostics[0].detail.contains(cause), "{diagnostics}");
    }
}
