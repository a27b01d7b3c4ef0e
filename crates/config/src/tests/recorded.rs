//! Folders with the places of Terraform 1.15.5's errors and warnings, recorded from the first of
//! `init`, `validate` and `plan` that failed, or else from `validate`.
//!
//! A case starts `=== NAME => STAGE; errors PLACES; warnings PLACES`. Warnings are recorded from
//! `validate` alone, because the other commands fold similar ones into one.

use super::{Outcome, folder};
use crate::Stage;

fn check(cases: &str) {
    let mut differences = Vec::new();
    for case in format!("\n{cases}").split("\n=== ").skip(1) {
        let (heading, text) = case.split_once('\n').unwrap_or((case, ""));
        let (name, wanted) = heading.split_once(" => ").unwrap();
        let dir = folder(text);
        let (stage, outcome) = [Stage::Init, Stage::Validate, Stage::Plan, Stage::Validate]
            .into_iter()
            .map(|stage| (stage, Outcome::at(&dir, stage)))
            .reduce(|first, next| if first.1.config.is_none() { first } else { next })
            .unwrap();
        let mut got = vec![if outcome.config.is_some() {
            "ok".into()
        } else {
            format!("{stage:?}").to_lowercase()
        }];
        for (label, errors) in [("errors", true), ("warnings", false)] {
            let places = outcome.places(errors);
            if !places.is_empty() && (errors || stage == Stage::Validate) {
                got.push(format!(
                    "{label} {}",
                    places.join(" ").replace(" main.tf:", " ").trim_start_matches("main.tf:")
                ));
            }
        }
        if got.join("; ") != wanted {
            differences.push(format!(
                "{name}\n  want {wanted}\n  got  {}\n{}",
                got.join("; "),
                outcome.diagnostics
            ));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n\n"));
}

#[test]
fn blocks() {
    check(include_str!("recorded/blocks.txt"));
}

#[test]
fn modules() {
    check(include_str!("recorded/modules.txt"));
}

#[test]
fn overrides() {
    check(include_str!("recorded/overrides.txt"));
}

#[test]
fn providers() {
    check(include_str!("recorded/providers.txt"));
}

#[test]
fn refactoring() {
    check(include_str!("recorded/refactoring.txt"));
}

#[test]
fn sources() {
    check(include_str!("recorded/sources.txt"));
}
