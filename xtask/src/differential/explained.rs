//! The differences that are meant. Each is known by words of its row in `docs/differences.md`.

use super::expressions::Outcome;
use super::facts::Facts;

/// `text` is the innermost expression on which the tools differ.
pub fn expression(text: &str, theirs: &Outcome, ours: &Outcome) -> Option<&'static str> {
    let _ = (text, theirs, ours);
    None
}

/// What the tools made of one step of one sequence.
pub struct Step<'a> {
    pub targeted: bool,
    /// Terraform's facts of the step before.
    pub before: &'a Facts,
    pub theirs: &'a Facts,
}

pub enum Excuse {
    /// For one fact, which has no consequences.
    Fact(&'static str),
    /// For the states having parted, so that later steps cannot be compared.
    Rest(&'static str),
}

/// `key` is that of a fact on which the tools differ.
pub fn fact(key: &str, step: &Step) -> Option<Excuse> {
    let (subject, field) = key.rsplit_once(' ')?;
    let address = subject.strip_prefix("stored ")?;
    let theirs = step.theirs.get(key);
    let planned = step.theirs.get(&format!("planned {address} actions"));
    let is_changed = planned.is_some_and(|actions| actions != r#"["no-op"]"#);
    match field {
        "create_before_destroy" if theirs.is_none() && step.theirs.contains_key(&format!("{subject} attributes")) => {
            Some(Excuse::Fact("stores an inherited `create_before_destroy`"))
        }
        "attributes" if step.targeted && is_changed && address.ends_with(']') && theirs == step.before.get(key) => {
            Some(Excuse::Rest("makes every change that its plan shows"))
        }
        _ => None,
    }
}
