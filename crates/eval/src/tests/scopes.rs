//! What reaches outside the expression: references, providers and templates.

use std::sync::Arc;

use terrane_hcl::{Diagnostic, Traversal};
use terrane_value::{Type, Value};

use crate::testing::{TestScope, parse};
use crate::{Clock, FunctionError, ProviderFunction, ProviderParameter, Scope, evaluate};

#[test]
fn nothing_hides_an_undeclared_reference() {
    for source in ["try(nope, 1)", "can(nope)", "true ? 1 : nope", "[for v in [1, 2] : nope]"] {
        let errors = TestScope::new().evaluate(source).unwrap_err();
        assert_eq!(errors.to_string(), "Undeclared", "{source}");
    }
}

/// Resolves `data.TYPE.NAME`, and offers `provider::p::first(lists...)`.
struct Plugged;

impl Scope for Plugged {
    fn resolve(&self, _: &Traversal) -> Result<(Value, usize), Diagnostic> {
        Ok((Value::object([("id", Value::unknown(Type::String))]), 2))
    }

    fn clock(&self) -> Clock {
        Clock::Validate
    }

    fn call_provider(&self, provider: &str, function: &str) -> Option<Arc<ProviderFunction>> {
        let (name, ty) = ("lists".into(), Type::list(Type::String));
        let first = ProviderFunction {
            parameters: Vec::new(),
            variadic: Some(ProviderParameter { name, ty, allow_null: false, allow_unknown: false }),
            return_type: Type::String,
            call: Box::new(|args| {
                assert!(
                    args.iter().all(|arg| arg.is_wholly_known() && arg.deep_marks().is_empty())
                );
                args[0].children().next().cloned().ok_or(FunctionError::argument(0, "empty"))
            }),
        };
        ((provider, function) == ("p", "first")).then(|| Arc::new(first))
    }
}

#[test]
fn provider_functions_get_the_same_treatment_as_built_in_ones() {
    for (arguments, expected) in [
        ("[1], [2]", r#""1""#),
        ("[1], [sensitive(2)]", "(sensitive)"),
        ("[1, data.a.b.id]", "unknown(string)"),
        ("null", "it must not be null."),
        ("[]", r#""lists" of provider::p::first: empty."#),
    ] {
        let result = evaluate(&parse(&format!("provider::p::first({arguments})")), &Plugged);
        let shown = result.map_or_else(|errors| errors.to_string(), |value| format!("{value:?}"));
        assert!(shown.ends_with(expected), "{arguments}: {shown}");
    }
}

#[test]
fn terraform_provider() {
    let scope = TestScope::new();
    scope.check(&[
        (r#"provider::terraform::decode_tfvars("a = 1\nb = [1 + 1]")"#, "{ a = 1, b = [2] }"),
        (
            r#"provider::terraform::encode_expr([-1, null, "$${", {}])"#,
            r#""[-1, null, \"$$${\", {}]""#,
        ),
        (
            r#"provider::terraform::encode_expr([{ a = 1 }, { "b c" = 2 }])"#,
            r#""[{\n  a = 1\n  }, {\n  \"b c\" = 2\n}]""#,
        ),
        (
            "provider::terraform::encode_tfvars({ a = 1, bb = 2, ccc = { d = 3 } })",
            r#""a  = 1\nbb = 2\nccc = {\n  d = 3\n}\n""#,
        ),
        ("provider::terraform::encode_expr([u.s]) == null", "false"),
    ]);
    scope.check_errors(&[
        (r#"provider::terraform::decode_tfvars("a = abs(1)")"#, "Function calls not allowed"),
        (r#"provider::terraform::decode_tfvars("a {}")"#, "src:1"),
        (r#"provider::terraform::encode_tfvars({ "a b" = 1 })"#, "cannot name a variable"),
        ("provider::terraform::encode_tfvars([])", "an object is required"),
    ]);
}

#[test]
fn template_strings() {
    let templates =
        r#"{ v = "$${v}", lazy = "\n$${try(v, 1)}", nest = "$${templatestring(v, {})}" }"#;
    let scope = TestScope::new().with("t", templates);
    scope.check(&[
        ("templatestring(t.v, { v = 1 })", r#""1""#),
        ("templatestring(t.v, { v = 1, w = sensitive(2) })", r#"sensitive("1")"#),
        ("templatestring(u.d, {}) == null", "false"),
    ]);
    scope.check_errors(&[
        (r#"templatestring("a", {})"#, "must be a reference"),
        ("templatestring((t.v), { v = 1 })", "must be a reference"),
        ("templatestring(t.v, { v = [] })", "a string result is required"),
        ("templatestring(t.v, { v = null })", "gives null"),
        ("templatestring(t.v, [])", "a map or object"),
        (r#"templatestring(t.v, { v = 1, "a b" = 1 })"#, "cannot name a variable"),
        ("templatestring(t.lazy, {})", "template:2,7-8: Unknown variable"),
        ("templatestring(t.lazy, { w = sensitive(1) })", "on line 2"),
        (r#"templatestring(t.nest, { v = "" })"#, "cannot render another"),
    ]);
}

#[test]
fn template_files() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("v"), "${v}").unwrap();
    std::fs::write(folder.path().join("self"), "${templatefile(v, { v = v })}").unwrap();
    let scope = TestScope::new().with("dir", &terrane_hcl::quote(folder.path().to_str().unwrap()));
    scope.check(&[
        (r#"templatefile("${dir}/v", { v = [1] })"#, "[1]"),
        (r#"templatefile(sensitive("${dir}/v"), { v = 1 })"#, "sensitive(1)"),
        (r#"templatefile("${dir}/none", u.o)"#, "u.d"),
    ]);
    scope.check_errors(&[
        (r#"templatefile("${dir}/none", {})"#, r#"Invalid value for "path""#),
        (r#"templatefile("${dir}/self", { v = "${dir}/self" })"#, "cannot render another"),
    ]);
}
