use crate::testing::TestScope;

#[test]
fn numbers() {
    TestScope::new().check(&[
        ("[abs(-1.5), ceil(-1.5), floor(-1.5), signum(-7)]", "[1.5, -1, -2, -1]"),
        (r#"[max(1, "3", 2), min(1, -1)]"#, "[3, -1]"),
        ("[log(1000, 10), log(8, 2)]", "[2.9999999999999996, 3]"),
        ("[pow(1.1, 10), pow(2, -2), pow(0, 0)]", "[2.593742460100002, 0.25, 1]"),
        ("[pow(2, 0.5), pow(-8, 3)]", "[1.4142135623730951, -512]"),
        (r#"[parseint("-fF", 16), parseint("Zz", 62), parseint("+10", 2)]"#, "[-255, 3817, 2]"),
        ("[range(-2), range(1, 2, 0.5)]", "[tolist([0, -1]), tolist([1, 1.5])]"),
        ("[pow(60, 2.2), pow(35, 3.7)]", "[8164.559358957801, 516477.9252457302]"),
        ("length(range(1024))", "1024"),
        (r#"sum(["1", 2.5])"#, "3.5"),
    ]);
}

#[test]
fn conversions() {
    TestScope::new().check(&[
        (r#"[tobool("true"), tonumber("1e2"), tostring(1.50)]"#, r#"[true, 100, "1.5"]"#),
        (r#"tolist([sensitive(1), "a"])[0]"#, r#"sensitive("1")"#),
        ("toset([sensitive(1), 2])", "sensitive(toset([1, 2]))"),
        ("issensitive(tostring(sensitive(u.n)))", "true"),
        (r#"convert({}, object({ a = optional(string, "x") }))"#, r#"{ a = "x" }"#),
        ("convert([sensitive(1)], list(string))", r#"sensitive(tolist(["1"]))"#),
        ("try({}.a, nope(), sensitive(1), 2)", "sensitive(1)"),
        ("try([1]...)", "1"),
        ("[can({}.a), can(u.o.z), can(null)]", "[false, false, true]"),
    ]);
}

#[test]
fn marks() {
    TestScope::new().check(&[
        ("[issensitive(sensitive(u.s)), issensitive([sensitive(1)])]", "[true, false]"),
        ("nonsensitive(sensitive([sensitive(1)]))", "[sensitive(1)]"),
        ("nonsensitive(sensitive(fleeting))", "fleeting"),
        ("ephemeralasnull([1, sensitive(fleeting)])", "[1, sensitive(tostring(null))]"),
        (r#"parseint(sensitive("1"), 2)"#, "sensitive(1)"),
    ]);
}

#[test]
fn unknowns() {
    TestScope::new().check_shown(&[
        ("try([u.s], [])", "unknown(any)"),
        ("can(u.s)", "unknown(bool)"),
        ("issensitive(u.s)", "unknown(bool)"),
        ("tolist(u.l)", "unknown(list(any))"),
        ("convert(u.d, list(string))", "unknown(list(string))"),
        (r#"sum([u.n, "a"])"#, "unknown(number, not null)"),
        (r#"ephemeralasnull("${u.s}${fleeting}")"#, "unknown(string)"),
    ]);
}

#[test]
fn errors() {
    TestScope::new().check_errors(&[
        ("log(-1, 2)", "not a number"),
        ("log(1e400, 2)", "too large"),
        ("max()", "at least one"),
        (r#"parseint("12", 2)"#, "not an integer in base 2"),
        (r#"parseint("-", 10)"#, "not an integer"),
        (r#"parseint("1", 63)"#, "from 2 to 62"),
        ("parseint(1, 10)", "a string is required"),
        ("range(1025)", "more than 1024"),
        ("range(1, 2, -1)", "away from the end"),
        ("signum(0.5)", "whole number"),
        ("sum([])", "empty"),
        ("sum([1 / 0, -1 / 0])", "opposite signs"),
        (r#"tobool("yes")"#, "Invalid function argument"),
        ("tonumber(u.l)", "converts to number"),
        (r#"convert("a", number)"#, "Invalid function argument"),
        (r#"convert(1, "string")"#, "Invalid type specification"),
        ("try({}.a, [][0])", "2. Invalid index"),
    ]);
}
