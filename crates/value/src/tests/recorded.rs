//! Tables of `expression => answer`. Each answer was recorded from Terraform 1.15.5: the output's
//! value and type in the state, `unknown` if the plan did not wholly know it, or `error`.

use super::notation::evaluate;
use crate::json;

fn check(table: &str) {
    let mut wrong = Vec::new();
    for line in table.lines() {
        let (expression, expected) = line.split_once(" => ").unwrap();
        let answer = match evaluate(expression) {
            Ok(value) if !value.is_wholly_known() => "unknown".into(),
            Ok(value) => {
                let plain = json::encode_plain(&value).unwrap();
                format!("{plain} {}", value.ty().to_json())
            }
            Err(_) => "error".into(),
        };
        if answer != expected {
            wrong.push(format!("{expression}\n  expected {expected}\n  but got  {answer}"));
        }
    }
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong.join("\n"));
}

#[test]
fn numbers() {
    check(include_str!("recorded/numbers.txt"));
}

#[test]
fn conversions() {
    check(include_str!("recorded/conversions.txt"));
}

#[test]
fn equality_and_unknowns() {
    check(include_str!("recorded/equality.txt"));
}
