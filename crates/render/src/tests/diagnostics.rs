use terrane_hcl::{Diagnostic, Sources, Span};

use super::{COLOR, PLAIN, assert_text};
use crate::{compact_warnings, diagnostics};

/// A file, and the span of `subject` in it.
fn source(name: &str, text: &str, subject: &str) -> (Sources, Span) {
    let mut sources = Sources::default();
    let (file, start) = (sources.add(name, text), text.find(subject).unwrap());
    (sources, Span::new(file, start as u32, (start + subject.len()) as u32))
}

#[test]
fn an_error_shows_its_source_and_values() {
    let (sources, span) = source(
        "main.tf",
        "resource \"a\" \"b\" {\n  c = (var.x >\n    5)\n}\n",
        "(var.x >\n    5)",
    );
    let words = "on and ".repeat(12);
    let detail = format!("It goes {words}on.\n\n  {words}on");
    let mut error = Diagnostic::error("Failed", detail).at(span).with_address("a.b");
    error.values.push(("var.x".into(), "is 3".into()));
    assert_text(
        &diagnostics(&[error], &sources, PLAIN),
        r#"

Error: Failed

  with a.b,
  on main.tf line 2, in resource "a" "b":
   2:   c = (var.x >
   3:     5)
    ├────────────────
    │ var.x is 3

It goes on and on and on and on and on and on and on and on and on and on and
on and on and on.

  on and on and on and on and on and on and on and on and on and on and on and on and on
"#,
    );
}

/// Terraform draws the same with more escapes.
#[test]
fn colour_adds_a_box_and_underlines_the_subject() {
    let (sources, span) = source("main.tf", "a = bad\n", "bad");
    let text = diagnostics(&[Diagnostic::error("No\x1b[2J", "Why.").at(span)], &sources, COLOR);
    assert_text(
        &text.replace("\x1b[", "<"),
        "
<31m╷<0m
<31m│<0m <1m<31mError: <0m<1mNo␛[2J<0m
<31m│<0m \n<31m│<0m   on main.tf line 1:
<31m│<0m    1: a = <4mbad<0m
<31m│<0m \n<31m│<0m Why.
<31m╵<0m
",
    );
}

#[test]
fn a_value_from_a_flag_is_never_quoted() {
    let (sources, span) = source("<value for var.s>", "[\"secret", "secret");
    assert_eq!(
        diagnostics(&[Diagnostic::error("Bad", "Why.").at(span)], &sources, PLAIN),
        "\nError: Bad\n\n  on <value for var.s> line 1:\n  (source code not available)\n\nWhy.\n"
    );
}

/// Terraform prints the whole line.
#[test]
fn a_long_line_is_cut_around_the_subject() {
    let padding = "é".repeat(5000);
    let (sources, span) = source("a.tf", &format!("# {padding}bad{padding}"), "bad");
    let text = diagnostics(&[Diagnostic::error("Bad", "").at(span)], &sources, PLAIN);
    let margin = "é".repeat(50);
    assert!(text.contains(&format!("   1: ...{margin}bad{margin}...\n")), "{text}");
}

#[test]
fn warnings_with_one_summary_appear_once() {
    let (sources, span) = source("main.tf", "a = 1\n", "a");
    let (placed, loose) =
        (Diagnostic::warning("Old", "Why.").at(span), Diagnostic::warning("Odd", "Why."));
    let warnings = [placed.clone(), loose.clone(), placed.clone(), loose, placed];
    let text = diagnostics(&warnings, &sources, PLAIN);
    assert_eq!(text.matches("Warning: ").count(), 3);
    assert!(text.ends_with("Why.\n\n(and 2 more similar warnings elsewhere)\n"), "{text}");
    assert_text(
        &compact_warnings(&warnings, &sources, PLAIN),
        "

Warnings:

- Odd
- Odd
- Old
  on main.tf line 1 (and 2 more)

To see the full warning notes, run Terrane without -compact-warnings.
",
    );
}
