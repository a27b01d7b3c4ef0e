//! Checks that a provider kept its word. Complaints name paths and never values, which may be secret.

use std::collections::HashSet;

use terrane_value::{Data, Path, Value, conforms};

use crate::{Block, Nesting};

/// Where a planned value departs from the configuration without the schema allowing it.
pub fn check_plan(block: &Block, prior: &Value, config: &Value, planned: &Value) -> Vec<String> {
    let mut complaints = Vec::new();
    check_object(block, Some(prior), config, planned, &Path::root(), &mut complaints);
    complaints
}

fn check_object(
    block: &Block,
    prior: Option<&Value>,
    config: &Value,
    planned: &Value,
    path: &Path,
    complaints: &mut Vec<String>,
) {
    if planned.is_null() != config.is_null() || planned.is_known() != config.is_known() {
        complaints.push(format!("{path}: the planned object does not match the configured one"));
        return;
    }
    for (name, given) in config.entries().unwrap_or_default() {
        let Some(plan) = planned.get(name).filter(|plan| *plan != given) else { continue };
        let (before, attribute) = (prior.and_then(|prior| prior.get(name)), block.attribute(name));
        // Keeping the prior value is how a provider says that the two mean the same.
        let kept = before == Some(plan) && !plan.is_null() && !given.is_null();
        let computes = |a: &crate::Attribute| a.computed && (given.is_null() || !a.optional);
        if attribute.is_some_and(|a| kept || computes(a) || (a.write_only && plan.is_null())) {
            continue;
        }
        let path = path.attr(name.clone());
        match block.inner(name) {
            Some((nesting, inner)) => {
                check_nested(nesting, inner, before, given, plan, &path, complaints)
            }
            None if !given.is_wholly_known() && check_result(given, plan).is_empty() => {}
            None => complaints.push(format!(
                "{path}: the planned value is neither the configured nor the prior one"
            )),
        }
    }
}

fn check_nested(
    nesting: Nesting,
    block: &Block,
    prior: Option<&Value>,
    config: &Value,
    planned: &Value,
    path: &Path,
    complaints: &mut Vec<String>,
) {
    if matches!(nesting, Nesting::Single | Nesting::Group) {
        return check_object(block, prior, config, planned, path, complaints);
    }
    // Unknown elements of a set may turn out to be one.
    let countable =
        nesting != Nesting::Set || (config.is_wholly_known() && planned.is_wholly_known());
    if config.is_known() != planned.is_known() || (countable && config.len() != planned.len()) {
        return complaints.push(format!("{path}: the plan has a different number of elements"));
    }
    if nesting == Nesting::Set {
        return;
    }
    for (inner_path, given) in nesting.objects_at(config, &Path::root()) {
        let path = path.steps().iter().chain(inner_path.steps()).cloned().collect();
        let before = prior.and_then(|prior| prior.at(&inner_path));
        match planned.at(&inner_path) {
            Some(plan) => check_object(block, before.as_ref(), given, &plan, &path, complaints),
            None => complaints.push(format!("{path}: the plan lacks this element")),
        }
    }
}

/// Where `actual` contradicts what was known in `planned`. No path leads into a marked value, whose
/// keys may be secret too.
pub fn check_result(planned: &Value, actual: &Value) -> Vec<String> {
    let mut complaints = Vec::new();
    compare(planned, actual, &Path::root(), &mut complaints);
    complaints
}

fn compare(planned: &Value, actual: &Value, path: &Path, complaints: &mut Vec<String>) {
    if planned == actual {
        return;
    }
    let is_marked = !(planned.marks().is_empty() && actual.marks().is_empty());
    let complaint = match (planned.data(), actual.data()) {
        _ if is_marked => {
            if check_result(&planned.unmarked_deep(), &actual.unmarked_deep()).is_empty() {
                return;
            }
            "has a different value, which is sensitive"
        }
        (Data::Unknown(ty, limits), _) => {
            let typed = actual.ty().is_dynamic() || conforms(actual.ty(), ty);
            if typed && !(actual.is_known() && limits.excludes(actual)) {
                return;
            }
            "is outside the type or limits that were planned"
        }
        (_, Data::Unknown(..)) => "was known, but now is not",
        (Data::Null(_), Data::Null(_)) => return,
        (Data::Null(_), _) => "was null, but now has a value",
        (_, Data::Null(_)) => "had a value, but now is null",
        (Data::Set(before), Data::Set(after)) if sets_agree(before, after) => return,
        (Data::Set(_), Data::Set(_)) => "no longer has the planned elements",
        (Data::List(before), Data::List(after)) | (Data::Tuple(before), Data::Tuple(after)) => {
            if before.len() == after.len() {
                for (index, (before, after)) in (0i64..).zip(before.iter().zip(after.iter())) {
                    compare(before, after, &path.index(index), complaints);
                }
                return;
            }
            "has a different number of elements"
        }
        (Data::Map(before), Data::Map(after)) | (Data::Object(before), Data::Object(after)) => {
            if before.iter().map(|(key, _)| key).eq(after.iter().map(|(key, _)| key)) {
                let is_map = matches!(planned.data(), Data::Map(_));
                for ((key, before), (_, after)) in before.iter().zip(after.iter()) {
                    let path =
                        if is_map { path.index(key.clone()) } else { path.attr(key.clone()) };
                    compare(before, after, &path, complaints);
                }
                return;
            }
            "has different keys"
        }
        _ => "has a different value",
    };
    complaints.push(if path.is_root() {
        format!("the object {complaint}")
    } else {
        format!("{path} {complaint}")
    });
}

/// Unknown elements may merge, but no known one may go and no new one may come.
fn sets_agree(planned: &[Value], actual: &[Value]) -> bool {
    let fits = |planned: &Value, actual: &Value| check_result(planned, actual).is_empty();
    let (known, open): (Vec<&Value>, Vec<&Value>) =
        planned.iter().partition(|item| item.is_wholly_known());
    let known: HashSet<&Value> = known.into_iter().collect();
    let present: HashSet<&Value> = actual.iter().collect();
    actual.len() <= planned.len()
        && known.is_subset(&present)
        && open.iter().all(|planned| actual.iter().any(|actual| fits(planned, actual)))
        && actual.iter().all(|actual| {
            known.contains(actual) || open.iter().any(|planned| fits(planned, actual))
        })
}
