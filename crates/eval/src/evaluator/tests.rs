use crate::testing::TestScope;

#[test]
fn values() {
    TestScope::new().with("pair", "[1, 2]").check(&[
        ("1 + 2 * pair[1]", "5"),
        (r#"true ? 1 : "a""#, r#""1""#),
        ("[for i, v in pair : i + v if v > 1]", "[3]"),
    ]);
}

#[test]
fn unknowns() {
    TestScope::new().check_shown(&[("u.b ? 1 : 2", "unknown(number, not null, >= 1, <= 2)")]);
}

#[test]
fn errors() {
    TestScope::new().check_errors(&[("[1][1]", "Invalid index")]);
}
