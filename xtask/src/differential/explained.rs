//! The differences that are meant. Each is known by words of its row in `docs/differences.md`.

use super::configuration::File;
use super::expressions::{Outcome, UNKNOWN};
use super::facts::Facts;

/// `text` is the innermost expression on which the tools differ.
pub fn expression(text: &str, theirs: &Outcome, ours: &Outcome) -> Option<&'static str> {
    let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
    let calls =
        |names: &[&str]| text.split_once('(').is_some_and(|(name, _)| names.contains(&name));
    let (unknown, on_sets) =
        (has(&["var.unknown"]), has(&["setunion(", "setintersection(", "setsubtract("]));
    let has_set = on_sets || has(&["set("]);
    let compares_objects = unknown && has(&["{"]) && has(&[" == ", " != ", "contains(", "index("]);
    let ([shown, ty], [our_shown, our_ty]) = (theirs.texts(), ours.texts());
    let (fails, we_fail) = (*theirs == Outcome::Error, *ours == Outcome::Error);
    let both_succeed = !shown.is_empty() && !our_shown.is_empty();
    let only_they_fail = fails && !our_shown.is_empty();
    // The second question is put to another process, which may decide otherwise.
    let doubts =
        |shown: &str, ty: &str| shown.matches(UNKNOWN).count() + ty.matches("dynamic").count();
    let rows = [
        (
            "`matchkeys` with an unknown",
            calls(&["matchkeys"]) && unknown && both_succeed && our_shown.contains(UNKNOWN),
        ),
        (
            "`flatten` of a sensitive unknown",
            calls(&["flatten"])
                && unknown
                && has(&["sensitive("])
                && both_succeed
                && our_shown.contains(UNKNOWN),
        ),
        (
            "`formatlist` keeps its lists in step",
            calls(&["formatlist"]) && both_succeed && shown.contains(UNKNOWN) && ty == our_ty,
        ),
        (
            "faults of Terraform's type library",
            only_they_fail && (has(&["= any"]) || on_sets && (unknown || has(&["any", "null"]))),
        ),
        (
            "A set of unknown length converts",
            has_set
                && our_shown.contains(UNKNOWN)
                && (fails && calls(&["sort", "alltrue", "anytrue", "compact", "join"])
                    || shown == our_shown && has(&[" ? "]) && ty.contains("list(")),
        ),
        (
            "certain to differ are unequal",
            compares_objects
                && doubts(shown, ty) > doubts(our_shown, our_ty)
                && (both_succeed || we_fail),
        ),
        (
            "0 and -0 are one member",
            has_set && has(&["-0"]) && both_succeed && ty == our_ty && ty.contains("set("),
        ),
        ("of a number below 2.2e-308", calls(&["log", "pow"]) && has(&["e-324"]) && both_succeed),
        ("a negative prefix length", calls(&["cidrsubnet"]) && shown.contains("<nil>") && we_fail),
    ];
    rows.into_iter().find(|(_, applies)| *applies).map(|(row, _)| row)
}

/// One step of one sequence. Each pair is Terraform's and Terrane's.
pub struct Step<'a> {
    pub flags: &'a str,
    pub files: &'a [File],
    pub before: [&'a Facts; 2],
    pub after: [&'a Facts; 2],
}

impl Step<'_> {
    fn declares(&self, resource: &str) -> bool {
        let Some((module, name)) = resource.rsplit_once(".terraform_data.") else { return false };
        let (key, header) = (module.replace("module.", ""), format!("_data\" \"{name}\""));
        self.files.iter().any(|file| file.key == key && file.text.contains(&header))
    }

    fn outputs_a_whole_resource(&self) -> bool {
        let mut outputs = self.files.iter().filter_map(|file| file.text.split_once("locals"));
        outputs.any(|(_, output)| output.contains("[*]") || output.contains("for k"))
    }
}

pub enum Excuse {
    /// For one fact.
    Fact(&'static str),
    /// For an output that differs only because an earlier step left it so.
    Inherited,
    /// For the states having parted, so that later steps cannot be compared.
    Rest(&'static str),
}

/// `key` is that of a fact on which the tools differ.
pub fn fact(key: &str, step: &Step) -> Option<Excuse> {
    let (subject, field) = key.rsplit_once(' ')?;
    let (kind, address) = subject.split_once(' ')?;
    let [theirs, ours] = step.after.map(|facts| facts.get(key));
    let has_flag = |flag| step.flags.contains(flag);
    if address.starts_with("output.") {
        let stored = |facts: &Facts| {
            ["value", "type"].map(|it| facts.get(&format!("stored {address} {it}")).cloned())
        };
        let was = step.before.map(stored);
        let is_untouched = step.after.map(stored) == was;
        return if was[0] != was[1]
            && (is_untouched || kind == "planned" && !field.starts_with("after"))
        {
            Some(Excuse::Inherited)
        } else if has_flag("-destroy") && (field == "before" || stored(step.after[1]) == was[1]) {
            Some(Excuse::Fact("A destroy takes outputs as they are stored"))
        } else if has_flag("-refresh-only") && step.outputs_a_whole_resource() {
            Some(Excuse::Fact("leaves out instances that are no longer declared"))
        } else {
            None
        };
    }
    let in_both = step.after.iter().all(|it| it.contains_key(&format!("{subject} attributes")));
    let planned = step.after[0].get(&format!("planned {address} actions"));
    let is_skipped =
        planned.is_some_and(|it| it != r#"["no-op"]"#) && theirs == step.before[0].get(key);
    let declared = |list: Option<&String>| -> Vec<String> {
        let words = list.into_iter().flat_map(|list| list.split('"'));
        words.filter(|word| step.declares(word)).map(String::from).collect()
    };
    match (kind, field) {
        ("stored", "create_before_destroy") if in_both && theirs.is_none() => {
            Some(Excuse::Fact("stores an inherited `create_before_destroy`"))
        }
        ("stored", "dependencies")
            if in_both
                && declared(theirs) == declared(ours)
                && theirs.map(String::len) > ours.map(String::len) =>
        {
            Some(Excuse::Fact("depends only on resources that are declared"))
        }
        ("stored", "attributes") if has_flag("-target") && is_skipped && address.ends_with(']') => {
            Some(Excuse::Rest("makes every change that its plan shows"))
        }
        _ => None,
    }
}

/// Terraform has refused a plan that Terrane made.
pub fn refusal(reason: &str) -> Option<&'static str> {
    let is_cycle = reason.contains("Cycle: ") && reason.contains("(destroy deposed");
    is_cycle.then_some("a cycle through a deposed object")
}
