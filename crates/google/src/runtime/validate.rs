//! Checks a configuration against its shape and its declaration. Unknown values pass.

use terrane_provider::Problem;
use terrane_value::{Data, Path, Value};

use super::Field;
use crate::attributes::Attributes;

pub fn validate(root: &Field, config: &Value) -> Vec<Problem> {
    let mut problems = Vec::new();
    if root.shape.deprecated {
        let detail = format!("The Google provider has deprecated {}.", root.name);
        problems.push(Problem::warning("Deprecated Resource", detail));
    }
    object(root, config, &Path::root(), &mut problems);
    problems
}

fn object(parent: &Field, config: &Value, path: &Path, problems: &mut Vec<Problem>) {
    if config.is_null() || !config.is_known() {
        return;
    }
    for field in &parent.children {
        let (name, value) = (&field.name, config.attr(&field.name));
        if presence(field, value) == Some(false)
            && !field.shape.required
            && field.shape.min_items == 0
        {
            continue;
        }
        let path = path.attr(name.clone());
        if value.is_null() && field.shape.required {
            let detail = format!("The argument {name:?} is required, but no definition was found.");
            problems.push(Problem::error("Missing required argument", detail).at(path));
        } else if value.is_known() {
            let found = count(field, value).into_iter().chain(siblings(parent, field, config));
            problems.extend(found.map(|problem| problem.at(path.clone())));
            contents(field, value, &path, problems);
        }
    }
    if parent.needs_content {
        let names: Vec<_> = parent.children.iter().map(|child| &*child.name).collect();
        problems.extend(choice(parent, config, &names, usize::MAX, path));
    }
    for (names, most) in [(parent.exactly_one_of, 1), (parent.at_least_one_of, usize::MAX)] {
        problems.extend(choice(parent, config, names, most, path));
    }
}

/// Whether the field is written, or `None` while that is not known. An empty list is written.
fn presence(field: &Field, value: &Value) -> Option<bool> {
    let no_blocks = field.shape.is_block && value.is_blank();
    value.is_known().then_some(!value.is_null() && !no_blocks)
}

fn presence_of(parent: &Field, config: &Value, name: &str) -> Option<bool> {
    presence(parent.child(name)?, config.attr(name))
}

fn count(field: &Field, value: &Value) -> Option<Problem> {
    let (name, shape, given) = (&field.name, &field.shape, value.elements()?.len());
    // Unknown elements of a set may turn out to be equal.
    let exact = value.is_wholly_known() || !matches!(value.data(), Data::Set(_));
    let (summary, limit) = if given < shape.min_items {
        ("Not enough list items", format!("at least {}", shape.min_items))
    } else if exact && shape.max_items > 0 && given > shape.max_items {
        ("Too many list items", format!("at most {}", shape.max_items))
    } else {
        return None;
    };
    Some(Problem::error(summary, format!("{name:?} takes {limit}, but has {given}.")))
}

fn siblings(parent: &Field, field: &Field, config: &Value) -> Vec<Problem> {
    let name = &field.name;
    let mut problems = Vec::new();
    if field.shape.deprecated {
        let detail = format!("The Google provider has deprecated {name:?}.");
        problems.push(Problem::warning("Argument is deprecated", detail));
    }
    let is = |other: &str, present| presence_of(parent, config, other) == Some(present);
    for other in field.conflicts.iter().filter(|other| is(other, true)) {
        let detail = format!("{name:?} conflicts with {other:?}; set only one of them.");
        problems.push(Problem::error("Conflicting configuration arguments", detail));
    }
    for other in field.needs.iter().filter(|other| is(other, false)) {
        let detail = format!("{name:?} needs {other:?} to be set as well.");
        problems.push(Problem::error("Missing required argument", detail));
    }
    problems
}

fn choice(
    parent: &Field,
    config: &Value,
    names: &[&str],
    most: usize,
    path: &Path,
) -> Option<Problem> {
    let presence = |name| presence_of(parent, config, name);
    let set: Vec<_> = names.iter().filter(|name| presence(name) == Some(true)).collect();
    let (found, path) = if set.len() > most {
        (format!("{} are", set.len()), path.attr(*set[most]))
    } else if !names.is_empty() && names.iter().all(|name| presence(name) == Some(false)) {
        ("none is".to_owned(), path.clone())
    } else {
        return None;
    };
    let amount = if most == 1 { "Exactly" } else { "At least" };
    let detail = format!("{amount} one of {} must be set, but {found}.", names.join(", "));
    Some(Problem::error("Invalid combination of arguments", detail).at(path))
}

fn contents(field: &Field, value: &Value, path: &Path, problems: &mut Vec<Problem>) {
    match value.data() {
        Data::Null(_) | Data::Unknown(..) => {}
        Data::Object(_) => object(field, value, path, problems),
        Data::List(items) | Data::Set(items) => {
            for (index, item) in items.iter().enumerate() {
                let is_set = matches!(value.data(), Data::Set(_));
                let path = path.index(if is_set { item.clone() } else { Value::number(index) });
                if item.is_null() {
                    let detail = format!("{:?} cannot have a null element.", field.name);
                    problems
                        .push(Problem::error("Null value found in list value", detail).at(path));
                } else {
                    contents(field, item, &path, problems);
                }
            }
        }
        _ => {
            if let Some(fault) = field.checks.iter().find_map(|check| check(value).err()) {
                let summary = format!("Invalid value for {:?}", field.name);
                let detail = format!("{:?} {fault}.", field.name);
                problems.push(Problem::error(summary, detail).at(path.clone()));
            }
        }
    }
}
