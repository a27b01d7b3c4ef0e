//! Source text in, value out.
//!
//! `u` is an unknown object with the attributes `s`, `n`, `b`, `l`, `set`, `m`, `o`, `t` and `d`:
//! a string, number, bool, list, set and map of strings, object, tuple and one of no type.
//! `fleeting` is an ephemeral string. Further names can be given as text.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use terrane_hcl::{Diagnostic, Diagnostics, Expr, FileId, Traversal, parse_expression};
use terrane_value::{Marks, Value};

use crate::{Clock, ProviderFunction, Scope, terraform_provider_function, type_constraint};

const UNKNOWN: &str = "object({ s = string, n = number, b = bool, l = list(string), \
    set = set(string), m = map(string), o = object({ a = number, b = string }), \
    t = tuple([number, string]), d = any })";

pub struct TestScope {
    names: Value,
    pub clock: Clock,
}

/// 2001-09-09T01:46:40Z.
pub fn plan_time() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000)
}

impl TestScope {
    /// A scope during planning.
    pub fn new() -> TestScope {
        let unknown = Value::unknown(type_constraint(&parse(UNKNOWN)).unwrap().0);
        let fleeting = Value::string("gone").with_marks(Marks::EPHEMERAL);
        let names = Value::object([("u", unknown), ("fleeting", fleeting)]);
        TestScope { names, clock: Clock::Plan(plan_time()) }
    }

    pub fn with(self, name: &str, source: &str) -> TestScope {
        let names = self.names.with_entry(name, self.value(source));
        TestScope { names, ..self }
    }

    pub fn evaluate(&self, source: &str) -> Result<Value, Diagnostics> {
        crate::evaluate(&parse(source), self)
    }

    pub fn value(&self, source: &str) -> Value {
        self.evaluate(source).unwrap_or_else(|errors| panic!("{source}: {errors}"))
    }

    /// Each expression must give exactly the value, type and marks of the one beside it.
    pub fn check(&self, cases: &[(&str, &str)]) {
        for (source, expected) in cases {
            assert_eq!(self.value(source), self.value(expected), "{source}");
        }
    }

    /// Each expression's first error, as "summary: detail", must contain the text beside it.
    pub fn check_errors(&self, cases: &[(&str, &str)]) {
        for (source, expected) in cases {
            let error = self.evaluate(source).expect_err(source)[0].to_string();
            assert!(error.contains(expected), "{source}: {error}");
        }
    }

    /// Each expression's value must have the debug form beside it, which suits unknowns.
    pub fn check_shown(&self, cases: &[(&str, &str)]) {
        for (source, expected) in cases {
            assert_eq!(format!("{:?}", self.value(source)), *expected, "{source}");
        }
    }
}

impl Scope for TestScope {
    fn resolve(&self, traversal: &Traversal) -> Result<(Value, usize), Diagnostic> {
        let undeclared = || Diagnostic::error("Undeclared", "").at(traversal.span);
        Ok((self.names.get(&traversal.root).ok_or_else(undeclared)?.clone(), 0))
    }

    fn clock(&self) -> Clock {
        self.clock
    }

    fn call_provider(&self, provider: &str, function: &str) -> Option<Arc<ProviderFunction>> {
        terraform_provider_function(function).filter(|_| provider == "terraform")
    }
}

pub fn parse(source: &str) -> Expr {
    let (expr, errors) = parse_expression(source, FileId::default());
    assert!(errors.is_empty(), "{source}: {errors}");
    expr
}
