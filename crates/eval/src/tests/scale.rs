use terrane_hcl::{MAX_DEPTH, STACK_SIZE};

use crate::testing::TestScope;

#[test]
fn the_deepest_expressions_fit_the_stated_stack() {
    let work = || {
        let scope = TestScope::new();
        for (open, close) in [
            ("abs(", ")"),
            ("try(", ")"),
            ("", " + 0"),
            ("false ? 0 : ", ""),
            ("[for v in ", " : v]"),
            ("{ for v in [1] : v => ", " }"),
            ("\"%{if true}${", "}%{endif}\""),
        ] {
            let depth = MAX_DEPTH / (1 + open.matches("%").count() * 2) - 10;
            let innermost = if open.starts_with('[') { "[1]" } else { "1" };
            let source = open.repeat(depth) + innermost + &close.repeat(depth);
            assert!(scope.evaluate(&source).is_ok(), "{open}{close}");
        }
    };
    std::thread::Builder::new().stack_size(STACK_SIZE).spawn(work).unwrap().join().unwrap();
}

#[test]
fn oversized_results_are_refused() {
    let digits = format!(r#"parseint("{}", 10)"#, "9".repeat(1_000_000));
    TestScope::new().with("r", "range(1000)").check_errors(&[
        ("setproduct(r, r, r)", "more than 10 million"),
        ("setproduct(r, r, r, r, r, r, r, r)", "more than 10 million"),
        (&digits, "outside the supported range"),
    ]);
}

#[test]
fn a_loop_reports_only_its_first_errors() {
    let errors = TestScope::new().evaluate("[for v in range(1000) : v.a]").unwrap_err();
    assert_eq!(errors.len(), 10);
}
