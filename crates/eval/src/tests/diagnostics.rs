use crate::describe_references;
use crate::testing::{TestScope, parse};

fn scope() -> TestScope {
    TestScope::new().with("var", r#"{ name = "a", list = tolist([1, 2]), none = null }"#)
}

#[test]
fn places() {
    for (source, subject) in [
        ("var.nope.x", ".nope"),
        ("var.list[1 + 1]", "[1 + 1]"),
        ("1 + var.name", "var.name"),
        ("1 + null", "1 + null"),
        ("true ? 1 : []", "1 : []"),
        ("{ (null) = 1 }", "1"),
        ("abz(1)", "abz"),
        ("abs()", ")"),
        ("abs(1, [2])", "["),
        ("abs(tostring(true))", "tostring("),
        ("max([]...)", "max("),
        ("[{}][*].a", ".a"),
    ] {
        let error = &scope().evaluate(source).unwrap_err()[0];
        assert_eq!(&source[error.subject.unwrap().range()], subject, "{source}");
    }
}

#[test]
fn suggestions() {
    scope().check_errors(&[
        ("var.nme", r#"Did you mean "name"?"#),
        ("u.sett", r#"Did you mean "set"?"#),
        ("tomap({ key = 1 }).kye", r#"Did you mean "key"?"#),
        ("core::lenght([])", r#"Did you mean "length"?"#),
        ("encode_expr(1)", r#"Did you mean "provider::terraform::encode_expr"?"#),
        ("provider::nope::f()", "required_providers"),
    ]);
}

fn lines(values: &[(String, String)]) -> String {
    values.iter().map(|(name, what)| format!("{name} {what}")).collect::<Vec<_>>().join("; ")
}

#[test]
fn errors_describe_the_values_involved() {
    for (source, expected) in [
        ("var.list[length(u.t)]", "u.t is a tuple; var.list is list of number with 2 elements"),
        ("var.nope", "var is object with 3 attributes"),
        ("[for v in [1, var.name] : v + 1]", r#"v is "a""#),
    ] {
        assert_eq!(lines(&scope().evaluate(source).unwrap_err()[0].values), expected, "{source}");
    }
}

#[test]
fn references() {
    let expr = parse("[var.none, var.name, var.name, u.l, u.d, fleeting, key.a, nope]");
    let values = describe_references(&expr, &scope().with("key", "sensitive({ a = 1 })"));
    let expected = "fleeting has an ephemeral value; key.a has a sensitive value; \
                    u.l is a list of string; var.name is \"a\"; var.none is null";
    assert_eq!(lines(&values), expected);
}

#[test]
fn secrets_stay_out_of_errors() {
    let scope = TestScope::new()
        .with("word", r#"sensitive("hunter2")"#)
        .with("words", r#"sensitive(["hunter2", "hunter2"])"#)
        .with("keyed", "sensitive({ hunter2 = [] })")
        .with("code", r#"sensitive("$${hunter2}")"#)
        .with("parse", r#""$${parseint(v, 2)}""#);
    for source in [
        "word + 1",
        "tonumber(word)",
        "parseint(word, 2)",
        "try(parseint(word, 2))",
        "lookup({}, word)",
        "keyed.hunter",
        "keyed[*].hunter",
        "true ? keyed : { a = 1 }",
        "transpose(sensitive({ (word) = 1 }))",
        "{ for v in [word, word] : v => 1 }",
        "{ for v in words : v => 1 }",
        "[for v in words : parseint(v, 2)]",
        "[for v in words : [for w in [v] : w + 1]]",
        "[for k, v in keyed : { (k) = 1 }.hunter]",
        r#""%{for v in words}${v + 1}%{endfor}""#,
        "templatestring(code, {})",
        "templatestring(parse, { v = word })",
        "templatefile(word, {})",
        "provider::terraform::decode_tfvars(word)",
        "parseint(fleeting, 2)",
    ] {
        let shown = format!("{:?}", scope.evaluate(source).unwrap_err());
        assert!(!shown.contains("hunter2") && !shown.contains("gone"), "{source}: {shown}");
    }
}
