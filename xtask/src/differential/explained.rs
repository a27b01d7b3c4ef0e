//! The differences that are meant. Each is known by words of its row in `docs/differences.md`.

use super::configuration::File;
use super::expressions::{Outcome, UNKNOWN};
use super::facts::Facts;

const UPDATE: &str = r#"["update"]"#;
const DELETE: &str = r#"["delete"]"#;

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
            has(&["matchkeys("]) && unknown && both_succeed && our_shown.contains(UNKNOWN),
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
            only_they_fail
                && (has(&["= any", "(any)"]) || on_sets && (unknown || has(&["any", "null"]))),
        ),
        ("`matchkeys` refuses keys", calls(&["matchkeys"]) && has(&["= any"]) && we_fail),
        (
            "GBK's private-use area",
            only_they_fail && has(&["\"GBK\""]) && our_shown.contains("\\ue"),
        ),
        (
            "a byte-order mark at the start of a later line",
            calls(&["yamldecode"]) && has(&["\\ufeff"]),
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
        !self.block(resource).is_empty()
    }

    /// The text of the block that declares an object.
    fn block(&self, address: &str) -> &str {
        let block = without_keys(address);
        let Some((module, name)) = block.rsplit_once(".terraform_data.") else { return "" };
        let (key, header) = (module.replace("module.", ""), format!("_data\" \"{name}\""));
        let text = self.files.iter().find(|file| file.key == key).map_or("", |file| &file.text);
        text.split("\n}\n").find(|block| block.contains(&header)).unwrap_or_default()
    }

    fn says(&self, text: &str) -> bool {
        self.files.iter().any(|file| file.text.contains(text))
    }

    /// Whether it is of the targeted block, in another instance of its module.
    fn is_beside_target(&self, address: &str) -> bool {
        let target = self.flags.rsplit("-target=").next().unwrap_or_default();
        without_keys(address) == without_keys(target) && !address.starts_with(target)
    }

    /// A provisioner that fails leaves a tainted object.
    fn has_failed(&self) -> bool {
        let own = format!("stored module.{}.", self.files.last().map_or("", |root| &root.key));
        let is_taint = |key: &String| key.starts_with(&own) && key.ends_with(" status");
        self.says("exit 1") && self.after.iter().all(|facts| facts.keys().any(is_taint))
    }

    fn outputs_a_whole_resource(&self) -> bool {
        let mut outputs = self.files.iter().filter_map(|file| file.text.split_once("locals"));
        outputs.any(|(_, output)| output.contains("[*]") || output.contains("for k"))
    }
}

fn without_keys(address: &str) -> String {
    address.split(['[', ']']).step_by(2).collect()
}

pub enum Excuse {
    /// For one fact.
    Fact(&'static str),
    /// For a fact that differs only because an earlier step left it so.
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
        } else if has_flag("-destroy") && (kind == "planned" || stored(step.after[1]) == was[1]) {
            Some(Excuse::Fact("A destroy takes outputs as they are stored"))
        } else if (has_flag("-refresh-only") || has_flag("-target"))
            && step.outputs_a_whole_resource()
        {
            Some(Excuse::Fact("leaves out instances that are no longer declared"))
        } else if has_flag("-refresh-only")
            && kind == "stored"
            && stored(step.after[0])[0].is_none()
        {
            Some(Excuse::Fact("an output that needs it keeps its value"))
        } else {
            None
        };
    }
    let in_both = step.after.iter().all(|it| it.contains_key(&format!("{subject} attributes")));
    let [they_plan, we_plan] = step.after.map(|it| it.get(&format!("planned {address} actions")));
    let is_skipped = they_plan.is_some_and(|it| it != r#"["no-op"]"#)
        && (theirs == step.before[0].get(key) || theirs.is_none());
    let declared = |list: Option<&String>| -> Vec<String> {
        let words = list.into_iter().flat_map(|list| list.split('"'));
        words.filter(|word| step.declares(word)).map(String::from).collect()
    };
    let is_replaced = we_plan.is_some_and(|it| it.contains("create") && it.contains("delete"));
    let is_stored_before = step.before[0].contains_key(&format!("{subject} attributes"));
    let was = step.before.map(|facts| facts.get(key));
    match (kind, field) {
        ("stored", "create_before_destroy" | "dependencies")
            if was[0] != was[1] && [theirs, ours] == was =>
        {
            Some(Excuse::Inherited)
        }
        ("planned", "after_sensitive") | ("stored", "sensitive")
            if is_replaced
                && they_plan == we_plan
                && step.block(address).contains("ignore_changes") =>
        {
            Some(Excuse::Fact("is sensitive where its configuration is"))
        }
        ("stored", "create_before_destroy" | "dependencies")
            if in_both && has_flag("-destroy") && has_flag("-target") =>
        {
            Some(Excuse::Fact("leaves the record of what it spares"))
        }
        ("planned", _)
            if has_flag("-destroy")
                && step.says("from = module.")
                && they_plan.is_some() != we_plan.is_some() =>
        {
            Some(Excuse::Fact("keeps an object's key in a module that has just moved"))
        }
        ("planned", "actions")
            if has_flag("-target")
                && we_plan.is_none()
                && theirs.is_some_and(|it| it == DELETE)
                && step.is_beside_target(address) =>
        {
            Some(Excuse::Rest("spares the module's other instances"))
        }
        ("stored", "attributes")
            if has_flag("-target")
                && address.contains(" deposed ")
                && ours.is_none()
                && !is_stored_before =>
        {
            Some(Excuse::Rest("makes every change that its plan shows"))
        }
        ("stored", "attributes")
            if !in_both && they_plan.is_some() && they_plan == we_plan && step.has_failed() =>
        {
            Some(Excuse::Rest("After a failure"))
        }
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
        ("stored", "attributes") if has_flag("-target") && is_skipped && address.contains('[') => {
            Some(Excuse::Rest("makes every change that its plan shows"))
        }
        ("stored", "dependencies")
            if theirs == was[0] && we_plan.is_some_and(|it| it == UPDATE) =>
        {
            Some(Excuse::Rest("turns out to change nothing"))
        }
        ("planned", "actions")
            if has_flag("-target")
                && ours.is_none()
                && (address.contains(" deposed ") || !step.declares(address)) =>
        {
            Some(Excuse::Rest("that no target names stay"))
        }
        _ => None,
    }
}

/// Terraform has refused a plan that Terrane made.
pub fn refusal(reason: &str, flags: &str) -> Option<&'static str> {
    if reason.contains("Cycle: ") && reason.contains("(destroy") {
        return Some("a cycle through an object's destruction");
    }
    let lacks_instance = flags.contains("-refresh-only") && reason.contains("Invalid index");
    lacks_instance.then_some("an instance that does not exist yet is unknown")
}
