use crate::testing::{TestScope, parse};
use crate::type_constraint;

#[test]
fn types() {
    for source in ["any", "map(set(bool))", "tuple([string,number])", "object({a=optional(any)})"] {
        let (ty, defaults) = type_constraint(&parse(source)).unwrap();
        assert_eq!((ty.to_string().as_str(), defaults), (source, None));
    }
}

#[test]
fn defaults_apply_at_every_depth() {
    let ty = "list(tuple([object({ o = optional(object({ n = optional(string, 1) }), {}) })]))";
    TestScope::new()
        .check(&[(&format!("convert([[{{}}]], {ty})"), r#"tolist([[{ o = { n = "1" } }]])"#)]);
}

#[test]
fn errors() {
    for (source, subject, detail) in [
        ("strng", "strng", r#"Did you mean "string"?"#),
        (r#""string""#, r#""string""#, "A type is a keyword"),
        ("list(map)", "map", "as in map(string)"),
        ("list()", "()", "one argument"),
        ("set(bool, a, b)", "a, b", "one argument"),
        ("string(1)", "(1)", "no arguments"),
        ("tuple(bool)", "bool", "as in tuple(["),
        ("list(optional(bool))", "optional", "only for an attribute"),
        (r#"object({ "a" = bool })"#, r#""a""#, "bare identifier"),
        ("object({ a = bool, a = bool })", "a", "twice"),
        ("object({ a = optional() })", "()", "may take a default"),
        ("object({ a = optional(bool, 7) })", "7", "does not fit"),
        ("object({ a = optional(bool, var.x) })", "var", "constant"),
    ] {
        let error = &type_constraint(&parse(source)).unwrap_err()[0];
        assert_eq!(&source[error.subject.unwrap().range()], subject, "{source}");
        assert!(error.detail.contains(detail), "{source}: {error}");
    }
}
