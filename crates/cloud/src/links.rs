//! References from one object to another.

use serde_json::Value;

use crate::call::Project;
use crate::fields::{items, text};
use crate::kind::Kind;
use crate::names::relative;
use crate::refusal::{Refusal, Result};
use crate::router;
use crate::schema::{Field, Type};
use crate::services;
use crate::store::{Index, Record, View};

/// The relative name in a full URL, a partial one or a full resource name. One that starts at
/// `global/`, `regions/` or `zones/` lies in `project`.
pub fn relative_name(url: &str, project: &Project) -> String {
    let is_absolute = url.contains("//");
    let start = ["projects/", "organizations/", "folders/", "locations/global/", "b/"]
        .into_iter()
        .filter_map(|root| match url.strip_prefix('/').unwrap_or(url).starts_with(root) {
            true => url.find(root),
            false => Some(url.find(&format!("/{root}")).filter(|_| is_absolute)? + 1),
        })
        .min();
    let bare = url.trim_start_matches('/');
    match start {
        Some(start) => url[start..].to_owned(),
        None if ["global/", "regions/", "zones/"].iter().any(|s| bare.starts_with(s)) => {
            format!("projects/{}/{bare}", project.id)
        }
        None => bare.to_owned(),
    }
}

/// The object of one of `kinds` that `url` names, in any project. `path` is the field that holds
/// the URL.
pub fn resolve(
    view: &View,
    project: &Project,
    kinds: &[&'static Kind],
    url: &str,
    path: &str,
) -> Result<(&'static Kind, Record)> {
    let (kind, name) = locate(view, project, kinds, url, path)?;
    Ok((kind, view.find(&name)?.ok_or_else(|| (kind.missing)(relative(&name)))?))
}

/// The kind and full name of what `url` names, whether or not it exists.
pub fn locate(
    view: &View,
    project: &Project,
    kinds: &[&'static Kind],
    url: &str,
    path: &str,
) -> Result<(&'static Kind, String)> {
    let name = relative_name(url, project);
    let kind = (kinds.iter().find(|kind| router::matches(kind.path, true, &name)))
        .ok_or_else(|| Refusal::field(path, &url.into(), "The URL is malformed."))?;
    Ok((kind, services::by_project_id(view, &kind.api.full_name(&name))?))
}

/// The object behind a stored link to one of `kinds`, unless the field is unset or it is gone.
pub fn follow(view: &View, kinds: &[&'static Kind], link: &Value) -> Result<Option<Record>> {
    Ok(target(kinds, link).map(|name| view.find(&name)).transpose()?.flatten())
}

fn target(kinds: &[&'static Kind], link: &Value) -> Option<String> {
    Some(kinds.first().filter(|_| !text(link).is_empty())?.api.linked(link))
}

/// Adds the objects to which `body` links.
pub fn index(fields: &[Field], body: &Value, index: &mut Index) {
    for field in fields {
        if let Some(value) = body.get(field.name) {
            index_value(field.of, field.loose, value, index);
        }
    }
}

fn index_value(of: Type, loose: bool, value: &Value, found: &mut Index) {
    let targets = if loose { &mut found.mentions } else { &mut found.holds };
    match of {
        Type::Link(kind) => targets.extend(target(&[kind], value)),
        Type::AnyLink(kinds) => targets.extend(target(kinds, value)),
        Type::List(of, _) => items(value).iter().for_each(|v| index_value(*of, loose, v, found)),
        // Only a declaration makes links, so the table's own schemas hold none.
        Type::Object(fields) => index(fields, value, found),
        _ => {}
    }
}
