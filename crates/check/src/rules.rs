//! Every kind of finding.

use crate::Rule;
use crate::Severity::{Error, Warning};

macro_rules! rules {
    ($($name:ident $severity:ident $id:literal $title:literal;)*) => {
        $(pub static $name: Rule = Rule { id: $id, severity: $severity, title: $title };)*
        pub static ALL: &[&Rule] = &[$(&$name),*];
    };
}

rules! {
    APPLY_FAILS Error "apply-fails" "The apply fails";
    DESTROY_REFUSED Warning "destroy-refused" "Google would refuse to destroy this";
    EXPECTATION Error "expectation" "An expectation does not hold";
    NEVER_SETTLES Error "never-settles" "The plan never settles";
    RACE Error "race" "The apply works only in a lucky order";
    REFUSED Error "refused" "Google would refuse this";
    SILENCE_INVALID Warning "silence-invalid" "A comment silences nothing";
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_rule_has_one_entry_in_the_manual() {
        let manual = include_str!("../../../docs/findings.md");
        let mut entries: Vec<_> =
            manual.lines().filter_map(|line| line.strip_prefix("### ")).collect();
        let mut ids: Vec<_> = super::ALL.iter().map(|rule| rule.id).collect();
        entries.sort_unstable();
        ids.sort_unstable();
        assert_eq!(entries, ids);
    }
}
