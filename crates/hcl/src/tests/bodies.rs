use super::{run, show, valid};
use crate::{Body, BodySchema, Diagnostics, FileId, parse_file, parse_json_file};

fn schema() -> BodySchema<'static> {
    BodySchema::new()
        .required("name")
        .attribute("size")
        .block("rule", &[])
        .block("dynamic", &["type"])
        .block("resource", &["type", "name"])
}

fn parse_either(text: &str, file: FileId) -> Body {
    let parse = if text.starts_with(['{', '[']) { parse_json_file } else { parse_file };
    let (body, diagnostics) = parse(text, file);
    assert_eq!(diagnostics, Diagnostics::new(), "{text}");
    body
}

fn check(cases: &[(&str, &str, &[&str])]) {
    for (text, shown, errors) in cases {
        let (content, found) = run(text, |text, file| parse_either(text, file).content(&schema()));
        assert_eq!(show::content(&content), *shown, "{text}");
        assert_eq!(found, *errors, "{text}");
    }
}

#[test]
fn native_content() {
    check(&[
        (
            "size = 2\nrule {}\nname = 1\nresource a \"b\" { c = 3 }",
            "size=2 name=1 rule{} resource/a/b{c=3}",
            &[],
        ),
        ("\u{feff}name = 1 # no final line break", "name=1", &[]),
        (
            "\nsiez = 2\nrules {}",
            "",
            &[
                "1: Missing required argument",
                "2: Unsupported argument",
                "3: Unsupported block type",
            ],
        ),
        (
            "name = 1\nrule a {}\nresource a {}",
            "name=1",
            &["2: Extraneous label for rule", "3: Missing name for resource"],
        ),
    ]);
}

#[test]
fn json_content() {
    check(&[
        (
            r#"{"//": "note", "name": {"//": 1}, "rule": {"//": 1, "a": -2.5}}"#,
            r#"name={j"//"=1} rule{a=-2.5}"#,
            &[],
        ),
        (
            r#"[{"name": "${a}"}, {"rule": [{}, {}], "rule": null}]"#,
            "name=j(wrap a) rule{} rule{}",
            &[],
        ),
        (
            r#"{"name": null, "resource": [{"a": {"x": {}, "y": [{}, {}]}}, {"b": [{"z": {}}]}]}"#,
            "name=null resource/a/x{} resource/a/y{} resource/a/y{} resource/b/z{}",
            &[],
        ),
        (
            "{\"name\": 1,\n\"name\": 2,\n\"nope\": 3}",
            "name=1",
            &["2: Duplicate argument", "3: Extraneous JSON object property"],
        ),
        (
            "{\n\"rule\": 1\n}",
            "",
            &["2: Incorrect JSON value type", "3: Missing required argument"],
        ),
        ("{\"name\": 1, \"resource\": {\"a\":\n{}}}", "name=1", &["2: Missing block label"]),
        ("[{\"name\": 1},\n2]", "name=1", &["2: Incorrect JSON value type"]),
    ]);
}

#[test]
fn near_misses_are_suggested() {
    for (text, hint) in [
        ("name = 1\nsise = 2", "Did you mean \"size\"?"),
        ("name = 1\nrules {}", "Did you mean \"rule\"?"),
        ("name = 1\nrule = {}", "a block of type \"rule\"?"),
        ("name = 1\nsize {}", "argument \"size\"?"),
        (r#"{"name": 1, "rulez": {}}"#, "Did you mean \"rule\"?"),
    ] {
        let (_, diagnostics) = parse_either(text, FileId::default()).content(&schema());
        assert!(diagnostics[0].detail.contains(hint), "{diagnostics}");
    }
}

#[test]
fn partial_content_leaves_the_rest() {
    for text in ["name = 1\nother = 2\nrule {}", r#"{"name": 1, "other": 2, "rule": {}}"#] {
        let (content, rest, diagnostics) =
            parse_either(text, FileId::default()).partial_content(&schema());
        assert_eq!((show::content(&content).as_str(), diagnostics.len()), ("name=1 rule{}", 0));
        assert_eq!(show::content(&rest.items()), "other=2");
        assert_eq!(rest.just_attributes(), (rest.items().attributes, Diagnostics::new()));
        assert_eq!(rest.is_json(), text.starts_with('{'));
    }
}

#[test]
fn just_attributes_refuses_anything_else() {
    for (text, error) in [
        ("a = 1\nb {}", "2: Unexpected \"b\" block"),
        ("{\"a\": 1,\n\"a\": 2}", "2: Duplicate attribute definition"),
        ("[{}]", "1: Incorrect JSON value type"),
    ] {
        assert_eq!(run(text, |text, file| parse_either(text, file).just_attributes()).1, [error]);
    }
}

#[test]
fn overrides_replace_arguments_and_whole_block_types() {
    let base = "name = 1\nsize = 1\nrule { a = 1 }\ndynamic rule {}\nresource a b {}";
    for (over, merged) in [
        ("size = 2\nunknown = 3", "name=1 size=2 rule{a=1} dynamic/rule{} resource/a/b{}"),
        ("rule { b = 2 }", "name=1 size=1 resource/a/b{} rule{b=2}"),
        (r#"{"dynamic": {"rule": {"c": 3}}}"#, "name=1 size=1 resource/a/b{} dynamic/rule{c=3}"),
    ] {
        let body = Body::overridden(parse_either(base, FileId(1)), parse_either(over, FileId(2)));
        let (content, diagnostics) = body.content(&schema());
        assert_eq!((show::content(&content).as_str(), diagnostics.len()), (merged, 0));
        assert_eq!(body.missing_item_span().file, FileId(1));
    }
}

#[test]
fn an_override_cannot_supply_a_required_argument() {
    let body = Body::overridden(parse_either("", FileId(1)), parse_either("name = 1", FileId(2)));
    assert_eq!(body.content(&schema()).1[0].summary, "Missing required argument");
}

#[test]
fn a_joined_body_supplies_required_arguments_and_may_not_repeat_one() {
    for (outer, inner, errors) in [
        ("size = 1", "name = 1", 0),
        ("name = 1", "name = 2", 1),
        (r#"{"size": 1}"#, r#"{"name": 1}"#, 0),
        (r#"{"name": 1}"#, r#"{"name": 2}"#, 1),
    ] {
        let mut diagnostics = crate::Diagnostics::new();
        let inner = parse_either(inner, FileId(1));
        let body = parse_either(outer, FileId(1)).joined(&inner, &mut diagnostics);
        assert_eq!(diagnostics.len() + body.content(&schema()).1.len(), errors, "{outer}");
    }
}

#[test]
fn arguments_are_found_among_many() {
    let text: String = (0..100).map(|n| format!("a{n} = {n}\n")).collect();
    let mut content = valid(&text, parse_file).items();
    assert_eq!(content.attribute("a100"), None);
    assert_eq!(show::expr(&content.attribute("a57").unwrap().expr), "57");
    content.attributes.remove(0);
    assert_eq!(show::expr(&content.attribute("a57").unwrap().expr), "57");
}
