use terrane_hcl::{Expr, FileId, parse_json_file};

use crate::testing::{TestScope, parse};
use crate::{evaluate, evaluate_constant};

#[test]
fn operators() {
    TestScope::new().check(&[
        (r#"1 + 2 * "3""#, "7"),
        ("-5 % 3", "-2"),
        (r#"1 == "1""#, "false"),
        ("false && {}.x", "false"),
        ("{}.x || true", "true"),
        ("true && null", "false"),
        ("u.b && false", "false"),
        ("true || sensitive(false)", "sensitive(true)"),
        ("[sensitive(1)] == null", "sensitive(false)"),
        ("(u.b ? 1 : 2) < 3", "true"),
        ("(u.b ? 1 : 2) == 3", "false"),
        ("length(u.l) > -1", "true"),
        ("u.n + 1 != null", "true"),
        (r#""abc${u.s}" == "x""#, "false"),
    ]);
}

#[test]
fn conditionals() {
    TestScope::new().check(&[
        (r#"true ? 1 : "a""#, r#""1""#),
        (r#""false" ? 1 : null"#, "tonumber(null)"),
        ("true ? [1] : []", "tolist([1])"),
        ("true ? 1 : u.d", "1"),
        ("true ? 1 : sensitive(2)", "sensitive(1)"),
        ("u.b ? 1 : 1", "1"),
        ("u.b ? null : tostring(null)", "tostring(null)"),
        // A branch that fails still has a type.
        (r#"true ? 1 : "a${{}.x}""#, r#""1""#),
        ("true ? 1 : abs({}.x)", "1"),
    ]);
}

#[test]
fn collections() {
    TestScope::new().check(&[
        ("{ a = 1, a = 2, null = 3, (1 + 1) = 4 }", r#"{ a = 2, "null" = 3, "2" = 4 }"#),
        (r#"{ (sensitive("a")) = 1 }"#, "sensitive({ a = 1 })"),
        (r#"["a", "b"]["1"]"#, r#""b""#),
        ("[1][sensitive(0)]", "sensitive(1)"),
        ("[for i, v in [1, 2] : i + v if v > 1]", "[3]"),
        (r#"[for k, v in toset(["b", "a"]) : k]"#, r#"["a", "b"]"#),
        ("[for x in [[1], [2]] : [for x in x : x]]", "[[1], [2]]"),
        ("{ for k, v in { a = 1, b = 1 } : v => k... }", r#"{ "1" = ["a", "b"] }"#),
        ("[for v in [1] : v if sensitive(false)]", "sensitive([])"),
        ("null[*]", "[]"),
        ("{ a = 1 }[*].a", "[1]"),
        ("toset([{ a = 1 }])[*].a", "tolist([1])"),
        ("[{ a = [1, 2] }].*.a[0]", "[1, 2]"),
        ("[{ a = [1, 2] }][*].a[0]", "[1]"),
        ("[{ a = [{ b = 1 }] }][*].a[*].b", "[[1]]"),
        ("max(sensitive([1, 2])...)", "sensitive(2)"),
        ("core::max(1, [3, 2]...)", "3"),
    ]);
}

#[test]
fn templates() {
    TestScope::new().check(&[
        (r#""a${1 + 1}${true}""#, r#""a2true""#),
        (r#""${[1]}""#, "[1]"),
        (r#""%{if false}${null}%{else}b%{endif}""#, r#""b""#),
        (r#""%{for i, v in ["a", sensitive("b")]}${i}${v}%{endfor}""#, r#"sensitive("0a1b")"#),
    ]);
}

#[test]
fn unknowns() {
    TestScope::new().check_shown(&[
        ("u.b ? 1 : 2", "unknown(number, not null, >= 1, <= 2)"),
        ("u.b ? 1 : {}.x", "unknown(any)"),
        (
            "u.b ? tolist([1]) : tolist([1, 2])",
            "unknown(list(number), not null, length >= 1, length <= 2)",
        ),
        (r#""id-${u.s}-x""#, r#"unknown(string, not null, prefix "id-")"#),
        ("(u.b ? 1 : 2) <= 2", "unknown(bool, not null)"),
        ("u.l[5]", "unknown(string)"),
        ("u.t[u.n]", "unknown(any)"),
        ("u.set[*]", "unknown(list(string), not null)"),
        ("u.s[*]", "unknown(any)"),
        ("{ (u.s) = 1 }", "unknown(any)"),
        ("[for v in [1] : v if u.b]", "unknown(any)"),
        ("max(u.l...)", "unknown(any)"),
    ]);
}

#[test]
fn errors() {
    TestScope::new().check_errors(&[
        ("[1][1]", "Invalid index: The index is past"),
        ("[1][-1]", "Invalid index: An index must not be negative"),
        ("u.t[2]", "Invalid index"),
        ("u.set[0]", "Invalid index"),
        ("null[0]", "Attempt to index null value"),
        ("null.a", "Attempt to get attribute from null value"),
        ("tomap({}).a", "Missing map element"),
        (r#""a" + 1"#, "Invalid operand"),
        ("0 / 0", "Operation failed"),
        ("null || false", "Operation failed"),
        ("!null", "Operation failed"),
        ("true && {}.x", "Unsupported attribute"),
        ("null ? 1 : 2", "Null condition"),
        ("1 ? 1 : 2", "Incorrect condition type"),
        ("true ? { a = 1 } : { a = [] }", r#"in "a", the first is number"#),
        ("{ (null) = 1 }", "Null value as key"),
        ("{ ([]) = 1 }", "Incorrect key type"),
        ("{ u.s = 1 }", "Ambiguous attribute key"),
        ("[for v in null : v]", "Iteration over null value"),
        ("[for v in u.s : v]", "Iteration over non-iterable value"),
        ("[for v in [] : v if 1]", "Invalid 'for' condition"),
        ("{ for v in [1, 1] : v => v }", r#"Duplicate object key: Two elements have the key "1""#),
        ("{ for v in [null] : v => v }", "Invalid object key"),
        ("tolist(null)[*]", "Splat of null value"),
        (r#"tolist([{ a = tostring(null) }, { a = "x" }])[*].a[*]"#, "Invalid nested splat"),
        (r#""x${null}""#, "Invalid template interpolation value"),
        ("max(1 ...)", "Invalid expanding argument value"),
        ("abs()", "Not enough function arguments"),
        ("abs(1, 2)", "Too many function arguments"),
        ("abs(null)", "Invalid function argument"),
    ]);
}

fn json(value: &str) -> Expr {
    let (body, _) = parse_json_file(&format!(r#"{{"x": {value}}}"#), FileId::default());
    body.just_attributes().0.remove(0).expr
}

#[test]
fn json_strings_are_templates_only_with_a_scope() {
    let (scope, expr) = (TestScope::new(), json(r#"{"${1}": "${1 + 1}"}"#));
    assert_eq!(evaluate(&expr, &scope), Ok(scope.value(r#"{ "1" = 2 }"#)));
    assert_eq!(evaluate_constant(&expr), Ok(scope.value(r#"{ "$${1}" = "$${1 + 1}" }"#)));
    assert_eq!(evaluate_constant(&json(r#""${""#)), Ok("${".into()));
    assert!(evaluate(&json(r#""${""#), &scope).is_err());
}

#[test]
fn constants() {
    assert_eq!(evaluate_constant(&parse("[for v in [1] : v + 1][0]")), Ok(2.into()));
    for (expr, summary) in [
        (parse("var.x"), "Variables not allowed"),
        (parse("abs(1)"), "Function calls not allowed"),
        (json(r#"{"a": 1, "a": 2}"#), "Duplicate object attribute"),
    ] {
        assert_eq!(evaluate_constant(&expr).unwrap_err()[0].summary, summary);
    }
}
