//! Fields that mean the same in every type that has them: location, labels and deletion policy.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value as Json;
use terrane_address::Mode;
use terrane_provider::{Block, Problem};
use terrane_value::{Path, Type, Value};

use super::field::Flow;

use super::{Draft, Field, check, field};
use crate::attributes::Attributes;
use crate::names::bare_name;
use crate::settings::{Attribution, not_set};

const ATTRIBUTION_LABEL: &str = "goog-terraform-provisioned";

/// The names of the argument that holds a resource's own labels, and of that field in JSON.
const OWN_LABELS: [(&str, &str); 2] = [("labels", "labels"), ("resource_labels", "resourceLabels")];

pub fn own_labels(has: impl Fn(&str) -> bool) -> Option<(&'static str, &'static str)> {
    OWN_LABELS.into_iter().find(|(name, _)| has(name))
}

/// The arguments whose change never replaces an object.
pub const UPDATED: [&str; 6] =
    ["id", "labels", "annotations", "timeouts", "deletion_policy", "deletion_protection"];

/// The rules for these fields, unless a declaration has its own.
pub fn fields(block: &Block, mode: Mode) -> Vec<Field> {
    // A data source manages no labels, and shows them all.
    let managed_keys =
        if mode == Mode::Managed { managed_keys } else { |all: &Json, _: &Value| all.clone() };
    let mut fields = vec![
        field("id")
            .local()
            .check(|_| Err("is set by the provider, and cannot be configured".into())),
        field("project").local().replaces(),
        field("region").local().replaces().compare_as(bare_name),
        field("zone").local().replaces().compare_as(bare_name),
        field("deletion_policy").local(),
    ];
    // Only the effective map is sent. The others show the part of it that Terraform manages.
    let labels = own_labels(|name| block.attribute(name).is_some()).unwrap_or(OWN_LABELS[0]);
    for (effective, (own, wire)) in
        [("effective_labels", labels), ("effective_annotations", ("annotations", "annotations"))]
    {
        if block.attribute(effective).is_some() {
            fields.push(Field { flow: Some(Flow::Both), ..field(effective).wire(wire) });
            fields.push(field(own).output().decode(managed_keys));
        }
    }
    fields.push(field("terraform_labels").wire(labels.1).output().decode(managed_keys));
    fields.retain(|field| block.attribute(&field.name).is_some());
    if let Some(timeouts) = block.block("timeouts") {
        let verbs = timeouts.block.attributes().iter();
        fields.push(
            field("timeouts")
                .local()
                .fields(verbs.map(|verb| field(&verb.name).check(check::duration))),
        );
    }
    fields
}

fn managed_keys(all: &Json, prior: &Value) -> Json {
    let all = all.as_object().into_iter().flatten();
    all.filter(|(key, _)| prior.get(key).is_some())
        .map(|(key, value)| (key, value.clone()))
        .collect()
}

pub fn provider_project(draft: &mut Draft) -> Result<(), Problem> {
    if draft.is_create() && draft.config.get("project").is_some_and(Value::is_blank) {
        if draft.settings.project.is_blank() {
            let problem = Problem::error("Missing project", not_set("project").to_string());
            return Err(problem.at(Path::root().attr("project")));
        }
        draft.set("project", draft.settings.project.clone());
    }
    Ok(())
}

/// For the types whose plan shows the provider's region or zone.
pub fn provider_location(draft: &mut Draft) -> Result<(), Problem> {
    for name in ["region", "zone"] {
        if draft.is_create()
            && draft.config.get(name).is_some_and(Value::is_blank)
            && let Some(place) = draft.settings.location(name).filter(|place| !place.is_blank())
        {
            draft.set(name, place);
        }
    }
    Ok(())
}

pub fn provider_deletion_policy(draft: &mut Draft) -> Result<(), Problem> {
    if draft.config.get("deletion_policy").is_some_and(Value::is_blank) {
        draft.set("deletion_policy", draft.settings.deletion_policy_or("DELETE"));
    }
    Ok(())
}

/// `terraform_labels` is the provider's default labels under the resource's own.
pub fn labels(draft: &mut Draft) -> Result<(), Problem> {
    merge_labels(draft, true)
}

pub fn unattributed_labels(draft: &mut Draft) -> Result<(), Problem> {
    merge_labels(draft, false)
}

fn merge_labels(draft: &mut Draft, takes_attribution: bool) -> Result<(), Problem> {
    let (name, _) = own_labels(|name| draft.planned.get(name).is_some()).unwrap_or(OWN_LABELS[0]);
    let (own, defaults) = (draft.planned.attr(name), &draft.settings.default_labels);
    // Labels that Google computes are not the resource's own.
    let known =
        (own.is_wholly_known() || draft.config.attr(name).is_null()) && defaults.is_wholly_known();
    let Some(attribution) = draft.settings.attribution.filter(|_| known) else {
        draft.set_unknown("terraform_labels");
        draft.set_unknown("effective_labels");
        return Ok(());
    };
    let attributed = match attribution {
        _ if !takes_attribution => false,
        Attribution::Never => false,
        Attribution::OnCreation => {
            draft.is_create()
                || draft.prior.attr("effective_labels").get(ATTRIBUTION_LABEL).is_some()
        }
        Attribution::Always => true,
    };
    let mut managed = entries(defaults);
    managed.extend(attributed.then(|| (ATTRIBUTION_LABEL.into(), "true".into())));
    managed.extend(entries(own));
    set_map(draft, "terraform_labels", managed.clone());
    effective(draft, "terraform_labels", managed, "effective_labels");
    Ok(())
}

pub fn annotations(draft: &mut Draft) -> Result<(), Problem> {
    match draft.planned.attr("annotations") {
        own if own.is_wholly_known() => {
            let managed = entries(own);
            effective(draft, "annotations", managed, "effective_annotations");
        }
        _ => draft.set_unknown("effective_annotations"),
    }
    Ok(())
}

type Entries = BTreeMap<Arc<str>, Value>;

/// Keeps the keys that others added, and drops those that Terraform no longer manages.
fn effective(draft: &mut Draft, managed_name: &str, managed: Entries, name: &str) {
    let mut all = entries(draft.prior.attr(name));
    all.retain(|key, _| draft.prior.attr(managed_name).get(key).is_none());
    all.extend(managed);
    set_map(draft, name, all);
}

/// An empty map leaves a new object's attribute unknown and an old one's blank as it was.
fn set_map(draft: &mut Draft, name: &str, entries: Entries) {
    if !entries.is_empty() || !draft.prior.attr(name).is_blank() {
        draft.set(name, Value::map(Type::String, entries));
    }
}

fn entries(map: &Value) -> Entries {
    map.entries()
        .unwrap_or_default()
        .iter()
        .filter(|(_, value)| !value.is_null())
        .cloned()
        .collect()
}
